//! Draws an Aseprite file's layers into pictures.

use std::cell::Cell;
use std::ops::Range;

use sutler_core::vfs::Path;
use sutler_core::{Error, Limit, Pool, Result};
use sutler_image::{Bitmap, PixelFormat};

use super::blend::{Rgba, blend, scale};
use super::document::{Cel, Document, Frame, Image, Tileset};
use super::no_such;

pub(super) struct Compositor<'a> {
    document: &'a Document,
    pool: &'a Pool,
    /// Whether each layer is drawn.
    is_shown: Vec<bool>,
    pixels_drawn: Cell<u64>,
    max_megapixels: Limit,
}

impl<'a> Compositor<'a> {
    /// Shows the visible layers or, with `names`, those layers and groups even if they are hidden.
    pub(super) fn new(
        document: &'a Document,
        names: Option<&str>,
        pool: &'a Pool,
        max_megapixels: Limit,
    ) -> Result<Self> {
        let layer_names: Vec<_> =
            document.layers.iter().map(|layer| Path::fold(&layer.name)).collect();
        let wanted: Vec<_> = match names.map(Path::fold) {
            Some(whole) if layer_names.contains(&whole) => vec![whole],
            _ => names.iter().flat_map(|names| names.split(',')).map(Path::fold).collect(),
        };
        if let Some(unknown) = wanted.iter().find(|name| !layer_names.contains(name)) {
            let layers: Vec<_> =
                document.layers.iter().take(20).map(|layer| &*layer.name).collect();
            let list = layers.join(", ");
            let remedy = format!("its parts are sheet, frame<N>, tileset<N> and the layers {list}");
            return Err(no_such(format!("layer \"{unknown}\"")).with_remedy(remedy));
        }
        let mut is_shown = Vec::new();
        for (layer, name) in document.layers.iter().zip(&layer_names) {
            let is_parent_shown = layer.parent.map_or(names.is_none(), |group| is_shown[group]);
            let is_drawn = layer.is_visible && !layer.is_reference;
            is_shown.push(wanted.contains(name) || (is_parent_shown && is_drawn));
        }
        Ok(Self { document, pool, is_shown, pixels_drawn: 0.into(), max_megapixels })
    }

    /// Draws a range of frames on a grid.
    pub(super) fn frames(&self, frames: Range<usize>, columns: usize) -> Result<Bitmap> {
        let [width, height] = self.document.size;
        let (across, down) = (columns * width, frames.len().div_ceil(columns) * height);
        let mut sheet = self.pool.zeroed((across as u64 * down as u64).saturating_mul(4))?;
        for (index, frame) in self.document.frames[frames].iter().enumerate() {
            let cels = frame.cels.iter().filter(|(layer, _)| self.is_shown[**layer]);
            let cels: Vec<_> = cels.map(|(&layer, cel)| (layer, cel)).collect();
            let picture = self.group(frame, &cels, None, 0)?;
            let corner = index / columns * height * across + index % columns * width;
            let rows = sheet.as_chunks_mut().0[corner..].chunks_mut(across);
            for (row, pixels) in rows.zip(picture.chunks(width)) {
                row[..width].copy_from_slice(pixels);
            }
        }
        Bitmap::new(across as u32, down as u32, PixelFormat::Rgba8, sheet)
    }

    /// Draws a tileset's tiles, one below the other.
    pub(super) fn tileset(&self, number: usize) -> Result<Bitmap> {
        let tileset = self.document.tilesets.values().nth(number);
        let Tileset { tile_size: [width, _], bytes } =
            embedded(tileset.ok_or_else(|| no_such(format!("tileset {number}")))?)?;
        let count = bytes.len() / self.document.pixel_bytes;
        let mut pixels = self.pool.allocate(count as u64 * 4)?;
        for (at, pixel) in pixels.as_chunks_mut().0.iter_mut().enumerate() {
            *pixel = self.color(&self.document.frames[0], bytes, at, false);
        }
        Bitmap::new(*width as u32, (count / width) as u32, PixelFormat::Rgba8, pixels)
    }

