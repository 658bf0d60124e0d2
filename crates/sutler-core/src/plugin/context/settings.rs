//! How a loader reads import settings. Each one that it reads becomes an input of its asset.

use std::cell::{OnceCell, RefCell};
use std::sync::Arc;

use sutler_vfs::Path;

use super::Context;
use crate::cache::Fingerprint;
use crate::plugin::setting_fingerprint;
use crate::settings::{
    ImportSettings, Setting, SettingKey, SettingValues, Settings, hash_of_value, seed_of,
};

/// The settings as they are now, and the file that a load reads them for.
struct FileSettings {
    settings: Arc<Settings>,
    path: Path,
    /// The [hash](Settings::hash) of each of its settings starts from this.
    seed: u64,
}

impl Context<'_> {
    /// The import settings of its [source](Self::source) or, with none yet, of the file that the
    /// body names. The asset is reloaded when one that was read changes.
    pub fn settings<S: ImportSettings>(&mut self) -> S {
        self.usage.settings.reserve(S::KEYS.len());
        // Looked up once for all the keys, as that takes a lock which every load shares.
        let (context, file) = (RefCell::new(self), OnceCell::new());
        SettingValues::read(&|key| {
            let mut context = context.borrow_mut();
            let file = file.get_or_init(|| context.file_settings()).as_ref()?;
            context.checked_setting_of(file, key)
        })
    }

    /// As [`settings`](Self::settings), for one key.
    pub fn setting_value<T>(&mut self, setting: Setting<T>) -> T {
        setting.read(|key| self.checked_setting(key))
    }

    /// As [`settings`](Self::settings), for one key that games read, as text. A key that starts
    /// with `custom.` needs no registration.
    pub fn setting(&mut self, key: &str) -> Option<String> {
        let key = SettingKey::normalize(key);
        if self.env.registry.schema.is_read_by_games(&key) { self.read_setting(&key) } else { None }
    }

    pub(in crate::plugin) fn checked_setting(&mut self, key: &SettingKey) -> Option<String> {
        let file = self.file_settings()?;
        self.checked_setting_of(&file, key)
    }

    pub(in crate::plugin) fn read_setting(&mut self, key: &str) -> Option<String> {
        let file = self.file_settings()?;
        self.setting_of(&file, key).map(str::to_owned)
    }

    /// Fails the load for a wrong value, which parsing lets by if the key is not registered.
    fn checked_setting_of(&mut self, file: &FileSettings, key: &SettingKey) -> Option<String> {
        match key.check_lines(self.setting_of(file, key.name())?) {
            Ok(text) => Some(text),
            Err(error) => {
                self.usage.settings_error.get_or_insert(error.in_file(Settings::FILE));
                None
            }
        }
    }

    fn setting_of<'s>(&mut self, file: &'s FileSettings, key: &str) -> Option<&'s str> {
        let (FileSettings { settings, path, seed }, schema) = (file, &self.env.registry.schema);
        let (id, value) = (schema.id_of(key)?, settings.get(path, key));
        // All the custom keys are one input, whose name is no key of its own.
        let fingerprint = if schema.key(key).is_some() {
            Fingerprint::of_setting(id, hash_of_value(*seed, value.unwrap_or_default()))
        } else {
            setting_fingerprint(settings, path, id)
        };
        self.usage.settings.push((path.clone(), fingerprint));
        value
    }

    fn file_settings(&mut self) -> Option<FileSettings> {
        let path = match self.usage.source() {
            Some(path) => path.clone(),
            None => self
                .file_and_part()
                .map(|(file, _)| file.into_parts().0)
                .or_else(|| Path::new(self.body()).ok())?,
        };
        let mut settings = self.env.settings();
        if settings.error_for(&path).is_some() && self.usage.settings_error.is_none() {
            // What kept them from being read may have passed.
            self.env.live_settings.invalidate();
            settings = self.env.settings();
            self.usage.settings_error = settings.error_for(&path).cloned();
        }
        Some(FileSettings { settings, seed: seed_of(&path), path })
    }
}
