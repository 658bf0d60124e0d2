//! Reads back what a host holds: its channels, their past releases and those packs' listings.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use crate::client::Client;
use crate::host::Fault;
use crate::release::listing::{Entry, Page, Recipe, Table};
use crate::release::manifest::{MAX_LEN, PackEntry, Signed, Whole};
use crate::release::{CHANNELS, Hash, Id, OBJECTS, Piece, channel_key, channel_name};
use crate::span::Spans;
use crate::{Error, ErrorKind, Result};

pub(super) fn channels(client: &Client) -> Result<Vec<String>> {
    let listed = client
        .retry(CHANNELS, || client.host.list(CHANNELS))?
        .into_iter()
        .map(|listed| listed.name);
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
pub(super) fn back_from(head: Signed, client: &Client) -> impl Iterator<Item = Result<Signed>> {
    let client = client.with_format(head.manifest.format);
    let (mut first, mut next) = (Some(head), None);
    std::iter::from_fn(move || {
        let signed = match first.take() {
            Some(head) => Ok(head),
            None => earlier(&next.take()?, &client).transpose()?,
        };
        next = signed.as_ref().ok().and_then(|signed| Some(signed.manifest.previous?.0));
        Some(signed)
    })
}

fn earlier(hash: &Hash, client: &Client) -> Result<Option<Signed>> {
    let key = client.format.object_key(hash);
    let fetch = || {
        let found = client.whole(&key, MAX_LEN, client.policy.timeout).or_else(Fault::or_a_miss)?;
        found.map(|found| Signed::parse(&found.bytes)).transpose()
    };
    match client.retry(&key, fetch)? {
        Some(signed) if signed.hash() != *hash => {
            Err(Error::new(ErrorKind::Untrusted, "it fails its hash")
                .in_file(client.host.name_of(&key)))
        }
        found => Ok(found),
    }
}

/// With their sizes.
fn objects(client: &Client) -> Result<HashMap<Hash, u64>> {
    let listed = client.retry(OBJECTS, || client.host.list(OBJECTS))?.into_iter();
    Ok(listed
        .filter_map(|listed| Some((client.format.object_named(&listed.name)?, listed.size)))
        .collect())
}

/// A collection may have taken one that was there when publishing began.
pub(super) fn check_all_are_there(needed: &[Hash], client: &Client) -> Result<()> {
    let there = objects(client)?;
    needed.iter().find(|object| !there.contains_key(*object)).map_or(Ok(()), |object| {
        let cause = "the release needs it, and it is gone; publish its packs again";
        Err(Error::new(ErrorKind::NotFound, cause)
            .in_file(client.host.name_of(&client.format.object_key(object))))
    })
}

/// All of a published pack's pages.
#[derive(Clone)]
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
        content
            .chain(self.table.pages.iter().map(|(_, page)| page))
            .copied()
            .chain([self.whole.piece()])
    }

    pub(super) fn objects(&self) -> Vec<Hash> {
        let used: HashSet<_> = self.pieces().map(|piece| piece.object).collect();
        let ordered = self.order.iter().copied().filter(|object| used.contains(object));
        let mut seen = HashSet::new();
        ordered
            .chain(self.pieces().map(|piece| piece.object))
            .filter(|object| seen.insert(*object))
            .collect()
    }

    pub(super) fn download_size(&self) -> u64 {
        let distinct: HashMap<_, _> =
            self.pieces().map(|piece| (piece.check, u64::from(piece.len))).collect();
        distinct.values().sum()
    }
}

/// Fetches listings. Releases share most pages, and each is fetched once.
pub(super) struct Archive {
    pub(super) client: Client,
    /// What the host had at the start, with their sizes.
    pub(super) objects: HashMap<Hash, u64>,
    pages: HashMap<Id, Arc<Page>>,
}

impl Archive {
    pub(super) fn new(client: &Client) -> Result<Self> {
        Ok(Self { client: client.clone(), objects: objects(client)?, pages: HashMap::new() })
    }

    pub(super) fn has(&self, piece: &Piece) -> bool {
        self.objects.get(&piece.object).is_some_and(|size| piece.end() <= *size)
    }

    /// Whether a release is stored and encrypted as the new one is.
    pub(super) fn can_read(&self, release: &Signed) -> bool {
        release.manifest.format == self.client.format
            && release.manifest.key_check.map(|check| check.0)
                == self.client.key.as_ref().map(crate::EncryptionKey::fingerprint)
    }

    pub(super) fn listing(&mut self, pack: &PackEntry) -> Result<Listing> {
        let table = Table::fetch(pack.table.piece(), &self.client)?;
        let pieces = table.pages.iter().map(|(_, piece)| *piece);
        let new: Vec<_> =
            pieces.clone().filter(|piece| !self.pages.contains_key(&piece.check)).collect();
        let fetched = Page::fetch(&new, &self.client)?;
        self.pages
            .extend(new.iter().map(|piece| piece.check).zip(fetched.into_iter().map(Arc::new)));
        let pages = pieces.map(|piece| self.pages[&piece.check].clone()).collect();
        Ok(Listing { digest: pack.digest.0, whole: pack.table, table, pages, order: Vec::new() })
    }

    /// None if the host has lost some of it, which a new release can do without.
    pub(super) fn listing_if_whole(&mut self, pack: &PackEntry) -> Result<Option<Listing>> {
        if_whole(self.listing(pack))
    }
}

pub(super) fn if_whole<T>(outcome: Result<T>) -> Result<Option<T>> {
    match outcome {
        Err(error)
            if matches!(
                error.kind(),
                ErrorKind::NotFound | ErrorKind::Untrusted | ErrorKind::Damaged
            ) =>
        {
            Ok(None)
        }
        outcome => outcome.map(Some),
    }
}

/// The content of some chunks, end to end.
pub(super) fn read(pieces: &[Piece], client: &Client) -> Result<Vec<u8>> {
    let (spans, mut plain) = (Spans::of(pieces.to_vec(), client), Vec::new());
    for piece in pieces {
        plain.extend(piece.decode(
            &spans.by_check[&piece.check].bytes(client)?,
            &[],
            client.key.as_ref(),
        )?);
    }
    Ok(plain)
}
