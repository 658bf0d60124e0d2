//! The order in which one file's settings are looked for.

use std::borrow::Cow;
use std::collections::BTreeSet;

use super::document::Document;
use super::section::Section;
use super::{DEFAULT, Rule};
use crate::vfs::Path;

pub(super) struct Lookup<'a, 'file> {
    pub(super) overrides: &'a Section,
    /// The file's path in the tree, which the overrides go by.
    pub(super) file: &'file Path,
    pub(super) document: &'a Document,
    /// Its path from the folder that the document is in.
    pub(super) inside: Cow<'file, Path>,
}

impl<'a> Lookup<'a, '_> {
    pub(super) fn get(&self, key: &str) -> Option<&'a str> {
        let own = self.of_file(key).map(|(value, _)| value);
        own.or_else(|| of_project(self.overrides, self.document, key))
    }

    /// The setting that goes before the project's, with its rule if it has one.
    pub(super) fn of_file(&self, key: &str) -> Option<(&'a str, Option<&'a Rule>)> {
        // A built-in profile does not undo a setting that only cooking can obey.
        let needs_cooking = |key| self.get(key).is_some_and(|value| value != "none");
        let of_built_in = || {
            let found = self.document.built_in()?.of_rules(&self.inside, key)?;
            (key != "cook" || !["atlas", "compression"].into_iter().any(needs_cooking))
                .then_some(found)
        };
        let chosen = self.document.chosen();
        (self.overrides.of_rules(self.file, key))
            .or_else(|| chosen?.of_rules(&self.inside, key))
            .or_else(|| Some((chosen?.of_project(key)?, None)))
            .or_else(of_built_in)
            .or_else(|| self.document.own().of_rules(&self.inside, key))
            .filter(|&(value, _)| value != DEFAULT)
    }

    /// Every key that the file has, and perhaps others.
    pub(super) fn likely_keys(&self) -> BTreeSet<&'a str> {
        let keys = self.document.sections().flat_map(|section| section.likely_keys(&self.inside));
        keys.chain(self.overrides.likely_keys(self.file)).collect()
    }
}

/// The setting of the files that have none of their own.
pub(super) fn of_project<'a>(
    overrides: &'a Section,
    document: &'a Document,
    key: &str,
) -> Option<&'a str> {
    let mut sections = [overrides].into_iter().chain(document.sections().rev());
    sections.find_map(|section| section.of_project(key)).filter(|&value| value != DEFAULT)
}
