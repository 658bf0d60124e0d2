//! The state of a library that is one file, which other programs may edit or replace.

use std::path::{Path as OsPath, PathBuf};
use std::sync::{Arc, Mutex};

use std::{fs, io};

use super::stamp::Stamp;
use crate::library::watch::Subscribers;
use crate::parallel::lock;
use crate::parallel::swap::{Guard, Swap};
use crate::{Change, Error, ErrorKind, InFile, Path, Result};

/// How often a read starts again because its library has changed under it.
const MAX_RETRIES: usize = 32;

/// The file that holds a library: its name as the user gave it, and its absolute path.
#[derive(Clone, Debug)]
pub(crate) struct BackingFile {
    pub(crate) name: String,
    /// Empty for a pack in memory.
    pub(crate) path: PathBuf,
}

impl BackingFile {
    pub(crate) fn new(given: &OsPath) -> Result<Self> {
        let name = given.to_string_lossy().into_owned();
        let path = std::path::absolute(given).in_file(&name)?;
        Ok(Self { name, path })
    }

    #[cfg(feature = "store")]
    pub(crate) fn in_memory(name: &str) -> Self {
        Self { name: name.into(), path: PathBuf::new() }
    }

    pub(crate) fn is_on_disk(&self) -> bool {
        !self.path.as_os_str().is_empty()
    }

    #[cfg(feature = "store")]
    pub(crate) fn read_only() -> Error {
        Error::refused("a pack in memory is read-only")
    }

    pub(crate) fn open(&self) -> Result<fs::File> {
        fs::File::open(&self.path).map_err(|cause| self.failed("open", &cause))
    }

    /// A failure of the system. It is never "not found", which would be said of a file inside.
    pub(crate) fn failed(&self, verb: &str, cause: &dyn std::fmt::Display) -> Error {
        Error::io(format!("cannot {verb} {}: {cause}", self.name))
    }

    #[cfg(feature = "store")]
    pub(crate) fn lock(&self) -> Result<super::lock::WriteLock> {
        if !self.is_on_disk() {
            return Err(Self::read_only());
        }
        // Through any link, so that every way to the file meets the same lock.
        let real = fs::canonicalize(&self.path).unwrap_or_else(|_| self.path.clone());
        super::lock::WriteLock::take(&real).map_err(|cause| self.failed("write", &cause))
    }

    pub(crate) fn damaged(&self, how: &str) -> Error {
        Error::damaged(format!("damaged in {}: {how}", self.name))
    }

    pub(crate) fn stamp(&self) -> Result<Stamp> {
        if !self.is_on_disk() {
            return Ok(Stamp::default());
        }
        let metadata = fs::metadata(&self.path).map_err(|cause| match cause.kind() {
            io::ErrorKind::NotFound => Error::not_found("no such file"),
            _ => cause.into(),
        })?;
        if !metadata.is_file() {
            return Err(Error::unsupported("this is not a file, as a pack or database is"));
        }
        Ok(Stamp::new(&metadata).identified(&self.path))
    }
}

/// What is read from the file when it is opened, and again when it changes.
pub(crate) trait State: Sized {
    /// The state that the file has now, unless that is this one.
    fn reload(&self) -> Result<Option<Self>>;
}

pub(crate) struct Tracked<S> {
    pub(crate) backing: BackingFile,
    current: Swap<S>,
    /// The stamp of the last check, where a later change is sure to differ. Held during a check.
    seen: Mutex<Option<Option<Stamp>>>,
    pub(crate) listeners: Subscribers,
}

impl<S: State> Tracked<S> {
    pub(crate) fn open(
        backing: BackingFile,
        load: impl FnOnce(&BackingFile) -> Result<S>,
    ) -> Result<Self> {
        let seen = settled(Some(backing.stamp().in_file(&backing.name)?));
        let state = load(&backing).in_file(&backing.name)?;
        let (current, listeners) = (Swap::new(state), Subscribers::default());
        Ok(Self { backing, current, seen: seen.into(), listeners })
    }

    pub(crate) fn current(&self) -> Guard<S> {
        self.current.load()
    }

    /// Takes in any change to the file, and reports it as one to every path.
    pub(crate) fn rescan(&self) -> Result<()> {
        if self.check_for_changes(false)? {
            self.listeners.report([Change::Folder(Path::root())]);
        }
        Ok(())
    }

    /// Says whether there was a change. Unless `is_forced`, an unchanged stamp is believed.
    pub(crate) fn check_for_changes(&self, is_forced: bool) -> Result<bool> {
        let mut seen = lock(&self.seen);
        let stamp = self.backing.stamp();
        let now = stamp.as_ref().ok().copied();
        if !is_forced && *seen == Some(now) {
            return Ok(false);
        }
        let state = stamp.and_then(|_| self.current().reload());
        // A failure of the system may pass, and a broken file stays so until it changes.
        let may_pass = state.as_ref().is_err_and(|error| error.kind() == ErrorKind::Io);
        *seen = settled(now).filter(|_| !may_pass);
        let state = state.in_file(&self.backing.name)?;
        Ok(state.map(|state| self.current.store(state)).is_some())
    }

    /// Does `work` on the current state, and again on a newer one for as long as it fails because
    /// the file has changed.
    pub(crate) fn retry<T>(&self, work: impl Fn(&Arc<S>) -> Result<T>) -> Result<T> {
        let mut retries = 0..MAX_RETRIES;
        loop {
            let state = self.current();
            match work(&state) {
                Err(error) if retries.next().is_some() && self.is_stale_after(&state, &error) => {}
                outcome => return outcome,
            }
        }
    }

    /// Whether an error with `state` may come from its being old.
    pub(crate) fn is_stale_after(&self, state: &Arc<S>, error: &Error) -> bool {
        matches!(error.kind(), ErrorKind::Damaged | ErrorKind::Untrusted | ErrorKind::Io) && {
            _ = self.rescan();
            !Arc::ptr_eq(state, &self.current())
        }
    }
}

fn settled(stamp: Option<Stamp>) -> Option<Option<Stamp>> {
    stamp.as_ref().is_none_or(Stamp::is_settled).then_some(stamp)
}
