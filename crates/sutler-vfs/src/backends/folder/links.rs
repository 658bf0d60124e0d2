//! Where the links in a folder lead. On Windows a junction counts as a link.

use std::fs;
use std::path::{Path as OsPath, PathBuf};

use super::Folder;
use super::listing::{Listing, path_of};
use crate::library::LinkTarget;
use crate::path::split_last;
use crate::{Error, ErrorKind, Path};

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
    Error::new(
        ErrorKind::Refused,
        "a link that does not lead to a place in its mod is not followed",
    )
}

impl Folder {
    /// Where a file or folder is, or would be written, once the links below `within` are followed.
    pub(crate) fn follow(&self, path: &Path, within: &Path) -> LinkTarget {
        let Some(real) = self.real_path(path) else { return LinkTarget::Outside };
        let depth = |path: &Path| path.as_str().split_terminator('/').count();
        match real.ancestors().nth(depth(path).saturating_sub(depth(within))) {
            Some(bound) => follow_links(bound, &real).map(|way| path_of(within, &way)),
            None => LinkTarget::Outside,
        }
    }

    /// Where a path is on disk, or would be written. None if that is ambiguous.
    pub(crate) fn real_path(&self, path: &Path) -> Option<PathBuf> {
        if path.is_root() {
            return Some(self.root.clone());
        }
        if let Some(spelled) = self.as_spelled(path).filter(|real| real.symlink_metadata().is_ok())
        {
            return Some(spelled);
        }
        if let Some(file) = self.look_up(path, Listing::real_path).ok()? {
            return Some(file);
        }
        for folder in std::iter::successors(Some(path.clone()), Path::parent) {
            let listed = self.visit(&folder.folded(), false, |at| Ok(at.first_directory())).ok()?;
            if let Some(mut real) = listed.flatten() {
                real.extend(path.below(&folder)?.as_str().split_terminator('/'));
                return Some(real);
            }
        }
        None
    }

    /// The link that a listed file is reached through. Where there is none, it asks the disk nothing.
    pub(crate) fn linked(&self, file: &Path) -> Option<Linked> {
        let link = self.look_up(file, Listing::first_link).ok()???;
        let target = fs::canonicalize(self.real_path(file)?).ok()?;
        let root = fs::canonicalize(&self.root).ok()?;
        let shared = root.iter().zip(&target).take_while(|(ours, theirs)| ours == theirs).count();
        let rest = target.iter().skip(shared).collect();
        Some(Linked { link, rest, is_outside: !target.starts_with(root) })
    }

    /// Why each link directly in `folder` that is not followed is not.
    #[cfg(feature = "mods")]
    pub(crate) fn ignored_links(&self, folder: &Path) -> Vec<Error> {
        let links = self.visit(&folder.folded(), false, |listing| Ok(listing.ignored.clone()));
        let named = |link| refusal().in_file(format!("{}{link}", self.name));
        links.ok().flatten().unwrap_or_default().into_iter().map(named).collect()
    }

    /// Refuses to write through a link that is not followed.
    pub(super) fn check_writable(&self, path: &Path) -> crate::Result<()> {
        if !self.is_confined() {
            return Ok(());
        }
        self.visit(split_last(&path.folded()).0, true, |_| Ok(()))?;
        match self.follow(path, &Path::root()) {
            LinkTarget::Outside => Err(refusal().in_file(path)),
            _ => Ok(()),
        }
    }
}
