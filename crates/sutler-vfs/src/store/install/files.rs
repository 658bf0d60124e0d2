//! Lists an install's files, deletes those that are not needed, and locks them for one writer.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, TryLockError};
use std::io;
use std::time::{Duration, UNIX_EPOCH};

use super::Stamps;
use super::output::cannot_write;
use crate::store::installed::metadata::{InstallFolder, Pointer};
use crate::{Error, InFile, Result};

/// What systems leave in a folder that its user thinks empty.
const CLUTTER: [&str; 4] = [".DS_Store", "desktop.ini", "lost+found", "Thumbs.db"];

/// The right to write an install, until this is dropped. The system releases it when a process dies.
#[derive(Debug)]
pub struct InstallLock {
    install: InstallFolder,
    /// As they were when the lock was taken.
    pub(super) files: Files,
    _file: fs::File,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(super) struct Files {
    pub(super) segments: BTreeMap<u32, Segment>,
    pub(super) generations: BTreeSet<u32>,
    journals: BTreeSet<u32>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Segment {
    pub(super) len: u64,
    /// In nanoseconds since 1970.
    modified: u64,
}

impl Files {
    pub(super) fn of(install: &InstallFolder) -> Result<Self> {
        let mut files = Self::default();
        let entries = match fs::read_dir(&install.folder) {
            Err(cause) if cause.kind() == io::ErrorKind::NotFound => {
                return check_is_free(install).map(|()| files);
            }
            entries => entries.and_then(Iterator::collect::<io::Result<Vec<_>>>),
        };
        for entry in entries.in_file(&install.name)? {
            let name = entry.file_name();
            let parts = name.to_str().and_then(|name| name.split_once('.'));
            // An address has 30 bits for it.
            let number = |text: &str| text.parse().ok().filter(|&number: &u32| number < 1 << 29);
            match parts.and_then(|(text, extension)| Some((number(text)?, extension))) {
                Some((number, "generation")) => _ = files.generations.insert(number),
                Some((number, "journal")) => _ = files.journals.insert(number),
                Some((number, "segment")) => {
                    let Ok(file) = fs::metadata(entry.path()) else { continue };
                    let since =
                        file.modified().ok().and_then(|time| time.duration_since(UNIX_EPOCH).ok());
                    let modified = since.map_or(0, |since| since.as_nanos() as u64);
                    files.segments.insert(number, Segment { len: file.len(), modified });
                }
                _ => {}
            }
        }
        Ok(files)
    }

    /// For each segment, a number that changes with its time.
    pub(super) fn stamps(&self) -> Stamps {
        self.segments
            .iter()
            .map(|(&number, file)| (number, (file.modified % 999_999_937) as u32))
            .collect()
    }

    pub(super) fn last_number(&self) -> u32 {
        let numbers = self.segments.keys().chain(&self.generations).chain(&self.journals);
        numbers.copied().max().unwrap_or(0)
    }

    /// Deletes what neither the pointer's generations nor those that are open use, but for the
    /// segments that are `used` otherwise. What cannot be deleted now is left for the next time.
    pub(super) fn collect_garbage(
        &self,
        install: &InstallFolder,
        pointer: &Pointer,
        mut used: BTreeSet<u32>,
    ) {
        for &number in &self.generations {
            let path = install.file(number, "generation");
            let remove = |file: fs::File| file.try_lock().is_ok() && fs::remove_file(&path).is_ok();
            if ![pointer.current, pointer.previous].contains(&number)
                && fs::File::open(&path).is_ok_and(remove)
            {
                continue;
            }
            let Ok((generation, _)) = install.generation(number) else { return };
            used.extend(generation.segments.iter().map(|used| used.segment));
        }
        self.remove(install, |number| !used.contains(&number));
    }

    fn remove(&self, install: &InstallFolder, is_due: impl Fn(u32) -> bool) {
        let segments = self.segments.keys().map(|&number| (number, "segment"));
        let journals = self.journals.iter().map(|&number| (number, "journal"));
        for (number, extension) in segments.chain(journals).filter(|(number, _)| is_due(*number)) {
            _ = fs::remove_file(install.file(number, extension));
        }
    }
}

/// A folder of loose files would be hidden by the install that was made in it.
fn check_is_free(install: &InstallFolder) -> Result<()> {
    let listed = install.folder.parent().and_then(|folder| fs::read_dir(folder).ok());
    let is_foreign = |entry: fs::DirEntry| {
        entry.path() != install.folder && !CLUTTER.iter().any(|name| entry.file_name() == *name)
    };
    if listed.into_iter().flatten().flatten().any(is_foreign) {
        let cause = "it has other files in it, and no install; name a new or an empty folder";
        return Err(Error::refused(cause).in_file(&install.name));
    }
    Ok(())
}

impl InstallLock {
    pub(super) fn take(
        install: &InstallFolder,
        sleep: impl Fn(Duration) -> Result<()>,
    ) -> Result<Self> {
        let path = install.folder.join("lock");
        let file = fs::create_dir_all(&install.folder)
            .and_then(|()| fs::File::options().write(true).create(true).truncate(false).open(path))
            .map_err(|cause| cannot_write(install, &cause))?;
        while let Err(refusal) = file.try_lock() {
            if let TryLockError::Error(cause) = refusal {
                let cause = format!("an install needs a file system that can lock files: {cause}");
                return Err(Error::io(cause).in_file(&install.name));
            }
            sleep(Duration::from_millis(20))?;
        }
        Ok(Self { install: install.clone(), files: Files::of(install)?, _file: file })
    }

    /// Deletes all that has been written under this lock. It is for an update that has failed, and
    /// whose downloads are not worth keeping. It does nothing once a new release has been committed.
    pub fn discard_new_files(self) {
        let (now, last) = (Files::of(&self.install).unwrap_or_default(), self.files.last_number());
        let pointer = self.install.pointer().ok().flatten().unwrap_or_default();
        let newest = pointer.current.max(pointer.previous);
        if newest > last && now.generations.contains(&newest) {
            return;
        }
        now.remove(&self.install, |number| number > last);
        for &new in now.generations.range(last + 1..) {
            _ = fs::remove_file(self.install.file(new, "generation"));
        }
    }
}
