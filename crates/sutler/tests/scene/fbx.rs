//! FBX, text and binary.

mod animation;
mod defects;
mod materials;
mod space;
mod writer;

use std::sync::Arc;

use sutler::scene::Topology;

use crate::*;
use writer::{Fbx, TRIANGLE, array, layer, properties};

const BLENDER: &str = "Blender (stable FBX IO) - 4.2.0 - 5.12.3";

fn game(file: &Fbx) -> Game {
    Game::new(&[("a.fbx", file.text())])
}

/// Loads a file as text, and checks that it gives the same as binary.
#[track_caller]
fn load(file: &Fbx) -> Arc<Scene> {
    let game = Game::new(&[("text.fbx", file.text().into_bytes()), ("binary.fbx", file.binary())]);
    let scene = game.load("text.fbx");
    assert_eq!(summary(&game.load("binary.fbx")), summary(&scene));
    scene
}

/// A file with one node that has a mesh, and the ids of those.
fn one_mesh(node_properties: &[&str], mesh: &str) -> (Fbx, usize, usize) {
    let mut file = Fbx::default();
    let node = file.node(0, "Thing", node_properties);
    let mesh = file.mesh(node, mesh);
    (file, node, mesh)
}

fn polygons(positions: &str, corners: &str) -> String {
    array("Vertices", positions) + &array("PolygonVertexIndex", corners)
}

/// Where all that a scene draws is, with no skin.
fn drawn(scene: &Scene, pose: &[Matrix]) -> Vec<f32> {
    let mut numbers = Vec::new();
    for (node, world) in scene.nodes.iter().zip(pose) {
        for part in node.mesh.iter().flat_map(|&mesh| &scene.meshes[mesh].primitives) {
            numbers.extend(part.geometry.positions().iter().flat_map(|&own| moved(world, own)));
        }
    }
    numbers
}

#[test]
fn corners_with_equal_values_share_a_vertex() {
    let square = polygons("0,0,0,100,0,0,100,100,0,0,100,0", "0,1,-3,0,2,-4")
        + &layer("Normal", 0, "", &["0,0,1"; 6].join(","));
    let count = |uvs| {
        let (file, ..) = one_mesh(&[], &(square.clone() + &layer("UV", 0, "map", uvs)));
        first_geometry(&load(&file)).positions().len()
    };
    assert_eq!(count("0,0,1,0,1,1,0,0,1,1,0,1"), 4);
    assert_eq!(count("0,0,1,0,1,1,0.5,0,1,1,0,1"), 5);
}

#[test]
fn the_children_of_a_lod_group_are_levels_of_the_first_even_if_that_was_hidden() {
    let mut file = Fbx::default();
    let group = file.node(0, "Rock", &[]);
    file.add(group, "NodeAttribute::", "LodGroup", "");
    let near = file.node(group, "Near", &["Visibility Visibility 0"]);
    file.mesh(near, &polygons("0,0,0,100,0,0,100,100,0,0,100,0", "0,1,2,-4"));
    let far = file.node(group, "Far", &["Lcl_Scaling Lcl_Scaling 0.5,0.5,0.5"]);
    file.mesh(far, TRIANGLE);
    let scene = load(&file);
    assert_eq!(Vec::from_iter(scene.nodes.iter().filter_map(|node| node.mesh)), [0]);
    assert_near(&scene.bounds().unwrap().max, &[1.0, 1.0, 0.0]);
    assert_near(&scene.meshes[0].lods[0].primitives[0].geometry.bounds().max, &[0.5, 0.5, 0.0]);
}

#[test]
fn every_corner_keeps_its_own_values() {
    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..20 {
        // Few control points and few values, so that many corners meet and some are equal.
        let corners: Vec<_> = (0..300).map(|_| (random.i32(0..4), random.i32(0..30))).collect();
        let index =
            |(at, &(point, _)): (usize, &(i32, _))| if at % 3 == 2 { !point } else { point };
        let indices: Vec<_> =
            corners.iter().enumerate().map(|own| index(own).to_string()).collect();
        let uvs: Vec<_> = corners.iter().map(|(_, u)| format!("{u},0")).collect();
        let mesh = polygons("0,0,0,100,0,0,200,0,0,300,0,0", &indices.join(","))
            + &layer("Normal", 0, "", &["0,0,1"; 300].join(","))
            + &layer("UV", 0, "map", &uvs.join(","));
        let scene = load(&one_mesh(&[], &mesh).0);
        let geometry = first_geometry(&scene);
        let corner = |&vertex: &u32| {
            let (x, u) =
                (geometry.positions()[vertex as usize], geometry.uvs()[0][vertex as usize]);
            (x[0].round() as i32, u[0] as i32)
        };
        assert_eq!(geometry.indices().iter().map(corner).collect::<Vec<_>>(), corners);
    }
}

