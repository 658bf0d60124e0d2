//! The `allow` setting: the sorts of finding that a project has chosen to live with.

use sutler::settings::{BuildSettings, Rule, SettingKey};
use sutler::vfs::Path;
use sutler::{Error, ErrorKind, Result, Settings};

use crate::{Finding, FindingKind};

const KEY: &str = BuildSettings::ALLOW.name();

/// The names in one of the setting's values, in their normal spelling.
fn names(value: &str) -> impl Iterator<Item = String> {
    let names = value.split(['\n', ',']).map(str::trim).filter(|name| !name.is_empty());
    names.map(SettingKey::normalize)
}

pub(crate) fn rule_allows(rule: &Rule, kind: FindingKind) -> bool {
    rule.get(KEY).is_some_and(|value| lists(value, kind))
}

fn lists(value: &str, kind: FindingKind) -> bool {
    names(value).any(|name| name == kind.name())
}

/// Refuses a name that is no sort of finding.
pub(crate) fn check(settings: &Settings) -> Result<()> {
    let of_rules = settings.rules().map(|rule| (format!("line {}: ", rule.line()), rule.get(KEY)));
    let known = FindingKind::ALL.map(FindingKind::name);
    for (line, value) in of_rules.chain([(String::new(), settings.project(KEY))]) {
        if let Some(name) = names(value.unwrap_or_default()).find(|it| !known.contains(&&**it)) {
            let cause = format!("{line}{KEY} names \"{name}\", which is no sort of finding");
            return Err(Error::new(ErrorKind::Invalid, cause)
                .in_file(Settings::FILE)
                .with_remedy(format!("they are {}", known.join(", "))));
        }
    }
    Ok(())
}

/// Whether the project, or any rule that selects the finding's file, allows its sort.
pub(crate) fn is_allowed(finding: &Finding, settings: &Settings) -> bool {
    allows(&Path::new(&finding.path).unwrap_or_default(), finding.kind, settings)
}

pub(crate) fn allows(file: &Path, kind: FindingKind, settings: &Settings) -> bool {
    settings.union(file, KEY).into_iter().any(|value| lists(value, kind))
}
