//! `check`: all that is amiss with a project, without writing anything.

mod unused;

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::fmt;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use sutler::vfs::{Path, Progress};
use sutler::{AnyKey, Assets, Relation, Result, Settings};

use crate::examination::{Examination, load};
use crate::inventory::{Inventory, Item};
use crate::{Finding, FindingKind, Project, workers};

/// The files that each one reads, holds or names.
pub(crate) type References = BTreeMap<Path, BTreeSet<Path>>;

/// One check of a [`Project`], to set up and then [run](Self::run).
#[must_use]
pub struct Check<'a> {
    project: &'a Project,
    threads: usize,
    progress: Box<dyn Fn(Progress) + Send + Sync + 'a>,
}

impl Project {
    /// Starts setting up a check, which writes nothing.
    pub fn check(&self) -> Check<'_> {
        Check { project: self, threads: workers::cores(), progress: Box::new(drop) }
    }
}

impl<'a> Check<'a> {
    /// How many threads work. The default is one for each core.
    pub fn threads(self, threads: usize) -> Self {
        Self { threads: threads.max(1), ..self }
    }

    /// Calls `progress` on any thread, as files are loaded.
    pub fn on_progress(self, progress: impl Fn(Progress) + Send + Sync + 'a) -> Self {
        Self { progress: Box::new(progress), ..self }
    }

    /// Loads every asset that ships, and finds the unreadable files, broken references, wrong
    /// letter case, duplicates, unused assets, groups over their budgets and rules that select
    /// nothing. Errors come first.
    pub fn run(self) -> Result<Vec<Finding>> {
        let assets = self.project.manager()?;
        let (inventory, settings) =
            (Inventory::take(self.project, &assets, &[]), assets.settings());
        let (items, size) = (&inventory.items, |item: &Item| item.file.size().unwrap_or(0));
        let (done, total) = (AtomicU64::new(0), items.iter().map(size).sum());
        let examined = workers::map(self.threads, items, |item| {
            let Examination { findings, references, .. } =
                Examination::of(item.path(), keys_to_check(item), &assets);
            assets.update();
            let size = size(item);
            (self.progress)(Progress::new(done.fetch_add(size, Relaxed) + size, total));
            (findings, (item.path().clone(), references))
        });
        let (findings, references): (Vec<_>, References) = examined.into_iter().unzip();
        let mut findings = findings.concat();
        // What a converter makes is there only in a build.
        let made: Vec<_> = inventory
            .to_convert
            .iter()
            .map(|source| crate::inventory::converted_path(source.path(), &settings))
            .collect();
        let is_made = |finding: &Finding| {
            made.iter().any(|path| finding.message.contains(&format!("\"{path}\"")))
        };
        findings
            .retain(|finding| !(finding.kind == FindingKind::BrokenReference && is_made(finding)));
        findings.extend(of_inventory(&inventory, &references, &settings));
        findings.extend(duplicates(items, self.threads));
        findings.extend(unused::find(self.project, &inventory, &references, &assets)?);
        findings.extend(budgets(items, &assets));
        Finding::settle(&mut findings, true);
        Ok(findings)
    }
}

impl fmt::Debug for Check<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Check").field(self.project).finish()
    }
}

/// Bytes cannot fail to parse, and may be too many to load.
fn keys_to_check(item: &Item) -> Vec<AnyKey> {
    Vec::from_iter((item.key.kind() != "bytes").then(|| item.key.clone()))
}

