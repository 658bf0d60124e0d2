//! The size and shape that a KTX2's header gives, and where it says that each mip level lies.

use std::ops::Range;

use sutler_core::vfs::ByteReader;
use sutler_core::{Buffer, Error, Pool, Result};

use crate::Shape;
use crate::bitmap::level_size;
use crate::formats::ImageNotes;
use crate::formats::container::Outline;
use crate::formats::storage::{MAX_LAYERS, Storage};
use crate::formats::validation::check_claim;

const SECTION_INDEX_AT: usize = 48;
const LEVEL_INDEX_AT: usize = 80;
const LEVEL_ENTRY_LEN: usize = 24;

pub(super) struct Header {
    /// The start of the file.
    bytes: Buffer,
    pub(super) outline: Outline,
    pub(super) vk_format: u32,
    pub(super) scheme: u32,
    /// A count of 0 asks for levels to be generated, and one of 1 forbids it.
    pub(super) is_single: bool,
    /// The data format descriptor. Like the other ranges, it may lie past the file's end.
    pub(super) descriptor: Range<u64>,
    pub(super) keys: Range<u64>,
    /// What the supercompression shares between the levels.
    #[cfg_attr(not(any(feature = "basis", feature = "cook")), expect(dead_code))]
    pub(super) global_data: Range<u64>,
}

/// A row of the index of levels.
pub(super) struct LevelEntry {
    pub(super) stored: Range<u64>,
    /// Its length without its supercompression.
    pub(super) plain_len: u64,
}

impl Header {
    pub(super) fn of(bytes: Buffer, notes: &mut ImageNotes) -> Result<Self> {
        let field = |at| ByteReader::new(&bytes).at(at).u32();
        // A one-dimensional texture has height 0.
        let (width, height) = (field(20)?, field(24)?.max(1));
        let shape = match (field(28)?.max(1), field(32)?, field(36)?) {
            (1, 0, 1) => Shape::Single,
            (1, 0, 6) => Shape::Cube,
            (1, layers @ ..=MAX_LAYERS, 1) => Shape::Array(layers),
            (1, cubes, 6) if cubes <= MAX_LAYERS / 6 => Shape::CubeArray(cubes),
            (1, layers, faces) => {
                let cause = format!("the KTX2 claims {layers} layers of {faces} faces");
                return Err(Error::invalid(cause));
            }
            (depth @ ..=MAX_LAYERS, 0 | 1, 1) => Shape::Volume(depth),
            (depth, 0 | 1, faces) => {
                let cause = format!("the KTX2 claims {depth} slices of {faces} faces");
                return Err(Error::invalid(cause));
            }
            _ => return Err(Error::unsupported("arrays of volumes are not supported")),
        };
        let (claimed, most) = (field(40)?, shape.full_level_count(width, height));
        if claimed > most {
            notes.warn_of_fault(format!("counts {claimed} mip levels, and its size allows {most}"));
        }
        let outline = Outline { width, height, shape, levels: claimed.clamp(1, most) };
        let (vk_format, scheme) = (field(12)?, field(44)?);
        let mut index = ByteReader::new(&bytes).at(SECTION_INDEX_AT);
        let descriptor = range(index.u32()?, index.u32()?);
        let keys = range(index.u32()?, index.u32()?);
        let global_data = range(index.u64()?, index.u64()?);
        let is_single = claimed == 1;
        Ok(Self { bytes, outline, vk_format, scheme, is_single, descriptor, keys, global_data })
    }

    pub(super) fn size(&self, level: u32) -> (u32, u32) {
        level_size(self.outline.width, self.outline.height, level)
    }

    /// Checks the limits, for surfaces that are stored in this way.
    pub(super) fn check(&self, storage: Storage, pool: &Pool) -> Result<()> {
        let Outline { width, height, shape, .. } = self.outline;
        storage.check(width, height, shape.layers(), pool)?;
        check_claim(width, height, 0, 0)
    }

    pub(super) fn entry(&self, level: u32) -> Result<LevelEntry> {
        let mut row =
            ByteReader::new(&self.bytes).at(LEVEL_INDEX_AT + LEVEL_ENTRY_LEN * level as usize);
        Ok(LevelEntry { stored: range(row.u64()?, row.u64()?), plain_len: row.u64()? })
    }
}

fn range<N: Into<u64>>(start: N, len: N) -> Range<u64> {
    let start = start.into();
    start..start.saturating_add(len.into())
}
