//! Loads one file on a worker and makes its entry for the packs. Only what is whole goes in the cache
//! from here, as a job that is refused memory is run again.

mod shared_file;

use std::collections::HashSet;

use sutler::cook::{Benefit, Condition, CookedFile, Cooker, Uses, Variant};
use sutler::settings::{BuildSettings, CookMode};
use sutler::vfs::{Compression, Path};
use sutler::{AnyKey, ErrorKind, FileUse, Input, Manager, Relation, Result};
use tempfile::SpooledTempFile;

use super::embedded::SharedFile;
use super::entry::{Entry, EntryWriter};
use super::forms::Form;
use super::pipeline::Pipeline;
use super::workers::Job;
use crate::inventory::Item;
use crate::scan::{Part, Scan, without_flags};
use crate::suggestions::PendingFinding;
use crate::{FindingKind, Severity};
use shared_file::EmbeddedPart;

/// A plain file of these sizes is worth keeping compressed, so that the next pack only copies it.
const WORTH_PRECOMPRESSING: std::ops::Range<u64> = 4 << 10..64 << 20;

pub(super) struct Outcome {
    pub(super) scan: Scan,
    /// The file with its variants, compressed; or none if it is as well copied.
    pub(super) entry: Option<SpooledTempFile>,
    pub(super) has_variants: bool,
    pub(super) forms: Vec<Form>,
    /// The files that its entry links to.
    pub(super) shared: Vec<SharedFile>,
}

/// Loads a file, but not its deferred parts.
pub(super) fn scan(item: &Item, pipeline: &Pipeline, job: &Job<'_>) -> Result<(Scan, Vec<Part>)> {
    if item.hints.works_in_pool.is_some_and(|works_in_pool| works_in_pool(item.path())) {
        job.meter().charge_pool_only();
    }
    let (mut scan, assets) = (Scan::new(item.path()), manager(item, job)?);
    let suffixes = [String::new()].into_iter().chain(pipeline.uses_of(item.path()).by_rules);
    let mut parts = scan.load(suffixes.filter_map(|suffix| key(item, &suffix, assets)), assets);
    if accepts_placeholders(item) {
        parts.retain(|part| pipeline.cooker().hints(part.key.kind()).placeholders.is_none());
    } else {
        scan.add_held_inputs(assets);
    }
    Ok((scan, parts))
}

pub(super) fn cook(item: &Item, pipeline: &Pipeline, job: &Job<'_>) -> Result<Outcome> {
    let (mut scan, parts) = scan(item, pipeline, job)?;
    scan.has_failed |= !job.meter().charge_cooked_form();
    let mut file = FileJob::new(item.path(), scan, pipeline);
    file.cook_parts(&parts, manager(item, job)?, job)?;
    drop(parts);
    file.cook_deferred(job)?;
    if file.scan.has_failed {
        (file.writer, file.shared) = (EntryWriter::new(item.path(), pipeline), Vec::new());
        if !job.is_out_of_memory() && has_bad_syntax(item, pipeline, job.assets()) {
            for finding in file.scan.findings.iter_mut().map(|pending| &mut pending.finding) {
                if finding.kind == FindingKind::Unreadable {
                    finding.severity = Severity::Warning;
                    finding.message += "; it ships as it is";
                }
            }
        }
    }
    file.finish(item, job)
}

/// Takes what a batch step has made of a file. One that the step has added has no `item`.
pub(super) fn adopt(
    path: &Path,
    item: Option<&Item>,
    mut cooked: CookedFile,
    pipeline: &Pipeline,
    job: &Job<'_>,
) -> Result<Outcome> {
    let mut file = FileJob::new(path, Scan::new(path), pipeline);
    let (has_variants, references) =
        (!cooked.variants.is_empty(), std::mem::take(&mut cooked.references));
    let mut outcome = if let Some(item) = item.filter(|_| has_variants) {
        // The step has just loaded it, so this only gathers what the loader has said.
        let parts = file.scan.load(key(item, "", job.assets()), job.assets());
        file.needs_source |= parts.iter().any(|part| part.info.keeps_source());
        file.needs_source |= !file.add(cooked, true)?;
        file.finish(item, job)?
    } else {
        // With no source to fall back on, no condition could be acted on.
        file.add(cooked, false)?;
        let entry = has_variants.then(|| file.writer.encode(None, false)).transpose()?;
        let (entry, forms) = entry.map(|entry| (entry.bytes, entry.forms)).unzip();
        let (forms, shared) = (forms.unwrap_or_default(), Vec::new());
        Outcome { scan: file.scan, entry, has_variants, forms, shared }
    };
    outcome.scan.references.extend(references);
    Ok(outcome)
}

