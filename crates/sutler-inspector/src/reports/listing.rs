//! Searching a long list, and taking one page of it.

use std::cmp::Ordering;

use sutler::vfs::{Glob, Path};

use crate::reply::HttpError;

const DEFAULT_PAGE_ROWS: usize = 100;
const MAX_PAGE_ROWS: usize = 10_000;
const MAX_WORDS: usize = 16;

/// Words and globs, all of which must match.
pub(super) struct Search(Vec<Word>);

enum Word {
    Text(String),
    Glob(Glob),
}

impl Word {
    fn new(text: &str) -> Self {
        // A glob that is half typed is text until it is whole.
        let glob = Glob::new(text).ok().filter(|_| text.contains(['*', '?']));
        glob.map_or_else(|| Self::Text(Path::fold(&text.replace('\\', "/")).into()), Self::Glob)
    }
}

impl Search {
    pub(super) fn new(text: &str) -> Result<Self, HttpError> {
        let words: Vec<_> = text.split_whitespace().take(MAX_WORDS + 1).map(Word::new).collect();
        if words.len() > MAX_WORDS {
            return Err(HttpError::new(400, format!("a search has at most {MAX_WORDS} words")));
        }
        Ok(Self(words))
    }

    /// A word is looked for in an asset's folded descriptor, and a glob is tried on its file.
    pub(super) fn finds(&self, folded: &str, file: impl Fn() -> Option<Path>) -> bool {
        self.0.iter().all(|word| match word {
            Word::Text(text) => folded.contains(text),
            Word::Glob(glob) => file().is_some_and(|file| glob.matches(&file)),
        })
    }
}

/// The rows that come from `offset` on in this order.
pub(super) fn page<T>(
    mut rows: Vec<T>,
    offset: usize,
    limit: Option<usize>,
    order: impl Fn(&T, &T) -> Ordering,
) -> Vec<T> {
    let end = offset.saturating_add(limit.unwrap_or(DEFAULT_PAGE_ROWS).min(MAX_PAGE_ROWS));
    if end < rows.len() {
        rows.select_nth_unstable_by(end, &order);
        rows.truncate(end);
    }
    rows.sort_unstable_by(order);
    rows.split_off(offset.min(rows.len()))
}
