//! Reads the chunks of an Aseprite file, by its `ase-file-specs.md`. Unknown ones are skipped.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use sutler_core::vfs::ByteReader;
use sutler_core::{Context, Error, ErrorKind, Pool, Result};
use sutler_image::Rect;

use super::document::{Cel, Document, Frame, Image, Layer, Tileset};
use crate::animation::{ClipSpec, PlayMode, Slice};
use crate::formats::comma_separated;

const FILE_MAGIC: u16 = 0xa5e0;
const FRAME_MAGIC: u16 = 0xf1fa;
const MAX_GROUP_DEPTH: usize = 64;
const DIRECTIONS: [PlayMode; 4] =
    [PlayMode::Forward, PlayMode::Reverse, PlayMode::PingPong, PlayMode::PingPongReverse];

struct Parser<'a> {
    document: Document,
    pool: &'a Pool,
    has_layer_opacity: bool,
    has_new_palette: bool,
    /// The last layer on each level, from the top level in.
    groups: Vec<usize>,
    warning: Option<String>,
}

/// Warns of the first defect that it worked around.
pub(super) fn parse(file: &[u8], context: &mut Context<'_>) -> Result<Document> {
    let mut file = ByteReader::new(file);
    if file.at(4).u16() != Ok(FILE_MAGIC) {
        return Err(Error::invalid("this is not an Aseprite file"));
    }
    let mut header = ByteReader::new(file.take(128)?);
    let is_complete = header.u32()? as usize == 128 + file.rest().len();
    let (frames, size, depth) = (header.skip(2)?.u16()?, pair(&mut header)?, header.u16()?);
    let (flags, speed, transparent_index) = (header.u32()?, header.u16()?, header.skip(8)?.u8()?);
    if frames == 0 || size.contains(&0) || ![8, 16, 32].contains(&depth) {
        let cause =
            format!("it has {frames} frames of {}×{} pixels in {depth} bits", size[0], size[1]);
        return Err(Error::invalid(cause));
    }
    let (pixel_bytes, composes_groups) = (usize::from(depth / 8), flags & 2 != 0);
    let document =
        Document { size, pixel_bytes, transparent_index, composes_groups, ..Document::default() };
    let mut parser = Parser {
        document,
        pool: context.pool(),
        has_layer_opacity: flags & 1 != 0,
        has_new_palette: false,
        groups: Vec::new(),
        warning: None,
    };
    for held in 0..frames {
        if is_complete && held > 0 && file.is_empty() {
            parser.warn(format!("says that it has {frames} frames, and holds {held}"));
            break;
        }
        let frame = parser.frame(section(&mut file)?, speed)?;
        parser.document.frames.push(frame);
    }
    // Deleting frames can leave a tag past the end.
    let frames = parser.document.frames.len();
    for ClipSpec { range, .. } in &mut parser.document.tags {
        range.start = range.start.min(frames - 1);
        range.end = range.end.clamp(range.start + 1, frames);
    }
    if let Some(warning) = parser.warning {
        context.warn(Error::invalid(warning).with_remedy("save it again"));
    }
    Ok(parser.document)
}

