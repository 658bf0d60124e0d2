//! The small files of an install: the pointer, and the generations that it can point to.
//! `docs/release-format.md` gives every byte.
//!
//! Whoever reads a generation holds a shared lock on its file, and nothing that it uses is
//! collected meanwhile.

use std::io::Read;
use std::path::{Path as OsPath, PathBuf};
use std::sync::Arc;
use std::{fs, io};

use super::super::format::{Header, Location, NEWEST_VERSION, START, checked, from_the_future};
use super::super::snapshot::Snapshot;
use super::endorsement::Endorsement;
use super::segments::Segments;
use crate::disk::retry_if_in_use;
use crate::disk::tracked::BackingFile;
use crate::{ByteReader, Error, ErrorKind, InFile, Malformed, OpenOptions, Result};

/// In an install's folder, and holding all of it.
pub(in crate::store) const FOLDER: &str = "sutler-install";
/// Replacing the first is what commits. The second follows, and is read if the first is lost.
pub(in crate::store) const POINTERS: [&str; 2] = ["current", "spare"];
pub(in crate::store) const MAGIC: &[u8; 8] = b"\x89SUTINS\n";
/// A generation of a terabyte takes about a megabyte.
const MAX_FILE_LEN: u64 = 64 << 20;

/// Where an install's files are.
#[derive(Clone, Debug)]
pub(in crate::store) struct InstallFolder {
    pub(in crate::store) name: String,
    pub(in crate::store) folder: PathBuf,
}

/// Says which generation is current. Replacing it is what commits.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(in crate::store) struct Pointer {
    pub(in crate::store) current: u32,
    /// Or 0.
    pub(in crate::store) previous: u32,
    /// The updater's own.
    pub(in crate::store) notes: String,
}

/// One release as it was installed.
#[derive(Clone, Debug, Default)]
pub(in crate::store) struct Generation {
    /// The updater's own.
    #[cfg_attr(not(feature = "install"), expect(dead_code))]
    pub(in crate::store) notes: String,
    pub(in crate::store) key_check: Option<[u8; 16]>,
    pub(in crate::store) endorsements: Vec<Endorsement>,
    /// Each one's name, and where its root record is.
    pub(in crate::store) packs: Vec<(String, Location)>,
    pub(in crate::store) segments: Vec<SegmentUse>,
}

#[derive(Clone, Copy, Debug)]
#[cfg_attr(not(feature = "install"), expect(dead_code, reason = "only the installer reads sizes"))]
pub(in crate::store) struct SegmentUse {
    pub(in crate::store) segment: u32,
    pub(in crate::store) len: u64,
    /// The bytes of it that the generation uses.
    pub(in crate::store) used: u64,
}

/// Keeps a generation from being collected.
#[derive(Debug)]
pub(in crate::store) struct Lease {
    _lock: fs::File,
}

impl InstallFolder {
    pub(in crate::store) fn new(install: &OsPath) -> Result<Self> {
        let BackingFile { name, path } = BackingFile::new(install)?;
        Ok(Self { name, folder: path.join(FOLDER) })
    }

    pub(in crate::store) fn file(&self, number: u32, extension: &str) -> PathBuf {
        self.folder.join(format!("{number}.{extension}"))
    }

    /// None until a first install has finished.
    pub(in crate::store) fn pointer(&self) -> Result<Option<Pointer>> {
        let first = self.pointer_in(POINTERS[0]);
        let is_lost =
            first.as_ref().map_or_else(|error| error.kind() == ErrorKind::Damaged, Option::is_none);
        match is_lost.then(|| self.pointer_in(POINTERS[1])) {
            Some(Ok(Some(spare))) => Ok(Some(spare)),
            _ => first,
        }
    }

