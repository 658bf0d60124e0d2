//! Orders the cooked files, and writes the packs.

use std::collections::{BTreeMap, HashMap, HashSet};

use sutler::vfs::{Glob, Packer, Path, Transaction};
use sutler::{Error, ErrorKind, Result, Settings, Trace};

use super::Build;
use super::cooking::{Cooked, Kitchen};
use super::outputs::{self, Written};
use crate::checking::References;
use crate::examination::files_of;
use crate::{Finding, FindingKind};

/// `earlier` are the packs of the last build to this output. Also returns the globs that protect
/// nothing.
pub(super) fn write(
    cooked: &[Cooked],
    references: &References,
    earlier: &[Written],
    build: &Build<'_>,
    kitchen: &Kitchen<'_>,
) -> Result<(Vec<Written>, Vec<Finding>)> {
    let settings = kitchen.settings.baked();
    if kitchen.screen.holds_own_secret(settings.as_bytes()).unwrap_or(true) {
        let error =
            Error::new(ErrorKind::Refused, "a setting that the game reads holds a secret key");
        return Err(error.in_file(Settings::FILE).with_remedy("take it out, as a key never ships"));
    }
    let start = || {
        let mut files = Transaction::new();
        if !settings.is_empty() {
            files.put(Settings::FILE, settings.as_str());
        }
        files
    };
    let mut packs = BTreeMap::from([(None, start())]);
    for file in ordered(cooked, references, build, kitchen)? {
        let pack = packs.entry(file.pack.as_deref()).or_insert_with(start);
        match (&file.record.parcel, &file.source) {
            (Some((name, _)), _) => {
                _ = pack.put_precompressed(&file.path, kitchen.cache.path(name))
            }
            (None, Some((source, _))) => _ = pack.copy(&file.path, source.clone()),
            (None, None) => {}
        }
    }
    let packer = || {
        let options = build.options().threads(kitchen.workers.threads());
        let packer = Packer::new().options(options).compression(kitchen.compression);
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
    let written = outputs::write(packs.into_iter().collect(), packer, earlier, build)?;
    Ok((written, findings))
}

/// As a trace first asks for them, then by group, then by path. A file of a trace or a group is
/// followed by what it refers to.
fn ordered<'a>(
    cooked: &'a [Cooked],
    references: &References,
    build: &Build<'_>,
    kitchen: &Kitchen<'_>,
) -> Result<Vec<&'a Cooked>> {
    let trace = kitchen
        .settings
        .project("trace")
        .map(|file| Trace::read(build.project.root.join(file.replace('\\', "/"))))
        .transpose()?;
    let mut seen = HashSet::new();
    let asks = trace.iter().flat_map(Trace::requests).filter(|descriptor| seen.insert(*descriptor));
    let mut firsts: Vec<Path> = asks
        .flat_map(|descriptor| files_of(descriptor, kitchen.assets.tree()))
        .map(|(_, path)| path)
        .collect();
    let mut grouped: Vec<_> = cooked
        .iter()
        .filter_map(|file| Some((kitchen.settings.get(&file.path, "group")?, &file.path)))
        .collect();
    grouped.sort();
    firsts.extend(grouped.into_iter().map(|(_, path)| path.clone()));

    let mut left: HashMap<_, _> = cooked.iter().map(|file| (&file.path, file)).collect();
    let (mut order, mut waiting): (_, Vec<_>) = (Vec::new(), firsts.iter().rev().collect());
    while let Some(path) = waiting.pop() {
        if let Some(file) = left.remove(path) {
            order.push(file);
            // A level names its neighbour, which belongs with its own group.
            let follows = |other: &&Path| {
                kitchen
                    .settings
                    .get(other, "group")
                    .is_none_or(|other| Some(other) == kitchen.settings.get(path, "group"))
            };
            waiting.extend(references.get(path).into_iter().flatten().rev().filter(follows));
        }
    }
    order.extend(cooked.iter().filter(|file| left.contains_key(&file.path)));
    Ok(order)
}
