//! A texture in pieces that are quick to upload.

use sutler_core::{Buffer, Result};

use crate::{Bitmap, Rect, Surface};

/// A strip has about this many pixels, or one row of blocks if that is more.
const MAX_PIXELS: u32 = 64 << 10;

/// Whole rows of one [`Surface`]: a piece for [`Upload::write`](sutler_core::Upload::write).
#[derive(Clone, Debug)]
pub struct Strip<'a> {
    whole: Surface<'a>,
    top: u32,
    height: u32,
    pixels: Buffer,
}

impl<'a> Strip<'a> {
    /// The strip with this index, if the image has that many.
    pub(super) fn new(image: &'a Bitmap, mut index: usize) -> Option<Self> {
        let rows = |surface: &Surface<'_>| {
            (MAX_PIXELS / surface.width()).max(1).next_multiple_of(image.format().block_size()[1])
        };
        let count = |surface: &Surface<'_>| surface.height().div_ceil(rows(surface)) as usize;
        let mut levels = (0..).map_while(|level| image.surface(level, 0));
        let (shape, mut layer) = (image.shape(), 0);
        if !shape.is_volume() {
            let per_layer: usize = levels.clone().map(|surface| count(&surface)).sum();
            (layer, index) = (index / per_layer, index % per_layer);
        }
        // A level of a volume has all its slices together.
        let slices = |level| if shape.is_volume() { shape.layers_at(level) as usize } else { 1 };
        let mut first = levels.next()?;
        while let Some(rest) = index.checked_sub(count(&first) * slices(first.level())) {
            (first, index) = (levels.next()?, rest);
        }
        let layer = u32::try_from(layer + index / count(&first)).ok()?;
        let (whole, index) = (image.surface(first.level(), layer)?, index % count(&first));
        let top = index as u32 * rows(&whole);
        let height = rows(&whole).min(whole.height() - top);
        let offset = |row| image.format().image_len(whole.width(), row) as usize;
        let pixels = whole.pixels().slice(offset(top)..offset(top + height));
        Some(Self { whole, top, height, pixels })
    }

    /// The mip level.
    pub fn level(&self) -> u32 {
        self.whole.level()
    }

    /// The layer, or the slice of a volume.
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

    /// Its rows alone, as a surface.
    pub fn surface(&self) -> Surface<'_> {
        self.whole.with_rows(self.height, &self.pixels)
    }

    /// Its pixels [as RGBA8](Surface::to_rgba8), for a device that lacks their format.
    pub fn to_rgba8(&self) -> Buffer {
        self.surface().to_rgba8()
    }

    /// [`to_rgba8`](Self::to_rgba8), with an error in place of a placeholder.
    ///
    /// # Errors
    ///
    /// If only a GPU can decode its format.
    pub fn try_to_rgba8(&self) -> Result<Buffer> {
        self.surface().try_to_rgba8()
    }
}
