//! Cuts packs into chunks, and uploads those that the host lacks.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::io::{Read, Seek, SeekFrom};
use std::ops::Range;
use std::sync::Arc;

use sutler_vfs::OpenOptions;
use sutler_vfs::install::{IndexEntry, Pack, StoredContent};
use sutler_vfs::packing::ShipFilter;
use sutler_vfs::parallel::{self, cores};

use super::bundler::{Bundler, OBJECT_SIZE};
use super::channel_state::ChannelState;
use super::history::{Listing, distinct, if_whole};
use super::{NewPack, Publisher, secrets};
use crate::release::listing::{Page, Part, Recipe, Record, Table, ends_a_page, page_id};
use crate::release::{Hash, Id, Piece, chunks, id};
use crate::{Result, SigningKey};

/// Higher levels save a few hundredths, at a fifth of the speed.
const LEVEL: i32 = 9;
/// So many bytes of chunks are cut or compressed at a time, on all cores.
const ROUND: usize = 32 << 20;
/// Objects of heads are small, as a host without ranges sends one again for each stretch of an install.
const HEAD_OBJECT_SIZE: usize = 1 << 20;

/// The contents of a pack on this disk.
pub(super) type Local = HashMap<Hash, StoredContent>;

pub(super) fn read(content: &StoredContent, offset: u64, len: u64) -> Result<Vec<u8>> {
    let (mut stream, mut bytes) = (content.open()?, vec![0; len as usize]);
    stream.seek(SeekFrom::Start(offset))?;
    Ok(stream.read_exact(&mut bytes).map(|()| bytes)?)
}

type FilePart<'a> = (&'a IndexEntry, &'a StoredContent, Range<u64>);
type Chunks = Box<dyn Iterator<Item = Result<(Id, Vec<u8>)>> + Send>;

/// Runs of parts that have about [`ROUND`] bytes.
fn rounds<'a, 'b>(parts: &'a [FilePart<'b>]) -> impl Iterator<Item = &'a [FilePart<'b>]> {
    let mut bytes = 0;
    parts.split_inclusive(move |(.., range)| {
        let sum = bytes + (range.end - range.start);
        bytes = if sum < ROUND as u64 { sum } else { 0 };
        bytes == 0
    })
}

/// A part's chunks, which are cut on this thread unless they would take too much memory.
fn chunks_of(content: &StoredContent, part: Range<u64>) -> Result<Chunks> {
    let is_long = part.end - part.start > ROUND as u64;
    let chunks = chunks::of_part(content, part)?.map(|it| it.map(|chunk| (id(&chunk), chunk)));
    if is_long {
        return Ok(Box::new(chunks));
    }
    Ok(Box::new(chunks.collect::<Result<Vec<_>>>()?.into_iter().map(Ok)))
}

/// Which parts of one target share objects.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Group {
    /// Sections with no head. An install takes them in another order than those that have one.
    Undivided,
    Bodies,
    Heads,
}

/// What the host has, or soon will.
#[derive(Default)]
struct HostContents {
    /// The chunks of each content.
    contents: HashMap<Hash, Vec<Id>>,
    chunks: HashMap<Id, Piece>,
    /// Those of the channel's current release.
    paths: HashSet<String>,
    waiting: Vec<(Id, Vec<u8>)>,
    waiting_bytes: usize,
}

pub(super) fn run(
    packs: Vec<(String, bool, Pack)>,
    channel_state: &ChannelState,
    bundler: &mut Bundler,
    publisher: &Publisher<'_>,
    key: &SigningKey,
) -> Result<Vec<NewPack>> {
    let mut known = HostContents::default();
    let recent = channel_state.recent(publisher.deltas.max(1), &bundler.client);
    for (release, age) in recent.iter().chain(&channel_state.others).zip(0..) {
        let packs = if bundler.can_read(release) { &release.manifest.packs[..] } else { &[] };
        for pack in packs {
            let Some(listing) = if_whole(bundler.fetch_listing(pack))? else { continue };
            known.learn(&listing, bundler);
            if age == 0 {
                known.paths.extend(listing.entries().map(|(record, _)| record.path.clone()));
            }
        }
    }
    let items = packs.iter().map(|(.., pack)| pack.entries()).collect::<Result<Vec<_>>>()?;
    let mut keys = OpenOptions::new().sign(key.clone());
    if let Some(key) = &publisher.client.key {
        keys = keys.encryption_key(key.clone());
    }
    let filter = ShipFilter::new().with_keys(&keys);
    for ((.., pack), items) in packs.iter().zip(&items) {
        secrets::refuse(pack, items, &filter, |content| known.contents.contains_key(content))?;
    }
    let (total, mut done) = (items.iter().flatten().map(|(item, _)| item.size).sum(), 0);
    let mut tick = |bytes| {
        done += bytes;
        (publisher.progress)(crate::Progress::new(done, total));
    };
    let new_pack =
        |((name, optional, pack), items): ((_, _, Pack), Vec<(IndexEntry, StoredContent)>)| {
            let listing = known.upload(&pack, &items, bundler, &mut tick)?;
            let contents = items.into_iter().map(|(item, content)| (item.hash, content)).collect();
            Ok(NewPack { name, optional, listing, local: Some(contents) })
        };
    packs.into_iter().zip(items).map(new_pack).collect()
}

