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
fn an_unknown_key_in_any_object_or_extras_that_the_scene_lacks_keep_the_source() {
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
    let holds_extras = |pointer: &str| {
        let lists = ["nodes", "meshes", "primitives", "materials", "scenes", "animations"];
        let list = pointer.rsplit('/').nth(1).unwrap_or_default();
        ["", "/asset"].contains(&pointer) || lists.contains(&list)
    };
    let rigged = || Gltf::rigged().with("/scenes/0/nodes", json!([0, 2]));
    for make in [Gltf::textured, rigged] {
        let mut pointers = Vec::new();
        objects(&make().root, String::new(), &mut pointers);
        assert!(pointers.len() > 15);
        for pointer in pointers.into_iter().filter(|pointer| !pointer.contains("extras")) {
            for key in ["extras", "_custom"] {
                let game = make().with(&format!("{pointer}/{key}"), json!(0)).game();
                let is_held = key == "extras" && holds_extras(&pointer);
                assert_eq!(keeps_source(&game, "a.glb"), !is_held, "{pointer}/{key}");
            }
        }
    }
}

#[test]
fn what_the_scene_does_not_show_keeps_the_source() {
    let spares = [
        ("nodes", json!({"name": "Spare"})),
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
    let [physics, fur] = ["VENDOR_physics", "VENDOR_materials_fur"];
    warns("/extensionsUsed", json!([physics, "KHR_materials_unlit"]), physics);
    warns("/nodes/0/extensions", json!({physics: {"mass": 2}}), physics);
    warns("/meshes/0/primitives/0/extensions", json!({"VENDOR_outline": {}}), "VENDOR_outline");
    warns("/extensionsRequired", json!([fur]), fur);
    let heavy = Gltf::textured().with("/extensionsRequired", json!([physics]));
    heavy.game().fails::<Scene>("a.glb", ErrorKind::Unsupported, physics);
}
