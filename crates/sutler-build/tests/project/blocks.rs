//! Packed blocks in a pack: stored once, and an error when they are damaged.

use sutler::vfs::packing::PrecompressedEntry;
use sutler::vfs::{Compression, Packer, Transaction};
use sutler::{Assets, Bitmap, ErrorKind};

use crate::photos::*;
use crate::studio::*;

fn cooked_form(studio: &Studio, path: &str) -> Vec<u8> {
    let file = studio.shipped().tree().file(path).unwrap();
    file.variant(&file.variants().unwrap()[0]).unwrap().unwrap().read().unwrap().to_vec()
}

#[test]
fn packed_blocks_lie_in_the_pack_as_they_are() {
    let studio = Studio::new();
    studio.save("wall.png", photo_png(256, 1)).rules(COLOR);
    for profile in ["android", "desktop"] {
        _ = studio.build_for(profile);
        let blocks = stored(&bitmap(&studio.shipped(), "wall.png"));
        assert!(cooked_form(&studio, "wall.png").len() < blocks.len(), "{profile}");
    }
    // This is one block of the pack, within the largest level. The pack may compress shorter ones.
    let start = &cooked_form(&studio, "wall.png")[..16 << 10];
    assert!(studio.bytes("game.pak").windows(start.len()).any(|bytes| bytes == start));
}

/// A pack's checksums stop accidents, so these are what a mod could hold.
#[test]
fn a_damaged_form_is_an_error_that_names_its_file_or_an_image_within_the_limit() {
    const LIMIT: u64 = 1 << 20;
    /// The tag and the footer, and what the build adds after them.
    const TAIL: usize = 48;
    let (studio, mut random) = (Studio::new(), fastrand::Rng::with_seed(1));
    studio.save("a.jpg", photo_jpeg(128, 1)).rules(&format!("{COLOR}max_size = 64"));
    for profile in ["desktop", "android", "small"] {
        _ = studio.build_for(profile);
        let (form, mut files) = (cooked_form(&studio, "a.jpg"), Transaction::new());
        for round in 0..300 {
            let (mut bytes, len) = (form.clone(), form.len());
            match round % 3 {
                0 => bytes[random.usize(..len)] ^= 1 << random.u8(..8),
                1 => bytes[random.usize(len - TAIL..len)] = random.u8(..),
                _ => _ = bytes.drain(random.usize(..len - TAIL - 8)..len - TAIL),
            }
            let entry =
                PrecompressedEntry::new("".into()).variant("bitmap", bytes).without_source();
            let name = format!("{round}.jpg");
            studio.write(&name, entry.encode(Compression::None).unwrap());
            files.put_precompressed(&name, studio.at(&name));
        }
        _ = Packer::new().write_in_order(&files, studio.at("mod.pak")).unwrap();
        let builder = Assets::builder().threads(0).size_limit(LIMIT);
        let (assets, mut errors) = (builder.source(studio.at("mod.pak")).build().unwrap(), 0);
        for name in paths(&assets) {
            match assets.load::<Bitmap>(&name) {
                Ok(bitmap) => assert!(stored(&bitmap.read()).len() as u64 <= LIMIT),
                Err(error) => {
                    assert!(error.to_string().contains(&name), "{error}");
                    assert_ne!(error.kind(), ErrorKind::Panicked, "{error}");
                    errors += 1;
                }
            }
        }
        assert!(errors > 120, "{profile}: {errors}");
    }
}