impl HostContents {
    fn learn(&mut self, listing: &Listing, bundler: &mut Bundler) {
        for (_, page) in &listing.table.pages {
            bundler.know(*page);
        }
        for (content, recipe) in listing.recipes() {
            let mut ids = Vec::new();
            for part in &recipe.parts {
                if let Part::Chunk { id, piece } = *part
                    && piece.end() <= bundler.size_of(&piece.object)
                {
                    self.chunks.entry(id).or_insert(piece);
                    ids.push(id);
                }
            }
            if ids.len() == recipe.parts.len() {
                self.contents.insert(content, ids);
            }
        }
    }

    fn upload(
        &mut self,
        pack: &Pack,
        items: &[(IndexEntry, StoredContent)],
        bundler: &mut Bundler,
        tick: &mut dyn FnMut(u64),
    ) -> Result<Listing> {
        let mut files: Vec<_> = items.iter().filter(|(item, _)| item.size > 0).collect();
        files.sort_by_cached_key(|(_, content)| content.position());
        // A player who takes a patch needs the new files' chunks and not the changed ones', so on
        // a host without ranges they must not share objects.
        let (changed, new): (Vec<_>, Vec<_>) =
            files.iter().copied().partition(|(item, _)| self.paths.contains(item.path.as_str()));
        for group in [new, changed] {
            self.cut(&group, bundler, tick)?;
        }
        self.repack_sparse_objects(&files, bundler)?;
        bundler.close()?;

        let recipe = |content: &StoredContent| -> Result<Recipe> {
            let parts = self.contents[&content.hash()]
                .iter()
                .map(|&id| Part::Chunk { id, piece: self.chunks[&id] });
            let is_compressed = content.is_compressed()?;
            let mut recipe = Recipe { is_compressed, base: None, parts: parts.collect() };
            bundler.locate(&mut recipe);
            Ok(recipe)
        };
        let mut objects = Vec::new();
        for (_, content) in files {
            objects.extend(recipe(content)?.pieces().map(|piece| piece.object));
        }
        let (mut table, mut pages) = (Table::of(pack), Vec::new());
        for items in items.split_inclusive(|(item, _)| ends_a_page(item)) {
            let mut page = Page::default();
            for (item, content) in items {
                let recipe = if item.size > 0 { Some(recipe(content)?) } else { None };
                page.entries.push((Record::of(item, table.version()), recipe));
            }
            pages.push(Arc::new(page));
        }
        let id = |page: &Page| page_id(page.entries.iter().map(|(record, _)| record));
        let named = pages.iter().map(|page| (id(page), &**page));
        let whole = bundler.store_listing(&mut table, named.collect())?;
        Ok(Listing { digest: pack.digest(), whole, table, pages, order: distinct(objects) })
    }

