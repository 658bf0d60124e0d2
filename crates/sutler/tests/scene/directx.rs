use sutler::scene::Role;
use sutler::{ErrorKind, Scene};

use crate::*;

/// A triangle that faces Direct3D's viewer, on an arm that turns a quarter about Y in a second.
const ARM: &str = r#"xof 0303txt 0032
template Odd { <3d82ab50-62da-11cf-ab39-0020af71e433> array DWORD list[2]; [...] }
AnimTicksPerSecond { 10; }
Frame Arm {
  FrameTransformMatrix { 1.000000,0.000000,0.0,0.0, 0.0,1.0,0.0,0.0, 0.0,0.0,1.0,0.0, 0.0,0.0,2.5,1.0;; }
}
Frame Body { // drawn
  Mesh Skin {
    3; 0.0;0.0;2.5;, 0.0;1.0;2.5;, 1.0;0.0;2.5;;
    1; 3;0,1,2;;
    MeshNormals { 1; 0.0;0.0;-1.0;; 1; 3;0,0,0;; }
    MeshTextureCoords { 3; 0.0;1.0;, 0.0;0.0;, 1.0;1.0;; }
    MeshMaterialList { 1; 1; 0;; { Red } }
    SkinWeights { "Arm"; 1; 2; 1.0; 1.0,0.0,0.0,0.0, 0.0,1.0,0.0,0.0, 0.0,0.0,1.0,0.0, 0.0,0.0,-2.5,1.0;; }
  }
}
Material Red { 1.0;0.0;0.0;1.0;; 30.0; 0.0;0.0;0.0;; 0.0;0.0;0.0;; TextureFilename { "art\\sheet.png"; } }
AnimationSet Wave { Animation { { Arm }
  AnimationKey { 0; 2; 0; 4; 1.0,0.0,0.0,0.0;;, 10; 4; 0.707107,0.0,-0.707107,0.0;;; }
} }
"#;

/// The same tokens in the binary encoding.
fn tokens(text: &str, is_wide: bool) -> Vec<u8> {
    let record = |token: u8, count: usize, bytes: &[u8]| {
        [&[token, 0], &(count as u32).to_le_bytes()[..], bytes].concat()
    };
    let token = |word: &str| match (word, word.parse::<u32>(), word.parse::<f64>()) {
        ("{", ..) => vec![10, 0],
        ("}", ..) => vec![11, 0],
        (_, Ok(integer), _) => record(6, 1, &integer.to_le_bytes()),
        (_, _, Ok(real)) if is_wide => record(7, 1, &real.to_le_bytes()),
        (_, _, Ok(real)) => record(7, 1, &(real as f32).to_le_bytes()),
        _ if word.starts_with('"') => {
            [record(2, word.len() - 2, word.trim_matches('"').as_bytes()), vec![20, 0]].concat()
        }
        _ => record(1, word.len(), word.as_bytes()),
    };
    let lines = text.lines().skip(2).map(|line| line.split("//").next().unwrap());
    lines
        .flat_map(|line| line.split([' ', ';', ',']))
        .filter(|word| !word.is_empty())
        .flat_map(token)
        .collect()
}

/// Two blocks of deflate. The first is stored, and the second copies its last three bytes.
fn compressed(header: &str, body: &[u8]) -> Vec<u8> {
    let word = |number: usize| (number as u16).to_le_bytes();
    let first = [
        &word(body.len())[..],
        &word(body.len() + 7),
        b"CK\x01",
        &word(body.len()),
        &word(!body.len()),
        body,
    ]
    .concat();
    let size = (body.len() as u32 + 19).to_le_bytes();
    [header.as_bytes(), &size, &first, &word(3), &word(5), b"CK\x03\x22\x00"].concat()
}

fn load(bytes: impl AsRef<[u8]>) -> std::sync::Arc<Scene> {
    Game::new(&[("a.x", bytes)]).load("a.x")
}

#[test]
fn the_mirror_keeps_faces_and_normals_towards_the_viewer() {
    let scene = load(ARM);
    let geometry = first_geometry(&scene);
    assert_eq!((geometry.positions()[1], geometry.uvs()[0][0]), ([0.0, 1.0, -2.5], [0.0, 1.0]));
    assert_eq!(
        (face_normals(geometry)[0], geometry.normals()[0]),
        ([0.0, 0.0, 1.0], [0.0, 0.0, 1.0])
    );
    let material = &scene.materials[scene.meshes[0].primitives[0].material.unwrap()];
    assert_eq!(
        (material.color, material.map(Role::Color).unwrap().texture.read().width()),
        ([1.0, 0.0, 0.0, 1.0], 40)
    );
}

#[test]
fn quaternion_and_matrix_keys_turn_the_same_way() {
    let matrices = "AnimationKey { 4; 1; 10; 16; 0.0,0.0,-1.0,0.0, 0.0,1.0,0.0,0.0, 1.0,0.0,0.0,0.0, 0.0,0.0,2.5,1.0;;; } } }";
    for scene in [load(ARM), load(ARM[..ARM.find("AnimationKey").unwrap()].to_owned() + matrices)] {
        assert_eq!(scene.clip("Wave").unwrap().duration(), 1.0);
        assert_near(
            skinned(&scene, 1.0).as_flattened(),
            &[0.0, 0.0, -2.5, 0.0, 1.0, -2.5, 0.0, 0.0, -1.5],
        );
    }
}

