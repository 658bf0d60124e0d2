//! Reads `sutler.toml`.

use std::cell::Cell;
use std::collections::BTreeMap;

use sutler_vfs::Glob;
use toml::Spanned;
use toml::de::{DeTable, DeValue};

use super::document::{Document, VERSION};
use super::section::{Section, Values};
use super::{DEFAULT, ESCAPE_REMEDY, Rule, SettingKey, SettingsSchema};
use crate::error::{Error, ErrorKind, Result};

const MAX_FILE_BYTES: usize = 16 << 20;
/// What a mod's globs may come to with their `{…}` groups written out.
const MAX_GLOB_BYTES_OF_A_MOD: usize = 1 << 20;

/// Where a file is from.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Source {
    /// A folder that is being built, where nothing is baked.
    Project,
    /// A library of the game or of an expansion.
    Game,
    Mod,
}

type Value<'a> = Spanned<DeValue<'a>>;
type Entries<'a, 'b> = Vec<(String, &'a Value<'b>)>;

struct Reader<'a> {
    schema: &'a SettingsSchema,
    line_starts: Vec<usize>,
    /// A build has checked such a file, so what is unknown in it is from a newer Sutler, and is left out.
    is_baked: bool,
    glob_bytes_left: Cell<Option<usize>>,
}

pub(super) fn parse(file: &[u8], source: Source, schema: &SettingsSchema) -> Result<Document> {
    if file.len() > MAX_FILE_BYTES {
        return Err(Error::new(ErrorKind::TooLarge, "it is longer than 16 MiB"));
    }
    #[cfg(feature = "settings")]
    let (text, ..) = encoding_rs::UTF_8.decode(file);
    #[cfg(not(feature = "settings"))]
    let text = str::from_utf8(file).map(std::borrow::Cow::Borrowed).map_err(|_| {
        Error::unsupported("it is not UTF-8, so it needs sutler's `settings` feature")
    })?;
    let line_starts = text.match_indices('\n').map(|(at, _)| at + 1).collect();
    let glob_bytes = (source == Source::Mod).then_some(MAX_GLOB_BYTES_OF_A_MOD);
    let reader =
        Reader { schema, line_starts, is_baked: false, glob_bytes_left: glob_bytes.into() };
    if let Some(at) = crate::toml_depth::too_deep(&text) {
        return Err(reader.at(at, Error::invalid(crate::toml_depth::TOO_DEEP)));
    }
    let root = DeTable::parse(&text).map_err(|error| {
        let (at, cause) = (error.span().map_or(0, |span| span.start), error.message().trim_end());
        let located = reader.at(at, Error::invalid(cause));
        if cause.contains("escape") { located.with_remedy(ESCAPE_REMEDY) } else { located }
    })?;
    let is_baked = root.get_ref().get("baked").and_then(|value| value.get_ref().as_bool());
    Reader { is_baked: source != Source::Project && is_baked == Some(true), ..reader }
        .settings(root.get_ref())
}

/// A table's keys in their normal spelling, in the file's order.
fn entries<'a, 'b>(table: &'a DeTable<'b>) -> Entries<'a, 'b> {
    let mut entries: Vec<_> = table.iter().collect();
    entries.sort_by_key(|(key, _)| key.span().start);
    entries.into_iter().map(|(key, value)| (SettingKey::normalize(key.get_ref()), value)).collect()
}

