//! Writes to a folder. A lock lets one publisher at a time compare and replace a file.

use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{fs, io, thread};

use sutler_vfs::disk::AtomicFile;

use super::{Folder, if_there};
use crate::host::Try;
use crate::host::writing::{Condition, Listed, WritableHost};

const PAUSE: Duration = Duration::from_millis(50);
/// The lock is held for one small write, so ten seconds mean that its holder was killed.
const TRIES: u32 = 200;

impl WritableHost for Folder {
    fn put(&self, key: &str, bytes: &[u8], condition: Condition<'_>) -> Try<bool> {
        let file = self.path(key)?;
        file.parent().map_or(Ok(()), fs::create_dir_all)?;
        let _lock;
        if let Condition::Replacing(expected, _) = condition {
            _lock = Lock::take(&self.root)?;
            if if_there(fs::read(&file))?.as_ref() != expected.map(|version| &version.bytes) {
                return Ok(false);
            }
        }
        AtomicFile::create(&file)?.commit_with(bytes)?;
        Ok(true)
    }

    fn list(&self, folder: &str) -> Try<Vec<Listed>> {
        let mut all = Vec::new();
        for entry in if_there(fs::read_dir(self.path(folder)?))?.into_iter().flatten() {
            let entry = entry?;
            // Another publisher's draft may have been renamed by now.
            if let Some(file) = if_there(fs::metadata(entry.path()))?.filter(fs::Metadata::is_file)
            {
                let name = entry.file_name().to_string_lossy().into_owned();
                all.push(Listed { name, size: file.len(), modified: file.modified().ok() });
            }
        }
        Ok(all)
    }

    fn delete(&self, key: &str) -> Try<()> {
        Ok(if_there(fs::remove_file(self.path(key)?)).map(drop)?)
    }
}

/// It is released when this is dropped.
enum Lock {
    /// The system's, which a kill releases too.
    System { _file: fs::File },
    /// A file that exists while the lock is held, for a share that cannot lock files.
    Marker(PathBuf),
}

impl Lock {
    fn take(folder: &Path) -> io::Result<Self> {
        // A file of this name may be another program's, so it keeps its content.
        let file = fs::File::options()
            .write(true)
            .create(true)
            .truncate(false)
            .open(folder.join(".lock"))?;
        loop {
            match file.lock() {
                Ok(()) => return Ok(Self::System { _file: file }),
                Err(cause) if cause.kind() == io::ErrorKind::Interrupted => {}
                // Systems have no one error for it: ENOTSUP, ENOLCK and ENOSYS are all in use.
                Err(_) => return Self::take_marker(folder, || thread::sleep(PAUSE)),
            }
        }
    }

    fn take_marker(folder: &Path, mut pause: impl FnMut()) -> io::Result<Self> {
        let marker = folder.join(".sutler-lock");
        for _ in 0..TRIES {
            match fs::File::create_new(&marker) {
                Err(cause) if cause.kind() == io::ErrorKind::AlreadyExists => pause(),
                created => return created.map(|_| Self::Marker(marker)),
            }
        }
        let marker = marker.display();
        Err(io::Error::other(format!("it is locked; if no one is publishing, delete \"{marker}\"")))
    }
}

impl Drop for Lock {
    fn drop(&mut self) {
        if let Self::Marker(marker) = self {
            _ = fs::remove_file(marker);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_marker_is_waited_for_and_one_that_stays_is_named() {
        let folder = tempfile::tempdir().unwrap();
        let mut first = Some(Lock::take_marker(folder.path(), || unreachable!()).unwrap());
        let refusal = Lock::take_marker(folder.path(), || {}).err().unwrap();
        assert!(refusal.to_string().contains(".sutler-lock"), "{refusal}");
        let second = Lock::take_marker(folder.path(), || first = None).unwrap();
        assert!(first.is_none());
        drop(second);
        assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 0);
    }
}
