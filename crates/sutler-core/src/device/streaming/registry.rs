//! Gives each streamed asset an index, for as long as the game has a handle on it.

use std::any::TypeId;
use std::collections::hash_map::Entry;
use std::sync::{Arc, Weak};

use slab::Slab;
use sutler_vfs::hash::HashMap;

use super::coarse_source::{CoarseSource, TypedSource};
use super::handle::{Holder, Streamed};
use super::inbox::Inbox;
use super::reports::Reports;
use crate::cache::AnyKey;
use crate::device::UploadLevels;
use crate::plugin::{AnyKind, Key, Levels, Streamable};

pub(super) struct Registry<E> {
    /// By the key of each one's coarse levels.
    indexes: HashMap<AnyKey, usize>,
    holders: Slab<(AnyKey, Weak<Holder>)>,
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
        inbox: &Arc<Inbox>,
        reports: &mut Reports,
    ) -> Streamed<T>
    where
        E: UploadLevels<T>,
    {
        let key = Levels::Coarse.of(&Key::<T>::from(descriptor));
        let index = match self.indexes.entry(AnyKind::of::<T>().key(key.as_str())) {
            Entry::Occupied(known) => *known.get(),
            Entry::Vacant(place) => {
                let index = self.holders.insert((place.key().clone(), Weak::new()));
                place.insert(index);
                reports.clear(index);
                self.new.push((index, Box::new(TypedSource::new(key))));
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

    pub(super) fn index_count(&self) -> usize {
        self.holders.capacity()
    }

    pub(super) fn holder(&self, index: usize) -> Option<Arc<Holder>> {
        self.holders.get(index)?.1.upgrade()
    }
}
