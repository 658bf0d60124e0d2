//! With a profile and no rules, each image gets the smallest format in which it looks right.

use std::f32::consts::TAU;
use std::sync::Arc;

use sutler::PixelFormat::{self, *};
use sutler::{Assets, Bitmap, Pool, Sampling};

use crate::images::*;
use crate::studio::*;

/// Large enough not to be taken for an icon.
const SIDE: u32 = 192;

/// An image from the place of each pixel, from 0 to 1, and some noise from −1 to 1.
fn image(pixel: impl Fn(f32, f32, f32) -> [f32; 4]) -> Vec<u8> {
    let mut random = fastrand::Rng::with_seed(1);
    let pixels = (0..SIDE * SIDE).flat_map(|at| {
        let [x, y] = [at % SIDE, at / SIDE].map(|place| place as f32 / SIDE as f32);
        pixel(x, y, random.f32() * 2.0 - 1.0).map(|value| (value * 255.0).round() as u8)
    });
    png_of(SIDE, SIDE, &Vec::from_iter(pixels))
}

fn gravel() -> Vec<u8> {
    image(|x, y, noise| {
        [0.4 + 0.1 * x + 0.2 * noise, 0.35 + 0.2 * noise, 0.3 + 0.1 * y + 0.2 * noise, 1.0]
    })
}

fn sky() -> Vec<u8> {
    image(|x, y, _| [0.2 + 0.15 * y, 0.4 + 0.1 * y + 0.05 * x, 0.8 + 0.1 * x, 1.0])
}

fn leaves() -> Vec<u8> {
    image(|x, y, noise| {
        let is_leaf = (x * 40.0).sin() * (y * 30.0).sin() > 0.2;
        [0.2 + 0.1 * noise + 0.1 * x, 0.5 + 0.2 * noise, 0.1 + 0.1 * y, f32::from(is_leaf)]
    })
}

/// Normals of this length, with this in alpha.
fn bumps(length: f32, alpha: impl Fn(f32) -> f32) -> Vec<u8> {
    image(|x, y, _| {
        let [across, down] = [x, y].map(|place| 0.4 * (place * 3.0 * TAU).sin());
        let normal = [across, down, (1.0 - across * across - down * down).sqrt() * length];
        [normal[0] * 0.5 + 0.5, normal[1] * 0.5 + 0.5, normal[2] * 0.5 + 0.5, alpha(x)]
    })
}

fn with_game() -> Studio {
    let studio = with_model("map_Kd gravel.png\nnorm bumps.png\nmap_Pr roughness.png");
    studio.save("gravel.png", gravel()).save("sky.png", sky()).save("leaves.png", leaves());
    studio.save("bumps.png", bumps(1.0, |_| 1.0)).save("parallax.png", bumps(1.0, |x| x));
    studio.save(
        "roughness.png",
        image(|x, _, noise| {
            let grey = 0.3 + 0.3 * x + 0.1 * noise;
            [grey, grey, grey, 1.0]
        }),
    );
    let tile = |x: f32, y: f32| ((x * 24.0) as u32 * 7 + (y * 24.0) as u32 * 3) % 5;
    studio.save(
        "tiles.png",
        image(|x, y, _| [tile(x, y) as f32 / 4.0, 0.5, 1.0 - tile(y, x) as f32 / 4.0, 1.0]),
    );
    studio.save("icon.png", png(32, 32, 1)).save("heights.png", heights());
    studio.save("sun.dds", float_dds(116, &[900.0, 2.0, 0.5, 1.0]));
    studio
}

#[track_caller]
fn shipped_with(studio: &Studio, rules: &str) -> Assets {
    assert_findings(&studio.rules(rules).build().findings, &[]);
    studio.shipped()
}

fn bitmap(assets: &Assets, name: &str) -> Arc<Bitmap> {
    assets.load::<Bitmap>(name).unwrap().snapshot()
}

/// The root mean square and the largest of the errors in an image's largest level.
fn errors(studio: &Studio, pack: &Assets, name: &str) -> (f32, u8) {
    let file = studio.bytes(&format!("assets/{name}")).into();
    let source = Bitmap::decode(&file, name, &Pool::default()).unwrap().to_rgba8();
    let cooked = bitmap(pack, name).to_rgba8();
    let errors = source.iter().zip(cooked.iter()).map(|(source, cooked)| source.abs_diff(*cooked));
    let squares: f32 = errors.clone().map(|error| f32::from(error).powi(2)).sum();
    ((squares / source.len() as f32).sqrt(), errors.max().unwrap())
}

#[track_caller]
fn assert_formats(pack: &Assets, expected: &[(&str, PixelFormat, Sampling)]) {
    for &(name, format, sampling) in expected {
        let bitmap = bitmap(pack, name);
        assert_eq!((name, bitmap.format(), bitmap.sampling()), (name, format, sampling));
    }
}

