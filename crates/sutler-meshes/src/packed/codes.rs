//! What each code of a [channel](super::values) means.
//!
//! | Codes | The value |
//! |---|---|
//! | 0 to 2 | Each of the [`PREDICTIONS`], exactly |
//! | 3 | Its twin's |
//! | 4 | A copy, from as far back as the channel's last, or at first from the vertex before |
//! | 5 to 30 | A copy. Code 5 + *n* has a field of *n* bits, and goes back by 2ⁿ and that field. |
//! | 31 to 255 | A prediction plus residuals: for each prediction, each set of lanes and each width |
//!
//! A set of lanes is a number from 1 to 7, with the first lane in its lowest bit. Each lane in it has
//! a field of the width, which is its residual plus half of the field's range.

use crate::bits::ones;

pub(super) const LANE_BITS: u32 = 16;
pub(super) const MAX_LANES: usize = 3;

/// The parallelogram `a + b - across`, then `a`, then `b`.
pub(super) const PREDICTIONS: usize = 3;
pub(super) const TWIN: usize = 3;
pub(super) const REPEAT: usize = 4;
pub(super) const FIRST_COPY: usize = 5;
pub(super) const FIRST_RESIDUAL: usize = FIRST_COPY + 26;

/// The widths for a set of lanes. The sets that are all of a channel's lanes are the most used.
pub(super) const fn widths(lanes: usize) -> &'static [u32] {
    match lanes {
        0b011 | 0b111 => &[2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16],
        _ => &[1, 2, 4, 6, 8, 10, 12, 14, 16],
    }
}

/// Which of a vertex's [`Neighbours`](super::values::Neighbours) a value starts from.
#[derive(Clone, Copy)]
pub(super) enum Base {
    A = 0,
    B = 1,
    Twin = TWIN as isize,
}

/// A code as masks and factors, with which all codes take the same instructions.
#[derive(Clone, Copy)]
#[repr(align(64))]
pub(super) struct Code {
    /// For each lane, the bits of a value that its field becomes.
    pub(super) masks: [u64; MAX_LANES],
    /// The powers of two that move the fields of the second lane and the third to those bits.
    pub(super) shifts: [u64; MAX_LANES - 1],
    /// Half of each field's range.
    pub(super) bias: u64,
    /// The bits of all its fields.
    pub(super) len: u8,
    pub(super) base: Base,
    /// All ones if `b - across` is added.
    pub(super) slope: i8,
    /// Whether the vertex's twin becomes the one that is copied.
    pub(super) is_copy: bool,
    /// All ones unless it has a distance of its own.
    pub(super) kept_distance: u32,
    pub(super) distance_mask: u32,
    pub(super) least_distance: u32,
}

impl Code {
    const fn exact(prediction: usize) -> Self {
        Self {
            masks: [0; _],
            shifts: [0; _],
            bias: 0,
            len: 0,
            base: [Base::A, Base::A, Base::B, Base::Twin][prediction],
            slope: if prediction == 0 { -1 } else { 0 },
            is_copy: false,
            kept_distance: u32::MAX,
            distance_mask: 0,
            least_distance: 0,
        }
    }

    const fn copy(width: u32) -> Self {
        Self {
            len: width as u8,
            is_copy: true,
            kept_distance: 0,
            distance_mask: ones(width) as u32,
            least_distance: 1 << width,
            ..Self::exact(TWIN)
        }
    }

    const fn residual(prediction: usize, lanes: usize, width: u32) -> Self {
        let (mut code, mut lane) = (Self::exact(prediction), 0);
        while lane < MAX_LANES {
            if lanes >> lane & 1 == 1 {
                let start = lane as u32 * LANE_BITS;
                code.masks[lane] = ones(width) << start;
                if lane > 0 {
                    code.shifts[lane - 1] = 1 << (start - code.len as u32);
                }
                code.bias |= 1 << (start + width - 1);
                code.len += width as u8;
            }
            lane += 1;
        }
        code
    }
}

pub(super) static CODES: [Code; 256] = {
    let (mut codes, mut index) = ([Code::exact(0); 256], 0);
    while index <= TWIN {
        codes[index] = Code::exact(index);
        index += 1;
    }
    codes[REPEAT] = Code { is_copy: true, ..codes[TWIN] };
    index = FIRST_COPY;
    while index < FIRST_RESIDUAL {
        codes[index] = Code::copy((index - FIRST_COPY) as u32);
        index += 1;
    }
    let mut group = 0;
    while group < PREDICTIONS * 7 {
        let (prediction, lanes) = (group / 7, group % 7 + 1);
        let mut widths = widths(lanes);
        while let [width, rest @ ..] = widths {
            codes[index] = Code::residual(prediction, lanes, *width);
            (index, widths) = (index + 1, rest);
        }
        group += 1;
    }
    codes
};
