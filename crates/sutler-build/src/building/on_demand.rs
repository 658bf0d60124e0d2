//! Cooks the files of a running game's folders one at a time, as a build would and through its cache.

mod folder;
mod snapshot;
mod uses;

use std::collections::HashMap;
use std::fmt;
use std::path::PathBuf;
use std::sync::{Arc, Mutex};

use sutler::Result;
use sutler::cook::{CookOnDemand, Shipped};
use sutler::vfs::{Layer, Mount, Path, Tree};

use crate::{Project, parallel};
use folder::CookedFolder;

/// Shows a game that runs from its folder what `sutler build` would ship.
///
/// ```no_run
/// let assets = sutler::Assets::builder()
///     .source("assets")
///     .profile("desktop")
///     .cook_on_demand(sutler_build::FolderCooker::new())
///     .watch(true)
///     .build()?;
/// # Ok::<(), sutler::Error>(())
/// ```
///
/// Each mounted folder is cooked as a [`Project`] of its own, except a mod's.
#[derive(Default)]
#[must_use]
pub struct FolderCooker {
    options: Options,
    /// By location and profile.
    folders: Mutex<HashMap<(PathBuf, String), Arc<CookedFolder>>>,
}

#[derive(Clone, Default)]
struct Options {
    cache: Option<PathBuf>,
    set_up: Option<Arc<dyn Fn(Project) -> Project + Send + Sync>>,
}

/// Where a path of the game's tree is.
struct Place {
    folder: Arc<CookedFolder>,
    mount: Mount,
    /// From the folder.
    path: Path,
}

impl FolderCooker {
    /// One with the built-in kinds and the cache that a build has by default.
    pub fn new() -> Self {
        Self::default()
    }

    /// The folder that was given to [the build](crate::Build::cache) as its cache.
    pub fn cache(mut self, folder: impl Into<PathBuf>) -> Self {
        self.options.cache = Some(folder.into());
        self
    }

    /// Sets each folder's project up as the game's build does, with its own [kinds](Project::kinds)
    /// and their version.
    pub fn project(mut self, set_up: impl Fn(Project) -> Project + Send + Sync + 'static) -> Self {
        self.options.set_up = Some(Arc::new(set_up));
        self
    }

    /// None unless a folder has the file, or cooking one of its files has added it.
    fn locate(&self, tree: &Tree, path: &Path, profile: &str) -> Option<Place> {
        let id = |mount: &Mount| {
            let location = mount.location().filter(|_| mount.layer() != Layer::Mod)?;
            Some((location.to_owned(), profile.to_owned()))
        };
        let Some(file) = tree.find(path).ok()? else {
            return tree.mounts().into_iter().rev().find_map(|mount| {
                let folder = parallel::lock(&self.folders).get(&id(&mount)?)?.clone();
                let path = below(path, mount.prefix()).filter(|path| folder.has_added(path))?;
                Some(Place { folder, mount, path })
            });
        };
        let mount = file.disk_path().map(|_| file.mount().clone())?;
        let open = |(root, profile): &(PathBuf, String)| {
            Arc::new(CookedFolder::new(root.clone(), profile.clone(), self.options.clone()))
        };
        let folder =
            parallel::lock(&self.folders).entry(id(&mount)?).or_insert_with_key(open).clone();
        Some(Place { folder, path: below(path, mount.prefix())?, mount })
    }
}

impl CookOnDemand for FolderCooker {
    fn cook(&self, tree: &Tree, path: &Path, profile: &str) -> Result<Shipped> {
        let Some(Place { folder, mount, path }) = self.locate(tree, path, profile) else {
            return Ok(Shipped::default());
        };
        folder.cook(&path, mount.prefix(), tree.pool())
    }

    fn stamp(&self, tree: &Tree, path: &Path, profile: &str) -> Option<u64> {
        self.locate(tree, path, profile).map_or(Some(0), |place| place.folder.stamp(&place.path))
    }

    fn invalidate(&self, changed: &Path) -> bool {
        let folders = parallel::lock(&self.folders);
        // Cooking writes to the cache, which must not start it again.
        if folders.values().any(|folder| folder.has_in_its_cache(changed)) {
            return false;
        }
        for folder in folders.values() {
            folder.invalidate();
        }
        true
    }
}

impl fmt::Debug for FolderCooker {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("FolderCooker").field("cache", &self.options.cache).finish_non_exhaustive()
    }
}

/// A path as seen from `folder`, if it is in that.
fn below(path: &Path, folder: &Path) -> Option<Path> {
    if folder.is_root() {
        return Some(path.clone());
    }
    Path::new(path.folded().strip_prefix(&*folder.folded())?.strip_prefix('/')?).ok()
}
