//! What one `sutler.toml` says, with the profile that is chosen.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::sync::Arc;

use super::section::{Overrides, Section, Values};
use super::{DEFAULT, Settings, SettingsSchema, unknown};
use crate::error::Result;

/// The version of the file's format.
pub(super) const VERSION: u32 = 1;

#[derive(Clone, Debug, Default, Hash)]
pub(super) struct Document {
    pub(super) own: Arc<Section>,
    profiles: Arc<BTreeMap<String, Section>>,
    pub(super) profile: Option<String>,
    /// The built-in profile of the chosen name, which the file's profile of that name extends.
    pub(super) built_in: Option<Arc<Section>>,
}

impl Document {
    #[cfg(feature = "baked-settings")]
    pub(super) fn new(own: Section, profiles: BTreeMap<String, Section>) -> Self {
        Self { own: own.into(), profiles: profiles.into(), ..Self::default() }
    }

    pub(super) fn with_profile(&self, name: &str, schema: &SettingsSchema) -> Result<Self> {
        let name = name.trim().to_lowercase();
        let mut built_in = None;
        if let Some(profile) = schema.profiles.iter().rfind(|profile| profile.name == name) {
            let mut values = Overrides::default();
            for &(files, key, value) in profile.values {
                values.set(files, key, value, schema)?;
            }
            built_in = Some(values.section.into());
        } else if !self.profiles.contains_key(&name) {
            let known = self.profile_names(schema);
            return Err(unknown(format!("there is no profile \"{name}\""), &name, known));
        }
        Ok(Self { profile: Some(name), built_in, ..self.clone() })
    }

    pub(super) fn profile_names<'a>(
        &'a self,
        schema: &'a SettingsSchema,
    ) -> impl Iterator<Item = &'a str> {
        let built_in = schema.profiles.iter().map(|profile| profile.name);
        self.profiles.keys().map(String::as_str).chain(built_in)
    }

    pub(super) fn chosen(&self) -> Option<&Section> {
        self.profiles.get(self.profile.as_ref()?)
    }

    /// The sections in force. A later one goes before an earlier one.
    pub(super) fn sections(&self) -> impl DoubleEndedIterator<Item = &Section> {
        [Some(&*self.own), self.built_in.as_deref(), self.chosen()].into_iter().flatten()
    }

    pub(super) fn check_choices(&self, key: &str, choices: &[&str]) -> Result<()> {
        let all = self.profiles.values().chain([&*self.own]).flat_map(Section::values);
        for (value, line) in all.filter_map(|values| values.get(key)) {
            if value != DEFAULT && !choices.contains(&&**value) {
                let cause = format!("line {line}: there is no {key} \"{value}\"");
                return Err(unknown(cause, value, choices.iter().copied()).in_file(Settings::FILE));
            }
        }
        Ok(())
    }

    pub(super) fn baked(&self, schema: &SettingsSchema) -> String {
        let mut text = baked_section(&self.own, "", schema);
        for (name, profile) in self.profiles.iter() {
            let table = format!("profiles.{}", quoted(name));
            _ = write!(text, "[{table}]\n{}", baked_section(profile, &format!("{table}."), schema));
            if self.profile.as_ref() == Some(name) {
                text.insert_str(0, &format!("profile = {}\n", quoted(name)));
            }
        }
        if text.is_empty() { text } else { format!("version = {VERSION}\nbaked = true\n{text}") }
    }
}

fn baked_section(section: &Section, prefix: &str, schema: &SettingsSchema) -> String {
    let lines = |values: &Values| {
        let read = values.iter().filter(|(key, _)| schema.is_read_by_games(key));
        read.map(|(key, (value, _))| format!("{} = {}\n", quoted(key), baked_value(value)))
            .collect::<String>()
    };
    let mut text = lines(&section.project);
    for rule in section.rules.iter() {
        let (files, values) = (rule.files().map(quoted).collect::<Vec<_>>(), lines(&rule.values));
        if !values.is_empty() {
            _ = write!(text, "[[{prefix}rule]]\nfiles = [{}]\n{values}", files.join(", "));
        }
    }
    text
}

fn baked_value(value: &str) -> String {
    let items: Vec<_> = value.split('\n').map(quoted).collect();
    if items.len() == 1 { items.concat() } else { format!("[{}]", items.join(", ")) }
}

/// Parsing refuses control characters, so none needs an escape.
fn quoted(text: &str) -> String {
    format!("\"{}\"", text.replace('\\', "\\\\").replace('"', "\\\""))
}
