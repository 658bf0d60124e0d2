//! Where the links in a folder lead. On Windows a junction counts as a link.

use std::fs;
use std::path::{Path as OsPath, PathBuf};

use crate::library::LinkTarget;
use crate::{Error, Path};

/// A link, and where a file that is reached through it really is.
#[derive(Debug)]
pub(crate) struct Linked {
    /// The first link on the way to the file, which may be the file itself.
    pub(crate) link: Path,
    /// The part of the file's canonical path that the folder's own does not share.
    pub(crate) rest: PathBuf,
    pub(crate) is_outside: bool,
}

/// Where `real`, which is spelled as a path in `bound`, is from there once links are followed. The
/// links that lead to `bound` itself play no part. It asks the disk, and not a listing.
pub(super) fn follow_links(bound: &OsPath, real: &OsPath) -> LinkTarget<PathBuf> {
    let Ok(way) = real.strip_prefix(bound) else { return LinkTarget::Outside };
    let steps = || real.ancestors().take(way.components().count());
    if !steps().any(OsPath::is_symlink) {
        return LinkTarget::NoLink;
    }
    let follow = || {
        // A file that is about to be written does not exist. A broken link does, and leads nowhere.
        let existing = steps().find(|step| fs::symlink_metadata(step).is_ok())?;
        let target = fs::canonicalize(existing).ok()?.join(real.strip_prefix(existing).ok()?);
        Some(target.strip_prefix(fs::canonicalize(bound).ok()?).ok()?.to_owned())
    };
    follow().map_or(LinkTarget::Outside, LinkTarget::Inside)
}

/// Whether a link on the way from `bound` to `real` leads out of `bound`, or nowhere.
pub(super) fn escapes(bound: &OsPath, real: &OsPath) -> bool {
    matches!(follow_links(bound, real), LinkTarget::Outside)
}

pub(super) fn refusal() -> Error {
    Error::refused("a link that does not lead to a place in its mod is not followed")
}
