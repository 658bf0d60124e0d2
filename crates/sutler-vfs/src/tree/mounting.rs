//! Adds libraries to a tree and takes them out, while others read it.

use std::sync::Arc;

use super::Tree;
use super::mount_table::{MountEntry, MountTable};
use crate::parallel::lock;
use crate::{
    Change, Error, ErrorKind, Library, Mount, OpenOptions, Path, Placement, Result, Watch,
    WatchMode, Watcher,
};

impl Tree {
    /// Adds a library at the root of the base layer. Its name, without a final `/`, is its label.
    ///
    /// # Panics
    /// If it is a view of this same tree.
    pub fn mount(&self, library: impl Library) -> Mount {
        self.mount_with(library, Placement::new()).unwrap_or_else(|error| panic!("{error}"))
    }

    /// Adds a library on any layer or under a prefix. It fails if a path or glob is malformed, or
    /// if the library is a view of this same tree.
    pub fn mount_with(&self, library: impl Library, placement: Placement) -> Result<Mount> {
        let replaces = placement.label.is_some();
        let mount_entry = self.new_entry(Arc::new(library), placement)?;
        let mount = mount_entry.mount.clone();
        self.edit_mounts(|entries, _| {
            let is_replaced =
                |mount_entry: &MountEntry| replaces && mount_entry.mount.label() == mount.label();
            let index = entries.iter().position(is_replaced).unwrap_or(entries.len());
            entries.retain(|mount_entry| !is_replaced(mount_entry));
            entries.insert(index, mount_entry);
        });
        Ok(mount)
    }

    /// Opens a folder, pack, database or zip and [mounts](Self::mount) it. For one that is signed
    /// or encrypted, see [`OpenOptions`].
    pub fn mount_source(&self, source: impl AsRef<std::path::Path>) -> Result<Mount> {
        self.mount_with(OpenOptions::new().open(source)?, Placement::new())
    }

    /// Takes out the mounts that have this label, and says whether there were any. Files that were
    /// already found in them can still be read.
    pub fn unmount(&self, label: &str) -> bool {
        let mut found = false;
        self.edit_mounts(|entries, _| {
            found = entries.iter().any(|mount_entry| mount_entry.mount.has_label(label));
            entries.retain(|mount_entry| !mount_entry.mount.has_label(label));
        });
        found
    }

    /// The mounts, by layer and then in the order of mounting.
    pub fn mounts(&self) -> Vec<Mount> {
        self.table().mounts().cloned().collect()
    }

    /// Shows the tree as of a version: files and deletions with a higher one are ignored. Mods
    /// count their own versions, and are left alone.
    pub fn set_max_version(&self, version: Option<u64>) {
        self.edit_mounts(|_, max_version| *max_version = version);
    }

    pub(super) fn new_entry(
        &self,
        library: Arc<dyn Library>,
        placement: Placement,
    ) -> Result<MountEntry> {
        if library.is_view_of(self) {
            let cause = "a view cannot be mounted in the tree that it is of";
            return Err(Error::new(ErrorKind::Refused, cause).in_file(library.name()));
        }
        let mount = Mount::new(library, placement, self.pool().clone())?;
        let mut listening = Watch::default();
        if mount.library().counts().is_some() || mount.is_listable() {
            let (tree, changed) = (Arc::downgrade(&self.0), mount.clone());
            let forget = move |changes: Vec<_>| {
                if let Some(tree) = tree.upgrade() {
                    Self(tree).notice(&changed, &changes);
                }
            };
            listening = mount.library().listen(Watcher::new(WatchMode::Edits, forget));
        }
        Ok(MountEntry { mount, mods_folder: None, _listening: Arc::new(listening) })
    }

    /// Has the next lookup work out again what a mount holds and protects, if need be.
    pub(super) fn notice(&self, mount: &Mount, changes: &[Change]) {
        if mount.notice(changes) {
            self.edit_mounts(|_, _| {});
        }
    }

    /// Makes a change in one step, and tells those who watch.
    pub(super) fn edit_mounts(&self, change: impl FnOnce(&mut Vec<MountEntry>, &mut Option<u64>)) {
        let (before, after, subscriptions) = {
            let _editing = lock(&self.0.editing);
            let before = self.0.table.load_full();
            let (mut entries, mut max_version) = (before.entries.clone(), before.max_version);
            change(&mut entries, &mut max_version);
            let after = Arc::new(MountTable::new(entries, max_version));
            self.0.table.store(after.clone());
            (before, after, self.0.subscriptions.members())
        };
        if subscriptions.is_empty() {
            return;
        }
        let (gone, new) = difference(&before, &after);
        let mut changes: Vec<_> = gone.iter().chain(&new).flat_map(Mount::reach).collect();
        for subscription in &subscriptions {
            subscription.follow(self, &gone, &new);
        }
        if before.max_version != after.max_version {
            changes = vec![Change::Folder(Path::root())];
        }
        for subscription in &subscriptions {
            subscription.report(changes.clone());
        }
    }
}

/// The mounts that went, and those that came. What the two share at each end is skipped first.
fn difference(before: &MountTable, after: &MountTable) -> (Vec<Mount>, Vec<Mount>) {
    let same = |(a, b): &(&Mount, &Mount)| a == b;
    let start = before.mounts().zip(after.mounts()).take_while(same).count();
    let end = before.mounts().rev().zip(after.mounts().rev()).take_while(same).count();
    let middle = |one: &MountTable| -> Vec<_> {
        one.mounts().take(one.entries.len() - end).skip(start).cloned().collect()
    };
    let (old, new) = (middle(before), middle(after));
    let only = |these: &[Mount], those: &[Mount]| {
        these.iter().filter(|mount| !those.contains(mount)).cloned().collect()
    };
    (only(&old, &new), only(&new, &old))
}
