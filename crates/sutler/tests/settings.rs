//! `sutler.toml`, and settings that change while a game runs.

#[allow(dead_code)]
mod game;

use game::{Game, saved_on_windows, white_png};
use sutler::settings::{SettingKey, SettingValues, schema};
use sutler::vfs::{
    Glob, GlobIndex, Layer, Library, Memory, OpenOptions, Path, Placement, Store, Transaction,
};
use sutler::{
    Assets, Bitmap, Context, ErrorKind, Filter, ImportSettings, Kind, LoadResult, Music, Selection,
    Setting, SettingChoice, Settings, Sound, Text, Texture, import_settings,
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
    for _ in 0..20 {
        game.assets.update();
    }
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
        let rules = Settings::parse(&file, &schema()).unwrap();
        let all = |rules: &Settings, path| format!("{:?}", rules.all(&Path::new(path).unwrap()));
        assert_eq!(all(&rules, "a.png"), r#"{"filter": "pixel"}"#);
        assert_eq!(all(&rules, "deep/A.TGA"), r#"{"filter": "smooth", "max_size": "64"}"#);
        assert_eq!(
            all(&rules, "ui/icons/a.png"),
            r#"{"budget": "1500000", "filter": "pixel", "group": "icons", "max_size": "64"}"#
        );
        let phone = rules.with_profile("phone").unwrap();
        assert_eq!(
            all(&Settings::parse(phone.baked().as_bytes(), &schema()).unwrap(), "ui/a.png"),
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
        let error = Settings::parse(RULES.replace(right, wrong).as_bytes(), &schema())
            .unwrap_err()
            .to_string();
        assert!([Settings::FILE, line, words].iter().all(|part| error.contains(part)), "{error}");
    }
    assert_eq!(
        Settings::parse(b"version = 2", &schema()).unwrap_err().kind(),
        ErrorKind::Unsupported
    );
    assert!(Settings::parse(format!("a = {}", "[".repeat(100_000)).as_bytes(), &schema()).is_err());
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
    let baked = Settings::parse(b"wrap = 'repeat'\n[profiles.phone]", &schema()).unwrap().baked();
    let newer = baked.replace("[profiles", "shimmer = 3\nfilter = 'cubic'\n[profiles");
    let files = Game::new(&[("sutler.toml", &*newer)]).assets.tree().clone();
    let read = Assets::builder().tree(files).profile("phone").build().unwrap().settings();
    assert_eq!([read.project("wrap"), read.project("filter")], [Some("repeat"), None]);
    assert!(Settings::parse(newer.as_bytes(), &schema()).is_err());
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

#[test]
fn a_profile_with_a_built_in_name_extends_it() {
    let text =
        "[profiles.small]\nmax_size = 1024\n[[profiles.small.rule]]\nfiles = 'ui/*'\ncook = true";
    let small = |text: &str| {
        Settings::parse(text.as_bytes(), &schema()).unwrap().with_profile("small").unwrap()
    };
    let all = |rules: &Settings, path| format!("{:?}", rules.all(&Path::new(path).unwrap()));
    let rules = small(text);
    assert_eq!(rules.project("pack_compression"), Some("zstd"));
    assert_eq!(all(&rules, "a.jpg"), r#"{"cook": "auto", "max_size": "1024"}"#);
    assert_eq!(all(&rules, "ui/a.jpg"), r#"{"cook": "true", "max_size": "1024"}"#);
    let baked = Settings::parse(rules.baked().as_bytes(), &schema()).unwrap();
    assert_eq!(all(&baked, "a.jpg"), all(&rules, "a.jpg"));
    assert_ne!(rules.fingerprint(), small(&text.replace("1024", "512")).fingerprint());
    assert_ne!(small("").fingerprint(), small("").with_profile("web").unwrap().fingerprint());
    assert_eq!(rules.fingerprint(), small(text).fingerprint());

    let own = small("profile = 'web'\n[profiles.small]\ncook = true\npack_compression = 'none'");
    assert_eq!(own.project("pack_compression"), Some("none"));
    assert_eq!(all(&own, "a.jpg"), r#"{"cook": "true"}"#);
    assert_eq!(
        all(&small("[profiles.small]\natlas = 'all'"), "a.jpg"),
        r#"{"atlas": "all", "cook": "auto"}"#
    );
}

#[test]
fn a_files_rules_are_those_that_trying_every_glob_finds() {
    const NAMES: [&str; 9] =
        ["a", "B", "ab", "a.png", "ba.PNG", "a[1].png", "é.tga", "{a}", "a_b.png"];
    const PARTS: [&str; 16] = [
        "*",
        "**",
        "*.png",
        "a*",
        "*a",
        "*a*",
        "?",
        "a?",
        "[ab]",
        "[!a]*",
        "[]a]",
        "a[[]1].png",
        "*.{png,tga}",
        "{a,b/a}",
        "*_*.p?g",
        "É.*",
    ];
    let mut random = fastrand::Rng::with_seed(7);
    let path = |random: &mut fastrand::Rng, parts: &[&str]| {
        let names: Vec<_> =
            (0..random.usize(1..4)).map(|_| *random.choice(parts).unwrap()).collect();
        names.join("/")
    };
    let (parts, mut selected) = ([&NAMES[..], &PARTS].concat(), 0);
    for _ in 0..60 {
        let mut rules = Vec::new();
        for _ in 0..12 {
            let count = *random.choice(&[1, 1, 2, 3, 12]).unwrap();
            let glob = |_| {
                let start = *random.choice(&["", "", "", "/", "!", "!/"]).unwrap();
                let end = *random.choice(&["", "", "", "/"]).unwrap();
                [start, &path(&mut random, &parts), end].concat()
            };
            let globs: Vec<_> = (0..count).map(glob).collect();
            rules.push((globs, format!("custom.k{}", random.u8(..3))));
        }
        let rule = |(index, (globs, key)): (usize, &(Vec<String>, String))| {
            format!("[[rule]]\nfiles = {globs:?}\n{key} = {index}\n")
        };
        let text: String = rules.iter().enumerate().map(rule).collect();
        let settings = Settings::parse(text.as_bytes(), &schema()).unwrap();
        for _ in 0..20 {
            let file = Path::new(&path(&mut random, &NAMES)).unwrap();
            let matches =
                |glob: &&String| Glob::new(glob.trim_start_matches('!')).unwrap().matches(&file);
            let selects = |&index: &usize| {
                rules[index].0.iter().rfind(matches).is_some_and(|glob| !glob.starts_with('!'))
            };
            let expected: Vec<_> = (0..rules.len()).filter(selects).collect();
            let found: Vec<_> = settings.rules_for(&file).iter().map(|rule| rule.0).collect();
            assert_eq!(found, expected, "{file} in\n{text}");
            let values: std::collections::BTreeMap<_, _> =
                expected.iter().map(|&index| (&rules[index].1, index.to_string())).collect();
            assert_eq!(format!("{:?}", settings.all(&file)), format!("{values:?}"));
            selected += found.len();
        }
    }
    assert!(selected > 1000, "{selected}");
}

#[test]
fn a_file_is_tried_against_few_of_many_globs_of_any_ordinary_shape() {
    let shapes = [
        ("art/N.png", "art/N.png"),
        ("levels/N/**", "levels/N/a/b.png"),
        ("levels/N", "levels/N/b.png"),
        ("art/**/tN.png", "art/deep/tN.png"),
        ("tN.png", "art/tN.png"),
        ("*.eN", "art/a.eN"),
        ("tN_*", "art/tN_a.png"),
        ("*_N.png", "art/a_N.png"),
        ("*_N_*", "art/a_N_b.png"),
        ("art/N/*.{png,jpg}", "art/N/a.jpg"),
        ("art/*/tile_[0-9]_N.png", "art/a/tile_3_N.png"),
    ];
    for (glob, file) in shapes {
        let numbered = |text: &str, number: usize| text.replace('N', &number.to_string());
        let mut index = GlobIndex::<Vec<usize>>::default();
        for number in 0..500 {
            index.update(&Glob::new(&numbered(glob, number)).unwrap(), |all| all.push(number));
        }
        let found = index.candidates(&Path::new(&numbered(file, 123)).unwrap());
        assert_eq!(found.into_iter().flatten().collect::<Vec<_>>(), [&123], "{glob}");
    }
}

#[test]
fn a_setting_that_is_set_again_goes_before_those_set_in_between() {
    let game = Game::new(&[("a", "")]);
    let file = Path::new("art/sheet.png").unwrap();
    for (glob, size) in [("art/*", "1"), ("*.png", "2"), ("art/*", "3"), ("art/*", "4")] {
        game.assets.set_setting(glob, "max_size", size).unwrap();
        assert_eq!(game.assets.settings().get(&file, "max_size"), Some(size));
    }
}

#[test]
fn a_group_has_its_files_from_every_folder_that_its_rules_name() {
    let rules = "rule = [{ files = ['a/**', 'a/b/*', '/top.txt', '!no.txt'], group = 'one' },
        { files = 'c[1]/d/*', group = 'two' }, { files = 'e/f/**', group = 'three' }]";
    let files = ["a/1.txt", "a/b/2.txt", "a/no.txt", "top.txt", "c1/d/3.txt", "e/f/g/4.txt"];
    let game = Game::new(
        &[&files[..], &[Settings::FILE]]
            .concat()
            .iter()
            .map(|&path| (path, rules))
            .collect::<Vec<_>>(),
    );
    let count = |names: &[&str]| {
        let selection = names.iter().copied().fold(Selection::new(), Selection::in_group);
        let group = game.assets.group(selection);
        group.wait().unwrap();
        group.progress().total
    };
    assert_eq!([count(&["one"]), count(&["two"]), count(&["three", "two", "two"])], [3, 1, 2]);
    game.assets.set_project_setting("group", "rest").unwrap();
    assert_eq!(count(&["rest"]), 2);
}

#[test]
fn an_asset_tells_the_settings_that_it_and_its_sources_asked_for() {
    struct Tinted;
    impl Kind for Tinted {
        const NAME: &'static str = "tinted";

        fn load(context: &mut Context<'_>) -> LoadResult<Self> {
            context.read()?;
            context.setting("custom.tint");
            context.consume::<Bitmap>("art/sheet.png")?;
            Ok(Self)
        }
    }
    let game = Game::new(&[("a.tint", "")]);
    let asked = game.assets.load::<Tinted>("a.tint").unwrap().info().inputs();
    let [own, source] = ["a.tint", "art/sheet.png"].map(|path| Path::new(path).unwrap());
    assert!(asked.contains(&sutler::Input::Setting(own.clone(), "custom.")));
    assert!(asked.contains(&sutler::Input::Setting(source, "max_size")));
    let hash = || game.assets.settings().hash(&own, "custom.");
    let before = hash();
    game.assets.set_setting("b.tint", "custom.tint", "red").unwrap();
    assert_eq!(hash(), before);
    game.assets.set_setting("a.tint", "custom.tint", "red").unwrap();
    assert_ne!(hash(), before);
}

#[test]
fn a_value_is_traced_to_its_rule_and_a_list_is_joined_over_all_rules() {
    let text =
        "ship = true\nallow = 'a'\n[[rule]]\nfiles = ['x', '*.psd']\nship = true\nallow = ['b']
        [[rule]]\nfiles = 'old/*'\nship = 'default'\nallow = ['c', 'b']";
    let settings = Settings::parse(text.as_bytes(), &schema()).unwrap();
    let [psd, old, png] = ["a.psd", "old/a.psd", "a.png"].map(|path| Path::new(path).unwrap());
    assert_eq!([&psd, &old, &png].map(|file| settings.asks_to_ship(file)), [true, false, false]);
    assert_eq!(Vec::from_iter(settings.union(&old, "allow")), ["a", "b", "c"]);
    assert_eq!(Vec::from_iter(settings.union(&png, "allow")), ["a"]);
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Biome {
    Desert,
    Tundra,
}

impl SettingChoice for Biome {
    const CHOICES: &[(&str, Self)] = &[("desert", Self::Desert), ("tundra", Self::Tundra)];
}

import_settings! {
    struct LandSettings {
        /// What grows on it.
        biome: Option<Biome> = Setting::choice("biome"),
        /// Its highest point.
        height: Option<f32> = Setting::decimal("custom.height", 0.0..=9000.0),
        /// What lives on it.
        herds: Option<Vec<String>> = Setting::list("custom.herds"),
    }
}

/// A kind from outside, which has typed settings.
#[derive(Debug)]
struct Land(LandSettings);

impl Kind for Land {
    const NAME: &'static str = "land";

    fn load(context: &mut Context<'_>) -> LoadResult<Self> {
        context.read()?;
        Ok(Self(context.settings()))
    }

    fn memory_size(&self) -> usize {
        size_of::<Self>()
    }
}

fn with_land(rules: &str) -> sutler::Builder {
    let files = Memory::new("game");
    files.insert(Settings::FILE, rules).unwrap();
    files.insert("a.land", "").unwrap();
    Assets::builder().mount(files).threads(0)
}

#[test]
fn an_outside_kind_reads_typed_settings_and_is_reloaded_for_those_alone() {
    let rules = "[[rule]]\nfiles = '*.land'\nBiome = ' Tundra'\ncustom.height = '1,5'";
    let assets = with_land(rules).settings::<LandSettings>().build().unwrap();
    let land = assets.load::<Land>("a.land").unwrap();
    assert_eq!((land.read().0.biome, land.read().0.height), (Some(Biome::Tundra), Some(1.5)));
    let revision_after = |key, value| {
        assets.set_setting("*.land", key, value).unwrap();
        for _ in 0..20 {
            assets.update();
        }
        land.revision()
    };
    assert_eq!([revision_after("filter", "pixel"), revision_after("custom.other", "1")], [0, 0]);
    assert_eq!(revision_after("biome", "desert"), 1);
    assert_eq!(land.read().0.biome, Some(Biome::Desert));
    assert_eq!(assets.settings().schema().key("biome").unwrap().help(), "What grows on it.");
}

#[test]
fn a_mistake_in_an_outside_key_is_caught_as_in_a_built_in_one() {
    for (rules, words) in [
        ("bioem = 'desert'", "did you mean \"biome\"?"),
        ("biome = 'dessert'", "did you mean \"desert\"?"),
        ("custom.height = 'nan'", "a number from 0 to 9000"),
    ] {
        let error = with_land(rules).settings::<LandSettings>().build().unwrap_err().to_string();
        assert!(error.contains("line 1") && error.contains(words), "{error}");
    }
    assert!(with_land("biome = 'desert'").build().is_err(), "the key is not registered");
}

#[test]
fn a_stock_build_carries_custom_keys_and_the_load_checks_them() {
    let load = |rules: &str| {
        let baked = Settings::parse(rules.as_bytes(), &schema()).unwrap().baked();
        with_land(&baked).build().unwrap().load::<Land>("a.land")
    };
    let land = load("custom.herds = ['elk', 'yak']\ncustom.height = 12").unwrap().snapshot();
    assert_eq!(land.0.herds.as_deref().unwrap(), ["elk", "yak"]);
    assert_eq!(land.0.height, Some(12.0));
    let error = load("custom.height = 'tall'").unwrap_err().to_string();
    assert!(error.contains(Settings::FILE) && error.contains("cannot be \"tall\""), "{error}");
}

#[test]
fn a_key_cannot_be_registered_with_two_meanings() {
    import_settings! {
        struct Clash {
            /// A number, where textures have a word.
            _filter: Option<u32> = Setting::integer("filter", 0..=9),
        }
    }
    let error = Assets::builder().settings::<Clash>().build().unwrap_err();
    assert!(error.to_string().contains("\"filter\" has another meaning"), "{error}");
}

#[test]
#[should_panic(expected = "wet is missing from KEYS")]
fn reading_a_key_that_was_not_declared_is_caught() {
    struct Undeclared;
    impl ImportSettings for Undeclared {
        const KEYS: &[SettingKey] = &[];

        fn read(values: &SettingValues<'_>) -> Self {
            values.get(Setting::switch("wet", false));
            Self
        }
    }
    Undeclared::unset();
}

#[test]
fn every_built_in_key_has_help_and_is_in_the_manual() {
    let manual =
        [include_str!("../../../docs/settings.md"), include_str!("../../../docs/limits.md")];
    for key in schema().keys() {
        assert!(key.help().ends_with('.'), "{}", key.name());
        assert!(manual.concat().contains(&format!("`{}`", key.name())), "{}", key.name());
    }
}

#[test]
fn the_core_names_no_format_kind_or_build_setting() {
    const FORMATS: &str = "png jpg jpeg webp tga bmp dds ktx2 bc1 bc7 astc msdf gltf glb fbx collada \
        ogg vorbis flac mp3 wav ttf bmfont wgsl glsl ldtk aseprite xml json atlas sprite bitmap";
    let assets = Assets::builder().threads(0).build().unwrap();
    let settings = assets.settings();
    let keys = settings.schema().keys().iter().map(SettingKey::name);
    // These are words of English too, so only a whole string counts.
    let names: Vec<_> = (keys.chain(assets.kinds()).chain(["desktop", "web", "small"]))
        .filter(|name| !["ship", "kind", "group"].contains(name))
        .map(|name| format!("\"{name}\""))
        .collect();
    let mut paths =
        vec![std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("../sutler-core/src")];
    let (mut found, mut lines) = (Vec::new(), 0);
    while let Some(path) = paths.pop() {
        if path.is_dir() {
            paths.extend(path.read_dir().unwrap().map(|entry| entry.unwrap().path()));
            continue;
        }
        let text = std::fs::read_to_string(&path).unwrap();
        let code = text.lines().take_while(|line| !line.starts_with("mod tests {"));
        for line in code.filter(|line| !line.trim_start().starts_with("//")) {
            lines += 1;
            let lower = line.to_lowercase();
            let mut words = lower.split(|letter: char| !letter.is_alphanumeric());
            if words.any(|word| FORMATS.split(' ').any(|format| format == word))
                || names.iter().any(|name| line.contains(name))
            {
                found.push(format!("{}: {line}", path.display()));
            }
        }
    }
    assert!(lines > 1000 && found.is_empty(), "{found:#?}");
}
