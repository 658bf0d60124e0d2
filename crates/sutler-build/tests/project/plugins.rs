//! A game's own kinds and cook steps, through the public API and real builds.

mod glossary;
mod heights;
mod models;
mod premultiply;

use glossary::{GatherWords, Glossary};
use heights::Heights;
use premultiply::Premultiply;
use sutler::cook::Cooker;
use sutler::{
    Assets, Bitmap, Builder, CookContext, CookStep, Error, ErrorKind, LoadResult, PixelFormat,
    Sprite, Texture,
};
use sutler_build::{Language, Report};

use crate::studio::*;

type Register = fn(Builder) -> Builder;

const PREMULTIPLY: Register = |builder| builder.step(Premultiply::<1>);
const STRAIGHT: [u8; 4] = [200, 100, 50, 102];
const PREMULTIPLIED: [u8; 4] = [80, 40, 20, 102];

fn build(studio: &Studio, register: Register) -> Report {
    let project = studio.project().kinds(register);
    project.build(studio.at("game.pak")).cache(studio.at("cache")).run().unwrap()
}

fn open(studio: &Studio, source: &str, register: Register) -> Assets {
    register(Assets::builder()).threads(0).source(studio.at(source)).build().unwrap()
}

fn with_glass() -> Studio {
    let studio = Studio::new();
    studio.save("glass.png", png_of(8, 8, &STRAIGHT.repeat(64)));
    studio
}

fn first_pixel(assets: &Assets, path: &str) -> [u8; 4] {
    assets.load::<Bitmap>(path).unwrap().read().to_rgba8()[..4].try_into().unwrap()
}

#[test]
fn a_step_is_applied_once_from_the_folder_and_from_any_pack() {
    let studio = with_glass();
    let rules = ["", "cook = false", "keep_source = true", "atlas = 'all'", "max_size = 4"];
    for rules in rules {
        assert_findings(&build(studio.rules(rules), PREMULTIPLY).findings, &[]);
        for source in ["assets", "game.pak"] {
            let assets = open(&studio, source, |builder| PREMULTIPLY(PREMULTIPLY(builder)));
            assert_eq!(first_pixel(&assets, "glass.png"), PREMULTIPLIED, "{source} with {rules}");
            let sprite = assets.load::<Sprite>("glass.png").unwrap().snapshot();
            assert_eq!(sprite.texture().read().surface(0, 0).unwrap().pixels()[..4], PREMULTIPLIED);
        }
    }
    assert_eq!(
        first_pixel(&studio.shipped(), "glass.png"),
        PREMULTIPLIED,
        "with no step in the game"
    );
}

#[test]
fn a_step_comes_before_mips_and_block_compression() {
    let studio = with_glass();
    let _ = build(studio.rules("compression = 'bc7'"), PREMULTIPLY);
    let texture =
        open(&studio, "game.pak", PREMULTIPLY).load::<Texture>("glass.png").unwrap().snapshot();
    assert_eq!((texture.format(), texture.levels()), (PixelFormat::Bc7, 4));
    for surface in texture.surfaces() {
        let pixels = surface.to_rgba8();
        assert!(
            pixels.iter().zip(PREMULTIPLIED).all(|(found, wanted)| found.abs_diff(wanted) <= 2)
        );
    }
}

#[test]
fn an_asset_that_is_made_from_another_of_its_kind_is_not_changed_again() {
    let register: Register = |builder| {
        PREMULTIPLY(builder).format(&["alias"], |context| {
            let target = context.read()?;
            Ok(Bitmap::clone(&*context.consume(str::from_utf8(&target)?)?))
        })
    };
    let studio = with_glass();
    let _ = build(studio.save("same.alias", "glass.png"), register);
    for source in ["assets", "game.pak"] {
        assert_eq!(first_pixel(&open(&studio, source, register), "same.alias"), PREMULTIPLIED);
    }
}

