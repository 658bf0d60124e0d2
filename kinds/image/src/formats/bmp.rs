//! Decodes BMP: every Windows and OS/2 header, with a palette, bit fields or run-length coding.

use sutler_core::vfs::{ByteReader, Malformed};
use sutler_core::{Buffer, BufferMut, Error, Pool};

use super::masks::Masks;
use super::profile::Profile;
use super::rgba::Palette;
use super::validation::check_claim;
use super::{ImageNotes, rgba};
use crate::{Bitmap, PixelFormat};

const FILE_HEADER_LEN: usize = 14;
const OS2_V1_LEN: usize = 12;
const OS2_V2_LEN: usize = 64;
/// The shortest Windows header that has a mask for alpha.
const V3_LEN: usize = 56;
const V5_LEN: usize = 124;
const MASKS_AT: usize = 54;

const PLAIN: u32 = 0;
const RLE8: u32 = 1;
const RLE4: u32 = 2;
const BIT_FIELDS: u32 = 3;
const ALPHA_BIT_FIELDS: u32 = 6;

/// Runs give at most this many pixels for a byte.
const MAX_RUN_RATIO: u64 = 128;
/// Run-length coding can skip any area at no cost. More than this is not believed.
const MAX_SKIPPED_PIXELS: u64 = 2048 * 2048;

struct Header {
    len: usize,
    width: u32,
    height: u32,
    top_down: bool,
    bits: u16,
    compression: u32,
    colors: usize,
    pixels_at: usize,
}

pub(super) fn decode(file: &Buffer, pool: &Pool, notes: &mut ImageNotes) -> Result<Bitmap, Error> {
    let file = ByteReader::new(file);
    let header = Header::parse(file)?;
    pool.check(PixelFormat::Rgba8.image_len(header.width, header.height))?;
    let stored = file.at(header.pixels_at).rest();
    let pixels = match (header.compression, header.bits) {
        (PLAIN, bits @ (1 | 2 | 4 | 8)) => {
            let palette = header.palette(file)?;
            header.convert_rows(stored, pool, |stored, row| {
                rgba::look_up(stored, bits as u8, &palette, row);
            })?
        }
        (PLAIN | BIT_FIELDS | ALPHA_BIT_FIELDS, 16 | 24 | 32) => {
            let masks = header.masks(file)?;
            let mut pixels =
                header.convert_rows(stored, pool, |stored, row| masks.to_rgba8(stored, row))?;
            // Officially the fourth byte is padding, but many tools keep alpha in it.
            let is_blank = masks.rgba[3] != 0 && rgba::ignore_blank_alpha(&mut pixels);
            if is_blank && header.compression != PLAIN {
                notes
                    .warn_of_fault("declares alpha that is zero throughout, and is read as opaque");
            }
            if masks.format() != PixelFormat::Rgba8 {
                notes.keep_source();
            }
            pixels
        }
        (RLE8, 8) | (RLE4, 4) => {
            let count = u64::from(header.width) * u64::from(header.height);
            check_claim(
                header.width,
                header.height,
                count,
                stored.len() as u64 * MAX_RUN_RATIO + MAX_SKIPPED_PIXELS,
            )?;
            let palette = header.palette(file)?;
            let mut pixels = pool.zeroed(count * 4)?;
            header.expand_runs(stored, &palette, pixels.as_chunks_mut().0).ok_or(Malformed)?;
            pixels
        }
        (compression, bits) => return Err(unsupported_coding(compression, bits)),
    };
    let bitmap = Bitmap::new(header.width, header.height, PixelFormat::Rgba8, pixels.freeze())?;
    Ok(header.icc(file).map_or(Profile::Srgb, Profile::of_icc).apply(bitmap, notes))
}

fn unsupported_coding(compression: u32, bits: u16) -> Error {
    Error::unsupported(format!(
        "BMP compression {compression} with {bits} bits a pixel is not supported"
    ))
}

impl Header {
    fn parse(file: ByteReader<'_>) -> Result<Self, Error> {
        let (pixels_at, len) = (file.at(10).u32()? as usize, file.at(14).u32()? as usize);
        let (width, height, bits) = match len {
            OS2_V1_LEN => {
                (file.at(18).u16()?.into(), file.at(20).u16()?.into(), file.at(24).u16()?)
            }
            16..=124 => (file.at(18).u32()?, file.at(22).u32()?.cast_signed(), file.at(28).u16()?),
            _ => return Err(Error::invalid("the BMP's header is not valid")),
        };
        // An OS/2 header may stop after any field, and gives the later codes other meanings.
        let optional = |at| if at + 4 <= FILE_HEADER_LEN + len { file.at(at).u32() } else { Ok(0) };
        let compression = optional(30)?;
        if len == OS2_V2_LEN && compression > RLE4 {
            return Err(unsupported_coding(compression, bits));
        }
        if pixels_at < FILE_HEADER_LEN + len {
            return Err(Error::invalid("the BMP's pixels start inside its header"));
        }
        let colors = optional(46)? as usize;
        Ok(Self {
            len,
            width,
            height: height.unsigned_abs(),
            top_down: height < 0,
            bits,
            compression,
            colors,
            pixels_at,
        })
    }

