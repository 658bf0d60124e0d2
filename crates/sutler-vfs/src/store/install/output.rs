//! What all writers of an install share, and the writing of its pointer and its generations.

use std::path::Path as OsPath;
use std::sync::atomic::{AtomicU32, AtomicU64, Ordering::Relaxed};
use std::{fs, io};

use super::scan::{Release, Scan};
use crate::disk::{AtomicFile, sync_directory};
use crate::store::format::{OLDEST_VERSION, checksum, put_text};
use crate::store::installed::metadata::{Generation, InstallFolder, MAGIC, POINTERS, Pointer};
use crate::{EncryptionKey, Error, Result};

pub(super) struct FolderWriter {
    pub(super) install: InstallFolder,
    pub(super) key: Option<EncryptionKey>,
    /// The highest number that any file of the install has.
    last_number: AtomicU32,
    written: AtomicU64,
}

pub(super) fn cannot_write(install: &InstallFolder, cause: &io::Error) -> Error {
    Error::io(format!("cannot write to it: {cause}")).in_file(&install.name)
}

impl FolderWriter {
    pub(super) fn new(scan: &Scan, current: Option<&Release>, key: Option<&EncryptionKey>) -> Self {
        // The number of a file that has gone missing is not given to another.
        let used = current.iter().flat_map(|own| &own.generation.segments).map(|used| used.segment);
        let pointed = scan.pointer.iter().flat_map(|pointer| [pointer.current, pointer.previous]);
        let last_number = used.chain(pointed).fold(scan.files.last_number(), u32::max).into();
        Self { install: scan.install.clone(), key: key.cloned(), last_number, written: 0.into() }
    }

    pub(super) fn next_number(&self) -> u32 {
        self.last_number.fetch_add(1, Relaxed) + 1
    }

    pub(super) fn count_written(&self, bytes: usize) {
        self.written.fetch_add(bytes as u64, Relaxed);
    }

    pub(super) fn written_bytes(&self) -> u64 {
        self.written.load(Relaxed)
    }

    pub(super) fn write_pointer(&self, pointer: &Pointer) -> Result<()> {
        let mut body = [pointer.current, pointer.previous].map(u32::to_le_bytes).concat();
        put_text(&pointer.notes, &mut body);
        self.write(&self.install.folder.join(POINTERS[0]), OLDEST_VERSION, &body)?;
        // It has committed. If this fails, the next update writes it.
        _ = self.write(&self.install.folder.join(POINTERS[1]), OLDEST_VERSION, &body);
        Ok(())
    }

    /// Returns its number. `version` is that of the pack format which its contents need.
    pub(super) fn write_generation(&self, generation: &Generation, version: u32) -> Result<u32> {
        let Generation { notes, key_check, endorsements, packs, segments } = generation;
        let mut body = Vec::new();
        put_text(notes, &mut body);
        body.push(key_check.is_some().into());
        body.extend(key_check.unwrap_or_default());
        body.extend((endorsements.len() as u32).to_le_bytes());
        for endorsement in endorsements {
            body.extend([&endorsement.from[..], &endorsement.to, &endorsement.signature].concat());
        }
        body.extend((packs.len() as u32).to_le_bytes());
        for (name, root) in packs {
            put_text(name, &mut body);
            root.encode(&mut body);
        }
        body.extend((segments.len() as u32).to_le_bytes());
        for used in segments {
            body.extend(used.segment.to_le_bytes());
            body.extend([used.len, used.used].map(u64::to_le_bytes).as_flattened());
        }
        let number = self.next_number();
        self.write(&self.install.file(number, "generation"), version, &body).map(|()| number)
    }

    fn write(&self, file: &OsPath, version: u32, body: &[u8]) -> Result<()> {
        let mut bytes = [MAGIC, &version.to_le_bytes()[..], body].concat();
        bytes.extend(checksum(&bytes).to_le_bytes());
        // There is one writer, so one name will do, and kills leave at most one such file.
        let draft = self.install.folder.join("draft");
        _ = fs::remove_file(&draft);
        // What it names must be there after a power cut, if it is.
        sync_directory(&self.install.folder)
            .and_then(|()| AtomicFile::create_at(draft, file)?.commit_with(&bytes))
            .map_err(|cause| cannot_write(&self.install, &cause))?;
        self.count_written(bytes.len());
        Ok(())
    }
}
