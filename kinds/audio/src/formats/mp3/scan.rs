//! Walks an MP3's packets, and tells a cut or damaged file from one whose framing is a little off.

use std::ops::Range;

use sutler_core::{Error, Result};

use super::packets::{self, Header, MAX_UNFLUSHED};
use super::vbr_header::VbrHeader;
use crate::formats::seek_table::{SeekPoint, SeekTable};
use crate::formats::{cut_short, not_supported, warning, wrong_length};
use crate::track::input::Input;

#[derive(Default)]
pub(super) struct Scan {
    /// In packet time: frames as the packets give them, before any trimming.
    pub(super) table: SeekTable,
    pub(super) count: i64,
    pub(super) channels: u16,
    /// The smallest room for main data that any packet has.
    pub(super) min_data_len: usize,
    /// Whether the VBR header's count of packets or of bytes shows that it was written for just these.
    pub(super) matches_vbr_header: bool,
    /// Where the last packet ends, or would if it were whole.
    end: u64,
    ending: Ending,
    /// Where something other than a tag first lies between two packets.
    first_gap: Option<u64>,
    /// The length and the offset of the longest junk between two packets and beside no tag.
    longest_junk: (u64, u64),
    min_packet_len: usize,
}

#[derive(Clone, Copy, Default, PartialEq)]
enum Ending {
    /// Only tags follow the last packet.
    #[default]
    Clean,
    /// Junk or zeros follow it.
    Junk,
    /// It lacks this many bytes, and plays all the same.
    Short(u64),
    /// It lacks some of its audio, and is not counted.
    Cut,
}

impl Scan {
    pub(super) fn of(
        input: &mut Input,
        bytes: Range<u64>,
        first: &Header,
        vbr_header: &VbrHeader,
    ) -> Result<Self> {
        let mut scan = Self {
            channels: 1,
            min_data_len: usize::MAX,
            min_packet_len: usize::MAX,
            end: bytes.start,
            ..Self::default()
        };
        while scan.end < bytes.end {
            let offset = scan.end;
            let (gap, found) = packets::find(input, offset..bytes.end, Some(first))?;
            let Some((at, header)) = found else {
                if bytes.end - offset < 4 && input.at(offset, 1)? == [0xff] {
                    scan.ending = Ending::Cut;
                } else if gap.junk > 0 || gap.has_zeros {
                    scan.ending = Ending::Junk;
                }
                break;
            };
            if !header.matches(first) {
                return Err(not_supported("an MP3 that changes its sample rate"));
            }
            if gap.junk > 0 || (gap.has_zeros && !gap.has_tag) {
                scan.first_gap.get_or_insert(offset);
            }
            if gap.junk > 0 && !gap.has_tag {
                scan.longest_junk = scan.longest_junk.max((at.saturating_sub(offset), offset));
            }
            let missing = (at + header.len as u64).saturating_sub(bytes.end);
            if missing > 0 {
                let present = input.at(at, (bytes.end - at) as usize)?;
                let is_last = vbr_header.packets == Some(scan.count + 1);
                if missing > MAX_UNFLUSHED && !lacks_only_padding(&header, present, is_last) {
                    scan.ending = Ending::Cut;
                    break;
                }
                scan.ending = Ending::Short(missing);
            }
            scan.add(at, &header);
        }
        let len = scan.end - bytes.start + first.len as u64;
        scan.matches_vbr_header =
            vbr_header.packets == Some(scan.count) || vbr_header.bytes == Some(len as i64);
        Ok(scan)
    }

    fn add(&mut self, offset: u64, header: &Header) {
        self.table.add(SeekPoint { frame: self.count * header.frames(), offset });
        self.count += 1;
        self.channels = self.channels.max(header.channels);
        self.min_data_len = self.min_data_len.min(header.len - header.side_info().end);
        self.min_packet_len = self.min_packet_len.min(header.len);
        self.end = offset + header.len as u64;
    }

    /// Refuses a file that lacks audio. `is_complete` says that its end is known to be the true one.
    pub(super) fn check(
        &self,
        vbr_header: &VbrHeader,
        is_complete: bool,
        warnings: &mut Vec<Error>,
    ) -> Result<()> {
        let (count, stated) = (self.count, vbr_header.packets);
        let (junk_len, junk_at) = self.longest_junk;
        let damage = match stated {
            Some(stated) => self.first_gap.filter(|_| count < stated),
            // Junk as long as a packet may once have been one.
            None => (junk_len >= self.min_packet_len as u64).then_some(junk_at),
        };
        if let Some(at) = damage {
            return Err(Error::invalid(format!("the MP3 data is damaged at byte {at}")));
        }
        if self.ending == Ending::Cut && !is_complete && stated.is_none_or(|stated| count < stated)
        {
            return Err(cut_short("it ends inside an MP3 frame"));
        }
        let own = i64::from(vbr_header.may_count_itself);
        if let Some(stated) = stated.filter(|stated| !(count..=count + own).contains(stated)) {
            // Tools that trim an MP3 cut between packets, which an accident hardly ever does.
            let is_deliberate =
                self.matches_vbr_header || (count > 0 && self.ending == Ending::Clean);
            if count < stated && !is_deliberate {
                return Err(cut_short(format_args!("it holds {count} of its {stated} MP3 frames")));
            }
            warnings.push(wrong_length(stated as u64, count as u64, "MP3 frames"));
        }
        if let Some(at) = self.first_gap {
            warnings.push(warning(format!("has junk between its MP3 frames, at byte {at}")));
        }
        match self.ending {
            Ending::Short(bytes) => {
                let hint = if bytes > MAX_UNFLUSHED { ", so it may be cut short" } else { "" };
                let cause = format!("lacks {bytes} of the bytes of its last MP3 frame{hint}");
                warnings.push(warning(cause));
            }
            Ending::Cut => warnings.push(warning("ends inside an MP3 frame, which is not played")),
            Ending::Clean | Ending::Junk => {}
        }
        Ok(())
    }
}

/// After its own data, a packet holds that of later ones, and the last holds filler.
fn lacks_only_padding(header: &Header, present: &[u8], is_last: bool) -> bool {
    let ends_in_filler = [0, 0x55, 0xaa, 0xff].iter().any(|&byte| present.ends_with(&[byte; 4]));
    header.holds_its_data(present) && (is_last || ends_in_filler)
}
