//! Turns rows of each PNG colour type and depth into RGBA.
//!
//! A row is unfiltered as a *line*: its bytes as stored, except that 8-bit RGB is first padded to
//! four bytes a pixel, so that it shares the fast code for RGBA.

use sutler_core::Error;

use super::chunks::Png;
use crate::PixelFormat;
use crate::formats::rgba::bit_fields;

pub(super) struct Color {
    depth: u8,
    channels: usize,
    model: Model,
}

enum Model {
    Rgba,
    /// `key` is the colour that stands for transparency.
    Rgb {
        key: Option<[u16; 3]>,
    },
    GreyAlpha,
    /// A palette, or grey of up to 8 bits.
    Table(Box<[[u8; 4]; 256]>),
    /// Any type with 16 bits a channel.
    Deep {
        key: Option<[u16; 3]>,
    },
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
            0 => Model::Table(Box::new(std::array::from_fn(|value| {
                let grey = (value * usize::from(255 / max)) as u8;
                [grey, grey, grey, if key == Some([value as u16; 3]) { 0 } else { 255 }]
            }))),
            2 => Model::Rgb { key },
            3 if png.palette.len() < 3 => {
                return Err(Error::invalid("the PNG's palette is missing"));
            }
            // Browsers show an index past the palette as black.
            3 => Model::Table(Box::new(std::array::from_fn(|index| {
                let [red, green, blue] =
                    png.palette.as_chunks().0.get(index).copied().unwrap_or_default();
                [red, green, blue, png.transparency.get(index).copied().unwrap_or(255)]
            }))),
            4 => Model::GreyAlpha,
            _ => Model::Rgba,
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
            Model::Rgb { .. } => width as usize * 4,
            _ => self.filtered_len(width, 1) as usize - 1,
        }
    }

    /// How far back in a line the filters find a byte's left neighbour.
    pub(super) fn filter_step(&self) -> usize {
        self.line_len(1)
    }

    pub(super) fn row_to_line(&self, row: &[u8], line: &mut [u8]) {
        let Model::Rgb { .. } = self.model else { return line.copy_from_slice(row) };
        // Whole words are quicker to move than three bytes, and the padding may hold anything.
        let (line, last) = line.split_at_mut(line.len() - 4);
        for (pixel, word) in line.as_chunks_mut::<4>().0.iter_mut().zip(row.windows(4).step_by(3)) {
            pixel.copy_from_slice(word);
        }
        last[..3].copy_from_slice(&row[row.len() - 3..]);
    }

    pub(super) fn line_to_pixels(&self, line: &[u8], pixels: &mut [u8]) {
        match &self.model {
            Model::Rgba => pixels.copy_from_slice(line),
            Model::Rgb { key } => {
                let key = key.map_or(u32::MAX, |[r, g, b]| {
                    u32::from_le_bytes([r as u8, g as u8, b as u8, 0])
                });
                fill(pixels, line.as_chunks().0.iter(), |word| {
                    let rgb = u32::from_le_bytes(*word) & 0xff_ffff;
                    (if rgb == key { rgb } else { rgb | 0xff00_0000 }).to_le_bytes()
                });
            }
            Model::GreyAlpha => fill(pixels, line.as_chunks().0.iter(), |&pair| {
                let pair = u32::from(u16::from_le_bytes(pair));
                ((pair & 0xff) * 0x101 + (pair << 16)).to_le_bytes()
            }),
            Model::Table(table) if self.depth == 8 => {
                fill(pixels, line.iter(), |&index| table[usize::from(index)])
            }
            Model::Table(table) => {
                fill(pixels, bit_fields(line, self.depth), |index| table[usize::from(index)])
            }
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

fn fill<T>(pixels: &mut [u8], sources: impl Iterator<Item = T>, convert: impl Fn(T) -> [u8; 4]) {
    for (pixel, source) in pixels.as_chunks_mut().0.iter_mut().zip(sources) {
        *pixel = convert(source);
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
