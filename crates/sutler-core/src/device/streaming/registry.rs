//! Gives each streamed asset an index, for as long as the game has a handle on it.

use std::any::TypeId;
use std::collections::hash_map::Entry;
use std::sync::{Arc, Weak};

use slab::Slab;
use sutler_vfs::hash::HashMap;

use super::handle::{Holder, Streamed};
use super::inbox::Inbox;
use super::reports::Reports;
use super::typed::CoarseSource;
use crate::cache::AssetId;
use crate::device::UploadLevels;
use crate::device::source::Source;
use crate::device::subscription::ReloadSubscription;
use crate::plugin::{Key, Levels, Streamable, vtable};
use crate::runtime::Runtime;

pub(super) struct Registry<E> {
    /// By the id of each one's subscription.
    indexes: HashMap<AssetId, usize>,
    holders: Slab<(AssetId, Weak<Holder>)>,
    /// Those that the streamer has yet to hear of.
    pub(super) new: Vec<(usize, Box<dyn CoarseSource<E>>)>,
    /// [`UploadLevels::flush`] for each kind.
    pub(super) flushes: HashMap<TypeId, fn(&mut E)>,
}

impl<E: 'static> Registry<E> {
    pub(super) fn new() -> Self {
        let (indexes, holders, new, flushes) = Default::default();
        Self { indexes, holders, new, flushes }
    }

    pub(super) fn register<T: Streamable>(
        &mut self,
        descriptor: &str,
        runtime: &Runtime,
        inbox: &Arc<Inbox>,
        reports: &mut Reports,
    ) -> Streamed<T>
    where
        E: UploadLevels<T>,
    {
        let key = Levels::Coarse.of(&Key::<T>::from(descriptor));
        let (subscription, _) =
            runtime.cache.acquire(vtable::<ReloadSubscription<T>>(), key.as_str());
        let index = match self.indexes.entry(subscription.id) {
            Entry::Occupied(known) => *known.get(),
            Entry::Vacant(place) => {
                let index = *place.insert(self.holders.insert((subscription.id, Weak::new())));
                reports.clear(index);
                self.new.push((index, Box::new(Source::new(subscription))));
                self.flushes.insert(TypeId::of::<T>(), <E as UploadLevels<T>>::flush);
                index
            }
        };
        let known = &mut self.holders[index].1;
        Streamed::new(known.upgrade().unwrap_or_else(|| {
            let holder = Holder { index, descriptor: descriptor.into(), inbox: inbox.clone() };
            let holder = Arc::new(holder);
            *known = Arc::downgrade(&holder);
            reports.pin(index, None);
            holder
        }))
    }

    /// Frees an index unless the game has asked for its asset again, and says whether it did.
    pub(super) fn release(&mut self, index: usize) -> bool {
        let is_free = self.holders.get(index).is_some_and(|(_, holder)| holder.strong_count() == 0);
        if is_free {
            self.indexes.remove(&self.holders.remove(index).0);
        }
        is_free
    }

    pub(super) fn len(&self) -> usize {
        self.holders.len()
    }

    pub(super) fn holders(&self) -> impl Iterator<Item = Arc<Holder>> {
        self.holders.iter().filter_map(|(_, (_, holder))| holder.upgrade())
    }
}
