//! What the cache remembers of the last build of a project to an output.
//!
//! It is one entry, with a line of JSON for the build and one for each file. A file that is still as
//! its line says is copied from the last pack, so a rebuild opens none of that file's own entries.

use std::borrow::Cow;
use std::collections::BTreeSet;

use foldhash::{HashMap, HashSet};
use serde::{Deserialize, Serialize};
use sutler::Result;
use sutler::vfs::Path;

use super::cache::Cache;
use super::outputs::Written;
use super::pipeline::{Origin, PackFile, Pipeline, Record};
use super::{Report, forms};
use crate::inventory::Item;
use crate::parallel;

pub(super) struct LastBuild {
    pub(super) summary: Summary,
    /// The whole entry.
    lines: Vec<u8>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Summary {
    /// A hash of the versions, the rules and the keys. The files' lines hold only while it does.
    pub(super) setup: String,
    /// A hash of all that the build went by.
    pub(super) fingerprint: String,
    pub(super) packs: Vec<Written>,
    /// Without its forms, which the files' records have.
    pub(super) report: Report,
}

/// One file of a build.
#[derive(Serialize, Deserialize)]
pub(super) struct KnownFile<'a> {
    #[serde(borrow)]
    path: Cow<'a, str>,
    /// That of its source. It has none if the next build must not go by this line.
    hash: Option<&'a str>,
    #[serde(borrow)]
    kind: Cow<'a, str>,
    /// How other files used it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    uses: Option<Cow<'a, BTreeSet<String>>>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pack: Option<Cow<'a, str>>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    group: Option<Cow<'a, str>>,
    /// If it is, no pack has it.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    is_absorbed: bool,
    record: Cow<'a, Box<Record>>,
}

impl LastBuild {
    pub(super) fn load(key: &str, cache: &Cache) -> Option<Self> {
        let lines = cache.load_bytes(key)?;
        let end = memchr::memchr(b'\n', &lines)?;
        Some(Self { summary: serde_json::from_slice(&lines[..end]).ok()?, lines })
    }

    /// `files` are [their lines](encode_files).
    pub(super) fn store(key: &str, summary: &Summary, files: &[u8], cache: &Cache) -> Result<()> {
        let first = serde_json::to_vec(summary).unwrap_or_default();
        cache.store_bytes(key, &[&first, b"\n", files])
    }

    /// In order of their paths.
    pub(super) fn files(&self, threads: usize) -> Option<Vec<KnownFile<'_>>> {
        let ends = Vec::from_iter(memchr::memchr_iter(b'\n', &self.lines));
        parallel::map_quick(threads, ends.array_windows(), |&[start, end]| {
            serde_json::from_str(str::from_utf8(&self.lines[start..end]).ok()?).ok()
        })
        .collect()
    }

    /// The report of a build that has nothing to do.
    pub(super) fn report(&self, threads: usize) -> Option<Report> {
        let packed = self.files(threads)?.into_iter().filter(|file| !file.is_absorbed);
        let forms = forms::of_records(packed.map(|file| *file.record.into_owned()));
        let last = self.summary.report.clone();
        Some(Report { cooked: 0, reused: last.cooked + last.reused, forms, ..last })
    }
}

impl KnownFile<'_> {
    /// It as a file for the packs, if nothing that it was made from has changed.
    pub(super) fn reuse(self, item: &Item, pipeline: &Pipeline) -> Option<PackFile> {
        let path = item.path();
        let (hash, size) = pipeline.sources.hash_and_size(path)?;
        let is_unchanged = self.hash == Some(hash.to_hex().as_str())
            && self.kind == item.kind
            && self.uses.as_deref() == pipeline.uses.get(path.as_str())
            && pipeline.has_same_inputs(&self.record);
        is_unchanged.then(|| PackFile {
            path: path.clone(),
            source: Some((item.file.clone(), size)),
            kind: item.kind,
            pack: self.pack.map(Cow::into_owned),
            group: self.group.map(Cow::into_owned),
            record: self.record.into_owned(),
            origin: if self.is_absorbed { Origin::LastRecord } else { Origin::LastPack },
            is_reusable: true,
            failure: None,
        })
    }
}

/// Each item, with the file that has its path in the same spelling. Both are in order of their paths.
pub(super) fn pair<'i, 'k>(
    items: impl IntoIterator<Item = &'i Item>,
    known: Vec<KnownFile<'k>>,
) -> impl Iterator<Item = (&'i Item, Option<KnownFile<'k>>)> {
    let mut known = known.into_iter().peekable();
    items.into_iter().map(move |item| {
        let is_same = |file: &KnownFile<'_>| file.path == item.path().as_str();
        let is_gone = |file: &KnownFile<'_>| {
            !is_same(file) && Path::new(&file.path).is_ok_and(|path| path <= *item.path())
        };
        while known.next_if(is_gone).is_some() {}
        (item, known.next_if(is_same))
    })
}

/// The lines of a build's files.
pub(super) fn encode_files(
    packed: &[PackFile],
    absorbed: &[(PackFile, String)],
    pipeline: &Pipeline,
) -> Vec<u8> {
    let mut files = Vec::from_iter(packed.iter().map(|file| (file, false)));
    if !absorbed.is_empty() {
        files.extend(absorbed.iter().map(|(file, _)| (file, true)));
        files.sort_by_key(|(file, _)| &file.path);
    }
    let (mixed, mut lines) = (stored_in_two_ways(packed, pipeline), Vec::new());
    for (file, is_absorbed) in files {
        let hash = pipeline.sources.hash_of(&file.path);
        let hash = hash.filter(|hash| file.is_reusable && !mixed.contains(hash));
        let hash = hash.map(|hash| hash.to_hex());
        let line = KnownFile {
            path: file.path.as_str().into(),
            hash: hash.as_deref(),
            kind: file.kind.into(),
            uses: pipeline.uses.get(file.path.as_str()).map(Cow::Borrowed),
            pack: file.pack.as_deref().map(Cow::Borrowed),
            group: file.group.as_deref().map(Cow::Borrowed),
            is_absorbed,
            record: Cow::Borrowed(&file.record),
        };
        _ = serde_json::to_writer(&mut lines, &line);
        lines.push(b'\n');
    }
    lines
}

/// The hashes of uncooked files that have equal bytes and unequal entries, as a texture and a copy
/// under another extension do. A pack has only the first one's blocks, which the others would not
/// get in a clean build once that has gone.
fn stored_in_two_ways(files: &[PackFile], pipeline: &Pipeline) -> HashSet<blake3::Hash> {
    let (mut entries, mut mixed) = (HashMap::default(), HashSet::default());
    for file in files.iter().filter(|file| !file.record.has_variants) {
        if let Some(hash) = pipeline.sources.hash_of(&file.path)
            && entries.insert(hash, &file.record.entry).is_some_and(|it| *it != file.record.entry)
        {
            mixed.insert(hash);
        }
    }
    mixed
}
