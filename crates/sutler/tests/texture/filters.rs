//! The Kaiser filter, and the levels of cut-outs and normal maps.

use std::f32::consts::TAU;
use std::sync::Arc;

use sutler::{ColorSpace, ImageRole, Surface, Texture};

use crate::{builder, image, load};

type Pixel = [u8; 4];

const KAISER: &str = "mip_filter = 'kaiser'";

fn draw([width, height]: [u32; 2], mut pixel: impl FnMut(u32, u32) -> Pixel) -> Vec<u8> {
    image(
        width,
        height,
        &Vec::from_iter((0..width * height).map(|at| pixel(at % width, at / width))),
    )
}

#[track_caller]
fn texture(file: &[u8], rules: &str, flags: &str) -> Arc<Texture> {
    let files = [("a.dds", file.to_vec()), ("sutler.toml", rules.into())];
    load(&builder(&files).build().unwrap(), &format!("a.dds{flags}"))
}

fn pixels(texture: &Texture, level: u32) -> &[Pixel] {
    texture.surface(level, 0).unwrap().pixels().as_chunks().0
}

fn reds(texture: &Texture, level: u32) -> Vec<u8> {
    pixels(texture, level).iter().map(|pixel| pixel[0]).collect()
}

fn grey(value: u8) -> Pixel {
    [value, value, value, 255]
}

/// In percent.
fn coverage(surface: &Surface<'_>, cutoff: f32) -> f32 {
    let alphas = surface.to_rgba8().as_chunks::<4>().0.iter().map(|it| it[3]).collect::<Vec<_>>();
    let drawn = alphas.iter().filter(|&&alpha| f32::from(alpha) / 255.0 >= cutoff).count();
    100.0 * drawn as f32 / alphas.len() as f32
}

#[track_caller]
fn assert_coverage(texture: &Texture, wanted: f32, cutoff: f32) {
    for surface in texture.surfaces().filter(|it| it.width() * it.height() >= 64) {
        let (level, found) = (surface.level(), coverage(&surface, cutoff));
        assert!((found - wanted).abs() <= 1.0, "level {level} has {found}%, not {wanted}%");
    }
}

/// Blades one pixel wide, which cover a quarter of it.
fn grass() -> Vec<u8> {
    draw([128, 128], |x, _| [60, 160, 40, if x % 4 == 0 { 255 } else { 0 }])
}

#[test]
fn grass_keeps_its_coverage_by_a_flag_or_a_rule() {
    let plain = texture(&grass(), "", "");
    assert_eq!(coverage(&plain.surface(2, 0).unwrap(), 0.5), 0.0);
    for filter in ["", KAISER] {
        for (rule, flags, cutoff) in [
            ("", "{Cutoff=0.5}", 0.5),
            ("", "{Cutoff=0.9}", 0.9),
            ("", "{Role=cutout}", 0.5),
            ("role = 'cutout'", "", 0.5),
            ("role = 'cutout'\ncutoff = 0.2", "", 0.2),
        ] {
            let texture = texture(&grass(), &format!("{filter}\n{rule}"), flags);
            assert_eq!(texture.role(), Some(ImageRole::Cutout));
            assert_eq!(pixels(&texture, 0), pixels(&plain, 0));
            assert_coverage(&texture, 25.0, cutoff);
        }
    }
}

#[test]
fn any_alpha_keeps_its_coverage_at_any_cutoff_and_size() {
    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..40 {
        let (size, density) = ([random.u32(16..70), random.u32(16..70)], random.u8(..));
        let softness = random.choice([0, 90, 255]).unwrap();
        let file = draw(size, |_, _| {
            let haze = random.u8(..=softness);
            [9, 9, 9, if random.u8(..) < density { 255 - haze } else { haze }]
        });
        let cutoff = random.choice([0.01, 0.3, 0.5, 0.75, 1.0]).unwrap();
        let rules = random.choice(["", KAISER]).unwrap();
        let texture = texture(&file, rules, &format!("{{Cutoff={cutoff}}}"));
        assert_coverage(&texture, coverage(&texture.surface(0, 0).unwrap(), cutoff), cutoff);
    }
}

