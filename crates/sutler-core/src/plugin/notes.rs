//! What a loader asks of the import settings, and what it has to say besides its value.

use std::cell::RefCell;

use sutler_vfs::Path;

use crate::error::{Error, ErrorKind};
use crate::plugin::Context;
use crate::settings::{ImportSettings, Setting, SettingKey, SettingValues, Settings};

impl Context<'_> {
    /// The file that the asset is made from, so far: the first that it read, or else that of the
    /// first asset that it consumed.
    pub fn source(&self) -> Option<&Path> {
        self.usage.source()
    }

    /// The import settings of its [source](Self::source) or, with none yet, of the file that the
    /// body names. The asset is reloaded when one that was read changes.
    pub fn settings<S: ImportSettings>(&mut self) -> S {
        let context = RefCell::new(self);
        SettingValues::read(&|key| context.borrow_mut().checked_setting(key))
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

    /// Fails the load for a wrong value, which parsing lets by if the key is not registered.
    pub(super) fn checked_setting(&mut self, key: &SettingKey) -> Option<String> {
        match key.check_lines(&self.read_setting(key.name())?) {
            Ok(text) => Some(text),
            Err(error) => {
                self.usage.settings_error.get_or_insert(error.in_file(Settings::FILE));
                None
            }
        }
    }

    fn read_setting(&mut self, key: &str) -> Option<String> {
        let id = self.env.registry.schema.id_of(key)?;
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
        let (value, fingerprint) = (
            settings.get(&path, key).map(str::to_owned),
            super::setting_fingerprint(&settings, &path, id),
        );
        self.usage.settings.push((path, fingerprint));
        value
    }

    /// Logs what is amiss and does not fail the load, such as a missing texture. `sutler check`
    /// reports it by its kind: [`NotFound`](ErrorKind::NotFound) is a broken reference,
    /// [`Invalid`](ErrorKind::Invalid) a fault of the file that the loader made up for, and
    /// [`Unsupported`](ErrorKind::Unsupported) something in it that is ignored.
    pub fn warn(&mut self, warning: Error) {
        log::warn!(target: "sutler", "\"{}\" {}", self.body(), warning.message());
        self.usage.warnings.push(warning);
    }

    /// Says that the file holds something that this asset leaves out, such as the later frames of an
    /// animated image. A build then ships the file beside its cooked form.
    pub fn keep_source(&mut self) {
        self.usage.keeps_source = true;
    }

    /// Notes a name that found its file only by folding. It is not logged, as it does no harm here.
    pub(super) fn check_spelling(&mut self, written: &str, found: &Path) {
        let names =
            written.rsplit(['/', '\\']).map(str::trim_ascii).zip(found.as_str().rsplit('/'));
        let mut alike =
            names.take_while(|(written, found)| Path::fold(written) == Path::fold(found));
        if alike.any(|(written, found)| written != found) {
            let cause = format!("refers to \"{found}\" as \"{written}\", in other letter case");
            self.usage.warnings.push(
                Error::new(ErrorKind::LetterCase, cause)
                    .with_remedy("spell them alike, for other tools' sake"),
            );
        }
    }
}
