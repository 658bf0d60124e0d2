//! A cooked scene's meshes are read and decoded only as they are asked for.

use std::fmt::Write;

use glam::{Mat4, Vec3};
use serde_json::json;
use sutler::{Assets, ErrorKind, Geometry, Kind, Scene};

use crate::lods::model::{Glb, Shape, scene};
use crate::studio::*;

/// An object of unconnected triangles at random places, which do not compress.
fn rubble(name: &str, triangles: usize) -> String {
    let (mut text, mut random) =
        (format!("o {name}\n"), fastrand::Rng::with_seed(triangles as u64));
    for _ in 0..triangles {
        for _ in 0..3 {
            writeln!(text, "v {} {} {}", random.f32(), random.f32(), random.f32()).unwrap();
        }
        text += "f -3 -2 -1\n";
    }
    text
}

fn quarry() -> Studio {
    let studio = Studio::new();
    let _ = studio.save("quarry.obj", rubble("Heap", 40_000) + &rubble("Stone", 10)).build();
    studio
}

#[test]
fn one_mesh_loads_though_the_bytes_of_another_are_damaged() {
    let studio = quarry();
    let pack = studio.at("game.pak");
    let mut bytes = std::fs::read(&pack).unwrap();
    assert!(bytes.len() > 1 << 20);
    bytes[300 << 10] ^= 1;
    std::fs::write(&pack, bytes).unwrap();
    let assets = Assets::open(pack).unwrap();
    let stone = assets.load::<Geometry>("quarry.obj#Stone").unwrap();
    assert_eq!(stone.read().indices().len(), 30);
    let error = assets.load::<Geometry>("quarry.obj#Heap").unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Damaged, "{error}");
}

#[test]
fn a_scene_in_another_layout_is_in_memory_once() {
    let studio = quarry();
    let assets = studio.shipped();
    let scene = assets.load::<Scene>("quarry.obj{Vertices=quantized interleaved}").unwrap();
    let size = scene.read().memory_size();
    assert!((120_000 * 16..120_000 * 17).contains(&size), "{size}");
    let in_memory = assets.stats().asset_bytes as usize;
    assert!((size..size + (100 << 10)).contains(&in_memory), "{in_memory}");
}

#[test]
fn a_pack_that_is_overwritten_is_not_read_at_the_places_of_its_old_meshes() {
    let (studio, other) = (quarry(), Studio::new());
    let assets = studio.shipped();
    let _stone = assets.load::<Geometry>("quarry.obj#Stone").unwrap();
    let _ = other.save("quarry.obj", rubble("Heap", 41_000) + &rubble("Stone", 10)).build();
    std::fs::write(studio.at("game.pak"), std::fs::read(other.at("game.pak")).unwrap()).unwrap();
    let error = assets.load::<Geometry>("quarry.obj#Heap").unwrap_err().to_string();
    assert!(error.contains("was replaced"), "{error}");
}

#[test]
fn a_layout_without_joints_leaves_the_skin_on_its_node() {
    let (studio, mut glb) = (Studio::new(), Glb::new());
    let joint = glb.push("nodes", json!({}));
    let skin = glb.skin(&[joint], &[Mat4::IDENTITY]);
    let primitive = glb.skinned(&Shape::torus(4, 0.0), |_| ([0, 0], 0.0));
    glb.node(primitive, json!({"skin": skin}));
    let _ = studio.save("a.glb", glb.bytes()).build();
    for assets in [studio.open(&["assets"]), studio.shipped()] {
        assert_eq!(scene(&assets, "a.glb{Vertices=position}").nodes[1].skin, Some(0));
    }
}

