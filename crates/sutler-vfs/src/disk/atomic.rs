//! Replaces a file in one step, by writing a temporary file beside it and renaming that.

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use super::{UNFINISHED, retry_if_in_use, sync_all, sync_directory};

/// The new content of a file. Nobody sees it until it is [committed](Self::commit), and dropping it
/// leaves what was there. The old file's permissions are kept, and a link is itself replaced.
///
/// ```
/// use std::io::Write;
///
/// # let folder = tempfile::tempdir()?;
/// # let path = folder.path().join("slot-1.sav");
/// let mut save = sutler_vfs::disk::AtomicFile::create(&path)?;
/// save.write_all(b"level 2")?;
/// save.sync()?;
/// assert!(!path.exists());
/// save.commit()?;
/// assert_eq!(std::fs::read(&path)?, b"level 2");
/// # Ok::<(), std::io::Error>(())
/// ```
#[derive(Debug)]
pub struct AtomicFile {
    // Declared first, so that it is closed before it is removed.
    file: fs::File,
    temporary: Temporary,
    target: PathBuf,
    is_synced: bool,
}

/// Removes a file when dropped, unless it has been renamed.
#[derive(Debug)]
struct Temporary(Option<PathBuf>);

impl AtomicFile {
    /// Starts a temporary file beside `target`, under a name that no [`Folder`](crate::Folder) lists.
    pub fn create(target: &Path) -> io::Result<Self> {
        // Asking for it panics in WebAssembly.
        let process = if cfg!(target_family = "wasm") { 0 } else { std::process::id() };
        let mut number = 0_u64;
        loop {
            let temporary = target.with_file_name(format!(".{process}-{number}{UNFINISHED}"));
            match Self::create_at(temporary, target) {
                Err(error) if error.kind() == io::ErrorKind::AlreadyExists => number += 1,
                created => return created,
            }
        }
    }

    /// Fails if there is a file at `temporary`.
    pub(crate) fn create_at(temporary: PathBuf, target: &Path) -> io::Result<Self> {
        let file = retry_if_in_use(|| fs::File::create_new(&temporary))?;
        let temporary = Temporary(Some(temporary));
        let new = Self { file, temporary, target: target.into(), is_synced: false };
        if let Ok(old) = fs::metadata(target) {
            new.file.set_permissions(old.permissions())?;
        }
        Ok(new)
    }

    /// Makes what has been written, and the commit after it, survive a power cut. A cache that
    /// checks its own files can do without.
    pub fn sync(&mut self) -> io::Result<()> {
        sync_all(&self.file)?;
        self.is_synced = true;
        Ok(())
    }

    /// Puts the new file in the old one's place. After an error, the old one is still there.
    pub fn commit(self) -> io::Result<()> {
        let Self { file, mut temporary, target, is_synced } = self;
        // Windows cannot always rename a file that is open.
        #[cfg_attr(target_family = "wasm", allow(clippy::drop_non_drop))]
        drop(file);
        if let Some(path) = &temporary.0 {
            rename(path, &target)?;
        }
        temporary.0 = None;
        if is_synced && let Some(directory) = target.parent() {
            // The file is in place by now, and a failure here cannot take it back.
            _ = sync_directory(directory);
        }
        Ok(())
    }

    /// Writes `content`, [syncs](Self::sync) and [commits](Self::commit).
    pub fn commit_with(mut self, content: &[u8]) -> io::Result<()> {
        self.write_all(content)?;
        self.sync()?;
        self.commit()
    }
}

impl Write for AtomicFile {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.file.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.file.flush()
    }
}

impl Drop for Temporary {
    fn drop(&mut self) {
        if let Some(path) = &self.0 {
            _ = fs::remove_file(path);
        }
    }
}

/// Writes a file whole and durably, or leaves what was there. It writes through a link, and to a
/// device such as `/dev/null`.
pub fn replace(file: &Path, content: &[u8]) -> io::Result<()> {
    if fs::metadata(file).is_ok_and(|old| !old.is_file()) {
        return fs::write(file, content);
    }
    AtomicFile::create(fs::canonicalize(file).as_deref().unwrap_or(file))?.commit_with(content)
}

/// Moves a file over another in one step.
pub fn rename(from: &Path, to: &Path) -> io::Result<()> {
    retry_if_in_use(|| fs::rename(from, to))
}
