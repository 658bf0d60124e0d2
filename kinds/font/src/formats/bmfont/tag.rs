//! One line of BMFont's text form, or one element of its XML form, and the values in it.

use sutler_core::{Error, Result};
use sutler_data::Element;

use crate::formats::number;

/// No measure in pixels is larger, so sums of them stay finite.
const MAX_PIXELS: f32 = 65535.0;
/// A tag has about a dozen, so any past these are not looked at.
const MAX_ATTRIBUTES: usize = 64;
/// Word processors turn straight quotes into the curly pair.
const QUOTES: [(char, char); 3] = [('"', '"'), ('\'', '\''), ('“', '”')];

pub(super) struct Tag<'a> {
    pub(super) name: &'a str,
    pub(super) attributes: Vec<(&'a str, &'a str)>,
    pub(super) line: usize,
}

impl<'a> Tag<'a> {
    pub(super) fn of_element(element: &'a Element) -> Self {
        let attributes = element.attributes().take(MAX_ATTRIBUTES).collect();
        Self { name: element.name(), attributes, line: element.line() as usize }
    }

    /// A line such as `page id=0 file="a b.png"`.
    pub(super) fn of_line(text: &'a str, line: usize) -> Self {
        let (name, mut rest) = word(text.trim());
        let mut attributes = Vec::new();
        while let Some((before, after)) = rest.split_once('=')
            && attributes.len() < MAX_ATTRIBUTES
        {
            let name = before.split_whitespace().next_back().unwrap_or_default();
            let may_have_spaces = ["face", "file"].iter().any(|it| it.eq_ignore_ascii_case(name));
            let (value, remainder) =
                quoted(after).unwrap_or_else(|| unquoted(after, may_have_spaces));
            attributes.push((name, value));
            rest = remainder;
        }
        Self { name, attributes, line }
    }

    pub(super) fn text(&self, name: &str) -> Option<&'a str> {
        let (_, value) =
            self.attributes.iter().find(|(other, _)| other.eq_ignore_ascii_case(name))?;
        Some(value.trim()).filter(|value| !value.is_empty())
    }

    /// The first attribute in which a script wrote that it had no value.
    pub(super) fn first_null(&self) -> Option<(&'a str, &'a str)> {
        self.attributes.iter().copied().find(|(name, value)| is_null(value) && *name != "face")
    }

    /// None if it is missing or null.
    pub(super) fn pixels(&self, name: &str) -> Result<Option<f32>> {
        let Some(text) = self.text(name).filter(|text| !is_null(text)) else { return Ok(None) };
        let pixels = number(text.trim_end_matches("px")).filter(|it| it.abs() <= MAX_PIXELS);
        pixels.map(Some).ok_or_else(|| self.error(name))
    }

    pub(super) fn pixels_or_zero(&self, name: &str) -> Result<f32> {
        Ok(self.pixels(name)?.unwrap_or(0.0))
    }

    pub(super) fn required_pixels(&self, name: &str) -> Result<f32> {
        self.pixels(name)?.ok_or_else(|| self.missing(name))
    }

    /// None if it is missing or null. It may be written as a decimal, such as `3.0`.
    pub(super) fn integer(&self, name: &str) -> Result<Option<i64>> {
        let Some(text) = self.text(name).filter(|text| !is_null(text)) else { return Ok(None) };
        let (digits, fraction) = text.split_once(['.', ',']).unwrap_or((text, ""));
        let integer = digits.parse().ok().filter(|_| fraction.bytes().all(|digit| digit == b'0'));
        integer.map(Some).ok_or_else(|| self.error(name))
    }

    /// Tools write the same 32 bits with and without a sign.
    pub(super) fn id(&self, name: &str) -> Result<u32> {
        let id = self.integer(name)?.ok_or_else(|| self.missing(name))?;
        let fits = u32::try_from(id).is_ok() || i32::try_from(id).is_ok();
        if fits { Ok(id as u32) } else { Err(self.error(name)) }
    }

    /// How many of something the file says that it lists. Hiero writes -1 for none.
    pub(super) fn count(&self, name: &str) -> Option<u64> {
        self.integer(name).ok().flatten().and_then(|count| count.try_into().ok())
    }

    fn missing(&self, name: &str) -> Error {
        Error::invalid(format!("line {}: {} has no {name}", self.line, self.name))
    }

    fn error(&self, name: &str) -> Error {
        let text: String = self.text(name).unwrap_or_default().chars().take(40).collect();
        Error::invalid(format!("line {}: {name} cannot be \"{text}\"", self.line))
    }
}

fn is_null(value: &str) -> bool {
    ["null", "undefined", "NaN", "None"].iter().any(|null| null.eq_ignore_ascii_case(value))
}

fn word(text: &str) -> (&str, &str) {
    text.split_at(text.find(char::is_whitespace).unwrap_or(text.len()))
}

fn starts_attribute(text: &str) -> bool {
    let rest = text.trim_start_matches(|letter: char| letter.is_ascii_alphabetic());
    rest.len() < text.len() && rest.trim_start().starts_with('=')
}

/// Splits what follows an `=` into its value and the rest, if the value is in quotes.
fn quoted(text: &str) -> Option<(&str, &str)> {
    let (inside, close) = QUOTES
        .iter()
        .find_map(|&(open, close)| Some((text.trim_start().strip_prefix(open)?, close)))?;
    // Nothing is escaped, as in `letter="""`, so only a quote that ends a word closes it.
    for (at, quote) in inside.match_indices(close) {
        let rest = &inside[at + quote.len()..];
        if rest.chars().next().is_none_or(char::is_whitespace) || starts_attribute(rest) {
            return Some((&inside[..at], rest));
        }
    }
    // A lone quote is a letter, as in `char=" width=4`.
    (!inside.starts_with(char::is_whitespace) && close == '"').then_some((inside, ""))
}

/// The same without quotes. A value is one word, or with `may_have_spaces` all up to the next name.
fn unquoted(text: &str, may_have_spaces: bool) -> (&str, &str) {
    let trimmed = text.trim_start();
    // In `charset= unicode=1`, the word is the next attribute.
    if trimmed.len() < text.len() && starts_attribute(trimmed) {
        return ("", trimmed);
    }
    // Hiero runs a long number into the next name, as in `id=128512x=704`.
    let after_number = trimmed.trim_start_matches(|it: char| it.is_ascii_digit() || it == '-');
    if !may_have_spaces && after_number.len() < trimmed.len() && starts_attribute(after_number) {
        return trimmed.split_at(trimmed.len() - after_number.len());
    }
    let mut rest = word(trimmed).1;
    while may_have_spaces && !rest.trim_start().is_empty() && !starts_attribute(rest.trim_start()) {
        rest = word(rest.trim_start()).1;
    }
    trimmed.split_at(trimmed.len() - rest.len())
}
