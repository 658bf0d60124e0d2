//! The import settings of images, and the values that they take.

use std::fmt;

use sutler_core::{Setting, SettingChoice, import_settings};

pub use crate::family::GpuFamily;
use crate::{ColorSpace, ImageRole};

import_settings! {
    /// How an image is sampled as a texture. A descriptor's flags go before these.
    pub struct TextureSettings {
        /// What shows between the texture's pixels.
        pub filter as FILTER: Option<Filter> = Setting::choice("filter"),
        /// What shows past the texture's edge.
        pub wrap as WRAP: Option<Wrap> = Setting::choice("wrap"),
        /// How the colour is encoded, in place of what the file says.
        pub color_space as COLOR_SPACE: Option<ColorSpace> = Setting::choice("color_space"),
        /// Whether mip levels are made at load, stored by a build or left out.
        pub mips as MIPS: Option<Mips> = Setting::choice("mips"),
        /// How each mip level is made from the one above.
        pub mip_filter as MIP_FILTER: Option<MipFilter> = Setting::choice("mip_filter"),
        /// What the image is for, unless the assets that use it say.
        pub role as ROLE: Option<ImageRole> = Setting::choice("role"),
        /// The least alpha that is drawn of a cut-out, unless the assets that use it say.
        pub cutoff as CUTOFF: Option<f32> = Setting::decimal("cutoff", 0.0..=1.0),
    }

    /// How an image's pixels are stored.
    pub struct BitmapSettings {
        /// The image is halved until its longer side has at most this many pixels.
        pub max_size as MAX_SIZE: Option<u32> = Setting::integer("max_size", 1..=1 << 20),
        /// The block format that a build stores the image and its levels in.
        pub compression as COMPRESSION: Option<Compression> =
            Setting::choice("compression").for_build(),
        /// How closely compressed pixels follow their source, from 0 to 100, at a cost in size.
        pub quality as QUALITY: Option<u32> = Setting::integer("quality", 0..=100).for_build(),
        /// Whether automatic compression keeps to what WebGPU and Bevy take as it is.
        pub whole_blocks as WHOLE_BLOCKS: bool = Setting::switch("whole_blocks", false).for_build(),
        /// The families of block formats that automatic compression cooks for, the best first.
        pub gpu_formats as GPU_FORMATS: Option<Vec<GpuFamily>> =
            Setting::choices("gpu_formats").for_build(),
        /// The families of block formats that the player's GPU takes.
        pub device_formats as DEVICE_FORMATS: Option<Vec<GpuFamily>> =
            Setting::choices("device_formats").or_none(),
    }

    /// How images are gathered into atlases.
    pub struct AtlasSettings {
        /// The atlas that the image is a sprite of.
        pub atlas as ATLAS: Option<String> = Setting::identifier("atlas").selects_kind("sprite"),
        /// The longest side of an atlas's page, in pixels.
        pub atlas_size as ATLAS_SIZE: Option<u32> =
            Setting::integer("atlas_size", 64..=16384).for_project(),
    }
}

#[cfg(feature = "texture")]
impl TextureSettings {
    pub(crate) const UNSET: Self = Self {
        filter: None,
        wrap: None,
        color_space: None,
        mips: None,
        mip_filter: None,
        role: None,
        cutoff: None,
    };
}

/// What shows between a texture's pixels.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Filter {
    /// A blend of them.
    #[default]
    Smooth,
    /// The nearest, for pixel art.
    Pixel,
}

impl SettingChoice for Filter {
    const CHOICES: &[(&str, Self)] = &[("smooth", Self::Smooth), ("pixel", Self::Pixel)];
}

/// What shows past a texture's edge.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Wrap {
    /// The edge's pixels.
    #[default]
    Clamp,
    /// The texture again.
    Repeat,
    /// The texture again, every other time flipped.
    Mirror,
}

impl SettingChoice for Wrap {
    const CHOICES: &[(&str, Self)] =
        &[("clamp", Self::Clamp), ("repeat", Self::Repeat), ("mirror", Self::Mirror)];
}

impl SettingChoice for ColorSpace {
    const CHOICES: &[(&str, Self)] = &[("srgb", Self::Srgb), ("linear", Self::Linear)];
}

/// Where a texture's mip levels come from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Mips {
    /// They are made when it loads.
    Generate,
    /// A build stores them.
    Ready,
    /// It has none.
    None,
}

impl SettingChoice for Mips {
    const CHOICES: &[(&str, Self)] =
        &[("generate", Self::Generate), ("ready", Self::Ready), ("none", Self::None)];
}

/// How each mip level is made from the one above.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum MipFilter {
    /// The average of the area that a pixel covers, which is the quickest.
    #[default]
    Box,
    /// A windowed sinc, which is sharper and has less aliasing.
    Kaiser,
}

impl SettingChoice for MipFilter {
    const CHOICES: &[(&str, Self)] = &[("box", Self::Box), ("kaiser", Self::Kaiser)];
}

/// The block format that a build stores an image in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
#[expect(missing_docs, reason = "each is the pixel format of its name")]
pub enum Compression {
    None,
    /// The smallest format that looks right.
    Auto,
    Bc1,
    Bc2,
    Bc3,
    Bc4,
    Bc5,
    Bc6h,
    Bc7,
    /// With alpha if the image has any.
    Etc2,
    /// In blocks of this width and height.
    Astc([u8; 2]),
}

impl SettingChoice for Compression {
    const CHOICES: &[(&str, Self)] = &[
        ("none", Self::None),
        ("auto", Self::Auto),
        ("bc1", Self::Bc1),
        ("bc2", Self::Bc2),
        ("bc3", Self::Bc3),
        ("bc4", Self::Bc4),
        ("bc5", Self::Bc5),
        ("bc6h", Self::Bc6h),
        ("bc7", Self::Bc7),
        ("etc2", Self::Etc2),
        ("astc4x4", Self::Astc([4, 4])),
        ("astc5x4", Self::Astc([5, 4])),
        ("astc5x5", Self::Astc([5, 5])),
        ("astc6x5", Self::Astc([6, 5])),
        ("astc6x6", Self::Astc([6, 6])),
        ("astc8x5", Self::Astc([8, 5])),
        ("astc8x6", Self::Astc([8, 6])),
        ("astc8x8", Self::Astc([8, 8])),
        ("astc10x5", Self::Astc([10, 5])),
        ("astc10x6", Self::Astc([10, 6])),
        ("astc10x8", Self::Astc([10, 8])),
        ("astc10x10", Self::Astc([10, 10])),
        ("astc12x10", Self::Astc([12, 10])),
        ("astc12x12", Self::Astc([12, 12])),
    ];
}

/// As the setting spells it.
impl fmt::Display for Compression {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let choice = Self::CHOICES.iter().find(|(_, own)| own == self);
        f.write_str(choice.map_or("astc", |(word, _)| word))
    }
}

sutler_core::wire_enums! {
    Filter { Smooth, Pixel }
    Wrap { Clamp, Repeat, Mirror }
}
