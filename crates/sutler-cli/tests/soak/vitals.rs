//! What the process takes from the system, and whether that grows.

use std::time::Duration;
use std::{fmt, fs};

/// A shorter run is still warming up when it ends.
const SHORTEST_JUDGED: Duration = Duration::from_secs(120);

#[derive(Clone, Copy)]
pub(crate) struct Vitals {
    resident_kib: usize,
    pub(crate) threads: usize,
    pub(crate) descriptors: usize,
}

impl Vitals {
    /// None without Linux's `/proc`.
    pub(crate) fn now() -> Option<Self> {
        let status = fs::read_to_string("/proc/self/status").ok()?;
        let number = |name| status.split_once(name)?.1.split_whitespace().next()?.parse().ok();
        let descriptors = fs::read_dir("/proc/self/fd").ok()?.count();
        Some(Self { resident_kib: number("VmRSS:")?, threads: number("Threads:")?, descriptors })
    }

    fn median(samples: &[Self]) -> Self {
        let median = |figure: fn(&Self) -> usize| {
            let mut all: Vec<_> = samples.iter().map(figure).collect();
            *all.select_nth_unstable(samples.len() / 2).1
        };
        Self {
            resident_kib: median(|sample| sample.resident_kib),
            threads: median(|sample| sample.threads),
            descriptors: median(|sample| sample.descriptors),
        }
    }
}

impl fmt::Display for Vitals {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { resident_kib, threads, descriptors } = *self;
        let resident = resident_kib as f64 / 1024.0;
        write!(f, "{resident:.1} MiB resident, {threads} threads, {descriptors} descriptors")
    }
}

/// Prints the median of each quarter. The first is the warm-up, and the last is held to the second.
pub(crate) fn judge(samples: &[Vitals], length: Duration) {
    if samples.len() < 4 {
        return;
    }
    let edge = |quarter| samples.len() * quarter / 4;
    let quarters =
        [0, 1, 2, 3].map(|quarter| Vitals::median(&samples[edge(quarter)..edge(quarter + 1)]));
    for (quarter, number) in quarters.iter().zip(1..) {
        println!("quarter {number}: {quarter}");
    }
    let [_, warm, _, last] = quarters;
    // A remote library that is on its way out has four threads, and the pool of handles ebbs and flows.
    let is_flat = last.resident_kib <= warm.resident_kib + warm.resident_kib / 10
        && last.threads <= warm.threads + 4
        && last.descriptors <= warm.descriptors + 12;
    assert!(is_flat || length < SHORTEST_JUDGED, "it grew from {warm} to {last}");
}
