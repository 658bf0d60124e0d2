//! Fetches pieces, with one request for those that lie together. Each is checked as it arrives.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::{Arc, Mutex};

use sutler_vfs::parallel::{self, lock};

use crate::client::{CONNECTIONS, Client, Download};
use crate::host::{Fault, Try};
use crate::release::{Id, Piece, id};
use crate::{Error, ErrorKind, Result};

/// A request and its reply cost about a kilobyte and a round trip, so a gap this long is read past.
pub(crate) const MAX_GAP: u64 = 8 << 10;

/// Pieces of one object, in order. It is read only as far as has been asked for.
pub(crate) struct Span {
    pieces: Vec<Piece>,
    state: Mutex<State>,
}

/// Reads some pieces of one object in their order, from one reply for as long as that lasts.
pub(crate) struct SpanReader {
    /// Of the last piece.
    end: u64,
    download: Option<Download>,
    waits_out_damage: bool,
}

struct State {
    reader: SpanReader,
    /// The pieces that have been read.
    done: Vec<Arc<Vec<u8>>>,
    /// Once the host is known to lack the object, the other pieces do not each wait to hear that.
    missing: Option<Error>,
}

/// A piece's span, and its index in that.
#[derive(Clone)]
pub(crate) struct PieceRef(pub(crate) Arc<Span>, usize);

/// The spans that hold some pieces.
#[derive(Default)]
pub(crate) struct Spans {
    pub(crate) all: Vec<Arc<Span>>,
    pub(crate) by_check: HashMap<Id, PieceRef>,
    /// What fetching them will download.
    pub(crate) bytes: u64,
}

impl Spans {
    pub(crate) fn of<'a>(pieces: impl IntoIterator<Item = &'a Piece>, client: &Client) -> Self {
        let mut pieces: Vec<Piece> = pieces.into_iter().copied().collect();
        pieces.sort_unstable_by_key(|piece| piece.check);
        pieces.dedup_by_key(|piece| piece.check);
        pieces.sort_unstable_by_key(|piece| (piece.object, piece.offset));
        let (mut spans, has_ranges) = (Self::default(), client.has_ranges());
        let lie_together = |a: &Piece, b: &Piece| {
            let gap = u64::from(b.offset).checked_sub(a.end());
            a.object == b.object && gap.is_some_and(|gap| gap <= MAX_GAP || !has_ranges)
        };
        for pieces in pieces.chunk_by(lie_together) {
            let reader = SpanReader::new(pieces);
            spans.bytes += reader.end - if has_ranges { pieces[0].offset.into() } else { 0 };
            let state = State { reader, done: Vec::new(), missing: None }.into();
            let span = Arc::new(Span { pieces: pieces.to_vec(), state });
            for (index, piece) in pieces.iter().enumerate() {
                spans.by_check.insert(piece.check, PieceRef(span.clone(), index));
            }
            spans.all.push(span);
        }
        spans
    }
}

/// The stored bytes of each piece.
pub(crate) fn fetch(pieces: &[Piece], client: &Client) -> Result<Vec<Arc<Vec<u8>>>> {
    let spans = Spans::of(pieces, client);
    parallel::try_map(CONNECTIONS, spans.all, |span| span.piece(span.pieces.len() - 1, client))?;
    pieces.iter().map(|piece| spans.by_check[&piece.check].bytes(client)).collect()
}

/// A missing object is a transient fault: a CDN can remember a miss, and a folder that is being
/// copied to a server can have its manifest there first.
pub(crate) fn open_object(
    key: &str,
    range: Range<u64>,
    is_fresh: bool,
    client: &Client,
) -> Try<Download> {
    let refusal = match client.open(key, Some(range), is_fresh) {
        Ok(Some(download)) => return Ok(download),
        Ok(None) => "",
        Err(fault) if fault.error.kind() == ErrorKind::NotFound => ", or forbids it (403)",
        Err(fault) => return Err(fault),
    };
    let cause = format!(
        "the host lacks this part of the release{refusal}; it may not have been copied there yet, \
        or have been collected"
    );
    Err(Fault { may_be_cached: true, ..Fault::transient(ErrorKind::NotFound, cause) })
}

