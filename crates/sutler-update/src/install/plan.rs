//! Decides which packs are wanted, and where each missing byte will come from.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use sutler_vfs::install::{
    CommitError, IndexEntry, InstallLock, Installer, NewRelease, PackRoot, Staging, Stamps,
    StoredContent, Wanted,
};
use sutler_vfs::{Compression, parallel};

use super::assemble::{Schedule, Source, Stop, Want};
use super::notes::{self, Notes, ReleaseNotes};
use super::target::Target;
use super::{Updater, installed};
use crate::channel::Fetched;
use crate::client::Client;
use crate::control::Control;
use crate::release::listing::{Part, Recipe};
use crate::release::manifest::{Manifest, PackEntry, Signed};
use crate::release::{Hash, Id, Piece, chunks, id, malformed};
use crate::{Channel, Error, ErrorKind, Result};

/// The most content that one update makes. A plan has an entry for each block, and a few bytes of a
/// listing can claim any number of those.
const MAX_CONTENT: u64 = 1 << 40;

pub(super) struct Plan {
    pub(super) installer: Installer,
    pub(super) signed: Signed,
    /// Why that is the manifest which the install had, if it is.
    pub(super) why_cached: Option<Error>,
    pub(super) damaged_files: u64,
    /// None if the install is the release already.
    pub(super) work: Option<Work>,
    client: Client,
    /// As they will be.
    notes: Notes,
    release_notes: String,
    removed_packs: Vec<String>,
}

pub(super) struct Work {
    targets: Vec<Target>,
    staging: Staging,
    /// In the order of the staged contents.
    wants: Vec<Want>,
    schedule: Schedule,
}

/// Installed contents by their hashes.
type Contents = HashMap<Hash, StoredContent>;

/// A content that the install lacks, with the index of its pack.
type Missing = (usize, IndexEntry, Recipe);

impl Plan {
    /// The `refetched` contents have come out wrong once, and are now made of downloaded chunks alone.
    pub(super) fn new(
        updater: &Updater,
        control: &Arc<Control>,
        refetched: &HashSet<Hash>,
    ) -> Result<Self> {
        let folder = &updater.folder;
        if folder.to_str().is_some_and(crate::is_an_address) {
            return Err(Error::invalid("the install must be a folder, and not an address"));
        }
        if updater.channel.trusted.is_empty() {
            let cause = "an install needs a key to trust, and this channel is unchecked";
            return Err(Error::new(ErrorKind::Untrusted, cause).in_file(folder.display()));
        }
        // A repair reads every installed byte, and not only the files that have changed.
        let repairs = updater.repairs || !refetched.is_empty();
        let (mut installer, mut notes) = open(folder, repairs)?;
        let channel = updater.channel.clone().with_control(control.clone());
        let (signed, why_cached) = match channel.fetch(&mut notes.trust)? {
            Fetched::Current(signed) => (*signed, None),
            Fetched::Stale(error) => match installed_manifest(updater, &channel, &notes) {
                Some(signed) => (signed, Some(error)),
                None => return Err(error),
            },
        };
        notes.manifest.clone_from(&signed.line);
        let (manifest, client) = (&signed.manifest, signed.manifest.client(&channel.client)?);
        let chosen_before = notes.optional.clone();
        let packs = choose(manifest, updater, &mut notes.optional)
            .map_err(|error| error.in_file(folder.display()))?;
        let removed_packs = chosen_before.difference(&notes.optional).cloned().collect();

        let stamps = if repairs { Stamps::new() } else { notes.checked.clone() };
        let damaged_files = installer.verify(client.key.as_ref(), stamps, &|| control.check())?;
        let Manifest { channel, release, label, .. } = manifest.clone();
        let release_notes = notes::encode(&ReleaseNotes { channel, release, label });
        let digests = packs.iter().map(|entry| (&*entry.name, entry.digest.0));
        let work = match installer.has_release(&release_notes, digests) {
            true => None,
            false => Some(Work::new(&installer, manifest, &packs, refetched, &client)?),
        };
        Ok(Self {
            installer,
            signed,
            why_cached,
            damaged_files,
            work,
            client,
            notes,
            release_notes,
            removed_packs,
        })
    }

    pub(super) fn download_size(&self) -> u64 {
        self.work.as_ref().map_or(0, |work| work.schedule.bytes)
    }

    /// Downloads what is missing, and commits.
    pub(super) fn run(&mut self, lock: &InstallLock, control: &Arc<Control>) -> Result<(), Stop> {
        self.client.control = control.clone();
        let release = self.work.take().map(|work| self.download(work, lock)).transpose()?;
        let removed: Vec<_> = self.removed_packs.iter().map(String::as_str).collect();
        let notes = |checked| notes::encode(&Notes { checked, ..self.notes.clone() });
        let outcome = self.installer.commit(lock, release, &removed, notes, &|| control.check());
        outcome.map_err(|CommitError { error, content, .. }| match content {
            Some(content) => Stop::Local(content, error),
            None if error.kind() == ErrorKind::Cancelled => Stop::Network(error),
            None => Stop::Disk(error),
        })
    }

