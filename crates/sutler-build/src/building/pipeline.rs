//! What the stages of one build share, and the cooking of one file through the cache.

use std::collections::{BTreeSet, HashSet};
use std::hash::BuildHasher;
use std::sync::Arc;

use foldhash::HashMap;
use serde::{Deserialize, Serialize};
use sutler::cook::{Cooker, Tradeoff, Uses};
use sutler::settings::{BuildSettings, CookMode, FileSettings, PackCompression, ProjectSettings};
use sutler::vfs::packing::{ExclusionReason, ShipFilter};
use sutler::vfs::{Compression, File, Path};
use sutler::{Assets, FileUse, Result, Settings};

use super::cache::{self, Cache};
use super::embedded::{PartCache, SharedFile};
use super::forms::Form;
use super::job::{self, Outcome};
use super::sources::Sources;
use super::workers::{Job, Workers};
use crate::inventory::{Inventory, Item};
use crate::scan::Scan;
use crate::suggestions::PendingFinding;
use crate::{Finding, FindingKind, Project};

/// Raised when the same file and settings would cook to other bytes, or give other findings.
const CACHE_VERSION: u32 = 10;
/// The settings by which the build itself decides what a file's entry holds.
const ENTRY_SETTINGS: [&str; 4] = [
    FileSettings::KIND.name(),
    BuildSettings::COOK.name(),
    BuildSettings::KEEP_SOURCE.name(),
    BuildSettings::ALSO_COOK.name(),
];
/// See [`Pipeline::is_worth_storing`].
const MIN_STORED_BYTES: u64 = 1 << 10;

pub(super) struct Pipeline {
    pub(super) assets: Assets,
    pub(super) settings: Arc<Settings>,
    pub(super) cache: Cache,
    pub(super) sources: Sources,
    pub(super) filter: ShipFilter,
    pub(super) workers: Workers,
    /// A hash of the versions of all that cooks, which every key of the cache includes.
    pub(super) versions: String,
    pub(super) compression: Compression,
    /// How the files that were cooked in an earlier stage use each of the others.
    pub(super) uses: UsesByFile,
    pub(super) part_cache: PartCache,
}

#[derive(Default)]
pub(super) struct UsesByFile(HashMap<String, BTreeSet<String>>);

impl UsesByFile {
    /// Each is a file, and one of the ways in which another uses it.
    pub(super) fn add(&mut self, uses: impl IntoIterator<Item = (String, String)>) {
        for (path, usage) in uses {
            self.0.entry(path).or_default().insert(usage);
        }
    }

    pub(super) fn get(&self, file: &str) -> Option<&BTreeSet<String>> {
        self.0.get(file)
    }
}

/// What the cache keeps of one file.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Record {
    /// The other files that it depends on: each one's path, whether it was read, and its state.
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    inputs: BTreeSet<(String, bool, String)>,
    /// The settings that it depends on: each one's file, its key and a hash of its value.
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    settings: BTreeSet<(String, String, u64)>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(super) findings: Vec<PendingFinding>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(super) references: Vec<String>,
    /// Those of its references that it does without, once it is cooked.
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub(super) absorbed: BTreeSet<String>,
    /// Files that it refers to, each with one of the ways in which it uses that.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(super) uses: Vec<(String, String)>,
    /// The name and size of its precompressed entry in the cache. A file with none is copied.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) entry: Option<(String, u64)>,
    pub(super) has_variants: bool,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(super) forms: Vec<Form>,
    /// The files that its entry links to, which go in the same pack.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(super) shared: Vec<SharedFile>,
}

impl Record {
    /// With those of the files that it links to.
    pub(super) fn all_forms(&self) -> impl Iterator<Item = &Form> {
        self.forms.iter().chain(self.shared.iter().flat_map(|file| &file.forms))
    }

    /// The other files that it depends on.
    pub(super) fn input_paths(&self) -> impl Iterator<Item = &str> {
        self.inputs.iter().map(|(path, ..)| path.as_str())
    }

    /// Makes it much smaller, for a use in which the rules are known to be the same.
    pub(super) fn forget_settings(&mut self) {
        self.settings.clear();
    }

