//! What an encoder says of a whole MP3: its length, and the silence that it added at each end.

use sutler_core::Result;

use super::packets::Header;
use crate::formats::tags;
use crate::track::input::Input;

/// The frames by which every decoder's output lags, on top of the encoder's stated delay.
const DECODER_DELAY: i64 = 529;

/// What a Xing, Info or VBRI header says. It fills the first packet, in place of audio.
#[derive(Default)]
pub(super) struct VbrHeader {
    pub(super) packets: Option<i64>,
    /// Those of all the packets, its own included.
    pub(super) bytes: Option<i64>,
    /// Whether the encoder is one that may count this packet among the others.
    pub(super) may_count_itself: bool,
    pub(super) trim: Option<Trim>,
}

/// The decoded frames to leave out at each end.
#[derive(Clone, Copy, Default)]
pub(super) struct Trim {
    pub(super) start: i64,
    pub(super) end: i64,
}

impl Trim {
    fn of_encoder(delay: i64, padding: i64) -> Self {
        Self { start: delay + DECODER_DELAY, end: (padding - DECODER_DELAY).max(0) }
    }
}

impl VbrHeader {
    pub(super) fn parse(packet: &[u8], header: &Header) -> Option<Self> {
        let number =
            |at: usize| Some(i64::from(u32::from_be_bytes(*packet.get(at..)?.first_chunk()?)));
        let says = |at: usize, names: &[&[u8]]| {
            packet.get(at..at + 4).is_some_and(|id| names.contains(&id))
        };
        if says(36, &[b"VBRI"]) {
            // Its delay is all that precedes the sound, from the start of this very packet.
            let start = ((number(40)? & 0xffff) - header.frames()).max(0);
            let (packets, bytes) = (number(50).filter(|&count| count > 0), number(46));
            let trim = Some(Trim { start, end: 0 });
            return Some(Self { packets, bytes, may_count_itself: true, trim });
        }
        // Encoders differ on whether a checksum moves it.
        let offsets = [header.side_info().end, 4 + header.side_info().len()];
        let start = offsets.into_iter().find(|&at| says(at, &[b"Xing", b"Info"]))?;
        let flags = number(start + 4)?;
        // Each flag announces a field: packets, bytes, a table for seeking, and quality.
        let field = |index: usize| {
            let before = [4, 4, 100, 4].into_iter().zip(0..index);
            let present = before.filter(|(_, bit)| flags >> bit & 1 != 0);
            start + 8 + present.map(|(len, _)| len).sum::<usize>()
        };
        let [packets, bytes] =
            [0, 1].map(|index| number(field(index)).filter(|&n| flags >> index & 1 != 0 && n > 0));
        let encoder = field(4);
        let gaps = number(encoder + 20).filter(|_| says(encoder, &[b"LAME", b"Lavf", b"Lavc"]));
        let trim = gaps.map(|gaps| Trim::of_encoder(gaps >> 12 & 0xfff, gaps & 0xfff));
        Some(Self { packets, bytes, may_count_itself: trim.is_none(), trim })
    }
}

/// Reads the `iTunSMPB` comment in the file's ID3v2 tag. Converters copy it from their source, so
/// it counts only if it adds up to the `frames` that the packets hold.
pub(super) fn itunes_trim(input: &mut Input, frames: i64) -> Result<Option<Trim>> {
    let tag = input.at(0, 10)?;
    let Some(end) = tags::id3v2_len(tag) else { return Ok(None) };
    let version = tag[3];
    let (header_len, size_field) = if version == 2 { (6, 3..6) } else { (10, 4..8) };
    let mut offset = 10;
    while offset < end {
        let header = input.at(offset, header_len)?;
        let Some(size) = header.get(size_field.clone()).filter(|_| header[0] != 0) else { break };
        let len = match version {
            4 => tags::seven_bits_each(size),
            _ => size.iter().fold(0, |len, &byte| len << 8 | u64::from(byte)),
        };
        let is_comment = header.starts_with(b"COM") || header.starts_with(b"TXX");
        offset += header_len as u64;
        if is_comment
            && let Some([delay, padding, kept]) =
                itunes_numbers(input.at(offset, len.min(512) as usize)?)
        {
            return Ok((delay + kept + padding == frames).then(|| Trim::of_encoder(delay, padding)));
        }
        offset += len;
    }
    Ok(None)
}

fn itunes_numbers(comment: &[u8]) -> Option<[i64; 3]> {
    // The text is ASCII in any of ID3's encodings, once zeros and byte order marks are dropped.
    let ascii = comment.iter().filter(|byte| (b' '..=b'~').contains(byte));
    let text: String = ascii.map(|&byte| char::from(byte)).collect();
    let mut words = text.split_once("iTunSMPB")?.1.split_whitespace().skip(1);
    let mut next = || u32::from_str_radix(words.next()?, 16).ok().map(i64::from);
    Some([next()?, next()?, next()?])
}
