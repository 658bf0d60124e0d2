//! Which levels a loader reads of an image whose levels are stored apart.

use std::ops::Range;

use sutler_core::{Buffer, Context, Levels, Result};

use super::levels::{MAX_SIZE, WantedLevels, Whole};
use super::{Bitmap, Metadata, Shape};
use crate::PixelFormat;

/// The levels to read, and how to make a bitmap of them.
pub(crate) struct LevelRead {
    stored: Whole,
    format: PixelFormat,
    shape: Shape,
    /// How many the setting `max_size` leaves out.
    shrunk_by: u32,
    levels: Range<u32>,
}

impl LevelRead {
    /// Whether the load may do with only some levels. A game's wrap is always given them all.
    pub(crate) fn is_asked_for(context: &Context<'_>) -> bool {
        [Levels::FLAG, MAX_SIZE].iter().any(|name| context.flag(name).is_some())
            && !context.is_wrapped::<Bitmap>()
    }

    pub(crate) fn whole(size: [u32; 2], format: PixelFormat, shape: Shape, levels: u32) -> Self {
        Self { stored: Whole::new(size, levels), format, shape, shrunk_by: 0, levels: 0..levels }
    }

    /// For a source file, which the game's steps must be given whole.
    #[cfg(any(feature = "dds", feature = "ktx2"))]
    pub(crate) fn of_source(
        context: &mut Context<'_>,
        size: [u32; 2],
        format: PixelFormat,
        shape: Shape,
        levels: u32,
    ) -> Result<Self> {
        let all = Self::whole(size, format, shape, levels);
        if context.has_steps::<Bitmap>() { Ok(all) } else { all.narrow(context) }
    }

    /// Leaves out the levels that the load can do without. It must have read from its file, whose
    /// settings this goes by.
    pub(crate) fn narrow(self, context: &mut Context<'_>) -> Result<Self> {
        if !self.stored.is_divisible(self.format, self.shape) || !Self::is_asked_for(context) {
            return Ok(self);
        }
        #[cfg(feature = "texture")]
        let max_size = crate::texture::max_size_of_load(context);
        #[cfg(not(feature = "texture"))]
        let max_size = None;
        let shrunk_by = max_size.map_or(0, |max_size| self.stored.level_within(max_size));
        if shrunk_by > 0 && !self.format.is_compressed() {
            // Shrinking averages such pixels again if they were made for another use.
            return Ok(self);
        }
        let levels = WantedLevels::of_load(context)?.among(self.stored.without_largest(shrunk_by));
        Ok(Self { shrunk_by, levels: levels.start + shrunk_by..levels.end + shrunk_by, ..self })
    }

    /// The same levels, for surfaces that are yet to be converted from this format.
    #[cfg(any(feature = "dds", feature = "ktx2"))]
    pub(crate) fn in_format(self, format: PixelFormat) -> Self {
        Self { format, ..self }
    }

    /// Numbered as they are stored.
    pub(crate) fn levels(&self) -> Range<u32> {
        self.levels.clone()
    }

    pub(crate) fn is_whole(&self) -> bool {
        self.levels == (0..self.stored.levels)
    }

    /// Makes the bitmap from those levels of the first layer, then of the second, and so on.
    #[cfg(any(feature = "dds", feature = "ktx2"))]
    pub(crate) fn bitmap(&self, surfaces: impl IntoIterator<Item = Buffer>) -> Result<Bitmap> {
        self.bitmap_with(Metadata::new(self.stored.size), surfaces)
    }

    /// The same, given the metadata of all that is stored.
    pub(crate) fn bitmap_with(
        &self,
        mut metadata: Metadata,
        surfaces: impl IntoIterator<Item = Buffer>,
    ) -> Result<Bitmap> {
        // A side of 0 is left for the bitmap to refuse.
        let [width, height] = match self.levels.start {
            0 => self.stored.size,
            level => self.stored.size_of(level),
        };
        let bitmap = Bitmap::from_surfaces(width, height, self.format, self.shape, surfaces)?;
        metadata.skip_levels(self.shrunk_by);
        let bitmap = Bitmap { metadata, ..bitmap };
        if self.is_whole() {
            return Ok(bitmap);
        }
        let whole = Whole { first_level: self.levels.start, ..self.stored };
        Ok(bitmap.into_part_of(whole.without_largest(self.shrunk_by)))
    }
}
