mod arrays;
mod coverage;
#[cfg(feature = "draco")]
mod draco;
mod materials;
#[cfg(feature = "meshopt")]
mod meshopt;
mod nodes;
mod parts;
mod pointers;
mod quirks;

use serde_json::{Value, json};
use sutler::scene::{Alpha, LightShape, Projection, Role, Topology};
use sutler::{ColorSpace, ErrorKind, Filter, Geometry, Scene, Wrap};

use crate::*;

/// A file's JSON and its first buffer. Any that the JSON lists come after that one.
struct Gltf {
    root: Value,
    buffer: Vec<u8>,
}

impl Gltf {
    /// Accessor 0 has its positions.
    fn triangle() -> Self {
        let root = json!({
            "asset": {"version": "2.0"}, "bufferViews": [], "accessors": [],
            "meshes": [{"name": "Sail", "primitives": [{"attributes": {"POSITION": 0}}]}],
            "nodes": [{"name": "Boat", "mesh": 0}], "scenes": [{"nodes": [0]}],
        });
        let mut gltf = Self { root, buffer: Vec::new() };
        gltf.floats("VEC3", 3, &[0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0, 1.0, 0.0]);
        gltf
    }

    fn push(&mut self, list: &str, item: Value) -> usize {
        let list = self.root[list].as_array_mut().unwrap();
        list.push(item);
        list.len() - 1
    }

    fn view(&mut self, bytes: &[u8]) -> usize {
        let view = json!({"buffer": 0, "byteOffset": self.buffer.len(), "byteLength": bytes.len()});
        self.buffer.extend(bytes);
        self.buffer.resize(self.buffer.len().next_multiple_of(4), 0);
        self.push("bufferViews", view)
    }

    fn accessor(&mut self, shape: &str, component: u32, count: usize, bytes: &[u8]) -> usize {
        let view = self.view(bytes);
        self.push(
            "accessors",
            json!({"bufferView": view, "type": shape, "componentType": component, "count": count}),
        )
    }

    fn floats(&mut self, shape: &str, count: usize, numbers: &[f32]) -> usize {
        self.accessor(
            shape,
            5126,
            count,
            &numbers.iter().flat_map(|number| number.to_le_bytes()).collect::<Vec<_>>(),
        )
    }

    /// Sets the value at a JSON pointer, whose parent must be there.
    fn with(mut self, pointer: &str, value: Value) -> Self {
        let (parent, key) = pointer.rsplit_once('/').unwrap();
        self.root.pointer_mut(parent).unwrap()[key] = value;
        self
    }

    /// With an embedded colour map, and all the labels and hints that Blender writes.
    fn textured() -> Self {
        let mut gltf = Self::triangle();
        let view = gltf.view(&white_png(4, 4));
        let uvs = gltf.floats("VEC2", 3, &[0.0, 0.0, 1.0, 0.0, 0.0, 1.0]);
        gltf.with("/asset/generator", json!("An exporter"))
            .with("/accessors/0/min", json!([0, 0, 0]))
            .with("/bufferViews/0/target", json!(34962))
            .with(
                "/images",
                json!([{"bufferView": view, "mimeType": "image/png", "name": "Cloth"}]),
            )
            .with("/samplers", json!([{"magFilter": 9729, "minFilter": 9987}]))
            .with("/textures", json!([{"source": 0, "sampler": 0}]))
            .with(
                "/materials",
                json!([{"pbrMetallicRoughness": {"baseColorTexture": {"index": 0}}}]),
            )
            .with("/meshes/0/primitives/0/material", json!(0))
            .with("/meshes/0/primitives/0/attributes/TEXCOORD_0", json!(uvs))
    }

    fn primitive(&mut self) -> &mut Value {
        &mut self.root["meshes"][0]["primitives"][0]
    }

    fn text(&self, uri: Option<&str>) -> String {
        let mut root = self.root.clone();
        let others = self.root["buffers"].as_array().into_iter().flatten().cloned();
        root["buffers"] =
            [json!({"byteLength": self.buffer.len()})].into_iter().chain(others).collect();
        if let Some(uri) = uri {
            root["buffers"][0]["uri"] = json!(uri);
        }
        format!("{root:#}")
    }

