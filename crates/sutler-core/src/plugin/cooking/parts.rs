//! A cooked form whose parts are read only as they are needed.

use std::ops::Range;

use sutler_vfs::{Buffer, File};

use crate::error::{Result, malformed};
use crate::plugin::Context;

/// The bytes that [`Cook::cook`](super::Cook::cook) gave. Its end is in memory, and the rest is read
/// when asked for. An asset can keep this, for the loads of other assets to read from.
#[derive(Clone, Default)]
pub struct CookedParts {
    /// Where the bytes before `end` are, if there are any.
    file: Option<File>,
    /// Whether that is a shared file, whose name has its hash and which so is no input of a load.
    is_linked: bool,
    end_offset: u64,
    end: Buffer,
}

impl CookedParts {
    pub(super) fn new(file: File, is_linked: bool, end_offset: u64, end: Buffer) -> Self {
        Self { file: Some(file), is_linked, end_offset, end }
    }

    /// The size of the whole, in bytes.
    pub fn size(&self) -> u64 {
        self.end_offset + self.end.len() as u64
    }

    /// The bytes of it that are in memory.
    pub fn memory_size(&self) -> usize {
        self.end.len()
    }

    /// Reads a part, which is checked as any read is. With a slow library each call can make the
    /// load start again, so join neighbouring parts into one.
    pub fn read(&self, range: Range<u64>, context: &mut Context<'_>) -> Result<Buffer> {
        if range.start > range.end || range.end > self.size() {
            return Err(malformed());
        }
        if let Some(start) = range.start.checked_sub(self.end_offset) {
            return Ok(self.end.slice(start as usize..(range.end - self.end_offset) as usize));
        }
        let part = self.file.as_ref().and_then(|file| file.slice(range));
        let count = context.usage.files.len();
        let content = context.read_afresh(part.ok_or_else(malformed)?)?;
        // An error names the load's file only if that is listed once.
        let is_listed = matches!(&context.usage.files[..], [.., (file, old), (again, new)] if (file.path(), old) == (again.path(), new));
        if self.is_linked || is_listed {
            context.usage.files.truncate(count);
        }
        Ok(content)
    }
}

impl From<Buffer> for CookedParts {
    fn from(whole: Buffer) -> Self {
        Self { end: whole, ..Self::default() }
    }
}

impl std::fmt::Debug for CookedParts {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("CookedParts").field("size", &self.size()).finish_non_exhaustive()
    }
}
