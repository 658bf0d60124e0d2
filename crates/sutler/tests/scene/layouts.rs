//! Vertices in the layout that a game asks for.

use sutler::scene::{Attribute, Indices, RawGeometry, VertexFormat, VertexLayout};
use sutler::{ErrorKind, Geometry, Pool, Scene};

use crate::{Game, first_geometry};

/// Two triangles whose textures mirror each other across their shared edge.
const MIRRORED: &str = "v 0 0 0\nv 0 1 0\nv 1 0 0\nv -1 0 0\nvt 0 0\nvt 0 1\nvt 1 0\nvn 0 0 1
usemtl paint\nf 1/1/1 3/3/1 2/2/1\nf 1/1/1 2/2/1 4/3/1\n";

fn painted(material: &str) -> Game {
    let (obj, mtl) = (format!("mtllib a.mtl\n{MIRRORED}"), format!("newmtl paint\n{material}"));
    Game::new(&[("a.obj", obj), ("a.mtl", mtl)])
}

fn random_mesh(random: &mut fastrand::Rng, count: usize, joints: u16) -> Geometry {
    let (size, middle) = (10f32.powi(random.i32(-2..4)), random.f32() * 20.0);
    let mut signed = || random.f32() * 2.0 - 1.0;
    let mut raw = RawGeometry::default();
    raw.uvs = vec![Vec::new(); 2];
    for vertex in 0..count {
        let [x, y, z] = [signed(), signed(), signed()];
        let length = (x * x + y * y + z * z).sqrt();
        raw.positions.push([(); 3].map(|()| (signed() + middle) * size));
        raw.normals.push([x, y, z].map(|number| number / length));
        raw.tangents.push([y / length, z / length, x / length, signed().signum()]);
        raw.uvs[0].push([signed().abs(), signed().abs()]);
        raw.uvs[1].push([signed() * 30.0, signed()]);
        raw.colors.push([(); 4].map(|()| signed().abs()));
        raw.joints.push([0, 1, 2, joints - 1]);
        raw.weights.push([(); 4].map(|()| signed().abs() + 0.01));
        raw.indices
            .extend([vertex, (vertex + 1) % count, (vertex + 2) % count].map(|at| at as u32));
    }
    Geometry::new(raw, &Pool::new()).unwrap()
}

fn laid_out(geometry: &Geometry, words: &str) -> sutler::Result<Geometry> {
    geometry.with_layout(&words.parse()?, &Pool::new())
}

fn worst<const N: usize>(found: &[[f32; N]], wanted: &[[f32; N]]) -> f32 {
    assert_eq!(found.len(), wanted.len());
    let pairs = found.as_flattened().iter().zip(wanted.as_flattened());
    pairs.map(|(a, b)| (a - b).abs()).fold(0.0, f32::max)
}

/// An attribute of one vertex, read from the bytes as a GPU and a shader would.
fn as_a_gpu_reads(geometry: &Geometry, attribute: Attribute, vertex: usize) -> Vec<f32> {
    let element = geometry.element(attribute).unwrap();
    let buffer =
        geometry.vertex_buffers().iter().find(|own| own.elements.contains(element)).unwrap();
    let bytes = &buffer.bytes[vertex * buffer.stride + element.offset..];
    let number = |at: usize| match element.format {
        VertexFormat::Unorm16 => f32::from(u16::from_le_bytes(bytes.as_chunks().0[at])) / 65535.0,
        VertexFormat::Snorm8 => f32::from(bytes[at].cast_signed()) / 127.0,
        VertexFormat::Unorm8 => f32::from(bytes[at]) / 255.0,
        other => panic!("{other:?}"),
    };
    let value = |at| number(at) * element.scaling.scale[at] + element.scaling.bias[at];
    (0..attribute.components()).map(value).collect()
}

