//! Format 4 of bitmaps keeps opening. The stored files are never made again: a change that fails
//! here needs a new format.

use sutler::Assets;
use xxhash_rust::xxh3::xxh3_64;

use crate::format_3::assert_shows_red;
use crate::photos::*;

const PACK: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/project/stored/images-4.pak");

/// Each line of the list has a bitmap's key, its format and a hash of all its surfaces. The files
/// are named for their encodings.
#[test]
fn every_encoding_gives_the_levels_that_were_stored() {
    let assets = Assets::builder().threads(0).source(PACK).build().unwrap();
    assert_eq!(include_str!("stored/images-4.txt").lines().count(), 15);
    for line in include_str!("stored/images-4.txt").lines() {
        let [key, format, hash] = line.split(' ').collect::<Vec<_>>()[..] else {
            panic!("{line}");
        };
        let bitmap = bitmap(&assets, key);
        assert_eq!(bitmap.format().to_string(), format, "{line}");
        assert_eq!(format!("{:016x}", xxh3_64(&stored(&bitmap))), hash, "{line}");
        if bitmap.first_level() == 0 {
            assert_shows_red(&bitmap, line);
        }
    }
}
