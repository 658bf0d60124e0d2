//! Which of the files that a model is made from ship beside it.

use serde_json::json;
use sutler::Scene;
use sutler::scene::Role;

use crate::studio::*;

/// A triangle and its image, which both lie in `shape.bin`.
pub(crate) fn save_model(studio: &Studio, name: &str, image: &[u8]) {
    let positions = [0f32, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0, 1.0, 0.0].map(f32::to_le_bytes).concat();
    let root = json!({
        "asset": {"version": "2.0"},
        "buffers": [{"uri": "shape.bin", "byteLength": 36 + image.len()}],
        "bufferViews": [{"buffer": 0, "byteLength": 36}, {"buffer": 0, "byteOffset": 36, "byteLength": image.len()}],
        "accessors": [{"bufferView": 0, "componentType": 5126, "count": 3, "type": "VEC3"}],
        "images": [{"bufferView": 1}], "textures": [{"source": 0}],
        "materials": [{"pbrMetallicRoughness": {"baseColorTexture": {"index": 0}}}],
        "meshes": [{"primitives": [{"attributes": {"POSITION": 0}, "material": 0}]}],
        "nodes": [{"mesh": 0}], "scenes": [{"nodes": [0]}],
    });
    studio.save(name, root.to_string()).save("shape.bin", [&positions, image].concat());
}

/// Builds for `desktop`, and lists the files whose own bytes ship, but for images and settings.
fn shipped_sources(studio: &Studio) -> Vec<String> {
    let project = studio.project().profile("desktop");
    let report = project.build(studio.at("game.pak")).cache(studio.at("cache")).run().unwrap();
    assert!(!report.has_failed(), "{:#?}", report.findings);
    let assets = studio.shipped();
    let is_wanted =
        |path: &String| !path.ends_with(".toml") && assets.tree().file(path).unwrap().has_source();
    paths(&assets).into_iter().filter(is_wanted).collect()
}

#[track_caller]
fn assert_has_its_map(studio: &Studio, name: &str, width: u32) {
    let scene = studio.shipped().load::<Scene>(name).unwrap().snapshot();
    assert!(scene.missing.is_empty() && !scene.meshes.is_empty(), "{:?}", scene.missing);
    assert_eq!(scene.materials[0].map(Role::Color).unwrap().texture.read().width(), width);
}

#[test]
fn a_quantized_model_ships_without_its_buffers_and_material_files() {
    let studio = Studio::with_game();
    save_model(&studio, "a.gltf", &png(16, 16, 1));
    studio.save("room.model.xml", "<model version='1'><node scene='a.gltf'/></model>");
    // The second build takes them from the cache.
    for note in ["one", "two"] {
        assert_eq!(
            shipped_sources(studio.save("notes.txt", note)),
            ["notes.txt", "room.model.xml"]
        );
        assert_has_its_map(&studio, "a.gltf", 16);
        assert_has_its_map(&studio, "room.model.xml", 16);
        assert_has_its_map(&studio, "hut/hut.obj", 8);
    }
}

#[test]
fn a_buffer_ships_if_a_rule_or_another_model_needs_it() {
    let studio = Studio::new();
    save_model(&studio, "a.gltf", &png(16, 16, 1));
    save_model(&studio, "b.gltf", &png(16, 16, 1));
    for (files, setting, wanted) in [
        ("shape.bin", "keep_source = true", &["shape.bin"][..]),
        ("b.gltf", "keep_source = true", &["b.gltf", "shape.bin"]),
        ("b.gltf", "cook = false", &["b.gltf", "shape.bin"]),
        ("b.gltf", "quantize = false", &["b.gltf", "shape.bin"]),
    ] {
        studio.rules(&format!("[[rule]]\nfiles = '{files}'\n{setting}"));
        assert_eq!(shipped_sources(&studio), wanted, "{setting}");
        assert_has_its_map(&studio, "a.gltf", 16);
        assert_has_its_map(&studio, "b.gltf", 16);
    }
}

#[test]
fn a_texture_that_a_model_only_looks_for_ships_though_it_is_not_cooked() {
    let studio = Studio::new();
    studio.save("hut.obj", format!("mtllib hut.mtl\nusemtl wood\n{}", grid(4)));
    studio.save("hut.mtl", "newmtl wood\nmap_Kd chêne.png\n").save("chêne.png", png(8, 8, 2));
    studio.rules("[[rule]]\nfiles = '*.png'\ncook = false");
    assert_eq!(shipped_sources(&studio), ["chêne.png"]);
    assert_has_its_map(&studio, "hut.obj", 8);
}

#[test]
fn a_model_is_cooked_though_an_image_in_it_cannot_be_read() {
    let studio = Studio::new();
    save_model(&studio, "a.gltf", &[&b"8BPS\0\x01"[..], &[0; 58]].concat());
    assert_eq!(shipped_sources(&studio), ["a.gltf", "shape.bin"]);
    let findings = studio.build().findings;
    assert!(findings.iter().any(|own| own.message.contains("a.gltf#image0")), "{findings:#?}");
    let assets = studio.shipped();
    assert!(assets.tree().file("a.gltf").unwrap().is_cooked());
    assert_eq!(assets.load::<Scene>("a.gltf").unwrap().read().missing, ["#image0"]);
}
