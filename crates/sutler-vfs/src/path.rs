//! The one path rule, the same in every library on every operating system.

pub(crate) mod glob;
mod portable;

use std::borrow::Cow;
use std::cmp::Ordering;
use std::fmt;
use std::hash::{Hash, Hasher};
use std::sync::Arc;

use unicase::UniCase;
use unicode_normalization::UnicodeNormalization;

use crate::{Error, Result};

/// Where a file or folder is, below a root.
///
/// `/` or `\` separates names, and `.` and `..` resolve but never leave the root. A path keeps
/// its spelling, and compares by its [folded](Self::folded) form. A clone shares the text.
///
/// ```
/// # use sutler_vfs::Path;
/// let path = Path::new(r"Levels\..\Art\Ship.PNG")?;
/// assert_eq!(path.as_str(), "Art/Ship.PNG");
/// assert_eq!(path, Path::new("art/ship.png")?);
/// assert!(Path::new("../secret").is_err());
/// # Ok::<(), sutler_vfs::Error>(())
/// ```
#[derive(Clone, Default)]
pub struct Path(Arc<str>);

impl Path {
    /// The longest path, in bytes.
    pub const MAX_LEN: usize = 4096;

    /// The root folder, whose spelling is empty.
    pub fn root() -> Self {
        Self::default()
    }

    /// Resolves `text` from the root.
    pub fn new(text: &str) -> Result<Self> {
        if Self::is_resolved(text) { Ok(Self(text.into())) } else { Self::root().join(text) }
    }

    /// Resolves `text` from this folder, or from the root if it starts with a separator.
    pub fn join(&self, text: &str) -> Result<Self> {
        let start = if text.starts_with(['/', '\\']) { "" } else { self.as_str() };
        let mut path =
            String::with_capacity(start.len() + usize::from(!start.is_empty()) + text.len());
        path.push_str(start);
        for name in text.split(['/', '\\']) {
            match name.trim_ascii() {
                "" | "." => {}
                ".." if path.is_empty() => {
                    let cause = "the path leaves the root folder";
                    return Err(Error::bad_descriptor(cause).in_file(text));
                }
                ".." => path.truncate(path.rfind('/').unwrap_or(0)),
                _ => {
                    if !path.is_empty() {
                        path.push('/');
                    }
                    path.push_str(name);
                }
            }
        }
        if path.len() > Self::MAX_LEN {
            let cause = format!("the path is longer than {} bytes", Self::MAX_LEN);
            let start = &path[..path.floor_char_boundary(60)];
            return Err(Error::bad_descriptor(cause).in_file(format!("{start}…")));
        }
        Ok(Self(path.into()))
    }

    /// The spelling, with `/` between names and none at either end.
    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// Whether this is the root folder.
    pub fn is_root(&self) -> bool {
        self.0.is_empty()
    }

    /// The last name, extension included.
    pub fn name(&self) -> &str {
        split_last(&self.0).1
    }

    /// What follows the last dot of the last name, as it is spelled.
    pub fn extension(&self) -> Option<&str> {
        self.name().rsplit_once('.').map(|(_, extension)| extension.trim_ascii())
    }

    /// Whether its name is that of an editor's backup or swap file of another file.
    pub fn is_backup(&self) -> bool {
        let name = self.name().to_ascii_lowercase();
        let original = crate::packing::filter::names::original(&name);
        name.ends_with('~') || (original != name && original.contains('.'))
    }

    /// The folder that holds this path. The root has none.
    pub fn parent(&self) -> Option<Self> {
        (!self.is_root()).then(|| Self(split_last(&self.0).0.into()))
    }

