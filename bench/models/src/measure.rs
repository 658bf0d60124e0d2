//! One measurement. Every contestant runs on one thread, keeps what it loads and decodes no image.

use std::path::Path;
use std::time::Instant;

use harness::{figures, milliseconds, status_bytes};
use sutler::{Assets, Bitmap, PixelFormat, Scene, Texture};

use crate::files::Files;

/// The figures that [`print`] gives.
pub const COLUMNS: &[&str] = &["ms", "peak MB", "vertices"];

/// Loads the files one after another, and prints the figures as JSON.
pub fn print<T>(files: &Files, load: impl Fn(&str) -> T, count_vertices: impl Fn(&T) -> usize) {
    let (resident, started) = (status_bytes("VmRSS:"), Instant::now());
    let models: Vec<T> = files.names.iter().map(|name| load(name)).collect();
    let (ms, peak) = (milliseconds(started), (status_bytes("VmHWM:") - resident) / 1e6);
    let vertices = models.iter().map(count_vertices).sum::<usize>() as f64;
    println!(
        "{}",
        serde_json::json!(figures([("ms", ms), ("peak MB", peak), ("vertices", vertices)]))
    );
}

/// The same for Sutler, from a folder or a pack.
pub fn print_sutler(files: &Files) {
    let assets = manager(&files.root);
    let load = |name: &str| assets.load::<Scene>(name).unwrap();
    print(files, load, |scene| {
        let scene = scene.snapshot();
        let primitives = scene.meshes.iter().flat_map(|mesh| &mesh.primitives);
        primitives.map(|primitive| primitive.geometry.positions().len()).sum()
    });
}

pub fn manager(root: &Path) -> Assets {
    (Assets::builder().source(root).threads(0))
        .wrap::<Texture>(|_, _| Ok(Bitmap::new(1, 1, PixelFormat::Rgba8, vec![0; 4])?.into()))
        .build()
        .unwrap()
}
