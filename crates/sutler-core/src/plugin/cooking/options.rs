//! What a build and a kind tell each other about one cooked form.

use std::collections::BTreeMap;

use super::Uses;
use crate::facts::{Fact, Facts};
use crate::settings::{ImportSettings, SettingKey, Settings};
use sutler_vfs::Path;

/// How a build weighs the size of its packs against the work of loading them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Tradeoff {
    /// A load is to decompress nothing.
    Uncompressed,
    /// Loading comes first.
    #[default]
    Fast,
    /// Size comes first.
    Small,
}

/// What a cooked form gains over its source, which decides whether the source may ship in its place.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Benefit {
    /// The source gives the same asset, more slowly.
    Speed,
    /// The source gives the same asset, and may be larger.
    Size,
    /// The source gives another asset.
    #[default]
    Content,
}

/// A build [provides](crate::Registry::provide) this to the managers that it cooks with.
#[derive(Clone, Copy, Debug)]
pub struct ForBuild;

/// What a build tells a kind that it [cooks](super::Cook::cook).
#[derive(Debug, Default)]
pub struct Cooking {
    file: Path,
    settings: Settings,
    custom: BTreeMap<String, String>,
    tradeoff: Tradeoff,
    is_optional: bool,
    may_multiply: bool,
    pub(super) is_lossy: bool,
    pub(super) is_self_contained: bool,
    pub(super) facts: Facts,
    pub(super) keys_read: Vec<&'static str>,
    pub(super) benefit: Benefit,
    pub(super) parts: Option<Vec<u64>>,
}

impl Cooking {
    pub(super) fn new(file: &Path, settings: &Settings, uses: &Uses) -> Self {
        let custom = settings.all(file).into_iter().filter(|(key, _)| key.starts_with("custom."));
        let custom = custom.map(|(key, value)| (key.into(), value.into())).collect();
        let (file, settings) = (file.clone(), settings.clone());
        let Uses { tradeoff, is_optional, may_multiply, .. } = *uses;
        Self { file, settings, custom, tradeoff, is_optional, may_multiply, ..Self::default() }
    }

    /// The file that the asset is made from.
    pub fn file(&self) -> &Path {
        &self.file
    }

    /// One of the file's `custom.` settings, as the build's profile has it. When that changes, the
    /// file is cooked again.
    pub fn setting(&self, key: &str) -> Option<&str> {
        self.custom.get(&SettingKey::normalize(key)).map(String::as_str)
    }

    /// Import settings of the file. When one changes, the file is cooked again.
    pub fn settings<S: ImportSettings>(&mut self) -> S {
        self.keys_read.extend(S::KEYS.iter().map(SettingKey::name));
        self.settings.of(&self.file)
    }

    /// What the build's packs are to be like, for a kind that can compress its own form.
    pub fn tradeoff(&self) -> Tradeoff {
        self.tradeoff
    }

    /// Whether the build may ship the source in place of this form, as with `cook = "auto"`. The
    /// game can then read the source's format.
    pub fn is_optional(&self) -> bool {
        self.is_optional
    }

    /// The [most](Uses::max_len) that a form which gains only speed may take.
    pub fn max_len(&self, source_len: u64) -> Option<u64> {
        Uses { may_multiply: self.may_multiply, ..Uses::default() }.max_len(source_len)
    }

    /// Says that the settings have asked for a form with less than the source has. The source then
    /// no longer ships just because it holds more than the loader read.
    pub fn set_lossy(&mut self) {
        self.is_lossy = true;
    }

    /// Says that this form is to be used whatever becomes of the other files that its load read. Its
    /// source then need not ship for a mod to replace those, and neither need they.
    pub fn set_self_contained(&mut self) {
        self.is_self_contained = true;
    }

    /// Says where in this form the parts start that loads read separately, such as a texture's levels.
    /// A pack or a release then stores it so that reading one part reads little else.
    ///
    /// The last part is its *head*, which every load reads first. The heads of many files are stored
    /// together, so it should be small. The first part starts at 0, whether or not that is given. An
    /// offset is ignored unless it is above the one before it and inside the form.
    pub fn set_parts(&mut self, starts: impl IntoIterator<Item = u64>) {
        self.parts = Some(starts.into_iter().collect());
    }

    /// [Reports](super::CookContext::report) a fact that only cooking has found.
    pub fn report(&mut self, name: &'static str, fact: impl Into<Fact>) {
        self.facts.set(name, fact);
    }

    /// Says what this form gains over the source, if that is less than [`Benefit::Content`].
    pub fn set_benefit(&mut self, benefit: Benefit) {
        self.benefit = benefit;
    }
}
