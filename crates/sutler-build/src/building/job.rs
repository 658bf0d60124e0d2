//! Loads one file on a worker and makes its parcel. Nothing here touches the cache's entries, as a
//! job that is refused memory is run again.

use std::collections::{BTreeMap, HashSet};

use sutler::Variant;
use sutler::vfs::{Compression, Path};
use sutler::{AnyKey, Assets, Info, Kind, Relation, Result, Scene, Xml};
use tempfile::SpooledTempFile;

use super::cooking::Kitchen;
use super::images::{self, Uses};
use super::parcel::{Original, Parcel};
use super::workers::Job;
use crate::examination::{Examination, Part};
use crate::inventory::Item;
use crate::{FindingKind, Severity};

/// A plain file of these sizes is worth keeping compressed, so that the next pack only copies it.
const WORTH_A_PARCEL: std::ops::Range<u64> = 4 << 10..64 << 20;

pub(super) struct Outcome {
    pub(super) examination: Examination,
    /// The file with its variants, compressed; or none if it is as well copied.
    pub(super) encoded: Option<SpooledTempFile>,
    pub(super) has_variants: bool,
}

/// Loads a file, but not the images that it embeds.
pub(super) fn examine(
    item: &Item,
    kitchen: &Kitchen<'_>,
    job: &Job<'_>,
) -> Result<(Examination, Vec<Part>)> {
    let (mut examination, assets) = (Examination::new(item.path()), manager(item, job)?);
    let mut parts = examination.load(keys(item, kitchen), assets);
    if is_a_built_in_scene(item) {
        parts.retain(|part| part.key.kind() != "texture");
    } else {
        examination.note_what_is_held(assets);
    }
    Ok((examination, parts))
}

/// `uses` says how other assets use this image.
pub(super) fn cook(
    item: &Item,
    uses: Uses,
    kitchen: &Kitchen<'_>,
    job: &Job<'_>,
) -> Result<Outcome> {
    let (path, (examination, parts)) = (item.path(), examine(item, kitchen, job)?);
    let mut cooker = Cooker {
        path,
        uses,
        kitchen,
        examination,
        parcel: Parcel::new(kitchen.cache),
        cooked: HashSet::new(),
        needs_source: kitchen.settings.get(path, "keep_source") == Some("true"),
    };
    cooker.add(&parts, manager(item, job)?)?;
    drop(parts);
    cooker.add_embedded(job)?;

    let Cooker { mut examination, mut parcel, needs_source, .. } = cooker;
    if examination.has_failed {
        parcel = Parcel::new(kitchen.cache);
        if !job.is_spoilt() && is_ill_formed_text(item, kitchen, job.assets()) {
            soften(&mut examination);
        }
    }
    let (has_variants, size) = (parcel.has_variants(), kitchen.sources.size_of(path));
    // A folder that has no file in this one's pack may not be there when it loads, and its
    // references would then be guessed at where the project's were not.
    note_folders_elsewhere(path, &mut examination, kitchen);
    for folder in &examination.folders {
        parcel.add(Variant::of_folder(folder), &[])?;
    }
    let is_needed = parcel.has_variants();
    let is_worth_it = WORTH_A_PARCEL.contains(&size) && kitchen.compression != Compression::None;
    let mut encoded = None;
    if (is_needed || is_worth_it) && !job.is_spoilt() {
        let original = Original::of(item, needs_source || !has_variants, kitchen.sources)?;
        let (bytes, len) = parcel.encode(&original, kitchen.compression)?;
        encoded = (is_needed || len < size - size / 8).then_some(bytes);
    }
    Ok(Outcome { examination, encoded, has_variants })
}

/// Adds the folders of the files that it refers to and that do not ship in its own pack.
fn note_folders_elsewhere(file: &Path, examination: &mut Examination, kitchen: &Kitchen<'_>) {
    let pack = |path| kitchen.settings.get(path, "pack");
    for other in examination.references.iter().filter(|other| other.parent() != file.parent()) {
        examination.settings.extend([(file.clone(), "pack"), (other.clone(), "pack")]);
        if kitchen.sources.hash_of(other).is_none() || pack(other) != pack(file) {
            examination.folders.extend(other.parent().filter(|folder| !folder.is_root()));
        }
    }
}

/// Gathers the cooked forms of one file's parts.
struct Cooker<'a> {
    path: &'a Path,
    uses: Uses,
    kitchen: &'a Kitchen<'a>,
    examination: Examination,
    parcel: Parcel<'a>,
    cooked: HashSet<AnyKey>,
    needs_source: bool,
}

