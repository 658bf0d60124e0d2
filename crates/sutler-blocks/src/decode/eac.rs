//! EAC: one channel of 4×4 pixels in eight bytes, as the Khronos Data Format Specification has it.

/// The first four steps of each table. The other four are their complements: −3 goes with 2.
pub(crate) const STEPS: [[i32; 4]; 16] = [
    [-3, -6, -9, -15],
    [-3, -7, -10, -13],
    [-2, -5, -8, -13],
    [-2, -4, -6, -13],
    [-3, -6, -8, -12],
    [-3, -7, -9, -11],
    [-4, -7, -8, -11],
    [-3, -5, -8, -11],
    [-2, -6, -8, -10],
    [-2, -5, -8, -10],
    [-2, -4, -8, -10],
    [-2, -5, -7, -10],
    [-3, -4, -7, -10],
    [-1, -2, -3, -10],
    [-4, -6, -8, -9],
    [-3, -5, -7, -9],
];

/// Decodes R11 from 8 bytes, or RG11 from 16, to values from 0 to 1.
pub fn eac(block: &[u8], tile: &mut [[f32; 4]]) {
    decode_channels(block, tile, |base, offset| {
        (i32::from(base) * 8 + 4 + offset).clamp(0, 2047) as f32 / 2047.0
    });
}

/// Decodes signed R11 from 8 bytes, or signed RG11 from 16, to values from −1 to 1.
pub fn eac_signed(block: &[u8], tile: &mut [[f32; 4]]) {
    decode_channels(block, tile, |base, offset| {
        (i32::from(base.cast_signed().max(-127)) * 8 + offset).clamp(-1023, 1023) as f32 / 1023.0
    });
}

fn decode_channels(block: &[u8], tile: &mut [[f32; 4]], value: impl Fn(u8, i32) -> f32) {
    tile.fill([0.0, 0.0, 0.0, 1.0]);
    for (channel, block) in block.as_chunks().0.iter().enumerate() {
        decode_channel(block, tile, channel, |base, multiplier, step| {
            value(base, step * (multiplier * 8).max(1))
        });
    }
}

/// Decodes the alpha of ETC2 RGBA, and leaves the colour as it is.
pub(super) fn decode_alpha(block: &[u8; 8], tile: &mut [[u8; 4]]) {
    decode_channel(block, tile, 3, |base, multiplier, step| {
        (i32::from(base) + multiplier * step).clamp(0, 255) as u8
    });
}

/// `value` is given the block's base and multiplier, and one step of its table.
fn decode_channel<T: Copy>(
    block: &[u8; 8],
    tile: &mut [[T; 4]],
    channel: usize,
    value: impl Fn(u8, i32, i32) -> T,
) {
    let [a, b, c, d] = STEPS[usize::from(block[1] & 15)];
    let palette =
        [a, b, c, d, !a, !b, !c, !d].map(|step| value(block[0], (block[1] >> 4).into(), step));
    let indices = u64::from_be_bytes(*block);
    for (at, pixel) in tile[..16].iter_mut().enumerate() {
        // Indices run down the columns.
        pixel[channel] = palette[(indices >> (45 - 3 * (at % 4 * 4 + at / 4))) as usize & 7];
    }
}
