//! Makes a file's entry for the packs from its cooked forms, with no more than one of them in memory.

use std::collections::BTreeMap;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::ops::Range;

use sutler::Result;
use sutler::cook::{Condition, Variant};
use sutler::vfs::packing::{EntryLayout, PrecompressedEntry};
use sutler::vfs::{Compression, Path};
use tempfile::SpooledTempFile;

use super::cache::Cache;
use super::pipeline::Pipeline;
use crate::inventory::Item;

/// Where a variant's forms lie in the spool. The pack compresses the plain one, and the compact
/// one is small as it is.
struct Forms {
    plain: Range<u64>,
    compact: Option<Range<u64>>,
}

pub(super) struct EntryWriter<'a> {
    pipeline: &'a Pipeline<'a>,
    cache: &'a Cache,
    spool: SpooledTempFile,
    variants: BTreeMap<String, Forms>,
}

impl<'a> EntryWriter<'a> {
    pub(super) fn new(pipeline: &'a Pipeline<'a>) -> Self {
        let cache = pipeline.cache;
        Self { pipeline, cache, spool: cache.spool(), variants: BTreeMap::new() }
    }

    pub(super) fn has_variants(&self) -> bool {
        !self.variants.is_empty()
    }

    /// Adds a variant, which is used only while other files meet these conditions.
    pub(super) fn add(&mut self, variant: Variant, conditions: &[(Path, Condition)]) -> Result<()> {
        let name = variant.name().to_owned();
        let (plain, compact) = variant.encode(conditions);
        let (plain, compact) =
            (self.append(plain)?, compact.map(|it| self.append(it)).transpose()?);
        self.variants.insert(name, Forms { plain, compact });
        Ok(())
    }

    fn append(&mut self, bytes: Vec<u8>) -> Result<Range<u64>> {
        let start = self.spool.stream_position().map_err(self.cache.unwritable())?;
        self.spool.write_all(&bytes).map_err(self.cache.unwritable())?;
        Ok(start..start + bytes.len() as u64)
    }

    /// The entry's bytes and their number, in whichever form suits the compression. A file that a
    /// batch step has added has no `item`.
    pub(super) fn encode(
        mut self,
        item: Option<&Item>,
        has_source: bool,
    ) -> Result<(SpooledTempFile, u64)> {
        let compression = self.pipeline.compression;
        let plain = self.encode_form(item, has_source, false, compression)?;
        let differ = self.variants.values().any(|forms| forms.compact.is_some());
        let (compression, max_len) = match compression {
            // LZ4 is chosen for speed, and zstd for size.
            Compression::Lz4 if differ => (Compression::None, plain.1 + plain.1 / 2),
            Compression::Zstd if differ => (compression, plain.1),
            _ => return Ok(plain),
        };
        let compact = self.encode_form(item, has_source, true, compression)?;
        Ok(if compact.1 <= max_len { compact } else { plain })
    }

    fn encode_form(
        &mut self,
        item: Option<&Item>,
        has_source: bool,
        is_compact: bool,
        compression: Compression,
    ) -> Result<(SpooledTempFile, u64)> {
        let range = |forms: &Forms| {
            forms.compact.clone().filter(|_| is_compact).unwrap_or_else(|| forms.plain.clone())
        };
        let ranges: Vec<_> = self.variants.values().map(range).collect();
        let sizes = ranges.iter().map(|range| range.end - range.start);
        let sources = self.pipeline.sources;
        let digest = item.and_then(|item| sources.digest_of(item.path()));
        let layout = EntryLayout {
            source_digest: digest.unwrap_or_else(|| blake3::hash(&[])).into(),
            source_size: item.map_or(0, |item| sources.size_of(item.path())),
            has_source,
            variants: self.variants.keys().map(String::as_str).zip(sizes).collect(),
        };
        let source: Box<dyn Read> = match item.filter(|_| has_source) {
            Some(item) => Box::new(item.file.open()?),
            None => Box::new(io::empty()),
        };
        let content = Ranges { spool: &mut self.spool, ranges: ranges.into() }.chain(source);
        let mut encoded = self.cache.spool();
        PrecompressedEntry::write(&layout, content, compression, &mut encoded)?;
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
