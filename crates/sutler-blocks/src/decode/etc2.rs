//! ETC2 colour: 4×4 pixels in eight bytes, as the Khronos Data Format Specification has it.

use super::eac::decode_alpha;

/// The small and the large step of each table of the individual and differential modes.
pub(crate) const STEPS: [[i32; 2]; 8] =
    [[2, 8], [5, 17], [9, 29], [13, 42], [18, 60], [24, 80], [33, 106], [47, 183]];
/// Those of the T and H modes.
pub(crate) const DISTANCES: [i32; 8] = [3, 6, 11, 16, 23, 32, 41, 64];

type Color = [i32; 3];
type Palette = [[u8; 4]; 4];

/// Decodes ETC2 RGB, of which ETC1 is a part.
pub fn etc2_rgb(block: &[u8], tile: &mut [[u8; 4]]) {
    let block = Block::new(block);
    if block.bits(33, 1) == 1 {
        block.decode_differential(true, tile);
    } else {
        let colors = [[60, 52, 44], [56, 48, 40]].map(|at| block.color(at, 4));
        block.decode_halves(colors, true, tile);
    }
}

/// Decodes ETC2 RGB with one bit of alpha. Transparent pixels are black.
pub fn etc2_rgb_a1(block: &[u8], tile: &mut [[u8; 4]]) {
    let block = Block::new(block);
    block.decode_differential(block.bits(33, 1) == 1, tile);
}

/// Decodes ETC2 RGBA.
pub fn etc2_rgba(block: &[u8], tile: &mut [[u8; 4]]) {
    let (alpha, color) = block.split_first_chunk().expect("the block has 16 bytes");
    etc2_rgb(color, tile);
    decode_alpha(alpha, tile);
}

#[derive(Clone, Copy)]
struct Block(u64);

impl Block {
    fn new(bytes: &[u8]) -> Self {
        Self(u64::from_be_bytes(bytes.try_into().expect("the block has 8 bytes")))
    }

    fn bits(self, lowest: u32, count: u32) -> i32 {
        (self.0 >> lowest) as i32 & ((1 << count) - 1)
    }

    fn color(self, lowest: [u32; 3], count: u32) -> Color {
        lowest.map(|lowest| widen(self.bits(lowest, count), count))
    }

    /// A second colour that is out of range selects one of the modes that ETC1 lacks.
    fn decode_differential(self, is_opaque: bool, tile: &mut [[u8; 4]]) {
        let second = [56, 48, 40].map(|at| self.bits(at + 3, 5) + (self.bits(at, 3) ^ 4) - 4);
        match second.iter().position(|value| !(0..32).contains(value)) {
            Some(0) => self.paint([self.t_palette(); 2], is_opaque, tile),
            Some(1) => self.paint([self.h_palette(); 2], is_opaque, tile),
            Some(_) => self.decode_planar(tile),
            None => {
                let colors = [self.color([59, 51, 43], 5), second.map(|value| widen(value, 5))];
                self.decode_halves(colors, is_opaque, tile);
            }
        }
    }

    fn decode_halves(self, [first, second]: [Color; 2], is_opaque: bool, tile: &mut [[u8; 4]]) {
        let palettes = [(first, 37), (second, 34)].map(|(color, table_at)| {
            let [small, large] = STEPS[self.bits(table_at, 3) as usize];
            let small = if is_opaque { small } else { 0 };
            [small, large, -small, -large].map(|step| shifted(color, step))
        });
        self.paint(palettes, is_opaque, tile);
    }

    fn t_palette(self) -> Palette {
        let red = self.bits(59, 2) << 2 | self.bits(56, 2);
        let first = [red, self.bits(52, 4), self.bits(48, 4)].map(|value| widen(value, 4));
        let second = self.color([44, 40, 36], 4);
        let distance = DISTANCES[(self.bits(34, 2) << 1 | self.bits(32, 1)) as usize];
        [(first, 0), (second, distance), (second, 0), (second, -distance)]
            .map(|(color, step)| shifted(color, step))
    }

    fn h_palette(self) -> Palette {
        let green = self.bits(56, 3) << 1 | self.bits(52, 1);
        let blue = self.bits(51, 1) << 3 | self.bits(47, 3);
        let first = [self.bits(59, 4), green, blue].map(|value| widen(value, 4));
        let second = self.color([43, 39, 35], 4);
        // The order of the colours holds the lowest bit.
        let index = self.bits(34, 1) << 2 | self.bits(32, 1) << 1 | i32::from(first >= second);
        let distance = DISTANCES[index as usize];
        [(first, distance), (first, -distance), (second, distance), (second, -distance)]
            .map(|(color, step)| shifted(color, step))
    }

    fn decode_planar(self, tile: &mut [[u8; 4]]) {
        let origin = [
            self.bits(57, 6),
            self.bits(56, 1) << 6 | self.bits(49, 6),
            self.bits(48, 1) << 5 | self.bits(43, 2) << 3 | self.bits(39, 3),
        ];
        let right = [self.bits(34, 5) << 1 | self.bits(32, 1), self.bits(25, 7), self.bits(19, 6)];
        let below = [self.bits(13, 6), self.bits(6, 7), self.bits(0, 6)];
        let [origin, right, below] =
            [origin, right, below].map(|[r, g, b]| [widen(r, 6), widen(g, 7), widen(b, 6)]);
        for (at, pixel) in (0..).zip(&mut tile[..16]) {
            let color = std::array::from_fn(|i| {
                let slope = at % 4 * (right[i] - origin[i]) + at / 4 * (below[i] - origin[i]);
                origin[i] + ((slope + 2) >> 2)
            });
            *pixel = shifted(color, 0);
        }
    }

    /// Gives each pixel its colour from the palette of its half of the block.
    fn paint(self, mut palettes: [Palette; 2], is_opaque: bool, tile: &mut [[u8; 4]]) {
        if !is_opaque {
            [palettes[0][2], palettes[1][2]] = [[0; 4]; 2];
        }
        let is_flipped = self.bits(32, 1) == 1;
        for (at, pixel) in (0..).zip(&mut tile[..16]) {
            let (x, y) = (at % 4, at / 4);
            let index = self.bits(16 + x * 4 + y, 1) << 1 | self.bits(x * 4 + y, 1);
            *pixel = palettes[if is_flipped { y / 2 } else { x / 2 } as usize][index as usize];
        }
    }
}

/// To eight bits, by repeating the highest.
#[inline]
pub(crate) fn widen(value: i32, bits: u32) -> i32 {
    value << (8 - bits) | value >> (2 * bits - 8)
}

fn shifted(color: Color, step: i32) -> [u8; 4] {
    let [red, green, blue] = color.map(|value| (value + step).clamp(0, 255) as u8);
    [red, green, blue, 255]
}
