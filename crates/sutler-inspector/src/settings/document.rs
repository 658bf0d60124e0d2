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
    if own_rule(&mut document, &glob).and_then(|rule| spelling(rule, key)).is_none() {
        return Ok(text.into());
    }
    if remove_from_own_rule(&mut document, &glob, key).is_none() {
        let cause = format!("the line of {key} has a comment, so take it out in an editor");
        return Err(Error::new(ErrorKind::Refused, cause).in_file(Settings::FILE));
    }
    Ok(document.to_string())
}

fn smallest_edit(
    schema: &SettingsSchema,
    plain: &str,
    file: Option<&Path>,
    key: &str,
    value: &str,
) -> Result<String> {
    let (document, value) = (parsed(plain)?, typed(value));
    // One edit is sure to work. The first of the tidier ones that comes to the same is taken instead.
    let (mut removed, mut changed, mut tidier) = (document.clone(), document.clone(), Vec::new());
    let sure = match file.map(exact_glob) {
        None => {
            if value.as_str() == Some(DEFAULT) && remove(&mut removed, key).is_some() {
                tidier.push(removed.to_string());
            }
            set(&mut changed, key, &value);
            with_first_key(plain, &document, key, &value).unwrap_or_else(|| changed.to_string())
        }
        Some(glob) => {
            if remove_from_own_rule(&mut removed, &glob, key).is_some() {
                tidier.push(removed.to_string());
            }
            // A file needs no rule of its own for what it has anyway.
            tidier.push(plain.to_owned());
            if let Some(rule) = own_rule(&mut changed, &glob) {
                set(rule, key, &value);
                tidier.push(changed.to_string());
            }
            with_new_rule(plain, &document, &glob, key, &value)
        }
    };
    let outcome = |text: &str| outcome(schema, text, file, key);
    let wanted = outcome(&sure).map_err(without_line)?;
    Ok(tidier.into_iter().find(|text| outcome(text).is_ok_and(|got| got == wanted)).unwrap_or(sure))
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
    text.parse().map_err(|cause| Error::invalid(cause).in_file(Settings::FILE))
}

fn typed(text: &str) -> Value {
    match (text.parse::<bool>(), text.parse::<u32>()) {
        (Ok(flag), _) => flag.into(),
        (_, Ok(number)) if number.to_string() == text => i64::from(number).into(),
        _ => text.into(),
    }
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
    let (name, _) = table.iter().find(|(name, _)| SettingKey::normalize(name) == key)?;
    Some(name.into())
}

fn set(table: &mut Table, key: &str, value: &Value) {
    let name = spelling(table, key).unwrap_or_else(|| key.into());
    let mut value = value.clone();
    if let Some(old) = table.get(&name).and_then(Item::as_value) {
        *value.decor_mut() = old.decor().clone();
    }
    table[&name] = Item::Value(value);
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
fn own_rule<'a>(document: &'a mut DocumentMut, glob: &str) -> Option<&'a mut Table> {
    locate_own_rule(document, glob).and_then(|(rules, index)| rules.get_mut(index))
}

fn locate_own_rule<'a>(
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
    let (settings, at) = locate_own_rule(document, glob)?;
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
    let names = || ["rule", "rules", "Rule"].into_iter();
    let list = names().find(|name| document.get(name).is_some_and(Item::is_array_of_tables));
    let name = list.or(names().find(|name| !document.contains_key(name))).unwrap_or("rule");
    let gap = if text.is_empty() || text.ends_with('\n') { "\n" } else { "\n\n" };
    format!("{text}{gap}[[{name}]]\nfiles = {}\n{key} = {value}\n", Value::from(glob))
}

#[cfg(test)]
mod tests;
