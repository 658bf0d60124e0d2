//! The chunks that have been streamed, as they came. They are checked whenever they are read, so
//! nothing is synced.
//!
//! They are appended to *segments*, so that a small chunk costs no file of its own. The segments that
//! were used longest ago make room. The writer's lock comes before the index's.

mod index;
mod open_chunks;
mod segment;
mod whole_files;

use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use sutler_vfs::parallel::lock;

use super::extent::Extent;
use crate::release::{Id, Piece};
use crate::{Error, ErrorKind, Result};
use index::{Index, Place};
pub(super) use open_chunks::OpenChunks;
use segment::{RECORD_LEN, Segments, Writer, stored_bytes};
pub(super) use whole_files::adopt_whole_files;

/// All that is in here is Sutler's to delete. The number is its format's version.
const FOLDER: &str = "sutler-stream-1";
/// A segment stays or goes as one, so it is a small share of the cache.
const MIN_SEGMENTS: u64 = 256;
const MAX_SEGMENT_BYTES: u64 = 8 << 20;

pub(super) struct Cache {
    segments: Segments,
    limit: u64,
    segment_bytes: u64,
    index: Mutex<Index>,
    writer: Mutex<Option<Writer>>,
}

/// Keeps an extent's chunks in the cache, and room for those that are yet to come.
pub(super) struct Pin {
    cache: Arc<Cache>,
    extent: Extent,
}

pub(super) fn prepare(folder: &Path) -> Result<PathBuf> {
    let own = std::path::absolute(folder.join(FOLDER))
        .and_then(|own| std::fs::create_dir_all(&own).map(|()| own));
    own.map_err(|cause| {
        Error::new(ErrorKind::Io, format!("cannot keep a cache there: {cause}"))
            .in_file(folder.display())
    })
}

impl Cache {
    pub(super) fn open(folder: PathBuf, limit: u64) -> Arc<Self> {
        let (segments, mut index) = (Segments::new(folder), Index::default());
        for found in segments.scan() {
            index.grow(found.name, found.bytes);
            for (check, offset) in found.chunks {
                index.insert(check, Place { segment: found.name, offset });
            }
        }
        let segment_bytes = (limit / MIN_SEGMENTS).min(MAX_SEGMENT_BYTES);
        let (index, writer) = (index.into(), Mutex::default());
        let cache = Self { segments, limit, segment_bytes, index, writer };
        cache.trim(None);
        cache.into()
    }

    /// What pins may hold. A chunk that comes also pins what is in the open segment already.
    fn room(&self) -> u64 {
        self.limit - self.segment_bytes
    }

    /// Refuses an extent that even an empty cache could not hold.
    pub(super) fn check_size(&self, extent: &Extent) -> Result<()> {
        let (len, room) = (extent.pieces().iter().map(stored_bytes).sum::<u64>(), self.room());
        if len > room {
            let cause = format!("it takes {len} bytes, and the stream's cache has room for {room}");
            return Err(Error::new(ErrorKind::TooLarge, cause));
        }
        Ok(())
    }

    /// Those of an extent's chunks that it lacks.
    pub(super) fn missing(&self, extent: &Extent) -> Vec<Piece> {
        let index = lock(&self.index);
        extent.pieces().iter().filter(|piece| !index.has(&piece.check)).copied().collect()
    }

    /// None unless it has all of the extent.
    pub(super) fn get(self: &Arc<Self>, extent: &Extent) -> Option<Pin> {
        let mut index = lock(&self.index);
        let has_all = extent.pieces().iter().all(|piece| index.has(&piece.check));
        has_all.then(|| self.pin(extent, &mut index))
    }

    /// None if what is in use leaves too little room. Nothing is deleted until bytes come, so a
    /// fetch that fails costs no file that works offline.
    pub(super) fn reserve(self: &Arc<Self>, extent: &Extent) -> Option<Pin> {
        let mut index = lock(&self.index);
        let pin = self.pin(extent, &mut index);
        let fits = index.held_bytes() <= self.room();
        drop(index);
        fits.then_some(pin)
    }

    fn pin(self: &Arc<Self>, extent: &Extent, index: &mut Index) -> Pin {
        for piece in extent.pieces() {
            index.pin(piece.check, stored_bytes(piece));
        }
        Pin { cache: self.clone(), extent: extent.clone() }
    }

