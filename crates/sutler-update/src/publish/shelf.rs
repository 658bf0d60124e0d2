//! Bytes by name on a host, for a team's cook cache.

use std::time::Duration;

use crate::Result;
use crate::host::Condition;
use crate::link::Link;

/// It tries less hard than a release does, as a build can do without it.
#[derive(Debug)]
pub struct Shelf(Link);

impl Shelf {
    /// For an `s3://` address or, to read only, a web address.
    pub fn new(address: &str) -> Result<Self> {
        let mut link = Link::new(address)?;
        (link.timeout, link.retries) = (Duration::from_secs(8), 2);
        Ok(Self(link))
    }

    /// It holds no secret.
    pub fn name(&self) -> String {
        self.0.host.name_of("")
    }

    /// It is refused if it has more than `most` bytes.
    pub fn get(&self, key: &str, most: usize) -> Result<Option<Vec<u8>>> {
        let found = self.0.retry(key, || self.0.whole(key, most, Duration::from_secs(600)))?;
        Ok(found.map(|version| version.bytes))
    }

    /// Replaces what was there.
    pub fn put(&self, key: &str, bytes: &[u8]) -> Result<()> {
        self.0.retry(key, || self.0.host.put(key, bytes, Condition::Always)).map(drop)
    }
}
