//! Scenes and geometries, from every format.

mod collada;
mod coverage;
mod directx;
mod fbx;
mod generation;
mod gltf;
mod layouts;
mod limits;
mod model;
mod obj;
mod quirks;
mod textures;

use sutler::scene::Matrix;
use sutler::{Error, ErrorKind, Geometry, Info, Relation, Scene};

#[path = "../game/mod.rs"]
mod game;
use game::{Game, saved_on_windows, survives_damage, white_png};

#[track_caller]
fn assert_near(found: &[f32], wanted: &[f32]) {
    let is_near =
        found.len() == wanted.len() && found.iter().zip(wanted).all(|(a, b)| (a - b).abs() < 1e-3);
    assert!(is_near, "{found:?} is not {wanted:?}");
}

fn first_geometry(scene: &Scene) -> &Geometry {
    &scene.meshes[0].primitives[0].geometry
}

fn moved(matrix: &Matrix, [x, y, z]: [f32; 3]) -> [f32; 3] {
    [0, 1, 2].map(|axis| {
        matrix[0][axis] * x + matrix[1][axis] * y + matrix[2][axis] * z + matrix[3][axis]
    })
}

/// Each triangle's normal by its winding, as long as twice its area.
fn face_normals(geometry: &Geometry) -> Vec<[f32; 3]> {
    let normal = |triangle: &[u32; 3]| {
        let [a, b, c] = triangle.map(|vertex| geometry.positions()[vertex as usize]);
        [(1, 2), (2, 0), (0, 1)]
            .map(|(i, j)| (b[i] - a[i]) * (c[j] - a[j]) - (b[j] - a[j]) * (c[i] - a[i]))
    };
    geometry.indices().as_chunks().0.iter().map(normal).collect()
}

/// Where a skinned node's vertices are, some seconds into the first clip.
fn skinned(scene: &Scene, seconds: f32) -> Vec<[f32; 3]> {
    let node = scene.nodes.iter().find(|node| node.skin.is_some()).unwrap();
    let (skin, geometry) = (
        &scene.skins[node.skin.unwrap()],
        &scene.meshes[node.mesh.unwrap()].primitives[0].geometry,
    );
    let pose = scene.pose(&scene.clips[0], seconds);
    let vertex = |vertex: usize| {
        let pulls = geometry.joints()[vertex].map(usize::from).map(|joint| {
            moved(
                &pose[skin.joints[joint]],
                moved(&skin.inverse_binds[joint], geometry.positions()[vertex]),
            )
        });
        [0, 1, 2].map(|axis| {
            pulls
                .iter()
                .zip(geometry.weights()[vertex])
                .map(|(pull, weight)| pull[axis] * weight)
                .sum()
        })
    };
    (0..geometry.positions().len()).map(vertex).collect()
}

/// All that a scene says, less its names.
fn summary(scene: &Scene) -> String {
    let primitives = scene.meshes.iter().flat_map(|mesh| &mesh.primitives);
    let arrays = primitives.map(|part| {
        let geometry = &part.geometry;
        let uvs: Vec<_> = geometry.uvs().iter().map(|uvs| uvs.to_vec()).collect();
        let material = part
            .material
            .map(|index| (scene.materials[index].color, scene.materials[index].maps.len()));
        format!(
            "{:?}",
            (&**geometry.indices(), &**geometry.positions(), &**geometry.normals(), uvs, material)
        )
    });
    format!("{:?}", (arrays.collect::<Vec<_>>(), scene.world_matrices(), &scene.missing))
}

/// Loads a file as editors, other systems and other locales save it.
#[track_caller]
fn assert_same_however_saved(name: &str, text: &str, more: &[(&str, &str)], others: &[String]) {
    let summary_of = |bytes: Vec<u8>| {
        let game = Game::new(more);
        game.files.insert(name, bytes).unwrap();
        summary(&game.load(&name.to_uppercase()))
    };
    let clean = summary_of(text.into());
    let variants = [
        saved_on_windows(text),
        format!("\u{feff}{text}").into(),
        format!("\n \n{}", text.replace('\n', "\t\r\n  ")).into(),
    ];
    for (number, variant) in
        variants.into_iter().chain(others.iter().map(|other| other.clone().into())).enumerate()
    {
        assert_eq!(summary_of(variant), clean, "variant {number}");
    }
}

/// With a comma for each point between two digits.
fn with_decimal_commas(text: &str) -> String {
    let is_decimal = |at: usize| {
        at > 0 && [at - 1, at + 1].iter().all(|&at| text.as_bytes()[at].is_ascii_digit())
    };
    text.char_indices().map(|(at, c)| if c == '.' && is_decimal(at) { ',' } else { c }).collect()
}

/// Fails to load `text` with one part of it replaced.
#[track_caller]
fn assert_refused(name: &str, text: &str, (old, new): (&str, &str), kind: ErrorKind, words: &str) {
    assert!(text.contains(old), "{old}");
    Game::new(&[(name, text.replacen(old, new, 1))]).fails::<Scene>(name, kind, words);
}

/// Of the parse of a scene's file, which must load.
#[track_caller]
fn parse_of(game: &Game, name: &str) -> (Vec<Error>, bool) {
    let scene = game.assets.load::<Scene>(name).unwrap();
    let mut dependencies = scene.info().dependencies().into_iter();
    let parse = dependencies.find(|edge| edge.relation() == Relation::Consumes).unwrap();
    let group = game.assets.group([parse.key().clone()]);
    group.wait().unwrap();
    let info: Info = group.members().remove(0);
    (info.warnings(), info.keeps_source())
}

#[track_caller]
fn keeps_source(game: &Game, name: &str) -> bool {
    parse_of(game, name).1
}

/// The file must load with one warning, and ship.
#[track_caller]
fn assert_warns(game: &Game, name: &str, kind: ErrorKind, words: &str) {
    let (warnings, keeps_source) = parse_of(game, name);
    let is_right =
        matches!(&warnings[..], [only] if only.kind() == kind && only.message().contains(words));
    assert!(is_right && keeps_source, "{words}: {warnings:?}");
}
