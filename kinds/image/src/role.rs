//! What an image is for, which decides how its mip levels are made and how it is compressed.

use std::fmt;

use sutler_core::SettingChoice;

/// What an image is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
#[non_exhaustive]
pub enum ImageRole {
    /// Colour, which may be blended by its alpha.
    Color,
    /// Colour that is drawn only where its alpha reaches a cutoff, such as foliage.
    Cutout,
    /// Directions. Its alpha may hold other data, such as a height.
    Normal,
    /// One number a pixel, such as a roughness.
    OneChannel,
    /// Several independent numbers a pixel.
    Packed,
    /// Light that can be brighter than white.
    Hdr,
    /// Interface or pixel art, whose every pixel shows.
    Interface,
}

impl SettingChoice for ImageRole {
    const CHOICES: &[(&str, Self)] = &[
        ("color", Self::Color),
        ("cutout", Self::Cutout),
        ("normal", Self::Normal),
        ("one_channel", Self::OneChannel),
        ("packed", Self::Packed),
        ("hdr", Self::Hdr),
        ("interface", Self::Interface),
    ];
}

/// As the setting `role` spells it.
impl fmt::Display for ImageRole {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(Self::CHOICES[*self as usize].0)
    }
}