#[test]
fn a_steps_version_and_settings_decide_what_is_cooked_again() {
    let studio = with_glass();
    studio.save("ship.png", png(8, 8, 1));
    let pixel = || first_pixel(&open(&studio, "game.pak", PREMULTIPLY), "glass.png");
    assert_eq!(counts(&studio.build()), [2, 0, 0]);
    assert_eq!((counts(&build(&studio, PREMULTIPLY)), pixel()), ([2, 0, 0], PREMULTIPLIED));
    assert_eq!(counts(&build(studio.rules("filter = 'pixel'"), PREMULTIPLY)), [0, 2, 0]);
    studio.rules("[[rule]]\nfiles = 'glass.png'\npremultiply = false");
    assert_eq!((counts(&build(&studio, PREMULTIPLY)), pixel()), ([1, 1, 0], STRAIGHT));
    assert_eq!(counts(&build(&studio, |builder| builder.step(Premultiply::<2>))), [2, 0, 0]);

    let project = studio.rules("premultiply = 'often'").project().kinds(PREMULTIPLY);
    let error = project.check().run().unwrap_err().to_string();
    assert!(error.contains("line 1") && error.contains("often"), "{error}");
}

#[test]
fn a_change_of_a_steps_setting_reloads_the_asset() {
    let studio = with_glass();
    let assets = open(&studio, "assets", PREMULTIPLY);
    let _held = assets.load::<Bitmap>("glass.png").unwrap();
    assets.set_setting("*.png", "premultiply", "false").unwrap();
    for _ in 0..50 {
        assets.update();
    }
    assert_eq!(first_pixel(&assets, "glass.png"), STRAIGHT);
}

#[test]
fn a_cooked_form_that_lacks_a_games_step_gives_way_to_its_source_or_names_the_step() {
    let studio = with_glass();
    let _ = studio.build();
    let error = open(&studio, "game.pak", PREMULTIPLY).load::<Bitmap>("glass.png").unwrap_err();
    assert!(error.to_string().contains("without the step premultiply"), "{error}");
    assert!(error.remedy().unwrap().contains("Project::kinds"), "{error}");

    let _ = studio.rules("keep_source = true").build();
    assert_eq!(first_pixel(&open(&studio, "game.pak", PREMULTIPLY), "glass.png"), PREMULTIPLIED);
}

#[test]
fn a_stored_pack_says_which_steps_it_was_cooked_with() {
    let pack = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/project/stored/steps.pak");
    let assets = PREMULTIPLY(Assets::builder()).source(pack).build().unwrap();
    assert!(!assets.tree().file("glass.png").unwrap().has_source());
    assert_eq!(first_pixel(&assets, "glass.png"), PREMULTIPLIED);
}

