//! What a pack keeps of materials, variants, extras, visibility and animation pointers.

use serde_json::{Value, json};
use sutler::scene::Role;
use sutler::{Assets, Scene};

use crate::images::{corner, glb};
use crate::scenes::barrel;
use crate::studio::*;

const SIDE: u32 = 72;
const GLOSSY: &str = r#""extensions":{"KHR_materials_pbrSpecularGlossiness":
    {"glossinessFactor":0.8,"specularGlossinessTexture":{"index":0}}}"#;

/// Adds one of everything that is not in a plain file.
pub(crate) fn add_everything(root: &mut Value) {
    let map = json!({"index": 0});
    let material = json!({"emissiveFactor": [1, 0, 0], "extras": {"sound": "oak"}, "extensions": {
        "KHR_materials_anisotropy": {"anisotropyStrength": 0.1, "anisotropyRotation": 0.2},
        "KHR_materials_clearcoat": {"clearcoatFactor": 0.3, "clearcoatRoughnessFactor": 0.4, "clearcoatTexture": map},
        "KHR_materials_dispersion": {"dispersion": 0.5},
        "KHR_materials_emissive_strength": {"emissiveStrength": 6},
        "KHR_materials_ior": {"ior": 1.7},
        "KHR_materials_iridescence": {"iridescenceFactor": 0.8, "iridescenceIor": 1.9, "iridescenceThicknessMinimum": 10},
        "KHR_materials_pbrSpecularGlossiness": {"glossinessFactor": 0.25, "specularGlossinessTexture": map},
        "KHR_materials_sheen": {"sheenColorFactor": [0.1, 0.2, 0.3], "sheenRoughnessFactor": 0.4},
        "KHR_materials_specular": {"specularFactor": 0.5, "specularColorFactor": [0.6, 0.7, 0.8]},
        "KHR_materials_transmission": {"transmissionFactor": 0.9},
        "KHR_materials_volume": {"thicknessFactor": 1, "attenuationDistance": 2, "attenuationColor": [0.3, 0.4, 0.5]},
        "VENDOR_fur": {"length": 3, "maskTexture": map},
    }});
    // Three times, which serve as the values too.
    let keys = json!({"bufferView": 0, "byteOffset": 2, "componentType": 5123, "count": 3, "type": "SCALAR"});
    let channel = |pointer: &str| {
        let extensions = json!({"KHR_animation_pointer": {"pointer": pointer}});
        json!({"sampler": 0, "target": {"path": "pointer", "extensions": extensions}})
    };
    let pointers = [
        "/nodes/2/extensions/KHR_node_visibility/visible",
        "/nodes/1/weights/3",
        "/materials/1/extensions/KHR_materials_ior/ior",
        "/materials/1/extensions/KHR_materials_clearcoat/clearcoatTexture/extensions/KHR_texture_transform/rotation",
        "/extensions/KHR_lights_punctual/lights/0/range",
        "/cameras/0/perspective/zfar",
        "/extras/wind",
    ];
    let hidden =
        json!({"mesh": 0, "extras": 1, "extensions": {"KHR_node_visibility": {"visible": false}}});
    let night = json!({"name": "Night", "nodes": [0, 2], "extras": 2});
    for (list, item) in
        [("materials", material), ("accessors", keys), ("nodes", hidden), ("scenes", night)]
    {
        root[list].as_array_mut().unwrap().push(item);
    }
    root["animations"] = json!([{"samplers": [{"input": 2, "output": 2}], "channels": pointers.map(channel), "extras": 3}]);
    root["cameras"] = json!([{"extras": 4}]);
    root["extensions"] = json!({
        "KHR_lights_punctual": {"lights": [{"extras": 5}]},
        "KHR_materials_variants": {"variants": [{"name": "Plain"}, {"name": "Rich"}]},
    });
    root["asset"] = json!({"version": "2.0", "copyright": "Ours", "extras": 6});
    (root["extras"], root["meshes"][0]["extras"]) = (json!(7), json!(8));
    let primitive = &mut root["meshes"][0]["primitives"][0];
    let mappings = json!({"mappings": [{"material": 1, "variants": [1]}]});
    (primitive["extras"], primitive["extensions"]) =
        (json!(9), json!({"KHR_materials_variants": mappings}));
}

