//! Takes over the cache of Sutler 0.1.0, so that a game still starts offline after an upgrade.
//!
//! That kept each file's chunks end to end, named by the id of their checks. With a list, such a
//! file is a segment. One that gets no list counts as a segment with no chunks until it is evicted.

use std::collections::HashSet;
use std::fs;
use std::path::Path;

use super::segment::list_of;
use crate::release::{Piece, id};

/// `files` gives the chunks of each file of the release.
pub(in crate::remote) fn adopt_whole_files<'a>(
    folder: &Path,
    files: impl Iterator<Item = &'a [Piece]>,
) {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    let paths: HashSet<_> = entries.map(|entry| entry.path()).collect();
    for draft in paths.iter().filter(|path| is_draft(path)) {
        _ = fs::remove_file(draft);
    }
    let lacks_list = |path: &Path| !paths.contains(&path.with_extension("list"));
    let is_segment = |path: &Path| path.file_name().is_some_and(|name| name.len() == 32);
    if !paths.iter().any(|path| is_segment(path) && lacks_list(path)) {
        return;
    }
    for pieces in files {
        let checks: Vec<_> = pieces.iter().map(|piece| piece.check).collect();
        let path = folder.join(hex::encode(id(checks.as_flattened())));
        if paths.contains(&path) && lacks_list(&path) {
            _ = fs::write(path.with_extension("list"), list_of(pieces));
        }
    }
}

/// Whether it was a download in progress. A catalogue that is being saved has another stem.
fn is_draft(path: &Path) -> bool {
    let stem = path.file_name().and_then(|name| name.to_str()?.strip_suffix(".sutler-part"));
    stem.is_some_and(|stem| u64::from_str_radix(stem, 16).is_ok())
}
