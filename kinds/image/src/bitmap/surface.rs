//! One mip level of one layer, and its pixels in other formats.

use std::array;

use sutler_core::{Buffer, Result};

use crate::pixel_format::Codec;
use crate::pixel_format::texel::{Texel, from_byte, to_byte};
use crate::{PixelFormat, Sampling};

/// One mip level of one layer: the unit of a GPU upload.
#[derive(Clone, Copy, Debug)]
pub struct Surface<'a> {
    pub(crate) level: u32,
    pub(crate) layer: u32,
    pub(crate) width: u32,
    pub(crate) height: u32,
    pub(crate) format: PixelFormat,
    pub(crate) sampling: Sampling,
    pub(crate) pixels: &'a Buffer,
}

impl<'a> Surface<'a> {
    /// The mip level; 0 is the largest.
    pub fn level(&self) -> u32 {
        self.level
    }

    /// The layer. Face `f` of cube `c` is layer `6 * c + f`, and a volume's slices are layers.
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

    /// How to get the image's values from the channels that are stored.
    pub fn sampling(&self) -> Sampling {
        self.sampling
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

    /// The pixels as RGBA8 with their [sampling](Self::sampling) applied, shared if they already are.
    ///
    /// As on a GPU, a missing colour channel is 0 and missing alpha is opaque. Floats are clamped
    /// to 0..1, signed BC4 and BC5 map −1..1 to 0..255, and no colour curve is applied.
    ///
    /// # Errors
    ///
    /// If only a GPU can decode their format.
    pub fn try_to_rgba8(&self) -> Result<Buffer> {
        let stored = self.stored_rgba8()?;
        if self.sampling == Sampling::Direct {
            return Ok(stored);
        }
        let apply = |pixel: &[u8; 4]| self.sampling.apply(pixel.map(from_byte)).map(to_byte);
        Ok(stored.as_chunks().0.iter().flat_map(apply).collect::<Vec<_>>().into())
    }

    fn stored_rgba8(&self) -> Result<Buffer> {
        if self.format == PixelFormat::Rgba8 {
            return Ok(self.pixels.clone());
        }
        let mut rgba = Vec::with_capacity(self.width as usize * self.height as usize * 4);
        let push = |rgba: &mut Vec<u8>, row: &[Texel]| {
            rgba.extend(row.as_flattened().iter().copied().map(to_byte));
        };
        match self.format.codec()? {
            Codec::Unorm8(decode) => {
                self.decode_blocks(decode, |row| rgba.extend_from_slice(row.as_flattened()));
            }
            Codec::Snorm(decode) => self.decode_blocks(decode, |row| {
                let channels = self.format.info().channels;
                let scales: Texel =
                    array::from_fn(|index| if index < channels { 0.5 } else { 1.0 });
                for texel in &mut *row {
                    *texel = array::from_fn(|index| {
                        texel[index] * scales[index] + (1.0 - scales[index])
                    });
                }
                push(&mut rgba, row);
            }),
            _ => self.read_rows(|row| push(&mut rgba, row))?,
        }
        Ok(rgba.into())
    }

    /// [`try_to_rgba8`](Self::try_to_rgba8), with a magenta placeholder in place of an error.
    pub fn to_rgba8(&self) -> Buffer {
        let count = self.width as usize * self.height as usize;
        self.try_to_rgba8().unwrap_or_else(|_| [255, 0, 255, 255].repeat(count).into())
    }

    /// Passes each row to `visit` as RGBA floats, from the top, as a GPU samples them. No colour
    /// curve is applied.
    ///
    /// # Errors
    ///
    /// If only a GPU can decode their format.
    pub fn read_rows(&self, mut visit: impl FnMut(&mut [[f32; 4]])) -> Result<()> {
        let mut texels = vec![[0.0; 4]; self.width as usize];
        match self.format.codec()? {
            Codec::Pixels(codec) => {
                for row in self.pixels.chunks_exact(self.bytes_per_row()) {
                    (codec.read)(self.format, row, &mut texels);
                    visit(&mut texels);
                }
            }
            Codec::Unorm8(decode) => self.decode_blocks(decode, |row| {
                for (texel, pixel) in texels.iter_mut().zip(row) {
                    *texel = pixel.map(from_byte);
                }
                visit(&mut texels);
            }),
            Codec::Float(decode) | Codec::Snorm(decode) => self.decode_blocks(decode, visit),
        }
        Ok(())
    }

    /// Passes each row of pixels to `visit`. Blocks that overhang the edges are cropped.
    fn decode_blocks<T: Copy + Default>(
        &self,
        decode: fn(&[u8], &mut [T]),
        mut visit: impl FnMut(&mut [T]),
    ) {
        let (width, height) = (self.width as usize, self.height as usize);
        let [block_width, block_height] = self.format.block_size().map(|side| side as usize);
        let stride = width.next_multiple_of(block_width);
        let mut tile = vec![T::default(); block_width * block_height];
        let mut rows = vec![T::default(); stride * block_height];
        let tops = (0..height).step_by(block_height);
        for (blocks, top) in self.pixels.chunks_exact(self.bytes_per_row()).zip(tops) {
            for (column, block) in blocks.chunks_exact(self.format.block_len()).enumerate() {
                decode(block, &mut tile);
                for y in 0..block_height {
                    rows[y * stride + column * block_width..][..block_width]
                        .copy_from_slice(&tile[y * block_width..][..block_width]);
                }
            }
            for row in rows.chunks_exact_mut(stride).take(height - top) {
                visit(&mut row[..width]);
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
