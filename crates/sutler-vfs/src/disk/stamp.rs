//! Tells from its metadata whether a file has changed.

#[cfg(unix)]
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::time::{Duration, SystemTime};
use std::{fs, io};

/// What tells one version of a file or a directory from the next.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub(crate) struct Stamp {
    pub(crate) is_folder: bool,
    /// Tells it from another that has taken its name, which can have the same times.
    pub(crate) inode: u64,
    /// On Unix, this is the time that `rsync` and `tar` cannot set back.
    pub(crate) changed: Option<SystemTime>,
    modified: Option<SystemTime>,
    pub(crate) size: u64,
}

impl Stamp {
    /// A file system with a fine clock follows a timer that ticks at least every 16 ms.
    pub(crate) const TICK: Duration = Duration::from_millis(20);

    /// Follows links. As in a listing, a broken one counts as a file.
    pub(crate) fn of(real: &Path) -> Option<Self> {
        let metadata = fs::metadata(real).or_else(|_| fs::symlink_metadata(real)).ok()?;
        Some(Self::new(&metadata).identified(real))
    }

    /// On Windows the metadata has no inode, so that is zero until it is [identified](Self::identified).
    pub(crate) fn new(metadata: &fs::Metadata) -> Self {
        let modified = metadata.modified().ok();
        #[cfg(unix)]
        let (inode, changed) = (metadata.ino(), status_change(metadata).or(modified));
        #[cfg(not(unix))]
        let (inode, changed) = (0, modified);
        Self { is_folder: metadata.is_dir(), inode, changed, modified, size: metadata.len() }
    }

    /// On Windows, opens the file to learn its inode.
    pub(crate) fn identified(self, _real: &Path) -> Self {
        #[cfg(windows)]
        {
            use std::os::windows::fs::OpenOptionsExt;
            const FILE_FLAG_BACKUP_SEMANTICS: u32 = 0x0200_0000;
            // With no access, it cannot be in the way of an editor that opens the file alone.
            let mut options = fs::File::options();
            let file = options.access_mode(0).custom_flags(FILE_FLAG_BACKUP_SEMANTICS).open(_real);
            if let Ok(information) = file.and_then(winapi_util::file::information) {
                return Self { inode: information.file_index(), ..self };
            }
        }
        self
    }

    /// Whether the file system's clock has moved on, so that another change is sure to leave another stamp.
    pub(crate) fn is_settled(&self) -> bool {
        let Some(changed) = self.changed else { return true };
        let tick = if self.has_coarse_clock() { Duration::from_secs(2) } else { Self::TICK };
        SystemTime::now().duration_since(changed).unwrap_or_else(|ahead| ahead.duration()) > tick
    }

    /// FAT counts in steps of two seconds.
    fn has_coarse_clock(&self) -> bool {
        let since_epoch = self.changed.map(|time| time.duration_since(SystemTime::UNIX_EPOCH));
        matches!(since_epoch, Some(Ok(time)) if time.subsec_nanos() == 0)
    }

    /// The stamp that `read` gives, if that [is settled](Self::is_settled). Just after a save it
    /// waits for a fine clock to move on, but not for a coarse one.
    pub(crate) fn settled<E>(read: impl Fn() -> Result<Self, E>) -> Result<Option<Self>, E> {
        let mut stamp = read()?;
        if !stamp.is_settled() && !stamp.has_coarse_clock() {
            std::thread::sleep(Self::TICK);
            stamp = read()?;
        }
        Ok(stamp.is_settled().then_some(stamp))
    }
}

#[cfg(unix)]
fn status_change(metadata: &fs::Metadata) -> Option<SystemTime> {
    let seconds = u64::try_from(metadata.ctime()).ok().filter(|&seconds| seconds > 0)?;
    SystemTime::UNIX_EPOCH
        .checked_add(Duration::new(seconds, metadata.ctime_nsec().try_into().ok()?))
}

/// The drive and the inode of what a path leads to. On Unix it does not open the file, as
/// closing a database would drop the process's locks on it.
pub(crate) fn file_id(path: &Path) -> Option<(u64, u64)> {
    cfg_select! {
        unix => fs::metadata(path).ok().map(|file| (file.dev(), file.ino())),
        windows => open_file_id(winapi_util::Handle::from_path_any(path).ok()?.as_file()).ok(),
        _ => {
            use std::hash::BuildHasher;
            let real = fs::canonicalize(path).ok()?;
            Some((0, foldhash::quality::FixedState::default().hash_one(real)))
        }
    }
}

/// The [`file_id`] of an open file, which may have lost its name.
pub(crate) fn open_file_id(file: &fs::File) -> io::Result<(u64, u64)> {
    cfg_select! {
        unix => file.metadata().map(|file| (file.dev(), file.ino())),
        windows => {
            let file = winapi_util::file::information(file)?;
            Ok((file.volume_serial_number(), file.file_index()))
        }
        _ => file.metadata().and(Err(io::ErrorKind::Unsupported.into())),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_has_no_settled_stamp_while_a_save_could_leave_the_same_one() {
        let has_stamp = |changed: &dyn Fn() -> SystemTime| {
            let read = || Ok::<_, ()>(Stamp { changed: Some(changed()), ..Stamp::default() });
            Stamp::settled(read).unwrap().is_some()
        };
        let now = SystemTime::now();
        let second = now.duration_since(SystemTime::UNIX_EPOCH).unwrap().as_secs();
        let on_fat = |second| SystemTime::UNIX_EPOCH + Duration::from_secs(second);
        assert!(!has_stamp(&|| on_fat(second + 1)));
        assert!(has_stamp(&|| on_fat(second - 3)));
        assert!(has_stamp(&|| now));
    }
}
