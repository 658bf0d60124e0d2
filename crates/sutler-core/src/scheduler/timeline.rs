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
const MAX_MOMENTS: usize = 1 << 16;
const LONGEST_DESCRIPTOR: usize = 256;
/// Any more share the last one's lane.
const MAX_THREADS: usize = 128;
/// The name of an inspector's threads, which come and go, and so share a lane.
pub const INSPECTOR_THREAD: &str = "sutler-inspector";

/// Something that happened to an asset.
#[derive(Clone, Debug)]
pub struct Moment {
    pub what: What,
    pub kind: &'static str,
    /// Cut short if it is very long.
    pub descriptor: Box<str>,
    pub bytes: u64,
    /// Its place among the threads that have been seen.
    pub thread: u16,
    /// Since the inspector was attached.
    pub start: Duration,
    pub time: Duration,
}

#[derive(Clone, Copy, Debug)]
pub enum What {
    /// One run of its loader.
    Run {
        ending: RunEnding,
        /// Before the run, for its turn or for what it was parked on.
        queued: Duration,
        /// Of the run's time. The rest went on other assets.
        reading: Duration,
        decoding: Duration,
        is_guess: bool,
    },
    /// A piece of it went to a device.
    Upload,
    /// A thread of the game's waited for it.
    Block(&'static Location<'static>),
    Evicted,
    Reloaded,
    PrefetchUsed,
    PrefetchWasted,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RunEnding {
    Loaded,
    Failed,
    /// It will run again, unless it was cancelled.
    Parked,
}

pub(crate) struct Timeline {
    pub(crate) epoch: Instant,
    pub(crate) moments: VecDeque<Moment>,
    pub(crate) dropped: u64,
    /// How often files have been seen to change.
    pub(crate) changes: u64,
    pub(crate) threads: Vec<(ThreadId, String)>,
    /// The thread that last called `update()`.
    pub(crate) frame_thread: Option<u16>,
    /// What these assets load at, whatever is asked, unless a thread waits for them.
    pub(crate) priorities: HashMap<Name, Level>,
}

impl Timeline {
    pub(crate) fn new() -> Self {
        let (moments, threads, priorities) = Default::default();
        Self {
            epoch: Instant::now(),
            moments,
            dropped: 0,
            changes: 0,
            threads,
            frame_thread: None,
            priorities,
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
        let is_inspectors = current.name() == Some(INSPECTOR_THREAD);
        let known = (self.threads.iter()).position(|(id, name)| {
            *id == current.id() || is_inspectors && name == INSPECTOR_THREAD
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
    pub(crate) fn note(&mut self, head: &Head, time: Duration, what: What) {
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
        what: What,
    ) {
        let Some(timeline) = &mut self.timeline else { return };
        if timeline.moments.len() == MAX_MOMENTS {
            timeline.moments.pop_front();
            timeline.dropped += 1;
        }
        let descriptor = descriptor[..descriptor.floor_char_boundary(LONGEST_DESCRIPTOR)].into();
        let (thread, start) = (timeline.this_thread(), timeline.now().saturating_sub(time));
        timeline.moments.push_back(Moment { what, kind, descriptor, bytes, thread, start, time });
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
