//! A scene loads some of its levels of detail, or one of its nodes.

use std::ops::Range;

use glam::{Mat4, Vec3};
use serde_json::{Value, json};
use sutler::scene::{GeometrySize, Mesh, Primitive};
use sutler::{Assets, ErrorKind, Geometry, Kind, Scene, Streamable};

use crate::lods::model::*;
use crate::studio::*;

/// Adds a material whose colour is an image file, and returns its index.
pub(crate) fn textured(glb: &mut Glb, file: &str, repeats: f32) -> Value {
    let source = glb.push("images", json!({"uri": file}));
    let index = glb.push("textures", json!({"source": source}));
    let transform = json!({"KHR_texture_transform": {"scale": [repeats, repeats]}});
    let map = json!({"index": index, "extensions": transform});
    glb.root["extensionsUsed"] = json!(["KHR_texture_transform"]);
    glb.push("materials", json!({"pbrMetallicRoughness": {"baseColorTexture": map}})).into()
}

/// A tower with a sign that is too simple for levels, and a hut that a clip moves.
pub(crate) fn town(tower_side: u32) -> Studio {
    let (studio, mut glb) = (Studio::new(), Glb::new());
    let mut primitive = glb.smooth(&Shape::torus(20, 0.05));
    primitive["material"] = textured(&mut glb, "hut.png", 1.0);
    let hut = glb.node(primitive, json!({"name": "Hut", "translation": [9, 0, 0]}));
    let places = [[9.0, 0.0, 0.0], [9.0, 1.0, 0.0]];
    glb.animate(json!({"node": hut, "path": "translation"}), "LINEAR", &[0.0, 1.0], &places);
    let mut primitive = glb.smooth(&Shape::grid(2, |u, v| Vec3::new(u, v, 0.0)));
    primitive["material"] = textured(&mut glb, "tower.png", 1.0);
    let sign = glb.node(primitive.clone(), json!({"name": "Sign"}));
    let mut tower = glb.smooth(&Shape::torus(tower_side, 0.05));
    tower["material"] = primitive["material"].take();
    let tower = glb.node(tower, json!({"name": "Tower", "scale": [3, 3, 3], "children": [sign]}));
    glb.push("nodes", json!({"name": "Town", "translation": [0, 5, 0], "children": [hut, tower]}));
    studio.save("town.glb", glb.bytes()).rules("lods = 3");
    studio.save("hut.png", png(128, 128, 1)).save("tower.png", png(256, 256, 2));
    studio
}

fn same_bytes(one: &Geometry, other: &Geometry) -> bool {
    one.vertex_buffers() == other.vertex_buffers() && one.index_buffer() == other.index_buffer()
}

/// The coarsest level of a whole scene that draws a geometry.
fn level_of(whole: &Scene, geometry: &Geometry) -> u32 {
    let is_it = |own: &Primitive| own.geometry.address() == geometry.address();
    let draws =
        |level: u32| whole.meshes.iter().any(|it| it.level(level as usize).iter().any(is_it));
    whole.level_table().loaded().rfind(|&level| draws(level)).unwrap()
}

/// Checks a load of some levels against the whole.
#[track_caller]
fn assert_part_of(whole: &Scene, part: &Scene, range: Range<u32>) {
    let table = part.level_table();
    assert_eq!(table.loaded(), range);
    assert_eq!(part.bounds(), whole.bounds());
    let mut bytes = std::collections::BTreeMap::new();
    for (mesh, own) in whole.meshes.iter().zip(&part.meshes) {
        let errors = |mesh: &Mesh| Vec::from_iter(mesh.lods.iter().map(|lod| lod.error));
        assert_eq!((own.bounds(), errors(own)), (mesh.bounds(), errors(mesh)));
        for level in 0..=mesh.lods.len() {
            let wanted = mesh.level(level.max(range.start as usize));
            assert_eq!(own.level(level).len(), wanted.len());
            for (Primitive { geometry, .. }, wanted) in own.level(level).iter().zip(wanted) {
                match range.contains(&level_of(whole, &wanted.geometry)) {
                    true => assert!(same_bytes(geometry, &wanted.geometry)),
                    false => assert_eq!(geometry.vertex_count(), 0),
                }
                bytes.insert(geometry.address(), GeometrySize::from(geometry).bytes());
            }
        }
    }
    let stated = table.bytes_from(range.start) - table.bytes_from(range.end);
    assert_eq!(bytes.values().sum::<u64>(), stated);
}

