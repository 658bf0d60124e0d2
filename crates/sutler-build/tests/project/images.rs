//! An image has the same values from a pack as from its folder, whatever it is used as.

use std::sync::Arc;

use sutler::PixelFormat::*;
use sutler::{Assets, ColorSpace, ErrorKind, Scene, Sprite, Texture};

use crate::studio::*;

const SIDE: u32 = 16;

/// An image whose columns alternate between two pixels.
pub(crate) fn stripes(pair: [[u8; 4]; 2]) -> Vec<u8> {
    png_of(SIDE, SIDE, &pair.as_flattened().repeat((SIDE * SIDE / 2) as usize))
}

/// Its red averages to 128 as data, and to 162 as colour.
pub(crate) fn normals() -> Vec<u8> {
    stripes([[38, 128, 218, 255], [218, 128, 218, 255]])
}

pub(crate) fn cut_out() -> Vec<u8> {
    stripes([[200, 100, 40, 255], [40, 100, 200, 0]])
}

fn encode_png(
    configure: impl FnOnce(&mut png::Encoder<&mut Vec<u8>>),
    frames: &[&[u8]],
) -> Vec<u8> {
    let mut bytes = Vec::new();
    let mut encoder = png::Encoder::new(&mut bytes, 4, 4);
    configure(&mut encoder);
    let mut writer = encoder.write_header().unwrap();
    for frame in frames {
        writer.write_image_data(frame).unwrap();
    }
    writer.finish().unwrap();
    bytes
}

/// A 4×4 grey PNG of 16 bits.
pub(crate) fn heights() -> Vec<u8> {
    let heights: Vec<_> = (0..16_u16).flat_map(|at| (30_000 + at).to_be_bytes()).collect();
    encode_png(|encoder| encoder.set_depth(png::BitDepth::Sixteen), &[&heights])
}

fn animated_png() -> Vec<u8> {
    encode_png(|encoder| encoder.set_animated(2, 0).unwrap(), &[&[10; 16], &[200; 16]])
}

/// A 4×4 DDS of one Direct3D 9 format, with every pixel alike.
pub(crate) fn float_dds(format: u32, pixel: &[f32]) -> Vec<u8> {
    let mut header = [0; 32];
    header[..5].copy_from_slice(&[u32::from_le_bytes(*b"DDS "), 124, 0x1007, 4, 4]);
    header[19..22].copy_from_slice(&[32, 4, format]);
    let pixels = pixel.repeat(16).into_iter().flat_map(f32::to_le_bytes);
    header.into_iter().flat_map(u32::to_le_bytes).chain(pixels).collect()
}

/// A GLB that embeds `image`, and draws a triangle in a material with these members.
pub(crate) fn glb(material: &str, image: &[u8]) -> Vec<u8> {
    let json = format!(
        r#"{{"asset":{{"version":"2.0"}},"materials":[{{{material}}}],"textures":[{{"source":0}}],
        "images":[{{"bufferView":0,"mimeType":"image/png"}}],"scenes":[{{"nodes":[0]}}],
        "nodes":[{{"mesh":0}}],"meshes":[{{"primitives":[{{"attributes":{{"POSITION":0}},"material":0}}]}}],
        "accessors":[{{"componentType":5126,"type":"VEC3","count":3}}],
        "bufferViews":[{{"buffer":0,"byteLength":{0}}}],"buffers":[{{"byteLength":{0}}}]}}"#,
        image.len()
    );
    let chunk = |name: &[u8; 4], content: &[u8], padding| {
        let mut content = content.to_vec();
        content.resize(content.len().next_multiple_of(4), padding);
        [&(content.len() as u32).to_le_bytes(), name, &content[..]].concat()
    };
    let chunks = [chunk(b"JSON", json.as_bytes(), b' '), chunk(b"BIN\0", image, 0)].concat();
    [b"glTF", &2_u32.to_le_bytes(), &(chunks.len() as u32 + 12).to_le_bytes(), &chunks[..]].concat()
}

/// With a model whose material has these lines.
pub(crate) fn with_model(material: &str) -> Studio {
    let studio = Studio::new();
    studio.save("m.obj", format!("mtllib m.mtl\nusemtl m\n{}", grid(1)));
    studio.save("m.mtl", format!("newmtl m\n{material}\n"));
    studio
}

