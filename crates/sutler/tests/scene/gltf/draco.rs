//! `KHR_draco_mesh_compression`.

use draco_core::{
    DataType, EncoderBuffer, EncoderOptions, GeometryAttributeType as Meaning, Mesh, MeshEncoder,
    PointAttribute, PointCloudEncoder,
};

use super::*;

const DRACO: &str = "KHR_draco_mesh_compression";
const EXTENSION: &str = "/meshes/0/primitives/0/extensions/KHR_draco_mesh_compression";
const SEQUENTIAL: i32 = 0;
const EDGEBREAKER: i32 = 1;
/// Each attribute's name, unique id, type and component type. The ids are not their places.
const ATTRIBUTES: [(&str, u32, &str, u32); 4] = [
    ("POSITION", 7, "VEC3", 5126),
    ("TEXCOORD_0", 0, "VEC2", 5123),
    ("JOINTS_0", 2, "VEC4", 5121),
    ("WEIGHTS_0", 1, "VEC4", 5121),
];

/// A square of whole-number points, whose other attributes follow from their positions.
fn grid(side: u32) -> Mesh {
    let points = || (0..side * side).map(|at| [at % side, at / side]);
    let positions = points().flat_map(|[x, y]| [x as f32, y as f32, 0.0]);
    let uvs = points().flatten().flat_map(|own| (own as u16 * 257).to_le_bytes());
    let joints = points().flat_map(|[x, _]| [x as u8 % 2, 0, 0, 0]);
    let arrays: [(_, _, _, Vec<u8>); 4] = [
        (Meaning::Position, 3, DataType::Float32, positions.flat_map(f32::to_le_bytes).collect()),
        (Meaning::TexCoord, 2, DataType::Uint16, uvs.collect()),
        (Meaning::Generic, 4, DataType::Uint8, joints.collect()),
        (Meaning::Generic, 4, DataType::Uint8, points().flat_map(|_| [255, 0, 0, 0]).collect()),
    ];
    let mut mesh = Mesh::new();
    mesh.set_num_points(points().len());
    for ((meaning, width, numbers, bytes), (_, id, ..)) in arrays.into_iter().zip(ATTRIBUTES) {
        let mut attribute = PointAttribute::new();
        attribute.init(meaning, width, numbers, false, points().len());
        attribute.buffer_mut().write(0, &bytes);
        attribute.set_unique_id(id);
        mesh.add_attribute_preserve_unique_id(attribute);
    }
    for at in points().filter(|point| !point.contains(&(side - 1))).map(|[x, y]| y * side + x) {
        mesh.add_face([at, at + 1, at + side].map(Into::into));
        mesh.add_face([at + 1, at + side + 1, at + side].map(Into::into));
    }
    mesh
}

fn options(method: i32, level: i32) -> EncoderOptions {
    let mut options = EncoderOptions::new();
    options.set_encoding_method(method);
    options.set_compression_level(level);
    options.set_attribute_quantization(0, 16);
    options
}

impl Gltf {
    /// A skinned primitive whose accessors have no views.
    fn with_draco(stream: &[u8], points: u32) -> Self {
        let mut gltf =
            Self::triangle().with("/accessors", json!([])).with("/bufferViews", json!([]));
        gltf.buffer.clear();
        let view = gltf.view(stream);
        *gltf.primitive() = json!({"extensions": {DRACO: {"bufferView": view}}});
        for (name, id, shape, component) in ATTRIBUTES {
            let accessor = json!({
                "type": shape, "componentType": component, "count": points,
                "normalized": matches!(name, "TEXCOORD_0" | "WEIGHTS_0"),
            });
            gltf.primitive()["attributes"][name] = json!(gltf.push("accessors", accessor));
            gltf.primitive()["extensions"][DRACO]["attributes"][name] = json!(id);
        }
        gltf.with("/extensionsRequired", json!([DRACO]))
            .with("/nodes", json!([{"mesh": 0, "skin": 0, "children": [1]}, {}]))
            .with("/skins", json!([{"joints": [0, 1]}]))
    }

    fn draco_grid(side: u32, method: i32, level: i32) -> Self {
        let (mut encoder, mut stream) = (MeshEncoder::new(), EncoderBuffer::new());
        encoder.set_mesh(grid(side));
        encoder.encode(&options(method, level), &mut stream).unwrap();
        let mut gltf = Self::with_draco(stream.data(), side * side);
        let count = (side - 1).pow(2) * 6;
        let indices = json!({"type": "SCALAR", "componentType": 5123, "count": count});
        gltf.primitive()["indices"] = json!(gltf.push("accessors", indices));
        gltf
    }
}

/// The file must load with no warning and need no source, and each vertex have its own attributes.
#[track_caller]
fn whole_grid(gltf: &Gltf) -> Geometry {
    let game = gltf.game();
    let (warnings, keeps_source) = parse_of(&game, "a.glb");
    assert!(warnings.is_empty() && !keeps_source, "{warnings:?}");
    let geometry = first_geometry(&game.load("a.glb")).clone();
    for (vertex, &[x, y, _]) in geometry.positions().iter().enumerate() {
        assert_near(&geometry.uvs()[0][vertex], &[x / 255.0, y / 255.0]);
        assert_eq!(geometry.joints()[vertex], [x.round() as u16 % 2, 0, 0, 0]);
        assert_eq!(geometry.weights()[vertex], [1.0, 0.0, 0.0, 0.0]);
    }
    geometry
}

