//! `compression = "auto"`: the smallest format of a GPU family in which an image looks right.
//!
//! The image's role and channels give the candidates. Each is tried on a sample of the image, and
//! judged by an error that allows for what noise hides.

use sutler_blocks::{Image, Metric, Sample, SquaredError, bc1};
use sutler_core::{CookContext, Error, Result};

use super::encoding::Encoding;
use super::quality::Quality;
use super::{BlockSettings, light};
use crate::channels::{Channels, top_levels};
use crate::settings::GpuFamily;
use crate::steps::families;
use crate::texture::Purpose;
use crate::{Bitmap, ColorSpace, ImageRole, ImageUse, PixelFormat, Sampling};

/// The sizes of ASTC block that are tried, from the fewest bits a pixel.
const ASTC: [PixelFormat; 5] = {
    use PixelFormat::*;
    [Astc12x12, Astc8x8, Astc6x6, Astc5x5, Astc4x4]
};
/// An image stays lossless if even the best candidate has this much visible error. A lower quality
/// raises it, but a higher one does not lower it, as that would multiply the video memory.
const HOPELESS: f32 = 3.0;
/// The root mean square angle, in radians, by which rebuilding may turn a normal map's normals.
const MAX_TURN: f32 = 0.02;

/// What is done with an image, by its role and how its pixels are stored.
enum Treatment {
    Lossless,
    /// Lossless too, as the formats for light cannot hold it for this reason.
    Misfit(&'static str),
    Bytes,
    Light,
}

impl Treatment {
    fn of(source: &Bitmap) -> Result<Self> {
        Ok(match (source.role(), source.format()) {
            // Few GPUs take a volume in blocks, and a table of colours must stay exact.
            _ if source.shape().is_volume() => Self::Lossless,
            (Some(ImageRole::Interface), _) => Self::Lossless,
            (_, PixelFormat::Rgba8) => Self::Bytes,
            (Some(ImageRole::Hdr), _) => light::misfit(source)?.map_or(Self::Light, Self::Misfit),
            _ => Self::Lossless,
        })
    }
}

/// Whether an image that has been given its role may get a lossy format.
pub(in crate::steps) fn may_compress(source: &Bitmap) -> Result<bool> {
    Ok(matches!(Treatment::of(source)?, Treatment::Bytes | Treatment::Light))
}

/// What images are compressed for.
pub(in crate::steps) struct Target {
    family: GpuFamily,
    quality: Quality,
    whole_blocks: bool,
}

impl Target {
    pub(in crate::steps) fn of(context: &mut CookContext<'_>) -> Self {
        let BlockSettings { quality, whole_blocks, .. } = context.settings();
        let quality = Quality::new(quality.unwrap_or(Quality::DEFAULT));
        Self { family: families::current(context), quality, whole_blocks }
    }

    /// None if the image is to stay lossless.
    pub(super) fn compress(
        &self,
        source: &Bitmap,
        usage: ImageUse,
        context: &mut CookContext<'_>,
    ) -> Result<Option<Bitmap>> {
        match Treatment::of(source)? {
            Treatment::Lossless => Ok(None),
            Treatment::Misfit(cause) => {
                let warning = Error::unsupported(format!("it is stored losslessly, as {cause}"));
                let remedy = "give it a rule with compression = \"none\" if that is as you want it";
                context.warn_as("left_lossless", warning.with_remedy(remedy));
                Ok(None)
            }
            Treatment::Bytes => self.choice(source, source.role(), usage).compress(),
            Treatment::Light => self.compress_light(source, context),
        }
    }

    /// The smallest block format in which an RGBA8 image looks right, if there is one.
    pub(in crate::steps) fn format_for(
        &self,
        source: &Bitmap,
        purpose: Purpose,
    ) -> Result<Option<PixelFormat>> {
        let choice = self.choice(source, purpose.role, purpose.usage);
        Ok(choice.smallest_that_looks_right(&choice.candidates())?.map(|it| it.format))
    }

