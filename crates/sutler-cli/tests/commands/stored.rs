//! What was stored with version 1 of each format opens whole. `stored/version-1` is never made
//! again: a change that fails here needs a new version of its format, and a reader for the old one.

use std::fs;
use std::path::{Path, PathBuf};

use serde_json::json;
use sutler::font::AtlasCursor;
use sutler::scene::{Geometry, Scene};
use sutler::{Assets, Bitmap, Filter, Font, PixelFormat, Shader, Sprite, Texture, Wrap};
use tempfile::TempDir;

use crate::{done, fails};

fn stored(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/stored/version-1").join(name)
}

fn copy() -> TempDir {
    copy_of(&stored(""))
}

fn copy_of(folder: &Path) -> TempDir {
    fn copy_into(from: &Path, to: &Path) {
        fs::create_dir_all(to).unwrap();
        for entry in fs::read_dir(from).unwrap().map(Result::unwrap) {
            let (from, to) = (entry.path(), to.join(entry.file_name()));
            if from.is_dir() { copy_into(&from, &to) } else { _ = fs::copy(from, to).unwrap() }
        }
    }
    let copy = tempfile::tempdir().unwrap();
    copy_into(folder, copy.path());
    copy
}

fn pack_and_project() -> [Assets; 2] {
    ["cooked.pak", "project"].map(|name| Assets::open(stored(name)).unwrap())
}

#[test]
fn cooked_images_have_their_sources_pixels() {
    let [pack, project] = pack_and_project();
    for name in ["smooth.png", "flat.png", "shrunk.png", "ui/a.png", "ui/b.png"] {
        assert!(!pack.tree().file(name).unwrap().has_source(), "{name}");
        let [cooked, source] =
            [&pack, &project].map(|it| it.load::<Bitmap>(name).unwrap().snapshot());
        assert_eq!(
            (cooked.pixels(), cooked.original_size()),
            (source.pixels(), source.original_size())
        );
    }
    assert_eq!(pack.load::<Bitmap>("shrunk.png").unwrap().read().original_size(), [16, 8]);

    let [blocks, source] =
        [&pack, &project].map(|it| it.load::<Texture>("blocks.png").unwrap().snapshot());
    assert_eq!(
        (blocks.format(), blocks.levels(), blocks.wrap(), blocks.filter(), blocks.color_space()),
        (PixelFormat::Bc7, 5, Wrap::Mirror, Filter::Pixel, source.color_space())
    );
    let [ours, theirs] = [blocks, source].map(|it| it.surface(0, 0).unwrap().to_rgba8());
    assert!(ours.iter().zip(theirs.iter()).all(|(a, b)| a.abs_diff(*b) < 4));

    let [a, b] = ["ui/a.png", "ui/b.png"].map(|name| pack.load::<Sprite>(name).unwrap().snapshot());
    assert!(a.texture() == b.texture() && (a.rect().width, b.rect().height) == (3, 4));
}

/// All that a scene says, in a form that does not depend on the order of its vertices.
fn outline(scene: &Scene) -> String {
    let corner = |it: &Geometry, at: usize| {
        let uvs: Vec<_> = it.uvs().iter().map(|set| set[at]).collect();
        let morphs: Vec<_> =
            it.morphs().iter().map(|to| (to.positions[at], to.normals[at])).collect();
        let shading = (it.normals().get(at), it.tangents().get(at), it.colors().get(at), uvs);
        format!(
            "{:?}",
            (it.positions()[at], shading, it.joints().get(at), it.weights().get(at), morphs)
        )
    };
    let mut text = format!("{:#?}", (&scene.nodes, &scene.cameras, &scene.lights, &scene.skins));
    for mesh in &scene.meshes {
        for primitive in &mesh.primitives {
            let it = &primitive.geometry;
            let corners: Vec<_> = it.indices().iter().map(|&at| corner(it, at as usize)).collect();
            text += &format!(
                "{:#?}",
                (&mesh.name, &mesh.weights, primitive.material, it.topology(), corners)
            );
        }
    }
    for mut material in scene.materials.clone() {
        for map in material.maps.drain(..) {
            let pixels = map.texture.read().surface(0, 0).unwrap().to_rgba8();
            text += &format!("{:?}\n", (map.role, map.sampling, &pixels[..8]));
        }
        text += &format!("{material:#?}");
    }
    for clip in &scene.clips {
        for it in &clip.channels {
            let keys = (&it.times()[..], &it.values()[..]);
            text += &format!(
                "{:?}\n",
                (&clip.name, it.node(), it.property(), it.interpolation(), keys)
            );
        }
    }
    text
}

