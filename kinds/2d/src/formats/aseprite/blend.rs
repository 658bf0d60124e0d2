//! The blend modes of W3C's "Compositing and Blending", rounded as Aseprite rounds them, so that a
//! frame has the very pixels that the artist saw.

use std::array::from_fn;

pub(super) type Rgba = [u8; 4];

/// `a × b ÷ 255`, to the nearest.
pub(super) fn scale(a: i32, b: i32) -> i32 {
    let product = a * b + 128;
    (product + (product >> 8)) >> 8
}

/// `mode` is as the file numbers it.
#[inline]
pub(super) fn blend(mode: u16, under: Rgba, over: Rgba, opacity: u8) -> Rgba {
    // Nearly all of a sprite's pixels replace what is under them.
    if opacity == 255 && (under[3] == 0 || (mode == 0 && over[3] == 255)) {
        return over;
    }
    combine(mode, under, over, opacity)
}

fn combine(mode: u16, under: Rgba, over: Rgba, opacity: u8) -> Rgba {
    let ([under, over], opacity) =
        ([under, over].map(|color| color.map(i32::from)), opacity.into());
    let plain = normal(under, over, opacity);
    let result = if mode == 0 || under[3] == 0 {
        plain
    } else {
        let [red, green, blue] = mix(mode, under, over);
        let mixed = normal(under, [red, green, blue, over[3]], opacity);
        // The mode counts for as much as there is under it, and again for as much as both overlap.
        let overlap = scale(under[3], scale(over[3], opacity));
        lerp(lerp(plain, mixed, under[3]), mixed, overlap)
    };
    result.map(|value| value as u8)
}

/// The Normal mode: `over` on top of `under`.
fn normal(under: [i32; 4], over: [i32; 4], opacity: i32) -> [i32; 4] {
    let cover = scale(over[3], opacity);
    if under[3] == 0 {
        return [over[0], over[1], over[2], cover];
    }
    let alpha = cover + under[3] - scale(under[3], cover);
    from_fn(|at| if at == 3 { alpha } else { under[at] + (over[at] - under[at]) * cover / alpha })
}

fn lerp(from: [i32; 4], to: [i32; 4], amount: i32) -> [i32; 4] {
    from_fn(|at| from[at] + scale(to[at] - from[at], amount))
}

fn mix(mode: u16, under: [i32; 4], over: [i32; 4]) -> [i32; 3] {
    if !(12..=15).contains(&mode) {
        return from_fn(|at| mix_channel(mode, under[at], over[at]));
    }
    let [under, over] = [under, over].map(|color| from_fn(|at| f64::from(color[at]) / 255.0));
    let mixed = match mode {
        12 => with_luminosity(with_saturation(over, under), under),
        13 => with_luminosity(with_saturation(under, over), under),
        14 => with_luminosity(over, under),
        _ => with_luminosity(under, over),
    };
    mixed.map(|value| (value * 255.0) as i32)
}

fn mix_channel(mode: u16, under: i32, over: i32) -> i32 {
    let screen = |a, b| a + b - scale(a, b);
    let hard_light = |under, over| {
        if over < 128 { scale(under, 2 * over) } else { screen(under, 2 * over - 255) }
    };
    let divide = |a: i32, b: i32| {
        if a == 0 {
            0
        } else if a >= b {
            255
        } else {
            (a * 255 + b / 2) / b
        }
    };
    match mode {
        1 => scale(under, over),
        2 => screen(under, over),
        3 => hard_light(over, under),
        4 => under.min(over),
        5 => under.max(over),
        6 => divide(under, 255 - over),
        7 => 255 - divide(255 - under, over),
        8 => hard_light(under, over),
        9 => (soft_light(f64::from(under) / 255.0, f64::from(over) / 255.0) * 255.0 + 0.5) as i32,
        10 => (under - over).abs(),
        11 => under + over - 2 * scale(under, over),
        16 => (under + over).min(255),
        17 => (under - over).max(0),
        18 => divide(under, over),
        _ => over,
    }
}

fn soft_light(under: f64, over: f64) -> f64 {
    if over <= 0.5 {
        return under - (1.0 - 2.0 * over) * under * (1.0 - under);
    }
    let lighter =
        if under <= 0.25 { ((16.0 * under - 12.0) * under + 4.0) * under } else { under.sqrt() };
    under + (2.0 * over - 1.0) * (lighter - under)
}

fn luminosity([red, green, blue]: [f64; 3]) -> f64 {
    0.3 * red + 0.59 * green + 0.11 * blue
}

fn extremes([red, green, blue]: [f64; 3]) -> (f64, f64) {
    (red.min(green).min(blue), red.max(green).max(blue))
}

fn with_luminosity(color: [f64; 3], reference: [f64; 3]) -> [f64; 3] {
    let shift = luminosity(reference) - luminosity(color);
    let mut color = color.map(|value| value + shift);
    let (grey, (low, high)) = (luminosity(color), extremes(color));
    if low < 0.0 {
        color = color.map(|value| grey + (value - grey) * grey / (grey - low));
    }
    if high > 1.0 {
        color = color.map(|value| grey + (value - grey) * (1.0 - grey) / (high - grey));
    }
    color
}

fn with_saturation(mut color: [f64; 3], reference: [f64; 3]) -> [f64; 3] {
    let (low, high) = extremes(reference);
    let [red, green, blue] = color;
    // Of equal channels, Aseprite takes the last as the lowest and as the highest. It can then take
    // that one as the middle too, and leave another as it was.
    let last_of = |value| color.iter().rposition(|&other| other == value).unwrap_or(0);
    let (min, max) = extremes(color);
    let (lowest, highest) = (last_of(min), last_of(max));
    let middle = match (red > green, green > blue) {
        (true, true) | (false, false) => 1,
        (true, false) if red > blue => 2,
        (false, true) if blue > red => 2,
        _ => 0,
    };
    let is_grey = max == min;
    color[middle] = if is_grey { 0.0 } else { (color[middle] - min) * (high - low) / (max - min) };
    color[highest] = if is_grey { 0.0 } else { high - low };
    color[lowest] = 0.0;
    color
}
