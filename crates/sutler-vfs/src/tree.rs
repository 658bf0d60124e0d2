//! The merged tree: several libraries seen as one.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::Arc;

use arc_swap::{ArcSwap, Guard};

use crate::near::Allowance;
use crate::{Entry, Error, ErrorKind, File, Folder, Glob, Library, Mount, Path, Pool, Result};

/// Libraries merged into one tree of files, in which the later mount wins. Clones share it.
#[derive(Clone, Default)]
pub struct Tree(Arc<Shared>);

#[derive(Default)]
struct Shared {
    /// Replaced whole, so that threads that look up files write to nothing that they share.
    mounts: ArcSwap<Vec<Mount>>,
    pool: Pool,
    near: Allowance,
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
        self.0.mounts.rcu(|mounts| mounts.iter().chain([&mount]).cloned().collect::<Vec<_>>());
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
