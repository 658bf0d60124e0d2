//! What has just happened, for an inspector to collect. It lives under the scheduler's lock, and
//! only while one is attached.

use std::collections::VecDeque;
use std::panic::Location;
use std::thread::{self, ThreadId};
use std::time::Duration;

use super::job::Level;
use super::locked::Locked;
use crate::cache::{Head, Name};
use crate::sync::Instant;
use crate::vfs::hash::HashMap;

/// If no one collects them, the oldest are dropped past this many.
const MAX_EVENTS: usize = 1 << 16;
const LONGEST_DESCRIPTOR: usize = 256;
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

pub(crate) struct Timeline {
    pub(crate) epoch: Instant,
    pub(crate) events: VecDeque<TimelineEvent>,
    pub(crate) dropped: u64,
    /// How often files have been seen to change.
    pub(crate) changes: u64,
    pub(crate) threads: Vec<(ThreadId, String)>,
    /// The thread that last called `update()`.
    pub(crate) frame_thread: Option<u16>,
    /// What these assets load at, whatever is asked, unless a thread waits for them.
    pub(crate) priorities: HashMap<Name, Level>,
    /// The name of the monitor's own threads, which come and go, and so count as one.
    monitor_threads: &'static str,
}

impl Timeline {
    pub(crate) fn new(monitor_threads: &'static str) -> Self {
        let (events, threads, priorities) = Default::default();
        Self {
            epoch: Instant::now(),
            events,
            dropped: 0,
            changes: 0,
            threads,
            frame_thread: None,
            priorities,
            monitor_threads,
        }
    }

    pub(super) fn now(&self) -> Duration {
        self.epoch.elapsed()
    }

    pub(super) fn overrule(&self, head: &Head, level: Level) -> Level {
        if self.priorities.is_empty() || [Level::GUESS, Level::BLOCKING].contains(&level) {
            return level;
        }
        self.priorities.get(&head.name()).copied().unwrap_or(level)
    }

    fn this_thread(&mut self) -> u16 {
        let current = thread::current();
        let is_monitors = current.name() == Some(self.monitor_threads);
        let known = (self.threads.iter()).position(|(id, name)| {
            *id == current.id() || is_monitors && name == self.monitor_threads
        });
        if known.is_none() && self.threads.len() < MAX_THREADS {
            let name =
                current.name().map_or_else(|| format!("thread {}", self.threads.len()), Into::into);
            self.threads.push((current.id(), name));
        }
        known.unwrap_or(self.threads.len() - 1) as u16
    }
}

impl Locked<'_> {
    /// Notes something that took `time` and has just ended.
    #[inline]
    pub(crate) fn note(&mut self, head: &Head, time: Duration, what: TimelineEventKind) {
        if self.timeline.is_some() {
            self.note_as(head.class.name, &head.descriptor, head.bytes(), time, what);
        }
    }

    pub(crate) fn note_as(
        &mut self,
        kind: &'static str,
        descriptor: &str,
        bytes: u64,
        time: Duration,
        what: TimelineEventKind,
    ) {
        let Some(timeline) = &mut self.timeline else { return };
        if timeline.events.len() == MAX_EVENTS {
            timeline.events.pop_front();
            timeline.dropped += 1;
        }
        let descriptor = descriptor[..descriptor.floor_char_boundary(LONGEST_DESCRIPTOR)].into();
        let (thread, start) = (timeline.this_thread(), timeline.now().saturating_sub(time));
        timeline.events.push_back(TimelineEvent {
            what,
            kind,
            descriptor,
            bytes,
            thread,
            start,
            time,
        });
    }

    pub(crate) fn note_frame(&mut self) {
        if let Some(timeline) = &mut self.timeline {
            timeline.frame_thread = Some(timeline.this_thread());
        }
    }

    /// The time for a job that joins the queue, or parks.
    pub(super) fn timeline_now(&self) -> Duration {
        self.timeline.as_ref().map_or(Duration::ZERO, |timeline| timeline.now())
    }
}
