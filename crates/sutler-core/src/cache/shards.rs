//! The slots of one kind, by descriptor.
//!
//! A slot is first claimed under its shard's lock, and leaves only unclaimed under the same lock.
//! So every claim is on the one slot of its identity.

use std::any::Any;
use std::hash::{BuildHasher, Hasher};
use std::sync::Arc;

use hashbrown::HashTable;

use super::{Claim, Head, Role, Seen, Slot, Typed};
use crate::Kind;
use crate::descriptor::{identity, normalise};
use crate::plugin::kind::Class;
use crate::runtime::Runtime;
use crate::sync::{RwLock, unpoisoned};
use crate::vfs::hash::RandomState;

/// Enough that growing one, which its readers wait for, is brief even with a million assets.
const SHARDS: usize = if cfg!(sutler_shuttle) { 2 } else { 64 };

/// Typed, so that an entry is one word: with many assets, a lookup's cost is its cache misses.
type Shard<T> = HashTable<Arc<Typed<T>>>;

pub(crate) struct Shards<T> {
    shards: [RwLock<Shard<T>>; SHARDS],
    hasher: RandomState,
}

/// [`Shards`] of any kind.
pub(crate) trait AnyShards: Any + Send + Sync {
    /// As [`Shards::claim`].
    fn claim_any(&self, runtime: &Arc<Runtime>, text: &str) -> (Claim, Seen);

    fn find(&self, text: &str) -> Option<Arc<dyn Slot>>;

    fn remove(&self, head: &Head);

    fn select(&self, test: &dyn Fn(&Head) -> bool, slots: &mut Vec<Arc<dyn Slot>>);

    fn clear(&self);
}

impl<T: Kind> Shards<T> {
    pub(crate) fn new() -> Self {
        Self { shards: std::array::from_fn(|_| RwLock::default()), hasher: RandomState::default() }
    }

    /// Finds or makes a slot and claims it. Returns its word from before.
    #[inline]
    pub(crate) fn claim(&self, runtime: &Arc<Runtime>, text: &str) -> (Claim<Typed<T>>, Seen) {
        // Nearly every caller spells an asset as the first one did, which needs no normalising.
        let hash = hash(&self.hasher, text);
        let shard = unpoisoned(self.shard(hash).read());
        if let Some(slot) = shard.find(spread(hash), |slot| *slot.head().descriptor == *text) {
            return Claim::new(slot);
        }
        drop(shard);
        self.claim_by_identity(runtime, text)
    }

    #[inline(never)]
    fn claim_by_identity(&self, runtime: &Arc<Runtime>, text: &str) -> (Claim<Typed<T>>, Seen) {
        let normal = normalise(text);
        let identity = identity(&normal);
        let hash = hash(&self.hasher, &identity);
        let mut shard = unpoisoned(self.shard(hash).write());
        let entry =
            shard.entry(spread(hash), has_identity(hash, &identity), rehash).or_insert_with(|| {
                let mut head = Head::new(runtime, Class::of::<T>(), &normal, Role::Asset);
                head.hash = hash;
                Arc::new(Typed::new(head))
            });
        Claim::new(entry.get())
    }

    #[inline]
    fn shard(&self, hash: u32) -> &RwLock<Shard<T>> {
        &self.shards[(hash >> 19) as usize % SHARDS]
    }
}

impl<T: Kind> AnyShards for Shards<T> {
    fn claim_any(&self, runtime: &Arc<Runtime>, text: &str) -> (Claim, Seen) {
        let (claim, before) = self.claim(runtime, text);
        (Claim::on(claim.slot()), before)
    }

    fn find(&self, text: &str) -> Option<Arc<dyn Slot>> {
        let normal = normalise(text);
        let identity = identity(&normal);
        let hash = hash(&self.hasher, &identity);
        Some(
            unpoisoned(self.shard(hash).read())
                .find(spread(hash), has_identity(hash, &identity))?
                .clone(),
        )
    }

    fn remove(&self, head: &Head) {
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

    fn select(&self, test: &dyn Fn(&Head) -> bool, slots: &mut Vec<Arc<dyn Slot>>) {
        for shard in &self.shards {
            let shard = unpoisoned(shard.read());
            slots.extend(
                shard.iter().filter(|slot| test(slot.head())).map(|slot| slot.clone().erased()),
            );
        }
    }

    fn clear(&self) {
        for shard in &self.shards {
            let slots = std::mem::take(&mut *unpoisoned(shard.write()));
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

fn rehash<T: Kind>(slot: &Arc<Typed<T>>) -> u64 {
    spread(slot.head().hash)
}

fn has_identity<T: Kind>(hash: u32, wanted: &str) -> impl Fn(&Arc<Typed<T>>) -> bool {
    move |slot| slot.head().hash == hash && identity(&slot.head().descriptor) == wanted
}
