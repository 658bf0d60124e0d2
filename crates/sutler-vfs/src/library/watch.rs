//! How changes travel from libraries to whoever watches a tree.
//!
//! Nothing here calls or drops a library's or a user's code under a lock, and nothing waits for a
//! thread. So a report may do anything, even drop its own watch.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use crate::parallel::weak_list::WeakList;
use crate::{Error, Path};

/// How changes on disk are noticed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum WatchMode {
    /// The operating system tells of them, which costs nothing while nothing changes. A folder on
    /// a network drive is polled twice a second instead.
    #[default]
    Native,
    /// Every file is looked at, with this pause between rounds. It is for drives whose changes
    /// the operating system does not hear of.
    ///
    /// The pause is at least 10 ms, and at least as long as a round takes.
    Poll(Duration),
    /// They are not. Only what this program does is reported: mounts, unmounts, commits and what a
    /// rescan finds. It needs no thread.
    Edits,
}

/// What a [`Watch`] reports.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Change {
    /// This file may have been made, changed or deleted.
    File(Path),
    /// Anything under this folder may have been made, changed or deleted. It is the root after
    /// lost events.
    Folder(Path),
    /// Watching has a problem that the user should hear of.
    Error(Error),
}

impl Change {
    pub(crate) fn path(&self) -> Option<&Path> {
        match self {
            Self::File(path) | Self::Folder(path) => Some(path),
            Self::Error(_) => None,
        }
    }
}

/// Where a [library](crate::Library::watch) sends its changes.
#[derive(Clone)]
pub struct Watcher(Arc<Sink>);

struct Sink {
    mode: WatchMode,
    is_active: AtomicBool,
    report: Box<dyn Fn(Vec<Change>) + Send + Sync>,
}

impl Watcher {
    pub(crate) fn new(
        mode: WatchMode,
        report: impl Fn(Vec<Change>) + Send + Sync + 'static,
    ) -> Self {
        Self(Arc::new(Sink { mode, is_active: true.into(), report: Box::new(report) }))
    }

    pub(crate) fn silence(&self) {
        self.0.is_active.store(false, Ordering::Release);
    }

    /// How the user wants changes to be noticed.
    pub fn mode(&self) -> WatchMode {
        self.0.mode
    }

    /// Reports changes that belong together, unless the watch has ended. This calls back into the
    /// library, which must hold none of its locks.
    pub fn report(&self, changes: Vec<Change>) {
        if !changes.is_empty() && self.is_active() {
            (self.0.report)(changes);
        }
    }

    /// Whether anyone still listens.
    pub fn is_active(&self) -> bool {
        self.0.is_active.load(Ordering::Acquire)
    }
}

impl_debug!(Watcher, mode());

/// Keeps watching going. Dropping it ends the threads and releases what the system lent.
///
/// The drop waits for nothing, so a report that another thread has begun may still arrive.
#[derive(Default)]
#[must_use = "dropping a watch stops it"]
pub struct Watch {
    _guard: Option<Box<dyn Send + Sync>>,
}

impl Watch {
    /// A library's watch, which stops by dropping `guard`. That can happen inside a report, so the
    /// guard must not wait for the thread that reports.
    pub fn new(guard: impl Send + Sync + 'static) -> Self {
        Self { _guard: Some(Box::new(guard)) }
    }
}

impl_debug!(Watch);

/// Those who listen to a library.
#[derive(Default)]
pub(crate) struct Subscribers(pub(crate) WeakList<Watcher>);

impl Subscribers {
    pub(crate) fn subscribe(&self, watcher: Watcher) -> Watch {
        Watch::new(self.0.join(watcher))
    }

    pub(crate) fn report(&self, changes: impl IntoIterator<Item = Change>) {
        let watchers = self.0.members();
        if !watchers.is_empty() {
            let changes: Vec<_> = changes.into_iter().collect();
            for watcher in &watchers {
                watcher.report(changes.clone());
            }
        }
    }
}
