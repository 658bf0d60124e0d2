//! What an asset's last load used, and how it failed.

use std::borrow::Cow;
use std::sync::Weak;
use std::time::Duration;

use super::{Name, Slot, Value};
use crate::plugin::kind::Class;
use crate::reload::{Input, Print};
use crate::scheduler::Level;
use crate::vfs::{Mount, Path};
use crate::{Dependency, Error, Relation};

/// Three words, which are all that the usual asset needs.
pub(crate) struct Record(Shape);

enum Shape {
    /// It read the one file that its descriptor spells, and asked for at most one setting.
    Usual { mount: Mount, print: Print, setting: Print },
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
    pub(crate) load: Load,
    /// Why it failed or, if it has a value, why its last reload did.
    pub(crate) error: Option<Error>,
    pub(crate) warnings: Vec<Error>,
    /// Whether its file holds something that it does not.
    pub(crate) keeps_source: bool,
    /// The level that it failed at, for a retry.
    pub(crate) level: Level,
}

/// Another asset's value, whose memory is part of this one's.
pub(crate) struct Share {
    pub(crate) value: Value,
    pub(crate) source: Weak<dyn Slot>,
    pub(crate) class: &'static crate::plugin::kind::Class,
    pub(crate) name: Name,
}

/// What an asset's dependencies add to keeping it, and to loading it again.
#[derive(Clone, Default)]
pub(crate) struct Load {
    pub(crate) time: Duration,
    /// How many assets its longest chain of dependencies has, whether or not they loaded.
    pub(crate) depth: u16,
    pub(crate) held_bytes: u64,
    pub(crate) held_kinds: Vec<&'static Class>,
}

impl Record {
    pub(crate) fn usual(mount: Mount, print: Print, setting: Option<Print>) -> Self {
        Self(Shape::Usual { mount, print, setting: setting.unwrap_or_default() })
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
        if let Shape::Usual { print, setting, .. } = self.0
            && let Ok(path) = Path::new(descriptor)
        {
            let setting = setting.setting().map(|_| Input::setting(path.clone(), setting));
            return [Input::file(path, print)].into_iter().chain(setting).collect();
        }
        Cow::Borrowed(self.details().map_or(&[], |more| &more.inputs))
    }

    pub(crate) fn dependencies(&self) -> &[Dependency] {
        self.details().map_or(&[], |more| &more.dependencies)
    }

    pub(crate) fn shares(&self) -> &[Share] {
        self.details().map_or(&[], |more| &more.shares)
    }

    pub(crate) fn load(&self) -> Load {
        self.details().map(|more| more.load.clone()).unwrap_or_default()
    }

    pub(crate) fn remember_level(&mut self, level: Level) {
        if let Shape::Other(Some(other)) = &mut self.0 {
            other.1.level = level;
        }
    }

    pub(crate) fn level(&self) -> Level {
        self.details().map_or(Level::default(), |more| more.level)
    }

    pub(crate) fn has_any(&self, relation: Relation) -> bool {
        self.dependencies().iter().any(|edge| edge.relation() == relation)
    }

    pub(crate) fn error(&self) -> Option<&Error> {
        self.details()?.error.as_ref()
    }

    /// Keeps what describes the old value. Only a change to the failed run's inputs can mend it.
    pub(crate) fn note_failed_reload(
        &mut self,
        descriptor: &str,
        inputs: Vec<Input>,
        error: Error,
    ) {
        let path = self.source(descriptor).map(|(path, _)| path);
        let (mount, kept) = match std::mem::take(self).0 {
            Shape::Usual { mount, .. } => (Some(mount), Details::default()),
            Shape::Other(other) => *other.unwrap_or_default(),
        };
        *self = Self::new(mount, Details { path, inputs, error: Some(error), ..kept });
    }
}