    fn glb(&self) -> Vec<u8> {
        let text = self.text(None);
        let word = |number: usize| (number as u32).to_le_bytes();
        let header = [
            *b"glTF",
            word(2),
            word(28 + text.len() + self.buffer.len()),
            word(text.len()),
            *b"JSON",
        ];
        [header.as_flattened(), text.as_bytes(), &word(self.buffer.len()), b"BIN\0", &self.buffer]
            .concat()
    }

    fn game(&self) -> Game {
        Game::new(&[("a.glb", self.glb())])
    }

    /// Each scrambled copy must load or give an error that names a cause, and some must not load.
    #[cfg(any(feature = "draco", feature = "meshopt"))]
    fn survives_damage_to_its_buffer(&self) {
        let (text, mut random, mut refused) =
            (self.text(Some("a.bin")), fastrand::Rng::with_seed(1), 0);
        for round in 0..300 {
            let mut damaged = self.buffer.clone();
            for _ in 0..=round % 3 {
                damaged[random.usize(..self.buffer.len())] = random.u8(..);
            }
            let game = Game::new(&[("a.gltf", text.as_bytes()), ("a.bin", &damaged)]);
            if let Err(error) = game.assets.load::<Scene>("a.gltf") {
                let is_named = [ErrorKind::Invalid, ErrorKind::TooLarge].contains(&error.kind());
                assert!(is_named, "round {round}: {error}");
                refused += 1;
            }
        }
        assert!(refused > 20, "{refused}");
    }

    /// Two joints, of which the second turns a quarter about Z in two seconds, and a morph.
    fn rigged() -> Self {
        let mut gltf = Self::triangle();
        let joints = gltf.accessor("VEC4", 5121, 3, &[0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 7, 0]);
        let weights =
            gltf.floats("VEC4", 3, &[1.0, 0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0, 2.0, 2.0, 0.0, 0.0]);
        let half = 0.5f32.sqrt();
        let times = gltf.floats("SCALAR", 2, &[0.0, 2.0]);
        let turns = gltf.floats("VEC4", 2, &[0.0, 0.0, 0.0, 1.0, 0.0, 0.0, half, half]);
        let spline = gltf.floats("SCALAR", 6, &[0.0, 0.0, 1.0, 0.0, 1.0, 0.0]);
        *gltf.primitive() = json!({"attributes": {"POSITION": 0, "JOINTS_0": joints, "WEIGHTS_0": weights}, "targets": [{"POSITION": 0}]});
        gltf.root["meshes"][0]["extras"] = json!({"targetNames": ["Billow"]});
        gltf.root["nodes"] =
            json!([{"mesh": 0, "skin": 0}, {"name": "Tip"}, {"name": "Hip", "children": [1]}]);
        gltf.root["skins"] = json!([{"joints": [2, 1]}]);
        gltf.root["animations"] = json!([{
            "name": "Turn",
            "samplers": [{"input": times, "output": turns}, {"input": times, "output": spline, "interpolation": "CUBICSPLINE"}],
            "channels": [{"sampler": 0, "target": {"node": 1, "path": "rotation"}}, {"sampler": 1, "target": {"node": 0, "path": "weights"}}],
        }]);
        gltf
    }
}

#[test]
fn a_buffer_can_be_a_chunk_a_file_or_a_data_uri() {
    let gltf = Gltf::triangle();
    let encoded =
        "data:application/octet-stream;base64,AAAAAAAAAAAAAAAAAACAPwAAAAAAAAAAAAAAAAAAgD8AAAAA";
    let game = gltf.game();
    game.files.insert("b.gltf", gltf.text(Some("my%20data.bin"))).unwrap();
    game.files.insert("bins/my data.bin", gltf.buffer.clone()).unwrap();
    game.files.insert("c.gltf", gltf.text(Some(encoded))).unwrap();
    let wanted = summary(&game.load("a.glb"));
    assert_eq!(
        [summary(&game.load("b.gltf{Path=bins}")), summary(&game.load("c.gltf"))],
        [wanted.clone(), wanted]
    );
    game.fails::<Scene>("b.gltf", ErrorKind::NotFound, "my data.bin");
    assert_same_however_saved("c.gltf", &gltf.text(Some(encoded)), &[], &[]);
}

