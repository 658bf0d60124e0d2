//! Finds the chunks of a new pack in a previous one, by their checksums.

use std::collections::{BTreeMap, VecDeque};
use std::ops::Range;

use foldhash::{HashMap, HashSet};

use crate::store::blocks::Block;
use crate::store::format::{Hash, Location};
use crate::store::record::{Blob, Key, Kind, Record};
use crate::store::snapshot::Snapshot;
use crate::{InFile, Result};

/// A shorter block of a changed file goes with the rest of it, as a read of its own would cost more.
const MIN_LONE_BLOCK_LEN: u32 = 64 << 10;

/// A pack's contents and their blocks, each once and in order of their addresses.
pub(super) struct Contents(pub(super) Vec<(Blob, Vec<Block>)>);

/// The old block that each new one equals, by the new one's address.
pub(super) type Matches = HashMap<u64, Location>;

pub(super) struct OldChunks {
    contents: Contents,
    /// The room that each table, node and root record takes, by its checksum.
    structure: HashMap<u64, Range<u64>>,
    pub(super) end: u64,
}

fn identity(location: &Location) -> (u64, u32) {
    (location.checksum, location.len)
}

fn range(location: &Location, copies: u64) -> Range<u64> {
    location.address..location.address + copies * u64::from(location.len)
}

impl Contents {
    pub(super) fn of(pack: &Snapshot, records: &[Record]) -> Result<Self> {
        let files = records.iter().filter(|it| it.kind == Kind::File && it.blob.size > 0);
        let distinct: BTreeMap<_, _> = files.map(|it| (it.blob.location.address, it)).collect();
        let read = |it: &Record| Ok((it.blob, pack.chunks.blocks(&it.blob).in_file(&it.path)?));
        distinct.into_values().map(read).collect::<Result<_>>().map(Self)
    }

    /// Each with the hash of its content.
    fn blocks(&self) -> impl Iterator<Item = (Hash, &Block)> {
        self.0.iter().flat_map(|(blob, blocks)| blocks.iter().map(|block| (blob.hash, block)))
    }

    pub(super) fn blocks_mut(&mut self) -> impl Iterator<Item = &mut Block> {
        self.0.iter_mut().flat_map(|(_, blocks)| blocks)
    }
}

impl OldChunks {
    pub(super) fn of(pack: &Snapshot) -> Result<Self> {
        let records = pack.records(Key::ALL).into_iter().collect::<Result<Vec<_>>>()?;
        let (contents, index) = (Contents::of(pack, &records)?, pack.index_locations()?);
        let tables = contents.0.iter().filter(|(_, blocks)| blocks.len() > 1);
        let structure = (tables.map(|(blob, _)| (&blob.location, 1)))
            .chain(index.iter().map(|node| (node, 2)))
            .map(|(location, copies)| (location.checksum, range(location, copies)))
            .collect();
        Ok(Self { contents, structure, end: pack.header.end })
    }

    /// Unchanged contents come first, so that a changed one never takes an equal block from them.
    pub(super) fn match_blocks(&self, new: &Contents) -> Matches {
        let by_content: HashMap<_, _> =
            self.contents.blocks().map(|(hash, old)| ((hash, old.offset), &old.location)).collect();
        let (mut matches, mut unmatched) = (Matches::default(), Vec::new());
        for (hash, Block { location, offset, .. }) in new.blocks() {
            match by_content.get(&(hash, *offset)) {
                Some(&old) if identity(old) == identity(location) => {
                    matches.insert(location.address, *old);
                }
                _ => unmatched.push(location),
            }
        }

        let taken: HashSet<_> = matches.values().map(|old| old.address).collect();
        let mut left = HashMap::<_, VecDeque<_>>::default();
        for (_, Block { location, .. }) in self.contents.blocks() {
            if location.len >= MIN_LONE_BLOCK_LEN && !taken.contains(&location.address) {
                left.entry(identity(location)).or_default().push_back(*location);
            }
        }
        for location in unmatched {
            let old = left.get_mut(&identity(location)).and_then(|equal| equal.pop_front());
            matches.extend(old.map(|old| (location.address, old)));
        }
        matches
    }

    /// The room of each chunk that may stay. Which tables and nodes do is not known yet.
    pub(super) fn wanted_ranges(&self, matches: &Matches) -> Vec<Range<u64>> {
        matches.values().map(|old| range(old, 1)).chain(self.structure.values().cloned()).collect()
    }

    /// Of a table, a node or a root record that is equal to this one.
    pub(super) fn address_of(&self, location: &Location) -> Option<u64> {
        self.structure.get(&location.checksum).map(|range| range.start)
    }
}
