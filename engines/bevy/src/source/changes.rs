//! Tells Bevy which of the things that it has asked for have changed.
//!
//! A tree may report a whole folder, in its own spelling, while Bevy reloads only an exact path. So
//! each question is noted, before it is answered, with Bevy's spelling and the answer of the time.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::{Path as BevyPath, PathBuf};
use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::sync::atomic::{AtomicBool, AtomicU64};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::SystemTime;

use async_channel::Sender;
use bevy_asset::io::{AssetSourceEvent, AssetWatcher};
use sutler::vfs::{Change, Mount, Path, Tree, Watch, WatchMode};

use super::listing;

/// Answers by a path in the tree and Bevy's path for it. No lock is held while the tree is asked.
type Answers<T> = Mutex<HashMap<(Path, PathBuf), T>>;

pub(super) struct Changes {
    files: Tree,
    is_watching: AtomicBool,
    /// Counts up before Bevy hears of a batch.
    batches: Arc<AtomicU64>,
    stamps: Answers<Stamp>,
    listings: Answers<BTreeSet<String>>,
}

#[derive(Clone, PartialEq)]
enum Stamp {
    Missing,
    Hashed([u8; 32]),
    Loose(Mount, Option<u64>, Option<SystemTime>),
}

/// A batch of changes.
#[derive(Default)]
struct Scope {
    files: HashSet<Path>,
    folders: HashSet<Path>,
    /// The folders that hold those, at any depth.
    holders: HashSet<Path>,
}

struct Watching {
    _watch: Watch,
}

impl AssetWatcher for Watching {}

impl Changes {
    pub(super) fn new(files: Tree, batches: Arc<AtomicU64>) -> Self {
        Self {
            files,
            batches,
            is_watching: false.into(),
            stamps: Answers::default(),
            listings: Answers::default(),
        }
    }

    pub(super) fn watch(
        self: &Arc<Self>,
        mode: WatchMode,
        events: Sender<AssetSourceEvent>,
    ) -> Option<Box<dyn AssetWatcher>> {
        let changes = self.clone();
        let report = move |batch| {
            let scope = Scope::of(batch);
            changes.batches.fetch_add(1, SeqCst);
            for event in changes.of_files(&scope).chain(changes.of_folders(&scope)) {
                // This fails only once the app is gone.
                _ = events.try_send(event);
            }
        };
        let watch = self.files.watch(mode, report).inspect_err(log_failure).ok()?;
        self.is_watching.store(true, Relaxed);
        Some(Box::new(Watching { _watch: watch }))
    }

    /// `path` is the asset's own file or its `.meta`.
    pub(super) fn note_file(&self, path: &Path, asset: &BevyPath) {
        if self.is_watching.load(Relaxed) {
            let stamp = self.stamp(path);
            lock(&self.stamps).entry((path.clone(), asset.to_owned())).or_insert(stamp);
        }
    }

    pub(super) fn note_folder(&self, path: &Path, spelling: &BevyPath) {
        if self.is_watching.load(Relaxed) {
            let names = listing::names(&self.files, path).unwrap_or_default();
            lock(&self.listings).entry((path.clone(), spelling.to_owned())).or_insert(names);
        }
    }

    fn stamp(&self, path: &Path) -> Stamp {
        let Ok(Some(file)) = self.files.find(path) else { return Stamp::Missing };
        let loose =
            || Stamp::Loose(file.mount().clone(), file.size().ok(), file.modified().ok().flatten());
        file.entry_digest().map_or_else(loose, Stamp::Hashed)
    }

    fn of_files(&self, scope: &Scope) -> impl Iterator<Item = AssetSourceEvent> {
        noted(&self.stamps, |path| scope.covers(path)).into_iter().filter_map(|key| {
            let (path, asset) = &key;
            let now = self.stamp(path);
            let before = lock(&self.stamps).insert(key.clone(), now.clone());
            let has_changed = match now {
                // An asset whose file is gone keeps its value, as with Bevy's own source.
                Stamp::Missing if path.extension() != Some("meta") => false,
                // Its size and time cannot vouch for its content.
                Stamp::Loose(..) if scope.files.contains(path) => true,
                _ => before != Some(now),
            };
            has_changed.then(|| AssetSourceEvent::ModifiedAsset(asset.clone()))
        })
    }

    fn of_folders(&self, scope: &Scope) -> impl Iterator<Item = AssetSourceEvent> {
        let is_touched = |path: &Path| scope.covers(path) || scope.holders.contains(path);
        noted(&self.listings, is_touched).into_iter().filter_map(|key| {
            let now = listing::names(&self.files, &key.0).unwrap_or_default();
            let before = lock(&self.listings).insert(key.clone(), now.clone())?;
            let child = listing::child(&key.1, now.symmetric_difference(&before).next()?);
            // For a new or a lost child of any sort, Bevy lists the folders above it again.
            Some(AssetSourceEvent::AddedFolder(child))
        })
    }
}

impl Scope {
    fn of(batch: Vec<Change>) -> Self {
        let mut scope = Self::default();
        for change in batch {
            let (paths, path) = match change {
                Change::File(path) => (&mut scope.files, path),
                Change::Folder(path) => (&mut scope.folders, path),
                Change::Error(error) => {
                    log_failure(&error);
                    continue;
                }
                _ => (&mut scope.folders, Path::root()),
            };
            scope.holders.extend(lineage(&path).skip(1));
            paths.insert(path);
        }
        scope
    }

    fn covers(&self, path: &Path) -> bool {
        self.files.contains(path)
            || (!self.folders.is_empty() && lineage(path).any(|path| self.folders.contains(&path)))
    }
}

/// A path, and then each folder above it.
fn lineage(path: &Path) -> impl Iterator<Item = Path> + use<> {
    std::iter::successors(Some(path.clone()), Path::parent)
}

fn noted<T>(answers: &Answers<T>, is_wanted: impl Fn(&Path) -> bool) -> Vec<(Path, PathBuf)> {
    lock(answers).keys().filter(|(path, _)| is_wanted(path)).cloned().collect()
}

fn log_failure(error: &sutler::vfs::Error) {
    log::warn!(target: "sutler", "changes to files may go unnoticed: {error}");
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
