//! assets_manager, with the quickest loader for KTX2 that we could write.

use std::borrow::Cow;
use std::cell::RefCell;
use std::io::Cursor;
use std::path::Path;
use std::sync::atomic::{AtomicUsize, Ordering};

use assets_manager::source::FileSystem;
use assets_manager::{AssetCache, BoxedError, FileAsset};
use harness::staging::StagingRing;
use harness::usage::{Usage, with_uploads};
use harness::{Figures, cores};
use zstd::bulk::Decompressor;

/// All its levels, end to end.
struct Texture(Vec<u8>);

thread_local! {
    static ZSTD: RefCell<Decompressor<'static>> = RefCell::new(Decompressor::new().unwrap());
}

impl FileAsset for Texture {
    const EXTENSION: &'static str = "ktx2";

    fn from_bytes(bytes: Cow<'_, [u8]>) -> Result<Self, BoxedError> {
        let file = ktx2::Reader::new(&*bytes)?;
        let len: u64 = file.levels().map(|level| level.uncompressed_byte_length).sum();
        let mut levels = Cursor::new(Vec::with_capacity(len as usize));
        for level in file.levels() {
            ZSTD.with_borrow_mut(|zstd| zstd.decompress_to_buffer(level.data, &mut levels))?;
            levels.set_position(levels.get_ref().len() as u64);
        }
        Ok(Self(levels.into_inner()))
    }
}

/// It has no threads of its own, so every core calls it. Each uploads what it has just decoded
/// through a ring of its own, and never waits for another.
pub fn load(folder: &Path, files: &[&str]) -> Figures {
    let id = |file: &&str| file.trim_end_matches(".ktx2").replace('/', ".");
    let ids: Vec<_> = files.iter().map(id).collect();
    let mut rings: Vec<_> = (0..cores()).map(|_| StagingRing::touched()).collect();
    let usage = Usage::start();
    let cache = AssetCache::without_hot_reloading(FileSystem::new(folder).unwrap());
    let next = AtomicUsize::new(0);
    let work = |staging: &mut StagingRing| {
        while let Some(id) = ids.get(next.fetch_add(1, Ordering::Relaxed)) {
            staging.write(&cache.load_owned::<Texture>(id).unwrap().0);
        }
    };
    std::thread::scope(|scope| {
        for staging in &mut rings {
            scope.spawn(|| work(staging));
        }
    });
    let used = usage.stop(rings.len() * StagingRing::SIZE);
    with_uploads(used, rings.iter().map(StagingRing::written).sum())
}
