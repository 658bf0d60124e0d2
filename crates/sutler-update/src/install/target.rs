//! Lists a pack of the new release, fetching only how it differs from the installed one.

use std::collections::{BTreeMap, HashMap};

use sutler_vfs::install::{IndexEntry, Pack, StoredContent};
use sutler_vfs::{Compression, Fields};

use crate::Result;
use crate::client::Client;
use crate::release::Hash;
use crate::release::listing::{Page, Recipe, Record, Table, ends_a_page, page_id};
use crate::release::manifest::PackEntry;

pub(super) struct Target {
    pub(super) entry: PackEntry,
    pub(super) configuration: Fields,
    pub(super) compression: Compression,
    pub(super) entries: Vec<IndexEntry>,
    /// For at least the contents that the installed pack lacks.
    pub(super) recipes: HashMap<Hash, Recipe>,
    /// Whether nothing of it is installed.
    pub(super) is_new: bool,
}

impl Target {
    /// `is_lacking` says which of the installed contents cannot be used.
    pub(super) fn fetch(
        entry: PackEntry,
        installed: Option<(&Pack, &[(IndexEntry, StoredContent)])>,
        is_lacking: impl Fn(&Hash) -> bool,
        client: &Client,
    ) -> Result<Self> {
        let old: Vec<_> =
            installed.iter().flat_map(|(_, entries)| *entries).map(|(item, _)| item).collect();
        let is_sound = |items: &[&IndexEntry]| {
            !items.iter().any(|item| item.size > 0 && is_lacking(&item.hash))
        };
        let whole = installed.map(|(pack, _)| pack).filter(|_| is_sound(&old));
        let usual = installed.map_or(0, |(pack, _)| Pack::version_in(&pack.root().configuration));
        let records = |items: &[&IndexEntry]| {
            items.iter().map(|item| Record::of(item, usual)).collect::<Vec<_>>()
        };

        let digest = whole.map(Pack::digest);
        let patch = entry.patches.iter().find(|(from, _)| digest == Some(from.0));
        let (table, kept) = match (whole.filter(|pack| pack.digest() == entry.digest.0), patch) {
            (Some(same), _) => (Table::of(same), records(&old)),
            (_, Some((_, patch))) => (Table::fetch(patch.piece(), client)?, records(&old)),
            _ => {
                let pages =
                    old.split_inclusive(|item| ends_a_page(item)).filter(|page| is_sound(page));
                let mut own: HashMap<_, _> =
                    pages.map(records).map(|page| (page_id(page.iter()), page)).collect();
                let mut table = Table::fetch(entry.table.piece(), client)?;
                let mut kept = Vec::new();
                for (id, piece) in std::mem::take(&mut table.pages) {
                    match own.remove(&id) {
                        Some(page) => kept.extend(page),
                        None => table.pages.push((id, piece)),
                    }
                }
                (table, kept)
            }
        };

        let keyed = |record: &Record| record.item(table.version()).map(|item| (item.key(), item));
        let mut items = kept.iter().map(keyed).collect::<Result<BTreeMap<_, _>>>()?;
        let mut recipes = HashMap::new();
        for page in Page::fetch(&table.pieces(), client)? {
            for key in &page.removed {
                items.remove(key);
            }
            for (record, recipe) in page.entries {
                items.extend([keyed(&record)?]);
                recipes.extend(recipe.map(|recipe| (record.hash, recipe)));
            }
        }
        Ok(Self {
            entry,
            compression: table.compression(),
            configuration: table.configuration,
            entries: items.into_values().collect(),
            recipes,
            is_new: installed.is_none(),
        })
    }
}
