//! A headless game, and the project that it loads.

use std::path::PathBuf;
use std::time::{Duration, Instant};
use std::{fs, io};

use bevy_app::{App, Plugin, TaskPoolPlugin};
use bevy_asset::io::Reader;
use bevy_asset::{
    Asset, AssetApp, AssetLoader, AssetPlugin, AssetServer, Assets, Handle, LoadContext, LoadState,
    LoadedFolder,
};
use bevy_image::{
    CompressedImageFormatSupport, CompressedImageFormats, Image, ImageLoader, ImageLoaderSettings,
    ImagePlugin,
};
use bevy_reflect::TypePath;
use sutler::vfs::Tree;
use sutler_bevy::{CookedImagePlugin, SourcePlugin};

pub(crate) struct Project(tempfile::TempDir);

impl Project {
    pub(crate) fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    pub(crate) fn path(&self, path: &str) -> PathBuf {
        self.0.path().join(path)
    }

    pub(crate) fn save(&self, path: &str, content: impl AsRef<[u8]>) -> &Self {
        fs::create_dir_all(self.path(path).parent().unwrap()).unwrap();
        fs::write(self.path(path), content).unwrap();
        self
    }

    /// Cooks `assets` into `game.pak`.
    pub(crate) fn build(&self) -> &Self {
        let project = sutler_build::Project::open(self.path("assets")).unwrap();
        let report = project.build(self.path("game.pak")).run().unwrap();
        assert!(!report.has_failed(), "{:?}", report.findings);
        self
    }

    pub(crate) fn tree(&self, source: &str) -> Tree {
        let tree = Tree::new();
        tree.mount_source(self.path(source)).unwrap();
        tree
    }
}

pub(crate) fn png(side: u32, color: png::ColorType, depth: png::BitDepth, data: &[u8]) -> Vec<u8> {
    let mut file = Vec::new();
    let mut encoder = png::Encoder::new(&mut file, side, side);
    encoder.set_color(color);
    encoder.set_depth(depth);
    encoder.write_header().unwrap().write_image_data(data).unwrap();
    file
}

/// An 8×8 image of one colour.
pub(crate) fn plain(color: [u8; 4]) -> Vec<u8> {
    png(8, png::ColorType::Rgba, png::BitDepth::Eight, &color.repeat(64))
}

#[derive(Asset, TypePath)]
pub(crate) struct Note(pub(crate) String);

#[derive(TypePath)]
struct NoteLoader;

impl AssetLoader for NoteLoader {
    type Asset = Note;
    type Settings = ();
    type Error = io::Error;

    async fn load(
        &self,
        reader: &mut dyn Reader,
        (): &(),
        _: &mut LoadContext<'_>,
    ) -> io::Result<Note> {
        let mut bytes = Vec::new();
        reader.read_to_end(&mut bytes).await?;
        Ok(Note(String::from_utf8_lossy(&bytes).into()))
    }

    fn extensions(&self) -> &[&str] {
        &["txt"]
    }
}

/// Does for images what Bevy's renderer does, and as late.
struct Renderer(CompressedImageFormats);

impl Plugin for Renderer {
    fn build(&self, _: &mut App) {}

    fn finish(&self, app: &mut App) {
        app.insert_resource(CompressedImageFormatSupport(self.0))
            .register_asset_loader(ImageLoader::new(self.0));
    }
}

pub(crate) struct Game {
    pub(crate) app: App,
    pub(crate) server: AssetServer,
}

impl Game {
    pub(crate) fn on(files: Tree) -> Self {
        Self::unfinished(files, CompressedImageFormats::NONE).finish()
    }

    pub(crate) fn unfinished(files: Tree, gpu_formats: CompressedImageFormats) -> Self {
        let mut app = App::new();
        app.add_plugins(SourcePlugin::new(files));
        let assets = AssetPlugin { watch_for_changes_override: Some(true), ..Default::default() };
        let mut game = Self::with_defaults(app, assets, gpu_formats);
        game.app.add_plugins(CookedImagePlugin::default());
        game
    }

    pub(crate) fn without_sutler(folder: PathBuf) -> Self {
        let assets =
            AssetPlugin { file_path: folder.to_str().unwrap().into(), ..Default::default() };
        Self::with_defaults(App::new(), assets, CompressedImageFormats::NONE).finish()
    }

    fn with_defaults(
        mut app: App,
        assets: AssetPlugin,
        gpu_formats: CompressedImageFormats,
    ) -> Self {
        app.add_plugins((
            TaskPoolPlugin::default(),
            assets,
            ImagePlugin::default(),
            Renderer(gpu_formats),
        ))
        .init_asset::<Note>()
        .register_asset_loader(NoteLoader);
        Self { server: app.world().resource::<AssetServer>().clone(), app }
    }

    pub(crate) fn finish(mut self) -> Self {
        self.app.finish();
        self.app.cleanup();
        self
    }

    pub(crate) fn until(&mut self, mut is_done: impl FnMut(&Self) -> bool) {
        let deadline = Instant::now() + Duration::from_secs(30);
        while !is_done(self) {
            assert!(Instant::now() < deadline, "it never happened");
            self.app.update();
            std::thread::yield_now();
        }
    }

    pub(crate) fn get<T: Asset>(&self, handle: &Handle<T>) -> Option<&T> {
        self.app.world().resource::<Assets<T>>().get(handle)
    }

    pub(crate) fn wait<T: Asset>(&mut self, handle: &Handle<T>) -> Result<&T, String> {
        self.until(|game| {
            game.server.is_loaded(handle) || game.server.load_state(handle).is_failed()
        });
        match self.server.load_state(handle) {
            LoadState::Failed(error) => Err(error.to_string()),
            _ => Ok(self.get(handle).unwrap()),
        }
    }

    pub(crate) fn note(&mut self, path: &'static str) -> Result<String, String> {
        self.wait::<Note>(&self.server.load(path)).map(|note| note.0.clone())
    }

    pub(crate) fn image(&mut self, path: &'static str, change: Change) -> Result<Image, String> {
        self.wait::<Image>(&self.server.load_builder().with_settings(change).load(path)).cloned()
    }

    pub(crate) fn first_pixel(&self, image: &Handle<Image>) -> Option<[u8; 4]> {
        self.get(image)?.data.as_ref()?.first_chunk().copied()
    }

    pub(crate) fn listed(&self, folder: &Handle<LoadedFolder>) -> Vec<String> {
        let handles = self.get(folder).into_iter().flat_map(|folder| &folder.handles);
        handles.map(|handle| handle.path().unwrap().to_string()).collect()
    }
}

pub(crate) type Change = fn(&mut ImageLoaderSettings);
pub(crate) const AS_USUAL: Change = |_| {};

/// A `.meta` file that has Bevy's loader take an image as linear.
pub(crate) fn linear_meta() -> String {
    let settings =
        "(format: FromExtension, is_srgb: false, sampler: Default, asset_usage: (\"MAIN_WORLD\"))";
    let loader = ImageLoader::type_path();
    format!(
        "(meta_format_version: \"1.0\", asset: Load(loader: \"{loader}\", settings: {settings}))"
    )
}