/// Checks every range of a scene's levels, and returns how many levels it has.
#[track_caller]
pub(crate) fn assert_divides(assets: &Assets, descriptor: &str) -> u32 {
    let load = |levels: String| {
        scene(assets, sutler::Key::<Scene>::from(descriptor).with_flag("Levels", &levels).as_str())
    };
    let (whole, coarse) = (scene(assets, descriptor), load("coarse".into()));
    let (table, count) = (coarse.level_table(), whole.level_table().loaded().end);
    assert_eq!(table.levels(), whole.level_table().levels());
    assert!(table.levels().is_sorted_by(|finer, coarser| finer.pixels >= coarser.pixels));
    assert_part_of(&whole, &coarse, count - 1..count);
    assert_eq!(coarse.clips.len(), whole.clips.len());
    for (start, end) in
        (0..count).flat_map(|start| (start + 1..=count).map(move |end| (start, end)))
    {
        let part = load(format!("{start}..{end}"));
        assert_eq!(part.level_table().levels(), table.levels());
        assert_part_of(&whole, &part, start..end);
    }
    count
}

#[test]
fn every_range_of_levels_is_that_of_the_whole_in_any_layout() {
    for seed in 0..2 {
        let mut random = fastrand::Rng::with_seed(seed);
        let studio = town(random.u32(24..40));
        _ = studio.rules(&format!("lods = 3\nquantize = {}", seed == 1)).build();
        let assets = studio.shipped();
        for layout in ["floats", "quantized", "quantized interleaved", "position normal:oct16"] {
            for part in ["", "#Hut"] {
                let count =
                    assert_divides(&assets, &format!("town.glb{part}{{Vertices={layout}}}"));
                assert!(count > 1, "{part} has {count} levels");
            }
        }
    }
}

#[test]
fn an_artists_levels_divide_from_any_source_and_what_they_share_loads_once() {
    let (studio, mut glb) = (Studio::new(), Glb::new());
    let shared = glb.smooth(&Shape::torus(5, 0.0));
    for (name, side) in [("Rock_LOD0", 16), ("Rock_LOD1", 8), ("Rock_LOD2", 4)] {
        let primitives = json!([glb.smooth(&Shape::torus(side, 0.0)), shared]);
        let mesh = glb.push("meshes", json!({"primitives": primitives}));
        glb.push("nodes", json!({"name": name, "mesh": mesh}));
    }
    let model =
        r#"<model><node scene="rock.glb" scale="2"/><node geometry="rock.glb#Rock_LOD2"/></model>"#;
    _ = studio.save("rock.glb", glb.bytes()).save("two.model.xml", model).build();
    for assets in [studio.open(&["assets"]), studio.shipped()] {
        assert_eq!(assert_divides(&assets, "rock.glb"), 3);
        assert_eq!(assert_divides(&assets, "two.model.xml"), 3);
        let finest = scene(&assets, "rock.glb{Levels=0..1}");
        let counts = finest.meshes[0].primitives.iter().map(|own| own.geometry.triangle_count());
        assert_eq!(Vec::from_iter(counts), [512, 0]);
    }
}

#[test]
fn a_level_is_fine_enough_until_its_largest_error_is_a_pixel() {
    let studio = town(40);
    _ = studio.build();
    let town = scene(&studio.shipped(), "town.glb{Levels=coarse}");
    let (table, diagonal) = (town.level_table(), town.bounds().unwrap().diagonal());
    assert!(table.levels().len() > 2);
    for (index, level) in table.levels().iter().enumerate().skip(1) {
        let error = |name: &str, scale: f32| {
            let mesh = &town.meshes[town.nodes[town.node_index(name).unwrap()].mesh.unwrap()];
            mesh.lods[index.min(mesh.lods.len()) - 1].error * scale
        };
        let pixels = error("Hut", 1.0).max(error("Tower", 3.0)) / diagonal * level.pixels;
        assert!((pixels - 1.0).abs() < 1e-3, "level {index} is off by {pixels} pixels");
    }
}

#[test]
fn outlines_gain_and_lose_levels_and_have_no_vertices() {
    let studio = town(40);
    _ = studio.build();
    let assets = studio.shipped();
    let load = |levels: Range<u32>| scene(&assets, &format!("town.glb{{Levels={levels:?}}}"));
    let ids = |scene: &Scene| {
        let all = scene.meshes.iter().flat_map(Mesh::all_primitives);
        (Vec::from_iter(all.map(|own| scene.geometry_id(own))), scene.level_table(), scene.bounds())
    };
    let mut outline = scene(&assets, "town.glb{Levels=coarse}").outline().unwrap();
    let (count, mut random) = (outline.level_table().loaded().end, fastrand::Rng::with_seed(1));
    for _ in 0..30 {
        let (old, first) = (outline.level_table().loaded().start, random.u32(..count));
        outline = match first < old {
            true => outline.outline_with(&load(first..old)),
            false => outline.outline_from(first),
        };
        assert_eq!(ids(&outline), ids(&load(first..count)));
        let mut primitives = outline.meshes.iter().flat_map(Mesh::all_primitives);
        assert!(primitives.all(|own| own.geometry.vertex_count() == 0));
    }
    assert!(scene(&assets, "town.glb").outline().is_none());
}

