//! The result of each asset handle's last read, so that the same read again takes no lock.
//!
//! A memo is a sequence lock that lasts for ever, so a reader touches nothing that another thread
//! could free. It is written under its handle's lock. It holds until that handle is released, or
//! until any asset is reloaded, after which each handle's next read takes the lock again.

use std::array;
use std::sync::OnceLock;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicU64, fence};

use sutler::Info;

use crate::abi::{Audio, Image, Sprite, Struct};
use crate::entry::AssetEntry;
use crate::handle::Handle;

const WORDS: usize = size_of::<Image>().div_ceil(size_of::<u64>());
const PAGE_LEN: usize = 256;
/// Not a revision stamp.
const EMPTY: u64 = u64::MAX;

/// By the index of a handle. One that is past these has no memo, and its reads take its lock.
static PAGES: [OnceLock<Box<[Memo; PAGE_LEN]>>; 4096] = [const { OnceLock::new() }; _];

#[repr(C, align(64))] // A read of bytes touches one cache line.
struct Memo {
    /// Counts the writes.
    sequence: AtomicU64,
    stamp: AtomicU64,
    key: AtomicU64,
    words: [AtomicU64; WORDS],
}

/// The result of one sort of read.
///
/// # Safety
///
/// `HAS_PADDING` must be true, unless every byte of a value is initialised. No two types may have
/// the same `TAG`.
pub(crate) unsafe trait Memoised: Copy {
    const TAG: u8;
    const HAS_PADDING: bool;
}

/// The address and the length of a run of bytes.
pub(crate) type Span = [usize; 2];

// SAFETY: an array of numbers has no padding.
unsafe impl Memoised for Span {
    const TAG: u8 = 0;
    const HAS_PADDING: bool = false;
}

macro_rules! memoised_structs {
    ($($type:ty = $tag:literal),*) => {$(
        // SAFETY: the struct's fields have no padding of their own.
        unsafe impl Memoised for $type {
            const TAG: u8 = $tag;
            const HAS_PADDING: bool = <$type>::FIELD_BYTES < size_of::<$type>();
        }
    )*};
}
memoised_structs!(Image = 1, Audio = 2, Sprite = 3);

/// The handles of one memo all have the same low bits, so the tag can go there.
#[inline]
fn key<T: Memoised>(asset: Handle<AssetEntry>) -> u64 {
    asset.id() ^ u64::from(T::TAG)
}

#[inline]
fn find(asset: Handle<AssetEntry>) -> Option<&'static Memo> {
    Some(&PAGES.get(asset.index() / PAGE_LEN)?.get()?[asset.index() % PAGE_LEN])
}

/// What the same read of this handle gave last, if it would give that again.
#[inline(always)]
pub(crate) fn recall<T: Memoised>(asset: Handle<AssetEntry>) -> Option<T> {
    let memo = find(asset)?;
    let sequence = memo.sequence.load(Acquire);
    if memo.stamp.load(Acquire) != Info::revision_stamp()?
        || memo.key.load(Relaxed) != key::<T>(asset)
    {
        return None;
    }
    let is_used = |index: usize| index * size_of::<u64>() < size_of::<T>();
    let words: [u64; WORDS] =
        array::from_fn(|index| if is_used(index) { memo.words[index].load(Relaxed) } else { 0 });
    fence(Acquire);
    // SAFETY: nothing was written meanwhile, and the key says that the words are a `T`.
    (memo.sequence.load(Relaxed) == sequence).then(|| unsafe { std::mem::transmute_copy(&words) })
}

/// Call this under the handle's lock, with a stamp from before `result` was known to be current.
pub(crate) fn remember<T: Memoised>(asset: Handle<AssetEntry>, stamp: u64, result: T) {
    const { assert!(size_of::<T>() <= size_of::<[u64; WORDS]>()) };
    let Some(page) = PAGES.get(asset.index() / PAGE_LEN).filter(|_| !T::HAS_PADDING) else {
        return;
    };
    let memo = &page.get_or_init(new_page)[asset.index() % PAGE_LEN];
    let mut words = [0; WORDS];
    // SAFETY: it fits, and with no padding it leaves the words initialised.
    unsafe { words.as_mut_ptr().cast::<T>().write_unaligned(result) };

    // A reader that sees the new sequence finds the memo empty, until it is whole.
    memo.stamp.store(EMPTY, Relaxed);
    memo.sequence.store(memo.sequence.load(Relaxed) + 1, Release);
    fence(Release);
    memo.key.store(key::<T>(asset), Relaxed);
    for (stored, word) in memo.words.iter().zip(words) {
        stored.store(word, Relaxed);
    }
    memo.stamp.store(stamp, Release);
}

/// Call this under the handle's lock, as it is released.
pub(crate) fn forget(asset: Handle<AssetEntry>) {
    if let Some(memo) = find(asset) {
        memo.stamp.store(EMPTY, Relaxed);
    }
}

fn new_page() -> Box<[Memo; PAGE_LEN]> {
    let empty = |_| Memo {
        sequence: 0.into(),
        stamp: EMPTY.into(),
        key: 0.into(),
        words: Default::default(),
    };
    // Through a `Vec`, as the caller's stack may be small.
    Vec::from_iter((0..PAGE_LEN).map(empty)).try_into().ok().expect("it has that length")
}
