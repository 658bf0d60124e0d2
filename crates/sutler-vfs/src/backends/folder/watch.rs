//! Watches a folder from a thread of its own, and reports settled batches.
//!
//! `native` or `poll` notices changes, and `debounce` decides when to report them. They name things
//! by *subpath*: the path from the root as the disk spells it, through any links.

mod coverage;
mod debounce;
mod links;
mod native;
mod network;
mod poll;
mod scan;

use std::ffi::OsStr;
use std::path::{Path as OsPath, PathBuf};
use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::time::{Duration, Instant, SystemTime};
use std::{fmt, fs, io, thread};

use debounce::Pending;
use native::Native;
use poll::Poller;

use super::Folder;
use super::links::escapes;
use super::listing::path_of;
use super::listing_cell::ListingCell;
use crate::disk::stamp::Stamp;
use crate::path::split_last;
use crate::{Change, Error, ErrorKind, Path, Result, Watch, WatchMode, Watcher};

/// The pause between looks at a network drive, unless the user gave one.
const NETWORK_PAUSE: Duration = Duration::from_millis(500);

pub(super) fn start(folder: &Folder, watcher: Watcher) -> Result<Watch> {
    let (sender, inbox) = mpsc::channel();
    let (root, name, top) = (folder.root.clone(), folder.name.clone(), folder.top.clone());
    let mode = match watcher.mode() {
        WatchMode::Native if network::is_remote(&root) => WatchMode::Poll(NETWORK_PAUSE),
        mode => mode,
    };
    let context =
        WatchContext { root, is_confined: folder.is_confined(), name, top, watcher, inbox };
    context.check_root()?;
    let thread = thread::Builder::new().name("sutler-watch".into());
    let spawned = match mode {
        WatchMode::Native | WatchMode::Edits => {
            let native = Native::new(context, sender.clone())?;
            thread.spawn(|| native.run())
        }
        WatchMode::Poll(pause) => {
            let poller = Poller::new(context, pause);
            thread.spawn(|| poller.run())
        }
    };
    spawned.map_err(|cause| failure(&folder.name, ErrorKind::Io, cause))?;
    // What was listed before now may have changed unseen.
    folder.top.forget("");
    Ok(Watch::new(Stop(sender)))
}

/// What wakes the thread.
enum Message {
    Event(notify::Result<notify::Event>),
    Stop,
}

/// Ends the thread when dropped.
struct Stop(Sender<Message>);

impl Drop for Stop {
    fn drop(&mut self) {
        let _ = self.0.send(Message::Stop);
    }
}

/// What the thread has of the folder and of the watch. Its methods, and those of the two modes,
/// answer `None` once the watch has ended.
struct WatchContext {
    root: PathBuf,
    /// Whether the links that lead outside the root are left alone.
    is_confined: bool,
    name: String,
    top: Arc<ListingCell>,
    watcher: Watcher,
    inbox: Receiver<Message>,
}

impl WatchContext {
    fn report(&self, batch: &[(PathBuf, Pending)]) {
        let mut changes = Vec::with_capacity(batch.len());
        for (subpath, pending) in batch {
            // A link that leads outside is reported, but nothing behind it is.
            if subpath.parent().is_some_and(|parent| self.forbids(parent)) {
                continue;
            }
            let path = path_of(&Path::root(), subpath);
            if pending.as_file {
                changes.push(Change::File(path.clone()));
            }
            if pending.as_folder {
                // The parent too: a link becomes a folder without its directory changing.
                self.top.forget(split_last(&path.folded()).0);
                changes.push(Change::Folder(path));
            }
        }
        self.watcher.report(changes);
    }

    fn forbids(&self, subpath: &OsPath) -> bool {
        self.is_confined && escapes(&self.root, &join(&self.root, subpath))
    }

    fn check_root(&self) -> Result<()> {
        fs::read_dir(&self.root).map(drop).map_err(|cause| match cause.kind() {
            io::ErrorKind::NotFound => {
                failure(&self.name, ErrorKind::NotFound, "it was deleted or renamed")
            }
            _ => failure(&self.name, ErrorKind::Io, cause),
        })
    }

    /// Reports that the root is gone, and looks for it after each `pause` until it is back.
    fn await_root(&self, error: &Error, pause: Duration) -> Option<()> {
        let cause = format!("{}; watching resumes when it is back", error.message());
        let error = Error::new(error.kind(), cause).in_file(&self.name);
        self.top.forget("");
        self.watcher.report(vec![Change::Error(error), Change::Folder(Path::root())]);
        loop {
            self.sleep(pause)?;
            if self.check_root().is_ok() {
                return Some(());
            }
        }
    }

    fn sleep(&self, pause: Duration) -> Option<()> {
        let end = Instant::now() + pause;
        loop {
            match self.inbox.recv_timeout(end.saturating_duration_since(Instant::now())) {
                Ok(Message::Event(_)) => {}
                Err(RecvTimeoutError::Timeout) => return Some(()),
                Ok(Message::Stop) | Err(RecvTimeoutError::Disconnected) => return None,
            }
        }
    }
}

fn failure(folder: &str, kind: ErrorKind, cause: impl fmt::Display) -> Error {
    Error::new(kind, format!("cannot watch this folder: {cause}")).in_file(folder)
}

/// Whether a name is that of a version control system's own files, or of a write of ours.
fn is_ignored(name: &OsStr) -> bool {
    name == ".git"
        || name == ".hg"
        || name == ".svn"
        || name.as_encoded_bytes().ends_with(crate::disk::UNFINISHED.as_bytes())
}

/// Whether a file's last change may have come after `time`. FAT's clock lags by up to two seconds.
fn may_be_newer(stamp: &Stamp, time: SystemTime) -> bool {
    let is_older = |changed| time.duration_since(changed).is_ok_and(|age| age.as_secs_f64() > 2.0);
    !stamp.changed.is_some_and(is_older)
}

/// Joins without the trailing separator that an empty `rest` would leave.
fn join(base: &OsPath, rest: &OsPath) -> PathBuf {
    if rest.as_os_str().is_empty() { base.into() } else { base.join(rest) }
}
