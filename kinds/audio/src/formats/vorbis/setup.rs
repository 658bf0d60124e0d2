//! The identification and setup headers: everything that audio packets refer to by number.

use sutler_core::{Error, Result};

use super::bits::{Bits, width};
use super::codebook::Codebook;
use super::floor0::Floor0;
use super::floor1::Floor1;
use super::residue::Residue;

/// The values that all codebooks may hold together, which is far more than encoders write.
const MAX_CODEBOOK_VALUES: usize = 1 << 23;

#[derive(Default)]
pub(crate) struct Setup {
    pub(crate) sample_rate: u32,
    pub(crate) channels: usize,
    /// Short, then long.
    blocks: [usize; 2],
    /// The header's, and then [`Codebook::zero`].
    pub(super) books: Vec<Codebook>,
    pub(super) floors: Vec<Floor>,
    pub(super) residues: Vec<Residue>,
    mappings: Vec<Mapping>,
    modes: Vec<Mode>,
}

pub(super) enum Floor {
    Zero(Floor0),
    One(Floor1),
}

pub(super) struct Mapping {
    /// Pairs of different channels: magnitude, angle.
    pub(super) couplings: Vec<[usize; 2]>,
    pub(super) submap_of: Vec<usize>,
    pub(super) submaps: Vec<Submap>,
}

pub(super) struct Submap {
    pub(super) floor: usize,
    pub(super) residue: usize,
    pub(super) channels: Vec<usize>,
}

struct Mode {
    long: bool,
    mapping: usize,
}

impl Setup {
    pub(super) fn parse(identification: &[u8], setup: &[u8]) -> Result<Self> {
        let mut this = Self::identify(identification)
            .ok_or_else(|| Error::invalid("the Vorbis identification header is damaged"))?;
        this.read_tables(setup).ok_or_else(|| {
            Error::invalid("the Vorbis setup header is damaged, or its tables are absurdly large")
        })?;
        Ok(this)
    }

    fn identify(packet: &[u8]) -> Option<Self> {
        let mut bits = Bits::new(packet.strip_prefix(b"\x01vorbis\0\0\0\0")?);
        let (channels, sample_rate) = (bits.read(8)?, bits.read(32)? as u32);
        let _bit_rates = [bits.read(32)?, bits.read(32)?, bits.read(32)?];
        let blocks = [1 << bits.read(4)?, 1 << bits.read(4)?];
        let is_valid = channels > 0 && [64, blocks[0], blocks[1], 8192].is_sorted();
        is_valid.then(|| Self { sample_rate, channels, blocks, ..Self::default() })
    }

    fn read_tables(&mut self, packet: &[u8]) -> Option<()> {
        let mut bits = Bits::new(packet.strip_prefix(b"\x05vorbis")?);
        let mut budget = MAX_CODEBOOK_VALUES;
        self.books = bits.list(8, |bits| Codebook::parse(bits, &mut budget))?;
        let _time_transforms = bits.list(6, |bits| bits.index(16, 1))?;
        self.floors = bits.list(6, |bits| match bits.read(16)? {
            0 => Floor0::parse(bits, &self.books, self.blocks).map(Floor::Zero),
            1 => Floor1::parse(bits, self.books.len()).map(Floor::One),
            _ => None,
        })?;
        self.residues = bits.list(6, |bits| Residue::parse(bits, &self.books))?;
        self.books.push(Codebook::zero());
        self.mappings = bits.list(6, |bits| self.read_mapping(bits))?;
        self.modes = bits.list(6, |bits| {
            let (long, _window_and_transform) = (bits.flag()?, bits.index(32, 1)?);
            Some(Mode { long, mapping: bits.index(8, self.mappings.len())? })
        })?;
        bits.flag()?.then_some(())
    }

    fn read_mapping(&self, bits: &mut Bits<'_>) -> Option<Mapping> {
        let _kind = bits.index(16, 1)?;
        let count = if bits.flag()? { bits.read(4)? + 1 } else { 1 };
        let channel = |bits: &mut Bits<'_>| bits.index(width(self.channels - 1), self.channels);
        let pair =
            |bits: &mut Bits<'_>| Some([channel(bits)?, channel(bits)?]).filter(|[a, b]| a != b);
        let couplings = if bits.flag()? { bits.list(8, pair)? } else { Vec::new() };
        let _reserved = bits.index(2, 1)?;
        let submap_of =
            (0..self.channels).map(|_| bits.index(if count > 1 { 4 } else { 0 }, count));
        let submap_of = submap_of.collect::<Option<Vec<_>>>()?;
        let submaps = (0..count).map(|submap| {
            let _time_transform = bits.read(8)?;
            Some(Submap {
                floor: bits.index(8, self.floors.len())?,
                residue: bits.index(8, self.residues.len())?,
                channels: (0..self.channels).filter(|&at| submap_of[at] == submap).collect(),
            })
        });
        Some(Mapping { couplings, submaps: submaps.collect::<Option<_>>()?, submap_of })
    }

    /// Reads the start of an audio packet: its block size and mapping.
    pub(super) fn read_mode(&self, bits: &mut Bits<'_>) -> Option<(usize, &Mapping)> {
        let _audio = bits.index(1, 1)?;
        let mode = self.modes.get(bits.read(width(self.modes.len() - 1))?)?;
        // A long block states the sizes of its neighbours, which they also state themselves.
        bits.read(if mode.long { 2 } else { 0 })?;
        Some((self.blocks[usize::from(mode.long)], &self.mappings[mode.mapping]))
    }

    /// A packet's block size, or `None` if it is not audio.
    pub(crate) fn block_of(&self, packet: &[u8]) -> Option<usize> {
        Some(self.read_mode(&mut Bits::new(packet))?.0)
    }

    pub(crate) fn long_block(&self) -> usize {
        self.blocks[1]
    }

    pub(crate) fn memory_size(&self) -> usize {
        self.books.iter().map(Codebook::memory_size).sum()
    }
}
