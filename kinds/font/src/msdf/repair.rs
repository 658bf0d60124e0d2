//! Error correction: removes the artifacts that filtering makes where the channels of unrelated edges meet.
//!
//! The space between each four texels is drawn as a shader would, and compared with the rasterised
//! glyph. Where the true distance would draw it clearly better, those texels take that instead.

use super::field::{Field, median};

/// The samples to a texel's side.
pub(super) const ZOOM: usize = 4;
/// How much better the true distance must be, in wholly wrong samples.
const MARGIN: f32 = 0.4;

/// `coverage` is the glyph at `ZOOM` times the size of the field.
pub(super) fn repair(field: &mut Field, coverage: &[u8]) {
    let width = field.width;
    // A repair changes the cells around it, so those are looked at again.
    for _ in 0..3 {
        let mut is_clean = true;
        for y in 0..field.texels.len() / width - 1 {
            for x in 0..width - 1 {
                let at = y * width + x;
                let corners = [at, at + 1, at + width, at + width + 1];
                let cell = corners.map(|at| field.texels[at]);
                let samples =
                    &coverage[(y * ZOOM + ZOOM / 2) * width * ZOOM + x * ZOOM + ZOOM / 2..];
                if !is_plain(&cell) && gain(&cell, samples, width * ZOOM) > MARGIN {
                    for at in corners {
                        field.texels[at] = [field.texels[at][3]; 4];
                    }
                    is_clean = false;
                }
            }
        }
        if is_clean {
            return;
        }
    }
}

/// Whether two channels agree with the true distance, or with its side, throughout the cell.
fn is_plain(cell: &[[f32; 4]; 4]) -> bool {
    let side = cell[0][3].signum();
    let agrees = |&channel: &usize| {
        cell.iter().all(|texel| (texel[channel] - texel[3]).abs() < 0.02)
            || cell.iter().all(|texel| texel[channel] * side > 0.25 && texel[3] * side > 0.25)
    };
    (0..3).filter(agrees).count() >= 2
}

/// How much less wrong the true distance is than the median.
fn gain([a, b, c, d]: &[[f32; 4]; 4], samples: &[u8], stride: usize) -> f32 {
    let mut gain = 0.0;
    for y in 0..ZOOM {
        for x in 0..ZOOM {
            let [across, down] = [x, y].map(|at| (at as f32 + 0.5) / ZOOM as f32);
            let [red, green, blue, exact] = [0, 1, 2, 3].map(|at| {
                let (top, bottom) =
                    (a[at] + (b[at] - a[at]) * across, c[at] + (d[at] - c[at]) * across);
                top + (bottom - top) * down
            });
            let truth = f32::from(samples[y * stride + x]) / 255.0;
            let error =
                |distance: f32| ((distance * ZOOM as f32 + 0.5).clamp(0.0, 1.0) - truth).abs();
            gain += error(median(red, green, blue)) - error(exact);
        }
    }
    gain
}
