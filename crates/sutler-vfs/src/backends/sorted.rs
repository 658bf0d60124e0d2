//! Lists a folder of files that are kept in order of their folded paths.

use std::collections::BTreeMap;
use std::ops::Bound;

use crate::{Entry, Path, Result};

/// What is directly in `folder`. `entry` gives that of a file, with its stored spelling.
pub(crate) fn list<T>(
    files: &BTreeMap<String, T>,
    folder: &Path,
    entry: impl Fn(&T) -> Entry,
) -> Result<Vec<Entry>> {
    let prefix = if folder.is_root() { String::new() } else { format!("{}/", folder.folded()) };
    let depth = prefix.matches('/').count();
    let mut entries = Vec::new();
    let mut from = Bound::Included(prefix.clone());
    while let Some((folded, file)) = files.range((from, Bound::Unbounded)).next()
        && folded.starts_with(&prefix)
    {
        let file = entry(file);
        if let Some((end, _)) = file.path().as_str().match_indices('/').nth(depth) {
            let inner = Path::new(&file.path().as_str()[..end])?;
            // '0' follows '/', so this skips all that the inner folder holds.
            from = Bound::Included(format!("{}0", inner.folded()));
            entries.push(Entry::folder(inner));
        } else {
            from = Bound::Excluded(folded.clone());
            entries.push(file);
        }
    }
    Ok(entries)
}
