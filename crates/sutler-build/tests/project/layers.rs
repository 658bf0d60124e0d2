//! A game, its expansions, their patches and mods, mounted together: each file keeps its settings.

use std::fs;

use sutler::vfs::{Layer, OpenOptions, Packer, Path, Placement, Tree};
use sutler::{Assets, ColorSpace, ErrorKind, Filter, Selection, Texture, Xml};
use sutler_build::Project;

use crate::studio::{Studio, png};

const NORMALS: &str = "[[rule]]\nfiles = '*_n.png'\ncolor_space = 'linear'\n";

impl Studio {
    /// Writes a project's folder anew. Each file is an image of its own.
    fn folder(&self, name: &str, rules: &str, files: &[&str]) -> &Self {
        _ = fs::remove_dir_all(self.at(name));
        fs::create_dir(self.at(name)).unwrap();
        for file in files {
            let seed = name.bytes().chain(file.bytes()).map(u32::from).sum();
            self.write(&format!("{name}/{file}"), png(1, 1, seed));
        }
        if !rules.is_empty() {
            self.write(&format!("{name}/sutler.toml"), rules);
        }
        self
    }

    fn build_as(&self, name: &str, pack: &str) -> &Self {
        let project = Project::open(self.at(name)).unwrap();
        let report = project.build(self.at(pack)).cache(self.at("cache")).run().unwrap();
        assert!(!report.has_failed(), "{:#?}", report.findings);
        self
    }

    /// Builds `NAME.pak`.
    fn built(&self, name: &str, rules: &str, files: &[&str]) -> &Self {
        self.folder(name, rules, files).build_as(name, &format!("{name}.pak"))
    }

    /// Builds a project again, and writes how that differs from `NAME.pak` to `NAME-patch.pak`.
    fn patched(&self, name: &str, rules: &str, files: &[&str]) -> &Self {
        self.folder(name, rules, files).build_as(name, "next.pak");
        let packer = Packer::new().base(&self.tree(&format!("{name}.pak")));
        _ = packer.write(&self.tree("next.pak"), self.at(&format!("{name}-patch.pak"))).unwrap();
        self
    }

    /// Mounts each of these words. One that ends in `+` is an add-on, one that ends in `!` a mod, and
    /// what follows `@` a prefix.
    fn mount(&self, tree: &Tree, sources: &str) {
        for source in sources.split(' ') {
            let layer = match source.as_bytes().last() {
                Some(b'+') => Layer::AddOn,
                Some(b'!') => Layer::Mod,
                _ => Layer::Base,
            };
            let source = source.trim_end_matches(['+', '!']);
            let (name, prefix) = source.split_once('@').unwrap_or((source, ""));
            let placement = Placement::new().layer(layer).prefix(prefix).label(name);
            tree.mount_with(OpenOptions::new().open(self.at(name)).unwrap(), placement).unwrap();
        }
    }

    fn tree(&self, sources: &str) -> Tree {
        let tree = Tree::new();
        self.mount(&tree, sources);
        tree
    }

    fn game(&self, sources: &str) -> Assets {
        Assets::builder().threads(0).tree(self.tree(sources)).build().unwrap()
    }
}

/// Each file's `max_size`, which these tests use to tell whose settings it has, or `-`.
fn sizes(assets: &Assets, files: &str) -> String {
    let settings = assets.settings();
    let size = |file| settings.get(&Path::new(file).unwrap(), "max_size").unwrap_or("-");
    files.split(' ').map(size).collect::<Vec<_>>().join(" ")
}

fn look(assets: &Assets, file: &str) -> (ColorSpace, Filter) {
    let texture = assets.load::<Texture>(file).unwrap().snapshot();
    (texture.color_space(), texture.filter())
}

#[test]
fn a_game_and_its_expansion_each_load_as_they_were_built_however_they_are_mounted() {
    let studio = Studio::new();
    studio.built("game", NORMALS, &["wall_n.png"]).built("bare", "", &["ice_n.png"]);
    studio.built("dlc", "[[rule]]\nfiles = '/ice_n.png'\nfilter = 'pixel'", &["ice_n.png"]);
    let cases = [
        ("game.pak dlc.pak", "ice_n.png", Filter::Pixel),
        ("dlc.pak game.pak", "ice_n.png", Filter::Pixel),
        ("game.pak dlc.pak+", "ice_n.png", Filter::Pixel),
        ("game.pak dlc.pak@worlds/ice", "worlds/ice/ice_n.png", Filter::Pixel),
        ("game.pak dlc.pak@worlds/ice+", "worlds/ice/ice_n.png", Filter::Pixel),
        ("game dlc", "ice_n.png", Filter::Pixel),
        ("game.pak dlc.pak!", "ice_n.png", Filter::Pixel),
        ("game.pak dlc!", "ice_n.png", Filter::Pixel),
        ("game.pak bare.pak", "ice_n.png", Filter::Smooth),
        ("bare.pak game.pak", "ice_n.png", Filter::Smooth),
        ("game.pak bare.pak!", "ice_n.png", Filter::Smooth),
        ("bare game.pak", "ice_n.png", Filter::Smooth),
    ];
    for (sources, file, filter) in cases {
        let assets = studio.game(sources);
        assert_eq!(look(&assets, "wall_n.png"), (ColorSpace::Linear, Filter::Smooth), "{sources}");
        assert_eq!(look(&assets, file), (ColorSpace::Srgb, filter), "{sources}");
    }
}