#[track_caller]
pub(crate) fn texture(assets: &Assets, key: &str) -> Arc<Texture> {
    assets.load::<Texture>(key).unwrap().snapshot()
}

/// The first pixel of a level.
pub(crate) fn corner(texture: &Texture, level: u32) -> [u8; 4] {
    texture.surface(level, 0).unwrap().to_rgba8()[..4].try_into().unwrap()
}

/// In every level, but for what blocks round away.
#[track_caller]
pub(crate) fn assert_close(found: &Texture, wanted: &Texture, tolerance: u8, case: &str) {
    let outline = |it: &Texture| (it.width(), it.levels(), it.color_space(), it.original_size());
    assert_eq!(outline(found), outline(wanted), "{case}");
    for (found, wanted) in found.surfaces().zip(wanted.surfaces()) {
        let (level, found, wanted) = (found.level(), found.to_rgba8(), wanted.to_rgba8());
        let worst = found.iter().zip(wanted.iter()).map(|(a, b)| a.abs_diff(*b)).max().unwrap();
        assert!(worst <= tolerance, "{case}: level {level} is off by {worst}");
    }
}

#[track_caller]
pub(crate) fn assert_needs_rule(assets: &Assets, key: &str, rule: &str) {
    let error = assets.load::<Texture>(key).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::CookedOnly, "{error}");
    assert!(error.remedy().unwrap().contains(rule), "{error}");
}

fn has_source(assets: &Assets, path: &str) -> bool {
    assets.tree().file(path).unwrap().has_source()
}

#[test]
fn an_image_with_more_than_its_pixels_keeps_its_source_wherever_it_is() {
    let with_text = |keyword: &str| {
        let add = |it: &mut png::Encoder<&mut Vec<u8>>| {
            it.add_text_chunk(keyword.into(), "x".into()).unwrap()
        };
        encode_png(add, &[&[7; 16]])
    };
    let studio = Studio::new();
    for folder in ["alone", "atlas"] {
        studio.save(&format!("{folder}/fire.png"), animated_png());
        studio.save(&format!("{folder}/card.png"), with_text("stats"));
        studio.save(&format!("{folder}/stamped.png"), with_text("Software"));
    }
    let map = r#""emissiveTexture":{"index":0}"#;
    studio.save("animated.glb", glb(map, &animated_png())).save("still.glb", glb(map, &normals()));
    studio.rules("[[rule]]\nfiles = 'atlas/*'\natlas = 'ui'");
    assert_findings(&studio.build().findings, &[]);
    let pack = studio.shipped();
    for folder in ["alone", "atlas"] {
        let kept = ["fire", "card", "stamped"]
            .map(|name| has_source(&pack, &format!("{folder}/{name}.png")));
        assert_eq!(kept, [true, true, false], "{folder}");
        let shipped = pack.tree().file(format!("{folder}/fire.png")).unwrap().read().unwrap();
        assert_eq!(shipped[..], animated_png());
    }
    assert_eq!(["animated.glb", "still.glb"].map(|path| has_source(&pack, path)), [true, false]);
}

#[test]
fn a_sprites_own_findings_are_reported() {
    let odd = |it: &mut png::Encoder<&mut Vec<u8>>| it.set_source_gamma(png::ScaledFloat::new(0.7));
    let studio = Studio::new();
    studio.save("a.png", encode_png(odd, &[&[7; 16]])).rules("atlas = 'ui'");
    assert_findings(&studio.build().findings, &[("warning", "a.png", "other than sRGB")]);
}

