//! How many bytes a cache holds, so that a build need not measure every entry to know that all fit.
//!
//! The count is a file of 64-bit numbers to add up. Each writer appends its change before it makes
//! it, so builds can share the file, and one that is killed leaves the count too high and not too low.

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};

use sutler::vfs::disk::AtomicFile;

/// More than any cache's size, and far from overflowing.
const UNKNOWN: i64 = 1 << 56;

pub(super) struct Usage {
    path: PathBuf,
    /// There is none until the cache has been measured.
    file: Option<fs::File>,
}

impl Usage {
    pub(super) const NAME: &str = "usage";

    pub(super) fn open(entries: &Path) -> Self {
        let path = entries.join(Self::NAME);
        Self { file: fs::File::options().append(true).open(&path).ok(), path }
    }

    pub(super) fn add(&self, bytes: i64) {
        if let Some(mut file) = self.file.as_ref()
            && file.write_all(&bytes.to_le_bytes()).is_err()
        {
            _ = fs::remove_file(&self.path);
        }
    }

    /// Has the next trim measure the cache.
    pub(super) fn forget(&self) {
        self.add(UNKNOWN);
    }

    pub(super) fn total(&self) -> Option<u64> {
        let bytes = fs::read(&self.path).ok()?;
        let (changes @ [_, ..], []) = bytes.as_chunks() else { return None };
        let mut changes = changes.iter().copied().map(i64::from_le_bytes);
        let total = changes.try_fold(0, i64::checked_add).filter(|total| *total < UNKNOWN / 2);
        total?.try_into().ok()
    }

    /// Starts the count again. No other build may have the cache open.
    pub(super) fn set(&self, total: u64) {
        _ = AtomicFile::create(&self.path).and_then(|mut file| {
            file.write_all(&total.to_le_bytes())?;
            file.commit()
        });
    }
}
