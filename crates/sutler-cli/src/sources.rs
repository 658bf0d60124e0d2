//! Turns a command's sources into a manager.

use std::num::NonZero;
use std::path::PathBuf;

use sutler::{Assets, Builder};

/// Mounts `sources` in order, for `threads` threads in all: this one works too.
pub(crate) fn builder(sources: &[PathBuf], threads: Option<u16>) -> Builder {
    let cores = || std::thread::available_parallelism().map_or(1, NonZero::get);
    let workers = threads.map_or_else(cores, usize::from).saturating_sub(1);
    sources.iter().fold(Assets::builder().threads(workers), Builder::source)
}
