//! The box filter: a pixel is the average of exactly the area that it covers in the level above.
//!
//! Along an odd side that area includes parts of three pixels, so nothing is dropped and the image
//! does not shift.

use std::array;

use super::{Rows, Texel, half};

/// Halves a level of this width and height with a box filter.
pub fn halve_box(rows: &mut dyn Rows, [width, height]: [usize; 2]) {
    let (mut texels, mut sums) = (vec![[0.0; 4]; width], vec![[0.0; 4]; half(width)]);
    let odd_columns = if width.is_multiple_of(2) { 0 } else { width / 2 };
    let odd_parts: Vec<_> = (0..odd_columns).map(|x| odd_shares(x, width)).collect();
    let mut loaded = None;
    for y in 0..half(height) {
        sums.fill([0.0; 4]);
        for (source_y, share) in footprint(y, height) {
            // With an odd height, one row's last source is the next row's first.
            if loaded.replace(source_y) != Some(source_y) {
                rows.read(source_y, &mut texels);
            }
            add_halved(&texels, &odd_parts, share, &mut sums);
        }
        rows.write(y, &mut sums);
    }
}

/// Halves a row and adds `share` of it to `sums`. `odd_parts` has each sum's [`odd_shares`].
fn add_halved(texels: &[Texel], odd_parts: &[[f32; 3]], share: f32, sums: &mut [Texel]) {
    if let (pairs, []) = texels.as_chunks() {
        for (sum, [left, right]) in sums.iter_mut().zip(pairs) {
            *sum = array::from_fn(|i| sum[i] + left[i] * (share * 0.5) + right[i] * (share * 0.5));
        }
        return;
    }
    if let [only] = texels {
        sums[0] = array::from_fn(|i| sums[0][i] + only[i] * share);
        return;
    }
    for ((sum, three), parts) in sums.iter_mut().zip(texels.windows(3).step_by(2)).zip(odd_parts) {
        let [a, b, c] = [parts[0] * share, parts[1] * share, parts[2] * share];
        *sum = array::from_fn(|i| sum[i] + three[0][i] * a + three[1][i] * b + three[2][i] * c);
    }
}

/// The shares of the three pixels that pixel `index` covers along an odd side of `len`.
#[inline]
fn odd_shares(index: usize, len: usize) -> [f32; 3] {
    [len / 2 - index, len / 2, index + 1].map(|part| part as f32 / len as f32)
}

/// The pixels that pixel `index` covers when a side of `len` is halved, and the share of each.
#[inline]
pub fn footprint(index: usize, len: usize) -> impl Iterator<Item = (usize, f32)> {
    let (count, shares) = match len {
        1 => (1, [1.0; 3]),
        _ if len.is_multiple_of(2) => (2, [0.5; 3]),
        _ => (3, odd_shares(index, len)),
    };
    (index * 2..).zip(shares).take(count)
}