#[test]
fn every_layout_keeps_a_mesh_within_the_precision_of_its_formats() {
    let mut random = fastrand::Rng::with_seed(7);
    let all = |normal: &str, color: &str, joints: &str| {
        format!(
            "position:unorm16+uv:unorm16+uv1:unorm16 normal:{normal}+tangent:{normal} \
            color:{color}+joints:{joints}+weights:{color}"
        )
    };
    let layouts = [
        ("quantized".into(), 0.004, 0.008),
        ("Quantized  INTERLEAVED".into(), 0.004, 0.008),
        (all("oct8", "unorm8", "uint8"), 0.02, 0.008),
        (all("oct16", "unorm16", "uint16"), 0.0001, 0.00004),
        (all("snorm16", "float32", "uint8"), 0.00002, 0.0),
    ];
    for count in [3, 255, 256, 257, 1000] {
        let source = random_mesh(&mut random, count, 256);
        let bounds = source.bounds();
        let side = (0..3).map(|axis| bounds.max[axis] - bounds.min[axis]).fold(0.0, f32::max);
        for (words, of_directions, of_fractions) in &layouts {
            let own = laid_out(&source, words).unwrap();
            let of_floats = bounds.max.iter().fold(0.0, |most, end| end.abs().max(most)) * 1e-7;
            assert!(worst(own.positions(), source.positions()) <= side / 65534.0 + of_floats);
            assert!(worst(&own.uvs()[0], &source.uvs()[0]) <= 1.0 / 65534.0, "{words}");
            assert!(worst(&own.uvs()[1], &source.uvs()[1]) <= 60.0 / 65534.0, "{words}");
            assert!(worst(own.normals(), source.normals()) <= *of_directions, "{words}");
            assert!(worst(own.tangents(), source.tangents()) <= *of_directions, "{words}");
            assert!(worst(own.colors(), source.colors()) <= *of_fractions, "{words}");
            assert!(worst(own.weights(), source.weights()) <= *of_fractions, "{words}");
            assert!(own.weights().iter().all(|own| (own.iter().sum::<f32>() - 1.0).abs() < 1e-6));
            assert_eq!((own.joints(), own.indices()), (source.joints(), source.indices()));
        }
    }
}

#[test]
fn the_bytes_of_a_quantized_layout_are_what_their_elements_say() {
    let source = random_mesh(&mut fastrand::Rng::with_seed(1), 300, 4);
    let own = laid_out(&source, "quantized position normal + uv1+weights").unwrap();
    assert_eq!(Vec::from_iter(own.vertex_buffers().iter().map(|own| own.stride)), [8, 12]);
    let last = |attribute| as_a_gpu_reads(&own, attribute, 299);
    let is_near = |found: Vec<f32>, wanted: &[f32]| {
        found.iter().zip(wanted).all(|(a, b)| (a - b).abs() <= b.abs().max(1.0) * 1e-5)
    };
    assert!(is_near(last(Attribute::Position), &own.positions()[299]));
    assert!(is_near(last(Attribute::Normal), &own.normals()[299]));
    assert!(is_near(last(Attribute::Uv(1)), &own.uvs()[1][299]));
    assert!(is_near(last(Attribute::Weights), &own.weights()[299]));
    assert!(own.colors().is_empty() && own.uvs()[0].is_empty());
}

#[test]
fn floats_are_exact_in_any_order_and_are_not_copied_for_nothing() {
    let source = random_mesh(&mut fastrand::Rng::with_seed(2), 300, 4);
    let own = laid_out(&source, "position uv+normal").unwrap();
    assert_eq!((own.normals(), &own.uvs()[0]), (source.normals(), &source.uvs()[0]));
    assert_eq!(own.positions().bytes().as_ptr(), own.vertex_buffers()[0].bytes.as_ptr());
    assert_eq!(laid_out(&source, "").unwrap().address(), source.address());
}

#[test]
fn indices_have_16_bits_only_where_none_is_65535() {
    let mut random = fastrand::Rng::with_seed(3);
    for (count, size) in [(65_535, 2), (65_536, 4)] {
        let source = random_mesh(&mut random, count, 4);
        let own = laid_out(&source, "position indices:uint16").unwrap();
        assert_eq!(own.index_buffer().bytes().len(), count * 3 * size);
        assert_eq!(own.indices(), source.indices());
    }
}

#[test]
fn a_joint_that_does_not_fit_its_format_is_an_error() {
    let source = random_mesh(&mut fastrand::Rng::with_seed(4), 3, 257);
    let error = laid_out(&source, "position joints:uint8").unwrap_err().to_string();
    assert!(error.contains("joint 256") && error.contains("joints:uint16"), "{error}");
}

