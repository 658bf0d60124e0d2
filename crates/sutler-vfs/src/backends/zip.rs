//! A read-only library over a zip archive.

mod content;
mod directory;
mod enclosure;
mod members;
mod names;
mod stored;

use std::ops::Range;
use std::sync::Arc;
use std::task::Poll;
use std::time::SystemTime;
use std::{fs, io};

use directory::CentralDirectory;
use members::Member;
pub(crate) use names::Encoding;
use rawzip::{CompressionMethod, ReaderAt, ZipArchive, ZipLocator};

use crate::disk::handles::{Slot, read_at};
use crate::disk::page_cache::PageCache;
use crate::disk::stamp::Stamp;
use crate::disk::tracked::{BackingFile, State, Tracked};
use crate::{
    Buffer, Counts, Demand, Entry, Error, Library, OpenOptions, Path, Result, Stream, Watch,
    Watcher,
};

pub(crate) struct Zip(Tracked<Archive>);

/// The zip as it was when it was read.
struct Archive {
    backing: BackingFile,
    options: OpenOptions,
    zip: ZipArchive<PooledFile>,
    directory: CentralDirectory,
}

struct PooledFile {
    backing: BackingFile,
    stamp: Stamp,
    slot: Slot<OpenFile>,
}

struct OpenFile {
    backing: BackingFile,
    file: fs::File,
    pages: PageCache,
}

impl PooledFile {
    fn with<T>(&self, work: impl FnOnce(&Arc<OpenFile>) -> Result<T>) -> Result<T> {
        let open = || {
            let file = self.backing.open()?;
            if self.backing.stamp().ok() != Some(self.stamp) {
                return Err(self.backing.failed("read", &"it has been replaced"));
            }
            Ok(OpenFile { backing: self.backing.clone(), file, pages: PageCache::default() })
        };
        self.slot.with(open, work)
    }
}

impl ReaderAt for PooledFile {
    fn read_at(&self, into: &mut [u8], at: u64) -> io::Result<usize> {
        Ok(self.with(|opened| Ok(read_at(&opened.file, into, at)?))?)
    }
}

impl Archive {
    fn load(backing: &BackingFile, options: &OpenOptions) -> Result<Self> {
        let stamp = backing.stamp()?;
        let file =
            PooledFile { backing: backing.clone(), stamp, slot: Slot::new(&options.handles) };
        let mut buffer = vec![0; rawzip::RECOMMENDED_BUFFER_SIZE];
        let zip = ZipLocator::new().locate_in_reader(file, &mut buffer, stamp.size);
        let zip = zip.map_err(|(_, cause)| explain(backing, &cause))?;
        let directory = directory::read(&zip, backing, options)?;
        Ok(Self { backing: backing.clone(), options: options.clone(), zip, directory })
    }
}

impl State for Archive {
    fn reload(&self) -> Result<Option<Self>> {
        let is_same = self.backing.stamp()? == self.zip.get_ref().stamp;
        (!is_same).then(|| Self::load(&self.backing, &self.options)).transpose()
    }
}

fn explain(backing: &BackingFile, cause: &rawzip::Error) -> Error {
    match cause.kind() {
        rawzip::ErrorKind::IO(cause) if cause.kind() != io::ErrorKind::UnexpectedEof => {
            backing.failed("read", cause)
        }
        rawzip::ErrorKind::MissingEndOfCentralDirectory => {
            Error::damaged("this zip is cut short, or is no zip: its list of files is missing")
        }
        _ => backing.damaged(&cause.to_string()),
    }
}

fn entry(member: &Member) -> Entry {
    let file = Entry::file(member.path.clone());
    match &member.refusal {
        Some(refusal) => file.with_error(refusal.clone()),
        None => file,
    }
}

impl Zip {
    pub(crate) fn open(backing: BackingFile, options: &OpenOptions) -> Result<Self> {
        Tracked::open(backing, |backing| Archive::load(backing, options)).map(Self)
    }

    fn with_member<T>(
        &self,
        file: &Entry,
        work: impl Fn(&Archive, &Member) -> Result<T>,
    ) -> Result<T> {
        self.0.retry(|archive| {
            let member = archive.directory.members.get(file.path());
            let member = member.ok_or_else(|| Error::missing_from(self.name()))?;
            member.refusal.clone().map_or_else(|| work(archive, member), Err)
        })
    }
}

impl Library for Zip {
    fn name(&self) -> &str {
        &self.0.backing.name
    }

    fn find(&self, path: &Path) -> Result<Option<Entry>> {
        Ok(self.0.current().directory.members.get(path).map(entry))
    }

    fn list(&self, folder: &Path) -> Result<Vec<Entry>> {
        let CentralDirectory { members, errors, .. } = &self.0.current().directory;
        let mut entries = members.list(folder, entry)?;
        entries
            .extend(errors.iter().filter(|_| folder.is_root()).cloned().map(Entry::listing_error));
        Ok(entries)
    }

    fn size(&self, file: &Entry) -> Result<u64> {
        self.with_member(file, |_, member| Ok(member.size))
    }

    fn open(&self, file: &Entry, demand: &Demand<'_>) -> Result<Poll<Stream>> {
        self.with_member(file, |archive, member| content::open(archive, member, demand.pool()))
            .map(Poll::Ready)
    }

    fn read(&self, file: &Entry, demand: &Demand<'_>) -> Result<Poll<Buffer>> {
        self.with_member(file, |archive, member| content::read(archive, member, demand.pool()))
            .map(Poll::Ready)
    }

    fn read_part(
        &self,
        file: &Entry,
        part: Range<u64>,
        demand: &Demand<'_>,
    ) -> Result<Poll<Buffer>> {
        let read = |archive: &Archive, member: &Member| {
            content::read_part(archive, member, &part, demand.pool())
        };
        self.with_member(file, read).map(Poll::Ready)
    }

    /// A compressed member has none, as it can be decoded only from its start.
    fn stamp(&self, file: &Entry) -> Result<Option<u64>> {
        self.with_member(file, |_, member| {
            let stamp = member.size << 32 | u64::from(member.crc);
            Ok((member.method == CompressionMethod::STORE).then_some(stamp))
        })
    }

    fn rescan(&self) -> Result<()> {
        self.0.rescan()
    }

    fn listen(&self, watcher: Watcher) -> Watch {
        self.0.listeners.subscribe(watcher)
    }

    /// The zip's own time, as its members' are local and coarse.
    fn modified(&self, _: &Entry) -> Result<Option<SystemTime>> {
        Ok(self.0.current().zip.get_ref().stamp.changed)
    }

    fn warnings(&self) -> Vec<Error> {
        Vec::from_iter(self.0.current().directory.encoding_warning.clone())
    }

    fn counts(&self) -> Option<Counts> {
        Some(Counts { files: self.0.current().directory.members.len() as u64, deletions: 0 })
    }

    fn location(&self) -> Option<&std::path::Path> {
        Some(&self.0.backing.path)
    }
}
