//! The kinds by name, with names that last as long as C may keep them.

use std::ffi::{CStr, CString};
use std::sync::OnceLock;

use sutler::{AnyKey, AnyKind, Assets, Bytes};

use crate::arguments::c_string;
use crate::error::{CallError, Result};

/// C cannot add kinds, so all of its managers have the same ones.
static KINDS: OnceLock<Vec<(AnyKind, CString)>> = OnceLock::new();

/// Call this before a started manager is used.
pub(crate) fn learn(assets: &Assets) {
    let kinds = assets.kinds().filter_map(|name| assets.kind_named(name));
    KINDS.get_or_init(|| kinds.map(|kind| (kind, c_string(kind.name()))).collect());
}

fn find(name: &str) -> Result<&'static (AnyKind, CString)> {
    let found = KINDS.get().into_iter().flatten().find(|(kind, _)| kind.name() == name);
    found.ok_or_else(|| CallError::argument(format!("there is no kind \"{name}\"")))
}

pub(crate) fn named(name: &str) -> Result<AnyKind> {
    Ok(find(name)?.0)
}

pub(crate) fn c_name(name: &str) -> Result<&'static CStr> {
    Ok(&find(name)?.1)
}

/// Of the kind that is named, or else the one that a rule or the file's extension says.
pub(crate) fn key(assets: &Assets, kind: Option<&str>, descriptor: &str) -> Result<AnyKey> {
    let as_bytes = || AnyKind::of::<Bytes>().key(descriptor);
    match kind {
        Some(name) => Ok(named(name)?.key(descriptor)),
        None => Ok(assets.any_key(descriptor, None).unwrap_or_else(as_bytes)),
    }
}
