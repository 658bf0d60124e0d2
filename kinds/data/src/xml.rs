//! An XML document, as a tree of elements.

use encoding_rs::{Encoding, UTF_8};
use roxmltree::{Document, Node, ParsingOptions};

use crate::settings::XmlLimits;
use crate::text::decode;
use sutler_core::Limit;
use sutler_core::{Context, Error, ErrorKind, ImportSettings, Kind, LoadResult, Result};

/// roxmltree compares each attribute with all before it, and gives each element that declares a
/// namespace a copy of all that are in scope. These bound the time and the memory of that.
const MAX_ATTRIBUTES: usize = 1024;
const MAX_NAMESPACE_COPIES: usize = 1 << 24;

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
        Self::parse_within(text, XmlLimits::unset())
    }

    fn parse_within(text: &str, XmlLimits { depth, nodes }: XmlLimits) -> Result<Self> {
        check_tags(text)?;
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
            nodes_limit: nodes.max as u32,
            ..Default::default()
        };
        let document =
            Document::parse_with_options(text, options).map_err(|error| match error {
                roxmltree::Error::DtdDetected => {
                    Error::new(ErrorKind::Unsupported, "it declares entities of its own")
                }
                roxmltree::Error::NodesLimitReached => nodes.passed("it has", "nodes"),
                other => malformed(&other, text),
            })?;
        let mut lines = Lines { text, offset: 0, line: 1 };
        Ok(Self { root: Element::from_node(document.root_element(), 1, depth, &mut lines)? })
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

    fn from_node(
        node: Node<'_, '_>,
        depth: usize,
        limit: Limit,
        lines: &mut Lines<'_>,
    ) -> Result<Self> {
        let line = lines.at(node.range().start);
        if depth > limit.max {
            return Err(limit.passed("elements nest", &format!("deep at line {line}")));
        }
        let mut children = Vec::new();
        let mut text = String::new();
        for child in node.children() {
            if child.is_element() {
                children.push(Self::from_node(child, depth + 1, limit, lines)?);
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

fn malformed(error: &roxmltree::Error, text: &str) -> Error {
    use roxmltree::Error::{NoRootNode, UnclosedRootNode, UnexpectedEndOfStream};
    // These have no position of their own, as they are found at the end.
    let line = match error {
        NoRootNode | UnclosedRootNode | UnexpectedEndOfStream => text.lines().count().max(1),
        _ => error.pos().row as usize,
    };
    Error::new(ErrorKind::Invalid, format!("line {line}: malformed XML: {error}"))
}

/// What follows each `<` that may open an element, up to the next.
fn start_tags(text: &str) -> impl Iterator<Item = &str> {
    const ASIDES: [(&str, &str); 3] = [("!--", "-->"), ("![CDATA[", "]]>"), ("?", "?>")];
    let (mut awaited, mut has_declarations) = (None, false);
    text.split('<').filter(move |piece| {
        let mut rest = *piece;
        if awaited.is_none() {
            match ASIDES.iter().find_map(|(start, end)| Some((piece.strip_prefix(start)?, *end))) {
                // A declaration's quoted text can hold what only looks like the start of an aside.
                Some((inside, end)) if !has_declarations => (rest, awaited) = (inside, Some(end)),
                _ => {
                    has_declarations |= piece.starts_with('!');
                    return !piece.starts_with(['!', '?', '/']);
                }
            }
        }
        awaited = awaited.filter(|end| !rest.contains(end));
        false
    })
}

fn check_tags(text: &str) -> Result<()> {
    let (mut prefixes, mut declarations) = (foldhash::HashSet::default(), 0usize);
    for tag in start_tags(text) {
        let (mut rest, mut count) = (tag, 0);
        // Each turn passes a name and its value, until the tag ends.
        while let Some(end) =
            rest.find(['"', '\'', '>']).filter(|&end| !rest[end..].starts_with('>'))
        {
            let (name, quote) = (
                rest[..end].trim_end_matches(|c: char| c == '=' || c.is_whitespace()),
                &rest[end..=end],
            );
            if let Some(prefix) =
                name.rsplit(char::is_whitespace).next().and_then(|name| name.strip_prefix("xmlns"))
            {
                declarations += 1;
                prefixes.insert(prefix);
            }
            (rest, count) =
                (rest[end + 1..].split_once(quote).map_or("", |(_, rest)| rest), count + 1);
        }
        if count > MAX_ATTRIBUTES {
            let cause = format!("an element has more than {MAX_ATTRIBUTES} attributes");
            return Err(Error::new(ErrorKind::TooLarge, cause));
        }
    }
    if prefixes.len().saturating_mul(declarations) > MAX_NAMESPACE_COPIES {
        let cause =
            format!("it declares {} namespaces, {declarations} times in all", prefixes.len());
        return Err(Error::new(ErrorKind::TooLarge, cause));
    }
    Ok(())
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
        let text = decode(&bytes, declared_encoding(&bytes), context.body())?;
        Ok(Self::parse_within(&text, context.settings())?)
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