/// What a build finds too: files that cannot be listed, idle rules, and references to what does not ship.
pub(crate) fn of_inventory(
    inventory: &Inventory,
    references: &References,
    settings: &Settings,
) -> Vec<Finding> {
    let mut findings: Vec<_> = inventory.errors.iter().map(Finding::unreadable).collect();
    let made =
        |source: &Item| Path::new(&crate::inventory::converted_path(source.path(), settings)).ok();
    let made: Vec<_> = inventory.to_convert.iter().filter_map(made).collect();
    let all = inventory
        .items
        .iter()
        .chain(&inventory.to_convert)
        .map(Item::path)
        .chain(&inventory.withheld)
        .chain(&made);
    // The built-in profiles' rules have no line.
    for rule in settings.rules().filter(|rule| rule.line() > 0) {
        if !all.clone().any(|path| rule.selects(path)) {
            let globs: Vec<_> = rule.files().map(|text| format!("\"{text}\"")).collect();
            let message =
                format!("line {}: the rule for {} matches no file", rule.line(), globs.join(", "));
            findings.push(Finding::warning(Settings::FILE, message, "mend its glob, or remove it"));
        }
    }
    let withheld: HashSet<_> = inventory.withheld.iter().collect();
    for (file, others) in references {
        let unshipped = others.iter().filter(|other| withheld.contains(other));
        let broken = |other| {
            Finding::broken(
                file,
                format!("needs \"{other}\", which does not ship"),
                Some("ship both, or neither"),
            )
        };
        findings.extend(unshipped.map(broken));
    }
    findings
}

fn duplicates(items: &[Item], threads: usize) -> Vec<Finding> {
    let mut by_size = BTreeMap::<_, Vec<_>>::new();
    let mut findings = Vec::new();
    for item in items {
        match item.file.open() {
            Ok(stream) => by_size.entry(stream.size()).or_default().push(item),
            // Loading has found the others.
            Err(error) if keys_to_check(item).is_empty() => {
                findings.push(Finding::unreadable(&error.into()))
            }
            Err(_) => {}
        }
    }
    let alike: Vec<_> = by_size
        .into_iter()
        .filter(|(size, items)| *size > 0 && items.len() > 1)
        .flat_map(|(_, items)| items)
        .collect();
    let mut firsts = HashMap::new();
    for (item, hash) in
        alike.iter().zip(workers::map(threads, &alike, |item| crate::building::hash(&item.file)))
    {
        let first = hash.map(|hash| *firsts.entry(hash).or_insert(item.path()));
        if let Some(first) = first.ok().filter(|first| *first != item.path()) {
            let remedy =
                "keep one: a pack stores it once, but a game that loads both holds it twice";
            findings.push(
                Finding::warning(item.path(), format!("it is a duplicate of \"{first}\""), remedy)
                    .of_kind(FindingKind::Duplicate),
            );
        }
    }
    findings
}

/// A group takes what its assets and all that those hold take in memory.
fn budgets(items: &[Item], assets: &Assets) -> Vec<Finding> {
    let settings = assets.settings();
    let budgets = settings.rules().filter_map(|rule| {
        Some((rule.get("group")?, (rule.get("budget")?.parse::<u64>().ok()?, rule.line())))
    });
    let over = |(group, (budget, line)): (&str, (u64, u32))| {
        let members = items.iter().filter(|item| settings.get(item.path(), "group") == Some(group));
        let (mut waiting, mut seen): (Vec<_>, _) =
            (members.flat_map(keys_to_check).collect(), HashSet::new());
        let mut sizes = Vec::new();
        while let Some(key) = waiting.pop() {
            if seen.insert(key.clone()) {
                let (info, _holder) = load(&key, assets);
                let held = info
                    .dependencies()
                    .into_iter()
                    .filter(|edge| edge.relation() == Relation::Holds);
                waiting.extend(held.map(|edge| edge.key().clone()));
                sizes.push((info.memory_size(), key));
                assets.update();
            }
        }
        // A bitmap is in its texture.
        let is_texture_too = |key: &AnyKey| {
            assets
                .any_key(key.as_str(), Some("texture"))
                .is_some_and(|texture| seen.contains(&texture))
        };
        sizes.retain(|(_, key)| key.kind() != "bitmap" || !is_texture_too(key));
        let total: u64 = sizes.iter().map(|(size, _)| size).sum();
        let (most, largest) =
            sizes.iter().max_by_key(|(size, _)| *size).filter(|_| total > budget)?;
        let message = format!(
            "line {line}: the group \"{group}\" takes {total} bytes in memory, over its budget of {budget}"
        );
        Some(
            Finding::error(
                Settings::FILE,
                message,
                &format!("raise it, or shrink \"{}\", which takes {most}", largest.as_str()),
            )
            .of_kind(FindingKind::OverBudget),
        )
    };
    budgets.collect::<BTreeMap<_, _>>().into_iter().filter_map(over).collect()
}
