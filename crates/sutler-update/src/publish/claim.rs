//! Keeps a collection from deleting what a publisher is about to use.
//!
//! Each writes its claim and then looks for the other's, so at least one sees the other. A collector
//! spares what a publisher's claim lists. A publisher waits for a collector, and then makes sure
//! that its objects are still there.

use std::time::Duration;

use crate::Result;
use crate::host::{Condition, Listed};
use crate::link::Link;
use crate::release::Hash;

const FOLDER: &str = "claims";
/// A claim this old is from one who was killed. A collector's is good for half of it.
pub(super) const LIFETIME: Duration = Duration::from_secs(600);

/// It is taken back when this is dropped.
pub(super) struct Claim<'a>(&'a Link, String);

impl<'a> Claim<'a> {
    fn new(link: &'a Link, sort: &str, bytes: &[u8]) -> Result<Self> {
        let key = format!("{FOLDER}/{sort}-{:016x}", fastrand::u64(..));
        link.retry(&key, || link.host.put(&key, bytes, Condition::Always))?;
        Ok(Self(link, key))
    }

    /// Returns when no collector that could have missed it is at work.
    pub(super) fn to_publish(link: &'a Link, objects: &[Hash]) -> Result<Self> {
        let claim = Self::new(link, "publish", objects.as_flattened())?;
        let is_collecting = |other: &Listed| other.name.starts_with("collect") && is_alive(other);
        while all(link)?.iter().any(is_collecting) {
            link.control.sleep(Duration::from_millis(200))?;
        }
        Ok(claim)
    }

    /// With the objects that publishers have claimed.
    pub(super) fn to_collect(link: &'a Link) -> Result<(Self, Vec<Hash>)> {
        let (claim, mut claimed) = (Self::new(link, "collect", b"")?, Vec::new());
        for other in all(link)? {
            let key = format!("{FOLDER}/{}", other.name);
            if !is_alive(&other) {
                drop(Self(link, key));
            } else if let Some(list) = link.retry(&key, || link.whole(&key, 256 << 20, LIFETIME))? {
                claimed.extend(list.bytes.as_chunks().0);
            }
        }
        Ok((claim, claimed))
    }
}

impl Drop for Claim<'_> {
    fn drop(&mut self) {
        _ = self.0.host.delete(&self.1);
    }
}

fn all(link: &Link) -> Result<Vec<Listed>> {
    link.retry(FOLDER, || link.host.list(FOLDER))
}

fn is_alive(claim: &Listed) -> bool {
    claim
        .modified
        .is_some_and(|time| time.elapsed().unwrap_or_else(|ahead| ahead.duration()) < LIFETIME)
}
