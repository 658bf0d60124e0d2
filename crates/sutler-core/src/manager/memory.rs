//! The calls that decide what stays in memory.

use crate::memory::Pace;
use crate::plugin::kind::Class;
use crate::{AnyKind, AsKey, Kind, Manager, Reason, Stats, Strategy};

impl Manager {
    /// Changes the [budget](crate::Registry::budget), or lifts it, and evicts what no longer fits.
    pub fn set_budget(&self, bytes: impl Into<Option<u64>>) {
        self.runtime().set_budget(None, bytes.into());
    }

    /// Changes [one kind's budget](crate::Registry::kind_budget), or lifts it.
    pub fn set_kind_budget<T: Kind>(&self, bytes: impl Into<Option<u64>>) {
        self.set_any_kind_budget(AnyKind::of::<T>(), bytes);
    }

    /// As [`set_kind_budget`](Self::set_kind_budget), for a kind that is known only at run time.
    pub fn set_any_kind_budget(&self, kind: AnyKind, bytes: impl Into<Option<u64>>) {
        self.runtime().set_budget(Some(kind.0), bytes.into());
    }

    /// Changes the strategy. The new one rates every cached asset, in their order of release.
    pub fn set_strategy(&self, strategy: impl Strategy) {
        self.runtime().lock().ledger.strategy = std::any::type_name_of_val(&strategy);
        self.runtime().rate_again(Some(Box::new(strategy)));
        self.runtime().tend_and_discard(Pace::Evict);
    }

    /// Has the strategy rate every cached asset again: for one that goes by what changes, such as
    /// the player's place. The work goes by the number of them, so do not call it every frame.
    pub fn rate_again(&self) {
        self.runtime().rate_again(None);
        self.runtime().tend_and_discard(Pace::Evict);
    }

    /// Holds an asset until it is [unpinned](Self::unpin), and starts its load if need be.
    pub fn pin<T: Kind>(&self, key: impl AsKey<T>) {
        let (claim, _) = self.runtime().ask::<T>(key.descriptor());
        self.runtime().lock().pin(&claim.slot());
    }

    /// Undoes any number of [pins](Self::pin), and says whether there was one.
    pub fn unpin<T: Kind>(&self, key: impl AsKey<T>) -> bool {
        let slot = self.runtime().table.find(Class::of::<T>(), key.descriptor());
        slot.is_some_and(|slot| self.runtime().lock().unpin(slot.head()))
    }

    /// Frees one asset, or forgets its failure, and says whether it did. A held asset is left.
    pub fn unload<T: Kind>(&self, key: impl AsKey<T>) -> bool {
        let slot = self.runtime().table.find(Class::of::<T>(), key.descriptor());
        slot.is_some_and(|slot| self.runtime().unload(&slot))
    }

    /// Frees every cached asset, then those that only they held, and returns how many. It also
    /// forgets the failures that no request holds. A worker does the actual freeing, except of the
    /// assets that hold others.
    pub fn clean_up(&self) -> usize {
        self.runtime().clean_up()
    }

    /// Call this on the system's low-memory warning. It frees every cached asset, whatever the
    /// strategy, and has given the memory back when it returns how many. Learned prefetch rests
    /// for a minute.
    pub fn low_memory(&self) -> usize {
        self.runtime().low_memory()
    }

    /// What the manager holds and has done. This is cheap enough for every frame.
    pub fn stats(&self) -> Stats {
        self.runtime().stats()
    }

    /// All that keeps an asset in memory: nothing if it is not there. This looks at every asset,
    /// so it is for tools.
    pub fn why<T: Kind>(&self, key: impl AsKey<T>) -> Vec<Reason> {
        self.info(key).map(|asset| asset.why()).unwrap_or_default()
    }
}
