//! Models that embed one image have one texture: in memory, on a device, in a cache and in a pack.

use std::collections::HashSet;
use std::fs;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, Mutex};

use sutler::vfs::{Layer, Packer, Placement, Store, Transaction};
use sutler::{
    Asset, Assets, Bitmap, Builder, CookContext, CookStep, Device, Filter, ImageFormat, LoadResult,
    PixelFormat, Priority, Scene, Texture, Upload, Uploading,
};
use sutler_build::{Build, FolderCooker, Project, Report};

use crate::images::glb;
use crate::photos::*;
use crate::studio::*;

const MODELS: usize = 12;
const SIDE: u32 = 128;
/// A texture of RGBA8, with its mip levels.
const TEXTURE_BYTES: u64 = (SIDE * SIDE * 4) as u64 * 4 / 3;

/// The seed of each image that any test has decoded.
static DECODED: Mutex<Vec<u8>> = Mutex::new(Vec::new());

/// A photograph by its seed, with padding that stands for its compressed pixels.
const SEEDED: ImageFormat = ImageFormat::new(
    "Seeded",
    &["seeded"],
    |file, _| file.starts_with(b"SEED"),
    |file, _, _| {
        DECODED.lock().unwrap().push(file[4]);
        Bitmap::new(SIDE, SIDE, PixelFormat::Rgba8, photo(SIDE, file[4].into()))
    },
);

fn image(seed: u8) -> Vec<u8> {
    [b"SEED", &[seed; 30_000][..]].concat()
}

fn decodes(seed: u8) -> usize {
    DECODED.lock().unwrap().iter().filter(|&&other| other == seed).count()
}

/// Counts the images that a build cooks.
struct Count(Arc<AtomicUsize>);

impl CookStep for Count {
    type Asset = Bitmap;
    type Settings = ();
    const NAME: &'static str = "count";
    const VERSION: u32 = 1;

    fn run(&self, bitmap: Bitmap, (): &(), _: &mut CookContext<'_>) -> LoadResult<Bitmap> {
        self.0.fetch_add(1, SeqCst);
        Ok(bitmap)
    }
}

/// Counts the textures that it is given.
#[derive(Default)]
struct Engine(usize);

impl Upload<Texture> for Engine {
    type Object = u64;

    fn create(&mut self, texture: &Arc<Texture>, _: &Uploading<'_>) -> LoadResult<u64> {
        self.0 += 1;
        Ok(texture.surfaces().map(|surface| surface.pixels().len() as u64).sum())
    }

    fn size(&self, object: &u64) -> u64 {
        *object
    }
}

fn name(index: usize) -> String {
    format!("m{index:02}.glb")
}

/// Models that differ in their material's name, each of which embeds the image of this seed.
struct Models {
    studio: Studio,
    encodes: Arc<AtomicUsize>,
}

impl Models {
    fn new(seed: u8) -> Self {
        let models = Self { studio: Studio::new(), encodes: Arc::default() };
        for index in 0..MODELS {
            models.save(index, &name(index), seed);
        }
        models.studio.rules(COLOR);
        models
    }

