//! Refuses a pack that holds one of Sutler's secret keys, before any of it is uploaded.

use sutler_vfs::install::{IndexEntry, Pack, StoredContent};
use sutler_vfs::packing::ShipFilter;
use sutler_vfs::parallel::{self, cores};

use crate::release::Hash;
use crate::{Error, ErrorKind, Result};

/// A file this small is read even if the host has it, as an earlier release may have leaked a key.
const SMALL: u64 = 4 << 10;

pub(super) fn refuse(
    pack: &Pack,
    items: &[(IndexEntry, StoredContent)],
    filter: &ShipFilter,
    is_on_the_host: impl Fn(&Hash) -> bool + Sync,
) -> Result<()> {
    for (name, value) in pack.root().configuration {
        if filter.holds_own_secret(value.as_bytes())? {
            return Err(refusal().in_file(name));
        }
    }
    let check = |(item, content): &(IndexEntry, StoredContent)| {
        let is_read = item.size > 0 && (item.size <= SMALL || !is_on_the_host(&item.hash));
        let fields = &item.encoded_fields[..];
        let holds_secret = (is_read && filter.holds_own_secret(content.open()?)?)
            || (!fields.is_empty() && filter.holds_own_secret(fields)?);
        if holds_secret { Err(refusal()) } else { Ok(()) }
    };
    let named = |file: &(IndexEntry, _)| check(file).map_err(|error| error.in_file(&file.0.path));
    parallel::try_map(cores(), items, named).map(drop)
}

fn refusal() -> Error {
    let cause = "it holds a secret key, which never ships; make the pack without it, \
        and replace the key if a player may have it";
    Error::new(ErrorKind::Refused, cause)
}
