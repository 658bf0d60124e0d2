//! The changes of level that are under way, and whose turn it is to load and to upload.
//!
//! Uploads go one at a time, and no object grows while another has levels to give up. With the
//! policy's spare room, that keeps the device within its budget at every moment. Coarse levels
//! never wait for a shrink that is still loading, as the game has nothing else to draw.

use std::collections::BTreeSet;

use super::MAX_BYTES_IN_FLIGHT;
use super::sparse_vec::SparseVec;

/// The most changes of one sort that load or wait for upload.
const MAX_IN_FLIGHT: usize = 256;

/// In the order of their uploads.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Sort {
    Shrink,
    /// An object's first, of its coarse levels.
    Create,
    Grow,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Stage {
    Unstarted,
    Loading,
    Loaded,
}

#[derive(Clone, Copy)]
pub(super) struct Change {
    pub(super) sort: Sort,
    pub(super) stage: Stage,
    /// The new first level.
    pub(super) level: u32,
    /// What its load takes in main memory.
    pub(super) bytes: u64,
}

/// By sort, and then oldest first.
type Queue = BTreeSet<(Sort, u64, usize)>;

#[derive(Default)]
pub(super) struct Changes {
    /// By object, each with its place in the order.
    all: SparseVec<(Change, u64)>,
    unstarted: Queue,
    loaded: Queue,
    /// The object that is part written.
    uploading: Option<usize>,
    counts: [usize; 3],
    /// Each sort has limits of its own, as one may be waiting for another.
    in_flight: [(usize, u64); 3],
    serial: u64,
}

impl Changes {
    pub(super) fn get(&self, object: usize) -> Option<Change> {
        Some(self.all.get(object)?.0)
    }

    pub(super) fn len(&self) -> usize {
        self.counts.iter().sum()
    }

    pub(super) fn has_any(&self, sort: Sort) -> bool {
        self.counts[sort as usize] > 0
    }

    pub(super) fn bytes_in_flight(&self, sort: Sort) -> u64 {
        self.in_flight[sort as usize].1
    }

    pub(super) fn can_start(&self, sort: Sort) -> bool {
        let (count, bytes) = self.in_flight[sort as usize];
        count < MAX_IN_FLIGHT && bytes < MAX_BYTES_IN_FLIGHT
    }

    pub(super) fn insert(&mut self, object: usize, change: Change) {
        self.serial += 1;
        self.add(object, change, self.serial);
    }

    pub(super) fn advance(&mut self, object: usize, stage: Stage) {
        let (change, serial) = self.take(object);
        self.add(object, Change { stage, ..change }, serial);
    }

    pub(super) fn remove(&mut self, object: usize) {
        if self.get(object).is_some() {
            self.take(object);
            self.uploading.take_if(|&mut other| other == object);
        }
    }

    pub(super) fn next_to_start(&self) -> Option<usize> {
        let first_of = |sort| self.unstarted.range((sort, 0, 0)..).next().filter(|it| it.0 == sort);
        let mut sorts = [Sort::Shrink, Sort::Grow].into_iter().filter(|&sort| self.can_start(sort));
        sorts.find_map(first_of).map(|&(_, _, object)| object)
    }

    /// The object that is to get the next piece, which then keeps its turn until it is whole.
    pub(super) fn next_to_upload(&mut self) -> Option<usize> {
        let may_go = |it: &&(Sort, _, _)| it.0 != Sort::Grow || !self.has_any(Sort::Shrink);
        self.uploading = self.uploading.or(self.loaded.first().filter(may_go).map(|it| it.2));
        self.uploading
    }

    fn add(&mut self, object: usize, change: Change, serial: u64) {
        self.all.insert(object, (change, serial));
        self.counts[change.sort as usize] += 1;
        if change.stage != Stage::Unstarted {
            let (count, bytes) = &mut self.in_flight[change.sort as usize];
            (*count, *bytes) = (*count + 1, *bytes + change.bytes);
        }
        if let Some(queue) = self.queue(change.stage) {
            queue.insert((change.sort, serial, object));
        }
    }

    fn take(&mut self, object: usize) -> (Change, u64) {
        let (change, serial) = self.all.remove(object);
        self.counts[change.sort as usize] -= 1;
        if change.stage != Stage::Unstarted {
            let (count, bytes) = &mut self.in_flight[change.sort as usize];
            (*count, *bytes) = (*count - 1, *bytes - change.bytes);
        }
        if let Some(queue) = self.queue(change.stage) {
            queue.remove(&(change.sort, serial, object));
        }
        (change, serial)
    }

    fn queue(&mut self, stage: Stage) -> Option<&mut Queue> {
        match stage {
            Stage::Unstarted => Some(&mut self.unstarted),
            Stage::Loading => None,
            Stage::Loaded => Some(&mut self.loaded),
        }
    }
}
