//! When a build may drop a glTF file, and which extensions are reported.

use super::*;

#[test]
fn a_plain_file_needs_no_source() {
    for gltf in
        [Gltf::triangle(), Gltf::textured(), Gltf::rigged().with("/scenes/0/nodes", json!([0, 2]))]
    {
        let (warnings, keeps_source) = parse_of(&gltf.game(), "a.glb");
        assert!(warnings.is_empty() && !keeps_source, "{warnings:?} {}", gltf.root);
    }
}

#[test]
fn extras_or_an_unknown_key_in_any_object_keep_the_source() {
    fn objects(value: &Value, pointer: String, all: &mut Vec<String>) {
        match value {
            Value::Array(items) => {
                for (index, item) in items.iter().enumerate() {
                    objects(item, format!("{pointer}/{index}"), all);
                }
            }
            Value::Object(fields) => {
                for (key, field) in fields {
                    objects(field, format!("{pointer}/{key}"), all);
                }
                all.push(pointer);
            }
            _ => {}
        }
    }
    let rigged = || Gltf::rigged().with("/scenes/0/nodes", json!([0, 2]));
    for make in [Gltf::textured, rigged] {
        let mut pointers = Vec::new();
        objects(&make().root, String::new(), &mut pointers);
        assert!(pointers.len() > 15);
        for pointer in pointers {
            for key in ["extras", "_custom"] {
                let game = make().with(&format!("{pointer}/{key}"), json!(0)).game();
                assert!(keeps_source(&game, "a.glb"), "{pointer}/{key}");
            }
        }
    }
}

#[test]
fn what_the_scene_does_not_show_keeps_the_source() {
    let spares = [
        ("nodes", json!({"name": "Spare"})),
        ("scenes", json!({"nodes": [0]})),
        ("meshes", json!({"primitives": [{"attributes": {"POSITION": 0}}]})),
        ("materials", json!({})),
        ("textures", json!({"source": 0})),
        ("images", json!({"uri": "art/sheet.png"})),
        ("accessors", json!({"type": "SCALAR", "componentType": 5126, "count": 1})),
        ("bufferViews", json!({"buffer": 0, "byteLength": 4})),
    ];
    for (list, item) in spares {
        let mut gltf = Gltf::textured();
        gltf.push(list, item);
        assert!(keeps_source(&gltf.game(), "a.glb"), "{list}");
    }
    assert!(keeps_source(
        &Gltf::textured().with("/asset/copyright", json!("Ours")).game(),
        "a.glb"
    ));

    let mut gltf = Gltf::triangle();
    gltf.buffer.extend(b"of no view");
    assert!(keeps_source(&gltf.game(), "a.glb"));
    let mut glb = [&Gltf::triangle().glb(), &b"\x04\0\0\0NOTEmine"[..]].concat();
    let len = glb.len() as u32;
    glb[8..12].copy_from_slice(&len.to_le_bytes());
    assert!(keeps_source(&Game::new(&[("a.glb", glb)]), "a.glb"));
}

#[test]
fn a_fifth_joint_keeps_the_source() {
    let with_second_set = |weight: f32| {
        let mut gltf = Gltf::rigged().with("/scenes/0/nodes", json!([0, 2]));
        let joints = gltf.accessor("VEC4", 5121, 3, &[0; 12]);
        let weights = gltf.floats("VEC4", 3, &[weight; 12]);
        gltf.primitive()["attributes"]["JOINTS_1"] = json!(joints);
        gltf.primitive()["attributes"]["WEIGHTS_1"] = json!(weights);
        keeps_source(&gltf.game(), "a.glb")
    };
    assert_eq!([0.0, 0.1].map(with_second_set), [false, true]);
}

#[test]
fn an_ignored_extension_is_named_whether_or_not_it_is_listed() {
    let warns = |pointer, value, name| {
        let game = Gltf::textured().with(pointer, value).game();
        assert_warns(&game, "a.glb", ErrorKind::Unsupported, name);
    };
    let [visibility, specular] = ["KHR_node_visibility", "KHR_materials_specular"];
    warns("/extensionsUsed", json!([visibility, "KHR_materials_unlit"]), visibility);
    warns("/nodes/0/extensions", json!({visibility: {"visible": false}}), visibility);
    warns("/meshes/0/primitives/0/extensions", json!({"KHR_materials_variants": {}}), "variants");
    warns("/extensionsRequired", json!([specular]), specular);
    let hidden = Gltf::textured().with("/extensionsRequired", json!([visibility]));
    hidden.game().fails::<Scene>("a.glb", ErrorKind::Unsupported, visibility);
}