    fn choice<'a>(
        &'a self,
        source: &'a Bitmap,
        role: Option<ImageRole>,
        usage: ImageUse,
    ) -> Choice<'a> {
        let (role, channels) = (role.unwrap_or(ImageRole::Color), Channels::of(source));
        Choice { target: self, source, role, usage, channels }
    }

    fn compress_light(
        &self,
        source: &Bitmap,
        context: &mut CookContext<'_>,
    ) -> Result<Option<Bitmap>> {
        Ok(match self.family {
            GpuFamily::Bc => Some(light::to_bc6h(source, ColorSpace::Linear)?),
            _ if source.format().block_len() <= PixelFormat::Rgb9e5Float.block_len() => None,
            _ => Some(light::to_shared_exponent(source, context.pool())?),
        })
    }
}

/// The choice of a format for one RGBA8 image.
struct Choice<'a> {
    target: &'a Target,
    source: &'a Bitmap,
    role: ImageRole,
    usage: ImageUse,
    channels: Channels,
}

impl Choice<'_> {
    fn compress(&self) -> Result<Option<Bitmap>> {
        let Some(mut chosen) = self.smallest_that_looks_right(&self.candidates())? else {
            return Ok(None);
        };
        if let Some(shared) = self.source.metadata.format_of_other_layers
            && shared.block_size() < chosen.format.block_size()
        {
            chosen.format = shared;
        }
        let (mut blocks, error) = match self.target.family {
            GpuFamily::Bc => self.no_worse_than_bc1(chosen)?,
            _ => chosen.compress(self.source, self.lambda(chosen), None)?,
        };
        blocks.metadata.psnr = self.channels.psnr(error);
        Ok(Some(blocks))
    }

    /// Lighting magnifies a normal's error, so a format that is made for colour may add less.
    fn share_of_error(&self, encoding: Encoding) -> f32 {
        if self.role == ImageRole::Normal && encoding.format.can_be_srgb() { 0.7 } else { 1.0 }
    }

    fn lambda(&self, encoding: Encoding) -> f32 {
        self.target.quality.lambda(encoding.format) * self.share_of_error(encoding).powi(2)
    }

    /// The encodings that can hold the image, from the smallest.
    fn candidates(&self) -> Vec<Encoding> {
        use PixelFormat::*;
        let (channels, of) = (self.channels, Encoding::new);
        let is_data = self.usage == ImageUse::Data && channels.is_opaque;
        let is_normal = is_data && self.role == ImageRole::Normal && self.can_rebuild_normals();
        let [one, two] = match self.target.family {
            GpuFamily::Bc => [Bc4, Bc5],
            GpuFamily::Etc2 => [EacR11, EacRg11],
            GpuFamily::Astc => {
                // Bevy reads a normal's x and y from red and green.
                let is_moved = is_normal && !self.target.whole_blocks;
                let sampling = if is_moved { Sampling::NormalGa } else { Sampling::Direct };
                let (width, height) = (self.source.width(), self.source.height());
                let fits = |format: &PixelFormat| {
                    !self.target.whole_blocks
                        || *format == Astc4x4
                        || format.is_block_aligned(width, height)
                };
                return ASTC.into_iter().filter(fits).map(|it| of(it).sampled(sampling)).collect();
            }
        };
        match self.target.family {
            _ if is_normal => vec![of(two).sampled(Sampling::NormalRg)],
            _ if is_data && channels.is_grey => vec![of(one).sampled(Sampling::Grey)],
            _ if is_data && channels.is_single() => vec![of(one)],
            _ if is_data && !channels.has_blue => vec![of(two)],
            GpuFamily::Etc2 if !self.needs_alpha() => vec![of(Etc2Rgb)],
            GpuFamily::Etc2 => vec![of(Etc2Rgba)],
            // BC1's blocks show in a highlight, and its transparent pixels are black, which
            // filtering spreads into a cut-out's edge.
            _ if self.role == ImageRole::Normal || self.needs_alpha() => vec![of(Bc7)],
            _ => vec![of(Bc1), of(Bc7)],
        }
    }

    /// In data, even a small change of alpha may mean something.
    fn needs_alpha(&self) -> bool {
        let is_data = self.usage == ImageUse::Data;
        !(self.channels.is_opaque || self.channels.is_nearly_opaque && !is_data)
    }

    /// Whether its normals point the same way once their z is rebuilt from x and y.
    fn can_rebuild_normals(&self) -> bool {
        let sample = self.sample(PixelFormat::Bc5);
        let pixels = sample.image().pixels();
        let squared_turn = |pixel: &[u8; 4]| {
            let texel = pixel.map(|value| f32::from(value) / 255.0);
            let [own, rebuilt] = [texel, Sampling::NormalRg.apply(texel)].map(|texel| {
                let [x, y, z, _] = texel.map(|value| value * 2.0 - 1.0);
                [x, y, z].map(|part| part / (x * x + y * y + z * z).sqrt())
            });
            own.iter().zip(rebuilt).map(|(own, rebuilt)| (own - rebuilt).powi(2)).sum::<f32>()
        };
        let mean = pixels.iter().map(squared_turn).sum::<f32>() / pixels.len() as f32;
        mean.sqrt() <= MAX_TURN * self.target.quality.tolerance()
    }

    /// A binary search, as a larger format is seldom worse.
    fn smallest_that_looks_right(&self, candidates: &[Encoding]) -> Result<Option<Encoding>> {
        let (tolerance, best) = (self.target.quality.tolerance(), candidates.len() - 1);
        let (mut low, mut high) = (0, best);
        while low < high {
            let middle = low.midpoint(high);
            let encoding = candidates[middle];
            if self.visible_error(encoding)? <= tolerance * self.share_of_error(encoding) {
                high = middle;
            } else {
                low = middle + 1;
            }
        }
        let is_hopeless = low == best
            && self.target.family != GpuFamily::Etc2
            && self.visible_error(candidates[best])? > HOPELESS * tolerance.max(1.0);
        Ok((!is_hopeless).then_some(candidates[low]))
    }

    fn visible_error(&self, encoding: Encoding) -> Result<f32> {
        let sample = self.sample(encoding.format);
        let source = sample.image();
        let mut decoded = encoding.round_trip(&source)?.as_chunks().0.to_vec();
        if matches!(encoding.sampling, Sampling::NormalRg | Sampling::NormalGa) {
            // A rebuilt z differs from the source's in length alone, which no shader minds.
            for (decoded, source) in decoded.iter_mut().zip(source.pixels()) {
                decoded[2] = source[2];
            }
        }
        let metric = match self.usage {
            ImageUse::Color => Metric::Blended,
            ImageUse::Opaque => Metric::Opaque,
            ImageUse::Data => Metric::Data,
        };
        Ok(metric.visible_error(&source, &Image::new(&decoded, source.width())))
    }

    /// Enough of the image to judge a format by. The slow encoders of phones' formats get less.
    fn sample(&self, format: PixelFormat) -> Sample {
        // Whole blocks both of the format and of the metric.
        let side = if format.block_size()[0] == 5 { 20 } else { 24 };
        let tiles =
            (self.source.width() as usize * self.source.height() as usize).div_ceil(24 * 24);
        let share = if self.target.family == GpuFamily::Bc { 8 } else { 32 };
        let count = (tiles / share).clamp(512 / share, 4096 / share).min(tiles);
        Sample::of(&top_levels(self.source).collect::<Vec<_>>(), [side; 2], count)
    }

    /// Optimises the size only so far that the colour's error stays near plain BC1's, or below it.
    fn no_worse_than_bc1(&self, chosen: Encoding) -> Result<(Bitmap, SquaredError)> {
        use PixelFormat::{Bc1, Bc3, Bc7};
        let (source, max_loss) = (self.source, self.target.quality.max_loss());
        if chosen.format != Bc1 {
            let mut plain = SquaredError::default();
            for image in top_levels(source) {
                plain += bc1::plain_error(&image);
            }
            let bc7 = Some(Encoding::new(Bc7)).filter(|&bc7| bc7 != chosen);
            for encoding in [chosen].into_iter().chain(bc7) {
                for lambda in [self.lambda(encoding), self.lambda(encoding) / 8.0] {
                    let (blocks, error) = encoding.compress(source, lambda, None)?;
                    if error.psnr(3) >= plain.psnr(3) - max_loss {
                        return Ok((blocks, error));
                    }
                }
            }
        }
        // BC3 has BC1's colour, which is the best for a plain tint or for what was once stored in it.
        let encoding = Encoding::new(if self.needs_alpha() { Bc3 } else { Bc1 });
        encoding.compress(source, self.lambda(encoding), Some(max_loss))
    }
}
