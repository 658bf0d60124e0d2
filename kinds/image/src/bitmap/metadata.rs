//! What is known of a bitmap besides its pixels, and which of its levels suit each use of it.
//!
//! Shrinking, generating mip levels and some block formats give other values for colour than for
//! data. A bitmap records which uses its levels were made for, so that none is taken for another.

use std::fmt;

use sutler_core::{Error, ErrorKind};

use crate::{Bitmap, ColorSpace, PixelFormat};

/// As a count of levels.
const ALL_LEVELS: u8 = u8::MAX;

/// What an image's channels mean, which decides how its pixels are averaged.
#[doc(hidden)]
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum ImageUse {
    /// Colour, and alpha that says how much of each pixel is there.
    Color,
    /// Colour that shows whatever its alpha is.
    Opaque,
    /// Four independent numbers.
    Data,
}

impl ImageUse {
    /// In the order of their numbers.
    pub const ALL: [Self; 3] = [Self::Color, Self::Opaque, Self::Data];

    /// The flag of a bitmap's key that asks for pixels made for this use.
    pub fn flag(self) -> &'static str {
        match self {
            Self::Color => "Srgb",
            Self::Opaque => "Opaque",
            Self::Data => "Linear",
        }
    }

    /// How pixels of this format are read for this use.
    pub(crate) fn color_space(self, format: PixelFormat) -> ColorSpace {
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

#[derive(Clone, Copy, Debug)]
pub(crate) struct Metadata {
    pub(crate) original_size: [u32; 2],
    pub(crate) color_space: Option<ColorSpace>,
    /// The one that has been applied, from 1 to 8.
    pub(crate) exif_orientation: u8,
    /// Whether the file says that it is to have no mip levels.
    pub(crate) is_single_level: bool,
    /// Whether the file says that its fourth channel is not transparency.
    pub(crate) is_alpha_data: bool,
    /// For each [`ImageUse`], how many of the levels, from the largest, are right for it.
    pub(crate) valid_levels: [u8; 3],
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

/// For builds and engine adapters.
#[doc(hidden)]
impl Bitmap {
    /// Whether every level has the values that its source would give for this use.
    pub fn suits(&self, usage: ImageUse) -> bool {
        self.metadata.valid_levels(usage) >= self.levels()
    }

    /// Whether a texture can have the right values for this use without decompressing it.
    pub fn serves(&self, usage: ImageUse) -> bool {
        self.suits(usage) || self.metadata.valid_levels(usage) > 0 && !self.format.is_compressed()
    }

    /// Records that its levels from `first_level` on were averaged from `source` for one use.
    #[must_use]
    pub fn averaged_for(mut self, usage: ImageUse, source: &Self, first_level: u32) -> Self {
        let has_uniform_alpha = source.uniform_alpha().is_some();
        let curve = |usage: ImageUse| usage.color_space(source.format);
        let is_weighted = |usage| usage == ImageUse::Color && !has_uniform_alpha;
        for other in ImageUse::ALL {
            if curve(other) != curve(usage) || is_weighted(other) != is_weighted(usage) {
                let valid = &mut self.metadata.valid_levels[other as usize];
                *valid = (first_level as u8).min(*valid);
            }
        }
        self
    }

    /// Records that none of its levels is right for any other use than these.
    #[must_use]
    pub fn only_for(mut self, usages: &[ImageUse]) -> Self {
        for other in ImageUse::ALL.into_iter().filter(|other| !usages.contains(other)) {
            self.metadata.valid_levels[other as usize] = 0;
        }
        self
    }

    /// Leaves out the levels that were made for another use.
    ///
    /// # Errors
    ///
    /// If even the largest was. The error names the bitmap as `name`, and gives the rule to add.
    pub fn levels_for(&self, usage: ImageUse, name: &str) -> Result<Self, Error> {
        let levels = self.metadata.valid_levels(usage).min(self.levels());
        if levels == 0 {
            let cause = format!("it is loaded as {usage}, and was cooked only for another use");
            let error = Error::new(ErrorKind::CookedOnly, cause);
            return Err(error.with_remedy(usage.remedy(name)).in_file(name));
        }
        let kept = self.surfaces().filter(|surface| surface.level() < levels);
        let surfaces = kept.map(|surface| surface.pixels().clone()).collect();
        let mut metadata = self.metadata;
        for valid in metadata.valid_levels.iter_mut().filter(|valid| u32::from(**valid) >= levels) {
            *valid = ALL_LEVELS;
        }
        Ok(Self { surfaces, metadata, notes: None, ..*self })
    }
}
