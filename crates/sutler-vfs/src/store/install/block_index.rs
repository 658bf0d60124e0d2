//! Finds every block that is in an install's segments, whether or not a release uses it. So an update goes
//! on after a kill, and a repair fetches only what is damaged.

use std::fs;
use std::sync::Arc;

use super::output::FolderWriter;
use super::pack::segment_of;
use super::scan::Scan;
use super::{BLOCK_SIZE, Wanted};
use crate::disk::tracked::BackingFile;
use crate::hash::{HashMap, HashSet};
use crate::store::blocks::{Block, MIN_BLOCK_LEN, block_hash};
use crate::store::chunks::ChunkReader;
use crate::store::cutter::Cut;
use crate::store::format::{Hash, Location};
use crate::store::installed::segments::Segments;
use crate::store::storage::Area;
use crate::{ByteReader, Malformed, OpenOptions, Result};

/// The start of a content's hash, and a block's number in it.
type Name = ([u8; 8], u32);

pub(super) struct BlockIndex {
    chunks: ChunkReader,
    locations: HashMap<Name, Vec<Location>>,
}

fn prefix(content: &Hash) -> [u8; 8] {
    std::array::from_fn(|at| content[at])
}

/// A block that starts between two of the usual size is numbered by its KiB, with the top bit set.
fn name(content: &Hash, offset: u64) -> Name {
    let number = match offset % BLOCK_SIZE {
        0 => offset / BLOCK_SIZE,
        _ => (1 << 31) | (offset / MIN_BLOCK_LEN as u64),
    };
    (prefix(content), number as u32)
}

pub(super) fn journal_entry(content: &Hash, block: &Block, into: &mut Vec<u8>) {
    let (prefix, number) = name(content, block.offset);
    into.extend(prefix);
    into.extend(number.to_le_bytes());
    block.location.encode(into);
}

fn parse_journal_entry(entry: &[u8]) -> Result<(Name, Location), Malformed> {
    let mut entry = ByteReader::new(entry);
    Ok(((entry.array()?, entry.u32()?), Location::parse(&mut entry)?))
}

impl BlockIndex {
    /// Reads what the segments' journals say of the `wanted` contents.
    pub(super) fn read<'a>(
        scan: &Scan,
        output: &FolderWriter,
        wanted: impl Iterator<Item = &'a Hash>,
    ) -> Self {
        let (install, segments) = (&scan.install, &scan.files.segments);
        let wanted: HashSet<_> = wanted.map(prefix).collect();
        let mut locations = HashMap::<_, Vec<_>>::default();
        for &segment in segments.keys().filter(|_| !wanted.is_empty()) {
            let journal = fs::read(install.file(segment, "journal")).unwrap_or_default();
            for (name, location) in
                journal.chunks_exact(12 + Location::LEN).flat_map(parse_journal_entry)
            {
                if wanted.contains(&name.0) && segments.contains_key(&segment_of(&location)) {
                    locations.entry(name).or_default().push(location);
                }
            }
        }
        let storage = Segments::new(install, segments.keys().copied(), None, &OpenOptions::new());
        let chunks = ChunkReader {
            backing: BackingFile::in_memory(&install.name),
            storage: Arc::new(storage),
            cipher: output.key.clone(),
            is_strict: false,
        };
        Self { chunks, locations }
    }

    /// Adds the blocks of a damaged content, of which some may be sound.
    pub(super) fn add(&mut self, content: &Hash, blocks: &[Block]) {
        for block in blocks {
            self.locations.entry(name(content, block.offset)).or_default().push(block.location);
        }
    }

    /// A block of this content that passes its checksum. Only all of them together can be checked
    /// against the content's hash.
    pub(super) fn find(&self, wanted: &Wanted, Cut { offset, len, .. }: Cut) -> Option<Block> {
        self.locations.get(&name(&wanted.hash, offset))?.iter().find_map(|&location| {
            let hash = block_hash(&self.plain_bytes(location, len)?, offset, wanted.size);
            Some(Block { location, hash, offset, len })
        })
    }

    pub(super) fn stored_bytes(&self, block: &Block) -> Result<Vec<u8>> {
        self.chunks.stored_chunk(Area::Block, &block.location)
    }

    pub(super) fn plain_bytes(&self, location: Location, len: usize) -> Option<Vec<u8>> {
        let (mut plain, block) = (vec![0; len], Block { location, len, ..Block::default() });
        self.chunks.read_blocks(&[block], 0, &mut plain).ok().map(|()| plain)
    }
}
