//! What an asset shows to tools.

use std::borrow::Cow;

use sutler_vfs::Buffer;

/// Named facts about an asset, in the order they were added.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Facts(Vec<(Cow<'static, str>, Fact)>);

impl Facts {
    /// No facts.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds a fact, under a name in `snake_case`.
    pub fn add(&mut self, name: impl Into<Cow<'static, str>>, fact: impl Into<Fact>) {
        self.0.push((name.into(), fact.into()));
    }

    /// Adds a fact, in place of any of that name.
    pub fn set(&mut self, name: impl Into<Cow<'static, str>>, fact: impl Into<Fact>) {
        let name = name.into();
        self.0.retain(|(other, _)| *other != name);
        self.add(name, fact);
    }

    /// The fact of that name.
    pub fn get(&self, name: &str) -> Option<&Fact> {
        self.iter().find_map(|(other, fact)| (other == name).then_some(fact))
    }

    /// Every name and fact.
    pub fn iter(&self) -> impl Iterator<Item = (&str, &Fact)> {
        self.0.iter().map(|(name, fact)| (&**name, fact))
    }
}

/// One value among an asset's [`Facts`].
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Fact {
    /// Yes or no.
    Bool(bool),
    /// A whole number.
    Integer(i64),
    /// Any other number.
    Number(f64),
    /// Text.
    Text(String),
    /// Several values.
    List(Vec<Fact>),
    /// Several named values.
    Record(Facts),
}

#[cfg(feature = "serde")]
impl serde_core::Serialize for Facts {
    fn serialize<S: serde_core::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.iter())
    }
}

#[cfg(feature = "serde")]
impl serde_core::Serialize for Fact {
    fn serialize<S: serde_core::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self {
            Self::Bool(value) => value.serialize(serializer),
            Self::Integer(value) => value.serialize(serializer),
            Self::Number(value) => value.serialize(serializer),
            Self::Text(value) => value.serialize(serializer),
            Self::List(facts) => facts.serialize(serializer),
            Self::Record(facts) => facts.serialize(serializer),
        }
    }
}

macro_rules! facts_from {
    ($($($source:ty),+ => |$value:ident| $fact:expr;)+) => {$($(
        impl From<$source> for Fact {
            fn from($value: $source) -> Self {
                $fact
            }
        }
    )+)+};
}

facts_from! {
    bool => |value| Self::Bool(value);
    i64 => |value| Self::Integer(value);
    u8, u16, u32, i16, i32 => |value| Self::Integer(value.into());
    u64, usize => |value| Self::Integer(value.try_into().unwrap_or(i64::MAX));
    f64 => |value| Self::Number(value);
    f32 => |value| Self::Number(value.into());
    String => |value| Self::Text(value);
    &str => |value| Self::Text(value.into());
    Facts => |value| Self::Record(value);
}

impl<F: Into<Fact>> From<Vec<F>> for Fact {
    fn from(values: Vec<F>) -> Self {
        Self::List(values.into_iter().map(Into::into).collect())
    }
}

impl<F: Into<Fact>, const N: usize> From<[F; N]> for Fact {
    fn from(values: [F; N]) -> Self {
        Vec::from(values).into()
    }
}

/// An asset's preview: sRGB RGBA8 with straight alpha, top row first.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Picture {
    width: u32,
    height: u32,
    rgba8: Buffer,
}

impl Picture {
    /// A picture from its pixels.
    ///
    /// # Panics
    /// Unless there are four bytes for each pixel.
    pub fn new(width: u32, height: u32, rgba8: impl Into<Buffer>) -> Self {
        let rgba8 = rgba8.into();
        assert_eq!(
            rgba8.len() as u128,
            u128::from(width) * u128::from(height) * 4,
            "wrong number of bytes"
        );
        Self { width, height, rgba8 }
    }

    /// The width in pixels.
    pub fn width(&self) -> u32 {
        self.width
    }

    /// The height in pixels.
    pub fn height(&self) -> u32 {
        self.height
    }

    /// The pixels.
    pub fn rgba8(&self) -> &Buffer {
        &self.rgba8
    }
}
