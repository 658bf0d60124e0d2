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
    let holds_secret = |item: &IndexEntry, content: &StoredContent| -> Result<bool> {
        let is_read = item.size > 0 && (item.size <= SMALL || !is_on_the_host(&item.hash));
        Ok((is_read && filter.holds_own_secret(content.open()?)?)
            || (!item.encoded_fields.is_empty()
                && filter.holds_own_secret(&item.encoded_fields[..])?))
    };
    let check = |(item, content): &(IndexEntry, StoredContent)| match holds_secret(item, content) {
        Ok(false) => Ok(()),
        Ok(true) => Err(refusal().in_file(&item.path)),
        Err(error) => Err(error.in_file(&item.path)),
    };
    parallel::try_map(cores(), items, check).map(drop)
}

fn refusal() -> Error {
    let cause = "it holds a secret key, which never ships; make the pack without it, \
        and replace the key if a player may have it";
    Error::new(ErrorKind::Refused, cause)
}
