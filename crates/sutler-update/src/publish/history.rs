//! Reads back what a host holds: its channels, their past releases and those packs' listings.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use crate::client::Client;
use crate::host::writing::Listed;
use crate::release::listing::{Entry, Page, Recipe, Table};
use crate::release::manifest::{Signed, Whole};
use crate::release::{CHANNELS, Format, Hash, OBJECTS, Piece, channel_key, channel_name};
use crate::span::Spans;
use crate::{ErrorKind, Result};

pub(super) fn channels(client: &Client) -> Result<Vec<String>> {
    let listed = client.list(CHANNELS)?.into_iter().map(|listed| listed.name);
    let mut names: Vec<_> =
        listed.filter(|name| channel_name(name).is_ok_and(|own| own == *name)).collect();
    names.sort();
    Ok(names)
}

pub(super) fn head(channel: &str, client: &Client) -> Result<Option<Signed>> {
    Ok(Signed::fetch(&channel_key(channel), client)?.map(|(signed, _)| signed))
}

/// `head` and the releases before it, as far as they have not been collected. Each names the one
/// before by its hash, so all are as trustworthy as the first.
pub(super) fn back_from(
    head: Option<Signed>,
    client: &Client,
) -> impl Iterator<Item = Result<Signed>> {
    let (mut first, mut next) = (head.map(Ok), None);
    std::iter::from_fn(move || {
        let signed = first.take().or_else(|| earlier(next.take()?, client).transpose())?;
        if let Ok(Signed { manifest, .. }) = &signed {
            next = manifest.previous.map(|hash| (manifest.format, hash.0));
        }
        Some(signed)
    })
}

fn earlier((format, hash): (Format, Hash), client: &Client) -> Result<Option<Signed>> {
    let key = format.object_key(&hash);
    match unless_missing(Signed::fetch(&key, client))? {
        Some((signed, _)) if signed.hash() != hash => {
            Err(client.error(ErrorKind::Untrusted, &key, "it fails its hash"))
        }
        found => Ok(found.map(|(signed, _)| signed)),
    }
}

/// None if the host does not have it, which it may say with a 403 even to one who may list.
pub(super) fn unless_missing<T>(outcome: Result<Option<T>>) -> Result<Option<T>> {
    match outcome {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        outcome => outcome,
    }
}

/// With their sizes.
pub(super) fn objects(client: &Client) -> Result<HashMap<Hash, u64>> {
    let sized = |listed: Listed| Some((client.format.object_named(&listed.name)?, listed.size));
    Ok(client.list(OBJECTS)?.into_iter().filter_map(sized).collect())
}

/// A collection may have taken one that was there when publishing began.
pub(super) fn check_all_are_there(needed: &[Hash], client: &Client) -> Result<()> {
    let there = objects(client)?;
    let Some(gone) = needed.iter().find(|it| !there.contains_key(*it)) else { return Ok(()) };
    let cause = "the release needs it, and it is gone; publish its packs again";
    Err(client.error(ErrorKind::NotFound, &client.format.object_key(gone), cause))
}

/// All of a published pack's pages.
pub(super) struct Listing {
    pub(super) digest: Hash,
    pub(super) whole: Whole,
    pub(super) table: Table,
    pub(super) pages: Vec<Arc<Page>>,
    /// The objects of its content, in the order of its pack.
    pub(super) order: Vec<Hash>,
}

impl Listing {
    pub(super) fn entries(&self) -> impl Iterator<Item = &Entry> {
        self.pages.iter().flat_map(|page| &page.entries)
    }

    pub(super) fn recipes(&self) -> impl Iterator<Item = (Hash, &Recipe)> {
        self.entries().filter_map(|(record, recipe)| Some((record.hash, recipe.as_ref()?)))
    }

    fn pieces(&self) -> impl Iterator<Item = Piece> {
        let content = self.recipes().flat_map(|(_, recipe)| recipe.pieces());
        content.copied().chain(self.table.pieces()).chain([self.whole.piece()])
    }

    pub(super) fn objects(&self) -> Vec<Hash> {
        let used: HashSet<_> = self.pieces().map(|piece| piece.object).collect();
        let ordered = self.order.iter().copied().filter(|object| used.contains(object));
        distinct(ordered.chain(self.pieces().map(|piece| piece.object)))
    }

    pub(super) fn download_size(&self) -> u64 {
        let distinct: HashMap<_, _> =
            self.pieces().map(|piece| (piece.check, u64::from(piece.len))).collect();
        distinct.values().sum()
    }
}

/// Each once, in the order in which they first come.
pub(super) fn distinct(objects: impl IntoIterator<Item = Hash>) -> Vec<Hash> {
    let mut seen = HashSet::new();
    objects.into_iter().filter(|object| seen.insert(*object)).collect()
}

/// None if the host has lost some of it, which a new release can do without.
pub(super) fn if_whole<T>(outcome: Result<T>) -> Result<Option<T>> {
    let losses = [ErrorKind::NotFound, ErrorKind::Untrusted, ErrorKind::Damaged];
    match outcome {
        Err(error) if losses.contains(&error.kind()) => Ok(None),
        outcome => outcome.map(Some),
    }
}

/// The content of some chunks, end to end.
pub(super) fn read(pieces: &[Piece], client: &Client) -> Result<Vec<u8>> {
    let (spans, mut plain) = (Spans::of(pieces, client), Vec::new());
    for piece in pieces {
        let stored = spans.by_check[&piece.check].bytes(client)?;
        plain.extend(piece.decode(&stored, &[], client.key.as_ref())?);
    }
    Ok(plain)
}
