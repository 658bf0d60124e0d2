//! The smallest edit to a `sutler.toml` that gives a setting its value. Comments, order and
//! spelling stay as they are.

use sutler::settings::{SettingKey, SettingsSchema};
use sutler::vfs::Path;
use sutler::{Error, ErrorKind, Result, Settings};
use toml_edit::{ArrayOfTables, Decor, DocumentMut, Item, Table, Value};

use super::value_of;

const BOM: &str = "\u{feff}";
const DEFAULT: &str = "default";

pub(super) struct Edit {
    pub(super) text: String,
    /// What the setting now comes to, unless a profile or the game's code has another.
    pub(super) value: Option<String>,
}

/// Selects this file and no other.
pub(crate) fn exact_glob(file: &Path) -> String {
    let mut glob = String::from("/");
    for letter in file.as_str().trim_ascii_end().chars() {
        if "*?[{}".contains(letter) {
            glob.extend(['[', letter, ']']);
        } else {
            glob.push(letter);
        }
    }
    glob
}

/// For one file or, with none, the project. An empty value takes its own out.
pub(super) fn with_setting(
    schema: &SettingsSchema,
    text: &str,
    file: Option<&Path>,
    key: &str,
    value: &str,
) -> Result<Edit> {
    Settings::parse(text.as_bytes(), schema)?;
    let plain = text.trim_start_matches(BOM).replace("\r\n", "\n");
    let mut edited = match (file, value.trim()) {
        (Some(file), "") => without_own(&plain, file, key)?,
        (_, "") => smallest_edit(schema, &plain, file, key, DEFAULT)?,
        (_, value) => smallest_edit(schema, &plain, file, key, value)?,
    };
    let value = outcome(schema, &edited, file, key)?;
    if text.contains("\r\n") {
        edited = edited.replace('\n', "\r\n");
    }
    if text.starts_with(BOM) {
        edited.insert_str(0, BOM);
    }
    Ok(Edit { text: edited, value })
}

fn without_own(text: &str, file: &Path, key: &str) -> Result<String> {
    let (mut document, glob) = (parsed(text)?, exact_glob(file));
    if own_rule(&mut document, &glob)
        .and_then(|(settings, at)| spelling(settings.get(at)?, key))
        .is_none()
    {
        return Ok(text.into());
    }
    remove_from_own_rule(&mut document, &glob, key).map(|()| document.to_string()).ok_or_else(
        || {
            let cause = format!("the line of {key} has a comment, so take it out in an editor");
            Error::new(ErrorKind::Refused, cause).in_file(Settings::FILE)
        },
    )
}

fn smallest_edit(
    schema: &SettingsSchema,
    plain: &str,
    file: Option<&Path>,
    key: &str,
    value: &str,
) -> Result<String> {
    let (document, value) = (parsed(plain)?, typed(value));
    let edited = |edit: &dyn Fn(&mut DocumentMut) -> Option<()>| {
        let mut document = document.clone();
        edit(&mut document).map(|()| document.to_string())
    };
    // The last of these is sure to work, and an earlier one that comes to the same is tidier.
    let mut choices = match file.map(exact_glob) {
        None => vec![
            edited(&|document| remove(document, key).filter(|()| value.as_str() == Some(DEFAULT))),
            with_first_key(plain, &document, key, &value).or_else(|| {
                edited(&|document| {
                    set(document, key, &value);
                    Some(())
                })
            }),
        ],
        Some(glob) => vec![
            edited(&|document| remove_from_own_rule(document, &glob, key)),
            edited(&|document| {
                own_rule(document, &glob).map(|(settings, at)| set_in(settings, at, key, &value))
            }),
            Some(with_new_rule(plain, &document, &glob, key, &value)),
        ],
    };
    let sure = choices.pop().flatten().unwrap_or_default();
    let outcome = |text: &str| outcome(schema, text, file, key);
    let wanted = outcome(&sure).map_err(without_line)?;
    // A file needs no rule of its own for what it has anyway.
    let unchanged = file.map(|_| plain.to_owned());
    choices.insert(1, unchanged);
    let tidier =
        choices.into_iter().flatten().find(|text| outcome(text).is_ok_and(|got| got == wanted));
    Ok(tidier.unwrap_or(sure))
}

/// A file's first key goes under the comment at its head, unless that is the first table's.
fn with_first_key(text: &str, document: &DocumentMut, key: &str, value: &Value) -> Option<String> {
    let lines = text.split_inclusive('\n').take_while(|line| line.trim_start().starts_with('#'));
    let (head, rest) = text.split_at(lines.map(str::len).sum());
    let is_apart =
        head.ends_with('\n') && rest.lines().next().is_none_or(|line| line.trim().is_empty());
    (is_apart && document.get_values().is_empty()).then(|| format!("{head}{key} = {value}\n{rest}"))
}

