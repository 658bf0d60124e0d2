//! Writes installs: folders that hold the packs of one release, and that updates add to and never
//! overwrite. [`OpenOptions::open`](crate::OpenOptions::open) reads one, as it does a pack.
//!
//! This module owns what is on disk. Its caller decides what to install, and brings the bytes:
//!
//! 1. [Open](Installer::open) the folder, and [verify](Installer::verify) what it has.
//! 2. [Stage](Installer::stage) the contents that it lacks.
//! 3. Take the [lock](Installer::lock), and [write](BlockWriter::write) the missing blocks.
//! 4. [Commit](Installer::commit), which replaces one small file. Until then the old release is
//!    whole, and the blocks of an attempt that was killed are found again by the next.

mod block_index;
mod commit;
mod files;
mod output;
mod pack;
mod scan;
mod segment;
mod segment_writer;
mod staging;
mod vacating;

use std::collections::{BTreeMap, HashMap};
use std::path::Path as OsPath;
use std::sync::Arc;
use std::time::Duration;

pub use commit::{CommitError, NewRelease};
pub use files::InstallLock;
pub use pack::{IndexEntry, Pack, PackRoot, StoredContent};
pub use staging::{BlockWriter, Staging, Wanted};

pub use super::installed::endorsement::Endorsement;
use super::installed::metadata::{InstallFolder, Pointer};
use crate::{EncryptionKey, Error, ErrorKind, Result};
use output::FolderWriter;
use scan::{Release, Scan};

/// Content is written in blocks of this many bytes. A content's last block has what is left. A block
/// in which a [part](crate::packing::Part) ends is stored as several smaller ones.
pub const BLOCK_SIZE: u64 = 1 << super::blocks::BLOCK_BITS;

/// Tells which of an install's files were sound when it was last written. The caller keeps this in
/// its notes, so that the next [verification](Installer::verify) reads only what has changed since.
pub type Stamps = BTreeMap<u32, u32>;

/// Called often during long work, from any thread. An error ends the work, and is returned.
pub type Interrupt<'a> = &'a (dyn Fn() -> Result<()> + Sync);

/// An install as it was when it was opened, and the way to change it.
pub struct Installer {
    scan: Scan,
    /// None if there is none, or if it is damaged or has another key.
    current: Option<Release>,
    output: Arc<FolderWriter>,
}

/// What an install holds.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Status {
    /// The [notes](NewRelease::notes) of its release.
    pub release_notes: String,
    /// The names of its packs.
    pub packs: Vec<String>,
    /// Whether it has a release to [roll back](Installer::roll_back) to.
    pub can_roll_back: bool,
}

impl Installer {
    /// Opens a folder that is an install, is empty or is not there yet. It writes nothing.
    pub fn open(folder: &OsPath) -> Result<Self> {
        let install = InstallFolder::new(folder)?;
        let pointer = install.pointer()?;
        Self::with_pointer(install, pointer)
    }

    /// Opens an install that is too damaged to [open](Self::open), as if it had no release. Its
    /// sound blocks are still used.
    pub fn salvage(folder: &OsPath) -> Result<Self> {
        Self::with_pointer(InstallFolder::new(folder)?, None)
    }

    fn with_pointer(install: InstallFolder, pointer: Option<Pointer>) -> Result<Self> {
        let scan = Scan::new(install, pointer)?;
        Ok(Self { output: FolderWriter::new(&scan, None, None).into(), scan, current: None })
    }

    /// What a folder holds, if a first install has finished there.
    pub fn status(folder: &OsPath) -> Result<Option<Status>> {
        let install = InstallFolder::new(folder)?;
        let Some(pointer) = install.pointer()? else { return Ok(None) };
        let (generation, _) = install.current()?;
        let packs = generation.packs.into_iter().map(|(name, _)| name).collect();
        Ok(Some(Status {
            release_notes: generation.notes,
            packs,
            can_roll_back: pointer.previous != 0,
        }))
    }

    /// Makes the previous release the current one, unless it is damaged. `stamps` finds the
    /// [`Stamps`] in the install's notes.
    pub fn roll_back(
        folder: &OsPath,
        stamps: impl FnOnce(&str) -> Result<Stamps>,
    ) -> Result<Status> {
        let install = InstallFolder::new(folder)?;
        let refusal = |kind, cause| Error::new(kind, cause).in_file(&install.name);
        let none = || refusal(ErrorKind::NotFound, "no release is installed here");
        install.pointer()?.ok_or_else(none)?;
        let _lock = InstallLock::take(&install, |pause| {
            std::thread::sleep(pause);
            Ok(())
        })?;
        let pointer = install.pointer()?.ok_or_else(none)?;
        if pointer.previous == 0 {
            return Err(refusal(ErrorKind::Refused, "it has no earlier release to roll back to"));
        }
        let mut scan = Scan::new(install.clone(), None)?;
        scan.trust(stamps(&pointer.notes)?);
        if !scan.is_sound(pointer.previous)? {
            let cause = "its earlier release is damaged, so it stays as it is";
            return Err(refusal(ErrorKind::Damaged, cause));
        }
        let earlier = Pointer { current: pointer.previous, previous: 0, ..pointer };
        FolderWriter::new(&scan, None, None).write_pointer(&earlier)?;
        Self::status(folder)?.ok_or_else(none)
    }

