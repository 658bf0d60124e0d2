//! What the benchmark knows of each texture, so that it need not ask Sutler while it measures.

use std::path::Path;

use serde::{Deserialize, Serialize};

/// Levels of at most so many pixels are the coarse ones, which are always wanted.
const COARSE_PIXELS: u32 = 32;

#[derive(Serialize, Deserialize)]
pub struct Entry {
    pub name: String,
    /// The longer side of its finest level, in pixels.
    pub side: u32,
    /// What each level takes on a device.
    pub level_bytes: Vec<u64>,
    /// What each takes in the pack. The last figure is for all the coarse levels, with their table.
    pub stored_bytes: Vec<u64>,
}

pub fn read(file: &Path) -> Vec<Entry> {
    serde_json::from_slice(&std::fs::read(file).expect("the data is prepared")).unwrap()
}

impl Entry {
    pub fn levels(&self) -> u32 {
        self.level_bytes.len() as u32
    }

    /// The first of its coarse levels.
    pub fn coarse(&self) -> u32 {
        let last = self.levels() - 1;
        (0..last).find(|level| self.side >> level <= COARSE_PIXELS).unwrap_or(last)
    }

    /// The coarsest level that has a texel for each of so many pixels on screen.
    pub fn level_for(&self, pixels: f32) -> u32 {
        (0..=self.coarse()).rfind(|level| (self.side >> level) as f32 >= pixels).unwrap_or(0)
    }

    /// The device's bytes for this level and all coarser ones.
    pub fn bytes_from(&self, level: u32) -> u64 {
        self.level_bytes[level as usize..].iter().sum()
    }

    /// The pack's bytes for this level and all coarser ones.
    pub fn stored_from(&self, level: u32) -> u64 {
        self.stored_bytes[level as usize..].iter().sum()
    }

    /// Its file for the peers.
    pub fn ktx2_name(&self) -> String {
        format!("{}.ktx2", self.name.trim_end_matches(".png"))
    }
}
