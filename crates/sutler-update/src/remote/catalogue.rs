//! A streamed release's list of files, and the copy of it that opens offline.

use std::collections::{BTreeMap, HashMap};
use std::fs;
use std::ops::Range;
use std::path::Path as OsPath;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use sutler_vfs::disk::AtomicFile;
use sutler_vfs::install::IndexEntry;
use sutler_vfs::packing::Section;
use sutler_vfs::parallel;
use sutler_vfs::{Counts, Fields, Path, Protection};

use super::extent::{Content, Extent};
use crate::channel::{Fetched, TrustState};
use crate::client::{CONNECTIONS, Client};
use crate::release::listing::{Page, Recipe, Table, decode, encode};
use crate::release::manifest::Signed;
use crate::release::{Id, Piece, chunks, id, malformed};
use crate::{Channel, Error, ErrorKind, Release, Result, span};

/// So many of a new release's objects are looked for before a stream moves on to it.
const SAMPLE: usize = 12;
/// The field that lists a file's cooked forms.
const COOKED: &str = "sutler.cooked";

pub(super) struct Catalogue {
    pub(super) release: Release,
    pub(super) signed: Signed,
    pub(super) why_cached: Option<Error>,
    /// With the deletions.
    pub(super) files: HashMap<Path, Arc<RemoteFile>>,
    pub(super) folders: HashMap<Path, Vec<Arc<RemoteFile>>>,
    /// The files and deletions that lose to another pack's, each with the index of its own pack.
    pub(super) hidden: HashMap<(usize, Path), Arc<RemoteFile>>,
    /// Each pack's.
    pub(super) configurations: Vec<Fields>,
    pub(super) counts: Counts,
    pub(super) protection: Protection,
    pub(super) stored_bytes: u64,
}

pub(super) struct RemoteFile {
    pub(super) item: IndexEntry,
    /// Its pack's index in the release.
    pub(super) pack: usize,
    content: Arc<Content>,
}

impl RemoteFile {
    fn new(item: IndexEntry, pack: usize, recipe: Option<Recipe>) -> Result<Self> {
        let pieces = recipe.iter().flat_map(Recipe::pieces).copied().collect();
        let content = Content::new(item.hash, pieces);
        if content.size() != item.size {
            return Err(malformed());
        }
        Ok(Self { item, pack, content: content.into() })
    }

    /// What to fetch for a range of it: the chunks that cover that, or those of its whole section if
    /// it is in cooked forms with no heads. Those are read one after another, as a model's table,
    /// meshes and images are, and each would cost a round trip.
    pub(super) fn extent_for(&self, range: &Range<u64>) -> Extent {
        let holds_it = |it: &Section| it.range.start <= range.start && range.end <= it.range.end;
        let (sections, is_whole) = (self.item.sections(), *range == (0..self.item.size));
        let undivided = sections.iter().find(|it| holds_it(it) && !chunks::has_heads(it));
        match undivided.filter(|_| !is_whole && self.item.fields().contains_key(COOKED)) {
            Some(section) => self.content.covering(&section.range, false),
            None => {
                self.content.covering(range, !is_whole || sections.iter().any(chunks::has_heads))
            }
        }
    }
}

/// The manifest and the pieces are checked again when they are read. Nothing can vouch for the trust,
/// and a damaged one would refuse the real release, so the file ends with a checksum.
#[derive(Default, PartialEq, Serialize, Deserialize)]
struct Saved {
    trust: String,
    manifest: String,
    /// Tables and pages.
    pieces: Vec<Vec<u8>>,
}

impl Saved {
    fn read(file: &OsPath) -> Option<Self> {
        let bytes = fs::read(file).ok()?;
        let (saved, checksum) = postcard::take_from_bytes(&bytes).ok()?;
        // A file that ends early, within its checksum, has lost nothing.
        id(&bytes[..bytes.len() - checksum.len()]).starts_with(checksum).then_some(saved)
    }

