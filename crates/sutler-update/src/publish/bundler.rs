//! Knows which objects a host has, gathers new pieces into more, and uploads those as it goes.

use std::collections::{HashMap, VecDeque};
use std::sync::Arc;
use std::thread::{self, JoinHandle};

use sutler_vfs::parallel;

use super::history::{self, Listing};
use crate::client::Client;
use crate::host::writing::Condition;
use crate::release::listing::{Page, Part, Recipe, Table, encode};
use crate::release::manifest::{Hex, PackEntry, Signed, Whole};
use crate::release::{Hash, Id, Piece, id};
use crate::{EncryptionKey, Result};

/// Large enough that requests cost little, and small enough for a host without ranges.
pub(super) const OBJECT_SIZE: usize = 4 << 20;
const UPLOADS: usize = 8;
/// For listings, which every player downloads.
const LISTING_LEVEL: i32 = 15;

pub(super) struct Bundler {
    pub(super) client: Client,
    /// What the host has, with their sizes.
    objects: HashMap<Hash, u64>,
    /// Those that have been fetched, by their checks. Releases share most of their pages.
    pages: HashMap<Id, Arc<Page>>,
    /// The checks of those, by the ids of their plain bytes.
    page_checks: HashMap<Id, Id>,
    object_size: usize,
    bytes: Vec<u8>,
    open: Vec<Id>,
    /// By their checks. Those that are open have no object yet.
    pieces: HashMap<Id, Piece>,
    uploads: VecDeque<JoinHandle<Result<bool>>>,
    pub(super) uploaded: u64,
}

impl Bundler {
    pub(super) fn new(client: Client) -> Result<Self> {
        let objects = history::objects(&client)?;
        Ok(Self {
            client,
            objects,
            pages: HashMap::new(),
            page_checks: HashMap::new(),
            object_size: OBJECT_SIZE,
            bytes: Vec::new(),
            open: Vec::new(),
            pieces: HashMap::new(),
            uploads: VecDeque::new(),
            uploaded: 0,
        })
    }

    /// Whether a release is stored and encrypted as the new one is.
    pub(super) fn can_read(&self, Signed { manifest, .. }: &Signed) -> bool {
        let key = self.client.key.as_ref().map(EncryptionKey::fingerprint);
        manifest.format == self.client.format && manifest.key_check == key.map(Hex)
    }

    pub(super) fn fetch_listing(&mut self, pack: &PackEntry) -> Result<Listing> {
        let table = Table::fetch(pack.table.piece(), &self.client)?;
        let mut new = table.pieces();
        new.retain(|piece| !self.pages.contains_key(&piece.check));
        for (piece, page) in new.iter().zip(Page::fetch(&new, &self.client)?) {
            self.page_checks.insert(id(&encode(&page)), piece.check);
            self.pages.insert(piece.check, Arc::new(page));
        }
        let pages = table.pages.iter().map(|(_, piece)| self.pages[&piece.check].clone()).collect();
        Ok(Listing { digest: pack.digest.0, whole: pack.table, table, pages, order: Vec::new() })
    }

    /// Has a piece that the host holds be used where an equal one is added.
    pub(super) fn know(&mut self, piece: Piece) {
        self.pieces.entry(piece.check).or_insert(piece);
    }

    /// Has what is added from now on stored anew. A patch whose delta happened to equal a chunk
    /// would otherwise need that chunk's object, which a host without ranges sends whole.
    pub(super) fn forget_pieces(&mut self) -> Result<()> {
        self.close()?;
        self.pieces.clear();
        Ok(())
    }

    pub(super) fn size_of(&self, object: &Hash) -> u64 {
        self.objects.get(object).copied().unwrap_or(0)
    }

    /// The most bytes of an object that has several pieces.
    pub(super) fn set_object_size(&mut self, bytes: usize) {
        self.object_size = bytes;
    }

