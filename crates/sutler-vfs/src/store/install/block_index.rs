//! Finds every block that is in an install's segments, whether or not a release uses it. So an update goes
//! on after a kill, and a repair fetches only what is damaged.

use std::fs;
use std::sync::Arc;

use super::output::Output;
use super::pack::segment_of;
use super::scan::Scan;
use super::{BLOCK_SIZE, Wanted};
use crate::disk::tracked::Site;
use crate::hash::{HashMap, HashSet};
use crate::store::blocks::{Block, block_hash};
use crate::store::format::{Hash, Place};
use crate::store::installed::segments::Segments;
use crate::store::medium::Area;
use crate::store::record::Blob;
use crate::store::snapshot::Source;
use crate::{ByteReader, Malformed, OpenOptions, Result};

/// The start of a content's hash, and a block's number in it.
type Name = ([u8; 8], u32);

pub(super) struct BlockIndex {
    source: Source,
    places: HashMap<Name, Vec<Place>>,
}

fn name(content: &Hash, number: u32) -> Name {
    (std::array::from_fn(|at| content[at]), number)
}

pub(super) fn journal_entry(content: &Hash, number: u32, place: &Place, into: &mut Vec<u8>) {
    into.extend(name(content, number).0);
    into.extend(number.to_le_bytes());
    place.encode(into);
}

fn parse_journal_entry(entry: &[u8]) -> Result<(Name, Place), Malformed> {
    let mut entry = ByteReader::new(entry);
    Ok(((entry.array()?, entry.u32()?), Place::parse(&mut entry)?))
}

impl BlockIndex {
    /// Reads what the segments' journals say of the `wanted` contents.
    pub(super) fn read<'a>(
        scan: &Scan,
        output: &Output,
        wanted: impl Iterator<Item = &'a Hash>,
    ) -> Self {
        let (install, segments) = (&scan.install, &scan.files.segments);
        let wanted: HashSet<_> = wanted.map(|content| name(content, 0).0).collect();
        let mut places = HashMap::<_, Vec<_>>::default();
        for &segment in segments.keys().filter(|_| !wanted.is_empty()) {
            let journal = fs::read(install.file(segment, "journal")).unwrap_or_default();
            for (name, place) in journal.chunks_exact(12 + Place::LEN).flat_map(parse_journal_entry)
            {
                if wanted.contains(&name.0) && segments.contains_key(&segment_of(&place)) {
                    places.entry(name).or_default().push(place);
                }
            }
        }
        let medium = Segments::new(install, segments.keys().copied(), None, &OpenOptions::new());
        let source = Source {
            site: Site::in_memory(&install.name),
            medium: Arc::new(medium),
            cipher: output.key.as_ref().map(|key| key.0.clone()),
            is_strict: false,
        };
        Self { source, places }
    }

    /// Adds the blocks of a damaged content, of which some may be sound.
    pub(super) fn add(&mut self, content: &Hash, blocks: &[Block]) {
        for (block, number) in blocks.iter().zip(0..) {
            self.places.entry(name(content, number)).or_default().push(block.place);
        }
    }

    /// A block of this content that passes its checksum. Only all of them together can be checked
    /// against the content's hash.
    pub(super) fn find(&self, Wanted { size, hash, .. }: &Wanted, number: u32) -> Option<Block> {
        let offset = u64::from(number) * BLOCK_SIZE;
        self.places.get(&name(hash, number))?.iter().find_map(|&place| {
            let plain = self.plain_bytes(place, BLOCK_SIZE.min(size - offset) as usize)?;
            Some(Block { place, hash: block_hash(&plain, offset, *size) })
        })
    }

    pub(super) fn stored_bytes(&self, block: &Block) -> Result<Vec<u8>> {
        self.source.stored_chunk(Area::Block, &block.place)
    }

    pub(super) fn plain_bytes(&self, place: Place, len: usize) -> Option<Vec<u8>> {
        let (mut plain, block) = (vec![0; len], Block { place, hash: Hash::default() });
        self.source.read_block(&Blob::default(), &block, 0, &mut plain).ok().map(|()| plain)
    }
}
