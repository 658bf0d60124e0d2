//! Models that all embed one image: what they take in memory, on a device and in a pack.

use std::collections::HashSet;
use std::fs;
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::Instant;

use harness::milliseconds;
use harness::report::Targets;
use serde_json::json;
use sutler::{
    Assets, Bitmap, CookContext, CookStep, Device, LoadResult, Priority, Scene, Texture, Upload,
    Uploading,
};
use sutler_build::Project;

const MODELS: usize = 200;
const SIDE: u32 = 1024;

/// Counts the images that are decoded or, as a build step, those that are encoded.
#[derive(Clone, Default)]
struct Counter(Arc<AtomicUsize>);

impl CookStep for Counter {
    type Asset = Bitmap;
    type Settings = ();
    const NAME: &'static str = "count";
    const VERSION: u32 = 1;

    fn run(&self, bitmap: Bitmap, (): &(), _: &mut CookContext<'_>) -> LoadResult<Bitmap> {
        self.0.fetch_add(1, Relaxed);
        Ok(bitmap)
    }
}

/// Counts the textures that it is given.
#[derive(Default)]
struct NullEngine(usize);

impl Upload<Texture> for NullEngine {
    type Object = ();

    fn create(&mut self, _: &Arc<Texture>, _: &Uploading<'_>) -> LoadResult<()> {
        self.0 += 1;
        Ok(())
    }

    fn size(&self, (): &()) -> u64 {
        0
    }
}

pub fn compare(targets: &mut Targets) {
    let work = tempfile::tempdir().unwrap();
    let (folder, image) = (work.path().join("assets"), image());
    fs::create_dir(&folder).unwrap();
    for index in 0..MODELS {
        fs::write(folder.join(name(index)), model(index, &image)).unwrap();
    }
    let megabytes = (MODELS * image.len()) as f64 / 1e6;
    println!("{MODELS} models embed one image of {SIDE} pixels a side, in {megabytes:.0} MB.\n");
    println!("| From | Build, ms | Pack, MB | Load, ms | Memory, MB |\n|---|---|---|---|---|");

    let decodes = Counter::default();
    let assets = Assets::builder().source(&folder).step(decodes.clone()).build().unwrap();
    println!("| The folder | | | {} |", load("The folder", &assets, targets));
    targets.at_most("The folder: decodes", decodes.0.load(Relaxed) as f64, 1.0);
    for profile in [None, Some("desktop")] {
        let title = format!("A pack with {} profile", profile.map_or("no", |_| "the desktop"));
        let pack = work.path().join(profile.unwrap_or("lossless")).with_extension("pak");
        let built = build(&title, &folder, profile, &pack, targets);
        let assets = Assets::builder().source(&pack).build().unwrap();
        println!("| {title} | {built} | {} |", load(&title, &assets, targets));
        let stored = assets.tree().files().map(Result::unwrap);
        let images = stored.filter(|file| file.path().as_str().starts_with(".shared/")).count();
        targets.at_most(&format!("{title}: images stored"), images as f64, 1.0);
    }
}

/// Gives the table's cells for the time and the size.
fn build(
    title: &str,
    folder: &Path,
    profile: Option<&str>,
    pack: &Path,
    targets: &mut Targets,
) -> String {
    let (encodes, started) = (Counter::default(), Instant::now());
    let step = encodes.clone();
    let project = Project::open(folder).unwrap().kinds(move |it| it.build_step(step.clone()));
    let project = profile.into_iter().fold(project, Project::profile);
    let report = project.build(pack).cache(pack.with_extension("cache")).run().unwrap();
    assert!(!report.has_failed(), "{:#?}", report.findings);
    targets.at_most(&format!("{title}: encodes"), encodes.0.load(Relaxed) as f64, 1.0);
    format!("{:.0} | {:.2}", milliseconds(started), report.bytes() as f64 / 1e6)
}

