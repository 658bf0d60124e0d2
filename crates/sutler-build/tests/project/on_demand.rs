//! A game that runs from its folder with a profile, and cooks what it loads.

use std::fs;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use sutler::{
    Assets, Bitmap, Builder, CookContext, CookStep, ImageRole, LoadResult, PixelFormat, Priority,
    Sprite, Texture, import_settings,
};
use sutler_build::{FolderCooker, Project, Report};

use crate::studio::*;

const NO_BUMPS: &str = "newmtl wood\nmap_Kd wood.png\n";
const BUMPS: &str = "newmtl wood\nmap_Kd wood.png\nnorm bumps.png\n";

/// A gradient with some noise, which is too large to be left lossless.
fn photo(seed: u32) -> Vec<u8> {
    let (mut pixels, mut random) = (pixels(72, 68, seed), fastrand::Rng::with_seed(seed.into()));
    for pixel in pixels.as_chunks_mut::<4>().0 {
        pixel[..3].iter_mut().for_each(|value| *value = value.saturating_add(random.u8(..24)));
    }
    png_of(72, 68, &pixels)
}

fn studio() -> Studio {
    let studio = Studio::with_game();
    studio.save("ship.png", photo(1)).save("hut/wood.png", photo(2));
    studio.save("hut/bumps.png", photo(3)).save("hut/hut.mtl", BUMPS);
    studio
}

fn cooker(studio: &Studio) -> FolderCooker {
    FolderCooker::new().cache(studio.at("cache"))
}

fn game(studio: &Studio, profile: &str) -> Builder {
    let builder = Assets::builder().source(studio.at("assets")).threads(2);
    builder.profile(profile).cook_on_demand(cooker(studio))
}

fn build_project(studio: &Studio, project: &Project) -> Report {
    let report = project.build(studio.at("game.pak")).cache(studio.at("cache")).run().unwrap();
    assert!(!report.has_failed(), "{:#?}", report.findings);
    report
}

fn build(studio: &Studio, profile: &str) -> Report {
    build_project(studio, &studio.project().profile(profile))
}

fn stored(texture: &Texture) -> (PixelFormat, Vec<Vec<u8>>) {
    (texture.format(), texture.surfaces().map(|surface| surface.pixels().to_vec()).collect())
}

fn texture(assets: &Assets, descriptor: &str) -> (PixelFormat, Vec<Vec<u8>>) {
    stored(&assets.load::<Texture>(descriptor).unwrap().read())
}

/// What a build with a cache of its own ships.
fn built_apart(studio: &Studio, profile: &str) -> Assets {
    let (project, cache) = (studio.project().profile(profile), tempfile::tempdir().unwrap());
    let report = project.build(studio.at("apart.pak")).cache(cache.path()).run().unwrap();
    assert!(!report.has_failed(), "{:#?}", report.findings);
    studio.open(&["apart.pak"])
}

#[track_caller]
fn run_until(assets: &Assets, is_so: impl Fn() -> bool) {
    let start = Instant::now();
    while !is_so() {
        assert!(start.elapsed() < Duration::from_secs(60), "it never came to be");
        assets.update();
        std::thread::sleep(Duration::from_millis(2));
    }
}

import_settings! {
    struct NoSettings {}
}

/// Notes the thread of each image that is cooked.
#[derive(Clone, Default)]
struct Counter(Arc<Mutex<Vec<std::thread::ThreadId>>>);

impl CookStep for Counter {
    type Asset = Bitmap;
    type Settings = NoSettings;

    const NAME: &'static str = "counter";
    const VERSION: u32 = 1;

    fn run(&self, bitmap: Bitmap, _: &NoSettings, _: &mut CookContext<'_>) -> LoadResult<Bitmap> {
        self.0.lock().unwrap().push(std::thread::current().id());
        Ok(bitmap)
    }
}

impl Counter {
    fn add_to(&self, project: Project) -> Project {
        let counter = self.clone();
        project.kinds(move |builder| builder.build_step(counter.clone()))
    }

    fn game(&self, studio: &Studio) -> Assets {
        let counter = self.clone();
        let cooker = cooker(studio).project(move |project| counter.add_to(project));
        game(studio, "desktop").cook_on_demand(cooker).build().unwrap()
    }

    fn take(&self) -> usize {
        std::mem::take(&mut *self.0.lock().unwrap()).len()
    }
}

#[test]
fn a_folder_with_a_profile_loads_as_its_pack_does() {
    let studio = studio();
    studio.save("ui/a.png", png(9, 7, 1)).save("ui/b.png", png(5, 8, 2));
    studio.rules("[[rule]]\nfiles = 'ui/**'\natlas = 'ui'\n[profiles.web]\nmax_size = 64");
    for profile in ["desktop", "android", "web"] {
        let (folder, pack) =
            (game(&studio, profile).build().unwrap(), built_apart(&studio, profile));
        for image in ["ship.png", "hut/wood.png", "hut/bumps.png{Linear}"] {
            assert!(texture(&folder, image) == texture(&pack, image), "{profile} {image}");
        }
        for asset in
            ["bitmap hut/bumps.png", "scene hut/hut.obj", "bitmap ui/a.png", "sprite ui/b.png"]
        {
            assert_eq!(facts(&folder, asset), facts(&pack, asset), "{profile} {asset}");
        }
        assert!(profile == "web" || texture(&folder, "ship.png").0.is_compressed());
        let ship = folder.load::<Bitmap>("ship.png").unwrap().info();
        assert_eq!(ship.mount(), folder.tree().mounts().pop());
    }
}

