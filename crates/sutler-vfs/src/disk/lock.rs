//! Lets one writer at a time at a library.
//!
//! The lock is a file of its own. On Windows a lock on the library would stop its readers, and
//! everywhere it would not carry over to a file that replaces it.

use std::ffi::OsString;
use std::fs::{self, TryLockError};
use std::path::{Path as OsPath, PathBuf};
use std::time::{Duration, Instant};
use std::{io, thread};

use super::stamp::{file_id, open_file_id};
use super::{UNFINISHED, retry_if_in_use};

/// How long a writer waits for another.
pub(crate) const LOCK_TIMEOUT: Duration = Duration::from_secs(120);

/// The right to write one file, which other processes wait for until this is dropped.
#[derive(Debug)]
pub struct WriteLock {
    pub(crate) target: PathBuf,
    _held: fs::File,
}

impl WriteLock {
    /// Waits for any other writer of `target`, for up to two minutes.
    pub fn take(target: &OsPath) -> io::Result<Self> {
        let target = target.to_owned();
        let (lock, started) = (beside(&target, ".lock"), Instant::now());
        while started.elapsed() < LOCK_TIMEOUT {
            if let Some(held) = try_lock(&lock)? {
                let taken = Self { target, _held: held };
                // A writer that was killed may have left one.
                taken.remove_draft();
                return Ok(taken);
            }
            thread::sleep(Duration::from_millis(2));
        }
        Err(io::Error::other("another writer has had it for two minutes"))
    }

    /// The lock goes by name, so a file with two could have two writers.
    #[cfg(feature = "store")]
    pub(crate) fn check_one_name(&self) -> io::Result<()> {
        if count_names(&self.target)? > 1 {
            return Err(io::Error::other(
                "it has a hard link, which would change too; edit a copy",
            ));
        }
        Ok(())
    }

    fn remove_draft(&self) {
        _ = fs::remove_file(self.draft()).or_else(|_| fs::remove_dir_all(self.draft()));
        // A draft that was being written again, to follow a previous pack, has a lock of its own.
        for role in ["", ".lock"] {
            _ = fs::remove_file(beside(&self.draft(), role));
        }
    }

    /// A free path beside the target, for a file or a folder that is not yet in place. Whatever is
    /// there is removed with the lock.
    pub fn draft(&self) -> PathBuf {
        beside(&self.target, "")
    }

    /// Moves the draft, which has been synced, over the target.
    #[cfg(feature = "store")]
    pub(crate) fn replace(&self) -> io::Result<()> {
        if let Ok(old) = fs::metadata(&self.target) {
            fs::set_permissions(self.draft(), old.permissions())?;
        }
        super::rename(&self.draft(), &self.target)?;
        if let Some(directory) = self.target.parent() {
            // The file is in place by now, and a failure here cannot take it back.
            _ = super::sync_directory(directory);
        }
        Ok(())
    }
}

impl Drop for WriteLock {
    fn drop(&mut self) {
        self.remove_draft();
        _ = fs::remove_file(beside(&self.target, ".lock"));
    }
}

fn try_lock(path: &OsPath) -> io::Result<Option<fs::File>> {
    if path.is_symlink() {
        fs::remove_file(path)?;
    }
    let file = retry_if_in_use(|| {
        fs::File::options().write(true).create(true).truncate(false).open(path)
    })?;
    match file.try_lock() {
        Ok(()) => {}
        Err(TryLockError::WouldBlock) => return Ok(None),
        Err(TryLockError::Error(error)) => return Err(error),
    }
    // The last holder removes the file before it lets go, so this one may have no name now.
    Ok((file_id(path) == Some(open_file_id(&file)?)).then_some(file))
}

#[cfg(feature = "store")]
fn count_names(file: &OsPath) -> io::Result<u64> {
    cfg_select! {
        unix => Ok(std::os::unix::fs::MetadataExt::nlink(&fs::metadata(file)?)),
        windows => Ok(winapi_util::file::information(fs::File::open(file)?)?.number_of_links()),
        _ => fs::metadata(file).map(|_| 1),
    }
}

fn beside(target: &OsPath, role: &str) -> PathBuf {
    let mut name = OsString::from(".");
    name.extend([target.file_name().unwrap_or_default(), role.as_ref(), UNFINISHED.as_ref()]);
    target.with_file_name(name)
}