    /// Draws cels, which are in order of their layers and all inside `group`, on a clear canvas.
    fn group(
        &self,
        frame: &Frame,
        cels: &[(usize, &Cel)],
        group: Option<usize>,
        depth: u64,
    ) -> Result<Vec<Rgba>> {
        let Document { layers, size: [width, height], composes_groups, .. } = self.document;
        self.pool.check(*width as u64 * *height as u64 * 4 * (depth + 1))?;
        self.count_pixels(width * height)?;
        // The layer or the group directly in `group` that a cel is drawn as a part of.
        let member = |layer: usize| {
            let mut outwards = std::iter::successors(Some(layer), |&layer| layers[layer].parent);
            outwards
                .find(|&layer| !composes_groups || layers[layer].parent == group)
                .unwrap_or(layer)
        };
        let mut members: Vec<_> = cels.chunk_by(|a, b| member(a.0) == member(b.0)).collect();
        members.sort_by_key(|cels| {
            let (layer, cel) = cels[0];
            let z_index = if member(layer) == layer { cel.z_index } else { 0 };
            (layer as i64 + i64::from(z_index), z_index)
        });
        let mut canvas = vec![[0; 4]; width * height];
        for cels in members {
            let (layer, cel) = cels[0];
            if member(layer) == layer {
                self.draw(frame, layer, cel, &mut canvas)?;
                continue;
            }
            let (inner, picture) =
                (&layers[member(layer)], self.group(frame, cels, Some(member(layer)), depth + 1)?);
            for (under, over) in canvas.iter_mut().zip(picture).filter(|(_, over)| *over != [0; 4])
            {
                *under = blend(inner.blend_mode, *under, over, inner.opacity);
            }
        }
        Ok(canvas)
    }

    fn draw(&self, frame: &Frame, layer: usize, cel: &Cel, canvas: &mut [Rgba]) -> Result<()> {
        let (layer, image, size) = (&self.document.layers[layer], &*cel.image, self.document.size);
        let tileset = image.tile_masks.map(|_| {
            let tileset = layer.tileset.and_then(|id| self.document.tilesets.get(&id));
            embedded(tileset.ok_or_else(|| Error::invalid("a tilemap has no tileset"))?)
        });
        let tiles = tileset.transpose()?.zip(image.tile_masks);
        let [columns, rows] = [0, 1].map(|axis| {
            let len = image.size[axis] as i64
                * tiles.map_or(1, |(tileset, _)| tileset.tile_size[axis]) as i64;
            let on_canvas =
                |at: i64| (at + i64::from(cel.corner[axis])).clamp(0, size[axis] as i64) as usize;
            on_canvas(0)..on_canvas(len)
        });
        self.count_pixels(columns.len() * rows.len())?;
        let opacity = scale(cel.opacity.into(), layer.opacity.into()) as u8;
        for y in rows {
            for x in columns.clone() {
                let [across, down] =
                    [x as i32 - cel.corner[0], y as i32 - cel.corner[1]].map(|at| at as usize);
                let over = if let Some((tileset, masks)) = tiles {
                    let at = index_in_tileset(tileset, image, masks, [across, down]);
                    self.color(frame, &tileset.bytes, at, false)
                } else {
                    let at = down * image.size[0] + across;
                    self.color(frame, &image.bytes, at, layer.is_background)
                };
                if over != [0; 4] {
                    let under = &mut canvas[y * size[0] + x];
                    *under = blend(layer.blend_mode, *under, over, opacity);
                }
            }
        }
        Ok(())
    }

    /// Clear if there is no such pixel, which is how old files mark an empty tile.
    #[inline]
    fn color(&self, frame: &Frame, pixels: &[u8], at: usize, is_background: bool) -> Rgba {
        let len = self.document.pixel_bytes;
        match pixels.get(at.saturating_mul(len)..).and_then(|rest| rest.get(..len)) {
            Some(&[red, green, blue, alpha]) => [red, green, blue, alpha],
            Some(&[grey, alpha]) => [grey, grey, grey, alpha],
            Some(&[index]) if is_background || index != self.document.transparent_index => {
                frame.palette[usize::from(index)]
            }
            _ => [0; 4],
        }
    }

    fn count_pixels(&self, pixels: usize) -> Result<()> {
        self.pixels_drawn.update(|drawn| drawn + pixels as u64);
        let megapixels = self.pixels_drawn.get().div_ceil(1_000_000) as usize;
        self.max_megapixels.check(megapixels, "its layers and frames come to", "megapixels")
    }
}

fn embedded(tileset: &Tileset) -> Result<&Tileset> {
    if tileset.bytes.is_empty() {
        return Err(Error::unsupported("a tileset is in another file; embed it in this one"));
    }
    Ok(tileset)
}

/// The pixel of `tileset` that shows at a pixel of the tilemap `map`.
fn index_in_tileset(tileset: &Tileset, map: &Image, masks: [u32; 4], [x, y]: [usize; 2]) -> usize {
    let [width, height] = tileset.tile_size;
    let tile = u32::from_le_bytes(map.bytes.as_chunks().0[y / height * map.size[0] + x / width]);
    let [number, across, down, diagonally] = masks.map(|mask| tile & mask);
    let x = if across == 0 { x % width } else { width - 1 - x % width };
    let y = if down == 0 { y % height } else { height - 1 - y % height };
    let (x, y) = if diagonally == 0 { (x, y) } else { (y, x) };
    let first = (number as usize).saturating_mul(width * height);
    if x < width && y < height { first.saturating_add(y * width + x) } else { usize::MAX }
}
