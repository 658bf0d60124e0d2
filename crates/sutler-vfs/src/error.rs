//! Why something failed: the cause, the file at fault and the chain of assets that wanted it.

mod chain;

use std::sync::Arc;
use std::{fmt, io};

use chain::Chain;

use crate::Path;

/// A result whose error is Sutler's [`Error`].
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// The sort of failure, for code that reacts to one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ErrorKind {
    /// There is no such file or folder.
    NotFound,
    /// A path, glob or descriptor is empty or malformed, or leaves the root.
    BadDescriptor,
    /// Two files differ only in letter case or Unicode form.
    Ambiguous,
    /// Only a warning: a reference finds its file, in other letter case.
    LetterCase,
    /// Only a warning: a reference names no file, and one of the same name elsewhere is used.
    GuessedReference,
    /// A file is empty, cut or in no format of its kind, or a setting has a value that it cannot take.
    Invalid,
    /// A pack, database, zip or install does not hold what was stored in it, and needs repair.
    Damaged,
    /// The file did not load as this kind, and its name says that it is another.
    WrongKind,
    /// The file is sound, but uses something that this build cannot read.
    Unsupported,
    /// The data is past a limit, or there is no memory for it.
    TooLarge,
    /// A library or the operating system failed.
    Io,
    /// A host could not be reached, or did not give what it should have. Trying later may help.
    Network,
    /// A library lacks a trusted signature, or editing it needs the key that signed it.
    Untrusted,
    /// A library is encrypted, and its key was not given.
    Encrypted,
    /// A pack has only the cooked [variants](crate::File::variant) of the file, and not its bytes.
    CookedOnly,
    /// It is not allowed, or an archive holds the file in an unsafe way.
    Refused,
    /// The asset needs itself.
    Cycle,
    /// A loader panicked.
    Panicked,
    /// The manager was dropped before the load ended.
    ShutDown,
    /// Seen only by loaders: this run will be discarded, so return soon, with anything.
    Interrupted,
    /// The caller cancelled it.
    Cancelled,
}

/// A failed load or file operation. It is cheap to clone, and prints as a message for people:
///
/// ```text
/// cannot load "levels/forest.dae"
///   needs "textures/bark.png": no such file in assets/
///   did you mean "textures/bark_01.png"?
/// ```
#[derive(Clone)]
pub struct Error(Arc<Details>);

#[derive(Clone)]
struct Details {
    kind: ErrorKind,
    cause: String,
    file: Option<String>,
    chain: Chain,
    remedy: Option<String>,
}

impl Error {
    /// An error with a cause in plain words, which need not name the file.
    pub fn new(kind: ErrorKind, cause: impl fmt::Display) -> Self {
        Self(Arc::new(Details {
            kind,
            cause: cause.to_string(),
            file: None,
            chain: Chain::default(),
            remedy: None,
        }))
    }

    /// An error of the kind [`Invalid`](ErrorKind::Invalid), for content that breaks its format.
    pub fn invalid(cause: impl fmt::Display) -> Self {
        Self::new(ErrorKind::Invalid, cause)
    }

    /// An error of the kind [`Unsupported`](ErrorKind::Unsupported), for sound content that cannot be read.
    pub fn unsupported(cause: impl fmt::Display) -> Self {
        Self::new(ErrorKind::Unsupported, cause)
    }

    /// Converts any error. One of Sutler's comes through unchanged, even from inside an I/O error.
    /// Another keeps the messages of its sources, and is [`Invalid`](ErrorKind::Invalid) unless the
    /// operating system gave it.
    pub fn from_boxed(error: Box<dyn std::error::Error + Send + Sync>) -> Self {
        let error = match error.downcast::<Self>() {
            Ok(ours) => return *ours,
            Err(other) => other,
        };
        let from_io = error.downcast_ref::<io::Error>();
        if let Some(ours) = from_io.and_then(Self::inside) {
            return ours;
        }
        let mut cause = error.to_string();
        for source in std::iter::successors(error.source(), |source| source.source()).take(8) {
            let source = source.to_string();
            if !cause.contains(&source) {
                cause = format!("{cause}: {source}");
            }
        }
        // A parser reports bad content as an I/O error too, but not with the system's code.
        let code = from_io.and_then(io::Error::raw_os_error);
        Self::new(if code.is_some() { ErrorKind::Io } else { ErrorKind::Invalid }, cause)
    }

    /// Names the file at fault, unless one is named already.
    #[must_use]
    pub fn in_file(self, file: impl fmt::Display) -> Self {
        if self.0.file.is_some() {
            return self;
        }
        self.edit(|details| details.file = Some(file.to_string()))
    }

    /// Puts the asset that needed the failed one at the front of the [chain](Self::chain).
    #[must_use]
    pub fn wanted_by(self, descriptor: &str) -> Self {
        self.edit(|details| details.chain.push_front(descriptor))
    }

    /// Replaces the [chain](Self::chain) with another error's, without a copy.
    #[must_use]
    pub fn with_chain_of(self, other: &Self) -> Self {
        self.edit(|details| details.chain = other.0.chain.clone())
    }

    /// Changes the kind.
    #[must_use]
    pub fn with_kind(self, kind: ErrorKind) -> Self {
        self.edit(|details| details.kind = kind)
    }

    /// Adds a line that suggests a remedy.
    #[must_use]
    pub fn with_remedy(self, remedy: impl fmt::Display) -> Self {
        self.edit(|details| details.remedy = Some(remedy.to_string()))
    }

