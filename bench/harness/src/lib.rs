//! Races contestants, each in a process of its own, and prints their figures beside the targets.

pub mod nginx;
pub mod process;
pub mod race;
pub mod report;
pub mod staging;
pub mod usage;

use std::collections::BTreeMap;
use std::time::Instant;

pub type Figures = BTreeMap<String, f64>;

pub fn figures<const N: usize>(named: [(&str, f64); N]) -> Figures {
    named.into_iter().map(|(name, figure)| (name.to_owned(), figure)).collect()
}

pub fn milliseconds(since: Instant) -> f64 {
    since.elapsed().as_secs_f64() * 1000.0
}

/// One of the process's own sizes, such as `VmRSS:`.
pub fn status_bytes(field: &str) -> f64 {
    let status = std::fs::read_to_string("/proc/self/status").unwrap();
    let line = status.lines().find_map(|line| line.strip_prefix(field)).unwrap();
    line.trim().trim_end_matches(" kB").parse::<f64>().unwrap() * 1024.0
}

/// The value that this share of `values` lies at or under.
pub fn percentile(values: &mut [f64], share: f64) -> f64 {
    values.sort_by(f64::total_cmp);
    values[((values.len() as f64 * share).ceil() as usize).max(1) - 1]
}

pub fn cores() -> usize {
    std::thread::available_parallelism().unwrap().get()
}
