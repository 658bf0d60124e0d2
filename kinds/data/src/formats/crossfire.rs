//! Crossfire's `*.data.json`: a `type`, and `values` in which numbers and booleans may be strings.

use std::cell::Cell;
use std::collections::BTreeMap;
use std::fmt;
use std::str::FromStr;

use serde_core::de::value::{MapDeserializer, SeqDeserializer};
use serde_core::de::{
    DeserializeOwned, Error as _, IntoDeserializer, MapAccess, Unexpected, Visitor,
};
use serde_core::{Deserializer, forward_to_deserialize_any};
use serde_json::Error;
use serde_json::value::RawValue;

use super::{error_at, json};
use crate::text::{line_and_column, number};

/// serde_json's own limit, which it does not apply to raw values.
const MAX_DEPTH: usize = 128;

type Object<'a> = BTreeMap<String, &'a RawValue>;

/// An object whose keys are raw too, so that they can be read as numbers.
struct Pairs;

impl<'a> Visitor<'a> for Pairs {
    type Value = Vec<(&'a RawValue, &'a RawValue)>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<M: MapAccess<'a>>(self, mut map: M) -> Result<Self::Value, M::Error> {
        std::iter::from_fn(|| map.next_entry().transpose()).collect()
    }
}

pub(crate) fn parse<T: DeserializeOwned>(text: &str) -> sutler_core::Result<T> {
    let position = |part: &str| line_and_column(text, json::offset_of(part, text));
    let error_in = |part: &str, cause: &str| error_at(position(part), "", cause);
    let root: Object<'_> =
        serde_json::from_str(text).map_err(|error| json::locate(&error, text, text, ""))?;
    let Some(&values) = root.get("values") else {
        return Err(error_in(text, "a .data.json file is an object with a type and values"));
    };
    let is_unknown = |version: &str| version != "null" && number(version) != Some(1_u32);
    if let Some(version) = root.get("formatVersion").filter(|raw| is_unknown(&plain(raw))) {
        return Err(error_in(version.get(), "only formatVersion 1 is known"));
    }
    let findings = Findings::default();
    let value =
        serde_path_to_error::deserialize(Lenient { raw: values, depth: 1, findings: &findings });
    // The wrong type explains whatever else went wrong.
    if let (Some(stated), Some((raw, wanted))) = (root.get("type"), findings.first_struct.get())
        && std::ptr::eq(raw, values)
        && !plain(stated).eq_ignore_ascii_case(wanted)
    {
        return Err(error_in(stated.get(), &format!("its type is {stated}, not \"{wanted}\"")));
    }
    value.map_err(|error| {
        let part = findings.failed.get().unwrap_or(values).get();
        error_at(position(part), error.path(), json::cause(error.inner()))
    })
}

/// A string without its quotes and the spaces at its ends, or any other value as it is written.
fn plain(raw: &RawValue) -> String {
    serde_json::from_str::<String>(raw.get())
        .map_or_else(|_| raw.get().into(), |text| text.trim().into())
}

#[derive(Default)]
struct Findings<'a> {
    /// With the name of the type that it is read as.
    first_struct: Cell<Option<(&'a RawValue, &'static str)>>,
    /// The innermost value that failed.
    failed: Cell<Option<&'a RawValue>>,
}

/// Reads a JSON value as whatever is wanted, where it spells that.
#[derive(Clone, Copy)]
struct Lenient<'a, 'f> {
    raw: &'a RawValue,
    depth: usize,
    findings: &'f Findings<'a>,
}

impl<'a> Lenient<'a, '_> {
    fn track<T>(self, read: impl FnOnce() -> Result<T, Error>) -> Result<T, Error> {
        read().inspect_err(|_| self.findings.failed.update(|inner| inner.or(Some(self.raw))))
    }

    fn number<N: FromStr>(self, expected: &dyn serde_core::de::Expected) -> Result<N, Error> {
        number(&plain(self.raw))
            .ok_or_else(|| Error::invalid_value(Unexpected::Other(self.raw.get()), expected))
    }
}

macro_rules! numbers {
    ($($deserialize:ident $visit:ident,)+) => {$(
        fn $deserialize<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value, Error> {
            self.track(|| self.number(&visitor).and_then(|number| visitor.$visit(number)))
        }
    )+};
}

impl<'a> Deserializer<'a> for Lenient<'a, '_> {
    type Error = Error;

    fn deserialize_any<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value, Error> {
        let (text, inner) = (self.raw.get(), |raw| Self { raw, depth: self.depth + 1, ..self });
        self.track(|| match text.as_bytes().first() {
            Some(b'{' | b'[') if self.depth >= MAX_DEPTH => Err(Error::custom("it nests too deep")),
            Some(b'{') => {
                let fields = self.raw.deserialize_map(Pairs)?.into_iter();
                MapDeserializer::new(fields.map(|(key, raw)| (inner(key), inner(raw))))
                    .deserialize_any(visitor)
            }
            Some(b'[') => {
                let items = serde_json::from_str::<Vec<&RawValue>>(text)?.into_iter();
                SeqDeserializer::new(items.map(inner)).deserialize_any(visitor)
            }
            _ => self.raw.deserialize_any(visitor),
        })
    }

    fn deserialize_struct<V: Visitor<'a>>(
        self,
        name: &'static str,
        _: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Error> {
        self.findings.first_struct.update(|first| first.or(Some((self.raw, name))));
        self.deserialize_any(visitor)
    }

    fn deserialize_bool<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value, Error> {
        self.track(|| match &*plain(self.raw).to_ascii_lowercase() {
            "true" | "1" => visitor.visit_bool(true),
            "false" | "0" | "" => visitor.visit_bool(false),
            _ => Err(Error::invalid_value(Unexpected::Other(self.raw.get()), &visitor)),
        })
    }

    fn deserialize_string<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value, Error> {
        match self.raw.get() {
            text if text.starts_with(['"', '{', '[', 'n']) => self.deserialize_any(visitor),
            number_or_boolean => self.track(|| visitor.visit_borrowed_str(number_or_boolean)),
        }
    }

    fn deserialize_str<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value, Error> {
        self.deserialize_string(visitor)
    }

    fn deserialize_option<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value, Error> {
        match self.raw.get() {
            "null" | "\"\"" => visitor.visit_none(),
            _ => visitor.visit_some(self),
        }
    }

    fn deserialize_newtype_struct<V: Visitor<'a>>(
        self,
        _: &'static str,
        visitor: V,
    ) -> Result<V::Value, Error> {
        visitor.visit_newtype_struct(self)
    }

    fn deserialize_enum<V: Visitor<'a>>(
        self,
        name: &'static str,
        variants: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Error> {
        self.track(|| self.raw.deserialize_enum(name, variants, visitor))
    }

    numbers! {
        deserialize_i8 visit_i8, deserialize_i16 visit_i16, deserialize_i32 visit_i32,
        deserialize_i64 visit_i64, deserialize_i128 visit_i128, deserialize_u8 visit_u8,
        deserialize_u16 visit_u16, deserialize_u32 visit_u32, deserialize_u64 visit_u64,
        deserialize_u128 visit_u128, deserialize_f32 visit_f32, deserialize_f64 visit_f64,
    }

    forward_to_deserialize_any! {
        <W: Visitor<'a>>
        char bytes byte_buf unit unit_struct seq tuple tuple_struct map identifier ignored_any
    }
}

impl<'a> IntoDeserializer<'a, Error> for Lenient<'a, '_> {
    type Deserializer = Self;

    fn into_deserializer(self) -> Self {
        self
    }
}
