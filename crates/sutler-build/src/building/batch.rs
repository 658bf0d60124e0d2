//! Runs a batch step on one batch of files, which is cooked and kept in the cache as a whole.

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;

use sutler::cook::{AnyBatchStep, BatchJob, Cooker, JobRunner};
use sutler::settings::{BuildSettings, CookMode, FileSettings, SettingKey};
use sutler::vfs::Path;
use sutler::{Batch, Error, ErrorKind, Result};

use super::pipeline::{Origin, PackFile, Pipeline, Record};
use super::workers::Job;
use super::{cache, job};
use crate::inventory::Item;

/// What a step has made of each file, by its path.
type Records = BTreeMap<String, Record>;

/// The index of the step that takes a file, and the name of its batch. Each pack has its own.
pub(super) fn of(item: &Item, pipeline: &Pipeline) -> Option<(usize, String)> {
    let (path, settings) = (item.path(), &pipeline.settings);
    let mut steps = pipeline.cooker().batch_steps().iter().enumerate().rev();
    let (index, name) =
        steps.find_map(|(index, step)| Some((index, step.batch_of(path, item.kind, settings)?)))?;
    let BuildSettings { pack, cook, .. } = settings.of(path);
    (cook != Some(CookMode::Never))
        .then(|| (index, pack.map(|pack| pack + "/").unwrap_or_default() + &name))
}

/// A batch's key in the cache. `members` are in order of their paths.
pub(super) fn key(
    step: &AnyBatchStep,
    name: &str,
    members: &[&Item],
    pipeline: &Pipeline,
) -> String {
    let of_member = |item: &&Item| (pipeline.key(item), pipeline.uses.get(item.path().as_str()));
    let value = |key: &SettingKey| pipeline.settings.get(members[0].path(), key.name());
    let settings = Vec::from_iter(step.settings().iter().map(value));
    cache::key(&(step.name(), name, settings, Vec::from_iter(members.iter().map(of_member))))
}

/// `members` are in order of their paths.
pub(super) fn cook(
    step: &AnyBatchStep,
    name: &str,
    members: &[&Item],
    pipeline: &Pipeline,
) -> Result<Vec<PackFile>> {
    let key = key(step, name, members, pipeline);
    let is_usable = |records: &Records| records.values().all(|record| pipeline.is_usable(record));
    let found = pipeline.cache.find(&key, is_usable, |files| pipeline.cache.unpack_blobs(files));
    let is_reused = found.is_some();
    let runner = Runner {
        members,
        pipeline,
        records: found.unwrap_or_default().into(),
        has_failed: false.into(),
    };
    if !is_reused {
        let files: Vec<_> = members.iter().map(|item| item.path().clone()).collect();
        let ran = step.run(&Batch::new(name, &files, &runner), &pipeline.settings);
        ran.map_err(|error| error.in_file(&files[0]))?;
    }
    let mut records = runner.records.into_inner();
    let is_sound = |(path, record): (&String, _)| {
        pipeline.is_unchanged(path, record) && pipeline.included_secret(record).is_none()
    };
    if !runner.has_failed.get() && records.iter().all(is_sound) {
        if !is_reused {
            pipeline.cache.store(&key, &records)?;
        }
        pipeline.share(&key, &records, records.values());
    }

    let (mut files, origin) = (Vec::new(), if is_reused { Origin::Cache } else { Origin::Cooked });
    for item in members {
        let record = records.remove(item.path().as_str()).unwrap_or_default();
        if record.has_variants {
            files.push(pipeline.pack_file(item, record, origin));
        } else {
            let mut alone = pipeline.cook(item)?;
            alone.record.findings.extend(record.findings);
            files.push(PackFile { is_reusable: false, ..alone });
        }
    }
    let (kind, pack) = (files[0].kind, files[0].pack.clone());
    for (path, record) in records.into_iter().filter(|(_, record)| record.has_variants) {
        let (path, pack) = (Path::new(&path)?, pack.clone());
        files.push(PackFile {
            failure: pipeline.secret_finding(&path, &record),
            group: pipeline.settings.value(&path, FileSettings::GROUP),
            path,
            source: None,
            kind,
            pack,
            record: record.into(),
            origin,
            is_reusable: false,
        });
    }
    Ok(files)
}

struct Runner<'a> {
    members: &'a [&'a Item],
    pipeline: &'a Pipeline,
    records: RefCell<Records>,
    /// What a job that failed depended on is not known, so the batch is then not cached.
    has_failed: Cell<bool>,
}

impl JobRunner for Runner<'_> {
    fn run(&self, files: &[Path], step: &BatchJob<'_>) -> Vec<Result<()>> {
        let (members, pipeline) = (self.members, self.pipeline);
        let member = |path: &Path| {
            members.binary_search_by(|item| item.path().cmp(path)).ok().map(|index| members[index])
        };
        let run = |index: usize, job: &Job<'_>| -> Result<Vec<_>> {
            let (cooker, uses) = (Cooker::new(job.assets()), |file: &Path| pipeline.uses_of(file));
            let cooked = cooker.run(&files[index], &uses, |context| step(index, context))?;
            let keep = |(path, cooked): (Path, _)| {
                let outcome = job::adopt(&path, member(&path), cooked, pipeline, job)?;
                if outcome.scan.has_failed {
                    let cause = "a batch step has cooked it, but it does not load";
                    return Err(Error::new(ErrorKind::Invalid, cause).in_file(path));
                }
                // A blob is named by its content, so one from a run that is repeated does no harm.
                Ok((path.to_string(), pipeline.keep(outcome)?))
            };
            cooked.into_iter().map(keep).collect()
        };
        let results = pipeline.workers.map(&Vec::from_iter(0..files.len()), |&index| {
            let estimate = member(&files[index]).map_or(0, |item| pipeline.estimate(item));
            pipeline.workers.run(&files[index], estimate, |job| run(index, job))??
        });
        self.has_failed.update(|has_failed| has_failed || results.iter().any(Result::is_err));
        let merge = |(result, file): (Result<Vec<(String, Record)>>, _)| {
            for (path, record) in result.map_err(|error| error.in_file(file))? {
                let mut records = self.records.borrow_mut();
                if record.has_variants && records.get(&path).is_some_and(|it| it.has_variants) {
                    self.has_failed.set(true);
                    let cause = "two jobs of a batch step store cooked forms of it";
                    return Err(Error::new(ErrorKind::Refused, cause).in_file(path));
                }
                records.entry(path).or_default().merge(record);
            }
            Ok(())
        };
        results.into_iter().zip(files).map(merge).collect()
    }
}
