//! One run of a build: opens the caches, finds out what has changed since the last run, and
//! remembers this one.

use std::path::PathBuf;

use sutler::settings::ProjectSettings;
use sutler::vfs::packing::ShipFilter;
use sutler::{Assets, ErrorKind, Result};

use super::cache::{self, Cache};
use super::default_cache::{self, Temporary};
use super::last_build::{LastBuild, Summary};
use super::pipeline::Pipeline;
use super::sources::Stamp;
use super::stages::{self, Built};
use super::{Build, Report, convert, forms, outputs};
use crate::inventory::Inventory;

#[cfg_attr(not(feature = "shared-cache"), expect(unused_mut))]
pub(super) fn run(build: &Build<'_>, assets: &Assets) -> Result<Report> {
    let settings = assets.settings();
    let outputs = outputs::all(build, &settings);
    for output in outputs.iter().filter(|_| build.shard.is_none()) {
        outputs::check(output, build)?;
    }
    let (mut cache, temporary) = open_cache(build)?;
    let project = build.project.root.as_os_str().as_encoded_bytes();
    #[cfg(feature = "shared-cache")]
    if let Some(address) = &build.shared_cache {
        cache.shared = Some(Box::new(super::shared::Shared::connect(address, project, &cache)?));
    }

    let mut inventory = Inventory::take(build.project, assets, &outputs, build.threads);
    let failures = convert::run(&mut inventory, build, assets, &cache)?;
    let filter = ShipFilter::new().with_keys(&build.options());
    let mut pipeline =
        Pipeline::new(build.project, assets.clone(), &mut inventory, cache, filter, build.threads)?;
    let setup = setup(build, &pipeline);
    let fingerprint = fingerprint(build, &outputs, &inventory, &pipeline);
    let last_key = cache::key(&("last", project, build.output.as_os_str().as_encoded_bytes()));
    let last = LastBuild::load(&last_key, &pipeline.cache);
    let earlier = last.as_ref().map_or(&[][..], |last| &last.summary.packs);
    let last = last.as_ref().filter(|_| outputs::are_untouched(earlier, build));

    let is_sound = failures.is_empty() && inventory.errors.is_empty();
    let same = last.filter(|last| is_sound && last.summary.fingerprint == fingerprint);
    if let Some(report) = same.and_then(|last| last.report(build.threads)) {
        return Ok(report);
    }

    let known = last.filter(|last| last.summary.setup == setup && build.shard.is_none());
    let known = known.and_then(|last| last.files(build.threads)).unwrap_or_default();
    let copies_from_packs = !known.is_empty();
    let mut run = |known| stages::run(build, &inventory, &mut pipeline, earlier, known, &failures);
    let Built { report, files, packs, lines } = match run(known) {
        // The last packs have turned out not to serve, so all is taken from the cache.
        Err(error) if copies_from_packs && error.kind() == ErrorKind::Damaged => run(Vec::new())?,
        built => built?,
    };

    let cache = &pipeline.cache;
    let mut warning = temporary.as_ref().map(|(_, finding)| finding.clone());
    if let Some(shared) = &cache.shared {
        warning = shared.finish(cache, build.shard.is_some())?.or(warning);
    }
    let summary = Summary { setup, fingerprint, packs, report };
    // After a warning the next build uploads what this one could not.
    if let Some(lines) = lines.filter(|_| warning.is_none()) {
        LastBuild::store(&last_key, &summary, &lines, cache)?;
    }
    cache.trim(&settings, || pipeline.entries_in_use(&inventory.items, &files));
    let mut report = summary.report;
    report.findings.extend(warning.filter(|it| !crate::allow::is_allowed(it, &settings)));
    report.forms = forms::of_records(files.into_iter().map(|file| *file.record));
    Ok(report)
}

fn open_cache(build: &Build<'_>) -> Result<(Cache, Option<Temporary>)> {
    if let Some(folder) = &build.cache {
        return Ok((Cache::open(folder)?, None));
    }
    // One that is left there would give away what the packs hide.
    if build.cipher.is_some() {
        Cache::remove(&build.output.with_file_name(".sutler-cache"));
    }
    default_cache::open(&build.project.root)
}

/// See [`Summary::setup`].
fn setup(build: &Build<'_>, pipeline: &Pipeline) -> String {
    let Pipeline { versions, settings, cache, .. } = pipeline;
    // A file that is copied from the last pack is not offered to the team's cache again.
    let team = cache.shared.as_ref().map(|shared| shared.local_key());
    cache::key(&(versions, settings.fingerprint(), build.cipher.is_some(), team))
}

fn fingerprint(
    build: &Build<'_>,
    outputs: &[PathBuf],
    inventory: &Inventory,
    pipeline: &Pipeline,
) -> String {
    let Pipeline { versions, settings, sources, .. } = pipeline;
    let stamp = |path: &str| Stamp::of(&build.project.root.join(path));
    let links =
        inventory.outward_links.iter().map(|(link, to)| (link.as_str(), to.to_string_lossy()));
    let sources_of_converters = inventory.to_convert.iter().map(|item| item.path());
    // A folder such as `.git` changes all the time, and nothing is read from it.
    let unshipped = inventory.unshipped.iter().chain(sources_of_converters).map(|path| {
        let is_file = build.project.root.join(path.as_str()).is_file();
        (path.as_str(), stamp(path.as_str()).filter(|_| is_file))
    });
    let mut folders: Vec<_> = inventory.folders.iter().map(|path| path.as_str()).collect();
    folders.sort_unstable();
    cache::key(&(
        versions,
        settings.fingerprint(),
        (build.version, outputs::previous_stamps(build, outputs), build.keeps_removed),
        (build.is_strict, &build.protected, &build.shared_cache, build.shard.is_some()),
        (build.signer.as_ref().map(|key| key.public_key().to_string()), build.cipher.is_some()),
        (sources.fingerprint(), unshipped.collect::<Vec<_>>(), folders, Vec::from_iter(links)),
        settings
            .of_project::<ProjectSettings>()
            .trace
            .map(|file| Stamp::of(&build.project.resolve(&file))),
    ))
}
