//! What an install has, and what of that is damaged.

use std::collections::{BTreeSet, HashMap, HashSet};

use sutler_vfs::__update::{Content, Generation, Item, Ledger, Pack, Pointer};
use sutler_vfs::OpenOptions;

use super::folder::{Files, Notes, parse_notes};
use crate::control::Control;
use crate::link::Link;
use crate::release::Hash;
use crate::threads::{self, cores};
use crate::{EncryptionKey, ErrorKind, Result};

pub(super) struct Survey {
    pub(super) ledger: Ledger,
    pub(super) files: Files,
    pub(super) pointer: Option<Pointer>,
    pub(super) notes: Notes,
    /// The current generation, unless it cannot be opened.
    pub(super) base: Option<Opened>,
    /// The segments that something other than an update may have written to.
    pub(super) suspects: BTreeSet<u32>,
    pub(super) damaged_files: u64,
}

pub(super) struct Opened {
    pub(super) generation: Generation,
    pub(super) packs: Vec<Held>,
}

/// An installed pack.
pub(super) struct Held {
    pub(super) name: String,
    pub(super) pack: Pack,
    /// None until it is [read](Opened::read), and if its index is lost.
    pub(super) items: Option<Vec<(Item, Content)>>,
    pub(super) has_sound_index: bool,
    pub(super) damaged: HashSet<Hash>,
}

impl Survey {
    /// With `reads_all`, an install whose pointer is damaged in both copies is taken for a new one.
    pub(super) fn new(ledger: Ledger, reads_all: bool) -> Result<Self> {
        let read = || -> Result<_> {
            let pointer = ledger.pointer()?;
            let notes = pointer.as_ref().map(|pointer| parse_notes(&pointer.notes, &ledger));
            Ok((pointer, notes.transpose()?.unwrap_or_default()))
        };
        let (pointer, notes) = match read() {
            Err(error) if reads_all && error.kind() == ErrorKind::Damaged => Default::default(),
            outcome => outcome?,
        };
        let files = Files::of(&ledger)?;
        let notes: Notes = notes;
        let is_changed =
            |(number, stamp): &(u32, u32)| reads_all || notes.checked.get(number) != Some(stamp);
        let suspects =
            files.stamps().into_iter().filter(is_changed).map(|(number, _)| number).collect();
        Ok(Self { ledger, files, pointer, notes, base: None, suspects, damaged_files: 0 })
    }

    /// Whether no other updater has been at work since.
    pub(super) fn is_current(&self, files: &Files) -> bool {
        self.files == *files && self.ledger.pointer().ok().flatten() == self.pointer
    }

    /// Opens the current generation, and checks what is suspect.
    pub(super) fn examine(&mut self, link: &Link) -> Result<()> {
        let Some(current) = self.pointer.as_ref().map(|pointer| pointer.current) else {
            return Ok(());
        };
        let Some(mut base) = self.open(current, link.key.as_ref())? else { return Ok(()) };
        if self.has_suspects(&base.generation) {
            base.read();
            self.damaged_files = self.check(&mut base, &HashSet::new(), &link.control)?;
        }
        self.base = Some(base);
        Ok(())
    }

    /// None if it is damaged, or encrypted otherwise than with `key`.
    pub(super) fn open(&self, number: u32, key: Option<&EncryptionKey>) -> Result<Option<Opened>> {
        let (generation, lease) = match self.ledger.generation(number) {
            Err(error) if error.kind() == ErrorKind::Damaged => return Ok(None),
            outcome => outcome?,
        };
        let options =
            key.cloned().into_iter().fold(OpenOptions::new(), OpenOptions::encryption_key);
        let is_readable = generation.key_check == key.map(sutler_vfs::__update::key_check);
        let packs = Pack::all_of(&generation, &self.ledger, Some(lease), &options)
            .ok()
            .filter(|_| is_readable);
        let hold = |((name, _), pack): (&(String, _), Pack)| Held {
            name: name.clone(),
            pack,
            items: None,
            has_sound_index: true,
            damaged: HashSet::new(),
        };
        let packs = packs.map(|packs| generation.packs.iter().zip(packs).map(hold).collect());
        Ok(packs.map(|packs| Opened { generation, packs }))
    }

    fn suspects_of(&self, generation: &Generation) -> BTreeSet<u32> {
        let is_suspect = |number: u32, len| {
            self.suspects.contains(&number)
                || self.files.segments.get(&number).is_none_or(|file| file.len != len)
        };
        let used = generation.segments.iter().filter(|used| is_suspect(used.segment, used.len));
        used.map(|used| used.segment).collect()
    }

    pub(super) fn has_suspects(&self, generation: &Generation) -> bool {
        !self.suspects_of(generation).is_empty()
    }

    /// Reads what lies in suspect segments, but for contents at the addresses that are `sound`.
    /// Says how many files are damaged.
    pub(super) fn check(
        &self,
        opened: &mut Opened,
        sound: &HashSet<u64>,
        control: &Control,
    ) -> Result<u64> {
        let (suspects, mut count) = (self.suspects_of(&opened.generation), 0);
        for held in &mut opened.packs {
            let files = || held.items.iter().flatten().filter(|(item, _)| item.size > 0);
            let mut contents: Vec<_> = files()
                .map(|(_, content)| content)
                .filter(|content| !sound.contains(&content.address()))
                .collect();
            contents.sort_by_key(|content| content.address());
            contents.dedup();
            let check = |content: &Content| {
                control.check()?;
                let is_sound = held.pack.extents(content).is_ok_and(|extents| {
                    !extents.iter().any(|(segment, _)| suspects.contains(segment))
                        || held.pack.check(content).is_ok()
                });
                Ok((!is_sound).then(|| content.hash()))
            };
            held.damaged = threads::map(cores(), contents, check)?.into_iter().flatten().collect();
            count += files().filter(|(item, _)| held.damaged.contains(&item.hash)).count() as u64;
            held.has_sound_index = held.items.is_some() && held.pack.has_both_copies_of_its_index();
        }
        Ok(count)
    }
}

impl Opened {
    pub(super) fn read(&mut self) {
        for held in self.packs.iter_mut().filter(|held| held.items.is_none()) {
            held.items = held.pack.items().ok();
            held.has_sound_index &= held.items.is_some();
        }
    }

    pub(super) fn is_sound(&self) -> bool {
        self.packs.iter().all(|held| held.has_sound_index && held.damaged.is_empty())
    }

    /// Each content that is not known to be damaged, with a pack that reads it.
    pub(super) fn sound_contents(&self) -> HashMap<Hash, (Pack, Content)> {
        let mut all = HashMap::new();
        for held in &self.packs {
            let files = held
                .items
                .iter()
                .flatten()
                .filter(|(item, _)| item.size > 0 && !held.damaged.contains(&item.hash));
            all.extend(files.map(|(item, content)| (item.hash, (held.pack.clone(), *content))));
        }
        all
    }
}
