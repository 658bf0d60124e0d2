//! One watch of a tree: a watch of each mount, which follows the mounts as they come and go.

use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::sync::{Arc, Mutex};
use std::thread;
use std::time::Duration;

use super::Tree;
use crate::parallel::lock;
use crate::{Change, Error, InFile, Mount, Path, Result, Watch, WatchMode, Watcher};

/// How often packs, databases and zips are looked at, unless the user gave a pause. One thread's
/// `stat` of each costs less than a watch from the system for each.
const RESCAN_PAUSE: Duration = Duration::from_millis(200);

pub(super) struct Subscription {
    pub(super) watcher: Watcher,
    watched: Mutex<Vec<Watched>>,
    /// Dropping it ends the thread that rescans.
    rescanning: Mutex<Option<Sender<()>>>,
}

struct Watched {
    mount: Mount,
    is_one_file: bool,
    watcher: Watcher,
    _watch: Watch,
}

/// Silences a subscription when dropped, even if a mount that is under way keeps it alive.
struct Active(Arc<Subscription>);

impl Subscription {
    pub(super) fn start(tree: &Tree, watcher: Watcher) -> Result<Watch> {
        let subscription =
            Self { watcher, watched: Mutex::default(), rescanning: Mutex::default() };
        let (active, table) = {
            let _editing = lock(&tree.0.editing);
            (Active(tree.0.subscriptions.join(subscription)), tree.0.table.load_full())
        };
        for mount in table.mounts() {
            active.0.add(tree, mount)?;
        }
        Ok(Watch::new(active))
    }

    pub(super) fn follow(self: &Arc<Self>, tree: &Tree, gone: &[Mount], new: &[Mount]) {
        self.remove(gone);
        let errors = new.iter().filter_map(|mount| self.add(tree, mount).err());
        self.watcher.report(errors.map(Change::Error).collect());
    }

    fn add(self: &Arc<Self>, tree: &Tree, mount: &Mount) -> Result<()> {
        let (shared, changed, outer) =
            (Arc::downgrade(&tree.0), mount.clone(), self.watcher.clone());
        let watcher = Watcher::new(self.watcher.mode(), move |changes: Vec<Change>| {
            let library = changed.library();
            for path in changes.iter().filter_map(Change::path) {
                library.refresh(path);
            }
            if let Some(tree) = shared.upgrade().map(Tree)
                && (library.counts().is_some() || changed.is_listable())
            {
                tree.notice(&changed, &changes);
            }
            outer.report(changes.into_iter().map(|change| changed.in_tree(change)).collect());
        });
        let (library, mut is_one_file) = (mount.library(), false);
        let watch = if watcher.mode() == WatchMode::Edits {
            library.listen(watcher.clone())
        } else {
            is_one_file = library.location().is_some_and(std::path::Path::is_file);
            let watch = library.watch(watcher.clone());
            let watch = watch.in_file(mount.name())?;
            if !is_one_file && mount.is_listable() {
                // What was listed before now may have changed unseen.
                tree.notice(mount, &[Change::Folder(Path::root())]);
            }
            watch
        };
        let watched = Watched { mount: mount.clone(), is_one_file, watcher, _watch: watch };
        lock(&self.watched).push(watched);
        // Another thread may have unmounted it before it was here to be removed.
        if !tree.table().mounts().any(|other| other == mount) {
            self.remove(std::slice::from_ref(mount));
        }
        if is_one_file { self.start_rescanning() } else { Ok(()) }
    }

    fn remove(&self, mounts: &[Mount]) {
        let is_gone = |watched: &mut Watched| mounts.contains(&watched.mount);
        let gone: Vec<_> = lock(&self.watched).extract_if(.., is_gone).collect();
        drop(gone); // Outside the lock, as it runs the libraries' code.
    }

    fn start_rescanning(self: &Arc<Self>) -> Result<()> {
        let mut rescanning = lock(&self.rescanning);
        if rescanning.is_some() {
            return Ok(());
        }
        let pause = match self.watcher.mode() {
            WatchMode::Poll(pause) => pause.max(Duration::from_millis(10)),
            _ => RESCAN_PAUSE,
        };
        let ((running, until_stopped), weak) = (mpsc::channel(), Arc::downgrade(self));
        let rescan = move || {
            while until_stopped.recv_timeout(pause) == Err(RecvTimeoutError::Timeout)
                && let Some(subscription) = weak.upgrade()
            {
                subscription.rescan();
            }
        };
        thread::Builder::new().name("sutler-rescan".into()).spawn(rescan).map_err(Error::from)?;
        *rescanning = Some(running);
        Ok(())
    }

    fn rescan(&self) {
        let is_due = |watched: &Watched| watched.is_one_file.then(|| watched.mount.clone());
        let mounts: Vec<_> = lock(&self.watched).iter().filter_map(is_due).collect();
        let errors = mounts.iter().filter_map(|mount| mount.library().rescan().err());
        self.watcher.report(errors.map(Change::Error).collect());
    }
}

impl Drop for Watched {
    fn drop(&mut self) {
        self.watcher.silence();
    }
}

impl Drop for Active {
    fn drop(&mut self) {
        self.0.watcher.silence();
        for watched in lock(&self.0.watched).iter() {
            watched.watcher.silence();
        }
    }
}
