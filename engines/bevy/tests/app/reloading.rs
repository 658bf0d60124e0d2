use bevy_asset::io::{AssetSourceEvent, AssetSourceId};
use bevy_image::Image;
use sutler::vfs::{Folder, Layer, Placement};

use crate::harness::{Game, Note, Project, linear_meta, plain};

const RED: [u8; 4] = [255, 0, 0, 255];
const GREEN: [u8; 4] = [0, 255, 0, 255];

#[cfg(feature = "watch")]
#[test]
fn a_saved_image_reloads_however_the_game_spells_it() {
    let project = Project::new();
    let mut game = Game::on(project.save("assets/art/ship.png", plain(RED)).tree("assets"));
    let ship = game.server.load::<Image>("Art/SHIP.png");
    game.until(|game| game.first_pixel(&ship) == Some(RED));
    project.save("assets/art/ship.png", plain(GREEN));
    game.until(|game| game.first_pixel(&ship) == Some(GREEN));
}

#[cfg(feature = "watch")]
#[test]
fn adding_or_deleting_a_meta_file_reloads_its_asset() {
    let project = Project::new();
    let mut game = Game::on(project.save("assets/ship.png", plain(RED)).tree("assets"));
    let ship = game.server.load::<Image>("ship.png");
    let is_srgb =
        |game: &Game| game.get(&ship).map(|image| image.texture_descriptor.format.is_srgb());
    game.until(|game| is_srgb(game) == Some(true));
    project.save("assets/ship.png.meta", linear_meta());
    game.until(|game| is_srgb(game) == Some(false));
    std::fs::remove_file(project.path("assets/ship.png.meta")).unwrap();
    game.until(|game| is_srgb(game) == Some(true));
}

#[cfg(feature = "watch")]
#[test]
fn a_missing_file_loads_when_it_appears_and_its_folder_follows() {
    let project = Project::new();
    let mut game = Game::on(project.save("assets/notes/a.txt", "a").tree("assets"));
    let (folder, note) =
        (game.server.load_folder("notes"), game.server.load::<Note>("notes/new/b.txt"));
    assert!(game.wait(&note).is_err());
    game.until(|game| game.listed(&folder) == ["notes/a.txt"]);

    project.save("assets/notes/new/b.txt", "b");
    game.until(|game| game.get(&note).is_some_and(|note| note.0 == "b"));
    game.until(|game| game.listed(&folder) == ["notes/a.txt", "notes/new/b.txt"]);
    std::fs::remove_file(project.path("assets/notes/a.txt")).unwrap();
    game.until(|game| game.listed(&folder) == ["notes/new/b.txt"]);
}

#[test]
fn a_rebuilt_pack_shows_its_new_pixels() {
    for settings in ["", "atlas = 'all'"] {
        let project = Project::new();
        project.save("assets/sutler.toml", settings).save("assets/ship.png", plain(RED));
        let files = project.build().tree("game.pak");
        let mut game = Game::on(files.clone());
        let ship = game.server.load::<Image>("ship.png");
        game.until(|game| game.first_pixel(&ship) == Some(RED));
        project.save("assets/ship.png", plain(GREEN)).build();
        files.rescan().unwrap();
        game.until(|game| game.first_pixel(&ship) == Some(GREEN));
    }
}

#[test]
fn mounting_and_unmounting_a_mod_reloads_only_what_it_replaces() {
    let project = Project::new();
    project.save("assets/ship.png", plain(RED)).save("assets/sky.png", plain(RED));
    let files = project.build().save("green/ship.png", plain(GREEN)).tree("game.pak");
    let mut game = Game::on(files.clone());
    let [ship, sky] = ["ship.png", "sky.png"].map(|path| game.server.load::<Image>(path));
    game.until(|game| game.first_pixel(&ship).and(game.first_pixel(&sky)) == Some(RED));

    let placement = Placement::new().layer(Layer::Mod).label("green");
    files.mount_with(Folder::open(project.path("green")).unwrap(), placement).unwrap();
    game.until(|game| game.first_pixel(&ship) == Some(GREEN));

    files.unmount("green");
    let source = game.server.get_source(AssetSourceId::Default).unwrap();
    let events: Vec<_> = std::iter::from_fn(|| source.event_receiver()?.try_recv().ok()).collect();
    assert_eq!(events, [AssetSourceEvent::ModifiedAsset("ship.png".into())]);
}
