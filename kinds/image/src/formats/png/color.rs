//! Turns rows of each PNG colour type and depth into RGBA.
//!
//! A row is unfiltered as a *line*: its bytes as stored, except that 8-bit grey and RGB are first
//! spread to the four bytes of RGBA. Filters treat each channel alone, so that changes no result,
//! and all these types share the vector code.

use sutler_core::Error;

use super::chunks::Png;
use crate::PixelFormat;
use crate::formats::rgba::{self, Palette};
use crate::formats::shuffle::{OPAQUE, shuffle};

pub(super) struct Color {
    depth: u8,
    channels: usize,
    model: Model,
}

enum Model {
    /// 8-bit RGB or grey, with alpha.
    Alpha,
    /// The same without alpha. `key` is the colour that stands for transparency.
    Opaque { key: Option<[u16; 3]> },
    /// A palette, or grey of fewer than 8 bits.
    Table(Box<Palette>),
    /// Any type with 16 bits a channel.
    Deep { key: Option<[u16; 3]> },
}

impl Color {
    pub(super) fn new(png: &Png<'_>) -> Result<Self, Error> {
        let depth = png.depth;
        let channels = match (png.color_type, depth) {
            (0, 1 | 2 | 4 | 8 | 16) | (3, 1 | 2 | 4 | 8) => 1,
            (4, 8 | 16) => 2,
            (2, 8 | 16) => 3,
            (6, 8 | 16) => 4,
            (other, _) => {
                return Err(Error::invalid(format!(
                    "PNG has no colour type {other} with {depth} bits"
                )));
            }
        };
        let max = u16::MAX >> (16 - depth);
        let key = match (png.color_type, png.transparency.as_chunks().0) {
            (0, &[grey]) => Some([grey; 3]),
            (2, &[red, green, blue]) => Some([red, green, blue]),
            _ => None,
        };
        let key = key.map(|key| key.map(|sample| u16::from_be_bytes(sample) & max));
        let model = match png.color_type {
            _ if depth == 16 => Model::Deep { key },
            0 if depth < 8 => Model::Table(Box::new(std::array::from_fn(|value| {
                let grey = (value * usize::from(255 / max)) as u8;
                [grey, grey, grey, if key == Some([value as u16; 3]) { 0 } else { 255 }]
            }))),
            0 | 2 => Model::Opaque { key },
            3 if png.palette.len() < 3 => {
                return Err(Error::invalid("the PNG's palette is missing"));
            }
            // Browsers show an index past the palette as black.
            3 => Model::Table(Box::new(std::array::from_fn(|index| {
                let [red, green, blue] =
                    png.palette.as_chunks().0.get(index).copied().unwrap_or_default();
                [red, green, blue, png.transparency.get(index).copied().unwrap_or(255)]
            }))),
            _ => Model::Alpha,
        };
        Ok(Self { depth, channels, model })
    }

    pub(super) fn format(&self) -> PixelFormat {
        if self.depth == 16 { PixelFormat::Rgba16 } else { PixelFormat::Rgba8 }
    }

    /// The inflated bytes of an image: each row and its filter byte.
    pub(super) fn filtered_len(&self, width: u32, height: u32) -> u64 {
        let row = (u64::from(width) * u64::from(self.depth) * self.channels as u64).div_ceil(8);
        (row + 1).saturating_mul(height.into())
    }

    pub(super) fn line_len(&self, width: u32) -> usize {
        match self.model {
            Model::Alpha | Model::Opaque { .. } => width as usize * 4,
            _ => self.filtered_len(width, 1) as usize - 1,
        }
    }

    /// How far back in a line the filters find a byte's left neighbour.
    pub(super) fn filter_step(&self) -> usize {
        self.line_len(1)
    }

    pub(super) fn row_to_line(&self, row: &[u8], line: &mut [u8]) {
        match (&self.model, self.channels) {
            (Model::Opaque { .. }, 1) => shuffle(row, 1, [0, 0, 0, OPAQUE], line),
            (Model::Alpha, 2) => shuffle(row, 2, [0, 0, 0, 1], line),
            (Model::Opaque { .. }, 3) => shuffle(row, 3, [0, 1, 2, OPAQUE], line),
            _ => line.copy_from_slice(row),
        }
    }

    pub(super) fn line_to_pixels(&self, line: &[u8], pixels: &mut [u8]) {
        match &self.model {
            Model::Alpha => pixels.copy_from_slice(line),
            Model::Opaque { key: None } => fill(pixels, line, |word| word | 0xff00_0000),
            Model::Opaque { key: Some([r, g, b]) } => {
                let key = u32::from_le_bytes([*r as u8, *g as u8, *b as u8, 0]);
                fill(pixels, line, |word| {
                    let rgb = word & 0xff_ffff;
                    if rgb == key { rgb } else { rgb | 0xff00_0000 }
                });
            }
            Model::Table(table) => rgba::look_up(line, self.depth, table, pixels),
            Model::Deep { key } => {
                let alpha = |rgb| if Some(rgb) == *key { 0 } else { u16::MAX };
                match self.channels {
                    1 => fill_deep(pixels, line, |[v]| [v, v, v, alpha([v; 3])]),
                    2 => fill_deep(pixels, line, |[v, a]| [v, v, v, a]),
                    3 => fill_deep(pixels, line, |[r, g, b]| [r, g, b, alpha([r, g, b])]),
                    _ => fill_deep(pixels, line, |rgba| rgba),
                }
            }
        }
    }
}

fn fill(pixels: &mut [u8], line: &[u8], convert: impl Fn(u32) -> u32) {
    for (pixel, source) in pixels.as_chunks_mut().0.iter_mut().zip(line.as_chunks().0) {
        *pixel = convert(u32::from_le_bytes(*source)).to_le_bytes();
    }
}

fn fill_deep<const N: usize>(
    pixels: &mut [u8],
    line: &[u8],
    convert: impl Fn([u16; N]) -> [u16; 4],
) {
    let sources = line.as_chunks::<2>().0.as_chunks::<N>().0;
    for (pixel, source) in pixels.as_chunks_mut::<2>().0.as_chunks_mut().0.iter_mut().zip(sources) {
        *pixel = convert(source.map(u16::from_be_bytes)).map(u16::to_le_bytes);
    }
}
