//! What a route answers.

use std::borrow::Cow;
use std::fmt::Display;

use serde::Serialize;
use serde_json::json;
use sutler::{Error, ErrorKind};

pub(crate) type RouteResult = Result<Reply, HttpError>;

pub(crate) struct Reply {
    pub(crate) status: u16,
    pub(crate) media_type: &'static str,
    pub(crate) body: Cow<'static, [u8]>,
    /// Whether its address changes with its content, so that a browser may keep it.
    pub(crate) is_cacheable: bool,
}

impl Reply {
    pub(crate) fn new(media_type: &'static str, body: impl Into<Cow<'static, [u8]>>) -> Self {
        Self { status: 200, media_type, body: body.into(), is_cacheable: false }
    }

    pub(crate) fn json(value: impl Serialize) -> RouteResult {
        Ok(Self::new("application/json", serde_json::to_vec(&value).map_err(HttpError::internal)?))
    }

    pub(crate) fn done() -> RouteResult {
        Self::json(json!({}))
    }
}

#[derive(Debug)]
pub(crate) struct HttpError {
    status: u16,
    message: String,
}

impl HttpError {
    pub(crate) fn new(status: u16, message: impl Display) -> Self {
        Self { status, message: message.to_string() }
    }

    pub(crate) fn internal(cause: impl Display) -> Self {
        Self::new(500, cause)
    }
}

impl From<Error> for HttpError {
    fn from(error: Error) -> Self {
        Self::new(if error.kind() == ErrorKind::NotFound { 404 } else { 422 }, error)
    }
}

impl From<HttpError> for Reply {
    fn from(HttpError { status, message }: HttpError) -> Self {
        let body = json!({ "error": message }).to_string().into_bytes();
        Self { status, ..Self::new("application/json", body) }
    }
}
