//! What the layout's bytes cost.

use crate::bc7::class::*;
use crate::bc7::split::head;
use crate::rate::ByteModel;

/// A model of each stream.
pub(super) struct Costs(Vec<ByteModel>);

impl Costs {
    pub(super) fn new() -> Self {
        let model = |stream: usize| {
            let user = CLASSES.iter().find_map(|class| {
                Some((class, class.streams.iter().position(|&it| it == stream)?))
            });
            ByteModel::new(|byte| {
                user.map_or(head_prior(byte), |(class, field)| prior(class, field, byte))
            })
        };
        Self((0..STREAMS).map(model).collect())
    }

    /// The bits of each byte that starts a block.
    #[inline(always)]
    pub(super) fn of_heads(&self) -> &[f32; 256] {
        self.0[HEADS].table()
    }

    /// The bits of each byte in a field.
    #[inline(always)]
    pub(super) fn of(&self, class: &Class, field: usize) -> &[f32; 256] {
        self.0[class.streams[field]].table()
    }

    /// Counts the bytes of a block that was chosen.
    pub(super) fn learn(&mut self, class: usize, flags: u8, values: [u64; FIELDS]) {
        self.0[HEADS].add(head(class, flags));
        let class = &CLASSES[class];
        for ((value, width), stream) in values.into_iter().zip(class.widths()).zip(class.streams) {
            for &byte in &value.to_le_bytes()[..width] {
                self.0[stream].add(byte);
            }
        }
    }
}

fn head_prior(byte: u8) -> f32 {
    let is_possible = CLASSES.get(usize::from(byte % 16)).is_some_and(|class| {
        let flag_bits =
            if class.has_two_planes() { 2 } else { class.p_bits * class.subsets as u32 };
        u32::from(byte >> 4) < 1 << flag_bits
    });
    if is_possible { 1.0 } else { 0.001 }
}

/// How likely a byte is before any have been seen. It leans towards small and even differences and
/// towards like levels, so that the encoder settles on few bytes.
fn prior(class: &Class, field: usize, byte: u8) -> f32 {
    let size = f32::from((byte as i8).unsigned_abs());
    let falling = |scale: f32| scale * scale / ((scale + size) * (scale + size));
    let roundness = 1.0 + byte.trailing_zeros().min(2) as f32;
    match field {
        PARTITION if byte < 64 => 1.0,
        PARTITION => 0.001,
        GREEN_MIDDLE => falling(4.0),
        GREEN_SPAN if byte < 128 => falling(8.0) * roundness,
        GREEN_SPAN => falling(0.5),
        CHROMA | ALPHA => falling(0.7) * roundness,
        _ => {
            let bits = class.level_bits[field - LEVELS];
            if bits == 3 && byte & 0x88 != 0 {
                return 0.001;
            }
            let stride = bits.next_power_of_two();
            let level = |at: u32| byte >> (at * stride) & ((1 << bits) - 1);
            let steps = (1..8 / stride).map(|at| f32::from(level(at).abs_diff(level(at - 1))));
            steps.map(|step| 1.0 / (1.0 + 2.0 * step / f32::from(1_u8 << bits))).product()
        }
    }
}