    fn to_bytes(&self) -> Vec<u8> {
        let mut bytes = encode(self);
        bytes.extend(id(&bytes));
        bytes
    }
}

/// Gives the pieces of listings, and notes which.
struct Pieces<'a> {
    old: HashMap<Id, &'a Vec<u8>>,
    used: Vec<Vec<u8>>,
}

impl Catalogue {
    pub(super) fn open(channel: &Channel, folder: &OsPath) -> Result<(Self, Client)> {
        // What no key has checked must not decide what a game with a key believes.
        let is_checked = !channel.trusted.is_empty();
        let file = folder.join(if is_checked { "catalogue" } else { "unchecked-catalogue" });
        let saved = Saved::read(&file).unwrap_or_default();
        let remembered: TrustState =
            serde_json::from_str(&saved.trust).ok().filter(|_| is_checked).unwrap_or_default();
        let old = saved.pieces.iter().map(|piece| (id(piece), piece)).collect();
        let mut pieces = Pieces { old, used: Vec::new() };
        let last = Signed::parse(saved.manifest.as_bytes()).ok();
        let last = last.filter(|last| channel.accept(last, &mut remembered.clone(), false).is_ok());

        let mut trust = remembered.clone();
        let newest = Self::newest(channel, &mut trust, last.as_ref(), &mut pieces)?;
        let mut catalogue = match (newest, last) {
            (Ok(newest), _) => newest,
            (Err(error), Some(last)) => {
                pieces.used.clear();
                trust = remembered;
                Self { why_cached: Some(error), ..Self::of(last, channel, &mut pieces)? }
            }
            (Err(error), None) => return Err(error),
        };

        let trust = serde_json::to_string(&trust).expect("its keys are text");
        let new = Saved { trust, manifest: catalogue.signed.line.clone(), pieces: pieces.used };
        let bytes = new.to_bytes();
        catalogue.stored_bytes = bytes.len() as u64;
        if new != saved {
            // Without it, the game only cannot start offline.
            _ = AtomicFile::create(&file).and_then(|new| new.commit_with(&bytes));
        }
        let client = catalogue.signed.manifest.client(&channel.client)?;
        Ok((catalogue, client))
    }

    /// The host's release. After an inner error the `last` one can stand in for it, and after an
    /// outer one it cannot.
    fn newest(
        channel: &Channel,
        trust: &mut TrustState,
        last: Option<&Signed>,
        pieces: &mut Pieces<'_>,
    ) -> Result<Result<Self>> {
        // With a copy to fall back on, a player is not kept waiting.
        let with_few_retries = |max: u32| match last {
            Some(_) => channel.clone().retries(channel.client.policy.retries.min(max)),
            None => channel.clone(),
        };
        let mut read = |signed: Signed| {
            let channel = with_few_retries(2);
            let catalogue = Self::of(signed, &channel, pieces)?;
            if let Some(last) = last.filter(|last| last.line != catalogue.signed.line) {
                let mut own = Pieces { old: pieces.old.clone(), used: Vec::new() };
                let client = channel.client.with_format(catalogue.signed.manifest.format);
                catalogue
                    .check_has_arrived(Self::of(last.clone(), &channel, &mut own).ok(), &client)?;
            }
            Ok(catalogue)
        };
        let outcome = match with_few_retries(0).fetch(trust) {
            Ok(Fetched::Current(signed)) => read(*signed),
            Ok(Fetched::Stale(error)) => return Ok(Err(error)),
            Err(error) => Err(error),
        };
        let refusals = [ErrorKind::Untrusted, ErrorKind::Encrypted, ErrorKind::Cancelled];
        match outcome {
            Err(error) if refusals.contains(&error.kind()) => Err(error),
            outcome => Ok(outcome),
        }
    }

