//! The manager as a game starts it: with the built-in kinds.

use std::ops::Deref;
use std::path::PathBuf;
use std::sync::OnceLock;

use crate::{Builder, Manager, Result};

static GLOBAL: OnceLock<Assets> = OnceLock::new();

/// A [`Manager`] that knows the built-in kinds. It finds, loads and shares assets, and one
/// descriptor gives one object.
///
/// | To load | Call |
/// |---|---|
/// | now, blocking | [`load`](Manager::load) |
/// | in the background | [`request`](Manager::request), [`group`](Manager::group) |
/// | in async code | `request(…).await` |
/// | by asking every frame | [`get`](Manager::get) |
///
/// Clones share the manager, and any thread can use one.
#[derive(Clone, Debug)]
pub struct Assets(Manager);

impl Assets {
    /// A manager with the default settings, on one folder, pack, database, zip or install.
    pub fn open(source: impl Into<PathBuf>) -> Result<Self> {
        Self::builder().source(source).build()
    }

    /// Starts setting up a manager, which knows the built-in kinds.
    pub fn builder() -> Builder {
        Builder::default()
    }

    /// Makes this the process's global manager, for good. Fails, and gives it back, if there
    /// is one already. Nothing in Sutler needs one.
    pub fn into_global(self) -> Result<&'static Self, Self> {
        GLOBAL.set(self).map(|()| GLOBAL.wait())
    }

    /// The [global](Self::into_global) manager, if there is one.
    pub fn global() -> Option<&'static Self> {
        GLOBAL.get()
    }
}

impl Deref for Assets {
    type Target = Manager;

    #[inline]
    fn deref(&self) -> &Manager {
        &self.0
    }
}

impl AsRef<Manager> for Assets {
    #[inline]
    fn as_ref(&self) -> &Manager {
        &self.0
    }
}

impl From<Manager> for Assets {
    fn from(manager: Manager) -> Self {
        Self(manager)
    }
}