impl Parser<'_> {
    fn warn(&mut self, warning: impl Into<String>) {
        self.warning.get_or_insert_with(|| warning.into());
    }

    fn frame(&mut self, mut bytes: ByteReader<'_>, speed: u16) -> Result<Frame> {
        if bytes.u16()? != FRAME_MAGIC {
            return Err(Error::invalid(format!("frame {} is damaged", self.document.frames.len())));
        }
        let (old_count, milliseconds, count) = (bytes.u16()?, bytes.u16()?, bytes.skip(2)?.u32()?);
        let milliseconds = if milliseconds == 0 { speed.max(1) } else { milliseconds };
        let last = self.document.frames.last();
        let palette = last.map_or_else(|| Arc::new([[0; 4]; 256]), |last| last.palette.clone());
        let duration = Duration::from_millis(milliseconds.into());
        let mut frame = Frame { duration, palette, cels: BTreeMap::new(), events: Vec::new() };
        let (mut last_cel, mut is_palette_short) = (None, false);
        for _ in 0..if count == 0 { old_count.into() } else { count } {
            if bytes.is_empty() {
                let number = self.document.frames.len();
                self.warn(format!("counts more chunks in frame {number} than it holds"));
                break;
            }
            let mut chunk = section(&mut bytes)?;
            let kind = chunk.u16()?;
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
                        && chunk.u32()? & 1 != 0 =>
                {
                    cel.text = string(&mut chunk)?.into()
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
            self.charge(32 * cel.text.len() as u64)?;
            frame.events.extend(comma_separated(&cel.text));
        }
        Ok(frame)
    }

    fn layer(&mut self, mut chunk: ByteReader<'_>) -> Result<()> {
        let (flags, kind, level) = (chunk.u16()?, chunk.u16()?, usize::from(chunk.u16()?));
        let (blend_mode, opacity, name) =
            (chunk.skip(4)?.u16()?, chunk.u8()?, string(chunk.skip(3)?)?);
        if level > MAX_GROUP_DEPTH {
            let cause =
                format!("the layer \"{name}\" lies more than {MAX_GROUP_DEPTH} groups deep");
            return Err(Error::new(ErrorKind::TooLarge, cause));
        }
        if level > self.groups.len() {
            let cause = format!("the layer \"{name}\" lies {level} groups deep, which cannot be");
            return Err(Error::invalid(cause));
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
            tileset: (kind == 2).then(|| chunk.u32()).transpose()?,
        });
        Ok(())
    }

    /// Returns its layer.
    fn cel(&mut self, mut chunk: ByteReader<'_>, frame: &mut Frame) -> Result<usize> {
        let layer = usize::from(chunk.u16()?);
        let corner = [chunk.i16()?.into(), chunk.i16()?.into()];
        let (opacity, kind, z_index) = (chunk.u8()?, chunk.u16()?, chunk.i16()?);
        if layer >= self.document.layers.len() {
            return Err(Error::invalid(format!("a cel is on layer {layer}, which is not there")));
        }
        chunk.skip(5)?;
        let (image, text) = if kind == 1 {
            let source = self.document.frames.get(usize::from(chunk.u16()?));
            let Some(linked) = source.and_then(|frame| frame.cels.get(&layer)) else {
                return Err(Error::invalid("a cel is linked to one that is not there"));
            };
            (linked.image.clone(), linked.text.clone())
        } else {
            (Arc::new(self.image(chunk, kind)?), Arc::default())
        };
        frame.cels.insert(layer, Cel { corner, opacity, z_index, image, text });
        Ok(layer)
    }

    fn image(&mut self, mut chunk: ByteReader<'_>, kind: u16) -> Result<Image> {
        let size = pair(&mut chunk)?;
        let (area, pixel_bytes) =
            (size[0] as u64 * size[1] as u64, self.document.pixel_bytes as u64);
        let (bytes, tile_masks) = match kind {
            0 | 2 if area == 0 => (Vec::new(), None),
            0 => (chunk.take(self.charge(area * pixel_bytes)?)?.to_vec(), None),
            2 => (self.inflate(chunk.rest(), area * pixel_bytes)?, None),
            3 if chunk.u16()? == 32 => {
                let masks = [chunk.u32()?, chunk.u32()?, chunk.u32()?, chunk.u32()?];
                (self.inflate(chunk.skip(10)?.rest(), area * 4)?, Some(masks))
            }
            _ => {
                let cause = format!("it has a cel of type {kind}, in a form that is not known");
                return Err(Error::unsupported(cause));
            }
        };
        Ok(Image { size, bytes, tile_masks })
    }

    fn tileset(&mut self, mut chunk: ByteReader<'_>) -> Result<()> {
        let (id, flags, count, tile_size) =
            (chunk.u32()?, chunk.u32()?, chunk.u32()?, pair(&mut chunk)?);
        string(chunk.skip(16)?)?;
        if tile_size.contains(&0) {
            return Err(Error::invalid("a tileset's tiles have no pixels"));
        }
        let mut bytes = Vec::new();
        if flags & 2 != 0 {
            let len = chunk.skip(if flags & 1 == 0 { 0 } else { 8 })?.u32()?;
            let tile_bytes =
                tile_size[0] as u64 * tile_size[1] as u64 * self.document.pixel_bytes as u64;
            bytes =
                self.inflate(chunk.take(len as usize)?, tile_bytes.saturating_mul(count.into()))?;
        }
        self.document.tilesets.insert(id, Tileset { tile_size, bytes });
        Ok(())
    }

    /// Counts bytes against the limit on one asset.
    fn charge(&mut self, len: u64) -> Result<usize> {
        self.document.bytes = self.pool.check(len.saturating_add(self.document.bytes as u64))?;
        Ok(len as usize)
    }

    fn inflate(&mut self, stream: &[u8], len: u64) -> Result<Vec<u8>> {
        let len = self.charge(len)?;
        match fdeflate::decompress_to_vec_bounded(stream, len) {
            Ok(bytes) if bytes.len() == len => Ok(bytes),
            _ => Err(Error::invalid("the pixels of a cel or a tileset are damaged")),
        }
    }

    fn palette(&mut self, mut chunk: ByteReader<'_>, frame: &mut Frame) -> Result<()> {
        self.has_new_palette = true;
        let (first, last) = (chunk.skip(4)?.u32()?, chunk.u32()?);
        chunk.skip(8)?;
        // A pixel cannot refer to more than 256.
        for index in first..=last.min(255) {
            let has_name = chunk.u16()? & 1 != 0;
            Arc::make_mut(&mut frame.palette)[index as usize] = chunk.array()?;
            if has_name {
                string(&mut chunk)?;
            }
        }
        Ok(())
    }

    fn tags(&mut self, mut chunk: ByteReader<'_>) -> Result<()> {
        let count = chunk.u16()?;
        chunk.skip(8)?;
        for _ in 0..count {
            let ([from, to], direction, repeat) = (pair(&mut chunk)?, chunk.u8()?, chunk.u16()?);
            self.document.tags.push(ClipSpec {
                name: string(chunk.skip(10)?)?,
                range: from..to + 1,
                mode: DIRECTIONS.get(usize::from(direction)).copied().unwrap_or_default(),
                passes: (repeat > 0).then_some(repeat.into()),
            });
        }
        Ok(())
    }

    fn slice(&mut self, mut chunk: ByteReader<'_>) -> Result<()> {
        let (keys, flags, name) =
            (chunk.u32()?, chunk.u32()?, Arc::<str>::from(string(chunk.skip(4)?)?));
        for _ in 0..keys {
            self.document.slices.push(Slice {
                name: name.clone(),
                frame: chunk.u32()? as usize,
                rect: rect(&mut chunk)?,
                center: (flags & 1 != 0).then(|| rect(&mut chunk)).transpose()?,
                pivot: (flags & 2 != 0).then(|| point(&mut chunk)).transpose()?,
            });
        }
        Ok(())
    }
}

