//! Reads XML as people type it: names in any case, stray spaces, and decimal commas. An attribute
//! that is empty counts as missing.

use std::str::FromStr;

use sutler_core::vfs::Path;
use sutler_core::{Context, Error, ErrorKind, Key, Result};

use crate::Element;
use crate::text::number;

/// The newest that the Crossfire engine writes.
const FORMAT_VERSION: u32 = 14;

/// An element, with lookups that tolerate such slips.
#[derive(Clone, Copy, Debug)]
pub struct Attributes<'a>(pub &'a Element);

impl<'a> Attributes<'a> {
    /// The root of a Crossfire file, which must have one of `names` and a known `formatVersion`.
    pub fn of_root(root: &'a Element, names: &[&str]) -> Result<Self> {
        let root = Self(root);
        root.expect_root(names)?;
        if let Some(version) =
            root.number::<u32>("formatVersion")?.filter(|&version| version > FORMAT_VERSION)
        {
            let cause = format!(
                "its formatVersion is {version}, and this Sutler reads up to {FORMAT_VERSION}"
            );
            return Err(Error::unsupported(cause));
        }
        // Each child searches the root's attributes for its defaults, so they must be few.
        if root.0.attributes().count() > 256 {
            return Err(Error::new(ErrorKind::TooLarge, "its root has more than 256 attributes"));
        }
        Ok(root)
    }

    /// Checks that a document's root has one of these names.
    pub fn expect_root(self, names: &[&str]) -> Result<()> {
        if names.iter().any(|name| self.is(name)) {
            return Ok(());
        }
        let (found, wanted) = (self.0.name(), names.join("> or <"));
        Err(self.error(format!("the root element is <{found}>, and not <{wanted}>")))
    }

    /// Whether it has this name.
    pub fn is(self, name: &str) -> bool {
        self.0.name().eq_ignore_ascii_case(name)
    }

    /// The elements directly inside it.
    pub fn children(self) -> impl Iterator<Item = Self> {
        self.0.children().iter().map(Self)
    }

    /// The children of this name.
    pub fn all(self, name: &str) -> impl Iterator<Item = Self> {
        self.children().filter(move |child| child.is(name))
    }

    /// The first child of this name.
    pub fn child(self, name: &str) -> Option<Self> {
        self.all(name).next()
    }

    /// An attribute's value, without spaces at its ends.
    pub fn text(self, name: &str) -> Option<&'a str> {
        let (_, value) = self.0.attributes().find(|(other, _)| other.eq_ignore_ascii_case(name))?;
        Some(value.trim()).filter(|value| !value.is_empty())
    }

    /// An attribute's value as a finite number.
    pub fn number<N: FromStr>(self, name: &str) -> Result<Option<N>> {
        self.text(name).map(|text| self.parse(name, text)).transpose()
    }

    /// Parses `text`, a part of the attribute `name`, as a finite number.
    pub fn parse<N: FromStr>(self, name: &str, text: &str) -> Result<N> {
        let number = number(text).filter(|_| number(text).is_some_and(f32::is_finite));
        number.ok_or_else(|| self.error(format!("{name} cannot be \"{text}\"")))
    }

    /// Whether an attribute is `true` or `1`.
    pub fn boolean(self, name: &str) -> Option<bool> {
        self.text(name).map(|text| text == "1" || text.eq_ignore_ascii_case("true"))
    }

    /// The asset that an attribute names: from the root or, failing that, as any reference is found.
    pub fn key<T>(self, name: &str, context: &mut Context<'_>) -> Option<Key<T>> {
        let text = self.text(name)?;
        let referrer = context.source().cloned().unwrap_or_default();
        let found = context
            .locate(text)
            .or_else(|_| context.resolve_among(&[&referrer], &[Path::root()], text));
        Some(found.map_or_else(|_| text.into(), |path| path.as_str().into()))
    }

    /// An error that gives the element's line.
    pub fn error(self, cause: impl std::fmt::Display) -> Error {
        Error::invalid(format!("line {}: {cause}", self.0.line()))
    }
}
