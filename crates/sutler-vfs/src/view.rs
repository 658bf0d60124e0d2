//! A part of a tree, with rights.
//!
//! Whatever a view answers comes from the paths that it allows. It names no library of the tree
//! behind it, and a file outside looks the same as one that does not exist.

use std::sync::Arc;
use std::task::Poll;
use std::time::SystemTime;

use crate::transaction::Action;
use crate::{
    Buffer, Change, Demand, Entry, Error, ErrorKind, Fields, File, Glob, Library, Path, Result,
    Stream, Transaction, Tree, Watch, Watcher,
};

/// A named, filtered part of a [`Tree`], for one scene or an untrusted script. It allows nothing
/// until told to.
///
/// It is a [`Library`]: mount it in a manager or a tree of its own, and commit to it. It follows
/// the tree's mounts as they change.
///
/// ```
/// use sutler_vfs::{Library, Memory, Transaction, Tree, View};
///
/// let (tree, game) = (Tree::new(), Memory::new("game"));
/// game.insert("scripts/ai.lua", "attack()")?;
/// game.insert("keys/server.txt", "secret")?;
/// tree.mount(game);
/// tree.mount(Memory::new("saves"));
///
/// let view = View::new(&tree, "the script").read("scripts/**")?.write("notes/**", "saves")?;
/// assert!(view.tree().file("scripts/ai.lua").is_ok());
/// assert!(view.tree().file("keys/server.txt").is_err());
/// assert!(view.commit(Transaction::new().put("notes/seen.txt", "cave")).is_ok());
/// assert!(view.commit(Transaction::new().put("scripts/ai.lua", "win()")).is_err());
/// # Ok::<(), sutler_vfs::Error>(())
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct View {
    tree: Tree,
    rights: Arc<Rights>,
}

#[derive(Clone, Debug, Default)]
struct Rights {
    name: String,
    root: Path,
    readable: Vec<Glob>,
    /// Each with the key of the mount that takes the writes.
    writable: Vec<(Glob, String)>,
    denied: Vec<Glob>,
}

impl View {
    /// A view of `tree`, which messages call `name`.
    pub fn new(tree: &Tree, name: &str) -> Self {
        Self {
            tree: tree.clone(),
            rights: Rights { name: name.into(), ..Rights::default() }.into(),
        }
    }

    /// Makes a folder of the tree the view's root, where its paths and globs start.
    pub fn root(mut self, folder: &str) -> Result<Self> {
        Arc::make_mut(&mut self.rights).root = Path::new(folder)?;
        Ok(self)
    }

    /// Lets the files that a [`Glob`] selects be listed and read.
    pub fn read(mut self, glob: &str) -> Result<Self> {
        Arc::make_mut(&mut self.rights).readable.push(Glob::new(glob)?);
        Ok(self)
    }

    /// Lets the files that a [`Glob`] selects be written, in the mount that has `key`. It gives no
    /// right to read them, and renaming one needs both.
    pub fn write(mut self, glob: &str, key: &str) -> Result<Self> {
        Arc::make_mut(&mut self.rights).writable.push((Glob::new(glob)?, key.into()));
        Ok(self)
    }

    /// Takes every right to the files that a [`Glob`] selects.
    pub fn deny(mut self, glob: &str) -> Result<Self> {
        Arc::make_mut(&mut self.rights).denied.push(Glob::new(glob)?);
        Ok(self)
    }

    /// A new tree of this view alone, in which its name is its key.
    pub fn tree(&self) -> Tree {
        let tree = Tree::with_pool(self.tree.pool().clone());
        tree.mount(self.clone());
        tree
    }

    fn entry(&self, file: File) -> Option<Entry> {
        let entry = Entry::file(self.rights.visible(file.path())?);
        let entry = file.version().into_iter().fold(entry, Entry::with_version);
        Some(entry.with_note(Arc::new(file)))
    }

    /// Asks the file behind an entry. Anyone can make an entry, so its path is checked again.
    fn ask<T>(&self, entry: &Entry, question: impl FnOnce(&File) -> Result<T>) -> Result<T> {
        let file = entry.note::<File>().filter(|file| self.rights.visible(file.path()).is_some());
        let file = file.ok_or_else(|| Error::missing_from(self.name()))?;
        question(file).map_err(|error| self.rights.veil(&error))
    }

    fn shows_files_in(&self, folder: &Path) -> bool {
        let inside = folder.below(&self.rights.root).unwrap_or_default();
        self.rights.readable.iter().any(|glob| {
            let base = glob.base();
            let start = if base.below(&inside).is_some() { &base } else { &inside };
            start.below(&base).is_some()
                && (self.tree.files_under(self.rights.outside(start)).flatten())
                    .any(|file| self.rights.visible(file.path()).is_some())
        })
    }

    fn relay(&self, watcher: Watcher) -> Result<Watch> {
        let rights = self.rights.clone();
        let watch = self.tree.watch(watcher.mode(), move |changes| {
            watcher.report(changes.iter().filter_map(|change| rights.sees(change)).collect());
        });
        watch.map_err(|error| self.rights.veil(&error))
    }
}

impl Rights {
    fn outside(&self, path: &Path) -> Path {
        self.root.child(path.as_str())
    }