#[test]
fn normals_keep_their_length_and_alpha_is_only_averaged() {
    let ridges =
        draw([16, 16], |x, _| if x % 2 == 0 { [51, 128, 229, 0] } else { [204, 128, 229, 200] });
    assert_eq!(pixels(&texture(&ridges, "", "{Linear}"), 2)[5][2], 229);
    for (rules, flags) in
        [("", "{Role=normal}"), ("role = 'normal'", ""), (KAISER, "{Role=normal}")]
    {
        let texture = texture(&ridges, rules, flags);
        assert_eq!(texture.color_space(), ColorSpace::Linear);
        let [x, y, z, height] = pixels(&texture, 2)[5];
        assert!(
            x.abs_diff(128) <= 1 && y == 128 && z == 255 && height.abs_diff(100) <= 1,
            "{flags}"
        );
    }
    let without_z = draw([4, 4], |_, _| [100, 180, 0, 255]);
    assert_eq!(pixels(&texture(&without_z, "", "{Role=normal}"), 2), [[100, 180, 0, 255]]);
}

#[test]
fn shrinking_keeps_coverage_and_the_length_of_normals() {
    let ridges = draw([16, 16], |x, _| [if x % 2 == 0 { 51 } else { 204 }, 128, 229, 255]);
    for (rule, flags) in [("role = 'normal'", ""), ("", "{Role=normal}")] {
        let texture = texture(&ridges, &format!("max_size = 4\n{rule}"), flags);
        assert_eq!((texture.width(), pixels(&texture, 0)[5][2]), (4, 255));
    }
    for (rule, flags) in [("role = 'cutout'", ""), (KAISER, "{Cutoff=0.5}")] {
        let texture = texture(&grass(), &format!("max_size = 32\n{rule}"), flags);
        assert_eq!(texture.width(), 32);
        assert_coverage(&texture, 25.0, 0.5);
    }
}

#[test]
fn the_kaiser_filter_is_sharper_than_a_box_and_has_less_aliasing() {
    let contrast = |period: f32, rules| {
        let wave = |x, _| grey((127.5 + 100.0 * (x as f32 / period * TAU).sin()) as u8);
        let reds = reds(&texture(&draw([240, 2], wave), rules, "{Linear;Wrap=repeat}"), 1);
        reds.iter().map(|&red| (f32::from(red) - 127.0).powi(2)).sum::<f32>().sqrt()
    };
    assert!(contrast(10.0, KAISER) > 1.01 * contrast(10.0, ""));
    // The next level cannot hold a period of under four pixels.
    assert!(contrast(2.5, KAISER) < 0.25 * contrast(2.5, ""));
}

#[test]
fn an_edge_gets_no_halo() {
    for edge in [30, 31] {
        let step = draw([64, 64], |x, y| grey(if x < edge && y < edge { 40 } else { 200 }));
        let texture = texture(&step, KAISER, "");
        for level in 1..texture.levels() {
            assert!(reds(&texture, level).iter().all(|red| (40..=200).contains(red)), "{level}");
        }
    }
}

#[test]
fn faint_pixels_beside_solid_ones_get_no_colour_of_their_own() {
    let mut random = fastrand::Rng::with_seed(2);
    let speckles = draw([64, 64], |_, _| match random.choice([0, 0, 0, 20, 90, 255]).unwrap() {
        0 => [100, 0, 0, 0],
        alpha => [random.u8(100..=140), 0, 0, alpha],
    });
    let reds = reds(&texture(&speckles, KAISER, ""), 1);
    assert!(reds.iter().all(|red| (88..=152).contains(red)), "{reds:?}");
}

