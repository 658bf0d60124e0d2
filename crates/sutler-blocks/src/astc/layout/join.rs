//! Joins streams into blocks. Neighbours seldom share a header, so headers choose by masks and not
//! by branches.

use super::{Color, Fields, Stream, kind};
use crate::astc::header::{Colors, HEADER_BITS, solid_block};
use crate::symbols::close_gaps;

/// The red, green and blue of a [`Color`].
const RGB: u64 = 0x00ff_00ff_00ff;
const OPAQUE: u64 = 0xff << 48;
/// Multiplying by this adds red to green, and both to blue.
const RUNNING_SUM: u64 = 0x0001_0001_0001;

pub(super) fn join(streams: &[&[u8]], columns: usize, blocks: &mut [u8]) -> Option<()> {
    let streams: &[&[u8]; Stream::COUNT] = streams.try_into().ok()?;
    let (kinds, blocks) = (streams[Stream::Kinds as usize], blocks.as_chunks_mut::<16>().0);
    let headers = streams[Stream::Headers as usize].as_chunks().0.iter().take(256);
    let plans =
        headers.map(|&[a, b, c]| Fields::of(u32::from_le_bytes([a, b, c, 0])).map(Plan::new));
    let plans = plans.collect::<Option<Vec<_>>>().filter(|_| kinds.len() == blocks.len())?;
    let (mut weights, mut endpoints) = (Weights::new(streams), Endpoints::new(streams));
    let mut distances = streams[Stream::Distance as usize].iter();
    let mut verbatim = streams[Stream::Verbatim as usize];
    // Each block's colour, and the index of its header if it has one.
    let (mut colors, mut indices) = (vec![Color(0); kinds.len()], vec![u8::MAX; kinds.len()]);
    let mut color = Color::FIRST;
    for (at, &kind) in kinds.iter().enumerate() {
        let back = |distance| at.wrapping_sub(distance);
        color = Color::predicted(color, colors.get(back(columns)).copied());
        let block = if kind >= kind::EARLIER_PATTERN {
            let (index, plan, pattern);
            if kind == kind::EARLIER_PATTERN {
                let distance = usize::from(*distances.next()?);
                let source = back(if distance == 0 { columns } else { distance });
                index = *indices.get(source)?;
                plan = plans.get(usize::from(index))?;
                pattern = u128::from_le_bytes(blocks[source]) & !plan.fields.endpoint_mask;
            } else {
                index = kind - kind::FIRST_HEADER;
                plan = plans.get(usize::from(index))?;
                pattern = plan.fields.header | weights.take(plan)?;
            }
            indices[at] = index;
            let values = if plan.fields.plain.is_some() {
                u128::from(endpoints.take(plan, &mut color))
            } else {
                take_bytes(&mut verbatim, plan.fields.verbatim_len)?
                    & (plan.fields.endpoint_mask >> HEADER_BITS)
            };
            pattern | (values << HEADER_BITS)
        } else if kind == kind::SOLID {
            color = endpoints.take_solid(color);
            solid_block(color.channels())
        } else if kind == kind::VERBATIM {
            take_bytes(&mut verbatim, 16)?
        } else {
            let source = back(if kind == kind::SAME_AS_BEFORE { 1 } else { columns });
            (color, indices[at]) = (*colors.get(source)?, indices[source]);
            u128::from_le_bytes(blocks[source])
        };
        (blocks[at], colors[at]) = (block.to_le_bytes(), color);
    }
    Some(())
}

/// Takes up to 16 bytes. The number may hold those that follow them too.
#[inline]
fn take_bytes(stream: &mut &[u8], len: usize) -> Option<u128> {
    let bytes = stream.first_chunk().copied().unwrap_or_else(|| {
        let mut bytes = [0; 16];
        bytes[..stream.len()].copy_from_slice(stream);
        bytes
    });
    *stream = stream.get(len..)?;
    Some(u128::from_le_bytes(bytes))
}

/// What to read for the blocks with one header.
struct Plan {
    fields: Fields,
    weight_bits: usize,
    /// The bits of the values that are pairs of low and high.
    pair_mask: u64,
    /// The bits of the values that are a colour and a scale.
    scaled_mask: u64,
    /// Green and blue, unless the block is grey.
    chroma_mask: u64,
    /// Where alpha starts among the values, or 0 if there is none.
    alpha_shift: u32,
    chroma_len: usize,
    chroma_span_len: usize,
    scale_len: usize,
}

impl Plan {
    fn new(fields: Fields) -> Self {
        let (pair_mask, scaled_mask, chroma_mask, [chroma_len, chroma_span_len, scale_len]) =
            match fields.plain.map(|mode| mode.colors) {
                Some(Colors::Direct) => (0xffff_ffff_ffff, 0, RGB << 16, [2, 2, 0]),
                Some(Colors::Scaled) => (0, 0xffff_ffff, RGB << 16, [2, 0, 1]),
                Some(Colors::Grey) | None => (0xffff, 0, 0, [0; 3]),
            };
        let with_alpha = fields.plain.filter(|mode| mode.has_alpha);
        Self {
            fields,
            weight_bits: fields.weight_symbols * fields.weight_stream.symbol_bits(),
            pair_mask,
            scaled_mask,
            chroma_mask,
            alpha_shift: with_alpha.map_or(0, |mode| 8 * mode.color_count() as u32),
            chroma_len,
            chroma_span_len,
            scale_len,
        }
    }
}

