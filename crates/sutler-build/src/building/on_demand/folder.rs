//! One folder with one profile. It takes a new snapshot of the project whenever that has changed.

use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::sync::{Arc, Mutex, OnceLock};

use sutler::cook::Shipped;
use sutler::vfs::packing::PrecompressedEntry;
use sutler::vfs::{Path, Placement, Tree};
use sutler::{Builder, Error, ErrorKind, Pool, Result, Settings};
use tempfile::TempDir;

use super::snapshot::Snapshot;
use super::{Options, below};
use crate::building::cache::Cache;
use crate::building::default_cache;
use crate::building::pipeline::PackFile;
use crate::building::sources::Stamp;
use crate::{Project, parallel};

/// A file that is saved without pause is served as it was at the last of so many tries.
const MAX_TRIES: usize = 3;

pub(super) struct CookedFolder {
    root: PathBuf,
    profile: String,
    options: Options,
    /// Held while the next is taken, but not while a file is cooked.
    snapshot: Mutex<Option<Arc<Snapshot>>>,
    is_stale: AtomicBool,
    /// The cache as the game's tree has it, if it is inside the folder.
    cache_in_tree: OnceLock<Option<Path>>,
    /// The cache, if the user has no folder to keep one in.
    temporary: OnceLock<TempDir>,
}

impl CookedFolder {
    pub(super) fn new(root: PathBuf, profile: String, options: Options) -> Self {
        let (snapshot, is_stale, cache_in_tree, temporary) = Default::default();
        Self { root, profile, options, snapshot, is_stale, cache_in_tree, temporary }
    }

    pub(super) fn invalidate(&self) {
        self.is_stale.store(true, SeqCst);
    }

    /// `path` is of the game's tree.
    pub(super) fn has_in_its_cache(&self, path: &Path) -> bool {
        let Some(Some(cache)) = self.cache_in_tree.get() else { return false };
        path == cache || below(path, cache).is_some()
    }

    /// Whether a batch step has added this file.
    pub(super) fn has_added(&self, path: &Path) -> bool {
        parallel::lock(&self.snapshot).as_ref().is_some_and(|it| it.has_added(path))
    }

    /// While the project cannot be read, as when its rules have a mistake, all stays as it was.
    pub(super) fn stamp(&self, path: &Path) -> Option<u64> {
        let snapshot =
            self.current(None).ok().or_else(|| parallel::lock(&self.snapshot).clone())?;
        Some(snapshot.cooked(path)?.as_deref().map_or(0, stamp_of))
    }

    /// What ships at `path`, for a tree that has the folder at `prefix` and reads into `pool`.
    pub(super) fn cook(&self, path: &Path, prefix: &Path, pool: &Pool) -> Result<Shipped> {
        let mut snapshot = self.current(None)?;
        self.cache_in_tree.get_or_init(|| {
            let inside = snapshot.cache().folder().strip_prefix(self.root.canonicalize().ok()?);
            prefix.join(inside.ok()?.to_str()?).ok()
        });
        // A game that does not watch its files tells of no change, so each load looks for itself.
        for _ in 1..MAX_TRIES {
            if snapshot.is_current_for(path) {
                match snapshot.cook(path) {
                    Ok(None) => return Ok(Shipped::default()),
                    Ok(Some(file)) if !snapshot.is_current(&file) => {}
                    Ok(Some(file)) => match open(&file, &snapshot, prefix, pool) {
                        // The cache has been deleted.
                        Err(_) if file.failure.is_none() => snapshot.forget(path),
                        shipped => return shipped,
                    },
                    // So it may have been here, or the rules have just been saved.
                    Err(_) => {}
                }
            }
            snapshot = self.current(Some(&snapshot))?;
        }
        let file = snapshot.cook(path)?;
        file.map_or(Ok(Shipped::default()), |file| open(&file, &snapshot, prefix, pool))
    }

    /// The last snapshot, or a new one if that is stale or is the `outdated` one.
    fn current(&self, outdated: Option<&Arc<Snapshot>>) -> Result<Arc<Snapshot>> {
        let mut last = parallel::lock(&self.snapshot);
        let is_stale = self.is_stale.swap(false, SeqCst);
        match &*last {
            Some(last) if !is_stale && !outdated.is_some_and(|old| Arc::ptr_eq(old, last)) => {
                Ok(last.clone())
            }
            _ => {
                let next = self.take_snapshot(last.as_deref()).inspect_err(|_| {
                    self.is_stale.fetch_or(is_stale, SeqCst);
                })?;
                Ok(last.insert(Arc::new(next)).clone())
            }
        }
    }

    fn take_snapshot(&self, last: Option<&Snapshot>) -> Result<Snapshot> {
        // Its scans load files that the game never asks for.
        let mut project = Project::open(&self.root)?.kinds(Builder::quiet);
        if let Some(set_up) = &self.options.set_up {
            project = set_up(project);
        }
        let rules = Stamp::of(&project.root.join(Settings::FILE));
        // The profile may be another folder's own, and this one is then built without it.
        let settings = project.manager()?.settings();
        if settings.profiles().contains(&*self.profile) {
            project = project.profile(&self.profile);
        }
        if last.is_none() {
            // A game has no end at which to do this, as a build has.
            self.open_cache(&project)?.trim(&settings, Default::default);
        }
        Snapshot::take(&project, self.open_cache(&project)?, rules, last)
    }

    fn open_cache(&self, project: &Project) -> Result<Cache> {
        let temporary = self.temporary.get().map(TempDir::path);
        if let Some(folder) = self.options.cache.as_deref().or(temporary) {
            return Cache::open(folder);
        }
        let (cache, temporary) = default_cache::open(&project.root)?;
        if let Some((folder, _)) = temporary {
            _ = self.temporary.set(folder);
        }
        Ok(cache)
    }
}

/// The name in the cache of its entry, if that has cooked forms.
fn entry_of(file: &PackFile) -> Option<&str> {
    file.record.entry.as_ref().filter(|_| file.record.has_variants).map(|(name, _)| name.as_str())
}

fn stamp_of(file: &PackFile) -> u64 {
    entry_of(file).map_or(0, |name| xxhash_rust::xxh3::xxh3_64(name.as_bytes()))
}

/// Fails as the build would, if it could not cook the file.
fn open(file: &PackFile, snapshot: &Snapshot, prefix: &Path, pool: &Pool) -> Result<Shipped> {
    let path = prefix.join(file.path.as_str())?;
    if let Some(failure) = &file.failure {
        let error = Error::new(ErrorKind::Refused, &failure.message).in_file(&path);
        return Err(error.with_remedy(&failure.remedy));
    }
    let mut shipped = Shipped::default();
    shipped.stamp = stamp_of(file);
    shipped.forms = file.record.all_forms().map(|form| form.to_facts(prefix)).collect();
    let open_entry = |name: &str, own: &Path| {
        let library = PrecompressedEntry::open(&snapshot.cache().path(name), own.clone())?;
        let tree = Tree::with_pool(pool.clone());
        tree.mount_with(library, Placement::new().prefix(prefix.as_str()))?;
        tree.file(prefix.join(own.as_str())?)
    };
    shipped.file = entry_of(file).map(|name| open_entry(name, &file.path)).transpose()?;
    for shared in &file.record.shared {
        shipped.shared_files.push(open_entry(&shared.entry.0, &shared.path()?)?);
    }
    Ok(shipped)
}