/// All that a scene says, less its geometry and pixels.
pub(crate) fn outline(assets: &Assets, key: &str) -> String {
    let mut scene = Scene::clone(&assets.load(key).unwrap().read());
    let maps = scene.materials.iter_mut().flat_map(|material| material.maps.drain(..));
    let maps = Vec::from_iter(maps.map(|map| (map.role, map.sampling, map.name)));
    let primitives = scene.meshes.iter_mut().flat_map(|mesh| mesh.primitives.drain(..));
    let primitives = Vec::from_iter(primitives.map(|own| (own.material, own.variants, own.extras)));
    let pointers = scene.clips.iter().flat_map(|clip| &clip.pointers);
    let keys = Vec::from_iter(pointers.map(|own| (own.times().to_vec(), own.values().to_vec())));
    format!("{:#?}", (maps, primitives, keys, scene))
}

#[test]
fn all_that_a_file_says_of_its_materials_ships_without_its_source() {
    let studio = Studio::new();
    assert_findings(&studio.save("a.glb", barrel(add_everything)).build().findings, &[]);
    let (folder, pack) = (studio.open(&["assets"]), studio.shipped());
    assert!(!pack.tree().file("a.glb").unwrap().has_source());
    for key in ["a.glb", "a.glb#Night"] {
        assert_eq!(outline(&pack, key), outline(&folder, key));
    }
    let facts = facts(&pack, "scene a.glb");
    for words in
        ["clearcoat", "VENDOR_fur", "Rich", "/extras/wind", "primitives", "hidden_nodes", "Ours"]
    {
        assert!(facts.contains(words), "{words}: {facts}");
    }
}

/// Each channel is a different slope.
fn slopes(x: u32, y: u32) -> [u8; 4] {
    [40 + 2 * x, 30 + 2 * y, 220 - x - y, 100 + x - y].map(|value| value as u8)
}

fn slopes_png() -> Vec<u8> {
    let pixels = (0..SIDE * SIDE).flat_map(|at| slopes(at % SIDE, at / SIDE));
    png_of(SIDE, SIDE, &Vec::from_iter(pixels))
}

/// What a shader reads from one channel of a map must be near to what `wanted` makes of the source.
#[track_caller]
fn assert_reads(
    assets: &Assets,
    key: &str,
    (role, channel): (Role, usize),
    wanted: impl Fn([u8; 4]) -> f32,
) {
    let scene = assets.load::<Scene>(key).unwrap().snapshot();
    let texture = scene.materials[0].map(role).unwrap().texture.snapshot();
    let rgba = texture.surface(0, 0).unwrap().to_rgba8();
    let errors = (0..).zip(rgba.chunks(4)).map(|(at, pixel)| {
        (f32::from(pixel[channel]) - wanted(slopes(at % SIDE, at / SIDE))).abs()
    });
    let (error, format) = (errors.sum::<f32>() / (SIDE * SIDE) as f32, texture.format());
    assert!(format.is_compressed() && error < 4.0, "{role:?} in {format} is off by {error}");
}

fn build_for(studio: &Studio, profile: &str) -> Assets {
    let project = studio.project().profile(profile);
    let report = project.build(studio.at("game.pak")).cache(studio.at("cache")).run().unwrap();
    assert!(!report.has_failed(), "{:#?}", report.findings);
    studio.shipped()
}

