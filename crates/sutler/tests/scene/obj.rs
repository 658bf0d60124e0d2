use sutler::scene::{Alpha, Role, Topology};
use sutler::{ErrorKind, Geometry, Scene, Wrap};

use crate::*;

const HOUSE: &str = "# a wall and a door
mtllib house parts.mtl
v 0 0 0
v 2.5 0 0
v 2.5 1.5 0
v 0 1.5 0
vt 0 0
vt 1 0.25
vn 0 0 1
o Wall
usemtl Old brick
f 1/1/1 2/2/1 3/2/1 4/1/1
o Door
usemtl glass
f -4//1 -3//1 \\
  -2//1
l 1 2 3
o Wall
usemtl glass
f 1 3 4 # the top
";
const MTL: &str = "newmtl Old brick
Kd 0.5 0.25 1
Ns 30
map_Kd -s 2 4 1 -clamp on art/sheet.png
map_Bump -bm 0.5 C:\\Art\\My Game\\art\\gone.png
newmtl glass
d 0.25
Tr 0.5
newmtl unused
map_Kd unused.png
";

#[test]
fn objects_become_nodes_with_a_primitive_for_each_material() {
    let game = Game::new(&[("house.obj", HOUSE), ("house parts.mtl", MTL)]);
    let scene = game.load::<Scene>("house.obj");
    let parts = |node: &str| {
        let mesh = &scene.meshes[scene.nodes[scene.node_index(node).unwrap()].mesh.unwrap()];
        let part = |part: &sutler::scene::Primitive| {
            (
                &*scene.materials[part.material.unwrap()].name,
                part.geometry.topology(),
                part.geometry.indices().len(),
            )
        };
        mesh.primitives.iter().map(part).collect::<Vec<_>>()
    };
    assert_eq!(
        parts("Wall"),
        [("Old brick", Topology::Triangles, 6), ("glass", Topology::Triangles, 3)]
    );
    assert_eq!(parts("Door"), [("glass", Topology::Triangles, 3), ("glass", Topology::Lines, 4)]);
    assert_eq!(first_geometry(&scene).uvs()[0][..2], [[0.0, 1.0], [1.0, 0.75]]);
}

#[test]
fn materials_have_their_values_and_the_options_of_their_maps() {
    let scene =
        Game::new(&[("house.obj", HOUSE), ("house parts.mtl", MTL)]).load::<Scene>("house.obj");
    let [brick, glass] = &scene.materials[..] else { panic!("{:?}", scene.materials) };
    assert_eq!(
        (brick.color, brick.roughness, brick.alpha),
        ([0.5, 0.25, 1.0, 1.0], 0.5, Alpha::Opaque)
    );
    assert_eq!((glass.color[3], glass.alpha), (0.25, Alpha::Blend));
    let sampling = brick.map(Role::Color).unwrap().sampling;
    assert_eq!(
        (sampling.scale, sampling.offset, sampling.wrap),
        ([2.0, 4.0], [0.0, -3.0], [Wrap::Clamp; 2])
    );
    assert_eq!(brick.map(Role::Normal).unwrap().sampling.strength, 0.5);
}

#[test]
fn a_file_loads_the_same_however_it_is_saved() {
    let others = [
        with_decimal_commas(HOUSE),
        HOUSE.to_uppercase(),
        HOUSE.replace('\n', "\r"),
        HOUSE.trim_end().to_owned(),
    ];
    assert_same_however_saved("house.obj", HOUSE, &[("house parts.mtl", MTL)], &others);
    let with = |mtl: Vec<u8>| {
        summary(&Game::new(&[("a.obj", HOUSE.into()), ("house parts.mtl", mtl)]).load("a.obj"))
    };
    for mtl in [
        saved_on_windows(MTL),
        with_decimal_commas(MTL).into(),
        [b"# caf\xe9\n", MTL.as_bytes()].concat(),
    ] {
        assert_eq!(with(mtl), with(MTL.into()));
    }
}

