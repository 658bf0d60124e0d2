//! Units, axes, pivots, and what cameras and lights point at.

use sutler::scene::{LightShape, Projection, Transform};

use super::*;

const Z_UP: [&str; 6] = [
    "UpAxis int 2",
    "UpAxisSign int 1",
    "FrontAxis int 1",
    "FrontAxisSign int -1",
    "CoordAxis int 0",
    "CoordAxisSign int 1",
];
/// The same as `TRIANGLE`, in a space with Z up and in metres.
const STANDING: &str =
    "Vertices: *9 { a: 0,0,0,1,0,0,0,0,1 }\nPolygonVertexIndex: *3 { a: 0,1,-3 }";
const UPRIGHT: [f32; 9] = [0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0, 1.0, 0.0];

/// The mesh must be upright and in metres by itself, on a node that changes nothing.
#[track_caller]
fn assert_converted(file: &Fbx) {
    let alone = game(file).load::<Geometry>("a.fbx#Thing");
    assert_near(alone.positions().as_flattened(), &UPRIGHT);
    assert_near(&alone.normals()[0], &[0.0, 0.0, 1.0]);
    let identity = Transform::IDENTITY.matrix();
    assert_near(load(file).nodes[0].matrix.as_flattened(), identity.as_flattened());
}

#[test]
fn a_mesh_alone_is_upright_and_in_metres_however_it_was_exported() {
    assert_converted(&one_mesh(&[], TRIANGLE).0);

    let (mut z_up, ..) = one_mesh(&[], STANDING);
    z_up.settings = [&Z_UP[..], &["UnitScaleFactor double 100"]].concat();
    assert_converted(&z_up);

    let turned = ["Lcl_Rotation Vector -90,0,0", "Lcl_Scaling Vector 100,100,100"];
    for (list, mesh) in [(&turned[..], STANDING), (&[], TRIANGLE)] {
        let (mut blender, ..) = one_mesh(list, mesh);
        blender.creator = BLENDER;
        assert_converted(&blender);
    }

    let (mut max, ..) =
        one_mesh(&["PreRotation Vector -90,0,0", "RotationActive bool 1"], STANDING);
    max.settings = vec!["UpAxis int 1", "OriginalUpAxis int 2", "UnitScaleFactor double 100"];
    assert_converted(&max);

    let (mut shrunk, ..) = one_mesh(&["Lcl_Scaling Vector 0.01,0.01,0.01"], TRIANGLE);
    shrunk.settings = vec!["UnitScaleFactor double 100"];
    assert_converted(&shrunk);
}

#[test]
fn a_left_handed_file_keeps_its_front_faces() {
    let (mut file, ..) = one_mesh(&[], TRIANGLE);
    file.settings =
        vec!["UpAxis int 1", "FrontAxis int 2", "FrontAxisSign int -1", "CoordAxis int 0"];
    assert_near(&face_normals(first_geometry(&load(&file)))[0], &[0.0, 0.0, -1.0]);
}

#[test]
fn a_node_is_at_its_pivot() {
    let list = ["RotationPivot Vector 100,0,0", "Lcl_Rotation Vector 0,0,90"];
    let scene = load(&one_mesh(&list, TRIANGLE).0);
    assert_near(&scene.nodes[0].transform.translation, &[1.0, 0.0, 0.0]);
    let wanted = [1.0, -1.0, 0.0, 1.0, 0.0, 0.0, 0.0, -1.0, 0.0];
    assert_near(&drawn(&scene, &scene.world_matrices()), &wanted);
}

#[test]
fn a_geometric_transform_moves_a_mesh_and_not_the_children_or_other_instances() {
    let (mut file, node, mesh) = one_mesh(&["GeometricTranslation Vector 0,0,100"], TRIANGLE);
    let child = file.node(node, "Child", &[]);
    file.connect(mesh, child);
    let scene = load(&file);
    let depths: Vec<_> =
        drawn(&scene, &scene.world_matrices()).into_iter().skip(2).step_by(9).collect();
    assert_near(&depths, &[1.0, 0.0]);
    assert_eq!(scene.meshes.len(), 1);
}

#[test]
fn a_node_can_ignore_its_parents_scale() {
    for scale in ["2,2,2", "2,3,4"] {
        let mut file = Fbx::default();
        let parent = file.node(0, "Parent", &[&format!("Lcl_Scaling Vector {scale}")]);
        let child =
            file.node(parent, "Child", &["InheritType enum 2", "Lcl_Translation Vector 100,0,0"]);
        file.mesh(child, TRIANGLE);
        let scene = load(&file);
        let wanted = [2.0, 0.0, 0.0, 3.0, 0.0, 0.0, 2.0, 1.0, 0.0];
        assert_near(&drawn(&scene, &scene.world_matrices()), &wanted);
    }
}

#[test]
fn cameras_and_lights_point_where_the_file_has_them() {
    let mut file = Fbx { settings: Z_UP.into(), ..Fbx::default() };
    let [eye, lamp] = ["Eye", "Lamp"].map(|name| file.node(0, name, &[]));
    let lens = ["ApertureMode enum 2", "FieldOfView Number 60", "NearPlane Number 10"];
    file.add(eye, "NodeAttribute::", "Camera", &properties(&lens));
    let cone = ["LightType enum 2", "OuterAngle Number 90", "Intensity Number 250"];
    file.add(lamp, "NodeAttribute::", "Light", &properties(&cone));
    let scene = load(&file);
    let ahead = |node: usize| moved(&scene.nodes[node].matrix, [0.0, 0.0, -1.0]);
    // These are the file's +X and -Y.
    assert_near(&[ahead(0), ahead(1)].concat(), &[1.0, 0.0, 0.0, 0.0, 0.0, 1.0]);
    let (camera, light) = (&scene.cameras[0], &scene.lights[0]);
    assert_eq!((scene.nodes[0].camera, scene.nodes[1].light), (Some(0), Some(0)));
    let (Projection::Perspective(angle), LightShape::Spot { outer, .. }) =
        (camera.projection, light.shape)
    else {
        panic!("{camera:?} {light:?}")
    };
    let found = [angle.to_degrees(), camera.near, outer.to_degrees(), light.intensity];
    assert_near(&found, &[60.0, 0.1, 45.0, 2.5]);
}
