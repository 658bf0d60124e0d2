//! Cooks one file, or finds that the cache has it.

use serde::{Deserialize, Serialize};
use sutler::vfs::{Compression, File, Path};
use sutler::vfs::{ExclusionReason, ShipFilter};
use sutler::{Assets, FileUse, Result, Settings};

use super::cache::{self, Cache};
use super::sources::Sources;
use super::workers::{Job, Workers};
use super::{Uses, estimate, images, job};
use crate::examination::Examination;
use crate::inventory::Item;
use crate::suggestions::Noted;
use crate::{Finding, FindingKind};

/// These are read as the game runs, or only say where a file goes and what is said of it. One that
/// a loader asks for is an input all the same.
const LEFT_TO_THE_GAME: [&str; 8] =
    ["filter", "wrap", "group", "budget", "pack", "used", "rust_type", "allow"];

#[derive(Clone, Copy)]
pub(super) struct Kitchen<'a> {
    pub(super) assets: &'a Assets,
    pub(super) settings: &'a Settings,
    pub(super) cache: &'a Cache,
    pub(super) sources: &'a Sources,
    pub(super) screen: &'a ShipFilter,
    pub(super) workers: &'a Workers<'a>,
    /// Of the cookers and their versions.
    pub(super) salt: &'a str,
    pub(super) compression: Compression,
}

/// What the cache keeps of one file.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct Record {
    /// The other files that it depends on: each one's path, whether it was read, and its state.
    inputs: Vec<(String, bool, String)>,
    /// The settings that it depends on: each one's file, its key and a hash of its value.
    settings: Vec<(String, String, u64)>,
    pub(super) findings: Vec<Noted>,
    pub(super) references: Vec<String>,
    /// How it uses each image that it refers to.
    pub(super) uses: Vec<(String, Uses)>,
    /// Its name and size. A file with none is copied.
    pub(super) parcel: Option<(String, u64)>,
    pub(super) has_variants: bool,
}

/// A file for the packs.
pub(super) struct Cooked {
    pub(super) path: Path,
    /// With its size. An atlas's page has none.
    pub(super) source: Option<(File, u64)>,
    pub(super) kind: &'static str,
    pub(super) pack: Option<String>,
    pub(super) record: Record,
    pub(super) is_reused: bool,
    /// Why there is nothing fit to ship. No rule can allow this.
    pub(super) failure: Option<Finding>,
}

