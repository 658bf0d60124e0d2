//! A cooked form whose parts are read only as they are needed.

use std::ops::Range;

use sutler_vfs::{Buffer, File};

use crate::cache::Fingerprint;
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
    /// load start again, so ask for [all that are known](Self::read_all) at once.
    pub fn read(&self, range: Range<u64>, context: &mut Context<'_>) -> Result<Buffer> {
        match self.in_memory(&range) {
            Some(content) => Ok(content),
            None => Ok(self.read_all(&[range], context)?.pop().unwrap_or_default()),
        }
    }

    /// Reads several parts, and gives them in the same order. A slow library is asked for them all
    /// before the load waits. Each is one read, so join those that touch.
    pub fn read_all(
        &self,
        ranges: &[Range<u64>],
        context: &mut Context<'_>,
    ) -> Result<Vec<Buffer>> {
        if !ranges.iter().all(|range| self.has(range)) {
            return Err(malformed());
        }
        let unread = ranges.iter().filter(|range| self.in_memory(range).is_none());
        let mut read = self.read_from_file(&Vec::from_iter(unread.cloned()), context)?.into_iter();
        let content = |range| self.in_memory(range).or_else(|| read.next()).ok_or_else(malformed);
        ranges.iter().map(content).collect()
    }

    fn has(&self, range: &Range<u64>) -> bool {
        range.start <= range.end && range.end <= self.size()
    }

    /// The bytes of a range that needs no read.
    fn in_memory(&self, range: &Range<u64>) -> Option<Buffer> {
        if !self.has(range) {
            return None;
        }
        if range.is_empty() {
            return Some(Buffer::default());
        }
        let start = range.start.checked_sub(self.end_offset)?;
        Some(self.end.slice(start as usize..(range.end - self.end_offset) as usize))
    }

    fn read_from_file(
        &self,
        ranges: &[Range<u64>],
        context: &mut Context<'_>,
    ) -> Result<Vec<Buffer>> {
        let Some(file) = self.file.as_ref().filter(|_| !ranges.is_empty()) else {
            return Ok(Vec::new());
        };
        // Only a variant with a digest is read in parts.
        let version = Fingerprint::of_digest(file).ok_or_else(malformed)?;
        // An error names the load's file only if that is listed once.
        let last = context.usage.files.last();
        let is_listed = last.is_some_and(|(own, old)| (own.path(), *old) == (file.path(), version));
        if !self.is_linked && !is_listed {
            context.usage.files.push((file.clone(), version));
        }
        context.read_variant_ranges(file, version, ranges)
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
