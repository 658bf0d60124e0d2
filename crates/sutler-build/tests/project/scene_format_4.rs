//! Format 4 of scenes keeps opening. The stored pack is never made again: a change that fails here
//! needs a new format.

use sutler::{Assets, Streamable};

use crate::lods::model::scene;
use crate::scene_levels::assert_divides;

/// [`town(24)`](crate::scene_levels::town) with tiny textures, `lods = 3` and `quantize = true`.
const PACK: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/project/scenes/format-4.pak");

#[test]
fn the_stored_table_describes_the_stored_levels() {
    let pack = Assets::open(PACK).unwrap();
    assert!(!pack.tree().file("town.glb").unwrap().has_source());
    assert_divides(&pack, "town.glb");
    let table = scene(&pack, "town.glb{Levels=coarse}").level_table();
    assert_eq!(
        Vec::from_iter(table.levels().iter().map(|level| level.bytes)),
        [57536, 9120, 11408]
    );
}
