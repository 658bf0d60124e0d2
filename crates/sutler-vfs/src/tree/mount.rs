//! A library placed in a tree. It translates between the tree's paths and the library's.

use std::hash::BuildHasher;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock};

use crate::library::LinkTarget;
use crate::library::entry::walk;
use crate::parallel::swap::Swap;
use crate::tree::placement::{PROTECT, protected_globs};
use crate::{
    Change, Error, Fields, File, Glob, Layer, Library, Path, Placement, Pool, Protection, Report,
    Result, Transaction, Tree,
};

/// A library with more entries is asked about each path instead of being listed.
const MAX_LISTED: usize = 4096;

/// A library placed in a [`Tree`]. Clones stand for the same mount, and are equal.
#[derive(Clone)]
pub struct Mount(Arc<Shared>);

#[repr(align(128))] // Apart from the reference count, which every load changes.
struct Shared {
    library: Arc<dyn Library>,
    pool: Pool,
    label: String,
    layer: Layer,
    prefix: Path,
    protected: Vec<Glob>,
    /// Replaced when the library changes, so that a listing under way fills the old cell.
    hashes: Swap<OnceLock<Option<Arc<[u64]>>>, 1>,
    /// Once its files have been edited it is no longer listed, as they will be again.
    is_edited: AtomicBool,
}

impl Mount {
    pub(crate) fn new(library: Arc<dyn Library>, placement: Placement, pool: Pool) -> Result<Self> {
        let Placement { label, layer, prefix, protected } = placement;
        let prefix = Path::new(&prefix)?;
        let protected = protected.iter().map(|glob| Glob::new(glob)).collect::<Result<_>>()?;
        let label = label.unwrap_or_else(|| library.name().trim_end_matches('/').to_owned());
        if let Some(folder) = library.as_folder().filter(|_| layer == Layer::Mod) {
            folder.confine();
        }
        let (hashes, is_edited) = Default::default();
        Ok(Self(Arc::new(Shared {
            library,
            pool,
            label,
            layer,
            prefix,
            protected,
            hashes,
            is_edited,
        })))
    }

    pub(crate) fn with_pool(&self, pool: Pool) -> Self {
        let Shared { library, label, layer, prefix, protected, hashes, is_edited, .. } = &*self.0;
        Self(Arc::new(Shared {
            library: library.clone(),
            pool,
            label: label.clone(),
            layer: *layer,
            prefix: prefix.clone(),
            protected: protected.clone(),
            hashes: Swap::new(hashes.load_full()),
            is_edited: is_edited.load(Ordering::SeqCst).into(),
        }))
    }

    /// The library's name.
    pub fn name(&self) -> &str {
        self.0.library.name()
    }

    /// What [unmounts](Tree::unmount) it.
    pub fn label(&self) -> &str {
        &self.0.label
    }

    /// Its layer.
    pub fn layer(&self) -> Layer {
        self.0.layer
    }

    /// The folder of the tree in which the library's root appears.
    pub fn prefix(&self) -> &Path {
        &self.0.prefix
    }

    /// The library's own settings.
    pub fn configuration(&self) -> Fields {
        self.0.library.configuration()
    }

    /// Who has signed the library, and whether it is encrypted.
    pub fn protection(&self) -> Protection {
        self.0.library.protection()
    }

    /// The file or folder on disk that the library is.
    pub fn location(&self) -> Option<&std::path::Path> {
        self.0.library.location()
    }

    /// A tree of this library alone, with the files that others hide.
    pub fn alone(&self) -> Tree {
        let tree = Tree::with_pool(self.0.pool.clone());
        tree.mount(self.0.library.clone());
        tree
    }

    /// Checks every byte that the library stores.
    pub fn verify(&self) -> Report {
        self.0.library.verify()
    }

    /// A folder's label can be given with or without its final `/`.
    pub(crate) fn has_label(&self, label: &str) -> bool {
        self.label().trim_end_matches('/') == label.trim_end_matches('/')
    }

    pub(crate) fn library(&self) -> &dyn Library {
        &*self.0.library
    }

    pub(crate) fn pool(&self) -> &Pool {
        &self.0.pool
    }

    pub(crate) fn find(&self, path: &Path) -> Result<Option<File>> {
        let entry = self.inside(path, |path| self.0.library.find(path)).transpose()?;
        Ok(entry.flatten().map(|entry| File::new(self, entry)))
    }

    pub(crate) fn list(&self, folder: &Path) -> Result<Vec<File>> {
        if let Some(entries) = self.inside(folder, |folder| self.0.library.list(folder)) {
            return Ok(entries?.into_iter().map(|entry| File::new(self, entry)).collect());
        }
        let way = [self.prefix().clone()].into_iter().chain(self.prefix().folders());
        let next = way.filter(|step| step.parent().as_ref() == Some(folder));
        Ok(next.map(|path| File::waypoint(self, path)).collect())
    }

    pub(crate) fn refresh(&self, path: &Path) {
        self.inside(path, |path| self.0.library.refresh(path));
    }

