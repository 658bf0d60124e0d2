//! Where an asset's handle gets its value from.

use sutler::{AnyAsset, AnyRequest, AnyValue, Info};

use crate::abi::numbers::PENDING;
use crate::error::{CallError, Result};

#[derive(Clone)]
pub(crate) enum Source {
    Asset(AnyAsset),
    Request(AnyRequest),
    /// A value that follows no reload, and does not hold its asset.
    Snapshot {
        kind: &'static str,
        revision: u32,
        value: AnyValue,
    },
}

impl Source {
    pub(crate) fn info(&self) -> Option<Info> {
        match self {
            Self::Asset(asset) => Some(asset.info()),
            Self::Request(request) => Some(request.info()),
            Self::Snapshot { .. } => None,
        }
    }

    pub(crate) fn kind(&self) -> &'static str {
        match self {
            Self::Asset(asset) => asset.info().kind(),
            Self::Request(request) => request.info().kind(),
            Self::Snapshot { kind, .. } => kind,
        }
    }

    /// The value as it is now, with its revision.
    pub(crate) fn value(&self) -> Result<(u32, AnyValue)> {
        let asset = match self {
            Self::Asset(asset) => asset,
            Self::Request(request) => {
                request.ready().ok_or_else(|| match request.info().error() {
                    Some(error) => error.into(),
                    None => CallError::new(PENDING, "the asset has not loaded yet"),
                })?
            }
            Self::Snapshot { revision, value, .. } => return Ok((*revision, value.clone())),
        };
        Ok((asset.info().revision(), asset.snapshot()))
    }
}
