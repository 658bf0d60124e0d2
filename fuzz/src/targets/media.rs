//! Mends the checksums of PNG and Ogg files.

use crc::{Algorithm, CRC_32_CKSUM, Crc};

static OGG: Crc<u32> = Crc::<u32>::new(&Algorithm { xorout: 0, ..CRC_32_CKSUM });

pub(super) fn seal(file: &mut [u8]) {
    if file.starts_with(b"\x89PNG") {
        seal_chunks(file);
    } else {
        seal_pages(file);
    }
}

fn seal_chunks(file: &mut [u8]) -> Option<()> {
    let mut rest = file.get_mut(8..)?;
    loop {
        let len = u32::from_be_bytes(*rest.first_chunk()?) as usize;
        let (chunk, sum) = rest.split_off_mut(..len + 12)?.split_last_chunk_mut()?;
        *sum = crc32fast::hash(&chunk[4..]).to_be_bytes();
    }
}

fn seal_pages(mut rest: &mut [u8]) -> Option<()> {
    while rest.starts_with(b"OggS") {
        let lengths = rest.get(27..27 + usize::from(*rest.get(26)?))?;
        let len = 27 + lengths.iter().map(|&len| 1 + usize::from(len)).sum::<usize>();
        let page = rest.split_off_mut(..len)?;
        page[22..26].fill(0);
        let sum = OGG.checksum(page);
        page[22..26].copy_from_slice(&sum.to_le_bytes());
    }
    None
}
