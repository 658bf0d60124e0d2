//! What is known of a bitmap besides its pixels, and which of its levels are valid for each use of it.
//!
//! Shrinking, generating mip levels and some block formats give other values for colour than for
//! data. A bitmap records which uses its levels were made for, so that none is taken for another.

use std::fmt;

use crate::{ColorSpace, ImageRole, Sampling};

/// In `valid_levels`: every level, however many there are.
pub(super) const ALL_LEVELS: u8 = u8::MAX;

/// What an image's channels mean, which decides how its pixels are averaged.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum ImageUse {
    /// Colour, and alpha that says how much of each pixel is there.
    Color,
    /// Colour that shows whatever its alpha is.
    Opaque,
    /// Four independent numbers.
    Data,
}

impl ImageUse {
    #[cfg(feature = "texture")]
    pub(crate) const ALL: [Self; 3] = [Self::Color, Self::Opaque, Self::Data];

    /// The flag of a bitmap's key that asks for pixels made for this use.
    pub fn flag(self) -> &'static str {
        match self {
            Self::Color => "Srgb",
            Self::Opaque => "Opaque",
            Self::Data => "Linear",
        }
    }

    /// How pixels of this format are read for this use.
    #[cfg(feature = "texture")]
    pub(crate) fn color_space(self, format: crate::PixelFormat) -> ColorSpace {
        if self != Self::Data && format.can_be_srgb() {
            ColorSpace::Srgb
        } else {
            ColorSpace::Linear
        }
    }

    /// The rule that has a build cook the bitmap called `name` for this use.
    pub(crate) fn remedy(self, name: &str) -> &'static str {
        match self {
            _ if name.contains("#image") => "give its file a rule with cook = false",
            Self::Color => {
                "give it a rule with color_space = \"linear\" if it is data, and otherwise with \
                 also_cook = [\"{Srgb}\"]"
            }
            Self::Opaque => "give it a rule with also_cook = [\"{Opaque}\"]",
            Self::Data => {
                "give it a rule with color_space = \"linear\" or, if it is used as colour too, \
                 with also_cook = [\"{Linear}\"]"
            }
        }
    }
}

impl fmt::Display for ImageUse {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Color => "colour",
            Self::Opaque => "opaque colour",
            Self::Data => "data",
        })
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Metadata {
    pub(crate) original_size: [u32; 2],
    pub(crate) color_space: Option<ColorSpace>,
    /// The orientation that has been applied, from 1 to 8.
    pub(crate) exif_orientation: u8,
    /// Whether the file says that it is to have no mip levels.
    pub(crate) is_single_level: bool,
    /// Whether the file says that its fourth channel is not transparency.
    pub(crate) is_alpha_data: bool,
    /// For each [`ImageUse`], how many of the levels, from the largest, are right for it.
    pub(crate) valid_levels: [u8; 3],
    /// What automatic compression has cooked it for.
    pub(crate) role: Option<ImageRole>,
    pub(crate) sampling: Sampling,
    /// In dB, if this build has compressed it. It is for the report, and is not stored.
    #[cfg(feature = "cook")]
    pub(crate) psnr: Option<f32>,
    /// What this build takes it for, whatever its compression. It is not stored.
    #[cfg(feature = "cook")]
    pub(crate) reported_role: Option<ImageRole>,
    /// What its role is guessed from, in place of its own pixels: those before this load shrank it,
    /// or another layer's. It is not stored.
    #[cfg(feature = "cook")]
    pub(crate) content: Option<crate::role::Content>,
    /// The smallest blocks of ASTC that the other layers of its texture need. It is not stored.
    #[cfg(feature = "cook")]
    pub(crate) format_of_other_layers: Option<crate::PixelFormat>,
    /// What this load shrank it for. It is not stored.
    #[cfg(feature = "texture")]
    pub(crate) shrunk_for: Option<crate::texture::Purpose>,
}

impl Metadata {
    pub(crate) fn new(original_size: [u32; 2]) -> Self {
        Self {
            original_size,
            color_space: None,
            exif_orientation: 1,
            is_single_level: false,
            is_alpha_data: false,
            valid_levels: [ALL_LEVELS; 3],
            role: None,
            sampling: Sampling::Direct,
            #[cfg(feature = "cook")]
            psnr: None,
            #[cfg(feature = "cook")]
            reported_role: None,
            #[cfg(feature = "cook")]
            content: None,
            #[cfg(feature = "cook")]
            format_of_other_layers: None,
            #[cfg(feature = "texture")]
            shrunk_for: None,
        }
    }

    pub(crate) fn valid_levels(&self, usage: ImageUse) -> u32 {
        self.valid_levels[usage as usize].into()
    }

    /// For a bitmap that has lost its `count` largest levels.
    pub(crate) fn skip_levels(&mut self, count: u32) {
        for valid in self.valid_levels.iter_mut().filter(|valid| **valid != ALL_LEVELS) {
            *valid = valid.saturating_sub(count as u8);
        }
    }
}
