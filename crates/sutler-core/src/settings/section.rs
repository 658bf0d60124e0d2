//! Rules with the values that stand behind them: a project's own, a profile's or the game's.

use std::collections::BTreeMap;
use std::hash::{Hash, Hasher};

use sutler_vfs::{Glob, Path};

use super::SettingsSchema;
use super::rules::{Rule, Rules};
use crate::error::Result;

/// Each key's value in its normal spelling, and its line. A list has a line break after each item
/// but the last.
pub(super) type Values = BTreeMap<String, (String, u32)>;

#[derive(Clone, Debug, Default)]
pub(super) struct Section {
    pub(super) project: Values,
    pub(super) rules: Rules,
}

impl Section {
    pub(super) fn of_rules(&self, file: &Path, key: &str) -> Option<(&str, Option<&Rule>)> {
        let rule = self.rules.last_with(file, key)?;
        Some((rule.get(key)?, Some(rule)))
    }

    pub(super) fn of_project(&self, key: &str) -> Option<&str> {
        self.project.get(key).map(|(value, _)| value.as_str())
    }

    pub(super) fn values(&self) -> impl Iterator<Item = &Values> {
        self.rules.iter().map(|rule| &rule.values).chain([&self.project])
    }

    /// Every key that it has for a file, and perhaps others.
    pub(super) fn likely_keys(&self, file: &Path) -> impl Iterator<Item = &str> + use<'_> {
        self.rules.likely_keys(file).chain(self.project.keys()).map(String::as_str)
    }
}

impl Hash for Section {
    fn hash<H: Hasher>(&self, state: &mut H) {
        (&self.project, self.rules.len()).hash(state);
        for rule in self.rules.iter() {
            (rule.line(), rule.files().collect::<Vec<_>>(), &rule.values).hash(state);
        }
    }
}

/// Values that are set by code, and not by a file.
#[derive(Clone, Debug, Default)]
pub(super) struct Overrides {
    pub(super) section: Section,
    /// The number of the rule for each glob and key.
    numbers: BTreeMap<(String, String), usize>,
}

impl Overrides {
    /// For some files or, with none, the project.
    pub(super) fn set(
        &mut self,
        files: Option<&str>,
        key: &str,
        value: &str,
        schema: &SettingsSchema,
    ) -> Result<()> {
        let (key, value) = schema.check(key, &[value], files.is_some())?;
        let values = Values::from([(key.clone(), (value, 0))]);
        let Some(files) = files else {
            self.section.project.extend(values);
            return Ok(());
        };
        let rule = Rule::new(vec![(files.to_owned(), Glob::new(files)?)], values, 0);
        let number = self.section.rules.push(rule);
        if let Some(old) = self.numbers.insert((files.to_owned(), key), number) {
            self.section.rules.remove(old);
        }
        Ok(())
    }
}
