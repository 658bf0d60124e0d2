//! Finds the assets that some changes have left out of date. This reads files, so a job does it.

use std::sync::Arc;

use sutler_vfs::hash::{HashMap, HashSet};
use sutler_vfs::{Change, Mount, Path};

use super::batch::Host;
use crate::cache::{Fingerprint, Input, Slot, StableHash, Status};
use crate::plugin::{Environment, setting_fingerprint};
use crate::settings::Settings;

/// What a batch is to check.
#[derive(Default)]
pub(super) struct Changes {
    pub(super) files: HashMap<StableHash, Path>,
    pub(super) folders: HashSet<Path>,
    /// Assets whose files are all to be checked. Their inputs are kept here, as what has consumed
    /// one is out of date too, even once that one has been evicted.
    pub(super) suspects: Vec<(Arc<Slot>, Vec<Input>)>,
    /// Assets to be made again in any case.
    pub(super) outdated: Vec<Arc<Slot>>,
}

impl Changes {
    pub(super) fn is_empty(&self) -> bool {
        self.files.is_empty()
            && self.folders.is_empty()
            && self.suspects.is_empty()
            && self.outdated.is_empty()
    }
}

#[derive(Default)]
pub(super) struct Stale {
    /// Oldest first.
    pub(super) assets: Vec<Arc<Slot>>,
    /// The hashes of those that have not failed, which have been marked.
    pub(super) marked: Vec<StableHash>,
    pub(super) changed_files: usize,
}

pub(super) fn find(host: &dyn Host, changes: &Changes) -> Stale {
    let env = Environment::of(host);
    if changes.folders.contains(&Path::root()) {
        env.live_settings.invalidate();
        env.on_demand.invalidate(&[Change::Folder(Path::root())]);
    }
    let (settings, mounts) = (env.settings(), env.tree.mounts());
    let mut check = Check { env, changes, settings, mounts, verdicts: Default::default() };
    let mut open = changes.outdated.clone();
    for (slot, inputs) in &changes.suspects {
        open.extend(check.is_stale(slot, inputs.clone(), true).then(|| slot.clone()));
    }
    for slot in candidates(host, changes) {
        open.extend(check.is_stale(&slot, slot.inputs(), false).then(|| slot.clone()));
    }

    let mut stale = Stale::default();
    let mut seen = HashSet::default();
    while let Some(slot) = open.pop() {
        if seen.insert(slot.id) {
            let hash = slot.exact_hash();
            // A load in flight may have the old value of one that has been evicted since.
            if slot.status() != Status::Failed {
                host.mark(hash);
                stale.marked.push(hash);
            }
            open.extend(host.readers_of(hash));
            stale.assets.push(slot);
        }
    }
    stale.assets.sort_by_key(|slot| slot.id);
    let changed = check.verdicts.iter().filter(|(_, has_changed)| **has_changed);
    stale.changed_files = changed.map(|((hash, _), _)| hash).collect::<HashSet<_>>().len();
    stale
}

fn candidates(host: &dyn Host, changes: &Changes) -> Vec<Arc<Slot>> {
    if !changes.folders.is_empty() || changes.files.contains_key(&Input::of_settings()) {
        return host.cache().select(|slot| slot.state.get().is_done());
    }
    let (mut slots, mut folders) = (Vec::new(), HashSet::default());
    for (&hash, path) in &changes.files {
        slots.extend(host.readers_of(hash));
        // A file can be the first or the last in its folders.
        for folder in std::iter::successors(path.parent(), Path::parent) {
            if folders.insert(folder.clone()) {
                slots.extend(host.readers_of(StableHash::of_path(&folder)));
            }
        }
        slots
            .extend(host.cache().kinds().filter_map(|kind| host.cache().find(kind, path.as_str())));
    }
    slots.sort_by_key(|slot| slot.id);
    slots.dedup_by_key(|slot| slot.id);
    slots
}

struct Check<'a> {
    env: &'a Environment,
    changes: &'a Changes,
    settings: Arc<Settings>,
    mounts: Vec<Mount>,
    /// So that a file with many readers is read once.
    verdicts: HashMap<(StableHash, Fingerprint), bool>,
}

impl Check<'_> {
    fn is_stale(&mut self, slot: &Slot, inputs: Vec<Input>, every_file: bool) -> bool {
        let mut is_stale = false;
        for (hash, (path, fingerprint)) in
            inputs.into_iter().filter_map(|input| Some((input.hash, input.file?)))
        {
            let is_reported = self.changes.files.contains_key(&hash);
            if fingerprint.is_of_shipped() {
                let Environment { on_demand, tree, .. } = self.env;
                let look = || on_demand.has_changed(fingerprint, tree, &path, &self.settings);
                let input = (StableHash::of_path(&path), fingerprint);
                is_stale |= *self.verdicts.entry(input).or_insert_with(look);
            } else if let Some(id) = fingerprint.setting() {
                if setting_fingerprint(&self.settings, &path, id) != fingerprint {
                    is_stale = true;
                    self.verdicts.insert((hash, Fingerprint::PRESENT), true);
                }
            } else if every_file
                || is_reported
                || fingerprint.is_of_a_folder()
                || self.is_in_a_changed_folder(&path)
            {
                let look = || fingerprint.has_changed(&self.env.tree, &path, is_reported);
                is_stale |= *self.verdicts.entry((hash, fingerprint)).or_insert_with(look);
            }
        }
        if !is_stale {
            self.leave_old_mount(slot);
        }
        is_stale
    }

    /// An asset whose bytes are the same in a new mount is not loaded again. It would then keep the
    /// old library alive, with its threads, its open files and an install's old release.
    fn leave_old_mount(&self, slot: &Slot) {
        let source = slot.record().source(&slot.descriptor);
        if let Some((path, old)) = source
            && !self.mounts.contains(&old)
            && let Ok(Some(file)) = self.env.tree.find(&path)
        {
            slot.record().change_mount(&old, file.mount());
        }
    }

    fn is_in_a_changed_folder(&self, path: &Path) -> bool {
        let folders = &self.changes.folders;
        !folders.is_empty()
            && std::iter::successors(Some(path.clone()), Path::parent)
                .any(|folder| folders.contains(&folder))
    }
}
