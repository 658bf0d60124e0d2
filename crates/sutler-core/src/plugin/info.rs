//! What any asset tells about itself, whatever its kind.

use std::fmt;
use std::sync::Arc;
use std::sync::atomic::Ordering::Acquire;
use std::time::Duration;

use sutler_vfs::hash::HashSet;
use sutler_vfs::{Mount, Path};

use super::kind::functions;
use super::reason::reasons;
use super::search::suggest;
use super::{AnyValue, Environment, Reason};
use crate::cache::{AnyKey, AssetId, ContentId, Dependency, Fingerprint, Relation, Slot, Status};
use crate::error::{Error, ErrorKind};
use crate::facts::{Facts, Picture};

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

    /// For the C API: while this gives the same number, no asset has a new revision. It is `None`
    /// during a change, and never `u64::MAX`. It misses what another copy of this crate updates.
    #[doc(hidden)]
    #[inline]
    pub fn revision_stamp() -> Option<u64> {
        crate::cache::revision_stamp::current()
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

    /// What its value is known by, if that is [deduplicated](crate::Context::deduplicate). Assets
    /// with equal ids have one value, so an engine can draw them with one object.
    pub fn content_id(&self) -> Option<ContentId> {
        self.0.record().content_id(self.0.address())
    }

    /// The parts of its [memory](Self::memory_size) that are deduplicated, each with its size. A
    /// sum over several assets should count each id once.
    pub fn deduplicated_memory(&self) -> Vec<(ContentId, u64)> {
        self.0.record().deduplicated().iter().map(|it| (it.id.clone(), it.bytes)).collect()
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

    /// All that its load, and the loads of what it consumed, read or looked for. A change to any of
    /// it reloads the asset in a game, and cooks it again in a build.
    pub fn inputs(&self) -> Vec<Input> {
        let (schema, mut inputs) = (&Environment::of(self.0.owner()).registry.schema, Vec::new());
        for input in self.0.inputs() {
            let Some((path, fingerprint)) = input.file else { continue };
            inputs.push(match (fingerprint, fingerprint.setting()) {
                _ if fingerprint.is_of_shipped() => continue,
                (_, Some(key)) => Input::Setting(path, schema.name_of(key)),
                (Fingerprint::FOLDER, _) => Input::Folder(path),
                _ if fingerprint.is_of_a_folder() => Input::MissingFolder(path),
                (Fingerprint::ABSENT, _) => Input::File(path, FileUse::Missed),
                (Fingerprint::PRESENT, _) => Input::File(path, FileUse::Found),
                _ => Input::File(path, FileUse::Read),
            });
        }
        let consumed =
            self.dependencies().into_iter().filter(|it| it.relation() == Relation::Consumes);
        inputs.extend(consumed.map(|dependency| Input::Asset(dependency.key().clone())));
        inputs
    }

    /// The files among its [inputs](Self::inputs), in order.
    pub fn files(&self) -> Vec<(Path, FileUse)> {
        let mut files = Vec::new();
        for input in self.inputs() {
            if let Input::File(path, used) = input {
                files.push((path, used));
            }
        }
        files.sort();
        files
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

/// One of the things that an asset [was made from](Info::inputs).
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Input {
    /// A file that was read or looked for.
    File(Path, FileUse),
    /// A setting of a file, by its key. The key `custom.` stands for all of the custom keys.
    Setting(Path, &'static str),
    /// A folder that ruled out a [guess](crate::Context::resolve) at a reference by being there.
    Folder(Path),
    /// A folder that allowed such a guess by not being there.
    MissingFolder(Path),
    /// An asset that its own loader consumed.
    Asset(AnyKey),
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
