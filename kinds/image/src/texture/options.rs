//! What a texture's flags and import settings ask for.

use sutler_core::vfs::Path;
use sutler_core::{Context, Key, Result};

use super::Filter;
use super::purpose::{PixelFlags, Purpose, settings_of_load};
use crate::bitmap::{LEVEL_FLAGS, Metadata};
use crate::settings::{Mips, TextureSettings};
use crate::{ImageUse, Texture};

/// The flags that are the texture's own, and so are not passed on to its bitmaps.
const OWN_FLAGS: &[&str] = &[
    "Array", "Cube", "Cutoff", "Filter", "Linear", "NoExif", "NoMips", "Opaque", "Path", "Role",
    "Srgb", "Wrap",
];

pub(crate) struct Options {
    pub(super) array: bool,
    pub(super) cube: bool,
    /// None where the file decides.
    pub(super) no_mips: Option<bool>,
    pub(super) no_exif: bool,
    pub(super) filter: Filter,
    flags: PixelFlags,
    settings: TextureSettings,
}

pub(crate) fn is_aseprite(path: &Path) -> bool {
    path.extension()
        .is_some_and(|own| ["ase", "aseprite"].iter().any(|end| own.eq_ignore_ascii_case(end)))
}

impl Options {
    /// Call this once the bitmaps are consumed, so that the settings are their file's.
    pub(crate) fn from_flags(context: &mut Context<'_>) -> Result<Self> {
        let flags = PixelFlags::of_load(context)?;
        let settings = settings_of_load(context);
        let is_on = |name| context.switch(name).map(Option::unwrap_or_default);
        let default_filter =
            if context.source().is_some_and(is_aseprite) { Filter::Pixel } else { Filter::Smooth };
        Ok(Self {
            array: is_on("Array")?,
            cube: is_on("Cube")?,
            no_mips: context.switch("NoMips")?.or(settings.mips.map(|mips| mips == Mips::None)),
            no_exif: is_on("NoExif")?,
            filter: flags.filter.or(settings.filter).unwrap_or(default_filter),
            flags,
            settings,
        })
    }

    /// The key of an atlas's page, to be read as a sprite with this metadata would be, unless the
    /// page has other pixels than that needs. It has no mip levels, in which neighbours would run
    /// together.
    pub(crate) fn page_key(&self, page: &Path, sprite: &Metadata) -> Option<Key<Texture>> {
        let usage = self.purpose(sprite).usage;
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
        OWN_FLAGS.iter().chain(LEVEL_FLAGS).any(|own| own.eq_ignore_ascii_case(name))
    }

    pub(super) fn purpose(&self, image: &Metadata) -> Purpose {
        self.flags.purpose(&self.settings, image)
    }
}
