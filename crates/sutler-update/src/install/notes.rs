//! What the updater keeps in an install, as JSON.

use std::collections::BTreeSet;
use std::path::Path;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use sutler_vfs::install::Stamps;

use crate::channel::{Newer, TrustState};
use crate::{Error, ErrorKind, Result};

/// Those of the install itself, which a rollback keeps.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Notes {
    #[serde(rename = "memory")]
    pub(super) trust: TrustState,
    /// The optional packs that have been asked for.
    pub(super) optional: BTreeSet<String>,
    pub(super) checked: Stamps,
    /// The last that was accepted, to go on with when a host has an older one.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub(super) manifest: String,
    #[serde(flatten)]
    pub(super) newer: Newer,
}

/// Those of one release.
#[derive(Serialize, Deserialize)]
pub(super) struct ReleaseNotes {
    pub(super) channel: String,
    pub(super) release: u64,
    pub(super) label: String,
}

pub(super) fn parse<T: DeserializeOwned>(notes: &str, folder: &Path) -> Result<T> {
    let cause = "the install is damaged: its notes cannot be read; repair it";
    serde_json::from_str(notes)
        .map_err(|_| Error::new(ErrorKind::Damaged, cause).in_file(folder.display()))
}

pub(super) fn encode(notes: &impl Serialize) -> String {
    serde_json::to_string(notes).expect("its keys are text")
}