#[test]
fn a_mesh_loads_without_reading_the_clips() {
    let (studio, mut glb) = (Studio::new(), Glb::new());
    let primitive = glb.smooth(&Shape::torus(4, 0.0));
    let node = glb.node(primitive, json!({"name": "Body"}));
    let mut random = fastrand::Rng::with_seed(1);
    let times = Vec::from_iter((0..120_000).map(|frame| frame as f32));
    let places = Vec::from_iter(times.iter().map(|_| [(); 3].map(|()| random.f32())));
    glb.animate(json!({"node": node, "path": "translation"}), "LINEAR", &times, &places);
    let _ = studio.save("a.glb", glb.bytes()).build();
    let whole = scene(&studio.shipped(), "a.glb");
    assert_eq!(whole.clips[0].channels[0].values()[..], *places.as_flattened());

    let mut bytes = std::fs::read(studio.at("game.pak")).unwrap();
    bytes[300 << 10] ^= 1;
    std::fs::write(studio.at("damaged.pak"), bytes).unwrap();
    let assets = Assets::open(studio.at("damaged.pak")).unwrap();
    for descriptor in ["a.glb#Body", "a.glb"] {
        assert_eq!(assets.load::<Geometry>(descriptor).unwrap().read().triangle_count(), 32);
    }
    assert_eq!(assets.load::<Scene>("a.glb").unwrap_err().kind(), ErrorKind::Damaged);
}

/// A mesh of a bolt of a centimetre, the ring that it is on, and a smaller ring.
fn barrel(rules: &str) -> Studio {
    let (studio, mut glb) = (Studio::new(), Glb::new());
    let primitives = [(4, 0.005, 14.0), (32, 10.0, 0.0), (32, 5.0, 0.0)].map(|(side, size, x)| {
        let matrix = Mat4::from_translation(Vec3::X * x) * Mat4::from_scale(Vec3::splat(size));
        glb.smooth(&Shape::torus(side, 0.0).moved(matrix))
    });
    let mesh = glb.push("meshes", json!({"name": "Barrel", "primitives": primitives}));
    glb.push("nodes", json!({"mesh": mesh}));
    let _ = studio.save("a.glb", glb.bytes()).rules(rules).build();
    studio
}

#[test]
fn a_primitive_keeps_its_number_in_a_level_that_leaves_out_another() {
    let studio = barrel("lods = 1");
    let assets = studio.shipped();
    let level = &scene(&assets, "a.glb{Lod=1}").meshes[0].primitives;
    assert_eq!(Vec::from_iter(level.iter().map(|own| own.base)), [Some(1), Some(2)]);
    let load =
        |number| assets.load::<Geometry>(&format!("a.glb#Barrel{{Lod=1;Primitive={number}}}"));
    for (number, own) in (1..).zip(level) {
        assert_eq!(load(number).unwrap().read().bounds(), own.geometry.bounds());
    }
    for (number, words) in [(0, "leaves out primitive 0"), (3, "it has 3")] {
        let error = load(number).unwrap_err().to_string();
        assert!(error.contains(words), "{error}");
    }
}

#[test]
fn a_primitive_alone_is_on_the_grid_of_its_mesh() {
    let studio = barrel("");
    for assets in [studio.open(&["assets"]), studio.shipped()] {
        let whole = scene(&assets, "a.glb{Vertices=quantized}");
        for (number, own) in whole.meshes[0].primitives.iter().enumerate() {
            let descriptor = format!("a.glb#Barrel{{Primitive={number};Vertices=quantized}}");
            let alone = assets.load::<Geometry>(&descriptor).unwrap().snapshot();
            assert!(alone.positions()[..] == own.geometry.positions()[..], "{descriptor}");
        }
    }
}

#[test]
fn a_build_stores_the_tangents_that_the_settings_ask_for() {
    let (studio, mut glb) = (Studio::new(), Glb::new());
    let mut primitive = glb.smooth(&Shape::torus(4, 0.0));
    primitive["material"] = glb.push("materials", json!({})).into();
    glb.node(primitive, json!({}));
    for (rules, are_stored) in [("", false), ("vertices = 'quantized tangents'", true)] {
        let _ = studio.save("a.glb", glb.bytes()).rules(rules).build();
        let scene = scene(&studio.shipped(), "a.glb{Vertices=floats}");
        let tangents =
            scene.meshes[0].primitives[0].geometry.element(sutler::scene::Attribute::Tangent);
        assert_eq!(tangents.is_some(), are_stored);
    }
}
