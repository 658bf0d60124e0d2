//! Why a load failed: the file, the cause and the chain of assets that wanted it.

mod chain;

use std::fmt;
use std::sync::Arc;

use chain::Chain;

use super::scheduler::MAX_DEPTH;
use crate::vfs;

/// A result whose error is Sutler's [`Error`].
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// What a loader returns. Any error will do, so `?` works on a parser's. The runtime adds the
/// file and the chain, and files an error that is not an [`Error`] under [`ErrorKind::Invalid`].
pub type LoadResult<T> = std::result::Result<T, Box<dyn std::error::Error + Send + Sync>>;

/// The sort of failure, for code that reacts to one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ErrorKind {
    /// There is no such file or folder.
    NotFound,
    /// The key is empty, its descriptor or glob is malformed, or its path leaves the root.
    BadDescriptor,
    /// Two files differ only in letter case or Unicode form.
    Ambiguous,
    /// Only a warning: a reference finds its file, in other letter case.
    LetterCase,
    /// Only a warning: a reference names no file, and one of the same name elsewhere is used.
    GuessedReference,
    /// The file is empty, cut or in no format of its kind.
    Invalid,
    /// A pack, database, zip or install does not hold what was stored in it, and needs repair.
    Damaged,
    /// The file did not load as this kind, and its name says that it is another.
    WrongKind,
    /// The file is sound, but uses something that this build cannot read.
    Unsupported,
    /// The asset is past a limit, or there is no memory for it.
    TooLarge,
    /// A library or the operating system failed.
    Io,
    /// A host could not be reached, or did not give what it should have. Trying later may help.
    Network,
    /// A library lacks a trusted signature.
    Untrusted,
    /// A library is encrypted, and its key was not given.
    Encrypted,
    /// A pack has only cooked forms of the file, and this needs its source.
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
}

/// A failed load. It is cheap to clone, and prints as a message for people:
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

    /// Names the file at fault, unless one is named already.
    #[must_use]
    pub fn in_file(self, file: impl fmt::Display) -> Self {
        self.edit(|details| _ = details.file.get_or_insert_with(|| file.to_string()))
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

    /// For assets of which each needs the next, and the last the first.
    pub(crate) fn cycle<'a>(descriptors: impl Iterator<Item = &'a str>) -> Self {
        let names: Vec<_> = descriptors.map(|descriptor| format!("\"{descriptor}\"")).collect();
        let cause =
            format!("assets need each other in a circle: {} → {}", names.join(" → "), names[0]);
        Self::new(ErrorKind::Cycle, cause)
    }

    /// For an asset that needs too long a chain of others. `next` is the error of the first, if it
    /// has one.
    pub(crate) fn too_deep(next: Option<&Self>) -> Self {
        let cause = format!("dependencies nest more than {MAX_DEPTH} deep");
        let chain = next.map(|next| next.0.chain.clone()).unwrap_or_default();
        Self::new(ErrorKind::TooLarge, cause).edit(|details| details.chain = chain)
    }

    pub(crate) fn wanted_by(self, descriptor: &str) -> Self {
        self.edit(|details| details.chain.push_front(descriptor))
    }

    pub(crate) fn with_kind(self, kind: ErrorKind) -> Self {
        self.edit(|details| details.kind = kind)
    }

    pub(crate) fn from_loader(error: Box<dyn std::error::Error + Send + Sync>) -> Self {
        let error = match error.downcast::<Self>() {
            Ok(ours) => return *ours,
            Err(other) => other,
        };
        if let Some(from_file) = error.downcast_ref::<vfs::Error>() {
            return from_file.clone().into();
        }
        let from_stream = error.downcast_ref::<std::io::Error>().and_then(|error| error.get_ref());
        if let Some(from_file) = from_stream.and_then(|inner| inner.downcast_ref::<vfs::Error>()) {
            return from_file.clone().into();
        }
        let mut cause = error.to_string();
        for source in std::iter::successors(error.source(), |source| source.source()).take(8) {
            let source = source.to_string();
            if !cause.contains(&source) {
                cause = format!("{cause}: {source}");
            }
        }
        // A parser reports bad content as an I/O error too, but not with the system's code.
        let code = error.downcast_ref().and_then(std::io::Error::raw_os_error);
        Self::new(if code.is_some() { ErrorKind::Io } else { ErrorKind::Invalid }, cause)
    }

    fn edit(mut self, change: impl FnOnce(&mut Details)) -> Self {
        change(Arc::make_mut(&mut self.0));
        self
    }
}

impl From<vfs::Error> for Error {
    fn from(error: vfs::Error) -> Self {
        let kind = match error.kind() {
            vfs::ErrorKind::NotFound => ErrorKind::NotFound,
            vfs::ErrorKind::BadPath => ErrorKind::BadDescriptor,
            vfs::ErrorKind::Ambiguous => ErrorKind::Ambiguous,
            vfs::ErrorKind::TooLarge => ErrorKind::TooLarge,
            vfs::ErrorKind::BadValue => ErrorKind::Invalid,
            vfs::ErrorKind::Network => ErrorKind::Network,
            vfs::ErrorKind::Damaged => ErrorKind::Damaged,
            vfs::ErrorKind::Unsupported => ErrorKind::Unsupported,
            vfs::ErrorKind::CookedOnly => ErrorKind::CookedOnly,
            vfs::ErrorKind::Untrusted => ErrorKind::Untrusted,
            vfs::ErrorKind::Encrypted => ErrorKind::Encrypted,
            vfs::ErrorKind::Refused => ErrorKind::Refused,
            _ => ErrorKind::Io,
        };
        Self::new(kind, error.message())
            .edit(|details| details.file = error.file().map(str::to_owned))
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        /// A chain longer than twice this is printed without its middle.
        const ENDS: usize = 6;
        const LONGEST_NAME: usize = 400;

        let mut names: Vec<&str> = self.chain().chain(self.file()).collect();
        // A texture, its bitmap and their file often share one name.
        names.dedup_by(|a, b| vfs::Path::fold(a) == vfs::Path::fold(b));
        let left_out = names.len().saturating_sub(2 * ENDS);
        for (place, name) in names.iter().enumerate() {
            let (name, cut) = name.split_at(name.floor_char_boundary(LONGEST_NAME));
            let name = format!("{name}{}", if cut.is_empty() { "" } else { "…" });
            match place {
                0 if self.chain().len() == 0 => write!(f, "\"{name}\"")?,
                0 => write!(f, "cannot load \"{name}\"")?,
                ENDS if left_out > 0 => write!(f, "\n  … and {left_out} more")?,
                _ if (ENDS..ENDS + left_out).contains(&place) => {}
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
