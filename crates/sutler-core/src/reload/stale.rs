//! Finds the assets that some changes have left out of date. This reads files, so a job does it.

use std::sync::Arc;

use super::pending::Changes;
use super::{Input, Print};
use crate::cache::{Head, Name, Slot};
use crate::runtime::Runtime;
use crate::vfs::hash::{HashMap, HashSet};
use crate::vfs::{Mount, Path};
use crate::{Settings, Status};

#[derive(Default)]
pub(super) struct Stale {
    /// Oldest first.
    pub(super) assets: Vec<Arc<dyn Slot>>,
    /// The names of those that have not failed, which have been marked.
    pub(super) marked: Vec<Name>,
    pub(super) changed_files: usize,
}

pub(super) fn find(runtime: &Runtime, changes: &Changes) -> Stale {
    if changes.folders.contains(&Path::root()) {
        runtime.settings.outdate();
    }
    let (settings, mounts) = (runtime.settings(), runtime.tree.mounts());
    let mut check = Check { runtime, changes, settings, mounts, verdicts: Default::default() };
    let mut open = changes.outdated.clone();
    for (slot, inputs) in &changes.suspects {
        open.extend(check.is_stale(slot.head(), inputs.clone(), true).then(|| slot.clone()));
    }
    for slot in candidates(runtime, changes) {
        let inputs = slot.head().record().inputs(&slot.head().descriptor).into_owned();
        open.extend(check.is_stale(slot.head(), inputs, false).then(|| slot.clone()));
    }

    let mut stale = Stale::default();
    let mut seen = HashSet::default();
    while let Some(slot) = open.pop() {
        if seen.insert(slot.head().id) {
            let name = slot.head().exact_name();
            let mut locked = runtime.lock();
            // A load in flight may have the old value of one that has been evicted since.
            if slot.head().status() != Status::Failed {
                locked.reloads.open_mark(name);
                stale.marked.push(name);
            }
            open.extend(locked.reloads.readers.of(name));
            drop(locked);
            stale.assets.push(slot);
        }
    }
    stale.assets.sort_by_key(|slot| slot.head().id);
    let changed = check.verdicts.iter().filter(|(_, has_changed)| **has_changed);
    stale.changed_files = changed.map(|((name, _), _)| name).collect::<HashSet<_>>().len();
    stale
}

fn candidates(runtime: &Runtime, changes: &Changes) -> Vec<Arc<dyn Slot>> {
    if !changes.folders.is_empty() || changes.files.contains_key(&Input::of_settings()) {
        return runtime.table.select(|head| head.word.see().is_done());
    }
    let (mut slots, mut folders) = (Vec::new(), foldhash::HashSet::default());
    for (&name, path) in &changes.files {
        slots.extend(runtime.lock().reloads.readers.of(name));
        // A file can be the first or the last in its folders.
        for folder in std::iter::successors(path.parent(), Path::parent) {
            if folders.insert(folder.clone()) {
                slots.extend(runtime.lock().reloads.readers.of(Name::of_path(&folder)));
            }
        }
        slots.extend(
            runtime.table.classes().filter_map(|class| runtime.table.find(class, path.as_str())),
        );
    }
    slots.sort_by_key(|slot| slot.head().id);
    slots.dedup_by_key(|slot| slot.head().id);
    slots
}

struct Check<'a> {
    runtime: &'a Runtime,
    changes: &'a Changes,
    settings: Arc<Settings>,
    mounts: Vec<Mount>,
    /// So that a file with many readers is read once.
    verdicts: HashMap<(Name, Print), bool>,
}

impl Check<'_> {
    fn is_stale(&mut self, head: &Head, inputs: Vec<Input>, every_file: bool) -> bool {
        let mut is_stale = false;
        for (name, (path, print)) in
            inputs.into_iter().filter_map(|input| Some((input.name, input.file?)))
        {
            let is_reported = self.changes.files.contains_key(&name);
            if let Some(id) = print.setting() {
                if Print::of_setting(&self.settings, &path, id) != print {
                    is_stale = true;
                    self.verdicts.insert((name, Print::PRESENT), true);
                }
            } else if every_file
                || is_reported
                || print.is_of_a_folder()
                || self.is_in_a_changed_folder(&path)
            {
                let look = || print.has_changed(&self.runtime.tree, &path, is_reported);
                is_stale |= *self.verdicts.entry((name, print)).or_insert_with(look);
            }
        }
        if !is_stale {
            self.leave_old_mount(head);
        }
        is_stale
    }

    /// An asset whose bytes are the same in a new mount is not loaded again. It would then keep the
    /// old library alive, with its threads, its open files and an install's old release.
    fn leave_old_mount(&self, head: &Head) {
        let source = head.record().source(&head.descriptor);
        if let Some((path, old)) = source
            && !self.mounts.contains(&old)
            && let Ok(Some(file)) = self.runtime.tree.find(&path)
        {
            head.record().change_mount(&old, file.mount());
        }
    }

    fn is_in_a_changed_folder(&self, path: &Path) -> bool {
        let folders = &self.changes.folders;
        !folders.is_empty()
            && std::iter::successors(Some(path.clone()), Path::parent)
                .any(|folder| folders.contains(&folder))
    }
}
