//! Leaves out the keys of one channel that their neighbours stand in for.

use glam::Vec4;
use sutler_core::{Pool, Result};
use sutler_meshes::curves::{snap, snap_rotation};

use crate::scene::{Interpolation, Keys, Span};

/// Keeps a rotation's numbers near enough to unit length where none of them is derived.
const MAX_CUBIC_ROTATION_STEP: f32 = 1.0 / 2048.0;

/// Keys whose numbers each stay within `tolerance` of the source's. The last time is kept, and with
/// it the clip's duration.
pub(super) fn thin(source: &Keys, is_rotation: bool, tolerance: f32, pool: &Pool) -> Result<Keys> {
    let snapped = snapped(source, is_rotation, tolerance, pool)?;
    let [expected, actual] = [(); 2].map(|()| vec![0.0; source.width()]);
    let mut check = Check { source, snapped: &snapped, is_rotation, tolerance, expected, actual };
    let last = source.times.len() - 1;
    let mut kept = vec![last];
    if !check.holds([last, last], 0..last) {
        kept = vec![0];
        while let Some(&from) = kept.last().filter(|&&from| from < last) {
            kept.push(farthest(from, last, |to| check.holds([from, to], from..to)));
        }
    }
    let stride = source.values.len() / source.times.len();
    let times = Vec::from_iter(kept.iter().map(|&key| source.times[key]));
    let values = kept.iter().flat_map(|&key| &snapped.values[key * stride..][..stride]);
    Keys::new(None, source.interpolation, &times, &Vec::from_iter(values.copied()), pool)
}

fn snapped(source: &Keys, is_rotation: bool, tolerance: f32, pool: &Pool) -> Result<Keys> {
    let mut values = source.values.to_vec();
    if source.interpolation == Interpolation::Cubic {
        // An error in a slope grows with the time to the next key.
        let spans = source.times.windows(2).map(|pair| pair[1] - pair[0]);
        let step = tolerance / (1.0 + spans.fold(0.0, f32::max) / 4.0);
        let step = if is_rotation { step.min(MAX_CUBIC_ROTATION_STEP) } else { step };
        values = values.into_iter().map(|value| snap(value, step)).collect();
    } else if is_rotation {
        let mut last = Vec4::W;
        for key in values.as_chunks_mut().0 {
            // Both signs are one rotation, and the nearer to the last key is the cheaper to store.
            let unit = Vec4::from(*key).normalize_or(Vec4::W);
            last = if unit.dot(last) < 0.0 { -unit } else { unit };
            *key = snap_rotation(last.into(), tolerance);
        }
    } else {
        values = values.into_iter().map(|value| snap(value, tolerance)).collect();
    }
    Keys::new(None, source.interpolation, &source.times, &values, pool)
}

/// A key after `from` that `reaches` accepts, or else the next. It doubles its stride and then
/// halves it, so that a long straight stretch does not take quadratic time.
fn farthest(from: usize, last: usize, mut reaches: impl FnMut(usize) -> bool) -> usize {
    let (mut best, mut stride, mut is_growing) = (from + 1, 1, true);
    while stride > 0 {
        let is_reached = best + stride <= last && reaches(best + stride);
        best += if is_reached { stride } else { 0 };
        is_growing &= is_reached;
        stride = if is_growing { stride * 2 } else { stride / 2 };
    }
    best
}

/// Compares the blend of two snapped keys with the source.
struct Check<'a> {
    source: &'a Keys,
    snapped: &'a Keys,
    is_rotation: bool,
    tolerance: f32,
    expected: Vec<f32>,
    actual: Vec<f32>,
}

impl Check<'_> {
    /// Whether the keys `pair` stand in for the source's spans that start at the keys `spans`.
    fn holds(&mut self, pair: [usize; 2], spans: std::ops::Range<usize>) -> bool {
        // Two straight lines are farthest apart at an end, and a step keeps its first value.
        let parts: &[f32] = match self.source.interpolation {
            Interpolation::Cubic => &[0.0, 0.2, 0.4, 0.6, 0.8],
            _ => &[0.0],
        };
        let source = self.source;
        spans.into_iter().all(|key| {
            parts.iter().all(|part| {
                let seconds =
                    source.times[key] + (source.times[key + 1] - source.times[key]) * part;
                let expected = source.span_between([key, key + 1], seconds);
                self.is_near(&expected, &self.snapped.span_between(pair, seconds))
            })
        })
    }

    fn is_near(&mut self, expected: &Span<'_>, actual: &Span<'_>) -> bool {
        if self.is_rotation {
            let expected = Vec4::from(self.source.rotation(expected));
            let actual = Vec4::from(self.snapped.rotation(actual));
            return expected.distance(actual).min(expected.distance(-actual)) <= self.tolerance;
        }
        self.source.blend(expected, &mut self.expected);
        self.snapped.blend(actual, &mut self.actual);
        self.expected.iter().zip(&self.actual).all(|(a, b)| (a - b).abs() <= self.tolerance)
    }
}
