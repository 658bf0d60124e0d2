//! An XML document, as a tree of elements.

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
#[derive(Clone, Debug)]
pub struct Element {
    pub(crate) name: Box<str>,
    pub(crate) attributes: Box<[(Box<str>, Box<str>)]>,
    pub(crate) text: Box<str>,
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
        &self.name
    }

    /// The value of the attribute of that name.
    pub fn attribute(&self, name: &str) -> Option<&str> {
        self.attributes().find_map(|(other, value)| (other == name).then_some(value))
    }

    /// Each attribute's name, without a namespace prefix, and value.
    pub fn attributes(&self) -> impl Iterator<Item = (&str, &str)> {
        self.attributes.iter().map(|(name, value)| (&**name, &**value))
    }

    /// The text directly inside it, joined, without white space at either end.
    pub fn text(&self) -> &str {
        &self.text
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
            let attributes: usize =
                element.attributes().map(|(name, value)| name.len() + value.len()).sum();
            size_of::<Element>()
                + size_of_val(&*element.attributes)
                + element.name.len()
                + element.text.len()
                + attributes
        })
    }

    #[cfg(feature = "inspect")]
    fn describe(&self, facts: &mut sutler_core::Facts) {
        facts.add("root", self.root.name());
        facts.add("elements", self.root.sum(|_| 1));
    }
}
