//! Why an asset is still in memory.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use crate::cache::{Mark, Slot};
use crate::runtime::Runtime;
use crate::{AnyKey, Info, Relation};

/// One thing that keeps an asset in memory. See [`Manager::why`](crate::Manager::why).
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Reason {
    /// This many of the game's assets, requests and groups claim it, or loads in flight.
    Claims(usize),
    /// Another asset [holds](crate::Context::hold) it.
    HeldBy(Info),
    /// It is [pinned](crate::Manager::pin).
    Pinned,
    /// [`get`](crate::Manager::get) has asked for it in the last few frames.
    AskedLately,
    /// It was [inserted](crate::Manager::insert), so nothing could load it again.
    Inserted,
    /// It was prefetched, and is yet to be used.
    Prefetched,
    /// [Prefetch](crate::Manager::prefetch) expects it to be asked for soon.
    Expected,
    /// No one holds it, and neither a budget nor the strategy has needed it gone.
    Cached,
}

impl Runtime {
    pub(crate) fn why(&self, slot: &Arc<dyn Slot>) -> Vec<Reason> {
        let (head, seen) = (slot.head(), slot.head().word.see());
        if !seen.is_loaded() {
            return Vec::new();
        }
        let (key, mut reasons, mut claims) = (AnyKey::of(head), Vec::new(), seen.claims());
        for holder in self
            .table
            .select(|other| other.word.see().is_loaded() && other.record().has_any(Relation::Holds))
        {
            let record = holder.head().record();
            let edges = record
                .dependencies()
                .iter()
                .filter(|edge| edge.relation() == Relation::Holds && *edge.key() == key);
            if let held @ 1.. = edges.count().min(claims) {
                claims -= held;
                reasons.push(Reason::HeldBy(Info::new(holder.clone())));
            }
        }
        let (is_pinned, is_leased) = (self.lock().holds.is_pinned(head), seen.has(Mark::Leased));
        let claims = claims.saturating_sub(usize::from(is_pinned) + usize::from(is_leased));
        let others = [
            (claims > 0, Reason::Claims(claims)),
            (is_pinned, Reason::Pinned),
            (is_leased, Reason::AskedLately),
            (head.inserted.load(Relaxed), Reason::Inserted),
            (seen.has(Mark::Prefetched), Reason::Prefetched),
            (!seen.is_claimed() && self.is_expected(head), Reason::Expected),
        ];
        reasons
            .extend(others.into_iter().filter_map(|(applies, reason)| applies.then_some(reason)));
        if reasons.is_empty() { vec![Reason::Cached] } else { reasons }
    }
}
