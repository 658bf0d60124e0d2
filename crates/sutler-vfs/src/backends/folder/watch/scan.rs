//! Looks at every file under a subpath, without reading any.
//!
//! notify's own polling compares only size and modification time, enters `.git`, and does not say
//! when a round has ended, which is what tells that a file has stopped changing.

use std::fs;
use std::path::{Path, PathBuf};

use super::{WatchContext, is_ignored, join, links};
use crate::disk::stamp::Stamp;
use crate::hash::HashMap;

pub(super) type Stamps = HashMap<PathBuf, Stamp>;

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
