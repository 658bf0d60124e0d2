//! The role that a build gives each image, and what a game then loads.

use std::sync::Arc;

use sutler::ColorSpace::{Linear, Srgb};
use sutler::PixelFormat::Rgba8;
use sutler::{Assets, Bitmap, Scene, Surface, Texture};
use sutler_build::Report;

use crate::images::glb;
use crate::studio::*;

const SIDE: u32 = 72;
const BASE_COLOR: &str = r#""pbrMetallicRoughness":{"baseColorTexture":{"index":0}}"#;

pub(crate) fn draw(side: u32, mut pixel: impl FnMut(u32, u32) -> [u8; 4]) -> Vec<u8> {
    let pixels = (0..side * side).flat_map(|at| pixel(at % side, at / side));
    png_of(side, side, &pixels.collect::<Vec<_>>())
}

/// Noise over a gradient, with this alpha.
fn photo(side: u32, alpha: fn(u32, u32) -> u8) -> Vec<u8> {
    let mut random = fastrand::Rng::with_seed(1);
    draw(side, |x, y| {
        let [r, g, b] = [120 + x, 60 + y, 40].map(|base| base as u8 + random.u8(..8));
        [r, g, b, alpha(x, y)]
    })
}

fn stone() -> Vec<u8> {
    photo(SIDE, |_, _| 255)
}

fn grey() -> Vec<u8> {
    draw(SIDE, |x, y| [0, 0, 0, 255].map(|least| ((x + 2 * y) as u8).max(least)))
}

/// Blades one pixel wide, which cover a quarter of it.
fn grass() -> Vec<u8> {
    draw(128, |x, y| [60, 100 + y as u8, 40, if x % 4 == 0 { 255 } else { 0 }])
}

fn bumps(height: fn(u32) -> u8) -> Vec<u8> {
    draw(SIDE, |x, y| {
        let [nx, ny] = [x, y].map(|at| 0.5 * (at as f32 * 0.35).sin());
        let normal = [nx, ny, (1.0 - nx * nx - ny * ny).sqrt()];
        let [r, g, b] = normal.map(|part| (part * 127.5 + 128.0) as u8);
        [r, g, b, height(x)]
    })
}

fn pixel_art() -> Vec<u8> {
    let palette =
        [[20, 12, 28, 255], [208, 70, 72, 255], [109, 170, 44, 255], [222, 238, 214, 255]];
    draw(SIDE, |x, y| palette[((x / 3) * (y / 3) % 7 % 4) as usize])
}

fn build(studio: &Studio, profile: &str) -> Report {
    let project = studio.project().profile(profile);
    let report = project.build(studio.at("game.pak")).cache(studio.at("cache")).run().unwrap();
    assert!(!report.has_failed(), "{:#?}", report.findings);
    report
}

/// Of each form of a file.
fn roles<'a>(report: &'a Report, file: &str) -> Vec<&'a str> {
    let forms =
        report.forms.iter().filter(|it| it.kind == "bitmap" && it.descriptor.starts_with(file));
    forms.map(|form| form.facts["role"].as_str().unwrap()).collect()
}

#[track_caller]
fn texture(assets: &Assets, key: &str) -> Arc<Texture> {
    assets.load::<Texture>(key).unwrap().snapshot()
}

/// The root mean square difference, over all channels.
fn difference(a: &Surface<'_>, b: &Surface<'_>) -> f32 {
    let (a, b) = (a.to_rgba8(), b.to_rgba8());
    let squares = a.iter().zip(b.iter()).map(|(a, b)| f32::from(a.abs_diff(*b)).powi(2));
    (squares.sum::<f32>() / a.len() as f32).sqrt()
}

#[track_caller]
fn assert_quarter_is_drawn(texture: &Texture, cutoff: u8) {
    assert!(texture.levels() > 3);
    for surface in texture.surfaces().filter(|surface| surface.width() >= 8) {
        let rgba = surface.to_rgba8();
        let drawn = rgba.chunks(4).filter(|pixel| pixel[3] >= cutoff).count();
        let percent = 400.0 * drawn as f32 / rgba.len() as f32;
        let (level, format) = (surface.level(), surface.format());
        assert!((percent - 25.0).abs() <= 2.0, "level {level} in {format} has {percent}%");
    }
}

