//! Learned prefetch. The [`Prefetcher`] hears what the game asks for and releases. It passes that to
//! the recorder, which makes a [`Trace`] of it, and to the [`Planner`], which chooses what to load.
//!
//! One prefetch runs at a time, only while no other load does, and never on a worker.

mod format;
mod plan;
mod planner;
mod predictor;
mod recorder;
pub(crate) mod steps;
pub(crate) mod trace;

use std::sync::Arc;
use std::time::Duration;

pub(crate) use plan::Host;
use planner::AccessLog;
pub(crate) use planner::Planner;
pub(crate) use recorder::Recorder;
use steps::Splitter;
pub use trace::Trace;

use crate::cache::{Flag, Relation, Slot, StableHash};
use crate::scheduler::JobId;

/// What comes after this many, while the planner gets no idle time, is not logged.
const MAX_LOGGED: usize = 1 << 16;
const PAUSE_AFTER_LOW_MEMORY: Duration = Duration::from_secs(60);

/// It lives under the runtime's lock.
#[derive(Default)]
pub(crate) struct Prefetcher {
    recorder: Option<Recorder>,
    /// What the planner has yet to hear. `None` unless prefetch is on.
    log: Option<AccessLog>,
    splitter: Splitter,
    /// Whether the planner has more on its list.
    has_candidates: bool,
    /// Whether some candidate is waiting for a release to make room.
    lacks_room: bool,
    current: Option<InFlight>,
    /// Until when a low-memory warning stops it.
    paused_until: Option<Duration>,
}

struct InFlight {
    job: JobId,
    hash: StableHash,
    /// Of its loads so far.
    bytes: u64,
    chance: f32,
    /// The loads that were dropped for lack of room. One that is still wanted is not dropped twice.
    refused: Vec<JobId>,
}

/// Whether a value that a prefetch has loaded may enter the cache.
#[derive(Debug, PartialEq)]
pub(crate) enum Admission {
    /// As any other value does.
    Always,
    /// If room can be made by evicting only what has less than this chance of being used.
    IfRoom(f32),
    /// A part has failed. The game must meet that failure itself, to be told of it.
    Never,
}

impl Prefetcher {
    /// Turns prefetch on. `referrers` are the assets in use that refer to others.
    pub(crate) fn start(&mut self, referrers: &[Arc<Slot>]) {
        self.log.get_or_insert_default();
        self.has_candidates = true;
        for slot in referrers {
            self.log_references(slot);
        }
    }

    /// Returns the earlier one.
    pub(crate) fn set_recorder(&mut self, recorder: Option<Recorder>) -> Option<Recorder> {
        std::mem::replace(&mut self.recorder, recorder)
    }

    pub(crate) fn is_recording(&self) -> bool {
        self.recorder.is_some()
    }

    /// Whether it wants to hear of requests.
    pub(crate) fn is_listening(&self) -> bool {
        self.recorder.is_some() || self.log.is_some()
    }

    pub(crate) fn set_time(&mut self, now: Duration) {
        if let Some(recorder) = &mut self.recorder {
            recorder.set_time(now);
        }
        self.paused_until.take_if(|until| *until <= now);
    }

    pub(crate) fn requested(&mut self, slot: &Slot, now: Duration, frame: u64) {
        self.set_time(now);
        if self.is_listening() {
            slot.state.set(Flag::Logged);
        }
        if let Some(recorder) = &mut self.recorder {
            recorder.request(slot, frame);
        }
        if let Some(log) = self.log.as_mut().filter(|log| log.requests.len() < MAX_LOGGED) {
            log.requests.push((slot.stable_hash(), self.splitter.request(now.as_millis() as u64)));
            self.log_references(slot);
        }
    }

    /// Has a recording begin with an asset, if the game holds it already.
    pub(crate) fn record_if_held(&mut self, slot: &Slot) {
        if let Some(recorder) = self.recorder.as_mut().filter(|it| it.is_held_by_game(slot)) {
            slot.state.set(Flag::Logged);
            recorder.request(slot, 0);
        }
    }

    /// Has a recording know the size, cost and dependencies of an asset in memory.
    pub(crate) fn describe(&mut self, slot: &Slot) {
        if let Some(recorder) = self.recorder.as_mut().filter(|_| slot.state.get().is_loaded()) {
            recorder.describe(slot);
        }
    }

    /// One reference to a slot has been given up.
    pub(crate) fn released(&mut self, slot: &Slot) {
        if !slot.state.get().has(Flag::Logged) {
            return;
        }
        if let Some(recorder) = &mut self.recorder {
            recorder.release(slot);
        }
        if !slot.state.get().is_referenced() {
            slot.state.clear(Flag::Logged);
            if let Some(log) = &mut self.log {
                self.splitter.release();
                log.has_room |= self.lacks_room;
            }
        }
    }

    pub(crate) fn loaded(&mut self, slot: &Slot, is_prefetch: bool) {
        if self.is_listening() && !slot.is_staged {
            self.describe(slot);
            if !is_prefetch && !slot.state.get().has(Flag::Prefetched) {
                self.log_references(slot);
            }
        }
    }

