//! The files of a zip, by path and by folder.

use std::collections::BTreeMap;
use std::hash::BuildHasher;
use std::sync::{Arc, OnceLock};

use hashbrown::HashTable;
use hashbrown::hash_table::Entry::{Occupied, Vacant};
use rawzip::CompressionMethod;

use crate::backends::sorted;
use crate::{Entry, Error, Path, Result};

pub(super) struct Member {
    pub(super) path: Path,
    pub(super) size: u64,
    pub(super) stored_size: u64,
    /// Where its own header is.
    pub(super) start: u64,
    pub(super) method: CompressionMethod,
    pub(super) crc: u32,
    /// These two are of the name as it is stored, which the member's own header repeats.
    pub(super) name_len: u16,
    pub(super) name_hash: u32,
    /// Why it cannot be read, if it cannot.
    pub(super) refusal: Option<Error>,
    /// Of a file that is read in parts, once it has been read through and found sound.
    pub(super) block_crcs: OnceLock<Arc<[u32]>>,
}

#[derive(Default)]
pub(super) struct Members {
    /// Those too that a later one of the same path hides.
    all: Vec<Member>,
    by_path: HashTable<usize>,
    hasher: crate::hash::RandomState,
    /// By folded path. Only listing needs it.
    in_order: OnceLock<BTreeMap<String, usize>>,
}

impl Members {
    pub(super) fn new(mut all: Vec<Member>) -> Self {
        let hasher = crate::hash::RandomState::default();
        let mut by_path = HashTable::<usize>::with_capacity(all.len());
        for at in 0..all.len() {
            let hash = |&at: &usize| hasher.hash_one(&all[at].path);
            match by_path.entry(hash(&at), |&other| all[other].path == all[at].path, hash) {
                Vacant(room) => _ = room.insert(at),
                // A zip that was updated by appending has a name twice, and means the later.
                Occupied(mut taken) => {
                    let earlier = std::mem::replace(taken.get_mut(), at);
                    let [earlier, later] = [earlier, at].map(|at| all[at].path.as_str());
                    if earlier != later {
                        all[at].refusal = Some(Error::ambiguous(earlier, later));
                    }
                }
            }
        }
        all.shrink_to_fit();
        Self { all, by_path, hasher, in_order: OnceLock::new() }
    }

    pub(super) fn len(&self) -> usize {
        self.by_path.len()
    }

    pub(super) fn get(&self, path: &Path) -> Option<&Member> {
        let at = self.by_path.find(self.hasher.hash_one(path), |&at| self.all[at].path == *path)?;
        Some(&self.all[*at])
    }

    /// What is directly in `folder`.
    pub(super) fn list(&self, folder: &Path, entry: fn(&Member) -> Entry) -> Result<Vec<Entry>> {
        // Of two with one path, the later stays.
        let keyed = |(at, member): (usize, &Member)| (member.path.folded().into_owned(), at);
        let in_order =
            self.in_order.get_or_init(|| self.all.iter().enumerate().map(keyed).collect());
        sorted::list(in_order, folder, |&at| entry(&self.all[at]))
    }
}
