//! Reloading. Every load records its inputs. When some may have changed, a [`Batch`] finds the assets
//! that are stale, loads a staged copy of each, and has them all swapped in at once.
//!
//! The [`Reloader`] runs one batch at a time, and keeps what changes meanwhile for the next.
//!
//! A load that has read a file is not among its readers until it ends. So a changed input stays
//! *marked* for every load that began before its batch ended, and the next batch checks such a load
//! again. That way no save is lost to a race.

mod batch;
mod order;
mod staging;
mod stale;

use std::collections::BTreeMap;
use std::sync::{Arc, Weak};

pub(crate) use batch::{Batch, Host};
pub(crate) use order::Swap;
pub(crate) use staging::Staging;
use stale::Changes;
use sutler_vfs::Path;
use sutler_vfs::hash::HashMap;

use crate::cache::{Input, Record, Slot, StableHash};
use crate::error::{Error, Result};
use crate::scheduler::{Barrier, JobId};

/// The mark of an input whose batch has not ended: it applies to every load.
const OPEN: u64 = u64::MAX;
/// Stands for every file, after a change to a folder.
const ANY_FILE: StableHash = StableHash(0);
/// Changes that no batch takes, as when the game never updates, become one to the root folder.
const MAX_FILES: usize = 1 << 18;
/// A failed asset and one that tolerates its failure can otherwise reload each other without end.
const MAX_RETRIES: u8 = 4;

/// It lives under the runtime's lock.
#[derive(Default)]
pub(crate) struct Reloader {
    /// The assets that depend on each input, by the input and their id. The usual asset is left out,
    /// as the cache finds it by its file's path, so watching costs it no memory.
    readers: BTreeMap<(StableHash, u64), Arc<Slot>>,
    pending: Changes,
    batch: Option<Arc<Barrier<Batch>>>,
    /// For each marked input, the serial of the last job that may have seen its old content.
    marks: HashMap<StableHash, u64>,
    has_closed_marks: bool,
    /// The explicit reloads that are rescanning the tree, and will then start a batch.
    rescans: usize,
    /// How often each asset has been stale as it failed, since the last change to a file.
    retries: HashMap<StableHash, u8>,
    /// `None` once it is closed.
    host: Option<Weak<dyn Host>>,
}

impl Reloader {
    pub(crate) fn new(host: Weak<dyn Host>) -> Self {
        Self { host: Some(host), ..Self::default() }
    }

    pub(crate) fn file_changed(&mut self, path: Path) {
        if self.pending.files.len() >= MAX_FILES {
            return self.folder_changed(Path::root());
        }
        let hash = StableHash::of_path(&path);
        self.mark(hash);
        self.pending.files.insert(hash, path);
        self.retries = Default::default();
    }

    pub(crate) fn folder_changed(&mut self, path: Path) {
        self.mark(ANY_FILE);
        self.pending.folders.insert(path);
        self.retries = Default::default();
    }

    /// Has the next batch check an asset's files, and make it again if it has been made.
    pub(crate) fn invalidate(&mut self, slot: &Arc<Slot>, is_made: bool) {
        for (path, _) in slot.inputs().into_iter().filter_map(|input| input.file) {
            self.file_changed(path);
        }
        if is_made {
            self.pending.outdated.push(slot.clone());
        }
    }

    /// Has all that was made from an inserted asset, or failed for lack of it, made again. So are
    /// the loads up to the serial `in_flight`, if they used its old value.
    pub(crate) fn inserted(&mut self, slot: &Slot, in_flight: Option<u64>) {
        let hash = slot.exact_hash();
        self.pending.outdated.extend(self.readers_of(hash));
        if let Some(serial) = in_flight {
            self.close_mark(hash, serial);
        }
    }

    /// Follows an asset's present inputs in place of the `old` ones.
    pub(crate) fn replaced(&mut self, slot: &Arc<Slot>, old: &[Input]) {
        if slot.is_staged || self.host.is_none() {
            return;
        }
        // All of an asset's settings have one hash, and lie together.
        let is_same = |one: &Input, other: &Input| one.hash == other.hash;
        for inputs in old.chunk_by(is_same) {
            self.readers.remove(&(inputs[0].hash, slot.id.get()));
        }
        for inputs in slot.record().listed_inputs().chunk_by(is_same) {
            self.readers.insert((inputs[0].hash, slot.id.get()), slot.clone());
        }
    }

    /// Has an asset keep its value after a failed reload, and follow the inputs that could mend it.
    pub(crate) fn refused(&mut self, slot: &Arc<Slot>, error: Error, inputs: Vec<Input>) {
        let old = slot.record().note_failed_reload(&slot.descriptor, inputs, error);
        self.replaced(slot, &old);
    }

