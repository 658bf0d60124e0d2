//! A short stand-in for an asset's identity or a file's path, which outlives any slot.

use std::hash::BuildHasher;

use foldhash::fast::FixedState;
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use crate::descriptor::{identity, normalise};
use crate::plugin::kind::Class;
use crate::vfs::Path;

/// A hash that is the same in every run. Two that collide cost a needless reload or a poor guess.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Name(pub(crate) u64);

impl Name {
    pub(crate) fn of_asset(kind: &str, descriptor: &str) -> Self {
        let normal = normalise(descriptor);
        Self(xxh3_64_with_seed(identity(&normal).as_bytes(), xxh3_64(kind.as_bytes())))
    }

    /// Also tells apart two kinds of one name, and so holds only in this build.
    pub(crate) fn exact(self, class: &Class) -> Self {
        Self(self.0 ^ FixedState::default().hash_one(class.id))
    }

    pub(crate) fn of_path(path: &Path) -> Self {
        Self(xxh3_64(path.folded().as_bytes()))
    }
}