#[test]
fn a_missing_material_file_is_listed_unless_one_is_named_like_the_model() {
    let game =
        Game::new(&[("a.obj", HOUSE), ("b.obj", HOUSE), ("b.mtl", "newmtl glass\nKd 1 0 0")]);
    assert_eq!(game.load::<Scene>("a.obj").missing, ["house parts.mtl"]);
    let (warnings, _) = parse_of(&game, "b.obj");
    assert_eq!(warnings[0].kind(), ErrorKind::GuessedReference);
    assert!(warnings[0].remedy().unwrap().contains("write \"b.mtl\""));
    let renamed = game.load::<Scene>("b.obj");
    assert_eq!((renamed.missing.len(), renamed.materials[1].color), (0, [1.0, 0.0, 0.0, 1.0]));
}

#[test]
fn smoothing_groups_say_which_faces_share_normals() {
    let roof = |first: &str, second: &str| {
        let text =
            format!("v 0 0 0\nv 0 0 1\nv 1 -9 0\nv -1 -9 0\n{first}\nf 1 2 3\n{second}\nf 2 1 4");
        Game::new(&[("a.obj", text)]).load::<Geometry>("a.obj").positions().len()
    };
    assert_eq!(
        [roof("s 1", ""), roof("s 1", "s 2"), roof("s off", ""), roof("s 1", "s 0"), roof("", "")],
        [4, 6, 6, 6, 6]
    );
}

#[test]
fn vertices_alone_are_points_and_can_have_colours() {
    let cloud = Game::new(&[("a.obj", "v 0 0 0 255 0 51\nv 1 1 1")]).load::<Geometry>("a.obj");
    assert_eq!(
        (cloud.topology(), &**cloud.colors()),
        (Topology::Points, &[[1.0, 0.0, 0.2, 1.0], [1.0; 4]][..])
    );
}

#[test]
fn a_normal_that_is_not_a_number_is_made_anew() {
    let text = "v 0 0 0\nv 1 0 0\nv 0 1 0\nvn -1.#IND00 -nan(ind) 1.#QNAN0\nvt nan nan\nf 1/1/1 2/1/1 3/1/1";
    let geometry = Game::new(&[("a.obj", text)]).load::<Geometry>("a.obj");
    assert_eq!((geometry.normals()[0], geometry.uvs()[0][0]), ([0.0, 0.0, 1.0], [0.0; 2]));
}

#[test]
fn errors_give_their_line() {
    let refused = |change, words| {
        assert_refused("a.obj", &HOUSE.replace('\n', "\r\n"), change, ErrorKind::Invalid, words)
    };
    refused(
        ("f 1 3 4", "f 1 3 99999999999"),
        "line 20: it uses vertex 99999999999, and the file has only 4",
    );
    refused(("f 1 3 4", "f 1 3 -5"), "line 20: \"-5\" is not a corner");
    refused(("f 1 3 4", "f 0 3 4"), "line 20: \"0\" is not a corner");
    refused(("v 2.5 0 0", "v 2.5 O 0"), "line 4: \"O\" is not a number");
    refused(("v 2.5 0 0", "v 2.5 0"), "line 4: it has 2 numbers");
    refused(("v 2.5 0 0", "v 1e99 0 0"), "not a finite number");
    Game::new(&[("a.obj", "<html>")]).fails::<Scene>("a.obj", ErrorKind::Invalid, "no vertices");
    let game = Game::new(&[("a.obj", HOUSE), ("a.mtl", "newmtl a\nKd red")]);
    game.fails::<Scene>("a.obj", ErrorKind::Invalid, "a.mtl\": line 2");
}

#[test]
fn damage_is_survived() {
    survives_damage::<Scene>("a.obj", "", HOUSE.as_bytes(), b"019-/\\ \n\r#.,vfl\xff");
}

#[test]
fn an_mtl_as_maya_writes_it_shows_its_maps() {
    let obj = "mtllib a.mtl\nusemtl Material #25\nv 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3";
    let mtl = "newmtl Material #25 # the hull\nKd 0 0 0\nmap_Kd art/sheet.png # paint\nbump art/sheet.png -bm 0.5\nmap_Ke art/sheet.png";
    let scene = Game::new(&[("a.obj", obj), ("a.mtl", mtl)]).load::<Scene>("a.obj");
    let material = &scene.materials[0];
    assert_eq!((material.color, material.emissive, scene.missing.len()), ([1.0; 4], [1.0; 3], 0));
    assert_eq!(material.map(Role::Height).unwrap().sampling.strength, 0.5);
}
