//! Tells from its metadata whether a file has changed.

use std::path::Path;
use std::time::{Duration, SystemTime};
use std::{fs, io};

/// What tells a file or a directory from another that takes its name. On Windows this opens it.
pub(crate) fn identity(real: &Path, metadata: &fs::Metadata) -> u64 {
    #[cfg(windows)]
    {
        use std::os::windows::fs::OpenOptionsExt;
        const FILE_FLAG_BACKUP_SEMANTICS: u32 = 0x0200_0000;
        // With no access, it cannot be in the way of an editor that opens the file alone.
        let mut options = fs::File::options();
        let file = options.access_mode(0).custom_flags(FILE_FLAG_BACKUP_SEMANTICS).open(real);
        if let Ok(information) = file.and_then(winapi_util::file::information) {
            return information.file_index();
        }
    }
    let _ = real;
    inode(metadata)
}

/// The drive and the [`identity`] of what a path leads to. On Unix it does not open the file, as
/// closing a database would drop the process's locks on it.
pub(crate) fn file_id(path: &Path) -> Option<(u64, u64)> {
    cfg_select! {
        unix => {
            use std::os::unix::fs::MetadataExt;
            fs::metadata(path).ok().map(|file| (file.dev(), file.ino()))
        }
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
        unix => {
            use std::os::unix::fs::MetadataExt;
            file.metadata().map(|file| (file.dev(), file.ino()))
        }
        windows => {
            let file = winapi_util::file::information(file)?;
            Ok((file.volume_serial_number(), file.file_index()))
        }
        _ => file.metadata().and(Err(io::ErrorKind::Unsupported.into())),
    }
}

/// The [`identity`] where the metadata holds it, and zero elsewhere.
pub(crate) fn inode(metadata: &fs::Metadata) -> u64 {
    #[cfg(unix)]
    return std::os::unix::fs::MetadataExt::ino(metadata);
    #[cfg(not(unix))]
    {
        let _ = metadata;
        0
    }
}

/// When something last changed. On Unix this is the time that `rsync` and `tar` cannot set back.
pub(crate) fn last_change(metadata: &fs::Metadata) -> Option<SystemTime> {
    #[cfg(unix)]
    {
        use std::os::unix::fs::MetadataExt;
        if let (Ok(seconds @ 1..), Ok(nanos)) =
            (metadata.ctime().try_into(), metadata.ctime_nsec().try_into())
        {
            return SystemTime::UNIX_EPOCH.checked_add(Duration::new(seconds, nanos));
        }
    }
    metadata.modified().ok()
}

/// Whether the file system's clock has moved on since `modified`. Until then, a second change
/// can leave the same time behind.
pub(crate) fn is_settled(modified: SystemTime) -> bool {
    let whole_seconds =
        modified.duration_since(SystemTime::UNIX_EPOCH).is_ok_and(|age| age.subsec_nanos() == 0);
    // FAT counts in steps of two seconds; finer file systems follow a timer tick of up to 16 ms.
    let tick = Duration::from_millis(if whole_seconds { 2000 } else { 20 });
    SystemTime::now().duration_since(modified).unwrap_or_else(|ahead| ahead.duration()) > tick
}
