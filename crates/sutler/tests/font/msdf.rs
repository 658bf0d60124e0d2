//! Distance fields, drawn with the shader's formula and compared with the rasteriser.

use sutler::font::{self, AtlasCursor, AtlasUpdate, Ink, Quad};
use sutler::{ErrorKind, Font};

use crate::Game;
use crate::maker::{Contour, file, postscript, rectangle, reversed, truetype};

/// One glyph's quad and texels, and its offset from the baseline.
fn glyph(font: &Font, character: char) -> (Quad, AtlasUpdate, [f32; 2]) {
    let quad = font.layout(&character.to_string()).quads()[0];
    let is_its = |update: &AtlasUpdate| {
        (update.page(), update.rect().x + 1, update.rect().y + 1)
            == (quad.page, quad.rect.x, quad.rect.y)
    };
    let update = font.changes(&mut AtlasCursor::default()).into_iter().find(is_its).unwrap();
    (quad, update, [quad.position[0], quad.position[1] - font.metrics().ascent])
}

/// What the fragment shader gives at a point in an update.
fn shade(
    update: &AtlasUpdate,
    texels: &[u8],
    at: [f32; 2],
    texels_per_pixel: f32,
    range: f32,
) -> f32 {
    let [x, y] = at.map(|at| at - 0.5);
    let [red, green, blue] = [0, 1, 2].map(|channel| {
        let texel = |across: usize, down: usize| {
            let index = (y as usize + down) * update.rect().width as usize + x as usize + across;
            f32::from(texels[index * 4 + channel]) / 255.0
        };
        let row = |down| texel(0, down) * (1.0 - x.fract()) + texel(1, down) * x.fract();
        row(0) * (1.0 - y.fract()) + row(1) * y.fract()
    });
    let median = red.min(green).max(red.max(green).min(blue));
    ((median - 0.5) * (range / texels_per_pixel).max(1.0) + 0.5).clamp(0.0, 1.0)
}

/// How many pixels are wrong by over a half, how many of those are half a texel or more from any
/// edge, which is a speck or a crack, and how much ink there is.
fn compare(fields: &Font, rasterised: &Font, character: char) -> (usize, usize, f32) {
    let (quad, field, corner) = glyph(fields, character);
    let (_, exact, exact_corner) = glyph(rasterised, character);
    assert_eq!(quad.ink, Ink::Distance);
    let (texels, coverage, size) = (field.to_rgba8(), exact.coverage().unwrap(), exact.rect());
    let (step, range) = (quad.rect.width as f32 / quad.size[0], fields.distance_range().unwrap());
    let pixels =
        |axis: usize| corner[axis].round() as i32..(corner[axis] + quad.size[axis]).round() as i32;
    let truth = |x: i32, y: i32| {
        let column = (x + 1 - exact_corner[0] as i32).clamp(0, size.width as i32 - 1);
        let row = (y + 1 - exact_corner[1] as i32).clamp(0, size.height as i32 - 1);
        f32::from(coverage[(row * size.width as i32 + column) as usize]) / 255.0
    };
    let reach = (0.5 / step).round() as i32;
    let (mut off, mut stray, mut ink) = (0, 0, 0.0);
    for (x, y) in pixels(1).flat_map(|y| pixels(0).map(move |x| (x, y))) {
        let at = [x as f32 - corner[0], y as f32 - corner[1]].map(|at| (at + 0.5) * step + 1.0);
        if (shade(&field, &texels, at, step, range) - truth(x, y)).abs() > 0.5 {
            let is_even = |dy| (-reach..=reach).all(|dx| truth(x + dx, y + dy) == truth(x, y));
            off += 1;
            stray += usize::from((-reach..=reach).all(is_even));
        }
        ink += truth(x, y);
    }
    (off, stray, ink)
}

#[test]
fn letters_at_four_times_the_size_match_the_rasteriser() {
    let game = Game::new(&[]);
    let (fields, rasterised) = (game.load("default@192{Msdf;Chars=}"), game.load("default@192"));
    for character in ('!'..='~').chain("\u{c5}\u{c7}\u{d8}\u{e6}\u{416}".chars()) {
        let (off, stray, ink) = compare(&fields, &rasterised, character);
        assert!(
            stray == 0 && (off as f32) < ink * 0.004,
            "{character}: {off} and {stray} of {ink}"
        );
    }
}

