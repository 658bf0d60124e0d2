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
