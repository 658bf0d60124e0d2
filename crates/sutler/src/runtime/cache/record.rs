//! What an asset's last load used, and how it failed.

use crate::runtime::scheduler::Level;
use crate::vfs::{Mount, Path};
use crate::{Dependency, Error, Relation};

/// Two words for the usual asset, which read the one file that its descriptor spells.
#[derive(Default)]
pub(in crate::runtime) struct Record {
    /// The mount of the file that it was made from.
    mount: Option<Mount>,
    more: Option<Box<More>>,
}

struct More {
    /// That file, if the descriptor does not spell it.
    path: Option<Path>,
    dependencies: Vec<Dependency>,
    error: Option<Error>,
    /// The level that it failed at, for a retry.
    level: Level,
}

impl Record {
    pub(in crate::runtime) fn new(
        descriptor: &str,
        source: Option<(Path, Mount)>,
        dependencies: Vec<Dependency>,
        error: Option<Error>,
    ) -> Self {
        let (path, mount) = source.unzip();
        let path = path.filter(|path| path.as_str() != descriptor);
        let is_usual = path.is_none() && dependencies.is_empty() && error.is_none();
        let more = (!is_usual)
            .then(|| Box::new(More { path, dependencies, error, level: Level::default() }));
        Self { mount, more }
    }

    pub(in crate::runtime) fn is_empty(&self) -> bool {
        self.mount.is_none() && self.more.is_none()
    }

    /// The file that it was made from, and where it came from.
    pub(in crate::runtime) fn source(&self, descriptor: &str) -> Option<(Path, Mount)> {
        let mount = self.mount.clone()?;
        let path = self.more.as_ref().and_then(|more| more.path.clone());
        Some((path.or_else(|| Path::new(descriptor).ok())?, mount))
    }

    pub(in crate::runtime) fn dependencies(&self) -> &[Dependency] {
        self.more.as_ref().map_or(&[], |more| &more.dependencies)
    }

    pub(in crate::runtime) fn remember_level(&mut self, level: Level) {
        self.more.iter_mut().for_each(|more| more.level = level);
    }

    pub(in crate::runtime) fn level(&self) -> Level {
        self.more.as_ref().map_or(Level::default(), |more| more.level)
    }

    pub(in crate::runtime) fn holds_any(&self) -> bool {
        self.dependencies().iter().any(|edge| edge.relation() == Relation::Holds)
    }

    pub(in crate::runtime) fn error(&self) -> Option<&Error> {
        self.more.as_ref()?.error.as_ref()
    }
}