    /// A folder that is being copied to a server can have its manifest there before its objects.
    /// Tools copy in order of the names, so this looks for the ends of the last new objects.
    fn check_has_arrived(&self, last: Option<Self>, client: &Client) -> Result<()> {
        let mut ends = BTreeMap::new();
        for piece in self.pieces() {
            let end = ends.entry(piece.object).or_insert(1);
            *end = piece.end().max(*end);
        }
        for piece in last.iter().flat_map(Self::pieces) {
            ends.remove(&piece.object);
        }
        let look = |(object, end): (_, u64)| {
            let key = client.format.object_key(&object);
            client.retry(&key, || span::open_object(&key, end - 1..end, false, client).map(drop))
        };
        parallel::try_map(CONNECTIONS, ends.into_iter().rev().take(SAMPLE), look).map(drop)
    }

    /// Each file's chunks.
    pub(super) fn contents(&self) -> impl Iterator<Item = &[Piece]> {
        self.files.values().map(|listed| listed.content.pieces())
    }

    fn pieces(&self) -> impl Iterator<Item = &Piece> {
        self.contents().flatten()
    }

    fn of(signed: Signed, channel: &Channel, pieces: &mut Pieces<'_>) -> Result<Self> {
        let client = signed.manifest.client(&channel.client)?;
        let (mut winners, mut configurations) = (BTreeMap::<_, RemoteFile>::new(), Vec::new());
        let mut hidden = HashMap::new();
        for (index, pack) in signed.manifest.packs.iter().enumerate() {
            let piece = pack.table.piece();
            let table: Table = decode(&piece, &pieces.get(&[piece], &client)?[0], &client)?;
            let pages = table.pieces();
            for (piece, stored) in pages.iter().zip(pieces.get(&pages, &client)?) {
                for (record, recipe) in Page::decode(piece, stored, &client)?.entries {
                    let listed = RemoteFile::new(record.item(table.version())?, index, recipe)?;
                    let key = listed.item.key();
                    let wins = (winners.get(&key))
                        .is_none_or(|old| old.item.version <= listed.item.version);
                    let loser = if wins { winners.insert(key, listed) } else { Some(listed) };
                    if let Some(loser) = loser.filter(|loser| !loser.item.entry().is_folder()) {
                        hidden.insert((loser.pack, loser.item.path.clone()), Arc::new(loser));
                    }
                }
            }
            configurations.push(table.configuration);
        }
        let (mut files, mut folders) = (HashMap::new(), HashMap::<_, Vec<_>>::new());
        let mut counts = Counts::default();
        for listed in winners.into_values().map(Arc::new) {
            let entry = listed.item.entry();
            let folder = entry.path().parent().unwrap_or_default();
            folders.entry(folder).or_default().push(listed.clone());
            if !entry.is_folder() {
                *(if entry.is_deletion() { &mut counts.deletions } else { &mut counts.files }) += 1;
                files.insert(entry.path().clone(), listed);
            }
        }
        let mut protection = Protection::default();
        protection.signer = Some(signed.signer);
        protection.is_trusted = !channel.trusted.is_empty();
        protection.is_encrypted = client.key.is_some();
        Ok(Self {
            release: signed.manifest.summary(),
            signed,
            why_cached: None,
            files,
            folders,
            hidden,
            configurations,
            counts,
            protection,
            stored_bytes: 0,
        })
    }
}

impl Pieces<'_> {
    fn get(&mut self, wanted: &[Piece], client: &Client) -> Result<&[Vec<u8>]> {
        let missing: Vec<_> =
            wanted.iter().filter(|piece| !self.old.contains_key(&piece.check)).copied().collect();
        let (mut fetched, start) = (span::fetch(&missing, client)?.into_iter(), self.used.len());
        for piece in wanted {
            let old = self.old.get(&piece.check).map(|&old| old.clone());
            self.used.extend(old.or_else(|| fetched.next().map(Arc::unwrap_or_clone)));
        }
        Ok(&self.used[start..])
    }
}
