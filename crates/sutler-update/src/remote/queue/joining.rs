//! Chooses the chunks that share one request.

use super::wants::{WantId, Wants};
use crate::release::Piece;
use crate::span::MAX_GAP;

/// Other wants join a request until it is this long. More would leave connections without work.
const JOIN_BYTES: u64 = 1 << 20;
/// The gaps in a request are at most one byte for so many that are wanted.
const BYTES_PER_GAP_BYTE: u64 = 8;

/// A request that is being put together.
struct Request<'a> {
    wants: &'a mut Wants,
    /// The want that it is made for.
    id: WantId,
    has_ranges: bool,
    wanted_bytes: u64,
    gap_bytes: u64,
}

/// Takes the chunk `first` of a want, and the wanted chunks around it. They come in their object's order.
pub(super) fn take(wants: &mut Wants, id: WantId, first: Piece, has_ranges: bool) -> Vec<Piece> {
    wants.take(&first);
    let wanted_bytes = first.len.into();
    let mut request = Request { wants, id, has_ranges, wanted_bytes, gap_bytes: 0 };
    let (mut later, mut earlier, mut last, mut front) = (vec![first], Vec::new(), first, first);
    // Each side's bytes can pay for a gap on the other.
    loop {
        if let Some(next) = request.wants.after(&last)
            && request.join(&next, gap(&last, &next), true)
        {
            later.push(next);
            last = next;
        } else if let Some(next) = request.wants.before(&front)
            && request.join(&next, gap(&next, &front), false)
        {
            earlier.push(next);
            front = next;
        } else {
            return earlier.into_iter().rev().chain(later).collect();
        }
    }
}

/// None if they overlap, as only those of a malformed release do.
fn gap(earlier: &Piece, later: &Piece) -> Option<u64> {
    u64::from(later.offset).checked_sub(earlier.end())
}

impl Request<'_> {
    /// Takes a chunk if it is worth adding, and says whether it was.
    fn join(&mut self, piece: &Piece, gap: Option<u64>, is_later: bool) -> bool {
        let (Some(gap), Some((owner, want))) = (gap, self.wants.owner(piece)) else { return false };
        let wanted_bytes = self.wanted_bytes + u64::from(piece.len);
        // One of a lower priority can come along, if it is next in the same reply.
        let is_due = want.priority >= self.wants.get(self.id).priority || (is_later && gap == 0);
        let has_room = self.wanted_bytes < JOIN_BYTES || self.wants.is_wanted_by(piece, self.id);
        let is_near = self.gap_bytes + gap <= wanted_bytes / BYTES_PER_GAP_BYTE
            || gap <= if want.extent.is_exact { 0 } else { MAX_GAP };
        // A host without ranges sends what lies before a chunk anyway.
        if !(is_due && (has_room && is_near || !self.has_ranges) && self.wants.admit(owner)) {
            return false;
        }
        self.wants.take(piece);
        (self.wanted_bytes, self.gap_bytes) = (wanted_bytes, self.gap_bytes + gap);
        true
    }
}
