//! Tells Bevy which of the things that it has asked for have changed.
//!
//! A tree may report a whole folder, in its own spelling, while Bevy reloads only an exact path. So
//! each path is recorded before it is read, with Bevy's spelling and its state at that time.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::{Path as BevyPath, PathBuf};
use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::sync::atomic::{AtomicBool, AtomicU64};
use std::sync::{Arc, Mutex};
use std::time::SystemTime;

use async_channel::Sender;
use bevy_asset::io::{AssetSourceEvent, AssetWatcher};
use sutler::vfs::parallel::lock;
use sutler::vfs::{Change, Mount, Path, Tree, Watch, WatchMode};

use super::listing;

/// The state of each path, keyed by the tree's spelling and Bevy's. The lock is never held during a
/// call to the tree.
type Recorded<T> = Mutex<HashMap<(Path, PathBuf), T>>;

pub(super) struct Changes {
    files: Tree,
    is_watching: AtomicBool,
    /// Counts up before Bevy hears of a batch.
    batches: Arc<AtomicU64>,
    fingerprints: Recorded<Fingerprint>,
    listings: Recorded<BTreeSet<String>>,
}

#[derive(Clone, PartialEq)]
enum Fingerprint {
    Missing,
    Hashed([u8; 32]),
    Loose(Mount, Option<u64>, Option<SystemTime>),
}

/// A batch of changes.
#[derive(Default)]
struct ChangeSet {
    files: HashSet<Path>,
    folders: HashSet<Path>,
    /// The folders that hold those, at any depth.
    parents: HashSet<Path>,
}

struct Watcher {
    _watch: Watch,
}

impl AssetWatcher for Watcher {}

impl Changes {
    pub(super) fn new(files: Tree, batches: Arc<AtomicU64>) -> Self {
        Self {
            files,
            batches,
            is_watching: false.into(),
            fingerprints: Recorded::default(),
            listings: Recorded::default(),
        }
    }

    pub(super) fn watch(
        self: &Arc<Self>,
        mode: WatchMode,
        events: Sender<AssetSourceEvent>,
    ) -> Option<Box<dyn AssetWatcher>> {
        let changes = self.clone();
        let report = move |batch| {
            let changed = ChangeSet::of(batch);
            changes.batches.fetch_add(1, SeqCst);
            for event in changes.file_events(&changed).chain(changes.folder_events(&changed)) {
                // This fails only once the app is gone.
                _ = events.try_send(event);
            }
        };
        let watch = self.files.watch(mode, report).inspect_err(log_failure).ok()?;
        self.is_watching.store(true, Relaxed);
        Some(Box::new(Watcher { _watch: watch }))
    }

    /// `path` is the asset's own file or its `.meta`.
    pub(super) fn record_file(&self, path: &Path, asset: &BevyPath) {
        if self.is_watching.load(Relaxed) {
            let fingerprint = self.fingerprint(path);
            lock(&self.fingerprints).entry((path.clone(), asset.to_owned())).or_insert(fingerprint);
        }
    }

    pub(super) fn record_folder(&self, path: &Path, spelling: &BevyPath) {
        if self.is_watching.load(Relaxed) {
            let names = listing::names(&self.files, path).unwrap_or_default();
            lock(&self.listings).entry((path.clone(), spelling.to_owned())).or_insert(names);
        }
    }

    fn fingerprint(&self, path: &Path) -> Fingerprint {
        let Ok(Some(file)) = self.files.find(path) else { return Fingerprint::Missing };
        let loose = || {
            Fingerprint::Loose(
                file.mount().clone(),
                file.size().ok(),
                file.modified().ok().flatten(),
            )
        };
        file.entry_digest().map_or_else(loose, Fingerprint::Hashed)
    }

    fn file_events(&self, changed: &ChangeSet) -> impl Iterator<Item = AssetSourceEvent> {
        recorded_paths(&self.fingerprints, |path| changed.covers(path)).into_iter().filter_map(
            |key| {
                let (path, asset) = &key;
                let now = self.fingerprint(path);
                let before = lock(&self.fingerprints).insert(key.clone(), now.clone());
                let has_changed = match now {
                    // An asset whose file is gone keeps its value, as with Bevy's own source.
                    Fingerprint::Missing if path.extension() != Some("meta") => false,
                    // Its size and time cannot vouch for its content.
                    Fingerprint::Loose(..) if changed.files.contains(path) => true,
                    _ => before != Some(now),
                };
                has_changed.then(|| AssetSourceEvent::ModifiedAsset(asset.clone()))
            },
        )
    }

    fn folder_events(&self, changed: &ChangeSet) -> impl Iterator<Item = AssetSourceEvent> {
        let is_touched = |path: &Path| changed.covers(path) || changed.parents.contains(path);
        recorded_paths(&self.listings, is_touched).into_iter().filter_map(|key| {
            let now = listing::names(&self.files, &key.0).unwrap_or_default();
            let before = lock(&self.listings).insert(key.clone(), now.clone())?;
            let child = listing::child(&key.1, now.symmetric_difference(&before).next()?);
            // For a new or a lost child of any sort, Bevy lists the folders above it again.
            Some(AssetSourceEvent::AddedFolder(child))
        })
    }
}

impl ChangeSet {
    fn of(batch: Vec<Change>) -> Self {
        let mut changed = Self::default();
        for change in batch {
            let (paths, path) = match change {
                Change::File(path) => (&mut changed.files, path),
                Change::Folder(path) => (&mut changed.folders, path),
                Change::Error(error) => {
                    log_failure(&error);
                    continue;
                }
                _ => (&mut changed.folders, Path::root()),
            };
            changed.parents.extend(ancestors(&path).skip(1));
            paths.insert(path);
        }
        changed
    }

    fn covers(&self, path: &Path) -> bool {
        self.files.contains(path)
            || (!self.folders.is_empty()
                && ancestors(path).any(|path| self.folders.contains(&path)))
    }
}

/// A path, and then each folder above it.
fn ancestors(path: &Path) -> impl Iterator<Item = Path> + use<> {
    std::iter::successors(Some(path.clone()), Path::parent)
}

fn recorded_paths<T>(
    recorded: &Recorded<T>,
    is_wanted: impl Fn(&Path) -> bool,
) -> Vec<(Path, PathBuf)> {
    lock(recorded).keys().filter(|(path, _)| is_wanted(path)).cloned().collect()
}

fn log_failure(error: &sutler::vfs::Error) {
    log::warn!(target: "sutler", "changes to files may go unnoticed: {error}");
}
