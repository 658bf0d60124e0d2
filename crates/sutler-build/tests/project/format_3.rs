//! Format 3 of bitmaps keeps opening. The stored files are never made again: a change that fails
//! here needs a new format.

use sutler::{Assets, GpuFamily};
use xxhash_rust::xxh3::xxh3_64;

use crate::photos::*;

const PACK: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/project/stored/images-3.pak");

/// What every image in the pack has in its red channel.
pub(crate) fn red(x: u32, y: u32) -> u8 {
    let (x, y) = (x % 64, y % 64);
    (40 + 2 * x.abs_diff(24) + y + if (x / 10 + y / 14) % 2 == 0 { 24 } else { 0 }) as u8
}

fn open(family: GpuFamily) -> Assets {
    Assets::builder().threads(0).source(PACK).device_formats(&[family]).build().unwrap()
}

#[track_caller]
pub(crate) fn assert_shows_red(bitmap: &sutler::Bitmap, case: &str) {
    let (pixels, width) = (bitmap.to_rgba8(), bitmap.width());
    let errors = pixels
        .iter()
        .step_by(4)
        .zip(0..)
        .map(|(found, at)| u64::from(found.abs_diff(red(at % width, at / width))));
    let mean = errors.sum::<u64>() as f64 / f64::from(width * bitmap.height());
    assert!(mean < 5.0, "{case} is off by {mean}");
}

/// Each line of the list has a file, a family, the format and a hash of the blocks of every level.
#[test]
fn every_layout_of_packed_blocks_gives_the_blocks_that_were_stored() {
    for line in include_str!("stored/images-3.txt").lines() {
        let [path, family, format, hash] = line.split(' ').collect::<Vec<_>>()[..] else {
            panic!("{line}");
        };
        let families = [GpuFamily::Bc, GpuFamily::Astc, GpuFamily::Etc2];
        let family = families.into_iter().find(|own| own.name() == family).unwrap();
        let bitmap = bitmap(&open(family), path);
        assert_eq!(bitmap.format().to_string(), format, "{line}");
        assert_eq!(format!("{:016x}", xxh3_64(&stored(&bitmap))), hash, "{line}");
        assert_shows_red(&bitmap, line);
    }
}

#[test]
fn the_role_the_sampling_and_a_shrunk_jpeg_open_whole() {
    let assets = open(GpuFamily::Bc);
    let grey = bitmap(&assets, "grey.png");
    assert_eq!(grey.role(), Some(sutler::ImageRole::OneChannel));
    assert_eq!(grey.sampling(), sutler::Sampling::Grey);
    let jpeg = bitmap(&assets, "shrunk.jpg");
    assert_eq!((jpeg.width(), jpeg.original_size()), (64, [128, 96]));
    assert_shows_red(&jpeg, "shrunk.jpg");
}
