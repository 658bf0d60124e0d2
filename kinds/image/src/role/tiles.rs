//! Recognises sorts of image from a sample of small tiles.
//!
//! Each test would rather miss an image than claim a wrong one, as a miss is cooked as colour.

use std::collections::HashSet;

use crate::channels::{is_normal, vector_of};

/// The width and height of a tile. It is no power of two, so that tiles cross the edges of enlarged
/// pixel art.
pub(super) const SIDE: usize = 12;
/// A pixel with less alpha than this is clear, and one with no less than [`SOLID`] is solid.
const CLEAR: u8 = 16;
const SOLID: u8 = 240;
/// Neighbours that differ by this much have a hard edge between them.
const HARD: u8 = 12;

type Pixel = [u8; 4];

/// Tiles of RGBA8, one below another.
#[derive(Clone, Copy)]
pub(super) struct Tiles<'a>(pub(super) &'a [Pixel]);

impl<'a> Tiles<'a> {
    /// Whether at most one of red, green and blue changes in any tile.
    pub(super) fn varies_in_one_channel(self) -> bool {
        let varies = |c: &usize| {
            self.neighbours().any(|it| it[1..].iter().any(|other| other[*c] != it[0][*c]))
        };
        (0..3).filter(varies).count() <= 1
    }

    /// Whether its pixels are directions that vary about the one that points out of the surface.
    pub(super) fn is_normal_map(self) -> bool {
        // A baked map is often black between its islands.
        let used = self.0.iter().filter(|pixel| pixel[..3].iter().any(|&value| value > 8));
        let vectors = Vec::from_iter(used.copied().map(vector_of));
        if vectors.len() < self.0.len() / 8 {
            return false;
        }
        let mean = |of: &dyn Fn([f32; 3]) -> f32| {
            vectors.iter().map(|&vector| of(vector)).sum::<f32>() / vectors.len() as f32
        };
        let (mean_x, mean_y) = (mean(&|[x, _, _]| x), mean(&|[_, y, _]| y));
        let lean = mean_x.abs().max(mean_y.abs());
        if lean > 0.3 {
            return false;
        }
        let share_of_unit_length = |tolerance: f32| {
            mean(&|vector| f32::from(is_normal(vector, 1.0 - tolerance..1.0 + tolerance)))
        };
        let variance_x = mean(&|[x, _, _]| (x - mean_x) * (x - mean_x));
        let variance_y = mean(&|[_, y, _]| (y - mean_y) * (y - mean_y));
        let covariance = mean(&|[x, y, _]| (x - mean_x) * (y - mean_y));
        // A flat lavender is no evidence. Nor is one that is shaded, whose red follows its green.
        let variance = variance_x + variance_y;
        let is_shaded = covariance > 0.75 * (variance_x * variance_y).sqrt();
        let is_exact = share_of_unit_length(0.03) > 0.9 && variance > lean * lean;
        // Maps that were painted, blended or resized have other lengths.
        let is_rough = lean < 0.13 && !is_shaded && share_of_unit_length(0.25) > 0.6;
        variance > 1e-5 && (is_exact || is_rough)
    }

    /// Whether it is clear in places and solid in others, with quick changes between them.
    pub(super) fn is_cutout(self) -> bool {
        let (mut clear, mut solid, mut hazy, mut visible) = (0, 0, 0, 0);
        for [alpha, right, below] in self.neighbours().map(|pixels| pixels.map(|it| it[3])) {
            let is_smooth = alpha.abs_diff(right).max(alpha.abs_diff(below)) < 16;
            clear += u32::from(alpha < CLEAR);
            visible += u32::from(alpha >= CLEAR);
            solid += u32::from(alpha >= SOLID);
            hazy += u32::from((CLEAR..SOLID).contains(&alpha) && is_smooth);
        }
        clear * 50 > visible && solid * 8 > visible && hazy * 4 < visible
    }

