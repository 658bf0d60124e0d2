//! TOML.

use serde_core::de::DeserializeOwned;
use sutler_core::Result;
use sutler_core::toml_depth::{TOO_DEEP, too_deep};

use super::error_at;
use crate::text::line_and_column;

pub(crate) fn parse<T: DeserializeOwned>(text: &str) -> Result<T> {
    let locate = |error: &toml::de::Error, field: &str| {
        let offset = error.span().map_or(0, |span| span.start);
        error_at(line_and_column(text, offset), field, error.message().trim_end())
    };
    if let Some(offset) = too_deep(text) {
        return Err(error_at(line_and_column(text, offset), "", TOO_DEEP));
    }
    let parser = toml::Deserializer::parse(text).map_err(|error| locate(&error, ""))?;
    serde_path_to_error::deserialize(parser)
        .map_err(|error| locate(error.inner(), &error.path().to_string()))
}
