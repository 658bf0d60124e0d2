use std::io::SeekFrom;

use bevy_app::App;
use bevy_asset::AssetPlugin;
use bevy_asset::io::AssetSourceId;
use futures_lite::{AsyncReadExt, AsyncSeekExt, future};
use sutler::vfs::{OpenOptions, Packer, Tree};
use sutler_bevy::{CookedImagePlugin, SourcePlugin};

use crate::harness::{Game, Project, linear_meta, plain};

#[test]
fn bevys_loaders_read_the_file_that_wins_among_packs_and_mods() {
    let project = Project::new();
    for name in ["kept", "patched", "modded", "deleted"] {
        project.save(&format!("assets/{name}.txt"), "1");
    }
    for name in ["kept", "modded"] {
        project.save(&format!("next/{name}.txt"), "1");
    }
    project.build().save("next/patched.txt", "2").save("mods/mine/modded.txt", "3");
    let files = project.tree("game.pak");
    _ = Packer::new().base(&files).write(&project.tree("next"), project.path("patch.pak")).unwrap();
    files.mount_source(project.path("patch.pak")).unwrap();
    assert!(
        files.mount_mods(project.path("mods"), &OpenOptions::new()).unwrap().skipped.is_empty()
    );

    let mut game = Game::on(files);
    assert_eq!(
        ["KEPT.txt", "patched.txt", "modded.txt"].map(|path| game.note(path).unwrap()),
        ["1", "2", "3"]
    );
    assert_eq!(game.note("deleted.txt").unwrap_err(), "Path not found: deleted.txt");
}

#[test]
fn a_folder_loads_its_assets_from_every_mount_and_nothing_else() {
    let project = Project::new();
    project
        .save("assets/art/ship.png", plain([1; 4]))
        .save("assets/art/ship.png.meta", linear_meta());
    project.save("assets/art/notes/a.txt", "").save("assets/other.txt", "").build();
    project.save("more/art/b.txt", "").save("more/art/.hidden.txt", "");
    let files = project.tree("game.pak");
    files.mount_source(project.path("more")).unwrap();

    let mut game = Game::on(files);
    let folder = game.server.load_folder("art");
    game.until(|game| game.server.is_loaded_with_dependencies(&folder));
    assert_eq!(game.listed(&folder), ["art/b.txt", "art/notes/a.txt", "art/ship.png"]);
    assert!(game.wait(&game.server.load_folder("nowhere")).is_err());
}

#[test]
fn a_loader_can_read_in_pieces_and_seek() {
    let project = Project::new();
    project.save("assets/digits.txt", "0123456789").build();
    let game = Game::on(project.tree("game.pak"));
    let source = game.server.get_source(AssetSourceId::Default).unwrap().reader();
    future::block_on(async {
        let mut reader = source.read("digits.txt".as_ref()).await.unwrap();
        let mut bytes = vec![0; 2];
        reader.read_exact(&mut bytes).await.unwrap();
        reader.seekable().unwrap().seek(SeekFrom::End(-3)).await.unwrap();
        assert_eq!(reader.as_mut().read_to_end(&mut bytes).await.unwrap(), 3);
        assert_eq!(bytes, b"01789");

        let mut reader = source.read("digits.txt".as_ref()).await.unwrap();
        assert_eq!(reader.as_mut().read_to_end(&mut bytes).await.unwrap(), 10);
        assert_eq!(reader.read(&mut bytes).await.unwrap(), 0);
    });
}

#[test]
fn the_manuals_settings_leave_all_but_images_as_they_are() {
    let manual = include_str!("../../../../docs/bevy.md");
    let settings = manual.split("```toml").nth(1).unwrap().split("```").next().unwrap();
    let project = Project::new();
    project.save("assets/sutler.toml", settings).save("assets/ship.png", plain([1; 4]));
    project.save("assets/empty.gltf", r#"{"asset":{"version":"2.0"},"scenes":[{}]}"#);
    project.save(
        "assets/glow.wgsl",
        "#import bevy_pbr::forward_io::VertexOutput\n#ifdef FOG\n#endif\n",
    );
    let files = project.build().tree("game.pak");
    let is_cooked = |path| files.file(path).unwrap().is_cooked();
    assert_eq!(["ship.png", "empty.gltf", "glow.wgsl"].map(is_cooked), [true, false, false]);
}

#[test]
#[should_panic = "add SourcePlugin before AssetPlugin"]
fn a_source_that_is_added_too_late_says_so() {
    App::new().add_plugins((AssetPlugin::default(), SourcePlugin::new(Tree::new())));
}

#[test]
#[should_panic = "and then CookedImagePlugin"]
fn an_image_plugin_that_is_added_too_early_says_so() {
    App::new().add_plugins((SourcePlugin::new(Tree::new()), CookedImagePlugin::default()));
}
