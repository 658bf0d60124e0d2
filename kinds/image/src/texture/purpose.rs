//! What an image's pixels are for, from the flags that ask for it, its settings and its file.
//!
//! Loading, shrinking and cooking all go by this, so that they agree.

use sutler_core::settings::FileSettings;
use sutler_core::{Context, Error, ErrorKind, Key, Kind, Result, SettingChoice, import_settings};

use crate::bitmap::Metadata;
use crate::settings::{AtlasSettings, Filter, MipFilter, TextureSettings, Wrap};
use crate::{Bitmap, ColorSpace, ImageRole, ImageUse, Sprite};

const DEFAULT_CUTOFF: f32 = 0.5;

import_settings! {
    /// The settings that make an image a sprite.
    pub(crate) struct SpriteSettings {
        /// The atlas that the image is a sprite of.
        atlas: Option<String> = AtlasSettings::ATLAS,
        /// The kind that the file is taken for.
        kind: Option<String> = FileSettings::KIND,
    }
}

impl SpriteSettings {
    /// A sprite is interface art, unless a rule gives it another role.
    pub(crate) fn apply(&self, settings: TextureSettings) -> TextureSettings {
        let is_sprite = self.atlas.is_some() || self.kind.as_deref() == Some(Sprite::NAME);
        TextureSettings {
            role: settings.role.or(is_sprite.then_some(ImageRole::Interface)),
            ..settings
        }
    }
}

/// The settings of the image that is loading.
pub(super) fn settings_of_load(context: &mut Context<'_>) -> TextureSettings {
    let settings: TextureSettings = context.settings();
    // With a box filter, a sprite has the pixels of any other image.
    if settings.mip_filter != Some(MipFilter::Kaiser) {
        return settings;
    }
    context.settings::<SpriteSettings>().apply(settings)
}

/// Those of a texture's flags that can bear on its pixels.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct PixelFlags {
    pub(crate) color_space: Option<ColorSpace>,
    pub(crate) opaque: bool,
    /// A cutoff alone makes this a cut-out.
    pub(crate) role: Option<ImageRole>,
    pub(crate) cutoff: Option<f32>,
    pub(crate) filter: Option<Filter>,
    pub(crate) wrap: Option<Wrap>,
}

/// All that decides how an image's pixels are averaged.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Purpose {
    pub(crate) usage: ImageUse,
    /// None if nothing says.
    pub(crate) role: Option<ImageRole>,
    /// The least alpha that is drawn, if coverage is to be kept.
    pub(crate) cutoff: Option<u8>,
    pub(crate) wrap: Wrap,
    mip_filter: MipFilter,
}

impl PixelFlags {
    /// Those of the asset that is loading.
    pub(crate) fn of_load(context: &Context<'_>) -> Result<Self> {
        Self::read(|name| context.flag(name), |name| context.switch(name))
    }

    /// Those of any descriptor. A malformed flag, which fails its own load, leaves none.
    #[cfg(feature = "cook")]
    pub(crate) fn of_descriptor(text: &str) -> Self {
        use sutler_core::descriptor::{flag, has_switch};
        let switch = |name: &str| Ok(flag(text, name).map(|_| has_switch(text, name)));
        Self::read(|name| flag(text, name), switch).unwrap_or_default()
    }