#[test]
fn loose_files_take_the_settings_of_those_they_replace_or_else_the_games() {
    let studio = Studio::new();
    studio.built("game", "max_size = 1", &["a.png", "b.png", "c.png"]);
    studio.built("dlc", "max_size = 2", &["ice.png"]);
    studio.folder("loose", "", &["a.png", "ice.png", "new.png"]);
    _ = Packer::new().version(7).write(&studio.tree("loose"), studio.at("loose.pak")).unwrap();
    for packs in ["game.pak dlc.pak", "dlc.pak game.pak"] {
        for loose in ["loose", "loose+", "loose!", "loose.pak", "loose.pak!"] {
            let assets = studio.game(&format!("{packs} {loose}"));
            assert_eq!(sizes(&assets, "a.png ice.png new.png"), "1 2 1", "{packs} {loose}");
            assert_eq!(assets.settings().project("max_size"), Some("1"));
        }
    }
    studio.folder("tweaks", "max_size = 3", &[]);
    assert_eq!(sizes(&studio.game("game.pak dlc.pak tweaks"), "a.png ice.png"), "3 2");
    assert_eq!(sizes(&studio.game("game.pak dlc.pak tweaks!"), "a.png ice.png"), "1 2");
    assert_eq!(sizes(&studio.game("loose game"), "a.png new.png"), "1 1");
}

