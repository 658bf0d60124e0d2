//! Makes what was written survive a power cut, as far as the file system is able to.
//!
//! On macOS the standard library asks for `F_FULLFSYNC`, which an SMB share refuses although a plain
//! `fsync` works there.

use std::fs::File;
use std::io;
use std::path::Path as OsPath;

/// Syncs a file's content and metadata.
pub(crate) fn sync_all(file: &File) -> io::Result<()> {
    or_weaker(file.sync_all(), || fsync(file))
}

/// Syncs a file's content, and the metadata that is needed to read it.
#[cfg(feature = "store")]
pub(crate) fn sync_data(file: &File) -> io::Result<()> {
    or_weaker(file.sync_data(), || fsync(file))
}

/// Makes the names in a directory survive a power cut. Windows has no way, and no need, to ask.
pub(crate) fn sync_directory(directory: &OsPath) -> io::Result<()> {
    if cfg!(unix) { sync_all(&File::open(directory)?) } else { Ok(()) }
}

/// A file system that has no sync at all offers nothing to wait for, so that is no failure.
fn or_weaker(outcome: io::Result<()>, weaker: impl FnOnce() -> io::Result<()>) -> io::Result<()> {
    match outcome {
        Err(error) if is_unsupported(&error) => match weaker() {
            Err(error) if is_unsupported(&error) => Ok(()),
            outcome => outcome,
        },
        outcome => outcome,
    }
}

#[cfg(unix)]
fn is_unsupported(error: &io::Error) -> bool {
    let codes = [libc::ENOTSUP, libc::EOPNOTSUPP, libc::ENOTTY, libc::EINVAL];
    error.raw_os_error().is_some_and(|code| codes.contains(&code))
}

#[cfg(not(unix))]
fn is_unsupported(_: &io::Error) -> bool {
    false
}

#[cfg(unix)]
#[allow(unsafe_code)]
fn fsync(file: &File) -> io::Result<()> {
    // SAFETY: the call touches no memory, and `file` keeps the descriptor open.
    match unsafe { libc::fsync(std::os::fd::AsRawFd::as_raw_fd(file)) } {
        0 => Ok(()),
        _ => Err(io::Error::last_os_error()),
    }
}

#[cfg(not(unix))]
fn fsync(file: &File) -> io::Result<()> {
    file.sync_all()
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    fn fails(code: i32) -> io::Result<()> {
        Err(io::Error::from_raw_os_error(code))
    }

    #[test]
    fn only_a_sync_that_is_not_supported_falls_back_and_a_real_failure_is_kept() {
        let code = |outcome: io::Result<()>| outcome.err().and_then(|error| error.raw_os_error());
        assert_eq!(code(or_weaker(fails(libc::ENOTSUP), || Ok(()))), None);
        assert_eq!(code(or_weaker(fails(libc::ENOTSUP), || fails(libc::ENOTSUP))), None);
        assert_eq!(code(or_weaker(fails(libc::ENOTSUP), || fails(libc::EIO))), Some(libc::EIO));
        assert_eq!(code(or_weaker(fails(libc::ENOSPC), || Ok(()))), Some(libc::ENOSPC));
    }
}
