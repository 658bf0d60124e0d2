//! The merged tree: several libraries seen as one.

pub(crate) mod directory;
pub(crate) mod file;
mod listing;
#[cfg(feature = "mods")]
mod mods;
pub(crate) mod mount;
mod mount_table;
mod mounting;
pub(crate) mod origin;
pub(crate) mod placement;
mod projects;
mod resolver;
mod subscription;
mod suggestions;

use std::sync::{Arc, Mutex};

#[cfg(feature = "mods")]
pub use mods::{Conflict, Mods};
use mount_table::MountTable;
pub use projects::{Project, Projects, Revision};
pub use resolver::{Offer, OfferStatus};
use subscription::Subscription;

use crate::library::watch::Subscribers;
use crate::parallel::swap::{Guard, Swap};
use crate::tree::suggestions::SearchBudget;
use crate::{Change, Error, ErrorKind, File, Mount, Path, Pool, Result, Transaction};

/// Libraries merged into one tree of files. Clones share it.
///
/// At each path the highest [`Layer`](crate::Layer) wins, and on it the highest version and then
/// the later mount. Where either file has no version, the later mount wins.
#[doc(alias("Vfs", "FileSystem"))]
#[derive(Clone, Default)]
pub struct Tree(Arc<Shared>);

#[derive(Default)]
struct Shared {
    /// Replaced whole, so that threads that look up files do not wait for each other.
    table: Swap<MountTable>,
    pool: Pool,
    suggestions: SearchBudget,
    subscriptions: Subscribers<Subscription>,
    /// Held to change the mounts or to subscribe, so that each mount and subscription meet exactly once.
    /// It is taken before the lock of `subscriptions`, and no library is called under it.
    editing: Mutex<()>,
}

impl Tree {
    /// An empty tree.
    pub fn new() -> Self {
        Self::default()
    }

    /// An empty tree whose files are read into `pool`.
    pub fn with_pool(pool: Pool) -> Self {
        Self(Arc::new(Shared { pool, ..Shared::default() }))
    }

    /// A tree with the mounts that this one has now, whose files are read into another pool. What a
    /// tool reads through it is not counted against the game.
    pub fn copy_with_pool(&self, pool: Pool) -> Self {
        let (copy, own) = (Self::with_pool(pool), self.table());
        copy.edit_mounts(|entries, max_version| {
            let mount_entry = |mount_entry: &mount_table::MountEntry| mount_table::MountEntry {
                mount: mount_entry.mount.with_pool(copy.pool().clone()),
                ..mount_entry.clone()
            };
            (*entries, *max_version) =
                (own.entries.iter().map(mount_entry).collect(), own.max_version);
        });
        copy
    }

    /// The pool that files are read into.
    pub fn pool(&self) -> &Pool {
        &self.0.pool
    }

    /// The file at `path`. That there is none is an error, which names the libraries tried.
    pub fn file(&self, path: impl AsRef<str>) -> Result<File> {
        let path = Path::new(path.as_ref())?;
        self.find(&path)?.ok_or_else(|| self.missing(&path))
    }

    /// The file at `path`, if there is one.
    pub fn find(&self, path: &Path) -> Result<Option<File>> {
        let mut winner = self.table().winner(path);
        if !matches!(winner, Ok(Some(_))) {
            self.refresh(path);
            winner = self.table().winner(path);
        }
        Ok(winner.map_err(|error| error.in_file(path))?.filter(|file| !file.entry.is_deletion()))
    }

    /// Has the folders look again at `path`, which may have been made or deleted.
    pub fn refresh(&self, path: &Path) {
        for mount in self.table().candidates(path) {
            mount.refresh(path);
        }
    }

    /// The mounts that may have a file or folder at `path`, highest first.
    pub(crate) fn mounts_for(&self, path: &Path) -> Vec<Mount> {
        self.table().candidates(path).cloned().collect()
    }

    /// Takes in what other programs have done to the packs, databases, zips and mods. A library
    /// that can no longer be opened keeps its old state, and the first such error is returned.
    pub fn rescan(&self) -> Result<()> {
        let (mut outcome, mut changes) = (Ok(()), Vec::new());
        for mount in self.mounts() {
            outcome = outcome.and(mount.library().rescan());
            // Those that count their entries report their own changes.
            if mount.library().counts().is_none() && mount.is_listable() && mount.relist() {
                changes.push(Change::Folder(mount.prefix().clone()));
            }
        }
        if !changes.is_empty() {
            self.edit_mounts(|_, _| {});
            for member in &self.0.subscriptions.members() {
                member.report(changes.clone());
            }
        }
        outcome
    }

    /// Whether this is `other`, or serves its files through views.
    pub(crate) fn reaches(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
            || self.mounts().iter().any(|mount| mount.library().is_view_of(other))
    }

    /// Makes a transaction's changes in the mount that has `label`. The paths are the tree's.
    pub fn commit(&self, label: &str, transaction: &Transaction) -> Result<()> {
        let unknown = || Error::new(ErrorKind::NotFound, "no mount has this label").in_file(label);
        self.labelled(label).ok_or_else(unknown)?.commit(transaction)
    }

    pub(crate) fn labelled(&self, label: &str) -> Option<Mount> {
        self.table().mounts().rev().find(|mount| mount.has_label(label)).cloned()
    }

    /// Up to three files that someone who asked for the missing `path` may have meant.
    ///
    /// The search is rationed, so that a flood of missing files stays cheap: during one, most get
    /// no answer.
    pub fn similar_paths(&self, path: &Path) -> Vec<Path> {
        self.0.suggestions.search(self, path)
    }

    fn missing(&self, path: &Path) -> Error {
        let table = self.table();
        let names: Vec<_> = table.mounts().take(4).map(|mount| mount.name()).collect();
        let others = table.entries.len().saturating_sub(1);
        let cause = match (table.winner(path), names.as_slice()) {
            (Ok(Some(deletion)), _) => {
                format!("no such file: {} deletes it", deletion.mount.name())
            }
            (_, []) => "no such file: nothing is mounted".to_owned(),
            (_, [only]) => format!("no such file in {only}"),
            (_, [first, ..]) if others > 3 => {
                format!("no such file in {first} or {others} other libraries")
            }
            (_, [most @ .., last]) => format!("no such file in {} or {last}", most.join(", ")),
        };
        let as_of = table.max_version.map(|version| format!(" as of version {version}"));
        let mut cause = cause + &as_of.unwrap_or_default();
        // It may be in a zip whose names were read in the wrong encoding.
        if !path.as_str().is_ascii()
            && let Some(encoding_warning) =
                table.mounts().find_map(|it| it.library().warnings().pop())
        {
            cause = format!("{cause}; {encoding_warning}");
        }
        Error::new(ErrorKind::NotFound, cause).in_file(path)
    }

    fn table(&self) -> Guard<MountTable> {
        self.0.table.load()
    }
}

impl_debug!(Tree, mounts());
