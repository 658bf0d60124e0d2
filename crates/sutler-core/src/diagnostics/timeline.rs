//! What has just happened, for a monitor to collect.

use std::collections::VecDeque;
use std::panic::Location;
use std::thread::{self, ThreadId};
use std::time::Duration;

use crate::sync::Instant;

/// If no one collects them, the oldest are dropped past this many.
const MAX_EVENTS: usize = 1 << 16;
const MAX_DESCRIPTOR_LEN: usize = 256;
/// Any more share the last one's lane.
const MAX_THREADS: usize = 128;

/// Something that happened to an asset.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct TimelineEvent {
    /// What happened.
    pub what: TimelineEventKind,
    /// The name of the asset's kind.
    pub kind: &'static str,
    /// The asset's descriptor, cut short if it is very long.
    pub descriptor: Box<str>,
    /// The asset's size in memory.
    pub bytes: u64,
    /// The index of its thread, among those that have been seen.
    pub thread: u16,
    /// When it began, since the monitor was attached.
    pub start: Duration,
    /// How long it took.
    pub time: Duration,
}

/// What a [`TimelineEvent`] is.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum TimelineEventKind {
    /// One run of its loader.
    #[non_exhaustive]
    Run {
        /// How it ended.
        outcome: RunOutcome,
        /// The wait before the run, for its turn or for what it was parked on.
        queued: Duration,
        /// The part of the run that went on reading files.
        reading: Duration,
        /// The part that went on the loader's own code. The rest went on other assets.
        decoding: Duration,
        /// Whether only prefetch wanted it.
        is_prefetch: bool,
    },
    /// A piece of it went to a device.
    Upload,
    /// A thread of the game's waited for it, at this line.
    Block(&'static Location<'static>),
    /// It was evicted.
    Evicted,
    /// Its value was replaced.
    Reloaded,
    /// The game asked for it after it was prefetched.
    PrefetchUsed,
    /// It was prefetched, and freed without being asked for.
    PrefetchWasted,
}

/// How a run of a loader ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum RunOutcome {
    /// With a value.
    Loaded,
    /// With an error.
    Failed,
    /// It will run again, unless it was cancelled.
    Parked,
}

/// What has happened since the last [collection](crate::monitor::Monitor::collect).
#[derive(Debug, Default)]
#[non_exhaustive]
pub struct TimelineBatch {
    /// The time since the monitor was attached.
    pub now: Duration,
    /// In the order that they ended.
    pub events: VecDeque<TimelineEvent>,
    /// How many events have ever been dropped, as they were not collected in time.
    pub dropped: u64,
    /// The name of each [thread](TimelineEvent::thread).
    pub threads: Vec<String>,
    /// The thread that last called [`Manager::update`](crate::Manager::update).
    pub frame_thread: Option<u16>,
}

pub(crate) struct Timeline {
    epoch: Instant,
    /// What is yet to be collected.
    batch: TimelineBatch,
    /// Those of the batch's threads.
    thread_ids: Vec<ThreadId>,
    /// How often files have been seen to change.
    changes: u64,
    /// The name of the monitor's own threads, which come and go, and so count as one.
    monitor_threads: &'static str,
}

impl Timeline {
    pub(crate) fn new(monitor_threads: &'static str) -> Self {
        let (batch, thread_ids) = Default::default();
        Self { epoch: Instant::now(), batch, thread_ids, changes: 0, monitor_threads }
    }

    pub(super) fn now(&self) -> Duration {
        self.epoch.elapsed()
    }

    /// Adds something that took `time` and has just ended.
    pub(crate) fn push(
        &mut self,
        kind: &'static str,
        descriptor: &str,
        bytes: u64,
        time: Duration,
        what: TimelineEventKind,
    ) {
        if self.batch.events.len() == MAX_EVENTS {
            self.batch.events.pop_front();
            self.batch.dropped += 1;
        }
        let descriptor = descriptor[..descriptor.floor_char_boundary(MAX_DESCRIPTOR_LEN)].into();
        let (thread, start) = (self.this_thread(), self.now().saturating_sub(time));
        let event = TimelineEvent { what, kind, descriptor, bytes, thread, start, time };
        self.batch.events.push_back(event);
    }

    pub(crate) fn begin_frame(&mut self) {
        self.batch.frame_thread = Some(self.this_thread());
    }

    pub(crate) fn count_change(&mut self) {
        self.changes += 1;
    }

    pub(crate) fn changes(&self) -> u64 {
        self.changes
    }

    /// Takes the events so far, and goes on in the empty list `spare`.
    pub(crate) fn collect(&mut self, spare: VecDeque<TimelineEvent>) -> TimelineBatch {
        let events = std::mem::replace(&mut self.batch.events, spare);
        TimelineBatch { now: self.now(), events, threads: self.batch.threads.clone(), ..self.batch }
    }

    fn this_thread(&mut self) -> u16 {
        let (current, names) = (thread::current(), &mut self.batch.threads);
        let known = if current.name() == Some(self.monitor_threads) {
            names.iter().position(|name| name == self.monitor_threads)
        } else {
            self.thread_ids.iter().position(|id| *id == current.id())
        };
        if known.is_none() && names.len() < MAX_THREADS {
            names
                .push(current.name().map_or_else(|| format!("thread {}", names.len()), Into::into));
            self.thread_ids.push(current.id());
        }
        known.unwrap_or(names.len() - 1) as u16
    }
}
