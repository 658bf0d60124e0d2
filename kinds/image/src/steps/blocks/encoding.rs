//! Compresses RGBA8 pixels to one block format, and measures the result.

use sutler_blocks::astc::{self, Content};
use sutler_blocks::{Image, Masking, Options, SquaredError, bc1, bc4, bc7, etc};
use sutler_core::{Buffer, Result};

use crate::channels::image_of;
use crate::{Bitmap, PixelFormat, Sampling};

/// Blocks are decoded this many rows at a time, so that measuring takes little memory.
const BAND_ROWS: usize = 16;

/// A block format, and how an image's channels are put in it.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Encoding {
    pub(super) format: PixelFormat,
    pub(super) sampling: Sampling,
    /// Whether BC1 keeps alpha, at the cost of one of its four colours.
    is_cutout: bool,
}

impl Encoding {
    pub(super) fn new(format: PixelFormat) -> Self {
        Self { format, sampling: Sampling::Direct, is_cutout: false }
    }

    pub(super) fn sampled(self, sampling: Sampling) -> Self {
        Self { sampling, ..self }
    }

    pub(super) fn with_cutout(self, is_cutout: bool) -> Self {
        Self { is_cutout, ..self }
    }

    /// Compresses every surface. The error is that of the largest level.
    pub(super) fn compress(
        self,
        source: &Bitmap,
        lambda: f32,
        max_loss: Option<f32>,
    ) -> Result<(Bitmap, SquaredError)> {
        let (mut surfaces, mut error) = (Vec::new(), SquaredError::default());
        for surface in source.surfaces() {
            let image = image_of(&surface);
            let masking = (lambda > 0.0).then(|| Masking::of(&image));
            let options = Options { lambda, masking: masking.as_ref(), max_loss };
            let blocks = Buffer::from(self.encode(&image, &options));
            if surface.level() == 0 {
                error += self.error(&image, &blocks)?;
            }
            surfaces.push(blocks);
        }
        let (width, height) = (source.width(), source.height());
        let blocks = Bitmap::from_surfaces(width, height, self.format, source.shape(), surfaces)?;
        Ok((blocks.with_metadata_of(source).with_sampling(self.sampling), error))
    }

    /// An image's pixels as they are sampled from blocks whose size is not optimised.
    pub(super) fn round_trip(self, image: &Image<'_>) -> Result<Buffer> {
        self.decode(self.encode(image, &Options::default()).into(), image)
    }

    fn encode(self, image: &Image<'_>, options: &Options<'_>) -> Vec<u8> {
        let encode = match self.format {
            PixelFormat::Bc1 if self.is_cutout => bc1::encode_cutout,
            PixelFormat::Bc1 => bc1::encode,
            PixelFormat::Bc2 => bc1::encode_bc2,
            PixelFormat::Bc3 => bc1::encode_bc3,
            PixelFormat::Bc4 => bc4::encode,
            PixelFormat::Bc5 => bc4::encode_bc5,
            PixelFormat::Bc7 => bc7::encode,
            PixelFormat::Etc2Rgb => etc::encode_rgb,
            PixelFormat::Etc2Rgba => etc::encode_rgba,
            PixelFormat::EacR11 => etc::encode_r11,
            PixelFormat::EacRg11 => etc::encode_rg11,
            // The settings and the automatic choice name no others but ASTC's.
            format => {
                let is_normal = self.sampling == Sampling::NormalGa;
                let content = if is_normal { Content::Normal } else { Content::Rgba };
                let block = format.block_size().map(|side| side as usize);
                return astc::encode(image, block, content, options);
            }
        };
        encode(image, options)
    }

    fn error(self, image: &Image<'_>, blocks: &Buffer) -> Result<SquaredError> {
        let (width, mut error, mut start) = (image.width(), SquaredError::default(), 0);
        let band_height = BAND_ROWS * self.format.block_size()[1] as usize;
        for band in image.pixels().chunks(width * band_height) {
            let band = Image::new(band, width);
            let end = start + self.format.image_len(width as u32, band.height() as u32) as usize;
            let decoded = self.decode(blocks.slice(start..end), &band)?;
            error += SquaredError::between(&band, &Image::new(decoded.as_chunks().0, width));
            start = end;
        }
        Ok(error)
    }

    /// Decodes the blocks that were made from `image`.
    fn decode(self, blocks: Buffer, image: &Image<'_>) -> Result<Buffer> {
        let bitmap = Bitmap::new(image.width() as u32, image.height() as u32, self.format, blocks)?;
        bitmap.with_sampling(self.sampling).try_to_rgba8()
    }
}
