//! Format 5 of bitmaps keeps opening. The stored pack is never made again: a change that fails here
//! needs a new format.

use sutler::Assets;
use xxhash_rust::xxh3::xxh3_64;

use crate::format_3::assert_shows_red;
use crate::photos::*;

const PACK: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/project/stored/images-5.pak");

/// Each line of the list has a bitmap's key and a hash of all its surfaces. The files are named for
/// their encodings.
#[test]
fn every_encoding_gives_the_levels_that_were_stored() {
    let assets = Assets::builder().threads(0).source(PACK).build().unwrap();
    assert_eq!(include_str!("stored/images-5.txt").lines().count(), 6);
    for line in include_str!("stored/images-5.txt").lines() {
        let (key, hash) = line.split_once(' ').unwrap();
        let bitmap = bitmap(&assets, key);
        assert_eq!(format!("{:016x}", xxh3_64(&stored(&bitmap))), hash, "{key}");
        if bitmap.first_level() == 0 {
            assert_shows_red(&bitmap, key);
        }
    }
    // Decoders of JPEG may differ in the last bit.
    assert_shows_red(&bitmap(&assets, "file.glb#image0"), "the embedded file");
}

#[test]
fn zz_make() {
    use crate::studio::*;
    if std::fs::metadata(PACK).is_ok() {
        return;
    }
    let studio = Studio::new();
    let mut random = fastrand::Rng::with_seed(1);
    let mut image =
        |w: u32, h: u32, f: &mut dyn FnMut(u32, u32, u8, &mut fastrand::Rng) -> [u8; 4]| {
            Vec::from_iter((0..w * h).flat_map(|at| {
                f(at % w, at / w, crate::format_3::red(at % w, at / w), &mut random)
            }))
        };
    let tiles = image(70, 66, &mut |x, y, r, n| {
        let b = (x / 8) as u32;
        let m = ((1u32 << b) - 1) as u8;
        if y > 56 {
            [r, 0, 0, 255]
        } else if y < 20 {
            [r, r.wrapping_add(n.u8(..) & 1), r, 255]
        } else {
            [r, n.u8(..) & m, (y * 3) as u8, 255 - (n.u8(..) & m / 4)]
        }
    });
    studio
        .save("tiles.png", png_of(70, 66, &tiles))
        .save("tiles-with-levels.png", png_of(70, 66, &tiles));
    let indexed =
        image(70, 66, &mut |_, _, r, _| [r, r.wrapping_mul(37), r.wrapping_mul(101), 255]);
    studio.save("indexed.png", png_of(70, 66, &indexed));
    let grey = image(128, 128, &mut |_, _, r, _| [r, r, r, 255]);
    studio.save("indexed-with-levels.png", png_of(128, 128, &grey));
    let (mut file, pixels) = (Vec::new(), image(128, 128, &mut |_, _, r, _| [r, r, r / 2, 255]));
    jpeg_encoder::Encoder::new(&mut file, 85)
        .encode(&pixels, 128, 128, jpeg_encoder::ColorType::Rgba)
        .unwrap();
    studio.save("file.glb", model(&file));
    studio.rules("[[rule]]\nfiles = '*.png'\ncook = true\n[[rule]]\nfiles = '*-with-levels.png'\nmips = 'ready'").build();
    let (assets, mut list) = (studio.shipped(), String::new());
    for key in [
        "tiles.png",
        "tiles-with-levels.png",
        "tiles-with-levels.png{Levels=1..3}",
        "indexed.png",
        "indexed-with-levels.png",
        "indexed-with-levels.png{Levels=1..3}",
    ] {
        list += &format!("{key} {:016x}\n", xxh3_64(&stored(&bitmap(&assets, key))));
    }
    for file in assets.tree().files() {
        let file = file.unwrap();
        if let Some(v) = file.variant("bitmap").unwrap() {
            let b = v.read().unwrap();
            println!("TAG {} {:?}", file.path(), &b[b.len() - 12..]);
        }
    }
    println!("TAG sizes {} jpeg {}", studio.bytes("game.pak").len(), file.len());
    std::fs::copy(studio.at("game.pak"), PACK).unwrap();
    std::fs::write(PACK.replace(".pak", ".txt"), list).unwrap();
}
