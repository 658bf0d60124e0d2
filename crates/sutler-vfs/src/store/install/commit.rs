//! Makes a release the current one: its tables of blocks, its indexes, a generation and then the pointer.

use std::collections::hash_map::Entry;
use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::{fmt, fs};

use super::block_index::BlockIndex;
use super::files::Files;
use super::output::{FolderWriter, cannot_write};
use super::pack::segment_of;
use super::scan::{InstalledPack, Release, Scan, open_packs};
use super::segment_writer::SegmentWriter;
use super::vacating::segments_to_vacate;
use super::{Endorsement, IndexEntry, Interrupt, PackRoot, Staging, Stamps, StoredContent};
use crate::disk::sync::sync_data;
use crate::store::blocks::{BLOCK_BITS, Block};
use crate::store::format::{Hash, Location, OLDEST_VERSION};
use crate::store::installed::metadata::{Generation, POINTERS, Pointer, SegmentUse};
use crate::{EncryptionKey, Error, Result};

/// A release to [commit](super::Installer::commit).
#[derive(Debug)]
pub struct NewRelease {
    /// With all the blocks of each content that the install lacked.
    pub staging: Staging,
    /// Any text that tells this release from others.
    pub notes: String,
    /// The changes of key that lead to the one which signed it.
    pub endorsements: Vec<Endorsement>,
    /// Each pack's name, root and entries. There must be at least one.
    pub packs: Vec<(String, PackRoot, Vec<IndexEntry>)>,
}

/// A failed commit, after which the old release is still the current one.
#[derive(Debug)]
#[non_exhaustive]
pub struct CommitError {
    /// What went wrong.
    pub error: Error,
    /// The hash of a content that came out wrong, if that was it. It may succeed from fresh bytes.
    pub content: Option<[u8; 32]>,
}

impl From<Error> for CommitError {
    fn from(error: Error) -> Self {
        Self { error, content: None }
    }
}

impl fmt::Display for CommitError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.error.fmt(f)
    }
}

impl std::error::Error for CommitError {}

/// Where each content is, by its hash.
type Contents = HashMap<Hash, Location>;

pub(super) struct Commit<'a> {
    pub(super) scan: &'a Scan,
    pub(super) output: &'a FolderWriter,
    pub(super) removed_packs: &'a [&'a str],
    pub(super) interrupt: Interrupt<'a>,
}

