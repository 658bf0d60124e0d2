//! Bytes by name on a host, for a team's cook cache.

use std::time::Duration;

use super::history::unless_missing;
use crate::Result;
use crate::client::Client;
use crate::host::writing::Condition;

/// Bytes by key in an S3 bucket or on a web server, such as a team's cook cache. It retries less
/// than a release does, as its user is taken to be able to do without it.
#[derive(Debug)]
pub struct ObjectStore(Client);

impl ObjectStore {
    /// For an `s3://` address or, to read only, a web address.
    pub fn new(address: &str) -> Result<Self> {
        let mut client = Client::new(address)?;
        (client.policy.timeout, client.policy.retries) = (Duration::from_secs(8), 2);
        Ok(Self(client))
    }

    /// What messages call it. It holds no secret.
    pub fn name(&self) -> String {
        self.0.host.name_of("")
    }

    /// What is stored under `key`, if anything. It is refused if it has more than `max_len` bytes.
    pub fn get(&self, key: &str, max_len: usize) -> Result<Option<Vec<u8>>> {
        let found = unless_missing(self.0.get(key, max_len, Duration::from_secs(300)))?;
        Ok(found.map(|version| version.bytes))
    }

    /// Whether what is there starts with these bytes.
    pub fn starts_with(&self, key: &str, start: &[u8]) -> bool {
        let range = Some(0..start.len() as u64);
        let Ok(Some(mut download)) = self.0.open(key, range, false) else { return false };
        let mut own = vec![0; start.len()];
        let is_same = download.fill(&mut own, &self.0).is_ok() && own == start;
        // Meeting the end hands the connection back for the next request.
        _ = download.read(&mut [0], &self.0);
        is_same
    }

    /// Replaces what was there.
    pub fn put(&self, key: &str, bytes: &[u8]) -> Result<()> {
        self.0.put(key, bytes, Condition::Always).map(drop)
    }
}
