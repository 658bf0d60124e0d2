//! The nanoseconds that each call takes from Rust. `calls.c` makes the same ones, in the same order.

use std::hint::black_box;
use std::io::Read;
use std::sync::Arc;
use std::time::Instant;

use harness::Figures;
use sutler::scene::Attribute;
use sutler::{
    Asset, Assets, Bytes, Data, Device, Kind, LoadResult, Priority, Scene, Sound, Sprite, Texture,
    Upload, UploadLevels, Uploading, Written,
};

pub(crate) const ASSETS: usize = 1000;
const CALLS: usize = 200_000;
const PASSES: usize = 5;
const PIECE_BYTES: usize = 4096;
pub(crate) const STREAM_BYTES: usize = PASSES * ASSETS * PIECE_BYTES;

struct Timer {
    order: Vec<u32>,
    figures: Figures,
}

impl Timer {
    /// Notes the time of `call` in the best pass. It is given the number of any asset.
    #[inline(never)]
    fn time_each(
        &mut self,
        name: &str,
        calls: usize,
        per_call: usize,
        mut call: impl FnMut(usize),
    ) {
        let pass = |_| {
            let started = Instant::now();
            for &number in &self.order[..calls] {
                call(number as usize);
            }
            started.elapsed().as_secs_f64() * 1e9 / (calls * per_call) as f64
        };
        let best = (0..PASSES).map(pass).fold(f64::MAX, f64::min);
        self.figures.insert(name.into(), best);
    }

    fn time<R>(&mut self, name: &str, mut call: impl FnMut(usize) -> R) {
        self.time_each(name, CALLS, 1, |number| _ = black_box(call(number)));
    }
}

pub(crate) fn names(extension: &str) -> Vec<String> {
    (0..ASSETS).map(|number| format!("{number}.{extension}")).collect()
}

fn load_all<T: Kind>(assets: &Assets, extension: &str) -> Vec<Asset<T>> {
    names(extension).iter().map(|name| assets.load(name.as_str()).unwrap()).collect()
}

pub(crate) fn measure(folder: &str) -> Figures {
    let mut state = 1u32;
    let next = |_| {
        state = state.wrapping_mul(1_664_525).wrapping_add(1_013_904_223);
        (state >> 8) % ASSETS as u32
    };
    let mut timer = Timer { order: (0..CALLS).map(next).collect(), figures: Figures::new() };
    let assets = Assets::open(folder).unwrap();
    for time in [time_asking, time_reading, time_finding, time_a_stream, time_streaming] {
        time(&mut timer, &assets);
    }
    timer.figures
}

fn time_asking(timer: &mut Timer, assets: &Assets) {
    let started = Instant::now();
    let _held = load_all::<Bytes>(assets, "bin");
    timer.figures.insert("first load".into(), started.elapsed().as_nanos() as f64 / ASSETS as f64);
    let names = names("bin");
    timer.time("load again", |number| assets.load::<Bytes>(&*names[number]).unwrap());
    timer.time("request again", |it| assets.request::<Bytes>(&*names[it], Priority::NORMAL));
    timer.time_each("update", CALLS / 100, 1, |_| assets.update());
}

#[inline(always)]
fn span(asset: &Asset<Bytes>) -> (*const u8, usize) {
    let bytes = asset.read();
    (bytes.as_ptr(), bytes.len())
}

fn time_reading(timer: &mut Timer, assets: &Assets) {
    let held = load_all::<Bytes>(assets, "bin");
    timer.time("bytes", |number| span(&held[number]));
    let called = black_box(span as fn(&_) -> _);
    timer.time("bytes, behind a call", |number| called(&held[number]));
    let held = load_all::<Texture>(assets, "tga");
    timer.time("image", |number| {
        let texture = held[number].read();
        let surface = texture.surface(0, 0).unwrap();
        (surface.pixels().as_ptr(), surface.width(), surface.height(), held[number].revision())
    });
    let held = load_all::<Sprite>(assets, "tga");
    timer.time("sprite", |number| {
        let sprite = held[number].read();
        (sprite.texture().id(), sprite.rect())
    });
    let held = load_all::<Sound>(assets, "wav");
    timer.time("sound", |number| {
        let sound = held[number].read();
        (sound.samples().as_ptr(), sound.frames(), sound.sample_rate())
    });
    let held = load_all::<Scene>(assets, "obj");
    timer.time("vertices", |number| {
        let scene = held[number].read();
        let geometry = &scene.meshes[0].level(0)[0].geometry;
        let offset = geometry.element(Attribute::Position).unwrap().offset;
        (geometry.vertex_buffers()[0].bytes.as_ptr(), offset, geometry.vertex_count())
    });
}

fn time_finding(timer: &mut Timer, assets: &Assets) {
    let (table, names) = (assets.load::<Data>("table.json").unwrap(), names("bin"));
    timer.time_each("field of a map", CALLS / 10, 1, |number| {
        black_box(table.read()[&names[number]].as_i64().unwrap());
    });
}

fn time_a_stream(timer: &mut Timer, assets: &Assets) {
    let mut stream = assets.tree().file("long.bin").unwrap().open().unwrap();
    let mut piece = [0; PIECE_BYTES];
    timer.time_each("4 KiB of a stream", ASSETS, 1, |_| stream.read_exact(&mut piece).unwrap());
}

struct Engine;

impl Upload<Texture> for Engine {
    type Object = u64;

    fn create(&mut self, texture: &Arc<Texture>, _: &Uploading<'_>) -> LoadResult<u64> {
        Ok(texture.surfaces().map(|surface| surface.pixels().len() as u64).sum())
    }

    fn write(&mut self, _: &mut u64, _: &Texture, _: &Uploading<'_>) -> LoadResult<Written> {
        Ok(Written::All)
    }

    fn size(&self, object: &u64) -> u64 {
        *object
    }
}

impl UploadLevels<Texture> for Engine {}

fn time_streaming(timer: &mut Timer, assets: &Assets) {
    let mut device = Device::new(assets, Engine);
    let streamed = Vec::from_iter(names("tga").iter().map(|it| device.stream::<Texture>(&**it)));
    device.settle();
    timer.time_each("report of a size", CALLS / ASSETS, ASSETS, |_| {
        for texture in black_box(&streamed) {
            device.want(texture, 100.0);
        }
    });
    timer.time("streamed object", |number| *device.object(&streamed[number]).unwrap());
}