fn old_palette(mut chunk: ByteReader<'_>, has_six_bits: bool, frame: &mut Frame) -> Result<()> {
    let mut index = 0;
    for _ in 0..chunk.u16()? {
        index += usize::from(chunk.u8()?);
        // A count of 0 means 256.
        for _ in 0..=chunk.u8()?.wrapping_sub(1) {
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

/// A frame or a chunk, whose length includes its own four bytes.
fn section<'a>(from: &mut ByteReader<'a>) -> Result<ByteReader<'a>> {
    let len = (from.u32()? as usize).wrapping_sub(4);
    Ok(ByteReader::new(from.take(len)?))
}

fn pair(from: &mut ByteReader<'_>) -> Result<[usize; 2]> {
    Ok([from.u16()?.into(), from.u16()?.into()])
}

fn point(from: &mut ByteReader<'_>) -> Result<[i32; 2]> {
    Ok([from.i32()?, from.i32()?])
}

fn rect(from: &mut ByteReader<'_>) -> Result<Rect> {
    Ok(Rect { x: from.i32()?, y: from.i32()?, width: from.u32()?, height: from.u32()? })
}

fn string(from: &mut ByteReader<'_>) -> Result<String> {
    let len = from.u16()?;
    Ok(String::from_utf8_lossy(from.take(len.into())?).into_owned())
}