#[test]
fn a_flag_goes_before_the_setting_and_a_listed_attribute_is_always_there() {
    let game = painted("");
    game.files.insert("sutler.toml", "vertices = 'quantized interleaved'").unwrap();
    game.assets.reload_changed();
    game.assets.update();
    let scene = game.load::<Scene>("a.obj");
    let own = first_geometry(&scene);
    assert!(matches!(own.index_buffer(), Indices::U16(_)));
    assert_eq!(Vec::from_iter(own.vertex_buffers().iter().map(|own| own.stride)), [16]);
    let own = game.load::<Geometry>("a.obj{Vertices=position+color:unorm8 weights}");
    assert_eq!(own.vertex_buffers()[0].bytes[12..16], [255; 4]);
    assert_eq!(own.weights()[3], [1.0, 0.0, 0.0, 0.0]);
}

#[test]
fn what_a_model_places_takes_its_layout_and_an_engine_can_give_the_default() {
    let game = painted("");
    game.files.insert("a.model.xml", "<model version='1'><node scene='a.obj'/></model>").unwrap();
    let layout: VertexLayout = "position:unorm16".parse().unwrap();
    let builder = sutler::Assets::builder().mount(game.files.clone());
    let assets = builder.plugin(|registry| _ = registry.provide(layout)).build().unwrap();
    let load = |name| first_geometry(&assets.load::<Scene>(name).unwrap().read()).clone();
    assert_eq!(load("a.model.xml").vertex_buffers().len(), 1);
    assert_eq!(load("a.model.xml{Vertices=floats}").normals()[0], [0.0, 0.0, 1.0]);
}

#[test]
fn the_primitives_of_a_mesh_are_quantized_alike_where_they_meet() {
    let obj = "v 0.123456 0 0\nv 0.123456 0.3 0\nv 900 0 0\nv 0 0 0\n\
        usemtl a\nf 1 3 2\nusemtl b\nf 1 2 4\n";
    let scene = Game::new(&[("a.obj", obj)]).load::<Scene>("a.obj{Vertices=quantized}");
    let [large, small] = [0, 1].map(|at| &scene.meshes[0].primitives[at].geometry);
    let corner = |own: &Geometry| own.positions()[own.indices()[0] as usize];
    assert_eq!(corner(large), corner(small));
    assert_eq!(large.position_matrix(), small.position_matrix());
}

#[test]
fn tangents_are_made_while_loading_only_where_they_may_be_used() {
    let has_exact = |own: &Geometry| match own.element(Attribute::Tangent) {
        Some(_) => own.vertex_count() == 6,
        None => false,
    };
    let (plain, bumpy) = (painted(""), painted("norm art/sheet.png"));
    assert!(has_exact(first_geometry(&bumpy.load("a.obj"))));
    assert!(has_exact(first_geometry(&plain.load("a.obj{Vertices=tangents}"))));
    assert!(has_exact(first_geometry(&plain.load("a.obj{Vertices=position+tangent}"))));
    assert!(has_exact(&plain.load::<Geometry>("a.obj")));
    let scene = plain.load::<Scene>("a.obj");
    let own = first_geometry(&scene);
    assert!(!has_exact(own) && own.vertex_count() == 4);
    let at = |x: f32| own.positions().iter().position(|point| point[0] == x).unwrap();
    assert_eq!([own.tangents()[at(1.0)][0], own.tangents()[at(-1.0)][0]], [1.0, -1.0]);
}

#[test]
fn a_layout_that_is_wrong_says_which_word_is() {
    let game = painted("");
    for (words, wanted) in [
        ("quantize", "unknown word \"quantize\""),
        ("position:oct8", "one of float32, unorm16"),
        ("position uv uv0", "\"uv0\" twice"),
        ("normal", "not \"position\""),
        ("+", "not \"position\""),
    ] {
        assert!(words.parse::<VertexLayout>().is_err());
        game.fails::<Scene>(
            &format!("a.obj{{Vertices={words}}}"),
            ErrorKind::BadDescriptor,
            wanted,
        );
    }
    game.fails::<Geometry>("a.obj{Lod=-1}", ErrorKind::BadDescriptor, "whole number");
}