    /// Whether its shapes are only a few pixels wide and have little detail inside, as blades of
    /// grass do and sprites do not.
    pub(super) fn has_thin_shapes(self) -> bool {
        let is_drawn = |pixel: Pixel| pixel[3] >= 128;
        let (mut drawn, mut outline, mut detail) = (0, 0, 0);
        for [own, right, below] in self.neighbours() {
            drawn += u32::from(is_drawn(own));
            for other in [right, below] {
                outline += u32::from(is_drawn(own) != is_drawn(other));
                detail +=
                    u32::from(is_drawn(own) && is_drawn(other) && contrast(own, other) >= HARD);
            }
        }
        outline * 5 > drawn * 2 && outline > 2 * detail
    }

    /// Whether each tile has few colours, with hard edges between them. A sheet of many sprites can
    /// have thousands in all. In a large image it takes many edges, as a few are stars or a mask.
    pub(super) fn is_pixel_art(self, is_large: bool) -> bool {
        const MAX_FLAT_PER_EDGE: usize = 40;
        let shown = |pixel: Pixel| if pixel[3] == 0 { [0; 4] } else { pixel };
        let (mut flat, mut soft, mut hard) = (0, 0, 0);
        for [own, right, below] in self.neighbours().map(|pixels| pixels.map(shown)) {
            for other in [right, below] {
                match contrast(own, other) {
                    0 => flat += 1,
                    1..HARD => soft += 1,
                    HARD.. => hard += 1,
                }
            }
        }
        let further_colors = |tile: &[Pixel]| {
            tile.iter().map(|&pixel| shown(pixel)).collect::<HashSet<_>>().len() - 1
        };
        // Antialiasing and noise have a new shade at most edges, while a palette's colours recur.
        let edges_per_color = if flat * 3 > hard { 3 } else { 12 };
        hard > 3 * soft
            && !(is_large && flat > MAX_FLAT_PER_EDGE * hard)
            && hard
                > edges_per_color * self.0.chunks(SIDE * SIDE).map(further_colors).sum::<usize>()
    }

    /// Whether it is a signed distance field: it has one slope in every direction, wherever it is
    /// not clamped. The distance is its alpha or, if that is solid, the median of its colours.
    pub(super) fn is_distance_field(self, is_opaque: bool) -> bool {
        let distance = |[r, g, b, alpha]: Pixel| {
            i32::from(if is_opaque { r.min(g).max(r.max(g).min(b)) } else { alpha })
        };
        let (mut slopes, mut quadrants, mut inside) = (Vec::new(), [0; 4], 0);
        for values in self.neighbours().map(|pixels| pixels.map(distance)) {
            if values.iter().all(|value| (8..248).contains(value)) {
                let (across, down) = (values[1] - values[0], values[2] - values[0]);
                slopes.push(across * across + down * down);
                quadrants[usize::from(across > 0) * 2 + usize::from(down > 0)] += 1;
                inside += usize::from(values[0] >= 128);
            }
        }
        let count = slopes.len();
        if count < self.0.len() / 50 {
            return false;
        }
        // These are the slopes' squares.
        let median = *slopes.select_nth_unstable(count / 2).1;
        let even = slopes.iter().filter(|&&slope| slope * 3 > median * 2 && slope * 2 < median * 3);
        (9..=64 * 64).contains(&median)
            && even.count() * 10 > count * 7
            && quadrants.iter().all(|&own| own * 25 > count)
            && inside.min(count - inside) * 25 > count
    }

    /// Each pixel with the one to its right and the one below it, where its tile has those.
    fn neighbours(self) -> impl Iterator<Item = [Pixel; 3]> + use<'a> {
        self.0.chunks_exact(SIDE * SIDE).flat_map(|tile| {
            let places = (0..SIDE * (SIDE - 1)).filter(|at| at % SIDE < SIDE - 1);
            places.map(|at| [tile[at], tile[at + 1], tile[at + SIDE]])
        })
    }
}

/// The largest difference in any channel.
fn contrast(a: Pixel, b: Pixel) -> u8 {
    (0..4).fold(0, |most, i| most.max(a[i].abs_diff(b[i])))
}
