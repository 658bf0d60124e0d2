//! RON.

use ron::error::SpannedError;
use ron::extensions::Extensions;
use serde_core::de::DeserializeOwned;
use sutler_core::Result;

pub(crate) fn parse<T: DeserializeOwned>(text: &str) -> Result<T> {
    // As in the other formats, an optional field can be given as its value.
    let options = ron::Options::default().with_default_extension(Extensions::IMPLICIT_SOME);
    options.from_str(text).or_else(|_| parse_noting_fields(text, &options))
}

fn parse_noting_fields<T: DeserializeOwned>(text: &str, options: &ron::Options) -> Result<T> {
    let locate = |SpannedError { code, span }, field: &str| {
        super::error_at((span.start.line, span.start.col), field, code)
    };
    let mut parser = ron::Deserializer::from_str_with_options(text, options)
        .map_err(|error| locate(error, ""))?;
    let value = serde_path_to_error::deserialize(&mut parser).map_err(|error| {
        locate(parser.span_error(error.inner().clone()), &error.path().to_string())
    })?;
    parser.end().map(|()| value).map_err(|error| locate(parser.span_error(error), ""))
}