/// Gathers the cooked forms of one file's parts.
struct FileJob<'a> {
    path: &'a Path,
    pipeline: &'a Pipeline,
    scan: Scan,
    writer: EntryWriter<'a>,
    parts: HashSet<AnyKey>,
    tried_to_link: HashSet<AnyKey>,
    needs_source: bool,
    /// Of the parts that got no variant.
    uncooked: Vec<Form>,
    shared: Vec<SharedFile>,
}

impl<'a> FileJob<'a> {
    fn new(path: &'a Path, scan: Scan, pipeline: &'a Pipeline) -> Self {
        let needs_source = pipeline.settings.value(path, BuildSettings::KEEP_SOURCE);
        let (writer, (parts, tried_to_link, uncooked, shared)) =
            (EntryWriter::new(path, pipeline), Default::default());
        Self { path, pipeline, scan, writer, parts, tried_to_link, needs_source, uncooked, shared }
    }

    /// `assets` has loaded the parts.
    fn cook_parts(&mut self, parts: &[Part], assets: &Manager, job: &Job<'_>) -> Result<()> {
        if self.scan.has_failed {
            return Ok(());
        }
        let may_cook = may_cook(self.path, self.pipeline);
        self.parts.extend(parts.iter().map(|part| part.key.clone()));
        for part in parts {
            if self.link(&part.key, assets, job)?.is_some() {
                continue;
            }
            let uses = self.uses_of(&part.key);
            let run = if may_cook { Cooker::cook } else { Cooker::report };
            let cooked = run(Cooker::new(assets), &part.key, self.path, &uses)?;
            if cooked.facts.iter().next().is_some() {
                self.uncooked.push(Form::new(
                    part.key.as_str().into(),
                    part.key.kind(),
                    &cooked.facts,
                ));
            }
            let keeps_source = part.info.keeps_source() && !cooked.is_lossy;
            let is_replaced = self.add(cooked, true)?;
            // A part that is made from another gets at the file only through that.
            let is_derived =
                part.dependencies(Relation::Consumes).any(|key| self.parts.contains(&key));
            self.needs_source |= keeps_source || !(is_replaced || is_derived);
        }
        Ok(())
    }

    /// One at a time, as a model's images together may be far larger than the build's memory.
    fn cook_deferred(&mut self, job: &Job<'_>) -> Result<()> {
        let (assets, mut containers) = (job.assets(), Vec::new());
        while let Some(key) = self.scan.next_deferred().filter(|_| !job.is_out_of_memory()) {
            job.trim();
            let consumed = if let Some(consumed) = self.link(&key, assets, job)? {
                self.scan.skip(key);
                consumed
            } else {
                let had_failed = self.scan.has_failed;
                let parts = self.scan.load([key.clone()], assets);
                if self.scan.has_failed && !had_failed && !job.is_out_of_memory() {
                    self.do_without(&key);
                }
                self.cook_parts(&parts, assets, job)?;
                parts.iter().flat_map(|part| part.dependencies(Relation::Consumes)).collect()
            };
            // What the parts are read from stays loaded.
            if containers.is_empty() {
                containers.extend(consumed.iter().map(|key| Part::load(key, assets)));
            }
        }
        Ok(())
    }

    /// Lets the rest be cooked after the failure of a part that no other has needed.
    fn do_without(&mut self, part: &AnyKey) {
        (self.scan.has_failed, self.needs_source) = (false, true);
        if let Some(PendingFinding { finding, .. }) = self.scan.findings.last_mut() {
            finding.message = format!("in \"{}\": {}", part.as_str(), finding.message);
            finding.remedy = "export the file again with that part mended or left out".into();
        }
    }