    pub(crate) fn unloaded(&mut self, slot: &Slot) {
        if let Some(recorder) = self.recorder.as_mut().filter(|_| !slot.is_staged) {
            recorder.note_unloaded(slot);
        }
    }

    /// A load that only a prefetch wanted has failed.
    pub(crate) fn failed(&mut self, slot: &Arc<Slot>) {
        if let Some(log) = &mut self.log {
            log.failed.push(slot.clone());
        }
    }

    /// Rests after a low-memory warning. Returns the job to abandon.
    pub(crate) fn pause(&mut self, now: Duration) -> Option<JobId> {
        self.log.as_ref()?;
        self.paused_until = Some(now.saturating_add(PAUSE_AFTER_LOW_MEMORY));
        self.current.as_ref().map(|current| current.job)
    }

    pub(crate) fn is_on(&self) -> bool {
        self.log.is_some()
    }

    /// Whether the planner has anything to do.
    pub(crate) fn has_work(&self) -> bool {
        self.log.as_ref().is_some_and(|log| {
            let has_news = !log.requests.is_empty() || !log.referred.is_empty() || log.has_room;
            !log.failed.is_empty()
                || (self.paused_until.is_none() && (self.has_candidates || has_news))
        })
    }

    /// What has happened since the planner last ran.
    pub(crate) fn take_log(&mut self) -> Option<AccessLog> {
        let log = std::mem::take(self.log.as_mut()?);
        Some(AccessLog { is_paused: self.paused_until.is_some(), ..log })
    }

    /// The planner has run, and may have started a job with some chance of being used.
    pub(crate) fn planned(&mut self, planner: &Planner, started: Option<(JobId, &Slot, f32)>) {
        self.has_candidates = !planner.candidates.is_empty();
        self.lacks_room = !planner.refused.is_empty();
        self.current = started.map(|(job, slot, chance)| InFlight {
            job,
            hash: slot.stable_hash(),
            bytes: 0,
            chance,
            refused: Vec::new(),
        });
    }

    /// Counts the value of a job that only the prefetch in flight wants.
    pub(crate) fn admit(&mut self, id: JobId, bytes: u64) -> Admission {
        match (&mut self.current, &self.log) {
            (Some(current), Some(log)) if !current.refused.contains(&id) => {
                let is_sound = log.failed.is_empty();
                current.bytes =
                    if is_sound { current.bytes.saturating_add(bytes) } else { u64::MAX };
                if is_sound { Admission::IfRoom(current.chance) } else { Admission::Never }
            }
            _ => Admission::Always,
        }
    }

    /// Drops the prefetch in flight, as a job's value was not admitted. Returns the job to abandon.
    pub(crate) fn refuse(&mut self, id: JobId) -> Option<JobId> {
        let (current, log) = (self.current.as_mut()?, self.log.as_mut()?);
        current.refused.push(id);
        log.dropped = Some((current.hash, current.bytes));
        Some(current.job)
    }

    fn log_references(&mut self, slot: &Slot) {
        let Some(log) = &mut self.log else { return };
        let (record, room) = (slot.record(), MAX_LOGGED - log.referred.len());
        let edges = record.dependencies().iter().filter(|edge| edge.relation() == Relation::Refers);
        log.referred.extend(edges.take(room).map(|edge| edge.key().clone()));
    }
}

#[cfg(all(test, not(sutler_shuttle)))]
mod tests {
    use super::*;
    use crate::cache::fixture;

    #[test]
    fn a_request_gives_the_planner_work_except_after_a_low_memory_warning() {
        let (mut prefetcher, slot) = (Prefetcher::default(), fixture::cached("a", 1));
        prefetcher.start(&[]);
        prefetcher.planned(&Planner::default(), None);
        assert!(!prefetcher.has_work());
        prefetcher.requested(&slot, Duration::ZERO, 0);
        assert!(prefetcher.has_work());
        prefetcher.pause(Duration::ZERO);
        assert!(!prefetcher.has_work());
        prefetcher.set_time(PAUSE_AFTER_LOW_MEMORY);
        assert!(prefetcher.has_work());
    }

    #[test]
    fn a_prefetch_with_a_failed_part_is_refused_once() {
        let (mut prefetcher, slot) = (Prefetcher::default(), fixture::slot("a"));
        let (root, part) = (JobId::new(0, 1), JobId::new(1, 2));
        prefetcher.start(&[]);
        prefetcher.planned(&Planner::default(), Some((root, &slot, 0.5)));
        assert_eq!(prefetcher.admit(part, 10), Admission::IfRoom(0.5));
        prefetcher.failed(&slot);
        assert_eq!(prefetcher.admit(part, 10), Admission::Never);
        assert_eq!(prefetcher.refuse(part), Some(root));
        assert_eq!(prefetcher.admit(part, 10), Admission::Always);
    }
}
