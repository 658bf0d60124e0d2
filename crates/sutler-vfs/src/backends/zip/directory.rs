//! Reads a zip's central directory into paths, as its maker meant them.

use std::collections::BTreeMap;
use std::sync::{Arc, OnceLock};

use rawzip::{
    CompressionMethod, ReaderAt, ZipArchive, ZipArchiveEntryWayfinder, ZipFileHeaderRecord,
};

use super::{Encoding, enclosure, names};
use crate::disk::is_system_clutter;
use crate::disk::tracked::BackingFile;
use crate::{Error, OpenOptions, Path, Result};

/// A blank 8,192² RGBA image is this large, and is no bomb.
const HARMLESS_FILE: u64 = 256 << 20;

pub(super) struct Member {
    pub(super) path: Path,
    pub(super) wayfinder: ZipArchiveEntryWayfinder,
    /// Where its own header is.
    pub(super) start: u64,
    pub(super) method: CompressionMethod,
    pub(super) crc: u32,
    /// Of the name as it is stored, which the member's own header repeats.
    pub(super) name_crc: u32,
    /// Why it cannot be read, if it cannot.
    pub(super) refusal: Option<Error>,
    /// Of a file that is read in parts, once it has been read through and found sound.
    pub(super) block_crcs: OnceLock<Arc<[u32]>>,
}

#[derive(Default)]
pub(super) struct CentralDirectory {
    /// By folded path.
    pub(super) members: BTreeMap<String, Member>,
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
            wayfinder: record.wayfinder(),
            start: record.local_header_offset(),
            method: record.compression_method(),
            crc: record.crc32(),
            name_crc: name_crc(record.file_path().as_ref()),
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
    for mut member in members {
        member.path = member.path.below(&enclosure).unwrap_or(member.path);
        directory.insert(member);
    }
    Ok(directory)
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

/// Some tools turn the separators in one of a name's two places only.
pub(super) fn name_crc(stored: &[u8]) -> u32 {
    let turned: Vec<_> =
        stored.iter().map(|&byte| if byte == b'\\' { b'/' } else { byte }).collect();
    crc32fast::hash(&turned)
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
    /// A zip that was updated by appending has a name twice, and means the later.
    fn insert(&mut self, mut member: Member) {
        let (folded, later) = (member.path.folded().into_owned(), member.path.as_str());
        if let Some(earlier) = self.members.get(&folded).filter(|own| own.path.as_str() != later) {
            member.refusal = Some(Error::ambiguous(earlier.path.as_str(), later));
        }
        self.members.insert(folded, member);
    }

    /// A member's name. It notes one that is in doubt, or that is not in the given encoding.
    fn name(
        &mut self,
        record: &ZipFileHeaderRecord<'_>,
        encoding: Option<Encoding>,
        backing: &BackingFile,
    ) -> Option<String> {
        let path = record.file_path();
        let stored: &[u8] = path.as_ref();
        if let Some(name) = names::declared(record) {
            return Some(name);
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
            return name;
        }
        if let Ok(name) = str::from_utf8(stored) {
            return Some(name.to_owned());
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
        Some(name)
    }
}
