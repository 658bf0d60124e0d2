//! Loads and cooks one embedded part by itself, so that the result can serve any file.

use sutler::cook::{Cooker, Embedded, Uses};
use sutler::descriptor::is_part_of;
use sutler::settings::{BuildSettings, FileSettings};
use sutler::vfs::Path;
use sutler::{AnyKey, FileUse, Input, Manager, Result};

use crate::building::cache;
use crate::building::embedded::{CookedPart, SharedFile};
use crate::building::entry::EntryWriter;
use crate::building::pipeline::Pipeline;
use crate::building::workers::Job;
use crate::scan::{Part, Scan};

/// The settings that have no bearing on what is cooked, so that files which differ in them share.
const IGNORED_SETTINGS: [&str; 3] =
    [BuildSettings::PACK.name(), BuildSettings::BUDGET.name(), FileSettings::GROUP.name()];

/// An embedded part of a file, and what it is cooked with.
pub(super) struct EmbeddedPart<'a> {
    pub(super) key: &'a AnyKey,
    pub(super) embedded: &'a Embedded,
    pub(super) file: &'a Path,
    pub(super) uses: &'a Uses,
    pub(super) assets: &'a Manager,
}

impl EmbeddedPart<'_> {
    /// None if it does not load, gets no form or depends on more than its content and settings. It
    /// is then cooked as any other part is.
    pub(super) fn get_or_cook(
        &self,
        pipeline: &Pipeline,
        job: &Job<'_>,
    ) -> Result<Option<CookedPart>> {
        // A file that is left out may be a secret, which must not reach a cache.
        let is_left_out = |input: &Input| match input {
            Input::File(other, FileUse::Read) => pipeline.sources.hash_of(other).is_none(),
            _ => false,
        };
        if self.embedded.inputs.iter().any(is_left_out) {
            return Ok(None);
        }
        let key = self.cache_key(pipeline);
        pipeline
            .part_cache
            .get_or_cook(&key, self.file, pipeline, || self.cook(&key, pipeline, job))
    }

    /// It has the settings of its file, but not that file's name.
    fn cache_key(&self, pipeline: &Pipeline) -> String {
        let Self { key, embedded, file, uses, .. } = self;
        let mut settings = pipeline.settings.all(file);
        settings.retain(|key, _| !IGNORED_SETTINGS.contains(key));
        let depends_on_uses = pipeline.cooker().hints(key.kind()).depends_on_uses;
        let uses =
            depends_on_uses.filter(|it| it(file, &pipeline.settings)).map(|_| &uses.by_assets);
        let name = embedded.is_wrapped.then(|| key.as_str());
        cache::key(&(
            &pipeline.versions,
            key.kind(),
            embedded.content.as_ref(),
            name,
            settings,
            uses,
        ))
    }

    fn cook(
        &self,
        cache_key: &str,
        pipeline: &Pipeline,
        job: &Job<'_>,
    ) -> Result<Option<CookedPart>> {
        let part = Part::load(self.key, self.assets);
        let mut named = part.info.dependencies().into_iter();
        if part.info.error().is_some()
            || !self.are_own(&part.info.inputs())
            || !named.all(|other| is_part_of(other.key().as_str(), self.file))
        {
            return Ok(None);
        }
        let cooked = Cooker::new(self.assets).cook(self.key, self.file, self.uses)?;
        if cooked.variants.is_empty()
            || !cooked.references.is_empty()
            || !cooked.consulted.is_empty()
            || !self.are_own(&cooked.inputs)
            || job.is_out_of_memory()
        {
            return Ok(None);
        }

        let (mut scan, tree) = (Scan::new(self.file), self.assets.tree());
        let of_loader = part.info.warnings().into_iter().map(|warning| (warning, None));
        for (warning, sort) in of_loader.chain(cooked.warnings) {
            scan.add_warning(&warning, sort, tree);
        }
        let setting = |input: &Input| match *input {
            Input::Setting(_, key) => {
                Some((key.to_owned(), pipeline.settings.get(self.file, key).map(str::to_owned)))
            }
            _ => None,
        };
        let nameless = Path::root();
        let mut writer = EntryWriter::new(&nameless, pipeline);
        for variant in cooked.variants {
            writer.add(variant.without_part(), &[])?;
        }
        let entry = writer.encode(None, false)?;
        let blob = pipeline.cache.store_blob(entry.bytes)?;
        Ok(Some(CookedPart {
            file: SharedFile::new(cache_key, self.embedded, blob, entry.forms),
            settings: cooked.inputs.iter().filter_map(setting).collect(),
            findings: scan.findings,
            keeps_source: cooked.keeps_source || (part.info.keeps_source() && !cooked.is_lossy),
            replaces_source: cooked.replaces_source,
        }))
    }

    /// Whether all are of its file, or were needed to find its content.
    fn are_own(&self, inputs: &[Input]) -> bool {
        inputs.iter().all(|input| {
            let name = match input {
                Input::File(path, _) | Input::Setting(path, _) => Some(path.as_str()),
                Input::Asset(key) => Some(key.as_str()),
                _ => None,
            };
            name.is_some_and(|name| is_part_of(name, self.file))
                || self.embedded.inputs.contains(input)
        })
    }
}