    /// The form that paths compare by: case-folded, in Unicode's NFC, and without spaces at the
    /// ends of a name.
    pub fn folded(&self) -> Cow<'_, str> {
        Self::fold(&self.0)
    }

    /// Folds any text as paths are [folded](Self::folded), without resolving it.
    pub fn fold(text: &str) -> Cow<'_, str> {
        // No early exit, so that the compiler can check many bytes at once.
        let is_plain = |byte: u8| byte.is_ascii_graphic() & !byte.is_ascii_uppercase();
        if text.bytes().fold(true, |all, byte| all & is_plain(byte)) {
            return Cow::Borrowed(text);
        }
        if text.bytes().fold(true, |all, byte| all & byte.is_ascii_graphic()) {
            return Cow::Owned(text.to_ascii_lowercase());
        }
        let mut trimmed = text.split('/').map(str::trim_ascii).collect::<Vec<_>>().join("/");
        if trimmed.is_ascii() {
            trimmed.make_ascii_lowercase();
            return Cow::Owned(trimmed);
        }
        // Unicode's canonical caseless match decomposes first: a few marks fold into letters.
        let decomposed: String = trimmed.nfd().collect();
        Cow::Owned(UniCase::unicode(decomposed).to_folded_case().nfc().collect())
    }

    /// Whether resolving `text` is sure to change nothing, as it is for nearly every path.
    fn is_resolved(text: &str) -> bool {
        let bytes = text.as_bytes();
        let bad_start = |byte: u8| byte <= b' ' || byte == b'.' || byte == b'/';
        let (Some(&first), Some(&last)) = (bytes.first(), bytes.last()) else { return true };
        // No early exit, so that the compiler can check many bytes at once.
        let pairs = bytes.iter().zip(&bytes[1..]);
        let odd =
            pairs.fold(false, |odd, (&a, &b)| odd | (b == b'\\') | ((a == b'/') & bad_start(b)));
        !odd && !bad_start(first) && first != b'\\' && last != b'/' && text.len() <= Self::MAX_LEN
    }

    /// The path of `name` in this folder, for a name that needs no resolving.
    pub(crate) fn child(&self, name: &str) -> Self {
        let separator = if self.is_root() || name.is_empty() { "" } else { "/" };
        Self([self.as_str(), separator, name].concat().into())
    }

    /// The way to this path from `folder`, if it is that folder or lies in it.
    pub(crate) fn below(&self, folder: &Self) -> Option<Self> {
        if folder.is_root() {
            return Some(self.clone());
        }
        let mut rest = self.as_str();
        for expected in folder.0.split_terminator('/') {
            let (name, after) = rest.split_once('/').unwrap_or((rest, ""));
            if name != expected && Self::fold(name) != Self::fold(expected) {
                return None;
            }
            rest = after;
        }
        Some(Self(rest.into()))
    }

    /// The folders that hold this path, innermost first and without the root.
    pub(crate) fn folders(&self) -> impl Iterator<Item = Self> {
        self.0.rmatch_indices('/').map(|(end, _)| Self(self.0[..end].into()))
    }

    /// Resolves `text` as the path of a file, which the root cannot be.
    pub(crate) fn of_file(text: &str) -> Result<Self> {
        let nameless = || Error::bad_descriptor("a file needs a name").in_file(text);
        Some(Self::new(text)?).filter(|path| !path.is_root()).ok_or_else(nameless)
    }

    /// Says why Windows could not hold a file at this path, if it could not.
    pub fn check_portable(&self) -> Result<()> {
        self.check_spelling()?;
        let error = |what| Error::bad_descriptor(format!("Windows cannot hold {what}"));
        self.0
            .split('/')
            .find_map(portable::objection)
            .map_or(Ok(()), |what| Err(error(what).in_file(self)))
    }

    /// Says so if a folder has put U+FFFD for something in a name that no path can spell.
    pub fn check_spelling(&self) -> Result<()> {
        if !self.0.contains('\u{fffd}') {
            return Ok(());
        }
        let cause = "its name on disk is not valid UTF-8, or is blank or has a backslash, so it \
            cannot be asked for by that name; rename it";
        Err(Error::bad_descriptor(cause).in_file(self))
    }
}

/// A path's folder and last name.
pub(crate) fn split_last(path: &str) -> (&str, &str) {
    // Names are short, and a plain loop starts sooner than the string's own search.
    match path.bytes().rposition(|byte| byte == b'/') {
        Some(at) => (&path[..at], &path[at + 1..]),
        None => ("", path),
    }
}

impl PartialEq for Path {
    fn eq(&self, other: &Self) -> bool {
        self.0 == other.0 || self.folded() == other.folded()
    }
}

impl Eq for Path {}

impl Hash for Path {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.folded().hash(state);
    }
}

impl Ord for Path {
    fn cmp(&self, other: &Self) -> Ordering {
        let (ours, theirs) = (self.0.as_bytes(), other.0.as_bytes());
        // Folding leaves such a character as it is, unless a combining mark follows.
        let is_folded = |bytes: &[u8], at: usize| {
            matches!(bytes[at], b'a'..=b'z' | b'0'..=b'9' | b'.' | b'_' | b'-')
                && bytes.get(at + 1).is_none_or(u8::is_ascii)
        };
        match ours.iter().zip(theirs).position(|(a, b)| a != b) {
            Some(at) if is_folded(ours, at) && is_folded(theirs, at) => ours[at].cmp(&theirs[at]),
            None if ours.len() == theirs.len() => Ordering::Equal,
            _ => self.folded().cmp(&other.folded()),
        }
    }
}

impl PartialOrd for Path {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl AsRef<str> for Path {
    fn as_ref(&self) -> &str {
        &self.0
    }
}

impl fmt::Display for Path {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl fmt::Debug for Path {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

#[cfg(test)]
mod tests {
    use super::Path;

    #[test]
    fn paths_are_in_the_order_of_their_folded_forms() {
        let mut random = fastrand::Rng::with_seed(1);
        let pieces = ["a", "e", "z", "E", "1", ".", "_", "/", " ", "\u{301}", "é", "ß", "K"];
        let mut path = || {
            let text: String = (0..4).map(|_| random.choice(pieces).unwrap()).collect();
            Path::new(&text).unwrap_or_default()
        };
        for _ in 0..50_000 {
            let (a, b) = (path(), path());
            assert_eq!(a.cmp(&b), a.folded().cmp(&b.folded()), "{a} and {b}");
        }
    }
}
