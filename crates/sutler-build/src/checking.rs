//! `check`: all that is amiss with a project, without changing it.

mod budgets;
mod duplicates;
mod foreign;
pub(crate) mod layout;
mod unused;

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::path::PathBuf;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use sutler::cook::Cooker;
use sutler::vfs::packing::ShipFilter;
use sutler::vfs::{Path, Progress};
use sutler::{Assets, Result};

use crate::inventory::{Inventory, Item};
use crate::scan::Scan;
use crate::suggestions::{self, PendingFinding};
use crate::{Finding, FolderCooker, Project, parallel};

/// The files that each one reads, holds or names.
pub(crate) type References = BTreeMap<Path, BTreeSet<Path>>;

/// One check of a [`Project`], to set up and then [run](Self::run).
#[must_use]
pub struct Check<'a> {
    project: &'a Project,
    threads: usize,
    cache: Option<PathBuf>,
    progress: Box<dyn Fn(Progress) + Send + Sync + 'a>,
}

impl Project {
    /// Starts setting up a check, which changes nothing in the folder.
    pub fn check(&self) -> Check<'_> {
        Check { project: self, threads: parallel::cores(), cache: None, progress: Box::new(drop) }
    }
}

impl<'a> Check<'a> {
    /// How many threads work. The default is one for each core.
    pub fn threads(self, threads: usize) -> Self {
        Self { threads: threads.max(1), ..self }
    }

    /// The [build's cache](crate::Build::cache). With a profile, the groups that have a budget are
    /// cooked through it, and measured as they ship.
    pub fn cache(self, folder: impl Into<PathBuf>) -> Self {
        Self { cache: Some(folder.into()), ..self }
    }

    /// Calls `progress` on any thread, as files are loaded.
    pub fn on_progress(self, progress: impl Fn(Progress) + Send + Sync + 'a) -> Self {
        Self { progress: Box::new(progress), ..self }
    }

    /// Loads every asset that ships, and returns [what is amiss](crate::FindingKind) unless a rule allows
    /// it. Errors come first.
    pub fn run(self) -> Result<Vec<Finding>> {
        let assets = self.project.manager()?;
        let (mut inventory, settings) =
            (Inventory::take(self.project, &assets, &[], self.threads), assets.settings());
        let filter = ShipFilter::new();
        let checks = parallel::map(self.threads, &inventory.items, |item| item.exclusion(&filter));
        inventory.apply(checks, self.threads);

        let (items, size) = (&inventory.items, |item: &Item| item.file.size().unwrap_or(0));
        let sizes: Vec<_> = parallel::map_quick(self.threads, items, size).collect();
        let (done, total) = (AtomicU64::new(0), sizes.iter().sum());
        let scanned = parallel::map(self.threads, items.iter().zip(&sizes), |(item, &size)| {
            let mut scan = Scan::new(item.path());
            let parts = scan.load(item.key.clone(), &assets);
            while let Some(part) = scan.next_deferred() {
                scan.load([part], &assets);
            }
            drop(parts);
            assets.update();
            (self.progress)(Progress::new(done.fetch_add(size, Relaxed) + size, total));
            (scan.findings, (item.path().clone(), scan.references))
        });
        let (pending, references): (Vec<_>, Vec<_>) = scanned.into_iter().unzip();
        let (mut pending, references) = (pending.concat(), References::from_iter(references));
        // What a converter makes is there only in a build.
        let made = inventory.converted_paths(&settings);
        pending.retain(|PendingFinding { missing, .. }| {
            !missing.as_ref().and_then(|it| Path::new(it).ok()).is_some_and(|it| made.contains(&it))
        });
        let mut findings = suggestions::add(pending, assets.tree(), items.len());
        findings.extend(layout::find(&inventory, &references, &assets, self.threads));
        findings.extend(duplicates::find(items, &sizes, &references, &assets, self.threads));
        findings.extend(unused::find(self.project, &inventory, &references, &assets)?);
        // A profile's budgets are for what it ships, so the files of those groups are cooked.
        let project = self.project.clone();
        let mut cooker = FolderCooker::new().project(move |_| project.clone());
        cooker = self.cache.into_iter().fold(cooker, FolderCooker::cache);
        let shipped = self.project.manager_from(self.project.builder().cook_on_demand(cooker))?;
        findings.extend(budgets::find(items, &shipped, &assets));
        let failures = inventory.errors.iter().map(Finding::unreadable).collect();
        Ok(Finding::finalize(findings, failures, &settings, true))
    }
}

impl fmt::Debug for Check<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Check").field(self.project).finish()
    }
}

/// The [extensions](sutler::cook::BuildHints::companion_extensions) of files that belong to another.
struct Companions(Vec<&'static str>);

impl Companions {
    fn of(assets: &Assets) -> Self {
        let of_kind = |kind| Cooker::new(assets).hints(kind).companion_extensions;
        Self(assets.kinds().flat_map(of_kind).copied().collect())
    }

    fn include(&self, path: &Path) -> bool {
        path.extension().is_some_and(|own| self.0.contains(&&*own.to_lowercase()))
    }
}
