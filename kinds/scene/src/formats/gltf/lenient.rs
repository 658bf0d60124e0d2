//! Reads glTF's JSON into the structs of [`json`](super::json) in one pass, repairing what
//! exporters get wrong: `null` or -1 for what is absent, and vectors of the wrong length.
//!
//! A value of the wrong type is skipped, and reported only after the whole text is read, because
//! the file's version may come later and explain it.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::marker::PhantomData;
use std::str::FromStr;

use serde_core::de::{
    Deserialize, DeserializeOwned, DeserializeSeed, Deserializer, Error as _, IgnoredAny,
    MapAccess, SeqAccess, Visitor,
};
use serde_json::Value;
use serde_json::value::RawValue;
use sutler_core::{Error, Result};

/// The keys whose numbers cannot be left out, so that -1 is an error.
const REQUIRED_NUMBERS: [&str; 5] = ["buffer", "byteLength", "componentType", "count", "joints"];
const MAX_KEYS_IN_WARNING: usize = 8;
const WRONG_TYPE: &str = "a value of the wrong type";

/// The outcome of reading a value. It is `None` where the value is null or wrong.
type Read<T, E> = Result<Option<T>, E>;

/// What was found in a file's JSON besides its values.
#[derive(Default)]
pub(super) struct Findings {
    pub(super) first_error: Option<Error>,
    /// Each sort of repair, with the first few keys that needed it, in quotes.
    pub(super) repairs: BTreeMap<&'static str, Vec<String>>,
    pub(super) unread_extensions: BTreeSet<String>,
    pub(super) has_unread_keys: bool,
}

/// Fails only if the text is not JSON, or has a number or a string in place of a list or an object.
pub(super) fn parse<T: FromJson + Default>(text: &str) -> Result<(T, Findings)> {
    let mut parser = Parser { text, path: Vec::new(), token: text, findings: Findings::default() };
    let mut json = serde_json::Deserializer::from_str(text);
    match T::read(&mut json, &mut parser).and_then(|root| json.end().map(|()| root)) {
        Ok(root) => Ok((root.unwrap_or_default(), parser.findings)),
        Err(error) => Err(parser.locate(text, &error)),
    }
}

pub(super) struct Parser<'a> {
    text: &'a str,
    /// From the root to the current value.
    path: Vec<Segment<'a>>,
    /// The latest key or scalar, as a part of `text`.
    token: &'a str,
    findings: Findings,
}

enum Segment<'a> {
    Key(Cow<'a, str>),
    Index(usize),
}

impl<'a> Parser<'a> {
    /// Reads the value of the current key into `field`, which keeps its default if there is none.
    pub(super) fn field<T: FromJson, M: MapAccess<'a>>(
        &mut self,
        field: &mut T,
        object: &mut M,
    ) -> Result<(), M::Error> {
        if let Some(value) = object.next_value_seed(Seed(self, PhantomData))? {
            *field = value;
        }
        Ok(())
    }

    /// Skips the value of a key that the schema lacks.
    pub(super) fn skip<M: MapAccess<'a>>(&mut self, object: &mut M) -> Result<(), M::Error> {
        if let [.., Segment::Key(parent), Segment::Key(key)] = &self.path[..]
            && parent == "extensions"
        {
            self.findings.unread_extensions.insert(key.to_string());
        }
        self.findings.has_unread_keys = true;
        object.next_value::<IgnoredAny>().map(drop)
    }

    /// The next item of a list, if there is one. It is `None` itself where it is null or wrong.
    fn item<T: FromJson, S: SeqAccess<'a>>(
        &mut self,
        index: usize,
        list: &mut S,
    ) -> Read<Option<T>, S::Error> {
        self.path.push(Segment::Index(index));
        let item = list.next_element_seed(Seed(self, PhantomData))?;
        self.path.pop();
        Ok(item)
    }

    /// The key of the current value, or of the list that it is in.
    fn key(&self) -> &str {
        let mut keys = self.path.iter().filter_map(|segment| match segment {
            Segment::Key(key) => Some(&**key),
            Segment::Index(_) => None,
        });
        keys.next_back().unwrap_or_default()
    }

    fn repair(&mut self, problem: &'static str) {
        // `extras` can hold anything.
        if self.key() == "extras" {
            return;
        }
        let key = format!("\"{}\"", self.key());
        let keys = self.findings.repairs.entry(problem).or_default();
        if keys.len() < MAX_KEYS_IN_WARNING && !keys.contains(&key) {
            keys.push(key);
        }
    }

    /// The current token as serde_json reads it. An error is kept for the end.
    fn strict<T: DeserializeOwned>(&mut self) -> Option<T> {
        serde_json::from_str(self.token).map_err(|error| self.fail(&error)).ok()
    }

    fn fail(&mut self, error: &serde_json::Error) {
        if self.findings.first_error.is_none() {
            self.findings.first_error = Some(self.locate(self.token, error));
        }
    }

    fn locate(&self, part: &str, error: &serde_json::Error) -> Error {
        let segments = self.path.iter().map(|segment| match segment {
            Segment::Key(key) => format!(".{key}"),
            Segment::Index(index) => format!("[{index}]"),
        });
        let field: String = segments.collect();
        sutler_data::json::locate(error, self.text, part, field.trim_start_matches('.'))
    }
}