impl Commit<'_> {
    pub(super) fn run(
        &self,
        current: Option<Release>,
        new: Option<NewRelease>,
        notes: impl FnOnce(Stamps) -> String,
    ) -> Result<(), CommitError> {
        let (scan, install, is_new) = (self.scan, &self.scan.install, new.is_some());
        let mut pointer = scan.pointer.clone().unwrap_or_default();
        if let Some(new) = new {
            let contents = self.install(current.as_ref(), new, &mut pointer)?;
            pointer.previous = self.mend(current.as_ref(), pointer.previous, &contents)?;
        } else if scan.pointer.is_none() {
            return Err(Error::not_found("no release is installed here").into());
        } else if let Some(current) = current.as_ref().filter(|_| !scan.suspects.is_empty()) {
            let contents = current.sound_contents().map(|own| (own.hash(), own.blob.location));
            pointer.previous = self.mend(Some(current), pointer.previous, &contents.collect())?;
        }
        let files = Files::of(install)?;
        // The stamps of segments that were collected since are no reason to write.
        let is_as_checked = !is_new && scan.suspects.is_empty() && files == scan.files;
        pointer.notes = notes(if is_as_checked { scan.stamps.clone() } else { files.stamps() });
        let is_stored =
            |name| install.pointer_in(name).is_ok_and(|own| own.as_ref() == Some(&pointer));
        if !POINTERS.into_iter().all(is_stored) {
            self.output.write_pointer(&pointer)?;
        }
        // Its lease would keep it from being collected.
        drop(current);
        // Otherwise, what no generation uses is the start of a download that may yet be finished.
        let is_unused = |number| ![pointer.current, pointer.previous].contains(number);
        if is_new || files.generations.iter().any(is_unused) {
            files.collect_garbage(install, &pointer, BTreeSet::new());
        }
        Ok(())
    }

    /// Writes a generation and points `pointer` at it. Returns all of its contents.
    fn install(
        &self,
        current: Option<&Release>,
        new: NewRelease,
        pointer: &mut Pointer,
    ) -> Result<Contents, CommitError> {
        if new.packs.is_empty() {
            return Err(Error::invalid("a release needs a pack").into());
        }
        let mut writer = SegmentWriter::new(self.output);
        let vacated = segments_to_vacate(current.map_or(&[][..], |old| &old.generation.segments));
        let contents = self.gather_contents(current, &new, &vacated, &mut writer)?;
        writer.finish()?;

        let NewRelease { notes, endorsements, packs: new_packs, .. } = new;
        let digests = new_packs.iter().map(|(_, root, _)| root.digest);
        // A renewal has the same files, and going back to those would undo nothing.
        let is_renewal =
            current.is_some_and(|old| old.packs.iter().map(|own| own.pack.digest()).eq(digests));
        let old = self.scan.install.generation(pointer.current).ok();
        let is_same_release = old.is_none_or(|(old, _)| old.notes == notes);

        let bases = current.map_or(&[][..], |old| &old.packs);
        let empty = Location { block_bits: BLOCK_BITS, ..Location::default() };
        let record = |entry: IndexEntry| {
            let location = if entry.size == 0 { empty } else { contents[&entry.hash] };
            entry.into_record(location)
        };
        let mut packs = Vec::new();
        for (name, root, entries) in new_packs {
            let base = bases.iter().find(|old| old.name == name && old.has_sound_index());
            let records = entries.into_iter().map(record).collect::<Result<_>>()?;
            packs.push((name, writer.index(base.map(|old| &old.pack), &vacated, records, root)?));
        }
        writer.finish()?;

        let key_check = self.output.key.as_ref().map(EncryptionKey::fingerprint);
        let generation = Generation { notes, key_check, endorsements, packs, segments: Vec::new() };
        if !is_same_release && (!is_renewal || pointer.previous == 0) {
            pointer.previous = pointer.current;
        }
        pointer.current = self.add_generation(current, generation)?;
        Ok(contents)
    }

    /// Finishes the staged contents, and moves all that is kept out of the `vacated` segments.
    fn gather_contents(
        &self,
        current: Option<&Release>,
        new: &NewRelease,
        vacated: &BTreeSet<u32>,
        writer: &mut SegmentWriter<'_>,
    ) -> Result<Contents, CommitError> {
        let (mut contents, block_index) = (Contents::new(), &new.staging.block_index);
        for staged in new.staging.contents.iter().filter(|staged| staged.wanted.size > 0) {
            let hash = staged.wanted.hash;
            let blocks = staged.written_blocks().ok_or_else(|| wrong_hash(hash))?;
            contents.insert(hash, store_content(hash, blocks, vacated, block_index, writer)?);
        }
        let sound = current.into_iter().flat_map(Release::sound_contents);
        let kept: HashMap<_, _> = sound.map(|own| (own.hash(), own)).collect();
        for entry in
            new.packs.iter().flat_map(|(.., entries)| entries).filter(|entry| entry.size > 0)
        {
            if let Entry::Vacant(vacant) = contents.entry(entry.hash) {
                (self.interrupt)()?;
                let absent = || {
                    Error::invalid("its content is neither installed nor staged")
                        .in_file(&entry.path)
                };
                let content = kept.get(&entry.hash).ok_or_else(absent)?;
                vacant.insert(evacuate(content, vacated, block_index, writer)?);
            }
        }
        Ok(contents)
    }

    /// The generation to roll back to: this one, or one like it with its damage made good from
    /// `contents` and without the packs that have been removed, or 0 for none.
    fn mend(&self, current: Option<&Release>, number: u32, contents: &Contents) -> Result<u32> {
        let (scan, key) = (self.scan, self.output.key.as_ref());
        let Ok((generation, _lease)) = scan.install.generation(number) else { return Ok(0) };
        let is_removed = |name: &str| self.removed_packs.contains(&name);
        let is_untouched = !scan.has_suspects(&generation)
            && !generation.packs.iter().any(|(name, _)| is_removed(name));
        // Under another key, it cannot be checked.
        if is_untouched || generation.key_check != key.map(EncryptionKey::fingerprint) {
            return Ok(number);
        }
        let Some(mut old) = scan.open(number, key)? else { return Ok(0) };
        old.packs.retain(|own| !is_removed(&own.name));
        let sound =
            current.into_iter().flat_map(Release::sound_contents).map(StoredContent::address);
        scan.check(&mut old, &sound.collect(), self.interrupt)?;
        if old.is_sound() && old.packs.len() == generation.packs.len() {
            return Ok(number);
        }
        let can_be_mended = |own: &InstalledPack| {
            own.entries().is_some() && own.damaged.iter().all(|hash| contents.contains_key(hash))
        };
        if old.packs.is_empty() || !old.packs.iter().all(can_be_mended) {
            return Ok(0);
        }
        let (mut writer, mut packs) = (SegmentWriter::new(self.output), Vec::new());
        for own in &old.packs {
            let mended = |(entry, content): &(IndexEntry, StoredContent)| {
                let is_damaged = own.damaged.contains(&entry.hash);
                let location =
                    if is_damaged { contents[&entry.hash] } else { content.blob.location };
                entry.clone().into_record(location)
            };
            let records = own.entries().into_iter().flatten().map(mended).collect::<Result<_>>()?;
            let base = own.has_sound_index().then_some(&own.pack);
            let root = writer.index(base, &BTreeSet::new(), records, own.pack.root())?;
            packs.push((own.name.clone(), root));
        }
        writer.finish()?;
        self.add_generation(current, Generation { packs, segments: Vec::new(), ..generation })
    }

    /// Works out which segments it uses, writes it and returns its number.
    fn add_generation(&self, current: Option<&Release>, mut generation: Generation) -> Result<u32> {
        let install = &self.scan.install;
        for (segment, file) in Files::of(install)?.segments {
            generation.segments.push(SegmentUse { segment, len: file.len, used: 0 });
        }
        let (used, version) = self.survey(&generation)?;
        generation.segments.retain(|own| used.contains_key(&own.segment));
        for own in &mut generation.segments {
            own.used = used[&own.segment];
        }
        // An update that was killed did not sync what this one has taken over from it.
        let old = current.iter().flat_map(|own| &own.generation.segments);
        let synced: HashSet<_> = old.map(|used| used.segment).collect();
        for &number in used.keys() {
            if self.scan.files.segments.contains_key(&number) && !synced.contains(&number) {
                let file = fs::File::options().write(true).open(install.file(number, "segment"));
                file.and_then(|file| sync_data(&file))
                    .map_err(|cause| cannot_write(install, &cause))?;
            }
        }
        self.output.write_generation(&generation, version)
    }

    /// The bytes that it uses of each segment, and the format version that its contents need.
    fn survey(&self, generation: &Generation) -> Result<(BTreeMap<u32, u64>, u32)> {
        let (mut used, mut seen, mut version) = (BTreeMap::new(), HashSet::new(), OLDEST_VERSION);
        for pack in open_packs(&self.scan.install, generation, None, self.output.key.as_ref())? {
            let mut extents = pack.index_extents()?;
            for (entry, content) in pack.entries()? {
                if entry.size > 0 && seen.insert(content.address()) {
                    extents.extend(content.extents()?);
                    version = version.max(content.blob.format_version());
                }
            }
            for (segment, len) in extents {
                *used.entry(segment).or_default() += len;
            }
        }
        Ok((used, version))
    }
}