    /// The text that the last [commit](Self::commit) stored. It outlasts releases and rollbacks.
    pub fn notes(&self) -> Option<&str> {
        self.scan.pointer.as_ref().map(|pointer| &*pointer.notes)
    }

    /// Opens the current release, and reads those of its files that have changed since `stamps`:
    /// with none, all of it. Returns how many of the release's files are damaged.
    ///
    /// `key` is that of the release to come. One that has another is not used for anything.
    pub fn verify(
        &mut self,
        key: Option<&EncryptionKey>,
        stamps: Stamps,
        interrupt: Interrupt<'_>,
    ) -> Result<u64> {
        self.scan.trust(stamps);
        if let Some(pointer) = &self.scan.pointer {
            self.current = self.scan.open(pointer.current, key)?;
        }
        self.output = FolderWriter::new(&self.scan, self.current.as_ref(), key).into();
        match &mut self.current {
            Some(current) if self.scan.has_suspects(&current.generation) => {
                self.scan.check(current, &Default::default(), interrupt)
            }
            _ => Ok(0),
        }
    }

    /// Whether the current release is sound, and has these notes and these packs' names and
    /// [digests](PackRoot::digest).
    pub fn has_release<'a>(
        &self,
        notes: &str,
        packs: impl IntoIterator<Item = (&'a str, [u8; 32])>,
    ) -> bool {
        self.current.as_ref().is_some_and(|current| {
            let installed = current.packs.iter().map(|own| (&*own.name, own.pack.digest()));
            current.generation.notes == notes
                && current.is_sound()
                && packs.into_iter().collect::<Vec<_>>() == installed.collect::<Vec<_>>()
        })
    }

    /// The current release's pack of this name and its entries, unless its index is lost.
    pub fn pack(&self, name: &str) -> Option<(&Pack, &[(IndexEntry, StoredContent)])> {
        let own = self.current.as_ref()?.packs.iter().find(|own| own.name == name)?;
        Some((&own.pack, own.entries()?))
    }

    /// The current release's contents by their hashes, but for those that are empty or damaged.
    pub fn contents(&self) -> HashMap<[u8; 32], StoredContent> {
        let all = self.current.iter().flat_map(Release::sound_contents);
        all.map(|content| (content.hash(), content.clone())).collect()
    }

    /// Prepares for new contents, and finds those of their blocks that are on disk already. It
    /// writes nothing.
    pub fn stage(&self, wanted: Vec<Wanted>, interrupt: Interrupt<'_>) -> Result<Staging> {
        Staging::new(&self.scan, self.current.as_ref(), self.output.clone(), wanted, interrupt)
    }

    /// Waits to be the install's only writer, by calling `sleep`, whose error ends the wait.
    pub fn lock(&self, sleep: impl Fn(Duration) -> Result<()>) -> Result<InstallLock> {
        InstallLock::take(&self.scan.install, sleep)
    }

    /// Whether another writer was at work between opening and the lock. If so, open it again.
    pub fn is_stale(&self, lock: &InstallLock) -> bool {
        self.scan.files != lock.files
            || self.scan.install.pointer().ok().flatten() != self.scan.pointer
    }

    /// Deletes what is left of downloads for other releases, which may be the room that `staging` needs.
    pub fn make_room(&self, _lock: &InstallLock, staging: &Staging) {
        let Scan { install, files, pointer, .. } = &self.scan;
        // A release that cannot be opened does not say which files it needs.
        if self.current.is_some() || files.generations.is_empty() {
            let pointer = pointer.clone().unwrap_or_default();
            files.collect_garbage(install, &pointer, staging.segments());
        }
    }

    /// Makes `release` the current one, or with none keeps that, and stores the text that `notes`
    /// makes. The release to roll back to is mended, and loses its `removed_packs`.
    ///
    /// Then it deletes what no release needs. A [`Pack`] or a [`StoredContent`] that is still held
    /// keeps its release on disk until the next commit.
    pub fn commit(
        &mut self,
        _lock: &InstallLock,
        release: Option<NewRelease>,
        removed_packs: &[&str],
        notes: impl FnOnce(Stamps) -> String,
        interrupt: Interrupt<'_>,
    ) -> Result<(), CommitError> {
        let commit =
            commit::Commit { scan: &self.scan, output: &self.output, removed_packs, interrupt };
        commit.run(self.current.take(), release, notes)
    }

    /// The bytes that it and its block writers have written.
    pub fn written_bytes(&self) -> u64 {
        self.output.written_bytes()
    }
}

impl_debug!(Installer, scan.install.name);
