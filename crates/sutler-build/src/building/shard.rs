//! One machine's share of a cook.

use sutler::vfs::Path;

/// The `index`th of `count`, from 1.
#[derive(Clone, Copy, Debug)]
pub(super) struct Shard {
    pub(super) index: u32,
    pub(super) count: u32,
}

/// It goes by the name alone, so machines agree without a word. With no shard, all is this build's.
pub(super) fn owns(shard: Option<Shard>, name: &str) -> bool {
    shard.is_none_or(|Shard { index, count }| {
        xxhash_rust::xxh3::xxh3_64(Path::fold(name).as_bytes()) % u64::from(count)
            == u64::from(index - 1)
    })
}
