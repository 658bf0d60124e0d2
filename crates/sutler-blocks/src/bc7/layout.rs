//! Joins streams into blocks. It goes a row at a time and within that a class at a time, so that
//! no branch depends on a block.

use super::class::*;
use super::fields::{ALL, Color, Fields, ONES, solid_block};

/// The columns of one row's blocks, sorted by class.
pub(super) struct Row {
    /// Room for a whole row in each class.
    columns: Vec<u32>,
    /// Where each class's columns end.
    ends: [usize; 16],
}

impl Row {
    pub(super) fn new(columns: usize) -> Self {
        Self { columns: vec![0; 16 * (columns + 1)], ends: [0; 16] }
    }

    pub(super) fn sort(&mut self, heads: &[u8]) {
        let mut ends: [usize; 16] = std::array::from_fn(|class| self.start(class));
        let columns = &mut self.columns[..];
        let mut add = |first: usize, heads: &[u8]| {
            let end = &mut ends[usize::from(heads[0] % 16)];
            for (at, column) in columns[*end..][..heads.len()].iter_mut().enumerate() {
                *column = (first + at) as u32;
            }
            *end += heads.len();
        };
        let (groups, rest) = heads.as_chunks::<8>();
        for (group, heads) in groups.iter().enumerate() {
            // One at a time, each block of a run would wait for the last to move its class's end.
            let classes = u64::from_le_bytes(*heads) & 0x0f0f_0f0f_0f0f_0f0f;
            if classes == classes.rotate_left(8) {
                add(8 * group, heads);
            } else {
                for (at, &head) in heads.iter().enumerate() {
                    add(8 * group + at, &[head]);
                }
            }
        }
        for (at, &head) in rest.iter().enumerate() {
            add(8 * groups.len() + at, &[head]);
        }
        self.ends = ends;
    }

    pub(super) fn columns_of(&self, class: usize) -> &[u32] {
        &self.columns[self.start(class)..self.ends[class]]
    }

    fn start(&self, class: usize) -> usize {
        class * (self.columns.len() / 16)
    }
}

/// The colour that predicts the first row.
pub(super) const FIRST_PREDICTION: Color = 0xff << 48;

/// How the endpoints of one block relate to the bytes that stand for them.
pub(super) struct Predictor {
    /// The channels of the first plane.
    first: Color,
    /// How many fewer bits than 8 the endpoints of each plane have.
    shifts: [u32; 2],
    has_alpha: bool,
    /// 1 in green, and in each channel that is stored less green.
    pub(super) with_green: Color,
}

impl Predictor {
    #[inline(always)]
    pub(super) fn new(class: &Class, fields: &Fields) -> Self {
        const BY_ROTATION: [Color; 4] = [0x1_0001_0001, 0x1_0001_0000, 0x1_0000, 0x1_0001];
        let rotation = if class.has_two_planes() { fields.flags % 4 } else { 0 };
        Self {
            first: fields.channels(class, 0),
            shifts: [8 - class.color_bits, 8 - class.alpha_bits],
            has_alpha: class.alpha_bits > 0,
            with_green: BY_ROTATION[usize::from(rotation)],
        }
    }

    /// A colour of 8 bits with the precision of the endpoints.
    #[inline(always)]
    pub(super) fn narrow(&self, color: Color) -> Color {
        let narrow = |shift: u32| color >> shift & ((0xff >> shift) * ONES);
        let (first, second) = (narrow(self.shifts[0]), narrow(self.shifts[1]));
        let alpha = if self.has_alpha { 0 } else { 0xff << 48 };
        (first & self.first | second & (ALL ^ self.first)) & !alpha
    }

    /// The reverse. The new bits are ones, so that opaque stays opaque.
    #[inline(always)]
    pub(super) fn widen(&self, color: Color) -> Color {
        let widen = |shift: u32| color << shift | (((1 << shift) - 1) * ONES);
        let (first, second) = (widen(self.shifts[0]), widen(self.shifts[1]));
        let alpha = if self.has_alpha { 0 } else { 0xff << 48 };
        first & self.first | second & (ALL ^ self.first) | alpha
    }
}

/// Half of each channel, as a signed byte, rounded down.
#[inline(always)]
pub(super) fn half(span: Color) -> Color {
    span >> 1 & (0x7f * ONES) | span & (0x80 * ONES)
}

/// Each channel's difference, which wraps.
#[inline(always)]
pub(super) fn minus(color: Color, other: Color) -> Color {
    ((color | ONES << 8) - other) & ALL
}