#[test]
fn each_method_gives_the_triangles_and_the_attributes_by_their_ids() {
    for (method, level) in [(SEQUENTIAL, 7), (EDGEBREAKER, 3), (EDGEBREAKER, 10)] {
        // A strip's triangles are stored as a list too.
        for (side, mode) in [(2, 4), (9, 5), (30, 4)] {
            let gltf = Gltf::draco_grid(side, method, level);
            let geometry = whole_grid(&gltf.with("/meshes/0/primitives/0/mode", json!(mode)));
            let up = [0.0, 0.0, 1.0].repeat((side as usize - 1).pow(2) * 2);
            assert_near(face_normals(&geometry).as_flattened(), &up);
        }
    }
}

#[test]
fn a_point_cloud_is_points() {
    for method in [0, 1] {
        let (mut encoder, mut stream) = (PointCloudEncoder::new(), EncoderBuffer::new());
        encoder.set_point_cloud(grid(5).into_point_cloud());
        encoder.encode(&options(method, 7), &mut stream).unwrap();
        let gltf = Gltf::with_draco(stream.data(), 25);
        let geometry = whole_grid(&gltf.with("/meshes/0/primitives/0/mode", json!(0)));
        assert_eq!((geometry.topology(), geometry.indices().len()), (Topology::Points, 25));
    }
}

#[test]
fn morphs_and_other_attributes_are_read_beside_it() {
    let mut gltf = Gltf::draco_grid(2, SEQUENTIAL, 7);
    let own = gltf.floats("VEC3", 4, &[0.0, 0.0, 0.5, 1.0, 0.0, 0.5, 0.0, 1.0, 0.5, 1.0, 1.0, 0.5]);
    gltf.primitive()["attributes"]["COLOR_0"] = json!(own);
    gltf.primitive()["targets"] = json!([{"POSITION": own}]);
    let geometry = whole_grid(&gltf);
    for (vertex, &[x, y, _]) in geometry.positions().iter().enumerate() {
        assert_near(&geometry.colors()[vertex], &[x, y, 0.5, 1.0]);
        assert_near(&geometry.morphs()[0].positions[vertex], &[x, y, 0.5]);
    }
}

#[test]
fn a_fallback_and_the_accessors_counts_are_passed_over() {
    let mut gltf = Gltf::draco_grid(3, EDGEBREAKER, 7);
    let view = gltf.view(&[1; 9 * 12]);
    let gltf =
        gltf.with("/accessors/0/bufferView", json!(view)).with("/accessors/1/count", json!(2));
    assert_near(&whole_grid(&gltf).bounds().max, &[2.0, 2.0, 0.0]);
}

#[test]
fn primitives_that_share_accessors_keep_their_own_data() {
    let (mut gltf, large) =
        (Gltf::draco_grid(2, SEQUENTIAL, 7), Gltf::draco_grid(3, SEQUENTIAL, 7));
    let mut second = gltf.primitive().clone();
    second["extensions"][DRACO]["bufferView"] = json!(gltf.view(&large.buffer));
    gltf.root["meshes"][0]["primitives"].as_array_mut().unwrap().push(second);
    let scene = gltf.game().load::<Scene>("a.glb");
    let counts = scene.meshes[0].primitives.iter().map(|part| part.geometry.indices().len());
    assert_eq!(counts.collect::<Vec<_>>(), [6, 24]);
}

#[test]
fn an_attribute_that_is_not_named_keeps_the_source() {
    let mut gltf = Gltf::draco_grid(2, SEQUENTIAL, 7);
    gltf.root["accessors"][1] = json!({"type": "VEC2", "componentType": 5126, "count": 4});
    let names = gltf.root.pointer_mut(EXTENSION).unwrap()["attributes"].as_object_mut();
    names.unwrap().remove("TEXCOORD_0");
    assert!(keeps_source(&gltf.game(), "a.glb"));
}

#[test]
fn errors_are_named() {
    let refused = |pointer: &str, value: Value, words: &str| {
        let game = Gltf::draco_grid(4, EDGEBREAKER, 7).with(pointer, value).game();
        game.fails::<Scene>("a.glb", ErrorKind::Invalid, words);
    };
    let position = &format!("{EXTENSION}/attributes/POSITION");
    refused(position, json!(3), "in buffer view 0 has no attribute 3, for POSITION");
    refused(position, json!(0), "gives 2 numbers for POSITION, where 3 are needed");
    refused(&format!("{EXTENSION}/bufferView"), json!(1), "buffer view 1, and has only 1");
    for len in [0, 12, 40] {
        refused("/bufferViews/0/byteLength", json!(len), "is damaged or cut short");
    }
}

#[test]
fn a_header_is_held_to_the_size_limit_with_its_tables_of_corners() {
    // Edgebreaker's counts of vertices, faces, tables of seams, symbols and split symbols.
    let claim = |tables: u8| {
        let many = [0x80, 0x80, 0x04];
        let stream = [&b"DRACO\x02\x02\x01\x01\0\0\0"[..], &many, &many, &[tables], &many, &[0]];
        Gltf::with_draco(&stream.concat(), 3).game()
    };
    claim(1).fails::<Scene>("a.glb", ErrorKind::Invalid, "is damaged or cut short");
    claim(255).fails::<Scene>("a.glb", ErrorKind::TooLarge, "is past the size limit");
}

#[test]
fn damage_is_survived() {
    for (method, level) in [(SEQUENTIAL, 7), (EDGEBREAKER, 3), (EDGEBREAKER, 10)] {
        Gltf::draco_grid(6, method, level).survives_damage_to_its_buffer();
    }
}
