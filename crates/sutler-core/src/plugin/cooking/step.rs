//! The traits of cook steps: one for a single asset, and one for many files at once.

use std::fmt;
use std::sync::{Mutex, PoisonError};

use super::Cook;
use super::context::{BuildContext, CookContext};
use crate::error::{LoadResult, Result};
use crate::plugin::kind::Kind;
use crate::settings::ImportSettings;
use sutler_vfs::Path;

/// A change to every asset of one kind. Like a loader, it runs on any thread, may run again, and
/// must always give the same result from the same inputs.
///
/// | Registered with | It runs |
/// |---|---|
/// | `step` | Whenever the asset is made from its source: in a build, or in a game that reads its folder. A cooked form holds the result, so the step does not run on that. |
/// | `build_step` | Only in a build, after all of those and just before the asset is stored |
///
/// Steps run after the asset's format and before any `wrap`. An asset that consumes another of its
/// own kind skips them, as that one has been through them. The manual's page on extending Sutler
/// has an example.
pub trait CookStep: Send + Sync + 'static {
    /// The kind that it changes.
    type Asset: Kind;
    /// What it reads of the file's import settings, or `()`. Registering the step registers them.
    type Settings: ImportSettings;

    /// What packs and messages call it. It replaces an earlier step of this name and kind.
    const NAME: &'static str;
    /// Raise it when the result changes, and builds cook again.
    const VERSION: u32;
    /// Steps run from the lowest, and then as they were registered. The built-in steps that encode
    /// an asset for the GPU have 100 and more.
    const ORDER: i32 = 0;
    /// Whether every build that cooks the kind has this step, as when one crate registers both.
    /// Otherwise a cooked form records the step's name, so that a game can refuse one that lacks it.
    const IS_IN_EVERY_BUILD: bool = false;

    /// Whether it runs for a file with these settings.
    fn applies(&self, settings: &Self::Settings) -> bool {
        let _ = settings;
        true
    }

    /// Makes the changed asset.
    fn run(
        &self,
        asset: Self::Asset,
        settings: &Self::Settings,
        context: &mut CookContext<'_>,
    ) -> LoadResult<Self::Asset>;
}

/// A kind that can have build steps. Any that has a cooked form and is `Clone` can. So can one that
/// is stored within another kind, whose [`Cook::store`] then [runs them](BuildContext::run_steps).
pub trait Buildable: Kind + Clone {}

impl<T: Cook + Clone> Buildable for T {}

/// A step that cooks many files at once, such as the sprites of an atlas. It runs only in a build,
/// which caches each batch as a whole.
///
/// It can [store](BuildContext::store) cooked forms for the batch's files, and for new files. A
/// file of the batch that gets none is cooked alone.
pub trait BatchStep: Send + Sync + 'static {
    /// The kind of the files that it takes.
    type Asset: Kind;
    /// What it reads of the import settings, or `()`. Registering the step registers them.
    type Settings: ImportSettings;

    /// What messages call it. It replaces an earlier batch step of this name and kind.
    const NAME: &'static str;
    /// Raise it when the result changes, and builds cook again.
    const VERSION: u32;

    /// The name of the batch that a file belongs to, if any.
    fn batch_of(&self, file: &Path, settings: &Self::Settings) -> Option<String>;

    /// Cooks one batch. `settings` are its first file's. An error ends the build.
    fn run(&self, batch: &Batch<'_>, settings: &Self::Settings) -> LoadResult<()>;
}

/// The files that a [`BatchStep`] cooks together.
pub struct Batch<'a> {
    name: &'a str,
    files: &'a [Path],
    runner: &'a dyn JobRunner,
}

/// One job of a [`Batch`], which is given its index.
pub type BatchJob<'a> = dyn Fn(usize, &mut BuildContext<'_>) -> LoadResult<()> + Sync + 'a;

/// What a build lends to a [`Batch`]: its threads, its memory and its cache.
pub trait JobRunner {
    /// Runs `job` for each file, and keeps what the runs that succeed have stored.
    fn run(&self, files: &[Path], job: &BatchJob<'_>) -> Vec<Result<()>>;
}

impl<'a> Batch<'a> {
    /// For a build: a batch of at least one file.
    pub fn new(name: &'a str, files: &'a [Path], runner: &'a dyn JobRunner) -> Self {
        assert!(!files.is_empty(), "a batch has a file");
        Self { name, files, runner }
    }

    /// What [`BatchStep::batch_of`] gave. Each pack has batches of its own, so outside the main
    /// pack that comes after the pack's name and a `/`.
    pub fn name(&self) -> &'a str {
        self.name
    }

    /// Its files, in order of their paths.
    pub fn files(&self) -> &'a [Path] {
        self.files
    }

    /// Runs a job for each of these files, in parallel and within the build's bound on memory. They
    /// can be the batch's or new ones. A job is given its index and a context for its file, and
    /// runs again if it is refused memory.
    pub fn map<R: Send>(
        &self,
        files: &[Path],
        job: impl Fn(usize, &mut BuildContext<'_>) -> LoadResult<R> + Sync,
    ) -> Vec<Result<R>> {
        let values: Vec<_> = files.iter().map(|_| Mutex::new(None)).collect();
        let outcomes = self.runner.run(files, &|index, context| {
            let value = job(index, context)?;
            *values[index].lock().unwrap_or_else(PoisonError::into_inner) = Some(value);
            Ok(())
        });
        let values = values.into_iter().map(|value| value.into_inner().ok().flatten());
        let results = outcomes.into_iter().zip(values);
        results.map(|(outcome, value)| outcome.map(|()| value.expect("the job has run"))).collect()
    }
}

impl fmt::Debug for Batch<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Batch").field(&self.name).finish()
    }
}
