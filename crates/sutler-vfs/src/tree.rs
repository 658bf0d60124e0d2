//! The merged tree: several libraries seen as one.

pub(crate) mod directory;
pub(crate) mod file;
mod listing;
#[cfg(feature = "mods")]
mod mods;
pub(crate) mod mount;
mod mount_table;

pub(crate) mod origin;
pub(crate) mod placement;
pub mod projects;
mod resolver;
mod subscription;
mod suggestions;

use std::sync::{Arc, Mutex};

use listing::Listing;
#[cfg(feature = "mods")]
pub use mods::{Conflict, Mods};
use mount_table::{MountEntry, MountTable};

use resolver::Resolver;
pub use resolver::{Offer, OfferStatus};
use subscription::Subscription;

use crate::parallel::lock;
use crate::parallel::swap::{Guard, Swap};
use crate::parallel::weak_list::WeakList;
use crate::tree::suggestions::SearchBudget;
use crate::{
    Change, Directory, Entry, Error, File, Glob, InFile, Library, Mount, OpenOptions, Path,
    Placement, Pool, Result, Transaction, Watch, WatchMode, Watcher,
};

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
    subscriptions: WeakList<Subscription>,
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
            (*entries, *max_version) = (own.entries.clone(), own.max_version);
            for entry in entries {
                entry.mount = entry.mount.with_pool(copy.pool().clone());
            }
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
        Ok(winner.in_file(path)?.filter(|file| !file.entry.is_deletion()))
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
                member.watcher.report(changes.clone());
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
        let unknown = || Error::not_found("no mount has this label").in_file(label);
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
        Error::not_found(cause).in_file(path)
    }

    fn table(&self) -> Guard<MountTable> {
        self.0.table.load()
    }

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
        let entry = self.new_entry(Arc::new(library), placement)?;
        let mount = entry.mount.clone();
        self.replace_mounts(|old| replaces && old.mount.label() == mount.label(), vec![entry]);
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
        self.replace_mounts(|old| old.mount.has_label(label), Vec::new())
    }

    /// Puts `new` where the first of the replaced mounts was, or else last. Says whether there were any.
    fn replace_mounts(
        &self,
        is_replaced: impl Fn(&MountEntry) -> bool,
        new: Vec<MountEntry>,
    ) -> bool {
        let mut first = None;
        self.edit_mounts(|entries, _| {
            first = entries.iter().position(&is_replaced);
            let index = first.unwrap_or(entries.len());
            entries.retain(|old| !is_replaced(old));
            entries.splice(index..index, new);
        });
        first.is_some()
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

    fn new_entry(&self, library: Arc<dyn Library>, placement: Placement) -> Result<MountEntry> {
        if library.is_view_of(self) {
            let cause = "a view cannot be mounted in the tree that it is of";
            return Err(Error::refused(cause).in_file(library.name()));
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
    fn notice(&self, mount: &Mount, changes: &[Change]) {
        if mount.notice(changes) {
            self.edit_mounts(|_, _| {});
        }
    }

    /// Makes a change in one step, and tells those who watch.
    fn edit_mounts(&self, change: impl FnOnce(&mut Vec<MountEntry>, &mut Option<u64>)) {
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
        let (gone, new) = before.difference(&after);
        let mut changes: Vec<_> = gone.iter().chain(&new).flat_map(Mount::reach).collect();
        for subscription in &subscriptions {
            subscription.follow(self, &gone, &new);
        }
        if before.max_version != after.max_version {
            changes = vec![Change::Folder(Path::root())];
        }
        for subscription in &subscriptions {
            subscription.watcher.report(changes.clone());
        }
    }

    /// The root folder, from which to browse.
    pub fn root(&self) -> Directory {
        Directory { tree: self.clone(), path: Path::root() }
    }

    /// The files and folders directly in `folder`, in order of their folded names.
    pub fn list(&self, folder: &Path) -> Result<Vec<Entry>> {
        let Listing { files, folders, .. } = self.listing(folder).whole()?;
        let folders = self.shown(folders).map(Entry::folder);
        let mut entries: Vec<_> = files.into_iter().map(File::into_entry).chain(folders).collect();
        entries.sort_by_cached_key(|entry| Path::fold(entry.path().name()).into_owned());
        Ok(entries)
    }

    /// Whether there is such a folder: one with a file at any depth, or an empty one on disk.
    pub fn has_folder(&self, folder: &Path) -> bool {
        let is_on_disk = |mount: &Mount| {
            folder.below(mount.prefix()).is_some_and(|own| mount.library().has_directory(&own))
        };
        self.table().candidates(folder).any(is_on_disk)
            || self.files_under(folder.clone()).any(|file| file.is_ok())
    }

    /// Every file, each folder's before those of the folders in it. What cannot be listed gives an
    /// error, and the rest follow.
    pub fn files(&self) -> impl Iterator<Item = Result<File>> + use<> {
        self.files_under(Path::root())
    }

    /// Those of the [files](Self::files) that `glob` selects.
    pub fn glob(&self, glob: &Glob) -> impl Iterator<Item = Result<File>> + use<> {
        self.root().glob(glob)
    }

    /// The paths that some library has and the tree does not, because they are deleted, too new or
    /// protected. [`offers`](Self::offers) tells which.
    pub fn unserved(&self) -> impl Iterator<Item = Path> + use<> {
        self.listings(Path::root()).flat_map(|listing| {
            listing.deletions.into_iter().map(|file| file.into_parts().0).chain(listing.excluded)
        })
    }

    pub(crate) fn files_under(&self, folder: Path) -> impl Iterator<Item = Result<File>> + use<> {
        self.listings(folder).flat_map(|listing| {
            listing.errors.into_iter().map(Err).chain(listing.files.into_iter().map(Ok))
        })
    }

    /// The listings of `folder` and of all the folders in it.
    fn listings(&self, folder: Path) -> impl Iterator<Item = Listing> + use<> {
        let (tree, mut folders) = (self.clone(), vec![folder]);
        std::iter::from_fn(move || {
            let listing = tree.listing(&folders.pop()?);
            folders.extend(listing.folders.iter().rev().cloned());
            Some(listing)
        })
    }

    /// Leaves out the folders whose every file is deleted, too new or kept out.
    pub(crate) fn shown(&self, folders: Vec<Path>) -> impl Iterator<Item = Path> {
        let is_sure = !self.table().can_empty_folders();
        let has_files = |folder: &Path| self.files_under(folder.clone()).next().is_some();
        folders.into_iter().filter(move |folder| is_sure || has_files(folder))
    }

    pub(crate) fn listing(&self, folder: &Path) -> Listing {
        Listing::of(&self.table(), folder)
    }

    /// What every library has at `path`, from the highest mount down: the file that is served, and
    /// those that it hides.
    pub fn offers(&self, path: impl AsRef<str>) -> Result<Vec<Offer>> {
        let (path, table) = (Path::new(path.as_ref())?, self.table());
        let found = table.candidates(&path).filter_map(|mount| mount.find(&path).transpose());
        let files = found.collect::<Result<Vec<_>>>().in_file(&path)?;
        let mut resolver = Resolver::default();
        for file in &files {
            resolver.consider(file.clone(), &table);
        }
        let offer = |file: File| {
            let wins = resolver.best.as_ref().is_some_and(|best| best.mount == file.mount);
            let loses = || table.exclusion(&file).unwrap_or(OfferStatus::Hidden);
            Offer { status: if wins { OfferStatus::Wins } else { loses() }, file }
        };
        Ok(files.into_iter().map(offer).collect())
    }

    /// Calls `report` with what changes in any mount, until the [`Watch`] is dropped. Mounting and
    /// unmounting are reported as changes to the library's files, or to its whole folder.
    ///
    /// By then, [`find`](Self::find) gives the new truth. `report` runs on the thread that saw the
    /// change, perhaps on several at once. No lock is held, so it may use the tree or drop the
    /// watch.
    ///
    /// ```
    /// use sutler_vfs::{Change, Memory, Tree, WatchMode};
    ///
    /// let (tree, game) = (Tree::new(), Memory::new("game"));
    /// tree.mount(game.clone());
    /// let (sender, batches) = std::sync::mpsc::channel();
    /// let _watch = tree.watch(WatchMode::Native, move |batch| drop(sender.send(batch)))?;
    ///
    /// game.insert("intro.txt", "Once upon a time")?;
    /// let batch = batches.recv().unwrap();
    /// assert!(matches!(&batch[..], [Change::File(path)] if path.name() == "intro.txt"));
    /// # Ok::<(), sutler_vfs::Error>(())
    /// ```
    pub fn watch(
        &self,
        mode: WatchMode,
        report: impl Fn(Vec<Change>) + Send + Sync + 'static,
    ) -> Result<Watch> {
        Subscription::start(self, Watcher::new(mode, report))
    }

    /// Mounts each pack, database, zip and subfolder of `folder` on the [mod layer](crate::Layer::Mod),
    /// with its path as its label. A second call replaces the first one's mounts, in one step.
    ///
    /// Mods mount in the order of their folded names. Those that an `order.txt` in the folder lists,
    /// one on each line, come after the rest and in its order. A line that starts with `-` turns its
    /// mod off, and `#` starts a comment.
    ///
    /// A subfolder may be a link, but no link inside it is followed out of it.
    ///
    /// A mod that cannot be opened, or that holds something unsafe, is skipped. A folder that does not
    /// exist has no mods. Only a folder or an order that cannot be read is an error.
    #[cfg(feature = "mods")]
    pub fn mount_mods(
        &self,
        folder: impl AsRef<std::path::Path>,
        options: &OpenOptions,
    ) -> Result<Mods> {
        mods::mount(self, folder.as_ref(), options)
    }
}

impl_debug!(Tree, mounts());
