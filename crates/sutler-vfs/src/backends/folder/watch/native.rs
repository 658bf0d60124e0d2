//! Notices changes through the operating system's events.
//!
//! An event says where to look, and the disk says what is there: by the time that an event is
//! read it may be out of date, and systems differ in what they call things.

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::sync::mpsc::{RecvTimeoutError, Sender};
use std::time::{Duration, Instant, SystemTime};

use notify::event::{AccessKind, AccessMode, ModifyKind, RemoveKind, RenameMode};
use notify::{Config, Event, EventKind, EventKindMask, RecommendedWatcher, Watcher};

use super::coverage::{Coverage, INOTIFY, under};
use super::debounce::{Debouncer, State};
use super::scan::scan;
use super::{Message, WatchContext, failure, join, may_be_newer};
use crate::disk::stamp::Stamp;
use crate::{Change, Error, ErrorKind, Result};

/// The pause that ends a save. Only inotify tells when a writer closes its file.
const QUIET: Duration = Duration::from_millis(if INOTIFY { 15 } else { 25 });
/// How often a file that is saved without pause is reported.
const MAX_REPORT_INTERVAL: Duration = Duration::from_secs(1);
/// How often a missing root or a refused watch is tried again.
const RETRY: Duration = Duration::from_millis(250);
/// How often the root is looked at. No event tells of a change to a link or a folder above it.
const ROOT_CHECK: Duration = Duration::from_secs(1);
/// The longest that a flood of events puts off everything else.
const SLICE: Duration = Duration::from_millis(100);

pub(super) struct Native {
    context: WatchContext,
    coverage: Coverage,
    debouncer: Debouncer,
    started: SystemTime,
    /// The inode of the root that is watched.
    root: Option<u64>,
    root_check: Instant,
    /// How each reported file was then. Writes through a memory map send no event but the close,
    /// which is also sent when nothing was written.
    reported: BTreeMap<PathBuf, Stamp>,
    /// When to ask again for refused watches. While it is set, the user has been told.
    retry: Option<Instant>,
}

impl Native {
    pub(super) fn new(context: WatchContext, sender: Sender<Message>) -> Result<Self> {
        let kinds = EventKindMask::CORE | EventKindMask::ACCESS_CLOSE;
        let forward = move |event| drop(sender.send(Message::Event(event)));
        let config = Config::default().with_event_kinds(kinds);
        let system = <RecommendedWatcher as Watcher>::new(forward, config)
            .map_err(|cause| explain(&context.name, &cause))?;
        let mut native = Self {
            coverage: Coverage::new(context.root.clone(), context.is_confined, system),
            debouncer: Debouncer::new(QUIET, MAX_REPORT_INTERVAL),
            started: SystemTime::now(),
            root: Stamp::of(&context.root).map(|root| root.inode),
            root_check: Instant::now() + ROOT_CHECK,
            reported: BTreeMap::new(),
            retry: None,
            context,
        };
        native.coverage.renew(Path::new(""), true);
        match &native.coverage.refusal {
            Some(cause) => Err(explain(&native.context.name, cause)),
            None => Ok(native),
        }
    }

    pub(super) fn run(mut self) -> Option<()> {
        while self.context.watcher.is_active() {
            let now = self.receive()?;
            self.report(now)?;
            self.catch_up();
            self.retry();
        }
        None
    }

    /// Handles the events that come before other work is due, and gives the time up to which none
    /// is left unread.
    fn receive(&mut self) -> Option<Instant> {
        let listing = (!self.coverage.unlisted.is_empty()).then(Instant::now);
        let due = [self.debouncer.due(), self.retry, listing].into_iter().flatten();
        let mut wait =
            due.fold(self.root_check, Instant::min).saturating_duration_since(Instant::now());
        let mut end = None;
        loop {
            let now = Instant::now();
            if end.is_some_and(|end| end < now) {
                return Some(now);
            }
            match self.context.inbox.recv_timeout(wait) {
                Ok(Message::Event(Ok(event))) => self.handle(&event),
                // On Windows it ends the watch, as when a share is out of reach for a moment.
                Ok(Message::Event(Err(cause))) => {
                    self.coverage.refused.insert(PathBuf::new());
                    self.coverage.refusal.get_or_insert(cause);
                }
                Err(RecvTimeoutError::Timeout) => return Some(now + wait),
                Ok(Message::Stop) | Err(RecvTimeoutError::Disconnected) => return None,
            }
            wait = Duration::ZERO;
            end.get_or_insert_with(|| Instant::now() + SLICE);
        }
    }

