//! Keeps the links in the folders behind a view from leading out of it.
//!
//! A path through a link is allowed only if the view has the same right to the path that it leads
//! to. The view's root may itself be a link. The paths here are the tree's.

use super::View;
use crate::library::LinkTarget;
use crate::{Mount, Path};

impl View {
    /// Whether `mount` has no link at `path`, or one to a path of the view that `is_allowed`.
    pub(super) fn stays_inside(
        &self,
        mount: &Mount,
        path: &Path,
        is_allowed: impl FnOnce(&Path) -> bool,
    ) -> bool {
        match mount.follow_links(path, &self.rights.root) {
            LinkTarget::NoLink => true,
            LinkTarget::Inside(target) => {
                target.below(&self.rights.root).is_some_and(|it| is_allowed(&it))
            }
            LinkTarget::Outside => false,
        }
    }

    pub(super) fn can_follow(&self, mount: &Mount, path: &Path) -> bool {
        self.stays_inside(mount, path, |target| self.rights.can_read(target))
    }

    /// Whether a link leads out of the view at `path`, and no other mount has anything there.
    pub(super) fn is_only_a_way_out(
        &self,
        path: &Path,
        leads_out: impl Fn(&Mount) -> bool,
    ) -> bool {
        let (ways_out, others): (Vec<_>, Vec<_>) =
            self.tree.mounts_for(path).into_iter().partition(leads_out);
        let has_it = |mount: &Mount| {
            mount.find(path).is_ok_and(|file| file.is_some())
                || mount.list(path).is_ok_and(|files| !files.is_empty())
        };
        !ways_out.is_empty() && !others.iter().any(has_it)
    }

    /// Whether a folder is not to be entered. What is behind such a link may be a whole disk.
    pub(super) fn leads_outside(&self, folder: &Path) -> bool {
        self.is_only_a_way_out(folder, |mount| !self.stays_inside(mount, folder, |_| true))
    }
}
