//! Splits blocks into the streams that [the parent module](super) describes, and joins them.

/// Red, green and blue, each in the low 10 of 16 bits, so that they add without carrying.
type Color = u64;

const ONES: Color = 0x1_0001_0001;
const ALL: Color = 0x3ff * ONES;
/// Keeps the top bits of small differences the same, whatever their sign.
const BIAS: Color = 128 * ONES;
const RED_AND_BLUE: Color = 0x1_0000_0001;
/// The bits at which the colours and the indices start.
const FIRST: u32 = 5;
const SECOND: u32 = 35;
const INDICES: u32 = 65;

#[cfg(feature = "encode")]
pub(super) fn split(blocks: &[u8], _columns: usize) -> Vec<Vec<u8>> {
    let (mut streams, mut last) = (vec![Vec::new(); 8], [0; 4]);
    for &bytes in blocks.as_chunks::<16>().0 {
        let (block, mode) = (u128::from_le_bytes(bytes), bytes[0] & 0x1f);
        if mode & 0b10011 != 0b00011 {
            streams[0].push(0);
            streams[1].extend(bytes);
            continue;
        }
        streams[0].push(mode);
        let color_at = |start: u32| {
            let bits = (block >> start) as u64;
            bits & 0x3ff | bits << 6 & 0x3ff << 16 | bits << 12 & 0x3ff << 32
        };
        let last = std::mem::replace(&mut last[usize::from(mode >> 2)], color_at(FIRST));
        for (stream, color) in [(2, minus(color_at(FIRST), last)), (4, color_at(SECOND))] {
            let color = (minus(color, green(color) * RED_AND_BLUE) + BIAS) & ALL;
            let [red, red_top, green, green_top, blue, blue_top, ..] = color.to_le_bytes();
            streams[stream].push(green);
            streams[stream + 1].extend([red, blue]);
            streams[6].push(red_top | green_top << 2 | blue_top << 4);
        }
        // The first index is stored without its top bit, which is 0.
        let indices = (block >> INDICES) as u64;
        streams[7].extend((indices >> 3 << 4 | indices & 7).to_le_bytes());
    }
    streams
}

pub(super) fn join(streams: &[&[u8]], _columns: usize, blocks: &mut [u8]) -> Option<()> {
    let &[modes, mut whole, greens, chromas, second_greens, second_chromas, tops, indices] =
        streams
    else {
        return None;
    };
    let (blocks, count) = (blocks.as_chunks_mut::<16>().0, greens.len());
    let [chromas, second_chromas, tops] =
        [chromas, second_chromas, tops].map(|stream| stream.as_chunks::<2>().0.get(..count));
    let (chromas, second_chromas, tops) = (chromas?, second_chromas?, tops?);
    let (second_greens, indices) =
        (second_greens.get(..count)?, indices.as_chunks().0.get(..count)?);
    let (mut at, mut last) = (0, [0; 4]);
    for (&mode, block) in modes.get(..blocks.len())?.iter().zip(blocks) {
        if mode == 0 {
            block.copy_from_slice(whole.split_off(..16)?);
            continue;
        }
        let last = &mut last[usize::from(mode >> 2 & 3)];
        *last = (*last + color(*greens.get(at)?, chromas[at], tops[at][0])) & ALL;
        let second = color(second_greens[at], second_chromas[at], tops[at][1]);
        let indices = u64::from_le_bytes(indices[at]);
        let indices = u128::from(indices >> 4 << 3 | indices & 7);
        let colors = bits(*last) << FIRST | bits(second) << SECOND;
        *block = (u128::from(mode) | colors | indices << INDICES).to_le_bytes();
        at += 1;
    }
    Some(())
}

/// The colour for which four bytes stand.
#[inline]
fn color(low_green: u8, [red, blue]: [u8; 2], tops: u8) -> Color {
    let tops = (Color::from(tops) * (1 << 8 | 1 << 22 | 1 << 36)) & (0x300 * ONES);
    let lows = Color::from(red) | Color::from(low_green) << 16 | Color::from(blue) << 32;
    let color = minus(tops | lows, BIAS);
    (color + green(color) * RED_AND_BLUE) & ALL
}

/// A colour's 30 bits in a block.
#[inline]
fn bits(color: Color) -> u128 {
    u128::from(color & 0x3ff | color >> 6 & 0x3ff << 10 | color >> 12 & 0x3ff << 20)
}

#[inline]
fn green(color: Color) -> u64 {
    color >> 16 & 0x3ff
}

#[inline]
fn minus(color: Color, other: Color) -> Color {
    ((color | ONES << 10) - other) & ALL
}