#[test]
fn cooked_scenes_say_what_their_sources_do() {
    let [pack, project] = pack_and_project();
    assert!(!pack.tree().file("rig.gltf").unwrap().has_source());
    for name in ["rig.gltf", "rig.gltf#Lit", "hut.obj"] {
        let [cooked, source] = [&pack, &project].map(|it| outline(&it.load(name).unwrap().read()));
        assert_eq!(cooked, source, "{name}");
    }
    let rig = pack.load::<Scene>("rig.gltf").unwrap().snapshot();
    assert_eq!((rig.nodes.len(), rig.lights.len(), rig.clips[0].channels.len()), (6, 3, 4));
}

#[test]
fn a_cooked_shader_and_font_are_those_of_their_sources() {
    let [cooked, source] = pack_and_project().map(|assets| {
        let shader = assets.load::<Shader>("step.comp").unwrap().snapshot();
        let origin = shader.origin(2).map(|(file, line)| (file.to_string(), line));
        let font = assets.load::<Font>("wedge.ttf@48").unwrap().snapshot();
        let patches = font.changes(&mut AtlasCursor::default());
        let texels: Vec<_> = patches.iter().map(|patch| patch.to_rgba8().to_vec()).collect();
        (shader.stage(), shader.source().map(str::to_owned), origin, font.distance_range(), texels)
    });
    assert!(cooked.3.is_some() && !cooked.4.is_empty() && cooked == source);
}

#[test]
fn the_project_file_still_builds() {
    let built = done(&copy(), "build project -o again.pak --json");
    assert_eq!(built.last(&["cooked", "errors"]), json!([10, 0]));
}

#[test]
fn the_install_opens_rolls_back_and_goes_forward_again() {
    let copy = copy();
    let note = || {
        done(&copy, "verify install --trust test.pub");
        done(&copy, "cat note.txt --from install --trust test.pub").out
    };
    assert_eq!(note(), "second\n");
    done(&copy, "rollback install");
    assert_eq!(note(), "first\n");

    let update = "update install --from host --trust test.pub";
    fails(&copy, update, "release 2 requires \"cooked-1\"");
    done(&copy, &format!("{update} --supports cooked-1"));
    assert_eq!(note(), "second\n");
}

#[test]
fn the_install_with_parts_opens_rolls_back_and_goes_forward_again() {
    let copy = copy_of(&stored("../version-2-install"));
    fs::copy(stored("test.pub"), copy.path().join("test.pub")).unwrap();
    let assert_edition = |edition: u8| {
        done(&copy, "verify install --trust test.pub");
        let assets = Assets::open(copy.path().join("install")).unwrap();
        let file = assets.tree().file("levels.dds").unwrap();
        assert!(file.fields().unwrap()["sutler.parts"].contains('h'));
        let levels = (0..6).flat_map(|level| vec![level; (4 * 64 * 64) >> (2 * level)]);
        assert!(file.read().unwrap()[128..].iter().copied().eq(levels.chain([edition; 4])));
    };
    assert_edition(2);
    done(&copy, "rollback install");
    assert_edition(1);
    done(&copy, "update install --from host --trust test.pub");
    assert_edition(2);
}

#[test]
fn the_hosts_releases_install_and_take_a_new_one_on_top() {
    let copy = copy();
    let update = "update new --from host --trust test.pub --supports cooked-1 --json";
    assert_eq!(done(&copy, update).last(&["release", "label"]), json!([2, "second"]));
    done(&copy, "promote stable --release 1 --to host --sign test.key");
    assert_eq!(done(&copy, update).last(&["release", "label"]), json!([3, "first"]));
    done(&copy, "update other --from host --trust test.pub");
    done(&copy, "promote stable --release 2 --to host --sign test.key");
    done(&copy, "update other --from host --trust test.pub --supports cooked-1");
    assert_eq!(done(&copy, "load other --json").last(&["failed"]), json!([0]));

    done(
        &copy,
        "update sealed --from host --channel sealed --trust test.pub --decrypt test.secret",
    );
    assert!(
        done(&copy, "cat size.inc --from sealed --decrypt test.secret").out.contains("local_size")
    );
}