    fn download(&self, work: Work, lock: &InstallLock) -> Result<NewRelease, Stop> {
        let Work { targets, staging, wants, schedule } = work;
        self.installer.make_room(lock, &staging);
        schedule.run(&wants, &staging, lock, &self.client)?;
        let pack = |Target { entry, configuration, compression, entries, .. }| {
            let signature = Some((self.signed.signer, entry.signature.0));
            let root = PackRoot { configuration, compression, digest: entry.digest.0, signature };
            (entry.name, root, entries)
        };
        let known = &self.notes.trust.endorsements;
        let new = self.signed.manifest.endorsements.iter().filter(|own| !known.contains(own));
        let endorsements = known.iter().chain(new).copied().collect();
        let (notes, packs) = (self.release_notes.clone(), targets.into_iter().map(pack).collect());
        Ok(NewRelease { staging, notes, endorsements, packs })
    }
}

/// In a repair, an install whose own records are damaged is taken for a new one.
fn open(folder: &Path, repairs: bool) -> Result<(Installer, Notes)> {
    let opened = Installer::open(folder).and_then(|installer| {
        let notes = installer.notes().map(|text| notes::parse(text, folder)).transpose()?;
        Ok((installer, notes.unwrap_or_default()))
    });
    match opened {
        Err(error) if repairs && error.kind() == ErrorKind::Damaged => {
            Ok((Installer::salvage(folder)?, Notes::default()))
        }
        opened => opened,
    }
}

/// The last manifest that was accepted, unless it has expired or has been rolled back from.
fn installed_manifest(updater: &Updater, channel: &Channel, notes: &Notes) -> Option<Signed> {
    let signed = Signed::parse(notes.manifest.as_bytes()).ok()?;
    channel.accept(&signed, &mut notes.trust.clone(), true).ok()?;
    let current = installed(&updater.folder).ok()??;
    (current.channel == signed.manifest.channel && current.number == signed.manifest.release)
        .then_some(signed)
}

fn choose<'a>(
    manifest: &'a Manifest,
    updater: &Updater,
    chosen: &mut BTreeSet<String>,
) -> Result<Vec<&'a PackEntry>> {
    for (name, &is_wanted) in &updater.choices {
        let pack = manifest.packs.iter().find(|pack| pack.name == *name);
        let was_chosen = chosen.remove(name);
        if is_wanted {
            chosen.insert(name.clone());
        }
        let cause = match pack {
            Some(pack) if !is_wanted && !pack.optional => {
                format!("the pack {name:?} is not optional")
            }
            None if is_wanted || !was_chosen => {
                let optional = manifest.packs.iter().filter(|pack| pack.optional);
                let names: Vec<_> = optional.map(|pack| &pack.name).collect();
                format!("the release has no pack {name:?}; its optional ones are {names:?}")
            }
            _ => continue,
        };
        return Err(Error::invalid(cause));
    }
    Ok(manifest.packs.iter().filter(|pack| !pack.optional || chosen.contains(&pack.name)).collect())
}

fn check_amount(sizes: impl IntoIterator<Item = u64>) -> Result<()> {
    if sizes.into_iter().fold(0, u64::saturating_add) > MAX_CONTENT {
        return Err(Error::new(ErrorKind::TooLarge, "an update can bring at most 1 TiB"));
    }
    Ok(())
}

impl Work {
    fn new(
        installer: &Installer,
        manifest: &Manifest,
        packs: &[&PackEntry],
        refetched: &HashSet<Hash>,
        client: &Client,
    ) -> Result<Self> {
        let installed = installer.contents();
        let mut targets = Vec::new();
        for &entry in packs {
            let mut entry = entry.clone();
            // A patch is all deltas, which is what has failed.
            if !refetched.is_empty() {
                entry.patches.clear();
            }
            let old = installer.pack(&entry.name);
            targets.push(Target::fetch(entry, old, |hash| !installed.contains_key(hash), client)?);
        }
        let missing = missing_contents(&mut targets, &installed, manifest, client)?;

        // Only a file of several chunks can share one with another.
        let is_cut = |(.., recipe): &Missing| recipe.base.is_none() && recipe.parts.len() > 1;
        let chunks = match missing.iter().any(is_cut) {
            true => outgoing_chunks(&installed, &targets, client)?,
            false => HashMap::new(),
        };
        let (mut wanted, mut wants) = (Vec::new(), Vec::new());
        for (pack, entry, recipe) in missing {
            let compression =
                if recipe.is_compressed { targets[pack].compression } else { Compression::None };
            let mut content = Wanted::new(&entry, pack, compression);
            content.reuses_blocks = !refetched.contains(&entry.hash);
            let local_chunk = |id: &Id| chunks.get(id).copied().filter(|_| content.reuses_blocks);
            let parts = sources(&recipe, &installed, local_chunk)?;
            wants.push(Want { pack, size: entry.size, hash: entry.hash, parts });
            wanted.push(content);
        }
        let staging = installer.stage(wanted, &|| client.control.check())?;
        let schedule = Schedule::of(&wants, &staging, client);
        Ok(Self { targets, staging, wants, schedule })
    }
}

