//! Import settings as Rust values: typed keys, and the structs that are read through them.

use std::ops::RangeInclusive;

use super::{Limit, SettingKey, SettingScope, SettingType};

/// A struct of import settings. [`import_settings!`](crate::import_settings) implements this.
pub trait ImportSettings: Sized + 'static {
    /// Every key that [`read`](Self::read) may ask for.
    const KEYS: &'static [SettingKey];

    /// Makes the struct from one file's values.
    fn read(values: &SettingValues<'_>) -> Self;

    /// The struct of a file that has no settings.
    fn unset() -> Self {
        SettingValues::read(&|_| None)
    }
}

impl ImportSettings for () {
    const KEYS: &'static [SettingKey] = &[];

    fn read(_: &SettingValues<'_>) {}
}

/// Declares a struct of [`ImportSettings`].
///
/// Each field has a [`Setting`], and its doc comment is that key's help. With
/// `as NAME`, the key is also a constant of the struct, to read alone or to share.
///
/// ```
/// sutler::import_settings! {
///     /// How terrain is imported.
///     pub struct TerrainSettings {
///         /// The metres from the lowest point to the highest.
///         pub height as HEIGHT: Option<u32> = sutler::Setting::integer("height", 1..=9000),
///     }
/// }
/// let builder = sutler::Assets::builder().settings::<TerrainSettings>();
/// ```
#[macro_export]
macro_rules! import_settings {
    ($(
        $(#[$attribute:meta])*
        $visibility:vis struct $name:ident {$(
            $(#[doc = $help:literal])+
            $field_visibility:vis $field:ident $(as $constant:ident)?: $type:ty = $setting:expr
        ),* $(,)?}
    )+) => {$(
        $(#[$attribute])*
        #[derive(Clone, Debug)]
        #[non_exhaustive]
        $visibility struct $name {$(
            $(#[doc = $help])+
            $field_visibility $field: $type,
        )*}

        impl $name {$($(
            #[doc = concat!("The key of the field `", stringify!($field), "`.")]
            $field_visibility const $constant: $crate::Setting<$type> = $setting;
        )?)*}

        impl $crate::ImportSettings for $name {
            const KEYS: &'static [$crate::settings::SettingKey] =
                &[$($crate::Setting::<$type>::key($setting, concat!($($help),+))),*];

            fn read(values: &$crate::settings::SettingValues<'_>) -> Self {
                Self { $($field: values.get(const { $setting })),* }
            }
        }
    )+};
}

/// One file's values, which [`ImportSettings::read`] asks for by key.
pub struct SettingValues<'a> {
    keys: &'static [SettingKey],
    text_of: &'a dyn Fn(&SettingKey) -> Option<String>,
}

impl<'a> SettingValues<'a> {
    pub(crate) fn read<S: ImportSettings>(text_of: &'a dyn Fn(&SettingKey) -> Option<String>) -> S {
        S::read(&Self { keys: S::KEYS, text_of })
    }

    /// A key's value. It panics if the key is missing from [`KEYS`](ImportSettings::KEYS).
    pub fn get<T>(&self, setting: Setting<T>) -> T {
        let name = setting.key.name;
        assert!(self.keys.iter().any(|key| key.name == name), "{name} is missing from KEYS");
        setting.read(self.text_of)
    }
}

impl std::fmt::Debug for SettingValues<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("SettingValues").finish_non_exhaustive()
    }
}

/// An enum that a [choice](Setting::choice) is read as.
pub trait SettingChoice: Copy + 'static {
    /// Each value with its word, in lower case. The usual one is first.
    const CHOICES: &'static [(&'static str, Self)];
}

/// A key of `sutler.toml` whose value is read as a `T`. A game reads it for each file, unless it
/// is [a build's](Self::for_build) or [the project's](Self::for_project).
#[derive(Clone, Copy, Debug)]
pub struct Setting<T> {
    key: SettingKey,
    /// Of a switch or a limit.
    default: u32,
    /// Is given the value in its normal spelling.
    parse: fn(&Self, Option<&str>) -> T,
}

impl<T> Setting<T> {
    const fn new(
        name: &'static str,
        value_type: SettingType,
        parse: fn(&Self, Option<&str>) -> T,
    ) -> Self {
        Self { key: SettingKey::new(name, value_type), default: 0, parse }
    }

    /// Its entry for [`ImportSettings::KEYS`], with one sentence on what it does.
    pub const fn key(self, help: &'static str) -> SettingKey {
        SettingKey { help, ..self.key }
    }

