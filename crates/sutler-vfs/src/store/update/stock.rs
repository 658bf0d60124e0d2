//! Every block that is in an install's segments, whether or not a release uses it. So an update goes
//! on after a kill, and a repair fetches only what is damaged.

use std::fs;
use std::sync::Arc;

use super::super::blocks::{Block, block_hash};
use super::super::format::{Hash, Parser, Place};
use super::super::install::ledger::Ledger;
use super::super::install::segments::Segments;
use super::super::medium::Area;
use super::super::record::Blob;
use super::super::snapshot::Source;
use super::pack::{Stored, extent};
use super::scribe::BLOCK_SIZE;
use crate::disk::tracked::Site;
use crate::{EncryptionKey, OpenOptions, Result};

/// The start of a content's hash, and a block's number in it.
type Name = ([u8; 8], u32);

pub struct Stock {
    source: Source,
    places: foldhash::HashMap<Name, Vec<Place>>,
}

fn name(content: &Hash, number: u32) -> Name {
    (std::array::from_fn(|at| content[at]), number)
}

pub(super) fn journal_entry(content: &Hash, number: u32, place: &Place, into: &mut Vec<u8>) {
    into.extend(name(content, number).0);
    into.extend(number.to_le_bytes());
    place.encode(into);
}

impl Stock {
    /// Notes what these segments have of the `wanted` contents.
    pub fn take<'a>(
        ledger: &Ledger,
        segments: &[u32],
        key: Option<&EncryptionKey>,
        wanted: impl Iterator<Item = &'a Hash>,
    ) -> Self {
        let wanted: foldhash::HashSet<_> = wanted.map(|content| name(content, 0).0).collect();
        let mut places = foldhash::HashMap::<_, Vec<_>>::default();
        for &segment in segments.iter().filter(|_| !wanted.is_empty()) {
            let journal = fs::read(ledger.file(segment, "journal")).unwrap_or_default();
            let parse = |entry| {
                let mut entry = Parser(entry);
                Some(((entry.array()?, entry.u32()?), Place::parse(&mut entry)?))
            };
            for (name, place) in journal.chunks_exact(12 + Place::LEN).filter_map(parse) {
                if wanted.contains(&name.0) && segments.binary_search(&extent(&place).0).is_ok() {
                    places.entry(name).or_default().push(place);
                }
            }
        }
        let medium = Segments::new(ledger, segments.iter().copied(), None, &OpenOptions::new());
        let source = Source {
            site: Site::in_memory(&ledger.name),
            medium: Arc::new(medium),
            cipher: key.map(|key| key.0.clone()),
            is_strict: false,
        };
        Self { source, places }
    }

    /// Notes the blocks of a content, of which some may be sound.
    pub fn add(&mut self, content: &Hash, blocks: &[Stored]) {
        for (Stored(block), number) in blocks.iter().zip(0..) {
            self.places.entry(name(content, number)).or_default().push(block.place);
        }
    }

    /// A block of this content that passes its checksum. Only all of them together can be checked
    /// against the content's hash.
    pub fn find(&self, (size, content): (u64, &Hash), number: u32) -> Option<Stored> {
        let offset = u64::from(number) * BLOCK_SIZE;
        self.places.get(&name(content, number))?.iter().find_map(|&place| {
            let plain = self.read(place, BLOCK_SIZE.min(size - offset) as usize)?;
            Some(Stored(Block { place, hash: block_hash(&plain, offset, size) }))
        })
    }

    pub fn stored_bytes(&self, block: &Stored) -> Result<Vec<u8>> {
        self.source.stored_chunk(Area::Block, &block.0.place)
    }

    pub(super) fn holds(&self, block: &Stored, plain: &[u8]) -> bool {
        self.read(block.0.place, plain.len()).is_some_and(|own| own == plain)
    }

    fn read(&self, place: Place, len: usize) -> Option<Vec<u8>> {
        let (mut plain, block) = (vec![0; len], Block { place, hash: Hash::default() });
        self.source.read_block(&Blob::default(), &block, 0, &mut plain).ok().map(|()| plain)
    }
}
