//! The description of one key of `sutler.toml`, and the check of the values given for it.

use super::{DEFAULT, unknown};
use crate::error::{Error, Result};

/// The values that a key takes.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum SettingType {
    /// `true` or `false`.
    Switch,
    /// One of its [choices](SettingKey::choices).
    Choice,
    /// Several of its [choices](SettingKey::choices), in order.
    Choices,
    /// A whole number, from the first to the second.
    Integer(u32, u32),
    /// Any number, from the first to the second.
    Decimal(f32, f32),
    /// Up to 64 letters, digits, `-` and `_`, so that it can be part of a file's name.
    Name,
    /// A count of bytes, such as `64MiB`.
    Size,
    /// Any text.
    Text,
    /// Any number of texts.
    List,
}

/// Who reads a key, and where it can be set.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum SettingScope {
    /// A game reads it for each file, so packs carry it.
    Game,
    /// The same, but a mod's files always have the game's value.
    Limit,
    /// A build reads it for each file.
    Build,
    /// A build reads it once, so no rule can have it.
    Project,
}

/// A key of `sutler.toml`, as a tool sees it. [`Setting::key`](super::Setting::key) makes one.
#[derive(Clone, Copy, Debug)]
pub struct SettingKey {
    pub(super) name: &'static str,
    pub(super) value_type: SettingType,
    pub(super) choices: fn() -> Vec<&'static str>,
    pub(super) scope: SettingScope,
    pub(super) help: &'static str,
    pub(super) requires: Option<&'static str>,
    pub(super) selects_kind: Option<&'static str>,
}

impl SettingKey {
    pub(super) const fn new(name: &'static str, value_type: SettingType) -> Self {
        let mut rest = name.as_bytes();
        while let [byte, after @ ..] = rest {
            let is_normal = matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'_' | b'.');
            assert!(is_normal, "a key has only a to z, digits, _ and .");
            rest = after;
        }
        Self {
            name,
            value_type,
            choices: Vec::new,
            scope: SettingScope::Game,
            help: "",
            requires: None,
            selects_kind: None,
        }
    }

    /// A key as a person wrote it, in the spelling of a [name](Self::name).
    pub fn normalize(key: &str) -> String {
        key.trim().to_lowercase().replace(['-', ' '], "_")
    }

    /// Its name, in `snake_case`.
    pub fn name(&self) -> &'static str {
        self.name
    }

    /// The values that it takes.
    pub fn value_type(&self) -> SettingType {
        self.value_type
    }

    /// The words that a switch, a choice or a list of choices takes. Any other key has none.
    pub fn choices(&self) -> Vec<&'static str> {
        (self.choices)()
    }

    /// Who reads it.
    pub fn scope(&self) -> SettingScope {
        self.scope
    }

    /// Whether its scope is [`Game`](SettingScope::Game) or [`Limit`](SettingScope::Limit).
    pub fn is_read_by_games(&self) -> bool {
        matches!(self.scope, SettingScope::Game | SettingScope::Limit)
    }

    /// One sentence on what it does.
    pub fn help(&self) -> &'static str {
        self.help.trim()
    }

    /// The key that must be set beside it, if any.
    pub fn requires(&self) -> Option<&'static str> {
        self.requires
    }

    pub(super) fn agrees_with(&self, other: &Self) -> bool {
        let meaning = |key: &Self| (key.value_type, key.choices(), key.scope, key.requires);
        meaning(self) == meaning(other)
    }

    /// [Checks](Self::check) a value that is stored already.
    pub(crate) fn check_lines(&self, text: &str) -> Result<String> {
        self.check(&text.split('\n').collect::<Vec<_>>())
    }

    /// Checks a value, and gives its normal spelling. A list's has an item on each line.
    pub(super) fn check(&self, items: &[&str]) -> Result<String> {
        let name = self.name;
        let text = match (self.value_type, items) {
            (SettingType::List, _) => return Ok(items.join("\n")),
            (SettingType::Choices, _) => return self.check_choices(items),
            (_, [item]) => item.trim(),
            _ => return Err(Error::invalid(format!("{name} takes one value, and not a list"))),
        };
        let word = text.to_lowercase();
        let cause = || format!("{name} cannot be \"{text}\"");
        let refuse = |remedy: &str| -> Error { Error::invalid(cause()).with_remedy(remedy) };
        match self.value_type {
            _ if word == DEFAULT => Ok(word),
            SettingType::Switch | SettingType::Choice => {
                // A choice that has `none` also works as a switch, between that and its first word.
                let choices = self.choices();
                match (&*word, choices.iter().position(|&choice| choice == "none")) {
                    (word, _) if choices.contains(&word) => Ok(word.into()),
                    ("false", Some(_)) => Ok("none".into()),
                    ("true", Some(1..)) => Ok(choices[0].into()),
                    _ => Err(unknown(cause(), &word, choices)),
                }
            }
            SettingType::Integer(min, max) => match word.parse::<u32>() {
                Ok(number) if (min..=max).contains(&number) => Ok(number.to_string()),
                _ => Err(refuse(&format!("it is a whole number from {min} to {max}"))),
            },
            SettingType::Decimal(min, max) => match word.replace(',', ".").parse::<f32>() {
                Ok(number) if (min..=max).contains(&number) => Ok(number.to_string()),
                _ => Err(refuse(&format!("it is a number from {min} to {max}"))),
            },
            SettingType::Name => {
                let name = word.trim_start_matches('.');
                let is_name = (1..=64).contains(&name.len())
                    && name.chars().all(|c| c.is_alphanumeric() || "-_".contains(c));
                let remedy = "a name has up to 64 letters, digits, - and _";
                if is_name { Ok(name.into()) } else { Err(refuse(remedy)) }
            }
            SettingType::Size => match size(&word) {
                Some(bytes) => Ok(bytes.to_string()),
                None => Err(refuse(SIZE_REMEDY)),
            },
            SettingType::Text | SettingType::List | SettingType::Choices => Ok(text.into()),
        }
    }

    /// An item can hold several words, with commas between them.
    fn check_choices(&self, items: &[&str]) -> Result<String> {
        let (name, choices, text) = (self.name, self.choices(), items.join(",").to_lowercase());
        if text.trim() == DEFAULT {
            return Ok(DEFAULT.into());
        }
        let mut words = Vec::new();
        for word in text.split(',').map(str::trim) {
            let word = if word.is_empty() { "none" } else { word };
            if !choices.contains(&word) {
                return Err(unknown(format!("{name} cannot have \"{word}\""), word, choices));
            }
            if !words.contains(&word) {
                words.push(word);
            }
        }
        Ok(words.join("\n"))
    }
}

const SIZE_REMEDY: &str = match cfg!(feature = "settings") {
    true => "write a size such as 64MiB, 64MB or 65536",
    false => "write a count of bytes, as a unit needs sutler's `settings` feature",
};

#[cfg(feature = "settings")]
fn size(text: &str) -> Option<u64> {
    // The comma of `1,000` could be a decimal one or a separator of thousands.
    let digits =
        text.split_once(',').map(|(_, rest)| rest.bytes().take_while(u8::is_ascii_digit).count());
    super::parse_size(&text.replace(',', ".")).ok().filter(|_| digits != Some(3))
}

#[cfg(not(feature = "settings"))]
fn size(text: &str) -> Option<u64> {
    text.parse().ok()
}
