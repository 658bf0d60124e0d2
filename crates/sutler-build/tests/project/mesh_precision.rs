//! What welding, ordering, quantizing and packing do to meshes.

use std::collections::BTreeMap;

use serde_json::{Value, json};
use sutler::scene::{Attribute, VertexFormat};
use sutler::{Assets, Geometry, Scene};

use crate::studio::*;

/// Makes a GLB file, with each mesh on a node of its own.
#[derive(Default)]
struct Glb {
    bytes: Vec<u8>,
    views: Vec<Value>,
    accessors: Vec<Value>,
    meshes: Vec<Value>,
}

const SIDE: usize = 12;
/// The vertices of a [sheet](Glb::sheet), which are three for each triangle.
const CORNERS: usize = SIDE * SIDE * 6;

impl Glb {
    fn accessor(&mut self, bytes: Vec<u8>, component: u32, size: usize) -> usize {
        let view = json!({"buffer": 0, "byteOffset": self.bytes.len(), "byteLength": bytes.len()});
        self.accessors.push(json!({
            "bufferView": self.views.len(), "componentType": component, "count": CORNERS, "type": format!("VEC{size}"),
        }));
        self.views.push(view);
        self.bytes.extend(bytes);
        self.views.len() - 1
    }

    /// An array with a value for each corner, from where that is in the sheet: 0 to 1 each way.
    fn floats<const N: usize>(&mut self, value: impl Fn(f32, f32) -> [f32; N]) -> usize {
        let numbers = corners().flat_map(|[u, v]| value(u, v));
        self.accessor(numbers.flat_map(f32::to_le_bytes).collect(), 5126, N)
    }

    /// A wavy square of some size, whose triangles share no vertex and are in no order.
    fn sheet(&mut self, size: f32, start: f32) -> Value {
        let height = |u: f32, v: f32| 0.1 * (3.0 * u + 5.0 * v).sin();
        json!({"attributes": {
            "POSITION": self.floats(|u, v| [start + size * u, size * height(u, v), size * v]),
            "NORMAL": self.floats(|u, v| [(7.0 * u).sin(), (9.0 * v).cos(), u - v + 0.01]),
            "TEXCOORD_0": self.floats(|u, v| [u, v]),
        }, "material": 0})
    }

    fn add(&mut self, primitives: impl Into<Value>) -> &mut Self {
        self.meshes.push(json!({"primitives": primitives.into()}));
        self
    }

    fn finish(&self, change: impl FnOnce(&mut Value)) -> Vec<u8> {
        let nodes = Vec::from_iter((0..self.meshes.len()).map(|mesh| json!({"mesh": mesh})));
        let mut root = json!({
            "asset": {"version": "2.0"}, "buffers": [{"byteLength": self.bytes.len()}],
            "bufferViews": self.views, "accessors": self.accessors, "meshes": self.meshes,
            "materials": [{}, {"alphaMode": "BLEND"}], "nodes": nodes,
        });
        change(&mut root);
        let mut text = root.to_string().into_bytes();
        text.resize(text.len().next_multiple_of(4), b' ');
        let len = |len: usize| (len as u32).to_le_bytes();
        let total = len(28 + text.len() + self.bytes.len());
        [
            &b"glTF\x02\0\0\0"[..],
            &total,
            &len(text.len()),
            b"JSON",
            &text,
            &len(self.bytes.len()),
            b"BIN\0",
            &self.bytes,
        ]
        .concat()
    }
}

fn corners() -> impl Iterator<Item = [f32; 2]> {
    let mut cells = Vec::from_iter(0..SIDE * SIDE);
    fastrand::Rng::with_seed(1).shuffle(&mut cells);
    cells.into_iter().flat_map(|cell| {
        [[0, 0], [0, 1], [1, 0], [1, 0], [0, 1], [1, 1]]
            .map(|[u, v]| [cell % SIDE + u, cell / SIDE + v].map(|own| own as f32 / SIDE as f32))
    })
}

/// A skinned sheet with every attribute and a morph.
fn everything() -> Vec<u8> {
    let mut glb = Glb::default();
    let mut sheet = glb.sheet(3.3, 0.0);
    let joints =
        corners().flat_map(|[u, _]| [(u * 299.0) as u16, 1, 2, 3]).flat_map(u16::to_le_bytes);
    let attributes = &mut sheet["attributes"];
    attributes["JOINTS_0"] = glb.accessor(joints.collect(), 5123, 4).into();
    attributes["WEIGHTS_0"] = glb.floats(|u, v| [0.3 + u, 0.1 + v, 0.3, 0.07]).into();
    attributes["TANGENT"] = glb.floats(|u, v| [u.cos(), u.sin(), 0.0, (v - 0.4).signum()]).into();
    attributes["TEXCOORD_1"] = glb.floats(|u, v| [0.37 * u, 0.71 * v]).into();
    attributes["COLOR_0"] = glb.floats(|u, v| [0.01 * u, v, 0.5, 1.0]).into();
    let morph = glb.floats(|u, v| [0.0, (u - 0.8).max(0.0) * v, 0.0]);
    sheet["targets"] = json!([{"POSITION": morph, "NORMAL": morph}]);
    glb.add([sheet]).finish(|root| {
        root["nodes"][0]["skin"] = json!(0);
        root["nodes"].as_array_mut().unwrap().extend(vec![json!({}); 300]);
        root["skins"] = json!([{"joints": Vec::from_iter(1..=300)}]);
    })
}

