//! One run of a build: opens the caches, finds out whether anything has changed since the last
//! run, and remembers this one.

use std::hash::BuildHasher;

use serde::{Deserialize, Serialize};
use sutler::cook::Cooker;
use sutler::settings::{PackCompression, ProjectSettings};
use sutler::vfs::Compression;
use sutler::vfs::packing::ShipFilter;
use sutler::{Assets, Result, Settings};

use super::cache::{self, Cache};
use super::outputs::{self, Written};
use super::pipeline::Pipeline;
use super::sources::{HashCache, Sources, Stamp};
use super::workers::Workers;
use super::{Build, Report, convert, default_cache, stages};
use crate::inventory::Inventory;
use crate::{Finding, io_error};

/// Raised when the same file and settings would cook to other bytes, or give other findings.
const CACHE_VERSION: u32 = 4;
const DEFAULT_CACHE_SIZE: u64 = 8 << 30;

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
    let outputs = outputs::all(&build.output, &settings);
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
    let sources = read_sources(&mut inventory, &filter, build, &cache)?;
    let versions = cache::key(&(
        CACHE_VERSION,
        env!("CARGO_PKG_VERSION"),
        &build.project.kinds_version,
        Cooker::new(assets).versions(),
        settings.project("pack_compression"),
        assets.kinds().collect::<Vec<_>>(),
        assets.tree().pool().limit(),
    ));
    let fingerprint = fingerprint(build, &versions, &settings, &inventory, &sources);
    let last_key = cache::key(&(project, build.output.as_os_str().as_encoded_bytes()));
    let mut earlier = Vec::new();
    if let Some(LastBuild { fingerprint: last, packs, report }) = cache.load(&last_key) {
        let is_sound = failures.is_empty() && inventory.errors.is_empty();
        if is_sound && last == fingerprint && outputs::are_untouched(&packs, build) {
            return Ok(Report { cooked: 0, reused: report.cooked + report.reused, ..report });
        }
        earlier = packs;
    }

    let ProjectSettings { pack_compression, cache_size, .. } = settings.of_project();
    let mut pipeline = Pipeline {
        assets,
        settings: &settings,
        cache: &cache,
        sources: &sources,
        filter: &filter,
        workers: Workers::new(build.project, assets, build.threads),
        versions: &versions,
        compression: match pack_compression {
            Some(PackCompression::None) => Compression::None,
            Some(PackCompression::Zstd) => Compression::Zstd,
            _ => Compression::Lz4,
        },
        uses: Default::default(),
    };
    let (mut report, packs) = stages::run(build, &inventory, &mut pipeline, &earlier, failures)?;
    let mut warning = temporary.as_ref().map(|(_, finding)| finding.clone());
    if let Some(shared) = &cache.shared {
        warning = shared.finish(&cache, build.shard.is_some())?.or(warning);
    }
    // After a warning the next build runs in full, and uploads what this one could not.
    if warning.is_none() && !packs.is_empty() {
        cache.store(&last_key, &LastBuild { fingerprint, packs, report: report.clone() })?;
    }
    report.findings.extend(warning.filter(|it| !crate::allow::is_allowed(it, &settings)));
    cache.trim(cache_size.unwrap_or(DEFAULT_CACHE_SIZE));
    drop(pipeline);
    drop(cache);
    Ok(report)
}

/// Where the user has no cache folder, as in some containers, it is a temporary one, which is
/// returned with a finding that says so.
fn open_cache(build: &Build<'_>) -> Result<(Cache, Option<(tempfile::TempDir, Finding)>)> {
    if let Some(folder) = &build.cache {
        return Ok((Cache::open(folder)?, None));
    }
    // One that is left there would give away what the packs hide.
    if build.cipher.is_some() {
        Cache::remove(&build.output.with_file_name(".sutler-cache"));
    }
    match default_cache::open(&build.project.root) {
        Ok(cache) => Ok((cache, None)),
        Err(error) => {
            let folder =
                tempfile::tempdir().map_err(io_error("write in", &std::env::temp_dir()))?;
            let message = format!("what was cooked is not kept: {}", error.message());
            let finding = Finding::warning(
                error.file().unwrap_or("."),
                message,
                "name a folder with --cache",
            );
            Ok((Cache::open(folder.path())?, Some((folder, finding))))
        }
    }
}

fn read_sources(
    inventory: &mut Inventory,
    filter: &ShipFilter,
    build: &Build<'_>,
    cache: &Cache,
) -> Result<Sources> {
    // A file that an earlier build let through may be a copy of this one's key.
    let keys = xxhash_rust::xxh3::Xxh3DefaultBuilder.hash_one(filter);
    let key = cache::key(&(CACHE_VERSION, build.project.root.as_os_str().as_encoded_bytes(), keys));
    let known: HashCache = cache.load(&key).unwrap_or_default();
    let sources = Sources::read(inventory, &known, filter, build.threads);
    if sources.has_changes {
        cache.store(&key, &sources.to_cache())?;
    }
    Ok(sources)
}

fn fingerprint(
    build: &Build<'_>,
    versions: &str,
    settings: &Settings,
    inventory: &Inventory,
    sources: &Sources,
) -> String {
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
