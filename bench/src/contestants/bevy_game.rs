//! One headless Bevy app, on its own folder source or on Sutler's.

use std::path::Path;
use std::time::Instant;

use bevy_app::{App, TaskPoolOptions, TaskPoolPlugin};
use bevy_asset::{AssetApp, AssetMetaCheck, AssetPlugin, AssetServer, Assets};
use bevy_image::{CompressedImageFormats, Image, ImageLoader};
use sutler::vfs::Tree;
use sutler_bevy::{CookedImagePlugin, SourcePlugin};

use super::bevy::{request, wait};
use crate::data;
use crate::measure::{Figures, cores, figures, milliseconds};

/// `root` is a folder or a pack. The time runs from before the app and its source are made.
pub fn images(root: &Path) -> Figures {
    let is_pack = root.is_file();
    let paths = if is_pack { packed_images(root) } else { data::images(root) };
    let started = Instant::now();
    let app = Box::leak(Box::new(App::new()));
    if is_pack {
        app.add_plugins(SourcePlugin::new(tree(root)));
    }
    add_best_settings(app, root);
    if is_pack {
        app.add_plugins(CookedImagePlugin::default());
    }
    app.finish();
    let server = app.world().resource::<AssetServer>().clone();
    let handles = request::<Image>(&server, &paths);
    assert_eq!(wait(app, &server, &handles), 0);
    let ms = milliseconds(started);
    let images = app.world().resource::<Assets<Image>>();
    let bytes = images.iter().map(|(_, image)| image.data.as_ref().unwrap().len() as f64).sum();
    figures([("ms", ms), ("loaded", images.len() as f64), ("bytes", bytes)])
}

/// Loaders run on the I/O pool, so it gets every core; and no `.meta` files are sought.
fn add_best_settings(app: &mut App, root: &Path) {
    let mut task_pool_options = TaskPoolOptions::default();
    (task_pool_options.io.min_threads, task_pool_options.io.max_threads) = (cores(), cores());
    let file_path = root.to_str().unwrap().to_owned();
    let assets = AssetPlugin { file_path, meta_check: AssetMetaCheck::Never, ..Default::default() };
    app.add_plugins((TaskPoolPlugin { task_pool_options }, assets))
        .init_asset::<Image>()
        .register_asset_loader(ImageLoader::new(CompressedImageFormats::NONE));
}

fn tree(pack: &Path) -> Tree {
    let tree = Tree::new();
    tree.mount_source(pack).unwrap();
    tree
}

/// Listed by a tree of its own, so that the app's starts with nothing cached.
fn packed_images(pack: &Path) -> Vec<String> {
    let images = tree(pack).files().map(Result::unwrap).filter(|file| file.is_cooked());
    images.map(|file| file.path().to_string()).collect()
}
