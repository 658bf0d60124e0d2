//! The ranges of a DDS or KTX2 file that loads read apart, at which a pack cuts its blocks.

use std::ops::Range;

use sutler_core::Buffer;
use sutler_core::vfs::File;
use sutler_core::vfs::packing::Part;

use super::{ContainerFormat, Outline};
use crate::bitmap::Whole;

/// Where a header says that the rest of its file lies.
pub(in crate::formats) struct Places {
    pub(in crate::formats) outline: Outline,
    /// What every load reads besides the header.
    pub(in crate::formats) tables: Vec<Range<u64>>,
    /// Each level, or each level of each layer.
    pub(in crate::formats) levels: Vec<(u32, Range<u64>)>,
}

/// The parts of a source file. It has none if it is of another format or is damaged.
pub(crate) fn parts_of_source(file: &File) -> Vec<Part> {
    let parts = || {
        let (format, size) = (ContainerFormat::of_name(file.path().name())?, file.size().ok()?);
        let head = file.slice(0..size.min(format.head_len))?.read().ok()?;
        format.parts(head, size)
    };
    parts().unwrap_or_default()
}

impl ContainerFormat {
    /// The parts of a file of `size` bytes that starts with `head`, unless all its levels are coarse.
    pub(crate) fn parts(&self, head: Buffer, size: u64) -> Option<Vec<Part>> {
        let head = Some(head).filter(|head| head.starts_with(self.signature))?;
        let Places { outline, tables, levels } = (self.locate)(head, size).ok()?;
        let whole = Whole::new([outline.width, outline.height], outline.levels);
        let first_coarse = whole.first_coarse_level();
        if first_coarse == 0 || outline.shape.is_volume() {
            return None;
        }
        let tables = tables.into_iter().chain(std::iter::once(0..size.min(self.head_len)));
        let levels =
            levels.into_iter().map(|(level, range)| Part::new(range, level >= first_coarse));
        let parts = tables.map(|range| Part::new(range, true)).chain(levels);
        Some(parts.filter_map(|part| part.within(&(0..size))).collect())
    }
}
