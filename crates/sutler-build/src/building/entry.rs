//! Makes a file's entry for the packs from its cooked forms, with no more than one of them in memory.

use std::collections::BTreeMap;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::ops::Range;

use sutler::Result;
use sutler::cook::{Benefit, Condition, EncodedVariant, Variant};
use sutler::vfs::packing::{EntryLayout, Part, PrecompressedEntry};
use sutler::vfs::{Compression, Path};
use tempfile::SpooledTempFile;

use super::cache::Cache;
use super::forms::Form;
use super::pipeline::Pipeline;
use crate::inventory::Item;

/// A variant in the spool.
struct Spooled {
    range: Range<u64>,
    /// From the start of the range.
    parts: Vec<Part>,
    /// Whether it is [small as it is](sutler::Cook::cook_compactly).
    is_compact: bool,
    form: Option<Form>,
}

/// A file with its variants, compressed.
pub(super) struct Entry {
    pub(super) bytes: SpooledTempFile,
    pub(super) len: u64,
    pub(super) forms: Vec<Form>,
}

pub(super) struct EntryWriter<'a> {
    path: &'a Path,
    pipeline: &'a Pipeline,
    cache: &'a Cache,
    spool: SpooledTempFile,
    /// None, and then the targets as they came. A load that takes none of them reads the first.
    targets: Vec<Option<&'static str>>,
    /// By the index of the target, and then by name.
    variants: BTreeMap<(usize, String), Spooled>,
    benefit: Option<Benefit>,
}

impl<'a> EntryWriter<'a> {
    pub(super) fn new(path: &'a Path, pipeline: &'a Pipeline) -> Self {
        let cache = &pipeline.cache;
        let (spool, targets, variants) = (cache.spool(), vec![None], BTreeMap::new());
        Self { path, pipeline, cache, spool, targets, variants, benefit: None }
    }

    /// The most that one of its variants gains over the source.
    pub(super) fn benefit(&self) -> Option<Benefit> {
        self.benefit
    }

    /// The form of its first variant, which is that of the source if the variants gain no content.
    pub(super) fn first_form(&self) -> Option<Form> {
        self.variants.values().next()?.form.clone()
    }

    pub(super) fn has_variants(&self) -> bool {
        !self.variants.is_empty()
    }

    /// Adds a variant, which is used only while other files meet these conditions.
    pub(super) fn add(&mut self, variant: Variant, conditions: &[(Path, Condition)]) -> Result<()> {
        if !self.targets.contains(&variant.target()) {
            self.targets.push(variant.target());
        }
        let target = self.targets.iter().take_while(|&&other| other != variant.target()).count();
        let (name, form) = (variant.name().to_owned(), Form::of_variant(self.path, &variant));
        self.benefit = self.benefit.max(Some(variant.benefit()));
        let (plain, compact) = variant.encode(conditions);
        let compact = compact.filter(|it| self.prefers_compact(&plain.bytes, &it.bytes));
        let is_compact = compact.is_some();
        let EncodedVariant { bytes, parts, .. } = compact.unwrap_or(plain);
        let start = self.spool.stream_position().map_err(self.cache.unwritable())?;
        self.spool.write_all(&bytes).map_err(self.cache.unwritable())?;
        let range = start..start + bytes.len() as u64;
        self.variants.insert((target, name), Spooled { range, parts, is_compact, form });
        Ok(())
    }

    /// It goes by estimates, because compressing the plain form in earnest would be most of a build.
    fn prefers_compact(&self, plain: &[u8], compact: &[u8]) -> bool {
        let compression = self.pipeline.compression;
        let plain = compression.quick_len(plain);
        // The slow levels save about a fifth more of pixels than the quick ones do. LZ4 is chosen for
        // speed, which is worth that fifth, and zstd for size.
        match compression {
            Compression::Lz4 => compact.len() as u64 <= plain,
            Compression::Zstd => compression.quick_len(compact) <= plain * 4 / 5,
            _ => false,
        }
    }

    /// A file that a batch step has added has no `item`.
    pub(super) fn encode(mut self, item: Option<&Item>, has_source: bool) -> Result<Entry> {
        let is_compact = !has_source && self.variants.values().all(|variant| variant.is_compact);
        let compression = match self.pipeline.compression {
            Compression::Lz4 if is_compact => Compression::None,
            other => other,
        };
        let (mut ranges, mut parts, mut len) = (Vec::new(), Vec::new(), 0);
        for variant in self.variants.values() {
            parts.extend(variant.parts.iter().map(|part| part.shifted(len)));
            len += variant.range.end - variant.range.start;
            ranges.push(variant.range.clone());
        }
        let source_parts = item.filter(|_| has_source).map(Item::parts).unwrap_or_default();
        parts.extend(source_parts.iter().map(|part| part.shifted(len)));
        let sizes = ranges.iter().map(|range| range.end - range.start);
        let sources = &self.pipeline.sources;
        let digest = item.and_then(|item| sources.hash_of(item.path()));
        let layout = EntryLayout {
            source_digest: digest.unwrap_or_else(|| blake3::hash(&[])).into(),
            source_size: item.map_or(0, |item| sources.size_of(item.path())),
            has_source,
            variants: self.variants.keys().map(|(_, name)| name.as_str()).zip(sizes).collect(),
            parts,
        };
        let source: Box<dyn Read> = match item.filter(|_| has_source) {
            Some(item) => Box::new(item.file.open()?),
            None => Box::new(io::empty()),
        };
        let content = Ranges { spool: &mut self.spool, ranges: ranges.into() }.chain(source);
        let mut encoded = self.cache.spool();
        let stored = PrecompressedEntry::write(&layout, content, compression, &mut encoded)?;
        let len = encoded.stream_position().map_err(self.cache.unwritable())?;
        encoded.rewind().map_err(self.cache.unwritable())?;
        let form = |(variant, stored_bytes): (&Spooled, u64)| {
            Some(Form { stored_bytes, ..variant.form.clone()? })
        };
        let forms = self.variants.values().zip(stored).filter_map(form).collect();
        Ok(Entry { bytes: encoded, len, forms })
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
