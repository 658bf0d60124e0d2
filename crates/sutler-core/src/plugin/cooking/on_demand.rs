//! Gives the files of a folder the cooked forms that a build would ship. The cooking is left to a
//! [`CookOnDemand`], and this records its answer as an input of the load.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use sutler_vfs::{Change, File, Layer, Path, Tree};

use crate::cache::Fingerprint;
use crate::error::Result;
use crate::facts::Facts;
use crate::plugin::Context;
use crate::settings::Settings;

/// The stamp of a load whose cooking failed, so that any change has it tried again.
const FAILED: u64 = u64::MAX;

/// Cooks the files of a tree's folders as they are loaded. `sutler_build::FolderCooker` is one.
pub trait CookOnDemand: Send + Sync + 'static {
    /// What a build with `profile` ships at a path of the tree. It may take as long as cooking does.
    /// The path need not be a file's, as a build can add files.
    fn cook(&self, tree: &Tree, path: &Path, profile: &str) -> Result<Shipped>;

    /// The [stamp](Shipped::stamp) that `cook` would give now, if that is known without cooking.
    fn stamp(&self, tree: &Tree, path: &Path, profile: &str) -> Option<u64>;

    /// Says that a file of the tree, or anything in a folder, may have changed. It returns whether
    /// that can bear on what ships. Any thread calls it, so it must be quick.
    fn invalidate(&self, changed: &Path) -> bool;
}

impl<C: CookOnDemand + ?Sized> CookOnDemand for Arc<C> {
    fn cook(&self, tree: &Tree, path: &Path, profile: &str) -> Result<Shipped> {
        (**self).cook(tree, path, profile)
    }

    fn stamp(&self, tree: &Tree, path: &Path, profile: &str) -> Option<u64> {
        (**self).stamp(tree, path, profile)
    }

    fn invalidate(&self, changed: &Path) -> bool {
        (**self).invalidate(changed)
    }
}

/// What a build ships of one file. The default is the file as it is.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Shipped {
    /// The file as a pack would have it, if it has cooked forms.
    pub file: Option<File>,
    /// The [shared files](super::Variant::link) that it links to.
    pub shared_files: Vec<File>,
    /// A hash of that file, or 0 with none.
    pub stamp: u64,
    /// What the build's report says of each form, with its `descriptor`, `kind`, `stored_bytes`
    /// and any `target`.
    pub forms: Vec<Facts>,
}

/// What a manager does with the files of its folders while a profile is chosen.
pub(crate) struct OnDemand {
    pub(crate) cooker: Option<Arc<dyn CookOnDemand>>,
    /// Whether the game is yet to be told that it gets sources.
    must_warn: AtomicBool,
}

impl OnDemand {
    /// `is_expected` says that the game has asked for a profile that only cooking can show.
    pub(crate) fn new(cooker: Option<Arc<dyn CookOnDemand>>, is_expected: bool) -> Self {
        Self { must_warn: (is_expected && cooker.is_none()).into(), cooker }
    }

    /// Tells the cooker of changes, and returns whether they can bear on what it has cooked.
    pub(crate) fn invalidate(&self, changes: &[Change]) -> bool {
        let Some(cooker) = &self.cooker else { return false };
        let mut matters = false;
        for change in changes {
            matters |= match change {
                Change::File(path) | Change::Folder(path) => cooker.invalidate(path),
                Change::Error(_) => false,
                _ => cooker.invalidate(&Path::root()),
            };
        }
        matters
    }

    /// Whether a load that recorded `fingerprint` would get other cooked forms now.
    pub(crate) fn has_changed(
        &self,
        fingerprint: Fingerprint,
        tree: &Tree,
        path: &Path,
        settings: &Settings,
    ) -> bool {
        let stamp = match self.cooker.as_ref().zip(settings.profile()) {
            Some((cooker, profile)) => cooker.stamp(tree, path, profile),
            None => Some(0),
        };
        stamp.is_none_or(|stamp| Fingerprint::of_shipped(path, stamp) != fingerprint)
    }
}

/// The cooked file that a build would make of `source`, which is not cooked. With no source, it is
/// the file that a build would add under the name that the load asks for.
pub(super) fn find(source: Option<&File>, context: &mut Context<'_>) -> Result<Option<Shipped>> {
    let (env, OnDemand { cooker, must_warn }) = (context.env, &context.env.on_demand);
    // A mod's folder ships as it is.
    let is_built = |file: &File| file.mount().layer() != Layer::Mod && file.disk_path().is_some();
    let Some(cooker) = cooker else {
        if must_warn.load(Relaxed) && source.is_some_and(is_built) && must_warn.swap(false, Relaxed)
        {
            warn_of_sources(&env.settings());
        }
        return Ok(None);
    };
    let path = match source {
        Some(file) => is_built(file).then(|| file.path().clone()),
        None => Path::new(context.body()).ok(),
    };
    let Some(path) = path else { return Ok(None) };
    let shipped = match env.settings().profile() {
        Some(profile) => cooker.cook(&env.tree, &path, profile),
        None => Ok(Shipped::default()),
    };
    let stamp = shipped.as_ref().map_or(FAILED, |shipped| shipped.stamp);
    context.usage.settings.push((path.clone(), Fingerprint::of_shipped(&path, stamp)));
    shipped.map(Some)
}

fn warn_of_sources(settings: &Settings) {
    log::warn!(
        target: "sutler",
        "a folder's files load from their sources, and not as the profile \"{}\" ships them; to \
         see what ships, add .cook_on_demand(sutler_build::FolderCooker::new()) to the builder, or \
         else .sources_only() to end this warning",
        settings.profile().unwrap_or_default()
    );
}