#[test]
fn a_desktop_gets_a_format_for_each_role_and_content() {
    let studio = with_game();
    let pack = shipped_with(&studio, "profile = 'desktop'");
    assert_formats(
        &pack,
        &[
            ("gravel.png", Bc1, Sampling::Direct),
            ("sky.png", Bc7, Sampling::Direct),
            ("leaves.png", Bc7, Sampling::Direct),
            ("bumps.png", Bc5, Sampling::NormalRg),
            ("parallax.png", Bc7, Sampling::Direct),
            ("roughness.png", Bc4, Sampling::Grey),
            ("sun.dds", Bc6h, Sampling::Direct),
        ],
    );
    for name in ["gravel.png", "leaves.png", "bumps.png", "parallax.png", "roughness.png"] {
        assert!(errors(&studio, &pack, name).0 < 8.0, "{name}");
    }
}

#[test]
fn a_phone_gets_astc_in_the_largest_blocks_that_look_right_or_else_etc2() {
    let studio = with_game();
    let pack = shipped_with(&studio, "profile = 'android'");
    let side = |name| bitmap(&pack, name).format().block_size()[0];
    assert!(side("sky.png") >= 8 && (4..side("sky.png")).contains(&side("gravel.png")));
    assert_eq!(bitmap(&pack, "bumps.png").sampling(), Sampling::NormalGa);
    assert_eq!(bitmap(&pack, "sun.dds").format(), Rgb9e5Float);

    let pack = shipped_with(&studio, "compression = 'auto'\ngpu_formats = ['etc2']");
    assert_formats(
        &pack,
        &[
            ("gravel.png", Etc2Rgb, Sampling::Direct),
            ("leaves.png", Etc2Rgba, Sampling::Direct),
            ("bumps.png", EacRg11, Sampling::NormalRg),
            ("roughness.png", EacR11, Sampling::Grey),
        ],
    );
}

#[test]
fn in_every_profile_gradients_stay_smooth_and_exact_images_stay_exact() {
    let studio = with_game();
    let sources = shipped_with(&studio, "");
    assert!(!bitmap(&sources, "gravel.png").format().is_compressed());
    let exact = ["tiles.png", "icon.png", "heights.png"].map(|name| (name, bitmap(&sources, name)));
    drop(sources);
    for profile in ["desktop", "android", "web"] {
        let pack = shipped_with(&studio, &format!("profile = '{profile}'"));
        let (mean, worst) = errors(&studio, &pack, "sky.png");
        assert!(mean < 0.8 && worst <= 3, "{profile}: {mean} and {worst}");
        for (name, source) in &exact {
            assert_eq!(bitmap(&pack, name).pixels(), source.pixels(), "{name} for {profile}");
        }
    }
}

#[test]
fn quality_trades_size_for_error() {
    let studio = Studio::new();
    studio.save("gravel.png", gravel());
    for profile in ["desktop", "android"] {
        let results = [10, 50, 90].map(|quality| {
            let pack =
                shipped_with(&studio, &format!("profile = '{profile}'\nquality = {quality}"));
            (studio.bytes("game.pak").len(), -errors(&studio, &pack, "gravel.png").0)
        });
        let is_rising = |pair: &[(usize, f32)]| pair[0].0 < pair[1].0 && pair[0].1 < pair[1].1;
        assert!(results.windows(2).all(is_rising), "{profile}: {results:?}");
    }
}

#[test]
fn normals_that_rebuilding_would_turn_keep_three_channels() {
    let studio = with_model("norm short.png");
    let pack = shipped_with(studio.save("short.png", bumps(0.5, |_| 1.0)), "profile = 'desktop'");
    assert_formats(&pack, &[("short.png", Bc7, Sampling::Direct)]);
}

#[test]
fn light_that_no_block_format_holds_stays_lossless_with_a_warning() {
    let studio = Studio::new();
    studio.save("sun.dds", float_dds(116, &[1e6, 2.0, 0.5, 1.0])).rules("profile = 'desktop'");
    assert_findings(&studio.build().findings, &[("warning", "sun.dds", "stored losslessly")]);
    assert_eq!(bitmap(&studio.shipped(), "sun.dds").format(), Rgba32Float);
}

