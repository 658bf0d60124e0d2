//! Says where a data file is wrong, in the same words for every format.

use serde_path_to_error::{Path, Segment};

use sutler_core::{Error, ErrorKind};

/// Where a data file is wrong, and why. It converts to an [`Error`].
pub struct Fault {
    /// Both count from 1, the column in characters.
    pub(super) line_and_column: (usize, usize),
    pub(super) field: String,
    pub(super) cause: String,
}

impl Fault {
    /// A fault that starts `offset` bytes into `text`.
    pub(super) fn at(text: &str, offset: usize, cause: impl ToString) -> Self {
        let before = &text[..text.floor_char_boundary(offset)];
        let column = before.chars().rev().take_while(|&c| c != '\n').count();
        let line_and_column = (before.matches('\n').count() + 1, column + 1);
        Self { line_and_column, field: String::new(), cause: cause.to_string() }
    }

    pub(super) fn in_field(self, path: &Path) -> Self {
        let is_known = path.iter().any(|segment| !matches!(segment, Segment::Unknown));
        let field = if is_known { path.to_string() } else { String::new() };
        Self { field: field.trim_end_matches(".?").to_owned(), ..self }
    }
}

impl From<Fault> for Error {
    fn from(Fault { line_and_column: (line, column), field, cause }: Fault) -> Self {
        let field = if field.is_empty() { field } else { format!(", in {field}") };
        Self::new(ErrorKind::Invalid, format!("line {line}, column {column}{field}: {cause}"))
    }
}

/// A JSON error without the position that it ends in.
pub(super) fn json_cause(error: &serde_json::Error) -> String {
    let position = format!(" at line {} column {}", error.line(), error.column());
    error.to_string().trim_end_matches(&position).to_owned()
}
