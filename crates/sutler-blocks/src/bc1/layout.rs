//! The streams of BC1's blocks.

use crate::s3tc::reference::{self, Reference};
#[cfg(feature = "encode")]
use crate::s3tc::split::split;
use crate::s3tc::transpose;
use crate::{Layout, bc4};

/// How BC1 blocks split.
pub const LAYOUT: Layout = Layout {
    block_len: 8,
    #[cfg(feature = "encode")]
    split: |blocks, columns| split::<ColorStreams>(blocks, columns, 1, 0),
    join: |streams, columns, blocks| join::<1>(streams, columns, blocks),
};

/// How BC2 blocks split: one stream of their first eight bytes, then [BC1's](LAYOUT) of the rest.
pub const BC2_LAYOUT: Layout = Layout {
    block_len: 16,
    #[cfg(feature = "encode")]
    split: |blocks, columns| {
        let alpha = blocks.chunks(16).flat_map(|block| &block[..8]).copied().collect();
        [alpha].into_iter().chain(split::<ColorStreams>(blocks, columns, 2, 1)).collect()
    },
    join: |streams, columns, blocks| {
        let (alpha, color) = streams.split_first()?;
        let alpha = alpha.get(..blocks.len() / 2)?.as_chunks::<8>().0;
        for (block, alpha) in blocks.as_chunks_mut::<16>().0.iter_mut().zip(alpha) {
            block[..8].copy_from_slice(alpha);
        }
        join::<2>(color, columns, blocks)
    },
};

/// How BC3 blocks split: [BC4's streams](bc4::LAYOUT) of their first eight bytes, then
/// [BC1's](LAYOUT) of the rest.
pub const BC3_LAYOUT: Layout = Layout {
    block_len: 16,
    #[cfg(feature = "encode")]
    split: |blocks, columns| {
        let mut streams = split::<bc4::layout::ValueStreams>(blocks, columns, 2, 0);
        streams.extend(split::<ColorStreams>(blocks, columns, 2, 1));
        streams
    },
    join: |streams, columns, blocks| {
        let (alpha, color) = streams.split_at_checked(bc4::layout::STREAMS)?;
        bc4::layout::join::<2, 0>(alpha, columns, blocks)?;
        join::<2>(color, columns, blocks)
    },
};

/// Where the red, green and blue of each endpoint lie in a word that leaves room above each.
const SHIFTS: [[u32; 3]; 2] = [[11, 5 + SPACING, 0], [27 + SPACING, 21, 16 + SPACING]];
const SPACING: u32 = 26;
const FIELDS: u64 = 0x07e0_f81f | 0xf81f_07e0 << SPACING;

/// What each byte of the four endpoint streams adds to the sums of the predictors' fields.
static ADDENDS: [[u64; 256]; 4] = {
    /// Each field is halved and then wraps, so one more bit than its own matters.
    const fn fields(endpoint: usize, green: i32, [red, blue]: [i32; 2]) -> u64 {
        let [r, g, b] = SHIFTS[endpoint];
        ((green + 2 * red) as u64 & 63) << r
            | ((2 * green) as u64 & 127) << g
            | ((green + 2 * blue) as u64 & 63) << b
    }
    let mut addends = [[0; 256]; 4];
    let mut at = 0;
    while at < 256 {
        let byte = at as i32;
        let (green, high) = ((byte << 26) >> 26, [byte >> 2 & 16, byte >> 3 & 16]);
        let low = [(byte & 15) - 8, (byte >> 4) - 8];
        addends[0][at] = fields(0, green, high) + fields(1, green, [0; 2]) + ROUNDING;
        addends[1][at] = fields(0, green - (green >> 1), [0; 2]) + fields(1, -(green >> 1), high);
        addends[2][at] = fields(0, 0, low);
        addends[3][at] = fields(1, 0, low);
        at += 1;
    }
    addends
};
/// The lowest bit of each field.
const ROUNDING: u64 = FIELDS & !(FIELDS << 1);