/// A type in the schema. It implements one method: for a scalar, for a list or for an object.
pub(super) trait FromJson: Sized {
    fn read<'a, D: Deserializer<'a>>(json: D, parser: &mut Parser<'a>) -> Read<Self, D::Error> {
        json.deserialize_any(Seed(parser, PhantomData))
    }

    fn from_list<'a, S: SeqAccess<'a>>(list: S, parser: &mut Parser<'a>) -> Read<Self, S::Error> {
        parser.fail(&serde_json::Error::custom("it is a list, and should be an object"));
        IgnoredAny.visit_seq(list).map(|_| None)
    }

    fn from_object<'a, M: MapAccess<'a>>(
        object: M,
        parser: &mut Parser<'a>,
    ) -> Read<Self, M::Error> {
        parser.fail(&serde_json::Error::custom("it is an object, and should be a list"));
        IgnoredAny.visit_map(object).map(|_| None)
    }
}

/// A type that is read from an object, one key at a time.
pub(super) trait Object: Default {
    fn read_field<'a, M: MapAccess<'a>>(
        &mut self,
        key: &str,
        object: &mut M,
        parser: &mut Parser<'a>,
    ) -> Result<(), M::Error>;
}

struct Seed<'r, 'a, T>(&'r mut Parser<'a>, PhantomData<T>);

impl<'a, T: FromJson> DeserializeSeed<'a> for Seed<'_, 'a, T> {
    type Value = Option<T>;

    fn deserialize<D: Deserializer<'a>>(self, json: D) -> Read<T, D::Error> {
        T::read(json, self.0)
    }
}

impl<'a, T: FromJson> Visitor<'a> for Seed<'_, 'a, T> {
    type Value = Option<T>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a list or an object")
    }

    fn visit_unit<E>(self) -> Read<T, E> {
        self.0.repair("null");
        Ok(None)
    }

    fn visit_seq<S: SeqAccess<'a>>(self, list: S) -> Read<T, S::Error> {
        T::from_list(list, self.0)
    }

    fn visit_map<M: MapAccess<'a>>(self, object: M) -> Read<T, M::Error> {
        T::from_object(object, self.0)
    }
}

/// Reads a key, which is a part of the text unless it has escapes.
struct Key;

impl<'a> DeserializeSeed<'a> for Key {
    type Value = Cow<'a, str>;

    fn deserialize<D: Deserializer<'a>>(self, json: D) -> Result<Self::Value, D::Error> {
        json.deserialize_str(self)
    }
}

impl<'a> Visitor<'a> for Key {
    type Value = Cow<'a, str>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a key")
    }

    fn visit_borrowed_str<E>(self, key: &'a str) -> Result<Self::Value, E> {
        Ok(Cow::Borrowed(key))
    }

    fn visit_str<E>(self, key: &str) -> Result<Self::Value, E> {
        Ok(Cow::Owned(key.to_owned()))
    }
}

impl<T: Object> FromJson for T {
    fn from_object<'a, M: MapAccess<'a>>(
        mut object: M,
        parser: &mut Parser<'a>,
    ) -> Read<T, M::Error> {
        let mut own = T::default();
        while let Some(key) = object.next_key_seed(Key)? {
            if let Cow::Borrowed(key) = key {
                parser.token = key;
            }
            parser.path.push(Segment::Key(key.clone()));
            own.read_field(&key, &mut object, parser)?;
            parser.path.pop();
        }
        Ok(Some(own))
    }
}

impl Object for BTreeMap<String, usize> {
    fn read_field<'a, M: MapAccess<'a>>(
        &mut self,
        key: &str,
        object: &mut M,
        parser: &mut Parser<'a>,
    ) -> Result<(), M::Error> {
        if let Some(index) = object.next_value_seed(Seed(parser, PhantomData))? {
            self.insert(key.to_owned(), index);
        }
        Ok(())
    }
}

