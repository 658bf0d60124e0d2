//! Keeps a collection from deleting what a publisher is about to use.
//!
//! Each writes its claim and then looks for the other's, so at least one sees the other. A collector
//! spares what a publisher's claim lists. A publisher waits for a collector, and then makes sure
//! that its objects are still there.
//!
//! A claim's age is measured against one's own new claim, so only the host's clock matters.

use std::collections::HashMap;
use std::time::{Duration, Instant, SystemTime};

use crate::Result;
use crate::client::Client;
use crate::host::Fault;
use crate::host::writing::{Condition, Listed};
use crate::release::Hash;

const FOLDER: &str = "claims";
const PUBLISH: &str = "publish";
const COLLECT: &str = "collect";
const PROBE: &str = "probe";
/// A claim this old is from one who was killed. A collector's is good for half of it.
pub(super) const LIFETIME: Duration = Duration::from_secs(600);

/// It is taken back when this is dropped.
pub(super) struct Claim<'a> {
    client: &'a Client,
    name: String,
}

/// A collector's claim, and what it has learnt.
pub(super) struct Collection<'a> {
    _claim: Claim<'a>,
    /// By the host's clock.
    pub(super) now: SystemTime,
    /// The objects that publishers have claimed.
    pub(super) claimed: Vec<Hash>,
}

impl<'a> Claim<'a> {
    fn new(client: &'a Client, sort: &str) -> Self {
        Self { client, name: format!("{sort}-{:016x}", fastrand::u64(..)) }
    }

    /// A key to try writes on. If its owner is killed, a later collection deletes it.
    pub(super) fn to_probe(client: &'a Client) -> Self {
        Self::new(client, PROBE)
    }

    /// Returns when no collector that could have missed it is at work.
    pub(super) fn to_publish(client: &'a Client, objects: &[Hash]) -> Result<Self> {
        let (claim, mut pause) = (Self::new(client, PUBLISH), Duration::from_millis(200));
        // Ends the wait for a dead collector whose claim is dated in the future.
        let mut first_seen = HashMap::new();
        loop {
            // Writing it again also keeps it alive through a long wait.
            let (now, others) = claim.write(objects.as_flattened())?;
            let mut is_collecting = false;
            for other in others {
                if sort_of(&other.name) == Some(COLLECT) && other.is_younger_than(LIFETIME, now) {
                    let since = first_seen.entry(other.name).or_insert_with(Instant::now);
                    is_collecting |= since.elapsed() < LIFETIME;
                }
            }
            if !is_collecting {
                return Ok(claim);
            }
            client.control.sleep(pause)?;
            pause = (2 * pause).min(Duration::from_secs(5));
        }
    }

    pub(super) fn to_collect(client: &'a Client) -> Result<Collection<'a>> {
        let (claim, mut claimed) = (Self::new(client, COLLECT), Vec::new());
        let (now, others) = claim.write(b"")?;
        for other in others {
            let key = key(&other.name);
            if !other.is_younger_than(LIFETIME, now) {
                drop(Self { client, name: other.name });
            } else if sort_of(&other.name) == Some(PUBLISH)
                && let Some(list) = client.get(&key, 256 << 20, LIFETIME)?
            {
                claimed.extend(list.bytes.as_chunks().0);
            }
        }
        Ok(Collection { _claim: claim, now, claimed })
    }

    pub(super) fn key(&self) -> String {
        key(&self.name)
    }

    /// Returns the host's time, and the other claims.
    fn write(&self, bytes: &[u8]) -> Result<(SystemTime, Vec<Listed>)> {
        self.client.put(&self.key(), bytes, Condition::Always)?;
        self.client.retry(FOLDER, || {
            let mut all = self.client.writable()?.list(FOLDER)?;
            let own = all.iter().find(|listed| listed.name == self.name);
            let cause = "the host's list lacks a file that was just written, or its time";
            let now = own.and_then(|own| own.modified).ok_or_else(|| Fault::network(cause))?;
            all.retain(|listed| listed.name != self.name && sort_of(&listed.name).is_some());
            Ok((now, all))
        })
    }
}

impl Drop for Claim<'_> {
    fn drop(&mut self) {
        _ = self.client.writable().map(|host| host.delete(&self.key()));
    }
}

fn key(name: &str) -> String {
    format!("{FOLDER}/{name}")
}

/// None for a file that is not a claim.
fn sort_of(name: &str) -> Option<&str> {
    let (sort, number) = name.split_once('-')?;
    let is_number = number.len() == 16 && number.bytes().all(|digit| digit.is_ascii_hexdigit());
    (is_number && [PUBLISH, COLLECT, PROBE].contains(&sort)).then_some(sort)
}