impl Kitchen<'_> {
    /// What a file's entry in the cache goes by, besides its record's inputs.
    pub(super) fn identity(&self, item: &Item) -> String {
        let mut settings = self.settings.all(item.path());
        settings.retain(|key, _| !LEFT_TO_THE_GAME.contains(key));
        let (path, compression) = (item.path(), format!("{:?}", self.compression));
        cache::key(&(
            self.salt,
            compression,
            path.as_str(),
            self.sources.hash_of(path),
            item.key.kind(),
            settings,
        ))
    }

    pub(super) fn is_usable(&self, record: &Record) -> bool {
        let is_same_file = |(path, is_read, state): &(String, bool, String)| {
            Path::new(path).is_ok_and(|path| self.state(&path, *is_read) == *state)
        };
        let is_same_setting = |(path, key, hash): &(String, String, u64)| {
            Path::new(path).is_ok_and(|path| self.settings.hash(&path, key) == *hash)
        };
        record.inputs.iter().all(is_same_file)
            && record.settings.iter().all(is_same_setting)
            && record.parcel.as_ref().is_none_or(|(name, _)| self.cache.has_parcel(name))
    }

    /// Of a file that another depends on. Its `kind` says what a bare name of it is loaded as.
    fn state(&self, path: &Path, is_read: bool) -> String {
        self.sources.state(path, is_read, self.assets.tree())
            + self.settings.get(path, "kind").unwrap_or_default()
    }

    pub(super) fn served(&self, item: &Item, record: Record, is_reused: bool) -> Cooked {
        let (path, pack) =
            (item.path().clone(), self.settings.get(item.path(), "pack").map(str::to_owned));
        let source = Some((item.file.clone(), self.sources.size_of(&path)));
        Cooked { path, source, kind: item.key.kind(), pack, record, is_reused, failure: None }
    }

    fn key(&self, item: &Item, uses: Uses) -> String {
        let uses = images::is_reworked(item.path(), self.settings).then_some(uses);
        cache::key(&(self.identity(item), uses))
    }

    /// What is in either cache for a file, if it is still right.
    pub(super) fn find(&self, item: &Item, uses: Uses) -> Option<Cooked> {
        let (key, unpack) = (self.key(item, uses), |files| self.cache.unpack_parcels(files));
        let record = self.cache.find(&key, |record| self.is_usable(record), unpack)?;
        // It may have been cooked before that file was a key, or while a rule shipped it.
        if self.baked_secret(item, &record).is_some() {
            return None;
        }
        self.share(&key, &record, [&record]);
        Some(self.served(item, record, true))
    }

    /// A cooked form holds what its file includes, and so could ship a secret that is left out.
    fn baked_secret(&self, item: &Item, record: &Record) -> Option<Finding> {
        let read = record.inputs.iter().filter(|(_, is_read, _)| *is_read && record.has_variants);
        let paths = read.filter_map(|(path, ..)| Path::new(path).ok());
        paths.filter(|path| self.sources.hash_of(path).is_none()).find_map(|path| {
            let file = self.assets.tree().file(&path).ok()?;
            let reason = self.screen.check(&file, false).ok()??.reason;
            let remedy = match reason {
                ExclusionReason::OwnSecret => "remove the reference",
                ExclusionReason::Secret => "remove the reference, or ship that file by a rule",
                _ => return None,
            };
            let message = format!("it is made from \"{path}\", which is left out: {reason}");
            Some(Finding::error(item.path(), message, remedy).of_kind(FindingKind::Secret))
        })
    }

    /// Gives the team's cache an entry, which is made of `records`.
    pub(super) fn share<'r>(
        &self,
        key: &str,
        entry: &impl Serialize,
        records: impl IntoIterator<Item = &'r Record>,
    ) {
        let parcels = records.into_iter().flat_map(|record| &record.parcel);
        self.cache.share(
            key,
            entry,
            parcels.map(|(name, _)| (String::new(), self.cache.path(name))),
        );
    }

    /// How a file uses images, without cooking it.
    pub(super) fn image_uses(&self, item: &Item) -> Result<Vec<(String, Uses)>> {
        let examine =
            |job: &Job<'_>| job::examine(item, self, job).map(|(examination, _)| examination);
        let examined = self.workers.run(item.path(), estimate::cooking(item, self), examine)?;
        // The shard that cooks the file says that it does not fit.
        examined.map_or(Ok(Vec::new()), |examination| Ok(self.record(&examination?).uses))
    }

    /// `uses` says how other assets use this image.
    pub(super) fn cook(&self, item: &Item, uses: Uses) -> Result<Cooked> {
        if let Some(found) = self.find(item, uses) {
            return Ok(found);
        }
        let key = self.key(item, uses);
        let cook = |job: &Job<'_>| job::cook(item, uses, self, job);
        let outcome = match self.workers.run(item.path(), estimate::cooking(item, self), cook)? {
            Ok(Ok(outcome)) => outcome,
            Ok(Err(error)) | Err(error) => {
                let failure = Some(Finding::unreadable(&error.in_file(item.path())));
                return Ok(Cooked { failure, ..self.served(item, Record::default(), false) });
            }
        };
        let job::Outcome { examination, encoded, has_variants } = outcome;
        let mut record = Record { has_variants, ..self.record(&examination) };
        if let failure @ Some(_) = self.baked_secret(item, &record) {
            return Ok(Cooked { failure, ..self.served(item, record, false) });
        }
        record.parcel = encoded.map(|encoded| self.cache.keep_parcel(encoded)).transpose()?;
        let is_unchanged = examination
            .inputs
            .keys()
            .chain([item.path()])
            .all(|path| self.sources.check_unchanged(path).is_ok());
        if is_unchanged && !examination.has_failed {
            self.cache.store(&key, &record)?;
            self.share(&key, &record, [&record]);
        }
        Ok(self.served(item, record, false))
    }

    fn record(&self, examination: &Examination) -> Record {
        let input = |(path, &used): (&Path, &FileUse)| {
            let is_read = used == FileUse::Read;
            (path.to_string(), is_read, self.state(path, is_read))
        };
        let setting = |(path, key): &(Path, &str)| {
            (path.to_string(), (*key).to_owned(), self.settings.hash(path, key))
        };
        let uses = examination.uses.iter().filter(|(_, uses)| !uses.is_empty());
        Record {
            inputs: examination.inputs.iter().map(input).collect(),
            settings: examination.settings.iter().map(setting).collect(),
            findings: examination.findings.clone(),
            references: examination.references.iter().map(Path::to_string).collect(),
            uses: uses.map(|(path, &uses)| (path.to_string(), uses)).collect(),
            ..Record::default()
        }
    }
}
