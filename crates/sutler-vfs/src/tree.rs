//! The merged tree: several libraries seen as one.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::{Arc, Mutex, PoisonError};

use arc_swap::{ArcSwap, Guard};

use crate::near::Allowance;
use crate::watch::{Audience, Subscription};
use crate::{
    Change, Entry, Error, ErrorKind, File, Folder, Glob, Library, Mount, Path, Pool, Result, Watch,
    WatchMode,
};

/// Libraries merged into one tree of files, in which the later mount wins. Clones share it.
#[derive(Clone, Default)]
pub struct Tree(Arc<Shared>);

#[derive(Default)]
struct Shared {
    /// Replaced whole, so that threads that look up files write to nothing that they share.
    mounts: ArcSwap<Vec<Mount>>,
    pool: Pool,
    near: Allowance,
    subscriptions: Audience<Subscription>,
    /// Held to add a mount or a subscription, so that each pair of them meets exactly once.
    /// It is taken before the lock of `subscriptions`, and no library is called under it.
    adding: Mutex<()>,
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

    /// The pool that files are read into.
    pub fn pool(&self) -> &Pool {
        &self.0.pool
    }

    /// Adds a library, whose files hide those of earlier ones.
    pub fn mount(&self, library: impl Library) {
        let mount = Mount::new(Box::new(library), self.0.pool.clone());
        let subscriptions = {
            let _adding = self.0.adding.lock().unwrap_or_else(PoisonError::into_inner);
            self.0.mounts.rcu(|mounts| mounts.iter().chain([&mount]).cloned().collect::<Vec<_>>());
            self.0.subscriptions.members()
        };
        subscriptions.iter().for_each(|subscription| subscription.announce(&mount));
    }

    /// Opens the folder at `source` and [mounts](Self::mount) it.
    pub fn mount_source(&self, source: impl AsRef<std::path::Path>) -> Result<()> {
        Folder::open(source).map(|folder| self.mount(folder))
    }

    /// The file at `path`. That there is none is an error, which names the libraries tried.
    pub fn file(&self, path: impl AsRef<str>) -> Result<File> {
        let path = Path::new(path.as_ref())?;
        self.find(&path)?.ok_or_else(|| self.missing(&path))
    }

    /// The file at `path`, if there is one.
    pub fn find(&self, path: &Path) -> Result<Option<File>> {
        let mounts = self.mounts();
        let find = || {
            let found = |mount: &Mount| {
                let entry = mount.library().find(path).transpose()?;
                Some(entry.map(|entry| File { mount: mount.clone(), entry }))
            };
            mounts.iter().rev().find_map(found).transpose()
        };
        if let Ok(Some(file)) = find() {
            return Ok(Some(file));
        }
        self.refresh(path);
        find().map_err(|error| error.in_file(path))
    }

    /// Has every library look again at `path`, which may have been made or deleted.
    pub fn refresh(&self, path: &Path) {
        self.mounts().iter().for_each(|mount| mount.library().refresh(path));
    }

    /// Calls `report` with what changes in any mount, until the [`Watch`] is dropped. A later mount
    /// is watched too, and is itself reported as a change to the root folder.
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
        let tree = Arc::downgrade(&self.0);
        let subscription = Subscription::new(mode, move |changes| {
            if let Some(tree) = tree.upgrade().map(Self) {
                changes.iter().filter_map(Change::path).for_each(|path| tree.refresh(path));
            }
            report(changes);
        });
        let (subscription, mounts) = {
            let _adding = self.0.adding.lock().unwrap_or_else(PoisonError::into_inner);
            (self.0.subscriptions.join(subscription), self.0.mounts.load_full())
        };
        subscription.start(&mounts)
    }

    /// The files and folders directly in `folder`, in order of their folded names.
    pub fn list(&self, folder: &Path) -> Result<Vec<Entry>> {
        Ok(self.merged(folder)?.map(|listed| listed.entry).collect())
    }

    /// The files that `glob` selects, each folder's before those of the folders in it.
    /// A folder that cannot be listed gives an error, and the rest follow.
    pub fn glob(&self, glob: &Glob) -> impl Iterator<Item = Result<File>> {
        let mut folders = vec![glob.base()];
        let next_folder = move || {
            let folder = folders.pop()?;
            let (inner, files): (Vec<_>, Vec<_>) = match self.merged(&folder) {
                Ok(listed) => listed.partition(|listed| listed.entry.is_folder()),
                Err(error) => return Some(vec![Err(error)]),
            };
            folders.extend(inner.into_iter().rev().map(|inner| inner.entry.into_path()));
            Some(files.into_iter().filter(|file| glob.matches(file.path())).map(Ok).collect())
        };
        std::iter::from_fn(next_folder).flatten()
    }

    /// Up to three files that someone who asked for the missing `path` may have meant.
    ///
    /// The search is rationed, so that a flood of missing files stays cheap: during one, most get
    /// no answer.
    pub fn near(&self, path: &Path) -> Vec<Path> {
        self.0.near.search(self, path)
    }

    fn merged(&self, folder: &Path) -> Result<impl Iterator<Item = File> + use<>> {
        let mut winners = BTreeMap::new();
        for mount in self.mounts().iter() {
            for entry in mount.library().list(folder)? {
                let name = Path::fold(entry.path().name()).into_owned();
                winners.insert((name, entry.is_folder()), File { mount: mount.clone(), entry });
            }
        }
        Ok(winners.into_values())
    }

    fn missing(&self, path: &Path) -> Error {
        let mounts = self.mounts();
        let names: Vec<_> = mounts.iter().map(|mount| mount.name()).collect();
        let cause = match names.as_slice() {
            [] => "no such file: nothing is mounted".to_owned(),
            [only] => format!("no such file in {only}"),
            [first, rest @ ..] if rest.len() > 3 => {
                format!("no such file in {first} or {} other libraries", rest.len())
            }
            [most @ .., last] => format!("no such file in {} or {last}", most.join(", ")),
        };
        Error::new(ErrorKind::NotFound, cause).in_file(path)
    }

    fn mounts(&self) -> Guard<Arc<Vec<Mount>>> {
        self.0.mounts.load()
    }
}

impl fmt::Debug for Tree {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.mounts().iter().map(|mount| mount.name())).finish()
    }
}
