//! The storage backend of an installed pack. An address is a segment's number, above an offset in it.

use std::sync::Arc;

use super::super::format::Header;
use super::super::pack_file::PackFile;
use super::super::storage::{Area, Storage};
use super::metadata::{InstallFolder, Lease};
use crate::disk::tracked::BackingFile;
use crate::hash::HashMap;
use crate::{OpenOptions, Result};

#[derive(Clone)]
pub(in crate::store) struct Segments {
    install: InstallFolder,
    by_number: Arc<HashMap<u32, PackFile>>,
    header: Vec<u8>,
    _lease: Option<Arc<Lease>>,
}

impl Segments {
    pub(in crate::store) fn new(
        install: &InstallFolder,
        numbers: impl Iterator<Item = u32>,
        lease: Option<Lease>,
        options: &OpenOptions,
    ) -> Self {
        let file = |number| {
            let backing =
                BackingFile { name: install.name.clone(), path: install.file(number, "segment") };
            (number, PackFile::new(&backing, options))
        };
        let (by_number, _lease) = (Arc::new(numbers.map(file).collect()), lease.map(Arc::new));
        Self { install: install.clone(), by_number, header: Vec::new(), _lease }
    }

    pub(in crate::store) fn with_header(&self, header: &Header) -> Self {
        Self { header: header.encode(), ..self.clone() }
    }
}

impl Storage for Segments {
    fn headers(&self) -> Result<[Vec<u8>; 2]> {
        Ok([self.header.clone(), self.header.clone()])
    }

    fn read(&self, area: Area, address: u64, into: &mut [u8]) -> Result<()> {
        let file = self.by_number.get(&((address >> 32) as u32));
        let file = file.ok_or_else(|| self.install.damaged("a file is missing"))?;
        file.read(area, address & u64::from(u32::MAX), into)
    }

    fn reopen(&self) -> Arc<dyn Storage> {
        Arc::new(self.clone())
    }
}
