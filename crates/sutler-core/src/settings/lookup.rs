//! The order in which one file's settings are looked for.

use std::borrow::Cow;
use std::collections::BTreeSet;

use sutler_vfs::Path;

use super::document::Document;
use super::section::Section;
use super::{DEFAULT, Rule};

pub(super) struct Lookup<'a, 'file> {
    pub(super) overrides: &'a Section,
    /// The file's path in the tree, which the overrides go by.
    pub(super) file: &'file Path,
    pub(super) document: &'a Document,
    /// Its path from the folder that the document is in.
    pub(super) relative: Cow<'file, Path>,
}

/// A value, with its rule if it has one.
type Found<'a> = Option<(&'a str, Option<&'a Rule>)>;

impl<'a> Lookup<'a, '_> {
    pub(super) fn get(&self, key: &str) -> Option<&'a str> {
        let of_file = self.of_file(key).map(|(value, _)| value);
        of_file.or_else(|| of_project(self.overrides, self.document, key))
    }

    /// The setting that goes before the project's.
    pub(super) fn of_file(&self, key: &str) -> Found<'a> {
        let chosen = self.document.chosen();
        (self.overrides.of_rules(self.file, key))
            .or_else(|| chosen?.of_rules(&self.relative, key))
            .or_else(|| Some((chosen?.of_project(key)?, None)))
            .or_else(|| self.document.own.of_rules(&self.relative, key))
            .or_else(|| self.of_built_in_rules(key))
            .filter(|&(value, _)| value != DEFAULT)
    }

    /// A built-in profile's rules hold only for a key that has no value for the whole project.
    fn of_built_in_rules(&self, key: &str) -> Found<'a> {
        let found = self.document.built_in.as_ref()?.of_rules(&self.relative, key)?;
        let own = self.overrides.of_project(key).or_else(|| self.document.own.of_project(key));
        own.is_none_or(|value| value == DEFAULT).then_some(found)
    }

    /// Every key that the file has, and perhaps others.
    pub(super) fn likely_keys(&self) -> BTreeSet<&'a str> {
        let keys = self.document.sections().flat_map(|section| section.likely_keys(&self.relative));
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
