//! What a route answers.

use std::borrow::Cow;
use std::fmt::Display;

use serde::Serialize;
use serde_json::json;
use sutler::{Error, ErrorKind};

pub(crate) type Answer = Result<Reply, Refusal>;

pub(crate) struct Reply {
    pub(crate) status: u16,
    pub(crate) media_type: &'static str,
    pub(crate) body: Cow<'static, [u8]>,
    /// Whether its address changes with its content, so that a browser may keep it.
    pub(crate) is_lasting: bool,
}

impl Reply {
    pub(crate) fn new(media_type: &'static str, body: impl Into<Cow<'static, [u8]>>) -> Self {
        Self { status: 200, media_type, body: body.into(), is_lasting: false }
    }

    pub(crate) fn json(value: impl Serialize) -> Answer {
        Ok(Self::new("application/json", serde_json::to_vec(&value).map_err(Refusal::internal)?))
    }

    pub(crate) fn done() -> Answer {
        Self::json(json!({}))
    }
}

#[derive(Debug)]
pub(crate) struct Refusal {
    status: u16,
    message: String,
}

impl Refusal {
    pub(crate) fn new(status: u16, message: impl Display) -> Self {
        Self { status, message: message.to_string() }
    }

    pub(crate) fn internal(cause: impl Display) -> Self {
        Self::new(500, cause)
    }
}

impl From<Error> for Refusal {
    fn from(error: Error) -> Self {
        Self::new(if error.kind() == ErrorKind::NotFound { 404 } else { 422 }, error)
    }
}

impl From<Refusal> for Reply {
    fn from(Refusal { status, message }: Refusal) -> Self {
        let body = json!({ "error": message }).to_string().into_bytes();
        Self { status, ..Self::new("application/json", body) }
    }
}
