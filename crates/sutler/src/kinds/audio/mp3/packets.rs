//! Finds MPEG audio packets among the tags and padding of an MP3 file.
//!
//! The format calls a packet a frame; here a frame is always one sample for each channel.

use std::ops::Range;

use super::super::Result;
use super::super::input::Input;
use super::super::track::id3v2_len;

#[derive(Clone, Copy)]
pub(super) struct Header {
    pub(super) layer: u8,
    pub(super) sample_rate: u32,
    pub(super) channels: u16,
    /// The whole packet's, in bytes.
    pub(super) len: usize,
    has_crc: bool,
}

impl Header {
    pub(super) fn parse(bytes: &[u8]) -> Option<Self> {
        const MPEG1_LAYER2: [u16; 14] =
            [32, 48, 56, 64, 80, 96, 112, 128, 160, 192, 224, 256, 320, 384];
        const MPEG1_LAYER3: [u16; 14] =
            [32, 40, 48, 56, 64, 80, 96, 112, 128, 160, 192, 224, 256, 320];
        const MPEG2: [u16; 14] = [8, 16, 24, 32, 40, 48, 56, 64, 80, 96, 112, 128, 144, 160];

        let &[0xff, kind @ 0xe0..=0xff, rates, mode, ..] = bytes else { return None };
        let layer = 4 - (kind >> 1 & 3);
        let (halvings, kilobits, scale) = match (kind >> 3 & 3, layer) {
            (3, 3) => (0, &MPEG1_LAYER3, 144_000),
            (3, 2) => (0, &MPEG1_LAYER2, 144_000),
            (2, 3) => (1, &MPEG2, 72_000),
            (2, 2) => (1, &MPEG2, 144_000),
            (0, 3) => (2, &MPEG2, 72_000),
            _ => return None,
        };
        let sample_rate = [44_100u32, 48_000, 32_000].get(usize::from(rates >> 2 & 3))? >> halvings;
        let kilobits = *kilobits.get(usize::from(rates >> 4).checked_sub(1)?)?;
        let len =
            (scale * u32::from(kilobits) / sample_rate) as usize + usize::from(rates >> 1 & 1);
        let channels = if mode >> 6 == 3 { 1 } else { 2 };
        Some(Self { layer, sample_rate, channels, len, has_crc: kind & 1 == 0 })
    }

    pub(super) fn is_mpeg1(&self) -> bool {
        self.sample_rate >= 32_000
    }

    pub(super) fn frames(&self) -> i64 {
        if self.is_mpeg1() { 1152 } else { 576 }
    }

    /// The bytes between the header and the main data, which every packet has room for.
    pub(super) fn side_info(&self) -> Range<usize> {
        let start = if self.has_crc { 6 } else { 4 };
        let len = match (self.is_mpeg1(), self.channels) {
            (true, 2) => 32,
            (false, 1) => 9,
            _ => 17,
        };
        start..start + len
    }

    pub(super) fn matches(&self, other: &Self) -> bool {
        (self.layer, self.sample_rate) == (other.layer, other.sample_rate)
    }
}

/// The first packet to start within `starts` that others follow, or that ends the file at `end`.
/// One header alone proves little: any few kilobytes of data hold one.
pub(super) fn search(
    input: &mut Input,
    starts: Range<u64>,
    end: u64,
) -> Result<Option<(u64, Header)>> {
    for offset in starts.clone() {
        let Some(first) = Header::parse(input.at(offset, 4)?) else { continue };
        let (mut next, mut run) = (offset + first.len as u64, 1);
        while let Some(header) =
            Header::parse(input.at(next, 4)?).filter(|h| run < 4 && h.matches(&first))
        {
            next += header.len as u64;
            run += 1;
        }
        let ends = next == end || tag_len(input.at(next, 32)?).is_some();
        if run == 4 || (offset == starts.start && (ends || run > 1)) || (ends && run > 1) {
            return Ok(Some((offset, first)));
        }
    }
    Ok(None)
}

/// The next packet like `like`, at or after `offset` and starting before `end`, and whether
/// anything but tags and padding came before it.
pub(super) fn next(
    input: &mut Input,
    mut offset: u64,
    end: u64,
    like: &Header,
) -> Result<Option<(u64, Header, bool)>> {
    while offset < end {
        let bytes = input.at(offset, 32)?;
        if let Some(header) = Header::parse(bytes).filter(|header| header.matches(like)) {
            return Ok(Some((offset, header, false)));
        }
        match tag_len(bytes) {
            Some(len) => offset += len,
            None if bytes.first() == Some(&0) => offset += 1,
            None => {
                return Ok(search(input, offset..end, end)?.map(|(at, header)| (at, header, true)));
            }
        }
    }
    Ok(None)
}

fn tag_len(bytes: &[u8]) -> Option<u64> {
    match bytes {
        [b'T', b'A', b'G', ..] => Some(128),
        [b'A', b'P', b'E', b'T', b'A', b'G', b'E', b'X', _, _, _, _, a, b, c, d, ..] => {
            Some(32 + u64::from(u32::from_le_bytes([*a, *b, *c, *d])))
        }
        _ => id3v2_len(bytes),
    }
}
