//! What has happened lately, in a fixed amount of memory.

use std::collections::{HashMap, VecDeque};
use std::panic::Location;
use std::time::Duration;

use sutler::__inspector::{Moment, Probed, RunEnding, What};

use crate::catalogue;

const MAX_MOMENTS: usize = 50_000;
const SAMPLE_PAUSE: Duration = Duration::from_millis(450);
const MAX_SAMPLES: usize = 1200;
const MAX_FAILURES: usize = 256;
/// A list that a burst made longer than this is let go of once the burst is over.
const MAX_SPARE_ROOM: usize = 8192;

#[derive(Default)]
pub(crate) struct History {
    /// Since the inspector started, as all times here are.
    pub(crate) now: Duration,
    /// In the order that they ended.
    pub(crate) moments: VecDeque<Moment>,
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
    spare: VecDeque<Moment>,
}

pub(crate) struct Sample {
    pub(crate) at: Duration,
    pub(crate) bytes: u64,
    pub(crate) budget: Option<u64>,
    pub(crate) evictions: u64,
    pub(crate) kinds: Vec<(&'static str, u64)>,
}

pub(crate) struct Stall {
    pub(crate) count: u64,
    pub(crate) time: Duration,
    pub(crate) longest: Moment,
}

impl History {
    pub(crate) fn collect(&mut self, game: &Probed) {
        let mut news = game.news(std::mem::take(&mut self.spare));
        (self.now, self.missed) = (news.now, news.dropped);
        (self.threads, self.frame_thread) = (news.threads, news.frame_thread);
        // Growing a new one each time would scatter the heap.
        let is_busy = !news.moments.is_empty();
        news.moments.drain(..).for_each(|moment| self.add(moment));
        if is_busy || news.moments.capacity() <= MAX_SPARE_ROOM {
            self.spare = news.moments;
        }
        if self.samples.back().is_none_or(|last| self.now >= last.at + SAMPLE_PAUSE) {
            let stats = catalogue::stats(game);
            let kinds =
                stats.kinds.iter().map(|kind| (kind.name, kind.held.bytes + kind.cached.bytes));
            let sample = Sample {
                at: self.now,
                bytes: stats.bytes,
                budget: stats.budget,
                evictions: stats.evictions,
                kinds: kinds.filter(|(_, bytes)| *bytes > 0).collect(),
            };
            push_within(&mut self.samples, MAX_SAMPLES, sample);
        }
    }

    fn add(&mut self, moment: Moment) {
        match moment.what {
            What::Block(place) => {
                let first = || Stall { count: 0, time: Duration::ZERO, longest: moment.clone() };
                let stall = self.stalls.entry((place, moment.thread)).or_insert_with(first);
                (stall.count, stall.time) = (stall.count + 1, stall.time + moment.time);
                if moment.time > stall.longest.time {
                    stall.longest = moment.clone();
                }
            }
            What::Run { ending, .. } if ending != RunEnding::Parked => {
                self.failures
                    .retain(|(kind, name)| (*kind, name) != (moment.kind, &moment.descriptor));
                if ending == RunEnding::Failed {
                    let failure = (moment.kind, moment.descriptor.clone());
                    push_within(&mut self.failures, MAX_FAILURES, failure);
                }
            }
            _ => {}
        }
        self.collected += 1;
        push_within(&mut self.moments, MAX_MOMENTS, moment);
    }

    /// Those that came after the first `count`, and are still kept.
    pub(crate) fn after(&self, count: u64) -> impl ExactSizeIterator<Item = &Moment> {
        let newer = self.collected.saturating_sub(count).min(self.moments.len() as u64);
        self.moments.range(self.moments.len() - newer as usize..)
    }
}

pub(crate) fn push_within<T>(list: &mut VecDeque<T>, most: usize, item: T) {
    if list.len() == most {
        list.pop_front();
    }
    list.push_back(item);
}
