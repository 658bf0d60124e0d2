//! The keys and built-in profiles that `sutler.toml` may name.

use super::{FileSettings, ImportSettings, SettingKey, SettingScope, SettingType, unknown};
use crate::error::{Error, Result};

/// Keys that start with this take any value, unless they are registered.
pub(super) const CUSTOM: &str = "custom.";
/// The names that the file's own structure uses outside a rule.
const STRUCTURE: [&str; 4] = ["rule", "profiles", "profile", "version"];

/// The keys and built-in profiles that `sutler.toml` may name. Any other is a mistake, but for
/// keys that start with `custom.`.
#[derive(Clone, Debug)]
pub struct SettingsSchema {
    keys: Vec<SettingKey>,
    pub(super) profiles: Vec<BuiltInProfile>,
}

#[derive(Clone, Debug)]
pub(super) struct BuiltInProfile {
    pub(super) name: &'static str,
    pub(super) values: &'static [(Option<&'static str>, &'static str, &'static str)],
}

impl SettingsSchema {
    /// Adds the keys of `S`. Several structs can share a key, if they define it alike.
    pub fn add<S: ImportSettings>(&mut self) -> &mut Self {
        for key in S::KEYS {
            if !self.key(key.name).is_some_and(|known| known.agrees_with(key)) {
                self.keys.push(*key);
            }
        }
        self
    }

    /// Adds a profile that every project has. Each of its `values` is a glob (or none, for the
    /// project), a key and a value.
    pub fn add_profile(
        &mut self,
        name: &'static str,
        values: &'static [(Option<&'static str>, &'static str, &'static str)],
    ) -> &mut Self {
        self.profiles.push(BuiltInProfile { name, values });
        self
    }

    /// Every key, in the order that they were added.
    pub fn keys(&self) -> &[SettingKey] {
        &self.keys
    }

    /// The key of this name.
    pub fn key(&self, name: &str) -> Option<&SettingKey> {
        self.keys.iter().find(|key| key.name == name)
    }

    /// A small number for a key. The custom keys that are not registered share one.
    pub(crate) fn id_of(&self, key: &str) -> Option<u16> {
        let registered = self.keys.iter().position(|known| known.name == key);
        registered.map(|index| index as u16).or(key.starts_with(CUSTOM).then_some(u16::MAX))
    }

    /// The name of the id that custom keys share is `custom.`.
    pub(crate) fn name_of(&self, id: u16) -> &'static str {
        self.keys.get(usize::from(id)).map_or(CUSTOM, SettingKey::name)
    }

    pub(crate) fn is_read_by_games(&self, key: &str) -> bool {
        self.key(key).map_or(key.starts_with(CUSTOM), SettingKey::is_read_by_games)
    }

    pub(super) fn has_scope(&self, key: &str, scope: SettingScope) -> bool {
        self.key(key).is_some_and(|key| key.scope == scope)
    }

    /// Each key that [selects a kind](super::Setting::selects_kind), with that kind's name.
    pub(crate) fn kind_selectors(&self) -> impl Iterator<Item = (&'static str, &'static str)> {
        self.keys.iter().filter_map(|key| Some((key.name, key.selects_kind?)))
    }

    /// Refuses a name that has two meanings.
    pub(super) fn check_names(&self) -> Result<()> {
        for (index, SettingKey { name, .. }) in self.keys.iter().enumerate() {
            if self.id_of(name) != Some(index as u16)
                || STRUCTURE.contains(name)
                || ["rules", "files", "baked", "custom"].contains(name)
            {
                let cause = format!("the setting \"{name}\" has another meaning already");
                return Err(Error::invalid(cause).with_remedy("give yours another name"));
            }
        }
        Ok(())
    }

    /// Checks a key and its value, and gives their normal spellings.
    pub(super) fn check(
        &self,
        key: &str,
        items: &[&str],
        is_in_rule: bool,
    ) -> Result<(String, String)> {
        let key = SettingKey::normalize(key);
        if items.iter().chain([&&*key]).any(|item| item.contains(char::is_control)) {
            return Err(Error::invalid(format!("{key} has a control character"))
                .with_remedy(super::ESCAPE_REMEDY));
        }
        let value = match self.key(&key) {
            Some(known) if is_in_rule && known.scope == SettingScope::Project => {
                return Err(Error::invalid(format!("{key} is the project's"))
                    .with_remedy("put it above the first [[rule]]"));
            }
            Some(known) => known.check(items)?,
            None if key.starts_with(CUSTOM) => {
                let value_type =
                    if items.len() == 1 { SettingType::Text } else { SettingType::List };
                SettingKey::new(CUSTOM, value_type).check(items)?
            }
            None => {
                let structure: &[_] = if is_in_rule { &["files"] } else { &STRUCTURE };
                let known = self.keys.iter().map(SettingKey::name).chain(structure.iter().copied());
                return Err(unknown(format!("there is no setting \"{key}\""), &key, known));
            }
        };
        Ok((key, value))
    }
}

/// It has the keys of [`FileSettings`].
impl Default for SettingsSchema {
    fn default() -> Self {
        Self { keys: FileSettings::KEYS.to_vec(), profiles: Vec::new() }
    }
}
