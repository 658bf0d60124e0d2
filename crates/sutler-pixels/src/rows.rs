//! The packed pixels of cooked images up to format 4, which are only read now: differences from the
//! row above, in as few bits as each group of 16 needs.

/// The bytes of 16 pixels.
pub const GROUP: usize = 64;
/// With more, a pixel could lie across five bytes, so the group is stored in whole bytes.
const MAX_BITS: usize = 25;
/// A header from this up counts groups that equal those above.
const RUN: u16 = 0xf000;
/// How far past its start a group's bits may be read.
const MAX_READ: usize = GROUP;

type Group = [u8; GROUP];

/// The bits of each channel, from 0 to 8, a byte for each.
#[derive(Clone, Copy)]
struct Widths(u32);

impl Widths {
    #[inline(always)]
    fn of_header(header: u16) -> Option<Self> {
        let pairs = (u32::from(header) | u32::from(header) << 8) & 0x00ff_00ff;
        let widths = Self((pairs | pairs << 4) & 0x0f0f_0f0f);
        let fits = (widths.0 + 0x0707_0707) & 0x1010_1010 == 0;
        (fits && (widths.total() <= MAX_BITS || header == 0x8888)).then_some(widths)
    }

    /// Each byte has the sum of its own and the lower ones.
    #[inline(always)]
    fn ends(self) -> u32 {
        self.0.wrapping_mul(0x0101_0101)
    }

    #[inline(always)]
    fn total(self) -> usize {
        (self.ends() >> 24) as usize
    }

    /// A channel's bits in a pixel, and how far up they move to get there.
    #[inline(always)]
    fn field(self, channel: u32) -> (u32, u32) {
        let shift = 8 * channel;
        let (width, start) = (self.0 >> shift & 15, self.ends() << 8 >> shift & 31);
        (((1 << width) - 1) << shift, shift - start)
    }

    /// What is added to a channel's differences, so that none is negative.
    #[inline(always)]
    fn bias(self, channel: u32) -> u8 {
        (1u32 << (self.0 >> (8 * channel) & 15) >> 1) as u8
    }
}

/// How far back the pixel above is: whole rows, and at least a group.
fn distance(width: u32) -> Option<usize> {
    GROUP.checked_next_multiple_of((width as usize).checked_mul(4)?)
}

/// The group that the one at `start` is predicted from, with zeros before the image.
fn above(pixels: &[u8], start: usize, distance: usize) -> Group {
    let mut group = [0; GROUP];
    let known = &pixels[start.saturating_sub(distance)..(start + GROUP).saturating_sub(distance)];
    group[GROUP - known.len()..].copy_from_slice(known);
    group
}

/// Fills `pixels`, which is the image's bytes rounded up to whole groups.
pub fn decode(packed: &[u8], width: u32, pixels: &mut [u8]) -> Option<()> {
    let (count, rest) = packed.split_first_chunk()?;
    let (headers, mut bits) =
        rest.split_at_checked((u32::from_le_bytes(*count) as usize).checked_mul(2)?)?;
    let (distance, mut start) = (distance(width)?, 0);
    let (mut first_above, mut last_bits);
    for header in headers.as_chunks().0.iter().map(|header| u16::from_le_bytes(*header)) {
        if header >= RUN {
            let end = start + usize::from(header - RUN) * GROUP;
            copy_from_above(pixels.get_mut(..end)?, start, distance);
            start = end;
            continue;
        }
        let (widths, (done, rest)) =
            (Widths::of_header(header)?, pixels.split_at_mut_checked(start)?);
        let above = match start.checked_sub(distance) {
            Some(at) => done[at..].first_chunk()?,
            None => {
                first_above = above(done, start, distance);
                &first_above
            }
        };
        let own = match bits.first_chunk() {
            Some(own) => own,
            None => {
                last_bits = [0; MAX_READ];
                last_bits[..bits.len()].copy_from_slice(bits);
                &last_bits
            }
        };
        unpack(widths, own, above, rest.first_chunk_mut()?);
        (bits, start) = (bits.get(2 * widths.total()..)?, start + GROUP);
    }
    (start == pixels.len()).then_some(())
}

#[inline(always)]
fn copy_from_above(pixels: &mut [u8], mut start: usize, distance: usize) {
    while start < distance && start < pixels.len() {
        let group = above(pixels, start, distance);
        pixels[start..][..GROUP].copy_from_slice(&group);
        start += GROUP;
    }
    for start in (start..pixels.len()).step_by(GROUP) {
        pixels.copy_within(start - distance..start - distance + GROUP, start);
    }
}

/// Two pixels at a time, in one word.
#[inline(always)]
fn unpack(widths: Widths, bits: &[u8; MAX_READ], above: &Group, group: &mut Group) {
    let (total, twice) = (widths.total().min(32), |pixel: u32| u64::from(pixel) * (1 << 32 | 1));
    let field =
        |word: u64, channel| word << widths.field(channel).1 & twice(widths.field(channel).0);
    let bias =
        |channel| widths.bias(channel).wrapping_add(widths.bias(1) * u8::from(channel % 2 == 0));
    let bias = u32::from_le_bytes([bias(0), bias(1), bias(2), bias(3)]);
    let mut pairs = [[0; 8]; 8];
    for (pair, at) in pairs.iter_mut().zip(0..) {
        let start = 2 * at * total;
        let word = bits[start / 8..].first_chunk().map_or(0, |word| u64::from_le_bytes(*word))
            >> (start % 8);
        let word = word & 0xffff_ffff | word >> total << 32;
        let green = field(word, 1);
        // Red and blue carry into the bytes between them, which are then cleared.
        let red_and_blue =
            ((field(word, 0) | field(word, 2)) + (green >> 8) + (green << 8)) & twice(0xff_00ff);
        *pair = (red_and_blue | green | field(word, 3)).to_le_bytes();
    }
    add(above, pairs.as_flattened(), [bias.to_le_bytes(); 16].as_flattened(), group);
}

/// Apart, so that it compiles to vector instructions.
#[inline(never)]
fn add(above: &Group, differences: &[u8], bias: &[u8], sum: &mut Group) {
    let (differences, bias) = (&differences[..GROUP], &bias[..GROUP]);
    for at in 0..GROUP {
        sum[at] = above[at].wrapping_add(differences[at]).wrapping_sub(bias[at]);
    }
}
