//! The small files of an install: the pointer, and the generations that it can point to.
//! `docs/release-format.md` gives every byte.
//!
//! Whoever reads a generation holds a shared lock on its file, and nothing that it uses is
//! collected meanwhile.

use std::path::{Path as OsPath, PathBuf};
use std::sync::Arc;
use std::{fs, io};

use super::super::format::{Header, Parser, Place, START, checked, from_the_future};
use super::super::snapshot::Snapshot;
use super::segments::Segments;
use super::succession::Endorsement;
use crate::disk::denial::outwait;
use crate::disk::tracked::Site;
use crate::{Error, ErrorKind, OpenOptions, Result};

/// In an install's folder, and holding all of it.
pub const FOLDER: &str = "sutler-install";
/// Replacing the first is what commits. The second follows, and is read if the first is lost.
pub(in crate::store) const POINTERS: [&str; 2] = ["current", "spare"];
pub(in crate::store) const MAGIC: &[u8; 8] = b"\x89SUTINS\n";
pub(in crate::store) const FORMAT_VERSION: u32 = 1;
/// A generation of a terabyte takes about a megabyte.
const LONGEST_FILE: u64 = 64 << 20;

/// Where an install's files are.
#[derive(Clone, Debug)]
pub struct Ledger {
    pub name: String,
    pub folder: PathBuf,
}

/// Says which generation is current. Replacing it is what commits.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Pointer {
    pub current: u32,
    /// Or 0.
    pub previous: u32,
    /// The updater's own.
    pub notes: String,
}

/// One release as it was installed.
#[derive(Clone, Debug, Default)]
pub struct Generation {
    /// The updater's own.
    pub notes: String,
    pub key_check: Option<[u8; 16]>,
    pub endorsements: Vec<Endorsement>,
    pub packs: Vec<(String, RootPlace)>,
    pub segments: Vec<SegmentUse>,
}

/// Where an installed pack's root record is.
#[derive(Clone, Copy, Debug)]
pub struct RootPlace(pub(in crate::store) Place);

#[derive(Clone, Copy, Debug)]
pub struct SegmentUse {
    pub segment: u32,
    pub len: u64,
    /// The bytes of it that the generation uses.
    pub used: u64,
}

/// Keeps a generation from being collected.
#[derive(Debug)]
pub struct Lease {
    _lock: fs::File,
}

impl Ledger {
    pub fn new(install: &OsPath) -> Result<Self> {
        let Site { name, path } = Site::new(install)?;
        Ok(Self { name, folder: path.join(FOLDER) })
    }

    pub fn file(&self, number: u32, extension: &str) -> PathBuf {
        self.folder.join(format!("{number}.{extension}"))
    }

    /// None until a first install has finished.
    pub fn pointer(&self) -> Result<Option<Pointer>> {
        let first = self.pointer_in(POINTERS[0]);
        let is_lost =
            first.as_ref().map_or_else(|error| error.kind() == ErrorKind::Damaged, Option::is_none);
        match is_lost.then(|| self.pointer_in(POINTERS[1])) {
            Some(Ok(Some(spare))) => Ok(Some(spare)),
            _ => first,
        }
    }

    pub fn has_both_pointers(&self) -> bool {
        matches!(POINTERS.map(|name| self.pointer_in(name)), [Ok(first), Ok(spare)] if first == spare)
    }