fn is_damage(fault: &Fault) -> bool {
    fault.error.kind() == ErrorKind::Untrusted
}

impl PieceRef {
    /// As they are stored.
    pub(crate) fn bytes(&self, client: &Client) -> Result<Arc<Vec<u8>>> {
        self.0.piece(self.1, client)
    }
}

impl Span {
    fn piece(&self, index: usize, client: &Client) -> Result<Arc<Vec<u8>>> {
        loop {
            // Let go between pieces, so that whoever wants an earlier one need not wait for these.
            let State { reader, done, missing } = &mut *lock(&self.state);
            if let Some(bytes) = done.get(index) {
                return Ok(bytes.clone());
            }
            if let Some(error) = missing {
                return Err(error.clone());
            }
            let mut bytes = Vec::new();
            let outcome = reader.append(&self.pieces[done.len()], &mut bytes, client);
            *missing = outcome.clone().err().filter(|it| it.kind() == ErrorKind::NotFound);
            outcome?;
            done.push(bytes.into());
        }
    }
}

impl SpanReader {
    pub(crate) fn new(pieces: &[Piece]) -> Self {
        Self { end: pieces.last().map_or(0, Piece::end), download: None, waits_out_damage: true }
    }

    /// A piece that fails its hash gets only one more try, with no pause.
    pub(crate) fn impatient_with_damage(self) -> Self {
        Self { waits_out_damage: false, ..self }
    }

    /// Adds the next piece's stored bytes to `bytes`, or nothing if that fails.
    pub(crate) fn append(
        &mut self,
        piece: &Piece,
        bytes: &mut Vec<u8>,
        client: &Client,
    ) -> Result<()> {
        let (key, start) = (client.format.object_key(&piece.object), bytes.len());
        let mut doubts_caches = false;
        let outcome = client.retry(&key, || {
            bytes.resize(start + piece.checked_len()?, 0);
            let into = &mut bytes[start..];
            let mut outcome = self.read(piece, into, &key, doubts_caches, client);
            if !self.waits_out_damage && outcome.as_ref().is_err_and(is_damage) {
                let last_if_damage = |it| if is_damage(&it) { it.error.into() } else { it };
                outcome = self.read(piece, into, &key, true, client).map_err(last_if_damage);
            }
            let kind = outcome.as_ref().err().map(|fault| fault.error.kind());
            doubts_caches |= matches!(kind, Some(ErrorKind::NotFound | ErrorKind::Untrusted));
            outcome
        });
        let mut open = outcome.inspect_err(|_| bytes.truncate(start))?;
        if piece.end() < self.end {
            self.download = Some(open);
        } else if client.has_ranges() && client.host.is_remote() {
            // Meeting the end hands the connection back for the next request.
            _ = open.read(&mut [0], client);
        }
        Ok(())
    }

    fn read(
        &mut self,
        piece: &Piece,
        into: &mut [u8],
        key: &str,
        is_fresh: bool,
        client: &Client,
    ) -> Try<Download> {
        let start = u64::from(piece.offset);
        let mut download = match self.download.take() {
            Some(open) => open,
            None => open_object(key, start..self.end, is_fresh, client)?,
        };
        let filled = download.skip_to(start, client).and_then(|()| download.fill(into, client));
        let is_right = filled.is_ok() && id(into) == piece.check;
        if !is_right && download.is_web_page() {
            let cause = "the host answered with a web page, and not with the release";
            return Err(Fault::network(cause));
        }
        filled?;
        if !is_right {
            // A cache on the way may have a bad copy, which the next try asks it to check.
            let cause = "it is not what was published: it fails its hash";
            return Err(Fault::transient(ErrorKind::Untrusted, cause));
        }
        Ok(download)
    }
}
