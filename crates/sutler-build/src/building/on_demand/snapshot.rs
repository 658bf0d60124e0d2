//! A project as it was at one moment: a build that has listed, hashed and scanned its files, and
//! cooks each only when it is asked to.

use std::collections::{HashMap, HashSet};
use std::path::PathBuf;
use std::sync::{Arc, Mutex};

use sutler::vfs::Path;
use sutler::vfs::packing::ShipFilter;
use sutler::{Result, Settings};

use super::uses;
use crate::building::batch;
use crate::building::cache::Cache;
use crate::building::pipeline::{PackFile, Pipeline};
use crate::building::sources::Stamp;
use crate::inventory::{Inventory, Item};
use crate::{Project, parallel};

/// What is cooked at once.
#[derive(Clone, PartialEq, Eq, Hash)]
enum Unit {
    File(Path),
    /// The index of a batch step, and the name of its batch.
    Batch(usize, String),
}

#[derive(Default)]
struct Members {
    /// In order of their paths.
    items: Vec<Item>,
    /// Held while they are cooked, so that two loads do not both do that.
    cooking: Mutex<()>,
}

struct Cooked {
    /// In the cache.
    key: String,
    files: HashMap<Path, Arc<PackFile>>,
}

pub(super) struct Snapshot {
    pipeline: Pipeline,
    /// `sutler.toml`, and its stamp from before it was read.
    rules: (PathBuf, Option<Stamp>),
    /// Of each file that ships.
    units: HashMap<Path, Unit>,
    members: HashMap<Unit, Members>,
    /// The files and folders that do not ship.
    unshipped: HashSet<Path>,
    /// Of each file that a batch step has added, here or in an earlier snapshot.
    added: Mutex<HashMap<Path, Unit>>,
    cooked: Mutex<HashMap<Unit, Arc<Cooked>>>,
}

impl Snapshot {
    /// It keeps what the `last` one had cooked, as far as that is still right.
    pub(super) fn take(
        project: &Project,
        cache: Cache,
        rules: Option<Stamp>,
        last: Option<&Self>,
    ) -> Result<Self> {
        let assets = project.manager()?;
        let (filter, threads) = (ShipFilter::new(), parallel::cores());
        let mut inventory = Inventory::take(project, &assets, &[], threads);
        let mut pipeline = Pipeline::new(project, assets, &mut inventory, cache, filter, threads)?;
        let uses = uses::find(project, &inventory.items, &pipeline)?;
        pipeline.uses.add(uses);

        let (mut units, mut members) = (HashMap::new(), HashMap::<_, Members>::new());
        for item in inventory.items {
            let unit = match batch::of(&item, &pipeline) {
                Some((step, name)) => Unit::Batch(step, name),
                None => Unit::File(item.path().clone()),
            };
            units.insert(item.path().clone(), unit.clone());
            members.entry(unit).or_default().items.push(item);
        }
        let converted = inventory.to_convert.iter().map(|item| item.path().clone());
        let unshipped = converted.chain(inventory.unshipped).chain(inventory.left_out.into_keys());
        let snapshot = Self {
            pipeline,
            rules: (project.root.join(Settings::FILE), rules),
            units,
            members,
            unshipped: unshipped.collect(),
            added: Mutex::default(),
            cooked: Mutex::default(),
        };
        if let Some(last) = last {
            snapshot.inherit(last);
        }
        Ok(snapshot)
    }

    fn inherit(&self, last: &Self) {
        let mut added = parallel::lock(&last.added).clone();
        added.retain(|_, unit| self.members.contains_key(unit));
        *parallel::lock(&self.added) = added;
        let mut cooked = parallel::lock(&last.cooked).clone();
        cooked.retain(|unit, cooked| {
            self.members.contains_key(unit)
                && self.key(unit) == cooked.key
                && cooked.files.values().all(|file| self.pipeline.has_same_inputs(&file.record))
        });
        *parallel::lock(&self.cooked) = cooked;
    }

    pub(super) fn cache(&self) -> &Cache {
        &self.pipeline.cache
    }

    pub(super) fn has_added(&self, path: &Path) -> bool {
        parallel::lock(&self.added).contains_key(path)
    }

    /// Whether it knows of a file, and neither that nor the rules have been saved since.
    pub(super) fn is_current_for(&self, path: &Path) -> bool {
        let mut with_folders = std::iter::successors(Some(path.clone()), Path::parent);
        (self.unit_of(path).is_some() || with_folders.any(|it| self.unshipped.contains(&it)))
            && self.pipeline.sources.check_unchanged(path).is_ok()
            && Stamp::of(&self.rules.0) == self.rules.1
    }

    /// Whether none of the files that one was cooked from has been saved since.
    pub(super) fn is_current(&self, file: &PackFile) -> bool {
        self.pipeline.is_unchanged(file.path.as_str(), &file.record)
    }

    /// What [`cook`](Self::cook) would give, if that needs no cooking.
    pub(super) fn cooked(&self, path: &Path) -> Option<Option<Arc<PackFile>>> {
        let Some(unit) = self.unit_of(path) else { return Some(None) };
        Some(parallel::lock(&self.cooked).get(&unit)?.files.get(path).cloned())
    }

    /// Has a file looked for in the cache again.
    pub(super) fn forget(&self, path: &Path) {
        if let Some(unit) = self.unit_of(path) {
            parallel::lock(&self.cooked).remove(&unit);
        }
    }

    /// What ships at a path, if anything does.
    pub(super) fn cook(&self, path: &Path) -> Result<Option<Arc<PackFile>>> {
        let Some(unit) = self.unit_of(path) else { return Ok(None) };
        let _cooking = parallel::lock(&self.members[&unit].cooking);
        if let Some(cooked) = self.cooked(path) {
            return Ok(cooked);
        }
        // The caller is inside a loader, so the build's loaders get a stack of their own.
        let files = parallel::map(1, [&unit], |unit| self.cook_unit(unit)).remove(0)?;
        let added = files.iter().filter(|file| file.source.is_none());
        parallel::lock(&self.added).extend(added.map(|file| (file.path.clone(), unit.clone())));
        // What a failure depended on is not known.
        let is_sound = files.iter().all(|file| file.failure.is_none() && self.is_current(file));
        let files: HashMap<_, _> =
            files.into_iter().map(|file| (file.path.clone(), Arc::new(file))).collect();
        let file = files.get(path).cloned();
        if is_sound {
            let cooked = Arc::new(Cooked { key: self.key(&unit), files });
            parallel::lock(&self.cooked).insert(unit, cooked);
        }
        Ok(file)
    }

    fn unit_of(&self, path: &Path) -> Option<Unit> {
        self.units.get(path).cloned().or_else(|| parallel::lock(&self.added).get(path).cloned())
    }

    fn key(&self, unit: &Unit) -> String {
        let (items, pipeline) = (Vec::from_iter(&self.members[unit].items), &self.pipeline);
        match unit {
            Unit::File(_) => pipeline.key(items[0]),
            Unit::Batch(step, name) => {
                batch::key(&pipeline.cooker().batch_steps()[*step], name, &items, pipeline)
            }
        }
    }

    fn cook_unit(&self, unit: &Unit) -> Result<Vec<PackFile>> {
        let (items, pipeline) = (Vec::from_iter(&self.members[unit].items), &self.pipeline);
        match unit {
            Unit::File(_) => Ok(vec![pipeline.cook(items[0])?]),
            Unit::Batch(step, name) => {
                batch::cook(&pipeline.cooker().batch_steps()[*step], name, &items, pipeline)
            }
        }
    }
}