#[test]
fn accessors_can_be_sparse_interleaved_and_normalised() {
    let mut gltf = Gltf::triangle();
    let (indices, values) =
        (gltf.view(&[2]), gltf.view(&[0f32, 5.0, 0.0].map(f32::to_le_bytes).concat()));
    gltf.root["accessors"][0]["sparse"] = json!({"count": 1, "indices": {"bufferView": indices, "componentType": 5121}, "values": {"bufferView": values}});
    let colors = gltf.accessor("VEC3", 5121, 3, &[255, 0, 51, 9, 0, 255, 0, 9, 0, 0, 255]);
    gltf.root["accessors"][colors]["normalized"] = json!(true);
    gltf.root["bufferViews"][3]["byteStride"] = json!(4);
    gltf.primitive()["attributes"]["COLOR_0"] = json!(colors);
    let geometry = gltf.game().load::<Geometry>("a.glb");
    assert_eq!(geometry.positions()[2], [0.0, 5.0, 0.0]);
    assert_eq!(
        geometry.colors()[..],
        [[1.0, 0.0, 0.2, 1.0], [0.0, 1.0, 0.0, 1.0], [0.0, 0.0, 1.0, 1.0]]
    );
}

#[test]
fn every_mode_becomes_a_list_that_keeps_its_facing() {
    let mut gltf = Gltf::triangle();
    let square =
        gltf.floats("VEC3", 4, &[0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0, 1.0, 0.0, 1.0, 1.0, 0.0]);
    let mut in_mode = |mode: u32| {
        *gltf.primitive() = json!({"attributes": {"POSITION": square}, "mode": mode});
        gltf.game().load::<Geometry>("a.glb")
    };
    assert_eq!(face_normals(&in_mode(5)), [[0.0, 0.0, 1.0]; 2]);
    assert_eq!(in_mode(2).indices()[..], [0, 1, 1, 2, 2, 3, 3, 0]);
    assert_eq!((in_mode(0).topology(), in_mode(3).indices().len()), (Topology::Points, 6));
}

#[test]
fn a_primitive_takes_only_its_own_part_of_shared_vertices() {
    let mut gltf = Gltf::triangle();
    let all = gltf.floats("VEC3", 100, &(0..300).map(|number| number as f32).collect::<Vec<_>>());
    let indices = gltf.accessor("SCALAR", 5121, 4, &[70, 2, 2, 70]);
    *gltf.primitive() = json!({"attributes": {"POSITION": all}, "indices": indices, "mode": 1});
    let geometry = gltf.game().load::<Geometry>("a.glb");
    assert_eq!(
        (&**geometry.indices(), &**geometry.positions()),
        (&[0, 1, 1, 0][..], &[[210.0, 211.0, 212.0], [6.0, 7.0, 8.0]][..])
    );
}

#[test]
fn skins_morphs_and_clips_move_vertices() {
    let scene = Gltf::rigged().game().load::<Scene>("a.glb");
    assert_eq!(scene.nodes[scene.node_index("Tip").unwrap()].parent, scene.node_index("Hip"));
    assert_near(
        skinned(&scene, 9.0).as_flattened(),
        &[0.0, 0.0, 0.0, 0.0, 1.0, 0.0, -0.5, 0.5, 0.0],
    );
    assert_near(&skinned(&scene, 1.0)[1], &[0.5f32.sqrt(), 0.5f32.sqrt(), 0.0]);
    let (clip, mut weight) = (scene.clip("Turn").unwrap(), [0.0]);
    clip.channels[1].sample(1.0, &mut weight);
    assert_eq!((clip.duration(), weight), (2.0, [0.75]));
    let morph = &first_geometry(&scene).morphs()[0];
    assert_eq!(
        (&*morph.name, morph.positions[1], &*scene.meshes[0].weights),
        ("Billow", [1.0, 0.0, 0.0], &[0.0][..])
    );
}

