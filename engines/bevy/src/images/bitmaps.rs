//! Reads cooked bitmaps, and keeps none: Bevy holds the only lasting copy.
//!
//! The manager is private and has no threads, so a load runs on the Bevy thread that asks, and the
//! next reuses its memory. It is dropped, with the atlas pages that it has cached, when the tree
//! changes or loading pauses.

use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex};

use bevy_asset::AssetPath;
use bevy_asset::io::AssetSourceId;
use bevy_tasks::IoTaskPool;
use sutler::vfs::parallel::lock;
use sutler::vfs::{File, Path, Tree, Watch, WatchMode};
use sutler::{Assets, Bitmap, GpuFamily, ImageUse, Key, Result};

const MAX_IDLE_FRAMES: u32 = 60;

pub(super) struct Bitmaps {
    files: Tree,
    /// Counts the source's batches of changes, which can reach Bevy before a session's own watch.
    batches: Arc<AtomicU64>,
    families: Vec<GpuFamily>,
    session: Arc<Mutex<Option<Session>>>,
}

/// A manager that lives until the tree changes or loading pauses.
struct Session {
    assets: Assets,
    idle_frames: u32,
    batches: u64,
    _watch: Watch,
}

impl Bitmaps {
    pub(super) fn new(files: Tree, batches: Arc<AtomicU64>, families: Vec<GpuFamily>) -> Self {
        Self { files, batches, families, session: Arc::default() }
    }

    /// The file at a path, if that is in the default source.
    pub(super) fn find(&self, path: &AssetPath<'_>) -> Option<File> {
        let is_ours = *path.source() == AssetSourceId::Default;
        self.files.find(&Path::new(path.path().to_str().filter(|_| is_ours)?).ok()?).ok()?
    }

    /// The image as Bevy's own loader would see it, which ignores EXIF.
    pub(super) fn load(&self, path: &Path, is_srgb: bool) -> Result<Bitmap> {
        let (assets, key) = (self.manager()?, Key::<Bitmap>::from(path.as_str()));
        let mut bitmap = take(&assets, &key)?;
        if !is_srgb && !bitmap.is_valid_for(ImageUse::Data) {
            bitmap = match take(&assets, &key.with_flag(ImageUse::Data.flag(), "")) {
                Ok(other) if other.is_valid_for(ImageUse::Data) => other,
                _ => {
                    let largest = bitmap.levels_for(ImageUse::Data, path.as_str())?;
                    log::warn!(
                        "\"{path}\" is loaded as data without the mip levels that were cooked for \
                         colour; give it a rule with color_space = \"linear\""
                    );
                    largest
                }
            };
        }
        bitmap.without_exif_orientation(assets.tree().pool())
    }

    pub(super) fn end_frame(&self) {
        let ended = lock(&self.session).take_if(|session| {
            session.idle_frames += 1;
            session.idle_frames > MAX_IDLE_FRAMES
        });
        if let Some(session) = ended {
            IoTaskPool::get().spawn(async move { _ = session.assets.low_memory() }).detach();
        }
    }

    fn manager(&self) -> Result<Assets> {
        let batches = self.batches.load(Ordering::SeqCst);
        if let Some(session) =
            lock(&self.session).as_mut().filter(|session| session.batches == batches)
        {
            session.idle_frames = 0;
            return Ok(session.assets.clone());
        }
        // This reads files and may report changes, so it is done outside the lock.
        let current = Arc::downgrade(&self.session);
        let end_session = move |_| {
            if let Some(session) = current.upgrade() {
                // Bound to a name so that it is dropped after the lock is released.
                let _ended = lock(&session).take();
            }
        };
        let watch = self.files.watch(WatchMode::Edits, end_session)?;
        let assets = Assets::builder()
            .tree(self.files.clone())
            .threads(0)
            .device_formats(&self.families)
            .build()?;
        let session = Session { assets: assets.clone(), idle_frames: 0, batches, _watch: watch };
        let _replaced = lock(&self.session).replace(session);
        Ok(assets)
    }
}

/// Loads a bitmap, and leaves no copy in the manager.
fn take(assets: &Assets, key: &Key<Bitmap>) -> Result<Bitmap> {
    let bitmap = assets.load(key).map(|bitmap| Bitmap::clone(&bitmap.snapshot()));
    assets.unload::<Bitmap>(key);
    bitmap
}
