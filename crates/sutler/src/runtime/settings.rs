//! Import settings: the rules of a `sutler.toml`, and what they come to for one file.

mod live;
#[cfg(feature = "settings")]
mod parse;
mod schema;

use std::collections::BTreeMap;
use std::fmt::Write;

pub(super) use live::Live;
#[cfg_attr(not(feature = "inspect"), allow(unreachable_pub))]
pub use schema::normal_key;
#[cfg(feature = "inspect")]
pub use schema::{Setting, offered_settings};
pub(super) use schema::{id_of, is_custom, name_of};

use crate::vfs::{Glob, Path};
use crate::{Error, ErrorKind, Result};

/// The value that leaves a setting to the project, or to Sutler.
const DEFAULT: &str = "default";

/// A project's import settings, as its `sutler.toml` has them.
///
/// A file's setting is that of the last rule that selects it and has one, or else the project's.
/// The chosen profile goes before both.
#[derive(Clone, Debug, Default)]
pub struct Settings {
    own: Section,
    profiles: BTreeMap<String, Section>,
    profile: Option<String>,
    /// What the game has set.
    overrides: Section,
}

#[derive(Clone, Debug, Default)]
struct Section {
    project: Values,
    rules: Vec<Rule>,
    /// Whether it is a profile that no file wrote.
    is_built_in: bool,
}

/// Each key's value in its normal spelling, and its line. A list has a line break after each item
/// but the last.
type Values = BTreeMap<String, (String, u32)>;

/// One `[[rule]]`.
#[derive(Clone, Debug)]
pub struct Rule {
    files: Vec<(String, Glob)>,
    values: Values,
    line: u32,
}

impl Rule {
    /// The line that it starts on.
    pub fn line(&self) -> u32 {
        self.line
    }

    /// Its globs, each as it is written.
    pub fn files(&self) -> impl Iterator<Item = &str> {
        self.files.iter().map(|(text, _)| text.as_str())
    }

    /// Whether it is for this file: the last glob that matches does not start with `!`.
    pub fn selects(&self, file: &Path) -> bool {
        let last = self.files.iter().rfind(|(_, glob)| glob.matches(file));
        last.is_some_and(|(text, _)| !text.trim_start().starts_with('!'))
    }

    /// Its value for a key.
    pub fn get(&self, key: &str) -> Option<&str> {
        self.values.get(key).map(|(value, _)| value.as_str())
    }
}

impl Section {
    fn of_rules(&self, path: &Path, key: &str) -> Option<&str> {
        self.rules.iter().rev().find_map(|rule| rule.get(key).filter(|_| rule.selects(path)))
    }

    fn of_project(&self, key: &str) -> Option<&str> {
        self.project.get(key).map(|(value, _)| value.as_str())
    }

    fn values(&self) -> impl Iterator<Item = &Values> {
        self.rules.iter().map(|rule| &rule.values).chain([&self.project])
    }
}

impl Settings {
    /// Where a tree has its rules.
    pub const FILE: &str = "sutler.toml";

    /// Reads a project's `sutler.toml`. An error gives the line and, for a misspelling, the nearest right word.
    #[cfg(feature = "settings")]
    #[doc(hidden)]
    pub fn parse(file: &[u8]) -> Result<Self> {
        parse::parse(file, false).map_err(|error| error.in_file(Self::FILE))
    }

    /// Chooses a profile: one of the file's own, or `desktop`, `web` or `small`.
    pub fn with_profile(mut self, name: &str) -> Result<Self> {
        let name = name.trim().to_lowercase();
        if let Some(built_in) = schema::built_in_profile(&name) {
            self.profiles.entry(name.clone()).or_insert(built_in);
        }
        if !self.profiles.contains_key(&name) {
            let known = self.profiles.keys().map(String::as_str).chain(schema::PROFILES);
            return Err(schema::unknown(format!("there is no profile \"{name}\""), &name, known));
        }
        Ok(Self { profile: Some(name), ..self })
    }

    /// The profile that is chosen, if any.
    pub fn profile(&self) -> Option<&str> {
        self.profile.as_deref()
    }

    /// A file's setting, if it has one: words in lower case, `true` or `false`, a number, or a list
    /// with an item on each line.
    pub fn get(&self, file: &Path, key: &str) -> Option<&str> {
        // A built-in profile does not undo a setting that only cooking can obey.
        let needs_cooking = |key| self.get(file, key).is_some_and(|value| value != "none");
        let chosen = self.chosen().filter(|chosen| {
            key != "cook"
                || !chosen.is_built_in
                || !["atlas", "compression"].into_iter().any(needs_cooking)
        });
        let own = (self.overrides.of_rules(file, key))
            .or_else(|| chosen?.of_rules(file, key))
            .or_else(|| chosen?.of_project(key))
            .or_else(|| self.own.of_rules(file, key));
        own.filter(|&value| value != DEFAULT).or_else(|| self.project(key))
    }