#[test]
fn a_game_and_a_build_warm_each_other() {
    let (studio, counter) = (studio(), Counter::default());
    let (assets, project) = (counter.game(&studio), counter.add_to(studio.project()));
    let ship = assets.request::<Texture>("ship.png", Priority::NORMAL);
    run_until(&assets, || ship.ready().is_some());
    assert!(!counter.0.lock().unwrap().contains(&std::thread::current().id()));
    assert_eq!(counter.take(), 1);

    let report = build_project(&studio, &project.profile("desktop"));
    assert_eq!((report.reused, counter.take()), (1, 2));
    let (pack, later) = (studio.shipped(), counter.game(&studio));
    for assets in [&assets, &later] {
        assert!(texture(assets, "hut/wood.png") == texture(&pack, "hut/wood.png"));
    }
    assert_eq!(counter.take(), 0);
}

#[test]
fn a_game_and_a_build_can_fill_one_cache_at_once() {
    let studio = studio();
    let names = Vec::from_iter((0..6).map(|number| format!("more/{number}.png")));
    for (seed, name) in (0..).zip(&names) {
        studio.save(name, photo(seed));
    }
    let assets = game(&studio, "desktop").build().unwrap();
    let loading = assets.group("**");
    let _ = build(&studio, "desktop");
    loading.wait().unwrap();
    let pack = studio.shipped();
    assert!(names.iter().all(|name| texture(&assets, name) == texture(&pack, name)));
}

#[test]
fn saving_an_image_cooks_and_reloads_it_alone() {
    let studio = studio();
    let assets = game(&studio, "desktop").watch(true).build().unwrap();
    let [ship, wood] = ["ship.png", "hut/wood.png"].map(|it| assets.load::<Texture>(it).unwrap());
    let before = (ship.revision(), wood.revision());
    studio.save("ship.png", photo(4));
    run_until(&assets, || ship.revision() != before.0);
    assert!(stored(&ship.read()) == texture(&built_apart(&studio, "desktop"), "ship.png"));
    assets.reload_changed();
    assert_eq!(wood.revision(), before.1);
}

#[test]
fn a_changed_rule_or_use_reloads_the_images_that_it_bears_on() {
    let studio = studio();
    studio.save("hut/hut.mtl", NO_BUMPS);
    let assets = game(&studio, "desktop").watch(true).build().unwrap();
    let [ship, bumps] = ["ship.png", "hut/bumps.png"].map(|it| assets.load::<Bitmap>(it).unwrap());
    let (format, revisions) = (ship.read().format(), (ship.revision(), bumps.revision()));
    assert_ne!(bumps.read().role(), Some(ImageRole::Normal));

    // The model is not even loaded.
    studio.save("hut/hut.mtl", BUMPS);
    run_until(&assets, || bumps.revision() != revisions.1);
    assert_eq!(bumps.read().role(), Some(ImageRole::Normal));
    let pack = built_apart(&studio, "desktop");
    assert_eq!(facts(&assets, "bitmap hut/bumps.png"), facts(&pack, "bitmap hut/bumps.png"));
    assert_eq!(ship.revision(), revisions.0);

    studio.rules("[[profiles.desktop.rule]]\nfiles = 'ship.png'\ncompression = 'bc3'");
    run_until(&assets, || ship.read().format() == PixelFormat::Bc3);
    studio.rules("");
    run_until(&assets, || ship.read().format() == format);
}

#[test]
fn saving_a_sprite_reloads_its_atlas() {
    let studio = Studio::new();
    studio.save("a.png", png(8, 8, 1)).save("b.png", png(8, 8, 2)).rules("atlas = 'ui'");
    let assets = game(&studio, "desktop").build().unwrap();
    let [a, b] = ["a.png", "b.png"].map(|path| assets.load::<Sprite>(path).unwrap());
    assert_eq!(a.read().texture().key(), b.read().texture().key());
    studio.save("b.png", png(40, 30, 3));
    assets.reload_changed();
    let packed = built_apart(&studio, "desktop").load::<Sprite>("a.png").unwrap().snapshot();
    assert_eq!((a.read().rect(), b.read().rect().width), (packed.rect(), 40));
    assert!(stored(&a.read().texture().read()) == stored(&packed.texture().read()));
}

