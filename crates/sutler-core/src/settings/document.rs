//! What one `sutler.toml` says, with the profile that is chosen.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::hash::{Hash, Hasher};
use std::sync::Arc;

use super::section::{Section, Values};
use super::{DEFAULT, Settings, id_of, schema};
use crate::Result;

#[derive(Clone, Debug, Default)]
pub(super) struct Document {
    own: Arc<Section>,
    profiles: Arc<BTreeMap<String, Section>>,
    profile: Option<String>,
    /// The built-in profile of the chosen name, which the file's profile of that name extends.
    built_in: Option<Arc<Section>>,
}

impl Document {
    #[cfg(feature = "settings")]
    pub(super) fn new(own: Section, profiles: BTreeMap<String, Section>) -> Self {
        Self { own: own.into(), profiles: profiles.into(), profile: None, built_in: None }
    }

    pub(super) fn with_profile(&self, name: &str) -> Result<Self> {
        let name = name.trim().to_lowercase();
        let built_in = schema::built_in_profile(&name).map(Arc::new);
        if built_in.is_none() && !self.profiles.contains_key(&name) {
            let known = self.profiles.keys().map(String::as_str).chain(schema::PROFILES);
            return Err(schema::unknown(format!("there is no profile \"{name}\""), &name, known));
        }
        Ok(Self { profile: Some(name), built_in, ..self.clone() })
    }

    pub(super) fn profile(&self) -> Option<&str> {
        self.profile.as_deref()
    }

    pub(super) fn own(&self) -> &Section {
        &self.own
    }

    pub(super) fn built_in(&self) -> Option<&Section> {
        self.built_in.as_deref()
    }

    pub(super) fn chosen(&self) -> Option<&Section> {
        self.profiles.get(self.profile.as_ref()?)
    }

    /// The sections in force. A later one goes before an earlier one.
    pub(super) fn sections(&self) -> impl DoubleEndedIterator<Item = &Section> {
        [Some(self.own()), self.built_in(), self.chosen()].into_iter().flatten()
    }

    pub(super) fn check_kinds(&self, kinds: &[&str]) -> Result<()> {
        let all = self.profiles.values().chain([self.own()]).flat_map(Section::values);
        let mut named = all.filter_map(|values| values.get("kind"));
        let Some((kind, line)) =
            named.find(|(kind, _)| kind != DEFAULT && !kinds.contains(&&**kind))
        else {
            return Ok(());
        };
        let cause = format!(
            "line {line}: there is no kind \"{kind}\", unless it is one of your own, which needs Project::kinds"
        );
        Err(schema::unknown(cause, kind, kinds.iter().copied()).in_file(Settings::FILE))
    }

    pub(super) fn baked(&self) -> String {
        let mut text = baked_section(&self.own, "");
        for (name, profile) in self.profiles.iter() {
            let table = format!("profiles.{}", quoted(name));
            _ = write!(text, "[{table}]\n{}", baked_section(profile, &format!("{table}.")));
            if self.profile.as_ref() == Some(name) {
                text.insert_str(0, &format!("profile = {}\n", quoted(name)));
            }
        }
        if text.is_empty() {
            text
        } else {
            format!("version = {}\nbaked = true\n{text}", schema::VERSION)
        }
    }
}

impl Hash for Document {
    fn hash<H: Hasher>(&self, state: &mut H) {
        (&self.own, &self.profiles, &self.profile, &self.built_in).hash(state);
    }
}

fn baked_section(section: &Section, prefix: &str) -> String {
    let lines = |values: &Values| {
        let read = values.iter().filter(|(key, _)| id_of(key).is_some());
        read.map(|(key, (value, _))| format!("{} = {}\n", quoted(key), quoted(value)))
            .collect::<String>()
    };
    let mut text = lines(&section.project);
    for rule in section.rules.iter() {
        let (files, values) = (rule.files().map(quoted).collect::<Vec<_>>(), lines(rule.values()));
        if !values.is_empty() {
            _ = write!(text, "[[{prefix}rule]]\nfiles = [{}]\n{values}", files.join(", "));
        }
    }
    text
}

/// No value that is baked has a control character.
fn quoted(text: &str) -> String {
    format!("\"{}\"", text.replace('\\', "\\\\").replace('"', "\\\""))
}
