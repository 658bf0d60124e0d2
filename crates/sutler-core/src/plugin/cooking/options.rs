//! What a build and a kind tell each other about one cooked form.

use std::collections::BTreeMap;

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

/// What a cooked form gains over its source. With `cook = "auto"`, this decides which of them ships.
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

/// What a build tells a kind that it [cooks](super::Cook::cook).
#[derive(Debug, Default)]
pub struct Cooking {
    file: Path,
    settings: Settings,
    custom: BTreeMap<String, String>,
    tradeoff: Tradeoff,
    pub(super) keys_read: Vec<&'static str>,
    pub(super) benefit: Benefit,
}

impl Cooking {
    pub(super) fn new(file: &Path, settings: &Settings, tradeoff: Tradeoff) -> Self {
        let custom = settings.all(file).into_iter().filter(|(key, _)| key.starts_with("custom."));
        let custom = custom.map(|(key, value)| (key.into(), value.into())).collect();
        let (file, settings, keys_read) = (file.clone(), settings.clone(), Vec::new());
        Self { file, settings, custom, tradeoff, keys_read, benefit: Benefit::default() }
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

    /// Says what this form gains over the source, if that is less than [`Benefit::Content`].
    pub fn set_benefit(&mut self, benefit: Benefit) {
        self.benefit = benefit;
    }
}
