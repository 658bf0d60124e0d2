//! Levels of detail that an artist made, from the folder and from a pack.

use glam::{Mat4, Quat, Vec3};
use serde_json::{Value, json};
use sutler::{Assets, Geometry, Scene};

use super::model::*;
use super::triangle_counts;
use crate::studio::*;

/// The sides of each level's grid.
const SIDES: [u32; 3] = [16, 8, 4];
const COUNTS: [usize; 3] = [512, 128, 32];

pub(super) fn both(name: &str, bytes: impl AsRef<[u8]>, check: impl Fn(&Assets)) {
    both_with("lods = 3", name, bytes, check);
}

pub(super) fn both_with(rules: &str, name: &str, bytes: impl AsRef<[u8]>, check: impl Fn(&Assets)) {
    let studio = Studio::new();
    _ = studio.save(name, bytes).rules(rules).build();
    check(&studio.open(&["assets"]));
    check(&studio.shipped());
}

pub(super) fn rings(nodes: [Value; 3]) -> Glb {
    let mut glb = Glb::new();
    for (side, node) in SIDES.into_iter().zip(nodes) {
        let primitive = glb.smooth(&Shape::torus(side, 0.0));
        glb.node(primitive, node);
    }
    glb
}

pub(super) fn named(names: [&str; 3]) -> Glb {
    rings(names.map(|name| json!({"name": name})))
}

pub(super) fn drawn(scene: &Scene) -> Vec<usize> {
    scene.nodes.iter().filter_map(|node| node.mesh).collect()
}

pub(super) fn triangles_of(assets: &Assets, descriptor: &str) -> usize {
    assets.load::<Geometry>(descriptor).unwrap().read().triangle_count()
}

#[track_caller]
fn assert_is_one_ring(assets: &Assets, file: &str) {
    let scene = scene(assets, file);
    assert_eq!((drawn(&scene), triangle_counts(&scene)), (vec![0], COUNTS.into()));
    // The middle of a side of an n-gon is 1 − cos(π/n) of its radius inside the circle.
    let [first, second] = [0, 1].map(|level| scene.meshes[0].lods[level].error);
    assert!((0.08..0.16).contains(&first) && (0.35..0.6).contains(&second), "{first}, {second}");
    assert_eq!(triangles_of(assets, file), COUNTS[0]);
}

#[test]
fn names_of_nodes_or_meshes_make_levels_that_still_load_by_those_names() {
    let mut by_meshes = named(["A", "B", "C"]);
    for level in 0..3 {
        by_meshes.root["meshes"][level]["name"] = format!("Rock_LOD{level}").into();
    }
    let mut unplaced = named(["", "", ""]);
    unplaced.root["meshes"] = by_meshes.root["meshes"].clone();
    unplaced.root["nodes"] = json!([{"mesh": 0}]);
    let mut nested = named(["Rock", "Rock_LOD1", "Rock_LOD2"]);
    nested.root["nodes"][0]["children"] = json!([1, 2]);
    let plain = [["Rock_LOD0", "Rock_LOD1", "Rock_LOD2"], ["rock", "ROCK_lod1", "Rock.Lod2"]];
    for glb in plain.map(named).into_iter().chain([by_meshes, unplaced, nested]) {
        both("a.glb", glb.bytes(), |assets| {
            assert_is_one_ring(assets, "a.glb");
            let parts = ["a.glb#Rock_LOD1", "a.glb#mesh2", "a.glb#mesh0{Lod=1}"];
            assert_eq!(parts.map(|part| triangles_of(assets, part)), [128, 32, 128]);
        });
    }
}

