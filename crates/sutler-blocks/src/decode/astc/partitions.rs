//! The pattern that gives each pixel of an ASTC block its partition.

/// Each partition has a sawtooth over the block, and a pixel goes to the highest.
pub(crate) struct Partitions {
    /// The slope across, the slope down and the offset of each.
    waves: [[u32; 3]; 4],
}

impl Partitions {
    pub(crate) fn new(seed: usize, count: usize) -> Self {
        let random = hash((seed + (count - 1) * 1024) as u32);
        let mut shifts = [if seed & 2 == 0 { 5 } else { 4 }, if count == 3 { 6 } else { 5 }];
        if seed & 1 == 0 {
            shifts.reverse();
        }
        let mut waves = [[0; 3]; 4];
        for (at, wave) in waves[..count].iter_mut().enumerate() {
            let slope = |axis: usize| (random >> (8 * at + 4 * axis) & 15).pow(2) >> shifts[axis];
            *wave = [slope(0), slope(1), random >> (14 - 4 * at)];
        }
        Self { waves }
    }

    pub(crate) fn assign(&self, [width, height]: [usize; 2], pixels: &mut [u8]) {
        let scale = if width * height < 31 { 2 } else { 1 };
        for (y, line) in (0..).zip(pixels.chunks_exact_mut(width).take(height)) {
            for (x, pixel) in (0..).zip(line) {
                let [a, b, c, d] = self
                    .waves
                    .map(|[across, down, offset]| ((across * x + down * y) * scale + offset) & 63);
                // The low bits name the partition, and give a tie to the first.
                *pixel = !(a << 2 | 3).max(b << 2 | 2).max(c << 2 | 1).max(d << 2) as u8 & 3;
            }
        }
    }
}

fn hash(mut value: u32) -> u32 {
    value ^= value >> 15;
    value = value.wrapping_mul(0xeede_0891);
    value ^= value >> 5;
    value = value.wrapping_add(value << 16);
    value ^= value >> 7;
    value ^= value >> 3;
    value ^= value << 6;
    value ^ value >> 17
}