#[test]
fn a_concave_polygon_is_covered_exactly_and_a_face_of_two_corners_is_a_line() {
    let corner = "200,100,0,100,100,0,100,200,0,0,200,0,0,0,0,200,0,0";
    let scene = load(&one_mesh(&[], &polygons(corner, "0,1,2,3,4,-6,0,-3")).0);
    let areas: Vec<_> = face_normals(first_geometry(&scene)).iter().map(|own| own[2]).collect();
    assert!(areas.iter().all(|&area| area >= 0.0));
    assert_near(&[areas.iter().sum()], &[6.0]);
    assert_eq!(scene.meshes[0].primitives[1].geometry.topology(), Topology::Lines);
}

#[test]
fn a_quad_is_cut_as_its_editor_draws_it() {
    let (mut file, ..) = one_mesh(&[], &polygons("-200,0,0,0,-100,0,200,0,0,0,100,0", "0,1,2,-4"));
    for (application, diagonal) in [("Blender", [0, 2]), ("Maya", [1, 3])] {
        file.application = application;
        let scene = load(&file);
        let indices = first_geometry(&scene).indices();
        assert_eq!([indices[0], indices[2]], diagonal);
    }
}

#[test]
fn sets_of_coordinates_colours_and_the_files_tangents_are_read() {
    let layers = [
        layer("Normal", 0, "", "0,0,1,0,0,1,0,0,1"),
        layer("UV", 0, "map", "0,0,1,0,0,1"),
        layer("UV", 1, "light", "0,0.25,0,0,0,0"),
        layer("Color", 0, "", "1,0,0,1,0,1,0,1,0,0,1,0.5"),
        layer("Tangent", 0, "", "0,1,0,0,1,0,0,1,0"),
        layer("Binormal", 0, "", "1,0,0,1,0,0,1,0,0"),
    ];
    // Tangents belong to the coordinates that are in a layer with them.
    let member =
        |kind| format!("LayerElement: {{\nType: \"LayerElement{kind}\"\nTypedIndex: 0\n}}\n");
    let together =
        format!("\nLayer: 0 {{\n{}}}", ["UV", "Tangent", "Binormal"].map(member).concat());
    let (file, ..) = one_mesh(&[], &[TRIANGLE, &layers.concat(), &together].concat());
    let scene = load(&file);
    let geometry = first_geometry(&scene);
    assert_eq!([geometry.uvs()[0][0], geometry.uvs()[1][0]], [[0.0, 1.0], [0.0, 0.75]]);
    assert_eq!(geometry.colors()[2], [0.0, 0.0, 1.0, 0.5]);
    assert_near(&geometry.tangents()[0], &[0.0, 1.0, 0.0, -1.0]);
}

#[test]
fn instances_share_their_geometry_and_have_their_own_materials() {
    let (mut file, first, mesh) = one_mesh(&[], TRIANGLE);
    let red = file.material(first, "Red", &[]);
    let [second, third] = ["Second", "Third"].map(|name| file.node(0, name, &[]));
    file.connect(mesh, second);
    file.connect(mesh, third);
    file.connect(red, second);
    file.material(third, "Blue", &[]);
    let scene = load(&file);
    let part = |node: usize| &scene.meshes[scene.nodes[node].mesh.unwrap()].primitives[0];
    let names = [0, 1, 2].map(|node| &*scene.materials[part(node).material.unwrap()].name);
    assert_eq!((names, scene.meshes.len()), (["Red", "Red", "Blue"], 2));
    assert_eq!(part(0).geometry.positions().as_ptr(), part(2).geometry.positions().as_ptr());
}

#[test]
fn visibility_and_custom_properties_are_kept_and_an_editors_state_is_not() {
    let list = [
        "Visibility Visibility 0",
        "health int! 30",
        "is_boss Bool! 1",
        "team Enum! 1, \"Red~Blue\"",
        "spawn Vector! 1,2,3.5",
        "currentUVSet KString! \"map1\"",
    ];
    let scene = load(&one_mesh(&list, TRIANGLE).0);
    assert!(!scene.nodes[0].is_visible);
    let wanted = r#"{"health":30,"is boss":true,"spawn":[1.0,2.0,3.5],"team":"Blue"}"#;
    assert_eq!(scene.nodes[0].extras.as_deref(), Some(wanted));
}

#[test]
fn text_is_the_same_however_it_was_saved() {
    let text = one_mesh(&[], TRIANGLE).0.text();
    assert_same_however_saved("a.fbx", &text, &[], &[]);
    Game::new(&[("a.fbx", text.replace('\n', "\r"))]).fails::<Scene>(
        "a.fbx",
        sutler::ErrorKind::Invalid,
        "line feed",
    );
}
