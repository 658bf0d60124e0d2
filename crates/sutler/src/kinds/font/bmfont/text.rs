//! BMFont's text and XML forms, which have the same tags and attributes.

use encoding_rs::{UTF_8, WINDOWS_1252};

use super::description::{Char, Description, Line};
use super::{charset, invalid};
use crate::kinds::font::request::number;
use crate::kinds::text::decode;
use crate::{Element, Error, Result, Xml};

/// No measure in pixels is larger, so sums of them stay finite.
const MAX_PIXELS: f32 = 65535.0;
/// A tag has about a dozen, so any past these are not looked at.
const MAX_ATTRIBUTES: usize = 64;

struct Tag<'a> {
    name: &'a str,
    attributes: Vec<(&'a str, &'a str)>,
    line: usize,
}

#[derive(Default)]
struct Reader {
    description: Description,
    stated_chars: f32,
    stated_pairs: f32,
}

pub(super) fn parse(file: &[u8], name: &str) -> Result<Description> {
    // BMFont writes names in the system's code page. A byte order mark overrides this.
    let encoding = if str::from_utf8(file).is_ok() { UTF_8 } else { WINDOWS_1252 };
    let text = decode(file, encoding, name)?;
    let mut reader = Reader::default();
    match text.trim_start().chars().next() {
        None => return Err(invalid("the file is empty")),
        Some('<') => reader.read_element(Xml::parse(&text)?.root())?,
        Some(_) => (text.split(['\n', '\r']).zip(1..))
            .try_for_each(|(text, line)| reader.read(&Tag::parse(text, line)))?,
    }
    let Reader { description, stated_chars, stated_pairs } = reader;
    let (chars, pairs) = (description.chars.len(), description.pairs.len());
    if description.line.is_none() && description.pages.is_empty() && chars == 0 {
        return Err(invalid("it is not a BMFont, nor a TrueType or OpenType font"));
    }
    // Exporters miscount chars by one, and count pairs that they then leave out.
    if stated_chars > chars as f32 + 1.0 {
        return Err(invalid(format!("it says it has {stated_chars} chars, and lists {chars}")));
    }
    if stated_pairs > text.len() as f32 {
        return Err(invalid(format!("it says it has {stated_pairs} kernings, and lists {pairs}")));
    }
    Ok(description)
}

impl Reader {
    fn read_element(&mut self, element: &Element) -> Result<()> {
        let attributes = element.attributes().take(MAX_ATTRIBUTES).collect();
        self.read(&Tag { name: element.name(), attributes, line: element.line() as usize })?;
        element.children().iter().try_for_each(|child| self.read_element(child))
    }

    fn read(&mut self, tag: &Tag<'_>) -> Result<()> {
        let font = &mut self.description;
        match &*tag.name.to_ascii_lowercase() {
            "info" => {
                font.face = tag.text("face").unwrap_or_default().into();
                font.size = tag.pixels_or_zero("size")?;
                let is_unicode = tag.text("unicode") != Some("0");
                font.charset = tag.text("charset").and_then(charset::named).filter(|_| !is_unicode);
            }
            "common" => {
                let height = tag.pixels("lineHeight")?;
                let base = tag.text("base").map_or(Ok(height), |_| tag.pixels("base"))?;
                font.line = Some(Line { height, base });
                font.stated_pages = tag.index("pages")?;
                font.channels = ["redChnl", "greenChnl", "blueChnl", "alphaChnl"]
                    .map(|name| tag.text(name).and_then(|text| text.parse().ok()).unwrap_or(0));
            }
            "distancefield" => font.distance_range = Some(tag.pixels("distanceRange")?),
            "page" => font.pages.push((tag.index("id")?, tag.needed("file")?.into())),
            "chars" => self.stated_chars = tag.count(),
            "char" => font.chars.push(Char {
                id: tag.id("id")?,
                corner: [tag.pixels("x")?, tag.pixels("y")?],
                size: [tag.pixels("width")?, tag.pixels("height")?],
                offset: [tag.pixels_or_zero("xoffset")?, tag.pixels_or_zero("yoffset")?],
                advance: tag.pixels("xadvance")?,
                page: tag.index("page")?,
                channels: tag.index("chnl")?.min(15) as u8,
            }),
            "kernings" => self.stated_pairs = tag.count(),
            "kerning" => {
                font.pairs.push(((tag.id("first")?, tag.id("second")?), tag.pixels("amount")?));
            }
            _ => {}
        }
        Ok(())
    }
}

impl<'a> Tag<'a> {
    /// A line such as `page id=0 file="a b.png"`.
    fn parse(text: &'a str, line: usize) -> Self {
        let (name, mut rest) = word(text.trim());
        let mut attributes = Vec::new();
        while let Some((before, after)) = rest.split_once('=')
            && attributes.len() < MAX_ATTRIBUTES
        {
            let (value, remainder) = value(after);
            attributes.push((before.split_whitespace().next_back().unwrap_or_default(), value));
            rest = remainder;
        }
        Self { name, attributes, line }
    }

    fn text(&self, name: &str) -> Option<&'a str> {
        let (_, value) =
            self.attributes.iter().find(|(other, _)| other.eq_ignore_ascii_case(name))?;
        Some(value.trim()).filter(|value| !value.is_empty())
    }

    fn needed(&self, name: &str) -> Result<&'a str> {
        self.text(name)
            .ok_or_else(|| invalid(format!("line {}: {} has no {name}", self.line, self.name)))
    }

    fn pixels(&self, name: &str) -> Result<f32> {
        let pixels = number(self.needed(name)?).filter(|pixels| pixels.abs() <= MAX_PIXELS);
        pixels.ok_or_else(|| self.fault(name))
    }

    fn pixels_or_zero(&self, name: &str) -> Result<f32> {
        self.text(name).map_or(Ok(0.0), |_| self.pixels(name))
    }

    fn index(&self, name: &str) -> Result<usize> {
        self.text(name).map_or(Ok(0), |text| text.parse().map_err(|_| self.fault(name)))
    }

    /// Tools write the same 32 bits with and without a sign.
    fn id(&self, name: &str) -> Result<u32> {
        let text = self.needed(name)?;
        text.parse().or_else(|_| text.parse().map(i32::cast_unsigned)).map_err(|_| self.fault(name))
    }

    fn count(&self) -> f32 {
        self.text("count").and_then(number).unwrap_or(0.0)
    }

    fn fault(&self, name: &str) -> Error {
        let text: String = self.text(name).unwrap_or_default().chars().take(40).collect();
        invalid(format!("line {}: {name} cannot be \"{text}\"", self.line))
    }
}

fn word(text: &str) -> (&str, &str) {
    text.split_at(text.find(char::is_whitespace).unwrap_or(text.len()))
}

/// Splits what follows an `=` into its value and the rest.
fn value(text: &str) -> (&str, &str) {
    let trimmed = text.trim_start();
    if let Some(quoted) = trimmed.strip_prefix('"') {
        // Nothing is escaped, as in `letter="""`, so only a quote that ends a word closes it.
        let ends_word =
            |&at: &usize| quoted[at + 1..].chars().next().is_none_or(char::is_whitespace);
        let end = quoted.match_indices('"').map(|(at, _)| at).find(ends_word);
        return end.map_or((quoted, ""), |end| (&quoted[..end], &quoted[end + 1..]));
    }
    let (value, rest) = word(trimmed);
    // In `charset= unicode=1`, the word is the next attribute.
    let is_next =
        trimmed.len() < text.len() && (value.contains('=') || rest.trim_start().starts_with('='));
    if is_next { ("", trimmed) } else { (value, rest) }
}
