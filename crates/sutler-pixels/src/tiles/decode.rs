//! Unpacks tiles, four rows of pixels at a time.

use fearless_simd::{prelude::*, u8x16, u8x32, u16x16, u32x4};

use super::header::{Header, WIDTHS};
use super::{Line, transpose};

/// How far past their start a tile's differences are read. They take at most 64 bytes, and the rest
/// lets the compiler see that no read needs a check.
const WINDOW: usize = 112;

/// How to unpack two channels of certain widths into the two bytes of each 16-bit lane. Each half of
/// a vector takes eight pixels.
#[derive(Clone, Copy)]
#[repr(align(32))]
struct Unpacking {
    /// For each channel, the two bytes in which each pixel's value lies.
    bytes: [[u8; 32]; 2],
    /// For each channel, what moves that value to the start of the upper byte. All processors can
    /// multiply lanes by different numbers, and only some can shift them so.
    multipliers: [[u16; 16]; 2],
    masks: [u8; 32],
    biases: [u8; 32],
    /// The bytes of eight pixels.
    len: u8,
}

/// By [`Header::pair`].
static UNPACKINGS: [Unpacking; 64] = {
    let (bytes, multipliers) = ([[0; 32]; 2], [[0; 16]; 2]);
    let mut all = [Unpacking { bytes, multipliers, masks: [0; 32], biases: [0; 32], len: 0 }; 64];
    let mut at = 0;
    while at < 64 * 32 {
        let (pair, lane, channel) = (at / 32, at % 32 / 2, at % 2);
        let (own, widths) = (&mut all[pair], [WIDTHS[pair % 8], WIDTHS[pair / 8]]);
        own.len = (widths[0] + widths[1]) as u8;
        let start = lane % 8 * own.len as usize + channel * widths[0];
        own.bytes[channel][2 * lane] = (start / 8 % 16) as u8;
        own.bytes[channel][2 * lane + 1] = ((start / 8 + 1) % 16) as u8;
        own.multipliers[channel][lane] = 256 >> (start % 8);
        own.masks[at % 32] = ((1 << widths[channel]) - 1) as u8;
        own.biases[at % 32] = (1u32 << widths[channel] >> 1) as u8;
        at += 1;
    }
    all
};

/// Lanes that are all false, and all true.
static MASKS: [[u8; 32]; 2] = [[0; 32], [0xff; 32]];

/// `pixels` is one or more whole rows.
#[inline(always)]
pub(super) fn image<S: Simd>(
    simd: S,
    packed: &[u8],
    row_len: usize,
    pixels: &mut [u8],
) -> Option<()> {
    let mut end = [0; _];
    let mut decoder = Decoder::new(simd, packed, &mut end)?;
    // The row above the image, and those below it that its last tiles cover.
    let rows_below = (pixels.len() / row_len).wrapping_neg() % 4;
    let mut outside = vec![0; row_len * (1 + rows_below)];
    let (mut above, below) = outside.split_at_mut(row_len);
    let mut rows = pixels.chunks_exact_mut(row_len).chain(below.chunks_exact_mut(row_len));
    while let Some(first) = rows.next() {
        let (second, third, fourth) = (rows.next()?, rows.next()?, rows.next()?);
        decoder.fill_rows(above, [first, second, third, fourth])?;
        above = fourth;
    }
    decoder.is_at_end().then_some(())
}

struct Decoder<'a, S: Simd> {
    simd: S,
    headers: &'a [[u8; 2]],
    bits: Bits<'a>,
    /// The tiles that are left of a run.
    run: usize,
    /// The last column of the tile before.
    left: u8x16<S>,
}

impl<'a, S: Simd> Decoder<'a, S> {
    #[inline(always)]
    fn new(simd: S, packed: &'a [u8], end: &'a mut [u8; 2 * WINDOW]) -> Option<Self> {
        let (count, rest) = packed.split_first_chunk()?;
        let (headers, bits) =
            rest.split_at_checked((u32::from_le_bytes(*count) as usize).checked_mul(2)?)?;
        let left = u8x16::splat(simd, 0);
        Some(Self {
            simd,
            headers: headers.as_chunks().0,
            bits: Bits::new(bits, end),
            run: 0,
            left,
        })
    }

    #[inline(always)]
    fn is_at_end(&self) -> bool {
        self.headers.is_empty() && self.bits.position == self.bits.all.len() && self.run == 0
    }

    #[inline(always)]
    fn fill_rows(&mut self, above: &[u8], [a, b, c, d]: [&mut [u8]; 4]) -> Option<()> {
        let (above, above_end) = above.as_chunks();
        let [(a, a_end), (b, b_end), (c, c_end), (d, d_end)] =
            [a.as_chunks_mut(), b.as_chunks_mut(), c.as_chunks_mut(), d.as_chunks_mut()];
        self.left = u8x16::splat(self.simd, 0);
        self.fill_tiles(above, [a, b, c, d])?;
        if above_end.is_empty() {
            return Some(());
        }
        let (mut above, mut tile) = ([[0; 16]], [[[0; 16]]; 4]);
        above[0][..above_end.len()].copy_from_slice(above_end);
        let [a, b, c, d] = &mut tile;
        self.fill_tiles(&above, [a, b, c, d])?;
        for (end, [line]) in [a_end, b_end, c_end, d_end].into_iter().zip(&tile) {
            for (pixel, own) in end.as_chunks_mut::<4>().0.iter_mut().zip(line.as_chunks().0) {
                *pixel = *own;
            }
        }
        Some(())
    }

