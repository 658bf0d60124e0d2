//! Shared files, which hold the cooked forms of content that several files embed.
//!
//! A cooked file names one by a *link*: a variant named `/shared HASH …`. The shared file is
//! `.shared/HASH` in the same library. It is part of the files that link to it, so it is copied
//! with them, and whoever may read one of them may read it.

use crate::{Path, Result};

/// How the name of a link starts. The hash and a space follow.
pub const LINK_VARIANT: &str = "/shared ";
const FOLDER: &str = ".shared/";

/// Where a library has the shared file of this hash.
pub fn shared_path(hash: &str) -> Result<Path> {
    Path::new(&format!("{FOLDER}{hash}"))
}

/// The hash in a variant's name and what follows that, if it is a link.
pub fn parse_link(variant: &str) -> Option<(&str, &str)> {
    variant.strip_prefix(LINK_VARIANT)?.split_once(' ').filter(|(hash, _)| is_hash(hash))
}

/// `path` is from a library's root.
pub(crate) fn is_shared_path(path: &Path) -> bool {
    path.as_str().strip_prefix(FOLDER).is_some_and(is_hash)
}

fn is_hash(text: &str) -> bool {
    text.len() == 32 && text.bytes().all(|byte| byte.is_ascii_hexdigit())
}
