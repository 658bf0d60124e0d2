//! A cooked scene's meshes are read and decoded only as they are asked for.

use std::fmt::Write;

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
    let skin = glb.skin(&[joint], &[glam::Mat4::IDENTITY]);
    let primitive = glb.skinned(&Shape::torus(4, 0.0), |_| ([0, 0], 0.0));
    glb.node(primitive, json!({"skin": skin}));
    let _ = studio.save("a.glb", glb.bytes()).build();
    for assets in [studio.open(&["assets"]), studio.shipped()] {
        assert_eq!(scene(&assets, "a.glb{Vertices=position}").nodes[1].skin, Some(0));
    }
}
