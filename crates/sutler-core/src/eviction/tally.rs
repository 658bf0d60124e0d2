//! A sum of assets' sizes in which each deduplicated value counts once.

use sutler_vfs::hash::HashMap;

use super::MemoryUsage;
use crate::cache::Slot;

/// An asset's size, in its parts.
#[derive(Default)]
pub(super) struct Size {
    /// Without what is deduplicated.
    pub(super) own: u64,
    /// The address and the size of each deduplicated value.
    pub(super) deduplicated: Box<[(usize, u64)]>,
}

#[derive(Default)]
pub(super) struct Tally {
    pub(super) usage: MemoryUsage,
    /// For each deduplicated value, by its address, how many of the assets include it and its size.
    holders: HashMap<usize, (u32, u64)>,
}

impl Size {
    pub(super) fn of(slot: &Slot) -> Self {
        let record = slot.record();
        let values = record.deduplicated().iter().map(|it| (it.value.address(), it.bytes));
        let deduplicated: Box<[_]> = values.collect();
        let shared: u64 = deduplicated.iter().map(|(_, bytes)| bytes).sum();
        Self { own: slot.bytes() - shared, deduplicated }
    }
}

impl Tally {
    pub(super) fn add(&mut self, size: &Size) {
        self.usage.add(size.own);
        for &(address, bytes) in &size.deduplicated {
            let (count, bytes) = self.holders.entry(address).or_insert((0, bytes));
            *count += 1;
            if *count == 1 {
                self.usage.bytes += *bytes;
            }
        }
    }

    pub(super) fn remove(&mut self, size: &Size) {
        self.usage.remove(size.own);
        for (address, _) in &size.deduplicated {
            let Some((count, bytes)) = self.holders.get_mut(address) else { continue };
            *count -= 1;
            if *count == 0 {
                self.usage.bytes -= *bytes;
                self.holders.remove(address);
            }
        }
    }

    /// Its usage, without the values that further assets include. `all_holders` says how many
    /// assets include the one at an address, here or elsewhere.
    pub(super) fn exclusive(&self, all_holders: impl Fn(usize) -> u32) -> MemoryUsage {
        let others = self.holders.iter().filter(|(at, (count, _))| *count < all_holders(**at));
        let kept: u64 = others.map(|(_, (_, bytes))| bytes).sum();
        MemoryUsage { bytes: self.usage.bytes - kept, ..self.usage }
    }
}
