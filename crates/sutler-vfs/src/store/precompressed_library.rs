//! A precompressed entry as a library of one file, to read its variants without packing it.

use std::path::{Path as OsPath, PathBuf};
use std::task::Poll;

use super::precompressed::PrecompressedFile;
use crate::library::cooked::COOKED;
use crate::library::parts::PARTS;
use crate::library::stored_layout::StoredLayout;
use crate::{Demand, Entry, Fields, Library, Path, Result, Stream};

pub(super) struct PrecompressedLibrary {
    name: String,
    disk: PathBuf,
    entry: Entry,
    size: u64,
    fields: Fields,
}

impl PrecompressedLibrary {
    pub(super) fn open(disk: &OsPath, path: Path) -> Result<Self> {
        let PrecompressedFile { size, fields, .. } = PrecompressedFile::new(disk)?;
        let mut entry = Entry::file(path);
        let parts = fields.get(PARTS).map_or("", String::as_str);
        entry.layout = fields.get(COOKED).map(|layout| StoredLayout::new(layout, parts));
        Ok(Self { name: disk.display().to_string(), disk: disk.into(), entry, size, fields })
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
        PrecompressedFile::new(&self.disk)?.into_stream().map(Poll::Ready)
    }

    fn fields(&self, _: &Entry) -> Result<Fields> {
        Ok(self.fields.clone())
    }
}
