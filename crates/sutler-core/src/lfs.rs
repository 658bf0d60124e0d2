//! What a clone has in place of a large file until Git LFS has fetched it.

use crate::error::{Error, Result};

/// Fails for a Git LFS pointer, with the remedy. `start` is a file's first 12 bytes or more.
pub fn refuse_pointer(start: &[u8]) -> Result<()> {
    if start.starts_with(b"version http") {
        let error = Error::invalid("the file is a Git LFS pointer");
        return Err(error.with_remedy("run `git lfs pull`"));
    }
    Ok(())
}