    /// Adds what a later job has made of the same file.
    pub(super) fn merge(&mut self, other: Self) {
        self.inputs.extend(other.inputs);
        self.settings.extend(other.settings);
        self.findings.extend(other.findings);
        self.references.extend(other.references);
        self.absorbed.extend(other.absorbed);
        self.uses.extend(other.uses);
        self.forms.extend(other.forms);
        self.shared.extend(other.shared);
        self.entry = other.entry.or(self.entry.take());
        self.has_variants |= other.has_variants;
    }
}

/// A file for the packs.
pub(super) struct PackFile {
    pub(super) path: Path,
    /// With its size. A file that a batch step has added has none.
    pub(super) source: Option<(File, u64)>,
    pub(super) kind: &'static str,
    pub(super) pack: Option<String>,
    pub(super) group: Option<String>,
    pub(super) record: Box<Record>,
    pub(super) origin: Origin,
    /// Whether its record has all that it depends on, so that the next build can go by that.
    pub(super) is_reusable: bool,
    /// Why there is nothing fit to ship. No rule can allow this.
    pub(super) failure: Option<Box<Finding>>,
}

/// Where a [`PackFile`] has come from.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Origin {
    Cooked,
    Cache,
    /// The last build, whose pack has its entry. The cache may not have that any more.
    LastPack,
    /// The last build, which did not pack it. Its entry may be nowhere.
    LastRecord,
}

impl Pipeline {
    /// Hashes the inventory's files, and takes those that must not ship out of it.
    pub(super) fn new(
        project: &Project,
        assets: Assets,
        inventory: &mut Inventory,
        cache: Cache,
        filter: ShipFilter,
        threads: usize,
    ) -> Result<Self> {
        // A file that an earlier build let through may be a copy of this one's key.
        let keys = xxhash_rust::xxh3::Xxh3DefaultBuilder.hash_one(&filter);
        let root = project.root.as_os_str().as_encoded_bytes();
        let key = cache::key(&("hashes", CACHE_VERSION, root, keys));
        let sources = Sources::read(inventory, &cache, &key, &filter, threads)?;
        let settings = assets.settings();
        let versions = cache::key(&(
            CACHE_VERSION,
            env!("CARGO_PKG_VERSION"),
            &project.kinds_version,
            Cooker::new(&assets).versions(),
            settings.project("pack_compression"),
            assets.kinds().collect::<Vec<_>>(),
            assets.tree().pool().limit(),
        ));
        let compression = match settings.of_project::<ProjectSettings>().pack_compression {
            Some(PackCompression::None) => Compression::None,
            Some(PackCompression::Zstd) => Compression::Zstd,
            _ => Compression::Lz4,
        };
        let workers = Workers::new(project, &assets, threads);
        let (uses, part_cache) = Default::default();
        Ok(Self {
            assets,
            settings,
            cache,
            sources,
            filter,
            workers,
            versions,
            compression,
            uses,
            part_cache,
        })
    }

