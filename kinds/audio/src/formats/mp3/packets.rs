//! Finds MPEG audio packets among the tags and padding of an MP3 file.
//!
//! The format calls a packet a frame; here a frame is always one sample for each channel.

use std::ops::Range;

use sutler_core::Result;

use super::vbr_header::VbrHeader;
use crate::formats::tags;
use crate::track::input::Input;

/// The Shine encoder writes four bytes at a time, and never writes the rest of its last packet.
pub(super) const MAX_UNFLUSHED: u64 = 3;
/// The width of a length in the side information.
const LEN_BITS: usize = 12;
/// How much junk the first packet is looked for behind.
const MAX_LEADING_JUNK: u64 = 1 << 20;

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

    /// How far back in earlier packets a packet's main data may begin.
    pub(super) fn reservoir_len(&self) -> usize {
        if self.is_mpeg1() { 511 } else { 255 }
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

    /// How many bytes back in earlier packets the main data of `packet` begins.
    pub(super) fn data_begins(&self, packet: &[u8]) -> usize {
        self.side_field(packet, 0, if self.is_mpeg1() { 9 } else { 8 })
    }

    /// Whether `present`, the start of a packet, reaches the end of the packet's own main data.
    pub(super) fn holds_its_data(&self, present: &[u8]) -> bool {
        let Some(room) = present.len().checked_sub(self.side_info().end) else { return false };
        let bits: usize = self.data_lens().map(|at| self.side_field(present, at, LEN_BITS)).sum();
        bits.div_ceil(8) <= self.data_begins(present) + room
    }

    /// Pads the start of a packet to the packet's length.
    pub(super) fn complete(&self, packet: &mut Vec<u8>) {
        /// The unflushed bytes and the longest code, which the decoder must not read past the end.
        const DROPPED_BITS: usize = 8 * MAX_UNFLUSHED as usize + 47;
        let is_data_whole = self.holds_its_data(packet);
        packet.resize(self.len, 0);
        // What is dropped is the highest frequencies of the last granule.
        if !is_data_whole && let Some(start) = self.data_lens().next() {
            let len = self.side_field(packet, start, LEN_BITS).saturating_sub(DROPPED_BITS);
            for (at, bit) in (start..).zip((0..LEN_BITS).rev()) {
                let byte = &mut packet[self.side_info().start + at / 8];
                *byte = *byte & !(0x80 >> (at % 8)) | ((len >> bit & 1) as u8) << (7 - at % 8);
            }
        }
    }

    /// The bits of the side information at which it gives the length, in bits, of the data of each
    /// channel of each granule. The last comes first.
    fn data_lens(&self) -> impl Iterator<Item = usize> {
        let (channels, end) = (usize::from(self.channels), 8 * self.side_info().len());
        let (parts, part_len) = if self.is_mpeg1() { (2 * channels, 59) } else { (channels, 63) };
        (1..=parts).map(move |back| end - back * part_len)
    }

    fn side_field(&self, packet: &[u8], first_bit: usize, bits: usize) -> usize {
        let side_info = &packet[self.side_info()];
        let bit = |at: usize| usize::from(side_info[at / 8] >> (7 - at % 8) & 1);
        (first_bit..first_bit + bits).fold(0, |value, at| value << 1 | bit(at))
    }

    pub(super) fn matches(&self, other: &Self) -> bool {
        (self.layer, self.sample_rate) == (other.layer, other.sample_rate)
    }
}

/// What was passed over on the way to a packet.
#[derive(Default)]
pub(super) struct Gap {
    /// The bytes that are neither tags nor zeros.
    pub(super) junk: u64,
    pub(super) has_zeros: bool,
    pub(super) has_tag: bool,
}

/// The first packet that starts within `bytes`. `like` is the stream's first header if a packet of
/// that stream ends where `bytes` start.
pub(super) fn find(
    input: &mut Input,
    bytes: Range<u64>,
    like: Option<&Header>,
) -> Result<(Gap, Option<(u64, Header)>)> {
    let mut gap = Gap::default();
    let mut offset = match like {
        Some(like) => previous_end(input, bytes.start, like)?,
        None => bytes.start,
    };
    while offset < bytes.end && (like.is_some() || gap.junk < MAX_LEADING_JUNK) {
        if let Some(header) = Header::parse(input.at(offset, 4)?) {
            let is_expected = gap.junk == 0;
            if (is_expected && like.is_some_and(|like| header.matches(like)))
                || is_confirmed(input, offset..bytes.end, &header, is_expected)?
            {
                return Ok((gap, Some((offset, header))));
            }
        }
        let next = input.at(offset, tags::HEADER_LEN)?;
        let tag_len = tags::len(next);
        match tag_len {
            Some(_) => gap.has_tag = true,
            None if next.first() == Some(&0) => gap.has_zeros = true,
            None => gap.junk += 1,
        }
        offset += tag_len.unwrap_or(1);
    }
    Ok((gap, None))
}

/// Where the packet that should end at `end` really does. It may be short where files were joined
/// or tagged.
fn previous_end(input: &mut Input, end: u64, like: &Header) -> Result<u64> {
    for offset in (end.saturating_sub(MAX_UNFLUSHED)..=end).rev() {
        let bytes = input.at(offset, tags::HEADER_LEN)?;
        if Header::parse(bytes).is_some_and(|header| header.matches(like))
            || tags::len(bytes).is_some()
        {
            return Ok(offset);
        }
    }
    Ok(end)
}

/// Whether the packet at the start of `bytes` is a VBR header, is followed by others, or ends the
/// audio. One header alone proves little: any few kilobytes of data hold one.
fn is_confirmed(
    input: &mut Input,
    bytes: Range<u64>,
    first: &Header,
    is_expected: bool,
) -> Result<bool> {
    if VbrHeader::parse(input.at(bytes.start, first.len)?, first).is_some() {
        return Ok(true);
    }
    let (mut next, mut run) = (bytes.start + first.len as u64, 1);
    while let Some(header) =
        Header::parse(input.at(next, 4)?).filter(|header| run < 4 && header.matches(first))
    {
        next += header.len as u64;
        run += 1;
    }
    let ends = next == bytes.end || tags::len(input.at(next, tags::HEADER_LEN)?).is_some();
    Ok(run == 4 || (is_expected && (ends || run > 1)) || (ends && run > 1))
}