    /// Returns it still without its object.
    pub(super) fn add(&mut self, (piece, stored): (Piece, Vec<u8>)) -> Result<Piece> {
        if !self.pieces.contains_key(&piece.check) {
            if self.bytes.len() + stored.len() > self.object_size {
                self.close()?;
            }
            self.pieces.insert(piece.check, Piece { offset: self.bytes.len() as u32, ..piece });
            self.open.push(piece.check);
            self.bytes.extend(stored);
        }
        Ok(piece)
    }

    /// Ends the object, which gives its pieces their locations.
    pub(super) fn close(&mut self) -> Result<()> {
        if !self.open.is_empty() {
            let bytes = std::mem::take(&mut self.bytes);
            let Whole(Hex(object), ..) = self.object(bytes)?;
            for check in self.open.drain(..) {
                self.pieces.entry(check).and_modify(|piece| piece.object = object);
            }
        }
        Ok(())
    }

    pub(super) fn locate(&self, recipe: &mut Recipe) {
        for part in &mut recipe.parts {
            if let Part::Chunk { piece, .. } | Part::Delta { piece, .. } = part {
                *piece = self.pieces.get(&piece.check).copied().unwrap_or(*piece);
            }
        }
    }

    /// Stores pages, and then their table. They have objects of their own, so that a host without
    /// ranges sends no content with them.
    pub(super) fn store_listing(
        &mut self,
        table: &mut Table,
        pages: Vec<(Id, &Page)>,
    ) -> Result<Whole> {
        let key = self.client.key.clone();
        let pack = |bytes: Vec<u8>| Piece::encode(&bytes, &[], LISTING_LEVEL, key.as_ref());
        self.close()?;
        let packed = parallel::try_map(parallel::cores(), pages, |(page_id, page)| {
            let bytes = encode(page);
            // Most are on the host already, and compressing them would be most of the work.
            let known = self.page_checks.get(&id(&bytes)).and_then(|check| self.pieces.get(check));
            Ok((page_id, known.map_or_else(|| pack(bytes), |&piece| Ok((piece, Vec::new())))?))
        })?;
        table.pages.clear();
        for (id, page) in packed {
            table.pages.push((id, self.add(page)?));
        }
        self.close()?;
        for (_, piece) in &mut table.pages {
            *piece = self.pieces[&piece.check];
        }
        let (piece, stored) = pack(encode(table))?;
        self.object(stored).map(|Whole(object, len, _)| Whole(object, len, piece.size))
    }

    /// Starts uploading these bytes, unless the host has them.
    pub(super) fn object(&mut self, bytes: Vec<u8>) -> Result<Whole> {
        let (hash, len): (Hash, _) = (blake3::hash(&bytes).into(), bytes.len() as u32);
        if self.objects.insert(hash, len.into()) != Some(len.into()) {
            self.wait_for(UPLOADS - 1)?;
            self.uploaded += u64::from(len);
            let (client, key) = (self.client.clone(), self.client.format.object_key(&hash));
            let upload = move || client.put(&key, &bytes, Condition::Immutable);
            self.uploads.push_back(thread::Builder::new().spawn(upload)?);
        }
        Ok(Whole(Hex(hash), len, len))
    }

    /// Uploads them even if the host has them, so that the object has the time of this upload.
    pub(super) fn dated_object(&mut self, bytes: Vec<u8>) -> Result<Whole> {
        self.objects.remove(blake3::hash(&bytes).as_bytes());
        self.object(bytes)
    }

    /// Waits until the host has everything.
    pub(super) fn flush(&mut self) -> Result<()> {
        self.close().and_then(|()| self.wait_for(0))
    }

    fn wait_for(&mut self, left: usize) -> Result<()> {
        while self.uploads.len() > left
            && let Some(upload) = self.uploads.pop_front()
        {
            upload.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))?;
        }
        Ok(())
    }
}

/// No upload goes on after publishing has failed.
impl Drop for Bundler {
    fn drop(&mut self) {
        for upload in self.uploads.drain(..) {
            _ = upload.join();
        }
    }
}
