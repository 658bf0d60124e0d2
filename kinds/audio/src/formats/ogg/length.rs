//! The length of one link, and whether any of it is missing.
//!
//! A page's *drift* is the frames that the packets have given by its end, less its granule position.

use std::ops::Range;

use sutler_core::{Error, Result};

use super::pages::{Packets, Page};
use crate::formats::seek_table::{SeekPoint, SeekTable};
use crate::formats::vorbis::Setup;
use crate::formats::{tags, warning};
use crate::track::input::Input;

/// Walks a link's audio, advancing `time`. Returns the part of it that plays, and a warning for
/// its worst defect.
pub(super) fn measure(
    input: &mut Input,
    packets: &mut Packets,
    setup: &Setup,
    time: &mut i64,
    table: &mut SeekTable,
) -> Result<(Range<i64>, Option<Error>)> {
    let origin = *time;
    let long_block = setup.long_block() as i64;
    let mut packet = Vec::new();
    let mut previous = None;
    // The drift at the first page that states a position, at the latest one that does not end the
    // stream, and at the last.
    let (mut first_drift, mut inner_drift, mut last_drift) = (None, 0, 0);
    let mut last_page = origin..origin;
    // A page out of sequence, and one that no granule position has yet shown to follow on.
    let (mut renumbered, mut unconfirmed) = (None, None);
    while let Some(position) = packets.next(input, &mut packet)? {
        if let Some(offset) = packets.out_of_sequence.take() {
            renumbered.get_or_insert(offset);
            // Before any audio, a gap only means a recording of a broadcast, or a tagger's new pages.
            unconfirmed = previous.and(Some(offset));
        }
        if let Some(block) = setup.block_of(&packet) {
            *time += previous.replace(block).map_or(0, |previous| (previous + block) as i64 / 4);
            if let Some(offset) = position.opens_page {
                table.add(SeekPoint { frame: *time, offset });
            }
        }
        if let Some(granule) = position.granule.filter(|&granule| granule > 0) {
            let (drift, is_final) = (*time - origin - granule, packets.page.ends_stream());
            let follows_on = drift == last_drift || (is_final && drift > last_drift);
            if let Some(offset) = unconfirmed.take().filter(|_| !follows_on) {
                return Err(page_missing(offset));
            }
            (last_drift, last_page) = (drift, last_page.end..*time);
            if !is_final {
                first_drift.get_or_insert(drift);
                inner_drift = drift;
            }
        }
    }
    if let Some(offset) = unconfirmed.or(packets.out_of_sequence) {
        return Err(page_missing(offset));
    }

    let is_marked = packets.page.ends_stream();
    // Games ship files whose encoder never marked the end. They stop exactly where a page does,
    // which a cut or damaged file almost never will.
    if !is_marked && (previous.is_none() || !only_tags_follow(input, packets.end)?) {
        let end = packets.end;
        return Err(Error::invalid(format!("the Ogg data is damaged or cut short at byte {end}")));
    }

    let start_drift = first_drift.unwrap_or(0);
    // Where positions jump on the way, the end is measured from the page before it.
    let has_jumped = inner_drift.abs_diff(start_drift) > long_block as u64;
    let padding = last_drift.saturating_sub(if has_jumped { inner_drift } else { start_drift });
    // Padding is confined to the last page; a granule position that claims more is wrong.
    let is_end_wrong = padding > last_page.end - last_page.start + long_block
        || (first_drift.is_some() && padding < -long_block);
    let padding = if is_marked && !is_end_wrong { padding.max(0) } else { 0 };
    // A negative drift is a stream recorded from its middle; a huge one is a muxer's mistake.
    let skipped = if start_drift <= 2 * long_block { start_drift.max(0) } else { 0 };
    let start = (origin + skipped).min(*time);

    let defect = if !is_marked {
        Some("does not mark the end of its Ogg stream, so it may be cut short".to_owned())
    } else if let Some(offset) = renumbered {
        Some(format!("has an Ogg page out of sequence at byte {offset}"))
    } else if let Some(offset) = packets.first_junk {
        Some(format!("has junk between its Ogg pages, at byte {offset}"))
    } else {
        (is_end_wrong || has_jumped)
            .then(|| "has Ogg granule positions that do not fit its audio".to_owned())
    };
    Ok((start..(*time - padding).max(start), defect.map(warning)))
}

/// Up to the end of the file, or the next link.
fn only_tags_follow(input: &mut Input, offset: u64) -> Result<bool> {
    let next = tags::skip(input, offset)?;
    Ok(next >= input.size() || Page::read(input, next, true)?.is_some())
}

fn page_missing(offset: u64) -> Error {
    Error::invalid(format!("an Ogg page is missing at byte {offset}"))
}
