//! Some of a game's PNG files, chosen at random and stored in both forms.

use std::path::Path;

use lz4::block::CompressionMode;
use pixels_guest::{Image, MAX_LEN};
use sutler::Bitmap;
use sutler::vfs::Pool;

const PIXELS: f64 = 12e6;

#[derive(Default)]
pub struct Sample {
    pub bytes: Vec<u8>,
    pub pixels: f64,
    /// Of the tiles, and of LZ4.
    pub bits: [f64; 2],
}

impl Sample {
    pub fn of(game: &Path) -> Self {
        let files = walkdir::WalkDir::new(game).sort_by_file_name().into_iter().flatten();
        let files = files.filter(|file| file.file_type().is_file()).map(|file| file.into_path());
        let mut files = Vec::from_iter(files.filter(|it| it.extension() == Some("png".as_ref())));
        fastrand::Rng::with_seed(1).shuffle(&mut files);
        let (mut sample, pool) = (Self::default(), Pool::new());
        while let Some(file) = files.pop().filter(|_| sample.pixels < PIXELS) {
            let bitmap = Bitmap::decode(&std::fs::read(file).unwrap().into(), "", &pool).unwrap();
            let (width, height, pixels) = (bitmap.width(), bitmap.height(), bitmap.to_rgba8());
            if pixels.len() > MAX_LEN {
                continue;
            }
            let tiles = &sutler_pixels::tiles::encode(&pixels, width);
            let mode = Some(CompressionMode::HIGHCOMPRESSION(9));
            let lz4 = &lz4::block::compress(&pixels, mode, false).unwrap();
            Image { width, height, tiles, lz4 }.append_to(&mut sample.bytes);
            sample.pixels += f64::from(width * height);
            sample.bits[0] += 8.0 * tiles.len() as f64;
            sample.bits[1] += 8.0 * lz4.len() as f64;
        }
        sample
    }
}
