//! Walks an MP3's packets, and tells a cut or damaged file from one whose framing is a little off.

use std::ops::Range;

use sutler_core::{Error, Result};

use super::packets::{self, Header, UNFLUSHED};
use super::summary::Summary;
use crate::error::{cut_short, finding, invalid, unsupported, wrong_length};
use crate::formats::seek_table::{Point, SeekTable};
use crate::input::Input;

pub(super) struct Survey {
    /// In packet time: frames as the packets give them, before any trimming.
    pub(super) table: SeekTable,
    pub(super) count: i64,
    pub(super) channels: u16,
    /// The least room for main data that any packet has.
    pub(super) least_data: usize,
    /// Whether the summary's count of packets or of bytes shows that it was written for just these.
    pub(super) is_as_encoded: bool,
    /// Where the last packet ends, or would if it were whole.
    end: u64,
    ending: Ending,
    /// Where something other than a tag first lies between two packets.
    first_gap: Option<u64>,
    /// The length and the place of the longest junk between two packets and beside no tag.
    longest_junk: (u64, u64),
    shortest_packet: usize,
}

#[derive(Clone, Copy, PartialEq)]
enum Ending {
    /// Only tags follow the last packet.
    Clean,
    /// Junk or zeros follow it.
    Junk,
    /// It lacks this many bytes, and plays all the same.
    Short(u64),
    /// It lacks some of its audio, and is not counted.
    Cut,
}

impl Survey {
    pub(super) fn of(
        input: &mut Input,
        bytes: Range<u64>,
        first: &Header,
        summary: &Summary,
    ) -> Result<Self> {
        let mut survey = Self {
            table: SeekTable::new(),
            count: 0,
            channels: 1,
            least_data: usize::MAX,
            is_as_encoded: false,
            end: bytes.start,
            ending: Ending::Clean,
            first_gap: None,
            longest_junk: (0, 0),
            shortest_packet: usize::MAX,
        };
        while survey.end < bytes.end {
            let offset = survey.end;
            let (gap, found) = packets::find(input, offset..bytes.end, Some(first))?;
            let Some((at, header)) = found else {
                if bytes.end - offset < 4 && input.at(offset, 1)? == [0xff] {
                    survey.ending = Ending::Cut;
                } else if gap.junk > 0 || gap.has_zeros {
                    survey.ending = Ending::Junk;
                }
                break;
            };
            if !header.matches(first) {
                return Err(unsupported("an MP3 that changes its sample rate"));
            }
            if gap.junk > 0 || (gap.has_zeros && !gap.has_tag) {
                survey.first_gap.get_or_insert(offset);
            }
            if gap.junk > 0 && !gap.has_tag {
                survey.longest_junk = survey.longest_junk.max((at.saturating_sub(offset), offset));
            }
            let lacking = (at + header.len as u64).saturating_sub(bytes.end);
            if lacking > 0 {
                let present = input.at(at, (bytes.end - at) as usize)?;
                let is_last = summary.packets == Some(survey.count + 1);
                if lacking > UNFLUSHED && !lacks_only_padding(&header, present, is_last) {
                    survey.ending = Ending::Cut;
                    break;
                }
                survey.ending = Ending::Short(lacking);
            }
            survey.add(at, &header);
        }
        let len = survey.end - bytes.start + first.len as u64;
        survey.is_as_encoded =
            summary.packets == Some(survey.count) || summary.bytes == Some(len as i64);
        Ok(survey)
    }

    fn add(&mut self, offset: u64, header: &Header) {
        self.table.offer(Point { frame: self.count * header.frames(), offset });
        self.count += 1;
        self.channels = self.channels.max(header.channels);
        self.least_data = self.least_data.min(header.len - header.side_info().end);
        self.shortest_packet = self.shortest_packet.min(header.len);
        self.end = offset + header.len as u64;
    }

    /// Refuses a file that lacks audio. `is_whole` says that its end is known to be the true one.
    pub(super) fn check(
        &self,
        summary: &Summary,
        is_whole: bool,
        findings: &mut Vec<Error>,
    ) -> Result<()> {
        let (count, stated) = (self.count, summary.packets);
        let (junk_len, junk_at) = self.longest_junk;
        let damage = match stated {
            Some(stated) => self.first_gap.filter(|_| count < stated),
            // Junk as long as a packet may once have been one.
            None => (junk_len >= self.shortest_packet as u64).then_some(junk_at),
        };
        if let Some(at) = damage {
            return Err(invalid(format!("the MP3 data is damaged at byte {at}")));
        }
        if self.ending == Ending::Cut && !is_whole && stated.is_none_or(|stated| count < stated) {
            return Err(cut_short("it ends inside an MP3 frame"));
        }
        let own = i64::from(summary.may_count_itself);
        if let Some(stated) = stated.filter(|stated| !(count..=count + own).contains(stated)) {
            // Tools that trim an MP3 cut between packets, which an accident hardly ever does.
            let is_deliberate = self.is_as_encoded || (count > 0 && self.ending == Ending::Clean);
            if count < stated && !is_deliberate {
                return Err(cut_short(format_args!("it holds {count} of its {stated} MP3 frames")));
            }
            findings.push(wrong_length(stated as u64, count as u64, "MP3 frames"));
        }
        if let Some(at) = self.first_gap {
            findings.push(finding(format!("has junk between its MP3 frames, at byte {at}")));
        }
        match self.ending {
            Ending::Short(bytes) => {
                let doubt = if bytes > UNFLUSHED { ", so it may be cut short" } else { "" };
                let cause = format!("lacks {bytes} of the bytes of its last MP3 frame{doubt}");
                findings.push(finding(cause));
            }
            Ending::Cut => findings.push(finding("ends inside an MP3 frame, which is not played")),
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
