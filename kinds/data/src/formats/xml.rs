//! Builds a tree of [`Element`]s from quick-xml's events, in one pass. No entity but XML's own five
//! is expanded and no namespace is resolved, so time and memory grow only as the text does.

use encoding_rs::{Encoding, UTF_8};
use quick_xml::escape::{EscapeError, resolve_xml_entity};
use quick_xml::events::{BytesStart, Event};
use quick_xml::{Reader, XmlVersion};
use sutler_core::{Error, ErrorKind, Result};

use crate::Element;
use crate::settings::XmlLimits;
use crate::text::line_and_column;

/// [`Element::attribute`] searches them in turn.
const MAX_ATTRIBUTES: usize = 1024;

/// An element whose end tag is still to come.
struct Open {
    line: u32,
    /// Where its parts of the parser's three stacks begin.
    first_byte: usize,
    first_attribute: usize,
    first_child: usize,
    name_len: usize,
    /// Where its text begins in the stack of strings.
    text_start: usize,
}

#[derive(Default)]
struct Parser<'a> {
    text: &'a str,
    /// Where the current event starts, and on which line.
    offset: usize,
    line: u32,
    open: Vec<Open>,
    /// The parts of the open elements, outermost first. Each is copied out once, at its exact size.
    strings: String,
    attribute_ends: Vec<[usize; 2]>,
    children: Vec<Element>,
    root: Option<Element>,
    has_doctype: bool,
}

/// Parses a document, and returns its root.
pub(crate) fn parse(text: &str, limits: XmlLimits) -> Result<Element> {
    let text = text.trim_start_matches('\u{feff}');
    let mut reader = Reader::from_str(text);
    reader.config_mut().expand_empty_elements = true;
    reader.config_mut().check_comments = true;
    let mut parser = Parser { text, line: 1, ..Parser::default() };
    // The document itself is a node.
    let mut nodes = 1;
    loop {
        parser.advance(reader.buffer_position() as usize);
        let event = reader
            .read_event()
            .map_err(|error| malformed(text, reader.error_position() as usize, cause_of(&error)));
        match event? {
            Event::Start(tag) => {
                nodes += 1;
                limits.nodes.check(nodes, "it has", "nodes")?;
                if parser.open.len() >= limits.depth.max {
                    let unit = format!("deep at line {}", parser.line);
                    return Err(limits.depth.passed("elements nest", &unit));
                }
                parser.open(&tag)?;
            }
            Event::End(_) => parser.close(),
            Event::Text(content) => parser.append(&content.xml10_content())?,
            Event::CData(content) => parser.append(&content.xml10_content())?,
            Event::GeneralRef(reference) => match reference.resolve_char_ref() {
                Ok(Some(character)) => parser.append(character.encode_utf8(&mut [0; 4]))?,
                Ok(None) => match resolve_xml_entity(&reference) {
                    Some(content) => parser.append(content)?,
                    None => return Err(parser.unknown_entity(&reference)),
                },
                Err(error) => return Err(parser.error(cause_of(&error))),
            },
            Event::DocType(_) => parser.has_doctype = true,
            Event::Eof => return parser.finish(),
            _ => {}
        }
    }
}

