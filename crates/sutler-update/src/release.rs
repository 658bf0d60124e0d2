//! What a host holds. `docs/release-format.md` gives every byte.
//!
//! A channel's signed [manifest] names each pack's [table](listing::Table), which names its pages,
//! which name the [pieces](Piece) of its files. Each names the next by a hash, so the signature
//! covers them all.

pub(crate) mod chunks;
mod format;
pub(crate) mod listing;
pub(crate) mod manifest;
mod piece;

use std::time::SystemTime;

pub(crate) use format::Format;
pub(crate) use piece::Piece;

use crate::{Error, ErrorKind, Result};

/// BLAKE3.
pub(crate) type Hash = [u8; 32];
/// The first half of one.
pub(crate) type Id = [u8; 16];

pub(crate) const CHANNELS: &str = "channels";
pub(crate) const OBJECTS: &str = "objects";
pub(crate) const DEFAULT_CHANNEL: &str = "stable";

/// One published version of a game's files.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Release {
    /// The game's name, which is random unless the studio has given one.
    pub game: String,
    /// The channel that it is on.
    pub channel: String,
    /// Counts from 1 on each channel.
    pub number: u64,
    /// What the studio calls it, such as `1.2.0`. It may be empty.
    pub label: String,
    /// What a game must [support](crate::Channel::supports) to take it.
    pub requires: Vec<String>,
    /// When it was published.
    pub published: SystemTime,
    /// From when it is refused.
    pub expires: Option<SystemTime>,
    /// Its packs, of which the first is `main`.
    pub packs: Vec<PackInfo>,
}

/// One pack of a [`Release`].
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct PackInfo {
    /// What to [ask for](crate::Updater::add_pack) it by.
    pub name: String,
    /// Whether it is installed only on request.
    pub is_optional: bool,
    /// The bytes to download, for one who has none of it.
    pub download_size: u64,
}

pub(crate) fn id(bytes: &[u8]) -> Id {
    half(blake3::hash(bytes).as_bytes())
}

pub(crate) fn half(hash: &Hash) -> Id {
    std::array::from_fn(|at| hash[at])
}

pub(crate) fn channel_key(channel: &str) -> String {
    format!("{CHANNELS}/{channel}")
}

/// In lower case, so that a name means the same on every file system.
pub(crate) fn channel_name(given: &str) -> Result<String> {
    let name = given.trim().to_ascii_lowercase();
    let is_fit = name.len() <= 64
        && name.starts_with(|c: char| c.is_ascii_alphanumeric())
        && !name.ends_with('.')
        && name.chars().all(|c| c.is_ascii_alphanumeric() || ".-_".contains(c));
    let rule = "use up to 64 letters and digits, with . - or _ between";
    let unfit = || Error::invalid(format!("{given:?} cannot name a channel: {rule}"));
    is_fit.then_some(name).ok_or_else(unfit)
}

pub(crate) fn malformed() -> Error {
    Error::new(ErrorKind::Damaged, "the release is signed, and yet malformed")
}

pub(crate) fn too_new() -> Error {
    Error::unsupported("the release is in a newer format than this Sutler reads; use a newer one")
}