/// A step that is one function.
struct Step<T>(fn(T, &mut CookContext<'_>) -> LoadResult<T>);

impl<T: sutler::Kind> CookStep for Step<T> {
    type Asset = T;
    type Settings = ();
    const NAME: &'static str = "own";
    const VERSION: u32 = 1;

    fn run(&self, asset: T, (): &(), context: &mut CookContext<'_>) -> LoadResult<T> {
        self.0(asset, context)
    }
}

#[test]
fn a_step_on_sprites_runs_for_those_in_an_atlas_too() {
    let register: Register =
        |builder| builder.step(Step::<Sprite>(|_, _| Err("the step has run".into())));
    let studio = with_glass();
    assert_findings(&build(studio.rules("atlas = 'all'"), register).findings, &[]);
    for source in ["assets", "game.pak"] {
        let error = open(&studio, source, register).load::<Sprite>("glass.png").unwrap_err();
        assert_eq!(error.message(), "the step has run", "{source}");
    }
}

#[test]
fn a_steps_flag_is_obeyed_from_a_pack() {
    let register: Register = |builder| {
        builder.step(Step::<Bitmap>(|bitmap, context| match context.flag("White").is_some() {
            true => Ok(bitmap.map_pixels(context.pool(), |_| [1.0; 4])?),
            false => Ok(bitmap),
        }))
    };
    let studio = with_glass();
    let _ = build(&studio, register);
    for source in ["assets", "game.pak"] {
        let assets = open(&studio, source, register);
        let pixels = ["glass.png", "glass.png{White}"].map(|key| first_pixel(&assets, key));
        assert_eq!(pixels, [STRAIGHT, [255; 4]], "{source}");
    }
}

#[test]
fn what_a_consumed_asset_holds_is_an_input_of_a_build_step() {
    let register: Register = |builder| {
        builder.cooked::<Heights<1>>().build_step(Step::<Heights<1>>(|mut heights, context| {
            let sprite = context.consume::<Sprite>("glass.png")?;
            heights.values[0] = sprite.texture().read().surface(0, 0).unwrap().pixels()[0];
            Ok(heights)
        }))
    };
    let studio = Studio::new();
    for red in [1, 2] {
        studio.save("a.heights", "0").save("glass.png", png_of(1, 1, &[red, 0, 0, 255]));
        let _ = build(&studio, register);
        let heights = open(&studio, "game.pak", register).load::<Heights<1>>("a.heights").unwrap();
        assert_eq!(heights.read().values, [red]);
    }
}

/// Adds the first of `base.heights` to all that are in other files.
struct Raise;

impl CookStep for Raise {
    type Asset = Heights<1>;
    type Settings = ();
    const NAME: &'static str = "raise";
    const VERSION: u32 = 1;

    fn run(
        &self,
        mut heights: Heights<1>,
        (): &(),
        context: &mut CookContext<'_>,
    ) -> LoadResult<Heights<1>> {
        if context.file().as_str() != "base.heights" {
            let base = context.consume::<Heights<1>>("base.heights")?.values[0];
            for height in &mut heights.values {
                *height = height.checked_add(base).ok_or("it is too high")?;
            }
            if base == 0 {
                context.warn(Error::new(ErrorKind::Invalid, "it is not raised"));
            }
        }
        Ok(heights)
    }
}

#[test]
fn what_a_step_consumes_is_an_input_and_a_build_step_runs_in_no_game() {
    let in_both: Register = |builder| builder.step(Raise).cooked::<Heights<1>>();
    let in_build: Register = |builder| builder.cooked::<Heights<1>>().build_step(Raise);
    for (register, in_folder) in [(in_both, 11), (in_build, 1)] {
        let studio = Studio::new();
        studio.save("a.heights", "1").save("base.heights", "10");
        let height =
            |assets: Assets| assets.load::<Heights<1>>("a.heights").unwrap().read().values[0];
        let shipped = || height(open(&studio, "game.pak", register));
        assert_eq!((counts(&build(&studio, register)), shipped()), ([2, 0, 0], 11));
        assert_eq!(height(open(&studio, "assets", register)), in_folder);
        assert_eq!(
            (counts(&build(studio.save("base.heights", "20"), register)), shipped()),
            ([2, 0, 0], 21)
        );
        for (base, expected) in [
            ("0", ("warning", "a.heights", "not raised")),
            ("255", ("error", "a.heights", "too high")),
        ] {
            assert_findings(
                &build(studio.save("base.heights", base), register).findings,
                &[expected],
            );
        }
    }
}

#[test]
fn a_build_step_reaches_sprites_and_comes_before_the_built_in_ones() {
    let register: Register = |builder| builder.build_step(Premultiply::<1>);
    let studio = with_glass();
    for rules in ["", "atlas = 'all'", "mips = 'ready'", "compression = 'bc7'"] {
        let _ = build(studio.rules(rules), register);
        let pixel = first_pixel(&open(&studio, "game.pak", register), "glass.png");
        assert!(pixel.iter().zip(PREMULTIPLIED).all(|(a, b)| a.abs_diff(b) <= 2), "{rules}");
    }
    assert_eq!(first_pixel(&open(&studio, "assets", register), "glass.png"), STRAIGHT);
}

#[test]
fn a_users_kind_cooks_and_cooks_again_when_its_format_is_raised() {
    fn load<const FORMAT: u32>(studio: &Studio) -> sutler::Result<(Vec<u8>, bool)> {
        let assets = open(studio, "game.pak", Builder::cooked::<Heights<FORMAT>>);
        let heights = assets.load::<Heights<FORMAT>>("a.heights")?.snapshot();
        Ok((heights.values.clone(), heights.was_parsed))
    }
    let studio = Studio::new();
    studio.save("a.heights", "1 2 3");
    for expected in [[1, 0, 0], [0, 1, 0]] {
        assert_eq!(counts(&build(&studio, Builder::cooked::<Heights<1>>)), expected);
    }
    for loaded in [load::<1>(&studio), load::<2>(&studio)] {
        assert_eq!(loaded.unwrap(), (vec![1, 2, 3], false));
    }
    assert_eq!(counts(&build(&studio, Builder::cooked::<Heights<2>>)), [1, 0, 0]);
    assert_eq!(load::<1>(&studio).unwrap_err().kind(), ErrorKind::Unsupported);
}

#[test]
fn a_users_kind_gives_its_constants_their_type() {
    let studio = Studio::new();
    let project = studio.save("a.heights", "1").project().kinds(|builder| {
        builder.plugin(|registry| {
            registry.kind::<Heights<1>>().hints("heights").rust_type = Some("crate::Heights")
        })
    });
    let source = project.constants(Language::Rust).unwrap();
    assert!(source.contains("HEIGHTS_A: ::sutler::Key<crate::Heights>"), "{source}");
}

#[test]
fn a_batch_step_adds_a_file_and_runs_again_when_its_files_change() {
    let register: Register = |builder| builder.cooked::<Glossary>().batch_step(GatherWords);
    let studio = Studio::new();
    studio.save("en/a.txt", "one two").save("en/b.txt", "two three").save("fr/a.txt", "un");
    let words = |path: &str| {
        assert_findings(&build(&studio, register).findings, &[]);
        open(&studio, "game.pak", register).load::<Glossary>(path).unwrap().read().0.clone()
    };
    assert_eq!([words("en.glossary"), words("fr.glossary")], ["one three two", "un"]);
    assert_eq!(
        paths(&studio.shipped()),
        ["en.glossary", "en/a.txt", "en/b.txt", "fr.glossary", "fr/a.txt"]
    );
    studio.save("en/b.txt", "four");
    assert_eq!(words("en.glossary"), "four one two");
    std::fs::remove_file(studio.at("assets/en/a.txt")).unwrap();
    assert_eq!([words("en.glossary"), words("fr.glossary")], ["four", "un"]);

    let project = studio.save("fr/b.txt", "\0").project().kinds(register);
    let error = project.build(studio.at("game.pak")).cache(studio.at("cache")).run().unwrap_err();
    assert_eq!(error.file(), Some("fr/b.txt"), "{error}");
    studio
        .save("fr/b.txt", "deux")
        .rules("[[rule]]\nfiles = '*.glossary'\nkind = 'bytes'")
        .save("fr.glossary", "mine");
    assert_findings(
        &build(&studio, register).findings,
        &[("error", "fr.glossary", "there is one already")],
    );
}

/// Messages and comments may speak of kinds. Code may not have a kind's type, or a string that is
/// a kind's name or one of its extensions.
#[test]
fn the_builds_sources_name_no_built_in_kind() {
    let assets = Assets::builder().threads(0).build().unwrap();
    let paths = assets.kinds().map(|kind| Cooker::new(&assets).hints(kind).rust_type.unwrap());
    let types: Vec<_> = paths.filter_map(|path| path.rsplit("::").next()).collect();
    let sources = Assets::open(concat!(env!("CARGO_MANIFEST_DIR"), "/src")).unwrap();
    let (mut named, mut lines) = (Vec::new(), 0);
    for file in sources.tree().files().map(Result::unwrap) {
        if file.path().extension() != Some("rs") {
            continue;
        }
        let text = String::from_utf8(file.read().unwrap().to_vec()).unwrap();
        for line in text.lines().filter(|line| !line.trim_start().starts_with("//")) {
            lines += 1;
            let unescaped = line.replace("\\\"", "");
            let pieces: Vec<_> = unescaped.split('"').collect();
            let is_a_kinds = |string: &&str| {
                let is_extension = assets.any_key(&format!("_.{string}"), None).is_some();
                assets.kind_named(string).is_some() || is_extension && !string.contains([' ', '/'])
            };
            // A path's `Component` is the standard library's.
            let code = pieces.iter().step_by(2).map(|code| code.replace("path::Component", ""));
            let has_type = |code: String| {
                code.split(|c: char| !c.is_alphanumeric()).any(|word| types.contains(&word))
            };
            if pieces.iter().skip(1).step_by(2).any(is_a_kinds) || { code }.any(has_type) {
                named.push(format!("{}: {line}", file.path()));
            }
        }
    }
    assert!(lines > 2000 && types.contains(&"Texture"));
    assert_eq!(named, [""; 0]);
}
