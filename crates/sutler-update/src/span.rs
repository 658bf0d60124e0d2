//! Fetches pieces, with one request for those that lie together. Each is checked as it arrives.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use crate::host::{Fault, Try};
use crate::link::{Download, Link};
use crate::release::{Id, Piece, id, object_key};
use crate::threads::{self, CONNECTIONS, lock};
use crate::{Error, ErrorKind, Result};

type SharedBytes = Arc<Vec<u8>>;

/// A request and its reply cost about a kilobyte and a round trip, so a gap this long is read past.
const LONGEST_GAP: u64 = 8 << 10;

/// Pieces of one object, in order. It is read only as far as has been asked for.
pub(crate) struct Span {
    pieces: Vec<Piece>,
    state: Mutex<(Option<Download>, Vec<SharedBytes>)>,
}

/// A piece's span, and its place in that.
#[derive(Clone)]
pub(crate) struct Seat(pub(crate) Arc<Span>, usize);

/// The spans that hold some pieces.
#[derive(Default)]
pub(crate) struct Spans {
    pub(crate) all: Vec<Arc<Span>>,
    pub(crate) seats: HashMap<Id, Seat>,
    /// What fetching them will download.
    pub(crate) bytes: u64,
}

impl Spans {
    pub(crate) fn of(mut pieces: Vec<Piece>, link: &Link) -> Self {
        pieces.sort_unstable_by_key(|piece| piece.check);
        pieces.dedup_by_key(|piece| piece.check);
        pieces.sort_unstable_by_key(|piece| (piece.object, piece.offset));
        let (mut spans, has_ranges) = (Self::default(), link.has_ranges());
        let lie_together = |a: &Piece, b: &Piece| {
            let gap = u64::from(b.offset).checked_sub(a.end());
            a.object == b.object && gap.is_some_and(|gap| gap <= LONGEST_GAP || !has_ranges)
        };
        for pieces in pieces.chunk_by(lie_together) {
            let span = Arc::new(Span { pieces: pieces.to_vec(), state: Mutex::default() });
            spans.bytes += span.end() - if has_ranges { pieces[0].offset.into() } else { 0 };
            let seat = |(place, piece): (usize, &Piece)| (piece.check, Seat(span.clone(), place));
            spans.seats.extend(pieces.iter().enumerate().map(seat));
            spans.all.push(span);
        }
        spans
    }
}

/// The stored bytes of each piece.
pub(crate) fn fetch(pieces: &[Piece], link: &Link) -> Result<Vec<Arc<Vec<u8>>>> {
    let spans = Spans::of(pieces.to_vec(), link);
    threads::map(CONNECTIONS, spans.all, |span| span.piece(span.pieces.len() - 1, link))?;
    pieces.iter().map(|piece| spans.seats[&piece.check].bytes(link)).collect()
}

impl Seat {
    /// As they are stored.
    pub(crate) fn bytes(&self, link: &Link) -> Result<Arc<Vec<u8>>> {
        self.0.piece(self.1, link)
    }
}

impl Span {
    fn end(&self) -> u64 {
        self.pieces.last().map_or(0, Piece::end)
    }

    fn piece(&self, place: usize, link: &Link) -> Result<Arc<Vec<u8>>> {
        loop {
            // Let go between pieces, so that whoever wants an earlier one need not wait for these.
            let (download, done) = &mut *lock(&self.state);
            if let Some(bytes) = done.get(place) {
                return Ok(bytes.clone());
            }
            let piece = &self.pieces[done.len()];
            let key = object_key(&piece.object);
            let mut doubts_caches = false;
            let (bytes, mut open) = link.retry(&key, || {
                self.read(piece, download.take(), &key, doubts_caches, link).inspect_err(|fault| {
                    doubts_caches |=
                        matches!(fault.error.kind(), ErrorKind::NotFound | ErrorKind::Untrusted);
                })
            })?;
            if piece.end() < self.end() {
                *download = Some(open);
            } else if link.has_ranges() && link.host.is_remote() {
                // Meeting the end hands the connection back for the next request.
                _ = open.read(&mut [0], link);
            }
            done.push(bytes.into());
        }
    }

    fn read(
        &self,
        piece: &Piece,
        open: Option<Download>,
        key: &str,
        is_fresh: bool,
        link: &Link,
    ) -> Try<(Vec<u8>, Download)> {
        let start = u64::from(piece.offset);
        let missing = || {
            let cause = "the host lacks this part of the release; it may have been collected";
            // A CDN can remember a miss for a while.
            Fault::passing(Error::new(ErrorKind::NotFound, cause))
        };
        let mut download = match open {
            Some(open) => open,
            None => link.open(key, Some(start..self.end()), is_fresh)?.ok_or_else(missing)?,
        };
        let mut bytes = vec![0; piece.checked_len()?];
        let filled = download.skip_to(start, link).and_then(|()| download.fill(&mut bytes, link));
        let is_right = filled.is_ok() && id(&bytes) == piece.check;
        if !is_right && download.is_web_page() {
            let cause = "the host answered with a web page, and not with the release";
            return Err(Fault::passing(Error::new(ErrorKind::Network, cause)));
        }
        filled?;
        if !is_right {
            // A cache on the way may have a bad copy, which the next try asks it to check.
            let cause = "it is not what was published: it fails its hash";
            return Err(Fault::passing(Error::new(ErrorKind::Untrusted, cause)));
        }
        Ok((bytes, download))
    }
}
