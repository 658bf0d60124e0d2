//! The changes that wait for a round, and the loads in flight that they overtake.
//!
//! A load that has read a file is not among its readers until it ends. So a changed name stays
//! *marked* for every load that began before its round ended, and such a load is looked at again.

use std::sync::Arc;

use super::Input;
use super::readers::Readers;
use super::round::Round;
use crate::cache::{Name, Record, Slot};
use crate::events::Notice;
use crate::runtime::Runtime;
use crate::scheduler::{JobId, Locked};
use crate::vfs::hash::{HashMap, HashSet};
use crate::vfs::{Change, Path};
use crate::{Error, Event, Settings};

/// The mark of a name whose round has not ended: it overtakes every load.
const OPEN: u64 = u64::MAX;
/// Stands for every file, after a change to a folder.
const ANY_FILE: Name = Name(0);
/// Changes that no round takes, as when the game never updates, become one to the root folder.
const MAX_FILES: usize = 1 << 18;
/// A failure that consumes an asset which shrugs it off would have them outdate each other for ever.
const MAX_ECHOES: u8 = 4;

#[derive(Default)]
pub(super) struct Changes {
    pub(super) files: HashMap<Name, Path>,
    pub(super) folders: HashSet<Path>,
    /// Assets whose files are all to be checked. Their inputs are kept here, as what has consumed
    /// one is out of date too, even once that one has been evicted.
    pub(super) suspects: Vec<(Arc<dyn Slot>, Vec<Input>)>,
    /// Assets to be made again in any case.
    pub(super) outdated: Vec<Arc<dyn Slot>>,
}

impl Changes {
    pub(super) fn is_empty(&self) -> bool {
        self.files.is_empty()
            && self.folders.is_empty()
            && self.suspects.is_empty()
            && self.outdated.is_empty()
    }

    /// The names that were marked for these.
    pub(super) fn marked(&self) -> impl Iterator<Item = Name> {
        self.files.keys().copied().chain((!self.folders.is_empty()).then_some(ANY_FILE))
    }
}

#[derive(Default)]
pub(crate) struct Reloads {
    pub(crate) readers: Readers,
    pub(super) pending: Changes,
    /// With a counted claim.
    pub(super) round: Option<Arc<Round>>,
    /// For each marked name, the serial of the last job that it overtakes.
    marks: HashMap<Name, u64>,
    has_closed_marks: bool,
    /// The explicit reloads that are rescanning the tree, and will then start a round.
    pub(super) rescans: usize,
    /// How often each asset has been overtaken as it failed, since the last change to a file.
    echoes: HashMap<Name, u8>,
}

impl Reloads {
    pub(super) fn add_file(&mut self, path: Path) {
        if self.pending.files.len() >= MAX_FILES {
            return self.add_folder(Path::root());
        }
        let name = Name::of_path(&path);
        self.open_mark(name);
        self.pending.files.insert(name, path);
        self.echoes = Default::default();
    }

    pub(super) fn add_folder(&mut self, path: Path) {
        self.open_mark(ANY_FILE);
        self.pending.folders.insert(path);
        self.echoes = Default::default();
    }

    pub(super) fn open_mark(&mut self, name: Name) {
        self.marks.insert(name, OPEN);
    }

    /// Has a name overtake no job after `serial`, unless it has changed again.
    pub(super) fn close_mark(&mut self, name: Name, serial: u64) {
        let is_pending = self.pending.files.contains_key(&name)
            || (name == ANY_FILE && !self.pending.folders.is_empty());
        if !is_pending {
            self.marks.insert(name, serial);
            self.has_closed_marks = true;
        }
    }

    /// Call this when no load is in flight.
    pub(crate) fn forget_closed_marks(&mut self) {
        if std::mem::take(&mut self.has_closed_marks) {
            self.marks.retain(|_, serial| *serial == OPEN);
            self.marks.shrink_to(64);
        }
    }
}

impl Locked<'_> {
    /// Has the next round look at an asset whose load, now ending, may have seen something old.
    pub(crate) fn suspect_if_overtaken(
        &mut self,
        id: JobId,
        slot: &Arc<dyn Slot>,
        record: &Record,
    ) {
        let Reloads { marks, pending, echoes, .. } = &mut self.reloads;
        if marks.is_empty() {
            return;
        }
        let overtakes = |name| marks.get(&name).is_some_and(|&serial| id.serial() <= serial);
        let inputs = record.inputs(&slot.head().descriptor);
        let is_overtaken = |input: &Input| match input.is_folder() {
            true => marks.values().any(|&serial| id.serial() <= serial),
            false => overtakes(input.name),
        };
        if !overtakes(ANY_FILE) && !inputs.iter().any(is_overtaken) {
            return;
        }
        if record.error().is_some() {
            let echoes = echoes.entry(slot.head().exact_name()).or_default();
            *echoes = echoes.saturating_add(1);
            if *echoes > MAX_ECHOES {
                return;
            }
        }
        let used_old_value =
            inputs.iter().any(|input| input.file.is_none() && overtakes(input.name));
        if used_old_value {
            pending.outdated.push(slot.clone());
        } else {
            pending.suspects.push((slot.clone(), inputs.into_owned()));
        }
    }

    /// Has all that was made from an asset, or failed for lack of it, made again.
    pub(crate) fn outdate_readers(&mut self, name: Name, had_value: bool) {
        let readers = self.reloads.readers.of(name);
        self.reloads.pending.outdated.extend(readers);
        if had_value && !self.is_idle() {
            let serial = self.last_serial();
            self.reloads.close_mark(name, serial);
        }
    }
}

impl Runtime {
    /// Takes a watcher's report.
    pub(crate) fn notice_changes(self: &Arc<Self>, mut changes: Vec<Change>) {
        let may_be_settings = |change: &Change| match change {
            Change::File(path) => path.name().eq_ignore_ascii_case(Settings::FILE),
            Change::Folder(path) => {
                path.is_root() || self.tree.mounts().iter().any(|mount| mount.prefix() == path)
            }
            _ => false,
        };
        if changes.iter().any(may_be_settings) {
            self.settings.outdate();
            // Every setting is an input by this name, whichever mount's file it is from.
            changes.extend(Path::new(Settings::FILE).map(Change::File));
        }
        self.queue_changes(changes);
    }

    /// Has the next round look at all that depends on these.
    pub(crate) fn queue_changes(self: &Arc<Self>, changes: Vec<Change>) {
        let mut locked = self.lock();
        if locked.closed {
            return;
        }
        locked.timeline.iter_mut().for_each(|timeline| timeline.changes += 1);
        for change in changes {
            match change {
                Change::File(path) => locked.reloads.add_file(path),
                Change::Folder(path) => locked.reloads.add_folder(path),
                Change::Error(error) => {
                    locked.log(log::Level::Warn, &error);
                    // Kept with no observer too: one cannot be added before watching starts.
                    locked.notices.push_back(Notice::Event(Event::WatchFailed { error }));
                }
                _ => locked.reloads.add_folder(Path::root()),
            }
        }
        locked.start_round(self);
    }
}
