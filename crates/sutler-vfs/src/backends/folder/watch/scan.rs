//! Looks at every file under a subpath, without reading any.
//!
//! notify's own polling compares only size and modification time, enters `.git`, and does not say
//! when a round has ended, which is what tells that a file has stopped changing.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use super::{WatchContext, is_ignored, join, links};
use crate::disk::times::{identity, inode, is_settled, last_change};
use crate::hash::HashMap;

pub(super) type Stamps = HashMap<PathBuf, Stamp>;

/// What tells one version of a file from the next.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Stamp {
    pub(super) is_folder: bool,
    pub(super) inode: u64,
    pub(super) changed: Option<SystemTime>,
    modified: Option<SystemTime>,
    size: u64,
}

impl Stamp {
    /// Follows links. As in a listing, a broken one counts as a file.
    pub(super) fn of(real: &Path) -> Option<Self> {
        let metadata = fs::metadata(real).or_else(|_| fs::symlink_metadata(real)).ok()?;
        Some(Self { inode: identity(real, &metadata), ..Self::new(&metadata) })
    }

    fn new(metadata: &fs::Metadata) -> Self {
        Self {
            is_folder: metadata.is_dir(),
            inode: inode(metadata),
            changed: last_change(metadata),
            modified: metadata.modified().ok(),
            size: metadata.len(),
        }
    }

    /// Whether another save is sure to leave another stamp.
    pub(super) fn is_settled(&self) -> bool {
        self.changed.is_none_or(is_settled)
    }

    /// Whether the last change may have come after `time`. FAT's clock lags by up to two seconds.
    pub(super) fn may_follow(&self, time: SystemTime) -> bool {
        let lag = Duration::from_secs(2);
        self.changed.is_none_or(|changed| !time.duration_since(changed).is_ok_and(|age| age > lag))
    }
}

/// Stamps `start` and all under it, unless `go_on`, given the count so far, stops that.
pub(super) fn scan(
    context: &WatchContext,
    start: &Path,
    go_on: impl Fn(usize) -> bool,
) -> Option<Stamps> {
    let root = &context.root;
    let mut stamps = Stamps::default();
    let mut aliases = HashMap::<PathBuf, usize>::default();
    let mut subpaths = vec![start.to_owned()];
    while let Some(subpath) = subpaths.pop() {
        let real = join(root, &subpath);
        let mut linked = Vec::new();
        for entry in fs::read_dir(&real).into_iter().flatten().map_while(Result::ok) {
            if !go_on(stamps.len() + subpaths.len() + linked.len()) {
                return None;
            }
            let name = entry.file_name();
            match entry.file_type() {
                _ if is_ignored(&name) => {}
                Ok(kind) if kind.is_dir() => subpaths.push(subpath.join(name)),
                Ok(kind) if kind.is_symlink() => linked.push(subpath.join(name)),
                Ok(kind) if kind.is_file() => {
                    let stamp = entry.metadata().ok().as_ref().map(Stamp::new);
                    stamps.extend(stamp.map(|stamp| (subpath.join(name), stamp)));
                }
                _ => {}
            }
        }
        for link in linked.into_iter().filter(|link| !context.forbids(link)) {
            let real = root.join(&link);
            if let Some(target) = links::directory(&real) {
                let count = aliases.entry(target).or_default();
                *count += 1;
                if *count <= links::MAX_ALIASES {
                    subpaths.push(link);
                }
            } else if let Some(stamp) = Stamp::of(&real).filter(|stamp| !stamp.is_folder) {
                stamps.insert(link, stamp);
            }
        }
        // After the listing, so that the stamp tells of any name that the listing came too late for.
        stamps.extend(Stamp::of(&real).map(|stamp| (subpath, stamp)));
    }
    Some(stamps)
}
