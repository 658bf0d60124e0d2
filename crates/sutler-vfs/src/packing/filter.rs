//! Tells which files must not ship: secrets, and what other programs leave in a folder.

mod given;
mod markers;
pub(crate) mod names;

use std::fmt;
use std::io::{self, Read};

use given::GivenKeys;

use crate::{File, InFile, OpenOptions, Path, Result};

/// How much is searched of a file that is not text. Text is searched to its end.
const BINARY_BOUND: usize = 64 << 10;

/// Why a file does not ship.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum ExclusionReason {
    /// What a file manager leaves about, such as `.DS_Store`.
    Clutter,
    /// A folder or file of version control, such as `.git`.
    VersionControl,
    /// A folder that is marked as a cache, such as a build's.
    Cache,
    /// Another program's private key or credentials.
    Secret,
    /// One of Sutler's signing or encryption keys. No rule can ship it.
    OwnSecret,
}

impl fmt::Display for ExclusionReason {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Clutter => "a file manager made it",
            Self::VersionControl => "it belongs to version control",
            Self::Cache => "it is a cache",
            Self::Secret => "it looks like a private key or credentials",
            Self::OwnSecret => "it holds a secret key, which never ships",
        })
    }
}

/// Something that does not ship.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Excluded {
    /// The file, or the folder whose name keeps all that is in it from shipping.
    pub path: Path,
    /// Why.
    pub reason: ExclusionReason,
}

impl Excluded {
    /// The outermost folder or file on `path` whose name keeps it from shipping. It reads nothing.
    pub fn by_name(path: &Path) -> Option<Self> {
        let (len, reason) = names::find(path.as_str())?;
        Some(Self { path: Path::new(&path.as_str()[..len]).ok()?, reason })
    }

    /// The same for a file, or for the place that a link on its way leads to.
    pub(crate) fn by_path_or_link(file: &File) -> Option<Self> {
        let by_target = || {
            let linked = file.mount().library().as_folder()?.linked(file.entry.path())?;
            let names: Vec<_> = linked.rest.iter().map(|name| name.to_string_lossy()).collect();
            // git-annex keeps large files there, and a link in the place of each.
            let is_annexed =
                names.array_windows().any(|[one, next]| one == ".git" && next == "annex");
            let (_, reason) = names::find(&names.join("/")).filter(|_| !is_annexed)?;
            Some(Self { path: file.path().clone(), reason })
        };
        Self::by_name(file.path()).or_else(by_target)
    }

    /// Whether a rule can ship it all the same.
    pub(crate) fn can_be_allowed(&self) -> bool {
        self.reason != ExclusionReason::OwnSecret
    }

    #[cfg(feature = "store")]
    pub(crate) fn warning(&self) -> crate::Error {
        crate::Error::refused(format!("left out: {}", self.reason)).in_file(&self.path)
    }
}

/// Finds what must not ship, by name and by content. A [`Packer`](crate::Packer) has one of its own;
/// this is for other tools that ship files.
#[derive(Clone, Default, Hash)]
pub struct ShipFilter {
    given: GivenKeys,
}

impl ShipFilter {
    /// One that knows secrets by their form alone.
    pub fn new() -> Self {
        Self::default()
    }

    /// Has it know the signing and encryption keys of `options` too, in any form.
    #[must_use]
    #[cfg_attr(not(feature = "crypto"), expect(unused_mut, unused_variables))]
    pub fn with_keys(mut self, options: &OpenOptions) -> Self {
        #[cfg(feature = "crypto")]
        {
            if let Some(signer) = &options.signer {
                self.given.add(signer.digits().as_bytes());
            }
            if let Some(cipher) = &options.cipher {
                self.given.add(&cipher.secret);
            }
        }
        self
    }

    /// Why `file` does not ship, if it does not. With `is_allowed`, a rule says that it ships, and
    /// only Sutler's own secrets are kept back.
    pub fn check(&self, file: &File, is_allowed: bool) -> Result<Option<Excluded>> {
        if !is_allowed && let Some(named) = Excluded::by_path_or_link(file) {
            return Ok(Some(named));
        }
        let excluded = self.by_content(file.path(), file.stored().open()?)?;
        Ok(excluded.filter(|excluded| !is_allowed || !excluded.can_be_allowed()))
    }

    pub(crate) fn by_content(&self, path: &Path, content: impl Read) -> Result<Option<Excluded>> {
        let found = self.search(content, names::original(&path.name().to_ascii_lowercase()));
        let found = found.in_file(path)?;
        Ok(found.map(|reason| Excluded { path: path.clone(), reason }))
    }

    /// Whether a pack would come to hold one of Sutler's secret keys. What is compressed already is not opened.
    #[cfg(feature = "store")]
    pub(crate) fn stores_own_secret(&self, content: &crate::Content) -> Result<bool> {
        use crate::Content;
        let stream = match content {
            Content::Precompressed(_) | Content::Stored(_) => return Ok(false),
            Content::Copy(file) => file.stored().open()?,
            content => content.open()?,
        };
        Ok(self.holds_own_secret(stream)?)
    }

    /// Whether content holds one of Sutler's secret keys.
    pub fn holds_own_secret(&self, content: impl Read) -> io::Result<bool> {
        Ok(self.search(content, "")? == Some(ExclusionReason::OwnSecret))
    }

    /// The gravest secret in the content of a file with this name, which is in lower case.
    fn search(&self, mut content: impl Read, name: &str) -> io::Result<Option<ExclusionReason>> {
        // Pieces overlap by more than a key can take, so each key is whole in one of them.
        let overlap = markers::REACH + self.given.reach();
        let step = BINARY_BOUND.max(overlap);
        let piece_len = step + overlap;
        let mut piece = Vec::with_capacity(piece_len);
        content.by_ref().take(piece_len as u64).read_to_end(&mut piece)?;
        if self.given.is_copy(&piece) {
            return Ok(Some(ExclusionReason::OwnSecret));
        }
        // It matters only for reading on, and for the given keys.
        let is_text = (piece.len() == piece_len || !self.given.is_empty()) && is_text(&piece);
        let is_environment =
            name.ends_with(".env") && markers::sets_variables(&given::normal(&piece));
        let mut found =
            (is_environment || markers::is_key_store(&piece)).then_some(ExclusionReason::Secret);
        loop {
            found = found.max(markers::find(&piece));
            if found == Some(ExclusionReason::OwnSecret) || (is_text && self.given.is_in(&piece)) {
                return Ok(Some(ExclusionReason::OwnSecret));
            }
            if !is_text || piece.len() < piece_len {
                return Ok(found);
            }
            piece.drain(..step);
            content.by_ref().take(step as u64).read_to_end(&mut piece)?;
        }
    }
}

impl_debug!(ShipFilter);

/// Whether content starts as text does, in UTF-16 or in any encoding that extends ASCII.
fn is_text(content: &[u8]) -> bool {
    let start = &content[..content.len().min(1024)];
    let zeros = start.iter().filter(|&&byte| byte == 0).count();
    let controls = start.iter().filter(|byte| matches!(byte, 1..=8 | 14..=26 | 28..=31)).count();
    matches!(start, [0xff, 0xfe, ..] | [0xfe, 0xff, ..])
        || (zeros <= start.len().div_ceil(2) && controls <= start.len() / 64)
}
