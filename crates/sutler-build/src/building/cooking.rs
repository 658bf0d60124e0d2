//! Gets each file of a build from the last build, from a cache or from a job, in that order of choice.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicU64, Ordering};

use sutler::Result;
use sutler::vfs::Progress;

use super::last_build::{self, KnownFile};
use super::pipeline::{PackFile, Pipeline, UsesByFile};
use super::{Build, batch, shard};
use crate::inventory::{Inventory, Item};
use crate::parallel;

/// So many entries of a team's cache are fetched at once.
const FETCHES: usize = 16;
/// A fetched entry is held twice, and cooking can make a photograph some ten times as large.
const FETCH_BYTES_PER_BYTE: u64 = 2 * 10;

/// Is told the size of the sources that are done.
type OnDone<'a> = &'a (dyn Fn(u64) + Sync);

/// This shard's files, in order of their paths.
pub(super) fn run(
    build: &Build<'_>,
    inventory: &Inventory,
    known: Vec<KnownFile<'_>>,
    pipeline: &mut Pipeline,
) -> Result<Vec<PackFile>> {
    let is_ours = |item: &&Item| {
        let batch = build.shard.and_then(|_| batch::of(item, pipeline));
        shard::owns(build.shard, batch.as_ref().map_or(item.path().as_str(), |(_, name)| name))
    };
    let (ours, mut theirs): (Vec<_>, Vec<_>) = inventory.items.iter().partition(is_ours);
    let total = ours.iter().map(|item| pipeline.sources.size_of(item.path())).sum();
    let done = AtomicU64::new(0);
    let on_done = |bytes| {
        (build.progress)(Progress::new(done.fetch_add(bytes, Ordering::Relaxed) + bytes, total));
    };
    // Kinds such as images go last, as how the others use them decides how they are cooked.
    let goes_first = |item: &Item| item.hints.depends_on_uses.is_none();
    let mut files = Vec::with_capacity(ours.len());
    let (first, last): (Vec<_>, Vec<_>) =
        last_build::pair(ours, known).partition(|(item, _)| goes_first(item));

    pipeline.uses = UsesByFile::default();
    let changed = reuse(first, &mut files, pipeline, &on_done);
    files.extend(cook_all(changed, pipeline, &on_done)?);

    let needs_uses =
        !theirs.is_empty() && last.iter().any(|(item, _)| item.depends_on_uses(&pipeline.settings));
    theirs.retain(|item| needs_uses && goes_first(item));
    let their_records = pipeline.workers.map(&theirs, |item| pipeline.scan(item));
    pipeline.uses.add(files.iter().flat_map(|file| file.record.uses.clone()));
    for record in their_records {
        pipeline.uses.add(record?.uses);
    }

    let changed = reuse(last, &mut files, pipeline, &on_done);
    files.extend(cook_all(changed, pipeline, &on_done)?);
    files.sort_by(|a, b| a.path.cmp(&b.path));
    Ok(files)
}

/// Adds the items that are as the last build left them to `files`, and returns the others.
fn reuse<'i>(
    items: Vec<(&'i Item, Option<KnownFile<'_>>)>,
    files: &mut Vec<PackFile>,
    pipeline: &Pipeline,
    on_done: OnDone<'_>,
) -> Vec<&'i Item> {
    let outcomes = parallel::map_quick(pipeline.workers.threads(), items, |(item, known)| {
        known.and_then(|known| known.reuse(item, pipeline)).ok_or(item)
    });
    let (mut changed, mut bytes) = (Vec::new(), 0);
    for outcome in outcomes {
        match outcome {
            Ok(file) => {
                bytes += file.source.as_ref().map_or(0, |(_, size)| *size);
                files.push(file);
            }
            Err(item) => changed.push(item),
        }
    }
    on_done(bytes);
    changed
}

/// `items` are in order of their paths.
fn cook_all(items: Vec<&Item>, pipeline: &Pipeline, on_done: OnDone<'_>) -> Result<Vec<PackFile>> {
    let size = |item: &Item| pipeline.sources.size_of(item.path());
    let (mut alone, mut batches) = (Vec::new(), BTreeMap::<_, Vec<_>>::new());
    for item in items {
        match batch::of(item, pipeline) {
            Some(batch) => batches.entry(batch).or_default().push(item),
            None => alone.push(item),
        }
    }
    // Large files go first, or one that came last would leave the other threads idle.
    alone.sort_by_cached_key(|item| std::cmp::Reverse(size(item)));
    let finish = |mut file: PackFile| {
        on_done(file.source.as_ref().map_or(0, |(_, size)| *size));
        file.record.forget_settings();
        file
    };
    let mut cooked = Vec::new();
    if pipeline.cache.shared.is_some() {
        // Waiting for a team's cache takes no core, so more threads do that than cook.
        let found = parallel::map(FETCHES, &alone, |item| {
            let bytes = size(item).saturating_mul(FETCH_BYTES_PER_BYTE);
            let _memory = pipeline.workers.budget().reserve(bytes);
            pipeline.find(item, &pipeline.key(item)).map(finish)
        });
        for (item, found) in std::mem::take(&mut alone).into_iter().zip(found) {
            match found {
                Some(found) => cooked.push(found),
                None => alone.push(item),
            }
        }
    }
    for file in pipeline.workers.map(&alone, |item| pipeline.cook(item).map(finish)) {
        cooked.push(file?);
    }
    for ((step, name), members) in batches {
        let step = &pipeline.cooker().batch_steps()[step];
        cooked.extend(batch::cook(step, &name, &members, pipeline)?.into_iter().map(finish));
    }
    Ok(cooked)
}