    pub(super) fn cooker(&self) -> Cooker<'_> {
        Cooker::new(&self.assets)
    }

    pub(super) fn uses_of(&self, file: &Path) -> Uses {
        let mut uses = Uses::default();
        uses.by_assets = self.uses.get(file.as_str()).cloned().unwrap_or_default();
        uses.by_rules = self.settings.value(file, BuildSettings::ALSO_COOK).unwrap_or_default();
        let mode = self.settings.value(file, BuildSettings::COOK);
        uses.is_optional = mode == Some(CookMode::Auto);
        uses.may_multiply = mode == Some(CookMode::Always) || self.compression == Compression::None;
        uses.tradeoff = match self.compression {
            Compression::None => Tradeoff::Uncompressed,
            Compression::Zstd => Tradeoff::Small,
            _ => Tradeoff::Fast,
        };
        uses
    }

    /// A file's key in the cache. What its loaders read is checked against its record instead, but
    /// the steps' settings are here too, so that two profiles do not replace each other's entries.
    pub(super) fn key(&self, item: &Item) -> String {
        let path = item.path();
        let mut settings = self.settings.all(path);
        settings.retain(|key, _| ENTRY_SETTINGS.contains(key) || self.cooker().reads_setting(key));
        let uses = self.uses.get(path.as_str()).filter(|_| item.depends_on_uses(&self.settings));
        let hash = self.sources.hash_of(path).map(|hash| hash.to_hex());
        cache::key(&(&self.versions, path.as_str(), hash.as_deref(), item.kind, settings, uses))
    }

    /// The names in the cache of what these were made from, whether or not this build has opened it.
    pub(super) fn entries_in_use(&self, items: &[Item], files: &[PackFile]) -> HashSet<String> {
        let mut names: HashSet<_> = items.iter().map(|item| self.key(item)).collect();
        for PackFile { record, .. } in files {
            names.extend(record.entry.iter().map(|(name, _)| name.clone()));
            names.extend(record.shared.iter().flat_map(SharedFile::entry_names).cloned());
        }
        names
    }

    pub(super) fn is_usable(&self, record: &Record) -> bool {
        self.has_same_inputs(record)
            && record.entry.as_ref().is_none_or(|(name, _)| self.cache.has_blob(name))
            && record.shared.iter().all(|file| self.part_cache.has(file, self))
    }

    /// Whether all that a record was made from, besides what its key has, is as it was.
    pub(super) fn has_same_inputs(&self, record: &Record) -> bool {
        let is_same_file = |(path, is_read, state): &(String, bool, String)| {
            Path::new(path).is_ok_and(|path| self.state(&path, *is_read) == *state)
        };
        let is_same_setting = |(path, key, hash): &(String, String, u64)| {
            Path::new(path).is_ok_and(|path| self.settings.hash(&path, key) == *hash)
        };
        record.inputs.iter().all(is_same_file)
            && record.settings.iter().all(is_same_setting)
            // It may have been cooked before that file was a key, or while a rule shipped it.
            && self.included_secret(record).is_none()
    }

    /// Of a file that another depends on. Its `kind` says what a bare name of it is loaded as.
    fn state(&self, path: &Path, is_read: bool) -> String {
        self.sources.state(path, is_read, self.assets.tree())
            + &self.settings.value(path, FileSettings::KIND).unwrap_or_default()
    }

    pub(super) fn pack_file(&self, item: &Item, record: Record, origin: Origin) -> PackFile {
        let path = item.path().clone();
        PackFile {
            source: Some((item.file.clone(), self.sources.size_of(&path))),
            kind: item.kind,
            pack: self.settings.value(&path, BuildSettings::PACK),
            group: self.settings.value(&path, FileSettings::GROUP),
            failure: self.secret_finding(&path, &record),
            path,
            record: record.into(),
            origin,
            is_reusable: false,
        }
    }

    /// What is in either cache under a file's [key](Self::key), if it is still right.
    pub(super) fn find(&self, item: &Item, key: &str) -> Option<PackFile> {
        let unpack = |files| self.cache.unpack_blobs(files);
        let record = self.cache.find(key, |record| self.is_usable(record), unpack)?;
        self.share(key, &record, [&record]);
        Some(PackFile { is_reusable: true, ..self.pack_file(item, record, Origin::Cache) })
    }

    /// A cooked form holds what its file includes, and so could ship a secret that is left out.
    pub(super) fn included_secret(&self, record: &Record) -> Option<(Path, ExclusionReason)> {
        let read = record.inputs.iter().filter(|(_, is_read, _)| *is_read && record.has_variants);
        let paths = read.filter_map(|(path, ..)| Path::new(path).ok());
        paths.filter(|path| self.sources.hash_of(path).is_none()).find_map(|path| {
            let file = self.assets.tree().file(&path).ok()?;
            let reason = self.filter.check(&file, false).ok()??.reason;
            matches!(reason, ExclusionReason::OwnSecret | ExclusionReason::Secret)
                .then_some((path, reason))
        })
    }

    pub(super) fn secret_finding(&self, file: &Path, record: &Record) -> Option<Box<Finding>> {
        let (secret, reason) = self.included_secret(record)?;
        let remedy = match reason {
            ExclusionReason::OwnSecret => "remove the reference",
            _ => "remove the reference, or ship that file by a rule",
        };
        let message = format!("it is made from \"{secret}\", which is left out: {reason}");
        Some(Finding::error(file, message, remedy).of_kind(FindingKind::Secret).into())
    }

    /// Whether none of the files that a record was made from has been saved during the build.
    pub(super) fn is_unchanged(&self, file: &str, record: &Record) -> bool {
        let paths = record.input_paths().chain([file]);
        paths.flat_map(Path::new).all(|path| self.sources.check_unchanged(&path).is_ok())
    }

    /// Gives the team's cache a value, which is made of `records`.
    pub(super) fn share<'r>(
        &self,
        key: &str,
        value: &impl Serialize,
        records: impl IntoIterator<Item = &'r Record>,
    ) {
        let entries = records.into_iter().flat_map(|record| &record.entry);
        self.cache.share(
            key,
            value,
            entries.map(|(name, _)| (String::new(), self.cache.path(name))),
        );
    }

    /// The memory that loading and cooking a file takes outside a worker's pool. A file that needs
    /// more than the build has is refused, as an allocation on the heap that fails aborts the process.
    pub(super) fn estimate(&self, item: &Item) -> u64 {
        let size = if item.hints.is_raw { 0 } else { self.sources.size_of(item.path()) };
        let known = item.hints.load_memory.and_then(|of| of(&item.file, size));
        // The kind may stream its file, so a guess alone refuses none.
        known.unwrap_or((size * 3).min(self.workers.budget().limit()))
    }

    /// A record of what a file needs and how it uses others, without cooking it.
    pub(super) fn scan(&self, item: &Item) -> Result<Record> {
        let scan = |job: &Job<'_>| job::scan(item, self, job).map(|(scan, _)| scan);
        let scanned = self.workers.run(item.path(), self.estimate(item), scan)?;
        // Whoever cooks the file says that it does not fit.
        scanned.map_or(Ok(Record::default()), |scan| Ok(self.record(&scan?)))
    }

    pub(super) fn cook(&self, item: &Item) -> Result<PackFile> {
        let key = self.key(item);
        if let Some(found) = self.find(item, &key) {
            return Ok(found);
        }
        let cook = |job: &Job<'_>| job::cook(item, self, job);
        let outcome = match self.workers.run(item.path(), self.estimate(item), cook)? {
            Ok(Ok(outcome)) => outcome,
            Ok(Err(error)) | Err(error) => {
                let failure = Some(Finding::unreadable(&error.in_file(item.path())).into());
                let file = self.pack_file(item, Record::default(), Origin::Cooked);
                return Ok(PackFile { failure, ..file });
            }
        };
        let has_failed = outcome.scan.has_failed;
        let mut file = self.pack_file(item, self.keep(outcome)?, Origin::Cooked);
        file.is_reusable = !has_failed
            && file.failure.is_none()
            && self.is_unchanged(file.path.as_str(), &file.record);
        if file.is_reusable && self.is_worth_storing(&file) {
            self.cache.store(&key, &file.record)?;
            self.share(&key, &file.record, [&*file.record]);
        }
        Ok(file)
    }

    /// A small file that is only copied is loaded again sooner than its record is written and read.
    /// With a team's cache, a missing record would cost a request.
    fn is_worth_storing(&self, PackFile { path, record, .. }: &PackFile) -> bool {
        record.entry.is_some()
            || !record.inputs.is_empty()
            || self.sources.size_of(path) >= MIN_STORED_BYTES
            || self.cache.shared.is_some()
    }

    /// Puts a job's entry in the cache, unless it has a secret in it.
    pub(super) fn keep(
        &self,
        Outcome { scan, entry, has_variants, forms, shared }: Outcome,
    ) -> Result<Record> {
        let mut record = Record { has_variants, forms, shared, ..self.record(&scan) };
        if let Some(entry) = entry.filter(|_| self.included_secret(&record).is_none()) {
            record.entry = Some(self.cache.store_blob(entry)?);
        }
        Ok(record)
    }

    fn record(&self, scan: &Scan) -> Record {
        let input = |(path, &used): (&Path, &FileUse)| {
            let is_read = used == FileUse::Read;
            (path.to_string(), is_read, self.state(path, is_read))
        };
        let setting = |(path, key): &(Path, String)| {
            (path.to_string(), key.clone(), self.settings.hash(path, key))
        };
        Record {
            inputs: scan.inputs.iter().map(input).collect(),
            settings: scan.settings.iter().map(setting).collect(),
            findings: scan.findings.clone(),
            references: scan.references.iter().map(Path::to_string).collect(),
            absorbed: scan.absorbed.iter().map(Path::to_string).collect(),
            uses: scan.uses.iter().map(|(path, usage)| (path.to_string(), usage.clone())).collect(),
            ..Record::default()
        }
    }
}
