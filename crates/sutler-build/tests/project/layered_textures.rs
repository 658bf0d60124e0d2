//! With no rules, a cube or an array of separate files has one block format.

use sutler::PixelFormat::{self, *};
use sutler::{Assets, Bitmap, Context, Kind, LoadResult, Pool, Texture};

use crate::images::{float_dds, texture};
use crate::photos::bitmap;
use crate::roles::draw;
use crate::studio::*;

const SIDE: u32 = 96;
const FACES: [&str; 6] = ["rt", "lf", "up", "dn", "ft", "bk"];

fn sky(seed: u8) -> Vec<u8> {
    draw(SIDE, |x, y| [50 + seed + y as u8 / 3, 100 + (x + y) as u8 / 6, 200 + x as u8 / 4, 255])
}

fn gravel(alpha: fn(u32) -> u8) -> Vec<u8> {
    let mut random = fastrand::Rng::with_seed(1);
    draw(SIDE, |x, y| {
        let noise = random.u8(..100);
        [50 + noise + x as u8 / 4, 40 + noise, 30 + noise + y as u8 / 4, alpha(x)]
    })
}

fn format_of(pack: &Assets, name: &str) -> PixelFormat {
    bitmap(pack, name).format()
}

/// The texture's format. It must load with no warning, and have its files' pixels in every level.
#[track_caller]
fn format_of_list(studio: &Studio, names: &[impl AsRef<str>], flags: &str) -> PixelFormat {
    let (pack, names) = (studio.shipped(), Vec::from_iter(names.iter().map(AsRef::as_ref)));
    let loaded = pack.load::<Texture>(&(names.join(";") + flags)).unwrap();
    assert!(loaded.info().warnings().is_empty(), "{:?}", loaded.info().warnings());
    let whole = loaded.snapshot();
    assert_eq!(whole.levels(), SIDE.ilog2() + 1);
    for (layer, name) in (0..).zip(names) {
        for alone in texture(&pack, name).surfaces() {
            let level = alone.level();
            let (found, alone) =
                (whole.surface(level, layer).unwrap().to_rgba8(), alone.to_rgba8());
            let error: u32 =
                found.iter().zip(&*alone).map(|(a, b)| u32::from(a.abs_diff(*b))).sum();
            let allowed = alone.len() as u32 * if level == 0 { 2 } else { 5 };
            assert!(error <= allowed, "{name} is off by {error} in level {level}");
        }
    }
    whole.format()
}

#[test]
fn an_array_that_only_the_games_code_names_stays_compressed() {
    let studio = Studio::new();
    studio.save("sky.png", sky(0)).save("gravel.png", gravel(|_| 255));
    studio.save("veil.png", gravel(|x| 2 * x as u8));
    let names = ["gravel.png", "sky.png", "veil.png"];
    for (family, format) in [("bc", Bc7), ("astc", Astc4x4), ("etc2", Etc2Rgba)] {
        let _ = studio.rules(&format!("compression = 'auto'\ngpu_formats = ['{family}']")).build();
        let own = names.map(|name| format_of(&studio.shipped(), name));
        assert_ne!(own, [own[0]; 3]);
        assert_eq!(format_of_list(&studio, &names, "{Array}"), format);
    }
}

#[test]
fn a_lossless_layer_joins_the_blocks_only_if_they_hold_it() {
    let studio = Studio::new();
    let palette = [[255, 0, 0, 255], [0, 255, 0, 255], [0, 0, 255, 255]];
    studio.save("art.png", draw(SIDE, |x, y| palette[(x / 3 + y / 3) as usize % 3]));
    studio.save("bars.png", draw(SIDE, |x, _| [[0, 0, 0, 255], [255; 4]][x as usize / 3 % 2]));
    let _ = studio.save("gravel.png", gravel(|_| 255)).rules("profile = 'desktop'").build();
    let pack = studio.shipped();
    assert_eq!(["art.png", "bars.png"].map(|name| format_of(&pack, name)), [Rgba8; 2]);
    assert_eq!(format_of_list(&studio, &["bars.png", "gravel.png"], "{Array}"), Bc7);

    let exact = pack.load::<Texture>("art.png;gravel.png{Array}").unwrap();
    assert!(exact.info().warnings()[0].to_string().contains("is decompressed"));
    let art = Bitmap::decode(&studio.bytes("assets/art.png").into(), "", &Pool::new()).unwrap();
    assert_eq!(exact.read().surface(0, 0).unwrap().pixels(), art.pixels());
}

#[test]
fn faces_that_are_named_alike_are_cooked_to_one_size_of_block() {
    let (studio, names) = (Studio::new(), FACES.map(|face| format!("day_{face}.png")));
    for (seed, name) in (0..).zip(&names) {
        studio.save(name, sky(seed));
    }
    let formats = || {
        let _ = studio.rules("profile = 'android'").build();
        let pack = studio.shipped();
        assert!(names.iter().all(|name| !pack.tree().file(name).unwrap().has_source()));
        (names.each_ref().map(|name| format_of(&pack, name)), format_of(&pack, "ground.png"))
    };
    studio.save("ground.png", gravel(|_| 255));
    let (clear, ground) = formats();
    assert!(clear[0].block_size() > ground.block_size());

    // The faces that have not changed are cooked again too.
    studio.save("day_dn.png", gravel(|_| 255));
    assert_eq!(formats().0, [ground; 6]);
    assert_eq!(format_of_list(&studio, &names, "{Cube}"), ground);
    let _ = studio.rules("profile = 'desktop'").build();
    assert_eq!(format_of_list(&studio, &names, "{Cube}"), Bc7);
}

#[test]
fn layers_that_an_asset_lists_are_cooked_to_one_size_of_block() {
    struct Terrain;
    impl Kind for Terrain {
        const NAME: &'static str = "terrain";
        const EXTENSIONS: &'static [&'static str] = &["terrain"];

        fn load(context: &mut Context<'_>) -> LoadResult<Self> {
            let layers = context.read()?;
            context.refer_to::<Texture>(str::from_utf8(&layers)?);
            Ok(Self)
        }
    }

    let studio = Studio::new();
    studio.save("ice.png", sky(0)).save("other.png", sky(1)).save("gravel.png", gravel(|_| 255));
    studio.save("hill.terrain", "ice.png;gravel.png{Array}").rules("profile = 'android'");
    let project = studio.project().kinds(|builder| builder.kind::<Terrain>());
    let report = project.build(studio.at("game.pak")).cache(studio.at("cache")).run().unwrap();
    assert_findings(&report.findings, &[]);
    let [ice, gravel, other] =
        ["ice.png", "gravel.png", "other.png"].map(|name| format_of(&studio.shipped(), name));
    assert!(ice == gravel && ice != other, "{ice}, {gravel} and {other}");
}

#[test]
fn the_dim_faces_of_a_bright_cube_are_light_too() {
    let (studio, names) = (Studio::new(), FACES.map(|face| format!("dusk_{face}.dds")));
    for name in &names {
        studio.save(name, float_dds(116, &[0.5, 0.25, 0.125, 1.0]));
    }
    studio.save("dusk_up.dds", float_dds(116, &[900.0, 2.0, 0.5, 1.0]));
    studio.save("heights_up.dds", float_dds(116, &[0.5, 0.25, 0.125, 1.0]));
    assert_findings(&studio.rules("profile = 'desktop'").build().findings, &[]);
    let pack = studio.shipped();
    assert_eq!(texture(&pack, &(names.join(";") + "{Cube}")).format(), Bc6h);
    assert_eq!(format_of(&pack, "heights_up.dds"), Rgba32Float);
}
