//! One node of the index: items in order of their keys.
//!
//! The index always has four levels, and a key alone decides whether a node ends after it. So the
//! same files give the same nodes and hashes, whatever edits led to them.

use std::sync::{Arc, OnceLock};

use super::format::{Hash, Location};
use super::record::Key;
use crate::ByteReader;

/// The level of the top node. Leaves, which hold records, are level 0.
pub(super) const TOP: usize = 3;
/// A node ends after a key with this many low bits clear: leaves hold 8 items on average, and the
/// two levels above them 64.
const ENDING_BITS: [u32; TOP] = [3, 9, 15];

pub(super) fn ends_after(level: usize, key: Key) -> bool {
    ENDING_BITS.get(level).is_some_and(|&bits| key.0.trailing_zeros() >= bits)
}

/// A record or, above the leaves, a child's last key, location and hash.
pub(super) struct Item {
    pub(super) key: Key,
    pub(super) location: Location,
    pub(super) body: Vec<u8>,
}

pub(super) struct Node {
    bytes: Box<[u8]>,
    len: usize,
    pub(super) level: usize,
    /// The children that have been read and kept.
    pub(super) children: Box<[OnceLock<Arc<Node>>]>,
}

fn item_len(body_len: usize) -> usize {
    Location::LEN + 20 + body_len
}

/// The bytes of all nodes of an index, from its records' keys, in order, and their bodies' lengths.
/// Encryption adds `seal_len` to each node.
pub(super) fn index_len(records: impl Iterator<Item = (Key, usize)>, seal_len: usize) -> u64 {
    let (mut records, mut total) = (records.peekable(), (4 + seal_len) as u64);
    while let Some((key, body_len)) = records.next() {
        let is_last = records.peek().is_none();
        let ended = (0..TOP).filter(|&level| is_last || ends_after(level, key)).count();
        total += (item_len(body_len) + ended * (4 + seal_len + item_len(size_of::<Hash>()))) as u64;
    }
    total
}

pub(super) fn encode(items: &[Item]) -> Vec<u8> {
    let len: usize = items.iter().map(|item| item_len(item.body.len())).sum();
    let mut bytes = Vec::with_capacity(4 + len);
    bytes.extend((items.len() as u32).to_le_bytes());
    for item in items {
        item.location.encode(&mut bytes);
    }
    bytes.extend(items.iter().flat_map(|item| item.key.0.to_le_bytes()));
    let mut end = 0;
    for item in items {
        end += item.body.len() as u32;
        bytes.extend(end.to_le_bytes());
    }
    for item in items {
        bytes.extend(&item.body);
    }
    bytes
}

/// The hash of an encoded node of `len` items. It leaves their locations out.
pub(super) fn hash(level: usize, len: usize, bytes: &[u8]) -> Hash {
    let mut hasher = blake3::Hasher::new();
    hasher.update(&[level as u8]).update(&bytes[..4]).update(&bytes[4 + len * Location::LEN..]);
    hasher.finalize().into()
}

impl Node {
    pub(super) fn parse(bytes: Vec<u8>, level: usize) -> Option<Self> {
        let len = ByteReader::new(&bytes).u32().ok()? as usize;
        let bodies =
            bytes.len().checked_sub(len.checked_mul(Location::LEN + 20)?.checked_add(4)?)?;
        let children = (0..if level == 0 { 0 } else { len }).map(|_| OnceLock::new()).collect();
        let node = Self { bytes: bytes.into(), len, level, children };
        let is_ordered =
            (1..len).all(|at| node.key(at - 1) < node.key(at) && node.end(at - 1) <= node.end(at));
        let last_end = len.checked_sub(1).map_or(0, |last| node.end(last));
        (is_ordered && last_end == bodies).then_some(node)
    }

    pub(super) fn len(&self) -> usize {
        self.len
    }

    /// The memory that it takes, roughly.
    pub(super) fn weight(&self) -> usize {
        self.bytes.len() + size_of_val(&*self.children) + 96
    }

    pub(super) fn hash(&self) -> Hash {
        hash(self.level, self.len, &self.bytes)
    }

    pub(super) fn key(&self, at: usize) -> Key {
        Key(u128::from_le_bytes(self.keys()[at]))
    }

    /// Where the first key that is not below `key` is.
    pub(super) fn seek(&self, key: Key) -> usize {
        // Counting in strides, unlike halving, has the processor fetch the keys all at once.
        let (mut keys, mut at) = (self.keys(), 0);
        let is_below = |other: &&[u8; 16]| u128::from_le_bytes(**other) < key.0;
        while !keys.is_empty() {
            let stride = keys.len().div_ceil(8);
            let passed =
                stride * keys[stride - 1..].iter().step_by(stride).filter(is_below).count();
            at += passed;
            keys = &keys[passed..keys.len().min(passed + stride - 1)];
        }
        at
    }

    pub(super) fn location(&self, at: usize) -> Option<Location> {
        Location::parse(&mut ByteReader::new(&self.bytes[4 + at * Location::LEN..])).ok()
    }

    pub(super) fn body(&self, at: usize) -> &[u8] {
        let bodies = &self.bytes[4 + self.len * (Location::LEN + 20)..];
        &bodies[at.checked_sub(1).map_or(0, |before| self.end(before))..self.end(at)]
    }

    pub(super) fn item(&self, at: usize) -> Option<Item> {
        Some(Item { key: self.key(at), location: self.location(at)?, body: self.body(at).to_vec() })
    }

    fn keys(&self) -> &[[u8; 16]] {
        &self.bytes[4 + self.len * Location::LEN..].as_chunks().0[..self.len]
    }

    fn end(&self, at: usize) -> usize {
        u32::from_le_bytes(self.bytes[4 + self.len * (Location::LEN + 16)..].as_chunks().0[at])
            as usize
    }
}
