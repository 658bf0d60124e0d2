//! What any asset tells about itself, whatever its kind.

use std::fmt;
use std::sync::Arc;

use std::sync::atomic::Ordering::Acquire;
use std::time::Duration;

use sutler_vfs::hash::HashSet;
use sutler_vfs::{Mount, Path};

use crate::cache::{AnyKey, AssetId, Dependency, Fingerprint, Slot, Status};
use crate::error::{Error, ErrorKind};
use crate::facts::{Facts, Picture};
use crate::plugin::Environment;
use crate::plugin::any_asset::AnyValue;
use crate::plugin::kind::functions;
use crate::plugin::reason::{Reason, reasons};
use crate::plugin::search::suggest;

/// A live view of one asset of any kind. It is not a holder.
#[derive(Clone)]
pub struct Info(Arc<Slot>);

impl Info {
    pub(crate) fn new(slot: Arc<Slot>) -> Self {
        Self(slot)
    }

    pub(crate) fn slot(&self) -> &Arc<Slot> {
        &self.0
    }

    /// What tells it from every other asset.
    pub fn id(&self) -> AssetId {
        self.0.id
    }

    /// The [name](crate::Kind::NAME) of its kind.
    pub fn kind(&self) -> &'static str {
        self.0.kind().name
    }

    /// Its descriptor, with paths resolved and flags sorted.
    pub fn descriptor(&self) -> &str {
        &self.0.descriptor
    }

    /// A key that names it.
    pub fn key(&self) -> AnyKey {
        self.0.key()
    }

    /// As [`Asset::revision`](crate::Asset::revision).
    #[inline]
    pub fn revision(&self) -> u32 {
        self.0.revision.load(Acquire)
    }

    /// Its value, if it is loaded. This does not count as a use of it.
    pub fn snapshot(&self) -> Option<AnyValue> {
        Some(self.0.value()?.data)
    }

    /// As [`Manager::why`](crate::Manager::why).
    pub fn why(&self) -> Vec<Reason> {
        reasons(&self.0)
    }

    /// Where it stands now.
    pub fn status(&self) -> Status {
        self.0.status()
    }

    /// The [bytes](crate::Kind::memory_size) that it holds: none unless it is loaded.
    pub fn memory_size(&self) -> u64 {
        self.0.bytes()
    }

    /// The file that it was made from, as its library spells it: the first that it read, or else
    /// that of the first asset it consumed. One that is unloaded, or made from no file, has none.
    pub fn path(&self) -> Option<Path> {
        self.source().map(|(path, _)| path)
    }

    /// The mount that served its [file](Self::path).
    pub fn mount(&self) -> Option<Mount> {
        self.source().map(|(_, mount)| mount)
    }

    /// Why it failed, if it has.
    pub fn error(&self) -> Option<Error> {
        self.0.outcome()?.err()
    }

    /// Why its last reload failed, if it still has the value from before that.
    pub fn reload_error(&self) -> Option<Error> {
        let record = self.0.record();
        record.error().filter(|_| self.0.address() != 0).cloned()
    }

    /// The other assets that its loader asked for, in order, whether or not they loaded.
    pub fn dependencies(&self) -> Vec<Dependency> {
        let mut seen = HashSet::default();
        let mut dependencies = self.0.record().dependencies().to_vec();
        dependencies.retain(|dependency| seen.insert(dependency.clone()));
        dependencies
    }

    /// The files that it, or what it consumed, read or looked for.
    pub fn files(&self) -> Vec<(Path, FileUse)> {
        let inputs = self.0.inputs();
        let files = inputs.into_iter().filter_map(|input| input.file).filter(|(_, fingerprint)| {
            fingerprint.setting().is_none() && !fingerprint.is_of_a_folder()
        });
        let used = |fingerprint| match fingerprint {
            Fingerprint::ABSENT => FileUse::Missed,
            Fingerprint::PRESENT => FileUse::Found,
            _ => FileUse::Read,
        };
        let mut files: Vec<_> =
            files.map(|(path, fingerprint)| (path, used(fingerprint))).collect();
        files.sort();
        files
    }

    /// The settings that it, or what it consumed, asked for, each of a file and in order. The key
    /// `custom.` stands for all of the custom keys.
    #[doc(hidden)]
    pub fn settings(&self) -> Vec<(Path, &'static str)> {
        let inputs = self.0.inputs();
        let files = inputs.into_iter().filter_map(|input| input.file);
        let schema = &Environment::of(self.0.owner()).registry.schema;
        let mut asked: Vec<_> = files
            .filter_map(|(path, fingerprint)| Some((path, schema.name_of(fingerprint.setting()?))))
            .collect();
        asked.sort();
        asked.dedup();
        asked
    }

    /// The folders that ruled out a guess at one of its references by being there. This is for builds.
    #[doc(hidden)]
    pub fn folders(&self) -> Vec<Path> {
        let inputs = self.0.inputs();
        let paths = inputs.into_iter().filter_map(|input| input.file);
        paths
            .filter(|(_, fingerprint)| *fingerprint == Fingerprint::FOLDER)
            .map(|(path, _)| path)
            .collect()
    }

    /// What its loader found [amiss](crate::Context::warn), and names that it had in the wrong
    /// letter case, whose kind is [`LetterCase`](ErrorKind::LetterCase).
    pub fn warnings(&self) -> Vec<Error> {
        let slot = &self.0;
        let warnings = slot.record().details().map(|more| more.warnings.clone());
        // Only now, as the search can take far longer than the load did.
        let with_remedy = |warning: Error| match (warning.kind(), warning.remedy()) {
            (ErrorKind::NotFound, None) => suggest(&Environment::of(slot.owner()).tree, warning),
            _ => warning,
        };
        warnings.into_iter().flatten().map(with_remedy).collect()
    }

    /// Whether its loader said that a build must [keep its source](crate::Context::keep_source).
    pub fn keeps_source(&self) -> bool {
        self.0.record().details().is_some_and(|more| more.keeps_source)
    }

    /// How long its own loader ran, without the time that it waited for other assets.
    pub fn load_time(&self) -> Duration {
        self.0.load_time()
    }

    /// What its kind [says](crate::Kind::describe) about it, if it is loaded. This can be slow.
    pub fn facts(&self) -> Facts {
        let mut facts = Facts::new();
        if let Some(value) = self.0.value() {
            (functions(self.0.kind()).describe)(value, &mut facts);
        }
        facts
    }

    /// A [picture](crate::Kind::preview) of it, if it is loaded and its kind has one.
    pub fn preview(&self) -> Option<Picture> {
        (functions(self.0.kind()).preview)(self.0.value()?)
    }

    fn source(&self) -> Option<(Path, Mount)> {
        self.0.record().source(self.descriptor())
    }
}

impl fmt::Debug for Info {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {:?}: {:?}", self.kind(), self.descriptor(), self.status())
    }
}

/// What a load did with a file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum FileUse {
    /// It looked for it, and there was none.
    Missed,
    /// It found it, and did not read it.
    Found,
    /// It read it.
    Read,
}
