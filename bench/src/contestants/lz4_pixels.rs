//! The like-for-like peer: assets_manager with a loader for RGBA8 under LZ4 HC, decoded in C.

use std::borrow::Cow;
use std::path::Path;
use std::time::Instant;

use assets_manager::source::{FileSystem, Tar};
use assets_manager::{AssetCache, BoxedError, FileAsset};
use image::RgbaImage;
use lz4::block::{CompressionMode, compress, decompress};

use super::assets_manager::load_all;
use crate::measure::{Figures, figures, milliseconds};

struct Cooked(RgbaImage);

impl FileAsset for Cooked {
    const EXTENSION: &'static str = "lz4";

    fn from_bytes(bytes: Cow<'_, [u8]>) -> Result<Self, BoxedError> {
        decode(&bytes).map(Self)
    }
}

/// The width and the height, and then one block.
pub fn cook(image: &RgbaImage) -> Vec<u8> {
    let block = compress(image, Some(CompressionMode::HIGHCOMPRESSION(9)), false).unwrap();
    [&image.width().to_le_bytes()[..], &image.height().to_le_bytes(), &block].concat()
}

pub fn decode(file: &[u8]) -> Result<RgbaImage, BoxedError> {
    let (width, rest) = file.split_first_chunk().ok_or("no width")?;
    let (height, block) = rest.split_first_chunk().ok_or("no height")?;
    let (width, height) = (u32::from_le_bytes(*width), u32::from_le_bytes(*height));
    let pixels = decompress(block, Some((width * height * 4) as i32))?;
    Ok(RgbaImage::from_raw(width, height, pixels).ok_or("too few pixels")?)
}

/// Where the game's PNG file of this index is kept.
pub fn path(index: usize) -> String {
    format!("{}.lz4", id(index).replace('.', "/"))
}

fn id(index: usize) -> String {
    format!("{:03}.{index:06}", index / 100)
}

/// `root` is a folder or a tar file.
pub fn images(root: &Path, count: usize) -> Figures {
    let ids: Vec<_> = (0..count).map(id).collect();
    let started = Instant::now();
    let cache = Box::leak(Box::new(if root.is_file() {
        // SAFETY: nothing changes the file during a run.
        AssetCache::without_hot_reloading(unsafe { Tar::mmap(root) }.unwrap())
    } else {
        AssetCache::without_hot_reloading(FileSystem::new(root).unwrap())
    }));
    assert_eq!(load_all::<Cooked>(cache, &ids, 1), 0);
    let ms = milliseconds(started);
    let pixels = cache.iter_by_type::<Cooked>().map(|image| (image.read().0.len() / 4) as f64);
    figures([("png ms", ms), ("pixels", pixels.sum())])
}
