//! The loads of streamed assets' coarse levels: at first, after a reload, and after a failure.

use std::collections::VecDeque;
use std::sync::Arc;
use std::task::Poll;

use super::MAX_BYTES_IN_FLIGHT;
use super::coarse_source::{Coarse, CoarseSource};
use super::inbox::{Inbox, Notice};
use super::retries::report;
use super::round_robin::RoundRobin;
use super::sparse_vec::SparseVec;
use crate::device::version::Version;
use crate::error::Error;
use crate::runtime::Runtime;

/// So many at once let a remote library join them into few requests.
const MAX_LOADING: u64 = 4096;
/// How many loads the mean of their sizes goes by. An asset that has no levels is all coarse.
const SAMPLES: u64 = 16;
/// Nothing tells of a retry, so each frame looks at this many failures in turn.
const FAILURES_PER_FRAME: usize = 256;

#[derive(Clone, Copy, PartialEq)]
enum Stage {
    Unstarted,
    Loading,
    Failed,
    Done,
}

struct Entry<E> {
    source: Box<dyn CoarseSource<E>>,
    stage: Stage,
    /// What its coarse levels were made from. Finer ones must be made from the same.
    version: Version,
    /// A reload can give a new value from the same inputs, as one that the game forces does.
    is_reloaded: bool,
    error: Option<Error>,
    failures: u32,
}

/// How a load has ended.
pub(super) enum Outcome<E> {
    Loaded { coarse: Coarse<E>, is_changed: bool },
    Failed { error: Error, failures: u32 },
}

pub(super) struct Sources<E> {
    entries: SparseVec<Entry<E>>,
    /// It can also have indexes that have since left that stage.
    unstarted: VecDeque<usize>,
    failed: RoundRobin,
    loading: u64,
    /// A running mean of the loads' sizes, and how many are in it.
    usual_bytes: u64,
    samples: u64,
    runtime: Arc<Runtime>,
    inbox: Arc<Inbox>,
}

impl<E> Sources<E> {
    pub(super) fn new(runtime: Arc<Runtime>, inbox: Arc<Inbox>) -> Self {
        let (entries, unstarted, failed, loading, usual_bytes, samples) = Default::default();
        Self { entries, unstarted, failed, loading, usual_bytes, samples, runtime, inbox }
    }

    pub(super) fn insert(&mut self, index: usize, source: Box<dyn CoarseSource<E>>) {
        let (stage, version) = (Stage::Unstarted, Version::default());
        let entry = Entry { source, stage, version, is_reloaded: false, error: None, failures: 0 };
        self.entries.insert(index, entry);
        self.unstarted.push_back(index);
    }

    pub(super) fn remove(&mut self, index: usize) {
        self.enter(index, Stage::Done);
        self.entries.remove(index).source.unsubscribe();
    }

    pub(super) fn indexes(&self) -> Vec<usize> {
        self.entries.indexes().collect()
    }

    pub(super) fn kind(&self, index: usize) -> Option<&'static str> {
        Some(self.entries.get(index)?.source.kind())
    }

    /// With its descriptor.
    pub(super) fn version(&self, index: usize) -> (&str, &Version) {
        let entry = &self.entries[index];
        (entry.source.descriptor(), &entry.version)
    }

    pub(super) fn has_failed(&self, index: usize) -> bool {
        self.entries.get(index).is_some_and(|entry| entry.error.is_some())
    }

    pub(super) fn error(&self, index: usize) -> Option<Error> {
        let entry = self.entries.get(index)?;
        entry.source.reload_error().or_else(|| entry.error.clone())
    }

    pub(super) fn pending(&self) -> usize {
        self.unstarted.len() + self.loading as usize
    }

    /// Has it get its coarse levels again, unless it is about to.
    pub(super) fn restart(&mut self, index: usize) {
        if matches!(self.entries[index].stage, Stage::Done | Stage::Failed) {
            self.enter(index, Stage::Unstarted);
        }
    }

    pub(super) fn restart_stale(&mut self) {
        for index in self.indexes() {
            self.restart_if_stale(index);
        }
    }

    /// Restarts the failures that a saved file or the game's retry has cleared.
    pub(super) fn look_at_failures(&mut self) {
        for index in self.failed.next(FAILURES_PER_FRAME) {
            self.restart_if_stale(index);
        }
    }

    pub(super) fn retry(&mut self, index: usize) {
        if self.entries.get(index).is_some_and(|entry| entry.stage == Stage::Failed) {
            self.entries[index].source.retry(&self.runtime);
            self.restart(index);
        }
    }

    /// Takes back the loads that have not begun, if those that ended have turned out to be large.
    pub(super) fn hold_back(&mut self, waiting_bytes: u64) {
        if waiting_bytes.min(self.loading * self.usual_bytes) < MAX_BYTES_IN_FLIGHT {
            return;
        }
        for index in self.indexes() {
            let entry = &mut self.entries[index];
            if entry.stage == Stage::Loading && entry.source.cancel_if_queued() {
                self.enter(index, Stage::Unstarted);
            }
        }
    }

    /// Takes the next one whose load may start, given the bytes that wait for upload. Poll it next.
    pub(super) fn next_to_start(&mut self, waiting_bytes: u64) -> Option<usize> {
        let bytes = waiting_bytes + self.loading * self.usual_bytes;
        while bytes < MAX_BYTES_IN_FLIGHT && self.loading < MAX_LOADING {
            let index = self.unstarted.pop_front()?;
            if self.entries.get(index).is_some_and(|entry| entry.stage == Stage::Unstarted) {
                self.enter(index, Stage::Loading);
                return Some(index);
            }
        }
        None
    }

    /// None unless it was loading, and that has now ended.
    pub(super) fn poll(&mut self, index: usize, engine: &E) -> Option<Outcome<E>> {
        let entry = self.entries.get_mut(index).filter(|entry| entry.stage == Stage::Loading)?;
        let waker = self.inbox.waker(Notice::Asset(index));
        let Poll::Ready(outcome) = entry.source.poll(&self.runtime, engine, &waker) else {
            return None;
        };
        match outcome {
            Ok(mut coarse) => {
                (entry.error, entry.failures) = (None, 0);
                let version = std::mem::take(&mut coarse.version);
                let is_changed = std::mem::take(&mut entry.is_reloaded) || version != entry.version;
                entry.version = version;
                self.samples = SAMPLES.min(self.samples + 1);
                let others = self.usual_bytes * (self.samples - 1);
                self.usual_bytes = others.saturating_add(coarse.memory_size) / self.samples;
                self.enter(index, Stage::Done);
                Some(Outcome::Loaded { coarse, is_changed })
            }
            Err(error) => {
                report(&mut entry.error, error.clone());
                entry.failures = entry.failures.saturating_add(1);
                let failures = entry.failures;
                self.enter(index, Stage::Failed);
                Some(Outcome::Failed { error, failures })
            }
        }
    }

    fn restart_if_stale(&mut self, index: usize) {
        let entry = &mut self.entries[index];
        if entry.source.is_stale() {
            entry.is_reloaded = true;
            self.restart(index);
        }
    }

    fn enter(&mut self, index: usize, stage: Stage) {
        match std::mem::replace(&mut self.entries[index].stage, stage) {
            Stage::Loading => self.loading -= 1,
            Stage::Failed => self.failed.remove(index),
            Stage::Unstarted | Stage::Done => {}
        }
        match stage {
            Stage::Unstarted => self.unstarted.push_back(index),
            Stage::Loading => self.loading += 1,
            Stage::Failed => self.failed.insert(index),
            Stage::Done => {}
        }
    }
}
