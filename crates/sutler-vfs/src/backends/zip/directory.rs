//! Reads a zip's central directory into paths, as its maker meant them.

use std::borrow::Cow;
use std::sync::OnceLock;

use rawzip::{ReaderAt, ZipArchive, ZipFileHeaderRecord};

use super::members::{Member, Members};
use super::stored::name_hash;
use super::{Encoding, enclosure, names};
use crate::disk::is_system_clutter;
use crate::disk::tracked::BackingFile;
use crate::{Error, OpenOptions, Path, Result};

/// A blank 8,192² RGBA image is this large, and is no bomb.
const HARMLESS_FILE: u64 = 256 << 20;

#[derive(Default)]
pub(super) struct CentralDirectory {
    pub(super) members: Members,
    /// Of the members that have no path.
    pub(super) errors: Vec<Error>,
    /// Says that some names may have been read in the wrong encoding.
    pub(super) encoding_warning: Option<Error>,
}

pub(super) fn read(
    archive: &ZipArchive<impl ReaderAt>,
    backing: &BackingFile,
    options: &OpenOptions,
) -> Result<CentralDirectory> {
    let mut directory = CentralDirectory::default();
    let (mut members, mut spans, mut total) = (Vec::new(), Vec::new(), 0_u64);
    let mut buffer = vec![0; rawzip::MAX_CENTRAL_DIRECTORY_RECORD_SIZE];
    let encoding = options.zip_encoding.filter(|_| has_legacy_names(archive, &mut buffer));
    let mut records = archive.entries(&mut buffer);
    let (mut count, mut first_start) = (0_u64, u64::MAX);
    while let Some(record) =
        records.next_entry().map_err(|cause| super::explain(backing, &cause))?
    {
        (count, first_start) = (count + 1, first_start.min(record.local_header_offset()));
        let Some(name) = directory.name(&record, encoding, backing) else { continue };
        let size = record.uncompressed_size_hint();
        let is_folder = name.ends_with(['/', '\\']) || (size == 0 && has_folder_mode(&record));
        if is_folder || name.split(['/', '\\']).any(is_system_clutter) {
            continue;
        }
        let is_absolute = name.starts_with(['/', '\\'])
            || matches!(name.as_bytes(), [drive, b':', ..] if drive.is_ascii_alphabetic());
        let Some(path) = Path::of_file(&name).ok().filter(|_| !is_absolute) else {
            directory.errors.push(
                refused(backing, "its name leaves the root folder, or is too long").in_file(&name),
            );
            continue;
        };
        let refusal = why_unreadable(&record, backing, options);
        if refusal.is_none() {
            total = total.saturating_add(size);
        }
        spans.push((record.local_header_offset(), record.compressed_size_hint(), members.len()));
        members.push(Member {
            path,
            size,
            stored_size: record.compressed_size_hint(),
            start: record.local_header_offset(),
            method: record.compression_method(),
            crc: record.crc32(),
            name_len: record.file_path().as_bytes().len() as u16,
            name_hash: name_hash(record.file_path().as_bytes()),
            refusal,
            block_crcs: OnceLock::new(),
        });
    }
    check_is_whole(archive, backing, count, first_start)?;
    spans.sort_unstable();
    for &[(start, len, member), (next, ..)] in spans.array_windows() {
        if start.saturating_add(len) >= next {
            let cause =
                "it overlaps another file, so the zip is damaged, split or a decompression bomb";
            members[member].refusal = Some(refused(backing, cause));
        }
    }
    options.check_expansion(archive.end_offset(), total)?;

    let stem = backing.path.file_stem().unwrap_or_default().to_string_lossy();
    let paths = members.iter().map(|member| &member.path);
    let enclosure = enclosure::find(&stem, paths, options.game_folders.as_deref());
    if !enclosure.is_root() {
        for Member { path, .. } in &mut members {
            *path = path.below(&enclosure).unwrap_or_else(|| path.clone());
        }
    }
    Ok(CentralDirectory { members: Members::new(members), ..directory })
}