    pub(in crate::store) fn pointer_in(&self, name: &str) -> Result<Option<Pointer>> {
        let parse = |mut bytes: ByteReader<'_>| {
            let (current, previous) = (bytes.u32()?, bytes.u32()?);
            Ok(Pointer { current, previous, notes: bytes.text()?.into() })
        };
        let file = self.open(&self.folder.join(name))?;
        file.map(|file| self.read(&file, parse)).transpose()
    }

    pub(in crate::store) fn generation(&self, number: u32) -> Result<(Generation, Lease)> {
        let (path, gone) = (self.file(number, "generation"), || self.damaged("a file is missing"));
        let file = self.open(&path)?.ok_or_else(gone)?;
        // Where files cannot be locked, no updater can run either.
        _ = file.lock_shared();
        if !path.exists() {
            return Err(gone());
        }
        Ok((self.read(&file, Generation::parse)?, Lease { _lock: file }))
    }

    pub(in crate::store) fn current(&self) -> Result<(Generation, Lease)> {
        let unfinished = || {
            let cause = "its first install has not finished; update it again";
            Error::not_found(cause).in_file(&self.name)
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

    pub(in crate::store) fn damaged(&self, how: &str) -> Error {
        let cause = format!("the install is damaged: {how}; repair it");
        Error::damaged(cause).in_file(&self.name)
    }

    fn open(&self, file: &OsPath) -> Result<Option<fs::File>> {
        match retry_if_in_use(|| fs::File::open(file)) {
            Err(cause) if cause.kind() == io::ErrorKind::NotFound => Ok(None),
            opened => opened.map(Some).in_file(file.display()),
        }
    }

    fn read<T>(
        &self,
        file: &fs::File,
        parse: impl FnOnce(ByteReader<'_>) -> Result<T, Malformed>,
    ) -> Result<T> {
        let mut bytes = Vec::new();
        file.take(MAX_FILE_LEN).read_to_end(&mut bytes).in_file(&self.name)?;
        let body = checked(&bytes).and_then(|body| body.strip_prefix(MAGIC));
        let mut body = ByteReader::new(body.unwrap_or_default());
        match body.u32() {
            Ok(version) if version > NEWEST_VERSION => {
                Err(from_the_future(version, NEWEST_VERSION).in_file(&self.name))
            }
            _ => parse(body).map_err(|_| self.damaged("one of its records fails its checksum")),
        }
    }
}

impl Generation {
    fn parse(mut bytes: ByteReader<'_>) -> Result<Self, Malformed> {
        let notes = bytes.text()?.into();
        let key_check = (bytes.u8()? != 0).then_some(bytes.array()?);
        let endorsements = bytes.list(usize::MAX, |bytes| {
            Ok(Endorsement { from: bytes.array()?, to: bytes.array()?, signature: bytes.array()? })
        })?;
        let packs =
            bytes.list(usize::MAX, |bytes| Ok((bytes.text()?.into(), Location::parse(bytes)?)))?;
        let segments = bytes.list(usize::MAX, |bytes| {
            Ok(SegmentUse { segment: bytes.u32()?, len: bytes.u64()?, used: bytes.u64()? })
        })?;
        // With none, there would be no signature to check.
        if packs.is_empty() {
            return Err(Malformed);
        }
        Ok(Self { notes, key_check, endorsements, packs, segments })
    }

    /// Its packs, in order.
    pub(in crate::store) fn open(
        &self,
        install: &InstallFolder,
        lease: Option<Lease>,
        options: &OpenOptions,
        strictly: bool,
    ) -> Result<Vec<Snapshot>> {
        let numbers = self.segments.iter().map(|used| used.segment);
        let segments = Segments::new(install, numbers, lease, options);
        let open = |(_, root): &(String, Location)| {
            let header = Header {
                version: NEWEST_VERSION,
                key_check: self.key_check,
                end: START,
                root: *root,
            };
            let storage = Arc::new(segments.with_header(&header));
            Snapshot::load(&BackingFile::in_memory(&install.name), storage, options, strictly)
        };
        self.packs.iter().map(open).collect()
    }
}
