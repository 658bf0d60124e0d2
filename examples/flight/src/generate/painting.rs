//! Paints a tile's texture as it looks from above, with the sun's light in it. Colours are sRGB.

use glam::{Vec2, Vec3, Vec3Swizzles, vec3};

use super::landscape::{Landscape, TILE_SIDE, Tree};
use super::noise::{fractal, ramp, random, smooth, voronoi};

/// As in `land.wgsl`.
const TO_SUN: Vec3 = vec3(0.62, 0.62, 0.48);
const CROPS: [Vec3; 5] = [
    vec3(0.80, 0.70, 0.34),
    vec3(0.40, 0.56, 0.22),
    vec3(0.53, 0.41, 0.27),
    vec3(0.60, 0.66, 0.27),
    vec3(0.32, 0.49, 0.22),
];

/// Rows of RGBA8, for a square of `side` pixels.
pub(super) fn paint(landscape: &Landscape, corner: Vec2, trees: &[Tree], side: usize) -> Vec<u8> {
    let step = TILE_SIDE / side as f32;
    let point = |x: usize, y: usize| corner + (Vec2::new(x as f32, y as f32) + 0.5) * step;
    let row = |y: usize| Vec::from_iter((0..=side).map(|x| landscape.height(point(x, y))));
    let heights = Vec::from_iter((0..=side).map(row));
    let mut colors = Vec::from_iter((0..side * side).map(|index| {
        let (x, y) = (index % side, index / side);
        let height = heights[y][x];
        let normal = vec3(height - heights[y][x + 1], step, height - heights[y + 1][x]).normalize();
        if height < 0.0 {
            water(point(x, y), -height)
        } else {
            ground(landscape, point(x, y), height, normal) * light(normal)
        }
    }));
    let mut disc = |centre: Vec2, radius: f32, paint: &dyn Fn(Vec2, Vec3) -> Vec3| {
        let [low, high] = [-radius, radius].map(|by| ((centre + by - corner) / step).as_uvec2());
        for y in low.y as usize..side.min(high.y as usize + 1) {
            for x in low.x as usize..side.min(high.x as usize + 1) {
                let (color, point) = (&mut colors[y * side + x], point(x, y));
                let cover = ramp(radius, radius * 0.8, point.distance(centre));
                *color = color.lerp(paint(point, *color), cover);
            }
        }
    };
    for Tree { foot, radius } in trees {
        disc(foot.xz() - TO_SUN.xz() * radius * 1.5, radius * 1.2, &|_, color| color * 0.68);
    }
    // A tree's mesh takes its colour from the ground beneath it.
    for Tree { foot, radius } in trees {
        let needles = vec3(0.14, 0.32, 0.19).lerp(vec3(0.33, 0.46, 0.19), smooth(foot.xz()));
        disc(foot.xz(), radius * 1.2, &|point, _| needles * (0.8 + 0.4 * smooth(point * 1.7)));
    }
    let rgba = |color: Vec3| (color.extend(1.0) * 255.0).to_array().map(|value| value as u8);
    colors.into_iter().flat_map(rgba).collect()
}

fn light(normal: Vec3) -> Vec3 {
    let sun = (normal.dot(TO_SUN) / TO_SUN.y).max(0.0);
    vec3(0.42, 0.47, 0.58) + vec3(0.58, 0.53, 0.42) * sun.min(1.2)
}

fn water(point: Vec2, depth: f32) -> Vec3 {
    let ripples = ramp(0.6, 0.9, fractal(point * Vec2::new(0.3, 0.8), 2)) * 0.07;
    let color = vec3(0.42, 0.66, 0.64).lerp(vec3(0.13, 0.36, 0.53), ramp(0.0, 5.0, depth));
    color.lerp(Vec3::splat(0.88), ramp(0.25, 0.0, depth)) + ripples
}

fn ground(landscape: &Landscape, point: Vec2, height: f32, normal: Vec3) -> Vec3 {
    let (patches, grain) = (fractal(point / 23.0, 3), fractal(point / 1.1, 2));
    let forest = landscape.forest(point, height);
    let mut color = vec3(0.33, 0.50, 0.22).lerp(vec3(0.56, 0.60, 0.29), patches);
    if (2.5..34.0).contains(&height) {
        color = color.lerp(field(point), ramp(2.5, 2.9, height) * ramp(34.0, 28.0, height));
    }
    color = color.lerp(vec3(0.25, 0.38, 0.19), forest);
    color = color.lerp(vec3(0.80, 0.75, 0.58), ramp(1.6, 0.9, height + grain - 0.5));

    let altitude = height + (patches - 0.5) * 70.0;
    let strata = smooth(Vec2::new(height / 3.0, patches * 4.0));
    let rock = vec3(0.45, 0.42, 0.40).lerp(vec3(0.61, 0.56, 0.49), strata);
    color = color.lerp(rock, ramp(0.8, 0.7, normal.y).max(ramp(110.0, 170.0, altitude)));
    let snow = ramp(215.0, 230.0, altitude + (normal.y - 0.7) * 160.0);
    (color * (0.86 + 0.28 * grain)).lerp(Vec3::splat(0.94), snow)
}

/// Crops in rows, between hedges.
fn field(point: Vec2) -> Vec3 {
    let (cell, to_edge) = voronoi(point / 48.0);
    let crop = CROPS[(random(cell, 5) * CROPS.len() as f32) as usize];
    let across = point.dot(Vec2::from_angle(random(cell, 6) * std::f32::consts::PI));
    let rows = crop * (1.0 + 0.11 * (across * 3.4).sin());
    rows.lerp(vec3(0.19, 0.33, 0.16), ramp(0.06, 0.03, to_edge + smooth(point * 0.8) * 0.02))
}
