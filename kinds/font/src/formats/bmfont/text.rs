//! BMFont's text and XML forms, which have the same tags and attributes.

use std::borrow::Cow;

use encoding_rs::{Encoding, UTF_8, WINDOWS_1252};
use sutler_core::Result;
use sutler_data::text::decode;
use sutler_data::{Element, Xml};

use super::description::{Char, Description, Line};
use super::tag::Tag;
use super::{charset, invalid};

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

pub(super) fn parse(file: &[u8], name: &str) -> Result<Description> {
    let mut reader = Reader::default();
    // Programs in C write the zero that ends their string, and others the letter of char 0.
    let mut file = Cow::from(file);
    let is_utf16 = Encoding::for_bom(&file).is_some_and(|(encoding, _)| encoding != UTF_8)
        || file.iter().take(4).any(|&byte| byte == 0);
    if !is_utf16 && file.contains(&0) {
        reader.description.faults.push("has zero bytes in its text".into());
        file = file.iter().map(|&byte| if byte == 0 { b' ' } else { byte }).collect();
    }
    // BMFont writes names in the system's code page. A byte order mark overrides this.
    let encoding = if str::from_utf8(&file).is_ok() { UTF_8 } else { WINDOWS_1252 };
    let text = decode(&file, encoding, name)?;
    match text.trim_start().chars().next() {
        None => return Err(invalid("the file is empty")),
        Some('<') => {
            reader.read_element(Xml::parse(&text)?.root())?;
            // A document that is well-formed is not cut.
            reader.unfinished_line = None;
        }
        Some(_) => {
            for (text, line) in text.split(['\n', '\r']).zip(1..) {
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
        if font.line.is_none() && font.pages.is_empty() && chars == 0 {
            return Err(invalid("it is not a BMFont, nor a TrueType or OpenType font"));
        }
        if let (Some(line), Some(stated)) = (self.unfinished_line, self.stated_chars)
            && stated > chars as u64 + 1
        {
            let cause = format!("it is cut short in line {line}, at {chars} of its {stated} chars");
            return Err(invalid(cause));
        }
        font.compare_count(self.stated_chars, chars, "chars");
        font.compare_count(self.stated_pairs, pairs, "kernings");
        Ok(font)
    }

    fn read_element(&mut self, element: &Element) -> Result<()> {
        self.read(&Tag::of_element(element))?;
        element.children().iter().try_for_each(|child| self.read_element(child))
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
                let (height, base) = (tag.pixels_or_zero("lineHeight")?, tag.pixels("base")?);
                font.line = Some(Line { height, base });
                font.stated_pages = tag.count("pages");
                font.channels = ["redChnl", "greenChnl", "blueChnl", "alphaChnl"]
                    .map(|name| tag.text(name).and_then(|text| text.parse().ok()).unwrap_or(0));
            }
            "distancefield" => font.distance_range = Some(tag.needed_pixels("distanceRange")?),
            "page" => {
                let id = tag.whole("id")?.unwrap_or(font.pages.len() as i64);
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
            font.faults.push(format!("has \"{value}\" for {name} in line {}", tag.line));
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
            [tag.needed_pixels("x")?, tag.needed_pixels("y")?],
            [tag.needed_pixels("width")?, tag.needed_pixels("height")?],
        )
    };
    Ok(Char {
        id,
        corner,
        size,
        offset: [tag.pixels_or_zero("xoffset")?, tag.pixels_or_zero("yoffset")?],
        advance: tag.needed_pixels("xadvance")?,
        page: tag.whole("page")?.unwrap_or(0),
        channels: tag.whole("chnl")?.unwrap_or(0).clamp(0, 15) as u8,
    })
}
