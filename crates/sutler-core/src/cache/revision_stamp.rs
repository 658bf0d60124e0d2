//! One number that changes whenever any asset's revision does.

use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicU32, AtomicU64};

/// Counts the changes that have begun in units of [`BEGUN`], and below that those under way.
static STAMP: AtomicU64 = AtomicU64::new(0);
const BEGUN: u64 = 1 << 16;

/// `None` while a revision is changing.
#[inline]
pub(crate) fn current() -> Option<u64> {
    Some(STAMP.load(Acquire)).filter(|stamp| stamp.is_multiple_of(BEGUN))
}

/// Adds one to an asset's revision. Whoever sees the new revision sees that the stamp has changed,
/// and whoever then gets a stamp sees the new revision.
pub(super) fn advance(revision: &AtomicU32) {
    STAMP.fetch_add(BEGUN + 1, Relaxed);
    revision.fetch_add(1, Release);
    STAMP.fetch_sub(1, Release);
}
