//! What an asset's last load used, and how it failed.

use std::borrow::Cow;
use std::sync::Weak;
use std::time::Duration;

use super::{Name, Slot, Value};
use crate::runtime::kind::Class;
use crate::runtime::reload::{Input, Print};
use crate::runtime::scheduler::Level;
use crate::vfs::{Mount, Path};
use crate::{Dependency, Error, Relation};

/// Four words for the usual asset, which read the one file that its descriptor spells.
#[derive(Default)]
pub(in crate::runtime) struct Record {
    /// The mount of the file that it was made from.
    mount: Option<Mount>,
    /// That file's, for the usual asset.
    print: Print,
    /// And the one setting that it may have asked for.
    setting: Print,
    more: Option<Box<Details>>,
}

/// All that an asset has beyond the usual.
#[derive(Default)]
pub(in crate::runtime) struct Details {
    /// The file that it was made from.
    pub(in crate::runtime) path: Option<Path>,
    pub(in crate::runtime) dependencies: Vec<Dependency>,
    /// Its own inputs and those of all that it consumed, which may since have been evicted.
    pub(in crate::runtime) inputs: Vec<Input>,
    pub(in crate::runtime) shares: Vec<Share>,
    pub(in crate::runtime) load: Load,
    /// Why it failed or, if it has a value, why its last reload did.
    pub(in crate::runtime) error: Option<Error>,
    pub(in crate::runtime) warnings: Vec<Error>,
    /// The level that it failed at, for a retry.
    pub(in crate::runtime) level: Level,
}

/// Another asset's value, whose memory is part of this one's.
pub(in crate::runtime) struct Share {
    pub(in crate::runtime) value: Value,
    pub(in crate::runtime) source: Weak<dyn Slot>,
    pub(in crate::runtime) class: &'static crate::runtime::kind::Class,
    pub(in crate::runtime) name: Name,
}

/// What an asset's dependencies add to keeping it, and to loading it again.
#[derive(Clone, Default)]
pub(in crate::runtime) struct Load {
    pub(in crate::runtime) time: Duration,
    pub(in crate::runtime) held_bytes: u64,
    pub(in crate::runtime) held_kinds: Vec<&'static Class>,
}

impl Record {
    pub(in crate::runtime) fn usual(mount: Mount, print: Print, setting: Option<Print>) -> Self {
        Self { mount: Some(mount), print, setting: setting.unwrap_or_default(), more: None }
    }

    pub(in crate::runtime) fn new(mount: Option<Mount>, details: Details) -> Self {
        Self { mount, more: Some(Box::new(details)), ..Self::default() }
    }

    pub(in crate::runtime) fn is_empty(&self) -> bool {
        self.mount.is_none() && self.more.is_none()
    }

    pub(in crate::runtime) fn details(&self) -> Option<&Details> {
        self.more.as_deref()
    }

    /// The file that it was made from, and where it came from.
    pub(in crate::runtime) fn source(&self, descriptor: &str) -> Option<(Path, Mount)> {
        let mount = self.mount.clone()?;
        let path =
            self.details().map_or_else(|| Path::new(descriptor).ok(), |more| more.path.clone());
        Some((path?, mount))
    }

    /// Changes nothing if a later load has replaced the `old` mount.
    pub(in crate::runtime) fn change_mount(&mut self, old: &Mount, new: &Mount) {
        if self.mount.as_ref() == Some(old) {
            self.mount = Some(new.clone());
        }
    }

    pub(in crate::runtime) fn inputs(&self, descriptor: &str) -> Cow<'_, [Input]> {
        match self.details() {
            Some(more) => Cow::Borrowed(&more.inputs),
            None => {
                let Some((path, _)) = self.source(descriptor) else { return Cow::Borrowed(&[]) };
                let setting =
                    self.setting.setting().map(|_| Input::setting(path.clone(), self.setting));
                [Input::file(path, self.print)].into_iter().chain(setting).collect()
            }
        }
    }

    pub(in crate::runtime) fn dependencies(&self) -> &[Dependency] {
        self.details().map_or(&[], |more| &more.dependencies)
    }

    pub(in crate::runtime) fn shares(&self) -> &[Share] {
        self.details().map_or(&[], |more| &more.shares)
    }

    pub(in crate::runtime) fn load(&self) -> Load {
        self.details().map(|more| more.load.clone()).unwrap_or_default()
    }

    pub(in crate::runtime) fn remember_level(&mut self, level: Level) {
        self.more.iter_mut().for_each(|more| more.level = level);
    }

    pub(in crate::runtime) fn level(&self) -> Level {
        self.details().map_or(Level::default(), |more| more.level)
    }

    pub(in crate::runtime) fn has_any(&self, relation: Relation) -> bool {
        self.dependencies().iter().any(|edge| edge.relation() == relation)
    }

    pub(in crate::runtime) fn error(&self) -> Option<&Error> {
        self.details()?.error.as_ref()
    }

    /// Keeps what describes the old value. Only a change to the failed run's inputs can mend it.
    pub(in crate::runtime) fn note_failed_reload(
        &mut self,
        descriptor: &str,
        inputs: Vec<Input>,
        error: Error,
    ) {
        let path = self.source(descriptor).map(|(path, _)| path);
        let more = self.more.get_or_insert_default();
        (more.path, more.inputs, more.error) = (path, inputs, Some(error));
    }
}
