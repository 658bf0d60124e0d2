//! The built-in import settings: each kind's, a build's, and the profiles.
//!
//! All of them are known whatever the features, so that every game accepts the same `sutler.toml`.

pub use sutler_2d::settings::*;
pub use sutler_core::settings::*;
pub use sutler_data::settings::*;
pub use sutler_font::settings::*;
pub use sutler_image::settings::*;
pub use sutler_scene::settings::*;

use crate::{Registry, import_settings};

import_settings! {
    /// What a build does with one file.
    pub struct BuildSettings {
        /// The pack that the file goes in, in place of the main one.
        pub pack as PACK: Option<String> = Setting::identifier("pack").for_build(),
        /// The memory that the rule's group may take.
        pub budget as BUDGET: Option<u64> = Setting::size("budget").for_build().requires("group"),
        /// Whether the file is cooked, or ships as it is.
        pub cook as COOK: Option<CookMode> = Setting::choice("cook").for_build(),
        /// Whether the file's own bytes ship beside its cooked forms.
        pub keep_source as KEEP_SOURCE: bool = Setting::switch("keep_source", false).for_build(),
        /// Further parts or flags of the file to cook.
        pub also_cook as ALSO_COOK: Option<Vec<String>> = Setting::list("also_cook").for_build(),
        /// Tells a check that the game uses the file.
        pub used as USED: bool = Setting::switch("used", false).for_build(),
        /// The sorts of finding that are not reported for the file.
        pub allow as ALLOW: Option<Vec<String>> = Setting::list("allow").for_build(),
        /// The type of the file's constant, in place of its kind's.
        pub rust_type as RUST_TYPE: Option<String> = Setting::text("rust_type").for_build(),
        /// The program that converts the file, and its arguments.
        pub convert as CONVERT: Option<Vec<String>> =
            Setting::list("convert").for_build().requires("convert_to"),
        /// The extension of what the converter makes.
        pub convert_to as CONVERT_TO: Option<String> =
            Setting::identifier("convert_to").for_build().requires("convert"),
    }

    /// What a build does as a whole. Paths are from the folder of `sutler.toml`.
    pub struct ProjectSettings {
        /// How packs are compressed.
        pub pack_compression: Option<PackCompression> =
            Setting::choice("pack_compression").for_project(),
        /// The size that the build cache is trimmed to.
        pub cache_size: Option<u64> = Setting::size("cache_size").for_project(),
        /// The memory that a build keeps to.
        pub build_memory: Option<u64> = Setting::size("build_memory").for_project(),
        /// A trace, whose order the packs follow.
        pub trace: Option<String> = Setting::text("trace").for_project(),
        /// The folders where a check looks for the game's code.
        pub code: Option<Vec<String>> = Setting::list("code").for_project(),
    }
}

/// Whether a build cooks a file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum CookMode {
    /// It does, however large that makes it. With no setting, a file that cooking would more than
    /// double, and make only quicker to load, ships as it is.
    Always,
    /// The file ships as it is.
    Never,
    /// The file ships as it is, unless cooking gives another asset or a smaller download.
    Auto,
}

impl SettingChoice for CookMode {
    const CHOICES: &[(&str, Self)] =
        &[("true", Self::Always), ("false", Self::Never), ("auto", Self::Auto)];
}

/// How a build compresses its packs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum PackCompression {
    /// Not at all.
    None,
    /// The quickest to decode, and the default.
    Lz4,
    /// The smallest.
    Zstd,
}

impl SettingChoice for PackCompression {
    const CHOICES: &[(&str, Self)] =
        &[("none", Self::None), ("lz4", Self::Lz4), ("zstd", Self::Zstd)];
}

/// Every built-in key and profile, for reading a `sutler.toml` without a manager.
pub fn schema() -> SettingsSchema {
    let mut registry = Registry::default();
    for register in crate::builder::BUILT_IN {
        register(&mut registry);
    }
    std::mem::take(registry.settings_schema())
}

/// `web` and `small` compress harder, and leave as they are the images that would only grow.
pub(crate) fn register(registry: &mut Registry) {
    type Value = (Option<&'static str>, &'static str, &'static str);
    const AUTO: Value = (None, "compression", "auto");
    const KAISER: Value = (None, "mip_filter", "kaiser");
    const ZSTD: Value = (None, "pack_compression", "zstd");
    const QUANTIZE: Value = (None, "quantize", "true");
    const LODS: Value = (None, "lods", "3");
    const KEYS: Value = (None, "animation_error", "0.0003");
    const WEB: &[Value] = &[
        AUTO,
        KAISER,
        QUANTIZE,
        LODS,
        KEYS,
        ZSTD,
        (None, "gpu_formats", "bc, astc"),
        (None, "whole_blocks", "true"),
        (Some("*.{jpg,jpeg,webp}"), "cook", "auto"),
    ];
    (registry.settings::<BuildSettings>().settings::<ProjectSettings>().settings_schema())
        .add_profile("desktop", &[AUTO, KAISER, QUANTIZE, LODS, KEYS, (None, "gpu_formats", "bc")])
        .add_profile(
            "android",
            &[AUTO, KAISER, QUANTIZE, LODS, KEYS, (None, "gpu_formats", "astc")],
        )
        .add_profile("web", WEB)
        .add_profile("small", &[ZSTD, (Some("*.{jpg,jpeg,webp,png}"), "cook", "auto")]);
}
