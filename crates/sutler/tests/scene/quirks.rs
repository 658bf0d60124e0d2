//! Defects that exporters are reported to write in the text formats, and that leave the model whole.

use sutler::scene::Role;

use crate::coverage::{DAE, OBJ, X, changed};
use crate::*;

const GLTF: &str = r#"{"asset": {"version": "2.0"}, "nodes": [{}]}"#;

/// Each change must give one warning with its words, and the same scene.
#[track_caller]
fn assert_as_if_clean(name: &str, text: &str, changes: &[(&str, &str, &str)]) {
    let clean = Game::new(&[(name, text)]).load::<Geometry>(name);
    for &(old, new, words) in changes {
        let game = changed(name, text, (old, new));
        assert_warns(&game, name, ErrorKind::Invalid, words);
        let own = game.load::<Geometry>(name);
        assert_eq!(face_normals(&own), face_normals(&clean), "{new}");
        assert_near(own.normals().as_flattened(), clean.normals().as_flattened());
    }
}

#[test]
fn text_can_end_in_zeros_or_an_end_of_file_mark() {
    for (name, text) in [("a.obj", OBJ), ("a.dae", DAE), ("a.x", X), ("a.gltf", GLTF)] {
        let clean = summary(&Game::new(&[(name, text)]).load(name));
        let narrow = ["\0", "\n\0\0\0\r\n", "\x1a"].map(|end| format!("{text}{end}").into_bytes());
        for padded in narrow.into_iter().chain([saved_on_windows(&format!("{text}\0"))]) {
            let game = Game::new(&[(name, padded)]);
            assert_warns(&game, name, ErrorKind::Invalid, "padding");
            assert_eq!(summary(&game.load(name)), clean);
        }
        let holed = text.replacen(' ', "\0", 2);
        Game::new(&[(name, holed)]).fails::<Scene>(name, ErrorKind::Invalid, "zero bytes");
    }
}

#[test]
fn a_name_in_a_code_page_finds_its_file_in_every_format() {
    let material = "MeshMaterialList { 1; 1; 0;; Material { 1;1;1;1;; 0; 0;0;0;; 0;0;0;; TextureFilename { \"NAME\"; } } } MeshNormals";
    let formats = [
        ("a.obj", "a.mtl", "newmtl m\nmap_Kd NAME\n".to_owned()),
        ("a.x", "a.x", X.replace("MeshNormals", material)),
        (
            "a.dae",
            "a.dae",
            DAE.replace(
                "</library_images>",
                "<image><init_from>NAME</init_from></image></library_images>",
            ),
        ),
        ("a.gltf", "a.gltf", GLTF.replace("\"nodes\": [{}]", "\"images\": [{\"uri\": \"NAME\"}]")),
    ];
    let names: [(&str, &[u8]); 4] = [
        ("chêne.png", b"ch\xeane.png"),
        ("maçã.png", b"ma\xe7\xe3.png"),
        ("стена.png", b"\xf1\xf2\xe5\xed\xe0.png"),
        ("木目.png", b"\x96\xd8\x96\xda.png"),
    ];
    for (scene, file, text) in &formats {
        for (name, bytes) in names {
            let (before, after) = text.split_once("NAME").unwrap();
            let game = Game::new(&[("a.obj", format!("mtllib a.mtl\nusemtl m\n{OBJ}"))]);
            game.files.insert(file, [before.as_bytes(), bytes, after.as_bytes()].concat()).unwrap();
            game.files.insert(name, white_png(2, 2)).unwrap();
            assert_warns(&game, scene, ErrorKind::Invalid, "not UTF-8");
            let asset = game.assets.load::<Scene>(*scene).unwrap();
            assert!(asset.read().missing.is_empty(), "{scene} {name}");
            assert_eq!(asset.info().facts().get("textures"), Some(&sutler::Fact::from([name])));
        }
    }
}

/// The parse is what a build cooks, and a game that reads only cooked scenes knows no code page.
#[test]
fn the_parse_of_a_scene_has_a_name_as_it_was_found() {
    let obj = format!("mtllib a.mtl\nusemtl m\n{OBJ}").into_bytes();
    let mtl = b"newmtl m\nmap_Kd \xf1\xf2\xe5\xed\xe0.png".to_vec();
    let game =
        Game::new(&[("a.obj", obj), ("a.mtl", mtl), ("стена.png", b"not an image".to_vec())]);
    assert_eq!(game.load::<Scene>("a.obj").missing, ["стена.png"]);
}

