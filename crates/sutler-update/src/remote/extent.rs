//! A file's chunks, and those of them that one read needs.

use std::ops::Range;
use std::sync::Arc;

use crate::release::{Hash, Piece};

/// The chunks of a file, in order.
pub(super) struct Content {
    hash: Hash,
    pieces: Vec<Piece>,
    /// Where each starts, and then where the last ends.
    starts: Vec<u64>,
}

/// Chunks that follow each other in a file's content.
#[derive(Clone)]
pub(super) struct Extent {
    content: Arc<Content>,
    chunks: Range<usize>,
    /// Whether its reader has picked these bytes out of a file, to download no others.
    pub(super) is_exact: bool,
}

/// Equal for the extents of equal reads.
pub(super) type ExtentName = (Hash, Range<usize>);

impl Content {
    pub(super) fn new(hash: Hash, pieces: Vec<Piece>) -> Self {
        let mut starts = vec![0];
        for piece in &pieces {
            starts.push(starts[starts.len() - 1] + u64::from(piece.size));
        }
        Self { hash, pieces, starts }
    }

    pub(super) fn pieces(&self) -> &[Piece] {
        &self.pieces
    }

    pub(super) fn size(&self) -> u64 {
        self.starts[self.pieces.len()]
    }

    fn index_at(&self, position: u64) -> usize {
        self.starts.partition_point(|&start| start <= position) - 1
    }

    /// The chunks that hold a range, which lies within the content.
    pub(super) fn covering(self: &Arc<Self>, range: &Range<u64>, is_exact: bool) -> Extent {
        let end = self.starts.partition_point(|&start| start < range.end);
        let chunks = if range.is_empty() { 0..0 } else { self.index_at(range.start)..end };
        Extent { content: self.clone(), chunks, is_exact }
    }
}

impl Extent {
    pub(super) fn name(&self) -> ExtentName {
        (self.content.hash, self.chunks.clone())
    }

    pub(super) fn pieces(&self) -> &[Piece] {
        &self.content.pieces[self.chunks.clone()]
    }

    pub(super) fn stored_len(&self) -> u64 {
        self.pieces().iter().map(|piece| u64::from(piece.len)).sum()
    }

    /// Each chunk, after where it starts in the content.
    pub(super) fn chunks(&self) -> impl Iterator<Item = (u64, &Piece)> {
        self.content.starts[self.chunks.clone()].iter().copied().zip(self.pieces())
    }

    /// The one of its [chunks](Self::chunks) that has this byte of the content.
    pub(super) fn chunk_at(&self, position: u64) -> (u64, &Piece) {
        let index = self.content.index_at(position);
        (self.content.starts[index], &self.content.pieces[index])
    }
}