    pub(crate) fn commit(&self, transaction: &Transaction) -> Result<()> {
        let outside = format!("it is outside {}, which is at \"{}\"", self.name(), self.prefix());
        self.0.library.commit(&transaction.moved(|path| {
            let inside = path.below(self.prefix()).filter(|inside| !inside.is_root());
            inside.ok_or_else(|| Error::bad_descriptor(&outside).in_file(path))
        })?)
    }

    /// [`Library::follow_links`], in the tree's paths.
    pub(crate) fn follow_links(&self, path: &Path, within: &Path) -> LinkTarget {
        let within = within.below(self.prefix()).unwrap_or_default();
        let found = self.inside(path, |path| self.0.library.follow_links(path, &within));
        found.unwrap_or(LinkTarget::NoLink).map(|target| self.prefix().child(target.as_str()))
    }

    fn inside<T>(&self, path: &Path, ask: impl FnOnce(&Path) -> T) -> Option<T> {
        match self.prefix() {
            prefix if prefix.is_root() => Some(ask(path)),
            prefix => path.below(prefix).as_ref().map(ask),
        }
    }

    /// A change that the library reported, as the tree sees it.
    pub(crate) fn in_tree(&self, change: Change) -> Change {
        match change {
            Change::File(path) => Change::File(self.prefix().child(path.as_str())),
            Change::Folder(path) => Change::Folder(self.prefix().child(path.as_str())),
            other => other,
        }
    }

    /// What mounting or unmounting it may change.
    pub(crate) fn reach(&self) -> Vec<Change> {
        // A folder lists what it has now, which may not be what it served.
        let is_exact = self.0.library.counts().is_some() && self.protected().is_empty();
        match is_exact.then(|| self.entries()).flatten() {
            Some(entries) => (entries.into_iter().filter(|file| !file.entry.is_folder()))
                .map(|file| Change::File(file.into_parts().0))
                .collect(),
            None => vec![Change::Folder(self.prefix().clone())],
        }
    }

    /// The paths that it keeps from higher layers, from the library's root.
    pub(crate) fn protected(&self) -> Vec<Glob> {
        if self.layer() == Layer::Mod {
            return Vec::new();
        }
        let stored = self.configuration().remove(PROTECT).unwrap_or_default();
        // One that cannot be read may have been meant for any path.
        let stored = protected_globs(&stored).flat_map(|glob| glob.or_else(|_| Glob::new("**")));
        stored.chain(self.0.protected.iter().cloned()).collect()
    }

    /// Whether the tree may remember its paths. A mod's folder does not report what others do to
    /// it, but asking a thousand of them about every path would cost too much.
    pub(crate) fn is_listable(&self) -> bool {
        match self.0.library.counts() {
            Some(counts) => counts.files.saturating_add(counts.deletions) <= MAX_LISTED as u64,
            None => self.layer() == Layer::Mod && self.0.library.location().is_some(),
        }
    }

    /// The [hashes](path_hash) of all its paths in the tree, folders included, if they are few.
    pub(crate) fn hashes(&self) -> Option<Arc<[u64]>> {
        let list = || {
            let prefix = self.prefix();
            let paths = self.entries()?.into_iter().map(|file| file.into_parts().0);
            let way = prefix.folders().chain([prefix.clone(), Path::root()]);
            Some(paths.chain(way).map(|path| path_hash(&path)).collect())
        };
        let is_edited = self.0.is_edited.load(Ordering::SeqCst);
        (!is_edited).then(|| self.0.hashes.load_full().get_or_init(list).clone())?
    }

    /// Takes note of changes, and says whether what the tree remembers of it may now be wrong.
    pub(crate) fn notice(&self, changes: &[Change]) -> bool {
        let only_files = changes.iter().all(|change| matches!(change, Change::File(_)));
        self.0.hashes.store(OnceLock::new());
        !(only_files && self.0.is_edited.swap(true, Ordering::SeqCst))
    }

    /// Lists a mod's folder again, and says whether its paths may have changed.
    pub(crate) fn relist(&self) -> bool {
        let before = self.0.hashes.store(OnceLock::new());
        let after = self.hashes();
        if after.is_none() {
            // Walking it brings the folder's own listings up to date.
            for _ in walk(self.library()) {}
        }
        after.is_none() || before.get() != Some(&after)
    }

    fn entries(&self) -> Option<Vec<File>> {
        let max = 2 * MAX_LISTED; // Folders count too.
        let entries = self.is_listable().then(|| walk(self.library()).take(max + 1))?;
        let files = entries.map(|entry| Some(File::new(self, entry.ok()?)));
        files.collect::<Option<Vec<_>>>().filter(|files| files.len() <= max)
    }
}

pub(crate) fn path_hash(path: &Path) -> u64 {
    foldhash::quality::FixedState::default().hash_one(path)
}

impl PartialEq for Mount {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

impl Eq for Mount {}

impl_debug!(Mount, name());
