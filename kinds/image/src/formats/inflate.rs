//! Inflates a zlib stream in one call: with libdeflate if that feature is on, and otherwise with
//! `fdeflate`, which is safe Rust.

use sutler_core::{Error, Result};

/// Deflate's best: 258 bytes from two bits.
pub(super) const MAX_RATIO: u64 = 1032;

/// Whether a stream's Adler-32 is checked.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Checksum {
    /// The stream must also end within the output.
    Verify,
    /// The caller has verified a checksum of its own. Whatever follows the wanted bytes is ignored.
    Skip,
}

/// Fills all of `output`.
pub(super) fn inflate(stream: &[u8], output: &mut [u8], checksum: Checksum) -> Result<()> {
    match inflate_up_to(stream, output, checksum) {
        Some(written) if written == output.len() => Ok(()),
        Some(_) => Err(Error::invalid("the compressed pixels end before the image does")),
        None => Err(Error::invalid("the compressed pixels are damaged")),
    }
}

/// Returns how many bytes it wrote, or `None` if the stream is damaged.
#[cfg(feature = "libdeflate")]
pub(super) fn inflate_up_to(stream: &[u8], output: &mut [u8], checksum: Checksum) -> Option<usize> {
    /// More than this after the wanted bytes counts as damage.
    const MAX_SURPLUS: usize = 16 << 20;

    let mut decompressor = libdeflater::Decompressor::new();
    if checksum == Checksum::Verify {
        return decompressor.zlib_decompress(stream, output).ok();
    }
    let (&[method, flags], deflate) = stream.split_first_chunk()?;
    if method & 0x8f != 8 || flags & 0x20 != 0 || u16::from_be_bytes([method, flags]) % 31 != 0 {
        return None;
    }
    match decompressor.deflate_decompress(deflate, output) {
        // libdeflate cannot stop early, so a stream with surplus bytes needs room for them.
        Err(libdeflater::DecompressionError::InsufficientSpace) => {
            let mut whole = vec![0; output.len() + MAX_SURPLUS];
            decompressor.deflate_decompress(deflate, &mut whole).ok()?;
            output.copy_from_slice(&whole[..output.len()]);
            Some(output.len())
        }
        written => written.ok(),
    }
}

/// Returns how many bytes it wrote, or `None` if the stream is damaged.
#[cfg(not(feature = "libdeflate"))]
pub(super) fn inflate_up_to(stream: &[u8], output: &mut [u8], checksum: Checksum) -> Option<usize> {
    let mut decompressor = fdeflate::Decompressor::new();
    if checksum == Checksum::Skip {
        decompressor.ignore_adler32();
    }
    let (_, written) = decompressor.read(stream, output, 0, false).ok()?;
    (checksum == Checksum::Skip || decompressor.is_done()).then_some(written)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn surplus_bytes_and_a_wrong_sum_pass_only_if_the_sum_is_skipped() {
        let bytes: Vec<u8> = (0..5000).map(|at| (at % 251) as u8).collect();
        let stream = fdeflate::compress_to_vec(&bytes);
        let mut wrong_sum = stream.clone();
        wrong_sum[stream.len() - 1] ^= 1;
        let restores = |stream: &[u8], len: usize| {
            [Checksum::Verify, Checksum::Skip].map(|checksum| {
                let mut output = vec![0; len];
                inflate(stream, &mut output, checksum).is_ok() && bytes.starts_with(&output)
            })
        };
        assert_eq!(restores(&stream, 5000), [true, true]);
        assert_eq!(restores(&stream, 4000), [false, true]);
        assert_eq!(restores(&wrong_sum, 5000), [false, true]);
        assert_eq!(restores(&stream[..stream.len() / 2], 5000), [false, false]);
    }
}