/// Requests all the models at once and uploads their maps. Gives the cells for the time and the memory.
fn load(title: &str, assets: &Assets, targets: &mut Targets) -> String {
    let started = Instant::now();
    let request = |index| assets.request::<Scene>(name(index), Priority::NORMAL);
    let requests = Vec::from_iter((0..MODELS).map(request));
    let scenes = Vec::from_iter(requests.iter().map(|request| request.wait().unwrap()));
    let ms = milliseconds(started);

    let (mut device, mut values) = (Device::new(assets, NullEngine::default()), HashSet::new());
    let mut residents = Vec::new();
    for scene in &scenes {
        let texture = scene.read().materials[0].maps[0].texture.clone();
        assert_eq!(texture.read().width(), SIDE);
        values.insert(Arc::as_ptr(&texture.snapshot()));
        residents.push(device.load(texture.key()).unwrap());
    }
    targets.at_most(&format!("{title}: textures in memory"), values.len() as f64, 1.0);
    targets.at_most(&format!("{title}: uploads"), device.engine().0 as f64, 1.0);
    format!("{ms:.0} | {:.2}", assets.stats().asset_bytes as f64 / 1e6)
}

fn name(index: usize) -> String {
    format!("model-{index:03}.glb")
}

/// A PNG of waves with a little grain.
fn image() -> Vec<u8> {
    let mut random = fastrand::Rng::with_seed(1);
    let pixel = |at: u32| {
        let (x, y) = ((at % SIDE) as f32, (at / SIDE) as f32);
        let light = 120.0 + 50.0 * (0.05 * x + 3.0 * (0.03 * y).sin()).sin() + 14.0 * random.f32();
        let tint = 25.0 * (0.04 * (x - y)).sin();
        [light + tint + 20.0, light, light - tint - 30.0].map(|value| value as u8)
    };
    let (pixels, mut file) = (Vec::from_iter((0..SIDE * SIDE).flat_map(pixel)), Vec::new());
    let mut encoder = png::Encoder::new(&mut file, SIDE, SIDE);
    encoder.set_color(png::ColorType::Rgb);
    let mut writer = encoder.write_header().unwrap();
    writer.write_image_data(&pixels).unwrap();
    writer.finish().unwrap();
    file
}

/// A GLB of one triangle, whose height is its own.
fn model(index: usize, image: &[u8]) -> Vec<u8> {
    let positions = [0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0, 1.0 + index as f32, 0.0];
    let uvs = [0.0_f32, 0.0, 1.0, 0.0, 0.0, 1.0];
    let numbers = positions.iter().chain(&uvs).flat_map(|number| number.to_le_bytes());
    let data = Vec::from_iter(numbers.chain(image.iter().copied()));
    let view =
        |offset: usize, len: usize| json!({ "buffer": 0, "byteOffset": offset, "byteLength": len });
    let accessor = |view: usize, shape: &str| json!({ "bufferView": view, "componentType": 5126, "count": 3, "type": shape });
    let document = json!({
        "asset": { "version": "2.0" },
        "buffers": [{ "byteLength": data.len() }],
        "bufferViews": [view(0, 36), view(36, 24), view(60, image.len())],
        "accessors": [accessor(0, "VEC3"), accessor(1, "VEC2")],
        "images": [{ "bufferView": 2, "mimeType": "image/png" }],
        "textures": [{ "source": 0 }],
        "materials": [{ "pbrMetallicRoughness": { "baseColorTexture": { "index": 0 } } }],
        "meshes": [{ "primitives": [{ "attributes": { "POSITION": 0, "TEXCOORD_0": 1 }, "material": 0 }] }],
        "nodes": [{ "mesh": 0 }],
        "scenes": [{ "nodes": [0] }],
    });
    let chunk = |name: &[u8], mut content: Vec<u8>, padding| {
        content.resize(content.len().next_multiple_of(4), padding);
        [&(content.len() as u32).to_le_bytes(), name, &content].concat()
    };
    let chunks =
        [chunk(b"JSON", document.to_string().into(), b' '), chunk(b"BIN\0", data, 0)].concat();
    [b"glTF", &2_u32.to_le_bytes(), &(chunks.len() as u32 + 12).to_le_bytes(), &chunks[..]].concat()
}
