//! What any asset tells about itself, whatever its kind.

use std::fmt;
use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::{Acquire, Relaxed};
use std::time::Duration;

use crate::cache::Slot;
use crate::plugin::suggest;
use crate::reload::Print;
use crate::vfs::hash::HashSet;
use crate::vfs::{Mount, Path};
use crate::{AnyKey, AnyValue, Error, ErrorKind, Facts, Picture, Reason, Status};

/// A number that no other asset in the process has. An asset that is unloaded and asked for again
/// gets a new one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct AssetId(u64);

impl AssetId {
    pub(crate) fn after(last: &AtomicU64) -> Self {
        Self(last.fetch_add(1, Relaxed) + 1)
    }

    /// The number, which is never zero.
    pub fn get(self) -> u64 {
        self.0
    }
}

/// A live view of one asset of any kind. It is not a holder.
#[derive(Clone)]
pub struct Info(Arc<dyn Slot>);

impl Info {
    pub(crate) fn new(slot: Arc<dyn Slot>) -> Self {
        Self(slot)
    }

    #[cfg(feature = "inspect")]
    pub(crate) fn slot(&self) -> &Arc<dyn Slot> {
        &self.0
    }

    /// What tells it from every other asset.
    pub fn id(&self) -> AssetId {
        self.0.head().id
    }

    /// The [name](crate::Kind::NAME) of its kind.
    pub fn kind(&self) -> &'static str {
        self.0.head().class.name
    }

    /// Its descriptor, with paths resolved and flags sorted.
    pub fn descriptor(&self) -> &str {
        &self.0.head().descriptor
    }

    /// A key that names it.
    pub fn key(&self) -> AnyKey {
        AnyKey::of(self.0.head())
    }

    /// As [`Asset::revision`](crate::Asset::revision).
    #[inline]
    pub fn revision(&self) -> u32 {
        self.0.head().revision.load(Acquire)
    }

    /// Its value, if it is loaded. This does not count as a use of it.
    pub fn snapshot(&self) -> Option<AnyValue> {
        Some(self.0.value()?.into_any())
    }

    /// As [`Manager::why`](crate::Manager::why).
    pub fn why(&self) -> Vec<Reason> {
        self.0.head().runtime.why(&self.0)
    }

    /// Where it stands now.
    pub fn status(&self) -> Status {
        self.0.head().status()
    }

    /// The [bytes](crate::Kind::memory_size) that it holds: none unless it is loaded.
    pub fn memory_size(&self) -> u64 {
        self.0.head().bytes()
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
        self.0.head().outcome()?.err()
    }

    /// Why its last reload failed, if it still has the value from before that.
    pub fn reload_error(&self) -> Option<Error> {
        let record = self.0.head().record();
        record.error().filter(|_| self.0.address() != 0).cloned()
    }

    /// The other assets that its loader asked for, in order, whether or not they loaded.
    pub fn dependencies(&self) -> Vec<Dependency> {
        let mut seen = HashSet::default();
        let mut dependencies = self.0.head().record().dependencies().to_vec();
        dependencies.retain(|dependency| seen.insert(dependency.clone()));
        dependencies
    }

    /// The files that it, or what it consumed, read or looked for.
    pub fn files(&self) -> Vec<(Path, FileUse)> {
        let inputs = self.0.head().record().inputs(self.descriptor()).into_owned();
        let files = inputs
            .into_iter()
            .filter_map(|input| input.file)
            .filter(|(_, print)| print.setting().is_none() && !print.is_of_a_folder());
        let used = |print| match print {
            Print::ABSENT => FileUse::Missed,
            Print::PRESENT => FileUse::Found,
            _ => FileUse::Read,
        };
        let mut files: Vec<_> = files.map(|(path, print)| (path, used(print))).collect();
        files.sort();
        files
    }

    /// The settings that it, or what it consumed, asked for, each of a file and in order. The key
    /// `custom.` stands for all of the custom keys.
    #[doc(hidden)]
    pub fn settings(&self) -> Vec<(Path, &'static str)> {
        let inputs = self.0.head().record().inputs(self.descriptor()).into_owned();
        let files = inputs.into_iter().filter_map(|input| input.file);
        let schema = &self.0.head().runtime.registry.schema;
        let mut asked: Vec<_> = files
            .filter_map(|(path, print)| Some((path, schema.name_of(print.setting()?))))
            .collect();
        asked.sort();
        asked.dedup();
        asked
    }

    /// The folders that ruled out a guess at one of its references by being there. This is for builds.
    #[doc(hidden)]
    pub fn folders(&self) -> Vec<Path> {
        let inputs = self.0.head().record().inputs(self.descriptor()).into_owned();
        let paths = inputs.into_iter().filter_map(|input| input.file);
        paths.filter(|(_, print)| *print == Print::FOLDER).map(|(path, _)| path).collect()
    }

    /// What its loader found [amiss](crate::Context::warn), and names that it had in the wrong
    /// letter case, whose kind is [`LetterCase`](ErrorKind::LetterCase).
    pub fn warnings(&self) -> Vec<Error> {
        let head = self.0.head();
        let warnings = head.record().details().map(|more| more.warnings.clone());
        // Only now, as the search can take far longer than the load did.
        let with_remedy = |warning: Error| match (warning.kind(), warning.remedy()) {
            (ErrorKind::NotFound, None) => suggest(&head.runtime.tree, warning),
            _ => warning,
        };
        warnings.into_iter().flatten().map(with_remedy).collect()
    }

    /// Whether its loader said that a build must [keep its source](crate::Context::keep_source).
    pub fn keeps_source(&self) -> bool {
        self.0.head().record().details().is_some_and(|more| more.keeps_source)
    }

    /// How long its own loader ran, without the time that it waited for other assets.
    pub fn load_time(&self) -> Duration {
        self.0.head().load_time()
    }

    /// What its kind [says](crate::Kind::describe) about it, if it is loaded. This can be slow.
    pub fn facts(&self) -> Facts {
        self.0.facts()
    }

    /// A [picture](crate::Kind::preview) of it, if it is loaded and its kind has one.
    pub fn preview(&self) -> Option<Picture> {
        self.0.preview()
    }

    fn source(&self) -> Option<(Path, Mount)> {
        self.0.head().record().source(self.descriptor())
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

/// How one asset depends on another.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Relation {
    /// It was [made from](crate::Context::consume) the other, and does not keep it.
    Consumes,
    /// It [keeps](crate::Context::hold) the other loaded.
    Holds,
    /// It only [refers to](crate::Context::refer_to) the other.
    Refers,
}

impl std::fmt::Display for Relation {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.pad(match self {
            Self::Consumes => "consumes",
            Self::Holds => "holds",
            Self::Refers => "refers",
        })
    }
}

/// An asset that another one's loader asked for.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Dependency {
    relation: Relation,
    key: AnyKey,
}

impl Dependency {
    pub(crate) fn new(relation: Relation, key: AnyKey) -> Self {
        Self { relation, key }
    }

    /// How it is depended on.
    pub fn relation(&self) -> Relation {
        self.relation
    }

    /// Its kind and descriptor.
    pub fn key(&self) -> &AnyKey {
        &self.key
    }
}