impl Cooker<'_> {
    /// `assets` has loaded the parts.
    fn add(&mut self, parts: &[Part], assets: &Assets) -> Result<()> {
        let (path, kitchen) = (self.path, Kitchen { assets, ..*self.kitchen });
        if self.examination.has_failed || kitchen.settings.get(path, "cook") == Some("false") {
            return Ok(());
        }
        self.cooked.extend(parts.iter().map(|part| part.key.clone()));
        for Part { key, info, .. } in parts {
            let mut findings = Vec::new();
            let is_image = key.kind() == "bitmap";
            let variants = if is_image {
                let uses = self.uses | self.examination.part_uses.of(key);
                images::cook(key, path, uses, &kitchen, &mut findings)?
            } else {
                Vec::from_iter(assets.cook(key, path)?)
            };
            self.examination.findings.extend(findings.into_iter().map(Into::into));
            // In order, so that a file's last use is its fullest.
            let others: BTreeMap<_, _> = info
                .files()
                .into_iter()
                .filter(|(other, _)| other != path && !is_a_part(other, path))
                .collect();
            let conditions: Vec<_> = others
                .into_iter()
                .map(|(other, used)| (other.clone(), kitchen.sources.condition(&other, used)))
                .collect();
            // If another file changes, as in a mod, it must be made again.
            let stands_alone = (is_image || variants.iter().any(Variant::replaces_source))
                && conditions.is_empty();
            self.needs_source |=
                info.keeps_source() || (!stands_alone && reads_the_file(info, &self.cooked));
            for variant in variants {
                self.parcel.add(variant, &conditions)?;
            }
        }
        Ok(())
    }

    /// One at a time, as a model's images together may be far larger than the build's memory.
    fn add_embedded(&mut self, job: &Job<'_>) -> Result<()> {
        let (assets, mut containers) = (job.assets(), Vec::new());
        while let Some(key) = self.examination.next_embedded().filter(|_| !job.is_spoilt()) {
            job.tidy();
            let parts = self.examination.load(vec![key], assets);
            self.add(&parts, assets)?;
            // What the images are read from stays loaded.
            if containers.is_empty() {
                let edges = parts.iter().flat_map(|part| part.info.dependencies());
                let consumed = edges.filter(|edge| edge.relation() == Relation::Consumes);
                containers.extend(consumed.map(|edge| assets.group([edge.key().clone()])));
            }
        }
        Ok(())
    }
}

/// Whether Sutler's own loaders read it, whose cooked forms take nothing from a scene's textures.
fn is_a_built_in_scene(item: &Item) -> bool {
    let name = item.path().folded();
    let is_ours = |end: &&str| name.strip_suffix(*end).is_some_and(|stem| stem.ends_with('.'));
    item.key.kind() == Scene::NAME && Scene::EXTENSIONS.iter().any(is_ours)
}

fn manager<'j>(item: &Item, job: &'j Job<'_>) -> Result<&'j Assets> {
    if is_a_built_in_scene(item) { job.assets_without_textures() } else { Ok(job.assets()) }
}

/// What to load a file as. A sound's headers are enough, and a texture is made from its bitmap.
fn keys(item: &Item, kitchen: &Kitchen<'_>) -> Vec<AnyKey> {
    let kind = match item.key.kind() {
        "bytes" => return Vec::new(),
        "sound" => "music",
        "texture" | "sprite" => "bitmap",
        other => other,
    };
    let more = kitchen.settings.get(item.path(), "also_cook").into_iter().flat_map(str::lines);
    let key = |suffix| kitchen.assets.any_key(&format!("{}{suffix}", item.path()), Some(kind));
    [""].into_iter().chain(more).filter_map(key).collect()
}

/// Whether a file that did not load is text that the build would only copy, and is not well-formed.
/// The game may read it with a more lenient parser of its own.
fn is_ill_formed_text(item: &Item, kitchen: &Kitchen<'_>, assets: &Assets) -> bool {
    let is_copied = !matches!(item.key.kind(), "scene" | "geometry")
        || kitchen.settings.get(item.path(), "cook") == Some("false");
    let extension = item.path().extension().unwrap_or_default().to_ascii_lowercase();
    let fails_as = |kind| {
        let key = assets.any_key(item.path().as_str(), Some(kind));
        let error = key.and_then(|key| crate::examination::load(&key, assets).info.error());
        error.is_some_and(|error| {
            matches!(error.kind(), sutler::ErrorKind::Invalid | sutler::ErrorKind::WrongKind)
        })
    };
    match (item.key.kind(), &*extension) {
        (kind @ ("data" | "text" | Xml::NAME), _) => fails_as(kind),
        (_, "fnt") => {
            let text = assets.load::<sutler::Text>(item.path());
            text.is_ok_and(|text| text.read().trim_start().starts_with('<')) && fails_as(Xml::NAME)
        }
        (_, "xml" | "dae") => is_copied && fails_as(Xml::NAME),
        (_, "ldtk" | "ldtkl" | "gltf") => {
            let text = assets.load::<sutler::Text>(item.path());
            is_copied
                && text.is_ok_and(|text| {
                    serde_json::from_str::<serde::de::IgnoredAny>(&text.read()).is_err()
                })
        }
        _ => false,
    }
}

fn soften(examination: &mut Examination) {
    for finding in examination.findings.iter_mut().map(|noted| &mut noted.finding) {
        if finding.kind == FindingKind::Unreadable {
            finding.severity = Severity::Warning;
            finding.message += "; it ships as it is";
        }
    }
}

/// A load looks for a file named like its whole descriptor before it takes that for a part.
fn is_a_part(looked_for: &Path, file: &Path) -> bool {
    looked_for
        .folded()
        .strip_prefix(&*file.folded())
        .is_some_and(|rest| rest.starts_with(['#', '@', '{']))
}

/// Whether an asset gets at the file itself, and not through another of its parts.
fn reads_the_file(info: &Info, parts: &HashSet<AnyKey>) -> bool {
    !info
        .dependencies()
        .iter()
        .any(|edge| edge.relation() == Relation::Consumes && parts.contains(edge.key()))
}