#[test]
fn an_obj_whose_levels_lie_side_by_side_has_them_in_one_place_if_asked() {
    let (mut text, mut start) = (String::new(), 1);
    for (level, side) in SIDES.into_iter().enumerate() {
        let shape =
            Shape::torus(side, 0.0).moved(Mat4::from_translation(Vec3::X * 4.0 * level as f32));
        text += &format!("o Rock_LOD{level}\n");
        text.extend(shape.positions.iter().map(|[x, y, z]| format!("v {x} {y} {z}\n")));
        let faces =
            shape.indices.as_chunks::<3>().0.iter().map(|own| own.map(|index| index + start));
        text.extend(faces.map(|[a, b, c]| format!("f {a} {b} {c}\n")));
        start += shape.positions.len() as u32;
    }
    both("a.obj", &text, |assets| assert_eq!(drawn(&scene(assets, "a.obj")), [0, 1, 2]));
    both_with("lod_names = 'anywhere'", "a.obj", text, |own| assert_is_one_ring(own, "a.obj"));
}

#[test]
fn things_that_only_look_like_levels_are_all_drawn() {
    let mut scenery = rings([0, 10, 20].map(|x| json!({"translation": [x, 0, 0]})));
    for level in 0..3 {
        scenery.root["meshes"][level]["name"] = format!("Rock_LOD{level}").into();
    }
    for glb in [scenery, named(["Rock_LOD0", "Tree_LOD1", "Clod2"])] {
        both("a.glb", glb.bytes(), |assets| assert_eq!(drawn(&scene(assets, "a.glb")), [0, 1, 2]));
    }
}

#[test]
fn a_level_is_where_its_own_node_has_it_and_instances_share_it() {
    let (mut glb, turn) = (Glb::new(), Quat::from_rotation_x(1.0));
    let matrix =
        Mat4::from_scale_rotation_translation(Vec3::new(-2.0, 2.0, 2.0), turn, Vec3::Y * 9.0);
    let shapes = [Shape::torus(16, 0.0), Shape::torus(8, 0.0).moved(matrix.inverse())];
    for shape in shapes {
        let primitive = glb.smooth(&shape);
        glb.push("meshes", json!({"primitives": [primitive]}));
    }
    for x in [0, 5000] {
        let first = glb.push("nodes", json!({"name": "LOD0", "mesh": 0}));
        glb.push("nodes", json!({"name": "LOD1", "mesh": 1, "matrix": matrix.to_cols_array()}));
        glb.push("nodes", json!({"translation": [x, 0, 0], "children": [first, first + 1]}));
    }
    both("a.glb", glb.bytes(), |assets| {
        let scene = scene(assets, "a.glb");
        assert_eq!(drawn(&scene), [0, 0]);
        let wanted = Shape::torus(8, 0.0).positions;
        for corner in triangles(scene.meshes[0].level(1)).as_flattened() {
            assert!(wanted.iter().any(|&own| corner.distance(own.into()) < 1e-4), "{corner}");
        }
    });
}

#[test]
fn msft_lod_gives_levels_that_switch_at_their_screen_coverage() {
    let first = json!({
        "extensions": {"MSFT_lod": {"ids": [1, 2]}},
        "extras": {"MSFT_screencoverage": [0.25, 0.01, 0.001]},
    });
    let mut glb = rings([first, json!({"name": "Medium"}), json!({})]);
    glb.push("nodes", json!({"scale": [2, 2, 2], "children": [0]}));
    glb.push("scenes", json!({"nodes": [3]}));
    glb.root["extensionsRequired"] = json!(["MSFT_lod"]);
    both("a.glb", glb.bytes(), |assets| {
        let scene = scene(assets, "a.glb");
        assert_eq!((drawn(&scene), triangle_counts(&scene)), (vec![0], COUNTS.into()));
        let mesh = &scene.meshes[0];
        assert_eq!(
            [545.0, 535.0, 110.0, 105.0].map(|own| mesh.level_for_size(own, 1.0)),
            [0, 1, 1, 2]
        );
        assert_eq!(mesh.level(1)[0].geometry.bounds().max[0], mesh.bounds().max[0]);
        assert_eq!(triangles_of(assets, "a.glb#Medium"), 128);
    });
    for (ids, words) in [([1, 9], "refers to node 9"), ([1, 0], "has itself")] {
        glb.root["nodes"][0]["extensions"]["MSFT_lod"]["ids"] = json!(ids);
        let studio = Studio::new();
        let error = studio.save("a.glb", glb.bytes()).open(&["assets"]).load::<Scene>("a.glb");
        assert!(error.unwrap_err().to_string().contains(words), "{words}");
    }
}

