//! Levels of detail that a build makes.

mod authored;
mod authored_limits;
mod keys;
pub(crate) mod model;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use glam::{Mat4, Vec3};
use serde_json::json;
use sutler::scene::{Primitive, Projection};
use sutler::{Geometry, Scene};

use crate::studio::*;
use model::*;

fn cooked(glb: &Glb, rules: &str) -> Arc<Scene> {
    let studio = Studio::new();
    _ = studio.save("a.glb", glb.bytes()).rules(rules).build();
    scene(&studio.shipped(), "a.glb")
}

fn torus(side: u32, bumps: f32) -> Glb {
    let mut glb = Glb::new();
    let primitive = glb.smooth(&Shape::torus(side, bumps));
    glb.node(primitive, json!({"name": "Ring"}));
    glb
}

fn triangle_counts(scene: &Scene) -> Vec<usize> {
    let mesh = &scene.meshes[0];
    (0..=mesh.lods.len()).map(|level| triangles(mesh.level(level)).len()).collect()
}

/// The edges that no triangle runs the other way.
fn open_edges(primitives: &[Primitive]) -> BTreeSet<[[u32; 3]; 2]> {
    let places = triangles(primitives).into_iter().map(|triangle| triangle.map(place));
    let edges = BTreeSet::from_iter(places.flat_map(|[a, b, c]| [[a, b], [b, c], [c, a]]));
    edges.iter().copied().filter(|&[from, to]| !edges.contains(&[to, from])).collect()
}

fn distance(point: Vec3, triangle @ [a, b, c]: [Vec3; 3]) -> f32 {
    let (normal, sides) = (normal(triangle), [(a, b - a), (b, c - b), (c, a - c)]);
    if sides.iter().all(|&(start, side)| side.cross(point - start).dot(normal) > 0.0) {
        return (point - a).dot(normal.normalize()).abs();
    }
    let to_side = |(start, side): (Vec3, Vec3)| {
        point.distance(start + side * ((point - start).dot(side) / side.dot(side)).clamp(0.0, 1.0))
    };
    sides.into_iter().map(to_side).fold(f32::MAX, f32::min)
}

#[test]
fn the_profiles_make_levels_of_about_a_quarter_and_settings_change_that() {
    let glb = torus(48, 0.05);
    for profile in ["desktop", "android", "web"] {
        let counts = triangle_counts(&cooked(&glb, &format!("profile = '{profile}'")));
        assert!(counts.len() >= 3 && counts[0] == 4608, "{profile}: {counts:?}");
        assert!((1000..=1152).contains(&counts[1]) && counts[2] < counts[1] / 2, "{counts:?}");
    }
    assert_eq!(triangle_counts(&cooked(&glb, "")), [4608]);
    let off = "profile = 'desktop'\n[[rule]]\nfiles = '*.glb'\nlods = 0";
    assert_eq!(triangle_counts(&cooked(&glb, off)), [4608]);
    let counts = triangle_counts(&cooked(&glb, "lods = 1\nlod_ratio = 0.5"));
    assert!(matches!(counts[..], [4608, 2200..=2304]), "{counts:?}");
    assert_eq!(triangle_counts(&cooked(&torus(10, 0.0), "lods = 3")), [200]);
}

#[test]
fn a_levels_error_is_about_its_distance_from_the_mesh() {
    for seed in 0..3 {
        let mut random = fastrand::Rng::with_seed(seed);
        let scale = Mat4::from_scale(Vec3::splat(10f32.powi(seed as i32 - 1)));
        let (mut glb, shape) = (Glb::new(), Shape::torus(24, random.f32() * 0.1).moved(scale));
        let primitive = glb.smooth(&shape);
        glb.node(primitive, json!({}));
        let scene = cooked(&glb, "lods = 3");
        let (mesh, full) = (&scene.meshes[0], triangles(&scene.meshes[0].primitives));
        assert!(!mesh.lods.is_empty() && mesh.lods.is_sorted_by_key(|lod| lod.error));
        for lod in &mesh.lods {
            let (level, mut farthest) = (triangles(&lod.primitives), 0f32);
            for (from, to) in [(&full, &level), (&level, &full)].repeat(60) {
                let [a, b, c] = from[random.usize(..from.len())];
                let point = a.lerp(b.lerp(c, random.f32()), random.f32());
                let nearest = to.iter().map(|&own| distance(point, own)).fold(f32::MAX, f32::min);
                farthest = farthest.max(nearest);
            }
            let share = farthest / lod.error;
            assert!((0.25..1.1).contains(&share), "seed {seed}: {farthest} for {}", lod.error);
        }
    }
}

