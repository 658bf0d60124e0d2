//! Finds the slot of a kind and a descriptor.
//!
//! A slot is first claimed under its shard's lock, and leaves only unclaimed under the same lock.
//! So every claim is on the one slot of its identity.

use std::hash::{BuildHasher, Hasher};
use std::sync::Arc;

use foldhash::fast::RandomState;
use hashbrown::HashTable;

use super::{Head, Seen, Slot};
use crate::runtime::descriptor::{identity, normalise};
use crate::runtime::kind::Class;
use crate::runtime::manager::Manager;
use crate::runtime::sync::{RwLock, unpoisoned};

/// Enough that growing one, which its readers wait for, is brief even with a million assets.
const SHARDS: usize = if cfg!(sutler_shuttle) { 2 } else { 64 };

type Shard = HashTable<Arc<dyn Slot>>;

pub(in crate::runtime) struct Table {
    shards: Box<[RwLock<Shard>; SHARDS]>,
    hasher: RandomState,
}

impl Table {
    pub(in crate::runtime) fn new() -> Self {
        Self {
            shards: Box::new(std::array::from_fn(|_| RwLock::default())),
            hasher: RandomState::default(),
        }
    }

    /// Finds or makes a slot and counts a claim on it, for the caller to adopt. Returns its word
    /// from before.
    #[inline]
    pub(in crate::runtime) fn claim(
        &self,
        manager: &Arc<Manager>,
        class: &'static Class,
        text: &str,
    ) -> (Arc<dyn Slot>, Seen) {
        // Nearly every caller spells an asset as the first one did, which needs no normalising.
        let hash = self.hash(text);
        let shard = unpoisoned(self.shard(hash).read());
        let mut seen = None;
        let found = shard.find(spread(hash), |slot| {
            let head = slot.head();
            seen = (head.class == class && *head.descriptor == *text).then(|| head.word.claim());
            seen.is_some()
        });
        if let (Some(slot), Some(seen)) = (found, seen) {
            return (slot.clone(), seen);
        }
        drop(shard);
        self.claim_by_identity(manager, class, text)
    }

    fn claim_by_identity(
        &self,
        manager: &Arc<Manager>,
        class: &'static Class,
        text: &str,
    ) -> (Arc<dyn Slot>, Seen) {
        let normal = normalise(text);
        let identity = identity(&normal);
        let hash = self.hash(&identity);
        let mut shard = unpoisoned(self.shard(hash).write());
        let entry = shard
            .entry(spread(hash), has_identity(class, hash, &identity), rehash)
            .or_insert_with(|| {
                let mut head = Head::new(manager, class, &normal);
                head.hash = hash;
                (class.new_slot)(head)
            });
        (entry.get().clone(), entry.get().head().word.claim())
    }

    /// The slot, if there is one, without a claim.
    pub(in crate::runtime) fn find(
        &self,
        class: &'static Class,
        text: &str,
    ) -> Option<Arc<dyn Slot>> {
        let normal = normalise(text);
        let identity = identity(&normal);
        let hash = self.hash(&identity);
        unpoisoned(self.shard(hash).read())
            .find(spread(hash), has_identity(class, hash, &identity))
            .cloned()
    }

    /// Removes an unloaded slot, unless it has been claimed again.
    pub(in crate::runtime) fn remove(&self, head: &Head) {
        let mut shard = unpoisoned(self.shard(head.hash).write());
        if !head.word.see().is_claimed()
            && let Ok(entry) = shard.find_entry(spread(head.hash), |slot| slot.head().id == head.id)
        {
            entry.remove();
            if shard.len() < shard.capacity() / 8 {
                shard.shrink_to_fit(rehash);
            }
        }
    }

    /// The slots that pass a test, oldest first.
    pub(in crate::runtime) fn select(&self, test: impl Fn(&Head) -> bool) -> Vec<Arc<dyn Slot>> {
        let mut slots = Vec::new();
        for shard in self.shards.iter() {
            slots.extend(unpoisoned(shard.read()).iter().filter(|slot| test(slot.head())).cloned());
        }
        slots.sort_by_cached_key(|slot| slot.head().id);
        slots
    }

    /// Lets go of every slot. Those that are claimed live on.
    pub(in crate::runtime) fn clear(&self) {
        for shard in self.shards.iter() {
            let slots = std::mem::take(&mut *unpoisoned(shard.write()));
            drop(slots);
        }
    }

    #[inline]
    fn shard(&self, hash: u32) -> &RwLock<Shard> {
        &self.shards[(hash >> 19) as usize % SHARDS]
    }

    /// Ignores ASCII case, so that a descriptor in mixed case hashes as its identity does.
    #[inline]
    fn hash(&self, text: &str) -> u32 {
        const LOWER: u128 = u128::from_ne_bytes([0x20; 16]);
        let bytes = text.as_bytes();
        let mut hasher = self.hasher.build_hasher();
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
}

/// `hashbrown` takes a bucket from the low bits of 64, and a tag from the top seven.
#[inline]
fn spread(hash: u32) -> u64 {
    u64::from(hash) << 32 | u64::from(hash)
}

fn rehash(slot: &Arc<dyn Slot>) -> u64 {
    spread(slot.head().hash)
}

fn has_identity(class: &'static Class, hash: u32, wanted: &str) -> impl Fn(&Arc<dyn Slot>) -> bool {
    move |slot| {
        let head = slot.head();
        head.hash == hash && head.class == class && identity(&head.descriptor) == wanted
    }
}
