//! Compresses and decompresses one block, in C or in Rust. Each reads what the other wrote.

use super::blocks::BLOCK_LEN;
use crate::Malformed;

/// A compressed block between others that are not takes a read of its own.
const MIN_SAVING_AMONG_BLOCKS: usize = 256;

/// How a pack stores content. A block that it would shrink by less than a sixteenth is stored as it
/// is, so images and sounds that are compressed already cost nothing to read.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Compression {
    /// Not at all.
    None = 0,
    /// LZ4, which decodes at close to the speed of memory.
    #[default]
    Lz4 = 1,
    /// Zstandard, which is smaller and takes about three times as long to decode.
    Zstd = 2,
}

/// How hard to compress, from the quickest to the slowest. The codecs in Rust have one level.
#[derive(Clone, Copy)]
pub(super) enum Effort {
    Quick,
    #[cfg(feature = "install")]
    Download,
    Pack,
    Precompress,
}

impl Compression {
    /// A pack stores each variant as its number.
    pub(super) fn from_number(number: u8) -> Result<Self, Malformed> {
        [Self::None, Self::Lz4, Self::Zstd].get(usize::from(number)).copied().ok_or(Malformed)
    }

    /// About how many bytes some content takes at the quickest level, to choose between forms of it.
    /// Of large content, only some blocks are tried.
    pub fn quick_len(self, content: &[u8]) -> u64 {
        /// So many blocks are enough to show what the rest are like.
        const SAMPLE: usize = 4;
        let (blocks, mut tried, mut stored) = (content.chunks(BLOCK_LEN), 0, 0);
        let step = (blocks.len() / SAMPLE).max(1);
        for block in blocks.skip(step / 2).step_by(step) {
            let packed = self.compress(block, content.len() as u64, Effort::Quick);
            tried += block.len() as u64;
            stored += packed.map_or(block.len(), |packed| packed.len()) as u64;
        }
        content.len() as u64 * stored / tried.max(1)
    }

    /// A block of a file of `file_size` bytes compressed, if that is worth it.
    pub(super) fn compress(self, block: &[u8], file_size: u64, effort: Effort) -> Option<Vec<u8>> {
        let least = if block.len() as u64 == file_size { 0 } else { MIN_SAVING_AMONG_BLOCKS };
        let max_len = block.len().checked_sub((block.len() / 16).max(least))?;
        let packed = match self {
            Self::None => None,
            Self::Lz4 | Self::Zstd => chosen::compress(self, block, effort),
        };
        packed.filter(|packed| packed.len() < max_len)
    }

    /// Says whether `packed` held exactly enough to fill `block`.
    pub(super) fn decompress(self, packed: &[u8], block: &mut [u8]) -> bool {
        match self {
            Self::None if packed.len() != block.len() => false,
            Self::None => {
                block.copy_from_slice(packed);
                true
            }
            Self::Lz4 | Self::Zstd => chosen::decompress(self, packed, block) == Some(block.len()),
        }
    }
}

#[cfg(feature = "c-pack")]
mod in_c {
    use lz4::block::CompressionMode;

    use super::{Compression, Effort};

    pub(super) fn compress(codec: Compression, block: &[u8], effort: Effort) -> Option<Vec<u8>> {
        let slow_levels = match effort {
            Effort::Quick => None,
            #[cfg(feature = "install")]
            Effort::Download => Some((3, 5)),
            Effort::Pack => Some((6, 12)),
            Effort::Precompress => Some((9, 12)),
        };
        let compress = |levels: Option<(i32, i32)>| {
            if codec == Compression::Lz4 {
                let mode = levels.map(|(level, _)| CompressionMode::HIGHCOMPRESSION(level));
                return lz4::block::compress(block, mode, false).ok();
            }
            let mut frame = Vec::with_capacity(zstd_safe::compress_bound(block.len()));
            zstd_safe::compress(&mut frame, block, levels.map_or(1, |(_, level)| level)).ok()?;
            Some(frame)
        };
        // A quick try spares the slow one for content that is compressed already.
        let quick = compress(None).filter(|quick| quick.len() < block.len() - block.len() / 64)?;
        let slow = slow_levels.and_then(|levels| compress(Some(levels)));
        slow.filter(|slow| slow.len() < quick.len()).or(Some(quick))
    }

    pub(super) fn decompress(codec: Compression, packed: &[u8], block: &mut [u8]) -> Option<usize> {
        if codec == Compression::Zstd {
            return crate::zstd::in_c(packed, block);
        }
        lz4::block::decompress_to_buffer(packed, Some(block.len() as i32), block).ok()
    }
}

#[cfg(all(feature = "pack", any(test, not(feature = "c-pack"))))]
mod in_rust {
    use ruzstd::encoding::{CompressionLevel, compress_to_vec};

    use super::{Compression, Effort};

    pub(super) fn compress(codec: Compression, block: &[u8], _: Effort) -> Option<Vec<u8>> {
        Some(match codec {
            Compression::Lz4 => lz4_flex::block::compress(block),
            _ => compress_to_vec(block, CompressionLevel::Fastest),
        })
    }

    pub(super) fn decompress(codec: Compression, packed: &[u8], block: &mut [u8]) -> Option<usize> {
        match codec {
            Compression::Lz4 => lz4_flex::block::decompress_into(packed, block).ok(),
            _ => crate::zstd::in_rust(packed, block),
        }
    }
}

cfg_select! {
    feature = "c-pack" => { use in_c as chosen; }
    feature = "pack" => { use in_rust as chosen; }
    _ => {
        mod chosen {
            use super::{Compression, Effort};

            pub(super) fn compress(_: Compression, _: &[u8], _: Effort) -> Option<Vec<u8>> {
                None
            }

            pub(super) fn decompress(_: Compression, _: &[u8], _: &mut [u8]) -> Option<usize> {
                None
            }
        }
    }
}

#[cfg(all(test, feature = "c-codecs"))]
mod tests {
    use super::*;

    #[test]
    fn c_and_rust_read_each_other_and_refuse_a_block_that_overflows() {
        let mut random = fastrand::Rng::with_seed(1);
        for round in 0..24 {
            let mut block = Vec::new();
            let len = random.usize(200..1 << (9 + round % 10));
            while block.len() < len {
                block.extend(std::iter::repeat_n(random.u8(..), random.usize(1..60)));
            }
            let codec = [Compression::Lz4, Compression::Zstd][round % 2];
            let effort = if round < 12 { Effort::Precompress } else { Effort::Pack };
            for compress in [in_c::compress, in_rust::compress] {
                let packed = compress(codec, &block, effort).unwrap();
                for decompress in [in_c::decompress, in_rust::decompress] {
                    let mut back = vec![0; block.len()];
                    assert_eq!(decompress(codec, &packed, &mut back), Some(block.len()));
                    assert!(back == block, "round {round}");
                    assert_eq!(decompress(codec, &packed, &mut back[1..]), None);
                }
            }
        }
    }
}
