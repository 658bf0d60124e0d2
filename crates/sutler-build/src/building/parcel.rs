//! Makes a file's entry for the packs from its cooked forms, with no more than one of them in memory.

use std::collections::BTreeMap;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::ops::Range;

use sutler::vfs::EntryLayout;
use sutler::vfs::{Compression, File, Path};
use sutler::{Condition, Variant};
use sutler::{Error, Result};
use tempfile::SpooledTempFile;

use super::cache::Cache;
use super::sources::Sources;
use crate::inventory::Item;

/// The file that a parcel stands for.
pub(super) struct Original<'a> {
    pub(super) hash: blake3::Hash,
    pub(super) size: u64,
    /// If its own bytes ship.
    pub(super) kept: Option<&'a File>,
}

impl<'a> Original<'a> {
    pub(super) fn of(item: &'a Item, is_kept: bool, sources: &Sources) -> Result<Self> {
        let hash = sources.hash_of(item.path()).and_then(|hash| blake3::Hash::from_hex(hash).ok());
        Ok(Self {
            hash: hash.map_or_else(|| super::hash(&item.file), Ok)?,
            size: sources.size_of(item.path()),
            kept: is_kept.then_some(&item.file),
        })
    }

    /// For an atlas's page, which has no source.
    pub(super) fn none() -> Self {
        Self { hash: blake3::hash(&[]), size: 0, kept: None }
    }
}

/// Where a variant's forms lie in the spool. The pack compresses the plain one, and the compact
/// one is small as it is.
struct Forms {
    plain: Range<u64>,
    compact: Option<Range<u64>>,
}

pub(super) struct Parcel<'a> {
    cache: &'a Cache,
    spool: SpooledTempFile,
    variants: BTreeMap<String, Forms>,
}

impl<'a> Parcel<'a> {
    pub(super) fn new(cache: &'a Cache) -> Self {
        Self { cache, spool: cache.spool(), variants: BTreeMap::new() }
    }

    pub(super) fn has_variants(&self) -> bool {
        !self.variants.is_empty()
    }

    /// Adds a variant, which is used only while other files meet these conditions.
    pub(super) fn add(
        &mut self,
        mut variant: Variant,
        conditions: &[(Path, Condition)],
    ) -> Result<()> {
        let (name, compact) = (variant.name().to_owned(), variant.take_compact());
        let plain = self.append(&variant.into_bytes(conditions))?;
        let compact = compact.map(|it| self.append(&it.into_bytes(conditions))).transpose()?;
        self.variants.insert(name, Forms { plain, compact });
        Ok(())
    }

    fn append(&mut self, bytes: &[u8]) -> Result<Range<u64>> {
        let start = self.spool.stream_position().map_err(self.cache.unwritable())?;
        self.spool.write_all(bytes).map_err(self.cache.unwritable())?;
        Ok(start..start + bytes.len() as u64)
    }

    /// The parcel's bytes and their number, in whichever form suits the compression.
    pub(super) fn encode(
        mut self,
        original: &Original<'_>,
        compression: Compression,
    ) -> Result<(SpooledTempFile, u64)> {
        let plain = self.encode_form(original, false, compression)?;
        let differ = self.variants.values().any(|forms| forms.compact.is_some());
        let (compression, most) = match compression {
            // LZ4 is chosen for speed, and zstd for size.
            Compression::Lz4 if differ => (Compression::None, plain.1 + plain.1 / 2),
            Compression::Zstd if differ => (compression, plain.1),
            _ => return Ok(plain),
        };
        let compact = self.encode_form(original, true, compression)?;
        Ok(if compact.1 <= most { compact } else { plain })
    }

    fn encode_form(
        &mut self,
        original: &Original<'_>,
        is_compact: bool,
        compression: Compression,
    ) -> Result<(SpooledTempFile, u64)> {
        let range = |forms: &Forms| {
            forms.compact.clone().filter(|_| is_compact).unwrap_or_else(|| forms.plain.clone())
        };
        let ranges: Vec<_> = self.variants.values().map(range).collect();
        let sizes = ranges.iter().map(|range| range.end - range.start);
        let layout = EntryLayout {
            source_digest: original.hash.into(),
            source_size: original.size,
            has_source: original.kept.is_some(),
            variants: self.variants.keys().map(String::as_str).zip(sizes).collect(),
        };
        let source: Box<dyn Read> = match original.kept {
            Some(file) => Box::new(file.open()?),
            None => Box::new(io::empty()),
        };
        let content = Ranges { spool: &mut self.spool, ranges: ranges.into() }.chain(source);
        let mut encoded = self.cache.spool();
        layout.encode(content, compression, &mut encoded)?;
        let size = encoded.stream_position().map_err(self.cache.unwritable())?;
        encoded.rewind().map_err(self.cache.unwritable())?;
        Ok((encoded, size))
    }
}

/// Reads parts of a spool, one after another.
struct Ranges<'a> {
    spool: &'a mut SpooledTempFile,
    ranges: std::collections::VecDeque<Range<u64>>,
}

impl Read for Ranges<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while self.ranges.front().is_some_and(Range::is_empty) {
            self.ranges.pop_front();
        }
        let Some(range) = self.ranges.front_mut() else { return Ok(0) };
        self.spool.seek(SeekFrom::Start(range.start))?;
        let len = Read::by_ref(self.spool).take(range.end - range.start).read(buffer)?;
        range.start += len as u64;
        Ok(len)
    }
}
