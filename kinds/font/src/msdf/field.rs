//! The distances from each texel to a coloured boundary.

use sutler_image::Rect;

use super::boundary::Fill;
use super::colors::Channels;
use super::segment::{Segment, cross, dot, minus};

pub(super) struct Field {
    pub(super) width: usize,
    /// Three channels and then the true distance, in texels, positive inside and within the range.
    pub(super) texels: Vec<[f32; 4]>,
    range: f32,
}

/// The nearest segment so far, for one channel of one texel.
#[derive(Clone, Copy)]
struct Nearest {
    squared: f64,
    /// The signed distance to its whole line, which is what carries a corner's sides past it.
    to_line: f64,
}

impl Field {
    pub(super) fn new(
        boundary: &[(Segment, Channels)],
        fill: &Fill,
        bounds: Rect,
        range: u32,
    ) -> Self {
        let size = [bounds.width as usize, bounds.height as usize];
        // Past half the range a value is clamped, but a sharp corner is felt from further away.
        let (limit, reach) = (f64::from(range) / 2.0, f64::from(range) * 0.75);
        let far = Nearest { squared: reach * reach, to_line: f64::INFINITY };
        let mut nearest = vec![[far; 3]; size[0] * size[1]];
        for &(segment, channels) in boundary {
            measure(segment, channels, reach, size, &mut nearest);
        }
        let texel = |(at, nearest): (usize, &[Nearest; 3])| {
            let center = [(at % size[0]) as f64 + 0.5, (at / size[0]) as f64 + 0.5];
            let sign = if fill.surrounds(center) { 1.0 } else { -1.0 };
            let clamp = |distance: f64| distance.clamp(-limit, limit) as f32;
            let squared = nearest[0].squared.min(nearest[1].squared).min(nearest[2].squared);
            let exact = clamp(sign * squared.sqrt());
            let [red, green, blue] = nearest
                .map(|it| clamp(if it.to_line.is_finite() { it.to_line } else { sign * limit }));
            let is_on_wrong_side = median(red, green, blue) * exact < 0.0;
            if is_on_wrong_side { [exact; 4] } else { [red, green, blue, exact] }
        };
        let texels = nearest.iter().enumerate().map(texel).collect();
        Self { width: size[0], texels, range: range as f32 }
    }

    pub(super) fn encode(&self) -> Vec<u8> {
        let byte = |distance: &f32| ((distance / self.range + 0.5) * 255.0).round() as u8;
        self.texels.as_flattened().iter().map(byte).collect()
    }
}

pub(super) fn median(a: f32, b: f32, c: f32) -> f32 {
    a.min(b).max(a.max(b).min(c))
}

/// Updates the nearest segment of each texel within `reach` of this one.
fn measure(
    segment: Segment,
    channels: Channels,
    reach: f64,
    size: [usize; 2],
    nearest: &mut [[Nearest; 3]],
) {
    let direction = segment.direction();
    let length = dot(segment.vector(), direction);
    let near = |axis: usize| {
        let (min, max) = segment.span(axis);
        (min - reach + 0.5) as usize..((max + reach + 0.5) as usize).min(size[axis])
    };
    let columns = near(0);
    for y in near(1) {
        for x in columns.clone() {
            let center = [x as f64 + 0.5, y as f64 + 0.5];
            let offset = minus(center, segment.from);
            let (along, to_line) = (dot(offset, direction), cross(direction, offset));
            let squared = if along <= 0.0 {
                dot(offset, offset)
            } else if along >= length {
                let beyond = minus(center, segment.to);
                dot(beyond, beyond)
            } else {
                to_line * to_line
            };
            for (channel, best) in nearest[y * size[0] + x].iter_mut().enumerate() {
                // Of two that meet at the nearest point, the one that faces the texel is right.
                let is_better = squared < best.squared
                    || (squared == best.squared && to_line.abs() > best.to_line.abs());
                if is_better && channels >> channel & 1 == 1 {
                    *best = Nearest { squared, to_line };
                }
            }
        }
    }
}
