//! `sutler.toml`, and settings that change while a game runs.

#[allow(dead_code)]
mod game;

use game::{Game, saved_on_windows, white_png};
use sutler::vfs::{Layer, Library, Memory, OpenOptions, Path, Placement, Store, Transaction};
use sutler::{
    Assets, Bitmap, Context, ErrorKind, Filter, Kind, LoadResult, Music, Settings, Sound, Text,
    Texture,
};

const RULES: &str = "filter = \"pixel\"
[[rule]]
files = [\"ui/**\", \"*.tga\"]
filter = \"smooth\"
max_size = 64
[[rule]]
files = 'ui/icons/*'
filter = \"default\"
budget = \"1,5 MB\"
group = \"icons\"
[profiles.phone]
max_size = 32
";

fn settle(game: &Game) {
    (0..20).for_each(|_| game.assets.update());
}

#[test]
fn the_last_rule_wins_over_the_project_and_a_profile_over_both_however_it_is_saved() {
    let spaced = RULES.replace("= \"", "= \" ").replace("'ui/icons/*'", "' ui\\icons\\* '");
    let saved = [
        RULES.into(),
        saved_on_windows(RULES),
        format!("\u{feff}{RULES}").into(),
        RULES
            .replace("[[rule]]\nfiles = '", "[[Rule]]\nFiles = '")
            .replace("pixel", "PIXEL")
            .into(),
        spaced.into(),
    ];
    for file in saved {
        let rules = Settings::parse(&file).unwrap();
        let all = |rules: &Settings, path| format!("{:?}", rules.all(&Path::new(path).unwrap()));
        assert_eq!(all(&rules, "a.png"), r#"{"filter": "pixel"}"#);
        assert_eq!(all(&rules, "deep/A.TGA"), r#"{"filter": "smooth", "max_size": "64"}"#);
        assert_eq!(
            all(&rules, "ui/icons/a.png"),
            r#"{"budget": "1500000", "filter": "pixel", "group": "icons", "max_size": "64"}"#
        );
        let phone = rules.with_profile("phone").unwrap();
        assert_eq!(
            all(&Settings::parse(phone.baked().as_bytes()).unwrap(), "ui/a.png"),
            r#"{"filter": "smooth", "max_size": "32"}"#
        );
    }
}

#[test]
fn a_mistake_gives_its_line_and_the_nearest_right_word() {
    let cases = [
        ("max_size = 64", "maxsize = 64", "line 5", "did you mean \"max_size\"?"),
        ("\"smooth\"", "\"smoth\"", "line 4", "did you mean \"smooth\"?"),
        ("\"smooth\"", "\"anisotropic\"", "line 4", "one of smooth, pixel"),
        ("files = 'ui", "file = 'ui", "line 7", "did you mean \"files\"?"),
        ("[profiles.phone]", "[proffiles.phone]", "line 11", "did you mean \"profiles\"?"),
        ("= 32", "= 0", "line 12", "from 1 to"),
        ("max_size = 64", "atlas_size = 64", "line 5", "above the first [[rule]]"),
        ("max_size = 64", "Filter = 'pixel'", "line 5", "set on line 4"),
        ("'ui/icons/*'", "\"ui\\icons\"", "line 7", "write / in paths"),
        ("group = \"icons\"", "", "line 9", "needs group"),
    ];
    for (right, wrong, line, words) in cases {
        let error =
            Settings::parse(RULES.replace(right, wrong).as_bytes()).unwrap_err().to_string();
        assert!([Settings::FILE, line, words].iter().all(|part| error.contains(part)), "{error}");
    }
    assert_eq!(Settings::parse(b"version = 2").unwrap_err().kind(), ErrorKind::Unsupported);
    assert!(Settings::parse(format!("a = {}", "[".repeat(100_000)).as_bytes()).is_err());
}

#[test]
fn a_saved_setting_reaches_only_the_assets_that_it_changes_and_a_broken_save_none() {
    let game = Game::new(&[("ui/a.png", white_png(8, 8))]);
    let [sheet, icon] =
        ["art/sheet.png", "ui/a.png"].map(|path| game.assets.load::<Texture>(path).unwrap());
    let save = |text: &str| {
        let before = icon.snapshot();
        game.files.insert(Settings::FILE, text).unwrap();
        game.assets.reload_changed();
        settle(&game);
        assert!(std::sync::Arc::ptr_eq(&before, &icon.snapshot()), "no rule is about it");
        (sheet.read().filter(), sheet.read().width())
    };
    assert_eq!(save("[[rule]]\nfiles = 'art/*'\nfilter = 'pixel'"), (Filter::Pixel, 40));
    assert_eq!(save("[[rule]]\nfiles = 'art/*'\nfilter = 'pix"), (Filter::Pixel, 40));
    assert_eq!(save("[[rule]]\nfiles = 'art/*'\nmax_size = 10"), (Filter::Smooth, 10));
    assert_eq!(save(""), (Filter::Smooth, 40));
}

#[test]
fn a_flag_goes_before_the_games_setting_and_that_before_the_files() {
    let game = Game::new(&[(Settings::FILE, "[[rule]]\nfiles = '*.png'\nfilter = 'pixel'")]);
    let textures = ["art/sheet.png", "art/sheet.png{Filter=pixel}"]
        .map(|key| game.assets.load::<Texture>(key).unwrap());
    let bitmap = game.assets.load::<Bitmap>("art/sheet.png").unwrap();
    game.assets.set_setting("art/*", "Filter", "Smooth").unwrap();
    game.assets.set_project_setting("max_size", "20").unwrap();
    settle(&game);
    assert_eq!(textures.map(|texture| texture.read().filter()), [Filter::Smooth, Filter::Pixel]);
    assert_eq!(bitmap.read().width(), 20);
    assert!(
        game.assets
            .set_setting("*", "filtre", "pixel")
            .unwrap_err()
            .to_string()
            .contains("\"filter\"")
    );
}

#[test]
fn a_users_kind_reads_its_own_settings_and_follows_them() {
    struct Terrain(Option<String>);
    impl Kind for Terrain {
        const NAME: &'static str = "terrain";

        fn load(context: &mut Context<'_>) -> LoadResult<Self> {
            context.read()?;
            Ok(Self(context.setting("custom.detail")))
        }
    }
    let game = Game::new(&[
        (Settings::FILE, "[[rule]]\nfiles = '*.land'\ncustom.detail = 3"),
        ("a.land", ""),
    ]);
    let terrain = game.assets.load::<Terrain>("a.land").unwrap();
    assert_eq!(terrain.read().0.as_deref(), Some("3"));
    game.assets.set_setting("a.*", "custom.detail", "High").unwrap();
    settle(&game);
    assert_eq!(terrain.read().0.as_deref(), Some("High"));
}

#[test]
fn a_picker_lists_what_ships_as_one_kind() {
    let rules =
        "rule = [{ files = 'music/*', kind = 'music' }, { files = 'draft*', ship = false }]";
    let game = Game::new(
        &["b.WAV", "a.ogg", "music/theme.ogg", "draft.ogg", "._a.ogg", Settings::FILE]
            .map(|path| (path, rules)),
    );
    let names = |keys: Vec<String>| keys.join(" ");
    assert_eq!(
        names(game.assets.keys::<Sound>().unwrap().iter().map(ToString::to_string).collect()),
        "a.ogg b.WAV"
    );
    assert_eq!(game.assets.keys::<Music>().unwrap().len(), 3);
    assert_eq!(game.assets.keys::<Texture>().unwrap()[0].as_str(), "art/sheet.png");
    assert!(game.assets.keys::<Text>().unwrap().is_empty());
}

#[test]
fn a_mods_own_settings_are_passed_over() {
    let game = Game::new(&[("sutler.toml", "filter = 'pixel'")]);
    let (tree, own) = (game.assets.tree().clone(), Memory::new("a mod"));
    own.insert("sutler.toml", "not even [toml").unwrap();
    tree.mount_with(own, Placement::new().layer(Layer::Mod)).unwrap();
    let settings = || Assets::builder().tree(tree.clone()).build().unwrap().settings();
    assert_eq!(settings().project("filter"), Some("pixel"));

    let folder = tempfile::tempdir().unwrap();
    let patch = Store::create(folder.path().join("mod.pak"), &OpenOptions::new()).unwrap();
    patch.commit(Transaction::new().put_deletion("sutler.toml")).unwrap();
    tree.mount_with(patch, Placement::new().layer(Layer::Mod)).unwrap();
    assert_eq!(settings().project("filter"), Some("pixel"));
}

#[test]
fn a_pack_keeps_an_empty_profile_and_a_newer_sutlers_settings_are_left_out() {
    let baked = Settings::parse(b"wrap = 'repeat'\n[profiles.phone]").unwrap().baked();
    let newer = baked.replace("[profiles", "shimmer = 3\nfilter = 'cubic'\n[profiles");
    let files = Game::new(&[("sutler.toml", &*newer)]).assets.tree().clone();
    let read = Assets::builder().tree(files).profile("phone").build().unwrap().settings();
    assert_eq!([read.project("wrap"), read.project("filter")], [Some("repeat"), None]);
    assert!(Settings::parse(newer.as_bytes()).is_err());
}

#[test]
fn a_custom_setting_is_found_by_the_spelling_that_wrote_it() {
    struct Health(Option<String>);

    impl Kind for Health {
        const NAME: &'static str = "health";

        fn load(context: &mut Context<'_>) -> LoadResult<Self> {
            Ok(Self(context.setting("custom.max-HP")))
        }
    }

    let game = Game::new(&[("sutler.toml", "custom.max-HP = 3")]);
    assert_eq!(game.load::<Health>("art/sheet.png").0.as_deref(), Some("3"));
}

#[test]
fn only_kinds_that_can_be_asked_for_are_listed() {
    let kinds: Vec<_> = Game::new(&[("a", "")]).assets.kinds().collect();
    assert!(
        kinds.contains(&"texture")
            && !kinds.iter().any(|kind| ["msdf", "scene_file"].contains(kind))
    );
}
