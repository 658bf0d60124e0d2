//! Makes the patches to a pack from its recent releases: the records that differ, and their deltas.

use std::collections::{HashMap, HashSet};

use super::NewPack;
use super::bundler::Bundler;
use super::delta::{self, Pair};
use super::history::{Listing, if_whole};
use crate::Result;
use crate::release::listing::{Entry, Page, Part, Recipe, Record};
use crate::release::manifest::{Hex, Signed, Whole};
use crate::release::{Hash, Id};

const PAGE_ENTRIES: usize = 4096;

/// Adds the objects that they use to `objects`.
pub(super) fn all(
    new_pack: &NewPack,
    recent: &[Signed],
    bundler: &mut Bundler,
    objects: &mut Vec<Hash>,
) -> Result<Vec<(Hex<32>, Whole)>> {
    let (mut patches, mut deltas) = (Vec::new(), HashMap::new());
    let mut seen = HashSet::from([new_pack.listing.digest]);
    for release in recent {
        let old = release.manifest.packs.iter().find(|pack| pack.name == new_pack.name);
        let Some(old) = old.filter(|old| bundler.can_read(release) && seen.insert(old.digest.0))
        else {
            continue;
        };
        let Some(old) = if_whole(bundler.fetch_listing(old))? else { continue };
        let pages = difference(&old, new_pack, &mut deltas, bundler)?;
        let mut table = new_pack.listing.table.clone();
        let unnamed = pages.iter().map(|page| (Id::default(), page));
        let whole = bundler.store_listing(&mut table, unnamed.collect())?;
        let recipes = pages.iter().flat_map(|page| &page.entries).flat_map(|(_, recipe)| recipe);
        let pieces = recipes.flat_map(Recipe::pieces).copied().chain(table.pieces());
        objects.extend(pieces.map(|piece| piece.object).chain([whole.0.0]));
        patches.push((Hex(old.digest), whole));
    }
    Ok(patches)
}

/// `deltas` has those that are made already, by their old and new content.
fn difference(
    old: &Listing,
    new: &NewPack,
    deltas: &mut HashMap<(Hash, Hash), Vec<Part>>,
    bundler: &mut Bundler,
) -> Result<Vec<Page>> {
    fn by_key(listing: &Listing) -> Result<HashMap<u128, &Entry>> {
        listing.entries().map(|entry| Ok((entry.0.item(0)?.key(), entry))).collect()
    }
    let (before, after) = (by_key(old)?, by_key(&new.listing)?);
    let mut removed: Vec<_> =
        before.keys().copied().filter(|key| !after.contains_key(key)).collect();
    removed.sort_unstable();
    let renames = RenameDetector::among(removed.iter().map(|key| before[key]));

    let mut held: HashSet<_> = old.recipes().map(|(content, _)| content).collect();
    let (mut entries, mut pairs) = (Vec::new(), Vec::new());
    for (record, recipe) in new.listing.entries() {
        let earlier = before.get(&record.item(0)?.key()).copied();
        if earlier.is_some_and(|(old, _)| old == record) {
            continue;
        }
        let recipe = recipe.as_ref().filter(|_| held.insert(record.hash));
        let base = recipe.and_then(|recipe| earlier.or_else(|| renames.of(record, recipe)));
        let base = base.and_then(|(base, recipe)| Some((base.hash, recipe.as_ref()?)));
        if let Some((old, recipe)) =
            base.zip(recipe).filter(|(old, _)| !deltas.contains_key(&(old.0, record.hash)))
        {
            pairs.push(Pair { old, new: (record.hash, recipe) });
        }
        let base = base.map(|(hash, _)| hash);
        entries.push((record.clone(), recipe.map(|recipe| Recipe { base, ..recipe.clone() })));
    }
    let made = delta::make(&pairs, new.local.as_ref(), bundler)?;
    deltas.extend(pairs.iter().map(|pair| (pair.old.0, pair.new.0)).zip(made));
    bundler.close()?;
    for (record, recipe) in &mut entries {
        if let Some(recipe) = recipe
            && let Some(base) = recipe.base
        {
            recipe.parts = deltas[&(base, record.hash)].clone();
            bundler.locate(recipe);
        }
    }
    let page = |entries: &[Entry]| Page { entries: entries.to_vec(), removed: Vec::new() };
    let mut pages: Vec<_> = entries.chunks(PAGE_ENTRIES).map(page).collect();
    if !removed.is_empty() {
        pages.resize_with(pages.len().max(1), Page::default);
        pages[0].removed = removed;
    }
    Ok(pages)
}

/// Finds which removed file a new one was, if it has been both moved and edited.
#[derive(Default)]
struct RenameDetector<'a> {
    by_chunk: HashMap<Id, &'a Entry>,
    by_name: HashMap<&'a str, &'a Entry>,
}

fn chunks(recipe: &Recipe) -> impl Iterator<Item = Id> {
    recipe.parts.iter().filter_map(|part| match part {
        Part::Chunk { id, .. } => Some(*id),
        _ => None,
    })
}

fn name(record: &Record) -> &str {
    record.path.rsplit('/').next().unwrap_or_default()
}

impl<'a> RenameDetector<'a> {
    fn among(removed: impl Iterator<Item = &'a Entry>) -> Self {
        let mut own = Self::default();
        for entry in removed.filter(|(_, recipe)| recipe.is_some()) {
            own.by_chunk.extend(entry.1.iter().flat_map(chunks).map(|id| (id, entry)));
            own.by_name.insert(name(&entry.0), entry);
        }
        own
    }

    fn of(&self, record: &Record, recipe: &Recipe) -> Option<&'a Entry> {
        let sharing = chunks(recipe).find_map(|id| self.by_chunk.get(&id));
        sharing.or_else(|| self.by_name.get(name(record))).copied()
    }
}
