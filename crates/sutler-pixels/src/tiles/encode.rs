//! Packs each tile in whichever of its four ways is shortest.

use fearless_simd::{prelude::*, u8x16, u32x4};

use super::header::{Header, WIDTHS};
use super::{Line, transpose};

/// `pixels` is whole rows.
#[inline(always)]
pub(super) fn image<S: Simd>(simd: S, pixels: &[u8], row_len: usize) -> Vec<u8> {
    let (mut output, mut above) = (Output::default(), &[][..]);
    for rows in pixels.chunks(4 * row_len) {
        let mut left = u8x16::splat(simd, 0);
        for start in (0..row_len).step_by(size_of::<Line>()) {
            let tile = Tile::read(simd, rows, row_len, start);
            let columns = transpose(tile.rows);
            let from_above = differences(line_at(simd, above, start), tile.rows, tile.inside);
            let any = from_above[0] | from_above[1] | from_above[2] | from_above[3];
            if Line::from(any) == [0; 16] {
                output.add_to_run();
            } else {
                output.add_tile(from_above, differences(left, columns, transpose(tile.inside)));
            }
            left = columns[3];
        }
        above = &rows[rows.len() - row_len..];
    }
    output.finish()
}

struct Tile<S: Simd> {
    rows: [u8x16<S>; 4],
    /// A mask of the bytes that are in the image.
    inside: [u8x16<S>; 4],
}

impl<S: Simd> Tile<S> {
    #[inline(always)]
    fn read(simd: S, rows: &[u8], row_len: usize, start: usize) -> Self {
        let zeros = [u8x16::splat(simd, 0); 4];
        let mut tile = Self { rows: zeros, inside: zeros };
        let inside = line_at(simd, &[0xff; 16][..(row_len - start).min(16)], 0);
        for index in 0..4 {
            if let Some(row) = rows.get(index * row_len..(index + 1) * row_len) {
                (tile.rows[index], tile.inside[index]) = (line_at(simd, row, start), inside);
            }
        }
        tile
    }
}

/// With zeros past the end of the row.
#[inline(always)]
fn line_at<S: Simd>(simd: S, row: &[u8], start: usize) -> u8x16<S> {
    let rest = row.get(start..).unwrap_or_default();
    let line = rest.first_chunk().copied().unwrap_or_else(|| {
        let mut line = [0; 16];
        line[..rest.len()].copy_from_slice(rest);
        line
    });
    u8x16::simd_from(simd, line)
}

/// Those of each line from the one before. Pixels outside the image have none.
#[inline(always)]
fn differences<S: Simd>(
    before: u8x16<S>,
    [a, b, c, d]: [u8x16<S>; 4],
    inside: [u8x16<S>; 4],
) -> [u8x16<S>; 4] {
    [(a - before) & inside[0], (b - a) & inside[1], (c - b) & inside[2], (d - c) & inside[3]]
}

#[inline(always)]
fn less_green<S: Simd>(mut lines: [u8x16<S>; 4]) -> [u8x16<S>; 4] {
    for line in &mut lines {
        let green = (line.bitcast::<u32x4<S>>() >> 8) & 0xff;
        *line -= (green | green << 16).bitcast::<u8x16<S>>();
    }
    lines
}

/// Each byte's highest set bit is the highest that any line needs there for a signed number.
#[inline(always)]
fn bits_needed<S: Simd>([a, b, c, d]: [u8x16<S>; 4]) -> u8x16<S> {
    (a ^ (a + a)) | (b ^ (b + b)) | (c ^ (c + c)) | (d ^ (d + d))
}

#[derive(Default)]
struct Output {
    headers: Vec<Header>,
    bits: Vec<u8>,
}

impl Output {
    #[inline(always)]
    fn add_to_run(&mut self) {
        if let Some(last) = self.headers.last_mut()
            && let Some(longer) = last.lengthened()
        {
            *last = longer;
        } else {
            self.headers.push(Header::SHORTEST_RUN);
        }
    }

    #[inline(always)]
    fn add_tile<S: Simd>(&mut self, from_above: [u8x16<S>; 4], from_left: [u8x16<S>; 4]) {
        let ways = [from_above, from_left, less_green(from_above), less_green(from_left)];
        let [a, b, c, d] = transpose([
            bits_needed(ways[0]),
            bits_needed(ways[1]),
            bits_needed(ways[2]),
            bits_needed(ways[3]),
        ]);
        let codes = Line::from(a | b | c | d).map(|bits| (8 - bits.leading_zeros() as u8).min(7));
        let codes = codes.as_chunks::<4>().0;
        let len =
            |way: &usize| codes[*way].iter().map(|&code| WIDTHS[code as usize]).sum::<usize>();
        let way = (0..ways.len()).min_by_key(len).unwrap_or_default();
        self.headers.push(Header::of_tile(codes[way], way % 2 == 1, way >= 2));
        let widths = codes[way].map(|code| WIDTHS[usize::from(code)]);
        let lines = ways[way].map(Line::from);
        for first in [0, 2] {
            for half in lines.as_flattened().as_chunks().0 {
                self.add_half(half, first, [widths[first], widths[first + 1]]);
            }
        }
    }

    /// Adds two channels of eight pixels, which fill whole bytes.
    #[inline(always)]
    fn add_half(&mut self, pixels: &[u8; 32], first: usize, widths: [usize; 2]) {
        let value = |pixel: &[u8; 4], channel: usize| {
            let range = 1 << widths[channel];
            (u64::from(pixel[first + channel]) + range / 2) & (range - 1)
        };
        let len = widths[0] + widths[1];
        let four = |pixels: &[[u8; 4]]| {
            let values = pixels.iter().map(|pixel| value(pixel, 0) | value(pixel, 1) << widths[0]);
            u128::from(values.rfold(0, |word, value| word << len | value))
        };
        let (pixels, end) = (pixels.as_chunks().0, self.bits.len() + len);
        self.bits.extend((four(&pixels[..4]) | four(&pixels[4..]) << (4 * len)).to_le_bytes());
        self.bits.truncate(end);
    }

    fn finish(self) -> Vec<u8> {
        let mut packed = Vec::with_capacity(4 + 2 * self.headers.len() + self.bits.len());
        packed.extend((self.headers.len() as u32).to_le_bytes());
        packed.extend(self.headers.iter().flat_map(|header| header.0.to_le_bytes()));
        packed.extend(self.bits);
        packed
    }
}