fn parsed(text: &str) -> Result<DocumentMut> {
    text.parse().map_err(|cause| Error::new(ErrorKind::Invalid, cause).in_file(Settings::FILE))
}

fn typed(text: &str) -> Value {
    (text.parse::<bool>().map(Value::from).ok())
        .or_else(|| {
            text.parse::<u32>()
                .ok()
                .filter(|number| number.to_string() == text)
                .map(|number| i64::from(number).into())
        })
        .unwrap_or_else(|| text.into())
}

/// Without the chosen profile, which would hide whether an edit works for the others.
fn outcome(
    schema: &SettingsSchema,
    text: &str,
    file: Option<&Path>,
    key: &str,
) -> Result<Option<String>> {
    let mut document = parsed(text)?;
    document.retain(|name, item| SettingKey::normalize(name) != "profile" || item.is_table_like());
    let settings = Settings::parse(document.to_string().as_bytes(), schema)?;
    Ok(value_of(&settings, file, key).map(str::to_owned))
}

/// The line that an error names was never saved.
fn without_line(error: Error) -> Error {
    let cause = error.message().split_once(": ").map_or(error.message(), |(_, cause)| cause);
    error.remedy().into_iter().fold(Error::new(error.kind(), cause), Error::with_remedy)
}

fn spelling(table: &Table, key: &str) -> Option<String> {
    table
        .iter()
        .map(|(name, _)| name)
        .find(|name| SettingKey::normalize(name) == key)
        .map(str::to_owned)
}

fn set(table: &mut Table, key: &str, value: &Value) {
    let name = spelling(table, key).unwrap_or_else(|| key.into());
    let mut value = value.clone();
    if let Some(old) = table.get(&name).and_then(Item::as_value) {
        *value.decor_mut() = old.decor().clone();
    }
    table[&name] = Item::Value(value);
}

fn set_in(settings: &mut ArrayOfTables, at: usize, key: &str, value: &Value) {
    if let Some(rule) = settings.get_mut(at) {
        set(rule, key, value);
    }
}

fn has_comment(decor: &Decor) -> bool {
    let sides = [decor.prefix(), decor.suffix()].into_iter().flatten();
    sides.filter_map(|side| side.as_str()).any(|side| side.contains('#'))
}

/// Unless a comment would go with it.
fn remove(table: &mut Table, key: &str) -> Option<()> {
    let (name, item) = table.remove_entry(&spelling(table, key)?)?;
    (!has_comment(name.leaf_decor()) && !has_comment(item.as_value()?.decor())).then_some(())
}

/// The last `[[rule]]` for this glob alone.
fn own_rule<'a>(
    document: &'a mut DocumentMut,
    glob: &str,
) -> Option<(&'a mut ArrayOfTables, usize)> {
    let lists = document
        .iter_mut()
        .filter(|(name, _)| ["rule", "rules"].contains(&&*SettingKey::normalize(name)));
    let is_own = |rule: &Table| {
        spelling(rule, "files").is_some_and(|name| rule[&name].as_str() == Some(glob))
    };
    let found = lists.filter_map(|(_, list)| {
        let settings = list.as_array_of_tables_mut()?;
        let (at, _) = settings.iter().enumerate().filter(|(_, rule)| is_own(rule)).last()?;
        Some((settings, at))
    });
    found.last()
}

fn remove_from_own_rule(document: &mut DocumentMut, glob: &str, key: &str) -> Option<()> {
    let (settings, at) = own_rule(document, glob)?;
    let rule = settings.get_mut(at)?;
    remove(rule, key)?;
    if rule.len() == 1 && !has_comment(rule.decor()) && remove(&mut rule.clone(), "files").is_some()
    {
        settings.remove(at);
    }
    Some(())
}

fn with_new_rule(
    text: &str,
    document: &DocumentMut,
    glob: &str,
    key: &str,
    value: &Value,
) -> String {
    // TOML cannot add to a list that is written inline, and Sutler reads all of these as one.
    let names = ["rule", "rules", "Rule"].into_iter();
    let is_list = |name: &&str| document.get(name).is_some_and(Item::is_array_of_tables);
    let name = names
        .clone()
        .find(is_list)
        .or_else(|| names.clone().find(|name| !document.contains_key(name)));
    let gap = if text.is_empty() || text.ends_with('\n') { "\n" } else { "\n\n" };
    format!(
        "{text}{gap}[[{}]]\nfiles = {}\n{key} = {value}\n",
        name.unwrap_or("rule"),
        Value::from(glob)
    )
}

#[cfg(test)]
mod tests;
