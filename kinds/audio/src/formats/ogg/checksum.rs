//! The CRC-32 of an Ogg page, which takes each byte's highest bit first and inverts nothing.
//!
//! With all bits reversed it is the usual CRC-32, which processors have instructions for.

use crc32fast::Hasher;
use fearless_simd::{Level, dispatch};

/// Continues a checksum, which starts at 0.
pub(super) fn update(crc: u32, bytes: &[u8]) -> u32 {
    let mut hasher = Hasher::new_with_initial(!crc.reverse_bits());
    let mut buffer = [0; 2048];
    for bytes in bytes.chunks(buffer.len()) {
        let reversed = &mut buffer[..bytes.len()];
        dispatch!(Level::new(), _ => {
            for (reversed, byte) in reversed.iter_mut().zip(bytes) {
                *reversed = byte.reverse_bits();
            }
        });
        hasher.update(reversed);
    }
    !hasher.finalize().reverse_bits()
}

#[cfg(test)]
mod tests {
    #[test]
    fn any_split_gives_the_checksum_of_the_catalogue() {
        // CRC-32/CKSUM is the same, but for its final inversion.
        assert_eq!(super::update(0, b"123456789"), !0x765e_7680);
        let bytes = Vec::from_iter((0..5000).map(|at| (at * 37 % 251) as u8));
        for len in [1, 7, 130, 2047, 2049] {
            assert_eq!(bytes.chunks(len).fold(0, super::update), super::update(0, &bytes));
        }
    }
}
