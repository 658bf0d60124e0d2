//! Every slot of a manager, by kind and then by descriptor.

use std::any::{Any, TypeId};
use std::hash::BuildHasher;
use std::sync::{Arc, OnceLock};

use foldhash::fast::FixedState;

use super::shards::{AnyShards, Shards};
use super::{Claim, Head, Seen, Slot};
use crate::plugin::kind::Class;
use crate::runtime::Runtime;
use crate::{AnyKey, Kind};

/// Kinds hang in chains that only grow, so finding one takes no lock.
#[derive(Default)]
pub(crate) struct Table([Link; 32]);

type Link = OnceLock<Box<Node>>;

struct Node {
    class: &'static Class,
    /// A copy of the class's, which spares a lookup one load.
    kind: TypeId,
    shards: Box<dyn AnyShards>,
    next: Link,
}

impl Table {
    #[inline]
    pub(crate) fn of<T: Kind>(&self) -> &Shards<T> {
        (self.of_class(Class::of::<T>()) as &dyn Any).downcast_ref().expect("stored by kind")
    }

    #[inline]
    fn of_class(&self, class: &'static Class) -> &dyn AnyShards {
        let mut link = &self.0[FixedState::default().hash_one(class.id) as usize % self.0.len()];
        loop {
            let node = link.get_or_init(|| {
                Box::new(Node {
                    class,
                    kind: class.id,
                    shards: (class.new_shards)(),
                    next: Link::new(),
                })
            });
            if node.kind == class.id {
                return &*node.shards;
            }
            link = &node.next;
        }
    }

    fn nodes(&self) -> impl Iterator<Item = &Node> {
        self.0.iter().flat_map(|first| {
            std::iter::successors(first.get().map(Box::as_ref), |node| {
                node.next.get().map(Box::as_ref)
            })
        })
    }

    fn all(&self) -> impl Iterator<Item = &dyn AnyShards> {
        self.nodes().map(|node| &*node.shards)
    }

    /// Every kind that has been asked for.
    pub(crate) fn classes(&self) -> impl Iterator<Item = &'static Class> {
        self.nodes().map(|node| node.class)
    }

    /// Finds or makes a slot, and claims it. The caller must go on to tell the scheduler.
    pub(crate) fn claim(&self, runtime: &Arc<Runtime>, key: &AnyKey) -> (Claim, Seen) {
        self.of_class(key.class).claim_any(runtime, key.as_str())
    }

    /// The slot, if there is one, without a claim.
    pub(crate) fn find(&self, class: &'static Class, text: &str) -> Option<Arc<dyn Slot>> {
        self.of_class(class).find(text)
    }

    pub(crate) fn find_key(&self, key: &AnyKey) -> Option<Arc<dyn Slot>> {
        self.find(key.class, key.as_str())
    }

    /// Removes an unloaded slot, unless it has been claimed again.
    pub(crate) fn remove(&self, head: &Head) {
        self.of_class(head.class).remove(head);
    }

    /// The slots that pass a test, oldest first.
    pub(crate) fn select(&self, test: impl Fn(&Head) -> bool) -> Vec<Arc<dyn Slot>> {
        let mut slots = Vec::new();
        self.all().for_each(|shards| shards.select(&test, &mut slots));
        slots.sort_by_cached_key(|slot| slot.head().id);
        slots
    }

    /// Lets go of every slot. Those that are claimed live on.
    pub(crate) fn clear(&self) {
        self.all().for_each(AnyShards::clear);
    }
}