    /// Links to the shared file of an embedded part, which is loaded and cooked only if there is
    /// none yet. Returns the assets that the part is read from, or none if it cannot be shared.
    fn link(
        &mut self,
        key: &AnyKey,
        assets: &Manager,
        job: &Job<'_>,
    ) -> Result<Option<Vec<AnyKey>>> {
        let (file, pipeline) = (self.path, self.pipeline);
        let may_link = without_flags(key) == key.as_str() && may_cook(file, pipeline);
        if !may_link || self.scan.has_failed || !self.tried_to_link.insert(key.clone()) {
            return Ok(None);
        }
        let Some(embedded) = Cooker::new(assets).embedded(key) else { return Ok(None) };
        let uses = self.uses_of(key);
        let part = EmbeddedPart { key, embedded: &embedded, file, uses: &uses, assets };
        let Some(cooked) = part.get_or_cook(pipeline, job)? else { return Ok(None) };

        let conditions = self.conditions(&embedded.inputs);
        self.writer.add(Variant::link(key, file, &cooked.file.hash), &conditions)?;
        self.scan.findings.extend(cooked.findings_for(file));
        self.shared.push(cooked.file.of_part(key));
        self.scan.settings.extend(cooked.settings.into_iter().map(|(key, _)| (file.clone(), key)));
        let consumed = Vec::from_iter(embedded.inputs.iter().filter_map(|input| match input {
            Input::Asset(key) => Some(key.clone()),
            _ => None,
        }));
        self.scan.add_own_inputs(embedded.inputs);
        let is_replaced = cooked.replaces_source && conditions.is_empty();
        let is_derived = consumed.iter().any(|key| self.parts.contains(key));
        self.needs_source |= cooked.keeps_source || !(is_replaced || is_derived);
        self.parts.insert(key.clone());
        Ok(Some(consumed))
    }

    fn conditions(&self, inputs: &[Input]) -> Vec<(Path, Condition)> {
        let mut conditions = self.pipeline.sources.conditions(inputs, self.path);
        conditions.retain(|(path, _)| !self.scan.absorbed.contains(path));
        conditions
    }

    fn uses_of(&self, part: &AnyKey) -> Uses {
        let mut uses = self.pipeline.uses_of(self.path);
        uses.by_assets.extend(self.scan.uses_of(part));
        uses
    }

    /// Returns whether the variants do without the source. They do not if they are `conditional` on
    /// other files, as they must be made again when a mod replaces one of those.
    fn add(&mut self, cooked: CookedFile, is_conditional: bool) -> Result<bool> {
        let inputs = if is_conditional { &cooked.inputs[..] } else { &[] };
        if cooked.is_self_contained && !self.needs_source {
            let others = self.conditions(inputs).into_iter().map(|(path, _)| path);
            self.scan.absorbed.extend(others);
        }
        let conditions = self.conditions(inputs);
        for variant in cooked.variants {
            self.writer.add(variant, &conditions)?;
        }
        for (warning, sort) in &cooked.warnings {
            self.scan.add_warning(warning, *sort, self.pipeline.assets.tree());
        }
        self.scan.add_own_inputs(cooked.inputs);
        self.scan.add_inputs(cooked.consulted);
        self.scan.references.extend(cooked.references);
        self.needs_source |= cooked.keeps_source;
        Ok(cooked.replaces_source && conditions.is_empty())
    }