#[test]
fn an_embedded_image_is_a_part_in_the_colour_space_of_each_use() {
    let mut gltf = Gltf::triangle();
    let view = gltf.view(&white_png(8, 4));
    gltf.root["images"] = json!([{"uri": "art/sheet.png"}, {"bufferView": view}]);
    gltf.root["samplers"] = json!([{"magFilter": 9728, "wrapS": 33648}]);
    gltf.root["textures"] = json!([{"source": 1, "sampler": 0}]);
    gltf.root["materials"] = json!([{
        "pbrMetallicRoughness": {"baseColorTexture": {"index": 0, "extensions": {"KHR_texture_transform": {"scale": [2, 3]}}}},
        "normalTexture": {"index": 0, "scale": 0.5}, "alphaMode": "MASK",
    }]);
    let scene = gltf.game().load::<Scene>("a.glb");
    let material = &scene.materials[0];
    let [color, normal] = [Role::Color, Role::Normal].map(|role| material.map(role).unwrap());
    assert_eq!((color.texture.key().as_str(), color.texture.read().width()), ("a.glb#image1", 8));
    assert_eq!(
        [color, normal].map(|map| map.texture.read().color_space()),
        [ColorSpace::Srgb, ColorSpace::Linear]
    );
    let sampling = color.sampling;
    assert_eq!(
        (sampling.scale, sampling.wrap, sampling.filter),
        ([2.0, 3.0], [Wrap::Mirror, Wrap::Repeat], Some(Filter::Pixel))
    );
    assert_eq!(
        (normal.sampling.strength, material.alpha, material.metallic),
        (0.5, Alpha::Mask(0.5), 1.0)
    );
}

#[test]
fn scenes_cameras_lights_and_instances_are_read() {
    let mut gltf = Gltf::triangle();
    gltf.root["cameras"] = json!([{"orthographic": {"xmag": 4, "ymag": 2, "znear": 1, "zfar": 9}}]);
    gltf.root["extensions"] = json!({"KHR_lights_punctual": {"lights": [{"type": "spot", "spot": {"outerConeAngle": 1}}]}});
    let extensions = json!({"KHR_lights_punctual": {"light": 0}, "EXT_mesh_gpu_instancing": {"attributes": {"TRANSLATION": 0}}});
    gltf.push("nodes", json!({"mesh": 0, "camera": 0, "extensions": extensions, "extras": 7, "translation": [0, 0, 5]}));
    gltf.push("scenes", json!({"name": "Fleet", "nodes": [1]}));
    let game = gltf.game();
    let (first, fleet) = (game.load::<Scene>("a.glb"), game.load::<Scene>("a.glb#fleet"));
    assert_eq!(
        (first.bounds().unwrap().max, fleet.bounds().unwrap().max),
        ([1.0, 1.0, 0.0], [2.0, 2.0, 5.0])
    );
    let (node, camera) = (&fleet.nodes[1], &fleet.cameras[0]);
    assert_eq!(
        (first.nodes[1].camera, node.camera, node.light, node.extras.as_deref()),
        (None, Some(0), Some(0), Some("7"))
    );
    assert_eq!((camera.projection, camera.aspect), (Projection::Orthographic(4.0), Some(2.0)));
    assert_eq!(fleet.lights[0].shape, LightShape::Spot { inner: 0.0, outer: 1.0 });
    game.fails::<Scene>("a.glb#navy", ErrorKind::BadDescriptor, "try #scene0, #Fleet");
}

#[test]
fn a_geometry_is_a_mesh_by_any_of_its_names_or_the_whole_scene() {
    let mut gltf = Gltf::triangle();
    gltf.root["nodes"] =
        json!([{"name": "Boat", "mesh": 0, "children": [1]}, {"mesh": 0, "scale": [-2, 1, 1]}]);
    let game = gltf.game();
    let scene = game.load::<Scene>("a.glb");
    for part in ["sail", "Boat", "mesh0", "Sail{Primitive=0}"] {
        let geometry = game.load::<Geometry>(&format!("a.glb#{part}"));
        assert_eq!(geometry.positions().as_ptr(), first_geometry(&scene).positions().as_ptr());
    }
    assert_eq!(face_normals(&game.load("a.glb")), [[0.0, 0.0, 1.0], [0.0, 0.0, 2.0]]);
    game.fails::<Geometry>("a.glb#Mast", ErrorKind::BadDescriptor, "try #Sail");
    game.fails::<Geometry>("a.glb#Sail{Primitive=1}", ErrorKind::BadDescriptor, "it has 1");
}

