//! Every slot of a manager, by kind and then by descriptor.

use std::any::{Any, TypeId};
use std::hash::BuildHasher;
use std::iter::successors;
use std::sync::atomic::AtomicU64;
use std::sync::{Arc, OnceLock, Weak};

use foldhash::fast::FixedState;

use super::descriptor::normalise;
use super::key::{AnyKey, KindVtable};
use super::raw::{Cell, Flag, Hazards, Retired, State};
use super::shards::{AnyShards, Shards};
use super::slot::{Header, Owner, SharedHeader, Slot, StrongRef};

/// Slots keep their owner alive and its cache keeps them, until it is [cleared](Self::clear).
pub(crate) struct Cache {
    /// Kinds hang in chains that only grow, so finding one takes no lock.
    kinds: [Link; 32],
    owner: Weak<dyn Owner>,
    pub(super) hazards: &'static Hazards,
    pub(super) last_id: &'static AtomicU64,
}

type Link = OnceLock<Box<Node>>;

struct Node {
    kind: &'static KindVtable,
    /// A copy of the kind's, which spares a lookup one load.
    id: TypeId,
    shards: Box<dyn AnyShards>,
    next: Link,
}

impl Cache {
    pub(crate) fn new(owner: Weak<dyn Owner>) -> Self {
        static LAST_ID: AtomicU64 = AtomicU64::new(0);
        Self { kinds: Default::default(), owner, hazards: Hazards::shared(), last_id: &LAST_ID }
    }

    /// Finds or makes the slot of an asset of type `T`, and returns it with its state from before.
    /// Unless it is done, the caller must go on to start its load.
    #[inline]
    pub(crate) fn acquire<T: Send + Sync + 'static>(
        &self,
        kind: &'static KindVtable,
        text: &str,
    ) -> (StrongRef<Cell<T>>, State) {
        let shards: &Shards<T> =
            (self.shards(kind) as &dyn Any).downcast_ref().expect("the kind is that of `T`");
        let (slot, before) = shards.acquire(self, kind, text);
        if is_revival(&**slot, before) {
            slot.owner().revived(&slot.slot());
        }
        (slot, before)
    }

    /// As [`Self::acquire`], for a kind that is known only at run time.
    pub(crate) fn acquire_any(&self, key: &AnyKey) -> (StrongRef, State) {
        let (slot, before) = self.acquire_unreported(key);
        if is_revival(&slot, before) {
            slot.owner().revived(&slot);
        }
        (slot, before)
    }

    /// As [`Self::acquire_any`], for a caller that will report many revivals at once.
    pub(crate) fn acquire_unreported(&self, key: &AnyKey) -> (StrongRef, State) {
        self.shards(key.vtable).acquire_any(self, key)
    }

    /// Makes a second slot for an asset, which no table lists.
    pub(crate) fn stage(&self, key: &AnyKey) -> StrongRef {
        let descriptor = normalise(key.as_str());
        let header = Header::new(self.shared_header(key.vtable), self.last_id, &descriptor, None);
        StrongRef::new(&(key.vtable.new_slot)(header, self.hazards)).0
    }

    /// The slot, if there is one, with no strong reference.
    pub(crate) fn find(&self, kind: &'static KindVtable, text: &str) -> Option<Arc<Slot>> {
        self.shards(kind).find(text)
    }

    pub(crate) fn find_key(&self, key: &AnyKey) -> Option<Arc<Slot>> {
        self.find(key.vtable, key.as_str())
    }

    /// The slots that pass a test, oldest first.
    pub(crate) fn select(&self, test: impl Fn(&Slot) -> bool) -> Vec<Arc<Slot>> {
        let mut slots = Vec::new();
        for node in self.nodes() {
            node.shards.select(&test, &mut slots);
        }
        slots.sort_by_cached_key(|slot| slot.id);
        slots
    }

    /// Every kind that has been asked for.
    pub(crate) fn kinds(&self) -> impl Iterator<Item = &'static KindVtable> {
        self.nodes().map(|node| node.kind)
    }

    /// Removes an unloaded slot, unless it has been referenced again.
    pub(crate) fn remove(&self, slot: &Slot) {
        self.shards(slot.kind()).remove(slot);
    }

    /// Removes every slot. Those that are referenced live on.
    pub(crate) fn clear(&self) {
        for node in self.nodes() {
            node.shards.clear();
        }
    }

    /// The replaced values that no one reads any more, for the caller to drop.
    pub(crate) fn sweep(&self) -> Vec<Retired> {
        self.hazards.sweep()
    }

    pub(super) fn shared_header(&self, kind: &'static KindVtable) -> Arc<SharedHeader> {
        let owner = self.owner.upgrade().expect("a cache is used through its owner");
        Arc::new(SharedHeader { kind, owner })
    }

    #[inline]
    fn shards(&self, kind: &'static KindVtable) -> &dyn AnyShards {
        let index = FixedState::default().hash_one(kind.id) as usize % self.kinds.len();
        let mut link = &self.kinds[index];
        loop {
            let node = link.get_or_init(|| {
                Box::new(Node { kind, id: kind.id, shards: (kind.new_shards)(), next: Link::new() })
            });
            if node.id == kind.id {
                return &*node.shards;
            }
            link = &node.next;
        }
    }

    fn nodes(&self) -> impl Iterator<Item = &Node> {
        let chains = self.kinds.iter().map(|first| successors(first.get(), |node| node.next.get()));
        chains.flatten().map(Box::as_ref)
    }
}

/// Whether a cached asset has been referenced again, and its owner needs to hear of that.
#[inline]
fn is_revival(slot: &Slot, before: State) -> bool {
    !before.is_referenced()
        && before.is_loaded()
        && (!before.has(Flag::Dirty) || slot.owner().is_observed())
}
