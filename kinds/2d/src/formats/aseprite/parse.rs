//! Reads the chunks of an Aseprite file, by its `ase-file-specs.md`. Unknown ones are skipped.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use sutler_core::{Error, ErrorKind, Pool, Result};
use sutler_image::Rect;

use super::document::{Cel, Document, Frame, Image, Layer, Tag, Tileset};
use crate::animation::{PlayMode, Slice};

const FILE_MAGIC: u16 = 0xa5e0;
const FRAME_MAGIC: u16 = 0xf1fa;
const MAX_GROUP_DEPTH: usize = 64;

struct Reader<'a>(&'a [u8]);

fn invalid(cause: impl std::fmt::Display) -> Error {
    Error::new(ErrorKind::Invalid, cause)
}

impl<'a> Reader<'a> {
    fn take(&mut self, len: usize) -> Result<&'a [u8]> {
        self.0.split_off(..len).ok_or_else(|| invalid("this Aseprite file is cut short or damaged"))
    }

    fn array<const N: usize>(&mut self) -> Result<[u8; N]> {
        self.take(N).map(|bytes| std::array::from_fn(|at| bytes[at]))
    }

    fn skip(&mut self, len: usize) -> Result<&mut Self> {
        self.take(len).map(|_| self)
    }

    fn byte(&mut self) -> Result<u8> {
        self.array().map(u8::from_le_bytes)
    }

    fn word(&mut self) -> Result<u16> {
        self.array().map(u16::from_le_bytes)
    }

    fn long(&mut self) -> Result<u32> {
        self.array().map(u32::from_le_bytes)
    }

    fn size(&mut self) -> Result<[usize; 2]> {
        Ok([self.word()?.into(), self.word()?.into()])
    }

    fn point(&mut self) -> Result<[i32; 2]> {
        Ok([self.long()?, self.long()?].map(u32::cast_signed))
    }

    fn rect(&mut self) -> Result<Rect> {
        let [x, y] = self.point()?;
        Ok(Rect { x, y, width: self.long()?, height: self.long()? })
    }

    fn text(&mut self) -> Result<String> {
        let len = self.word()?;
        Ok(String::from_utf8_lossy(self.take(len.into())?).into_owned())
    }

    /// A frame or a chunk, whose length counts itself.
    fn part(&mut self) -> Result<Self> {
        let len = (self.long()? as usize).wrapping_sub(4);
        self.take(len).map(Self)
    }
}

struct Parser<'a> {
    document: Document,
    pool: &'a Pool,
    has_layer_opacity: bool,
    has_new_palette: bool,
    /// The last layer on each level, from the top level in.
    groups: Vec<usize>,
    warning: Option<String>,
}

/// Also returns a warning for the first defect that it worked around.
pub(super) fn parse(file: &[u8], pool: &Pool) -> Result<(Document, Option<String>)> {
    let mut file = Reader(file);
    if file.0.get(4..6) != Some(&FILE_MAGIC.to_le_bytes()) {
        return Err(invalid("this is not an Aseprite file"));
    }
    let mut header = Reader(file.take(128)?);
    let is_whole = header.long()? as usize == 128 + file.0.len();
    let (frames, size, depth) = (header.skip(2)?.word()?, header.size()?, header.word()?);
    let (flags, speed, transparent_index) =
        (header.long()?, header.word()?, header.skip(8)?.byte()?);
    if frames == 0 || size.contains(&0) || ![8, 16, 32].contains(&depth) {
        return Err(invalid(format!(
            "it has {frames} frames of {}×{} pixels in {depth} bits",
            size[0], size[1]
        )));
    }
    let (pixel_bytes, composes_groups) = (usize::from(depth / 8), flags & 2 != 0);
    let document =
        Document { size, pixel_bytes, transparent_index, composes_groups, ..Document::default() };
    let mut parser = Parser {
        document,
        pool,
        has_layer_opacity: flags & 1 != 0,
        has_new_palette: false,
        groups: Vec::new(),
        warning: None,
    };
    for held in 0..frames {
        if is_whole && held > 0 && file.0.is_empty() {
            parser.warn(format!("says that it has {frames} frames, and holds {held}"));
            break;
        }
        let frame = parser.frame(file.part()?, speed)?;
        parser.document.frames.push(frame);
    }
    // Deleting frames can leave a tag past the end.
    let frames = parser.document.frames.len();
    for Tag { frames: range, .. } in &mut parser.document.tags {
        *range =
            range.start.min(frames - 1)..range.end.clamp(range.start.min(frames - 1) + 1, frames);
    }
    Ok((parser.document, parser.warning))
}

