//! The two colours of an ASTC partition, and the colours between them.

use std::array;

use super::ERROR_COLOR;

/// Red, green, blue and alpha in 16 bits each, from the lowest, so that one product scales them all.
type Lanes = u64;
const EACH_LANE: Lanes = 0x0001_0001_0001_0001;

type Color = [i32; 4];

#[derive(Clone, Copy, Default)]
pub(super) struct Endpoints([Lanes; 2]);

/// How many colour values an endpoint mode reads.
pub(super) fn value_count(mode: usize) -> usize {
    mode / 4 * 2 + 2
}

impl Endpoints {
    pub(super) fn new(mode: usize, values: &[u8]) -> Self {
        // Values come in pairs. A mode without alpha lacks the last pair, and is opaque.
        let value = |at: usize| values.get(at).map_or(255, |&value| i32::from(value));
        let [first, second]: [Color; 2] =
            [0, 1].map(|end| array::from_fn(|at| value(2 * at + end)));
        let grey = |[luminance, alpha, ..]: Color| [luminance, luminance, luminance, alpha];
        let colors = match mode {
            0 | 4 => [first, second].map(grey),
            1 => {
                let low = first[0] >> 2 | second[0] & 0xc0;
                [low, low + (second[0] & 0x3f)].map(|luminance| grey([luminance, 255, 0, 0]))
            }
            5 => base_and_sum(first, second).map(grey),
            6 | 10 => {
                let [red, green, blue] = [0, 1, 2].map(|at| (value(at) * value(3)) >> 8);
                [[red, green, blue, value(4)], [value(0), value(1), value(2), value(5)]]
            }
            8 | 12 => in_order([first, second]),
            9 => in_order(base_and_sum(first, second)).map(|[r, g, b, _]| [r, g, b, 255]),
            13 => in_order(base_and_sum(first, second)),
            _ => [ERROR_COLOR.map(i32::from); 2],
        };
        Self(colors.map(|color| {
            color.iter().rfold(0, |lanes, &value| lanes << 16 | value.clamp(0, 255) as Lanes)
        }))
    }

    /// The colour at `weight` of 64, with each channel in the low byte of its lane.
    pub(super) fn mix(self, weight: u8) -> Lanes {
        let sum = self.0[0] * Lanes::from(64 - weight) + self.0[1] * Lanes::from(weight);
        // This is (257 × sum + 32) >> 14, which would not fit in a lane.
        let carry = (sum + 32 * EACH_LANE) >> 8 & (0xff * EACH_LANE);
        (sum + carry) >> 6 & (0xff * EACH_LANE)
    }
}

pub(super) fn to_bytes(lanes: Lanes) -> [u8; 4] {
    let pairs = lanes | lanes >> 8;
    (pairs as u32 & 0xffff | (pairs >> 16) as u32 & 0xffff_0000).to_le_bytes()
}

/// The second value of each pair has the first one's highest bit, and a signed offset from it.
fn base_and_sum(first: Color, second: Color) -> [Color; 2] {
    let base: Color = array::from_fn(|at| first[at] >> 1 | second[at] & 0x80);
    [base, array::from_fn(|at| base[at] + (second[at] >> 1 & 0x3f ^ 0x20) - 0x20)]
}

/// Colours that are stored with the brighter first have had their red and green moved away from
/// blue, for more precision near grey.
fn in_order([first, second]: [Color; 2]) -> [Color; 2] {
    if second[..3].iter().sum::<i32>() >= first[..3].iter().sum() {
        return [first, second];
    }
    [second, first]
        .map(|[red, green, blue, alpha]| [(red + blue) >> 1, (green + blue) >> 1, blue, alpha])
}