    /// The palette ends where the pixels start, whatever the header counts. The rest is black.
    fn palette(&self, file: ByteReader<'_>) -> Result<Palette, Error> {
        let start = FILE_HEADER_LEN + self.len;
        let entries = file
            .at(start)
            .take(self.pixels_at - start)?
            .chunks_exact(if self.len == OS2_V1_LEN { 3 } else { 4 });
        if entries.len() == 0 {
            return Err(Error::invalid("the BMP's palette is missing"));
        }
        let mut palette = [[0, 0, 0, 255]; 256];
        for (color, bgr) in
            palette.iter_mut().zip(entries).take(if self.colors == 0 { 256 } else { self.colors })
        {
            *color = [bgr[2], bgr[1], bgr[0], 255];
        }
        Ok(palette)
    }

    fn icc<'a>(&self, file: ByteReader<'a>) -> Option<&'a [u8]> {
        if self.len != V5_LEN || file.at(70).array().ok()? != *b"DEBM" {
            return None;
        }
        let (start, len) = (file.at(126).u32().ok()?, file.at(130).u32().ok()?);
        file.at(FILE_HEADER_LEN).at(start as usize).take(len as usize).ok()
    }

    fn masks(&self, file: ByteReader<'_>) -> Result<Masks, Error> {
        let mask = |channel: usize| file.at(MASKS_AT + 4 * channel).u32();
        let has_alpha_mask = self.len >= V3_LEN && self.len != OS2_V2_LEN;
        Ok(match (self.compression, self.bits) {
            (PLAIN, 16) => Masks::BGRA5551.opaque(),
            (_, 24) => Masks::BGR,
            (PLAIN, _) if has_alpha_mask && mask(3)? == 0 => Masks::BGRX,
            (PLAIN, _) => Masks::BGRA,
            (compression, bits) => {
                let alpha =
                    if compression == ALPHA_BIT_FIELDS || has_alpha_mask { mask(3)? } else { 0 };
                Masks::new(usize::from(bits / 8), [mask(0)?, mask(1)?, mask(2)?, alpha])
            }
        })
    }

    /// Converts between a row's index in the file and its index from the top.
    fn flip(&self, y: usize) -> usize {
        if self.top_down { y } else { self.height as usize - 1 - y }
    }

    fn convert_rows(
        &self,
        stored: &[u8],
        pool: &Pool,
        convert: impl Fn(&[u8], &mut [u8]),
    ) -> Result<BufferMut, Error> {
        let row_len = (u64::from(self.width) * u64::from(self.bits)).div_ceil(8);
        let stride = row_len.next_multiple_of(4);
        // The last row's padding is often left out.
        let needs = stride * u64::from(self.height.saturating_sub(1)) + row_len;
        check_claim(self.width, self.height, needs, stored.len() as u64)?;
        let mut pixels = pool.allocate(PixelFormat::Rgba8.image_len(self.width, self.height))?;
        for (y, row) in pixels.chunks_exact_mut(self.width as usize * 4).enumerate() {
            convert(&stored[self.flip(y) * stride as usize..][..row_len as usize], row);
        }
        Ok(pixels)
    }

    /// Paints the runs, or gives `None` if they stop early. Skipped pixels are left as they are.
    fn expand_runs(
        &self,
        mut codes: &[u8],
        palette: &Palette,
        pixels: &mut [[u8; 4]],
    ) -> Option<()> {
        let (width, height, bits) = (self.width as usize, self.height as usize, self.bits as u8);
        let (mut x, mut y) = (0, 0);
        while y < height && (y + 1 < height || x < width) {
            let (indices, count) = match *codes.split_off(..2)? {
                // The end of a row, the end of the image, and a jump.
                [0, 0] => {
                    (x, y) = (0, y + 1);
                    continue;
                }
                [0, 1] => break,
                [0, 2] => {
                    let jump = codes.split_off(..2)?;
                    (x, y) = (x + usize::from(jump[0]), y + usize::from(jump[1]));
                    continue;
                }
                [0, count] => {
                    let len = (usize::from(count) * usize::from(bits)).div_ceil(16) * 2;
                    (codes.split_off(..len)?, usize::from(count))
                }
                [count, ref repeated @ ..] => (repeated, usize::from(count)),
                [] => return None,
            };
            // Some writers code a row's padding too, so runs are cropped at its end.
            let row = pixels[self.flip(y) * width..][..width].iter_mut().skip(x).take(count);
            for (pixel, index) in row
                .zip(std::iter::repeat(indices).flat_map(|indices| rgba::bit_fields(indices, bits)))
            {
                *pixel = palette[usize::from(index)];
            }
            x += count;
        }
        Some(())
    }
}