fn refused(backing: &BackingFile, cause: &str) -> Error {
    Error::refused(format!("refused in {}: {cause}", backing.name))
}

fn why_unreadable(
    record: &ZipFileHeaderRecord<'_>,
    backing: &BackingFile,
    options: &OpenOptions,
) -> Option<Error> {
    let (size, packed) = (record.uncompressed_size_hint(), record.compressed_size_hint());
    let unsupported = |cause: &str| Error::unsupported(format!("in {}, {cause}", backing.name));
    let method = record.compression_method();
    if record.mode().is_symlink() {
        Some(refused(backing, "it is a link"))
    } else if let Err(bomb) = options.check_ratio(packed, size, HARMLESS_FILE) {
        Some(refused(backing, bomb.message()))
    } else if record.flags().is_encrypted() {
        Some(unsupported("it needs a password; zip it without one"))
    } else if !super::content::METHODS.contains(&method) {
        Some(unsupported(&format!("it is compressed by method {method}; zip it with Deflate")))
    } else {
        None
    }
}

/// `count` records were found, and the first member starts at `first_start`.
fn check_is_whole(
    archive: &ZipArchive<impl ReaderAt>,
    backing: &BackingFile,
    count: u64,
    first_start: u64,
) -> Result<()> {
    // Old tools let the count wrap instead of using zip64.
    if count as u16 != archive.entries_hint() as u16 {
        return Err(backing.damaged("its list of files is shorter or longer than it says"));
    }
    // A zip that has lost its end would otherwise be taken for the last zip that is stored in it.
    let mut magic = [0; 4];
    if first_start != 0
        && archive.get_ref().read_at(&mut magic, 0).is_ok()
        && magic == *b"PK\x03\x04"
    {
        return Err(backing.damaged("it is cut short, or its list of files is broken"));
    }
    Ok(())
}

fn has_folder_mode(record: &ZipFileHeaderRecord<'_>) -> bool {
    record.mode().value() & 0o170_000 == 0o040_000
}

/// Whether any name is not UTF-8. Then those that could be are so by chance.
fn has_legacy_names(archive: &ZipArchive<impl ReaderAt>, buffer: &mut [u8]) -> bool {
    let mut records = archive.entries(buffer);
    while let Ok(Some(record)) = records.next_entry() {
        if str::from_utf8(record.file_path().as_ref()).is_err()
            && names::declared(&record).is_none()
        {
            return true;
        }
    }
    false
}

impl CentralDirectory {
    /// A member's name. It notes one that is in doubt, or that is not in the given encoding.
    fn name<'a>(
        &mut self,
        record: &'a ZipFileHeaderRecord<'_>,
        encoding: Option<Encoding>,
        backing: &BackingFile,
    ) -> Option<Cow<'a, str>> {
        let stored = record.file_path().as_bytes();
        if let Some(name) = names::declared(record) {
            return Some(name.into());
        }
        if let Some(encoding) = encoding {
            let name = encoding.decode(stored);
            if name.is_none() {
                let cause = format!(
                    "in {}, its name is not {encoding}; give the zip's true encoding",
                    backing.name
                );
                self.errors.push(Error::unsupported(cause).in_file(stored.escape_ascii()));
            }
            return name.map(Into::into);
        }
        if let Ok(name) = str::from_utf8(stored) {
            return Some(name.into());
        }
        let name = names::as_code_page_437(stored);
        self.encoding_warning.get_or_insert_with(|| {
            let cause = format!(
                "its names are not UTF-8, and a zip does not say their encoding, so they were read as \
                code page 437 (\"{name}\"); if that is wrong, give the encoding, as in \
                --zip-encoding shift_jis"
            );
            Error::unsupported(cause).in_file(&backing.name)
        });
        Some(name.into())
    }
}
