//! What a stream fetches and caches as one: a file, or the sections of a cooked file that are read.

use std::ops::Range;

use crate::release::{Id, Piece, id};

/// Chunks that follow each other in a file's content.
pub(super) struct Extent {
    pub(super) pieces: Vec<Piece>,
    /// Stands for the bytes of its pieces, end to end, which is what the cache keeps.
    pub(super) name: Id,
}

impl Extent {
    pub(super) fn new(pieces: Vec<Piece>) -> Self {
        let checks: Vec<_> = pieces.iter().map(|piece| piece.check).collect();
        Self { pieces, name: id(checks.as_flattened()) }
    }

    /// The size of its content.
    pub(super) fn size(&self) -> u64 {
        self.pieces.iter().map(|piece| u64::from(piece.size)).sum()
    }

    pub(super) fn stored_len(&self) -> u64 {
        self.pieces.iter().map(|piece| u64::from(piece.len)).sum()
    }

    /// The chunks that hold a range of its content, and where in that the first of them starts.
    pub(super) fn covering(&self, range: Range<u64>) -> (Self, u64) {
        let (mut pieces, mut first, mut start) = (Vec::new(), None, 0);
        for piece in &self.pieces {
            let end = start + u64::from(piece.size);
            if start.max(range.start) < end.min(range.end) {
                first.get_or_insert(start);
                pieces.push(*piece);
            }
            start = end;
        }
        (Self::new(pieces), first.unwrap_or(range.start))
    }
}