#[test]
fn an_image_that_nothing_uses_gets_the_role_that_it_looks_like() {
    let mut random = fastrand::Rng::with_seed(1);
    let field = draw(SIDE, |x, y| {
        let distance = (x as f32 - 36.0).hypot(y as f32 - 36.0);
        [0, 0, 0, 255].map(|least| ((128.0 + (22.0 - distance) * 12.0) as u8).max(least))
    });
    let lavender = draw(SIDE, |_, _| {
        let shade = random.u8(..24);
        [116 + shade, 116 + shade, 230 + shade, 255]
    });
    let sprites = draw(SIDE, |x, y| match (x % 8).max(y % 8) {
        6.. => [0; 4],
        ring => [40 * ring as u8, 200, 30 * (x / 8) as u8, 255],
    });
    let cases = [
        ("stone", stone(), "color"),
        ("grey", grey(), "color"),
        ("smoke", photo(SIDE, |x, _| (x * 3) as u8), "color"),
        ("sky", draw(SIDE, |_, y| [100 + y as u8 / 2, 140 + y as u8 / 2, 245, 255]), "color"),
        ("periwinkle", draw(SIDE, |_, _| [128, 128, 255, 255]), "color"),
        ("lavender", lavender, "color"),
        ("bumps", bumps(|_| 255), "normal"),
        ("heights", bumps(|x| (x * 3) as u8), "normal"),
        ("grass", grass(), "cutout"),
        ("leaf", photo(SIDE, |x, y| if x > y { 255 } else { 0 }), "cutout"),
        ("tiles", pixel_art(), "interface"),
        ("sprites", sprites, "interface"),
        ("icon", photo(32, |_, _| 255), "interface"),
        ("field", field, "interface"),
    ];
    let studio = Studio::new();
    for (name, file, _) in &cases {
        studio.save(&format!("{name}.png"), file);
    }
    let reports = [studio.build(), build(&studio, "desktop")];
    let (folder, pack) = (studio.open(&["assets"]), studio.shipped());
    for (name, _, role) in cases {
        let path = format!("{name}.png");
        assert_eq!(reports.each_ref().map(|it| roles(it, &path)), [[role]; 2], "{name}");
        let cooked = texture(&pack, &path);
        assert_eq!(cooked.color_space(), if role == "normal" { Linear } else { Srgb }, "{name}");
        if role == "interface" {
            assert_eq!(pack.load::<Bitmap>(&path).unwrap().read().levels(), 1, "{name}");
            let source = texture(&folder, &path);
            let levels =
                |it: &Texture| Vec::from_iter(it.surfaces().map(|it| it.pixels().to_vec()));
            assert!(levels(&cooked) == levels(&source), "{name}");
        }
    }
}

#[test]
fn a_use_goes_before_a_rule_and_a_rule_before_the_pixels() {
    let studio = Studio::new();
    studio.save("m.obj", format!("mtllib m.mtl\nusemtl m\n{}", grid(1)));
    studio.save("m.mtl", "newmtl m\nmap_Kd paint.png\nnorm dents.png\nmap_Pr rough.png\n");
    studio.save("paint.png", bumps(|_| 255)).save("dents.png", stone()).save("rough.png", grey());
    studio.save("ruled.png", bumps(|_| 255)).save("sharp.png", stone()).save("height.png", grey());
    studio.rules(
        "[[rule]]\nfiles = '{paint,ruled}.png'\nrole = 'packed'\n\
         [[rule]]\nfiles = 'sharp.png'\nfilter = 'pixel'\n\
         [[rule]]\nfiles = 'height.png'\ncolor_space = 'linear'",
    );
    let report = build(&studio, "desktop");
    let found =
        ["paint", "dents", "rough", "ruled", "sharp", "height"].map(|it| roles(&report, it));
    assert_eq!(
        found.concat(),
        ["color", "normal", "one_channel", "packed", "interface", "one_channel"]
    );
    for assets in [studio.open(&["assets"]), studio.shipped()] {
        let scene = assets.load::<Scene>("m.obj").unwrap().snapshot();
        for map in &scene.materials[0].maps {
            let wanted = if map.role == sutler::scene::Role::Color { Srgb } else { Linear };
            assert_eq!(map.texture.read().color_space(), wanted);
        }
        assert_eq!(texture(&assets, "ruled.png").color_space(), Linear);
    }
}

