//! The import settings of images, and the values that they take.

use sutler_core::{Setting, SettingChoice, import_settings};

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
        /// What the image is for, unless the assets that use it say.
        pub role as ROLE: Option<ImageRole> = Setting::choice("role"),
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
        /// Whether automatic compression uses only ASTC blocks that divide the image's sides.
        pub whole_blocks as WHOLE_BLOCKS: bool = Setting::switch("whole_blocks", false).for_build(),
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

/// Block formats that a GPU takes all or none of.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
#[non_exhaustive]
pub enum GpuFamily {
    /// BC1 to BC7, on desktops and consoles.
    Bc,
    /// ASTC, on phones and Apple's computers.
    Astc,
    /// ETC2 and EAC, on all phones.
    Etc2,
}

impl SettingChoice for GpuFamily {
    const CHOICES: &[(&str, Self)] =
        &[("bc", Self::Bc), ("astc", Self::Astc), ("etc2", Self::Etc2)];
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
    ];
}

sutler_core::wire_enums! {
    Filter { Smooth, Pixel }
    Wrap { Clamp, Repeat, Mirror }
}