#[test]
fn errors_are_named() {
    let refused = |pointer: &str, value: Value, kind, words| {
        let mut gltf = Gltf::rigged();
        assert_eq!(gltf.accessor("SCALAR", 5121, 3, &[0, 1, 3]), 6);
        gltf.with(pointer, value).game().fails::<Scene>("a.glb", kind, words);
    };
    let unknown = "ACME_mesh_compression";
    refused("/extensionsRequired", json!([unknown]), ErrorKind::Unsupported, unknown);
    refused("/asset/version", json!("1.0"), ErrorKind::Unsupported, "glTF 1.0");
    refused("/asset/minVersion", json!("2.9"), ErrorKind::Unsupported, "a reader of glTF 2.9");
    let invalid = |pointer, value, words| refused(pointer, value, ErrorKind::Invalid, words);
    invalid(
        "/accessors/0/count",
        json!(1u64 << 62),
        "accessor 0 has more elements than its buffer view",
    );
    invalid("/accessors/0/type", json!("VEC2"), "where 3 numbers are needed");
    invalid("/accessors/0/count", json!("three"), "in accessors[0].count");
    invalid("/bufferViews/0/byteOffset", json!(u64::MAX), "buffer view 0 reaches past");
    invalid("/meshes/0/primitives/0/indices", json!(6), "uses vertex 3, and has only 3");
    invalid("/meshes/0/primitives/0/material", json!(0), "material 0, and has only 0");
    invalid("/nodes/1/children", json!([2]), "in a circle");
    invalid("/nodes/1/children", json!([1]), "two parents, or contains itself");
    invalid("/skins/0/joints", json!([2]), "uses joint 1, and its skin has only 1");
    invalid("/animations/0/samplers/0/output", json!(0), "9 numbers for 2 keys");
    let whole = Gltf::rigged().glb();
    Game::new(&[("a.glb", &whole[..whole.len() - 1])]).fails::<Scene>(
        "a.glb",
        ErrorKind::Invalid,
        "cut short",
    );
    let old = r#"{"asset": {"version": "1.0"}, "nodes": {"a": {}}}"#;
    Game::new(&[("a.gltf", old)]).fails::<Scene>("a.gltf", ErrorKind::Unsupported, "glTF 1.0");
    let late = r#"{"nodes": {"a": {}}, "scene": "main", "asset": {"version": "1.0"}}"#;
    Game::new(&[("a.gltf", late)]).fails::<Scene>("a.gltf", ErrorKind::Unsupported, "glTF 1.0");
    invalid("/nodes/0/children", json!({}), "in nodes[0].children: it is an object");
    invalid("/nodes/0/scale", json!(2), "in nodes[0].scale");
    invalid("/accessors/0/count", json!(-1), "in accessors[0].count");
    invalid("/skins/0/joints", json!([2, null]), "in skins[0].joints");
}

#[test]
fn morphs_that_multiply_one_accessor_are_refused() {
    let mut gltf = Gltf::triangle();
    let many = gltf.floats("VEC3", 30_000, &[0.0; 90_000]);
    *gltf.primitive() = json!({"attributes": {"POSITION": many}, "targets": vec![json!({"POSITION": many}); 50_000]});
    gltf.game().fails::<Scene>("a.glb", ErrorKind::TooLarge, "a.glb");
}

#[test]
fn damage_is_survived() {
    survives_damage::<Scene>("a.glb", "", &Gltf::rigged().glb(), b"0123459 \0\x7f\xff");
}