#[test]
fn each_slot_of_a_material_gives_its_role_and_one_form_that_the_game_shares() {
    let cases = [
        (BASE_COLOR.to_owned(), photo(SIDE, |x, _| (x * 3) as u8), "color", ""),
        (format!(r#"{BASE_COLOR},"alphaMode":"BLEND""#), grass(), "color", ""),
        (format!(r#"{BASE_COLOR},"alphaMode":"MASK""#), grass(), "cutout", ""),
        (r#""normalTexture":{"index":0}"#.into(), bumps(|_| 255), "normal", "{Linear}"),
        (r#""occlusionTexture":{"index":0}"#.into(), grey(), "one_channel", "{Linear}"),
        (r#""occlusionTexture":{"index":0}"#.into(), stone(), "packed", "{Linear}"),
        (
            BASE_COLOR.replace("baseColor", "metallicRoughness"),
            bumps(|_| 255),
            "packed",
            "{Linear}",
        ),
    ];
    let studio = Studio::new();
    for (index, (material, image, ..)) in cases.iter().enumerate() {
        studio.save(&format!("{index}.glb"), glb(material, image));
    }
    let (report, pack) = (build(&studio, "desktop"), studio.shipped());
    for (index, (material, _, role, flags)) in cases.iter().enumerate() {
        assert_eq!(roles(&report, &format!("{index}.glb")), [*role], "{material}");
        let scene = pack.load::<Scene>(format!("{index}.glb")).unwrap().snapshot();
        let own = pack.load::<Texture>(format!("{index}.glb#image0{flags}")).unwrap();
        assert_eq!(scene.materials[0].maps[0].texture, own, "{material}");
        assert!(own.read().format().is_compressed(), "{material}");
    }
}

#[test]
fn the_images_of_fonts_and_sprite_sheets_are_interface_art() {
    let studio = Studio::new();
    for name in ["page", "sheet", "panel", "ship"] {
        studio.save(&format!("{name}.png"), stone());
    }
    studio.save(
        "a.fnt",
        "info size=8\ncommon lineHeight=8 base=7 scaleW=72 scaleH=72 pages=1\n\
         page id=0 file=\"page.png\"\nchar id=65 x=0 y=0 width=4 height=4 xadvance=5 page=0\n",
    );
    studio.rules("[[rule]]\nfiles = 'ship.png'\nkind = 'sprite'");
    studio.save("a.anim.xml", "<animations texture='sheet.png' columns='2' rows='2'/>");
    studio.save("a.component.xml", "<component><node texture='panel.png'/></component>");
    let (report, pack) = (build(&studio, "desktop"), studio.shipped());
    for name in ["page.png", "sheet.png", "panel.png", "ship.png"] {
        assert_eq!(
            (roles(&report, name), texture(&pack, name).format()),
            (vec!["interface"], Rgba8)
        );
    }
}

#[test]
fn a_games_own_kind_gives_roles_by_flags() {
    struct Terrain;
    impl sutler::Kind for Terrain {
        const NAME: &'static str = "terrain";
        const EXTENSIONS: &'static [&'static str] = &["terrain"];

        fn load(context: &mut sutler::Context<'_>) -> sutler::LoadResult<Self> {
            for line in context.consume::<sutler::Text>(context.body())?.lines() {
                context.hold::<Texture>(line)?;
            }
            Ok(Self)
        }
    }
    let studio = Studio::new();
    studio.save("a.png", stone()).save("b.png", grass()).save("c.png", bumps(|_| 255));
    studio.save("x.terrain", "a.png{Role=packed}\nb.png{Cutoff=0.8}\nc.png\nc.png{Role=normal}");
    let project = studio.project().profile("desktop").kinds(|it| it.kind::<Terrain>());
    let report = project.build(studio.at("game.pak")).cache(studio.at("cache")).run().unwrap();
    let found = ["a.png", "b.png", "c.png"].map(|name| roles(&report, name));
    assert_eq!(found.concat(), ["packed", "cutout", "color", "normal"]);
    assert_quarter_is_drawn(&texture(&studio.shipped(), "b.png{Cutoff=0.8}"), 204);
}

#[test]
fn grass_keeps_its_coverage_in_every_profile_and_when_it_is_shrunk() {
    let studio = Studio::new();
    let mask = format!(r#"{BASE_COLOR},"alphaMode":"MASK","alphaCutoff":0.75"#);
    studio.save("grass.png", grass()).save("grass.glb", glb(&mask, &grass()));
    let of_scene = |assets: &Assets| {
        assets.load::<Scene>("grass.glb").unwrap().read().materials[0].maps[0].texture.snapshot()
    };
    assert_quarter_is_drawn(&of_scene(&studio.open(&["assets"])), 192);
    for (profile, rules) in [("desktop", ""), ("android", ""), ("desktop", "max_size = 32")] {
        let (_, pack) = (build(studio.rules(rules), profile), studio.shipped());
        assert_quarter_is_drawn(&texture(&pack, "grass.png"), 128);
        assert_quarter_is_drawn(&of_scene(&pack), 192);
    }
}

#[test]
fn a_scenes_normal_map_has_levels_of_unit_length_that_tile() {
    // Its first column leans one way and its last the other, so they cancel only across the seam.
    let seam = draw(SIDE, |x, _| match x {
        0 => [204, 128, 229, 255],
        71 => [51, 128, 229, 255],
        _ => [128, 128, 255, 255],
    });
    let studio = Studio::new();
    studio.save("a.glb", glb(r#""normalTexture":{"index":0}"#, &seam)).save("a.png", &seam);
    let _ =
        build(studio.rules("compression = 'none'\nmips = 'ready'\nmip_filter = 'kaiser'"), "small");
    let pack = studio.shipped();
    let [tiled, clamped] =
        ["a.glb#image0{Linear}", "a.png{Role=normal}"].map(|key| texture(&pack, key));
    let first = |it: &Texture| it.surface(1, 0).unwrap().pixels()[0];
    assert!(first(&tiled) + 5 < first(&clamped), "{} {}", first(&tiled), first(&clamped));
    for surface in tiled.surfaces() {
        for pixel in surface.pixels().chunks(4) {
            let parts = pixel[..3].iter().map(|&part| (f32::from(part) / 127.5 - 1.0).powi(2));
            assert!((parts.sum::<f32>().sqrt() - 1.0).abs() < 0.01, "{pixel:?}");
        }
    }
}

#[test]
fn whatever_an_image_was_taken_for_it_loads_in_every_way_with_the_folders_values() {
    let studio = Studio::new();
    studio.save("m.obj", format!("mtllib m.mtl\nusemtl m\n{}", grid(1)));
    studio.save("m.mtl", "newmtl m\nmap_Kd veiled.png\nmap_Pr rough.png\n");
    let files = [
        ("bumps.png", bumps(|_| 255)),
        ("stone.png", stone()),
        ("leaf.png", photo(SIDE, |x, y| if x > y { 255 } else { 0 })),
        ("veiled.png", photo(SIDE, |x, _| (x * 3) as u8)),
        ("rough.png", grey()),
        ("tiles.png", pixel_art()),
    ];
    let names = files.each_ref().map(|(name, _)| *name);
    let mut keys = vec![names.join(";") + "{Array}", names.join(";") + "{Cube;Linear}"];
    for (name, file) in &files {
        studio.save(name, file);
        keys.extend(
            ["Linear", "Opaque", "Srgb", "Srgb;NoMips"].map(|it| format!("{name}{{{it}}}")),
        );
    }
    keys.extend(names[1..].iter().map(|&name| name.into()));
    for profile in ["desktop", "android"] {
        let (_, folder, pack) =
            (build(&studio, profile), studio.open(&["assets"]), studio.shipped());
        for key in &keys {
            let (found, wanted) = (texture(&pack, key), texture(&folder, key));
            let outline = |it: &Texture| (it.levels(), it.shape(), it.color_space());
            assert_eq!(outline(&found), outline(&wanted), "{key} for {profile}");
            for (found, wanted) in found.surfaces().zip(wanted.surfaces()) {
                let difference = if found.level() == 0 { difference(&found, &wanted) } else { 0.0 };
                assert!(difference < 5.0, "{key} for {profile} is off by {difference}");
            }
        }
        // Its alpha is data here, and so is not rescaled as a cut-out's is.
        let [found, wanted] = [&pack, &folder].map(|it| texture(it, "leaf.png{Linear}"));
        let alpha = |it: &Texture| it.surface(6, 0).unwrap().to_rgba8()[3];
        assert!(alpha(&found).abs_diff(alpha(&wanted)) < 8, "{profile}");
        for key in ["bumps.png", "bumps.png{Linear}", "bumps.png;bumps.png{Array}"] {
            let normals = texture(&pack, key);
            assert!(normals.format().is_compressed() && normals.color_space() == Linear, "{key}");
        }
    }
}

#[test]
fn an_image_that_no_format_suits_stores_only_its_largest_level() {
    let mut heights = Vec::new();
    let mut encoder = png::Encoder::new(&mut heights, SIDE, SIDE);
    encoder.set_depth(png::BitDepth::Sixteen);
    let values = Vec::from_iter((0..SIDE * SIDE).flat_map(|at| (at as u16 * 9).to_be_bytes()));
    encoder.write_header().unwrap().write_image_data(&values).unwrap();
    let studio = Studio::new();
    studio.save("light.png", &heights).save("heights.png", heights).save("tiles.png", pixel_art());
    for (rules, levels) in [("", 1), ("mips = 'ready'", 7)] {
        // Light gets its levels before the build finds that no block format holds it.
        studio.rules(&format!("{rules}\n[[rule]]\nfiles = 'light.png'\nrole = 'hdr'"));
        let (_, pack) = (build(&studio, "desktop"), studio.shipped());
        for name in ["heights.png", "tiles.png", "light.png"] {
            let stored = pack.load::<Bitmap>(name).unwrap().snapshot();
            assert!(!stored.format().is_compressed(), "{name}");
            assert_eq!([stored.levels(), texture(&pack, name).levels()], [levels, 7], "{name}");
        }
    }
}
