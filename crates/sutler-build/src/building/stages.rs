//! The stages of a build that has work to do: cook, gather the findings, and pack.

use sutler::Result;
use sutler::vfs::Path;

use super::last_build::{self, KnownFile};
use super::outputs::Written;
use super::pipeline::{Origin, PackFile, Pipeline};
use super::{Build, LeftOut, Report, absorbed, cooking, embedded, packing};
use crate::checking::{References, layout};
use crate::inventory::Inventory;
use crate::{Finding, parallel, suggestions};

pub(super) struct Built {
    /// Without its forms.
    pub(super) report: Report,
    /// Those that ship, in order of their paths.
    pub(super) files: Vec<PackFile>,
    pub(super) packs: Vec<Written>,
    /// What the next build is to know of the files, if it may go by these packs.
    pub(super) lines: Option<Vec<u8>>,
}

/// `earlier` are the packs of the last build to this output, `known` those of its files that this one
/// may go by, and `failures` the errors so far.
pub(super) fn run(
    build: &Build<'_>,
    inventory: &Inventory,
    pipeline: &mut Pipeline,
    earlier: &[Written],
    known: Vec<KnownFile<'_>>,
    failures: &[Finding],
) -> Result<Built> {
    let mut files = cooking::run(build, inventory, known, pipeline)?;
    let (pipeline, references) = (&*pipeline, references(&files));
    let mut findings = findings(&files, &references, inventory, build, pipeline);
    let absorbed = absorbed::remove(&mut files, pipeline);
    // These were absorbed in the last build, and ship now.
    for file in files.iter_mut().filter(|file| file.origin == Origin::LastRecord) {
        if let Ok(index) = inventory.items.binary_search_by(|item| item.path().cmp(&file.path)) {
            *file = pipeline.cook(&inventory.items[index])?;
        }
    }
    let mut failures = failures.to_vec();
    failures.extend(self::failures(&files, &absorbed, inventory, build, pipeline));
    findings = Finding::finalize(findings, failures, &pipeline.settings, build.is_strict);
    let report = || {
        let mut report = Report::new(&files, inventory, findings.clone());
        report.left_out.extend(absorbed.iter().map(|(file, by)| LeftOut {
            path: file.path.to_string(),
            reason: format!("it is part of \"{by}\", which is cooked"),
        }));
        report
    };
    if findings.iter().any(Finding::is_error) || build.shard.is_some() {
        return Ok(Built { report: report(), files, packs: Vec::new(), lines: None });
    }

    let (written, (mut report, lines)) = parallel::join(
        build.threads,
        || packing::write(&files, &references, earlier, build, pipeline),
        || (report(), last_build::encode_files(&files, &absorbed, pipeline)),
    );
    let (packs, of_packer) = written?;
    report.findings.extend(Finding::finalize(of_packer, Vec::new(), &pipeline.settings, false));
    report.add_packs(&packs);
    // A file that has no entry is read as it is packed, and may have been saved by then.
    let was_read =
        |file: &&PackFile| file.origin != Origin::LastPack && file.record.entry.is_none();
    let is_as_hashed = |file: &PackFile| pipeline.sources.check_unchanged(&file.path).is_ok();
    let lines = files.iter().filter(was_read).all(is_as_hashed).then_some(lines);
    Ok(Built { report, files, packs, lines })
}

fn references(files: &[PackFile]) -> References {
    let referred =
        |file: &PackFile| file.record.references.iter().flat_map(|it| Path::new(it)).collect();
    let referrers = files.iter().filter(|file| !file.record.references.is_empty());
    referrers.map(|file| (file.path.clone(), referred(file))).collect()
}

/// What is amiss, and a rule may allow.
fn findings(
    files: &[PackFile],
    references: &References,
    inventory: &Inventory,
    build: &Build<'_>,
    pipeline: &Pipeline,
) -> Vec<Finding> {
    let pending = files.iter().flat_map(|file| file.record.findings.clone()).collect();
    let mut findings = suggestions::add(pending, pipeline.assets.tree(), inventory.items.len());
    if build.shard.is_none() {
        findings.extend(layout::find(inventory, references, &pipeline.assets, build.threads));
        findings.extend(embedded::find_repeats(files));
    }
    findings
}

/// What keeps the packs from being written.
fn failures(
    files: &[PackFile],
    absorbed: &[(PackFile, String)],
    inventory: &Inventory,
    build: &Build<'_>,
    pipeline: &Pipeline,
) -> Vec<Finding> {
    let all = || files.iter().chain(absorbed.iter().map(|(file, _)| file));
    let mut failures = Vec::from_iter(all().filter_map(|file| file.failure.as_deref().cloned()));
    if build.shard.is_none() {
        failures.extend(inventory.errors.iter().map(Finding::unreadable));
    }
    for added in files.iter().filter(|file| file.source.is_none()) {
        let from = files.partition_point(|file| file.path < added.path);
        let is_taken = files.get(from + 1).is_some_and(|next| next.path == added.path)
            || absorbed.binary_search_by(|(file, _)| file.path.cmp(&added.path)).is_ok();
        if is_taken {
            let message = "a batch step adds a file of this name, and there is one already";
            failures.push(Finding::error(&files[from].path, message, "rename one of them"));
        }
    }
    // Of a file that the last build has given, nothing has been read since it was hashed.
    let read = all().filter(|file| matches!(file.origin, Origin::Cooked | Origin::Cache));
    let read = read.flat_map(|file| file.record.input_paths().chain([file.path.as_str()]));
    let check = |path| pipeline.sources.check_unchanged(&Path::new(path).ok()?).err();
    failures.extend(parallel::map_quick(build.threads, Vec::from_iter(read), check).flatten());
    failures
}
