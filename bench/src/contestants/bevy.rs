use std::path::Path;
use std::time::Instant;

use bevy_app::{App, TaskPoolOptions, TaskPoolPlugin};
use bevy_asset::io::Reader;
use bevy_asset::{
    Asset, AssetApp, AssetLoader, AssetMetaCheck, AssetPlugin, AssetServer, Assets, Handle,
    LoadContext,
};
use bevy_image::{CompressedImageFormats, Image, ImageLoader};
use bevy_reflect::TypePath;

use crate::data;
use crate::measure::{
    Figures, Scale, cores, figures, frames_until, image_figures, milliseconds, nanoseconds_each,
};

/// More loads in flight than this can run out of files.
const IN_FLIGHT: usize = 500;

#[derive(Asset, TypePath)]
struct Blob(Vec<u8>);

#[derive(TypePath)]
struct BlobLoader;

impl AssetLoader for BlobLoader {
    type Asset = Blob;
    type Settings = ();
    type Error = std::io::Error;

    async fn load(
        &self,
        reader: &mut dyn Reader,
        (): &(),
        _: &mut LoadContext<'_>,
    ) -> std::io::Result<Blob> {
        let mut bytes = Vec::new();
        reader.read_to_end(&mut bytes).await?;
        Ok(Blob(bytes))
    }

    fn extensions(&self) -> &[&str] {
        &["bin"]
    }
}

/// Loaders run on the I/O pool, so it gets every core; and no `.meta` files are sought.
fn app(root: &Path) -> (&'static mut App, AssetServer) {
    let mut task_pool_options = TaskPoolOptions::default();
    (task_pool_options.io.min_threads, task_pool_options.io.max_threads) = (cores(), cores());
    let file_path = root.to_str().unwrap().to_owned();
    let app = Box::leak(Box::new(App::new()));
    app.add_plugins(TaskPoolPlugin { task_pool_options })
        .add_plugins(AssetPlugin {
            file_path,
            meta_check: AssetMetaCheck::Never,
            ..AssetPlugin::default()
        })
        .init_asset::<Image>()
        .register_asset_loader(ImageLoader::new(CompressedImageFormats::NONE))
        .init_asset::<Blob>()
        .register_asset_loader(BlobLoader);
    let server = app.world().resource::<AssetServer>().clone();
    (app, server)
}

/// Returns how many failed.
pub(super) fn wait<T: Asset>(app: &mut App, server: &AssetServer, handles: &[Handle<T>]) -> usize {
    let mut waiting = handles.iter().peekable();
    frames_until(|| {
        app.update();
        while waiting
            .next_if(|&handle| server.is_loaded(handle) || server.load_state(handle).is_failed())
            .is_some()
        {}
        waiting.peek().is_none()
    });
    handles.iter().filter(|&handle| !server.is_loaded(handle)).count()
}

pub(super) fn request<T: Asset>(server: &AssetServer, paths: &[String]) -> Vec<Handle<T>> {
    paths.iter().map(|path| server.load(path)).collect()
}

pub fn images(root: &Path) -> Figures {
    let paths = data::IMAGE_TYPES.map(|extension| data::images_of_type(root, extension));
    let (app, server) = app(root);
    let (started, mut held) = (Instant::now(), Vec::new());
    let times = paths.map(|paths| {
        let handles = request::<Image>(&server, &paths);
        assert_eq!(wait(app, &server, &handles), 0);
        held.push(handles);
        milliseconds(started)
    });
    let images = app.world().resource::<Assets<Image>>();
    image_figures(times, images.iter().map(|(_, image)| (image.width(), image.height())))
}

pub fn urgent(root: &Path, count: usize) -> Figures {
    let (backlog, urgent) = data::backlog_and_urgent(root, count);
    let (app, server) = app(root);
    let backlog = request::<Image>(&server, &backlog);
    let started = Instant::now();
    assert_eq!(wait(app, &server, &request::<Image>(&server, &[urgent])), 0);
    let ms = milliseconds(started);
    figures([
        ("ms", ms),
        ("still queued", backlog.iter().filter(|&handle| !server.is_loaded(handle)).count() as f64),
    ])
}

pub fn access(root: &Path, count: usize) -> Figures {
    let paths: Vec<_> = (0..count).map(data::small_file).collect();
    let (app, server) = app(root);
    let mut held = Vec::new();
    for batch in paths.chunks(IN_FLIGHT) {
        let handles = request::<Blob>(&server, batch);
        assert_eq!(wait(app, &server, &handles), 0);
        held.extend(handles);
    }
    let blobs = app.world().resource::<Assets<Blob>>();
    figures([
        ("read ns", nanoseconds_each(count, |index| blobs.get(&held[index]).unwrap().0.len())),
        (
            "ask ns",
            nanoseconds_each(count, |index| {
                std::hint::black_box(server.get_handle::<Blob>(&paths[index]).unwrap());
                data::SMALL_FILE_BYTES
            }),
        ),
    ])
}

pub fn many(root: &Path, count: usize) -> Figures {
    let paths: Vec<_> = (0..count).map(data::small_file).collect();
    let (app, server) = app(root);
    let scale = Scale::start();
    let handles = request::<Blob>(&server, &paths);
    let failed = wait(app, &server, &handles);
    scale.stop(count, failed)
}
