use std::borrow::Cow;
use std::path::Path;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Instant;

use assets_manager::source::{FileSystem, Source};
use assets_manager::{Asset, AssetCache, BoxedError, FileAsset, Handle, SharedString};

use crate::data;
use crate::measure::{
    Figures, Scale, cores, figures, image_figures, milliseconds, nanoseconds_each,
};

struct Blob(Box<[u8]>);

impl FileAsset for Blob {
    const EXTENSION: &'static str = "bin";

    fn from_bytes(bytes: Cow<'_, [u8]>) -> Result<Self, BoxedError> {
        Ok(Self(bytes.into()))
    }
}

/// Its id is `folder.name:extension`, because a plain id cannot hold a dot of a file's name, or
/// tell `a.png` from `a.jpg`.
struct Rgba8(image::RgbaImage);

impl Asset for Rgba8 {
    fn load(cache: &AssetCache, id: &SharedString) -> Result<Self, BoxedError> {
        let (id, extension) = id.split_once(':').unwrap();
        let source = cache.source();
        Ok(Self(image::load_from_memory(source.read(id, extension)?.as_ref())?.into_rgba8()))
    }
}

fn cache(root: &Path, hot: bool) -> &'static AssetCache {
    let source = FileSystem::new(root).unwrap();
    let cache = if hot {
        AssetCache::with_source(source)
    } else {
        AssetCache::without_hot_reloading(source)
    };
    assert_eq!(cache.is_hot_reloaded(), hot);
    Box::leak(Box::new(cache))
}

/// It has no threads of its own, so every core calls it. Returns how many failed.
pub(super) fn load_all<T: Asset>(cache: &AssetCache, ids: &[String], batch: usize) -> usize {
    let next = AtomicUsize::new(0);
    let work = || {
        let batches =
            std::iter::from_fn(|| ids.chunks(batch).nth(next.fetch_add(1, Ordering::Relaxed)));
        batches.flatten().filter(|id| cache.load::<T>(id).is_err()).count()
    };
    std::thread::scope(|scope| {
        let threads: Vec<_> = (0..cores()).map(|_| scope.spawn(work)).collect();
        threads.into_iter().map(|thread| thread.join().unwrap()).sum()
    })
}

pub fn images(root: &Path) -> Figures {
    let id = |path: &String| path.replacen('.', ":", 1).replace('/', ".");
    let ids = data::IMAGE_TYPES
        .map(|extension| data::images_of_type(root, extension).iter().map(id).collect::<Vec<_>>());
    let started = Instant::now();
    let cache = cache(root, false);
    let times = ids.map(|ids| {
        assert_eq!(load_all::<Rgba8>(cache, &ids, 1), 0);
        milliseconds(started)
    });
    image_figures(times, cache.iter_by_type::<Rgba8>().map(|image| image.read().0.dimensions()))
}

fn small_ids(count: usize) -> Vec<String> {
    (0..count)
        .map(|index| data::small_file(index).trim_end_matches(".bin").replace('/', "."))
        .collect()
}

pub fn access(root: &Path, count: usize, hot: bool) -> Figures {
    let (ids, cache) = (small_ids(count), cache(root, hot));
    assert_eq!(load_all::<Blob>(cache, &ids, 64), 0);
    let held: Vec<&Handle<Blob>> = ids.iter().map(|id| cache.get(id).unwrap()).collect();
    figures([
        ("read ns", nanoseconds_each(count, |index| held[index].read().0.len())),
        (
            "ask ns",
            nanoseconds_each(count, |index| {
                std::hint::black_box(cache.get::<Blob>(&ids[index]).unwrap());
                data::SMALL_FILE_BYTES
            }),
        ),
    ])
}

pub fn many(root: &Path, count: usize, hot: bool) -> Figures {
    let ids = small_ids(count);
    let scale = Scale::start();
    let failed = load_all::<Blob>(cache(root, hot), &ids, 64);
    scale.stop(count, failed)
}
