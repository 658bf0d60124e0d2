//! Opens a source of any sort, with the keys that it needs.

use std::path::Path as OsPath;
use std::sync::Arc;

#[cfg(feature = "store")]
use crate::store::keys::{EncryptionKey, PublicKey, SigningKey};
use crate::{Error, ErrorKind, Folder, InFile, Library, Result};
#[cfg(any(feature = "store", feature = "zip"))]
use crate::{Handles, disk::format::Format};

/// How to open libraries.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct OpenOptions {
    #[cfg(feature = "store")]
    pub(crate) trusted: Vec<PublicKey>,
    #[cfg(feature = "store")]
    pub(crate) signer: Option<Arc<SigningKey>>,
    #[cfg(feature = "store")]
    pub(crate) cipher: Option<EncryptionKey>,
    #[cfg(feature = "store")]
    threads: Option<usize>,
    #[cfg(any(feature = "store", feature = "zip"))]
    pub(crate) handles: Handles,
    #[cfg(feature = "pack")]
    pub(crate) maps_packs: bool,
    trusts_expansion: bool,
    #[cfg(feature = "zip")]
    pub(crate) zip_encoding: Option<crate::backends::zip::Encoding>,
    /// The game's top folders, if what is opened is one of its mods.
    #[cfg(feature = "zip")]
    pub(crate) game_folders: Option<Arc<[crate::Path]>>,
}

impl OpenOptions {
    /// With no keys.
    pub fn new() -> Self {
        Self::default()
    }

    /// Refuses whatever this key, or another that is trusted, did not sign, and so all folders and
    /// zips. Names and bytes are checked against the signature as they are read.
    #[cfg(feature = "crypto")]
    pub fn trust(mut self, key: PublicKey) -> Self {
        self.trusted.push(key);
        self
    }

    /// Signs what is written. Editing a signed library needs the key that signed it, and an
    /// unsigned one must first be signed as it is, by committing an empty transaction.
    #[cfg(feature = "crypto")]
    pub fn sign(self, key: SigningKey) -> Self {
        Self { signer: Some(Arc::new(key)), ..self }
    }

    /// Decrypts the packs that are encrypted, and encrypts new ones.
    #[cfg(feature = "crypto")]
    pub fn encryption_key(self, key: EncryptionKey) -> Self {
        Self { cipher: Some(key), ..self }
    }

    /// The most threads that read one large file, or compress for one commit. The default is one
    /// for each core, and with 1 none is started.
    #[cfg(feature = "store")]
    pub fn threads(self, threads: usize) -> Self {
        Self { threads: Some(threads.max(1)), ..self }
    }

    /// The pool that bounds the open files and connections.
    #[cfg(any(feature = "store", feature = "zip"))]
    pub fn handles(mut self, handles: Handles) -> Self {
        self.handles = handles;
        self
    }

    /// Maps packs into memory, which spares each read its system call. Bytes are still copied out
    /// and checked.
    ///
    /// # Safety
    /// While a pack is open, nothing but Sutler may write to it or shorten it, and its disk must
    /// not fail or be removed: the process would be killed. Renaming another file over it is safe.
    #[cfg(feature = "pack")]
    #[expect(unsafe_code)]
    pub unsafe fn map_packs(self) -> Self {
        Self { maps_packs: true, ..self }
    }

    /// Reads a zip or a mod however far it expands. By default, one is refused as a bomb if it
    /// comes to over 1 GiB and over 100 times its own size, and so is a zip's file of over 256 MiB.
    pub fn allow_any_expansion(mut self) -> Self {
        self.trusts_expansion = true;
        self
    }

    /// The encoding of the names in zips that are not UTF-8, such as `shift_jis`, `gbk`, `cp866` or
    /// `cp850`. Windows writes the code page of its language, and a zip does not say which.
    ///
    /// Without one, such names are read as code page 437, with a [warning](Library::warnings).
    #[cfg(feature = "zip")]
    pub fn zip_encoding(self, label: &str) -> Result<Self> {
        Ok(Self { zip_encoding: Some(crate::backends::zip::Encoding::new(label)?), ..self })
    }

    /// Opens a folder, pack, database, zip or install, ready to be [mounted](crate::Tree::mount).
    pub fn open(&self, source: impl AsRef<OsPath>) -> Result<Arc<dyn Library>> {
        let source = source.as_ref();
        let library =
            if source.is_file() { self.open_file(source) } else { self.open_folder(source) };
        library.in_file(source.display())
    }

    fn open_folder(&self, source: &OsPath) -> Result<Arc<dyn Library>> {
        #[cfg(feature = "store")]
        if crate::store::Install::is_in(source) {
            return Ok(Arc::new(crate::store::Install::open(source, self)?));
        }
        let folder = Folder::open(source).map_err(|error| match error.kind() {
            ErrorKind::NotFound if source.extension().is_some() => {
                Error::new(error.kind(), error.message().replacen("folder", "file", 1))
            }
            _ => error,
        })?;
        self.check_unsigned("a folder").map(|()| Arc::new(folder) as _)
    }

    #[cfg(any(feature = "store", feature = "zip"))]
    fn open_file(&self, source: &OsPath) -> Result<Arc<dyn Library>> {
        let backing = crate::disk::tracked::BackingFile::new(source)?;
        match Format::of(&backing)? {
            #[cfg(feature = "zip")]
            Format::Zip => {
                self.check_unsigned("a zip")?;
                Ok(Arc::new(crate::backends::zip::Zip::open(backing, self)?))
            }
            #[cfg(feature = "store")]
            format @ (Format::Pack | Format::Database) => {
                Ok(Arc::new(crate::Store::open_as(backing, format, self)?))
            }
            #[cfg(not(all(feature = "store", feature = "zip")))]
            format => Err(format.not_built()),
        }
    }

    #[cfg(not(any(feature = "store", feature = "zip")))]
    fn open_file(&self, _: &OsPath) -> Result<Arc<dyn Library>> {
        let cause = "this is a file, and the `pack`, `database` and `zip` features are off";
        Err(Error::unsupported(cause))
    }

    /// Refuses an archive of `packed` bytes whose files come to `size`, if it is a bomb.
    #[cfg(any(feature = "mods", feature = "zip"))]
    pub(crate) fn check_expansion(&self, packed: u64, size: u64) -> Result<()> {
        self.check_ratio(packed, size, 1 << 30)
    }

    #[cfg(any(feature = "mods", feature = "zip"))]
    pub(crate) fn check_ratio(&self, packed: u64, size: u64, harmless: u64) -> Result<()> {
        // Real content seldom shrinks 20 times; deflate can shrink zeros 1,032 times.
        if self.trusts_expansion || size <= harmless || size / 100 <= packed {
            return Ok(());
        }
        let cause = format!("{packed} bytes would expand to {size}, as a decompression bomb does");
        Err(Error::refused(cause))
    }

    fn check_unsigned(&self, sort: &str) -> Result<()> {
        #[cfg(feature = "store")]
        if !self.trusted.is_empty() {
            let cause =
                format!("it is not signed: {sort} cannot be, and only what is signed is trusted");
            return Err(Error::new(ErrorKind::Untrusted, cause));
        }
        let _ = sort;
        Ok(())
    }

    #[cfg(feature = "store")]
    pub(crate) fn thread_count(&self) -> usize {
        self.threads.unwrap_or_else(crate::parallel::cores)
    }
}
