//! A default build keeps a source that cooking would multiply, and gives few colours a small form.

use sutler::{Assets, Bitmap, Builder, ColorSpace, CookContext, CookStep, LoadResult, Texture};

use crate::photos::*;
use crate::studio::*;

const SIDE: u16 = 256;

fn is_cooked(assets: &Assets, path: &str) -> bool {
    assets.tree().file(path).unwrap().is_cooked()
}

/// Slopes that a PNG's filters take out whole, in more colours than a palette has.
fn smooth_png() -> Vec<u8> {
    let pixels = (0..=255).flat_map(|y: u8| (0..=255).flat_map(move |x| [x, y, x / 2, 255]));
    png_of(256, 256, &Vec::from_iter(pixels))
}

fn noise_png(colors: &[[u8; 4]]) -> Vec<u8> {
    let mut random = fastrand::Rng::with_seed(1);
    let pixels = (0..128 * 128).flat_map(|_| colors[random.usize(..colors.len())]);
    png_of(128, 128, &Vec::from_iter(pixels))
}

#[test]
fn a_source_ships_where_cooking_would_multiply_it_unless_a_setting_wants_speed() {
    let studio = Studio::new();
    studio.save("sky.jpg", photo_jpeg(SIDE, 1)).save("slopes.png", smooth_png());
    studio.save("wall.png", photo_png(SIDE.into(), 2));
    let names = ["sky.jpg", "slopes.png", "wall.png"];
    let folder: usize = names.iter().map(|it| studio.bytes(&format!("assets/{it}")).len()).sum();
    for rules in ["", "cook = true", "pack_compression = 'none'", "max_size = 256"] {
        let report = studio.rules(rules).build();
        let (shipped, sources) = (studio.shipped(), studio.open(&["assets"]));
        let cooks_all = rules.starts_with("cook") || rules.starts_with("pack");
        assert_eq!(
            names.map(|it| is_cooked(&shipped, it)),
            [cooks_all, cooks_all, true],
            "{rules}"
        );
        assert_eq!(report.bytes() > folder as u64 * 4 / 3, cooks_all, "{rules}");
        for name in names {
            assert!(stored(&bitmap(&shipped, name)) == stored(&bitmap(&sources, name)), "{name}");
        }
    }
}

#[test]
fn a_jpeg_in_a_model_stays_a_jpeg_unless_a_setting_wants_speed() {
    let (studio, model) = (Studio::new(), model(&photo_jpeg(SIDE, 1)));
    studio.save("hut.glb", &model);
    for (rules, is_multiplied) in [("", false), ("cook = true", true)] {
        let bytes = studio.rules(rules).build().bytes();
        assert_eq!(bytes > 2 * model.len() as u64, is_multiplied, "{bytes} for {}", model.len());
        let [shipped, source] = [studio.shipped(), studio.open(&["assets"])];
        assert!(!shipped.tree().file("hut.glb").unwrap().has_source());
        let key = "hut.glb#image0";
        assert!(stored(&bitmap(&shipped, key)) == stored(&bitmap(&source, key)));
        let small = shipped.load::<Texture>(format!("{key}{{MaxSize=32}}")).unwrap();
        assert_eq!(small.read().width(), 32);
    }
}

/// Changes the pixels, or else only what they are said to be.
struct Change<const OF_PIXELS: bool>;

impl<const OF_PIXELS: bool> CookStep for Change<OF_PIXELS> {
    type Asset = Bitmap;
    type Settings = ();
    const NAME: &'static str = "change";
    const VERSION: u32 = 1;

    fn run(&self, image: Bitmap, (): &(), context: &mut CookContext<'_>) -> LoadResult<Bitmap> {
        Ok(match OF_PIXELS {
            true => image.map_pixels(context.pool(), |[r, g, b, a]| [b, g, r, a])?,
            false => image.with_color_space(ColorSpace::Linear),
        })
    }
}

#[test]
fn what_only_the_build_does_to_an_image_is_never_given_up_for_its_source() {
    let studio = Studio::new();
    studio.save("sky.jpg", photo_jpeg(SIDE, 1)).save("hut.glb", model(&photo_jpeg(SIDE, 1)));
    let source = bitmap(&studio.open(&["assets"]), "sky.jpg");
    let shipped_with = |name: &str, kinds: fn(Builder) -> Builder| {
        let project = studio.project().kinds(kinds);
        let report = project.build(studio.at("game.pak")).cache(studio.at(name)).run().unwrap();
        assert!(!report.has_failed());
        ["sky.jpg", "hut.glb#image0"].map(|key| bitmap(&studio.shipped(), key))
    };
    let swapped = |found: &Bitmap| found.pixels()[..3].iter().eq(source.pixels()[..3].iter().rev());
    assert!(shipped_with("a", |it| it.build_step(Change::<true>)).iter().all(|it| swapped(it)));
    assert!(shipped_with("b", |it| it.step(Change::<true>)).iter().all(|it| swapped(it)));
    let linear = shipped_with("c", |it| it.build_step(Change::<false>));
    assert!(linear.iter().all(|it| it.color_space() == Some(ColorSpace::Linear)));

    studio.rules("mips = 'ready'");
    assert!(shipped_with("d", |it| it).iter().all(|it| it.levels() == 9));
}

/// Gives every image the pixels of one file.
struct Replace;

impl CookStep for Replace {
    type Asset = Bitmap;
    type Settings = ();
    const NAME: &'static str = "replace";
    const VERSION: u32 = 1;

    fn run(&self, _: Bitmap, (): &(), context: &mut CookContext<'_>) -> LoadResult<Bitmap> {
        Ok(Bitmap::clone(&*context.consume("other.jpg")?))
    }
}

#[test]
fn an_image_that_a_step_takes_from_another_file_is_cooked() {
    let studio = Studio::new();
    studio.save("sky.jpg", photo_jpeg(SIDE, 1)).save("other.jpg", photo_jpeg(SIDE, 2));
    let project = studio.project().kinds(|builder| builder.build_step(Replace));
    let report = project.build(studio.at("game.pak")).cache(studio.at("cache")).run().unwrap();
    assert!(!report.has_failed(), "{:#?}", report.findings);
    let wanted = bitmap(&studio.open(&["assets"]), "other.jpg");
    assert!(stored(&bitmap(&studio.shipped(), "sky.jpg")) == stored(&wanted));
}

#[test]
fn an_indexed_or_grey_image_takes_about_a_byte_for_a_pixel() {
    let mut random = fastrand::Rng::with_seed(2);
    let palette = Vec::from_iter((0..200).map(|_| random.u32(..).to_le_bytes()));
    let greys = Vec::from_iter((0..=255).map(|grey| [grey, grey, grey, 255]));
    for colors in [palette, greys] {
        let studio = Studio::new();
        let report = studio.save("a.png", noise_png(&colors)).rules("cook = true").build();
        assert!(report.bytes() < 128 * 128 * 5 / 4, "{}", report.bytes());
        let [shipped, source] = [studio.shipped(), studio.open(&["assets"])];
        assert!(stored(&bitmap(&shipped, "a.png")) == stored(&bitmap(&source, "a.png")));
    }
}
