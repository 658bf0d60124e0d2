//! Cut and scrambled files of every format.

use sutler::{Bitmap, Kind, Pool};

use crate::{basis, bmp, dds, decode, exr, hdr, jpeg, ktx2, pixels, png, tga, webp};

/// Each file, and how many of its last bytes say nothing about its pixels.
fn samples() -> Vec<(Vec<u8>, usize)> {
    let mut samples = vec![
        (png::sample(), 12),
        (jpeg::sample(), 4),
        (jpeg::progressive_sample(), 0),
        (jpeg::refined_sample(), 0),
        (tga::sample(), 0),
        (bmp::sample(), 0),
        (webp::sample(), 1),
        (webp::animated_sample(), 1),
        (dds::sample(), 0),
        (ktx2::sample(0), 0),
        (ktx2::sample(2), 0),
        (ktx2::sample(3), 0),
        (hdr::sample(), 0),
    ];
    samples.extend(basis::samples().into_iter().chain(exr::samples()).map(|file| (file, 0)));
    samples
}

#[test]
fn a_file_cut_anywhere_is_an_error_unless_no_pixel_is_lost() {
    for (index, (file, trailer)) in samples().into_iter().enumerate() {
        for len in 0..file.len() {
            if decode(&file[..len]).is_ok() {
                assert!(
                    len >= file.len() - trailer,
                    "sample {index} loads from {len} of {} bytes",
                    file.len()
                );
                assert_eq!(pixels(&file[..len]), pixels(&file));
            }
        }
    }
}

#[test]
fn a_scrambled_file_is_an_error_or_a_whole_bitmap() {
    let (mut rng, pool) = (fastrand::Rng::with_seed(1), Pool::with_limit(1 << 18));
    for (file, _) in samples() {
        for _ in 0..1000 {
            let mut file = file.clone();
            for _ in 0..rng.usize(1..4) {
                let at = rng.usize(..file.len());
                file[at] = [0, 1, 0x80, 0xff, rng.u8(..)][rng.usize(..5)];
            }
            match Bitmap::decode(&file.into(), "image.tga", &pool) {
                Ok(bitmap) => {
                    assert_eq!(
                        bitmap.to_rgba8().len() as u32,
                        bitmap.width() * bitmap.height() * 4
                    );
                    assert!(bitmap.memory_size() <= 1 << 19);
                }
                Err(error) => assert!(!error.to_string().is_empty()),
            }
        }
    }
}
