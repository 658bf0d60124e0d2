//! Finds out, before anything is uploaded, how a store takes conditional writes.
//!
//! Some stores refuse them, some answer that a true condition is false, and some accept any. So
//! each answer that a switch of the channel relies on is tried on a key of no other use.

use super::claim::Claim;
use crate::client::Client;
use crate::host::writing::{Condition, Dialect};
use crate::host::{Fault, Try, Version};
use crate::{Error, ErrorKind, Result};

/// A new folder would start again at release 1, and copying that would cut players off.
pub(super) const THROUGH_A_FOLDER: &str =
    "copy all that the store has to a folder, publish to that, and copy it back";

/// The first dialect in which the host checks conditions.
pub(super) fn find_dialect(client: &Client) -> Result<Dialect> {
    // A folder is locked and compared by Sutler itself.
    if !client.host.is_remote() {
        return Ok(Dialect::Standard);
    }
    let claim = Claim::to_probe(client);
    let key = claim.key();
    client.retry(&key, || put(client, &key, Condition::Always))?;
    let has_generations = client.retry(&key, || read(client, &key))?.generation.is_some();

    let mut reason = None;
    let dialects = [Dialect::Standard, Dialect::Unquoted].into_iter();
    for dialect in dialects.chain(has_generations.then_some(Dialect::Generation)) {
        match check(client, &key, dialect) {
            Err(error) if error.kind() == ErrorKind::Unsupported => reason = reason.or(Some(error)),
            outcome => return outcome.map(|()| dialect),
        }
    }
    let cause = format!(
        "the store lacks conditional writes, which keep publishers from losing each other's \
        releases: {}; {THROUGH_A_FOLDER}",
        reason.as_ref().map_or("", Error::message)
    );
    Err(Error::unsupported(cause).in_file(client.host.name_of("")))
}

fn check(client: &Client, key: &str, dialect: Dialect) -> Result<()> {
    let unsupported = |cause| Err(Error::unsupported(cause));
    let replaces = |old| client.retry(key, || put(client, key, Condition::Replacing(old, dialect)));
    if replaces(None)? {
        return unsupported("it ignores If-None-Match");
    }
    // Each try reads anew, as one whose answer was lost may have been written.
    let replaced = client.retry(key, || {
        let current = read(client, key)?;
        Ok(put(client, key, Condition::Replacing(Some(&current), dialect))?.then_some(current))
    })?;
    let Some(replaced) = replaced else {
        return unsupported("it answers 412 to an If-Match that holds");
    };
    if replaces(Some(&replaced))? {
        return unsupported("it ignores If-Match");
    }
    Ok(())
}

/// Writes bytes that give a new ETag.
fn put(client: &Client, key: &str, condition: Condition<'_>) -> Try<bool> {
    client.writable()?.put(key, format!("{:016x}\n", fastrand::u64(..)).as_bytes(), condition)
}

fn read(client: &Client, key: &str) -> Try<Version> {
    let found = client.whole(key, 1024, client.policy.timeout)?;
    found.ok_or_else(|| Fault::network("the store lacks it just after it was written"))
}