    fn pointer_in(&self, name: &str) -> Result<Option<Pointer>> {
        let parse = |mut bytes: Parser<'_>| {
            let (current, previous) = (bytes.u32()?, bytes.u32()?);
            Some(Pointer { current, previous, notes: bytes.text()?.into() })
        };
        let file = self.open(&self.folder.join(name))?;
        file.map(|file| self.read(&file, parse)).transpose()
    }

    pub fn generation(&self, number: u32) -> Result<(Generation, Lease)> {
        let (path, gone) = (self.file(number, "generation"), || self.damaged("a file is missing"));
        let file = self.open(&path)?.ok_or_else(gone)?;
        // Where files cannot be locked, no updater can run either.
        _ = file.lock_shared();
        if !path.exists() {
            return Err(gone());
        }
        Ok((self.read(&file, Generation::parse)?, Lease { _lock: file }))
    }

    pub fn current(&self) -> Result<(Generation, Lease)> {
        let unfinished = || {
            let cause = "its first install has not finished; update it again";
            Error::new(ErrorKind::NotFound, cause).in_file(&self.name)
        };
        let mut pointer = self.pointer()?.ok_or_else(unfinished)?;
        loop {
            let generation = self.generation(pointer.current);
            // An update may have collected it in between.
            match generation.is_err().then(|| self.pointer()) {
                Some(Ok(Some(newer))) if newer != pointer => pointer = newer,
                _ => return generation,
            }
        }
    }

    pub fn damaged(&self, how: &str) -> Error {
        let cause = format!("the install is damaged: {how}; repair it");
        Error::new(ErrorKind::Damaged, cause).in_file(&self.name)
    }

    fn open(&self, file: &OsPath) -> Result<Option<fs::File>> {
        match outwait(|| fs::File::open(file)) {
            Err(cause) if cause.kind() == io::ErrorKind::NotFound => Ok(None),
            opened => opened.map(Some).map_err(|cause| Error::from(cause).in_file(file.display())),
        }
    }

    fn read<T>(&self, file: &fs::File, parse: impl FnOnce(Parser<'_>) -> Option<T>) -> Result<T> {
        let mut bytes = Vec::new();
        io::Read::read_to_end(&mut io::Read::take(file, LONGEST_FILE), &mut bytes)
            .map_err(|cause| Error::from(cause).in_file(&self.name))?;
        let mut body =
            Parser(checked(&bytes).and_then(|body| body.strip_prefix(MAGIC)).unwrap_or(&[]));
        match body.u32() {
            Some(version) if version > FORMAT_VERSION => {
                Err(from_the_future(version).in_file(&self.name))
            }
            _ => parse(body).ok_or_else(|| self.damaged("one of its records fails its checksum")),
        }
    }
}

impl Generation {
    fn parse(mut bytes: Parser<'_>) -> Option<Self> {
        fn list<T>(
            bytes: &mut Parser<'_>,
            item: fn(&mut Parser<'_>) -> Option<T>,
        ) -> Option<Vec<T>> {
            (0..bytes.u32()?).map(|_| item(bytes)).collect()
        }
        let notes = bytes.text()?.into();
        let (is_encrypted, key_check) = (bytes.u8()? != 0, bytes.array()?);
        let generation = Self {
            notes,
            key_check: is_encrypted.then_some(key_check),
            endorsements: list(&mut bytes, |bytes| {
                Some(Endorsement {
                    from: bytes.array()?,
                    to: bytes.array()?,
                    signature: bytes.array()?,
                })
            })?,
            packs: list(&mut bytes, |bytes| {
                Some((bytes.text()?.into(), RootPlace(Place::parse(bytes)?)))
            })?,
            segments: list(&mut bytes, |bytes| {
                Some(SegmentUse { segment: bytes.u32()?, len: bytes.u64()?, used: bytes.u64()? })
            })?,
        };
        // With none, there would be no signature to check.
        (!generation.packs.is_empty()).then_some(generation)
    }

    /// Its packs, in order.
    pub(in crate::store) fn open(
        &self,
        ledger: &Ledger,
        lease: Option<Lease>,
        options: &OpenOptions,
        strictly: bool,
    ) -> Result<Vec<Snapshot>> {
        let numbers = self.segments.iter().map(|used| used.segment);
        let segments = Segments::new(ledger, numbers, lease, options);
        let open = |(_, RootPlace(root)): &(String, RootPlace)| {
            let header = Header { key_check: self.key_check, end: START, root: *root };
            let medium = Arc::new(segments.with_header(&header));
            Snapshot::load(&Site::in_memory(&ledger.name), medium, options, strictly)
        };
        self.packs.iter().map(open).collect()
    }
}