#[test]
fn a_comment_in_a_code_page_leaves_the_names_in_utf8() {
    let mtl = [b"# \xa9\n", "newmtl é\nmap_Kd é.png".as_bytes()].concat();
    let obj = format!("mtllib a.mtl\nusemtl é\n{OBJ}").into_bytes();
    let game = Game::new(&[("a.obj", obj), ("a.mtl", mtl), ("é.png", white_png(2, 2))]);
    let scene = game.load::<Scene>("a.obj");
    assert_eq!(scene.materials[0].map(Role::Color).unwrap().texture.key().as_str(), "é.png");
    assert!(parse_of(&game, "a.obj").0.is_empty());
}

#[test]
fn numbers_can_be_padded_and_have_commas_between_them() {
    let corners = ["  1/  1/  1   2/  1/  1   3/  1/  1", "1 / 1 / 1 2 / 1 / 1 3 / 1 / 1"];
    assert_same_however_saved(
        "a.obj",
        OBJ,
        &[],
        &corners.map(|own| OBJ.replace("1/1/1 2/1/1 3/1/1", own)),
    );
    let bare = changed("a.obj", OBJ, ("1/1/1 2/1/1 3/1/1", "1// 2// 3//"));
    assert_eq!(face_normals(&bare.load("a.obj")), [[0.0, 0.0, 1.0]]);
    assert_same_however_saved(
        "a.dae",
        DAE,
        &[],
        &[DAE.replace("0 0 0 1 0 0 0 1 0", "0, 0, 0, 1, 0, 0, 0, 1, 0")],
    );
}

#[test]
fn an_obj_does_without_the_normals_and_coordinates_that_it_lacks() {
    let changes = [
        ("3/1/1", "3/1/2", "normal 2 on line 8"),
        ("3/1/1", "3/9/1", "texture vertex 9 on line 8"),
        ("vn 0 0 1", "vn", "too few numbers on line 7"),
        ("vn 0 0 1", "vn nan nan nan", "not numbers"),
    ];
    assert_as_if_clean("a.obj", OBJ, &changes);
    let obj = format!("mtllib a.mtl\nusemtl m\n{OBJ}");
    let game = Game::new(&[("a.obj", &*obj), ("a.mtl", "newmtl m\nKd nan 0.5 -1.#IND")]);
    assert_warns(&game, "a.obj", ErrorKind::Invalid, "material \"m\"");
    assert_eq!(game.load::<Scene>("a.obj").materials[0].color, [1.0, 0.5, 1.0, 1.0]);
}

#[test]
fn a_collada_file_is_read_by_what_it_holds_and_not_by_its_counts() {
    let empty =
        "<triangles count='2'><input semantic='VERTEX' source='#none'/><p/></triangles></mesh>";
    let changes = [
        ("count=\"9\"", "count=\"12\"", "counts 12 in the <float_array> on line 5, which has 9"),
        ("count=\"1\"", "count=\"391\"", "counts 391 in the <polylist>"),
        ("<vcount>3</vcount>", "<vcount/>", "no <vcount>"),
        ("2 0</p>", "2 1232633232</p>", "NORMAL 1232633232"),
        ("source=\"#up\"", "source=\"#gone\"", "no source for the NORMAL"),
        ("</mesh>", empty, "counts 2 in the <triangles>"),
    ];
    assert_as_if_clean("a.dae", DAE, &changes);
}

#[test]
fn a_directx_mesh_does_without_lists_that_do_not_fit_it() {
    let changes = [
        ("1; 3;0,0,0;;", "0;", "not their mesh's"),
        ("3;0,0,0;;", "3;0,-1,4;;", "normals that it lacks"),
        (
            "MeshNormals",
            "MeshTextureCoords { 2; 0;0;, 1;1;; } MeshNormals",
            "2 texture coordinates for the 3",
        ),
        ("MeshNormals", "MeshMaterialList { 0; 1; -1;; } MeshNormals", "material is -1"),
        ("MeshNormals", "MeshVertexColors { 1; 3; 1;1;1;1;; } MeshNormals", "colours for vertices"),
    ];
    assert_as_if_clean("a.x", X, &changes);
}
