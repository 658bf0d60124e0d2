//! What a texture's flags and import settings ask for.

use sutler_core::vfs::Path;
use sutler_core::{Context, Error, ErrorKind, Key, Setting, SettingChoice};

use super::{Filter, Wrap};
use crate::bitmap::Metadata;
use crate::settings::{Mips, TextureSettings};
use crate::{ColorSpace, ImageUse, Texture};

/// The flags that are the texture's own, and so are not passed on to its bitmaps.
const OWN_FLAGS: [&str; 10] =
    ["Array", "Cube", "Filter", "Linear", "NoExif", "NoMips", "Opaque", "Path", "Srgb", "Wrap"];

#[derive(Default)]
pub(crate) struct Options {
    pub(super) array: bool,
    pub(super) cube: bool,
    /// None where the file decides.
    pub(super) no_mips: Option<bool>,
    pub(super) no_exif: bool,
    opaque: bool,
    pub(super) filter: Filter,
    pub(super) wrap: Wrap,
    color_space: Option<ColorSpace>,
}

pub(super) fn is_aseprite(path: &Path) -> bool {
    path.extension()
        .is_some_and(|own| ["ase", "aseprite"].iter().any(|end| own.eq_ignore_ascii_case(end)))
}

/// What a flag says or, with none, the setting.
fn flag_or_setting<T: SettingChoice>(
    context: &mut Context<'_>,
    flag: &str,
    setting: Setting<Option<T>>,
) -> Result<Option<T>, Error> {
    let Some(word) = context.flag(flag) else { return Ok(context.setting_value(setting)) };
    if let Some(&(_, value)) = T::CHOICES.iter().find(|(own, _)| own.eq_ignore_ascii_case(word)) {
        return Ok(Some(value));
    }
    let words: Vec<_> = T::CHOICES.iter().map(|&(own, _)| own).collect();
    let cause = format!("{flag} is one of {}, and not \"{word}\"", words.join(", "));
    Err(Error::new(ErrorKind::BadDescriptor, cause))
}

impl Options {
    /// With only what decides how pixels are averaged.
    #[cfg(feature = "cook")]
    pub(crate) fn for_pixels(color_space: Option<ColorSpace>, opaque: bool) -> Self {
        Self { color_space, opaque, ..Self::default() }
    }

    /// With only the colour space.
    pub(super) fn of_settings(context: &mut Context<'_>) -> Self {
        Self { color_space: context.setting_value(TextureSettings::COLOR_SPACE), ..Self::default() }
    }

    /// Call this once the bitmaps are consumed, so that the settings are their file's.
    pub(crate) fn from_flags(context: &mut Context<'_>) -> Result<Self, Error> {
        let color_space = match (context.switch("Linear")?, context.switch("Srgb")?) {
            (Some(linear), Some(srgb)) if linear == srgb => {
                let cause = "a texture is either Linear or Srgb";
                return Err(Error::new(ErrorKind::BadDescriptor, cause));
            }
            (Some(true), _) | (_, Some(false)) => Some(ColorSpace::Linear),
            (Some(false), _) | (_, Some(true)) => Some(ColorSpace::Srgb),
            (None, None) => None,
        };
        let is_on = |name| context.switch(name).map(Option::unwrap_or_default);
        let (array, cube, no_mips) = (is_on("Array")?, is_on("Cube")?, context.switch("NoMips")?);
        let (no_exif, opaque) = (is_on("NoExif")?, is_on("Opaque")?);
        let default_filter =
            if context.source().is_some_and(is_aseprite) { Filter::Pixel } else { Filter::Smooth };
        Ok(Self {
            array,
            cube,
            no_mips: no_mips
                .or_else(|| Some(context.setting_value(TextureSettings::MIPS)? == Mips::None)),
            no_exif,
            opaque,
            filter: flag_or_setting(context, "Filter", TextureSettings::FILTER)?
                .unwrap_or(default_filter),
            wrap: flag_or_setting(context, "Wrap", TextureSettings::WRAP)?.unwrap_or_default(),
            color_space: color_space.or_else(|| Self::of_settings(context).color_space),
        })
    }

    /// The key of an atlas's page, to be read as a sprite with this metadata would be, unless the
    /// page has other pixels than that needs. It has no mip levels, in which neighbours would run
    /// together.
    pub(crate) fn page_key(&self, page: &Path, sprite: &Metadata) -> Option<Key<Texture>> {
        let usage = self.use_of(sprite);
        if sprite.valid_levels(usage) == 0 || self.no_exif {
            return None;
        }
        let key = Key::from(page.as_str())
            .with_flag("NoMips", "")
            .with_flag(if usage == ImageUse::Data { "Linear" } else { "Srgb" }, "")
            .with_flag("Filter", if self.filter == Filter::Pixel { "pixel" } else { "smooth" });
        Some(key)
    }

    pub(super) fn owns_flag(name: &str) -> bool {
        OWN_FLAGS.iter().any(|own| own.eq_ignore_ascii_case(name))
    }

    /// The alpha of an image that is marked linear is likely a height or a roughness, which must not
    /// tint the other channels.
    pub(crate) fn use_of(&self, image: &Metadata) -> ImageUse {
        if self.color_space.or(image.color_space) == Some(ColorSpace::Linear) {
            ImageUse::Data
        } else if self.opaque || image.is_alpha_data {
            ImageUse::Opaque
        } else {
            ImageUse::Color
        }
    }
}
