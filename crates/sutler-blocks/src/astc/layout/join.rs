//! Joins streams into blocks. Neighbours seldom share a header, so headers choose by masks and not
//! by branches.

use super::{Color, Fields, Stream, kind};
use crate::astc::header::{Colors, HEADER_BITS, solid_block};

/// The red, green and blue of a [`Color`].
const RGB: u64 = 0x00ff_00ff_00ff;
const OPAQUE: u64 = 0xff << 48;
/// Multiplying by this adds red to green, and both to blue.
const RUNNING_SUM: u64 = 0x0001_0001_0001;

type Streams<'a> = [&'a [u8]; Stream::COUNT];

pub(super) fn join(streams: &[&[u8]], columns: usize, blocks: &mut [u8]) -> Option<()> {
    let (streams, blocks): (&Streams<'_>, _) =
        (streams.try_into().ok()?, blocks.as_chunks_mut::<16>().0);
    let kinds = streams[Stream::Kinds as usize].get(..blocks.len())?;
    let mut plans = [Plan::default(); 256];
    let headers = streams[Stream::Headers as usize].as_chunks().0;
    for (plan, &[a, b, c]) in plans[usize::from(kind::FIRST_HEADER)..].iter_mut().zip(headers) {
        *plan = Plan::new(&Fields::of(u32::from_le_bytes([a, b, c, 0]))?);
    }
    let (mut weights, mut endpoints) = (Weights::new(streams), Endpoints::new(streams)?);
    let mut verbatim = streams[Stream::Verbatim as usize];
    // Each block's colour, and the kind that names its header.
    let (mut colors, mut own_kinds) = (vec![0; kinds.len()], kinds.to_vec());
    let mut color = Color::FIRST;
    for (at, &kind) in kinds.iter().enumerate() {
        color = Color::predicted(color, colors.get(at.wrapping_sub(columns)).copied().map(Color));
        // Of each pair of kinds, the even one refers to the block before.
        let source = || at.checked_sub(if kind % 2 == 0 { 1 } else { columns });
        let block = if kind >= kind::PATTERN_BEFORE {
            let (plan, pattern);
            if kind >= kind::FIRST_HEADER {
                plan = &plans[usize::from(kind)];
                pattern = plan.header | weights.take(plan)?;
            } else {
                own_kinds[at] = own_kinds[source()?];
                plan = &plans[usize::from(own_kinds[at])];
                pattern = plan.header | (u128::from_le_bytes(blocks[source()?]) & plan.weight_mask);
            }
            if plan.verbatim_len == 0 {
                pattern | (u128::from(endpoints.take(plan, &mut color)?) << HEADER_BITS)
            } else {
                pattern | (take_bytes(&mut verbatim, plan.verbatim_len.into())? << HEADER_BITS)
            }
        } else if kind >= kind::SAME_AS_BEFORE {
            (color, own_kinds[at]) = (Color(colors[source()?]), own_kinds[source()?]);
            u128::from_le_bytes(blocks[source()?])
        } else if kind == kind::SOLID {
            color = endpoints.take_solid(color)?;
            solid_block(color.channels())
        } else {
            take_bytes(&mut verbatim, 16)?
        };
        (blocks[at], colors[at]) = (block.to_le_bytes(), color.0);
    }
    Some(())
}

/// Takes from 1 to 16 bytes as a number.
#[inline]
fn take_bytes(stream: &mut &[u8], len: usize) -> Option<u128> {
    let bytes = stream.first_chunk().copied().unwrap_or_else(|| {
        let mut bytes = [0; 16];
        bytes[..stream.len()].copy_from_slice(stream);
        bytes
    });
    *stream = stream.get(len..)?;
    Some(u128::from_le_bytes(bytes) & (u128::MAX >> (128 - 8 * len)))
}

/// What to read for the blocks with one header.
#[derive(Clone, Copy, Default)]
struct Plan {
    header: u128,
    weight_mask: u128,
    /// The bits of the values that are pairs of low and high.
    pair_mask: u64,
    /// The bits of the values that are a colour and a scale.
    scaled_mask: u32,
    /// The channels of the high endpoint that are stored, and what spreads them to all three.
    stored_mask: u64,
    spread: u64,
    /// Its place in [`Stream::WEIGHTS`].
    weight_stream: u8,
    weight_len: u8,
    /// The [`Colors`] of plain endpoints.
    group: u8,
    /// Where alpha starts among the values, or 0 if there is none.
    alpha_shift: u8,
    /// It is 0 if the endpoints are plain.
    verbatim_len: u8,
}

impl Plan {
    fn new(fields: &Fields) -> Self {
        let colors = fields.plain.map_or(Colors::Direct, |mode| mode.colors);
        let (pair_mask, scaled_mask, stored_mask, spread) = match colors {
            Colors::Direct => (0xffff_ffff_ffff, 0, RGB, 1),
            Colors::Scaled => (0, u32::MAX, RGB, 1),
            Colors::Grey => (0xffff, 0, 0xff, RUNNING_SUM),
        };
        let with_alpha = fields.plain.filter(|mode| mode.has_alpha);
        Self {
            header: fields.header,
            weight_mask: !(u128::MAX >> fields.weight_bits),
            pair_mask,
            scaled_mask,
            stored_mask,
            spread,
            weight_stream: fields.weight_stream as u8 - Stream::WEIGHTS[0] as u8,
            weight_len: fields.weight_bits.div_ceil(8) as u8,
            group: colors as u8,
            alpha_shift: with_alpha.map_or(0, |mode| 8 * mode.color_count() as u8),
            verbatim_len: if fields.plain.is_some() { 0 } else { fields.room.div_ceil(8) as u8 },
        }
    }
}

/// Every stream of weights, after 16 bytes that let each block's be read as the end of a number.
struct Weights {
    bytes: Vec<u8>,
    /// For each stream, 16 bytes before its next one.
    next: [usize; Stream::WEIGHTS.len()],
}

impl Weights {
    fn new(streams: &Streams<'_>) -> Self {
        let [a, b, c, d] = Stream::WEIGHTS.map(|stream| streams[stream as usize]);
        let next = [0, a.len(), a.len() + b.len(), a.len() + b.len() + c.len()];
        Self { bytes: [&[0; 16], a, b, c, d].concat(), next }
    }

    #[inline]
    fn take(&mut self, plan: &Plan) -> Option<u128> {
        let next = &mut self.next[usize::from(plan.weight_stream) % Stream::WEIGHTS.len()];
        *next += usize::from(plan.weight_len);
        Some(u128::from_le_bytes(*self.bytes.get(*next..)?.first_chunk()?) & plan.weight_mask)
    }
}

/// Plain endpoints and solid colours, as far as they can be worked out without their predictions.
struct Endpoints<'a> {
    /// The low byte of each channel is its difference from the prediction. The high one is the low
    /// endpoint minus the high one, except that a scale takes green's.
    records: Vec<u64>,
    /// The next record of each of [`Colors`], and then of solid blocks.
    next: [usize; 4],
    alphas: &'a [u8],
    alpha_spans: &'a [u8],
}

