//! A precompressed entry as a library of one file, to read its variants without packing it.

use std::path::{Path as OsPath, PathBuf};
use std::task::Poll;

use super::blocks::BLOCK_BITS;
use super::precompressed::PrecompressedFile;
use crate::bytes::stream::blockwise;
use crate::library::cooked::COOKED;
use crate::{Demand, Entry, Fields, Library, Path, Result, Stream};

pub(super) struct PrecompressedLibrary {
    name: String,
    disk: PathBuf,
    entry: Entry,
    size: u64,
    layout: String,
}

impl PrecompressedLibrary {
    pub(super) fn open(disk: &OsPath, path: Path) -> Result<Self> {
        let PrecompressedFile { size, layout, .. } = PrecompressedFile::new(disk)?;
        let mut entry = Entry::file(path);
        entry.is_cooked = !layout.is_empty();
        Ok(Self { name: disk.display().to_string(), disk: disk.into(), entry, size, layout })
    }
}

impl Library for PrecompressedLibrary {
    fn name(&self) -> &str {
        &self.name
    }

    fn find(&self, path: &Path) -> Result<Option<Entry>> {
        Ok((path == self.entry.path()).then(|| self.entry.clone()))
    }

    fn list(&self, folder: &Path) -> Result<Vec<Entry>> {
        let way = self.entry.path().folders().map(Entry::folder).chain([self.entry.clone()]);
        Ok(way.filter(|step| step.path().parent().as_ref() == Some(folder)).collect())
    }

    fn size(&self, _: &Entry) -> Result<u64> {
        Ok(self.size)
    }

    fn open(&self, _: &Entry, _: &Demand<'_>) -> Result<Poll<Stream>> {
        let mut file = PrecompressedFile::new(&self.disk)?;
        let (size, starts) = (file.size, file.block_starts()?);
        let fill = move |block: usize, into: &mut [u8]| file.read_block_at(starts[block], into);
        blockwise::open(size, 1 << BLOCK_BITS, fill).map(Poll::Ready)
    }

    fn fields(&self, _: &Entry) -> Result<Fields> {
        Ok(Fields::from_iter(self.entry.is_cooked.then(|| (COOKED.into(), self.layout.clone()))))
    }
}
