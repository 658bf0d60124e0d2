//! Times each *miss*: a level that is wanted and not resident, from then until it is resident.

use std::collections::HashMap;
use std::time::Instant;

use harness::{Figures, figures, percentile};

use crate::catalog::Entry;

const LIMIT_MS: f64 = 250.0;

pub struct Delays<'a> {
    catalog: &'a [Entry],
    /// When each open miss began, by its texture and its level.
    open: HashMap<(usize, u32), Instant>,
    ended_ms: Vec<f64>,
    missed_bytes: u64,
    /// In each frame, the share of the textures in view that had no miss older than the limit.
    on_time: Vec<f64>,
}

impl<'a> Delays<'a> {
    pub fn new(catalog: &'a [Entry]) -> Self {
        let (open, ended_ms, on_time) = Default::default();
        Self { catalog, open, ended_ms, missed_bytes: 0, on_time }
    }

    /// A miss whose level is no longer wanted counts if it is late already, and otherwise not at all.
    pub fn begin_frame(&mut self, wanted: &[u32], levels: impl Fn(usize) -> u32, now: Instant) {
        let lapsed = self.open.extract_if(|&(index, level), _| level < wanted[index]);
        self.ended_ms.extend(lapsed.map(|(_, since)| age(since, now)).filter(|&ms| ms > LIMIT_MS));
        for (index, entry) in self.catalog.iter().enumerate() {
            let resident = entry.levels() - levels(index);
            assert!(resident <= entry.coarse(), "{} cannot be drawn", entry.name);
            for level in wanted[index]..resident {
                self.open.entry((index, level)).or_insert_with(|| {
                    self.missed_bytes += entry.stored_bytes[level as usize];
                    now
                });
            }
        }
    }

    pub fn end_frame(&mut self, in_view: usize, levels: impl Fn(usize) -> u32, now: Instant) {
        let resident = |index: usize| self.catalog[index].levels() - levels(index);
        let met = self.open.extract_if(|&(index, level), _| level >= resident(index));
        self.ended_ms.extend(met.map(|(_, since)| age(since, now)));
        let late = self.open.iter().filter(|&(_, &since)| age(since, now) > LIMIT_MS);
        let mut late: Vec<_> = late.map(|(&(index, _), _)| index).collect();
        late.sort_unstable();
        late.dedup();
        self.on_time.push(1.0 - late.len() as f64 / in_view.max(1) as f64);
    }

    /// What the pack stores for the levels of all misses, counting a level each time that it missed.
    pub fn missed_bytes(&self) -> u64 {
        self.missed_bytes
    }

    /// Misses that are still open at the `end` count as lapsed.
    pub fn figures(&self, end: Instant) -> Figures {
        let open = self.open.values().map(|&since| age(since, end));
        let mut all: Vec<_> = open.filter(|&ms| ms > LIMIT_MS).collect();
        all.extend(&self.ended_ms);
        let met = all.iter().filter(|&&ms| ms <= LIMIT_MS).count();
        figures([
            ("misses", all.len() as f64),
            ("% of misses met", met as f64 / all.len() as f64 * 100.0),
            ("median delay ms", percentile(&mut all, 0.5)),
            ("p95 delay ms", percentile(&mut all, 0.95)),
            ("% of the worst view", self.on_time.iter().copied().fold(1.0, f64::min) * 100.0),
        ])
    }
}

fn age(since: Instant, now: Instant) -> f64 {
    (now - since).as_secs_f64() * 1000.0
}
