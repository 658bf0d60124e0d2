//! Works out what a transaction makes of the index, before anything is written.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::ops::ControlFlow;

use super::format::encode_fields;
use super::precompressed::PrecompressedFile;
use super::record::{AUTHOR, Key, Kind, ORIGINAL_NAME, Record, VERSION};
use super::snapshot::Snapshot;
use super::stored_records::StoredRecords;
use crate::library::is_reserved;
use crate::library::transaction::{Action, Content, Step};
use crate::path::split_last;
use crate::tree::origin::ORIGIN;
use crate::tree::placement::{PROTECT, protected_globs};
use crate::{Counts, Error, ErrorKind, Fields, InFile, Path, Result, Transaction};

const MAX_FIELDS_LEN: usize = 64 << 10;
const MAX_CONFIGURATION_LEN: usize = 1 << 20;
/// The version of a library that was given none.
pub(crate) const FIRST_VERSION: u64 = 1;

pub(super) struct PlannedRecord<'a> {
    pub(super) record: Record,
    /// What is still to be stored, and the number of its step: content is stored in that order.
    /// Until then, the record has the size that it is expected to have.
    pub(super) content: Option<(usize, &'a Content)>,
}

pub(super) struct Plan<'a> {
    base: Option<&'a Snapshot>,
    library: &'a str,
    /// What each key will hold.
    pub(super) changes: BTreeMap<Key, Option<PlannedRecord<'a>>>,
    /// What those keys held.
    pub(super) old: Vec<Record>,
    pub(super) configuration: Fields,
}

impl<'a> Plan<'a> {
    /// A plan that fills an empty library with records that are complete.
    pub(super) fn of_records(records: Vec<Record>, configuration: Fields) -> Self {
        let change = |record: Record| (record.key(), Some(PlannedRecord { record, content: None }));
        let changes = records.into_iter().map(change).collect();
        Self { base: None, library: "", changes, old: Vec::new(), configuration }
    }

    pub(super) fn new(
        base: Option<&'a Snapshot>,
        library: &'a str,
        transaction: &'a Transaction,
    ) -> Result<Self> {
        let configuration = base.map(|base| base.root.configuration.clone()).unwrap_or_default();
        let mut plan = Self { base, library, ..Self::of_records(Vec::new(), configuration) };
        for (key, value) in &transaction.configuration {
            let value = match key.trim() {
                VERSION => &parse_version(value)?.to_string(),
                PROTECT => {
                    for glob in protected_globs(value) {
                        glob?;
                    }
                    value
                }
                _ => value,
            };
            set(&mut plan.configuration, unreserved(key)?, value)?;
        }
        if let Some(origin) = &transaction.origin {
            plan.configuration.insert(ORIGIN.into(), origin.text());
        }
        let usual = library_version(&plan.configuration);
        if let Some(version) = transaction.version {
            parse_version(&version.to_string())?;
        }
        let mut highest = usual;
        let steps = transaction.steps()?;
        let mut stored = StoredRecords::new(steps.len());
        for (number, step) in steps.iter().enumerate() {
            let version = match &step.action {
                Action::Put(content @ Content::Stored(from)) => {
                    let record = stored.take(from, &step.path).in_file(&step.path)?;
                    let version = transaction.version.unwrap_or(usual);
                    let record = Record { version, ..record };
                    let planned = PlannedRecord { record, content: Some((number, content)) };
                    plan.put(planned).map(|()| version)
                }
                _ => plan.take_step(number, step, transaction, usual),
            };
            highest = highest.max(version.in_file(&step.path)?);
        }
        plan.configuration.insert(VERSION.into(), highest.to_string());
        if encode_fields(&plan.configuration).len() > MAX_CONFIGURATION_LEN {
            return Err(Error::too_large("a configuration can hold at most 1 MiB"));
        }
        plan.mend_folders()?;
        plan.check_clashes()?;
        Ok(plan)
    }

    pub(super) fn records(&self) -> impl Iterator<Item = &Record> {
        self.changes.values().flatten().map(|planned| &planned.record)
    }

    /// How many entries the library will have.
    pub(super) fn counts(&self) -> Counts {
        let before = self.base.map(|base| base.root.counts).unwrap_or_default();
        let count = |kind, before: u64| {
            let new = self.records().filter(|record| record.kind == kind).count();
            let old = self.old.iter().filter(|record| record.kind == kind).count();
            before.saturating_add(new as u64).saturating_sub(old as u64)
        };
        Counts {
            files: count(Kind::File, before.files),
            deletions: count(Kind::Deletion, before.deletions),
        }
    }

