//! Why an asset is still in memory.

use super::Info;
use crate::cache::{Dependency, Flag, Relation, Slot};

/// One thing that keeps an asset in memory. See [`Manager::why`](crate::Manager::why).
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Reason {
    /// This many of the game's assets, requests and groups hold it, or loads in flight.
    References(usize),
    /// Another asset [holds](crate::Context::hold) it.
    HeldBy(Info),
    /// It is [pinned](crate::Manager::pin).
    Pinned,
    /// [`get`](crate::Manager::get) has asked for it in the last few frames.
    RecentlyRequested,
    /// It was [inserted](crate::Manager::insert), so nothing could load it again.
    Inserted,
    /// It was prefetched, and is yet to be used.
    Prefetched,
    /// [Prefetch](crate::Manager::prefetch) expects it to be asked for soon.
    Expected,
    /// No one holds it, and neither a budget nor the strategy has needed it gone.
    Cached,
}

/// This looks at every other asset.
pub(crate) fn reasons(slot: &Slot) -> Vec<Reason> {
    let state = slot.state.get();
    if !state.is_loaded() {
        return Vec::new();
    }
    let (mut reasons, mut references) = (Vec::new(), state.references());
    let edge = Dependency::new(Relation::Holds, slot.key());
    let may_hold = |it: &Slot| it.state.get().is_loaded() && it.record().has_any(Relation::Holds);
    for holder in slot.owner().cache().select(may_hold) {
        let edges = holder.record().dependencies().iter().filter(|other| **other == edge).count();
        if let held @ 1.. = edges.min(references) {
            references -= held;
            reasons.push(Reason::HeldBy(Info::new(holder)));
        }
    }
    let (is_pinned, is_leased) = (slot.owner().is_pinned(slot), state.has(Flag::Leased));
    let references = references.saturating_sub(usize::from(is_pinned) + usize::from(is_leased));
    let others = [
        (references > 0, Reason::References(references)),
        (is_pinned, Reason::Pinned),
        (is_leased, Reason::RecentlyRequested),
        (slot.is_inserted(), Reason::Inserted),
        (state.has(Flag::Prefetched), Reason::Prefetched),
        (!state.is_referenced() && slot.owner().is_expected(slot), Reason::Expected),
    ];
    reasons.extend(others.into_iter().filter_map(|(applies, reason)| applies.then_some(reason)));
    if reasons.is_empty() { vec![Reason::Cached] } else { reasons }
}
