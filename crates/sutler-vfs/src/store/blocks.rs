//! The blocks of a file, their hashes and their table.
//!
//! A block's hash is its subtree's in the file's BLAKE3 tree. So a file's hash is plain BLAKE3
//! however it is cut, and yet one block can be checked alone.

use std::ops::RangeInclusive;

use blake3::hazmat::{
    HasherExt, Mode, left_subtree_len, merge_subtrees_non_root, merge_subtrees_root,
};

use super::format::{Hash, Location};
use super::record::Blob;
use crate::{ByteReader, Malformed};

/// New files get blocks of 256 KiB: a seek decodes little, and compression loses little.
pub(super) const BLOCK_BITS: u8 = 18;
pub(super) const BLOCK_LEN: usize = 1 << BLOCK_BITS;
/// The smallest subtree of BLAKE3.
pub(super) const MIN_BLOCK_LEN: usize = blake3::CHUNK_LEN;
/// Which is a terabyte, in blocks of the usual size.
pub(super) const MAX_BLOCKS: u64 = 1 << 22;
pub(super) const ROW_LEN: usize = Location::LEN + size_of::<Hash>();

/// In a file's record, this says that each row of its table gives its own block's size.
pub(super) const UNEVEN: u8 = 0;
const EVEN_BITS: RangeInclusive<u8> = 12..=22;
const UNEVEN_BITS: RangeInclusive<u8> = MIN_BLOCK_LEN.ilog2() as u8..=BLOCK_BITS;

#[derive(Clone, Copy, Default)]
pub(super) struct Block {
    pub(super) location: Location,
    pub(super) hash: Hash,
    /// Where it starts in its file, and how many bytes of that it holds.
    pub(super) offset: u64,
    pub(super) len: usize,
}

impl Block {
    /// That of a file which has no table.
    pub(super) fn only(blob: &Blob) -> Self {
        Self { location: blob.location, hash: blob.hash, offset: 0, len: blob.size as usize }
    }

    pub(super) fn end(&self) -> u64 {
        self.offset + self.len as u64
    }

    fn bits(&self) -> u8 {
        self.len.max(MIN_BLOCK_LEN).next_power_of_two().ilog2() as u8
    }
}

/// The hash of the block at `offset` in a file of `size` bytes.
pub(super) fn block_hash(bytes: &[u8], offset: u64, size: u64) -> Hash {
    match bytes.len() as u64 == size {
        true => blake3::hash(bytes).into(),
        false => blake3::Hasher::new().set_input_offset(offset).update(bytes).finalize_non_root(),
    }
}

/// The hash of a file, from all of its blocks.
pub(super) fn file_hash(blocks: &[Block]) -> Hash {
    fn halves(blocks: &[Block]) -> [Hash; 2] {
        let (start, end) = (blocks[0].offset, blocks[blocks.len() - 1].end());
        let middle = start + left_subtree_len(end - start);
        let (left, right) = blocks.split_at(blocks.partition_point(|it| it.offset < middle));
        [left, right].map(|half| match half {
            [block] => block.hash,
            _ => {
                let [left, right] = halves(half);
                merge_subtrees_non_root(&left, &right, Mode::Hash)
            }
        })
    }
    match blocks {
        [] => blake3::hash(&[]).into(),
        [block] => block.hash,
        _ => {
            let [left, right] = halves(blocks);
            merge_subtrees_root(&left, &right, Mode::Hash).into()
        }
    }
}

/// What a file's record has for its location. If the file needs a table, `store` is given that, and
/// is told whether it belongs with the heads.
pub(super) fn locate<E>(
    blocks: &[Block],
    store: impl FnOnce(Vec<u8>, bool) -> Result<Location, E>,
) -> Result<Location, E> {
    let [first, middle @ .., last] = blocks else {
        let only = blocks.first().copied().unwrap_or_default();
        return Ok(Location { block_bits: only.bits().max(BLOCK_BITS), ..only.location });
    };
    let is_even = EVEN_BITS.contains(&first.bits())
        && middle.iter().all(|block| block.len == first.len)
        && last.len <= first.len;
    let mut table = Vec::with_capacity(blocks.len() * ROW_LEN);
    for block in blocks {
        let block_bits = if is_even { 0 } else { block.bits() };
        Location { block_bits, ..block.location }.encode(&mut table);
        table.extend(block.hash);
    }
    let is_gathered = blocks.iter().any(|block| block.location.is_gathered);
    let block_bits = if is_even { first.bits() } else { UNEVEN };
    Ok(Location { block_bits, is_gathered, ..store(table, is_gathered)? })
}