    /// Returns the version that it gave.
    fn take_step(
        &mut self,
        number: usize,
        Step { path, action }: &'a Step,
        transaction: &Transaction,
        usual: u64,
    ) -> Result<u64> {
        let old = self.take(path, false)?;
        let is_file = old.as_ref().is_some_and(|old| old.record.kind == Kind::File);
        let raised = old.as_ref().map_or(usual, |old| usual.max(old.record.version));
        let mut version = transaction.version.unwrap_or(raised);
        let kept = old.as_ref().filter(|_| is_file || matches!(action, Action::SetField(..)));
        let mut fields = kept.map(|old| old.record.fields()).unwrap_or_default();
        let fresh =
            |kind, content| PlannedRecord { record: Record::new(path.clone(), kind), content };
        let mut planned = match (action, old) {
            (Action::Put(content), _) => {
                fields.retain(|key, _| !is_reserved(key));
                let size = match content {
                    Content::Copy(file) | Content::Loaded(file, _) => {
                        let stored = file.stored();
                        fields.insert(ORIGINAL_NAME.into(), file.path().to_string());
                        fields.extend(stored.fields()?);
                        version = transaction.version.or(file.version()).unwrap_or(version);
                        match content {
                            Content::Loaded(_, bytes) => bytes.len() as u64,
                            _ => stored.size()?,
                        }
                    }
                    Content::Disk(file) => {
                        let name = file.file_name().unwrap_or_default().to_string_lossy();
                        fields.insert(ORIGINAL_NAME.into(), name.into());
                        fs::metadata(file).in_file(file.display())?.len()
                    }
                    Content::Precompressed(file) => {
                        let precompressed = PrecompressedFile::new(file)?;
                        fields.extend(precompressed.fields);
                        precompressed.size
                    }
                    Content::Bytes(bytes) => bytes.len() as u64,
                    Content::Stored(_) => unreachable!("its record is taken as it is"),
                };
                let mut planned = fresh(Kind::File, Some((number, content)));
                planned.record.blob.size = size;
                planned
            }
            (Action::PutDeletion, _) => {
                fields.clear();
                fresh(Kind::Deletion, None)
            }
            (Action::Remove, Some(_)) => return Ok(0),
            (Action::RenameTo(to), Some(mut old)) if is_file => {
                self.take(to, false)?;
                old.record.path = to.clone();
                old
            }
            (Action::SetField(key, value), Some(old)) => {
                version = old.record.version;
                match key.trim() {
                    VERSION => version = parse_version(value)?,
                    _ => set(&mut fields, unreserved(key)?, value)?,
                }
                old
            }
            _ => return Err(Error::missing_from(self.library)),
        };
        if let (Action::Put(_) | Action::PutDeletion, Some(author)) = (action, &transaction.author)
        {
            set(&mut fields, AUTHOR, author)?;
        }
        fields.retain(|key, value| key != ORIGINAL_NAME || value != planned.record.path.as_str());
        (planned.record.version, planned.record.fields) = (version, encode_fields(&fields).into());
        if planned.record.fields.len() > MAX_FIELDS_LEN {
            return Err(Error::too_large("a file's fields can hold at most 64 KiB"));
        }
        self.changes.insert(planned.record.key(), Some(planned));
        Ok(version)
    }

    /// Replaces whatever is at the record's path.
    fn put(&mut self, planned: PlannedRecord<'a>) -> Result<()> {
        self.take(&planned.record.path, false)?;
        self.changes.insert(planned.record.key(), Some(planned));
        Ok(())
    }