    /// The key's name.
    pub const fn name(&self) -> &'static str {
        self.key.name
    }

    /// Only a build reads it, so packs leave it out.
    pub const fn for_build(mut self) -> Self {
        self.key.scope = SettingScope::Build;
        self
    }

    /// A build reads it once, so no rule can have it.
    pub const fn for_project(mut self) -> Self {
        self.key.scope = SettingScope::Project;
        self
    }

    /// A rule that sets it must set that key too.
    pub const fn requires(mut self, key: &'static str) -> Self {
        self.key.requires = Some(key);
        self
    }

    /// Globs and tools take a file that has it for the kind of this name, if that kind reads the file.
    pub const fn selects_kind(mut self, kind: &'static str) -> Self {
        self.key.selects_kind = Some(kind);
        self
    }

    pub(crate) fn read(self, text_of: impl FnOnce(&SettingKey) -> Option<String>) -> T {
        (self.parse)(&self, text_of(&self.key).as_deref())
    }
}

impl Setting<bool> {
    /// `true` or `false`.
    pub const fn switch(name: &'static str, default: bool) -> Self {
        let mut setting = Self::new(name, SettingType::Switch, |setting, text| {
            text.map_or(setting.default != 0, |text| text == "true")
        });
        (setting.key.choices, setting.default) = (|| vec!["true", "false"], default as u32);
        setting
    }
}

impl<T: SettingChoice> Setting<Option<T>> {
    /// One of `T`'s words.
    pub const fn choice(name: &'static str) -> Self {
        let mut setting = Self::new(name, SettingType::Choice, |_, text| {
            T::CHOICES.iter().find(|(word, _)| Some(*word) == text).map(|&(_, value)| value)
        });
        setting.key.choices = || T::CHOICES.iter().map(|&(word, _)| word).collect();
        setting
    }
}

impl<T: SettingChoice> Setting<Option<Vec<T>>> {
    /// One of `T`'s words, or a list of them.
    pub const fn choices(name: &'static str) -> Self {
        let mut setting = Self::new(name, SettingType::Choices, |_, text| {
            let find = |line| T::CHOICES.iter().find(|(word, _)| *word == line);
            Some(text?.lines().filter_map(find).map(|&(_, value)| value).collect())
        });
        setting.key.choices = || T::CHOICES.iter().map(|&(word, _)| word).collect();
        setting
    }

    /// The list can be empty, which is also written `none`.
    pub const fn or_none(mut self) -> Self {
        self.key.choices = || T::CHOICES.iter().map(|&(word, _)| word).chain(["none"]).collect();
        self
    }
}

impl Setting<Option<u32>> {
    /// A whole number.
    pub const fn integer(name: &'static str, range: RangeInclusive<u32>) -> Self {
        Self::new(name, SettingType::Integer(*range.start(), *range.end()), parse)
    }
}

impl Setting<Option<f32>> {
    /// Any number.
    pub const fn decimal(name: &'static str, range: RangeInclusive<f32>) -> Self {
        Self::new(name, SettingType::Decimal(*range.start(), *range.end()), parse)
    }
}

impl Setting<Option<u64>> {
    /// A count of bytes, written as `64MiB`, `64MB` or `65536`.
    pub const fn size(name: &'static str) -> Self {
        Self::new(name, SettingType::Size, parse)
    }
}

impl Setting<Option<String>> {
    /// Up to 64 letters, digits, `-` and `_`, which are read in lower case.
    pub const fn identifier(name: &'static str) -> Self {
        Self::new(name, SettingType::Name, parse)
    }

    /// Any text.
    pub const fn text(name: &'static str) -> Self {
        Self::new(name, SettingType::Text, parse)
    }
}

impl Setting<Option<Vec<String>>> {
    /// One text, or a list of them.
    pub const fn list(name: &'static str) -> Self {
        Self::new(name, SettingType::List, |_, text| Some(text?.lines().map(Into::into).collect()))
    }
}

impl Setting<Limit> {
    /// A bound on what one file may come to. A project can move it as far as `max`, and a mod cannot.
    pub const fn limit(name: &'static str, default: u32, max: u32) -> Self {
        let mut setting = Self::new(name, SettingType::Integer(1, max), |setting, text| {
            let max = text.and_then(|text| text.parse().ok()).unwrap_or(setting.default);
            Limit { key: setting.key.name, max: max as usize }
        });
        (setting.key.scope, setting.default) = (SettingScope::Limit, default);
        setting
    }
}

fn parse<T: std::str::FromStr>(_: &Setting<Option<T>>, text: Option<&str>) -> Option<T> {
    text?.parse().ok()
}

import_settings! {
    /// The settings that the core obeys itself. Every [schema](super::SettingsSchema) has them.
    pub struct FileSettings {
        /// Whether the file is built, listed, selected by globs and given a constant.
        pub ship as SHIP: bool = Setting::switch("ship", true),
        /// The kind that globs, tools and constants take the file for, in place of its extension's.
        pub kind as KIND: Option<String> = Setting::identifier("kind"),
        /// The group that loads the file, which a pack stores in one run.
        pub group as GROUP: Option<String> = Setting::identifier("group"),
    }
}
