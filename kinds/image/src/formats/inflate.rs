//! Inflates a zlib stream of known length in one call: with libdeflate if that feature is on,
//! and otherwise in safe Rust.

use sutler_core::Error;

use super::fault::invalid;

/// Deflate's best: 258 bytes from two bits.
pub(super) const MAX_RATIO: u64 = 1032;

/// What vouches for the stream.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Integrity {
    /// Its own Adler-32, so it must end exactly where the output does.
    Adler,
    /// A checksum that the caller has verified. Whatever follows the wanted bytes is ignored.
    Verified,
}

/// Fills all of `output`.
pub(super) fn inflate(stream: &[u8], output: &mut [u8], integrity: Integrity) -> Result<(), Error> {
    // libdeflate gives nothing unless the stream is perfect; the other decoder judges the rest.
    #[cfg(feature = "libdeflate")]
    if with_libdeflate(stream, output, integrity) {
        return Ok(());
    }
    with_fdeflate(stream, output, integrity)
}

#[cfg(feature = "libdeflate")]
fn with_libdeflate(stream: &[u8], output: &mut [u8], integrity: Integrity) -> bool {
    let mut decompressor = libdeflater::Decompressor::new();
    let written = match (integrity, stream) {
        (Integrity::Verified, [method, flags, deflate @ ..]) if is_zlib_header(*method, *flags) => {
            decompressor.deflate_decompress(deflate, output)
        }
        _ => decompressor.zlib_decompress(stream, output),
    };
    written == Ok(output.len())
}

#[cfg(feature = "libdeflate")]
fn is_zlib_header(method: u8, flags: u8) -> bool {
    method & 0x8f == 8
        && flags & 0x20 == 0
        && u16::from_be_bytes([method, flags]).is_multiple_of(31)
}

fn with_fdeflate(stream: &[u8], output: &mut [u8], integrity: Integrity) -> Result<(), Error> {
    let mut decompressor = fdeflate::Decompressor::new();
    if integrity == Integrity::Verified {
        decompressor.ignore_adler32();
    }
    match decompressor.read(stream, output, 0, false) {
        Ok((_, written)) if written < output.len() => {
            Err(invalid("the compressed pixels end before the image does"))
        }
        Ok(_) if integrity == Integrity::Verified || decompressor.is_done() => Ok(()),
        _ => Err(invalid("the compressed pixels are damaged")),
    }
}

#[cfg(all(test, feature = "libdeflate"))]
mod tests {
    use libdeflater::{CompressionLvl, Compressor};

    use super::*;

    #[test]
    fn both_inflaters_restore_the_same_bytes() {
        let mut rng = fastrand::Rng::with_seed(1);
        for _ in 0..200 {
            let variety = rng.u8(1..);
            let bytes: Vec<u8> = (0..rng.usize(1..5000)).map(|_| rng.u8(..variety)).collect();
            let mut stream = vec![0; bytes.len() + 100];
            let level = CompressionLvl::new(rng.i32(0..10)).unwrap();
            let len = Compressor::new(level).zlib_compress(&bytes, &mut stream).unwrap();
            for integrity in [Integrity::Adler, Integrity::Verified] {
                let (mut fast, mut safe) = (vec![0; bytes.len()], vec![0; bytes.len()]);
                assert!(with_libdeflate(&stream[..len], &mut fast, integrity));
                with_fdeflate(&stream[..len], &mut safe, integrity).unwrap();
                assert!(fast == bytes && safe == bytes);
            }
        }
    }
}