pub(super) fn join(streams: &[&[u8]], columns: usize, blocks: &mut [u8]) -> Option<()> {
    const BY_CLASS: [JoinClass; OTHER] = [
        join_class::<0>,
        join_class::<1>,
        join_class::<2>,
        join_class::<3>,
        join_class::<4>,
        join_class::<5>,
        join_class::<6>,
        join_class::<7>,
        join_class::<8>,
        join_class::<9>,
    ];
    let mut streams: [&[u8]; STREAMS] = streams.try_into().ok()?;
    let (mut row, mut above) = (Row::new(columns), vec![FIRST_PREDICTION; columns]);
    for blocks in blocks.as_chunks_mut().0.chunks_mut(columns) {
        let heads = streams[HEADS].split_off(..columns)?;
        row.sort(heads);
        for (class, join_class) in BY_CLASS.iter().enumerate() {
            let columns = row.columns_of(class);
            if !columns.is_empty() {
                join_class(&mut streams, columns, heads, &mut above, blocks)?;
            }
        }
        for &column in row.columns_of(OTHER) {
            blocks.get_mut(column as usize)?.copy_from_slice(streams[OTHERS].split_off(..16)?);
        }
    }
    Some(())
}

type JoinClass =
    fn(&mut [&[u8]; STREAMS], &[u32], &[u8], &mut [Color], &mut [[u8; 16]]) -> Option<()>;

/// Fills the blocks of one class in one row. As a function of its own it has more registers.
#[inline(never)]
fn join_class<const CLASS: usize>(
    streams: &mut [&[u8]; STREAMS],
    columns: &[u32],
    heads: &[u8],
    above: &mut [Color],
    blocks: &mut [[u8; 16]],
) -> Option<()> {
    let (class, widths) = const { (&CLASSES[CLASS], CLASSES[CLASS].widths()) };
    let (heads, above) = (heads.get(..blocks.len())?, above.get_mut(..blocks.len())?);
    let mut bytes: [&[u8]; FIELDS] = [&[]; FIELDS];
    for field in 0..FIELDS {
        bytes[field] = streams[class.streams[field]].split_off(..columns.len() * widths[field])?;
    }
    let mut last_solid = (0, solid_block(0));
    for (at, &column) in columns.iter().enumerate() {
        let column = column as usize;
        let mut values = [0; FIELDS];
        for field in 0..FIELDS {
            values[field] = value_at(bytes[field], widths[field], at);
        }
        let fields = fields_of(class, heads[column] >> 4, values, &mut above[column]);
        let block = if class.is_solid() {
            // Most solid blocks have the colour of the one before.
            if fields.endpoints[0][0] != last_solid.0 {
                last_solid = (fields.endpoints[0][0], fields.to_block(class));
            }
            last_solid.1
        } else {
            fields.to_block(class)
        };
        blocks[column] = block.to_le_bytes();
    }
    Some(())
}

#[inline(always)]
fn value_at(bytes: &[u8], width: usize, at: usize) -> u64 {
    match width {
        0 => 0,
        1 => bytes[at].into(),
        2 => u16::from_le_bytes(bytes.as_chunks().0[at]).into(),
        4 => u32::from_le_bytes(bytes.as_chunks().0[at]).into(),
        _ => u64::from_le_bytes(bytes.as_chunks().0[at]),
    }
}

/// A block's fields from what the streams hold for it. It moves `prediction` on to the block below.
#[inline(always)]
fn fields_of(class: &Class, flags: u8, values: [u64; FIELDS], prediction: &mut Color) -> Fields {
    let (partition, levels) = (values[PARTITION] as u8, [values[LEVELS], values[LEVELS + 1]]);
    let mut fields = Fields { flags, partition, levels, ..Fields::default() };
    let predictor = Predictor::new(class, &fields);
    for subset in 0..class.subsets {
        let (chroma, alpha) = (values[CHROMA] >> (32 * subset), values[ALPHA] >> (16 * subset));
        // Each channel has its middle in its low byte, and its span in its high byte.
        let rest = if class.is_solid() {
            chroma & 0xff | chroma >> 8 << 32 | alpha << 48
        } else {
            chroma & 0xffff | (chroma >> 16 & 0xffff) << 32 | alpha << 48
        };
        let green = |field: usize| (values[field] >> (8 * subset) & 0xff) * predictor.with_green;
        let middle = (green(GREEN_MIDDLE) + (rest & ALL) + predictor.narrow(*prediction)) & ALL;
        let span = green(GREEN_SPAN) + (rest >> 8 & ALL);
        let low = minus(middle, half(span));
        fields.endpoints[subset] = [low, (low + span) & ALL];
        *prediction = predictor.widen(middle);
    }
    fields
}