    /// Has the next batch check an asset whose load, now ending, may have seen something old.
    pub(crate) fn load_ended(&mut self, id: JobId, slot: &Arc<Slot>, record: &Record) {
        if self.marks.is_empty() || slot.is_staged {
            return;
        }
        let is_marked = |hash| self.marks.get(&hash).is_some_and(|&serial| id.serial() <= serial);
        let inputs = record.inputs(&slot.descriptor);
        let may_be_stale = |input: &Input| match input.is_folder() {
            true => self.marks.values().any(|&serial| id.serial() <= serial),
            false => is_marked(input.hash),
        };
        if !is_marked(ANY_FILE) && !inputs.iter().any(may_be_stale) {
            return;
        }
        if record.error().is_some() {
            let retries = self.retries.entry(slot.exact_hash()).or_default();
            *retries = retries.saturating_add(1);
            if *retries > MAX_RETRIES {
                return;
            }
        }
        if inputs.iter().any(|input| input.file.is_none() && is_marked(input.hash)) {
            self.pending.outdated.push(slot.clone());
        } else {
            self.pending.suspects.push((slot.clone(), inputs.into_owned()));
        }
    }

    /// No load is in flight, so the marks of the batches that have ended apply to none.
    pub(crate) fn scheduler_is_idle(&mut self) {
        if std::mem::take(&mut self.has_closed_marks) {
            self.marks.retain(|_, serial| *serial == OPEN);
            self.marks.shrink_to(64);
        }
    }

    pub(crate) fn readers_of(&self, input: StableHash) -> Vec<Arc<Slot>> {
        self.readers.range((input, 0)..=(input, u64::MAX)).map(|(_, slot)| slot.clone()).collect()
    }

    /// Marks an input until the batch that is running, or the next, has ended.
    pub(crate) fn mark(&mut self, input: StableHash) {
        self.marks.insert(input, OPEN);
    }

    /// Holds back every batch that is not forced, until [`Self::end_rescan`].
    pub(crate) fn begin_rescan(&mut self) {
        self.rescans += 1;
    }

    pub(crate) fn end_rescan(&mut self) {
        self.rescans -= 1;
    }

    pub(crate) fn running_batch(&self) -> Option<Arc<Barrier<Batch>>> {
        self.batch.clone()
    }

    /// A batch to submit, if there is something to do and none is running.
    pub(crate) fn next_batch(&mut self, is_forced: bool) -> Option<Arc<Barrier<Batch>>> {
        if self.batch.is_some() || self.pending.is_empty() || (self.rescans > 0 && !is_forced) {
            return None;
        }
        let batch = Batch::new(self.host.as_ref()?.upgrade()?, std::mem::take(&mut self.pending));
        self.batch = Some(Arc::new(Barrier::new("a reload", batch)));
        self.running_batch()
    }

    /// Ends the batch if it is done, and returns it with the swaps to make, in order. `last_serial`
    /// is the scheduler's.
    pub(crate) fn take_finished(
        &mut self,
        last_serial: u64,
    ) -> Option<(Arc<Barrier<Batch>>, Vec<Swap>)> {
        let batch = self.batch.take_if(|batch| batch.is_done())?;
        let ((swaps, marked), changes) = (batch.task.take_result(), &batch.task.changes);
        let any_file = (!changes.folders.is_empty()).then_some(ANY_FILE);
        for input in changes.files.keys().copied().chain(any_file).chain(marked) {
            self.close_mark(input, last_serial);
        }
        Some((batch, swaps))
    }

    /// Has a mark apply to no job after `serial`, unless its input has changed again.
    fn close_mark(&mut self, input: StableHash, serial: u64) {
        let is_pending = self.pending.files.contains_key(&input)
            || (input == ANY_FILE && !self.pending.folders.is_empty());
        if !is_pending {
            self.marks.insert(input, serial);
            self.has_closed_marks = true;
        }
    }
}

pub(crate) fn refuse_if_inserted(slot: &Slot) -> Result<()> {
    if slot.is_inserted() {
        let cause = "it was inserted, so nothing can load it again";
        return Err(Error::unsupported(cause).wanted_by(&slot.descriptor));
    }
    Ok(())
}

#[cfg(all(test, not(sutler_shuttle)))]
mod tests {
    use super::*;
    use crate::cache::{Details, Fingerprint, fixture};

    #[test]
    fn only_a_load_that_began_before_a_change_was_handled_is_checked_again() {
        let (mut reloader, slot) = (Reloader::default(), fixture::slot("a"));
        let file = Path::new("b").unwrap();
        let inputs = vec![Input::file(file.clone(), Fingerprint::PRESENT)];
        let record = Record::new(None, Details { inputs, ..Details::default() });
        reloader.close_mark(StableHash::of_path(&file), 5);

        reloader.load_ended(JobId::new(0, 6), &slot, &record);
        assert!(reloader.pending.is_empty());
        reloader.load_ended(JobId::new(0, 5), &slot, &record);
        assert_eq!(reloader.pending.suspects.len(), 1);
        reloader.scheduler_is_idle();
        assert!(reloader.marks.is_empty());
    }
}
