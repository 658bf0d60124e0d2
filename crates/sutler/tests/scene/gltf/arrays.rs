//! A primitive that needs no repair takes a shorter path, which must miss no defect.

use super::*;

const ATTRIBUTES: [(&str, &str, usize); 5] = [
    ("POSITION", "VEC3", 3),
    ("NORMAL", "VEC3", 3),
    ("TANGENT", "VEC4", 4),
    ("TEXCOORD_0", "VEC2", 2),
    ("COLOR_0", "VEC4", 4),
];

/// Random triangles, in which `spoiled` replaces the first number of one vertex's attribute.
fn soup(random: &mut fastrand::Rng, spoiled: Option<(&str, f32)>) -> Gltf {
    let (mut gltf, count) = (Gltf::triangle(), random.usize(1..12) * 3);
    for (name, shape, width) in ATTRIBUTES {
        let mut numbers = match name {
            "NORMAL" | "TANGENT" => [1.0, 0.0, 0.0, 1.0][..width].repeat(count),
            _ => (0..count * width).map(|_| random.f32() - 0.5).collect(),
        };
        if let Some((_, number)) = spoiled.filter(|&(own, _)| own == name) {
            numbers[random.usize(..count) * width] = number;
        }
        gltf.primitive()["attributes"][name] = json!(gltf.floats(shape, count, &numbers));
    }
    gltf
}

#[test]
fn bounds_are_those_of_every_vertex() {
    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..30 {
        let scene = soup(&mut random, None).game().load::<Scene>("a.glb");
        let geometry = first_geometry(&scene);
        for axis in 0..3 {
            let numbers = || geometry.positions().iter().map(|position| position[axis]);
            assert_eq!(Some(geometry.bounds().min[axis]), numbers().reduce(f32::min));
            assert_eq!(Some(geometry.bounds().max[axis]), numbers().reduce(f32::max));
        }
    }
}

#[test]
fn one_wrong_number_anywhere_is_found() {
    let mut random = fastrand::Rng::with_seed(1);
    let length = |vector: &[f32]| vector[..3].iter().map(|part| part * part).sum::<f32>().sqrt();
    for wrong in [f32::NAN, f32::INFINITY, f32::NEG_INFINITY].repeat(4) {
        let mut game = |name, number| soup(&mut random, Some((name, number))).game();
        game("POSITION", wrong).fails::<Scene>("a.glb", ErrorKind::Invalid, "not a finite number");
        for name in ["NORMAL", "TEXCOORD_0", "COLOR_0"] {
            assert_warns(&game(name, wrong), "a.glb", ErrorKind::Invalid, "are not numbers");
        }
        for (name, number) in [("NORMAL", 1.01), ("TANGENT", 0.0), ("TANGENT", wrong)] {
            let scene = game(name, number).load::<Scene>("a.glb");
            let geometry = first_geometry(&scene);
            for (normal, tangent) in geometry.normals().iter().zip(&**geometry.tangents()) {
                assert_near(&[length(normal), length(tangent)], &[1.0, 1.0]);
            }
        }
    }
}

#[test]
fn a_key_or_a_name_can_have_escapes() {
    let text = Gltf::triangle().text(Some("a.bin"));
    let text = text.replace("\"Boat\"", r#""B\u006fat\"""#).replace("\"name\"", r#""n\u0061me""#);
    let game = Game::new(&[("a.gltf", text.as_bytes()), ("a.bin", &Gltf::triangle().buffer)]);
    assert_eq!(&*game.load::<Scene>("a.gltf").nodes[0].name, "Boat\"");
}