#[test]
fn a_game_that_does_not_watch_loads_what_is_there_now_and_leaves_the_cache_right() {
    let studio = studio();
    let assets = game(&studio, "desktop").build().unwrap();
    texture(&assets, "ship.png");
    studio.save("hut/wood.png", photo(5)).save("new.png", photo(6));
    let seen = [texture(&assets, "hut/wood.png"), texture(&assets, "new.png")];
    let pack = built_apart(&studio, "desktop");
    assert!(seen == [texture(&pack, "hut/wood.png"), texture(&pack, "new.png")]);

    studio.rules("[profiles.desktop]\ncompression = 'bc3'");
    assert_eq!(texture(&assets, "hut/bumps.png{Linear}").0, PixelFormat::Bc3);
    studio.rules("");
    let _ = build(&studio, "desktop");
    let bumps = |assets| texture(assets, "hut/bumps.png{Linear}");
    assert!(bumps(&studio.shipped()) == bumps(&pack));
}

#[test]
fn what_a_build_refuses_fails_to_load_until_it_is_mended() {
    let studio = studio();
    studio
        .save("broken.png", "no image")
        .rules("[[profiles.desktop.rule]]\nfiles = 'ship.png'\ncompression = 'bc4'");
    let assets = game(&studio, "desktop").build().unwrap();
    let error = assets.load::<Bitmap>("ship.png").unwrap_err().to_string();
    assert!(error.contains("ship.png") && error.contains("bc4"), "{error}");
    let plain = studio.open(&["assets"]).load::<Bitmap>("broken.png").unwrap_err();
    assert_eq!(assets.load::<Bitmap>("broken.png").unwrap_err().to_string(), plain.to_string());

    studio.rules("");
    assets.reload_changed();
    let ship = assets.load::<Bitmap>("ship.png").unwrap();
    let before = ship.revision();
    studio.rules("this is no TOML");
    assets.reload_changed();
    assert!(ship.revision() == before && ship.info().reload_error().is_none());
}

#[test]
fn a_cache_that_is_deleted_under_a_game_is_filled_again() {
    let studio = studio();
    let assets = game(&studio, "desktop").build().unwrap();
    let before = texture(&assets, "ship.png");
    assets.low_memory();
    fs::remove_dir_all(studio.at("cache")).unwrap();
    assert!(texture(&assets, "ship.png") == before);
    assert!(texture(&assets, "hut/wood.png").0.is_compressed());
}

#[test]
fn writing_to_a_cache_inside_the_folder_is_no_change_of_the_project() {
    use sutler::cook::CookOnDemand;
    use sutler::vfs::Path;

    let studio = studio();
    let cooker = Arc::new(FolderCooker::new().cache(studio.at("assets/kept/cache")));
    let assets = game(&studio, "desktop").cook_on_demand(cooker.clone()).build().unwrap();
    assert!(texture(&assets, "ship.png").0.is_compressed());
    let paths = ["kept/cache", "kept/cache/lock", "kept/cache.png", "kept", "ship.png"];
    let matter = paths.map(|path| cooker.invalidate(&Path::new(path).unwrap()));
    assert_eq!(matter, [false, false, true, true, true]);
}

#[test]
fn a_folder_under_a_prefix_is_cooked_and_a_mod_is_not() {
    use sutler::vfs::{Folder, Layer, Placement};

    let studio = studio();
    studio.save("ui/a.png", png(8, 8, 1)).rules("[[rule]]\nfiles = 'ui/**'\natlas = 'ui'");
    studio.write("mod/Game/hut/wood.png", photo(7));
    let builder = Assets::builder().profile("desktop").cook_on_demand(cooker(&studio));
    let assets = builder.build().unwrap();
    for (name, placement) in
        [("assets", Placement::new().prefix("Game")), ("mod", Placement::new().layer(Layer::Mod))]
    {
        assets.tree().mount_with(Folder::open(studio.at(name)).unwrap(), placement).unwrap();
    }
    assert!(texture(&assets, "game/ship.png").0.is_compressed());
    assert_eq!(texture(&assets, "game/hut/wood.png").0, PixelFormat::Rgba8);
    let sprite = assets.load::<Sprite>("game/ui/a.png").unwrap().snapshot();
    assert!(sprite.texture().key().as_str().starts_with("Game/.atlases/"));
}

#[test]
fn with_no_profile_a_cooker_does_nothing() {
    let studio = studio();
    let builder = Assets::builder().source(studio.at("assets")).cook_on_demand(cooker(&studio));
    let assets = builder.build().unwrap();
    let ship = assets.load::<Bitmap>("ship.png").unwrap();
    assert!(ship.read().format() == PixelFormat::Rgba8 && !studio.at("cache").exists());
    studio.rules("profile = 'desktop'");
    assets.reload_changed();
    assert!(ship.read().format().is_compressed());
}

#[test]
fn a_check_measures_budgets_as_the_profile_ships() {
    let studio = Studio::new();
    studio.save("ship.png", photo(1));
    studio.rules("[[rule]]\nfiles = '*.png'\ngroup = 'all'\nbudget = '12KiB'\nused = true");
    let check = |project: Project| project.check().cache(studio.at("cache")).run().unwrap();
    assert_findings(&check(studio.project()), &[("error", "sutler.toml", "over its budget")]);
    assert_findings(&check(studio.project().profile("desktop")), &[]);
    studio.write("other/file", "");
    let unusable = studio.project().profile("desktop").check().cache(studio.at("other")).run();
    assert_findings(&unusable.unwrap(), &[("error", "ship.png", "cannot be the cache")]);
}
