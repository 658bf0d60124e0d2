//! What a build ships of a scene's file, and what it says about it.

use serde_json::{Value, json};
use sutler::{Assets, Bytes, Geometry, Scene};

use crate::studio::*;

/// A quantized triangle of a metre on an unnamed child of `Barrel`, whose map asks for no mips.
pub(crate) fn barrel(change: impl FnOnce(&mut Value)) -> Vec<u8> {
    let numbers: [u16; 16] = [0, 0, 0, 16383, 0, 0, 0, 16383, 0, 0, 0, 0, 4, 0, 0, 4];
    let (arrays, image) = (numbers.map(u16::to_le_bytes).concat(), png(4, 4, 1));
    let map = json!({"index": 0, "extensions": {"KHR_texture_transform": {"scale": [0.25, 0.25]}}});
    let mut root = json!({
        "asset": {"version": "2.0"},
        "extensionsUsed": ["KHR_mesh_quantization", "KHR_texture_transform"],
        "buffers": [{"byteLength": arrays.len() + image.len()}],
        "bufferViews": [{"buffer": 0, "byteLength": 32}, {"buffer": 0, "byteOffset": 32, "byteLength": image.len()}],
        "accessors": [
            {"bufferView": 0, "componentType": 5123, "count": 3, "type": "VEC3"},
            {"bufferView": 0, "byteOffset": 20, "componentType": 5123, "count": 3, "type": "VEC2"},
        ],
        "images": [{"bufferView": 1}], "samplers": [{"minFilter": 9728}], "textures": [{"source": 0, "sampler": 0}],
        "materials": [{"pbrMetallicRoughness": {"baseColorTexture": map}}],
        "meshes": [{"primitives": [{"attributes": {"POSITION": 0, "TEXCOORD_0": 1}, "material": 0}]}],
        "nodes": [{"name": "Barrel", "children": [1]}, {"mesh": 0, "scale": vec![1.0 / 16383.0; 3]}],
        "scenes": [{"nodes": [0]}],
    });
    change(&mut root);
    let chunk = |sort: &[u8], mut bytes: Vec<u8>, padding| {
        bytes.resize(bytes.len().next_multiple_of(4), padding);
        [&(bytes.len() as u32).to_le_bytes(), sort, &bytes].concat()
    };
    let chunks = [
        chunk(b"JSON", root.to_string().into(), b' '),
        chunk(b"BIN\0", [arrays, image].concat(), 0),
    ]
    .concat();
    [&b"glTF\x02\0\0\0"[..], &(chunks.len() as u32 + 12).to_le_bytes(), &chunks].concat()
}

#[track_caller]
fn assert_has_the_barrel(assets: &Assets) {
    assert!(!assets.tree().file("barrel.glb").unwrap().has_source());
    let geometry = assets.load::<Geometry>("barrel.glb#mesh0").unwrap().snapshot();
    assert!((geometry.bounds().max[0] - 1.0).abs() < 1e-4, "{:?}", geometry.bounds());
    assert_eq!(geometry.uvs()[0][1], [1.0, 0.0]);
    let scene = assets.load::<Scene>("barrel.glb").unwrap().snapshot();
    assert_eq!(scene.materials[0].maps[0].texture.read().levels(), 1);
}

#[test]
fn a_plain_glb_ships_without_its_source_and_loads_as_from_the_folder() {
    let studio = Studio::new();
    assert_findings(&studio.save("barrel.glb", barrel(|_| {})).build().findings, &[]);
    assert_has_the_barrel(&studio.shipped());
    studio.assert_alike(&["scene barrel.glb", "geometry barrel.glb", "geometry barrel.glb#Barrel"]);
}

/// The stored pack is that of the test above, and is never made again.
#[test]
fn a_scene_that_was_cooked_in_format_2_opens_whole() {
    let pack = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/project/scenes/format-2.pak");
    assert_has_the_barrel(&Assets::open(pack).unwrap());
}

#[test]
fn a_glb_with_unread_extras_or_an_unread_extension_ships_whole() {
    let studio = Studio::new();
    let body = json!({"VENDOR_physics": {"mass": 1}});
    let files = [
        ("extras.glb", barrel(|root| root["textures"][0]["extras"] = json!({"sound": "oak"}))),
        ("heavy.glb", barrel(|root| root["nodes"][0]["extensions"] = body)),
    ];
    for (name, bytes) in &files {
        studio.save(name, bytes);
    }
    // The second build takes them from the cache.
    for _ in 0..2 {
        assert_findings(&studio.build().findings, &[("warning", "heavy.glb", "VENDOR_physics")]);
        for (name, bytes) in &files {
            assert_eq!(studio.shipped().load::<Bytes>(*name).unwrap().read()[..], bytes[..]);
        }
    }
}

/// A tree whose material names `../textures/old/leaf.png`, beside another `leaf.png`.
fn with_a_namesake() -> Studio {
    let studio = Studio::new();
    studio.save("models/tree.obj", format!("mtllib tree.mtl\nusemtl leaf\n{}", grid(1)));
    studio.save("models/tree.mtl", "newmtl leaf\nmap_Kd ../textures/old/leaf.png\n");
    studio.save("models/leaf.png", png(4, 4, 1));
    studio
}

/// Builds, and checks the finding and what the folder and the pack make of the reference.
#[track_caller]
fn assert_guesses(studio: &Studio, is_guessed: bool) {
    let words =
        if is_guessed { "write \"leaf.png\" in \"models/tree.mtl\"" } else { "is loaded without" };
    let findings = studio.build().findings;
    let own: Vec<_> = findings.into_iter().filter(|own| own.path == "models/tree.obj").collect();
    assert_findings(&own, &[("warning", "models/tree.obj", words)]);
    for assets in [studio.open(&["assets"]), studio.shipped()] {
        let scene = assets.load::<Scene>("models/tree.obj").unwrap().snapshot();
        assert_eq!(scene.missing.is_empty(), is_guessed);
    }
}

#[test]
fn a_namesake_is_taken_and_reported_only_if_the_named_folder_is_not_in_the_project() {
    assert_guesses(&with_a_namesake(), true);
    assert_guesses(with_a_namesake().save("textures/old/bark.png", png(4, 4, 2)), false);
}

#[test]
fn a_folder_that_ships_no_file_rules_out_a_guess_in_the_pack_too() {
    let empty = with_a_namesake();
    std::fs::create_dir_all(empty.at("assets/Textures/old")).unwrap();
    assert_guesses(&empty, false);
    for rules in ["", "cook = false"] {
        let studio = with_a_namesake();
        studio.rules(&format!("{rules}\n[[rule]]\nfiles = '*.txt'\nship = false"));
        assert_guesses(studio.save("textures/old/notes.txt", "Gone"), false);
    }
}

#[test]
fn a_pack_does_not_guess_at_a_file_that_is_in_another_pack_or_does_not_ship() {
    let studio = with_a_namesake();
    studio.save("textures/old/leaf.png", png(4, 4, 2));
    for setting in ["filter = 'pixel'", "pack = 'hd'", "ship = false"] {
        let _ = studio.rules(&format!("[[rule]]\nfiles = 'textures/**'\n{setting}")).build();
        let scene = studio.shipped().load::<Scene>("models/tree.obj").unwrap().snapshot();
        assert_eq!(scene.missing.is_empty(), setting.starts_with("filter"), "{setting}");
    }
}
