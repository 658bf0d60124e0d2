//! Keeps out of one pack what must not ship, and says what that was.

use std::collections::BTreeSet;

use crate::library::transaction::read_piece;
use crate::packing::filter::{Excluded, ShipFilter};
use crate::{Content, Error, ErrorKind, File, Path, Result};

/// A file of up to this size is kept in memory once it has been searched, as opening it again
/// would be much of the cost of packing it.
const SMALL_FILE: u64 = 16 << 10;
/// The most that is kept so.
const MAX_KEPT: u64 = 64 << 20;
/// Some tools make a link of every file.
const LINKS_NAMED: usize = 20;

pub(super) struct PackFilter {
    filter: ShipFilter,
    kept_bytes: u64,
    /// The files, folders and links that have been warned of.
    warned: BTreeSet<Path>,
    links: usize,
    warnings: Vec<Error>,
}

impl PackFilter {
    pub(super) fn new(filter: ShipFilter) -> Self {
        Self { filter, kept_bytes: 0, warned: BTreeSet::new(), links: 0, warnings: Vec::new() }
    }

    /// Whether a file may ship, as far as its name and that of any link's target tell.
    pub(super) fn allows_name(&mut self, file: &File, is_allowed: impl FnOnce() -> bool) -> bool {
        match Excluded::by_path_or_link(file) {
            Some(excluded) if !is_allowed() => {
                self.warn(&excluded);
                false
            }
            _ => true,
        }
    }

    /// What to store for a file, unless its content keeps it from shipping.
    pub(super) fn content(
        &mut self,
        file: File,
        is_allowed: impl Fn(&File) -> bool,
    ) -> Result<Option<Content>> {
        let mut stream = file.stored().open()?;
        let (size, mut kept) = (stream.size(), None);
        let excluded = if size <= SMALL_FILE && self.kept_bytes + size <= MAX_KEPT {
            let bytes = kept.insert(vec![0; size as usize]);
            read_piece(&mut stream, bytes, true).map_err(|error| error.in_file(file.path()))?;
            self.kept_bytes += size;
            self.filter.by_content(file.path(), &bytes[..])?
        } else {
            self.filter.by_content(file.path(), stream)?
        };
        if let Some(excluded) = excluded.filter(|it| !it.can_be_allowed() || !is_allowed(&file)) {
            self.warn(&excluded);
            return Ok(None);
        }
        if let Some((link, target)) = file.outward_link().filter(|_| !is_allowed(&file))
            && self.warned.insert(link.clone())
        {
            self.links += 1;
            if self.links <= LINKS_NAMED {
                let cause = format!(
                    "this link brings in \"{}\", from outside the folder",
                    target.display()
                );
                self.warnings.push(Error::new(ErrorKind::BadDescriptor, cause).in_file(link));
            }
        }
        Ok(Some(match kept {
            Some(bytes) => Content::Loaded(file, bytes.into()),
            None => Content::Copy(file),
        }))
    }

    pub(super) fn into_warnings(mut self) -> Vec<Error> {
        if let more @ 1.. = self.links.saturating_sub(LINKS_NAMED) {
            let cause = format!("{more} more links bring in files from outside the folder");
            self.warnings.push(Error::new(ErrorKind::BadDescriptor, cause));
        }
        self.warnings
    }

    fn warn(&mut self, excluded: &Excluded) {
        if self.warned.insert(excluded.path.clone()) {
            self.warnings.push(excluded.warning());
        }
    }
}
