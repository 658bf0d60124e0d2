//! What an image is for, which decides how its mip levels are made and how it is compressed.

#[cfg(feature = "cook")]
mod content;
#[cfg(feature = "cook")]
mod tiles;

use std::fmt;

#[cfg(feature = "cook")]
pub(crate) use content::Content;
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

impl ImageRole {
    /// Whether its pixels are numbers, which no colour curve applies to.
    pub fn is_data(self) -> bool {
        matches!(self, Self::Normal | Self::OneChannel | Self::Packed)
    }

    /// Whether an image that is used like this can have it.
    #[cfg(feature = "texture")]
    pub(crate) fn suits(self, usage: crate::ImageUse) -> bool {
        match self {
            Self::Cutout => usage != crate::ImageUse::Opaque,
            _ => usage == crate::ImageUse::Data || !self.is_data(),
        }
    }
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
