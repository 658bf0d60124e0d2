//! The flight's baseline for reads: a cache of single levels under the same budget, which loads at
//! once and drops the level that was wanted longest ago.
//!
//! The view ahead and the view behind do not both fit, so any streamer must read some levels again.

use std::collections::HashMap;

use crate::catalog::Entry;
use crate::game::BUDGET;

/// The pack's bytes that it reads, given each frame's wanted level of every texture.
pub fn bytes_read(catalog: &[Entry], frames: impl Iterator<Item = Vec<u32>>) -> u64 {
    let mut held: u64 = catalog.iter().map(|entry| entry.bytes_from(entry.coarse())).sum();
    let mut read: u64 = catalog.iter().map(|entry| entry.stored_from(entry.coarse())).sum();
    let mut last_wanted = HashMap::new();
    for (frame, wanted) in frames.enumerate() {
        for (index, entry) in catalog.iter().enumerate() {
            for level in wanted[index] as usize..entry.coarse() as usize {
                if last_wanted.insert((level, index), frame).is_none() {
                    held += entry.level_bytes[level];
                    read += entry.stored_bytes[level];
                }
            }
        }
        let unwanted = last_wanted.iter().filter(|&(_, &last)| last < frame);
        let mut by_age: Vec<_> = unwanted.map(|(&key, &last)| (last, key)).collect();
        by_age.sort_unstable();
        for (_, (level, index)) in by_age {
            if held <= BUDGET {
                break;
            }
            last_wanted.remove(&(level, index));
            held -= catalog[index].level_bytes[level];
        }
    }
    read
}
