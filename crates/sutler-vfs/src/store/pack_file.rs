//! The storage backend of a pack: one file, which is read at positions and only ever appended to.
//!
//! A commit appends and syncs, then writes and syncs each copy of the header in turn. The first of
//! those is the atomic step: if it tears, the second still names the old state. At rest the two are
//! equal, so damage to one can never bring an old state back.

use std::fs;
use std::io::{self, BufWriter, Read, Seek, SeekFrom, Write};
use std::sync::Arc;

use super::format::{HEADER_LEN, Header, START};
use super::page_cache::PageCache;
use super::plan::Plan;
use super::read_ahead::ReadAhead;
use super::record::{Blob, Key};
use super::snapshot::Snapshot;
use super::storage::{Area, Difference, Sink, Storage};
use super::writer::Writer;
use crate::disk::handles::{Positioned, Slot};
use crate::disk::lock::WriteLock;
use crate::disk::sync::{sync_all, sync_data};
use crate::disk::tracked::BackingFile;
use crate::{OpenOptions, Result};

pub(super) struct PackFile {
    backing: BackingFile,
    options: OpenOptions,
    opened: Slot<OpenFile>,
}

struct OpenFile {
    file: fs::File,
    /// Of as much as there was when it was opened.
    map: Option<Map>,
    pages: PageCache,
    heads: ReadAhead,
}

#[cfg(feature = "pack")]
type Map = memmap2::Mmap;
/// Without that feature there is never one.
#[cfg(not(feature = "pack"))]
type Map = Vec<u8>;

impl PackFile {
    pub(super) fn new(backing: &BackingFile, options: &OpenOptions) -> Self {
        Self {
            backing: backing.clone(),
            options: options.clone(),
            opened: Slot::new(&options.handles),
        }
    }

    fn open(&self) -> Result<OpenFile> {
        let file = self.backing.open()?;
        #[cfg(not(feature = "pack"))]
        let map: Option<io::Result<Map>> = None;
        #[cfg(feature = "pack")]
        #[expect(unsafe_code)]
        // SAFETY: the caller of `OpenOptions::map_packs` vouches that only Sutler writes the file.
        // That changes no committed byte but the headers', which are never read through the map.
        let map = self.options.maps_packs.then(|| unsafe { Map::map(&file) });
        let map = map.transpose().map_err(|cause| self.backing.failed("map", &cause))?;
        Ok(OpenFile { file, map, pages: PageCache::default(), heads: ReadAhead::default() })
    }

    fn with_file<T>(&self, work: impl FnOnce(&Arc<OpenFile>) -> io::Result<T>) -> Result<T> {
        let explain = |cause: io::Error| match cause.kind() {
            io::ErrorKind::UnexpectedEof => self.backing.damaged("the pack is cut short"),
            _ => self.backing.failed("read", &cause),
        };
        self.opened.with(|| self.open(), |opened| work(opened).map_err(explain))
    }
}

impl Storage for PackFile {
    fn headers(&self) -> Result<[Vec<u8>; 2]> {
        let mut first = Vec::with_capacity(START as usize);
        self.with_file(|opened| Positioned(&opened.file, 0).take(START).read_to_end(&mut first))?;
        let second = first.split_off(first.len().min(HEADER_LEN));
        Ok([first, second])
    }

    fn read(&self, area: Area, address: u64, into: &mut [u8]) -> Result<()> {
        let address = area.offset_in_pack(address, into.len());
        self.with_file(|opened| {
            let OpenFile { file, map, pages, heads } = &**opened;
            let copied = match (map, area) {
                (Some(map), _) => copy_from(map, address, into),
                (None, Area::OnlyBlock) => pages.read(file, address, into),
                (None, Area::Gathered) => heads.read(file, address, into),
                (None, _) => None,
            };
            copied.map_or_else(|| Positioned(file, address).read_exact(into), Ok)
        })
    }

    fn pin(&self, _: &Blob) -> Result<Box<dyn Send + Sync>> {
        self.with_file(|opened| Ok(Box::new(opened.clone()) as _))
    }

    fn reopen(&self) -> Arc<dyn Storage> {
        Arc::new(Self::new(&self.backing, &self.options))
    }

    fn close(&self) {
        self.opened.close();
    }

    fn append(&self, lock: &WriteLock, header: &Header) -> Result<Box<dyn Sink>> {
        lock.check_one_name().map_err(|cause| self.backing.failed("write", &cause))?;
        let (copies, current) = (self.headers()?, header.encode());
        let begin = || {
            let mut file = fs::File::options().write(true).open(&lock.target)?;
            // An interrupted commit leaves the copies unequal. The next could then tear the only
            // one that is sound.
            for copy in (0..2).filter(|&copy| copies[copy] != current) {
                write_header(&mut file, copy, &current)?;
            }
            let len = file.metadata()?.len().min(header.end);
            file.seek(SeekFrom::Start(header.end))?;
            Ok(PackSink::new(&self.backing, file, header.end, Some(Old { header: current, len })))
        };
        Ok(Box::new(begin().map_err(|cause: io::Error| self.backing.failed("write", &cause))?))
    }

