//! The source formats, and how those of structured data say where a file is wrong.
//!
//! Noting the field that a parser is in copies every key. So JSON and RON do that only in a second
//! parse, of a file that failed the first.

#[cfg(feature = "json")]
pub(crate) mod crossfire;
#[cfg(feature = "json")]
pub mod json;
#[cfg(feature = "shader")]
pub(crate) mod preprocessor;
#[cfg(feature = "ron")]
pub(crate) mod ron;
#[cfg(feature = "shader")]
pub(crate) mod spirv;
#[cfg(feature = "toml")]
pub(crate) mod toml;
#[cfg(feature = "xml")]
pub(crate) mod xml;

/// `field` is a path such as `drops[0].count`. serde_path_to_error writes `.` for the root and `?`
/// for a key that it could not read, and both are left out.
#[cfg(feature = "data")]
fn error_at(
    (line, column): (usize, usize),
    field: impl std::fmt::Display,
    cause: impl std::fmt::Display,
) -> sutler_core::Error {
    let field = field.to_string();
    let field = field.trim_end_matches(['.', '?']);
    let separator = if field.is_empty() { "" } else { ", in " };
    sutler_core::Error::invalid(format!("line {line}, column {column}{separator}{field}: {cause}"))
}