    /// Takes what is at a path out of the planned index.
    fn take(&mut self, path: &Path, is_folder: bool) -> Result<Option<PlannedRecord<'a>>> {
        let key = Key::new(path, is_folder);
        let planned = match self.changes.insert(key, None) {
            Some(planned) => planned,
            None => {
                let record = self.stored(key)?;
                self.old.extend(record.clone());
                record.map(|record| PlannedRecord { record, content: None })
            }
        };
        if let Some(planned) = &planned {
            check_same(&planned.record.path, path)?;
        }
        Ok(planned)
    }

    fn stored(&self, key: Key) -> Result<Option<Record>> {
        self.base.map_or(Ok(None), |base| base.get(key))
    }

    fn kind_at(&self, path: &Path, is_folder: bool) -> Result<Option<Kind>> {
        let key = Key::new(path, is_folder);
        let kind = |record: &Record| check_same(&record.path, path).map(|()| record.kind);
        match self.changes.get(&key) {
            Some(planned) => planned.as_ref().map(|planned| kind(&planned.record)).transpose(),
            None => self.stored(key)?.as_ref().map(kind).transpose(),
        }
    }

    /// Has the index list a folder exactly where something is in it.
    fn mend_folders(&mut self) -> Result<()> {
        let firsts = one_in_each_folder(self.records());
        let parents: BTreeSet<_> = firsts.filter_map(Path::parent).collect();
        for parent in parents {
            for folder in std::iter::successors(Some(parent), Path::parent) {
                if folder.is_root() || self.kind_at(&folder, true)?.is_some() {
                    break;
                }
                let planned =
                    PlannedRecord { record: Record::new(folder, Kind::Folder), content: None };
                self.changes.insert(planned.record.key(), Some(planned));
            }
        }
        // A folder sorts before what is in it, so the last is the innermost.
        let mut left: BTreeSet<_> = self.old.iter().filter_map(|old| old.path.parent()).collect();
        while let Some(folder) = left.pop_last().filter(|folder| !folder.is_root()) {
            if !self.any_in(&folder, |_| true) {
                self.take(&folder, true)?;
                left.extend(folder.parent());
            }
        }
        Ok(())
    }

    /// Refuses a file where other files need a folder. Deletions need none.
    fn check_clashes(&self) -> Result<()> {
        let files = || self.records().filter(|new| new.kind == Kind::File);
        // Folders that only new files need are found from those files.
        for Record { path, .. } in files().take_while(|_| self.base.is_some()) {
            if self.kind_at(path, true)?.is_some() && self.holds_a_file(path) {
                return Err(Error::file_and_folder(path));
            }
        }
        let mut folders = foldhash::HashSet::default();
        for path in one_in_each_folder(files()) {
            for folder in path.folders().take_while(|folder| folders.insert(folder.clone())) {
                if self.kind_at(&folder, false)? == Some(Kind::File) {
                    return Err(Error::file_and_folder(folder));
                }
            }
        }
        Ok(())
    }

    fn holds_a_file(&self, folder: &Path) -> bool {
        let mut folders = vec![folder.clone()];
        while let Some(folder) = folders.pop() {
            let is_file = |record: &Record| {
                if record.kind == Kind::Folder {
                    folders.push(record.path.clone());
                }
                record.kind == Kind::File
            };
            if self.any_in(&folder, is_file) {
                return true;
            }
        }
        false
    }

    /// Whether any record that is planned to be directly in `folder` passes a test, or is unreadable.
    fn any_in(&self, folder: &Path, mut test: impl FnMut(&Record) -> bool) -> bool {
        let mut planned = self.changes.range(Key::inside(folder)).flat_map(|(_, planned)| planned);
        let mut is_found = planned.any(|planned| test(&planned.record));
        if let Some(base) = self.base.filter(|_| !is_found) {
            base.scan(Key::inside(folder), |record| {
                is_found =
                    record.map_or(true, |old| !self.changes.contains_key(&old.key()) && test(&old));
                if is_found { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
            });
        }
        is_found
    }
}

/// The paths of records that are in order of their keys, without those in the same folder as the last.
fn one_in_each_folder<'a>(
    records: impl Iterator<Item = &'a Record>,
) -> impl Iterator<Item = &'a Path> {
    let mut last = None;
    records.map(|record| &record.path).filter(move |&path| {
        let folder = split_last(path.as_str()).0;
        last.replace(folder) != Some(folder)
    })
}

pub(crate) fn library_version(configuration: &Fields) -> u64 {
    configuration.get(VERSION).and_then(|version| version.parse().ok()).unwrap_or(FIRST_VERSION)
}

/// A version fits SQLite's signed integers.
fn parse_version(text: &str) -> Result<u64> {
    let version = text.trim().parse::<i64>().ok().and_then(|version| version.try_into().ok());
    let cause = || format!("a version is a whole number from 0 to {}, not {text:?}", i64::MAX);
    version.ok_or_else(|| Error::invalid(cause()))
}

fn unreserved(key: &str) -> Result<&str> {
    let refusal = || Error::refused("keys that start with \"sutler.\" are Sutler's own");
    (!is_reserved(key)).then_some(key).ok_or_else(refusal)
}

fn set(fields: &mut Fields, key: &str, value: &str) -> Result<()> {
    match (key.trim(), value) {
        ("", _) => return Err(Error::invalid("a key cannot be empty")),
        (key, "") => fields.remove(key),
        (key, value) => fields.insert(key.into(), value.into()),
    };
    Ok(())
}

/// Two paths in one folder share a key about once in 2⁶⁴ pairs.
fn check_same(found: &Path, wanted: &Path) -> Result<()> {
    let cause = || format!("its hash is that of \"{found}\" too; rename one of them");
    (found == wanted)
        .then_some(())
        .ok_or_else(|| Error::new(ErrorKind::Ambiguous, cause()).in_file(wanted))
}
