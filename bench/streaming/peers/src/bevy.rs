//! Bevy's asset server with its own KTX2 loader, and zstd in C.

use std::path::Path;
use std::time::Duration;

use bevy_app::{App, TaskPoolOptions, TaskPoolPlugin};
use bevy_asset::{AssetApp, AssetMetaCheck, AssetPlugin, AssetServer, Assets, Handle};
use bevy_image::{CompressedImageFormats, Image, ImageLoader};
use harness::staging::StagingRing;
use harness::usage::{Usage, with_uploads};
use harness::{Figures, cores};

/// Each image leaves main memory once it is uploaded, as one for the render world alone does.
pub fn load(folder: &Path, files: &[&str], in_flight: usize) -> Figures {
    let mut staging = StagingRing::touched();
    let usage = Usage::start();
    let mut app = app(folder);
    let server = app.world().resource::<AssetServer>().clone();
    let (mut files, mut loading) = (files.iter(), Vec::<Handle<Image>>::new());
    loop {
        let next = files.by_ref().take(in_flight - loading.len());
        loading.extend(next.map(|&file| server.load::<Image>(file.to_owned())));
        let Some(oldest) = loading.first() else { break };
        assert!(!server.load_state(oldest).is_failed(), "{:?}", server.load_state(oldest));
        // This leaves the cores to the loaders.
        std::thread::sleep(Duration::from_micros(500));
        app.update();
        let mut images = app.world_mut().resource_mut::<Assets<Image>>();
        loading.retain(|handle| {
            let Some(image) = images.remove(handle) else { return true };
            staging.write(&image.data.unwrap());
            false
        });
    }
    with_uploads(usage.stop(StagingRing::SIZE), staging.written())
}

/// Loaders run on the I/O pool, so it gets every core; and no `.meta` files are sought.
fn app(folder: &Path) -> App {
    let mut task_pool_options = TaskPoolOptions::default();
    (task_pool_options.io.min_threads, task_pool_options.io.max_threads) = (cores(), cores());
    let file_path = folder.canonicalize().unwrap().to_str().unwrap().to_owned();
    let assets = AssetPlugin { file_path, meta_check: AssetMetaCheck::Never, ..Default::default() };
    let mut app = App::new();
    app.add_plugins((TaskPoolPlugin { task_pool_options }, assets))
        .init_asset::<Image>()
        .register_asset_loader(ImageLoader::new(CompressedImageFormats::BC));
    app
}