impl<T: FromJson> FromJson for Vec<T> {
    fn from_list<'a, S: SeqAccess<'a>>(
        mut list: S,
        parser: &mut Parser<'a>,
    ) -> Read<Self, S::Error> {
        let (mut items, mut count) = (Vec::new(), 0);
        while let Some(item) = parser.item(count, &mut list)? {
            items.extend(item);
            count += 1;
        }
        Ok(match parser.key() {
            _ if items.len() == count => Some(items),
            "children" | "nodes" => Some(items),
            key if key == "weights" || (items.is_empty() && key != "joints") => None,
            // Closing the gap would change what the later items' indices mean.
            _ => {
                parser.fail(&serde_json::Error::custom("the list has a null in it"));
                None
            }
        })
    }
}

impl<const N: usize> FromJson for [f32; N] {
    fn from_list<'a, S: SeqAccess<'a>>(
        mut list: S,
        parser: &mut Parser<'a>,
    ) -> Read<Self, S::Error> {
        let (mut numbers, mut count, mut is_usable) = ([1.0; N], 0, true);
        while let Some(item) = parser.item(count, &mut list)? {
            match (item, numbers.get_mut(count)) {
                (Some(item), Some(number)) => *number = item,
                (Some(_), None) => {}
                (None, _) => is_usable = false,
            }
            count += 1;
        }
        if is_usable && count != N {
            parser.repair("too few or too many numbers");
            // A colour may have or lack its alpha. What any other vector meant is not known.
            let key = parser.key();
            is_usable =
                count >= 3 && (key == "color" || key.ends_with("Color") || key.ends_with("Factor"));
        }
        Ok(is_usable.then_some(numbers))
    }
}

/// Implements [`FromJson`] for types that are read from the text of one value.
macro_rules! scalars {
    ($($type:ty: $convert:expr;)*) => {$(
        impl FromJson for $type {
            fn read<'a, D: Deserializer<'a>>(
                json: D,
                parser: &mut Parser<'a>,
            ) -> Read<Self, D::Error> {
                parser.token = <&RawValue>::deserialize(json)?.get();
                if parser.token == "null" {
                    parser.repair("null");
                    return Ok(None);
                }
                Ok($convert(parser))
            }
        }
    )*};
}

scalars! {
    usize: integer; u32: integer; f32: real; bool: boolean; String: string;
    Value: Parser::strict; Box<RawValue>: Parser::strict; (): redundant;
}

fn integer<T: FromStr + DeserializeOwned + TryFrom<u32>>(parser: &mut Parser<'_>) -> Option<T> {
    // Exporters with unsigned indices write -1 as this.
    const UNSIGNED_NONE: &str = "4294967295";
    if let Some(integer) = parser.token.parse().ok().filter(|_| parser.token != UNSIGNED_NONE) {
        return Some(integer);
    }
    let is_optional = !REQUIRED_NUMBERS.contains(&parser.key());
    match parser.token.parse::<f64>() {
        Ok(real) if is_optional && (real < 0.0 || real == f64::from(u32::MAX)) => {
            parser.repair("-1");
            None
        }
        // The specification lets an integer be written as `3.0` or `3e2`.
        Ok(real) if real == f64::from(real as u32) => T::try_from(real as u32).ok(),
        _ => parser.strict(),
    }
}

fn real(parser: &mut Parser<'_>) -> Option<f32> {
    parser.token.parse().ok().filter(|real: &f32| real.is_finite()).or_else(|| parser.strict())
}

fn boolean(parser: &mut Parser<'_>) -> Option<bool> {
    if parser.token.starts_with(['t', 'f', '[', '{']) {
        return parser.strict();
    }
    parser.repair(WRONG_TYPE);
    Some(parser.token.parse() == Ok(1.0) || parser.token.eq_ignore_ascii_case("\"true\""))
}

fn string(parser: &mut Parser<'_>) -> Option<String> {
    let quoted = parser.token.strip_prefix('"').and_then(|rest| rest.strip_suffix('"'));
    if let Some(plain) = quoted.filter(|text| text.bytes().all(|byte| byte != b'\\')) {
        return Some(plain.to_owned());
    }
    if quoted.is_some() || parser.token.parse::<f64>().is_err() || parser.key() != "name" {
        return parser.strict();
    }
    parser.repair(WRONG_TYPE);
    Some(parser.token.to_owned())
}

/// Checks a value that only repeats what the data says, such as an accessor's `max`.
fn redundant(parser: &mut Parser<'_>) -> Option<()> {
    // In a list of numbers, only `null` has an n.
    if parser.token.starts_with('[') && parser.token.contains('n') {
        parser.repair("null");
    }
    None
}

impl<T: FromJson> FromJson for Option<T> {
    fn read<'a, D: Deserializer<'a>>(json: D, parser: &mut Parser<'a>) -> Read<Self, D::Error> {
        Ok(T::read(json, parser)?.map(Some))
    }
}