/// Each once, in the order of the published pack, which is that of loading, and of its objects.
fn missing_contents(
    targets: &mut [Target],
    installed: &Contents,
    manifest: &Manifest,
    client: &Client,
) -> Result<Vec<Missing>> {
    let (mut missing, mut seen) = (Vec::new(), HashSet::new());
    for (pack, target) in targets.iter_mut().enumerate() {
        let mut recipes = std::mem::take(&mut target.recipes);
        for entry in &target.entries {
            if entry.size > 0 && !installed.contains_key(&entry.hash) && seen.insert(entry.hash) {
                let recipe = recipes.remove(&entry.hash).ok_or_else(malformed)?;
                missing.push((pack, entry.clone(), recipe));
            }
        }
    }
    check_amount(missing.iter().map(|(_, entry, _)| entry.size))?;
    let order = match targets.iter().any(|target| target.is_new) {
        true => manifest.fetch_objects(client)?.into_iter().zip(0..).collect(),
        false => HashMap::<Hash, u64>::new(),
    };
    missing.sort_by_cached_key(|(pack, entry, recipe)| {
        let last = ordering_piece(entry, recipe);
        (*pack, last.map(|piece| (order.get(&piece.object), piece.object, piece.offset)))
    });
    Ok(missing)
}

/// The piece by which a content is put in order: its last or, if its last section has heads, that of
/// the last of those. Some forms have their head first, and all heads lie in the order of the bodies.
fn ordering_piece<'a>(entry: &IndexEntry, recipe: &'a Recipe) -> Option<&'a Piece> {
    let parts = entry.sections().pop().map(|section| section.parts).unwrap_or_default();
    let end = parts.iter().rfind(|part| part.is_head).map_or(entry.size, |head| head.range.end);
    let (mut last, mut start) = (None, 0);
    for part in &recipe.parts {
        if start < end {
            last = part.piece().or(last);
        }
        start += part.size();
    }
    last
}

/// Where each range of a content comes from. `local_chunk` finds a chunk in an installed content.
fn sources<'a>(
    recipe: &Recipe,
    installed: &Contents,
    local_chunk: impl Fn(&Id) -> Option<(&'a StoredContent, u64)>,
) -> Result<Vec<(Range<u64>, Source)>> {
    let base = || recipe.base.and_then(|base| installed.get(&base)).cloned().ok_or_else(malformed);
    let (mut sources, mut start) = (Vec::new(), 0);
    for part in &recipe.parts {
        let source = match *part {
            Part::Chunk { id, piece } => match local_chunk(&id) {
                Some((from, offset)) => Source::Copy { from: from.clone(), offset },
                None => Source::Piece(piece),
            },
            Part::Copy { offset, .. } => Source::Copy { from: base()?, offset },
            Part::Delta { offset, base_size, piece } => {
                Source::Delta { from: base()?, offset, base_size, piece }
            }
        };
        sources.push((start..start + part.size(), source));
        start += part.size();
    }
    Ok(sources)
}

/// The chunks of the installed contents that the new release drops, each with its content and its
/// offset. Those are the old versions of what has changed, whatever it is called now.
fn outgoing_chunks<'a>(
    installed: &'a Contents,
    targets: &[Target],
    client: &Client,
) -> Result<HashMap<Id, (&'a StoredContent, u64)>> {
    let kept: HashSet<_> =
        targets.iter().flat_map(|target| &target.entries).map(|entry| entry.hash).collect();
    let cut = |content: &'a StoredContent| {
        let mut all = Vec::new();
        for part in content.sections().iter().flat_map(chunks::parts) {
            let mut offset = part.range.start;
            let chunks = chunks::of_part(content, part.range).into_iter().flatten();
            for chunk in chunks.map_while(Result::ok) {
                client.control.check()?;
                all.push((id(&chunk), (content, offset)));
                offset += chunk.len() as u64;
            }
        }
        Ok(all)
    };
    let outgoing = installed.values().filter(|content| !kept.contains(&content.hash()));
    Ok(parallel::try_map(parallel::cores(), outgoing, cut)?.into_iter().flatten().collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_update_brings_a_tebibyte_and_no_more() {
        assert!(check_amount([1 << 39, 1 << 39]).is_ok());
        for sizes in [[1 << 40, 1], [u64::MAX, 2]] {
            assert_eq!(check_amount(sizes).unwrap_err().kind(), ErrorKind::TooLarge);
        }
    }
}
