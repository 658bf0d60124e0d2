//! The storage backend of a pack: one file, which is read at positions and only ever appended to.

use std::fs;
use std::io::{self, Read};
use std::sync::Arc;

use super::format::{HEADER_LEN, Header, START};
use super::pack_sink::PackSink;
use super::plan::Plan;
use super::read_ahead::ReadAhead;
use super::record::{Blob, Key};
use super::snapshot::Snapshot;
use super::storage::{Area, Sink, Storage};
use super::writer::Writer;
use crate::disk::handles::{Positioned, Slot};
use crate::disk::lock::WriteLock;
use crate::disk::page_cache::PageCache;
use crate::disk::tracked::BackingFile;
use crate::{InFile, OpenOptions, Result};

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
        let sink = PackSink::append(&self.backing, lock, header, &self.headers()?);
        Ok(Box::new(sink.map_err(|cause| self.backing.failed("write", &cause))?))
    }

    fn compact(&self, lock: &WriteLock, snapshot: &Snapshot) -> Result<()> {
        let records = snapshot.records(Key::ALL).into_iter().collect::<Result<_>>()?;
        let mut plan = Plan::of_records(records, snapshot.root.configuration.clone());
        // The writer goes by each file's size, which only its table vouches for.
        for record in plan.records().filter(|record| record.blob.size > 0) {
            snapshot.chunks.blocks(&record.blob).in_file(&record.path)?;
        }
        let sink = Box::new(PackSink::create(&self.backing, lock)?);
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

/// Fills `into` from a pack that is in memory, unless that is too short.
pub(super) fn copy_from(pack: &[u8], address: u64, into: &mut [u8]) -> Option<()> {
    into.copy_from_slice(pack.get(address.try_into().ok()?..)?.get(..into.len())?);
    Some(())
}