#[test]
fn a_mod_changes_neither_the_limits_nor_the_settings_of_the_files_it_replaces() {
    let studio = Studio::new();
    studio.built("game", "max_size = 1\nlimit_depth = 2", &["a.png", "b.png"]);
    studio.folder("mod", "max_size = 2\nlimit_depth = 9", &["a.png", "new.png"]);
    studio.write("mod/deep.xml", "<a><a><a/></a></a>").build_as("mod", "mod.pak");
    for sources in ["game.pak mod.pak!", "game mod!"] {
        let assets = studio.game(sources);
        assert_eq!(sizes(&assets, "a.png b.png new.png"), "1 1 2", "{sources}");
        assert_eq!(assets.load::<Xml>("deep.xml").unwrap_err().kind(), ErrorKind::TooLarge);
        let all = format!("{:?}", assets.settings().all(&Path::new("new.png").unwrap()));
        assert_eq!(all, r#"{"limit_depth": "2", "max_size": "2"}"#);
    }
    assert!(studio.game("game.pak mod.pak+").load::<Xml>("deep.xml").is_ok());

    studio.patched("game", "max_size = 3", &["a.png", "b.png", "new.png"]);
    assert_eq!(sizes(&studio.game("game.pak game-patch.pak!"), "a.png new.png"), "1 3");

    let wide = format!("'{}{}'", "{a,b}".repeat(10), "c".repeat(2000));
    for rules in ["not [toml", &format!("max_size = 2\n[[rule]]\nfiles = {wide}")] {
        studio.folder("mod", rules, &["new.png"]);
        assert_eq!(sizes(&studio.game("game.pak mod!"), "new.png"), "1");
    }
}

#[test]
fn a_patch_updates_the_settings_of_its_own_base_alone() {
    // Equal settings, or none, do not make two builds one project.
    for (rules, old) in [("max_size = 1", "1"), ("", "-")] {
        let studio = Studio::new();
        studio.built("game", rules, &["a.png"]).built("dlc", rules, &["ice.png"]);
        studio.patched("game", "max_size = 3", &["a.png"]);
        studio.patched("dlc", "max_size = 4", &["ice.png", "snow.png"]);
        let cases = [
            ("game.pak dlc.pak game-patch.pak", "3 O"),
            ("game-patch.pak dlc.pak game.pak", "3 O"),
            ("game.pak dlc.pak dlc-patch.pak", "O 4"),
            ("dlc.pak game.pak dlc-patch.pak game-patch.pak", "3 4"),
            ("game.pak game-patch.pak dlc.pak+ dlc-patch.pak+", "3 4"),
            ("game.pak dlc-patch.pak", "O O"),
        ];
        for (sources, expected) in cases {
            let found = sizes(&studio.game(sources), "a.png ice.png");
            assert_eq!(found, expected.replace('O', old), "{sources}");
        }
        let assets = studio.game("game.pak dlc.pak game-patch.pak");
        assets.tree().set_max_version(Some(1));
        assert_eq!(sizes(&assets, "a.png"), old);
    }
}

#[test]
fn a_patch_that_deletes_the_settings_leaves_its_base_with_none() {
    let studio = Studio::new();
    studio.built("game", "max_size = 1", &["a.png"]).built("dlc", "max_size = 2", &["ice.png"]);
    studio.patched("game", "", &["a.png", "b.png"]).patched(
        "dlc",
        "max_size = 2",
        &["ice.png", "c.png"],
    );
    let assets = studio.game("game.pak dlc.pak game-patch.pak dlc-patch.pak");
    assert_eq!(sizes(&assets, "a.png b.png ice.png c.png"), "- - 2 2");
}

#[test]
fn a_higher_version_does_not_make_a_patch_and_a_copy_of_a_patch_is_one() {
    let studio = Studio::new();
    studio.built("game", "max_size = 1", &["a.png"]).folder("dlc", "max_size = 2", &["ice.png"]);
    let dlc = Project::open(studio.at("dlc")).unwrap();
    _ = dlc.build(studio.at("dlc.pak")).cache(studio.at("cache")).version(2).run().unwrap();
    _ = Packer::new().version(2).write(&studio.tree("dlc"), studio.at("plain.pak")).unwrap();
    for sources in ["game.pak dlc.pak", "game.pak plain.pak"] {
        assert_eq!(sizes(&studio.game(sources), "a.png ice.png"), "1 2", "{sources}");
    }
    studio.patched("dlc", "max_size = 4", &["ice.png"]);
    _ = Packer::new().write(&studio.tree("dlc-patch.pak"), studio.at("copy.db")).unwrap();
    assert_eq!(sizes(&studio.game("game.pak dlc.pak copy.db"), "a.png ice.png"), "1 4");
}

#[test]
fn an_expansion_that_lacks_the_games_profile_loads_as_it_was_built() {
    let studio = Studio::new();
    let phone = |size| format!("max_size = 2\n[profiles.phone]\nmax_size = {size}");
    studio.built("game", &phone(1), &["a.png"]).built("dlc", "max_size = 3", &["ice.png"]);
    studio.built("more", &phone(4), &["more.png"]);
    for sources in ["game.pak dlc.pak more.pak", "dlc.pak more.pak game.pak"] {
        let open = |profile| Assets::builder().tree(studio.tree(sources)).profile(profile).build();
        assert_eq!(sizes(&open("phone").unwrap(), "a.png ice.png more.png"), "1 3 4");
        assert!(open("fone").unwrap_err().to_string().contains("no profile"));
    }
}

#[test]
fn assets_follow_mounts_and_the_games_own_settings_while_it_runs() {
    let studio = Studio::new();
    let grouped = |rules| format!("{rules}\n[[rule]]\nfiles = 'maps/*'\ngroup = 'maps'");
    studio.built("game", NORMALS, &["wall_n.png"]).patched("game", "", &["wall_n.png"]);
    studio.folder("dlc", &grouped("filter = 'pixel'"), &["maps/ice.png"]);
    let assets = studio.game("game.pak");
    let wall = assets.load::<Texture>("wall_n.png").unwrap();
    let update = || {
        for _ in 0..20 {
            assets.update();
        }
    };

    let before = wall.snapshot();
    studio.mount(assets.tree(), "dlc@ice");
    let ice = assets.load::<Texture>("ice/maps/ice.png").unwrap();
    assert_eq!(ice.read().filter(), Filter::Pixel);
    let group = assets.group(Selection::new().in_group("maps"));
    group.wait().unwrap();
    assert_eq!(group.members().len(), 1);
    update();
    assert!(std::sync::Arc::ptr_eq(&before, &wall.snapshot()));

    let mut edit = sutler::vfs::Transaction::new();
    assets.tree().commit("dlc", edit.put("ice/sutler.toml", grouped(""))).unwrap();
    update();
    assert_eq!(ice.read().filter(), Filter::Smooth);
    assets.set_setting("ice/**", "filter", "pixel").unwrap();
    studio.mount(assets.tree(), "game-patch.pak");
    update();
    assert_eq!((wall.read().color_space(), ice.read().filter()), (ColorSpace::Srgb, Filter::Pixel));
    assets.tree().unmount("game-patch.pak");
    update();
    assert_eq!(wall.read().color_space(), ColorSpace::Linear);
}

#[test]
fn stored_packs_and_patches_keep_their_settings() {
    for folder in ["layers-without-origin", "layers-with-origin"] {
        let (studio, stored) = (Studio::new(), format!("tests/stored/{folder}"));
        for pack in fs::read_dir(stored).unwrap().map(Result::unwrap) {
            fs::copy(pack.path(), studio.at(pack.file_name().to_str().unwrap())).unwrap();
        }
        let cases = [
            ("game.pak game-forest.pak dlc.pak", "1 1 2"),
            ("dlc.pak game-forest.pak game.pak", "1 1 2"),
            ("game.pak game-forest.pak dlc.pak game-patch.pak", "3 3 2"),
            ("game.pak game-forest.pak dlc.pak dlc-patch.pak", "1 1 4"),
            ("game.pak game-forest.pak game-patch.pak dlc.pak+ dlc-patch.pak+", "3 3 4"),
        ];
        for (sources, expected) in cases {
            let found = sizes(&studio.game(sources), "a.txt forest.txt ice.txt");
            assert_eq!(found, expected, "{folder}: {sources}");
        }
    }
}

#[cfg(feature = "shared-cache")]
#[test]
fn the_packs_of_an_install_or_a_stream_each_keep_their_settings() {
    use sutler_update::{Channel, Publisher, Remote, SigningKey, Updater};

    let studio = Studio::new();
    let rules = |size| format!("max_size = {size}\n[[rule]]\nfiles = 'hd.png'\npack = 'hd'");
    studio.built("game", &rules(1), &["a.png", "b.png", "hd.png"]);
    studio.built("dlc", "max_size = 2", &["b.png", "ice.png"]).built("bare", "", &["bare.png"]);
    studio.patched("game", &rules(3), &["a.png", "b.png", "hd.png"]);
    let packs = ["game", "game-hd", "dlc", "bare", "game-patch"];
    let (key, host) = (SigningKey::generate().unwrap(), studio.at("host"));
    let packs = packs.map(|name| studio.at(&format!("{name}.pak")));
    _ = Publisher::new(host.to_str().unwrap()).unwrap().publish(&packs, &key).unwrap();
    let channel = Channel::new(host.to_str().unwrap(), key.public_key()).unwrap();
    let update = Updater::new(studio.at("install"), channel.clone()).check().wait().unwrap();
    _ = update.start().wait().unwrap();
    let remote = Remote::open(channel, studio.at("streamed"), 1 << 20).wait().unwrap();
    for assets in [studio.game("install"), Assets::builder().mount(remote).build().unwrap()] {
        assert_eq!(sizes(&assets, "a.png hd.png b.png ice.png bare.png"), "3 3 2 2 -");
    }
}

#[test]
fn an_expansions_file_does_not_load_until_its_own_settings_can_be_read() {
    let studio = Studio::new();
    studio.built("game", "filter = 'pixel'", &["a.png"]).built("dlc", NORMALS, &["b_n.png"]);
    let good = studio.bytes("dlc.pak");
    let at = good.windows(11).position(|bytes| bytes == b"color_space").unwrap();
    let mut damaged = good.clone();
    damaged[at] ^= 1;

    let assets = studio.write("dlc.pak", damaged).game("game.pak");
    studio.mount(assets.tree(), "dlc.pak");
    assert_eq!(assets.load::<Texture>("b_n.png").unwrap_err().kind(), ErrorKind::Damaged);
    assert_eq!(look(&assets, "a.png"), (ColorSpace::Srgb, Filter::Pixel));
    studio.write("dlc.pak", good);
    assets.clean_up();
    assert_eq!(look(&assets, "b_n.png"), (ColorSpace::Linear, Filter::Smooth));
}

#[test]
fn an_image_that_was_shrunk_as_colour_is_refused_as_data_to_a_bitmap_and_to_a_scene() {
    let studio = Studio::new();
    let _ = studio.save("n.png", png(16, 16, 1)).rules("max_size = 8").build();
    studio.write("dlc/m.obj", format!("mtllib m.mtl\nusemtl m\n{}", crate::studio::grid(1)));
    let assets = studio.write("dlc/m.mtl", "newmtl m\nnorm n.png").game("game.pak dlc");
    let errors = [
        assets.load::<sutler::Bitmap>("n.png{Linear}").unwrap_err(),
        assets.load::<sutler::Scene>("m.obj").unwrap_err(),
    ];
    for error in errors {
        assert!(error.to_string().contains("color_space = \"linear\""), "{error}");
    }
}
