//! Deletes the objects that no release that is kept uses. All times are by the host's clock.

use std::collections::{HashMap, HashSet};
use std::time::{Duration, Instant};

use sutler_vfs::parallel;

use super::claim::{self, Claim};
use super::history;
use crate::client::{CONNECTIONS, Client};
use crate::host::writing::Listed;
use crate::release::{CHANNELS, Format, Hash, OBJECTS, channel_key};
use crate::{ErrorKind, Result};

/// What a collection deleted.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Collected {
    /// How many objects.
    pub objects: u64,
    /// Their bytes.
    pub bytes: u64,
}

/// Says whether it got to the end before its claim grew old. Anything that cannot be read stops it
/// before it has deleted a thing.
pub(super) fn round(
    client: &Client,
    keep: usize,
    grace: Duration,
    collected: &mut Collected,
) -> Result<bool> {
    if history::channels(client)?.is_empty() {
        return Err(client.error(ErrorKind::NotFound, CHANNELS, "no release is published here"));
    }
    let mut listed = client.list(OBJECTS)?;
    // Before the channels are read, as a publisher gives up its claim once its channel has switched.
    let (started, collection) = (Instant::now(), Claim::to_collect(client)?);
    let is_recent = |object: &Listed| object.is_younger_than(grace, collection.now);
    let mut used = used_objects(client, &listed, keep, is_recent)?;
    used.extend(&collection.claimed);

    let is_unused = |name: &str| match hash_of(name) {
        Some(object) => !used.contains(&object),
        None => name.starts_with('.') && name.ends_with(".sutler-part"),
    };
    listed.retain(|object| is_unused(&object.name) && !is_recent(object));
    let is_out_of_time = || started.elapsed() >= claim::LIFETIME / 2;
    let delete = |object: Listed| {
        let key = format!("{OBJECTS}/{}", object.name);
        if is_out_of_time() || !is_ours(&object, &key, client)? {
            return Ok(None);
        }
        client.retry(&key, || client.writable()?.delete(&key))?;
        Ok(Some(object.size))
    };
    let sizes =
        Vec::from_iter(parallel::try_map(CONNECTIONS, listed, delete)?.into_iter().flatten());
    collected.objects += sizes.len() as u64;
    collected.bytes += sizes.iter().sum::<u64>();
    // With none deleted, another round would get no further.
    Ok(!is_out_of_time() || sizes.is_empty())
}

/// Of each channel's last `keep` releases, and of those that were current recently.
fn used_objects(
    client: &Client,
    listed: &[Listed],
    keep: usize,
    is_recent: impl Fn(&Listed) -> bool,
) -> Result<HashSet<Hash>> {
    let by_name: HashMap<_, _> = listed.iter().map(|object| (&*object.name, object)).collect();
    // To pass over a release would have all of its objects deleted.
    let cause = "the host lists this release, and does not let it be read";
    let unreadable = |key: &str| client.error(ErrorKind::Network, key, cause);
    let mut used = HashSet::new();
    for channel in history::channels(client)? {
        let head = history::head(&channel, client)?;
        let head = head.ok_or_else(|| unreadable(&channel_key(&channel)))?;
        let mut releases = history::back_from(Some(head), client);
        let mut expected: Option<&Listed> = None;
        for count in 1.. {
            let release = match (releases.next().transpose()?, expected) {
                (Some(release), _) => release,
                (None, None) => break,
                (None, Some(manifest)) => {
                    return Err(unreadable(&format!("{OBJECTS}/{}", manifest.name)));
                }
            };
            let manifest = &release.manifest;
            used.extend(manifest.fetch_objects(client)?);
            used.extend([manifest.objects.0.0, release.hash()]);
            // A manifest becomes an object when it is replaced, so it was current until then.
            let previous = manifest.previous.map(|hash| manifest.format.object_name(&hash.0));
            expected = previous.and_then(|name| by_name.get(&*name).copied());
            if count >= keep && expected.is_some_and(|manifest| !is_recent(manifest)) {
                break;
            }
        }
    }
    Ok(used)
}

/// In any format, as an upload that was given up may be from before the host had one.
fn hash_of(name: &str) -> Option<Hash> {
    [Format::V1, Format::V2].into_iter().find_map(|format| format.object_named(name))
}

/// Other programs name files by hashes too, so a folder's file must match its name. A store's is
/// not read, as that would be billed.
fn is_ours(object: &Listed, key: &str, client: &Client) -> Result<bool> {
    let Some(hash) = hash_of(&object.name).filter(|_| !client.host.is_remote()) else {
        return Ok(true);
    };
    client.retry(key, || {
        let Some(mut download) = client.open(key, None, false)? else { return Ok(false) };
        let (mut hasher, mut buffer) = (blake3::Hasher::new(), vec![0; 128 << 10]);
        while let len @ 1.. = download.read(&mut buffer, client)? {
            hasher.update(&buffer[..len]);
        }
        Ok(hasher.finalize() == hash)
    })
}