fn wrong_hash(content: Hash) -> CommitError {
    let error = Error::damaged("a file's blocks do not have the hash that its release gives");
    CommitError { error, content: Some(content) }
}

/// Where a content is, once what lay in `vacated` segments has been moved to a new one.
fn evacuate(
    content: &StoredContent,
    vacated: &BTreeSet<u32>,
    block_index: &BlockIndex,
    writer: &mut SegmentWriter<'_>,
) -> Result<Location, CommitError> {
    let hash = content.hash();
    let damaged = |error| CommitError { error, content: Some(hash) };
    if vacated.is_empty()
        || !content.extents().map_err(damaged)?.iter().any(|(own, _)| vacated.contains(own))
    {
        return Ok(content.blob.location);
    }
    store_content(hash, content.blocks().map_err(damaged)?, vacated, block_index, writer)
}

/// Moves those of a content's blocks that lie in `vacated` segments, and writes any table.
fn store_content(
    hash: Hash,
    mut blocks: Vec<Block>,
    vacated: &BTreeSet<u32>,
    block_index: &BlockIndex,
    writer: &mut SegmentWriter<'_>,
) -> Result<Location, CommitError> {
    for block in blocks.iter_mut().filter(|block| vacated.contains(&segment_of(&block.location))) {
        let bytes = block_index.stored_bytes(block);
        let bytes = bytes.map_err(|error| CommitError { error, content: Some(hash) })?;
        *block = writer.move_block(&hash, *block, &bytes)?;
    }
    writer.content(&hash, &blocks)?.ok_or_else(|| wrong_hash(hash))
}
