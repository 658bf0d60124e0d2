//! The flags `Levels` and `MaxSize`, on source files.

use sutler::vfs::Memory;
use sutler::{
    Assets, Bitmap, Builder, CookContext, CookStep, ErrorKind, LoadResult, PixelFormat, Status,
    Streamable, Texture,
};

use crate::containers::dx10;
use crate::{builder, image, load};

fn noise(width: u32, height: u32) -> Vec<u8> {
    let mut random = fastrand::Rng::with_seed(width.into());
    let pixels = (0..width * height).map(|_| random.u32(..).to_le_bytes());
    image(width, height, &Vec::from_iter(pixels))
}

fn files() -> Builder {
    let blocks = Vec::from_iter((0..(1024 + 256 + 64) * 16).map(|at: u32| (at % 251) as u8));
    builder(&[("noise.dds", noise(200, 75)), ("short.dds", dx10(128, 3, 98, 1, false, &blocks))])
}

fn assets() -> Assets {
    files().build().unwrap()
}

fn pixels(texture: &Texture) -> Vec<Vec<u8>> {
    texture.surfaces().map(|surface| surface.pixels().to_vec()).collect()
}

#[test]
fn some_levels_are_those_of_the_whole_and_describe_it() {
    let whole = load(&assets(), "noise.dds");
    for (flag, range) in [("coarse", 3..8), ("1..3", 1..3), ("6..99", 6..8), ("50..60", 7..8)] {
        let part = load(&assets(), &format!("noise.dds{{Levels={flag}}}"));
        assert_eq!(pixels(&part), pixels(&whole)[range.start as usize..range.end as usize]);
        assert_eq!(
            (part.first_level(), part.whole_size(), part.whole_levels(), part.original_size()),
            (range.start, [200, 75], 8, [200, 75])
        );
        assert_eq!(part.level_table().loaded(), range);
        assert_eq!(part.level_table().levels(), whole.level_table().levels());
    }
    let second = whole.level_table().levels()[1];
    assert_eq!((second.bytes, second.pixels), (100 * 37 * 4, 100.0));
}

#[test]
fn max_size_gives_a_smaller_whole_for_levels_to_count_in() {
    let (whole, small) = (load(&assets(), "noise.dds"), load(&assets(), "noise.dds{MaxSize=99}"));
    assert_eq!(pixels(&small), pixels(&whole)[2..]);
    assert_eq!((small.whole_size(), small.original_size()), ([50, 18], [200, 75]));
    let part = load(&assets(), "noise.dds{MaxSize=99;Levels=1..2}");
    assert_eq!((pixels(&part), part.first_level()), (pixels(&whole)[3..4].to_vec(), 1));
    assert_eq!(pixels(&load(&assets(), "noise.dds{MaxSize=99;NoMips}")), pixels(&whole)[2..3]);
}

#[test]
fn a_bitmap_is_averaged_only_if_no_level_fits() {
    let bitmap = |key| assets().load::<Bitmap>(key).unwrap().snapshot();
    let small = bitmap("noise.dds{MaxSize=64}");
    assert_eq!((small.width(), small.levels(), small.original_size()), (50, 1, [200, 75]));
    let blocks = bitmap("short.dds{MaxSize=8}");
    assert_eq!((blocks.width(), blocks.levels(), blocks.format()), (32, 1, PixelFormat::Bc7));
    let part = bitmap("short.dds{Levels=1..2}");
    assert_eq!((part.width(), part.first_level(), part.whole_levels()), (64, 1, 3));
}

#[test]
fn a_texture_without_mips_is_all_coarse() {
    for key in ["noise.dds{NoMips;Levels=coarse}", "short.dds{NoMips;Levels=coarse}"] {
        let texture = load(&assets(), key);
        assert_eq!([texture.width(), texture.height()], texture.original_size());
        assert_eq!(texture.level_table().levels().len(), 1);
    }
}

#[test]
fn the_whole_bitmap_does_not_stay_in_memory() {
    let assets = assets();
    let coarse = assets.load::<Texture>("noise.dds{Levels=coarse}").unwrap();
    assert_eq!(assets.status::<Bitmap>("noise.dds"), Status::Unloaded);
    assert_eq!(assets.stats().asset_bytes, coarse.read().level_table().bytes_from(3));
}

#[test]
fn an_inserted_bitmap_has_levels_too() {
    let assets = assets();
    let made = Bitmap::new(64, 64, PixelFormat::Rgba8, vec![9; 64 * 64 * 4]).unwrap();
    let _made = assets.insert("made", made);
    assert_eq!(load(&assets, "made{Levels=coarse}").level_table().loaded(), 1..7);
}

#[test]
fn a_wrap_is_given_every_level() {
    let bitmaps = files().wrap::<Bitmap>(|context, next| {
        next.load(context).inspect(|bitmap| assert_eq!(bitmap.levels(), 3))
    });
    let textures = files().wrap::<Texture>(|context, next| {
        next.load(context).inspect(|texture| assert_eq!(texture.levels(), 3))
    });
    for builder in [bitmaps, textures] {
        let part = load(&builder.build().unwrap(), "short.dds{Levels=1..2}");
        assert_eq!((part.width(), part.levels()), (64, 1));
    }
}

#[test]
fn a_step_is_given_every_level() {
    struct Invert;
    impl CookStep for Invert {
        type Asset = Bitmap;
        type Settings = ();
        const NAME: &'static str = "invert";
        const VERSION: u32 = 1;

        fn run(
            &self,
            bitmap: Bitmap,
            (): &(),
            context: &mut CookContext<'_>,
        ) -> LoadResult<Bitmap> {
            assert_eq!(bitmap.levels(), 3);
            Ok(bitmap.map_pixels(context.pool(), |texel| texel.map(|value| 1.0 - value))?)
        }
    }
    let [whole, part] = ["short.dds", "short.dds{Levels=2..5}"]
        .map(|key| load(&files().step(Invert).build().unwrap(), key));
    assert_eq!(pixels(&part), pixels(&whole)[2..5]);
}

#[test]
fn some_levels_reload_when_their_file_changes() {
    let memory = Memory::new("test");
    memory.insert("a.dds", noise(64, 64)).unwrap();
    let assets = Assets::builder().mount(memory.clone()).threads(0).build().unwrap();
    let small = assets.load::<Texture>("a.dds{MaxSize=16}").unwrap();
    memory.insert("a.dds", noise(128, 64)).unwrap();
    assets.reload_changed();
    assert_eq!(small.read().original_size(), [128, 64]);
}

#[test]
fn a_malformed_flag_or_a_missing_file_is_named() {
    for key in ["noise.dds{MaxSize=0}", "noise.dds{MaxSize}", "noise.dds{Levels=3..1}"] {
        assert_eq!(assets().load::<Texture>(key).unwrap_err().kind(), ErrorKind::BadDescriptor);
    }
    let error = assets().load::<Texture>("nois.dds{MaxSize=8}").unwrap_err();
    assert!(error.to_string().contains("did you mean \"noise.dds\""), "{error}");
}
