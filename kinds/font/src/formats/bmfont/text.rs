//! BMFont's text and XML forms, which have the same tags and attributes.

use sutler_core::{Error, Result};
use sutler_data::{Element, Xml};

use super::charset;
use super::description::{Char, Description};
use super::tag::Tag;

#[derive(Default)]
struct Reader {
    description: Description,
    stated_chars: Option<u64>,
    stated_pairs: Option<u64>,
    has_null: bool,
    /// How many attributes the last char had.
    char_attributes: usize,
    /// The line of the last tag, if that is a char with fewer attributes than the one before.
    unfinished_line: Option<usize>,
}

pub(super) fn parse(file: &[u8]) -> Result<Description> {
    let mut reader = Reader::default();
    let mut text = charset::decode(file);
    if text.chars().take(4).any(|character| character == '\0') {
        return Err(Error::invalid(
            "it holds zero bytes, so it is not text, or is UTF-16 without a byte order mark",
        ));
    }
    // Programs in C write the zero that ends their string, and others the letter of char 0.
    if text.contains('\0') {
        reader.description.warnings.push("has zero bytes in its text".into());
        text = text.replace('\0', " ").into();
    }
    match text.trim_start().chars().next() {
        None => return Err(Error::invalid("the file is empty")),
        Some('<') => {
            reader.read_element(Xml::parse(&text)?.root())?;
            // A document that is well-formed is not cut.
            reader.unfinished_line = None;
        }
        Some(_) => {
            for (text, line) in text.lines().flat_map(|line| line.split('\r')).zip(1..) {
                reader.read(&Tag::of_line(text, line))?;
            }
        }
    }
    reader.finish()
}

impl Reader {
    fn finish(self) -> Result<Description> {
        let mut font = self.description;
        let (chars, pairs) = (font.chars.len(), font.pairs.len());
        if font.line_height.is_none() && font.pages.is_empty() && chars == 0 {
            return Err(Error::invalid("it is not a BMFont, nor a TrueType or OpenType font"));
        }
        if let (Some(line), Some(stated)) = (self.unfinished_line, self.stated_chars)
            && stated > chars as u64 + 1
        {
            let cause = format!("it is cut short in line {line}, at {chars} of its {stated} chars");
            return Err(Error::invalid(cause));
        }
        font.compare_count(self.stated_chars, chars, "chars");
        font.compare_count(self.stated_pairs, pairs, "kernings");
        Ok(font)
    }

    fn read_element(&mut self, element: &Element) -> Result<()> {
        self.read(&Tag::of_element(element))?;
        for child in element.children() {
            self.read_element(child)?;
        }
        Ok(())
    }

    fn read(&mut self, tag: &Tag<'_>) -> Result<()> {
        let font = &mut self.description;
        let mut is_unfinished = false;
        match &*tag.name.to_ascii_lowercase() {
            "info" => {
                font.face = tag.text("face").unwrap_or_default().into();
                font.size = tag.pixels_or_zero("size")?;
                let is_unicode = tag.text("unicode") != Some("0");
                font.charset = tag.text("charset").and_then(charset::named).filter(|_| !is_unicode);
            }
            "common" => {
                font.line_height = Some(tag.pixels_or_zero("lineHeight")?);
                font.base = tag.pixels("base")?;
                font.stated_pages = tag.count("pages");
                font.channels = ["redChnl", "greenChnl", "blueChnl", "alphaChnl"]
                    .map(|name| tag.text(name).and_then(|text| text.parse().ok()).unwrap_or(0));
            }
            "distancefield" => font.distance_range = Some(tag.required_pixels("distanceRange")?),
            "page" => {
                let id = tag.integer("id")?.unwrap_or(font.pages.len() as i64);
                font.pages.push((id, tag.text("file").unwrap_or_default().into()));
            }
            "chars" => self.stated_chars = tag.count("count"),
            "char" => {
                font.chars.push(char(tag)?);
                is_unfinished = tag.attributes.len() < self.char_attributes;
                self.char_attributes = tag.attributes.len();
            }
            "kernings" => self.stated_pairs = tag.count("count"),
            "kerning" => {
                let pair = (tag.id("first")?, tag.id("second")?);
                font.pairs.push((pair, tag.pixels_or_zero("amount")?));
            }
            _ => return Ok(()),
        }
        self.unfinished_line = is_unfinished.then_some(tag.line);
        if !self.has_null
            && let Some((name, value)) = tag.first_null()
        {
            self.has_null = true;
            font.warnings.push(format!("has \"{value}\" for {name} in line {}", tag.line));
        }
        Ok(())
    }
}

fn char(tag: &Tag<'_>) -> Result<Char> {
    let id = tag.id("id")?;
    // A space needs no rectangle.
    let sides = [tag.pixels("width")?, tag.pixels("height")?];
    let (corner, size) = if sides == [None; 2] || sides.iter().flatten().any(|&side| side < 1.0) {
        ([0.0; 2], [0.0; 2])
    } else {
        (
            [tag.required_pixels("x")?, tag.required_pixels("y")?],
            [tag.required_pixels("width")?, tag.required_pixels("height")?],
        )
    };
    Ok(Char {
        id,
        corner,
        size,
        offset: [tag.pixels_or_zero("xoffset")?, tag.pixels_or_zero("yoffset")?],
        advance: tag.required_pixels("xadvance")?,
        page: tag.integer("page")?.unwrap_or(0),
        channels: tag.integer("chnl")?.unwrap_or(0).clamp(0, 15) as u8,
    })
}