fn geometries(assets: &Assets, name: &str) -> Vec<Geometry> {
    let scene = assets.load::<Scene>(name).unwrap().snapshot();
    scene.meshes.iter().flat_map(|mesh| &mesh.primitives).map(|own| own.geometry.clone()).collect()
}

/// The geometries of a file, from its source and from a pack that has these rules.
fn cooked(bytes: Vec<u8>, rules: &str) -> [Vec<Geometry>; 2] {
    let studio = Studio::new();
    let _ = studio.rules(rules).save("model.glb", bytes).build();
    [studio.open(&["assets"]), studio.shipped()].map(|assets| geometries(&assets, "model.glb"))
}

/// The bits of everything at each corner of each triangle, which starts at its least corner.
fn triangles(geometry: &Geometry) -> Vec<[Vec<u8>; 3]> {
    let corner = |index: u32| {
        let buffers = geometry.vertex_buffers().iter().map(|own| (&own.bytes, own.stride));
        let morphs = geometry.morphs().iter().flat_map(|own| [&own.positions, &own.normals]);
        let all = buffers.chain(morphs.map(|own| (own.bytes(), 12)));
        all.flat_map(|(bytes, size)| bytes[index as usize * size..][..size].to_vec()).collect()
    };
    let triangle = |indices: &[u32; 3]| {
        let mut own: [Vec<u8>; 3] = indices.map(corner);
        let least = (0..3).min_by_key(|&at| &own[at]).unwrap();
        own.rotate_left(least);
        own
    };
    geometry.indices().as_chunks().0.iter().map(triangle).collect()
}

/// The largest error of something at any vertex, where the vertices are told apart by `uvs`.
fn error<T: Copy>(
    [source, cooked]: [&Geometry; 2],
    array: impl Fn(&Geometry) -> &[T],
    distance: impl Fn(T, T) -> f32,
) -> f32 {
    let cell = |uv: &[f32; 2]| uv.map(|own| (own * SIDE as f32).round() as i32);
    let by_cell: BTreeMap<_, _> = source.uvs()[0].iter().map(cell).zip(array(source)).collect();
    let pairs = cooked.uvs()[0].iter().zip(array(cooked));
    pairs.map(|(uv, &own)| distance(*by_cell[&cell(uv)], own)).reduce(f32::max).unwrap()
}

fn difference<const N: usize>(a: [f32; N], b: [f32; N]) -> f32 {
    a.iter().zip(b).map(|(a, b)| (a - b).abs()).fold(0.0, f32::max)
}

fn position_error([source, cooked]: &[Vec<Geometry>; 2], index: usize) -> f32 {
    error([&source[index], &cooked[index]], |own| own.positions(), difference)
}

#[test]
fn with_no_profile_every_triangle_keeps_every_bit_and_vertices_are_welded() {
    let [source, cooked] = cooked(everything(), "");
    assert_eq!(cooked[0].vertex_count(), (SIDE + 1) * (SIDE + 1));
    let [mut before, mut after] = [&source[0], &cooked[0]].map(triangles);
    assert!(before != after);
    before.sort();
    after.sort();
    assert!(before == after);
}

#[test]
fn blended_triangles_keep_their_order_and_a_shared_geometry_stays_shared() {
    let mut glb = Glb::default();
    let mut sheet = glb.sheet(1.0, 0.0);
    glb.add([sheet.clone()]);
    sheet["material"] = json!(1);
    let bytes = glb.add([sheet]).finish(|root| root["nodes"][1]["scale"] = json!([9, 9, 9]));
    let [source, exact] = cooked(bytes.clone(), "");
    assert!(triangles(&source[0]) == triangles(&exact[0]));
    let [_, rounded] = cooked(bytes, "quantize = true");
    assert_eq!(
        [exact[0].address(), rounded[0].address()],
        [exact[1].address(), rounded[1].address()]
    );
}

#[test]
fn a_rule_keeps_the_order_of_vertices() {
    let [source, cooked] = cooked(everything(), "reorder_meshes = false");
    assert_eq!(source[0].indices(), cooked[0].indices());
    assert_eq!(source[0].vertex_buffers(), cooked[0].vertex_buffers());
}

