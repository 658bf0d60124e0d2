//! One run of a build: opens the caches, finds out whether anything has changed since the last
//! run, and remembers this one.

use serde::{Deserialize, Serialize};
use sutler::settings::ProjectSettings;
use sutler::vfs::packing::ShipFilter;
use sutler::{Assets, Result};

use super::cache::{self, Cache};
use super::default_cache::{self, Temporary};
use super::outputs::{self, Written};
use super::pipeline::Pipeline;
use super::sources::Stamp;
use super::{Build, Report, convert, stages};
use crate::inventory::Inventory;

/// What the cache remembers of the last build of a project to an output.
#[derive(Serialize, Deserialize)]
struct LastBuild {
    /// Of all that it went by.
    fingerprint: String,
    packs: Vec<Written>,
    report: Report,
}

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

    let mut inventory = Inventory::take(build.project, assets, &outputs);
    let failures = convert::run(&mut inventory, build, assets, &cache)?;
    let filter = ShipFilter::new().with_keys(&build.options());
    let mut pipeline =
        Pipeline::new(build.project, assets.clone(), &mut inventory, cache, filter, build.threads)?;
    let fingerprint = fingerprint(build, &inventory, &pipeline);
    let last_key = cache::key(&(project, build.output.as_os_str().as_encoded_bytes()));
    let mut earlier = Vec::new();
    if let Some(LastBuild { fingerprint: last, packs, report }) = pipeline.cache.load(&last_key) {
        let is_sound = failures.is_empty() && inventory.errors.is_empty();
        if is_sound && last == fingerprint && outputs::are_untouched(&packs, build) {
            return Ok(Report { cooked: 0, reused: report.cooked + report.reused, ..report });
        }
        earlier = packs;
    }

    let (mut report, packs) = stages::run(build, &inventory, &mut pipeline, &earlier, failures)?;
    let cache = &pipeline.cache;
    let mut warning = temporary.as_ref().map(|(_, finding)| finding.clone());
    if let Some(shared) = &cache.shared {
        warning = shared.finish(cache, build.shard.is_some())?.or(warning);
    }
    // After a warning the next build runs in full, and uploads what this one could not.
    if warning.is_none() && !packs.is_empty() {
        cache.store(&last_key, &LastBuild { fingerprint, packs, report: report.clone() })?;
    }
    report.findings.extend(warning.filter(|it| !crate::allow::is_allowed(it, &settings)));
    cache.trim(&settings);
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

fn fingerprint(build: &Build<'_>, inventory: &Inventory, pipeline: &Pipeline) -> String {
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
    let files = inventory.items.iter().map(|it| (it.path().as_str(), sources.hash_of(it.path())));
    cache::key(&(
        versions,
        settings.fingerprint(),
        build.version,
        (build.is_strict, &build.protected, &build.shared_cache, build.shard.is_some()),
        (build.signer.as_ref().map(|key| key.public_key().to_string()), build.cipher.is_some()),
        (files.collect::<Vec<_>>(), unshipped.collect::<Vec<_>>(), folders, Vec::from_iter(links)),
        settings
            .of_project::<ProjectSettings>()
            .trace
            .map(|file| Stamp::of(&build.project.resolve(&file))),
    ))
}