impl Parser<'_> {
    fn warn(&mut self, warning: impl Into<String>) {
        self.warning.get_or_insert_with(|| warning.into());
    }

    fn frame(&mut self, mut bytes: Reader<'_>, speed: u16) -> Result<Frame> {
        if bytes.word()? != FRAME_MAGIC {
            return Err(invalid(format!("frame {} is damaged", self.document.frames.len())));
        }
        let (old_count, milliseconds, count) =
            (bytes.word()?, bytes.word()?, bytes.skip(2)?.long()?);
        let milliseconds = if milliseconds == 0 { speed.max(1) } else { milliseconds };
        let palette = self
            .document
            .frames
            .last()
            .map_or_else(|| Arc::new([[0; 4]; 256]), |last| last.palette.clone());
        let mut frame = Frame {
            duration: Duration::from_millis(milliseconds.into()),
            palette,
            cels: BTreeMap::new(),
            events: Vec::new(),
        };
        let (mut last_cel, mut is_palette_short) = (None, false);
        for _ in 0..if count == 0 { old_count.into() } else { count } {
            if bytes.0.is_empty() {
                let number = self.document.frames.len();
                self.warn(format!("counts more chunks in frame {number} than it holds"));
                break;
            }
            let mut chunk = bytes.part()?;
            let kind = chunk.word()?;
            match kind {
                0x0004 | 0x0011 if !self.has_new_palette => {
                    is_palette_short |= old_palette(chunk, kind == 0x0011, &mut frame).is_err();
                }
                0x2004 => self.layer(chunk)?,
                0x2005 => last_cel = Some(self.cel(chunk, &mut frame)?),
                0x2018 => self.tags(chunk)?,
                0x2019 => is_palette_short |= self.palette(chunk, &mut frame).is_err(),
                0x2020
                    if let Some(cel) = last_cel.and_then(|layer| frame.cels.get_mut(&layer))
                        && chunk.long()? & 1 != 0 =>
                {
                    cel.text = chunk.text()?.into()
                }
                0x2022 => self.slice(chunk)?,
                0x2023 => self.tileset(chunk)?,
                _ => {}
            }
            // A cel's extra chunk can come between it and its user data.
            last_cel = last_cel.filter(|_| kind == 0x2005 || kind == 0x2006);
        }
        // Aseprite writes an empty palette as one of 256 colours.
        if is_palette_short {
            self.warn("has a palette with fewer colours than it says");
        }
        for cel in frame.cels.values() {
            // Links repeat a text at no cost to the file, and each of its words takes a string.
            self.count(32 * cel.text.len() as u64)?;
            frame.events.extend(
                cel.text
                    .split(',')
                    .map(str::trim)
                    .filter(|name| !name.is_empty())
                    .map(String::from),
            );
        }
        Ok(frame)
    }

    fn layer(&mut self, mut chunk: Reader<'_>) -> Result<()> {
        let (flags, kind, level) = (chunk.word()?, chunk.word()?, usize::from(chunk.word()?));
        let (blend_mode, opacity, name) =
            (chunk.skip(4)?.word()?, chunk.byte()?, chunk.skip(3)?.text()?);
        if level > MAX_GROUP_DEPTH {
            let cause =
                format!("the layer \"{name}\" lies more than {MAX_GROUP_DEPTH} groups deep");
            return Err(Error::new(ErrorKind::TooLarge, cause));
        }
        if level > self.groups.len() {
            return Err(invalid(format!(
                "the layer \"{name}\" lies {level} groups deep, which cannot be"
            )));
        }
        self.groups.truncate(level);
        let (parent, is_background) = (self.groups.last().copied(), flags & 8 != 0);
        self.groups.push(self.document.layers.len());
        self.document.layers.push(Layer {
            name,
            parent,
            is_visible: flags & 1 != 0,
            is_background,
            is_reference: flags & 64 != 0,
            blend_mode,
            opacity: if self.has_layer_opacity && !is_background { opacity } else { 255 },
            tileset: (kind == 2).then(|| chunk.long()).transpose()?,
        });
        Ok(())
    }

    /// Returns its layer.
    fn cel(&mut self, mut chunk: Reader<'_>, frame: &mut Frame) -> Result<usize> {
        let layer = usize::from(chunk.word()?);
        let corner = [chunk.word()?, chunk.word()?].map(|at| at.cast_signed().into());
        let (opacity, kind, z_index) = (chunk.byte()?, chunk.word()?, chunk.word()?.cast_signed());
        if layer >= self.document.layers.len() {
            return Err(invalid(format!("a cel is on layer {layer}, which is not there")));
        }
        chunk.skip(5)?;
        let (image, text) = if kind == 1 {
            let linked = self
                .document
                .frames
                .get(usize::from(chunk.word()?))
                .and_then(|frame| frame.cels.get(&layer));
            let linked =
                linked.ok_or_else(|| invalid("a cel is linked to one that is not there"))?;
            (linked.image.clone(), linked.text.clone())
        } else {
            (Arc::new(self.image(chunk, kind)?), Arc::default())
        };
        frame.cels.insert(layer, Cel { corner, opacity, z_index, image, text });
        Ok(layer)
    }

    fn image(&mut self, mut chunk: Reader<'_>, kind: u16) -> Result<Image> {
        let size = chunk.size()?;
        let (area, pixel_bytes) =
            (size[0] as u64 * size[1] as u64, self.document.pixel_bytes as u64);
        let (bytes, tile_masks) = match kind {
            0 | 2 if area == 0 => (Vec::new(), None),
            0 => (self.count(area * pixel_bytes).and_then(|len| chunk.take(len))?.to_vec(), None),
            2 => (self.inflate(chunk.0, area * pixel_bytes)?, None),
            3 if chunk.word()? == 32 => {
                let masks = [chunk.long()?, chunk.long()?, chunk.long()?, chunk.long()?];
                (self.inflate(chunk.skip(10)?.0, area * 4)?, Some(masks))
            }
            _ => {
                return Err(Error::new(
                    ErrorKind::Unsupported,
                    format!("it has a cel of type {kind}, in a form that is not known"),
                ));
            }
        };
        Ok(Image { size, bytes, tile_masks })
    }

    fn tileset(&mut self, mut chunk: Reader<'_>) -> Result<()> {
        let (id, flags, count, tile_size) =
            (chunk.long()?, chunk.long()?, chunk.long()?, chunk.size()?);
        chunk.skip(16)?.text()?;
        if tile_size.contains(&0) {
            return Err(invalid("a tileset's tiles have no pixels"));
        }
        let mut bytes = Vec::new();
        if flags & 2 != 0 {
            let len = chunk.skip(if flags & 1 == 0 { 0 } else { 8 })?.long()?;
            let tile_bytes =
                tile_size[0] as u64 * tile_size[1] as u64 * self.document.pixel_bytes as u64;
            bytes =
                self.inflate(chunk.take(len as usize)?, tile_bytes.saturating_mul(count.into()))?;
        }
        self.document.tilesets.insert(id, Tileset { tile_size, bytes });
        Ok(())
    }

    /// Counts bytes against the limit on one asset.
    fn count(&mut self, len: u64) -> Result<usize> {
        self.document.bytes = self.pool.check(len.saturating_add(self.document.bytes as u64))?;
        Ok(len as usize)
    }

    fn inflate(&mut self, stream: &[u8], len: u64) -> Result<Vec<u8>> {
        let len = self.count(len)?;
        let bytes = fdeflate::decompress_to_vec_bounded(stream, len)
            .ok()
            .filter(|bytes| bytes.len() == len);
        bytes.ok_or_else(|| invalid("the pixels of a cel or a tileset are damaged"))
    }

    fn palette(&mut self, mut chunk: Reader<'_>, frame: &mut Frame) -> Result<()> {
        self.has_new_palette = true;
        let (first, last) = (chunk.skip(4)?.long()?, chunk.long()?);
        chunk.skip(8)?;
        // A pixel cannot refer to more than 256.
        for index in first..=last.min(255) {
            let has_name = chunk.word()? & 1 != 0;
            Arc::make_mut(&mut frame.palette)[index as usize] = chunk.array()?;
            if has_name {
                chunk.text()?;
            }
        }
        Ok(())
    }

    fn tags(&mut self, mut chunk: Reader<'_>) -> Result<()> {
        let count = chunk.word()?;
        chunk.skip(8)?;
        for _ in 0..count {
            let ([from, to], direction, repeat) = (chunk.size()?, chunk.byte()?, chunk.word()?);
            let modes = [
                PlayMode::Forward,
                PlayMode::Reverse,
                PlayMode::PingPong,
                PlayMode::PingPongReverse,
            ];
            self.document.tags.push(Tag {
                name: chunk.skip(10)?.text()?,
                frames: from..to + 1,
                mode: modes.get(usize::from(direction)).copied().unwrap_or_default(),
                passes: (repeat > 0).then_some(repeat.into()),
            });
        }
        Ok(())
    }

    fn slice(&mut self, mut chunk: Reader<'_>) -> Result<()> {
        let (keys, flags, name) =
            (chunk.long()?, chunk.long()?, Arc::<str>::from(chunk.skip(4)?.text()?));
        for _ in 0..keys {
            self.document.slices.push(Slice {
                name: name.clone(),
                frame: chunk.long()? as usize,
                rect: chunk.rect()?,
                center: (flags & 1 != 0).then(|| chunk.rect()).transpose()?,
                pivot: (flags & 2 != 0).then(|| chunk.point()).transpose()?,
            });
        }
        Ok(())
    }
}

fn old_palette(mut chunk: Reader<'_>, has_six_bits: bool, frame: &mut Frame) -> Result<()> {
    let mut index = 0;
    for _ in 0..chunk.word()? {
        index += usize::from(chunk.byte()?);
        // A count of 0 means 256.
        for _ in 0..=chunk.byte()?.wrapping_sub(1) {
            let [red, green, blue] = chunk
                .array()?
                .map(|value| if has_six_bits { value << 2 | value >> 4 } else { value });
            if let Some(color) = Arc::make_mut(&mut frame.palette).get_mut(index) {
                *color = [red, green, blue, 255];
            }
            index += 1;
        }
    }
    Ok(())
}