#[test]
fn corners_stay_sharp_and_overlaps_leave_no_cracks_in_either_winding() {
    let shapes: Vec<Vec<Contour>> = vec![
        vec![rectangle(107, 3, 611, 505)],
        // A cross, two that share a side, two that share parts of sides, and one drawn twice.
        vec![rectangle(0, 300, 700, 420), rectangle(290, 0, 410, 700)],
        vec![rectangle(0, 0, 305, 500), rectangle(305, 100, 600, 400)],
        vec![rectangle(0, 0, 130, 700), rectangle(0, 0, 500, 130)],
        vec![rectangle(0, 0, 300, 300), rectangle(0, 0, 300, 300)],
        // A hole with a bar across it, and a contour inside another that makes no hole.
        vec![
            rectangle(0, 0, 700, 700),
            reversed(rectangle(150, 150, 550, 550)),
            rectangle(50, 300, 800, 400),
        ],
        vec![rectangle(0, 0, 700, 700), rectangle(150, 150, 550, 550)],
        // Two that run opposite ways, and a star that crosses itself.
        vec![rectangle(0, 0, 200, 500), reversed(rectangle(400, 0, 600, 500))],
        vec![vec![[150, 0], [400, 760], [650, 0], [0, 470], [800, 470]]],
    ];
    for tables in [truetype(&shapes), postscript(&shapes)] {
        let game = Game::new(&[("a.otf", &file(&tables))]);
        let (fields, rasterised) = (game.load("a.otf@400{Msdf}"), game.load("a.otf@400"));
        for character in ('A'..).take(shapes.len()) {
            let (off, stray, ink) = compare(&fields, &rasterised, character);
            assert!(stray == 0 && off <= 4 && ink > 1e4, "{character}: {off} and {stray} of {ink}");
        }
    }
}

#[test]
fn tangled_polygons_are_filled_as_the_rasteriser_fills_them() {
    let mut random = fastrand::Rng::with_seed(4);
    // A coarse grid makes points and sides coincide.
    let mut contour = || (0..5).map(|_| [0, 1].map(|_| random.i16(0..5) * 200)).collect();
    let shapes: Vec<Vec<Contour>> = (0..60).map(|_| vec![contour(), contour()]).collect();
    let game = Game::new(&[("a.ttf", &file(&truetype(&shapes)))]);
    let (fields, rasterised) = (game.load("a.ttf@192{Msdf}"), game.load("a.ttf@192"));
    for character in ('A'..).take(shapes.len()) {
        let (_, stray, ink) = compare(&fields, &rasterised, character);
        assert!(stray == 0 && ink > 0.0, "{character}: {stray} of {ink}");
    }
}

#[test]
fn every_size_shares_one_atlas_that_is_the_same_on_every_load() {
    let updates = |font: &Font| font.changes(&mut AtlasCursor::default());
    let game = Game::new(&[]);
    let (small, large) = (game.load("default@12{Msdf=16}"), game.load("default@96{Msdf=16}"));
    assert_eq!(game.count("msdf"), 1);
    assert_eq!(updates(&small), updates(&Game::new(&[]).load("default{Msdf=16}")));

    let mut cursor = AtlasCursor::default();
    assert!(small.changes(&mut cursor).len() > 190);
    let [a, b] = [&small, &large].map(|font| font.layout("\u{e9}\u{416}").quads()[1]);
    assert_eq!((a.rect, a.size.map(|side| side * 8.0)), (b.rect, b.size));
    assert_eq!(large.changes(&mut cursor).len(), 1, "only the Cyrillic letter is new");
    game.fails("default{Msdf=4000}", ErrorKind::BadDescriptor, "from 16 to 256");
}

#[test]
fn the_shaders_are_valid() {
    let sources = [
        ("msdf.wgsl", font::MSDF_WGSL),
        ("msdf.vert", font::MSDF_GLSL_VERTEX),
        ("msdf.frag", font::MSDF_GLSL_FRAGMENT),
    ];
    for (name, source) in sources {
        let load = |source: &str| {
            Game::new(&[(name, source.as_bytes())]).assets.load::<sutler::Shader>(name)
        };
        load(source).unwrap();
        assert!(load(&source.replace("vec4(", "vec5(")).is_err(), "{name} must have been checked");
    }
    assert!(font::MSDF_GLSL_FRAGMENT.contains(font::MSDF_GLSL_FUNCTION));
}
