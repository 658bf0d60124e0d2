//! Where a link leads, and what on disk could make it lead elsewhere.

use std::fs;
use std::path::{Path, PathBuf};

use crate::backends::folder::listing::encloses;

/// How many links to one directory are followed. Directories that all link to each other have
/// more paths than could ever be walked.
pub(super) const MAX_ALIASES: usize = 32;

/// The longest chain of links that Linux follows.
const MAX_HOPS: usize = 40;

/// The canonical directory that `link` leads to, unless listings leave it out as a loop.
pub(super) fn directory(link: &Path) -> Option<PathBuf> {
    let target = fs::canonicalize(link).ok().filter(|target| target.is_dir())?;
    (!encloses(&target, link.parent()?)).then_some(target)
}

/// Each further link in the chain from `link`, and then its end, all in canonical directories.
/// If the end is missing, the first missing name on the way stands for it.
pub(super) fn hops(link: &Path) -> Vec<PathBuf> {
    let next = |link: &Path| {
        let target = link.parent()?.join(fs::read_link(link).ok()?);
        if target.file_name().is_none() {
            return fs::canonicalize(target).ok();
        }
        target.ancestors().find_map(|path| {
            let parent = fs::canonicalize(path.parent()?).ok().filter(|parent| parent.is_dir())?;
            Some(parent.join(path.file_name()?))
        })
    };
    std::iter::successors(next(link), |hop| next(hop)).take(MAX_HOPS).collect()
}
