//! What a check and a build both find from which files there are: secrets, links, rules that
//! select nothing, formats that nothing reads, and references to what does not ship.

use std::collections::{BTreeMap, HashSet};

use sutler::settings::Rule;
use sutler::vfs::Path;
use sutler::vfs::packing::ExclusionReason;
use sutler::{Assets, Settings};

use super::{References, foreign};
use crate::inventory::{Exclusion, Inventory, Item};
use crate::{Finding, FindingKind, allow, parallel};

const SAMPLE_STEP: usize = 32;

pub(crate) fn find(
    inventory: &Inventory,
    references: &References,
    assets: &Assets,
    threads: usize,
) -> Vec<Finding> {
    let of_rules = || idle_rules(inventory, &assets.settings());
    let of_files = || of_files(inventory, references, assets);
    let (mut findings, others) = parallel::join(threads, of_rules, of_files);
    findings.extend(others);
    findings
}

fn of_files(inventory: &Inventory, references: &References, assets: &Assets) -> Vec<Finding> {
    let mut findings = foreign::find(inventory, assets);
    for (path, reason) in inventory.left_out.iter().filter(|(_, reason)| reason.is_secret()) {
        let remedy = match reason {
            Exclusion::Filtered(ExclusionReason::OwnSecret) => "move it out of the assets",
            _ => "move it out of the assets, or name it in a rule with ship = false or ship = true",
        };
        let finding = Finding::warning(path, format!("it is left out: {reason}"), remedy);
        findings.push(finding.of_kind(FindingKind::Secret));
    }
    for (link, target) in &inventory.outward_links {
        let message = format!("it is a link to \"{}\", outside the project", target.display());
        let remedy =
            "that ships; if it should, give the link a rule with allow = [\"outside_link\"]";
        findings.push(Finding::warning(link, message, remedy).of_kind(FindingKind::OutsideLink));
    }
    for item in &inventory.items {
        if let Err(fault) = item.path().check_portable() {
            let remedy = "rename it, or give it a rule with ship = false";
            let finding = Finding::warning(item.path(), fault.message(), remedy);
            findings.push(finding.of_kind(FindingKind::UnportableName));
        }
    }
    let unshipped: HashSet<_> = inventory.unshipped.iter().collect();
    for (file, others) in references {
        for other in others.iter().filter(|other| unshipped.contains(other)) {
            let why = inventory.left_out.get(other).map(|reason| format!(": {reason}"));
            let message =
                format!("needs \"{other}\", which does not ship{}", why.unwrap_or_default());
            findings.push(Finding::broken(file, message, Some("ship both, or neither")));
        }
    }
    findings
}

fn idle_rules(inventory: &Inventory, settings: &Settings) -> Vec<Finding> {
    let made = inventory.converted_paths(settings);
    let own = Path::new(Settings::FILE).unwrap_or_default();
    let items = inventory.items.iter().chain(&inventory.to_convert).map(Item::path);
    // The built-in profiles' rules have no line.
    let mut idle = BTreeMap::from_iter(settings.rules().enumerate());
    idle.retain(|_, rule| rule.line() > 0 && !allow::rule_allows(rule, FindingKind::IdleRule));
    let others = inventory.unshipped.iter().chain(&made).chain([&own]);
    // Neighbours mostly have the same rules, so a sample finds most of them.
    for path in others.chain(items.clone().step_by(SAMPLE_STEP)).chain(items) {
        if idle.is_empty() {
            break;
        }
        for (index, _) in settings.rules_for(path) {
            idle.remove(&index);
        }
    }
    let warning = |rule: &Rule| {
        let globs: Vec<_> = rule.files().map(|text| format!("\"{text}\"")).collect();
        let message =
            format!("line {}: the rule for {} matches no file", rule.line(), globs.join(", "));
        Finding::warning(Settings::FILE, message, "mend its glob, or remove it")
            .of_kind(FindingKind::IdleRule)
    };
    idle.into_values().map(warning).collect()
}
