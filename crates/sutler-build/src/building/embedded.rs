//! Cooks equal content once, whichever files embed it. The result is a *shared file*, which is named
//! by its hash, and which each of those files links to.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::{Arc, Mutex};

use serde::{Deserialize, Serialize};
use sutler::cook::Embedded;
use sutler::vfs::Path;
use sutler::vfs::packing::shared_path;
use sutler::{AnyKey, Result};

use super::cache;
use super::forms::Form;
use super::pipeline::{PackFile, Pipeline};
use crate::parallel::lock;
use crate::suggestions::PendingFinding;
use crate::{Finding, FindingKind};

/// Half of a BLAKE3 hash, in hex.
const HASH_LEN: usize = 32;
/// Sources that together are smaller are not worth a warning.
const MIN_REPEATED_BYTES: u64 = 1 << 20;

/// The cooked forms of some embedded content, as a file for the packs.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct SharedFile {
    /// That of its [`CookedPart`] in the cache.
    key: String,
    pub(super) hash: String,
    /// The name and size of its precompressed entry in the cache.
    pub(super) entry: (String, u64),
    /// In a file's record, they have the descriptors of that file's part. Elsewhere they have only flags.
    pub(super) forms: Vec<Form>,
    /// In a file's record, whether that file's source ships too.
    pub(super) is_in_source: bool,
}

/// What the cache keeps of one content, for any file that embeds it.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct CookedPart {
    pub(super) file: SharedFile,
    /// The key and the value of each setting that it depends on.
    pub(super) settings: BTreeSet<(String, Option<String>)>,
    pub(super) findings: Vec<PendingFinding>,
    pub(super) keeps_source: bool,
    pub(super) replaces_source: bool,
}

/// Those that this build has found or made, by their keys. Each is locked while that is done.
#[derive(Default)]
pub(super) struct PartCache(Mutex<HashMap<String, Arc<Mutex<Option<CookedPart>>>>>);

impl CookedPart {
    /// Its findings, which name the file that it was cooked from, as those of another.
    pub(super) fn findings_for(&self, file: &Path) -> impl Iterator<Item = PendingFinding> {
        self.findings.iter().cloned().map(move |mut pending| {
            let Finding { path, message, remedy, .. } = &mut pending.finding;
            let first = std::mem::replace(path, file.to_string());
            for text in [message, remedy] {
                *text = text.replace(&first, path);
            }
            pending
        })
    }
}

impl SharedFile {
    pub(super) fn new(
        key: &str,
        embedded: &Embedded,
        entry: (String, u64),
        forms: Vec<Form>,
    ) -> Self {
        // A load can fall back on the source, so the name must stand for that too.
        let hash = cache::key(&(embedded.content.as_ref(), &entry.0))[..HASH_LEN].to_owned();
        Self { key: key.to_owned(), hash, entry, forms, is_in_source: false }
    }

    pub(super) fn path(&self) -> Result<Path> {
        shared_path(&self.hash)
    }

    /// Of its two entries in the cache.
    pub(super) fn entry_names(&self) -> [&String; 2] {
        [&self.key, &self.entry.0]
    }

    /// With its forms named as those of this part.
    pub(super) fn of_part(mut self, part: &AnyKey) -> Self {
        for form in &mut self.forms {
            form.descriptor.insert_str(0, part.as_str());
        }
        self
    }
}

impl PartCache {
    /// Whether either cache still has a file that a record links to.
    pub(super) fn has(&self, file: &SharedFile, pipeline: &Pipeline) -> bool {
        let cell = self.cell(&file.key);
        let mut known = lock(&cell);
        *known = known.take().or_else(|| find(&file.key, pipeline));
        known.as_ref().is_some_and(|part| part.file.hash == file.hash)
    }

    /// What was cooked under this key with the settings of `file`, or else what `cook` gives. Other
    /// jobs wait meanwhile, so `cook` must not wait for memory.
    pub(super) fn get_or_cook(
        &self,
        key: &str,
        file: &Path,
        pipeline: &Pipeline,
        cook: impl FnOnce() -> Result<Option<CookedPart>>,
    ) -> Result<Option<CookedPart>> {
        let cell = self.cell(key);
        let mut known = lock(&cell);
        *known = known.take().or_else(|| find(key, pipeline));
        let is_same = |(key, value): &(String, Option<String>)| {
            pipeline.settings.get(file, key) == value.as_deref()
        };
        if let Some(part) = known.as_ref().filter(|part| part.settings.iter().all(is_same)) {
            return Ok(Some(part.clone()));
        }
        let cooked = cook()?;
        // What was made from a file that has just been saved may be of other content.
        if let Some(part) = &cooked
            && pipeline.sources.check_unchanged(file).is_ok()
        {
            pipeline.cache.store(key, part)?;
            offer(key, part, pipeline);
            *known = Some(part.clone());
        }
        Ok(cooked)
    }

    fn cell(&self, key: &str) -> Arc<Mutex<Option<CookedPart>>> {
        lock(&self.0).entry(key.to_owned()).or_default().clone()
    }
}

fn find(key: &str, pipeline: &Pipeline) -> Option<CookedPart> {
    let cache = &pipeline.cache;
    let is_usable = |part: &CookedPart| cache.has_blob(&part.file.entry.0);
    let part = cache.find(key, is_usable, |files| cache.unpack_blobs(files))?;
    offer(key, &part, pipeline);
    Some(part)
}

/// Gives it to the team's cache.
fn offer(key: &str, part: &CookedPart, pipeline: &Pipeline) {
    let entry = (String::new(), pipeline.cache.path(&part.file.entry.0));
    pipeline.cache.share(key, part, std::iter::once(entry));
}

/// Warns where the sources that ship repeat what a shared file has once.
pub(super) fn find_repeats(files: &[PackFile]) -> Vec<Finding> {
    let mut by_hash = BTreeMap::<_, Vec<_>>::new();
    for file in files {
        let in_source = file.record.shared.iter().filter(|shared| shared.is_in_source);
        for hash in BTreeSet::from_iter(in_source.map(|shared| &shared.hash)) {
            by_hash.entry(hash).or_default().push(file);
        }
    }
    let warning = |users: Vec<&PackFile>| {
        let (first, others) = users.split_first()?;
        let bytes: u64 = others.iter().flat_map(|file| &file.source).map(|(_, size)| size).sum();
        let message = format!(
            "it embeds the same content as {} more files of {bytes} bytes, and each ships a copy \
             of that in its source",
            others.len()
        );
        let remedy = "export that content as a file of its own, or mend what keeps their sources";
        let finding = Finding::warning(&first.path, message, remedy);
        (bytes >= MIN_REPEATED_BYTES).then(|| finding.of_kind(FindingKind::Duplicate))
    };
    by_hash.into_values().filter_map(warning).collect()
}
