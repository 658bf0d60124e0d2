//! How a DDS or KTX2 file stores a surface, and the conversion to a [`PixelFormat`] if it needs one.

use sutler_core::{Buffer, Error, Pool};

use super::masks::Masks;
use crate::PixelFormat;

/// Far more than any GPU takes, and few enough that their bookkeeping stays small.
pub(super) const MAX_LAYERS: u32 = 1 << 16;

#[derive(Clone, Copy)]
pub(super) enum Storage {
    /// Used as it is, with no copy.
    Native(PixelFormat),
    /// Unpacked to RGBA.
    Packed(Masks),
    /// A deep RGBA format without its alpha channel, which GPUs do not take.
    NoAlpha(PixelFormat),
    /// Four signed 16-bit channels, whose −1..1 becomes 0..1.
    SignedRgba16,
}

impl Storage {
    pub(super) fn format(self) -> PixelFormat {
        match self {
            Self::Native(format) | Self::NoAlpha(format) => format,
            Self::Packed(masks) => masks.format(),
            Self::SignedRgba16 => PixelFormat::Rgba16,
        }
    }

    #[cfg(feature = "dds")]
    pub(super) fn is_signed(self) -> bool {
        matches!(self, Self::SignedRgba16 | Self::Packed(Masks { signs: 1.., .. }))
    }

    /// The bytes that a surface takes in the file, saturating.
    pub(super) fn len(self, (width, height): (u32, u32)) -> u64 {
        match self {
            Self::Native(_) | Self::SignedRgba16 => self.format().image_len(width, height),
            Self::NoAlpha(format) => format.image_len(width, height) / 4 * 3,
            Self::Packed(masks) => {
                (u64::from(width) * u64::from(height)).saturating_mul(masks.bytes as u64)
            }
        }
    }

    /// Checks the limit against all the layers, and against one as RGBA8, which inspecting makes.
    pub(super) fn check(
        self,
        width: u32,
        height: u32,
        layers: u32,
        pool: &Pool,
    ) -> Result<(), Error> {
        pool.check(self.format().image_len(width, height).saturating_mul(layers.into()))?;
        pool.check(PixelFormat::Rgba8.image_len(width, height))?;
        Ok(())
    }

    /// Makes a surface from exactly [`len`](Self::len) bytes.
    pub(super) fn load(
        self,
        stored: Buffer,
        (width, height): (u32, u32),
        pool: &Pool,
    ) -> Result<Buffer, Error> {
        let allocate = || pool.allocate(self.format().image_len(width, height));
        match self {
            Self::Native(_) | Self::Packed(Masks::RGBA) => Ok(stored),
            Self::Packed(masks) => {
                let mut pixels = allocate()?;
                match masks.format() {
                    PixelFormat::Rgba8 => masks.to_rgba8(&stored, &mut pixels),
                    _ => masks.to_rgba16(&stored, &mut pixels),
                }
                Ok(pixels.freeze())
            }
            Self::SignedRgba16 => {
                let mut pixels = allocate()?;
                let signed = stored.as_chunks::<2>().0;
                for (value, &[low, high]) in pixels.as_chunks_mut().0.iter_mut().zip(signed) {
                    *value = [low, high ^ 0x80];
                }
                Ok(pixels.freeze())
            }
            Self::NoAlpha(format) => {
                let mut pixels = allocate()?;
                let mut opaque = vec![0; format.block_len()];
                (format.pixel_codec()?.write)(format, &[[1.0; 4]], &mut opaque);
                let rgb_len = opaque.len() / 4 * 3;
                for (pixel, rgb) in
                    pixels.chunks_exact_mut(opaque.len()).zip(stored.chunks_exact(rgb_len))
                {
                    pixel.copy_from_slice(&opaque);
                    pixel[..rgb_len].copy_from_slice(rgb);
                }
                Ok(pixels.freeze())
            }
        }
    }
}