    /// The sort of failure. A failed dependency's passes up to the assets that needed it.
    pub fn kind(&self) -> ErrorKind {
        self.0.kind
    }

    /// What went wrong, without any names.
    pub fn message(&self) -> &str {
        &self.0.cause
    }

    /// The file at fault, where there is one.
    pub fn file(&self) -> Option<&str> {
        self.0.file.as_deref()
    }

    /// The descriptors from the asset that was asked for down to the one that failed, or the first
    /// 257 of them.
    pub fn chain(&self) -> impl ExactSizeIterator<Item = &str> {
        self.0.chain.iter()
    }

    /// The suggested remedy, such as the names of similar files.
    pub fn remedy(&self) -> Option<&str> {
        self.0.remedy.as_deref()
    }

    pub(crate) fn io(cause: impl fmt::Display) -> Self {
        Self::new(ErrorKind::Io, cause)
    }

    pub(crate) fn refused(cause: impl fmt::Display) -> Self {
        Self::new(ErrorKind::Refused, cause)
    }

    pub(crate) fn not_found(cause: impl fmt::Display) -> Self {
        Self::new(ErrorKind::NotFound, cause)
    }

    pub(crate) fn damaged(cause: impl fmt::Display) -> Self {
        Self::new(ErrorKind::Damaged, cause)
    }

    pub(crate) fn too_large(cause: impl fmt::Display) -> Self {
        Self::new(ErrorKind::TooLarge, cause)
    }

    pub(crate) fn bad_descriptor(cause: impl fmt::Display) -> Self {
        Self::new(ErrorKind::BadDescriptor, cause)
    }

    pub(crate) fn missing_from(library: &str) -> Self {
        Self::not_found(format!("no such file in {library}"))
    }

    pub(crate) fn file_and_folder(path: impl fmt::Display) -> Self {
        Self::new(ErrorKind::Ambiguous, "it cannot be both a file and a folder").in_file(path)
    }

    pub(crate) fn ambiguous(one: &str, other: &str) -> Self {
        if one == other && one.contains('\u{fffd}') {
            let cause =
                "several names on disk are not valid UTF-8, and all read as this; rename them";
            return Self::new(ErrorKind::Ambiguous, cause);
        }
        let (first, second) = (one.min(other), one.max(other));
        let cause = format!(
            "\"{first}\" and \"{second}\" are the same name on other systems; rename one of them"
        );
        Self::new(ErrorKind::Ambiguous, cause)
    }

    fn inside(error: &io::Error) -> Option<Self> {
        error.get_ref()?.downcast_ref().cloned()
    }

    fn edit(mut self, change: impl FnOnce(&mut Details)) -> Self {
        change(Arc::make_mut(&mut self.0));
        self
    }
}

/// [`Error::in_file`] for a result.
pub(crate) trait InFile<T> {
    fn in_file(self, file: impl fmt::Display) -> Result<T>;
}

impl<T, E: Into<Error>> InFile<T> for Result<T, E> {
    #[inline]
    fn in_file(self, file: impl fmt::Display) -> Result<T> {
        self.map_err(|error| error.into().in_file(file))
    }
}

impl From<io::Error> for Error {
    fn from(error: io::Error) -> Self {
        if let Some(ours) = Self::inside(&error) {
            return ours;
        }
        let kind = match error.kind() {
            io::ErrorKind::NotFound => ErrorKind::NotFound,
            _ => ErrorKind::Io,
        };
        Self::new(kind, error)
    }
}

/// For streams. Converting it back gives the same error.
impl From<Error> for io::Error {
    fn from(error: Error) -> Self {
        let kind = match error.kind() {
            ErrorKind::NotFound => io::ErrorKind::NotFound,
            ErrorKind::Damaged => io::ErrorKind::InvalidData,
            _ => io::ErrorKind::Other,
        };
        Self::new(kind, error)
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        /// A chain longer than twice this is printed without its middle.
        const ENDS: usize = 6;
        const MAX_NAME_LEN: usize = 400;

        // A library's own failures name it in their cause.
        let is_in_cause =
            |file: &&str| self.chain().len() == 0 && self.0.cause.contains(&format!(" {file}: "));
        let file = self.file().filter(|file| !is_in_cause(file));
        let mut names: Vec<&str> = self.chain().chain(file).collect();
        // A texture, its bitmap and their file often share one name.
        names.dedup_by(|a, b| Path::fold(a) == Path::fold(b));
        let left_out = names.len().saturating_sub(2 * ENDS);
        for (index, name) in names.iter().enumerate() {
            let (name, cut) = name.split_at(name.floor_char_boundary(MAX_NAME_LEN));
            let name = format!("{name}{}", if cut.is_empty() { "" } else { "…" });
            match index {
                0 if self.chain().len() == 0 => write!(f, "\"{name}\"")?,
                0 => write!(f, "cannot load \"{name}\"")?,
                ENDS if left_out > 0 => write!(f, "\n  … and {left_out} more")?,
                _ if (ENDS..ENDS + left_out).contains(&index) => {}
                _ => write!(f, "\n  needs \"{name}\"")?,
            }
        }
        write!(f, "{}{}", if names.is_empty() { "" } else { ": " }, self.0.cause)?;
        self.remedy().map_or(Ok(()), |remedy| write!(f, "\n  {remedy}"))
    }
}

/// The same as `Display`, because this is what `unwrap` and a `main` that fails print.
impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl std::error::Error for Error {}