    fn finish(self, item: &Item, job: &Job<'_>) -> Result<Outcome> {
        let Self {
            path,
            pipeline,
            mut scan,
            mut writer,
            needs_source,
            mut uncooked,
            mut shared,
            ..
        } = self;
        for file in &mut shared {
            file.is_in_source = needs_source;
        }
        let (mut has_variants, size) = (writer.has_variants(), pipeline.sources.size_of(path));
        let uses = pipeline.uses_of(path);
        let max_len = match writer.benefit() {
            Some(Benefit::Speed) if uses.is_optional => Some(0),
            Some(Benefit::Size) if uses.is_optional => Some(size.saturating_sub(1)),
            Some(Benefit::Speed) => uses.max_len(size),
            _ => None,
        };
        if let Some(max_len) = max_len {
            let form = writer.first_form();
            let cooked = std::mem::replace(&mut writer, EntryWriter::new(path, pipeline));
            if max_len > 0 && !job.is_out_of_memory() {
                let Entry { bytes, len, forms } = cooked.encode(Some(item), needs_source)?;
                if len <= max_len {
                    return Ok(Outcome { scan, entry: Some(bytes), has_variants, forms, shared });
                }
            }
            uncooked.extend(form.map(Form::of_source));
            has_variants = false;
        }
        // A file that was only looked for, such as a texture, is no part of the cooked form.
        let is_read = |path: &Path| scan.inputs.get(path) == Some(&FileUse::Read);
        scan.absorbed.retain(|path| !needs_source && has_variants && is_read(path));
        // A folder that has no file in this one's pack may not be there when it loads, and its
        // references would then be guessed at where the project's were not.
        let pack = |path| pipeline.settings.value(path, BuildSettings::PACK);
        for other in scan.references.iter().filter(|other| other.parent() != path.parent()) {
            scan.settings
                .extend([path, other].map(|it| (it.clone(), BuildSettings::PACK.name().into())));
            if pipeline.sources.hash_of(other).is_none() || pack(other) != pack(path) {
                scan.folders.extend(other.parent().filter(|folder| !folder.is_root()));
            }
        }
        for folder in &scan.folders {
            writer.add(Variant::of_folder(folder), &[])?;
        }
        let is_needed = writer.has_variants() || !item.parts().is_empty();
        let may_shrink =
            WORTH_PRECOMPRESSING.contains(&size) && pipeline.compression != Compression::None;
        let (mut entry, mut forms, mut stored_bytes) = (None, Vec::new(), size);
        if (is_needed || may_shrink) && !job.is_out_of_memory() {
            let encoded = writer.encode(Some(item), needs_source || !has_variants)?;
            if is_needed || encoded.len < size - size / 8 {
                (entry, forms, stored_bytes) = (Some(encoded.bytes), encoded.forms, encoded.len);
            }
        }
        for form in uncooked.iter_mut().filter(|form| form.descriptor == path.as_str()) {
            form.stored_bytes = stored_bytes;
        }
        forms.extend(uncooked);
        Ok(Outcome { scan, entry, has_variants, forms, shared })
    }
}

fn may_cook(path: &Path, pipeline: &Pipeline) -> bool {
    pipeline.settings.value(path, BuildSettings::COOK) != Some(CookMode::Never)
}

fn accepts_placeholders(item: &Item) -> bool {
    item.hints.accepts_placeholders.is_some_and(|accepts| accepts(item.path()))
}

fn manager<'j>(item: &Item, job: &'j Job<'_>) -> Result<&'j Manager> {
    if accepts_placeholders(item) { job.assets_with_placeholders() } else { Ok(job.assets()) }
}

/// What a build loads of a file. `suffix` is a part or flags.
fn key(item: &Item, suffix: &str, assets: &Manager) -> Option<AnyKey> {
    let kind = item.hints.build_as.unwrap_or(item.key.as_ref()?.kind());
    assets.any_key(&format!("{}{suffix}", item.path()), Some(kind))
}

/// Whether a file that did not load is text that the build would only copy, and is not well-formed.
/// The game may read it with a more lenient parser of its own.
fn has_bad_syntax(item: &Item, pipeline: &Pipeline, assets: &Manager) -> bool {
    let (cooker, path) = (pipeline.cooker(), item.path());
    let may_cook = may_cook(path, pipeline);
    // A kind that says nothing has the syntax of the usual kind of its last extension.
    let syntax = item.hints.syntax.or_else(|| {
        let usual = assets.any_key(&format!("_.{}", path.extension()?), None)?;
        cooker
            .hints(usual.kind())
            .syntax
            .filter(|_| !may_cook || !cooker.has_cooked_form(item.kind))
    });
    let key = syntax.and_then(|syntax| syntax(&item.file, may_cook));
    let error = key.and_then(|key| Part::load(&key, assets).info.error());
    error.is_some_and(|error| matches!(error.kind(), ErrorKind::Invalid | ErrorKind::WrongKind))
}