    /// Gets an extent its room by copying the pinned chunks out of segments that hold others, and
    /// deleting those. Says whether it has room now. Nothing may be pinned or stored meanwhile.
    pub(super) fn compact_for(self: &Arc<Self>, extent: &Extent) -> bool {
        let _pin = self.pin(extent, &mut lock(&self.index));
        if lock(&self.index).pinned_bytes() > self.room() {
            return false;
        }
        while lock(&self.index).held_bytes() > self.room() {
            let segment = lock(&self.index).most_wasteful();
            if segment.is_none_or(|segment| self.evacuate(&segment).is_err()) {
                return false;
            }
        }
        true
    }

    /// Deletes a segment, once its pinned chunks are in another.
    fn evacuate(&self, segment: &Id) -> io::Result<()> {
        lock(&self.writer).take_if(|writer| writer.name() == *segment);
        let pinned: Vec<_> = lock(&self.index).pinned_in(segment).collect();
        let mut bytes = Vec::new();
        for (check, stored_bytes) in pinned {
            bytes.resize(stored_bytes as usize - RECORD_LEN, 0);
            if self.read(&check, &mut bytes)? {
                self.store(
                    &[Piece { check, len: bytes.len() as u32, ..Piece::default() }],
                    &bytes,
                )?;
            }
        }
        self.discard(segment);
        Ok(())
    }

    /// Reads a chunk's stored bytes, and says whether it had the right ones. A damaged copy is
    /// forgotten, so that it is fetched again. An error costs no chunk, as it may pass.
    fn read(&self, check: &Id, into: &mut [u8]) -> io::Result<bool> {
        // The chunk may be moved or fetched again while it is read.
        while let Some(place) = self.touch(check) {
            match self.segments.read(place, check, into) {
                Ok(true) => return Ok(true),
                Ok(false) => {
                    lock(&self.index).forget(check, place);
                    _ = self.segments.unlist(place);
                }
                Err(cause) if cause.kind() == io::ErrorKind::NotFound => {
                    self.discard(&place.segment)
                }
                Err(cause) => return Err(cause),
            }
        }
        Ok(false)
    }

    fn touch(&self, check: &Id) -> Option<Place> {
        lock(&self.index).touch(check)
    }

    /// Adds chunks, whose stored `bytes` lie end to end.
    pub(super) fn store(&self, pieces: &[Piece], bytes: &[u8]) -> io::Result<()> {
        let (mut open, len) = (lock(&self.writer), pieces.iter().map(stored_bytes).sum());
        let has_room = |writer: &Writer| {
            let bytes = lock(&self.index).bytes_of(&writer.name());
            bytes.is_some_and(|bytes| bytes + len <= self.segment_bytes)
        };
        let mut writer = open.take().filter(has_room).map_or_else(|| self.segments.create(), Ok)?;
        let (segment, mut offset) = (writer.name(), writer.end());
        lock(&self.index).grow(segment, len);
        self.trim(Some(segment));
        if let Err(cause) = writer.append(pieces, bytes) {
            // A full disk would otherwise get an empty segment for each try.
            if offset == 0 {
                self.discard(&segment);
            }
            return Err(cause);
        }
        let mut index = lock(&self.index);
        for piece in pieces {
            index.insert(piece.check, Place { segment, offset });
            offset += u64::from(piece.len);
        }
        *open = Some(writer);
        Ok(())
    }

    fn trim(&self, spared: Option<Id>) {
        let evicted = lock(&self.index).evict(self.limit, spared);
        for segment in evicted {
            self.segments.delete(&segment);
        }
    }

    fn discard(&self, segment: &Id) {
        lock(&self.index).remove(segment);
        self.segments.delete(segment);
    }
}

impl Pin {
    pub(super) fn extent(&self) -> &Extent {
        &self.extent
    }

    /// Reads a chunk's stored bytes, and says whether they are right. If not, the next read
    /// fetches it again.
    pub(super) fn read(&self, piece: &Piece, into: &mut [u8]) -> Result<bool> {
        self.cache.read(&piece.check, into).map_err(|cause| {
            Error::new(ErrorKind::Io, format!("cannot read the stream's cache: {cause}"))
        })
    }
}

impl Drop for Pin {
    fn drop(&mut self) {
        let mut index = lock(&self.cache.index);
        for piece in self.extent.pieces() {
            index.unpin(&piece.check);
        }
    }
}
