//! What an asset's last load used, and how it failed.

use std::borrow::Cow;
use std::sync::{Arc, Weak};
use std::time::Duration;

use sutler_vfs::{Error, Mount, Path};

use super::content::{ContentId, Deduplicated};
use super::fingerprint::{Fingerprint, Input};
use super::key::{AnyKey, KindVtable, StableHash};
use super::slot::{Slot, Value};

/// The longest chain of dependencies that an asset can have. It is measured from the far end, as
/// each link ends, because those near that end are sound whatever lies before them.
pub(crate) const MAX_DEPTH: u16 = 256;

/// Three words, which are all that the usual asset needs.
pub(crate) struct Record(Shape);

enum Shape {
    /// It read the one file that its descriptor spells, and asked for at most one setting.
    Usual { mount: Mount, fingerprint: Fingerprint, setting: Fingerprint },
    /// With the mount of the file that it was made from. `None` until it has been loaded.
    Other(Option<Box<(Option<Mount>, Details)>>),
}

impl Default for Record {
    fn default() -> Self {
        Self(Shape::Other(None))
    }
}

/// All that an asset has beyond the usual.
#[derive(Default)]
pub(crate) struct Details {
    /// The file that it was made from.
    pub(crate) path: Option<Path>,
    pub(crate) dependencies: Vec<Dependency>,
    /// Its own inputs and those of all that it consumed, which may since have been evicted.
    pub(crate) inputs: Vec<Input>,
    pub(crate) shares: Vec<Share>,
    /// Its value, and the parts of its memory, that it may have in common with other assets.
    pub(crate) deduplicated: Vec<Arc<Deduplicated>>,
    pub(crate) subtree: Subtree,
    /// Why it failed or, if it has a value, why its last reload did.
    pub(crate) error: Option<Error>,
    pub(crate) warnings: Vec<Error>,
    /// Whether its file holds something that it does not.
    pub(crate) keeps_source: bool,
    /// The priority that it failed at, for a retry.
    pub(crate) retry_priority: i16,
}

/// Another asset's value, whose memory is part of this one's.
pub(crate) struct Share {
    /// Its size is without what is deduplicated, which is counted apart.
    pub(crate) value: Value,
    pub(crate) source: Weak<Slot>,
    pub(crate) kind: &'static KindVtable,
    pub(crate) hash: StableHash,
}

/// What an asset's dependencies add to keeping it, and to loading it again.
#[derive(Clone, Default)]
pub(crate) struct Subtree {
    pub(crate) time: Duration,
    /// How many assets its longest chain of dependencies has, whether or not they loaded.
    pub(crate) depth: u16,
    pub(crate) held_bytes: u64,
    pub(crate) held_kinds: Vec<&'static KindVtable>,
}

impl Record {
    pub(crate) fn usual(
        mount: Mount,
        fingerprint: Fingerprint,
        setting: Option<Fingerprint>,
    ) -> Self {
        Self(Shape::Usual { mount, fingerprint, setting: setting.unwrap_or_default() })
    }

    pub(crate) fn new(mount: Option<Mount>, details: Details) -> Self {
        Self(Shape::Other(Some(Box::new((mount, details)))))
    }

    pub(crate) fn is_empty(&self) -> bool {
        matches!(self.0, Shape::Other(None))
    }

    pub(crate) fn details(&self) -> Option<&Details> {
        match &self.0 {
            Shape::Usual { .. } => None,
            Shape::Other(other) => other.as_deref().map(|(_, details)| details),
        }
    }

    fn mount(&self) -> Option<&Mount> {
        match &self.0 {
            Shape::Usual { mount, .. } => Some(mount),
            Shape::Other(other) => other.as_ref()?.0.as_ref(),
        }
    }

    /// The file that it was made from, and where it came from.
    pub(crate) fn source(&self, descriptor: &str) -> Option<(Path, Mount)> {
        let mount = self.mount()?.clone();
        let path =
            self.details().map_or_else(|| Path::new(descriptor).ok(), |more| more.path.clone());
        Some((path?, mount))
    }

    /// Changes nothing if a later load has replaced the `old` mount.
    pub(crate) fn change_mount(&mut self, old: &Mount, new: &Mount) {
        let own = match &mut self.0 {
            Shape::Usual { mount, .. } => Some(mount),
            Shape::Other(other) => other.as_mut().and_then(|other| other.0.as_mut()),
        };
        if let Some(own) = own.filter(|own| *own == old) {
            *own = new.clone();
        }
    }

    pub(crate) fn inputs(&self, descriptor: &str) -> Cow<'_, [Input]> {
        if let Shape::Usual { fingerprint, setting, .. } = self.0
            && let Ok(path) = Path::new(descriptor)
        {
            let setting = setting.setting().map(|_| Input::setting(path.clone(), setting));
            return [Input::file(path, fingerprint)].into_iter().chain(setting).collect();
        }
        Cow::Borrowed(self.listed_inputs())
    }

    /// Its inputs, unless they are only the usual.
    pub(crate) fn listed_inputs(&self) -> &[Input] {
        self.details().map_or(&[], |more| &more.inputs)
    }

    pub(crate) fn dependencies(&self) -> &[Dependency] {
        self.details().map_or(&[], |more| &more.dependencies)
    }

    pub(crate) fn shares(&self) -> &[Share] {
        self.details().map_or(&[], |more| &more.shares)
    }

    pub(crate) fn deduplicated(&self) -> &[Arc<Deduplicated>] {
        self.details().map_or(&[], |more| &more.deduplicated)
    }

    /// That of the value at this address, if it is deduplicated.
    pub(crate) fn content_id(&self, address: usize) -> Option<ContentId> {
        Deduplicated::at(self.deduplicated(), address).map(|shared| shared.id.clone())
    }

    /// The slots of the assets whose memory it shares.
    pub(crate) fn shared_sources(&self) -> Vec<Arc<Slot>> {
        self.shares().iter().filter_map(|share| share.source.upgrade()).collect()
    }

    pub(crate) fn subtree(&self) -> Subtree {
        self.details().map(|more| more.subtree.clone()).unwrap_or_default()
    }

    pub(crate) fn set_retry_priority(&mut self, priority: i16) {
        if let Shape::Other(Some(other)) = &mut self.0 {
            other.1.retry_priority = priority;
        }
    }

    pub(crate) fn retry_priority(&self) -> i16 {
        self.details().map_or(0, |more| more.retry_priority)
    }

    pub(crate) fn has_any(&self, relation: Relation) -> bool {
        self.dependencies().iter().any(|edge| edge.relation() == relation)
    }

    pub(crate) fn error(&self) -> Option<&Error> {
        self.details()?.error.as_ref()
    }

    /// Keeps what describes the old value. Only a change to the failed run's inputs can mend it.
    /// Returns the inputs that those replace.
    pub(crate) fn note_failed_reload(
        &mut self,
        descriptor: &str,
        inputs: Vec<Input>,
        error: Error,
    ) -> Vec<Input> {
        let path = self.source(descriptor).map(|(path, _)| path);
        let (mount, kept) = match std::mem::take(self).0 {
            Shape::Usual { mount, .. } => (Some(mount), Details::default()),
            Shape::Other(other) => *other.unwrap_or_default(),
        };
        *self = Self::new(mount, Details { path, inputs, error: Some(error), ..kept });
        kept.inputs
    }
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
