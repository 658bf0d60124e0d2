//! Guesses an image's role from its pixels.

use sutler_blocks::{Image, Sample};

use super::ImageRole::{self, *};
use super::tiles::{SIDE, Tiles};
use crate::channels::Channels;
use crate::{Bitmap, ImageUse, PixelFormat};

/// The most tiles that stand for an image.
const TILES: usize = 128;
/// An image with fewer pixels than an icon of this side is taken for interface art. So is one with
/// as many, if it has alpha.
const ICON_SIDE: u64 = 64;
/// An image with more pixels than this needs more evidence to be taken for pixel art.
const LARGE_AREA: u64 = 256 * 256;
/// Blocks are decoded at a level with no more pixels than this, if there is one.
const MAX_DECODED: u64 = 256 * 256;

/// What an image looks like.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Content {
    as_color: ImageRole,
    as_data: ImageRole,
    has_one_channel: bool,
}

impl Content {
    /// Goes by the format where that tells, and otherwise by the pixels.
    pub(crate) fn of(bitmap: &Bitmap) -> Self {
        let format = bitmap.format();
        match format.info().channels {
            1 => Self::always(OneChannel),
            2 if format.is_compressed() => Self::always(Normal),
            2 => Self::always(Packed),
            // The float formats with no alpha are made for light.
            3 if format.is_float() => Self::always(Hdr),
            _ if format.is_float() => Self::always(role_of_floats(bitmap)),
            _ => Self::of_sample(bitmap),
        }
    }

    /// What a bitmap's role is guessed from.
    pub(crate) fn for_role_of(bitmap: &Bitmap) -> Self {
        bitmap.metadata.content.unwrap_or_else(|| Self::of(bitmap))
    }

    /// Its role when it is used like this.
    pub(crate) fn role_as(self, usage: ImageUse) -> ImageRole {
        match (usage, self.as_color) {
            (ImageUse::Data, _) => self.as_data,
            (ImageUse::Opaque, Cutout) => Color,
            (_, role) => role,
        }
    }

    pub(crate) fn is_light(self) -> bool {
        self.as_color == Hdr
    }

    pub(crate) fn is_normal_map(self) -> bool {
        self.as_data == Normal
    }

    pub(crate) fn has_one_channel(self) -> bool {
        self.has_one_channel
    }

    fn always(role: ImageRole) -> Self {
        Self { as_color: role, as_data: role, has_one_channel: role == OneChannel }
    }

    /// Looks at the first layer.
    fn of_sample(bitmap: &Bitmap) -> Self {
        let area = |width: u32, height: u32| u64::from(width) * u64::from(height);
        let is_quick = |level: &u32| {
            !bitmap.format().is_compressed()
                || area(bitmap.width() >> level, bitmap.height() >> level) <= MAX_DECODED
        };
        let level = (0..bitmap.levels()).find(is_quick).unwrap_or(bitmap.levels() - 1);
        let surface = bitmap.surface(level, 0).expect("it has that level");
        let rgba = surface.to_rgba8();
        let image = Image::new(rgba.as_chunks().0, surface.width() as usize);
        let count = image.pixels().len().div_ceil(SIDE * SIDE / 2).min(TILES);
        let sample = Sample::of(&[image], [SIDE; 2], count);
        let (tiles, channels) =
            (Tiles(sample.image().pixels()), Channels::of_images([sample.image()]));

        let (area, is_opaque) = (area(bitmap.width(), bitmap.height()), channels.is_opaque);
        let is_tiny = area < ICON_SIDE * ICON_SIDE;
        let is_icon = is_tiny || area == ICON_SIDE * ICON_SIDE && !is_opaque;
        let has_one_channel = is_opaque && channels.is_single();
        let is_large = area > LARGE_AREA;
        // A large image in a few levels of one channel is more often a mask or a height map.
        let is_mask = is_large && (has_one_channel || is_opaque && tiles.varies_in_one_channel());
        let is_exact = !is_mask && tiles.is_pixel_art(is_large)
            || tiles.is_distance_field(is_opaque)
            || is_opaque && is_color_table(bitmap);
        let as_color = match tiles.is_cutout() {
            true if !is_tiny && tiles.has_thin_shapes() => Cutout,
            _ if is_icon || is_exact => Interface,
            true => Cutout,
            false => Color,
        };
        let as_data = if area >= (SIDE * SIDE) as u64 && tiles.is_normal_map() {
            Normal
        } else if bitmap.format() == PixelFormat::Rgba8 && (is_tiny || is_exact) {
            Interface
        } else if has_one_channel {
            OneChannel
        } else {
            Packed
        };
        Self { as_color, as_data, has_one_channel }
    }
}

/// Whether it has the shape of a table for colour grading: the slices of a cube, side by side.
fn is_color_table(bitmap: &Bitmap) -> bool {
    let (width, height) = (bitmap.width(), bitmap.height());
    let side = width.min(height);
    (16..=65).contains(&side) && width.max(height) == side * side
}

/// Light has colour, is never far below zero, and is somewhere brighter than white. Every pixel is
/// read, as a sun may cover only a few.
fn role_of_floats(bitmap: &Bitmap) -> ImageRole {
    let (mut lowest, mut highest, mut is_grey) = (0.0_f32, 0.0_f32, true);
    for surface in bitmap.surfaces().filter(|surface| surface.level() == 0) {
        let read = surface.read_rows(|row| {
            for &[r, g, b, _] in &*row {
                (lowest, highest) = (lowest.min(r).min(g).min(b), highest.max(r).max(g).max(b));
                is_grey &= r == g && g == b;
            }
        });
        if read.is_err() {
            return Hdr;
        }
    }
    match is_grey {
        true => OneChannel,
        false if highest > 1.0 && lowest > -0.01 => Hdr,
        false => Packed,
    }
}
