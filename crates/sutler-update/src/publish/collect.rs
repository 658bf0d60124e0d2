//! Deletes the objects that no release that is kept uses.

use std::collections::HashSet;
use std::time::{Duration, Instant, SystemTime};

use super::claim::{self, Claim};
use super::history;
use crate::host::Listed;
use crate::link::Link;
use crate::release::manifest::time;
use crate::release::{CHANNELS, Hash, OBJECTS};
use crate::threads::{self, CONNECTIONS};
use crate::{Error, ErrorKind, Result};

/// What a collection deleted.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Collected {
    /// How many objects.
    pub objects: u64,
    /// Their bytes.
    pub bytes: u64,
}

pub(super) fn run(link: &Link, keep: usize, grace: Duration) -> Result<Collected> {
    let mut collected = Collected::default();
    while !round(link, keep, grace, &mut collected)? {}
    Ok(collected)
}

/// Says whether it got to the end before its claim grew old. Anything that cannot be read stops it
/// before it has deleted a thing.
fn round(link: &Link, keep: usize, grace: Duration, collected: &mut Collected) -> Result<bool> {
    let is_recent = |time: SystemTime| time.elapsed().map_or(true, |age| age < grace);
    if history::channels(link)?.is_empty() {
        return Err(Error::new(ErrorKind::NotFound, "no release is published here")
            .in_file(link.host.name_of(CHANNELS)));
    }
    let mut listed = link.retry(OBJECTS, || link.host.list(OBJECTS))?;
    // Before the channels are read, as a publisher gives up its claim once its channel has switched.
    let (started, (_claim, claimed)) = (Instant::now(), Claim::to_collect(link)?);
    let mut used: HashSet<Hash> = claimed.into_iter().collect();
    for channel in history::channels(link)? {
        let releases = history::head(&channel, link)?
            .into_iter()
            .flat_map(|head| history::back_from(head, link));
        for (release, count) in releases.zip(1..) {
            let release = release?;
            used.extend(release.manifest.fetch_objects(link)?);
            used.extend([release.manifest.objects.0.0, release.hash()]);
            // The one before it was current until then.
            if count >= keep && !is_recent(time(release.manifest.published)) {
                break;
            }
        }
    }
    let is_unused = |name: &str| match <Hash as hex::FromHex>::from_hex(name) {
        Ok(object) => !used.contains(&object),
        Err(_) => name.ends_with(".sutler-part"),
    };
    listed.retain(|object| is_unused(&object.name) && !object.modified.is_none_or(is_recent));
    let delete = |object: &Listed| {
        let key = format!("{OBJECTS}/{}", object.name);
        let has_time = started.elapsed() < claim::LIFETIME / 2;
        has_time
            .then(|| link.retry(&key, || link.host.delete(&key)).map(|()| object.size))
            .transpose()
    };
    let sizes = threads::map(CONNECTIONS, listed.iter().collect(), delete)?;
    collected.objects += sizes.iter().flatten().count() as u64;
    collected.bytes += sizes.iter().flatten().sum::<u64>();
    // With none deleted, another round would get no further.
    Ok(sizes.iter().all(Option::is_some) || sizes.iter().all(Option::is_none))
}