    /// The project's setting, for the files that have none of their own.
    pub fn project(&self, key: &str) -> Option<&str> {
        let sections = [Some(&self.overrides), self.chosen(), Some(&self.own)];
        sections
            .into_iter()
            .find_map(|section| section?.of_project(key))
            .filter(|&value| value != DEFAULT)
    }

    /// Every setting that a file has.
    pub fn all(&self, file: &Path) -> BTreeMap<&str, &str> {
        let sections = [Some(&self.overrides), self.chosen(), Some(&self.own)];
        let keys = sections.into_iter().flatten().flat_map(Section::values).flat_map(Values::keys);
        let keys: std::collections::BTreeSet<_> =
            keys.filter(|key| schema::is_of_files(key)).collect();
        keys.into_iter().filter_map(|key| Some((key.as_str(), self.get(file, key)?))).collect()
    }

    /// The file's rules that are in force, in its order.
    #[doc(hidden)]
    pub fn rules(&self) -> impl Iterator<Item = &Rule> {
        self.own.rules.iter().chain(self.chosen().into_iter().flat_map(|section| &section.rules))
    }

    /// Refuses a `kind` that is not one of these.
    #[doc(hidden)]
    pub fn check_kinds(&self, kinds: &[&str]) -> Result<()> {
        let all = self.profiles.values().chain([&self.own]).flat_map(Section::values);
        let mut named = all.filter_map(|values| values.get("kind"));
        let Some((kind, line)) =
            named.find(|(kind, _)| kind != DEFAULT && !kinds.contains(&&**kind))
        else {
            return Ok(());
        };
        let cause = format!(
            "line {line}: there is no kind \"{kind}\", unless it is one of your own, which needs Project::kinds"
        );
        Err(schema::unknown(cause, kind, kinds.iter().copied()).in_file(Self::FILE))
    }

    /// A `sutler.toml` for a pack: the profiles, which is chosen, and only the settings that a
    /// game reads. It is empty if there are none.
    #[doc(hidden)]
    pub fn baked(&self) -> String {
        let mut text = baked_section(&self.own, "");
        for (name, profile) in self.profiles.iter().filter(|(_, profile)| !profile.is_built_in) {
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

    /// A hash that changes whenever any setting may have.
    #[doc(hidden)]
    pub fn fingerprint(&self) -> u128 {
        xxhash_rust::xxh3::xxh3_128(format!("{self:?}").as_bytes())
    }

    fn chosen(&self) -> Option<&Section> {
        self.profiles.get(self.profile.as_ref()?)
    }

    /// For some files or, with none, the project.
    fn set(overrides: &mut Section, files: Option<&str>, key: &str, value: &str) -> Result<()> {
        let (key, value) = schema::check(key, &[value.to_owned()], files.is_some())?;
        let values = Values::from([(key.clone(), (value, 0))]);
        let Some(files) = files else {
            overrides.project.extend(values);
            return Ok(());
        };
        let rule = Rule { files: vec![(files.to_owned(), Glob::new(files)?)], values, line: 0 };
        overrides.rules.retain(|old| old.files[0].0 != files || old.get(&key).is_none());
        overrides.rules.push(rule);
        Ok(())
    }
}

fn baked_section(section: &Section, prefix: &str) -> String {
    let lines = |values: &Values| {
        let read = values.iter().filter(|(key, _)| id_of(key).is_some());
        read.map(|(key, (value, _))| format!("{} = {}\n", quoted(key), quoted(value)))
            .collect::<String>()
    };
    let mut text = lines(&section.project);
    for rule in &section.rules {
        let (files, values) = (rule.files().map(quoted).collect::<Vec<_>>(), lines(&rule.values));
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

fn invalid(cause: impl std::fmt::Display) -> Error {
    Error::new(ErrorKind::Invalid, cause)
}

/// Reads a size as people type one. `64MiB` and `64m` count in 1024s, and `64MB` in 1000s.
#[cfg(feature = "settings")]
pub fn parse_size(text: &str) -> Result<u64> {
    let (text, units) = (text.trim(), parse_size::Config::new());
    let units = if text.ends_with(['b', 'B']) { units } else { units.with_binary() };
    units.parse_size(text).map_err(|_| invalid("write a size such as 64MiB, 64MB, 64m or 65536"))
}

#[cfg(all(test, feature = "settings"))]
mod tests {
    #[test]
    fn sizes_are_read_in_any_letter_case() {
        let sizes =
            ["64MiB", "64mib", " 64m ", "64MB", "64"].map(|text| super::parse_size(text).unwrap());
        assert_eq!(sizes, [64 << 20, 64 << 20, 64 << 20, 64_000_000, 64]);
        assert!(["", "lots", "-1"].iter().all(|text| super::parse_size(text).is_err()));
    }
}
