//! Finds the groups that take more memory than their budgets.
//!
//! A group takes what its assets, and all that those hold, take in memory.

use std::collections::{BTreeMap, HashMap, HashSet};

use sutler::cook::Cooker;
use sutler::settings::{BuildSettings, FileSettings};
use sutler::{AnyKey, Assets, ContentId, Relation, Settings};

use crate::inventory::Item;
use crate::scan::Part;
use crate::{Finding, FindingKind, allow};

/// `assets` loads what ships, and `sources` the files as they are.
pub(super) fn find(items: &[Item], assets: &Assets, sources: &Assets) -> Vec<Finding> {
    let settings = assets.settings();
    let budgets = settings.rules().filter_map(|rule| {
        Some((rule.value(FileSettings::GROUP)?, (rule.value(BuildSettings::BUDGET)?, rule)))
    });
    let budgets: BTreeMap<_, _> = budgets.collect();
    if budgets.is_empty() {
        return Vec::new();
    }
    let mut members = HashMap::<_, Vec<_>>::new();
    for item in items {
        if let Some(group) = settings.value(item.path(), FileSettings::GROUP) {
            members.entry(group).or_default().extend(item.key.clone());
        }
    }
    let mut sizes = Sizes { assets, sources, known: HashMap::new(), failures: Vec::new() };
    let mut findings = Vec::new();
    for (group, (budget, rule)) in budgets {
        if allow::rule_allows(rule, FindingKind::OverBudget) {
            continue;
        }
        let held = sizes.with_all_held(members.remove(&group).unwrap_or_default());
        let total: u64 = held.iter().map(|(size, _)| size).sum();
        let largest = held.iter().max_by_key(|(size, _)| *size);
        if let Some((max, largest)) = largest.filter(|_| total > budget) {
            let message = format!(
                "line {}: the group \"{group}\" takes {total} bytes in memory, over its budget of {budget}",
                rule.line()
            );
            let remedy = format!("raise it, or shrink \"{}\", which takes {max}", largest.as_str());
            let finding = Finding::error(Settings::FILE, message, &remedy);
            findings.push(finding.of_kind(FindingKind::OverBudget));
        }
    }
    findings.extend(sizes.failures);
    findings
}

/// Loads each asset once, however many groups hold it.
struct Sizes<'a> {
    assets: &'a Assets,
    sources: &'a Assets,
    /// Of the assets that load from their sources and cannot be cooked.
    failures: Vec<Finding>,
    known: HashMap<AnyKey, Measured>,
}

struct Measured {
    /// Without what is deduplicated.
    bytes: u64,
    deduplicated: Vec<(ContentId, u64)>,
    held: Vec<AnyKey>,
}

impl Sizes<'_> {
    fn with_all_held(&mut self, mut waiting: Vec<AnyKey>) -> Vec<(u64, AnyKey)> {
        let (assets, mut seen, mut sizes) = (self.assets, HashSet::new(), Vec::new());
        while let Some(key) = waiting.pop() {
            if seen.insert(key.clone()) {
                if !self.known.contains_key(&key) {
                    self.measure(&key);
                }
                let Measured { bytes, held, .. } = &self.known[&key];
                waiting.extend(held.iter().cloned());
                sizes.push((*bytes, key));
            }
        }
        // An asset's memory is counted once if its usual kind, which shares that, is loaded too.
        sizes.retain(|(_, key)| {
            let usual = Cooker::new(assets).hints(key.kind()).usual_kind;
            usual
                .and_then(|kind| assets.any_key(key.as_str(), Some(kind)))
                .is_none_or(|it| !seen.contains(&it))
        });
        let mut counted = HashSet::new();
        for (size, key) in &mut sizes {
            let new = self.known[key].deduplicated.iter().filter(|(id, _)| counted.insert(id));
            *size += new.map(|(_, bytes)| bytes).sum::<u64>();
        }
        sizes
    }

    fn measure(&mut self, key: &AnyKey) {
        let asset = Part::load(key, self.assets);
        let held = asset.dependencies(Relation::Holds).collect();
        let deduplicated = asset.info.deduplicated_memory();
        let bytes = asset.info.memory_size() - deduplicated.iter().map(|it| it.1).sum::<u64>();
        self.known.insert(key.clone(), Measured { bytes, deduplicated, held });
        if let Some(error) = asset.info.error()
            && Part::load(key, self.sources).info.error().is_none()
        {
            let message =
                format!("its size is not known, as it is not cooked: {}", error.message());
            let remedy = error.remedy().unwrap_or("mend it, or its rule");
            let finding = Finding::error(key.as_str(), message, remedy);
            self.failures.push(finding.of_kind(FindingKind::Unreadable));
        }
        self.assets.update();
    }
}
