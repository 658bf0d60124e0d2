//! Cuts content where its own bytes say, so that an insertion changes only the chunk that it is in.
//!
//! Each section of a cooked file is cut alone, so that a stream can fetch it without the others.

use std::io::{Read, Seek, SeekFrom};
use std::ops::Range;

use fastcdc::v2020::StreamCDC;
use sutler_vfs::install::StoredContent;

use crate::Result;

/// Other sizes would still work, but would share nothing with what is published and installed.
const SIZES: [usize; 3] = [16 << 10, 64 << 10, 256 << 10];

/// The chunks of one of a content's [sections](StoredContent::sections).
pub(crate) fn of_section(
    content: &StoredContent,
    section: Range<u64>,
) -> Result<impl Iterator<Item = Result<Vec<u8>>> + use<>> {
    let mut stream = content.open()?;
    stream.seek(SeekFrom::Start(section.start))?;
    Ok(cut(stream.take(section.end - section.start)))
}

fn cut(content: impl Read) -> impl Iterator<Item = Result<Vec<u8>>> {
    let chunks = StreamCDC::new(content, SIZES[0], SIZES[1], SIZES[2]);
    chunks.map(|chunk| Ok(chunk.map_err(std::io::Error::from)?.data))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_cuts_stay_where_published_releases_have_them() {
        let mut bytes = vec![0; 600_000];
        blake3::Hasher::new().finalize_xof().fill(&mut bytes);
        let sizes: Vec<_> = cut(&bytes[..]).map(|chunk| chunk.unwrap().len()).collect();
        assert_eq!(sizes, [32798, 100912, 40249, 68411, 152004, 75528, 61313, 68785]);
    }
}
