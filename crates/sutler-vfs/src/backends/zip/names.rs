//! Turns the names in a zip into text.
//!
//! The format says code page 437 unless a flag or an extra field says UTF-8. But macOS and Linux
//! write UTF-8 without saying so, and Windows writes its own code page, which the zip does not name.

use oem_cp::code_table::{DECODING_TABLE_CP_MAP, DECODING_TABLE_CP437};
use oem_cp::code_table_type::TableType;
use rawzip::ZipFileHeaderRecord;
use rawzip::extra_fields::ExtraFieldId;

use crate::{Error, Result};

/// The encoding of names that are not UTF-8.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Encoding {
    /// One that has a label in the WHATWG Encoding Standard.
    Web(&'static encoding_rs::Encoding),
    Dos(u16, &'static TableType),
}

impl Encoding {
    /// By a label such as `shift_jis`, or the number of a code page, such as `cp850`.
    pub(crate) fn new(label: &str) -> Result<Self> {
        let lower = label.trim().to_ascii_lowercase();
        let page = lower.trim_start_matches(['c', 'p', 'i', 'b', 'm', '-', ' ']).parse().ok();
        if let Some((&page, table)) = page.and_then(|page| DECODING_TABLE_CP_MAP.get_entry(&page)) {
            return Ok(Self::Dos(page, table));
        }
        let standard = match page {
            Some(932) => "shift_jis",
            Some(936) => "gbk",
            Some(949) => "euc-kr",
            Some(950) => "big5",
            Some(page) => &format!("windows-{page}"),
            None => &lower,
        };
        match encoding_rs::Encoding::for_label(standard.as_bytes()) {
            Some(encoding) if encoding.is_ascii_compatible() => Ok(Self::Web(encoding)),
            _ => Err(Error::invalid(format!(
                "\"{label}\" is not an encoding of names; give one such as shift_jis, gbk, big5, euc-kr, cp866 or cp850"
            ))),
        }
    }

    pub(super) fn decode(self, name: &[u8]) -> Option<String> {
        match self {
            Self::Web(encoding) => {
                encoding.decode_without_bom_handling_and_without_replacement(name).map(Into::into)
            }
            Self::Dos(_, table) => table.decode_string_checked(name),
        }
    }
}

impl std::fmt::Display for Encoding {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Web(encoding) => f.write_str(encoding.name()),
            Self::Dos(page, _) => write!(f, "code page {page}"),
        }
    }
}

/// A name that the zip says is UTF-8, by its flag or in Info-ZIP's extra field.
pub(super) fn declared<'a>(record: &'a ZipFileHeaderRecord<'_>) -> Option<&'a str> {
    let stored = record.file_path().as_bytes();
    // The field is a version, the CRC of the name that it stands for, and the name.
    let name_in = |field: &'a [u8]| {
        let name = field.strip_prefix(&[1])?.strip_prefix(&crc32fast::hash(stored).to_le_bytes());
        name.filter(|name| !name.is_empty())
    };
    let unicode =
        (record.extra_fields().filter(|(id, _)| *id == ExtraFieldId::INFO_ZIP_UNICODE_PATH))
            .find_map(|(_, field)| name_in(field));
    str::from_utf8(unicode.or(record.flags().is_utf8().then_some(stored))?).ok()
}

/// As the format prescribes, for when nobody has said otherwise.
pub(super) fn as_code_page_437(name: &[u8]) -> String {
    oem_cp::decode_string_complete_table(name, &DECODING_TABLE_CP437)
}