#[test]
fn every_encoding_gives_the_same_scene() {
    let files = [
        [b"xof 0303bin 0032", &*tokens(ARM, false)].concat(),
        [b"xof 0303bin 0064", &*tokens(ARM, true)].concat(),
        compressed("xof 0303tzip0032", format!("{}   ", &ARM[16..]).as_bytes()),
        compressed("xof 0303bzip0032", &[tokens(ARM, false), vec![0; 4]].concat()),
    ];
    for file in files {
        assert_eq!(summary(&load(&file)), summary(&load(ARM)), "{:?}", str::from_utf8(&file[..16]));
    }
}

#[test]
fn a_file_loads_the_same_however_it_is_saved() {
    assert_same_however_saved(
        "a.x",
        ARM,
        &[],
        &[with_decimal_commas(ARM), ARM.to_uppercase(), ARM.replace("Skin {", "Old skin\n{")],
    );
}

#[test]
fn a_mesh_is_drawn_by_each_frame_that_names_it() {
    let scene = load(
        "xof 0303txt 0032 Frame A { {Tile} } Frame B { { Tile } } Mesh Tile { 3; 0;0;0;,0;1;0;,1;0;0;; 1; 3;0,1,2;; }",
    );
    assert_eq!(
        scene.nodes.iter().map(|node| (&*node.name, node.mesh)).collect::<Vec<_>>(),
        [("A", Some(0)), ("B", Some(0))]
    );
}

#[test]
fn a_vertex_declaration_gives_what_the_mesh_lacks() {
    let vertex = format!("{},{},4278255360", 0.5f32.to_bits(), 0.25f32.to_bits());
    let declared = format!(
        "DeclData {{ 2; 1;0;5;0;, 4;0;10;0;; 9; {vertex},{vertex},{vertex}; }} MeshNormals"
    );
    let scene = load(ARM.replace("MeshNormals", &declared));
    assert_eq!(
        (first_geometry(&scene).uvs()[0][2], first_geometry(&scene).colors()[2]),
        ([0.5, 0.25], [0.0, 1.0, 0.0, 1.0])
    );
}

#[test]
fn errors_give_their_line() {
    let refused = |change, words| assert_refused("a.x", ARM, change, ErrorKind::Invalid, words);
    refused(("3;0,1,2", "3;0,1,3"), "line 10: it uses vertex 3, and the mesh has only 3");
    refused(
        ("    3; 0.0", "    4000000000; 0.0"),
        "line 9: a list of 4000000000 is longer than the rest",
    );
    refused(("1.0;0.0;2.5;;", "1.0;oh;2.5;;"), "line 9: \"oh;2.5;;\" is where a number should be");
    refused(("} }\n", "}\n"), "cut short");
    refused(("xof", "fox"), "not a DirectX file");
    let mut bomb = compressed("xof 0303bzip0032", b"data");
    bomb[20..22].fill(0xff);
    Game::new(&[("a.x", bomb)]).fails::<Scene>("a.x", ErrorKind::Invalid, "damaged");
}

#[test]
fn frames_nest_without_using_the_stack() {
    let scene =
        load(format!("xof 0303txt 0032 {}{}", "Frame {".repeat(50_000), "}".repeat(50_000)));
    assert_eq!(scene.nodes[49_999].parent, Some(49_998));
}

#[test]
fn damage_is_survived() {
    survives_damage::<Scene>("a.x", "", ARM.as_bytes(), b"0139-{}\"<;. #");
    let binary = [b"xof 0303bin 0032", &*tokens(ARM, false)].concat();
    survives_damage::<Scene>("a.x", "", &binary, &[0, 1, 2, 3, 6, 7, 10, 11, 127, 255]);
}

#[test]
fn a_thousand_in_a_comment_is_no_decimal_comma_and_a_material_must_be_in_the_list() {
    let counted = ARM.replace("// drawn", "// 1,000 faces").replace("1.000000,0.000000,", "1,0,");
    assert_same_however_saved("a.x", ARM, &[], &[counted]);
    assert_refused("a.x", ARM, ("1; 1; 0;;", "1; 1; 4;;"), ErrorKind::Invalid, "material 4");
    let early =
        Game::new(&[("a.x", ARM.replace("0; 2; 0; 4;", "0; 2; -3; 4;"))]).load::<Scene>("a.x");
    assert_eq!(early.clips[0].channels[0].times()[..], [0.0, 1.0]);
}

#[test]
fn a_skinned_mesh_is_where_its_joints_put_it_whatever_its_own_node_says() {
    let moved = "Frame Body { FrameTransformMatrix { 1,0,0,0, 0,1,0,0, 0,0,1,0, 50,0,0,1;; }";
    let scene = Game::new(&[("a.x", ARM.replace("Frame Body {", moved))]).load::<Scene>("a.x");
    assert_near(&scene.bounds().unwrap().max, &[1.0, 1.0, -2.5]);
}