    fn handle(&mut self, event: &Event) {
        if event.need_rescan() {
            // The closes that open files wait for may be among what was lost.
            self.debouncer.clear();
            return self.replaced(Path::new(""), EventKind::Any);
        }
        for real in &event.paths {
            let mut subpaths = self.coverage.subpaths_of(real);
            if cfg!(windows) {
                for folder in subpaths.iter().filter_map(|subpath| above_short_name(subpath)) {
                    self.debouncer.record(folder, true, State::Whole, Instant::now());
                }
            }
            match event.kind {
                EventKind::Access(AccessKind::Close(AccessMode::Write)) => {
                    for subpath in &subpaths {
                        self.closed(subpath);
                    }
                }
                // Each half of a rename has an event of its own.
                EventKind::Access(_) | EventKind::Modify(ModifyKind::Name(RenameMode::Both)) => {}
                EventKind::Modify(kind) if !matches!(kind, ModifyKind::Name(_)) => {
                    for subpath in &subpaths {
                        self.modified(subpath, kind);
                    }
                }
                kind => {
                    subpaths.extend(self.coverage.links_into(real));
                    for subpath in &subpaths {
                        self.replaced(subpath, kind);
                    }
                }
            }
        }
    }

    fn modified(&mut self, subpath: &Path, kind: ModifyKind) {
        if self.coverage.is_forbidden(subpath) {
            // Its permissions may allow a watch now.
            self.replaced(subpath, EventKind::Any);
        } else if !self.coverage.is_folder(subpath) {
            let state = match kind {
                ModifyKind::Data(_) if INOTIFY => State::Open,
                _ => self.debouncer.state(subpath).unwrap_or(State::Whole),
            };
            self.debouncer.record(subpath, false, state, Instant::now());
        }
    }

    fn closed(&mut self, subpath: &Path) {
        let has_changed = |stamp: Stamp| match self.reported.get(subpath) {
            Some(reported) => *reported != stamp,
            None => stamp.changed.is_none_or(|changed| changed >= self.started),
        };
        let was_written = match self.debouncer.state(subpath) {
            Some(state) => state != State::Missing,
            None => self.stamp(subpath).is_some_and(has_changed),
        };
        if was_written {
            self.debouncer.record(subpath, false, State::Whole, Instant::now());
        }
    }

    /// Handles a name that was made, deleted or moved.
    fn replaced(&mut self, subpath: &Path, kind: EventKind) {
        let is_root = subpath.as_os_str().is_empty();
        let was_folder = is_root
            || self.coverage.is_folder(subpath)
            || kind == EventKind::Remove(RemoveKind::Folder);
        if is_root {
            self.root = self.stamp(subpath).map(|root| root.inode);
        }
        self.coverage.renew(subpath, false);

        let is_made = matches!(kind, EventKind::Create(_));
        let is_new = is_made || kind == EventKind::Modify(ModifyKind::Name(RenameMode::To));
        let found = join(&self.context.root, subpath).metadata().ok();
        let state = match &found {
            None => State::Missing,
            // A file that is made with content is a link, which nobody will close. If the content
            // was written since, the next event says so.
            Some(file) if INOTIFY && is_made && self.is_blank(subpath, file) => State::Open,
            Some(_) => State::Whole,
        };
        let is_folder = found.map_or(was_folder, |found| found.is_dir());
        // In a directory that is yet to be listed, it could have been a link to a folder.
        let is_unknown = state == State::Missing
            && !is_new
            && subpath.parent().is_some_and(|parent| self.coverage.unlisted.contains(parent));

        let record = if is_new { Debouncer::record_new } else { Debouncer::record };
        record(&mut self.debouncer, subpath, is_folder, state, Instant::now());
        if was_folder || is_unknown {
            record(&mut self.debouncer, subpath, true, state, Instant::now());
        }
    }

    fn is_blank(&self, subpath: &Path, file: &std::fs::Metadata) -> bool {
        file.is_file() && file.len() == 0 && !self.context.root.join(subpath).is_symlink()
    }

    fn report(&mut self, now: Instant) -> Option<()> {
        let batch = self.debouncer.take(now);
        if batch.is_empty() && now < self.root_check {
            return Some(());
        }
        self.root_check = Instant::now() + ROOT_CHECK;
        // The root's own event does not come while a shell or an open file is inside it.
        let root = Path::new("");
        if let Err(error) = self.context.check_root() {
            self.coverage.renew(root, false);
            self.debouncer.clear();
            self.context.await_root(&error, RETRY)?;
            self.replaced(root, EventKind::Any);
            return Some(());
        }
        let inode = self.stamp(root).map(|root| root.inode);
        if inode != self.root || !self.coverage.is_folder(root) {
            self.replaced(root, EventKind::Any);
            return Some(());
        }
        for (subpath, pending) in &batch {
            self.remember(subpath, pending.as_folder);
        }
        self.context.report(&batch);
        Some(())
    }

    fn remember(&mut self, subpath: &Path, as_folder: bool) {
        if as_folder {
            let inner: Vec<_> = under(&self.reported, subpath).map(|(it, _)| it.clone()).collect();
            for inner in inner {
                self.reported.remove(&inner);
            }
        } else if let Some(stamp) = self.stamp(subpath) {
            self.reported.insert(subpath.into(), stamp);
        } else {
            self.reported.remove(subpath);
        }
    }

