//! Finds what an install has, and what of that is damaged.

use std::collections::{BTreeSet, HashSet};
use std::sync::OnceLock;

use super::files::Files;
use super::{IndexEntry, Interrupt, Pack, Stamps, StoredContent};
use crate::store::format::Hash;
use crate::store::installed::metadata::{Generation, InstallFolder, Lease, Pointer, SegmentUse};
use crate::store::verify::index_has_both_copies;
use crate::{EncryptionKey, ErrorKind, OpenOptions, Result, parallel};

pub(super) struct Scan {
    pub(super) install: InstallFolder,
    pub(super) files: Files,
    pub(super) pointer: Option<Pointer>,
    /// Those of the segments when they were last known to be sound.
    pub(super) stamps: Stamps,
    /// The segments that something other than an update may have written to.
    pub(super) suspects: BTreeSet<u32>,
}

/// A generation, with its packs open.
pub(super) struct Release {
    pub(super) generation: Generation,
    pub(super) packs: Vec<InstalledPack>,
}

pub(super) struct InstalledPack {
    pub(super) name: String,
    pub(super) pack: Pack,
    /// Read when first needed, which an install that is up to date never does. None if they are lost.
    entries: OnceLock<Option<Vec<(IndexEntry, StoredContent)>>>,
    lacks_an_index_copy: bool,
    pub(super) damaged: HashSet<Hash>,
}

/// A generation's packs, in order.
pub(super) fn open_packs(
    install: &InstallFolder,
    generation: &Generation,
    lease: Option<Lease>,
    key: Option<&EncryptionKey>,
) -> Result<Vec<Pack>> {
    let mut options = OpenOptions::new();
    options.cipher = key.cloned();
    let snapshots = generation.open(install, lease, &options, true)?;
    Ok(snapshots.into_iter().map(|snapshot| Pack(snapshot.into())).collect())
}

impl Scan {
    pub(super) fn new(install: InstallFolder, pointer: Option<Pointer>) -> Result<Self> {
        let files = Files::of(&install)?;
        let suspects = files.segments.keys().copied().collect();
        Ok(Self { install, files, pointer, stamps: Stamps::new(), suspects })
    }

    /// Takes the segments that still have these stamps to be sound.
    pub(super) fn trust(&mut self, stamps: Stamps) {
        let is_changed = |(number, stamp): &(u32, u32)| stamps.get(number) != Some(stamp);
        let changed = self.files.stamps().into_iter().filter(is_changed);
        self.suspects = changed.map(|(number, _)| number).collect();
        self.stamps = stamps;
    }

    /// None if it is damaged, or encrypted otherwise than with `key`.
    pub(super) fn open(&self, number: u32, key: Option<&EncryptionKey>) -> Result<Option<Release>> {
        let (generation, lease) = match self.install.generation(number) {
            Err(error) if error.kind() == ErrorKind::Damaged => return Ok(None),
            outcome => outcome?,
        };
        if generation.key_check != key.map(EncryptionKey::fingerprint) {
            return Ok(None);
        }
        let Ok(packs) = open_packs(&self.install, &generation, Some(lease), key) else {
            return Ok(None);
        };
        let named = |((name, _), pack): (&(String, _), Pack)| InstalledPack {
            name: name.clone(),
            pack,
            entries: OnceLock::new(),
            lacks_an_index_copy: false,
            damaged: HashSet::new(),
        };
        let packs = generation.packs.iter().zip(packs).map(named).collect();
        Ok(Some(Release { generation, packs }))
    }

    /// Whether a generation is whole. Without its key, an encrypted one can only be measured.
    pub(super) fn is_sound(&self, number: u32) -> Result<bool> {
        let (generation, _lease) = self.install.generation(number)?;
        let is_there = |used: &SegmentUse| {
            self.files.segments.get(&used.segment).is_some_and(|file| file.len >= used.len)
        };
        let are_all_there = generation.segments.iter().all(is_there);
        if !are_all_there || generation.key_check.is_some() {
            return Ok(are_all_there);
        }
        let Some(mut release) = self.open(number, None)? else { return Ok(false) };
        if self.has_suspects(&generation) {
            self.check(&mut release, &HashSet::new(), &|| Ok(()))?;
        }
        Ok(release.is_sound())
    }

    fn suspects_of(&self, generation: &Generation) -> BTreeSet<u32> {
        let is_suspect = |used: &&SegmentUse| {
            self.suspects.contains(&used.segment)
                || self.files.segments.get(&used.segment).is_none_or(|file| file.len != used.len)
        };
        generation.segments.iter().filter(is_suspect).map(|used| used.segment).collect()
    }

    pub(super) fn has_suspects(&self, generation: &Generation) -> bool {
        !self.suspects_of(generation).is_empty()
    }

    /// Reads what lies in suspect segments, but for contents at the addresses that are `sound`.
    /// Says how many files are damaged.
    pub(super) fn check(
        &self,
        release: &mut Release,
        sound: &HashSet<u64>,
        interrupt: Interrupt<'_>,
    ) -> Result<u64> {
        let (suspects, mut count) = (self.suspects_of(&release.generation), 0);
        let hash_if_damaged = |content: &StoredContent| {
            let is_sound = |extents: Vec<(u32, u64)>| {
                !extents.iter().any(|(segment, _)| suspects.contains(segment))
                    || content.check().is_ok()
            };
            interrupt().map(|()| (!content.extents().is_ok_and(is_sound)).then(|| content.hash()))
        };
        for own in &mut release.packs {
            let mut contents: Vec<_> =
                own.contents().filter(|content| !sound.contains(&content.address())).collect();
            contents.sort_by_key(|content| content.address());
            contents.dedup_by_key(|content| content.blob);
            let damaged = parallel::try_map(parallel::cores(), contents, hash_if_damaged)?;
            own.damaged = damaged.into_iter().flatten().collect();
            count += own.contents().filter(|content| own.damaged.contains(&content.hash())).count()
                as u64;
            own.lacks_an_index_copy = !index_has_both_copies(&own.pack.0);
        }
        Ok(count)
    }
}

impl Release {
    /// As far as it has been read.
    pub(super) fn is_sound(&self) -> bool {
        self.packs.iter().all(|own| own.has_sound_index() && own.damaged.is_empty())
    }

    /// The contents that are neither empty nor known to be damaged.
    pub(super) fn sound_contents(&self) -> impl Iterator<Item = &StoredContent> {
        self.packs
            .iter()
            .flat_map(|own| own.contents().filter(|content| !own.damaged.contains(&content.hash())))
    }
}

impl InstalledPack {
    pub(super) fn entries(&self) -> Option<&[(IndexEntry, StoredContent)]> {
        self.entries.get_or_init(|| self.pack.entries().ok()).as_deref()
    }

    /// Those of its files that are not empty.
    pub(super) fn contents(&self) -> impl Iterator<Item = &StoredContent> {
        let all = self.entries().into_iter().flatten().map(|(_, content)| content);
        all.filter(|content| content.size() > 0)
    }

    /// As far as it has been read.
    pub(super) fn has_sound_index(&self) -> bool {
        !self.lacks_an_index_copy && self.entries.get().is_none_or(Option::is_some)
    }
}