#[test]
fn the_channel_that_a_map_is_read_from_survives_compression() {
    // The one image is also the colour of an opaque material, which has no use for its alpha.
    let material = r#""pbrMetallicRoughness":{"baseColorTexture":{"index":0}},"extensions":{
        "KHR_materials_anisotropy":{"anisotropyTexture":{"index":0}},
        "KHR_materials_sheen":{"sheenColorTexture":{"index":0},"sheenRoughnessTexture":{"index":0}},
        "KHR_materials_specular":{"specularTexture":{"index":0}},
        "KHR_materials_transmission":{"transmissionTexture":{"index":0}},
        "KHR_materials_volume":{"thicknessTexture":{"index":0}}}"#;
    let studio = Studio::new();
    studio.save("a.glb", glb(material, &slopes_png()));
    let maps = [
        (Role::Transmission, 0),
        (Role::Thickness, 1),
        (Role::Anisotropy, 2),
        (Role::SheenColor, 2),
        (Role::SheenRoughness, 3),
        (Role::SpecularStrength, 3),
    ];
    for profile in ["desktop", "android"] {
        let pack = build_for(&studio, profile);
        for (role, channel) in maps {
            assert_reads(&pack, "a.glb", (role, channel), |source| source[channel].into());
        }
    }
}

#[test]
fn a_build_cooks_the_roughness_that_is_made_from_a_glossiness_map() {
    let studio = Studio::new();
    let outside = format!(
        r#"{{"asset":{{"version":"2.0"}},"materials":[{{{GLOSSY}}}],"textures":[{{"source":0}}],"images":[{{"uri":"gloss.png"}}]}}"#
    );
    studio.save("a.glb", glb(GLOSSY, &slopes_png())).save("b.gltf", outside);
    let mut pixels = Vec::from_iter((0..SIDE * SIDE).map(|at| slopes(at % SIDE, at / SIDE)));
    // So that it is another image than the embedded one.
    pixels[0][0] += 1;
    studio.save("gloss.png", png_of(SIDE, SIDE, pixels.as_flattened()));
    let pack = build_for(&studio, "desktop");
    for key in ["a.glb", "b.gltf"] {
        let roughness = |source: [u8; 4]| 255.0 - 0.8 * f32::from(source[3]);
        assert_reads(&pack, key, (Role::MetallicRoughness, 1), roughness);
    }
}

#[test]
fn a_map_from_a_pack_is_not_turned_by_exif() {
    let mut photo = Vec::new();
    let mut encoder = png::Encoder::new(&mut photo, SIDE, SIDE);
    encoder.set_color(png::ColorType::Rgba);
    let mut writer = encoder.write_header().unwrap();
    let quarter_turn = b"MM\0*\0\0\0\x08\0\x01\x01\x12\0\x03\0\0\0\x01\0\x06\0\0";
    writer.write_chunk(png::chunk::ChunkType(*b"eXIf"), quarter_turn).unwrap();
    let pixels = (0..SIDE * SIDE).flat_map(|at| slopes(at % SIDE, at / SIDE));
    writer.write_image_data(&Vec::from_iter(pixels)).unwrap();
    writer.finish().unwrap();

    let studio = Studio::new();
    studio.save("a.glb", glb(r#""pbrMetallicRoughness":{"baseColorTexture":{"index":0}}"#, &photo));
    let scene = build_for(&studio, "desktop").load::<Scene>("a.glb").unwrap().snapshot();
    let [red, green, ..] = corner(&scene.materials[0].maps[0].texture.read(), 0);
    assert!(red.abs_diff(40) < 10 && green.abs_diff(30) < 10, "{red} {green}");
}

#[test]
fn bc1_is_refused_where_it_would_blacken_an_opaque_material_or_lose_alpha_that_is_data() {
    let color = r#""pbrMetallicRoughness":{"baseColorTexture":{"index":0}}"#;
    let sheen = r#""extensions":{"KHR_materials_sheen":{"sheenRoughnessTexture":{"index":0}}}"#;
    for material in [color, sheen] {
        let studio = Studio::new();
        studio.rules("compression = 'bc1'").save("a.glb", glb(material, &slopes_png()));
        let report = studio.try_build(|build| build);
        assert_findings(&report.findings, &[("error", "a.glb", "bc1 cannot hold it")]);
    }
}
