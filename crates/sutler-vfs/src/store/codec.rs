//! Compresses and decompresses one block, in C or in Rust. Each reads what the other wrote.

#[cfg(feature = "c-lz4")]
use lz4_in_c as chosen_lz4;
#[cfg(not(feature = "c-lz4"))]
use lz4_in_rust as chosen_lz4;
#[cfg(feature = "c-zstd")]
use zstd_in_c as chosen_zstd;
#[cfg(not(feature = "c-zstd"))]
use zstd_in_rust as chosen_zstd;

use crate::Malformed;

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

    /// The block compressed, if that is worth it.
    pub(super) fn compress(self, block: &[u8], effort: Effort) -> Option<Vec<u8>> {
        let packed = match self {
            Self::None => None,
            Self::Lz4 => chosen_lz4::compress(block, effort),
            Self::Zstd => chosen_zstd::compress(block, effort),
        };
        packed.filter(|packed| packed.len() < block.len() - block.len() / 16)
    }

    /// Says whether `packed` held exactly enough to fill `block`.
    pub(super) fn decompress(self, packed: &[u8], block: &mut [u8]) -> bool {
        match self {
            Self::None if packed.len() != block.len() => false,
            Self::None => {
                block.copy_from_slice(packed);
                true
            }
            Self::Lz4 => chosen_lz4::decompress(packed, block) == Some(block.len()),
            Self::Zstd => chosen_zstd::decompress(packed, block) == Some(block.len()),
        }
    }
}

/// A quick try spares the slow one for content that is compressed already.
#[cfg(any(feature = "c-lz4", feature = "c-zstd"))]
fn quick_then_slow(block: &[u8], compress: impl Fn(bool) -> Option<Vec<u8>>) -> Option<Vec<u8>> {
    let quick = compress(false).filter(|quick| quick.len() < block.len() - block.len() / 64)?;
    compress(true).filter(|slow| slow.len() < quick.len()).or(Some(quick))
}

#[cfg(feature = "c-lz4")]
mod lz4_in_c {
    use lz4::block::CompressionMode;

    use super::Effort;

    pub(super) fn compress(block: &[u8], effort: Effort) -> Option<Vec<u8>> {
        let level = match effort {
            #[cfg(feature = "install")]
            Effort::Download => 3,
            Effort::Pack => 6,
            Effort::Precompress => 9,
        };
        super::quick_then_slow(block, |is_slow| {
            let mode = is_slow.then_some(CompressionMode::HIGHCOMPRESSION(level));
            lz4::block::compress(block, mode, false).ok()
        })
    }

    pub(super) fn decompress(packed: &[u8], block: &mut [u8]) -> Option<usize> {
        lz4::block::decompress_to_buffer(packed, Some(block.len() as i32), block).ok()
    }
}

#[cfg(any(test, not(feature = "c-lz4")))]
mod lz4_in_rust {
    pub(super) fn compress(block: &[u8], _: super::Effort) -> Option<Vec<u8>> {
        Some(lz4_flex::block::compress(block))
    }

    pub(super) fn decompress(packed: &[u8], block: &mut [u8]) -> Option<usize> {
        lz4_flex::block::decompress_into(packed, block).ok()
    }
}

#[cfg(feature = "c-zstd")]
mod zstd_in_c {
    use std::cell::RefCell;

    use super::Effort;

    pub(super) fn compress(block: &[u8], effort: Effort) -> Option<Vec<u8>> {
        let level = if matches!(effort, Effort::Pack | Effort::Precompress) { 12 } else { 5 };
        super::quick_then_slow(block, |is_slow| {
            zstd::bulk::compress(block, if is_slow { level } else { 1 }).ok()
        })
    }

    pub(super) fn decompress(packed: &[u8], block: &mut [u8]) -> Option<usize> {
        thread_local!(static ZSTD: RefCell<zstd::bulk::Decompressor<'static>> = RefCell::default());
        ZSTD.with_borrow_mut(|zstd| zstd.decompress_to_buffer(packed, block).ok())
    }
}

#[cfg(any(test, not(feature = "c-zstd")))]
mod zstd_in_rust {
    use ruzstd::decoding::FrameDecoder;
    use ruzstd::encoding::{CompressionLevel, compress_to_vec};

    pub(super) fn compress(block: &[u8], _: super::Effort) -> Option<Vec<u8>> {
        Some(compress_to_vec(block, CompressionLevel::Fastest))
    }

    pub(super) fn decompress(packed: &[u8], block: &mut [u8]) -> Option<usize> {
        let mut decoder = FrameDecoder::new();
        decoder.set_max_window_size(8 << 20);
        decoder.decode_all(packed, block).ok()
    }
}

#[cfg(all(test, feature = "c-lz4", feature = "c-zstd"))]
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
            let compressors = [
                [lz4_in_c::compress, lz4_in_rust::compress],
                [zstd_in_c::compress, zstd_in_rust::compress],
            ];
            let decompressors = [
                [lz4_in_c::decompress, lz4_in_rust::decompress],
                [zstd_in_c::decompress, zstd_in_rust::decompress],
            ];
            let effort = if round < 12 { Effort::Precompress } else { Effort::Pack };
            for compress in compressors[round % 2] {
                let packed = compress(&block, effort).unwrap();
                for decompress in decompressors[round % 2] {
                    let mut back = vec![0; block.len()];
                    assert_eq!(decompress(&packed, &mut back), Some(block.len()));
                    assert!(back == block, "round {round}");
                    assert_eq!(decompress(&packed, &mut back[1..]), None);
                }
            }
        }
    }
}