    /// Each target's sections get objects of their own. So a stream fetches those of many files in
    /// one request, and gets no other target's, even from a host without ranges. So do its heads,
    /// which a stream fetches for a whole world at once.
    fn cut(
        &mut self,
        files: &[&(IndexEntry, StoredContent)],
        bundler: &mut Bundler,
        tick: &mut dyn FnMut(u64),
    ) -> Result<()> {
        let (mut groups, mut seen) = (BTreeMap::<_, Vec<FilePart<'_>>>::new(), HashSet::new());
        for (item, content) in files {
            if self.has_in_parts(content) || !seen.insert(item.hash) {
                tick(item.size);
                continue;
            }
            self.contents.remove(&item.hash);
            for section in content.sections() {
                let others =
                    if chunks::has_heads(&section) { Group::Bodies } else { Group::Undivided };
                for part in chunks::parts(&section) {
                    let key =
                        (section.target.clone(), if part.is_head { Group::Heads } else { others });
                    groups.entry(key).or_default().push((item, content, part.range));
                }
            }
        }
        let mut cut = BTreeMap::new();
        for ((_, group), parts) in groups {
            bundler.close()?;
            bundler.set_object_size(if group == Group::Heads {
                HEAD_OBJECT_SIZE
            } else {
                OBJECT_SIZE
            });
            for round in rounds(&parts) {
                let all = parallel::try_map(cores(), round, |(item, content, range)| {
                    chunks_of(content, range.clone()).map_err(|it| it.in_file(&item.path))
                })?;
                for ((item, _, range), chunks) in round.iter().zip(all) {
                    let ids = self.take_chunks(chunks, bundler, tick);
                    cut.insert((item.hash, range.start), ids.map_err(|it| it.in_file(&item.path))?);
                }
            }
            self.compress(bundler)?;
        }
        bundler.set_object_size(OBJECT_SIZE);
        for ((content, _), ids) in cut {
            self.contents.entry(content).or_default().extend(ids);
        }
        Ok(())
    }

    /// Whether the host has a content, with a chunk ending where each of its parts does. An earlier pack can
    /// have had the same bytes with no parts.
    fn has_in_parts(&self, content: &StoredContent) -> bool {
        let Some(ids) = self.contents.get(&content.hash()) else { return false };
        let (mut ends, mut end) = (HashSet::new(), 0);
        for id in ids {
            end += u64::from(self.chunks[id].size);
            ends.insert(end);
        }
        let sections = content.sections();
        let divided = sections.iter().filter(|section| chunks::has_heads(section));
        divided.flat_map(chunks::parts).all(|part| ends.contains(&part.range.end))
    }

    fn take_chunks(
        &mut self,
        chunks: Chunks,
        bundler: &mut Bundler,
        tick: &mut dyn FnMut(u64),
    ) -> Result<Vec<Id>> {
        let mut ids = Vec::new();
        for chunk in chunks {
            let (id, chunk) = chunk?;
            ids.push(id);
            tick(chunk.len() as u64);
            if !self.chunks.contains_key(&id) {
                self.add(id, chunk, bundler)?;
            }
        }
        Ok(ids)
    }

    /// Uploads again the chunks that are the last few in use of an old object, so that it can be
    /// collected, and a host without ranges does not send it for their sake. That adds at most a
    /// quarter to an upload.
    fn repack_sparse_objects(
        &mut self,
        files: &[&(IndexEntry, StoredContent)],
        bundler: &mut Bundler,
    ) -> Result<()> {
        let ids: HashSet<_> =
            files.iter().flat_map(|(item, _)| &self.contents[&item.hash]).collect();
        let mut used = HashMap::<Hash, u64>::new();
        for piece in ids.into_iter().map(|id| self.chunks[id]) {
            *used.entry(piece.object).or_default() += u64::from(piece.len);
        }
        // New pieces are in no object yet.
        let mut allowance = used.remove(&Hash::default()).unwrap_or(0) / 4;
        let is_sparse = |(object, used): &(Hash, u64)| *used < bundler.size_of(object) / 4;
        let mut sparse: Vec<_> = used.into_iter().filter(is_sparse).collect();
        sparse.sort_unstable_by_key(|&(object, used)| (used, object));
        let mut leaving = HashSet::new();
        for (object, used) in sparse {
            let Some(left) = allowance.checked_sub(used) else { break };
            allowance = left;
            leaving.insert(object);
        }

        for (item, content) in files.iter().filter(|_| !leaving.is_empty()) {
            let mut offset = 0;
            for id in self.contents[&item.hash].clone() {
                let Piece { object, size, .. } = self.chunks[&id];
                if leaving.contains(&object) {
                    let chunk = read(content, offset, size.into())
                        .map_err(|error| error.in_file(&item.path))?;
                    self.add(id, chunk, bundler)?;
                }
                offset += u64::from(size);
            }
        }
        self.compress(bundler)
    }

    fn add(&mut self, id: Id, chunk: Vec<u8>, bundler: &mut Bundler) -> Result<()> {
        self.chunks.insert(id, Piece { size: chunk.len() as u32, ..Piece::default() });
        self.waiting_bytes += chunk.len();
        self.waiting.push((id, chunk));
        if self.waiting_bytes >= ROUND { self.compress(bundler) } else { Ok(()) }
    }

    fn compress(&mut self, bundler: &mut Bundler) -> Result<()> {
        let key = bundler.client.key.clone();
        let encode =
            |(id, chunk): (Id, Vec<u8>)| Ok((id, Piece::encode(&chunk, &[], LEVEL, key.as_ref())?));
        self.waiting_bytes = 0;
        for (id, packed) in parallel::try_map(cores(), std::mem::take(&mut self.waiting), encode)? {
            self.chunks.insert(id, bundler.add(packed)?);
        }
        Ok(())
    }
}
