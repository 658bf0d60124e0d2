//! Tells which sort of library a file is.

use std::io::Read;

use super::output::{PACK_MAGIC, SQLITE_MAGIC};
use super::tracked::BackingFile;
use crate::{Error, Result};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Format {
    Pack,
    Database,
    Zip,
}

impl Format {
    pub(crate) fn by_extension(file: &std::path::Path) -> Option<Self> {
        match &*file.extension()?.to_str()?.to_ascii_lowercase() {
            "pak" => Some(Self::Pack),
            "db" | "sqlite" => Some(Self::Database),
            "zip" => Some(Self::Zip),
            _ => None,
        }
    }

    /// Either copy of the header will do.
    pub(crate) fn starts_a_pack(start: &[u8]) -> bool {
        start.chunks(512).take(2).any(|header| header.starts_with(&PACK_MAGIC))
    }

    /// Games rename their archives, so content decides.
    pub(crate) fn of(backing: &BackingFile) -> Result<Self> {
        #[cfg_attr(not(all(unix, feature = "database")), expect(unused_variables))]
        let len = backing.stamp()?.size;
        let named = Self::by_extension(&backing.path);
        // Closing a file drops every POSIX lock that the process has on it, SQLite's included.
        if named == Some(Self::Database) {
            return Ok(Self::Database);
        }
        // So SQLite is asked about any file that could be its own, as it closes files safely. Its
        // files are whole pages, which spares nearly every pack and zip the cost.
        #[cfg(all(unix, feature = "database"))]
        if len > 0 && len % 512 == 0 && crate::store::is_sqlite(&backing.path) {
            return Ok(Self::Database);
        }
        let mut start = Vec::with_capacity(520);
        backing.open()?.take(520).read_to_end(&mut start)?;
        if Self::starts_a_pack(&start) {
            Ok(Self::Pack)
        } else if start.starts_with(SQLITE_MAGIC) {
            Ok(Self::Database)
        } else if start.starts_with(b"PK") || named == Some(Self::Zip) {
            Ok(Self::Zip)
        } else if start.is_empty() {
            Err(Error::damaged("the file is empty"))
        } else {
            Err(Error::unsupported("this is not a folder, Sutler pack, database or zip"))
        }
    }

    #[cfg(not(all(feature = "database", feature = "zip")))]
    pub(crate) fn not_built(self) -> Error {
        let feature = ["pack", "database", "zip"][self as usize];
        Error::unsupported(format!("this is a {feature}, and the `{feature}` feature is off"))
    }
}
