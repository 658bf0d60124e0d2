//! Ogg's framing: checksummed pages, and the packets that one logical stream lays across them.

use sutler_core::vfs::ByteReader;
use sutler_core::{Error, Result};

use super::checksum;
use crate::formats::tags;
use crate::track::input::Input;

/// Only a comment packet full of pictures is longer; the rest of it is dropped.
const MAX_PACKET: usize = 4 << 20;

pub(super) struct Page {
    pub(super) offset: u64,
    pub(super) body: u64,
    pub(super) end: u64,
    pub(super) serial: u32,
    /// The stream's position after the last packet that ends here; negative if none does.
    pub(super) granule: i64,
    sequence: u32,
    flags: u8,
    segments: usize,
    lacing: [u8; 255],
}

impl Page {
    /// Returns `None` where no page starts.
    pub(super) fn read(input: &mut Input, offset: u64, verify: bool) -> Result<Option<Self>> {
        let magic = input.at(offset, 4)?;
        if magic.is_empty() || !b"OggS".starts_with(magic) {
            return Ok(None);
        }
        let segments = usize::from(input.exact(offset, 27, "an Ogg page")?[26]);
        let mut lacing = [0; 255];
        lacing[..segments]
            .copy_from_slice(&input.exact(offset, 27 + segments, "an Ogg page")?[27..]);
        let len = 27 + segments + lacing.iter().map(|&len| usize::from(len)).sum::<usize>();
        let bytes = input.exact(offset, len, "an Ogg page")?;
        let mut header = ByteReader::new(bytes).at(5);
        let (flags, granule) = (header.u8()?, header.u64()?.cast_signed());
        let (serial, sequence, checksum) = (header.u32()?, header.u32()?, header.u32()?);
        if verify {
            let parts = [&bytes[..22], &[0; 4], &bytes[26..]];
            if parts.into_iter().fold(0, checksum::update) != checksum {
                return Err(Error::invalid(format!("the Ogg page at byte {offset} is damaged")));
            }
        }
        let (body, end) = (offset + 27 + segments as u64, offset + len as u64);
        Ok(Some(Self { offset, body, end, serial, granule, sequence, flags, segments, lacing }))
    }

    /// The first page at or after `offset`, past any tags and junk.
    pub(super) fn find(input: &mut Input, offset: u64, verify: bool) -> Result<Option<Self>> {
        const STRIDE: usize = 16 * 1024;
        if let Some(page) = Self::read(input, offset, verify)? {
            return Ok(Some(page));
        }
        let mut offset = tags::skip(input, offset)?;
        while offset < input.size() {
            let bytes = input.at(offset, STRIDE + 4)?;
            if let Some(at) = bytes.windows(5).position(|it| it == b"OggS\0") {
                return Self::read(input, offset + at as u64, verify);
            }
            offset += STRIDE as u64;
        }
        Ok(None)
    }

    fn continues_packet(&self) -> bool {
        self.flags & 1 != 0
    }

    pub(super) fn begins_stream(&self) -> bool {
        self.flags & 2 != 0
    }

    pub(super) fn ends_stream(&self) -> bool {
        self.flags & 4 != 0
    }
}

/// Where a packet lies among the pages.
pub(super) struct PacketPosition {
    /// The offset of the page that it starts on, if no other packet starts there before it.
    pub(super) opens_page: Option<u64>,
    /// The granule position of the page that it ends on, if no other packet ends there after it.
    pub(super) granule: Option<i64>,
}

/// The packets of one logical stream. The pages of others, such as video, are passed over.
pub(super) struct Packets {
    pub(super) page: Page,
    /// Where the pages read so far end.
    pub(super) end: u64,
    /// Where something other than a page first lay between two pages.
    pub(super) first_junk: Option<u64>,
    /// The offset of the latest page whose number was not the next.
    pub(super) out_of_sequence: Option<u64>,
    segment: usize,
    offset: u64,
    page_opened: bool,
    verify: bool,
}

impl Packets {
    /// Starts with the first packet that starts on `page`.
    pub(super) fn new(page: Page, verify: bool) -> Self {
        let mut packets = Self {
            end: page.end,
            first_junk: None,
            out_of_sequence: None,
            segment: 0,
            offset: page.body,
            page,
            page_opened: false,
            verify,
        };
        packets.skip_continued_packet();
        packets
    }

    fn skip_continued_packet(&mut self) {
        if self.page.continues_packet() {
            for &len in &self.page.lacing[..self.page.segments] {
                (self.segment, self.offset) = (self.segment + 1, self.offset + u64::from(len));
                if len < 255 {
                    break;
                }
            }
        }
    }

    /// Replaces `packet` with the next one, or gives `None` after the last.
    pub(super) fn next(
        &mut self,
        input: &mut Input,
        packet: &mut Vec<u8>,
    ) -> Result<Option<PacketPosition>> {
        packet.clear();
        let mut opens_page = None;
        loop {
            while self.segment == self.page.segments {
                if !self.next_page(input)? {
                    return Ok(None);
                }
                // A stream that was recorded from its middle may begin inside a packet.
                if packet.is_empty() && self.out_of_sequence == Some(self.page.offset) {
                    self.skip_continued_packet();
                }
                // A seek trusts the continuation flag, so a page that has it wrong is no seek point.
                self.page_opened = self.page.continues_packet() == packet.is_empty();
            }
            if packet.is_empty() && !std::mem::replace(&mut self.page_opened, true) {
                opens_page = Some(self.page.offset);
            }
            let lacing = &self.page.lacing[self.segment..self.page.segments];
            let last = lacing.iter().position(|&len| len < 255);
            let (taken, rest) = lacing.split_at(last.map_or(lacing.len(), |last| last + 1));
            let len = taken.iter().map(|&len| usize::from(len)).sum();
            if packet.len() < MAX_PACKET {
                packet.extend_from_slice(input.exact(self.offset, len, "an Ogg page")?);
            }
            self.segment += taken.len();
            self.offset += len as u64;
            if last.is_some() {
                let granule = rest.iter().all(|&len| len == 255).then_some(self.page.granule);
                return Ok(Some(PacketPosition { opens_page, granule }));
            }
        }
    }

    fn next_page(&mut self, input: &mut Input) -> Result<bool> {
        loop {
            let Some(page) = Page::find(input, self.end, self.verify)? else { return Ok(false) };
            // Streams that play together all begin before any goes on, so this is the next link.
            if page.begins_stream()
                && (!self.page.begins_stream() || page.serial == self.page.serial)
            {
                return Ok(false);
            }
            if page.offset > self.end {
                if self.page.ends_stream() {
                    return Ok(false);
                }
                self.first_junk.get_or_insert(self.end);
            }
            self.end = page.end;
            if page.serial == self.page.serial {
                if page.sequence != self.page.sequence.wrapping_add(1) {
                    self.out_of_sequence = Some(page.offset);
                }
                (self.segment, self.offset) = (0, page.body);
                self.page = page;
                return Ok(true);
            }
        }
    }
}
