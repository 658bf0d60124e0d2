//! The stages of a build that has work to do: cook, gather the findings, and pack.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicU64, Ordering};

use sutler::Result;
use sutler::vfs::{Path, Progress};

use super::outputs::Written;
use super::pipeline::{PackFile, Pipeline};
use super::{Build, LeftOut, Report, absorbed, batch, embedded, packing, shard};
use crate::checking::{References, layout};
use crate::inventory::{Inventory, Item};
use crate::{Finding, parallel, suggestions};

/// So many entries of a team's cache are fetched at once.
const FETCHES: usize = 16;
/// A fetched entry is held twice, and cooking can make a photograph some ten times as large.
const FETCH_BYTES_PER_BYTE: u64 = 2 * 10;

/// `earlier` are the packs of the last build to this output, and `failures` the errors so far.
pub(super) fn run(
    build: &Build<'_>,
    inventory: &Inventory,
    pipeline: &mut Pipeline,
    earlier: &[Written],
    mut failures: Vec<Finding>,
) -> Result<(Report, Vec<Written>)> {
    let (mut cooked, settings) = (cook(build, inventory, pipeline)?, &*pipeline.settings);
    let referred =
        |file: &PackFile| file.record.references.iter().flat_map(|it| Path::new(it)).collect();
    let references: References =
        cooked.iter().map(|file| (file.path.clone(), referred(file))).collect();
    let pending = cooked.iter().flat_map(|file| file.record.findings.clone()).collect();
    let mut findings = suggestions::add(pending, pipeline.assets.tree(), inventory.items.len());
    if build.shard.is_none() {
        findings.extend(layout::find(inventory, &references, &pipeline.assets));
        findings.extend(embedded::find_repeats(&cooked));
        failures.extend(inventory.errors.iter().map(Finding::unreadable));
    }
    failures.extend(cooked.iter().filter_map(|file| file.failure.clone()));
    for pair in cooked.windows(2).filter(|pair| pair[0].path == pair[1].path) {
        let message = "a batch step adds a file of this name, and there is one already";
        failures.push(Finding::error(&pair[0].path, message, "rename one of them"));
    }
    for item in &inventory.items {
        failures.extend(pipeline.sources.check_unchanged(item.path()).err());
    }
    let findings = Finding::finalize(findings, failures, settings, build.is_strict);
    let absorbed = absorbed::remove(&mut cooked, pipeline);
    let mut report = Report::new(&cooked, inventory, findings);
    report.left_out.extend(absorbed.into_iter().map(|(path, by)| LeftOut {
        path: path.to_string(),
        reason: format!("it is part of \"{by}\", which is cooked"),
    }));
    if report.has_failed() || build.shard.is_some() {
        return Ok((report, Vec::new()));
    }
    let (written, of_packer) = packing::write(&cooked, &references, earlier, build, pipeline)?;
    report.findings.extend(Finding::finalize(of_packer, Vec::new(), settings, false));
    report.add_packs(&written);
    Ok((report, written))
}

/// This shard's files, in order of their paths.
fn cook(
    build: &Build<'_>,
    inventory: &Inventory,
    pipeline: &mut Pipeline,
) -> Result<Vec<PackFile>> {
    let size = |item: &Item| pipeline.sources.size_of(item.path());
    let is_ours = |item: &&Item| match batch::of(item, pipeline) {
        Some((_, name)) => shard::owns(build.shard, &name),
        None => shard::owns(build.shard, item.path().as_str()),
    };
    let (mut ours, mut theirs): (Vec<_>, Vec<_>) = inventory.items.iter().partition(is_ours);
    // Large files go first, or one that came last would leave the other threads idle.
    ours.sort_by_key(|item| std::cmp::Reverse(size(item)));
    let (done, total) = (AtomicU64::new(0), ours.iter().map(|item| size(item)).sum());
    let on_done = |item: &Item| {
        let done = done.fetch_add(size(item), Ordering::Relaxed) + size(item);
        (build.progress)(Progress::new(done, total));
    };
    // Kinds such as images go last, as how the others use them decides how they are cooked.
    let goes_first = |item: &&Item| item.hints.depends_on_uses.is_none();
    let (first, last): (Vec<_>, Vec<_>) = ours.into_iter().partition(goes_first);
    let mut cooked = cook_all(first, pipeline, &on_done)?;
    let needs_uses = last.iter().any(|item| item.depends_on_uses(&pipeline.settings));
    theirs.retain(|item| needs_uses && goes_first(item));
    let their_records = pipeline.workers.map(&theirs, |item| pipeline.scan(item));
    pipeline.uses.add(cooked.iter().flat_map(|file| file.record.uses.clone()));
    for record in their_records {
        pipeline.uses.add(record?.uses);
    }
    cooked.extend(cook_all(last, pipeline, &on_done)?);
    cooked.sort_by(|a, b| a.path.cmp(&b.path));
    Ok(cooked)
}

fn cook_all(
    items: Vec<&Item>,
    pipeline: &Pipeline,
    on_done: &(dyn Fn(&Item) + Sync),
) -> Result<Vec<PackFile>> {
    let (mut cooked, mut alone, mut batches) =
        (Vec::new(), Vec::new(), BTreeMap::<_, Vec<_>>::new());
    for item in items {
        match batch::of(item, pipeline) {
            Some(batch) => batches.entry(batch).or_default().push(item),
            None => alone.push(item),
        }
    }
    if pipeline.cache.shared.is_some() {
        // Waiting for a team's cache takes no core, so more threads do that than cook.
        let found = parallel::map(FETCHES, &alone, |item| {
            let bytes = pipeline.sources.size_of(item.path()).saturating_mul(FETCH_BYTES_PER_BYTE);
            let _memory = pipeline.workers.budget().reserve(bytes);
            let found = pipeline.find(item)?;
            on_done(item);
            Some(found)
        });
        for (item, found) in std::mem::take(&mut alone).into_iter().zip(found) {
            match found {
                Some(found) => cooked.push(found),
                None => alone.push(item),
            }
        }
    }
    let cook = |item: &&Item| {
        let file = pipeline.cook(item);
        on_done(item);
        file
    };
    for file in pipeline.workers.map(&alone, cook) {
        cooked.push(file?);
    }
    for ((step, name), mut members) in batches {
        members.sort_by(|a, b| a.path().cmp(b.path()));
        cooked.extend(batch::cook(
            &pipeline.cooker().batch_steps()[step],
            &name,
            &members,
            pipeline,
        )?);
        for item in members {
            on_done(item);
        }
    }
    Ok(cooked)
}
