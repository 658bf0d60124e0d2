//! What an artist's levels of detail must leave alone, and what they warn of.

use glam::Mat4;
use serde_json::{Value, json};

use super::authored::{both, both_with, drawn, named, rings, triangles_of};
use super::model::*;
use crate::studio::*;

#[test]
fn a_mesh_gets_a_groups_levels_only_where_it_is_in_the_group() {
    let lantern = json!({"name": "Lantern", "translation": [0, 1, 0]});
    let mut glb = rings([json!({"name": "House_LOD0"}), json!({"name": "House_LOD1"}), lantern]);
    glb.root["nodes"][0]["children"] = json!([2]);
    for x in [10, 20] {
        glb.push("nodes", json!({"name": "Lamp", "mesh": 2, "translation": [x, 0, 0]}));
    }
    both("a.glb", glb.bytes(), |assets| {
        let counts = ["a.glb", "a.glb{Lod=1}"].map(|own| triangles_of(assets, own));
        assert_eq!(counts, [512 + 3 * 32, 128 + 2 * 32]);
        assert_eq!(drawn(&scene(assets, "a.glb")), [0, 2, 3, 3]);
    });
}

#[test]
fn nodes_that_share_the_levels_of_msft_lod_all_have_them() {
    let first = json!({"extensions": {"MSFT_lod": {"ids": [1, 2]}}});
    let mut glb = rings([first, json!({}), json!({})]);
    glb.push("nodes", glb.root["nodes"][0].clone());
    glb.push("nodes", json!({"translation": [9, 0, 0], "children": [3]}));
    glb.push("scenes", json!({"nodes": [0, 4]}));
    both("a.glb", glb.bytes(), |assets| {
        assert_eq!(drawn(&scene(assets, "a.glb")), [0, 0]);
        assert_eq!(triangles_of(assets, "a.glb{Lod=2}"), 2 * 32);
    });
}

#[test]
fn a_level_by_name_that_is_placed_elsewhere_stays_there() {
    // The rings are 2.8 across, so the nearer one's box overlaps the first's.
    for x in [2, 200] {
        let mut glb = named(["Tree", "Tree_LOD1", "Tree_LOD2"]);
        glb.root["nodes"][2]["translation"] = json!([x, 0, 0]);
        both("a.glb", glb.bytes(), |assets| {
            let scene = scene(assets, "a.glb");
            assert_eq!((drawn(&scene), scene.meshes[0].lods.len()), (vec![0, 2], 1));
        });
    }
    let mut glb = named(["Rock_LOD0", "Rock_LOD1", "Backdrop"]);
    glb.root["nodes"][2]["translation"] = json!([200, 0, 0]);
    glb.root["meshes"][2]["name"] = "Rock_LOD2".into();
    for (rule, meshes) in [("anywhere", &[0, 2][..]), ("none", &[0, 1, 2])] {
        both_with(&format!("lod_names = '{rule}'"), "a.glb", glb.bytes(), |assets| {
            assert_eq!(drawn(&scene(assets, "a.glb")), meshes, "{rule}");
        });
    }
}

#[test]
fn what_is_hidden_within_a_level_stays_on_its_node() {
    for parent in [0, 1] {
        let mut glb = named(["A_LOD0", "A_LOD1", "Collider"]);
        glb.root["nodes"][parent]["children"] = json!([2]);
        glb.root["nodes"][2]["extensions"] = json!({"KHR_node_visibility": {"visible": false}});
        // Its box is the level's, so it is the likeliest base.
        glb.root["meshes"][2] = glb.root["meshes"][1].clone();
        glb.root["meshes"][0]["primitives"][0] =
            glb.smooth(&Shape::torus(16, 0.0).moved(Mat4::from_scale([1.1; 3].into())));
        both("a.glb", glb.bytes(), |assets| {
            assert_eq!(["a.glb", "a.glb{Lod=1}"].map(|own| triangles_of(assets, own)), [512, 128]);
            assert_eq!(drawn(&scene(assets, "a.glb")), [0, 2]);
        });
    }
}

#[test]
fn the_primitives_of_a_level_stand_for_those_with_their_materials() {
    let mut glb = Glb::new();
    glb.root["materials"] = json!([{}, {}, {}]);
    for (level, materials) in [&[0, 1, 2][..], &[2, 1]].into_iter().enumerate() {
        let primitives = Vec::from_iter(materials.iter().map(|&material| {
            let mut primitive = glb.smooth(&Shape::torus(4 + material, 0.0));
            primitive["material"] = material.into();
            primitive
        }));
        let mesh = glb.push("meshes", json!({"primitives": primitives}));
        glb.push("nodes", json!({"name": format!("A_LOD{level}"), "mesh": mesh}));
    }
    both("a.glb", glb.bytes(), |assets| {
        let parts = ["mesh0{Lod=1;Primitive=1}", "mesh0{Lod=1;Primitive=2}", "A_LOD1{Primitive=0}"];
        assert_eq!(parts.map(|part| triangles_of(assets, &format!("a.glb#{part}"))), [50, 72, 72]);
    });
}

/// Levels of one shape, each with the primitive and the node that `level` makes of that.
fn levels(count: usize, level: impl Fn(&mut Glb, &Shape, usize) -> (Value, Value)) -> Glb {
    let mut glb = Glb::new();
    for number in 0..count {
        let (primitive, mut node) = level(&mut glb, &Shape::torus(4, 0.0), number);
        node["name"] = format!("A_LOD{number}").into();
        glb.node(primitive, node);
    }
    glb
}

#[test]
fn a_file_ships_with_a_warning_if_its_levels_lose_anything() {
    let plain = |count| levels(count, |glb, shape, _| (glb.smooth(shape), json!({})));
    let with_morphs = |from| {
        levels(2, |glb, shape, level| {
            let mut primitive = glb.smooth(shape);
            if level >= from {
                primitive["targets"] = json!([{"POSITION": glb.floats(&shape.positions)}]);
            }
            (primitive, json!({}))
        })
    };
    let skinned = levels(2, |glb, shape, level| match level {
        0 => (glb.smooth(shape), json!({})),
        _ => {
            let skin = glb.skin(&[0], &[Mat4::IDENTITY]);
            (glb.skinned(shape, |_| ([0, 0], 0.0)), json!({"skin": skin}))
        }
    });
    let mut animated = with_morphs(0);
    animated.animate(json!({"node": 1, "path": "weights"}), "LINEAR", &[0.0, 1.0], &[[0.0], [1.0]]);
    let cases = [
        (plain(16), None),
        (with_morphs(0), None),
        (plain(17), Some("after the 16th")),
        (with_morphs(1), Some("a morph in a level")),
        (skinned, Some("a skin on a level")),
        (animated, Some("animated morphs in a level")),
    ];
    for (glb, words) in cases {
        let studio = Studio::new();
        let report = studio.save("a.glb", glb.bytes()).build();
        let expected = Vec::from_iter(words.map(|words| ("warning", "a.glb", words)));
        assert_findings(&report.findings, &expected);
        let has_source = studio.shipped().tree().file("a.glb").unwrap().has_source();
        assert_eq!(has_source, words.is_some(), "{words:?}");
    }
}