#[test]
fn lines_and_points_come_back_in_order() {
    let mut glb = Glb::default();
    let [mut lines, mut points] = [glb.sheet(1.0, 0.0), glb.sheet(2.0, 0.0)];
    (lines["mode"], points["mode"]) = (json!(1), json!(0));
    let drawn = |own: &Geometry| {
        (
            own.topology(),
            Vec::from_iter(own.indices().iter().map(|&at| own.positions()[at as usize])),
        )
    };
    let [source, cooked] = cooked(glb.add([lines, points]).finish(|_| {}), "");
    assert!(source.iter().map(drawn).eq(cooked.iter().map(drawn)));
}

#[test]
fn every_attribute_is_within_its_stated_error() {
    let [source, cooked] = cooked(everything(), "quantize = true");
    let pair = [&source[0], &cooked[0]];
    let within = |error: f32, limit: f32| assert!(error > 0.0 && error <= limit, "{error} {limit}");
    let degrees = |a: [f32; 3], b: [f32; 3]| difference(a, b).to_degrees();
    within(error(pair, |own| own.positions(), difference), 0.000_25);
    within(error(pair, |own| &own.morphs()[0].positions, difference), 0.000_25);
    within(error(pair, |own| own.normals(), degrees), 1.0);
    within(error(pair, |own| &own.morphs()[0].normals, degrees), 0.5);
    within(error(pair, |own| own.tangents(), difference).to_degrees(), 1.0);
    within(error(pair, |own| &own.uvs()[0], difference), 0.000_125);
    within(error(pair, |own| &own.uvs()[1], difference), 0.000_125 / 4.0);
    // In eight bits, these dark reds would be in bands.
    within(error(pair, |own| own.colors(), difference), 1e-5);
    within(error(pair, |own| own.weights(), difference), 0.008);
    assert_eq!(error(pair, |own| own.joints(), |a, b| f32::from(a != b)), 0.0);
    assert!(cooked[0].weights().iter().all(|own| (own.iter().sum::<f32>() - 1.0).abs() < 1e-6));
    let bounds = cooked[0].bounds();
    let is_inside =
        |own: &[f32; 3]| (0..3).all(|at| (bounds.min[at]..=bounds.max[at]).contains(&own[at]));
    assert!(cooked[0].positions().iter().all(is_inside));
}

#[test]
fn the_profiles_quantize_and_report_the_errors_and_a_rule_turns_that_off() {
    let studio = Studio::new();
    studio.save("a.glb", everything()).save("exact.glb", everything());
    studio.rules("[[rule]]\nfiles = 'exact.glb'\nquantize = false");
    for profile in ["desktop", "android", "web"] {
        let project = studio.project().profile(profile);
        let report = project.build(studio.at("game.pak")).cache(studio.at("cache")).run().unwrap();
        let text = format!("{report:?}");
        assert!(
            ["position_error", "normal_error", "uv_error"].iter().all(|own| text.contains(own))
        );
        let (folder, pack) = (studio.open(&["assets"]), studio.shipped());
        let errors = ["a.glb", "exact.glb"]
            .map(|name| position_error(&[&folder, &pack].map(|own| geometries(own, name)), 0));
        assert!(errors[0] > 0.0 && errors[1] == 0.0, "{profile}: {errors:?}");
    }
}

#[test]
fn a_setting_moves_an_error_and_zero_keeps_an_attribute_exact() {
    let rules = "quantize = true\nposition_error = 0.01\nnormal_error = 0.1\nweight_error = 0\nuv_error = 0";
    let both = cooked(everything(), rules);
    let pair = [&both[0][0], &both[1][0]];
    assert!((0.004..=0.01).contains(&position_error(&both, 0)));
    assert!(error(pair, |own| own.normals(), difference).to_degrees() < 0.1);
    assert_eq!(error(pair, |own| own.weights(), difference), 0.0);
    assert_eq!(error(pair, |own| &own.uvs()[1], difference), 0.0);
}

#[test]
fn the_error_is_in_metres_whatever_the_size_and_the_scale() {
    for (size, start, scale) in
        [(1000.0, 0.0, 1.0), (1.0, 5000.0, 1.0), (0.03, 0.0, 100.0), (300.0, 0.0, 0.01)]
    {
        let mut glb = Glb::default();
        let sheet = glb.sheet(size, start);
        let bytes = glb
            .add([sheet])
            .finish(|root| root["nodes"][0]["scale"] = json!([scale, scale, scale]));
        let error = position_error(&cooked(bytes, "quantize = true"), 0) * scale;
        assert!((0.000_05..=0.000_25).contains(&error), "{size} {scale}: {error}");
    }
    let mut glb = Glb::default();
    let ring = glb.sheet(0.02, 0.0);
    assert!(position_error(&cooked(glb.add([ring]).finish(|_| {}), "quantize = true"), 0) < 2e-6);
}