#[test]
fn integers_can_have_a_point_and_an_image_that_is_not_there_gets_a_placeholder() {
    let text = r#"{"asset": {"version": "2.0"}, "images": [{}, {"uri": "data:;base64,!"}],
        "textures": [{"source": 0.0}, {"source": 1e0}],
        "materials": [{"normalTexture": {"index": 0}, "emissiveTexture": {"index": 1.0}}]}"#;
    let scene = Game::new(&[("a.gltf", text)]).load::<Scene>("a.gltf");
    assert_eq!(scene.missing, ["#image0", "#image1"]);
    assert_refused("a.gltf", text, ("1.0}", "1.5}"), ErrorKind::Invalid, "floating point");
}

#[test]
fn a_sampler_that_reads_one_level_gets_no_mips() {
    let levels = |filter: u32| {
        let game = Gltf::textured().with("/samplers/0/minFilter", json!(filter)).game();
        game.load::<Scene>("a.glb").materials[0].maps[0].texture.read().levels()
    };
    assert_eq!([9728, 9729, 9984, 9987].map(levels), [1, 1, 3, 3]);
}

#[test]
fn tangents_follow_the_coordinates_that_a_transform_picks() {
    let mut gltf = Gltf::textured();
    let turned = gltf.floats("VEC2", 3, &[0.0, 0.0, 0.0, 1.0, 1.0, 0.0]);
    let map = json!({"index": 0, "extensions": {"KHR_texture_transform": {"texCoord": 1}}});
    let gltf = gltf
        .with("/meshes/0/primitives/0/attributes/TEXCOORD_1", json!(turned))
        .with("/materials/0/normalTexture", map);
    assert_near(&gltf.game().load::<Geometry>("a.glb").tangents()[0][..3], &[0.0, 1.0, 0.0]);
}

#[test]
fn a_morph_follows_the_vertices_that_tangents_split() {
    let mut gltf = Gltf::triangle();
    let points = [0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0, 1.0, 0.0, -1.0, 0.0, 0.0];
    let (positions, normals) =
        (gltf.floats("VEC3", 4, &points), gltf.floats("VEC3", 4, &[0.0, 0.0, 1.0].repeat(4)));
    let mirrored = gltf.floats("VEC2", 4, &[0.0, 1.0, 1.0, 1.0, 0.0, 0.0, 1.0, 1.0]);
    let indices = gltf.accessor("SCALAR", 5121, 6, &[0, 1, 2, 0, 2, 3]);
    let attributes = json!({"POSITION": positions, "NORMAL": normals, "TEXCOORD_0": mirrored});
    *gltf.primitive() =
        json!({"attributes": attributes, "indices": indices, "targets": [{"POSITION": positions}]});
    let geometry = gltf.game().load::<Geometry>("a.glb");
    assert_eq!(geometry.positions().len(), 6);
    assert_eq!(geometry.morphs()[0].positions[..], geometry.positions()[..]);
}

#[test]
fn a_morph_of_a_mesh_without_normals_turns_its_flat_normals() {
    let mut gltf = Gltf::triangle();
    let lay_flat = gltf.floats("VEC3", 3, &[0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, -1.0, -1.0]);
    gltf.primitive()["targets"] = json!([{"POSITION": lay_flat}]);
    let geometry = gltf.game().load::<Geometry>("a.glb");
    assert_eq!(
        (geometry.normals()[0], geometry.morphs()[0].normals[0]),
        ([0.0, 0.0, 1.0], [0.0, 1.0, -1.0])
    );
}

#[test]
fn instances_have_their_nodes_morph_weights_and_their_animation() {
    let instancing = json!({"EXT_mesh_gpu_instancing": {"attributes": {"TRANSLATION": 0}}});
    let gltf = Gltf::rigged()
        .with("/nodes/0/extensions", instancing)
        .with("/nodes/0/weights", json!([0.25]));
    let scene = gltf.game().load::<Scene>("a.glb");
    let instances = &scene.nodes[0].children;
    assert!(instances.iter().all(|&node| scene.nodes[node].weights.as_deref() == Some(&[0.25])));
    let animated: Vec<_> =
        scene.clips[0].channels[1..].iter().map(|channel| channel.node()).collect();
    assert_eq!((instances.len(), instances), (3, &animated));
}
