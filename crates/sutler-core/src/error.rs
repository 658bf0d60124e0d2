//! What a loader returns, and the errors about the graph of dependencies.

use crate::cache::MAX_DEPTH;
pub use sutler_vfs::{Error, ErrorKind, Result};

/// What a loader returns. Any error will do, so `?` works on a parser's. The runtime adds the
/// file and the chain, and files an error that is not an [`Error`] under [`ErrorKind::Invalid`].
pub type LoadResult<T> = std::result::Result<T, Box<dyn std::error::Error + Send + Sync>>;

/// For assets of which each needs the next, and the last the first.
pub(crate) fn cycle<'a>(descriptors: impl Iterator<Item = &'a str>) -> Error {
    let names: Vec<_> = descriptors.map(|descriptor| format!("\"{descriptor}\"")).collect();
    let cause = format!("assets need each other in a circle: {} → {}", names.join(" → "), names[0]);
    Error::new(ErrorKind::Cycle, cause)
}

/// For an asset that needs too long a chain of others. `next` is the error of the first, if it has one.
pub(crate) fn too_deep(next: Option<&Error>) -> Error {
    let error =
        Error::new(ErrorKind::TooLarge, format!("dependencies nest more than {MAX_DEPTH} deep"));
    match next {
        Some(next) => error.with_chain_of(next),
        None => error,
    }
}

/// The error for a cooked form that does not decode, or whose values disagree.
pub fn malformed() -> Error {
    Error::invalid("its cooked form is malformed")
}
