//! An XML document, as a tree of elements.

use encoding_rs::{Encoding, UTF_8};
use roxmltree::{Document, Node, ParsingOptions};

use super::text::decode;
use crate::{Context, Error, ErrorKind, Kind, LoadResult, Result};

/// Deep enough for any real document, and shallow enough for code that walks one by recursion.
const MAX_DEPTH: usize = 256;
const MAX_NODES: u32 = 20_000_000;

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
    name: Box<str>,
    attributes: Box<[(Box<str>, Box<str>)]>,
    text: Box<str>,
    children: Box<[Element]>,
    line: u32,
}

impl Xml {
    /// Parses a document. An error gives the line and column.
    pub fn parse(text: &str) -> Result<Self> {
        // Blank lines before the declaration are a common slip. Moved after it, they still count.
        let start = text.len() - text.trim_ascii_start().len();
        let tidied;
        let text = match text[start..]
            .split_once("?>")
            .filter(|_| start > 0 && text[start..].starts_with("<?xml"))
        {
            Some((declaration, rest)) => {
                tidied = [declaration, "?>", &text[..start], rest].concat();
                &tidied
            }
            None => text,
        };
        // A declared entity can make a small file expand without bound.
        let options = ParsingOptions {
            allow_dtd: !text.contains("<!ENTITY"),
            nodes_limit: MAX_NODES,
            ..Default::default()
        };
        let document =
            Document::parse_with_options(text, options).map_err(|error| match error {
                roxmltree::Error::DtdDetected => {
                    Error::new(ErrorKind::Unsupported, "it declares entities of its own")
                }
                roxmltree::Error::NodesLimitReached => {
                    Error::new(ErrorKind::TooLarge, format!("it has more than {MAX_NODES} nodes"))
                }
                other => Error::new(ErrorKind::Invalid, format!("malformed XML: {other}")),
            })?;
        let mut lines = Lines { text, offset: 0, line: 1 };
        Ok(Self { root: Element::from_node(document.root_element(), 1, &mut lines)? })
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

    fn from_node(node: Node<'_, '_>, depth: usize, lines: &mut Lines<'_>) -> Result<Self> {
        let line = lines.at(node.range().start);
        if depth > MAX_DEPTH {
            return Err(Error::new(
                ErrorKind::TooLarge,
                format!("elements nest more than {MAX_DEPTH} deep at line {line}"),
            ));
        }
        let mut children = Vec::new();
        let mut text = String::new();
        for child in node.children() {
            if child.is_element() {
                children.push(Self::from_node(child, depth + 1, lines)?);
            } else if child.is_text() {
                text.extend(child.text());
            }
        }
        Ok(Self {
            name: node.tag_name().name().into(),
            attributes: node
                .attributes()
                .map(|attribute| (attribute.name().into(), attribute.value().into()))
                .collect(),
            text: text.trim_ascii().into(),
            children: children.into(),
            line,
        })
    }

    /// The sum of `measure` over this element and all inside it.
    fn sum(&self, measure: fn(&Self) -> usize) -> usize {
        measure(self) + self.children.iter().map(|child| child.sum(measure)).sum::<usize>()
    }
}

/// Counts lines as the document is walked from start to end, so each is counted once.
struct Lines<'a> {
    text: &'a str,
    offset: usize,
    line: u32,
}

impl Lines<'_> {
    fn at(&mut self, offset: usize) -> u32 {
        self.line += self.text[self.offset..offset].matches('\n').count() as u32;
        self.offset = offset;
        self.line
    }
}

/// The encoding that the XML declaration names, which is UTF-8 if it names none.
fn declared_encoding(bytes: &[u8]) -> &'static Encoding {
    let start = String::from_utf8_lossy(&bytes[..bytes.len().min(256)]);
    let label = || {
        let declaration = start.trim_ascii_start().strip_prefix("<?xml")?.split_once("?>")?.0;
        Encoding::for_label_no_replacement(
            declaration.split_once("encoding")?.1.split(['"', '\'']).nth(1)?.as_bytes(),
        )
    };
    // A declaration that could be read as ASCII is not in UTF-16, whatever it says.
    label().map_or(UTF_8, Encoding::output_encoding)
}

impl Kind for Xml {
    const NAME: &'static str = "xml";
    const EXTENSIONS: &'static [&'static str] = &["xml"];

    fn load(context: &mut Context<'_>) -> LoadResult<Self> {
        let bytes = context.read()?;
        Ok(Self::parse(&decode(&bytes, declared_encoding(&bytes), context.body())?)?)
    }

    fn size(&self) -> usize {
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
    fn describe(&self, facts: &mut crate::Facts) {
        facts.add("root", self.root.name());
        facts.add("elements", self.root.sum(|_| 1));
    }
}