/// Rebuilds the last part of each block.
fn join<const PARTS: usize>(streams: &[&[u8]], columns: usize, blocks: &mut [u8]) -> Option<()> {
    let &[references, means, spreads, first, second, quads] = streams else { return None };
    let mut endpoints = means.iter().zip(spreads).zip(first).zip(second);
    let mut quads = quads.as_chunks().0.iter();
    let spaced = |part: u64| part & 0x07e0_f81f | (part & 0xf81f_07e0) << SPACING;
    reference::join::<PARTS>(
        references,
        columns,
        blocks,
        PARTS - 1,
        #[inline(always)]
        |reference, [a, b], referred| {
            let (((&mean, &spread), &first), &second) = endpoints.next()?;
            let addend = |stream: usize, byte: u8| ADDENDS[stream][usize::from(byte)];
            let sum = addend(0, mean) + addend(1, spread) + addend(2, first) + addend(3, second);
            let fields = (sum + spaced(b) + spaced(a)) >> 1;
            let indices = match reference {
                Reference::NONE => transpose(u32::from_le_bytes(*quads.next()?)),
                _ => (referred >> 32) as u32,
            };
            Some(fields & 0x07e0_f81f | fields >> SPACING & 0xf81f_07e0 | u64::from(indices) << 32)
        },
    )
}

#[cfg(feature = "encode")]
pub(super) use splitting::*;

#[cfg(feature = "encode")]
mod splitting {
    use super::*;
    use crate::s3tc::lanes::Integers;
    use crate::s3tc::split::{Context, Streams};

    /// The first of the four streams of endpoints.
    pub(crate) const ENDPOINTS: usize = 1;
    pub(crate) const QUADS: usize = 5;

    pub(crate) struct ColorStreams;

    impl Streams for ColorStreams {
        const COUNT: usize = 6;
        const INDEX_SHIFT: u32 = 32;

        fn no_reference(_: u64) -> Reference {
            Reference::NONE
        }

        #[inline]
        fn split(part: u64, context: &Context, mut put: impl FnMut(usize, u8)) {
            for (byte, stream) in
                Prediction::new(context).bytes(endpoints(part)).into_iter().zip(ENDPOINTS..)
            {
                put(stream, byte as u8);
            }
            if context.reference == Reference::NONE {
                for quad in transpose((part >> 32) as u32).to_le_bytes() {
                    put(QUADS, quad);
                }
            }
        }
    }

    /// The red, green and blue of a part's endpoints.
    #[inline(always)]
    pub(crate) fn endpoints(part: u64) -> [[i32; 3]; 2] {
        let fields = |color: i32| [color >> 11 & 31, color >> 5 & 63, color & 31];
        [fields(part as i32), fields(part as i32 >> 16)]
    }

    /// What the two predictors say of each endpoint.
    pub(crate) struct Prediction {
        /// Each field's sum, plus one.
        sums: [[i32; 3]; 2],
    }

    impl Prediction {
        #[inline(always)]
        pub(crate) fn new(context: &Context) -> Self {
            let [a, b] = [endpoints(context.predictors[0]), endpoints(context.predictors[1])];
            let sums =
                |e: usize| [a[e][0] + b[e][0] + 1, a[e][1] + b[e][1] + 1, a[e][2] + b[e][2] + 1];
            Self { sums: [sums(0), sums(1)] }
        }

        /// A field, before green is known.
        #[inline(always)]
        pub(crate) fn field(&self, endpoint: usize, channel: usize) -> i32 {
            self.sums[endpoint][channel] >> 1
        }

        /// An endpoint whose red and blue follow its green. They may be out of range.
        #[inline(always)]
        pub(crate) fn with_green<T: Integers>(&self, endpoint: usize, green: T) -> [T; 3] {
            let (change, sums) = (green - self.field(endpoint, 1), self.sums[endpoint]);
            [(change + sums[0]) >> 1, green, (change + sums[2]) >> 1]
        }

        /// The byte for each of the four streams.
        #[inline(always)]
        pub(crate) fn bytes<T: Integers>(&self, [first, second]: [[T; 3]; 2]) -> [T; 4] {
            let changes = [first[1] - self.field(0, 1), second[1] - self.field(1, 1)];
            let spread = (changes[0] - changes[1]) << 26 >> 26;
            let (first, second) = (self.chroma(0, first), self.chroma(1, second));
            [
                (changes[1] + (spread >> 1)) & 63 | first[1],
                spread & 63 | second[1],
                first[0],
                second[0],
            ]
        }

        /// The low four bits of the red and blue residuals, and their high bits.
        #[inline(always)]
        fn chroma<T: Integers>(&self, endpoint: usize, color: [T; 3]) -> [T; 2] {
            let predicted = self.with_green(endpoint, color[1]);
            let (red, blue) = (color[0] - predicted[0] + 8, color[2] - predicted[2] + 8);
            [red & 15 | (blue & 15) << 4, (red & 16) << 2 | (blue & 16) << 3]
        }
    }
}
