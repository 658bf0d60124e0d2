//! What one pack of a build is to hold.

use sutler::vfs::{Store, Transaction, Tree};
use sutler::{Result, Settings};

use super::cache::Cache;
use super::forms;
use super::pipeline::{Origin, PackFile};

pub(super) struct NewPack<'a> {
    /// The text of its `sutler.toml`, or nothing.
    pub(super) settings: &'a str,
    pub(super) cache: &'a Cache,
    /// In order.
    pub(super) files: Vec<&'a PackFile>,
}

impl NewPack<'_> {
    /// Whether it has forms that some devices do not read.
    pub(super) fn has_targets(&self) -> bool {
        !forms::targets(self.files.iter().copied()).is_empty()
    }

    /// Whether any file is to be copied from the pack that this one replaces.
    pub(super) fn needs_last_pack(&self) -> bool {
        self.files.iter().any(|file| file.origin == Origin::LastPack)
    }

    /// With the pack that has been written `whole`, this is for one target. Files that have targets
    /// are then copied from there, as a packer can leave variants out only of such a copy.
    pub(super) fn transaction(
        &self,
        whole: Option<Store>,
        last: Option<Store>,
    ) -> Result<Transaction> {
        let whole = whole.map(|store| {
            let tree = Tree::new();
            tree.mount(store);
            tree
        });
        let mut transaction = Transaction::new();
        if !self.settings.is_empty() {
            transaction.put(Settings::FILE, self.settings);
        }
        let whole_for = |forms| whole.as_ref().filter(|_| !forms::targets_of(forms).is_empty());
        for (file, shared) in forms::with_new_shared_files(self.files.iter().copied()) {
            if let Some(last) = last.as_ref().filter(|_| file.origin == Origin::LastPack) {
                transaction.put_stored(&file.path, last);
                for file in shared {
                    transaction.put_stored(file.path()?, last);
                }
                continue;
            }
            match (whole_for(&file.record.forms), &file.record.entry, &file.source) {
                (Some(whole), ..) => _ = transaction.copy(&file.path, whole.file(&file.path)?),
                (_, Some((name, _)), _) => {
                    _ = transaction.put_precompressed(&file.path, self.cache.path(name))
                }
                (_, None, Some((source, _))) => _ = transaction.copy(&file.path, source.clone()),
                (_, None, None) => {}
            }
            for file in shared {
                let path = file.path()?;
                match whole_for(&file.forms) {
                    Some(whole) => transaction.copy(&path, whole.file(&path)?),
                    None => transaction.put_precompressed(&path, self.cache.path(&file.entry.0)),
                };
            }
        }
        Ok(transaction)
    }
}