#[test]
fn an_image_of_any_size_keeps_its_size_and_its_levels() {
    let (studio, mut random) = (Studio::new(), fastrand::Rng::with_seed(1));
    let sizes = Vec::from_iter((0..12).map(|_| [random.u32(1..70), random.u32(1..70)]));
    for (index, &[width, height]) in sizes.iter().enumerate() {
        let pixels =
            (0..width * height).flat_map(|_| [random.u8(90..130); 3].into_iter().chain([255]));
        studio.save(&format!("{index}.png"), png_of(width, height, &Vec::from_iter(pixels)));
    }
    for family in ["bc", "astc", "etc2"] {
        let rules = format!("compression = 'auto'\nrole = 'color'\ngpu_formats = ['{family}']");
        let (pack, folder) = (shipped_with(&studio, &rules), studio.open(&["assets"]));
        for name in (0..sizes.len()).map(|index| format!("{index}.png")) {
            let cooked = texture(&pack, &name);
            assert!(cooked.format().is_compressed(), "{name} for {family}");
            assert_close(&cooked, &texture(&folder, &name), 40, &format!("{name} for {family}"));
        }
    }
}

#[test]
fn palettes_and_colour_tables_stay_exact_and_heights_are_not_taken_for_normals() {
    let studio = with_model("map_Kd palette.png\nmap_bump rough.png");
    let grey = |value: f32| [value, value, value, 1.0];
    studio.save("palette.png", png(16, 16, 1)).save("grading.png", png(1024, 32, 1));
    studio.save("rough.png", image(|_, _, noise| grey(0.4 + 0.05 * noise)));
    let pack = shipped_with(&studio, "profile = 'desktop'");
    assert_eq!(["palette.png", "grading.png"].map(|name| bitmap(&pack, name).format()), [Rgba8; 2]);
    let rough = texture(&pack, "rough.png{Linear}");
    assert_eq!(rough.format(), Bc4);
    assert!(corner(&rough, 4)[0].abs_diff(102) <= 4);
}

#[test]
fn sixteen_bits_become_blocks_only_if_they_are_known_to_be_colour_or_normals() {
    let deepen = |file: Vec<u8>| {
        let pixels = Bitmap::decode(&file.into(), "", &Pool::default()).unwrap().to_rgba8();
        let (pixels, mut file) =
            (Vec::from_iter(pixels.iter().flat_map(|&it| [it; 2])), Vec::new());
        let mut encoder = png::Encoder::new(&mut file, SIDE, SIDE);
        encoder.set_color(png::ColorType::Rgba);
        encoder.set_depth(png::BitDepth::Sixteen);
        encoder.write_header().unwrap().write_image_data(&pixels).unwrap();
        file
    };
    let studio = with_model("map_Kd used.png");
    studio.save("used.png", deepen(gravel())).save("unknown.png", deepen(gravel()));
    studio.save("bumps.png", deepen(bumps(1.0, |_| 1.0)));
    let pack = shipped_with(&studio, "profile = 'desktop'");
    let formats = ["used.png", "unknown.png", "bumps.png"].map(|name| bitmap(&pack, name).format());
    assert_eq!(formats, [Bc1, Rgba16, Bc5]);
}

#[test]
fn a_files_own_blocks_ship_only_to_gpus_that_take_them() {
    let studio = Studio::new();
    let pack = shipped_with(studio.save("gravel.png", gravel()), "compression = 'bc1'");
    let blocks = bitmap(&pack, "gravel.png").pixels().to_vec();
    let mut header = [0; 32];
    header[..5].copy_from_slice(&[u32::from_le_bytes(*b"DDS "), 124, 0x1007, SIDE, SIDE]);
    header[19..22].copy_from_slice(&[32, 4, u32::from_le_bytes(*b"DXT1")]);
    drop(pack);
    studio.save("old.dds", [header.map(u32::to_le_bytes).as_flattened(), &blocks].concat());
    let on_desktop = bitmap(&shipped_with(&studio, "profile = 'desktop'"), "old.dds");
    assert_eq!(on_desktop.pixels()[..], blocks);
    let pack = shipped_with(&studio, "profile = 'android'");
    assert!(bitmap(&pack, "old.dds").format().to_string().starts_with("Astc"));
    assert!(errors(&studio, &pack, "old.dds").0 < 12.0);

    studio.rules("profile = 'android'\n[[rule]]\nfiles = '*.png'\ncompression = 'bc7'");
    assert_findings(&studio.build().findings, &[("warning", "gravel.png", "must decode")]);
}

#[test]
fn a_tint_that_bc1_holds_exactly_stays_exact_beside_alpha() {
    let studio = Studio::new();
    studio.save("cloud.png", image(|x, _, noise| [1.0, 1.0, 0.0, 0.3 + 0.4 * x + 0.1 * noise]));
    let cloud = bitmap(&shipped_with(&studio, "profile = 'desktop'"), "cloud.png");
    assert!(cloud.format().is_compressed());
    assert!(cloud.to_rgba8().chunks(4).all(|pixel| pixel[..3] == [255, 255, 0]));
}