#[test]
fn no_crack_opens_at_a_seam_or_between_materials_and_no_triangle_crosses_a_seam() {
    let (mut glb, whole) = (Glb::new(), Shape::torus(40, 0.05));
    let mut primitives = Vec::new();
    for indices in whole.indices.chunks(6 * 1111) {
        let mut primitive = glb.smooth(&Shape { indices: indices.into(), ..whole.clone() });
        primitive["material"] = glb.push("materials", json!({})).into();
        primitives.push(primitive);
    }
    glb.push("meshes", json!({"primitives": primitives}));
    glb.push("nodes", json!({"mesh": 0}));
    for rules in ["lods = 3", "profile = 'desktop'"] {
        let scene = cooked(&glb, rules);
        assert!(scene.meshes[0].lods.len() >= 2);
        for lod in &scene.meshes[0].lods {
            assert_eq!(open_edges(&lod.primitives).len(), 0, "{rules}");
            assert_eq!(Vec::from_iter(lod.primitives.iter().flat_map(|own| own.material)), [0, 1]);
            let mut uv_area = 0.0;
            for Primitive { geometry, .. } in &lod.primitives {
                let uv =
                    |vertex: u32| glam::Vec2::from(geometry.uvs()[0][vertex as usize]).extend(0.0);
                let corners = geometry.indices().as_chunks::<3>().0.iter();
                uv_area += corners.map(|own| normal(own.map(uv)).length() / 2.0).sum::<f32>();
                assert_eq!(
                    BTreeSet::from_iter(geometry.indices().iter()).len(),
                    geometry.vertex_count()
                );
            }
            assert!((uv_area - 1.0).abs() < 0.02, "the texture is covered {uv_area} times");
        }
    }
}

#[test]
fn a_tiles_border_stays_and_flat_shading_stays_flat() {
    let mut glb = Glb::new();
    let hills = Shape::grid(32, |u, v| Vec3::new(u, 0.05 * (u * 7.0).sin() * (v * 5.0).cos(), v));
    let primitive = glb.flat(&hills);
    glb.node(primitive, json!({}));
    let scene = cooked(&glb, "lods = 3");
    let mesh = &scene.meshes[0];
    assert!(triangle_counts(&scene)[1] <= 512);
    for lod in &mesh.lods {
        assert_eq!(open_edges(&lod.primitives), open_edges(&mesh.primitives));
        let geometry = &lod.primitives[0].geometry;
        for (triangle, corners) in
            triangles(&lod.primitives).into_iter().zip(geometry.indices().chunks(3))
        {
            let face = normal(triangle).normalize();
            assert!(
                corners
                    .iter()
                    .all(|&own| face.dot(geometry.normals()[own as usize].into()) > 0.999)
            );
        }
    }
}

#[test]
fn foliage_loses_no_card_with_one_face_or_two() {
    for (faces, alpha) in [(1, "MASK"), (2, "MASK"), (1, "OPAQUE"), (2, "OPAQUE")] {
        let (mut random, mut cards) = (fastrand::Rng::with_seed(faces), Shape::default());
        for _ in 0..300 {
            let [centre, right, up] =
                [(); 3].map(|()| Vec3::from([(); 3].map(|()| random.f32() - 0.5)));
            let card = Shape::grid(1, |u, v| centre * 10.0 + (right * u + up * v) * 0.2);
            let start = cards.positions.len() as u32;
            cards.indices.extend(card.indices.iter().map(|index| start + index));
            cards
                .indices
                .extend(card.indices.iter().rev().map(|own| start + own).filter(|_| faces == 2));
            cards.positions.extend(card.positions);
        }
        let mut glb = Glb::new();
        let mut primitive = glb.flat(&cards);
        primitive["material"] = glb.push("materials", json!({"alphaMode": alpha})).into();
        glb.node(primitive, json!({}));
        assert_eq!(triangle_counts(&cooked(&glb, "lods = 3")), [600 * faces as usize], "{alpha}");
    }
}