impl Parser<'_> {
    fn advance(&mut self, offset: usize) {
        let passed = &self.text.as_bytes()[self.offset..offset];
        self.line += passed.iter().filter(|&&byte| byte == b'\n').count() as u32;
        self.offset = offset;
    }

    fn open(&mut self, tag: &BytesStart<'_>) -> Result<()> {
        let name = tag.local_name().into_inner();
        if self.root.is_some() {
            return Err(self.error(format_args!("<{name}> follows the root element")));
        }
        if !name.starts_with(|first: char| first.is_alphabetic() || first == '_') {
            return Err(self.error("a `<` is not followed by a name"));
        }
        let (first_byte, first_attribute) = (self.strings.len(), self.attribute_ends.len());
        self.strings.push_str(name);
        for attribute in tag.attributes() {
            let attribute = attribute.map_err(|error| self.error(error))?;
            let value = match attribute.normalized_value(XmlVersion::Implicit1_0) {
                Err(quick_xml::Error::Escape(EscapeError::UnrecognizedEntity(_, entity))) => {
                    return Err(self.unknown_entity(&entity));
                }
                value => value.map_err(|error| self.error(cause_of(&error)))?,
            };
            if attribute.key.as_namespace_binding().is_none() {
                self.strings.push_str(attribute.key.local_name().into_inner());
                let name_end = self.strings.len() - first_byte;
                self.strings.push_str(&value);
                self.attribute_ends.push([name_end, name_end + value.len()]);
            }
            if self.attribute_ends.len() - first_attribute > MAX_ATTRIBUTES {
                let cause = format!("an element has more than {MAX_ATTRIBUTES} attributes");
                return Err(Error::new(ErrorKind::TooLarge, cause));
            }
        }
        self.open.push(Open {
            line: self.line,
            first_byte,
            first_attribute,
            first_child: self.children.len(),
            name_len: name.len(),
            text_start: self.strings.len(),
        });
        Ok(())
    }

    fn close(&mut self) {
        let open = self.open.pop().expect("quick-xml pairs tags");
        let end = open.text_start + self.strings[open.text_start..].trim_ascii_end().len();
        let element = Element {
            strings: self.strings[open.first_byte..end].into(),
            name_end: open.name_len,
            attribute_ends: self.attribute_ends[open.first_attribute..].into(),
            children: self.children.drain(open.first_child..).collect(),
            line: open.line,
        };
        self.strings.truncate(open.first_byte);
        self.attribute_ends.truncate(open.first_attribute);
        if self.open.is_empty() {
            self.root = Some(element);
        } else {
            self.children.push(element);
        }
    }

    fn append(&mut self, content: &str) -> Result<()> {
        match self.open.last() {
            Some(open) if open.text_start == self.strings.len() => {
                self.strings.push_str(content.trim_ascii_start());
            }
            Some(_) => self.strings.push_str(content),
            None if content.trim_ascii().is_empty() => {}
            None => {
                let start = self.offset + content.len() - content.trim_ascii_start().len();
                return Err(malformed(self.text, start, "text is outside the root element"));
            }
        }
        Ok(())
    }

    fn finish(self) -> Result<Element> {
        let cause = match (self.root, self.open.last()) {
            (Some(root), _) => return Ok(root),
            (None, Some(open)) => {
                format!("<{}> is not closed", &self.strings[open.first_byte..][..open.name_len])
            }
            (None, None) => "it has no root node".into(),
        };
        Err(malformed(self.text, self.text.trim_ascii_end().len(), cause))
    }

    fn unknown_entity(&self, name: &str) -> Error {
        if !self.has_doctype {
            return self.error(format_args!("&{name}; is not an entity"));
        }
        let cause = format!("line {}: it uses entities of its own, such as &{name};", self.line);
        Error::unsupported(cause)
    }

    fn error(&self, cause: impl std::fmt::Display) -> Error {
        malformed(self.text, self.offset, cause)
    }
}

/// quick-xml's own message says only which sort of error it is.
fn cause_of(error: &quick_xml::Error) -> &dyn std::error::Error {
    std::error::Error::source(error).unwrap_or(error)
}

fn malformed(text: &str, offset: usize, cause: impl std::fmt::Display) -> Error {
    let (line, column) = line_and_column(text, offset);
    Error::invalid(format!("line {line}: malformed XML: {cause} at {line}:{column}"))
}

/// The code page that a file's XML declaration names, unless the file is Unicode.
pub fn declared_code_page(bytes: &[u8]) -> Option<&'static Encoding> {
    let Ok(Event::Decl(declaration)) = Reader::from_reader(bytes.trim_ascii_start()).read_event()
    else {
        return None;
    };
    let label = declaration.encoding()?.ok()?;
    // A declaration that could be read as ASCII is not in UTF-16, whatever it says.
    let encoding = Encoding::for_label_no_replacement(label.as_bytes())?.output_encoding();
    (encoding != UTF_8).then_some(encoding)
}
