//! The slots of one kind, by descriptor.
//!
//! A slot is first referenced under its shard's lock, and leaves only unreferenced under the same
//! lock. So every strong reference is to the one slot of its identity.

use std::any::Any;
use std::hash::{BuildHasher, Hasher};
use std::sync::{Arc, Weak};

use hashbrown::HashTable;
use sutler_vfs::hash::RandomState;

use super::descriptor::{identity, normalise};
use super::key::{AnyKey, KindVtable};
use super::raw::sync::{RwLock, unpoisoned};
use super::raw::{Cell, State};
use super::slot::{Header, SharedHeader, Slot, StrongRef};
use super::table::Cache;

/// Enough that growing one, which its readers wait for, is brief even with a million assets.
const SHARDS: usize = if cfg!(sutler_shuttle) { 2 } else { 64 };

/// Typed, so that it is one word: with many assets, a lookup's cost is its cache misses.
type Entry<T> = Arc<Slot<Cell<T>>>;

struct Shard<T> {
    slots: HashTable<Entry<T>>,
    /// That of its slots. It is weak, so that an empty cache does not keep its owner alive.
    header: Weak<SharedHeader>,
}

pub(super) struct Shards<T> {
    shards: [RwLock<Shard<T>>; SHARDS],
    hasher: RandomState,
}

/// [`Shards`] of any kind. [`Cache`] describes these.
pub(super) trait AnyShards: Any + Send + Sync {
    fn acquire_any(&self, cache: &Cache, key: &AnyKey) -> (StrongRef, State);
    fn find(&self, text: &str) -> Option<Arc<Slot>>;
    fn remove(&self, slot: &Slot);
    fn select(&self, test: &dyn Fn(&Slot) -> bool, slots: &mut Vec<Arc<Slot>>);
    fn clear(&self);
}

impl<T: Send + Sync + 'static> Shards<T> {
    pub(super) fn new() -> Self {
        let shard = |_| RwLock::new(Shard { slots: HashTable::new(), header: Weak::new() });
        Self { shards: std::array::from_fn(shard), hasher: RandomState::default() }
    }

    #[inline]
    pub(super) fn acquire(
        &self,
        cache: &Cache,
        kind: &'static KindVtable,
        text: &str,
    ) -> (StrongRef<Cell<T>>, State) {
        // Nearly every caller spells an asset as the first one did, which needs no normalising.
        let hash = hash(&self.hasher, text);
        let shard = unpoisoned(self.shard(hash).read());
        if let Some(slot) = shard.slots.find(spread(hash), |slot| *slot.descriptor == *text) {
            return StrongRef::new(slot);
        }
        drop(shard);
        self.acquire_by_identity(cache, kind, text)
    }

    #[inline(never)]
    fn acquire_by_identity(
        &self,
        cache: &Cache,
        kind: &'static KindVtable,
        text: &str,
    ) -> (StrongRef<Cell<T>>, State) {
        let normal = normalise(text);
        let identity = identity(&normal);
        let hash = hash(&self.hasher, &identity);
        let Shard { slots, header } = &mut *unpoisoned(self.shard(hash).write());
        let entry = slots.entry(spread(hash), has_identity(hash, &identity), rehash);
        let entry = entry.or_insert_with(|| {
            let shared = header.upgrade().unwrap_or_else(|| {
                let shared = cache.shared_header(kind);
                *header = Arc::downgrade(&shared);
                shared
            });
            let header = Header::new(shared, cache.last_id, &normal, Some(hash));
            Arc::new((header, Cell::new(cache.hazards)).into())
        });
        StrongRef::new(entry.get())
    }

    #[inline]
    fn shard(&self, hash: u32) -> &RwLock<Shard<T>> {
        &self.shards[(hash >> 19) as usize % SHARDS]
    }
}

impl<T: Send + Sync + 'static> AnyShards for Shards<T> {
    fn acquire_any(&self, cache: &Cache, key: &AnyKey) -> (StrongRef, State) {
        let (typed, before) = self.acquire(cache, key.vtable, key.as_str());
        (StrongRef::new(&typed.slot()).0, before)
    }

    fn find(&self, text: &str) -> Option<Arc<Slot>> {
        let normal = normalise(text);
        let identity = identity(&normal);
        let hash = hash(&self.hasher, &identity);
        let shard = unpoisoned(self.shard(hash).read());
        Some(shard.slots.find(spread(hash), has_identity(hash, &identity))?.clone())
    }

    fn remove(&self, slot: &Slot) {
        let slots = &mut unpoisoned(self.shard(slot.hash).write()).slots;
        if !slot.state.get().is_referenced()
            && let Ok(entry) = slots.find_entry(spread(slot.hash), |other| other.id == slot.id)
        {
            entry.remove();
            if slots.len() < slots.capacity() / 8 {
                slots.shrink_to_fit(rehash);
            }
        }
    }

    fn select(&self, test: &dyn Fn(&Slot) -> bool, slots: &mut Vec<Arc<Slot>>) {
        for shard in &self.shards {
            for slot in &unpoisoned(shard.read()).slots {
                if test(&**slot) {
                    slots.push(slot.clone());
                }
            }
        }
    }

    fn clear(&self) {
        for shard in &self.shards {
            let slots = std::mem::take(&mut unpoisoned(shard.write()).slots);
            drop(slots);
        }
    }
}

/// Ignores ASCII case, so that a descriptor in mixed case hashes as its identity does.
#[inline]
fn hash(hasher: &RandomState, text: &str) -> u32 {
    const LOWER: u128 = u128::from_ne_bytes([0x20; 16]);
    let bytes = text.as_bytes();
    let mut hasher = hasher.build_hasher();
    let last = if let Some(last) = bytes.last_chunk() {
        for chunk in bytes[..bytes.len() - 1].as_chunks().0 {
            hasher.write_u128(u128::from_ne_bytes(*chunk) | LOWER);
        }
        u128::from_ne_bytes(*last)
    } else if let (Some(first), Some(last)) = (bytes.first_chunk(), bytes.last_chunk()) {
        u128::from(u64::from_ne_bytes(*first)) << 64 | u128::from(u64::from_ne_bytes(*last))
    } else {
        bytes.iter().fold(0, |word, &byte| word << 8 | u128::from(byte))
    };
    hasher.write_u128(last | LOWER);
    hasher.write_usize(bytes.len());
    let hash = hasher.finish();
    (hash ^ hash >> 32) as u32
}

/// `hashbrown` takes a bucket from the low bits of 64, and a tag from the top seven.
#[inline]
fn spread(hash: u32) -> u64 {
    u64::from(hash) << 32 | u64::from(hash)
}

fn rehash<T>(slot: &Entry<T>) -> u64 {
    spread(slot.hash)
}

fn has_identity<T>(hash: u32, wanted: &str) -> impl Fn(&Entry<T>) -> bool {
    move |slot| slot.hash == hash && identity(&slot.descriptor) == wanted
}
