//! Finds what a block format would destroy of an image, and the nearest format that would not.

use sutler_core::{CookContext, Error, ErrorKind};

use super::{Blocks, MAX_HALF};
use crate::{Bitmap, ImageUse, PixelFormat};

/// How far apart the channels of a grey pixel can be after lossy coding.
const GREY_TOLERANCE: f32 = 2.5 / 255.0;

/// Why an image cannot have the format that its rule asks for.
pub(in crate::steps) struct Loss {
    cause: String,
    /// None if it must be stored losslessly.
    pub(in crate::steps) fallback: Option<Blocks>,
    remedy: Option<String>,
}

impl Loss {
    pub(in crate::steps) fn new(cause: impl Into<String>, fallback: Option<Blocks>) -> Self {
        Self { cause: cause.into(), fallback, remedy: None }
    }

    /// `ending` ends the message.
    pub(in crate::steps) fn report(
        &self,
        asked: Blocks,
        ending: &str,
        context: &mut CookContext<'_>,
    ) {
        let name = |blocks: Blocks| blocks.format.to_string().to_lowercase();
        let (stored, setting) = match self.fallback.map(name) {
            Some(name) => (format!("as {name}"), name),
            None => ("losslessly".to_owned(), "none".to_owned()),
        };
        let (cause, asked) = (&self.cause, name(asked));
        let message = format!("{cause}, so it is stored {stored} and not as {asked}{ending}");
        let first = self.remedy.as_ref().map(|first| format!("{first}, or ")).unwrap_or_default();
        let remedy = format!("{first}give it a rule with compression = \"{setting}\"");
        let warning = Error::new(ErrorKind::Unsupported, message).with_remedy(remedy);
        context.warn_as("left_lossless", warning);
    }
}

impl Blocks {
    /// Whether an image of this size is not a whole number of blocks.
    pub(in crate::steps) fn misfit(self, bitmap: &Bitmap) -> Option<Loss> {
        let (width, height) = (bitmap.width(), bitmap.height());
        if self.format.is_block_aligned(width, height) {
            return None;
        }
        let remedy = Some(match self.format.block_size() {
            [across, down] if across == down => format!("make its sides multiples of {across}"),
            [across, down] => format!("make its size a multiple of {across}×{down}"),
        });
        let cause = format!("it is {width}×{height}, which GPUs do not take in blocks");
        Some(Loss { remedy, ..Loss::new(cause, None) })
    }

    /// What this format cannot hold of an uncompressed bitmap that is used in this way.
    pub(in crate::steps) fn loss(self, bitmap: &Bitmap, usage: ImageUse) -> Option<Loss> {
        use PixelFormat::*;
        let is_light =
            matches!(bitmap.format(), Rgba16Float | Rgba32Float | Rg11b10Float | Rgb9e5Float);
        if bitmap.format() != Rgba8 && !(is_light && self.format == Bc6h) {
            let cause = format!("its {} pixels need more precision", bitmap.format());
            return Some(Loss::new(cause, None));
        }
        let as_bc7 = |cause| Some(Loss::new(cause, Some(Self::BC7).filter(|_| !is_light)));
        match self.format {
            Bc1 if is_opaque(bitmap) => None,
            Bc1 if !all(bitmap, |[.., alpha]| alpha == 0.0 || alpha == 1.0) => {
                Some(Loss::new("it has alpha between none and full", Some(Self::BC3)))
            }
            Bc1 if usage != ImageUse::Color => {
                let cause = format!("it is used as {usage}, which counts where alpha is zero too");
                Some(Loss::new(cause, Some(Self::BC3)))
            }
            Bc4 | Bc5 | Bc6h if !is_opaque(bitmap) => as_bc7("it has alpha"),
            Bc4 if !has_one_channel(bitmap) => as_bc7("its channels differ"),
            Bc5 if !all(bitmap, |[_, _, blue, _]| blue == 0.0) && !is_normal_map(bitmap) => {
                as_bc7("its blue is not that of a normal map, which could be rebuilt")
            }
            Bc4 | Bc5 if usage != ImageUse::Data => {
                let remedy = Some("give it color_space = \"linear\" if it is data".to_owned());
                Some(Loss { remedy, ..as_bc7("it is used as sRGB colour")? })
            }
            Bc6h if !all(bitmap, |texel| texel.iter().all(is_unsigned_half)) => {
                Some(Loss::new("it has values below 0 or above 65,504", None))
            }
            _ => None,
        }
    }

    /// The uses that still get the right values once a bitmap that has no [loss](Self::loss) is
    /// compressed for `usage`.
    pub(in crate::steps) fn uses_kept(
        self,
        bitmap: &Bitmap,
        usage: ImageUse,
    ) -> &'static [ImageUse] {
        let has_curve = bitmap.format() == PixelFormat::Rgba8;
        match self.format {
            // Transparent pixels become black.
            PixelFormat::Bc1 if !is_opaque(bitmap) => &[ImageUse::Color],
            PixelFormat::Bc4 | PixelFormat::Bc5 => &[ImageUse::Data],
            // Colour is stored without its curve.
            PixelFormat::Bc6h if has_curve && usage == ImageUse::Data => &[ImageUse::Data],
            PixelFormat::Bc6h if has_curve => &[ImageUse::Color, ImageUse::Opaque],
            _ => &ImageUse::ALL,
        }
    }
}

fn is_unsigned_half(value: &f32) -> bool {
    (0.0..=MAX_HALF).contains(value)
}

fn is_opaque(bitmap: &Bitmap) -> bool {
    all(bitmap, |[.., alpha]| alpha == 1.0)
}

/// Grey, or red alone.
fn has_one_channel(bitmap: &Bitmap) -> bool {
    all(bitmap, |[r, g, b, _]| (r - g).abs().max((r - b).abs()) < GREY_TOLERANCE)
        || all(bitmap, |[_, g, b, _]| g == 0.0 && b == 0.0)
}

/// Whether nearly every pixel is a unit vector that points out of the surface.
fn is_normal_map(bitmap: &Bitmap) -> bool {
    // The average of several directions is shorter than any of them.
    let is_shrunk = bitmap.original_size() != [bitmap.width(), bitmap.height()];
    let lengths = if is_shrunk { 0.4..1.2 } else { 0.8..1.2 };
    let is_normal = |[r, g, b, _]: [f32; 4]| {
        let [x, y, z] = [r, g, b].map(|value| value * 2.0 - 1.0);
        // Some tools leave blue full, for the shader to replace.
        if b == 1.0 {
            x.hypot(y) < 0.98
        } else {
            z > -0.1 && lengths.contains(&x.hypot(y).hypot(z))
        }
    };
    let pixels = u64::from(bitmap.width()) * u64::from(bitmap.height());
    let others = count(bitmap, 1, |texel| !is_normal(texel));
    others * 100 <= pixels * u64::from(bitmap.shape().layers())
}

fn all(bitmap: &Bitmap, test: impl Fn([f32; 4]) -> bool) -> bool {
    count(bitmap, bitmap.levels(), |texel| !test(texel)) == 0
}

/// Of the pixels in the largest `levels`.
fn count(bitmap: &Bitmap, levels: u32, test: impl Fn([f32; 4]) -> bool) -> u64 {
    let mut count = 0;
    for surface in bitmap.surfaces().filter(|surface| surface.level() < levels) {
        surface
            .read_rows(|row| count += row.iter().filter(|&&texel| test(texel)).count() as u64)
            .expect("uncompressed pixels can be read");
    }
    count
}
