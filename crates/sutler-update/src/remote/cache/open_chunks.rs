//! Keeps an open file's segments open, as it cannot fetch what another process evicts.

use std::fs::File;
use std::sync::Arc;

use sutler_vfs::hash::HashMap;

use super::Pin;
use super::index::Place;
use super::segment::read_chunk;
use crate::Result;
use crate::release::{Id, Piece};
use crate::remote::extent::Extent;

/// A process may have few files open. Any more segments are opened as they are read.
const MAX_FILES: usize = 16;

/// The chunks of a pinned extent.
pub(in crate::remote) struct OpenChunks {
    pin: Arc<Pin>,
    /// By segment.
    files: HashMap<Id, File>,
    /// Where the chunks lie in those, whatever the index says later.
    places: HashMap<Id, Place>,
}

impl OpenChunks {
    /// None if a segment has gone, which the cache then knows.
    pub(in crate::remote) fn new(pin: Arc<Pin>) -> Option<Self> {
        let (cache, mut files, mut places) = (&pin.cache, HashMap::default(), HashMap::default());
        for piece in pin.extent.pieces() {
            let Some(place) = cache.touch(&piece.check) else { continue };
            if files.len() < MAX_FILES && !files.contains_key(&place.segment) {
                match cache.segments.open(&place.segment) {
                    Ok(file) => _ = files.insert(place.segment, file),
                    Err(cause) if cause.kind() == std::io::ErrorKind::NotFound => {
                        cache.discard(&place.segment);
                    }
                    // Reading it reports that, if it lasts.
                    Err(_) => {}
                }
            }
            places.insert(piece.check, place);
        }
        let has_all = cache.missing(&pin.extent).is_empty();
        has_all.then_some(Self { pin, files, places })
    }

    pub(in crate::remote) fn extent(&self) -> &Extent {
        &self.pin.extent
    }

    /// As [`Pin::read`].
    pub(in crate::remote) fn read(&mut self, piece: &Piece, into: &mut [u8]) -> Result<bool> {
        if let Some(place) = self.places.get(&piece.check)
            && let Some(file) = self.files.get_mut(&place.segment)
            && read_chunk(file, place.offset, &piece.check, into)
        {
            return Ok(true);
        }
        self.pin.read(piece, into)
    }
}
