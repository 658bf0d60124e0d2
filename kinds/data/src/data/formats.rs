//! JSON, TOML and RON.

use ron::extensions::Extensions;
use serde_core::de::DeserializeOwned;

use super::fault::{Fault, json_cause};
use sutler_core::toml_depth::{TOO_DEEP, too_deep};

pub fn json<T: DeserializeOwned>(text: &str) -> Result<T, Fault> {
    // Its column counts bytes, up to the last that it took.
    let fault = |error: &serde_json::Error| {
        let lines = text.split_inclusive('\n').take(error.line().saturating_sub(1));
        Fault::at(
            text,
            lines.map(str::len).sum::<usize>() + error.column().saturating_sub(1),
            json_cause(error),
        )
    };
    let mut parser = serde_json::Deserializer::from_str(text);
    let value = serde_path_to_error::deserialize(&mut parser);
    let value = value.map_err(|error| fault(error.inner()).in_field(error.path()))?;
    parser.end().map(|()| value).map_err(|error| fault(&error))
}

pub(super) fn toml<T: DeserializeOwned>(text: &str) -> Result<T, Fault> {
    let fault = |error: &toml::de::Error| {
        Fault::at(text, error.span().map_or(0, |span| span.start), error.message().trim_end())
    };
    if let Some(at) = too_deep(text) {
        return Err(Fault::at(text, at, TOO_DEEP));
    }
    let parser = toml::Deserializer::parse(text).map_err(|error| fault(&error))?;
    serde_path_to_error::deserialize(parser)
        .map_err(|error| fault(error.inner()).in_field(error.path()))
}

pub(super) fn ron<T: DeserializeOwned>(text: &str) -> Result<T, Fault> {
    let fault = |error: ron::error::SpannedError| Fault {
        line_and_column: (error.span.start.line, error.span.start.col),
        field: String::new(),
        cause: error.code.to_string(),
    };
    // As in the other formats, an optional field can be given as its value.
    let options = ron::Options::default().with_default_extension(Extensions::IMPLICIT_SOME);
    let mut parser = ron::Deserializer::from_str_with_options(text, &options).map_err(fault)?;
    match serde_path_to_error::deserialize(&mut parser) {
        Ok(value) => parser.end().map(|()| value).map_err(|error| fault(parser.span_error(error))),
        Err(error) => Err(fault(parser.span_error(error.inner().clone())).in_field(error.path())),
    }
}
