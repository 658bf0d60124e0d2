//! What has happened lately, in a fixed amount of memory.

use std::collections::{HashMap, VecDeque};
use std::panic::Location;
use std::time::Duration;

use sutler::DeviceStats;
use sutler::monitor::{RunOutcome, TimelineEvent, TimelineEventKind};

use crate::game::{Game, is_shown, names_levels};

const MAX_EVENTS: usize = 50_000;
const SAMPLE_INTERVAL: Duration = Duration::from_millis(450);
const MAX_SAMPLES: usize = 1200;
const MAX_FAILURES: usize = 256;
/// A list that a burst made longer than this is let go of once the burst is over.
const MAX_SPARE_CAPACITY: usize = 8192;

#[derive(Default)]
pub(crate) struct History {
    /// Since the inspector started, as all times here are.
    pub(crate) now: Duration,
    /// In the order that they ended.
    pub(crate) events: VecDeque<TimelineEvent>,
    /// How many have been collected, which numbers them.
    pub(crate) collected: u64,
    /// How many the manager let go of before they were collected.
    pub(crate) missed: u64,
    pub(crate) threads: Vec<String>,
    pub(crate) frame_thread: Option<u16>,
    pub(crate) samples: VecDeque<Sample>,
    /// One for each line of the game that has blocked, and each thread that it blocked.
    pub(crate) stalls: HashMap<(&'static Location<'static>, u16), Stall>,
    /// The latest assets whose last run failed.
    pub(crate) failures: VecDeque<(&'static str, Box<str>)>,
    spare: VecDeque<TimelineEvent>,
}

pub(crate) struct Sample {
    pub(crate) at: Duration,
    pub(crate) bytes: u64,
    pub(crate) budget: Option<u64>,
    pub(crate) evictions: u64,
    pub(crate) kinds: Vec<(&'static str, u64)>,
    /// With each one's id.
    pub(crate) devices: Vec<(u64, DeviceStats)>,
}

pub(crate) struct Stall {
    pub(crate) count: u64,
    pub(crate) time: Duration,
    pub(crate) longest: TimelineEvent,
}

impl History {
    pub(crate) fn collect(&mut self, game: &Game) {
        let mut batch = game.monitor.collect(std::mem::take(&mut self.spare));
        (self.now, self.missed) = (batch.now, batch.dropped);
        (self.threads, self.frame_thread) = (batch.threads, batch.frame_thread);
        // Growing a new one each time would scatter the heap.
        let is_busy = !batch.events.is_empty();
        for event in batch.events.drain(..) {
            self.add(event);
        }
        if is_busy || batch.events.capacity() <= MAX_SPARE_CAPACITY {
            self.spare = batch.events;
        }
        if self.samples.back().is_none_or(|last| self.now >= last.at + SAMPLE_INTERVAL) {
            let stats = game.live_stats();
            let kinds =
                stats.kinds.iter().map(|kind| (kind.name, kind.held.bytes + kind.cached.bytes));
            let devices = game.monitor.devices().into_iter();
            let sample = Sample {
                at: self.now,
                bytes: stats.bytes,
                budget: stats.budget,
                evictions: stats.evictions,
                kinds: kinds.filter(|(_, bytes)| *bytes > 0).collect(),
                devices: devices.map(|device| (device.id, device.stats)).collect(),
            };
            push_bounded(&mut self.samples, MAX_SAMPLES, sample);
        }
    }

    fn add(&mut self, event: TimelineEvent) {
        match event.what {
            TimelineEventKind::Block(location) => {
                let first = || Stall { count: 0, time: Duration::ZERO, longest: event.clone() };
                let stall = self.stalls.entry((location, event.thread)).or_insert_with(first);
                (stall.count, stall.time) = (stall.count + 1, stall.time + event.time);
                if event.time > stall.longest.time {
                    stall.longest = event.clone();
                }
            }
            // A device reports the failures of what it streams.
            TimelineEventKind::Run { .. }
                if !is_shown(event.kind) && names_levels(&event.descriptor) => {}
            TimelineEventKind::Run { outcome, .. } if outcome != RunOutcome::Parked => {
                self.failures
                    .retain(|(kind, name)| (*kind, name) != (event.kind, &event.descriptor));
                if outcome == RunOutcome::Failed {
                    let failure = (event.kind, event.descriptor.clone());
                    push_bounded(&mut self.failures, MAX_FAILURES, failure);
                }
            }
            _ => {}
        }
        self.collected += 1;
        push_bounded(&mut self.events, MAX_EVENTS, event);
    }

    /// Those that came after the first `count`, and are still kept.
    pub(crate) fn after(&self, count: u64) -> impl ExactSizeIterator<Item = &TimelineEvent> {
        let newer = self.collected.saturating_sub(count).min(self.events.len() as u64);
        self.events.range(self.events.len() - newer as usize..)
    }
}

pub(crate) fn push_bounded<T>(list: &mut VecDeque<T>, max: usize, item: T) {
    if list.len() == max {
        list.pop_front();
    }
    list.push_back(item);
}
