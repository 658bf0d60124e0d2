//! The CRC-32 of an Ogg page, which takes each byte's highest bit first and inverts nothing.

const POLYNOMIAL: u32 = 0x04c1_1db7;

/// Table `n` has the checksum of each byte when `n` zeros follow it.
static TABLES: [[u32; 256]; 16] = {
    let (mut tables, mut byte) = ([[0; 256]; 16], 0);
    while byte < 256 {
        let (mut crc, mut bit) = ((byte as u32) << 24, 0);
        while bit < 16 * 8 {
            crc = (crc << 1) ^ ((crc >> 31) * POLYNOMIAL);
            tables[bit / 8][byte] = crc;
            bit += 1;
        }
        byte += 1;
    }
    tables
};

/// Continues a checksum, which starts at 0, sixteen bytes at a time.
pub(super) fn update(mut crc: u32, bytes: &[u8]) -> u32 {
    let (groups, rest) = bytes.as_chunks::<16>();
    for group in groups {
        let carried = crc.to_be_bytes();
        crc = 0;
        for at in 0..16 {
            crc ^= TABLES[15 - at][usize::from(group[at] ^ carried.get(at).unwrap_or(&0))];
        }
    }
    rest.iter()
        .fold(crc, |crc, &byte| (crc << 8) ^ TABLES[0][usize::from(byte ^ (crc >> 24) as u8)])
}

#[cfg(test)]
mod tests {
    #[test]
    fn any_split_gives_the_checksum_of_the_catalogue() {
        // CRC-32/CKSUM is the same, but for its final inversion.
        assert_eq!(super::update(0, b"123456789"), !0x765e_7680);
        let bytes = Vec::from_iter((0..100_u8).map(|at| at.wrapping_mul(37)));
        for len in 1..40 {
            assert_eq!(bytes.chunks(len).fold(0, super::update), super::update(0, &bytes));
        }
    }
}
