//! Orders the cooked files, and writes the packs.

use std::collections::{BTreeMap, HashSet};

use foldhash::HashMap;
use sutler::settings::ProjectSettings;
use sutler::vfs::{Glob, Packer, Path};
use sutler::{Error, ErrorKind, Result, Settings, Trace};

use super::new_pack::NewPack;
use super::outputs::{self, Written};
use super::pipeline::{PackFile, Pipeline};
use super::{Build, forms};
use crate::checking::References;
use crate::scan::files_of;
use crate::{Finding, FindingKind};

/// `earlier` are the packs of the last build to this output. Also returns the globs that protect
/// nothing.
pub(super) fn write(
    cooked: &[PackFile],
    references: &References,
    earlier: &[Written],
    build: &Build<'_>,
    pipeline: &Pipeline,
) -> Result<(Vec<Written>, Vec<Finding>)> {
    let settings = pipeline.settings.baked();
    if pipeline.filter.holds_own_secret(settings.as_bytes()).unwrap_or(true) {
        let error =
            Error::new(ErrorKind::Refused, "a setting that the game reads holds a secret key");
        return Err(error.in_file(Settings::FILE).with_remedy("take it out, as a key never ships"));
    }
    let new_pack = || NewPack { settings: &settings, cache: &pipeline.cache, files: Vec::new() };
    let mut packs = BTreeMap::from([(None, new_pack())]);
    for file in ordered(cooked, references, build, pipeline)? {
        packs.entry(file.pack.as_deref()).or_insert_with(new_pack).files.push(file);
    }
    let packer = || {
        let options = build.options().threads(pipeline.workers.threads());
        let packer = Packer::new().options(options).compression(pipeline.compression);
        let packer = build.version.into_iter().fold(packer, Packer::version);
        // A mod's own settings must not replace the game's.
        let packer = packer.protect(format!("/{}", Settings::FILE));
        build.protected.iter().fold(packer, Packer::protect)
    };
    let mut findings = Vec::new();
    for text in &build.protected {
        let glob = Glob::new(text)?;
        if !cooked.iter().any(|file| glob.matches(&file.path)) {
            let (fault, remedy) = ("it protects no file that is there now", "correct the glob");
            findings.push(Finding::warning(text, fault, remedy).of_kind(FindingKind::IdleRule));
        }
    }
    let written = outputs::write(&packs, &forms::targets(cooked), packer, earlier, build)?;
    Ok((written, findings))
}

/// As a trace first asks for them, then by group, then by path. A file of a trace or a group is
/// followed by what it refers to.
fn ordered<'a>(
    cooked: &'a [PackFile],
    references: &References,
    build: &Build<'_>,
    pipeline: &Pipeline,
) -> Result<Vec<&'a PackFile>> {
    let trace = pipeline.settings.of_project::<ProjectSettings>().trace;
    let trace = trace.map(|file| Trace::read(build.project.resolve(&file))).transpose()?;
    let mut seen = HashSet::new();
    let asks = trace.iter().flat_map(Trace::requests).filter(|descriptor| seen.insert(*descriptor));
    let mut firsts: Vec<Path> = asks
        .flat_map(|descriptor| files_of(descriptor, pipeline.assets.tree()))
        .map(|(_, path)| path)
        .collect();
    let mut grouped: Vec<_> =
        cooked.iter().filter_map(|file| Some((file.group.as_ref()?, &file.path))).collect();
    grouped.sort_by_key(|(group, _)| *group);
    firsts.extend(grouped.into_iter().map(|(_, path)| path.clone()));
    if firsts.is_empty() {
        return Ok(cooked.iter().collect());
    }

    let indices: HashMap<_, _> = cooked.iter().map(|file| &file.path).zip(0_usize..).collect();
    let mut waiting = Vec::from_iter(firsts.iter().rev().filter_map(|path| indices.get(path)));
    let (mut order, mut left) = (Vec::new(), Vec::from_iter(cooked.iter().map(Some)));
    while let Some(&index) = waiting.pop() {
        let Some(file) = left[index].take() else { continue };
        order.push(file);
        let referred = references.get(&file.path).into_iter().flatten().rev();
        // A level names its neighbour, which belongs with its own group.
        let follows =
            |&&other: &&usize| cooked[other].group.is_none() || cooked[other].group == file.group;
        waiting.extend(referred.filter_map(|path| indices.get(path)).filter(follows));
    }
    order.extend(left.into_iter().flatten());
    Ok(order)
}