#[test]
fn the_meshes_of_a_group_switch_together_and_one_may_vanish() {
    let mut glb = Glb::new();
    let small = Mat4::from_translation(Vec3::X) * Mat4::from_scale(Vec3::splat(0.2));
    let parts = [("Body", 16, Mat4::IDENTITY), ("Wheel", 8, small), ("Whole", 4, Mat4::IDENTITY)];
    for (name, side, matrix) in parts {
        let primitive = glb.smooth(&Shape::torus(side, 0.0));
        glb.node(primitive, json!({"name": name, "matrix": matrix.to_cols_array()}));
    }
    glb.push("nodes", json!({"name": "Car_LOD0", "children": [0, 1]}));
    glb.push("nodes", json!({"name": "Car_LOD1", "children": [2]}));
    both("a.glb", glb.bytes(), |assets| {
        assert_eq!(["a.glb", "a.glb{Lod=1}"].map(|own| triangles_of(assets, own)), [640, 32]);
        let scene = scene(assets, "a.glb");
        let [body, wheel] = [0, 1].map(|mesh| &scene.meshes[mesh].lods[0]);
        assert!(wheel.primitives.is_empty() && (wheel.error * 0.2 / body.error - 1.0).abs() < 1e-4);
    });
}

#[test]
fn a_level_with_a_skin_and_morphs_of_its_own_moves_as_it_did() {
    let model = |names: [&str; 2]| {
        let (mut glb, shift) = (Glb::new(), Mat4::from_translation(Vec3::new(0.0, 0.2, 0.0)));
        let joints = [(); 3].map(|()| glb.push("nodes", json!({})));
        for (joint, axis) in joints.into_iter().zip(Vec3::AXES) {
            let turns =
                [Quat::IDENTITY, Quat::from_axis_angle(axis, 1.0)].map(|own| own.to_array());
            glb.animate(json!({"node": joint, "path": "rotation"}), "LINEAR", &[0.0, 1.0], &turns);
        }
        let skins = [glb.skin(&[0, 1], &[Mat4::IDENTITY; 2]), glb.skin(&[2, 0], &[shift; 2])];
        for (level, morphs) in [&["Smile", "Blink"][..], &["Blink"]].into_iter().enumerate() {
            let shape = Shape::torus(SIDES[level], 0.0);
            let mut primitive = glb.skinned(&shape, |own| ([0, 1], own.x.clamp(0.0, 1.0)));
            let target = json!({"POSITION": glb.floats(&shape.positions)});
            primitive["targets"] = vec![target; morphs.len()].into();
            glb.node(primitive, json!({"name": names[level], "skin": skins[level]}));
            glb.root["meshes"][level]["extras"] = json!({"targetNames": morphs});
        }
        glb.bytes()
    };
    let studio = Studio::new();
    let apart = scene(&studio.save("a.glb", model(["Near", "Far"])).open(&["assets"]), "a.glb");
    let wanted = skinned_points(&apart, 4, 0, 0.7);
    both("a.glb", model(["Hero_LOD0", "Hero_LOD1"]), |assets| {
        let scene = scene(assets, "a.glb");
        assert_eq!((drawn(&scene), &scene.skins[0].joints), (vec![0], &vec![0, 1, 2]));
        for point in skinned_points(&scene, 3, 1, 0.7) {
            assert!(wanted.iter().any(|own| own.distance(point) < 1e-4), "{point}");
        }
        let morphs = scene.meshes[0].level(1)[0].geometry.morphs().iter();
        let morphs = Vec::from_iter(morphs.map(|own| (&*own.name, own.positions.is_empty())));
        assert_eq!(morphs, [("Smile", true), ("Blink", false)]);
    });
}
