//! The floor for cooked images: C LZ4 into huge pages, with no names, checks or bookkeeping.

use std::fs;
use std::os::unix::fs::FileExt;
use std::path::Path;
use std::sync::Mutex;
use std::time::Instant;

use lz4::block::{CompressionMode, compress, decompress_to_buffer};

use crate::data;
use crate::measure::{Figures, cores, figures, milliseconds};

/// `index` has each image's size, and its size in `blocks`.
pub fn write(game: &Path, folder: &Path) {
    let (mut index, mut blocks) = (Vec::new(), Vec::new());
    for path in data::images(game) {
        let pixels =
            image::load_from_memory(&fs::read(game.join(path)).unwrap()).unwrap().into_rgba8();
        let block = compress(&pixels, Some(CompressionMode::HIGHCOMPRESSION(9)), false).unwrap();
        index.extend(
            [pixels.len(), block.len()].map(|len| (len as u32).to_le_bytes()).as_flattened(),
        );
        blocks.extend(block);
    }
    fs::create_dir_all(folder).unwrap();
    fs::write(folder.join("blocks"), blocks)
        .and_then(|()| fs::write(folder.join("index"), index))
        .unwrap();
}

pub fn load(folder: &Path) -> Figures {
    let started = Instant::now();
    let (index, blocks) =
        (fs::read(folder.join("index")).unwrap(), fs::File::open(folder.join("blocks")).unwrap());
    let lens: Vec<_> =
        index.as_chunks().0.iter().map(|len| u32::from_le_bytes(*len) as usize).collect();
    let sizes = lens.as_chunks::<2>().0;
    let bytes = sizes.iter().map(|[len, _]| len).sum();
    let mut memory = memmap2::MmapMut::map_anon(bytes).unwrap();
    memory.advise(memmap2::Advice::HugePage).unwrap();
    let (mut rest, mut end) = (&mut memory[..], 0);
    let jobs = Mutex::new(sizes.iter().map(|&[len, stored]| {
        end += stored;
        (rest.split_off_mut(..len).unwrap(), end - stored, stored)
    }));
    let work = || {
        let mut block = Vec::new();
        // In runs, so that two threads seldom wait for one page.
        let next = || {
            Some(jobs.lock().unwrap().by_ref().take(32).collect::<Vec<_>>())
                .filter(|run| !run.is_empty())
        };
        for (pixels, start, stored) in std::iter::from_fn(next).flatten() {
            block.resize(block.len().max(stored), 0);
            blocks.read_exact_at(&mut block[..stored], start as u64).unwrap();
            decompress_to_buffer(&block[..stored], Some(pixels.len() as i32), pixels).unwrap();
        }
    };
    std::thread::scope(|scope| (0..cores()).for_each(|_| _ = scope.spawn(work)));
    let ms = milliseconds(started);
    std::mem::forget(memory);
    figures([("ms", ms), ("loaded", sizes.len() as f64), ("bytes", bytes as f64)])
}