/// Every stream of weights, with no gaps between the symbols.
struct Weights {
    bytes: Vec<u8>,
    /// The next bit of each stream, counting from the top bit of the first byte.
    next: [usize; Stream::COUNT],
}

impl Weights {
    fn new(streams: &[&[u8]; Stream::COUNT]) -> Self {
        let len: usize = Stream::WEIGHTS.iter().map(|&it| streams[it as usize].len() + 16).sum();
        let (mut bytes, mut next) = (Vec::with_capacity(len), [0; Stream::COUNT]);
        for stream in Stream::WEIGHTS {
            next[stream as usize] = 8 * bytes.len();
            let symbols = streams[stream as usize];
            match stream.symbol_bits() {
                6 => append::<6>(symbols, &mut bytes),
                7 => append::<7>(symbols, &mut bytes),
                _ => bytes.extend_from_slice(symbols),
            }
        }
        bytes.extend([0; 16]);
        Self { bytes, next }
    }

    #[inline]
    fn take(&mut self, plan: &Plan) -> Option<u128> {
        let next = &mut self.next[plan.fields.weight_stream as usize];
        let bytes = self.bytes.get(*next / 8..*next / 8 + 16)?.try_into().ok()?;
        let weights = u128::from_be_bytes(bytes) << (*next % 8);
        *next += plan.weight_bits;
        Some(weights & plan.fields.weight_mask)
    }
}

/// Appends the low `BITS` of each symbol, so that eight symbols make `BITS` bytes.
fn append<const BITS: usize>(symbols: &[u8], out: &mut Vec<u8>) {
    let (whole, rest) = symbols.as_chunks::<8>();
    let (mut last, mut at) = ([0; 8], out.len());
    last[..rest.len()].copy_from_slice(rest);
    out.resize(at + whole.len() * BITS + 8, 0);
    for eight in whole.iter().chain([&last]) {
        let bits = close_gaps::<BITS>(u64::from_be_bytes(*eight));
        out[at..at + 8].copy_from_slice(&(bits << (64 - 8 * BITS)).to_be_bytes());
        at += BITS;
    }
}

/// The streams of plain endpoints. Past its end, a stream gives zeros.
struct Endpoints<'a> {
    streams: &'a [&'a [u8]; Stream::COUNT],
    next: [usize; Stream::COUNT],
}

impl<'a> Endpoints<'a> {
    fn new(streams: &'a [&'a [u8]; Stream::COUNT]) -> Self {
        Self { streams, next: [0; Stream::COUNT] }
    }

    /// Gives the endpoints' values, and turns the block's prediction into its colour.
    #[inline]
    fn take(&mut self, plan: &Plan, color: &mut Color) -> u64 {
        let prediction = *color;
        let high = self.take_high(prediction, plan.chroma_len);
        let high = (high & plan.chroma_mask) | (((high & 0xff) * RUNNING_SUM) & !plan.chroma_mask);
        let span = self.byte(Stream::Span, 1 - plan.scale_len)
            | self.pair(Stream::ChromaSpan, plan.chroma_span_len);
        // The 1024 in each channel keeps it from borrowing from the next.
        let low = (high + 1024 * RUNNING_SUM).wrapping_sub(span.wrapping_mul(RUNNING_SUM)) & RGB;
        let scale = self.byte(Stream::Scale, plan.scale_len);
        let scaled = ((high | (high >> 8)) & 0xffff) | ((high >> 32) << 16) | (scale << 24);
        let values = ((low | (high << 8)) & plan.pair_mask) | (scaled & plan.scaled_mask);
        if plan.alpha_shift == 0 {
            *color = Color(high | OPAQUE);
            return values;
        }
        let alpha = self.take_alpha(prediction);
        let low_alpha = alpha.wrapping_sub(self.byte(Stream::AlphaSpan, 1)) & 0xff;
        *color = Color(high | (alpha << 48));
        values | ((low_alpha | (alpha << 8)) << plan.alpha_shift)
    }

    #[inline]
    fn take_solid(&mut self, prediction: Color) -> Color {
        Color(self.take_high(prediction, 2) | (self.take_alpha(prediction) << 48))
    }

    #[inline]
    fn take_high(&mut self, prediction: Color, chroma_len: usize) -> u64 {
        let differences = self.byte(Stream::Luma, 1) | self.pair(Stream::Chroma, chroma_len);
        prediction.0.wrapping_add(differences.wrapping_mul(RUNNING_SUM)) & RGB
    }

    #[inline]
    fn take_alpha(&mut self, prediction: Color) -> u64 {
        ((prediction.0 >> 48) + self.byte(Stream::Alpha, 1)) & 0xff
    }

    /// Reads one byte, and moves on by `len`.
    #[inline]
    fn byte(&mut self, stream: Stream, len: usize) -> u64 {
        let at = self.next[stream as usize];
        self.next[stream as usize] += len;
        self.streams[stream as usize].get(at).map_or(0, |&byte| byte.into())
    }

    /// Reads two bytes as green and blue, and moves on by `len`.
    #[inline]
    fn pair(&mut self, stream: Stream, len: usize) -> u64 {
        let at = self.next[stream as usize];
        self.next[stream as usize] += len;
        let pair = self.streams[stream as usize].get(at..at + 2);
        pair.map_or(0, |pair| (u64::from(pair[0]) << 16) | (u64::from(pair[1]) << 32))
    }
}