    fn is_denied(&self, path: &Path) -> bool {
        path.is_root() || self.denied.iter().any(|glob| glob.matches(path))
    }

    fn can_read(&self, path: &Path) -> bool {
        !self.is_denied(path) && self.readable.iter().any(|glob| glob.matches(path))
    }

    /// The view's path for one of the tree's, if it may be read.
    fn visible(&self, path: &Path) -> Option<Path> {
        path.below(&self.root).filter(|path| self.can_read(path))
    }

    fn sees(&self, change: &Change) -> Option<Change> {
        match change {
            Change::File(path) => self.visible(path).map(Change::File),
            // A folder's own name may be one that the view does not show.
            Change::Folder(path) => (path.below(&self.root).or_else(|| self.root.below(path)))
                .map(|_| Change::Folder(Path::root())),
            Change::Error(error) => Some(Change::Error(self.veil(error))),
        }
    }

    /// An error of the same sort, without the paths and libraries that it named.
    fn veil(&self, error: &Error) -> Error {
        let cause = match error.kind() {
            ErrorKind::NotFound => return Error::missing_from(&self.name),
            ErrorKind::TooLarge | ErrorKind::BadValue | ErrorKind::Ambiguous => error.cause(),
            ErrorKind::Damaged => "it is damaged",
            ErrorKind::Refused | ErrorKind::Untrusted => "its library refuses this",
            _ => "its library failed",
        };
        Error::new(error.kind(), cause)
    }
}

impl Library for View {
    fn name(&self) -> &str {
        &self.rights.name
    }

    fn find(&self, path: &Path) -> Result<Option<Entry>> {
        if !self.rights.can_read(path) {
            return Ok(None);
        }
        let file = self.tree.find(&self.rights.outside(path));
        Ok(file.map_err(|error| self.rights.veil(&error))?.and_then(|file| self.entry(file)))
    }

    fn list(&self, folder: &Path) -> Result<Vec<Entry>> {
        let listing = self.tree.listing(&self.rights.outside(folder));
        let folders = listing.folders.iter().filter(|folder| self.shows_files_in(folder));
        let folders = folders.filter_map(|folder| folder.below(&self.rights.root));
        let files = listing.files.into_iter().filter_map(|file| self.entry(file));
        let mut entries: Vec<_> = files.chain(folders.map(Entry::folder)).collect();
        if !entries.is_empty() || self.rights.can_read(folder) {
            entries.extend(listing.errors.iter().map(|error| Entry::flaw(self.rights.veil(error))));
        }
        Ok(entries)
    }

    fn size(&self, file: &Entry) -> Result<u64> {
        self.ask(file, File::size)
    }

    fn open(&self, file: &Entry, demand: &Demand<'_>) -> Result<Poll<Stream>> {
        self.ask(file, |file| file.poll_open(demand).inspect(|answer| demand.pass_on(answer)))
    }

    fn read(&self, file: &Entry, demand: &Demand<'_>) -> Result<Poll<Buffer>> {
        self.ask(file, |file| file.poll_read(demand).inspect(|answer| demand.pass_on(answer)))
    }

    fn refresh(&self, path: &Path) {
        self.tree.refresh(&self.rights.outside(path));
    }

    fn rescan(&self) -> Result<()> {
        self.tree.rescan().map_err(|error| self.rights.veil(&error))
    }

    fn listen(&self, watcher: Watcher) -> Watch {
        self.relay(watcher).unwrap_or_default()
    }

    fn watch(&self, watcher: Watcher) -> Result<Watch> {
        self.relay(watcher)
    }

    fn modified(&self, file: &Entry) -> Result<Option<SystemTime>> {
        self.ask(file, File::modified)
    }

    fn digest(&self, file: &Entry) -> Option<[u8; 32]> {
        self.ask(file, |file| Ok(file.digest())).ok()?
    }

    fn fields(&self, file: &Entry) -> Result<Fields> {
        self.ask(file, File::fields)
    }

    fn commit(&self, transaction: &Transaction) -> Result<()> {
        let Rights { name, writable, .. } = &*self.rights;
        let refusal = |what: &str| Error::new(ErrorKind::Refused, format!("{name} may not {what}"));
        if !transaction.configuration.is_empty() {
            return Err(refusal("configure a library"));
        }
        for step in transaction.steps()? {
            if matches!(step.action, Action::RenameTo(_)) && !self.rights.can_read(&step.path) {
                return Err(refusal("read it, and so may not rename it").in_file(&step.path));
            }
        }
        let mut target = None;
        for path in transaction.paths() {
            let right = writable.iter().find(|(glob, _)| glob.matches(path));
            let Some((_, key)) = right.filter(|_| !self.rights.is_denied(path)) else {
                return Err(refusal("write it").in_file(path));
            };
            if *target.get_or_insert(key) != key {
                return Err(refusal("write to two libraries in one transaction").in_file(path));
            }
        }
        let Some(key) = target else { return Ok(()) };
        let moved = transaction.moved(|path| Path::new(self.rights.outside(path).as_str()))?;
        self.tree.commit(key, &moved).map_err(|error| {
            let is_blamed = |path: &&Path| Some(self.rights.outside(path).as_str()) == error.file();
            transaction
                .paths()
                .find(is_blamed)
                .into_iter()
                .fold(self.rights.veil(&error), Error::in_file)
        })
    }
}
