//! Loop points and speakers from Vorbis comments, which Ogg and FLAC files share.

use std::ops::Range;

use sutler_core::vfs::ByteReader;

/// Each short comment's name, in capitals and without `_` or `-`, and its value. A damaged list
/// gives what came before the damage, since tags never decide whether a file plays.
fn fields(list: &[u8]) -> impl Iterator<Item = (String, &str)> {
    let mut list = ByteReader::new(list);
    let _vendor = take_field(&mut list);
    let _count = list.u32();
    std::iter::from_fn(move || take_field(&mut list)).filter_map(|field| {
        // Longer fields are lyrics and pictures.
        let text = str::from_utf8(field).ok().filter(|text| text.len() < 64)?;
        let (name, value) = text.split_once('=')?;
        Some((name.to_ascii_uppercase().replace(['_', '-'], ""), value.trim()))
    })
}

/// The speakers of a FLAC file whose layout is not the usual one.
#[cfg(feature = "flac")]
pub(super) fn channel_mask(list: &[u8]) -> Option<u32> {
    let (_, value) = fields(list).find(|(name, _)| name == "WAVEFORMATEXTENSIBLECHANNELMASK")?;
    u32::from_str_radix(value.to_ascii_lowercase().strip_prefix("0x")?, 16).ok()
}

/// Reads `LOOPSTART` with `LOOPLENGTH` or `LOOPEND`.
pub(super) fn loop_points(list: &[u8], sample_rate: u32) -> Option<Range<u64>> {
    let (mut start, mut length, mut end) = (None, None, None);
    for (name, value) in fields(list) {
        let slot = match name.as_str() {
            "LOOPSTART" => &mut start,
            "LOOPLENGTH" => &mut length,
            "LOOPEND" => &mut end,
            _ => continue,
        };
        *slot = parse_position(value, sample_rate);
    }
    start.or(length).or(end)?;
    let start = start.unwrap_or(0);
    let by_length = length.filter(|&length| length > 0).map(|length| start.saturating_add(length));
    Some(start..by_length.or(end.filter(|&end| end > 0)).unwrap_or(u64::MAX))
}

fn take_field<'a>(list: &mut ByteReader<'a>) -> Option<&'a [u8]> {
    let len = list.u32().ok()?;
    list.take(len as usize).ok()
}

/// A count of frames, or a time such as `1:02.5`.
fn parse_position(text: &str, sample_rate: u32) -> Option<u64> {
    if !text.contains([':', '.']) {
        return text.parse().ok();
    }
    let add = |sum: f64, part: &str| Some(sum * 60.0 + part.parse::<f64>().ok()?);
    let seconds = text.split(':').try_fold(0.0, add)?;
    Some((seconds * f64::from(sample_rate)).round() as u64)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn points(fields: &[&str]) -> Option<Range<u64>> {
        let mut list = vec![0; 8];
        for field in fields {
            list.extend((field.len() as u32).to_le_bytes());
            list.extend(field.as_bytes());
        }
        loop_points(&list, 1000)
    }

    #[test]
    fn every_spelling_of_a_loop_is_understood() {
        assert_eq!(points(&["LOOPSTART=10", "LOOPLENGTH=5"]), Some(10..15));
        assert_eq!(points(&["LoopEnd= 30", "TITLE=x", "loop_start=10"]), Some(10..30));
        assert_eq!(points(&["LOOP_START=1:02.5"]), Some(62_500..u64::MAX));
        assert_eq!(points(&["LOOPSTART=7", "LOOPLENGTH=0"]), Some(7..u64::MAX));
        assert_eq!(points(&["LOOPSTART=soon", "TITLE=x"]), None);
    }
}
