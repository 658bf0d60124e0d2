//! Cuts content where its own bytes say, so that an insertion changes only the chunk that it is in.
//!
//! Each part of a file is cut alone, so that a stream can fetch it without the others.

use std::io::{Read, Seek, SeekFrom};
use std::ops::Range;

use fastcdc::v2020::{MAXIMUM_MIN, StreamCDC};
use sutler_vfs::install::StoredContent;
use sutler_vfs::packing::{Part, Section};

use crate::Result;

/// Other sizes would still work, but would share nothing with what is published and installed.
const SIZES: [usize; 3] = [16 << 10, 64 << 10, 256 << 10];

/// What follows a section's last head is cut with it, if the head is so many times as long.
const MIN_HEAD_RATIO: u64 = 16;

pub(crate) fn has_heads(section: &Section) -> bool {
    section.parts.iter().any(|part| part.is_head)
}

/// The parts of a section that are cut alone.
pub(crate) fn parts(section: &Section) -> Vec<Part> {
    let (mut parts, len) = (section.parts.clone(), |part: &Part| part.range.end - part.range.start);
    // A model's links to its images follow its head, and would otherwise cost a round trip.
    if let [.., head, last] = &mut parts[..]
        && head.is_head
        && len(last) <= len(head) / MIN_HEAD_RATIO
    {
        head.range.end = last.range.end;
        parts.pop();
    }
    parts
}

/// The chunks of one of a content's [`parts`].
pub(crate) fn of_part(
    content: &StoredContent,
    part: Range<u64>,
) -> Result<impl Iterator<Item = Result<Vec<u8>>> + use<>> {
    let mut stream = content.open()?;
    stream.seek(SeekFrom::Start(part.start))?;
    Ok(cut(stream, part.end - part.start))
}

fn cut(content: impl Read, len: u64) -> impl Iterator<Item = Result<Vec<u8>>> {
    // It clears a buffer of the largest size, which would be most of the cost of a small file.
    let largest = (len.min(SIZES[2] as u64) as usize).next_multiple_of(2).max(MAXIMUM_MIN);
    let chunks = StreamCDC::new(content.take(len), SIZES[0], SIZES[1], largest);
    chunks.map(|chunk| Ok(chunk.map_err(std::io::Error::from)?.data))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_cuts_stay_where_published_releases_have_them() {
        let mut bytes = vec![0; 600_000];
        blake3::Hasher::new().finalize_xof().fill(&mut bytes);
        let sizes: Vec<_> = cut(&bytes[..], 600_000).map(|chunk| chunk.unwrap().len()).collect();
        assert_eq!(sizes, [32798, 100912, 40249, 68411, 152004, 75528, 61313, 68785]);

        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..20 {
            let short = &bytes[random.usize(..300_000)..][..random.usize(1..300_000)];
            let [fitted, usual] =
                [short.len() as u64, u64::MAX].map(|len| cut(short, len).flatten());
            assert!(fitted.eq(usual));
        }
    }
}
