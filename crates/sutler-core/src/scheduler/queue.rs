//! The order in which queued jobs run: by priority, then work that a started load needs, then by age.
//!
//! A job that leaves from the middle of a line leaves its entry behind, to be skipped. Taking the
//! next job then writes to one word, which matters when every worker does so every few microseconds.

use std::cmp::Reverse;
use std::collections::{BTreeMap, VecDeque};

use super::graph::Graph;
use super::job::{Job, JobId, Stage};
use super::priority::EffectivePriority;

/// A job, and its `turn` when it was queued.
type Entry = (JobId, u32);

#[derive(Default)]
pub(super) struct Queue {
    /// By priority, and by whether the job is new work.
    lines: BTreeMap<(Reverse<EffectivePriority>, bool), VecDeque<Entry>>,
    /// The jobs for workers, which are all but the prefetches.
    pub(super) len: usize,
    pub(super) prefetches: usize,
    /// Entries that have been left behind.
    stale: usize,
}

impl Queue {
    fn count_of<D>(&mut self, job: &Job<D>) -> &mut usize {
        if job.priority.is_prefetch() { &mut self.prefetches } else { &mut self.len }
    }

    /// Queues a job at the back of its line or, if it has had a run already, at the front.
    pub(super) fn push<D>(&mut self, job: &mut Job<D>) {
        job.stage = Stage::Queued;
        let line = self.lines.entry((Reverse(job.priority), job.depth == 0)).or_default();
        if job.pause.is_some() {
            line.push_front((job.id, job.turn))
        } else {
            line.push_back((job.id, job.turn))
        }
        *self.count_of(job) += 1;
    }

    /// Takes a queued job out, before its priority changes. The caller gives it another stage, ends
    /// it or pushes it again.
    pub(super) fn remove<D>(&mut self, job: &mut Job<D>) {
        job.turn = job.turn.wrapping_add(1);
        *self.count_of(job) -= 1;
        self.stale += 1;
    }

    /// The job whose turn it is.
    pub(super) fn first<'a, D: Default>(&mut self, jobs: &'a Graph<D>) -> Option<&'a Job<D>> {
        while let Some(mut line) = self.lines.first_entry() {
            match line.get().front().map(|entry| live(entry, jobs)) {
                Some(Some(job)) => return Some(job),
                Some(None) => {
                    line.get_mut().pop_front();
                    self.stale -= 1;
                }
                None => _ = line.remove(),
            }
        }
        None
    }

    /// Drops the entries left behind, once they outnumber the rest.
    pub(super) fn compact<D: Default>(&mut self, jobs: &Graph<D>) {
        if self.stale > self.len + 1024 {
            self.lines.retain(|_, line| {
                line.retain(|entry| live(entry, jobs).is_some());
                !line.is_empty()
            });
            self.stale = 0;
        }
    }
}

fn live<'a, D: Default>(&(id, turn): &Entry, jobs: &'a Graph<D>) -> Option<&'a Job<D>> {
    jobs.get(id).filter(|job| job.turn == turn)
}
