//! The cache's files. A segment is one file of chunks end to end, and one that lists them.
//!
//! Only the process that made a segment appends to it. What a kill leaves is a shorter segment.

use std::collections::VecDeque;
use std::fs::{self, File};
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::ops::Range;
use std::path::PathBuf;
use std::sync::Mutex;
use std::time::SystemTime;

use sutler_vfs::parallel::lock;

use super::index::Place;
use crate::release::{Id, Piece, id};

/// Of a chunk's record in the list: its check, and its length in 4 bytes.
pub(super) const RECORD_LEN: usize = 20;
const MAX_IDLE_FILES: usize = 8;

/// The segments of one folder.
pub(super) struct Segments {
    folder: PathBuf,
    /// Open for reading, the last used in front. A reader takes its file out.
    idle: Mutex<VecDeque<(Id, File)>>,
}

/// A segment that was there already.
pub(super) struct Found {
    pub(super) name: Id,
    /// Of both its files.
    pub(super) bytes: u64,
    /// Each one's check and offset.
    pub(super) chunks: Vec<(Id, u64)>,
    last_use: SystemTime,
}

/// A segment that is being filled.
pub(super) struct Writer {
    name: Id,
    chunks: File,
    list: File,
    end: u64,
}

/// What a chunk adds to a segment's files.
pub(super) fn stored_bytes(piece: &Piece) -> u64 {
    u64::from(piece.len) + RECORD_LEN as u64
}

/// The list of a segment that has these chunks.
pub(super) fn list_of(pieces: &[Piece]) -> Vec<u8> {
    pieces.iter().flat_map(|piece| piece.check.into_iter().chain(piece.len.to_le_bytes())).collect()
}

/// The check of each chunk in a list, and where that chunk lies.
fn parse_list(list: &[u8]) -> impl Iterator<Item = (Id, Range<u64>)> {
    list.as_chunks::<RECORD_LEN>().0.iter().scan(0, |end, record| {
        let start = *end;
        *end += u64::from(u32::from_le_bytes(*record.last_chunk()?));
        Some((*record.first_chunk()?, start..*end))
    })
}

/// Reads the chunk with this check, and says whether it was there and right.
pub(super) fn read_chunk(file: &mut File, offset: u64, check: &Id, into: &mut [u8]) -> bool {
    let read = file.seek(SeekFrom::Start(offset)).and_then(|_| file.read_exact(into));
    read.is_ok() && id(into) == *check
}

impl Segments {
    pub(super) fn new(folder: PathBuf) -> Self {
        Self { folder, idle: Mutex::default() }
    }

    fn chunks_path(&self, name: &Id) -> PathBuf {
        self.folder.join(hex::encode(name))
    }

    fn list_path(&self, name: &Id) -> PathBuf {
        self.chunks_path(name).with_extension("list")
    }

    /// The least recently used come first.
    pub(super) fn scan(&self) -> Vec<Found> {
        let entries = fs::read_dir(&self.folder).into_iter().flatten().flatten();
        let mut all: Vec<_> = entries.filter_map(|entry| self.examine(&entry)).collect();
        all.sort_unstable_by_key(|found| found.last_use);
        all
    }

    fn examine(&self, entry: &fs::DirEntry) -> Option<Found> {
        let name = hex::FromHex::from_hex(entry.file_name().as_encoded_bytes()).ok()?;
        let file = entry.metadata().ok()?;
        let list = fs::read(self.list_path(&name)).unwrap_or_default();
        let present = parse_list(&list).take_while(|(_, range)| range.end <= file.len());
        let chunks = present.map(|(check, range)| (check, range.start)).collect();
        let (bytes, last_use) = (file.len() + list.len() as u64, file.modified().ok()?);
        Some(Found { name, bytes, chunks, last_use })
    }

    pub(super) fn create(&self) -> io::Result<Writer> {
        let name = fastrand::u128(..).to_le_bytes();
        let chunks = File::create_new(self.chunks_path(&name))?;
        let list = File::create(self.list_path(&name)).inspect_err(|_| self.delete(&name))?;
        Ok(Writer { name, chunks, list, end: 0 })
    }

    /// As [`read_chunk`]. It fails only if the segment cannot be opened.
    pub(super) fn read(&self, place: Place, check: &Id, into: &mut [u8]) -> io::Result<bool> {
        let name = place.segment;
        let mut file = self.take_idle(&name).map_or_else(|| self.open(&name), Ok)?;
        let is_right = read_chunk(&mut file, place.offset, check, into);
        let mut idle = lock(&self.idle);
        idle.push_front((name, file));
        idle.truncate(MAX_IDLE_FILES);
        Ok(is_right)
    }

    /// Zeroes a damaged chunk's check in its list, so that the next process takes a sound copy.
    pub(super) fn unlist(&self, place: Place) -> io::Result<()> {
        let path = self.list_path(&place.segment);
        let list = fs::read(&path)?;
        let Some(index) = parse_list(&list).position(|(_, range)| range.start == place.offset)
        else {
            return Ok(());
        };
        let mut file = File::options().write(true).open(path)?;
        file.seek(SeekFrom::Start((index * RECORD_LEN) as u64))?;
        file.write_all(&Id::default())
    }

    fn take_idle(&self, name: &Id) -> Option<File> {
        let mut idle = lock(&self.idle);
        let index = idle.iter().position(|(own, _)| own == name)?;
        Some(idle.remove(index)?.1)
    }

    /// Its time then says, to the next process, when it was used.
    pub(super) fn open(&self, name: &Id) -> io::Result<File> {
        let path = self.chunks_path(name);
        let writable = File::options().read(true).write(true).open(&path);
        let file = writable.or_else(|_| File::open(&path))?;
        _ = file.set_modified(SystemTime::now());
        Ok(file)
    }

    /// The list goes first, as a scan would not find one that was left alone.
    pub(super) fn delete(&self, name: &Id) {
        lock(&self.idle).retain(|(own, _)| own != name);
        _ = fs::remove_file(self.list_path(name));
        _ = fs::remove_file(self.chunks_path(name));
    }
}

impl Writer {
    pub(super) fn name(&self) -> Id {
        self.name
    }

    /// The offset of the next chunk.
    pub(super) fn end(&self) -> u64 {
        self.end
    }

    /// After an error, nothing more may be appended.
    pub(super) fn append(&mut self, pieces: &[Piece], bytes: &[u8]) -> io::Result<()> {
        self.end += bytes.len() as u64;
        self.chunks.write_all(bytes)?;
        self.list.write_all(&list_of(pieces))
    }
}
