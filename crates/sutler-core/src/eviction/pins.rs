//! The references that the manager keeps for the game: pins, the leases of `get`, and those of groups
//! that are yet to list their members. It lives under the runtime's lock.

use std::collections::VecDeque;
use std::sync::Arc;

use sutler_vfs::hash::HashMap;

use crate::cache::{AssetId, Flag, Slot, StrongRef};

/// A lease ends when `get` has not been called for this many frames, or at most twice as many.
pub(crate) const LEASE_FRAMES: u64 = 8;
const MAX_LEASES_CHECKED: usize = 1024;

/// A group that has not listed its members yet.
pub(crate) trait PendingGroup: Send + Sync {
    /// Holds a cached asset if it will be a member, and says whether it will.
    fn adopt(&self, slot: &Arc<Slot>) -> bool;
}

#[derive(Default)]
pub(crate) struct Pins {
    /// Each is retained.
    pins: HashMap<AssetId, Arc<Slot>>,
    /// Each with the frame in which it was last renewed.
    leases: HashMap<AssetId, (StrongRef, u64)>,
    /// The same in order of those frames, among some that have ended.
    renewals: VecDeque<(AssetId, u64)>,
    frame: u64,
    /// By their addresses.
    pending_groups: HashMap<usize, Arc<dyn PendingGroup>>,
}

impl Pins {
    /// Retains a referenced slot, and says whether it was not pinned before.
    pub(crate) fn pin(&mut self, slot: &Arc<Slot>) -> bool {
        let is_new = self.pins.insert(slot.id, slot.clone()).is_none();
        if is_new {
            slot.state.retain();
        }
        is_new
    }

    /// The slot, if it was pinned, for the caller to release.
    pub(crate) fn unpin(&mut self, slot: &Slot) -> Option<Arc<Slot>> {
        self.pins.remove(&slot.id)
    }

    pub(crate) fn is_pinned(&self, slot: &Slot) -> bool {
        self.pins.contains_key(&slot.id)
    }

    /// Holds a referenced slot for some frames, and says whether it was not leased before.
    pub(crate) fn lease(&mut self, slot: &Arc<Slot>) -> bool {
        let is_new = !slot.state.set(Flag::Leased).has(Flag::Leased);
        if is_new {
            self.leases.insert(slot.id, (StrongRef::new(slot).0, self.frame));
            self.renewals.push_back((slot.id, self.frame));
        }
        is_new
    }

    pub(crate) fn frame(&self) -> u64 {
        self.frame
    }

    /// Starts a frame, and returns the leases that `get` has stopped renewing.
    pub(crate) fn next_frame(&mut self) -> Vec<StrongRef> {
        self.frame += 1;
        let mut ended = Vec::new();
        for _ in 0..MAX_LEASES_CHECKED {
            let is_due = |(_, renewed): &mut (_, u64)| *renewed + LEASE_FRAMES <= self.frame;
            let Some((id, frame)) = self.renewals.pop_front_if(is_due) else { break };
            let lease = self.leases.get_mut(&id).filter(|(_, renewed)| *renewed == frame);
            let Some((slot, renewed)) = lease else { continue };
            let before = slot.state.clear(Flag::Requested);
            // A `get` between the two steps sees the lease still there, and relies on it.
            if before.has(Flag::Requested)
                || !before.is_done()
                || slot.state.clear(Flag::Leased).has(Flag::Requested)
            {
                slot.state.set(Flag::Leased);
                *renewed = self.frame;
                self.renewals.push_back((id, self.frame));
            } else {
                ended.extend(self.leases.remove(&id).map(|(slot, _)| slot));
            }
        }
        ended
    }

    /// Returns the lease on one asset, or on every one, if it is done loading.
    pub(crate) fn end_leases(&mut self, only: Option<AssetId>) -> Vec<StrongRef> {
        let mut ended = Vec::new();
        for id in only.map_or_else(|| self.leases.keys().copied().collect(), |id| vec![id]) {
            if let Some((slot, _)) = self.leases.get(&id)
                && slot.state.get().is_done()
            {
                slot.state.clear(Flag::Leased);
                slot.state.clear(Flag::Requested);
                ended.extend(self.leases.remove(&id).map(|(slot, _)| slot));
            }
        }
        ended
    }

    pub(crate) fn add_group(&mut self, group: Arc<dyn PendingGroup>) {
        self.pending_groups.insert(Arc::as_ptr(&group).addr(), group);
    }

    pub(crate) fn remove_group(&mut self, group: &dyn PendingGroup) {
        self.pending_groups.remove(&std::ptr::from_ref(group).addr());
    }

    pub(crate) fn has_group(&self, group: &dyn PendingGroup) -> bool {
        self.pending_groups.contains_key(&std::ptr::from_ref(group).addr())
    }

    pub(crate) fn groups(&self) -> Vec<Arc<dyn PendingGroup>> {
        self.pending_groups.values().cloned().collect()
    }
}

#[cfg(all(test, not(sutler_shuttle)))]
mod tests {
    use super::*;
    use crate::cache::fixture;

    #[test]
    fn a_lease_ends_only_after_frames_with_no_request() {
        let (mut pins, slot) = (Pins::default(), fixture::cached("a", 1));
        assert!(pins.lease(&slot) && !pins.lease(&slot));
        for _ in 0..3 * LEASE_FRAMES {
            slot.state.set(Flag::Requested);
            assert!(pins.next_frame().is_empty());
        }
        let ended: usize = (0..2 * LEASE_FRAMES).map(|_| pins.next_frame().len()).sum();
        assert!(ended == 1 && !slot.state.get().is_referenced());
    }
}