#[test]
fn coarse_levels_hold_coarse_textures_and_finer_ones_hold_nothing_else() {
    let studio = town(40);
    _ = studio.save("a.model.xml", r#"<model><node scene="town.glb"/></model>"#).build();
    let widths = |scene: &Scene| {
        let maps = scene.materials.iter().flat_map(|material| &material.maps);
        Vec::from_iter(maps.map(|map| map.texture.read().width()))
    };
    for assets in [studio.open(&["assets"]), studio.shipped()] {
        for name in ["town.glb", "a.model.xml"] {
            assert_eq!(widths(&scene(&assets, name)), [128, 256]);
            assert_eq!(widths(&scene(&assets, &format!("{name}{{Levels=coarse}}"))), [32, 32]);
        }
    }
    let finest = scene(&studio.shipped(), "town.glb{Levels=0..1;Clip=Wave}");
    assert!(widths(&finest).is_empty() && finest.clips.is_empty());
}

#[test]
fn a_coarse_map_has_the_flags_that_its_finest_level_needs() {
    let studio = town(4);
    let mut hut = pixels(512, 512, 1);
    hut[3] = 0;
    _ = studio.save("hut.png", png_of(512, 512, &hut)).build();
    for assets in [studio.open(&["assets"]), studio.shipped()] {
        let key = |descriptor| scene(&assets, descriptor).materials[0].maps[0].texture.key();
        let (whole, coarse) = (key("town.glb"), key("town.glb{Levels=coarse}"));
        assert_eq!(coarse.as_str().contains("Opaque"), whole.as_str().contains("Opaque"));
    }
}

#[test]
fn a_damaged_level_fails_only_the_loads_that_want_it() {
    let studio = town(160);
    _ = studio.rules("lods = 2\npack_compression = 'none'").build();
    let file = studio.shipped().tree().file("town.glb").unwrap();
    let variant = file.variant("scene_file").unwrap().unwrap();
    // The clips come first.
    let finest = variant.slice(variant.parts()[1].clone()).unwrap().read().unwrap();
    let (middle, mut pack) = (&finest[finest.len() / 2..][..32], studio.bytes("game.pak"));
    let at = pack.windows(32).position(|bytes| bytes == middle).unwrap();
    pack[at] ^= 1;
    let assets = studio.write("damaged.pak", pack).open(&["damaged.pak"]);
    for flag in ["Levels=coarse", "Levels=1..2", "Levels=1..9", "Lod=1"] {
        assert!(scene(&assets, &format!("town.glb{{{flag}}}")).memory_size() > 0);
    }
    let error = assets.load::<Scene>("town.glb{Levels=0..1}").unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Damaged, "{error}");
}

#[test]
fn a_node_is_a_scene_of_only_what_it_needs_where_its_file_has_it() {
    let studio = town(8);
    _ = studio.build();
    for assets in [studio.open(&["assets"]), studio.shipped()] {
        let names =
            |scene: &Scene| Vec::from_iter(scene.nodes.iter().map(|it| it.name.to_string()));
        let tower = scene(&assets, "town.glb#tower");
        assert_eq!(names(&tower), ["Town", "Tower", "Sign"]);
        assert_eq!([tower.meshes.len(), tower.materials.len(), tower.clips.len()], [2, 1, 0]);
        assert_eq!(tower.materials[0].maps[0].texture.read().width(), 256);
        assert!(tower.meshes.iter().all(|mesh| mesh.primitives[0].material == Some(0)));
        let hut = scene(&assets, "town.glb#Hut");
        assert_eq!(names(&hut), ["Town", "Hut"]);
        assert_eq!(hut.pose(&hut.clips[0], 1.0)[1][3], [9.0, 6.0, 0.0, 1.0]);
        let error = assets.load::<Scene>("town.glb#Mill").unwrap_err();
        assert_eq!(error.kind(), ErrorKind::BadDescriptor);
    }
}

#[test]
fn a_node_keeps_the_joints_that_are_outside_it() {
    let (studio, mut glb) = (Studio::new(), Glb::new());
    let other = glb.smooth(&Shape::torus(4, 0.0));
    glb.node(other, json!({"name": "Other"}));
    let joint = glb.push("nodes", json!({"translation": [0, 2, 0]}));
    glb.animate(
        json!({"node": joint, "path": "scale"}),
        "LINEAR",
        &[0.0, 1.0],
        &[[1.0; 3], [2.0; 3]],
    );
    let skin = glb.skin(&[joint], &[Mat4::IDENTITY]);
    let primitive = glb.skinned(&Shape::torus(4, 0.0), |_| ([0, 0], 0.0));
    glb.node(primitive, json!({"name": "Body", "skin": skin}));
    let assets = studio.save("a.glb", glb.bytes()).open(&["assets"]);
    let (whole, body) = (scene(&assets, "a.glb"), scene(&assets, "a.glb#Body"));
    assert_eq!(body.nodes.len(), 2);
    assert_eq!(skinned_points(&body, 1, 0, 0.5), skinned_points(&whole, 2, 0, 0.5));
}
