//! Compresses and decompresses one block, in C or in Rust. Each reads what the other wrote.

/// How a pack stores content. A block that it would shrink by less than a sixteenth is stored as it
/// is, so images and sounds that are compressed already cost nothing to read.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Compression {
    /// Not at all.
    None,
    /// LZ4, which decodes at close to the speed of memory.
    #[default]
    Lz4,
    /// Zstandard, which is smaller and takes about three times as long to decode.
    Zstd,
}

/// How one block is stored.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum Codec {
    #[default]
    Raw = 0,
    Lz4 = 1,
    Zstd = 2,
}

impl Compression {
    pub(super) fn codec(self) -> Codec {
        match self {
            Self::None => Codec::Raw,
            Self::Lz4 => Codec::Lz4,
            Self::Zstd => Codec::Zstd,
        }
    }
}

impl Codec {
    pub(super) fn from_number(number: u8) -> Option<Self> {
        [Self::Raw, Self::Lz4, Self::Zstd].get(usize::from(number)).copied()
    }

    pub(super) fn compression(self) -> Compression {
        [Compression::None, Compression::Lz4, Compression::Zstd][self as usize]
    }

    /// The block compressed, if that is worth it. `is_thorough` takes longer, for a smaller result.
    pub(super) fn compress(self, block: &[u8], is_thorough: bool) -> Option<Vec<u8>> {
        let is_worth_it = |packed: &Vec<u8>| saves_enough(packed, block);
        #[cfg(feature = "c-codecs")]
        return in_c::compress(self, block, is_thorough).filter(is_worth_it);
        #[cfg(not(feature = "c-codecs"))]
        in_rust::compress(self, block, is_thorough).filter(is_worth_it)
    }

    /// The same, at the pace of a download.
    #[cfg(feature = "__update")]
    pub(super) fn compress_quickly(self, block: &[u8]) -> Option<Vec<u8>> {
        in_c::at_levels(self, block, (3, 5)).filter(|packed| saves_enough(packed, block))
    }

    /// Says whether `packed` held exactly enough to fill `block`.
    pub(super) fn decompress(self, packed: &[u8], block: &mut [u8]) -> bool {
        #[cfg(feature = "c-codecs")]
        return in_c::decompress(self, packed, block) == Some(block.len());
        #[cfg(not(feature = "c-codecs"))]
        (in_rust::decompress(self, packed, block) == Some(block.len()))
    }
}

fn saves_enough(packed: &[u8], block: &[u8]) -> bool {
    packed.len() < block.len() - block.len() / 16
}

fn copy(packed: &[u8], block: &mut [u8]) -> Option<usize> {
    block.get_mut(..packed.len())?.copy_from_slice(packed);
    Some(packed.len())
}

#[cfg(feature = "c-codecs")]
mod in_c {
    use std::cell::RefCell;

    use lz4::block::CompressionMode;

    use super::Codec;

    pub(super) fn compress(codec: Codec, block: &[u8], is_thorough: bool) -> Option<Vec<u8>> {
        at_levels(codec, block, (if is_thorough { 9 } else { 6 }, 12))
    }

    pub(super) fn at_levels(
        codec: Codec,
        block: &[u8],
        (lz4, zstd): (i32, i32),
    ) -> Option<Vec<u8>> {
        let squeeze = |hard: bool| match codec {
            Codec::Raw => None,
            Codec::Lz4 => {
                let mode = hard.then_some(CompressionMode::HIGHCOMPRESSION(lz4));
                lz4::block::compress(block, mode, false).ok()
            }
            Codec::Zstd => zstd::bulk::compress(block, if hard { zstd } else { 1 }).ok(),
        };
        // A quick try spares the slow one for content that is compressed already.
        let quick = squeeze(false).filter(|quick| quick.len() < block.len() - block.len() / 64)?;
        squeeze(true).filter(|hard| hard.len() < quick.len()).or(Some(quick))
    }

    pub(super) fn decompress(codec: Codec, packed: &[u8], block: &mut [u8]) -> Option<usize> {
        thread_local!(static ZSTD: RefCell<zstd::bulk::Decompressor<'static>> = RefCell::default());
        match codec {
            Codec::Raw => super::copy(packed, block),
            Codec::Lz4 => {
                lz4::block::decompress_to_buffer(packed, Some(block.len() as i32), block).ok()
            }
            Codec::Zstd => {
                ZSTD.with_borrow_mut(|zstd| zstd.decompress_to_buffer(packed, block).ok())
            }
        }
    }
}

#[cfg(any(test, not(feature = "c-codecs")))]
mod in_rust {
    use ruzstd::decoding::FrameDecoder;
    use ruzstd::encoding::{CompressionLevel, compress_to_vec};

    use super::Codec;

    pub(super) fn compress(codec: Codec, block: &[u8], _: bool) -> Option<Vec<u8>> {
        match codec {
            Codec::Raw => None,
            Codec::Lz4 => Some(lz4_flex::block::compress(block)),
            Codec::Zstd => Some(compress_to_vec(block, CompressionLevel::Fastest)),
        }
    }

    pub(super) fn decompress(codec: Codec, packed: &[u8], block: &mut [u8]) -> Option<usize> {
        match codec {
            Codec::Raw => super::copy(packed, block),
            Codec::Lz4 => lz4_flex::block::decompress_into(packed, block).ok(),
            Codec::Zstd => {
                let mut decoder = FrameDecoder::new();
                decoder.set_max_window_size(8 << 20);
                decoder.decode_all(packed, block).ok()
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
            let codec = [Codec::Lz4, Codec::Zstd][round % 2];
            for compress in [in_c::compress, in_rust::compress] {
                let packed = compress(codec, &block, round < 12).unwrap();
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
