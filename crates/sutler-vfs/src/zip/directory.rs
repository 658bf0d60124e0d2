//! Reads a zip's central directory into paths, as its maker meant them.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry as Vacancy;
use std::sync::{Arc, OnceLock};

use oem_cp::code_table::DECODING_TABLE_CP437;
use rawzip::extra_fields::ExtraFieldId;
use rawzip::{
    CompressionMethod, ReaderAt, ZipArchive, ZipArchiveEntryWayfinder, ZipFileHeaderRecord,
};

use crate::disk::is_system_clutter;
use crate::disk::tracked::Site;
use crate::{Error, ErrorKind, OpenOptions, Path, Result};

/// A blank 8,192² RGBA image is this large, and honest.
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
    pub(super) refusal: Option<Arc<Error>>,
    /// Of a long stream that has been read through and found sound.
    pub(super) block_crcs: OnceLock<Arc<[u32]>>,
}

#[derive(Default)]
pub(super) struct Directory {
    /// By folded path.
    pub(super) members: BTreeMap<String, Member>,
    /// Of the members that have no path.
    pub(super) flaws: Vec<Error>,
}

pub(super) fn read(
    archive: &ZipArchive<impl ReaderAt>,
    site: &Site,
    options: &OpenOptions,
) -> Result<Directory> {
    let refusal =
        |cause: &str| Error::new(ErrorKind::Refused, format!("refused in {}: {cause}", site.name));
    let mut directory = Directory::default();
    let (mut members, mut spans, mut total) = (Vec::new(), Vec::new(), 0_u64);
    let mut buffer = vec![0; rawzip::MAX_CENTRAL_DIRECTORY_RECORD_SIZE];
    let mut records = archive.entries(&mut buffer);
    let (mut count, mut first_start) = (0_u64, u64::MAX);
    while let Some(record) = records.next_entry().map_err(|cause| super::explain(site, &cause))? {
        (count, first_start) = (count + 1, first_start.min(record.local_header_offset()));
        let name = name(&record);
        let (size, packed) = (record.uncompressed_size_hint(), record.compressed_size_hint());
        let is_folder = name.ends_with(['/', '\\']) || (size == 0 && has_folder_mode(&record));
        if is_folder || name.split(['/', '\\']).any(is_system_clutter) {
            continue;
        }
        let is_absolute = name.starts_with(['/', '\\'])
            || matches!(name.as_bytes(), [drive, b':', ..] if drive.is_ascii_alphabetic());
        let Some(path) = Path::of_file(&name).ok().filter(|_| !is_absolute) else {
            directory
                .flaws
                .push(refusal("its name leaves the root folder, or is too long").in_file(&name));
            continue;
        };
        let method = record.compression_method();
        let unsupported = |cause: String| {
            Error::new(ErrorKind::Unsupported, format!("in {}, {cause}", site.name))
        };
        let refusal = if record.mode().is_symlink() {
            Some(refusal("it is a link"))
        } else if let Err(bomb) = options.check_ratio(packed, size, HARMLESS_FILE) {
            Some(refusal(bomb.message()))
        } else if record.flags().is_encrypted() {
            Some(unsupported("it needs a password; zip it without one".into()))
        } else if !super::content::METHODS.contains(&method) {
            Some(unsupported(format!("it is compressed by method {method}; zip it with Deflate")))
        } else {
            total = total.saturating_add(size);
            None
        };
        spans.push((record.local_header_offset(), packed, members.len()));
        members.push(Member {
            path,
            wayfinder: record.wayfinder(),
            start: record.local_header_offset(),
            method,
            crc: record.crc32(),
            name_crc: name_crc(record.file_path().as_ref()),
            refusal: refusal.map(Arc::new),
            block_crcs: OnceLock::new(),
        });
    }
    // Old tools let the count wrap instead of using zip64.
    if count as u16 != archive.entries_hint() as u16 {
        return Err(site.damaged("its list of files is shorter or longer than it says"));
    }
    // A zip that has lost its end would otherwise be taken for the last zip that is stored in it.
    let mut magic = [0; 4];
    if first_start != 0
        && archive.get_ref().read_at(&mut magic, 0).is_ok()
        && magic == *b"PK\x03\x04"
    {
        return Err(site.damaged("it is cut short, or its list of files is broken"));
    }
    spans.sort_unstable();
    for &[(start, len, member), (next, ..)] in spans.array_windows() {
        if start.saturating_add(len) >= next {
            let cause =
                "it overlaps another file, so the zip is damaged, split or a decompression bomb";
            members[member].refusal = Some(refusal(cause).into());
        }
    }
    options.check_expansion(archive.end_offset(), total)?;

    let enclosure = enclosure(site, &members);
    for mut member in members {
        member.path = member.path.below(&enclosure).unwrap_or(member.path);
        match directory.members.entry(member.path.folded().into_owned()) {
            Vacancy::Vacant(place) => _ = place.insert(member),
            Vacancy::Occupied(mut place) => {
                // A zip that was updated by appending has a name twice, and means the later.
                let (earlier, later) = (place.get(), member.path.as_str());
                if earlier.path.as_str() != later {
                    member.refusal = Some(Error::ambiguous(earlier.path.as_str(), later).into());
                }
                place.insert(member);
            }
        }
    }
    Ok(directory)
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

/// The format says code page 437 unless a flag or an extra field says UTF-8, but macOS and Linux
/// write UTF-8 without saying so.
fn name(record: &ZipFileHeaderRecord<'_>) -> String {
    let path = record.file_path();
    let stored: &[u8] = path.as_ref();
    // The field is a version, the CRC of the name that it stands for, and the name.
    let start = [&[1][..], &crc32fast::hash(stored).to_le_bytes()].concat();
    let unicode =
        (record.extra_fields().filter(|(id, _)| *id == ExtraFieldId::INFO_ZIP_UNICODE_PATH))
            .find_map(|(_, field)| field.strip_prefix(&start[..]).filter(|name| !name.is_empty()));
    str::from_utf8(unicode.unwrap_or(stored)).map_or_else(
        |_| oem_cp::decode_string_complete_table(stored, &DECODING_TABLE_CP437),
        str::to_owned,
    )
}

/// The folder that holds every member and is named like the zip, or else the root.
fn enclosure(site: &Site, members: &[Member]) -> Path {
    let stem = site.path.file_stem().unwrap_or_default().to_string_lossy();
    // A browser saves a second download as "name (1).zip".
    let is_number =
        |end: &str| end.strip_suffix(')').is_some_and(|number| number.parse::<u32>().is_ok());
    let first_download =
        stem.rsplit_once('(').filter(|(_, end)| is_number(end)).map(|(name, _)| name);
    let holds_all = |folder: &Path| {
        members.iter().all(|member| member.path.below(folder).is_some_and(|rest| !rest.is_root()))
    };
    let names = [&*stem].into_iter().chain(first_download);
    names.filter_map(|name| Path::new(name).ok()).find(holds_all).unwrap_or_default()
}