    fn save(&self, index: usize, material: &str, seed: u8) {
        let color = r#""pbrMetallicRoughness":{"baseColorTexture":{"index":0}}"#;
        self.studio
            .save(&name(index), glb(&format!(r#""name":"{material}",{color}"#), &image(seed)));
    }

    fn set_up(&self) -> impl Fn(Project) -> Project + Send + Sync + use<> {
        let encodes = self.encodes.clone();
        move |project| {
            let encodes = encodes.clone();
            project.kinds(move |it| it.image_format(SEEDED).build_step(Count(encodes.clone())))
        }
    }

    /// Also gives the number of encodes.
    fn build_with(&self, set_up: impl FnOnce(Build<'_>) -> Build<'_>) -> (Report, usize) {
        let project = self.set_up()(self.studio.project().profile("web"));
        let build = project.build(self.studio.at("game.pak")).cache(self.studio.at("cache"));
        let report = set_up(build.threads(4)).run().unwrap();
        assert!(!report.has_failed(), "{:#?}", report.findings);
        (report, self.encodes.swap(0, SeqCst))
    }

    fn build(&self) -> (Report, usize) {
        self.build_with(|build| build)
    }

    fn game(&self, sources: &[&str]) -> Builder {
        let builder = Assets::builder().threads(4).image_format(SEEDED);
        sources.iter().fold(builder, |builder, name| builder.source(self.studio.at(name)))
    }

    fn open(&self, sources: &[&str]) -> Assets {
        self.game(sources).build().unwrap()
    }
}

/// Requests them all at once.
fn scenes(assets: &Assets) -> Vec<Asset<Scene>> {
    let requests = Vec::from_iter((0..MODELS).map(|it| assets.request(name(it), Priority::NORMAL)));
    requests.iter().map(|request| request.wait().unwrap()).collect()
}

fn texture(scene: &Asset<Scene>) -> Asset<Texture> {
    assert_eq!(scene.read().missing, [""; 0]);
    scene.read().materials[0].maps[0].texture.clone()
}

fn distinct_textures(scenes: &[Asset<Scene>]) -> usize {
    HashSet::<_>::from_iter(scenes.iter().map(|it| Arc::as_ptr(&texture(it).snapshot()))).len()
}

fn pixels_of(texture: &Asset<Texture>) -> Vec<u8> {
    texture.read().surfaces().flat_map(|surface| surface.pixels().to_vec()).collect()
}

fn shared_files(assets: &Assets) -> Vec<String> {
    paths(assets).into_iter().filter(|path| path.starts_with(".shared/")).collect()
}

fn uploads(assets: &Assets, scenes: &[Asset<Scene>]) -> usize {
    let mut device = Device::new(assets, Engine::default());
    let _held = Vec::from_iter(scenes.iter().map(|it| device.load(texture(it).key()).unwrap()));
    assert_eq!(device.stats().objects, device.engine().0);
    device.engine().0
}

#[test]
fn from_a_folder_or_a_plain_pack_the_image_is_decoded_counted_and_uploaded_once() {
    let models = Models::new(1);
    let folder = models.open(&["assets"]);
    _ = Packer::new().write(folder.tree(), models.studio.at("plain.pak")).unwrap();
    for (assets, total) in [folder, models.open(&["plain.pak"])].iter().zip(1..) {
        let scenes = scenes(assets);
        assert_eq!((distinct_textures(&scenes), uploads(assets, &scenes)), (1, 1));
        let by_name = assets.load::<Texture>("m03.glb#image0").unwrap();
        assert!(Arc::ptr_eq(&by_name.snapshot(), &texture(&scenes[7]).snapshot()));
        assert_eq!(decodes(1), total);

        let bytes = assets.stats().asset_bytes - image(1).len() as u64;
        assert!((TEXTURE_BYTES..TEXTURE_BYTES + 40_000).contains(&bytes), "{bytes}");
        drop((scenes, by_name));
        assets.clean_up();
        assert_eq!(assets.stats().asset_bytes, 0);
    }
}

#[test]
fn saving_one_model_changes_that_model_alone() {
    let models = Models::new(2);
    let assets = models.open(&["assets"]);
    let (scenes, mut device) = (scenes(&assets), Device::new(&assets, Engine::default()));
    let residents = Vec::from_iter(scenes.iter().map(|it| device.load(texture(it).key()).unwrap()));
    let before = pixels_of(&texture(&scenes[0]));
    for (index, seed) in [(0, 3), (5, 3)] {
        models.save(index, "repainted", seed);
        assert_eq!(assets.reload_changed(), 1);
        device.update();
        while device.stats().pending > 0 {
            device.update();
        }
    }
    for (index, (scene, resident)) in scenes.iter().zip(&residents).enumerate() {
        let is_saved = index == 0 || index == 5;
        assert_eq!(pixels_of(&texture(scene)) != before, is_saved, "{index}");
        assert_eq!([texture(scene).revision(), resident.revision() - 1], [u32::from(is_saved); 2]);
    }
    assert_eq!((decodes(2), decodes(3), device.engine().0, device.stats().objects), (1, 1, 2, 2));
}

#[test]
fn a_maps_key_loads_after_the_file_that_was_decoded_has_gone() {
    let models = Models::new(4);
    let assets = models.open(&["assets"]);
    let [first, second] = [0, 1].map(|index| assets.load::<Scene>(name(index)).unwrap());
    let (key, before) = (texture(&second).key(), pixels_of(&texture(&first)));
    fs::remove_file(models.studio.at("assets/m00.glb")).unwrap();
    drop((first, second));
    assets.reload_changed();
    assets.clean_up();
    for assets in [assets, models.open(&["assets"])] {
        assert!(pixels_of(&assets.load(&key).unwrap()) == before);
    }
}

#[test]
fn models_whose_settings_differ_do_not_share() {
    let models = Models::new(5);
    models.studio.rules(&format!(
        "{COLOR}[[rule]]\nfiles = ['m01.glb', 'm02.glb']\nmax_size = 64\n\
         [[rule]]\nfiles = 'm03.glb'\nfilter = 'pixel'\n[[rule]]\nfiles = 'm04.glb'\ngroup = 'cave'"
    ));
    let check = |assets: Assets| {
        let scenes = scenes(&assets);
        for (index, scene) in scenes.iter().enumerate() {
            let texture = texture(scene).snapshot();
            assert_eq!(texture.width(), if matches!(index, 1 | 2) { 64 } else { SIDE });
            assert_eq!(texture.filter() == Filter::Pixel, index == 3);
        }
        assert_eq!((distinct_textures(&scenes), uploads(&assets, &scenes)), (3, 3));
    };
    check(models.open(&["assets"]));
    assert_eq!(decodes(5), 2);
    _ = models.build();
    check(models.open(&["game.pak"]));
}

#[test]
fn a_changed_setting_reloads_only_the_model_that_has_it() {
    let models = Models::new(6);
    let assets = models.open(&["assets"]);
    let scenes = scenes(&assets);
    assets.set_setting("m07.glb", "max_size", "32").unwrap();
    assets.reload_changed();
    for (index, texture) in scenes.iter().map(texture).enumerate() {
        let expected = if index == 7 { (32, 1) } else { (SIDE, 0) };
        assert_eq!((texture.read().width(), texture.revision()), expected);
    }
}

#[test]
fn an_image_that_is_colour_in_one_model_and_normals_in_another_is_cooked_for_each() {
    let models = Models::new(7);
    models.studio.rules("").save(&name(1), glb(r#""normalTexture":{"index":0}"#, &image(7)));
    _ = models.build();
    for assets in [models.open(&["assets"]), models.open(&["game.pak"])] {
        let scenes = scenes(&assets);
        let [color, normals] = [0, 1].map(|index| texture(&scenes[index]).read().color_space());
        assert_ne!(color, normals);
        assert_eq!(distinct_textures(&scenes), 2);
    }
    assert_eq!(shared_files(&models.open(&["game.pak"])).len(), 2);
}

#[test]
fn a_build_encodes_once_for_each_family_and_stores_and_reports_that_once() {
    let models = Models::new(8);
    let (report, encodes) = models.build();
    assert_eq!((encodes, decodes(8), report.cooked), (2, 1, MODELS));
    let forms = Vec::from_iter(report.forms.iter().filter(|form| form.kind == "bitmap"));
    assert_eq!(Vec::from_iter(forms.iter().map(|it| &it.descriptor)), ["m00.glb#image0"; 2]);
    let stored: u64 = forms.iter().map(|form| form.stored_bytes).sum();
    assert!(report.bytes() < stored + 2000 * MODELS as u64, "{}", report.bytes());
    assert!(report.video_bytes() < TEXTURE_BYTES / 2, "{}", report.video_bytes());
    for pack in ["game.pak", "game.bc.pak", "game.astc.pak"] {
        let assets = models.open(&[pack]);
        let scenes = scenes(&assets);
        assert!(texture(&scenes[0]).read().format().is_compressed());
        assert_eq!([distinct_textures(&scenes), uploads(&assets, &scenes)], [1; 2]);
        assert_eq!(shared_files(&assets).len(), 1);
    }

    let first = models.studio.bytes("game.pak");
    _ = models.build_with(|build| build.threads(1).cache(models.studio.at("other")));
    assert!(models.studio.bytes("game.pak") == first);
}

#[test]
fn editing_one_model_cooks_it_alone_and_its_image_only_if_that_is_new() {
    let models = Models::new(9);
    _ = models.build();
    for (seed, expected, files) in [(9, 0, 1), (10, 2, 2)] {
        models.save(0, "edited", seed);
        let (report, encodes) = models.build();
        assert_eq!((counts(&report), encodes), ([1, MODELS - 1, 0], expected));
        assert_eq!(shared_files(&models.open(&["game.pak"])).len(), files);
    }
}

#[cfg(feature = "shared-cache")]
#[test]
fn a_teams_cache_has_the_image_for_a_new_checkout() {
    let (first, second) = (Models::new(11), Models::new(11));
    let team = first.studio.at("team");
    let build = |it: &Models| it.build_with(|build| build.shared_cache(team.to_str().unwrap()));
    assert_eq!(build(&first).1, 2);
    let (report, encodes) = build(&second);
    assert_eq!((counts(&report), encodes), ([0, MODELS, 0], 0));
    assert!(first.studio.bytes("game.pak") == second.studio.bytes("game.pak"));
}

#[test]
fn each_pack_of_a_build_works_alone_and_together_they_share() {
    let models = Models::new(12);
    models.studio.rules(&format!("{COLOR}[[rule]]\nfiles = 'm1*'\npack = 'cave'"));
    assert_eq!(models.build().1, 2);
    texture(&models.open(&["game-cave.pak"]).load("m10.glb").unwrap());
    assert_eq!(distinct_textures(&scenes(&models.open(&["game.pak", "game-cave.pak"]))), 1);
}

#[test]
fn a_folder_that_is_cooked_on_demand_shares_as_its_pack_does() {
    let models = Models::new(13);
    let cooker = FolderCooker::new().cache(models.studio.at("cache")).project(models.set_up());
    let assets = models.game(&["assets"]).profile("web").cook_on_demand(cooker).build().unwrap();
    let scenes = scenes(&assets);
    assert!(texture(&scenes[0]).read().format().is_compressed());
    assert_eq!((distinct_textures(&scenes), models.encodes.load(SeqCst)), (1, 2));

    models.save(0, "repainted", 14);
    assets.reload_changed();
    let revisions = scenes.iter().map(|scene| texture(scene).revision());
    assert_eq!((revisions.sum::<u32>(), distinct_textures(&scenes)), (1, 2));
}

#[test]
fn a_mod_cannot_put_its_pixels_under_the_games_hash() {
    let (models, other) = (Models::new(15), Models::new(16));
    let [game, forged] = [&models, &other].map(|it| (it.build(), it.open(&["game.pak"])).1);
    let honest = pixels_of(&texture(&game.load(name(0)).unwrap()));
    let mut files = Transaction::new();
    files.copy("mod.glb", game.tree().file(name(0)).unwrap());
    files.copy(&shared_files(&game)[0], forged.tree().file(&shared_files(&forged)[0]).unwrap());
    _ = Packer::new().write_in_order(&files, models.studio.at("mod.pak")).unwrap();

    let assets = models.open(&["game.pak"]);
    let library = Store::open(models.studio.at("mod.pak"), &Default::default()).unwrap();
    assets.tree().mount_with(library, Placement::new().layer(Layer::Mod)).unwrap();
    let of_mod = texture(&assets.load("mod.glb").unwrap());
    assert!(pixels_of(&of_mod) != honest);
    assert!(pixels_of(&texture(&assets.load(name(0)).unwrap())) == honest);
}

#[test]
fn a_model_that_was_taken_without_its_shared_file_says_so() {
    let models = Models::new(17);
    _ = models.build();
    let mut files = Transaction::new();
    files.copy(name(0), models.open(&["game.pak"]).tree().file(name(0)).unwrap());
    _ = Packer::new().write_in_order(&files, models.studio.at("patch.pak")).unwrap();
    let error = models.open(&["patch.pak"]).load::<Texture>("m00.glb#image0").unwrap_err();
    assert!(error.to_string().contains("shared file"), "{error}");
}

#[test]
fn a_groups_budget_counts_the_image_once() {
    let models = Models::new(18);
    for (budget, findings) in [(TEXTURE_BYTES * 2, 0), (TEXTURE_BYTES, 1)] {
        models
            .studio
            .rules(&format!("[[rule]]\nfiles = '*.glb'\ngroup = 'all'\nbudget = {budget}"));
        let found = models.set_up()(models.studio.project()).check().run().unwrap();
        let over = found.iter().filter(|it| it.kind == sutler_build::FindingKind::OverBudget);
        assert_eq!(over.count(), findings, "{found:#?}");
    }
}

#[test]
fn a_wrap_that_goes_by_the_name_changes_only_that_models_texture() {
    let models = Models::new(19);
    let builder = models.game(&["assets"]).wrap::<Bitmap>(|context, next| {
        let bitmap = next.load(context)?;
        match context.body().starts_with("m04") {
            true => Ok(bitmap.map_pixels(context.pool(), |[r, g, b, a]| [b, g, r, a])?),
            false => Ok(bitmap),
        }
    });
    let assets = builder.build().unwrap();
    let scenes = scenes(&assets);
    assert!(pixels_of(&texture(&scenes[4])) != pixels_of(&texture(&scenes[5])));
    assert_eq!([distinct_textures(&scenes), uploads(&assets, &scenes)], [2; 2]);
}

#[test]
fn sources_that_ship_are_whole_and_the_build_says_what_they_repeat() {
    let studio = Studio::new();
    for index in 0..MODELS {
        studio.save(&name(index), model(&photo_png(256, 1)));
    }
    assert_findings(&studio.build().findings, &[]);
    studio.rules("keep_source = true");
    assert_findings(&studio.build().findings, &[("warning", "m00.glb", "11 more files")]);
    let assets = studio.shipped();
    assert!(
        assets.tree().file(name(3)).unwrap().read().unwrap()[..] == studio.bytes("assets/m03.glb")
    );
    assert_eq!(distinct_textures(&scenes(&assets)), 1);
}

#[test]
fn an_image_in_a_separate_buffer_is_shared_until_a_mod_replaces_that() {
    let models = Models::new(20);
    let gltf = format!(
        r#"{{"asset":{{"version":"2.0"}},"images":[{{"bufferView":0,"mimeType":"image/png"}}],
        "bufferViews":[{{"buffer":0,"byteLength":{0}}}],"buffers":[{{"uri":"a.bin","byteLength":{0}}}]}}"#,
        image(20).len()
    );
    for folder in ["a", "b"] {
        models
            .studio
            .save(&format!("{folder}/a.gltf"), &gltf)
            .save(&format!("{folder}/a.bin"), image(20));
    }
    models.studio.write("mod/b/a.bin", image(21));
    _ = models.build();
    let load = |assets: &Assets| {
        ["a", "b"].map(|folder| assets.load::<Texture>(format!("{folder}/a.gltf#image0")).unwrap())
    };
    let assets = models.open(&["game.pak"]);
    let [a, b] = load(&assets);
    assert!(a.read().format().is_compressed() && Arc::ptr_eq(&a.snapshot(), &b.snapshot()));
    let [a, b] = load(&models.open(&["game.pak", "mod"]));
    assert!(a.read().format().is_compressed());
    assert!(b.read().surface(0, 0).unwrap().to_rgba8()[..] == photo(SIDE, 21));
}