    #[inline(always)]
    fn fill_tiles(&mut self, above: &[Line], [a, b, c, d]: [&mut [Line]; 4]) -> Option<()> {
        let (len, mut at) = (above.len(), 0);
        let (a, b, c, d) = (&mut a[..len], &mut b[..len], &mut c[..len], &mut d[..len]);
        while at < len {
            if self.run == 0 {
                let header = Header(u16::from_le_bytes(*self.headers.split_off_first()?));
                let Some(run) = header.run() else {
                    let rows = self.tile(header, u8x16::simd_from(self.simd, above[at]))?;
                    (a[at], b[at]) = (rows[0].into(), rows[1].into());
                    (c[at], d[at]) = (rows[2].into(), rows[3].into());
                    at += 1;
                    continue;
                };
                self.run = run;
            }
            let end = len.min(at + self.run);
            for at in at..end {
                let line = above[at];
                (a[at], b[at], c[at], d[at]) = (line, line, line, line);
            }
            let last = u32::from_ne_bytes(above[end - 1].as_chunks().0[3]);
            self.left = u32x4::splat(self.simd, last).bitcast();
            (self.run, at) = (self.run - (end - at), end);
        }
        Some(())
    }

    /// Gives its rows.
    #[inline(always)]
    fn tile(&mut self, header: Header, above: u8x16<S>) -> Option<[u8x16<S>; 4]> {
        let differences = self.differences(header)?;
        if header.is_from_left() {
            let columns = sums(self.left, differences);
            self.left = columns[3];
            Some(transpose(columns))
        } else {
            let rows = sums(above, differences);
            self.left = transpose(rows)[3];
            Some(rows)
        }
    }

    /// Those of each line from the one before.
    #[inline(always)]
    fn differences(&mut self, header: Header) -> Option<[u8x16<S>; 4]> {
        let (simd, window, mut len) = (self.simd, self.bits.window()?, 0);
        let red_green = unpack(simd, header.pair(0), window, &mut len);
        let blue_alpha = unpack(simd, header.pair(1), window, &mut len);
        self.bits.position += len;
        let is_less_green = u8x32::simd_from(simd, MASKS[usize::from(header.is_less_green())]);
        let green = (red_green.bitcast::<u16x16<S>>() >> 8).bitcast::<u8x32<S>>() & is_less_green;
        let (red_green, blue_alpha) = (
            (red_green + green).bitcast::<u16x16<S>>().split(),
            (blue_alpha + green).bitcast::<u16x16<S>>().split(),
        );
        let ((a, b), (c, d)) =
            (red_green.0.interleave(blue_alpha.0), red_green.1.interleave(blue_alpha.1));
        Some([a.bitcast(), b.bitcast(), c.bitcast(), d.bitcast()])
    }
}

/// Unpacks the two channels at `start`, and moves that on.
#[inline(always)]
fn unpack<S: Simd>(simd: S, pair: usize, window: &[u8; WINDOW], start: &mut usize) -> u8x32<S> {
    let how = &UNPACKINGS[pair];
    let len = usize::from(how.len) % 32;
    let bits = u8x16::from_slice(simd, &window[*start..][..16])
        .combine(u8x16::from_slice(simd, &window[*start + len..][..16]));
    *start += 2 * len;
    let first = bits.swizzle_dyn_within_blocks(how.bytes[0]).bitcast::<u16x16<S>>()
        * u16x16::simd_from(simd, how.multipliers[0]);
    let second = bits.swizzle_dyn_within_blocks(how.bytes[1]).bitcast::<u16x16<S>>()
        * u16x16::simd_from(simd, how.multipliers[1]);
    let both = ((first >> 8) | (second & 0xff00)).bitcast::<u8x32<S>>();
    (both & u8x32::simd_from(simd, how.masks)) - u8x32::simd_from(simd, how.biases)
}

#[inline(always)]
fn sums<S: Simd>(before: u8x16<S>, [a, b, c, d]: [u8x16<S>; 4]) -> [u8x16<S>; 4] {
    [before + a, before + a + b, before + a + b + c, before + a + b + c + d]
}

/// The differences of all the tiles.
struct Bits<'a> {
    all: &'a [u8],
    position: usize,
    /// The last [`WINDOW`] bytes end in the middle of this, so that windows can pass the end.
    end: &'a [u8; 2 * WINDOW],
}

impl<'a> Bits<'a> {
    #[inline(always)]
    fn new(all: &'a [u8], end: &'a mut [u8; 2 * WINDOW]) -> Self {
        let len = all.len().min(WINDOW);
        end[WINDOW - len..WINDOW].copy_from_slice(&all[all.len() - len..]);
        Self { all, position: 0, end }
    }

    #[inline(always)]
    fn window(&self) -> Option<&[u8; WINDOW]> {
        let rest = self.all.get(self.position..)?;
        rest.first_chunk().or_else(|| self.end[WINDOW - rest.len()..].first_chunk())
    }
}