impl Reader<'_> {
    fn line(&self, offset: usize) -> u32 {
        self.line_starts.partition_point(|&start| start <= offset) as u32 + 1
    }

    fn at(&self, offset: usize, error: Error) -> Error {
        let located =
            Error::new(error.kind(), format!("line {}: {}", self.line(offset), error.message()));
        match error.remedy() {
            Some(remedy) => located.with_remedy(remedy),
            None => located,
        }
    }

    fn error(&self, value: &Value<'_>, cause: impl std::fmt::Display) -> Error {
        self.at(value.span().start, Error::invalid(cause))
    }

    /// The entries of a value that must be a table.
    fn table<'a, 'b>(&self, value: &'a Value<'b>, cause: &str) -> Result<Entries<'a, 'b>> {
        value.get_ref().as_table().map(entries).ok_or_else(|| self.error(value, cause))
    }

    fn settings(&self, root: &DeTable<'_>) -> Result<Document> {
        let (mut sections, mut rest, mut profile) = (BTreeMap::new(), Vec::new(), None);
        for (key, value) in entries(root) {
            match (&*key, value.get_ref()) {
                ("version", _) => self.check_version(value)?,
                ("profiles" | "profile", DeValue::Table(profiles)) => {
                    for (name, profile) in profiles.iter() {
                        let table = self.table(profile, "write a profile as [profiles.NAME]")?;
                        sections.insert(name.get_ref().trim().to_lowercase(), self.section(table)?);
                    }
                }
                ("profile", _) => profile = Some(value),
                ("baked", DeValue::Boolean(_)) => {}
                _ => rest.push((key, value)),
            }
        }
        let rules = Document::new(self.section(rest)?, sections);
        let Some(profile) = profile else { return Ok(rules) };
        rules
            .with_profile(&self.items(profile)?.concat(), self.schema)
            .map_err(|error| self.at(profile.span().start, error))
    }

    fn check_version(&self, value: &Value<'_>) -> Result<()> {
        match self.items(value)?.concat().parse::<u32>() {
            Ok(..=VERSION) => Ok(()),
            Ok(version) => Err(Error::unsupported(format!(
                "its version is {version}, and this Sutler reads up to {VERSION}"
            ))),
            Err(_) => Err(self.error(value, "version is that of the file's format, such as 1")),
        }
    }

    fn section(&self, entries: Entries<'_, '_>) -> Result<Section> {
        let (mut project, mut rules) = (Values::new(), Vec::new());
        for (key, value) in entries {
            match (&*key, value.get_ref()) {
                ("rule" | "rules", DeValue::Array(list)) => {
                    for rule in list.iter() {
                        rules.push(self.rule(rule)?);
                    }
                }
                ("rule" | "rules", _) => rules.push(self.rule(value)?),
                _ => self.add(&key, value, false, &mut project)?,
            }
        }
        self.check_required(&project)?;
        // `[[rule]]` and `[[Rule]]` are two lists to TOML.
        rules.sort_by_key(Rule::line);
        let mut section = Section { project, ..Section::default() };
        for rule in rules {
            section.rules.push(rule);
        }
        Ok(section)
    }

    fn rule(&self, rule: &Value<'_>) -> Result<Rule> {
        let (mut files, mut values) = (Vec::new(), Values::new());
        for (key, value) in self.table(rule, "write a rule as [[rule]]")? {
            if key != "files" {
                self.add(&key, value, true, &mut values)?;
                continue;
            }
            for text in self.items(value)? {
                if text.contains(char::is_control) {
                    let error = self.error(value, "a glob has a control character");
                    return Err(error.with_remedy(ESCAPE_REMEDY));
                }
                self.count_glob(&text)?;
                let glob = Glob::new(text.trim_start().strip_prefix('!').unwrap_or(&text))
                    .map_err(|it| self.error(value, format!("\"{text}\": {}", it.message())))?;
                files.push((text, glob));
            }
        }
        if files.is_empty() {
            return Err(self.error(rule, "a rule needs files, such as files = \"ui/**\""));
        }
        self.check_required(&values)?;
        Ok(Rule::new(files, values, self.line(rule.span().start)))
    }

    /// A short glob can stand for a thousand, each of which takes memory.
    fn count_glob(&self, text: &str) -> Result<()> {
        let Some(left) = self.glob_bytes_left.get() else { return Ok(()) };
        let groups = text.split('{').skip(1).filter_map(|rest| rest.split('}').next());
        let choices = groups.map(|group| group.split(',').count());
        let left = left.checked_sub(choices.fold(text.len(), usize::saturating_mul));
        let cause = "a mod's globs can come to at most 1 MiB";
        self.glob_bytes_left.set(left);
        left.map(drop).ok_or_else(|| Error::new(ErrorKind::TooLarge, cause))
    }

    fn add(
        &self,
        key: &str,
        value: &Value<'_>,
        is_in_rule: bool,
        values: &mut Values,
    ) -> Result<()> {
        match self.try_add(key, value, is_in_rule, values) {
            Err(error) if self.is_baked => {
                log::warn!(target: "sutler", "a setting from a newer Sutler is left out: {error}");
                Ok(())
            }
            outcome => outcome,
        }
    }

    fn try_add(
        &self,
        key: &str,
        value: &Value<'_>,
        is_in_rule: bool,
        values: &mut Values,
    ) -> Result<()> {
        let at = value.span().start;
        if let (DeValue::Table(custom), "custom") = (value.get_ref(), key) {
            for (key, value) in entries(custom) {
                self.add(&format!("custom.{key}"), value, is_in_rule, values)?;
            }
            return Ok(());
        }
        let check = |items: &[&str]| {
            self.schema.check(key, items, is_in_rule).map_err(|it| self.at(at, it))
        };
        // A misspelt table is best explained by its name.
        let items = self.items(value).or_else(|error| check(&[DEFAULT]).and(Err(error)))?;
        let (key, text) = check(&items.iter().map(String::as_str).collect::<Vec<_>>())?;
        match values.insert(key.clone(), (text, self.line(at))) {
            Some((_, line)) => {
                Err(self.error(value, format!("{key} is set on line {line} already")))
            }
            None => Ok(()),
        }
    }

    /// A value as text, or each of a list's.
    fn items(&self, value: &Value<'_>) -> Result<Vec<String>> {
        let text = |value: &Value<'_>| match value.get_ref() {
            DeValue::String(text) => Ok(text.to_string()),
            DeValue::Boolean(switch) => Ok(switch.to_string()),
            DeValue::Float(number) => Ok(number.as_str().to_owned()),
            DeValue::Integer(number) => i64::from_str_radix(number.as_str(), number.radix())
                .map(|number| number.to_string())
                .map_err(|_| self.error(value, "the number is too large")),
            _ => Err(self.error(value, "a setting is text, a number, true or false")),
        };
        match value.get_ref() {
            DeValue::Array(items) => items.iter().map(text).collect(),
            _ => text(value).map(|item| vec![item]),
        }
    }

    fn check_required(&self, values: &Values) -> Result<()> {
        for (key, (_, line)) in values {
            let required = self.schema.key(key).and_then(SettingKey::requires);
            if let Some(other) = required.filter(|&other| !values.contains_key(other)) {
                let cause = format!("line {line}: a rule with {key} needs {other} too");
                return Err(Error::invalid(cause));
            }
        }
        Ok(())
    }
}
