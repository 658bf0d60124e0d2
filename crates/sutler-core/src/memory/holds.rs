//! The claims that the manager keeps for the game, and the slots that have changed hands.
//! They live under the scheduler's lock.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Duration;

use crate::cache::{Claim, Head, Mark, Role, Seen, Slot};
use crate::group::GroupSlot;
use crate::runtime::Runtime;
use crate::scheduler::Locked;
use crate::vfs::hash::HashMap;
use crate::{AssetId, Priority};

/// A lease ends when `get` has not been called for this many frames, or at most twice as many.
const LEASE_FRAMES: u64 = 8;
/// The most leases that one frame looks at.
const LEASES_IN_A_FRAME: usize = 1024;

#[derive(Default)]
pub(crate) struct Holds {
    /// The slots that are marked as touched, for the keeper.
    pub(super) touched: VecDeque<Arc<dyn Slot>>,
    /// When those were released. This is kept only for a game's own clock, which can jump
    /// between two frames.
    pub(super) released_at: HashMap<AssetId, Duration>,
    /// Each with the frame in which it was last renewed.
    leases: HashMap<AssetId, (Claim, u64)>,
    /// The same in order of those frames, among some that have ended.
    renewals: VecDeque<(AssetId, u64)>,
    pub(crate) frame: u64,
    /// Each with a counted claim.
    pins: HashMap<AssetId, Arc<dyn Slot>>,
    /// The groups that have not claimed their members yet.
    pub(crate) new_groups: HashMap<AssetId, Arc<GroupSlot>>,
}

impl Holds {
    pub(super) fn is_pinned(&self, head: &Head) -> bool {
        self.pins.contains_key(&head.id)
    }
}

impl Locked<'_> {
    /// Acts on a slot's having gone between loaded and cached.
    pub(crate) fn changed_hands(&mut self, slot: &Arc<dyn Slot>) {
        self.report(slot);
        if slot.head().word.see().is_loaded() {
            self.touch(slot);
        }
    }

    /// Has the keeper look at a slot again.
    pub(crate) fn touch(&mut self, slot: &Arc<dyn Slot>) {
        let head = slot.head();
        if head.role != Role::Errand
            && !self.closed
            && !head.word.mark(Mark::Touched).has(Mark::Touched)
        {
            self.holds.touched.push_back(slot.clone());
        }
    }

    pub(crate) fn stamp_release(&mut self, head: &Head, now: Duration) {
        if head.word.see().has(Mark::Touched) && !self.closed {
            self.holds.released_at.insert(head.id, now);
        }
    }

    /// Keeps a claimed slot, and loads it if need be.
    pub(crate) fn pin(&mut self, slot: &Arc<dyn Slot>) {
        if self.holds.pins.insert(slot.head().id, slot.clone()).is_none() {
            slot.head().word.claim();
            self.count_use(slot.head());
            self.vote_for_good(slot, Priority::NORMAL.into());
        }
    }

    /// Returns whether it was pinned.
    pub(crate) fn unpin(&mut self, head: &Head) -> bool {
        self.holds.pins.remove(&head.id).map(|slot| self.release_all(vec![slot])).is_some()
    }

    /// Starts a frame, and ends the leases that `get` has stopped renewing.
    pub(crate) fn review_leases(&mut self) {
        let holds = &mut self.holds;
        holds.frame += 1;
        let mut ended = Vec::new();
        for _ in 0..LEASES_IN_A_FRAME {
            let is_due = |(_, renewed): &mut (_, u64)| *renewed + LEASE_FRAMES <= holds.frame;
            let Some((id, frame)) = holds.renewals.pop_front_if(is_due) else { break };
            let lease = holds.leases.get_mut(&id).filter(|(_, renewed)| *renewed == frame);
            let Some((slot, renewed)) = lease else { continue };
            let word = &slot.head().word;
            let before = word.unmark(Mark::Asked);
            // A `get` between the two steps sees the lease still there, and relies on it.
            if before.has(Mark::Asked)
                || !before.is_done()
                || word.unmark(Mark::Leased).has(Mark::Asked)
            {
                word.mark(Mark::Leased);
                *renewed = holds.frame;
                holds.renewals.push_back((id, holds.frame));
            } else {
                ended.extend(holds.leases.remove(&id).map(|(slot, _)| slot));
            }
        }
        if !ended.is_empty() {
            self.drop_later(ended);
        }
    }

    /// Ends now the lease on one asset, or on every one, if it is done.
    pub(crate) fn end_leases(&mut self, only: Option<AssetId>) {
        let leases = &mut self.holds.leases;
        let ids = only.map_or_else(|| leases.keys().copied().collect(), |id| vec![id]);
        let mut ended = Vec::new();
        for id in ids {
            if let Some((slot, _)) = leases.get(&id)
                && slot.head().word.see().is_done()
            {
                slot.head().word.unmark(Mark::Leased);
                slot.head().word.unmark(Mark::Asked);
                ended.extend(leases.remove(&id));
            }
        }
        self.unlocked(|| drop(ended));
    }
}

impl Runtime {
    /// Holds a claimed slot for `get`, so that what is asked for every frame is never evicted.
    #[cold]
    pub(crate) fn lease(&self, slot: &Arc<dyn Slot>, found: Seen) {
        let word = &slot.head().word;
        if word.mark(Mark::Asked).has(Mark::Leased) {
            return;
        }
        let now = self.now();
        let mut locked = self.lock();
        if !word.mark(Mark::Leased).has(Mark::Leased) {
            let frame = locked.holds.frame;
            locked.holds.leases.insert(slot.head().id, (Claim::on(slot.clone()), frame));
            locked.holds.renewals.push_back((slot.head().id, frame));
            self.asks.count(found);
            locked.journal_ask(slot, now);
            locked.vote_for_good(slot, Priority::NORMAL.into());
        }
    }

    /// Lets a group that is still to list its members claim a cached asset that will be one.
    pub(crate) fn offer_to_new_groups(&self, slot: &Arc<dyn Slot>) {
        let groups: Vec<_> = self.lock().holds.new_groups.values().cloned().collect();
        _ = groups.iter().any(|group| group.adopt(slot));
    }
}