#[test]
fn max_size_averages_a_scenes_data_maps_as_data() {
    let studio = with_model("norm n.png");
    studio
        .save("n.png", normals())
        .save("e.glb", glb(r#""normalTexture":{"index":0}"#, &normals()));
    for rules in ["", "atlas = 'all'", "mips = 'ready'", "cook = false", "keep_source = true"] {
        let _ = studio.rules(&format!("max_size = 8\n{rules}")).build();
        for assets in [studio.open(&["assets"]), studio.shipped()] {
            for name in ["m.obj", "e.glb"] {
                let scene = assets.load::<Scene>(name).unwrap().snapshot();
                let map = scene.materials[0].maps[0].texture.snapshot();
                assert_eq!((map.width(), corner(&map, 0)[0]), (8, 128), "{name} with {rules}");
            }
        }
    }
}

#[test]
fn an_image_that_is_used_both_ways_is_cooked_for_both() {
    let studio = with_model("map_Kd n.png\nnorm n.png");
    let both = r#""emissiveTexture":{"index":0},"normalTexture":{"index":0}"#;
    studio.save("n.png", normals()).save("e.glb", glb(both, &normals()));
    for (rules, format) in [("max_size = 8", Rgba8), ("compression = 'bc7'", Bc7)] {
        let _ = studio.rules(rules).build();
        let pack = studio.shipped();
        assert!(!has_source(&pack, "n.png") && !has_source(&pack, "e.glb"));
        for name in ["n.png", "e.glb#image0"] {
            for (flags, red) in [("", 162), ("{Linear}", 128)] {
                let loaded = texture(&pack, &format!("{name}{flags}"));
                assert_eq!(loaded.format(), format);
                assert!(corner(&loaded, 1)[0].abs_diff(red) <= 1, "{name}{flags} with {rules}");
            }
        }
    }
}

#[test]
fn mips_that_were_cooked_for_another_use_are_made_again() {
    let studio = with_model("norm data.png");
    studio.save("colour.png", normals()).save("data.png", normals());
    for (rules, tolerance) in [("mips = 'ready'", 0), ("compression = 'bc7'", 2)] {
        let _ = studio.rules(rules).build();
        let (folder, pack) = (studio.open(&["assets"]), studio.shipped());
        for key in ["colour.png", "colour.png{Linear}", "data.png", "data.png{Linear}"] {
            assert_close(&texture(&pack, key), &texture(&folder, key), tolerance, key);
        }
    }
    assert_eq!(texture(&studio.shipped(), "colour.png{Linear;NoMips}").format(), Bc7);
}

#[test]
fn pixels_that_were_shrunk_for_another_use_fail_with_a_rule_that_works() {
    for atlas in ["", "atlas = 'all'\n"] {
        let studio = Studio::new();
        let with = |rule: &str| {
            let _ = studio.rules(&format!("max_size = 8\n{atlas}{rule}")).build();
            studio.shipped()
        };
        studio.save("n.png", normals());
        let pack = with("");
        assert_needs_rule(&pack, "n.png{Linear}", "color_space = \"linear\"");
        let error = pack.load::<Sprite>("n.png{Linear}").unwrap_err();
        assert_eq!(error.kind(), ErrorKind::CookedOnly);

        let pack = with("color_space = \"linear\"");
        assert_eq!(corner(&texture(&pack, "n.png{Linear}"), 0)[0], 128);
        assert_needs_rule(&pack, "n.png{Srgb}", "also_cook = [\"{Srgb}\"]");

        let pack = with("also_cook = [\"{Linear}\"]");
        let reds = ["n.png", "n.png{Linear}"].map(|key| corner(&texture(&pack, key), 0)[0]);
        assert_eq!((reds, has_source(&pack, "n.png")), ([162, 128], false));
        let sprite = pack.load::<Sprite>("n.png{Linear}").unwrap().snapshot();
        assert_eq!(corner(&sprite.texture().read(), 0)[0], 128);
    }
}

#[test]
fn an_image_is_cooked_again_when_its_use_changes() {
    for atlas in ["", "atlas = 'all'"] {
        let studio = with_model("map_Kd n.png");
        let _ = studio.save("n.png", normals()).rules(&format!("max_size = 8\n{atlas}")).build();
        let _ = studio.save("m.mtl", "newmtl m\nnorm n.png\n").build();
        assert_eq!(corner(&texture(&studio.shipped(), "n.png{Linear}"), 0)[0], 128);
    }
}

#[test]
fn with_any_rules_and_flags_a_pack_gives_the_folders_values_or_names_a_rule() {
    let (mut random, mut outcomes) = (fastrand::Rng::with_seed(1), [0; 2]);
    let rules: [&[&str]; 6] = [
        &["", "max_size = 8"],
        &["", "", "mips = 'ready'", "mips = 'none'"],
        &["", "compression = 'bc7'", "compression = 'bc3'"],
        &["", "", "color_space = 'linear'", "color_space = 'srgb'"],
        &["", "", "atlas = 'all'"],
        &["", "", "", "keep_source = true", "also_cook = ['{Linear}']"],
    ];
    for _ in 0..30 {
        let material =
            random.choice(["", "map_Kd a.png", "norm a.png", "map_Ke a.png\nnorm a.png"]);
        let (studio, alpha) = (with_model(material.unwrap()), random.choice([255, 60]).unwrap());
        let chosen = rules.map(|choices| *random.choice(choices).unwrap()).join("\n");
        studio.save("a.png", stripes([[30, 30, 30, 255], [220, 220, 220, alpha]]));
        let _ = studio.rules(&chosen).build();
        let (folder, pack) = (studio.open(&["assets"]), studio.shipped());
        let tolerance = if chosen.contains("compression") { 6 } else { 0 };
        for key in ["a.png", "a.png{Linear}", "a.png{Srgb}", "a.png{Opaque}", "a.png{NoMips}"] {
            let (case, loaded) =
                (format!("{key}, {material:?}, {chosen}"), pack.load::<Texture>(key));
            outcomes[usize::from(loaded.is_ok())] += 1;
            match loaded {
                Ok(it) => assert_close(&it.read(), &texture(&folder, key), tolerance, &case),
                Err(_) if chosen.contains("max_size") => {
                    assert_needs_rule(&pack, key, "a rule with")
                }
                Err(error) => panic!("{case}: {error}"),
            }
        }
        assert!(pack.load::<Scene>("m.obj").unwrap().read().missing.is_empty(), "{chosen}");
    }
    assert!(outcomes[0] > 5 && outcomes[1] > 100, "{outcomes:?}");
}

#[test]
fn an_opaque_material_shows_the_colour_of_transparent_pixels() {
    let studio = with_model("map_Kd a.png");
    let color = r#""pbrMetallicRoughness":{"baseColorTexture":{"index":0}}"#;
    studio.save("a.png", cut_out()).save("e.glb", glb(color, &cut_out()));
    studio.save("x.model.xml", "<model><material name='m' texture='a.png'/></model>");
    for rules in ["", "compression = 'bc3'", "max_size = 8", "atlas = 'all'\ncompression = 'bc3'"] {
        let _ = studio.rules(rules).build();
        for assets in [studio.open(&["assets"]), studio.shipped()] {
            for name in ["m.obj", "e.glb", "x.model.xml"] {
                let scene = assets.load::<Scene>(name).unwrap().snapshot();
                let [red, _, blue, _] = corner(&scene.materials[0].maps[0].texture.read(), 1);
                assert!(red.abs_diff(149) < 6 && blue.abs_diff(149) < 6, "{name} with {rules}");
            }
        }
    }
}

/// The stored pack is never made again: a change that fails here needs a new format.
#[test]
fn format_2_of_bitmaps_and_sprites_opens_whole() {
    let stored = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/project/stored/images-2.pak");
    let pack = Assets::open(stored).unwrap();
    for (name, level) in [("both.png", 0), ("ready.png", 1)] {
        let red = |flags| corner(&texture(&pack, &format!("{name}{flags}")), level)[0];
        assert_eq!([red(""), red("{Linear}")], [162, 128], "{name}");
    }
    let sprite = pack.load::<Sprite>("sprite.png").unwrap().snapshot();
    assert_eq!((sprite.rect().width, texture(&pack, "sprite.png").original_size()), (8, [16, 16]));
    assert_needs_rule(&pack, "sprite.png{Linear}", "color_space");
    let corners = ["photo.png", "photo.png{NoExif}"].map(|key| corner(&texture(&pack, key), 0)[0]);
    assert_eq!(corners, [4, 1]);
    let table = texture(&pack, "table.ktx2");
    assert_eq!((table.levels(), table.color_space()), (1, ColorSpace::Linear));
}
