//! Writes files out of sight, so that each can then be moved into place in one step.

use std::fs;
use std::io::{self, Write};
use std::path::{Path as OsPath, PathBuf};

use super::lock::WriteLock;
use super::{UNFINISHED, rename, retry_if_in_use};
use crate::library::transaction::read_piece;
use crate::{Error, Path, Result, Stream};

const PIECE: u64 = 1 << 20;

/// A directory of finished files, which one writer of a folder has at a time. It goes, with what is
/// left in it, when this is dropped.
pub(crate) struct StagingFolder {
    lock: WriteLock,
    count: u64,
    piece: Vec<u8>,
}

/// Which side of a copy failed.
pub(crate) enum Fault {
    Reading(Error),
    Writing(io::Error),
}

impl StagingFolder {
    /// It lies in `root`, as a file can only be moved within one file system.
    pub(crate) fn new(root: &OsPath) -> io::Result<Self> {
        let lock = WriteLock::take(&root.join("sutler-staging"))?;
        fs::create_dir(lock.draft())?;
        Ok(Self { lock, count: 0, piece: Vec::new() })
    }

    /// Copies a stream to a new file here.
    pub(crate) fn write(&mut self, mut stream: Stream, sync: bool) -> Result<PathBuf, Fault> {
        self.count += 1;
        let staged = self.lock.draft().join(self.count.to_string());
        let mut file = fs::File::create_new(&staged).map_err(Fault::Writing)?;
        let mut left = stream.size();
        while left > 0 {
            self.piece.resize(left.min(PIECE) as usize, 0);
            left -= self.piece.len() as u64;
            read_piece(&mut stream, &mut self.piece, left == 0).map_err(Fault::Reading)?;
            file.write_all(&self.piece).map_err(Fault::Writing)?;
        }
        if sync {
            super::sync_all(&file).map_err(Fault::Writing)?;
        }
        Ok(staged)
    }
}

/// Refuses a path that this system would take for something else, such as a drive or a device.
pub(crate) fn check_name(path: &Path) -> Result<()> {
    let is_unfit =
        |name: &str| name.len() > 255 || name.contains('\0') || name.ends_with(UNFINISHED);
    match path.check_portable() {
        Err(objection) if cfg!(windows) => Err(objection),
        _ if path.as_str().split('/').any(is_unfit) => {
            Err(Error::bad_descriptor("a folder cannot hold this name").in_file(path))
        }
        _ => Ok(()),
    }
}

fn copy_durably(from: &OsPath, to: &OsPath) -> io::Result<()> {
    // Windows syncs only through a handle that may write.
    let mut copy = fs::File::create_new(to)?;
    copy.set_permissions(fs::metadata(from)?.permissions())?;
    io::copy(&mut fs::File::open(from)?, &mut copy)?;
    super::sync_all(&copy)
}

/// Moves a file over `to` in one step, even where a link or a mount leads to another disk.
pub(crate) fn move_over(from: &OsPath, to: &OsPath) -> io::Result<()> {
    match rename(from, to) {
        Err(error) if error.kind() == io::ErrorKind::CrossesDevices => {
            let near = WriteLock::take(&to.with_file_name("sutler-moving"))?;
            copy_durably(from, &near.draft())?;
            rename(&near.draft(), to)?;
            retry_if_in_use(|| fs::remove_file(from))
        }
        outcome => outcome,
    }
}
