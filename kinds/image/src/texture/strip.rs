//! A texture in pieces that are quick to upload.

use sutler_core::Buffer;

use super::Texture;
use crate::{PixelFormat, Rect, Surface};

/// A strip has about this many pixels, or one row of blocks if that is more.
const PIXELS: u32 = 64 << 10;

/// Whole rows of one [`Surface`]: a piece for [`Upload::write`](sutler_core::Upload::write).
#[derive(Clone, Debug)]
pub struct Strip<'a> {
    whole: Surface<'a>,
    top: u32,
    height: u32,
    pixels: Buffer,
}

impl Strip<'_> {
    /// The mip level.
    pub fn level(&self) -> u32 {
        self.whole.level()
    }

    /// The layer.
    pub fn layer(&self) -> u32 {
        self.whole.layer()
    }

    /// Where it is in its surface. It starts on a block, and is not rounded up to end on one.
    pub fn rect(&self) -> Rect {
        Rect { x: 0, y: self.top as i32, width: self.whole.width(), height: self.height }
    }

    /// The bytes in one row of pixels or, in a compressed format, of blocks.
    pub fn bytes_per_row(&self) -> usize {
        self.whole.bytes_per_row()
    }

    /// Its rows from the top, with no padding between them.
    pub fn pixels(&self) -> &Buffer {
        &self.pixels
    }

    /// Its pixels [as RGBA8](Surface::to_rgba8), for a device that lacks their format.
    pub fn to_rgba8(&self) -> Buffer {
        self.whole.with_rows(self.height, &self.pixels).to_rgba8()
    }
}

impl Texture {
    /// One of the strips that it divides into, of about 65,000 pixels at most. They count from 0,
    /// in the order of the [surfaces](Self::surfaces).
    pub fn strip(&self, number: usize) -> Option<Strip<'_>> {
        let count = |surface: Surface<'_>| {
            surface.height().div_ceil(rows(surface.format(), surface.width())) as usize
        };
        let counts = || self.surfaces().take(self.levels() as usize).map(count).zip(0..);
        let in_a_layer: usize = counts().map(|(count, _)| count).sum();
        let (layer, mut number) = (u32::try_from(number / in_a_layer).ok()?, number % in_a_layer);
        let (_, level) = counts()
            .find(|&(count, _)| number.checked_sub(count).map(|rest| number = rest).is_none())?;
        let whole = self.surface(level, layer)?;
        let (format, width) = (whole.format(), whole.width());
        let top = number as u32 * rows(format, width);
        let height = rows(format, width).min(whole.height() - top);
        let offset = |row| format.image_len(width, row) as usize;
        Some(Strip {
            whole,
            top,
            height,
            pixels: whole.pixels().slice(offset(top)..offset(top + height)),
        })
    }
}

fn rows(format: PixelFormat, width: u32) -> u32 {
    (PIXELS / width).max(1).next_multiple_of(format.block_size()[1])
}