#[test]
fn the_filter_reads_past_an_edge_as_the_texture_wraps() {
    let mut random = fastrand::Rng::with_seed(3);
    let tile: Vec<_> = (0..16 * 16).map(|_| grey(random.u8(..))).collect();
    type Source = fn(i32) -> i32;
    let sources: [(&str, Source); 3] = [
        ("clamp", |at| at.clamp(0, 15)),
        ("repeat", |at| at.rem_euclid(16)),
        ("mirror", |at| if at < 0 { -1 - at } else { at.min(31 - at) }),
    ];
    for (wrap, source) in sources {
        let at =
            |x: u32, y: u32| tile[(source(y as i32 - 16) * 16 + source(x as i32 - 16)) as usize];
        let spread = reds(&texture(&draw([48, 48], at), KAISER, ""), 1);
        let middle = spread.chunks(24).skip(8).take(8).flat_map(|row| row[8..16].to_vec());
        let (file, middle) = (image(16, 16, &tile), middle.collect::<Vec<_>>());
        assert_eq!(reds(&texture(&file, KAISER, &format!("{{Wrap={wrap}}}")), 1), middle, "{wrap}");
        assert_eq!(reds(&texture(&file, &format!("{KAISER}\nwrap = '{wrap}'"), ""), 1), middle);
    }
}

#[test]
fn at_any_size_a_flat_image_stays_flat_and_a_ramp_does_not_shift() {
    for size in [[1, 9], [2, 3], [3, 1], [5, 7], [21, 4], [33, 33], [50, 11]] {
        for wrap in ["{Wrap=clamp}", "{Wrap=repeat}", "{Wrap=mirror}"] {
            let flat = texture(&draw(size, |_, _| [7, 130, 250, 77]), KAISER, wrap);
            for level in 1..flat.levels() {
                assert!(pixels(&flat, level).iter().all(|&it| it == [7, 130, 250, 77]), "{size:?}");
            }
        }
    }
    for len in [21, 23, 24, 25] {
        for size in [[len, 1], [1, len]] {
            let ramp = texture(&draw(size, |x, y| grey((x + y) as u8 * 10)), KAISER, "{Linear}");
            let reds = reds(&ramp, 1);
            for (index, &red) in reds.iter().enumerate().take(reds.len() - 2).skip(2) {
                let centre = (index as f32 + 0.5) * len as f32 / reds.len() as f32 - 0.5;
                assert!((f32::from(red) - centre * 10.0).abs() <= 1.0, "{size:?}: {reds:?}");
            }
        }
    }
}

#[test]
fn interface_art_keeps_the_box_filter() {
    let boxed = texture(&grass(), "", "");
    assert_ne!(pixels(&texture(&grass(), KAISER, ""), 1), pixels(&boxed, 1));
    for flags in ["{Role=interface}", "{Filter=pixel}"] {
        assert_eq!(pixels(&texture(&grass(), KAISER, flags), 1), pixels(&boxed, 1));
    }
}

#[test]
fn a_flag_for_colour_goes_before_a_rule_for_data() {
    for flags in ["{Srgb}", "{Opaque}", "{Role=color}"] {
        assert_eq!(texture(&grass(), "role = 'packed'", flags).color_space(), ColorSpace::Srgb);
    }
}

#[test]
fn a_bad_role_or_cutoff_is_an_error() {
    let assets = builder(&[("a.dds", grass())]).build().unwrap();
    for (flags, words) in [
        ("Role=bumpy", "Role is one of color, cutout"),
        ("Cutoff=2", "from 0 to 1"),
        ("Cutoff=NaN", "from 0 to 1"),
        ("Cutoff", "from 0 to 1"),
    ] {
        let error = assets.load::<Texture>(format!("a.dds{{{flags}}}")).unwrap_err().to_string();
        assert!(error.contains(words) && error.contains("a.dds"), "{error}");
    }
}