    fn compact(&self, lock: &WriteLock, snapshot: &Snapshot) -> Result<()> {
        let records = snapshot.records(Key::ALL).into_iter().collect::<Result<_>>()?;
        let mut plan = Plan::of_records(records, snapshot.root.configuration.clone());
        let sink = create(&self.backing, lock)?;
        let mut writer = Writer::new(sink, None, snapshot.chunks.cipher.as_ref(), &plan)?;
        writer.copy(&mut plan, snapshot)?;
        writer.finish(&plan, |root| {
            (root.compression, root.signature) =
                (snapshot.root.compression, snapshot.root.signature);
            let is_same = root.digest() == snapshot.root.digest();
            is_same.then_some(()).ok_or_else(|| snapshot.chunks.malformed())
        })?;
        self.close();
        lock.replace().map_err(|cause| self.backing.failed("replace", &cause))
    }
}

/// Starts a new pack in the lock's draft.
pub(super) fn create(backing: &BackingFile, lock: &WriteLock) -> Result<Box<dyn Sink>> {
    let file =
        fs::File::create_new(lock.draft()).map_err(|cause| backing.failed("write", &cause))?;
    Ok(Box::new(PackSink::new(backing, file, 0, None)))
}

/// Fills `into` from a pack that is in memory, unless that is too short.
pub(super) fn copy_from(pack: &[u8], address: u64, into: &mut [u8]) -> Option<()> {
    into.copy_from_slice(pack.get(address.try_into().ok()?..)?.get(..into.len())?);
    Some(())
}

fn write_header(file: &mut fs::File, copy: usize, header: &[u8]) -> io::Result<()> {
    file.seek(SeekFrom::Start((copy * HEADER_LEN) as u64))?;
    file.write_all(header)?;
    sync_data(file)
}

/// What to put back if an edit fails.
struct Old {
    header: Vec<u8>,
    len: u64,
}

struct PackSink {
    backing: BackingFile,
    /// Taken only by the drop.
    file: Option<BufWriter<fs::File>>,
    position: u64,
    /// In a new pack whose index is being written: where the content ended.
    content_end: Option<u64>,
    is_new: bool,
    old: Option<Old>,
}

impl PackSink {
    fn new(backing: &BackingFile, file: fs::File, position: u64, old: Option<Old>) -> Self {
        let file = Some(BufWriter::with_capacity(128 << 10, file));
        Self {
            backing: backing.clone(),
            file,
            position,
            content_end: None,
            is_new: old.is_none(),
            old,
        }
    }

    fn io<T>(&mut self, work: impl FnOnce(&mut BufWriter<fs::File>) -> io::Result<T>) -> Result<T> {
        let file = self.file.as_mut().expect("it has not been dropped");
        work(file).map_err(|cause| self.backing.failed("write", &cause))
    }

    fn write(&mut self, bytes: &[u8]) -> Result<u64> {
        self.io(|file| file.write_all(bytes))?;
        self.position += bytes.len() as u64;
        Ok(self.position - bytes.len() as u64)
    }
}

impl Sink for PackSink {
    fn reserve(&mut self, index_bytes: u64) -> Result<()> {
        self.rewind(START + index_bytes)
    }

    fn gathers_heads(&self) -> bool {
        true
    }

    fn put(&mut self, area: Area, bytes: &[u8]) -> Result<u64> {
        if !matches!(area, Area::Index(_)) {
            return self.write(bytes);
        }
        if self.is_new && self.content_end.is_none() {
            self.content_end = Some(self.position);
            self.rewind(START)?;
        }
        let address = self.write(bytes)?;
        self.write(bytes).map(|_| address)
    }

    fn rewind(&mut self, address: u64) -> Result<()> {
        self.position = self.io(|file| file.seek(SeekFrom::Start(address)))?;
        Ok(())
    }

    fn end(&self) -> u64 {
        self.content_end.unwrap_or(self.position)
    }

    fn finish(mut self: Box<Self>, header: &Header, _: &Difference<'_>) -> Result<()> {
        let bytes = header.encode();
        self.io(|file| file.flush().and_then(|()| file.get_ref().set_len(header.end)))?;
        if self.is_new {
            self.rewind(0)?;
            self.write(&bytes.repeat(2))?;
            return self.io(|file| file.flush().and_then(|()| sync_all(file.get_ref())));
        }
        self.io(|file| sync_data(file.get_ref()))?;
        let old = self.old.take().expect("an edit has an old state");
        if let Err(error) = self.io(|file| write_header(file.get_mut(), 0, &bytes)) {
            // The new content must stay for as long as the header may name it.
            let is_undone = self.io(|file| write_header(file.get_mut(), 0, &old.header)).is_ok();
            self.old = is_undone.then_some(old);
            return Err(error);
        }
        // It has committed. If this fails, the next commit mends the copy.
        _ = self.io(|file| write_header(file.get_mut(), 1, &bytes));
        Ok(())
    }
}

impl Drop for PackSink {
    fn drop(&mut self) {
        if let (Some((file, _)), Some(old)) =
            (self.file.take().map(BufWriter::into_parts), &self.old)
        {
            _ = file.set_len(old.len);
        }
    }
}
