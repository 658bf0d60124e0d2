//! Defects that exporters are reported to write, and that leave the model whole.

use super::*;

#[track_caller]
fn assert_as_if_clean(game: &Game, words: &str) {
    assert_warns(game, "a.glb", ErrorKind::Invalid, words);
    assert_eq!(summary(&game.load("a.glb")), summary(&Gltf::textured().game().load("a.glb")));
}

#[test]
fn null_and_minus_one_mean_that_there_is_none() {
    for (none, words) in [(json!(null), "null"), (json!(-1), "-1"), (json!(u32::MAX), "-1")] {
        for pointer in [
            "/scene",
            "/nodes/0/skin",
            "/nodes/0/camera",
            "/meshes/0/primitives/0/indices",
            "/meshes/0/primitives/0/attributes/NORMAL",
            "/textures/0/sampler",
            "/bufferViews/0/byteStride",
        ] {
            assert_as_if_clean(&Gltf::textured().with(pointer, none.clone()).game(), words);
        }
        let map = Gltf::textured().with("/materials/0/normalTexture", json!({"index": none}));
        assert_as_if_clean(&map.game(), words);
        assert_as_if_clean(
            &Gltf::textured().with("/nodes/0/children", json!([none])).game(),
            words,
        );
    }
}

#[test]
fn a_value_that_cannot_be_used_is_taken_as_absent() {
    for (pointer, value, words) in [
        ("/animations", json!(null), "null for \"animations\""),
        ("/nodes/0/name", json!(null), "null for \"name\""),
        ("/nodes/0/name", json!(7), "wrong type"),
        ("/nodes/0/matrix", json!(vec![Value::Null; 16]), "null for \"matrix\""),
        ("/nodes/0/rotation", json!([]), "too few or too many"),
        ("/accessors/0/max", json!([null, 1, 0]), "null for \"max\""),
        ("/materials/0/doubleSided", json!(0), "wrong type"),
        (
            "/materials/0/pbrMetallicRoughness/baseColorFactor",
            json!([1, 1, 1]),
            "too few or too many",
        ),
        ("/materials/0/emissiveTexture", json!({"index": 5}), "texture 5, has only 1"),
        ("/scene", json!(1), "scene 1"),
    ] {
        assert_as_if_clean(&Gltf::textured().with(pointer, value).game(), words);
    }
}

#[test]
fn a_null_among_extras_gives_no_warning() {
    let game = Gltf::triangle().with("/nodes/0/extras", json!({"mesh": null})).game();
    assert!(parse_of(&game, "a.glb").0.is_empty());
    assert!(game.load::<Scene>("a.glb").nodes[0].extras.as_ref().unwrap().contains("null"));
}

#[test]
fn a_repair_leaves_extras_as_they_are_written() {
    let text = r#"{"asset": {"version": "2.0"}, "nodes": [{"m\u0065sh": -1, "extras": {"b": 1.0, "a": 2}}]}"#;
    let game = Game::new(&[("a.gltf", text)]);
    assert_warns(&game, "a.gltf", ErrorKind::Invalid, "-1 for \"mesh\"");
    let scene = game.load::<Scene>("a.gltf");
    assert_eq!(scene.nodes[0].extras.as_deref(), Some(r#"{"b": 1.0, "a": 2}"#));
}

#[test]
fn wrong_lengths_do_no_harm_while_the_data_is_whole() {
    let glb = Gltf::textured().glb();
    let binary = glb.len() - Gltf::textured().buffer.len() - 8;
    for (at, change) in [(8, -12), (8, 4), (binary, 8)] {
        let mut glb = glb.clone();
        let stated = i32::from_le_bytes(glb[at..at + 4].try_into().unwrap());
        glb[at..at + 4].copy_from_slice(&(stated + change).to_le_bytes());
        assert_as_if_clean(&Game::new(&[("a.glb", glb)]), "wrong length");
    }
    assert_as_if_clean(
        &Gltf::textured().with("/bufferViews/2/byteLength", json!(99)).game(),
        "bytes in buffer 0",
    );

    let mut gltf = Gltf::textured();
    let two = gltf.floats("VEC3", 2, &[1.0; 6]);
    gltf.primitive()["attributes"]["NORMAL"] = json!(two);
    assert_as_if_clean(&gltf.game(), "differ in count");
}

#[test]
fn the_json_chunk_can_be_padded_with_zeros_that_it_counts_or_not() {
    // With a name of each length, so that every amount of padding comes up.
    for name in ["a", "ab", "abc", "abcd"] {
        let glb = Gltf::textured().with("/nodes/0/name", json!(name)).glb();
        let len = u32::from_le_bytes(glb[12..16].try_into().unwrap()) as usize;
        let padding = vec![0; len.next_multiple_of(4) - len];
        if padding.is_empty() {
            continue;
        }
        for (stated, words) in [(len + padding.len(), "padding"), (len, "wrong length")] {
            let mut padded = [&glb[..20 + len], &padding, &glb[20 + len..]].concat();
            let whole = padded.len() as u32;
            padded[8..12].copy_from_slice(&whole.to_le_bytes());
            padded[12..16].copy_from_slice(&(stated as u32).to_le_bytes());
            assert_as_if_clean(&Game::new(&[("a.glb", padded)]), words);
        }
    }
}

#[test]
fn a_channel_with_no_keys_is_left_out_and_a_spare_time_is_cut() {
    let game = Gltf::rigged().with("/accessors/5/count", json!(0)).game();
    assert_warns(&game, "a.glb", ErrorKind::Invalid, "no keys in animation \"Turn\"");
    assert_eq!(game.load::<Scene>("a.glb").clips[0].channels.len(), 1);
    let game = Gltf::rigged().with("/accessors/4/count", json!(1)).game();
    assert_warns(&game, "a.glb", ErrorKind::Invalid, "too many");
    assert_eq!(game.load::<Scene>("a.glb").clips[0].channels[0].times()[..], [0.0]);
}

#[test]
fn what_is_not_json_is_an_error_with_its_line() {
    let text =
        "{\"asset\": {\"version\": \"2.0\"},\n\"scene\": null,\n\"accessors\": [{\"min\": [NaN]}]}";
    Game::new(&[("a.gltf", text)]).fails::<Scene>("a.gltf", ErrorKind::Invalid, "line 3");
}
