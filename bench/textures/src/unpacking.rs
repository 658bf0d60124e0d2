//! How fast one core gets BC blocks out of a pack.

use std::time::Instant;

use sutler::vfs::{Pool, decompress_zstd};
use sutler::{Assets, PixelFormat};
use sutler_blocks::{Layout, bc1, bc4, bc7, packed};

use crate::project::{self, Built, Project};

/// Less than either game takes. With a budget of 0, each load would give its pages back to the
/// kernel, and the next would fault them in again.
const BUDGET: u64 = 256 << 20;

/// In gigabytes of blocks a second, over every level of every image.
pub struct Speeds {
    /// A whole load, with the read, its checksum and its memory.
    pub loading: f64,
    /// Zstandard and the joining of streams alone, into memory that is used again.
    pub decoding: f64,
}

pub fn measure(project: &Project, built: &Built) -> Speeds {
    let pack = Assets::builder().source(&built.pack).budget(BUDGET).build().unwrap();
    let (pool, mut buffer) = (Pool::new(), Vec::new());
    let (mut bytes, mut loading, mut decoding) = (0.0, 0.0, 0.0);
    for image in &project.images {
        // A blocking load runs on its caller.
        let start = Instant::now();
        let bitmap = project::bitmap(&pack, image);
        let Some(layout) = layout(bitmap.format()) else { continue };
        loading += start.elapsed().as_secs_f64();
        for surface in bitmap.surfaces() {
            let (blocks, columns) = (&surface.pixels()[..], surface.width().div_ceil(4) as usize);
            let stored = packed::pack(layout, blocks, columns);
            buffer.resize(blocks.len(), 0);
            let decompress = |frames: &[u8], len: usize| {
                let mut streams = pool.allocate(len as u64).ok()?;
                decompress_zstd(frames, &mut streams).is_ok().then_some(streams)
            };
            let start = Instant::now();
            packed::unpack(layout, &mut &stored[..], columns, &mut buffer, decompress).unwrap();
            decoding += start.elapsed().as_secs_f64();
            assert!(buffer == blocks);
            bytes += blocks.len() as f64 / 1e9;
        }
    }
    Speeds { loading: bytes / loading, decoding: bytes / decoding }
}

fn layout(format: PixelFormat) -> Option<&'static Layout> {
    match format {
        PixelFormat::Bc1 => Some(&bc1::LAYOUT),
        PixelFormat::Bc3 => Some(&bc1::BC3_LAYOUT),
        PixelFormat::Bc4 => Some(&bc4::LAYOUT),
        PixelFormat::Bc5 => Some(&bc4::BC5_LAYOUT),
        PixelFormat::Bc7 => Some(&bc7::LAYOUT),
        _ => None,
    }
}