#[test]
fn pieces_of_different_sizes_and_files_still_meet() {
    let edge = |length: f32| {
        let mut glb = Glb::default();
        let mut sheet = glb.sheet(1.0, 0.0);
        sheet["attributes"]["POSITION"] =
            glb.floats(|u, v| [0.37 + length * u, 0.77 * v * v, 0.9 * v]).into();
        let [_, cooked] = cooked(glb.add([sheet]).finish(|_| {}), "quantize = true");
        let mut edge = Vec::from_iter(
            cooked[0].positions().iter().copied().filter(|own| (own[0] - 0.37).abs() < 0.001),
        );
        edge.sort_by(|a, b| a[2].total_cmp(&b[2]));
        edge
    };
    let short = edge(-0.7);
    assert_eq!(short.len(), SIDE + 1);
    assert!([5.0, 25.0, 400.0].iter().all(|&length| edge(length) == short));
}

#[test]
fn tiled_or_enlarged_coordinates_and_bright_colours_are_not_ruined() {
    let mut glb = Glb::default();
    let mut sheet = glb.sheet(2.0, 0.0);
    sheet["attributes"]["TEXCOORD_1"] = glb.floats(|u, v| [100.3 * u, -77.7 * v]).into();
    sheet["attributes"]["COLOR_0"] = glb.floats(|u, v| [40.0 * u, v, 0.0, 1.0]).into();
    let bytes = glb.add([sheet]).finish(|root| {
        let map = json!({"index": 0, "extensions": {"KHR_texture_transform": {"scale": [50, 50]}}});
        root["materials"][0]["emissiveTexture"] = map;
        (root["textures"], root["images"]) = (json!([{"source": 0}]), json!([{"uri": "a.png"}]));
    });
    let studio = Studio::new();
    let _ =
        studio.rules("quantize = true").save("a.glb", bytes).save("a.png", png(4, 4, 1)).build();
    let [source, cooked] =
        [studio.open(&["assets"]), studio.shipped()].map(|own| geometries(&own, "a.glb"));
    let pair = [&source[0], &cooked[0]];
    for set in [0, 1] {
        assert!(error(pair, |own| &own.uvs()[set], difference) * 50.0 <= 0.000_125);
    }
    assert_eq!(error(pair, |own| own.colors(), difference), 0.0);
}

#[test]
fn positions_that_are_already_whole_numbers_do_not_move() {
    let mut glb = Glb::default();
    let mut sheet = glb.sheet(1.0, 0.0);
    let numbers = corners().flat_map(|[u, v]| [u, u * v, v]).map(|own| (own * 16_383.0) as u16);
    sheet["attributes"]["POSITION"] =
        glb.accessor(numbers.flat_map(u16::to_le_bytes).collect(), 5123, 3).into();
    let bytes =
        glb.add([sheet]).finish(|root| root["nodes"][0]["scale"] = json!([6e-5, 6e-5, 6e-5]));
    assert_eq!(position_error(&cooked(bytes, "quantize = true"), 0), 0.0);
}

#[test]
fn every_layout_has_the_same_stored_positions() {
    let studio = Studio::new();
    let _ = studio.rules("quantize = true").save("a.glb", everything()).build();
    let load = |words: &str| {
        geometries(&studio.shipped(), &format!("a.glb{{Vertices={words}}}")).remove(0)
    };
    let (floats, planar) = (load("floats"), load("quantized"));
    assert_eq!(planar.element(Attribute::Position).unwrap().format, VertexFormat::Unorm16);
    assert_eq!(planar.index_buffer().bytes().len(), 2 * CORNERS);
    assert_eq!(planar.normals(), load("quantized interleaved").normals());
    for own in [planar, load("quantized interleaved"), load("interleaved")] {
        assert_eq!((own.positions(), own.indices()), (floats.positions(), floats.indices()));
    }
}

#[test]
fn many_small_meshes_load_together_and_alone() {
    let text = String::from_iter((0..600).map(|at| {
        format!("o Part{at}\nv {at} 0 0\nv {at} 1 0\nv {at} 0 {}\nf -3 -2 -1\n", at % 7 + 1)
    }));
    let studio = Studio::new();
    let _ = studio.save("kit.obj", text).build();
    let [source, cooked] =
        [studio.open(&["assets"]), studio.shipped()].map(|own| geometries(&own, "kit.obj"));
    assert!(source.iter().map(triangles).eq(cooked.iter().map(triangles)));
    let part = studio.shipped().load::<Geometry>("kit.obj#Part300").unwrap().snapshot();
    assert_eq!(part.positions(), source[300].positions());
}