/// How many blocks a file has. Encryption has added `seal_len` bytes to any table.
pub(super) fn count(blob: &Blob, seal_len: usize) -> Result<usize, Malformed> {
    let table_len = u64::from(blob.location.len).saturating_sub(seal_len as u64);
    let count = match blob.location.block_bits {
        UNEVEN => (table_len / ROW_LEN as u64).max(2),
        bits if EVEN_BITS.contains(&bits) => blob.size.div_ceil(1 << bits),
        _ => return Err(Malformed),
    };
    let is_sound = count <= 1 || (count <= MAX_BLOCKS && table_len == count * ROW_LEN as u64);
    is_sound.then_some(count as usize).ok_or(Malformed)
}

/// The blocks in a table whose length has been [checked](count). Each is a subtree, and together
/// they are exactly the file.
pub(super) fn parse_table(blob: &Blob, table: &[u8]) -> Result<Vec<Block>, Malformed> {
    let (mut blocks, mut offset) = (Vec::with_capacity(table.len() / ROW_LEN), 0);
    let mut rows = ByteReader::new(table);
    while !rows.is_empty() {
        let (location, hash) = (Location::parse(&mut rows)?, rows.array()?);
        let full_len: u64 = match blob.location.block_bits {
            UNEVEN if UNEVEN_BITS.contains(&location.block_bits) => 1 << location.block_bits,
            UNEVEN => return Err(Malformed),
            bits => 1 << bits,
        };
        if offset == blob.size || offset & (full_len - 1) != 0 {
            return Err(Malformed);
        }
        let len = full_len.min(blob.size - offset);
        blocks.push(Block { location, hash, offset, len: len as usize });
        offset += len;
    }
    // A bomb would have one small block many times over. Most tables are in order.
    let mut seen = foldhash::HashSet::default();
    let are_distinct = blocks.is_sorted_by(|a, b| a.location.address < b.location.address)
        || blocks.iter().all(|block| seen.insert(block.location.address));
    (offset == blob.size && are_distinct).then_some(blocks).ok_or(Malformed)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::library::parts::{Part, to_field};
    use crate::store::cutter::Cutter;

    /// A file with parts of many sizes, its blocks, and its record and table.
    fn random_file(random: &mut fastrand::Rng) -> (Vec<Part>, Vec<Block>, Blob, Vec<u8>) {
        let mut offset = || {
            let bits = random.u32(1..20);
            random.u64(1..1 << bits)
        };
        let size = offset() + 1024;
        let parts: Vec<_> = (0..4).map(|_| Part::new(size - offset() % size..size, true)).collect();
        let mut bytes = vec![0; size as usize];
        random.fill(&mut bytes);
        let cutter = Cutter::new(size, &to_field(&parts, size)).unwrap();
        let blocks: Vec<_> = (cutter.blocks_from(0))
            .map(|cut| Block {
                location: Location { address: cut.offset, ..Location::default() },
                hash: block_hash(&bytes[cut.offset as usize..][..cut.len], cut.offset, size),
                offset: cut.offset,
                len: cut.len,
            })
            .collect();
        let mut table = Vec::new();
        let location = locate::<()>(&blocks, |bytes, _| {
            table = bytes;
            Ok(Location::new(0, &table))
        });
        let blob = Blob { size, hash: blake3::hash(&bytes).into(), location: location.unwrap() };
        (parts, blocks, blob, table)
    }

    #[test]
    fn a_file_is_cut_close_to_each_part_and_keeps_its_plain_hash() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..200 {
            let (parts, blocks, blob, table) = random_file(&mut random);
            assert_eq!(file_hash(&blocks), blob.hash);
            assert_eq!(count(&blob, 0).ok(), Some(blocks.len()));
            for Part { range, .. } in parts {
                let divides = |it: &&Block| it.offset < range.start && range.start < it.end();
                assert!(blocks.iter().filter(divides).all(|block| block.len <= MIN_BLOCK_LEN));
            }
            if blocks.len() > 1 {
                let parsed = parse_table(&blob, &table).ok().unwrap();
                assert!(parsed.iter().map(Block::end).eq(blocks.iter().map(Block::end)));
            }
        }
    }

    #[test]
    fn a_table_with_false_sizes_is_refused_or_is_still_made_of_subtrees() {
        let (mut random, mut refused) = (fastrand::Rng::with_seed(2), 0);
        for _ in 0..100 {
            let (_, blocks, blob, sound) = random_file(&mut random);
            for _ in 0..if blocks.len() > 1 { 20 } else { 0 } {
                let (mut table, mut blob) = (sound.clone(), blob);
                match random.u8(..8) {
                    0 => blob.size = random.u64(..) >> random.u32(..64),
                    _ => table[random.usize(..blocks.len()) * ROW_LEN + 21] = random.u8(..24),
                }
                let Ok(parsed) = count(&blob, 0).and_then(|_| parse_table(&blob, &table)) else {
                    refused += 1;
                    continue;
                };
                // These panic for what is no subtree.
                file_hash(&parsed);
                for block in parsed.iter().filter(|block| block.len < 8 << 10) {
                    block_hash(&vec![0; block.len], block.offset, blob.size);
                }
            }
        }
        assert!(refused > 1000, "{refused}");
    }
}
