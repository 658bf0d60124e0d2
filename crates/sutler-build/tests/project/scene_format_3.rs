//! Format 3 of scenes keeps opening. The stored pack is never made again: a change that fails here
//! needs a new format.

use glam::{Mat4, Quat, Vec3};
use serde_json::json;
use sutler::{Assets, Scene};
use xxhash_rust::xxh3::Xxh3;

use crate::lods::model::*;
use crate::materials::{add_everything, outline};
use crate::scene_levels::assert_divides;
use crate::scenes::barrel;
use crate::studio::*;

const PACK: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/project/scenes/format-3.pak");

/// A ring with a skin, a morph and a clip, beside a flat-shaded block, some lines and some points.
fn hero() -> Vec<u8> {
    let mut glb = Glb::new();
    let joints = [(); 2].map(|()| glb.push("nodes", json!({})));
    let times = Vec::from_iter((0..40).map(|key| key as f32 / 39.0));
    let turns = times.iter().map(|time| Quat::from_rotation_z((time * 5.0).sin()).to_array());
    let target = |node, path| json!({"node": node, "path": path});
    glb.animate(target(joints[1], "rotation"), "LINEAR", &times, &Vec::from_iter(turns));
    glb.animate(target(joints[0], "translation"), "STEP", &[0.0, 0.6], &[[0.1; 3], [0.3; 3]]);
    glb.animate(target(joints[0], "scale"), "CUBICSPLINE", &[0.0, 1.0], &[[0.9; 3]; 6]);
    let (skin, ring) = (glb.skin(&joints, &[Mat4::IDENTITY; 2]), Shape::torus(32, 0.03));
    let mut primitive = glb.skinned(&ring, |own| ([0, 1], own.x.clamp(0.0, 1.0)));
    let lifts = Vec::from_iter(ring.positions.iter().map(|own| [0.0, own[2].max(0.0), 0.0]));
    primitive["targets"] = json!([{"POSITION": glb.floats(&lifts)}]);
    primitive["attributes"]["COLOR_0"] = glb.floats(&lifts).into();
    glb.node(primitive, json!({"name": "Ring", "skin": skin}));
    for (mode, size) in [(4, 100.0), (1, 2.0), (0, 1.0)] {
        let mut primitive = glb.flat(&Shape::grid(4, |u, v| Vec3::new(u, u * v, v) * size));
        primitive["mode"] = mode.into();
        glb.node(primitive, json!({}));
    }
    glb.bytes()
}

/// What the pack was built from, with these rules.
fn sources() -> Studio {
    let studio = Studio::new();
    studio.save("a.glb", barrel(add_everything)).save("b.glb", barrel(|_| {}));
    studio.save("exact.glb", hero()).save("small.glb", hero());
    studio.rules(
        "[[rule]]\nfiles = 'small.glb'\nquantize = true\nlods = 2\nanimation_error = 0.0003",
    );
    studio
}

/// Of every index, attribute and key as it is stored.
fn hash(assets: &Assets, descriptor: &str) -> String {
    let (scene, mut hash) = (scene(assets, descriptor), Xxh3::new());
    for primitive in scene.meshes.iter().flat_map(|mesh| mesh.all_primitives()) {
        let geometry = &primitive.geometry;
        hash.update(geometry.index_buffer().bytes());
        for buffer in geometry.vertex_buffers() {
            hash.update(&buffer.bytes);
        }
        for morph in geometry.morphs() {
            hash.update(morph.positions.bytes());
        }
    }
    for channel in &scene.clips[0].channels {
        hash.update(channel.times().bytes());
        hash.update(channel.values().bytes());
    }
    format!("{:016x}", hash.digest())
}

#[test]
fn every_mesh_and_key_is_what_was_stored() {
    let pack = Assets::open(PACK).unwrap();
    assert!(!pack.tree().file("exact.glb").unwrap().has_source());
    assert_eq!(
        [hash(&pack, "exact.glb"), hash(&pack, "small.glb")],
        ["a5afe72ad8399bee", "d24dde44885fee45"]
    );
    assert_eq!(scene(&pack, "small.glb").meshes[0].lods.len(), 2);
}

#[test]
fn the_stored_meshes_move_as_their_source_does() {
    let (pack, studio) = (Assets::open(PACK).unwrap(), sources());
    let posed = |scene: &Scene| skinned_points(scene, 2, 0, 0.7);
    let wanted = posed(&scene(&studio.open(&["assets"]), "exact.glb"));
    for (name, error) in [("exact.glb", 1e-5), ("small.glb", 0.01)] {
        let found = posed(&scene(&pack, name));
        let is_found = |point: &Vec3| found.iter().any(|own| own.distance(*point) < error);
        assert!(wanted.iter().step_by(7).all(is_found), "{name}");
    }
}

#[test]
fn materials_and_a_shared_image_open_whole() {
    let (pack, studio) = (Assets::open(PACK).unwrap(), sources());
    for key in ["a.glb", "a.glb#Night", "b.glb"] {
        assert_eq!(outline(&pack, key), outline(&studio.open(&["assets"]), key));
    }
    for key in ["bitmap a.glb#image0", "bitmap b.glb#image0"] {
        assert_eq!(facts(&pack, key), facts(&studio.open(&["assets"]), key));
    }
}

#[test]
fn its_levels_of_detail_load_apart() {
    assert_eq!(assert_divides(&Assets::open(PACK).unwrap(), "small.glb"), 3);
}