    /// Finds some of the links that the start put off, and what changed behind them meanwhile.
    fn catch_up(&mut self) {
        for link in self.coverage.list_one() {
            let found = scan(&self.context, &link, |_| self.context.watcher.is_active());
            for (subpath, stamp) in found.iter().flatten() {
                if may_be_newer(stamp, self.started) && self.debouncer.state(subpath).is_none() {
                    self.debouncer.record(subpath, stamp.is_folder, State::Whole, Instant::now());
                }
            }
        }
    }

    /// Tells of refused watches once, and asks for them again until they are granted.
    fn retry(&mut self) {
        let is_reported = self.retry.is_some();
        if self.retry.is_some_and(|retry| retry <= Instant::now()) {
            self.retry = None;
            while let Some(subpath) = self.coverage.refused.first().cloned() {
                self.coverage.renew(&subpath, false);
                if self.coverage.refused.contains(&subpath) {
                    break;
                }
                let is_folder = self.coverage.is_folder(&subpath);
                self.debouncer.record(&subpath, is_folder, State::Whole, Instant::now());
            }
        }
        if !self.coverage.refused.is_empty() {
            self.retry.get_or_insert_with(|| Instant::now() + RETRY);
        }
        if let Some(cause) = self.coverage.refusal.take().filter(|_| !is_reported) {
            self.context.watcher.report(vec![Change::Error(explain(&self.context.name, &cause))]);
        }
    }

    fn stamp(&self, subpath: &Path) -> Option<Stamp> {
        Stamp::of(&join(&self.context.root, subpath))
    }
}

/// Windows may name a file by its short alias, such as `BACKGR~1.PNG`, which no listing has and
/// which cannot be looked up once the file is gone. The folder above it must then stand for it.
fn above_short_name(subpath: &Path) -> Option<&Path> {
    let is_short = |name: &str| {
        let (stem, extension) = name.split_once('.').unwrap_or((name, ""));
        stem.rsplit_once('~').is_some_and(|(_, number)| number.parse::<u32>().is_ok())
            && stem.chars().count() <= 8
            && extension.chars().count() <= 3
            && !name.contains(|letter: char| letter.is_ascii_lowercase())
    };
    let has_one = |path: &&Path| path.file_name().and_then(OsStr::to_str).is_some_and(is_short);
    subpath.ancestors().filter(has_one).last()?.parent()
}

fn explain(folder: &str, cause: &notify::Error) -> Error {
    const EMFILE: i32 = 24;
    let limit = |what, setting| format!("the limit on {what} is reached; raise {setting}, or");
    let advice = match &cause.kind {
        notify::ErrorKind::MaxFilesWatch if INOTIFY => {
            limit("inotify watches", "fs.inotify.max_user_watches")
        }
        // Both limits give this error.
        notify::ErrorKind::Io(cause) if INOTIFY && cause.raw_os_error() == Some(EMFILE) => {
            limit("inotify instances or open files", "fs.inotify.max_user_instances or `ulimit -n`")
        }
        _ => format!("{cause};"),
    };
    let cause = format!("{advice} poll instead (poll_every, or WatchMode::Poll)");
    failure(folder, ErrorKind::Io, cause)
}

#[cfg(test)]
mod tests {
    use std::sync::mpsc;

    use super::*;

    #[test]
    fn a_failed_watch_is_told_of_and_made_again_and_all_may_have_changed() {
        let folder = tempfile::tempdir().unwrap();
        let ((sender, inbox), (teller, reports)) = (mpsc::channel(), mpsc::channel());
        let watcher = crate::Watcher::new(Default::default(), move |all| _ = teller.send(all));
        let (root, name) = (folder.path().into(), "assets/".into());
        let context = WatchContext {
            root,
            is_confined: false,
            name,
            top: Default::default(),
            watcher,
            inbox,
        };
        let native = Native::new(context, sender.clone()).unwrap();
        let thread = std::thread::spawn(|| native.run());

        sender.send(Message::Event(Err(notify::Error::generic("the share is gone")))).unwrap();
        let next = || reports.recv_timeout(Duration::from_secs(20)).unwrap();
        assert!(matches!(&next()[..], [Change::Error(error)] if error.message().contains("share")));
        assert!(matches!(&next()[..], [Change::Folder(path)] if *path == crate::Path::root()));
        sender.send(Message::Stop).unwrap();
        thread.join().unwrap();
    }

    #[test]
    fn a_short_alias_stands_for_the_folder_above_it() {
        for (subpath, folder) in [
            ("art/BACKGR~1.PNG", Some("art")),
            ("LEVELS~2/day/BA3F2C~1", Some("")),
            ("art/ship~1.tmp", None),
            ("art/BACKGROUND~1.PNG", None),
            ("art/SHIP~.PNG", None),
        ] {
            assert_eq!(above_short_name(Path::new(subpath)), folder.map(Path::new), "{subpath}");
        }
    }
}
