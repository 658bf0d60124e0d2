//! Deletes the objects that no release that is kept uses.

use std::collections::HashSet;
use std::time::{Duration, SystemTime};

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

/// Anything that cannot be read stops it before it has deleted a thing.
pub(super) fn run(link: &Link, keep: usize, grace: Duration) -> Result<Collected> {
    let is_recent = |time: SystemTime| time.elapsed().map_or(true, |age| age < grace);
    // Before the channels are read, so that a release that lands in between keeps its objects.
    let mut listed = link.retry(OBJECTS, || link.host.list(OBJECTS))?;
    let (channels, mut used) = (history::channels(link)?, HashSet::<Hash>::new());
    if channels.is_empty() {
        return Err(Error::new(ErrorKind::NotFound, "no release is published here")
            .in_file(link.host.name_of(CHANNELS)));
    }
    for channel in channels {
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
        link.retry(&key, || link.host.delete(&key)).map(|()| object.size)
    };
    let sizes = threads::map(CONNECTIONS, listed.iter().collect(), delete)?;
    Ok(Collected { objects: sizes.len() as u64, bytes: sizes.iter().sum() })
}
