//! How an image divides into layers and mip levels.

use sutler_core::Buffer;

use crate::PixelFormat;
use crate::pixel_format::bc;
use crate::pixel_format::texel::{self, Texel};

/// What the layers of a bitmap or texture are.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Shape {
    /// One image.
    Single,
    /// This many images of one size.
    Array(u32),
    /// Six square faces, in the order +X, −X, +Y, −Y, +Z, −Z.
    Cube,
    /// This many cubes, one after another.
    CubeArray(u32),
}

impl Shape {
    /// The number of layers, counting each face of a cube as one, as GPUs do.
    pub const fn layers(self) -> u32 {
        match self {
            Self::Single => 1,
            Self::Array(layers) => layers,
            Self::Cube => 6,
            Self::CubeArray(cubes) => cubes.saturating_mul(6),
        }
    }

    /// Whether the layers are the faces of one or more cubes.
    pub const fn is_cube(self) -> bool {
        matches!(self, Self::Cube | Self::CubeArray(_))
    }
}

/// One mip level of one layer: the unit of a GPU upload.
#[derive(Clone, Copy, Debug)]
pub struct Surface<'a> {
    pub(crate) level: u32,
    pub(crate) layer: u32,
    pub(crate) width: u32,
    pub(crate) height: u32,
    pub(crate) format: PixelFormat,
    pub(crate) pixels: &'a Buffer,
}

impl<'a> Surface<'a> {
    /// The mip level; 0 is the largest.
    pub fn level(&self) -> u32 {
        self.level
    }

    /// The layer. Face `f` of cube `c` is layer `6 * c + f`.
    pub fn layer(&self) -> u32 {
        self.layer
    }

    /// The width in pixels, not rounded up to whole blocks.
    pub fn width(&self) -> u32 {
        self.width
    }

    /// The height in pixels, not rounded up to whole blocks.
    pub fn height(&self) -> u32 {
        self.height
    }

    /// How the pixels are stored.
    pub fn format(&self) -> PixelFormat {
        self.format
    }

    /// The bytes in one row of pixels or, in a compressed format, of blocks.
    pub fn bytes_per_row(&self) -> usize {
        self.format.image_len(self.width, 1) as usize
    }

    /// The rows from the top, with no padding between them.
    pub fn pixels(&self) -> &'a Buffer {
        self.pixels
    }

    #[cfg(feature = "texture")]
    pub(crate) fn with_rows(self, height: u32, pixels: &'a Buffer) -> Self {
        Self { height, pixels, ..self }
    }

    /// The pixels as RGBA8, shared if they already are.
    ///
    /// As on a GPU, a missing colour channel is 0 and missing alpha is opaque. Floats are clamped
    /// to 0..1, signed BC4 and BC5 map −1..1 to 0..255, and no colour curve is applied.
    pub fn to_rgba8(&self) -> Buffer {
        if self.format == PixelFormat::Rgba8 {
            return self.pixels.clone();
        }
        let width = self.width as usize;
        let mut rgba = vec![0; width * self.height as usize * 4];
        if self.format.is_compressed() {
            bc::decompress(self.format, self.pixels, width, &mut rgba);
        } else {
            let mut at = 0;
            self.read_rows(|texels| {
                texel::write(PixelFormat::Rgba8, texels, &mut rgba[at..]);
                at += width * 4;
            });
        }
        rgba.into()
    }

    /// Passes each row of pixels to `visit`, from the top, as a GPU samples them. No colour curve
    /// is applied.
    #[doc(hidden)]
    pub fn read_rows(&self, mut visit: impl FnMut(&mut [Texel])) {
        let (width, rows) = (self.width as usize, self.pixels.chunks_exact(self.bytes_per_row()));
        let mut texels = vec![[0.0; 4]; width];
        if !self.format.is_compressed() {
            for row in rows {
                texel::read(self.format, row, &mut texels);
                visit(&mut texels);
            }
            return;
        }
        for (row, top) in rows.zip((0..self.height as usize).step_by(4)) {
            let blocks = row.chunks_exact(self.format.block_len());
            let tiles: Vec<_> = blocks.map(|block| bc::read_block(self.format, block)).collect();
            for y in 0..(self.height as usize - top).min(4) {
                for (x, texel) in texels.iter_mut().enumerate() {
                    *texel = tiles[x / 4][y * 4 + x % 4];
                }
                visit(&mut texels);
            }
        }
    }
}

/// The size of a mip level: halved and rounded down at each step, but never zero.
pub(crate) fn level_size(width: u32, height: u32, level: u32) -> (u32, u32) {
    (width.unbounded_shr(level).max(1), height.unbounded_shr(level).max(1))
}

/// The number of levels from this size down to 1×1.
pub(crate) fn full_level_count(width: u32, height: u32) -> u32 {
    width.max(height).max(1).ilog2() + 1
}