#[test]
fn a_level_keeps_its_weights_and_morphs_and_the_vertices_that_they_bend() {
    let (mut glb, plank) = (Glb::new(), Shape::grid(32, |u, v| Vec3::new(u, 0.0, v)));
    let weight = |position: Vec3| ((position.x - 0.5) * 8.0).clamp(0.0, 1.0);
    let bump = |own: Vec3| Vec3::Y * (0.1 - own.distance(Vec3::new(0.25, 0.0, 0.5))).max(0.0);
    let mut primitive = glb.skinned(&plank, |position| ([0, 1], weight(position)));
    let offsets = Vec::from_iter(plank.positions.iter().map(|&own| bump(own.into()).to_array()));
    primitive["targets"] = json!([{"POSITION": glb.floats(&offsets)}]);
    let joints = [(); 2].map(|()| glb.push("nodes", json!({})));
    let skin = glb.skin(&joints, &[Mat4::IDENTITY; 2]);
    glb.node(primitive, json!({"skin": skin}));
    let scene = cooked(&glb, "lods = 1");
    let geometry = &scene.meshes[0].lods[0].primitives[0].geometry;
    let mut columns = BTreeMap::<_, usize>::new();
    for (vertex, position) in geometry.positions().iter().map(|&own| Vec3::from(own)).enumerate() {
        let influences = geometry.joints()[vertex].into_iter().zip(geometry.weights()[vertex]);
        let second: f32 = influences.filter(|&(joint, _)| joint == 1).map(|(_, own)| own).sum();
        assert_eq!(second, weight(position));
        assert_eq!(geometry.morphs()[0].positions[vertex], bump(position).to_array());
        *columns.entry((position.x * 32.0) as u32).or_default() += 1;
    }
    assert!(geometry.morphs()[0].positions.iter().any(|offset| offset[1] == 0.1));
    assert!(columns[&16] > 2 && columns[&20] > 2, "the ends of the bend: {columns:?}");
}

#[test]
fn meshes_that_differ_only_in_their_materials_share_their_levels() {
    let mut glb = torus(24, 0.0);
    let mut primitive = glb.root["meshes"][0]["primitives"][0].clone();
    glb.root["meshes"][0]["primitives"][0]["material"] = glb.push("materials", json!({})).into();
    primitive["material"] = glb.push("materials", json!({"name": "Gold"})).into();
    glb.node(primitive, json!({}));
    let scene = cooked(&glb, "lods = 1");
    let [first, second] = [0, 1].map(|mesh| &scene.meshes[mesh].lods[0].primitives[0]);
    assert_eq!([first.material, second.material], [Some(0), Some(1)]);
    assert_eq!(first.geometry.positions().as_ptr(), second.geometry.positions().as_ptr());
}

#[test]
fn a_mesh_gives_coarser_levels_as_it_shrinks_on_screen() {
    let scene = cooked(&torus(40, 0.05), "lods = 3");
    let (mesh, lens) = (&scene.meshes[0], Projection::Perspective(90f32.to_radians()));
    let size = mesh.bounds().diagonal();
    let level_at = |distance| mesh.level_for_size(lens.size_on_screen(size, distance, 1000.0), 2.0);
    for (before, lod) in mesh.lods.iter().enumerate() {
        // A metre at this distance covers 500 pixels ÷ the distance.
        let switch = lod.error * 500.0 / 2.0;
        assert_eq!([level_at(switch * 0.99), level_at(switch * 1.01)], [before, before + 1]);
    }
    assert_eq!([level_at(-1.0), level_at(0.0), level_at(1e9)], [0, 0, mesh.lods.len()]);
    assert_eq!(Projection::Orthographic(10.0).size_on_screen(2.0, 7.0, 1000.0), 200.0);
}

#[test]
fn the_report_and_the_facts_list_the_levels_and_each_loads_alone() {
    let (studio, mut glb) = (Studio::new(), torus(40, 0.05));
    glb.root["nodes"][0]["scale"] = json!([3, 3, 3]);
    let report = studio.save("a.glb", glb.bytes()).rules("lods = 2").build();
    let assets = studio.shipped();
    let whole = assets.load::<Scene>("a.glb").unwrap();
    let (counts, lods) = (triangle_counts(&whole.read()), whole.read().meshes[0].lods.clone());
    let errors = [0.0, 3.0 * lods[0].error, 3.0 * lods[1].error];
    assert_eq!(report.forms[0].facts["lod_triangles"], json!(counts));
    assert_eq!(whole.info().facts().get("lod_errors"), Some(&errors.into()));
    for (level, count) in counts.into_iter().enumerate() {
        let one = assets.load::<Geometry>(&format!("a.glb#Ring{{Lod={level}}}")).unwrap();
        assert_eq!(one.read().triangle_count(), count);
    }
}
