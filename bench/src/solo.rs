//! Work that no peer does: budgets, strategies, prefetch and reloading under load.

mod frames;
mod memory;
mod play;
mod saves;

use std::path::Path;

use crate::measure::Figures;

#[derive(Clone, Copy, clap::ValueEnum)]
pub enum Work {
    ThroughBudget,
    ReleaseMost,
    Cycles,
    Frames,
    Strategies,
    Unaided,
    Prefetched,
    Saves,
}

impl Work {
    pub fn measure(self, root: &Path, count: usize) -> Figures {
        match self {
            Self::ThroughBudget => memory::through_budget(root),
            Self::ReleaseMost => memory::release_most(root),
            Self::Cycles => memory::cycles(count),
            Self::Frames => frames::update_times(root, count),
            Self::Strategies => play::strategies(root, count as u64),
            Self::Unaided => play::waiting(root, 0),
            Self::Prefetched => play::waiting(root, count as u64),
            Self::Saves => saves::latency(root, count),
        }
    }
}