impl<'a> Endpoints<'a> {
    fn new(streams: &Streams<'a>) -> Option<Self> {
        use Stream::*;
        let [lumas, spans, scales, alphas, alpha_spans] =
            [Luma, Span, Scale, Alpha, AlphaSpan].map(|it| streams[it as usize]);
        let [chromas, chroma_spans] =
            [Chroma, ChromaSpan].map(|it| streams[it as usize].as_chunks::<2>().0);
        let (direct, scaled) = (chroma_spans.len(), chroma_spans.len() + scales.len());
        let next = [0, direct, scaled, spans.len() + scales.len()];
        if direct > spans.len() || next[3] > lumas.len() || scaled > chromas.len() {
            return None;
        }
        let sums = |(&luma, &[green, blue]): (&u8, &[u8; 2])| {
            let differences = u64::from(luma) | (u64::from(green) << 16) | (u64::from(blue) << 32);
            differences.wrapping_mul(RUNNING_SUM) & RGB
        };
        let highs = |luma_at: usize, chroma_at: usize| {
            lumas[luma_at..].iter().zip(&chromas[chroma_at..]).map(sums)
        };
        let with_span = |(high, span): (u64, u64)| high | (((256 * RUNNING_SUM - span) & RGB) << 8);
        let greys = lumas[scaled..].iter().zip(&spans[direct..]);
        let mut records = Vec::with_capacity(lumas.len());
        records.extend(highs(0, 0).zip(spans.iter().zip(chroma_spans).map(sums)).map(with_span));
        records.extend(
            highs(direct, direct).zip(scales).map(|(high, &scale)| high | (u64::from(scale) << 24)),
        );
        records.extend(greys.map(|(&luma, &span)| with_span((luma.into(), span.into()))));
        records.extend(highs(next[3], scaled));
        Some(Self { records, next, alphas, alpha_spans })
    }

    /// Gives the endpoints' values, and turns the block's prediction into its colour.
    #[inline]
    fn take(&mut self, plan: &Plan, color: &mut Color) -> Option<u64> {
        let (record, prediction) = (self.take_record(plan.group.into())?, *color);
        let high = ((prediction.0 + (record & RGB)) & plan.stored_mask).wrapping_mul(plan.spread);
        let pairs = ((high + ((record >> 8) & RGB)) & RGB) | (high << 8);
        let scaled =
            ((high | (high >> 8)) & 0xffff) | ((high >> 16) & 0xff_0000) | (record & 0xff00_0000);
        let values = (pairs & plan.pair_mask) | (scaled & u64::from(plan.scaled_mask));
        if plan.alpha_shift == 0 {
            *color = Color(high | OPAQUE);
            return Some(values);
        }
        let alpha = self.take_alpha(prediction)?;
        let alphas = [alpha.wrapping_sub(*self.alpha_spans.split_off_first()?), alpha];
        *color = Color(high | (u64::from(alpha) << 48));
        Some(values | (u64::from(u16::from_le_bytes(alphas)) << plan.alpha_shift))
    }

    #[inline]
    fn take_solid(&mut self, prediction: Color) -> Option<Color> {
        let high = (prediction.0 + (self.take_record(3)? & RGB)) & RGB;
        Some(Color(high | (u64::from(self.take_alpha(prediction)?) << 48)))
    }

    #[inline]
    fn take_record(&mut self, group: usize) -> Option<u64> {
        let next = &mut self.next[group % 4];
        *next += 1;
        self.records.get(*next - 1).copied()
    }

    #[inline]
    fn take_alpha(&mut self, prediction: Color) -> Option<u8> {
        Some(prediction.channels()[3].wrapping_add(*self.alphas.split_off_first()?))
    }
}
