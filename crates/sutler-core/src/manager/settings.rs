//! The calls that read and change import settings, and those that go by them.

use std::sync::Arc;

use crate::plugin::kind::Class;
use crate::vfs::{Change, Path};
use crate::{Key, Kind, Manager, Result, Settings};

impl Manager {
    /// The import settings: those of the tree's `sutler.toml`, with the game's own on top.
    pub fn settings(&self) -> Arc<Settings> {
        self.runtime().settings()
    }

    /// Sets an import setting for the files that a glob selects, over any rule. The loaded assets
    /// that it changes are reloaded, and appear in [`update`](Self::update). The value `default`
    /// leaves it to the project.
    pub fn set_setting(&self, files: &str, key: &str, value: &str) -> Result<()> {
        self.set(Some(files), key, value)
    }

    /// [Sets](Self::set_setting) it for every file that has none of its own.
    pub fn set_project_setting(&self, key: &str, value: &str) -> Result<()> {
        self.set(None, key, value)
    }

    fn set(&self, files: Option<&str>, key: &str, value: &str) -> Result<()> {
        self.runtime().settings.set(files, key, value)?;
        self.runtime().queue_changes(vec![Change::File(Path::new(Settings::FILE)?)]);
        Ok(())
    }

    /// The files that ship and load as a `T`, in order of their paths: for an editor's picker.
    /// A file that a rule gives a kind is listed as that alone. This lists the whole tree.
    pub fn keys<T: Kind>(&self) -> Result<Vec<Key<T>>> {
        let (runtime, mut paths) = (self.runtime(), Vec::new());
        let settings = runtime.settings();
        for file in runtime.tree.files() {
            let (path, _) = file?.into_parts();
            if runtime.registry.is_listed_as(&path, Class::of::<T>(), &settings) {
                paths.push(path);
            }
        }
        paths.sort();
        Ok(paths.iter().map(|path| path.as_str().into()).collect())
    }
}
