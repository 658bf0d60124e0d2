//! JSON, with errors that give the line, the column and the field.

use std::fmt::Display;

use serde_core::de::DeserializeOwned;
use sutler_core::{Error, Result};

use super::error_at;
use crate::text::line_and_column;

/// Parses a whole document.
pub fn parse<T: DeserializeOwned>(text: &str) -> Result<T> {
    serde_json::from_str(text).or_else(|_| parse_noting_fields(text))
}

fn parse_noting_fields<T: DeserializeOwned>(text: &str) -> Result<T> {
    let mut parser = serde_json::Deserializer::from_str(text);
    let value = serde_path_to_error::deserialize(&mut parser);
    let value = value.map_err(|error| locate(error.inner(), text, text, error.path()))?;
    parser.end().map(|()| value).map_err(|error| locate(&error, text, text, ""))
}

/// Converts an error that came from parsing `part`, a slice of the document `text`, at `field`.
pub fn locate(error: &serde_json::Error, text: &str, part: &str, field: impl Display) -> Error {
    // serde_json's column counts bytes, up to the last that it took.
    let lines = part.split_inclusive('\n').take(error.line().saturating_sub(1));
    let within = lines.map(str::len).sum::<usize>() + error.column().saturating_sub(1);
    error_at(line_and_column(text, offset_of(part, text) + within), field, cause(error))
}

pub(super) fn offset_of(part: &str, text: &str) -> usize {
    part.as_ptr().addr().saturating_sub(text.as_ptr().addr())
}

/// An error's message without the position that it ends in.
pub(super) fn cause(error: &serde_json::Error) -> String {
    let position = format!(" at line {} column {}", error.line(), error.column());
    error.to_string().trim_end_matches(&position).to_owned()
}
