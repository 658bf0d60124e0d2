//! A tree of files as Bevy's default asset source.

mod changes;
mod file_reader;
mod listing;
mod tree_reader;

use std::sync::Arc;
use std::sync::atomic::AtomicU64;

use bevy_app::{App, Plugin};
use bevy_asset::io::{AssetSourceBuilder, AssetSourceId};
use bevy_asset::{AssetApp, AssetServer};
use sutler::vfs::{Tree, WatchMode};

use changes::Changes;
use tree_reader::TreeReader;

/// Makes a [`Tree`] the default asset source, which Bevy's loaders then read in place of its
/// `assets` folder.
///
/// When Bevy watches for changes, it reloads what a save, a mount or an unmount changes.
///
/// # Panics
///
/// If it is added after Bevy's `AssetPlugin`, which is one of `DefaultPlugins`.
#[derive(Clone, Debug)]
pub struct SourcePlugin {
    pub(crate) files: Tree,
    pub(crate) batches: Arc<AtomicU64>,
    watch_mode: WatchMode,
}

impl SourcePlugin {
    /// Serves these files. Keep a clone of the tree to mount and unmount while the game runs.
    pub fn new(files: Tree) -> Self {
        let watch_mode = if cfg!(feature = "watch") { WatchMode::Native } else { WatchMode::Edits };
        Self { files, batches: Arc::default(), watch_mode }
    }

    /// How changes on disk are noticed when Bevy watches. The default is [`WatchMode::Native`], or
    /// [`WatchMode::Edits`] without the `watch` feature.
    #[must_use]
    pub fn watch_mode(self, watch_mode: WatchMode) -> Self {
        Self { watch_mode, ..self }
    }
}

impl Plugin for SourcePlugin {
    fn build(&self, app: &mut App) {
        assert!(
            !app.world().contains_resource::<AssetServer>(),
            "add SourcePlugin before AssetPlugin, which is one of DefaultPlugins"
        );
        // A process's first manager takes milliseconds to start once Bevy has started its threads.
        drop(sutler::Assets::builder().threads(0).build());
        let (changes, mode) =
            (Arc::new(Changes::new(self.files.clone(), self.batches.clone())), self.watch_mode);
        let reader = TreeReader::new(self.files.clone(), changes.clone());
        let source = AssetSourceBuilder::new(move || Box::new(reader.clone()))
            .with_watcher(move |events| changes.watch(mode, events));
        app.register_asset_source(AssetSourceId::Default, source);
    }
}
