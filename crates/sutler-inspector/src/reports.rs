//! The JSON that the pages are drawn from. No report changes anything, or counts as a use.

mod asset;
mod assets;
mod devices;
mod libraries;
mod listing;
mod loads;
mod memory;
mod problems;
mod status;
mod treemap;

use std::time::Duration;

pub(crate) use asset::{asset, dependencies};
pub(crate) use assets::{assets, matching_keys};
pub(crate) use devices::{devices, streamed};
pub(crate) use libraries::libraries;
pub(crate) use loads::{Event, loads, timeline};
pub(crate) use memory::memory;
pub(crate) use problems::{explained, problems};
pub(crate) use status::status;
pub(crate) use treemap::treemap;

/// To the microsecond.
pub(crate) fn milliseconds(time: Duration) -> f64 {
    time.as_micros() as f64 / 1000.0
}
