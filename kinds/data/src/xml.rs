//! An XML document, as a tree of elements.

use std::fmt;

use sutler_core::{Context, ImportSettings, Kind, LoadResult, Result};

use crate::formats::xml::{declared_code_page, parse};
use crate::settings::XmlLimits;
use crate::text::decode;

/// An XML document. Comments and processing instructions are left out.
///
/// ```
/// let xml = sutler::Xml::parse(r#"<level><enemy x="3">Tux</enemy></level>"#)?;
/// let enemy = xml.root().child("enemy").unwrap();
/// assert_eq!((enemy.attribute("x"), enemy.text()), (Some("3"), "Tux"));
/// # Ok::<(), sutler::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Xml {
    root: Element,
}

/// One element of an [`Xml`] document.
#[derive(Clone)]
pub struct Element {
    /// Its name, each attribute's name and value, and its text, in one allocation.
    pub(crate) strings: Box<str>,
    pub(crate) name_end: usize,
    /// Where each attribute's name ends, and its value.
    pub(crate) attribute_ends: Box<[[usize; 2]]>,
    pub(crate) children: Box<[Element]>,
    pub(crate) line: u32,
}

impl Xml {
    /// Parses a document. An error gives the line and column.
    pub fn parse(text: &str) -> Result<Self> {
        Ok(Self { root: parse(text, XmlLimits::unset())? })
    }

    /// As [`parse`](Self::parse), within the limits that are set for the file that `context` loads.
    pub fn parse_in(text: &str, context: &mut Context<'_>) -> Result<Self> {
        Ok(Self { root: parse(text, context.settings())? })
    }

    /// The outermost element.
    pub fn root(&self) -> &Element {
        &self.root
    }
}

impl Element {
    /// Its name, without a namespace prefix.
    pub fn name(&self) -> &str {
        &self.strings[..self.name_end]
    }

    /// The value of the attribute of that name.
    pub fn attribute(&self, name: &str) -> Option<&str> {
        self.attributes().find_map(|(other, value)| (other == name).then_some(value))
    }

    /// Each attribute's name, without a namespace prefix, and value.
    pub fn attributes(&self) -> impl Iterator<Item = (&str, &str)> {
        let mut end = self.name_end;
        self.attribute_ends.iter().map(move |&[name_end, value_end]| {
            let start = std::mem::replace(&mut end, value_end);
            self.strings[start..value_end].split_at(name_end - start)
        })
    }

    /// The text directly inside it, joined, without white space at either end.
    pub fn text(&self) -> &str {
        &self.strings[self.attribute_ends.last().map_or(self.name_end, |&[_, end]| end)..]
    }

    /// The elements directly inside it.
    pub fn children(&self) -> &[Self] {
        &self.children
    }

    /// The first child of that name.
    pub fn child(&self, name: &str) -> Option<&Self> {
        self.children.iter().find(|child| child.name() == name)
    }

    /// The line that it starts on, from 1, for a loader's own errors.
    pub fn line(&self) -> u32 {
        self.line
    }

    /// The sum of `measure` over this element and all inside it.
    fn sum(&self, measure: fn(&Self) -> usize) -> usize {
        measure(self) + self.children.iter().map(|child| child.sum(measure)).sum::<usize>()
    }
}

impl fmt::Debug for Element {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Element")
            .field("name", &self.name())
            .field("attributes", &Vec::from_iter(self.attributes()))
            .field("text", &self.text())
            .field("children", &self.children)
            .field("line", &self.line)
            .finish()
    }
}

impl Kind for Xml {
    const NAME: &'static str = "xml";
    const EXTENSIONS: &'static [&'static str] = &["xml"];

    fn load(context: &mut Context<'_>) -> LoadResult<Self> {
        let bytes = context.read()?;
        let converted = declared_code_page(&bytes).map(|code_page| code_page.decode(&bytes).0);
        let text = decode(converted.as_deref().map_or(&bytes, str::as_bytes), context.body())?;
        Ok(Self::parse_in(&text, context)?)
    }

    fn memory_size(&self) -> usize {
        self.root.sum(|element| {
            size_of::<Element>() + element.strings.len() + size_of_val(&*element.attribute_ends)
        })
    }

    #[cfg(feature = "inspect")]
    fn describe(&self, facts: &mut sutler_core::Facts) {
        facts.add("root", self.root.name());
        facts.add("elements", self.root.sum(|_| 1));
    }
}