    fn read<'a>(
        flag: impl Fn(&str) -> Option<&'a str>,
        switch: impl Fn(&str) -> Result<Option<bool>>,
    ) -> Result<Self> {
        let color_space = match (switch("Linear")?, switch("Srgb")?) {
            (Some(linear), Some(srgb)) if linear == srgb => {
                return Err(bad_flag("a texture is either Linear or Srgb".into()));
            }
            (Some(true), _) | (_, Some(false)) => Some(ColorSpace::Linear),
            (Some(false), _) | (_, Some(true)) => Some(ColorSpace::Srgb),
            (None, None) => None,
        };
        let cutoff = |text: &str| {
            let cause = || format!("Cutoff is a number from 0 to 1, and not \"{text}\"");
            text.parse().ok().filter(|it| (0.0..=1.0).contains(it)).ok_or_else(|| bad_flag(cause()))
        };
        let cutoff: Option<f32> = flag("Cutoff").map(cutoff).transpose()?;
        Ok(Self {
            color_space,
            opaque: switch("Opaque")?.unwrap_or_default(),
            role: choice("Role", &flag)?.or(cutoff.map(|_| ImageRole::Cutout)),
            cutoff,
            filter: choice("Filter", &flag)?,
            wrap: choice("Wrap", &flag)?,
        })
    }

    /// For the flags of a bitmap's key, where `Opaque` [names a use](ImageUse::flag) by itself.
    pub(crate) fn on_bitmap(self) -> Self {
        Self { color_space: self.color_space.or(self.opaque.then_some(ColorSpace::Srgb)), ..self }
    }

    /// `key` with these flags.
    pub(crate) fn add_to(self, key: Key<Bitmap>) -> Key<Bitmap> {
        let cutoff = self.cutoff.map(|cutoff| cutoff.to_string());
        let flags = [
            ("Linear", (self.color_space == Some(ColorSpace::Linear)).then_some("")),
            ("Srgb", (self.color_space == Some(ColorSpace::Srgb)).then_some("")),
            ("Opaque", self.opaque.then_some("")),
            ("Role", self.role.map(word_for)),
            ("Cutoff", cutoff.as_deref()),
            ("Filter", self.filter.map(word_for)),
            ("Wrap", self.wrap.map(word_for)),
        ];
        let given = flags.into_iter().filter_map(|(name, value)| Some((name, value?)));
        given.fold(key, |key, (name, value)| key.with_flag(name, value))
    }

    /// What they ask of an image that has these settings.
    pub(crate) fn purpose(self, settings: &TextureSettings, image: &Metadata) -> Purpose {
        use ImageRole::{Color, Cutout, Interface};
        let usage = self.usage(settings, image);
        let suits = |role: &ImageRole| role.suits(usage);
        // A build has weighed the setting against the uses. It may only have guessed at a cut-out,
        // and the alpha of data must not be rescaled on a guess.
        let is_cooked_as_color = matches!(image.role, Some(Color | Cutout));
        let cooked = image.role.filter(|_| !(is_cooked_as_color && usage == ImageUse::Data));
        let own = cooked.filter(suits).or(settings.role.filter(suits));
        let role = match (self.role.filter(suits), own) {
            (Some(Color), Some(Cutout)) | (None, _) => own,
            (asked, _) => asked,
        };
        let cutoff = self.cutoff.or(settings.cutoff).unwrap_or(DEFAULT_CUTOFF);
        let keeps_coverage = role == Some(Cutout) || self.cutoff.is_some() && suits(&Cutout);
        let is_pixel_art = self.filter.or(settings.filter) == Some(Filter::Pixel);
        let is_interface = own.map_or(is_pixel_art, |own| own == Interface);
        Purpose {
            usage,
            role: match role {
                None | Some(Color | Cutout) if is_interface => Some(Interface),
                _ => role,
            },
            // The allowance brings a byte back as itself from a float.
            cutoff: keeps_coverage.then(|| (cutoff * 255.0 - 0.001).ceil() as u8),
            wrap: self.wrap.or(settings.wrap).unwrap_or_default(),
            // A pack does not record a built-in profile, so its folder must not go by that either.
            mip_filter: settings.mip_filter.filter(|_| image.role.is_none()).unwrap_or_default(),
        }
    }

    /// The alpha of an image that is marked linear is likely a height or a roughness, which must not
    /// tint the other channels.
    fn usage(self, settings: &TextureSettings, image: &Metadata) -> ImageUse {
        let is_data_unless_asked = match image.role {
            Some(ImageRole::Normal) => true,
            Some(ImageRole::Color | ImageRole::Cutout) => false,
            _ => settings.role.is_some_and(ImageRole::is_data),
        };
        let linear_if = |is_data: bool| is_data.then_some(ColorSpace::Linear);
        let color_space = (self.color_space)
            .or(linear_if(self.role.is_some_and(ImageRole::is_data)))
            .or(settings.color_space)
            .or(linear_if(is_data_unless_asked && self.role.is_none() && !self.opaque))
            .or(image.color_space);
        if color_space == Some(ColorSpace::Linear) {
            ImageUse::Data
        } else if self.opaque || image.is_alpha_data {
            ImageUse::Opaque
        } else {
            ImageUse::Color
        }
    }
}

impl Purpose {
    /// That of an image with no flags and no settings.
    pub(crate) fn of(image: &Metadata) -> Self {
        PixelFlags::default().purpose(&TextureSettings::UNSET, image)
    }

    /// The flags of a bitmap's key that ask for this.
    pub(crate) fn flags(self) -> PixelFlags {
        let is_data = self.usage == ImageUse::Data;
        PixelFlags {
            color_space: Some(if is_data { ColorSpace::Linear } else { ColorSpace::Srgb }),
            opaque: self.usage == ImageUse::Opaque,
            role: self.role,
            cutoff: self.cutoff.map(|cutoff| f32::from(cutoff) / 255.0),
            filter: None,
            wrap: Some(self.wrap),
        }
    }

    pub(crate) fn is_normal(self) -> bool {
        self.role == Some(ImageRole::Normal)
    }

    /// What the Kaiser filter reads past the edges, or none for a box filter. That suits interface
    /// and pixel art, whose edges lie between their pixels.
    pub(crate) fn kaiser_wrap(self) -> Option<Wrap> {
        let is_interface = self.role == Some(ImageRole::Interface);
        (self.mip_filter == MipFilter::Kaiser && !is_interface).then_some(self.wrap)
    }

    /// Whether the two give the same pixels, if their uses do.
    pub(crate) fn filters_like(self, other: Self) -> bool {
        let outline = |it: Self| (it.is_normal(), it.cutoff, it.kaiser_wrap());
        outline(self) == outline(other)
    }
}

fn choice<'a, T: SettingChoice>(
    name: &str,
    flag: impl Fn(&str) -> Option<&'a str>,
) -> Result<Option<T>> {
    let Some(word) = flag(name) else { return Ok(None) };
    if let Some(&(_, value)) = T::CHOICES.iter().find(|(own, _)| own.eq_ignore_ascii_case(word)) {
        return Ok(Some(value));
    }
    let words: Vec<_> = T::CHOICES.iter().map(|&(own, _)| own).collect();
    Err(bad_flag(format!("{name} is one of {}, and not \"{word}\"", words.join(", "))))
}

fn word_for<T: SettingChoice + PartialEq>(value: T) -> &'static str {
    T::CHOICES.iter().find(|(_, own)| *own == value).expect("every value has a word").0
}

fn bad_flag(cause: String) -> Error {
    Error::new(ErrorKind::BadDescriptor, cause)
}
