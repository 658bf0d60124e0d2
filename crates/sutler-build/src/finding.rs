//! What a check or a build has to say about a file.

use std::cmp::Reverse;
use std::fmt;

use serde::{Deserialize, Serialize};
use sutler::{Error, Settings};

use crate::allow;

/// How much a [`Finding`] matters. The greater matters more.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Severity {
    /// It does not fail the check or the build.
    Warning,
    /// It does.
    Error,
}

/// What a [`Finding`] is about, for code that filters them and for the `allow` setting.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum FindingKind {
    /// The file cannot be listed, read or loaded.
    Unreadable,
    /// It refers to a file that cannot be found.
    BrokenReference,
    /// It refers to a file in other letter case.
    LetterCase,
    /// Another file has the same bytes.
    Duplicate,
    /// No code or used asset refers to it.
    Unused,
    /// A group takes more memory than its budget.
    OverBudget,
    /// Anything else. A later version may give it a kind of its own.
    Other,
    /// It refers to a file that is not there, and another of the same name is used.
    GuessedReference,
    /// It breaks the rules of its format, and loads all the same.
    Malformed,
    /// It has a format or uses a feature that Sutler lacks.
    Unsupported,
    /// An image is stored losslessly, as no block format can hold it.
    LeftLossless,
    /// An image does not fit the atlas that its rule names.
    LeftOutOfAtlas,
    /// It holds a private key or credentials, and is left out.
    Secret,
    /// It is a link to something outside the project's folder, which ships.
    OutsideLink,
    /// A rule or a glob selects no file.
    IdleRule,
    /// Some system cannot hold a file of this name.
    UnportableName,
}

impl FindingKind {
    pub(crate) const ALL: [Self; 16] = [
        Self::Unreadable,
        Self::BrokenReference,
        Self::GuessedReference,
        Self::LetterCase,
        Self::Duplicate,
        Self::Unused,
        Self::OverBudget,
        Self::Malformed,
        Self::Unsupported,
        Self::LeftLossless,
        Self::LeftOutOfAtlas,
        Self::Secret,
        Self::OutsideLink,
        Self::IdleRule,
        Self::UnportableName,
        Self::Other,
    ];

    /// As JSON and `sutler.toml` spell it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Unreadable => "unreadable",
            Self::BrokenReference => "broken_reference",
            Self::GuessedReference => "guessed_reference",
            Self::LetterCase => "letter_case",
            Self::Duplicate => "duplicate",
            Self::Unused => "unused",
            Self::OverBudget => "over_budget",
            Self::Malformed => "malformed",
            Self::Unsupported => "unsupported",
            Self::LeftLossless => "left_lossless",
            Self::LeftOutOfAtlas => "left_out_of_atlas",
            Self::Secret => "secret",
            Self::OutsideLink => "outside_link",
            Self::IdleRule => "idle_rule",
            Self::UnportableName => "unportable_name",
            Self::Other => "other",
        }
    }
}

/// Something amiss with one file. It serialises as `sutler check --json` prints it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Finding {
    /// The file, from the project's folder.
    pub path: String,
    /// How much it matters.
    pub severity: Severity,
    /// What it is about.
    pub kind: FindingKind,
    /// What is amiss.
    pub message: String,
    /// What to do about it.
    pub remedy: String,
    /// For [duplicates](FindingKind::Duplicate), the size of all the files but one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub wasted_bytes: Option<u64>,
}

impl Finding {
    pub(crate) fn warning(
        path: impl fmt::Display,
        message: impl fmt::Display,
        remedy: &str,
    ) -> Self {
        let (path, message, remedy) = (path.to_string(), message.to_string(), remedy.to_owned());
        let (severity, kind) = (Severity::Warning, FindingKind::Other);
        Self { severity, path, message, remedy, kind, wasted_bytes: None }
    }

    pub(crate) fn error(path: impl fmt::Display, message: impl fmt::Display, remedy: &str) -> Self {
        Self { severity: Severity::Error, ..Self::warning(path, message, remedy) }
    }

    pub(crate) fn broken(
        path: impl fmt::Display,
        message: impl fmt::Display,
        remedy: Option<&str>,
    ) -> Self {
        Self {
            kind: FindingKind::BrokenReference,
            ..Self::warning(path, message, remedy.unwrap_or("add that file, or mend the reference"))
        }
    }

    pub(crate) fn is_error(&self) -> bool {
        self.severity == Severity::Error
    }

    pub(crate) fn of_kind(self, kind: FindingKind) -> Self {
        Self { kind, ..self }
    }

    /// A file that cannot be listed or read.
    pub(crate) fn unreadable(error: &Error) -> Self {
        let remedy = error.remedy().unwrap_or("mend it, or give it a rule with ship = false");
        Self::error(error.file().unwrap_or("."), error.message(), remedy)
            .of_kind(FindingKind::Unreadable)
    }

    /// The findings that no rule allows and all of the `failures`, errors first and then what
    /// wastes most. With `is_strict`, what does not load and what cannot be found are errors.
    pub(crate) fn finalize(
        mut findings: Vec<Self>,
        failures: Vec<Self>,
        settings: &Settings,
        is_strict: bool,
    ) -> Vec<Self> {
        findings.retain(|finding| !allow::is_allowed(finding, settings));
        for finding in findings.iter_mut().filter(|_| is_strict) {
            if matches!(finding.kind, FindingKind::BrokenReference | FindingKind::Unreadable) {
                finding.severity = Severity::Error;
            }
        }
        findings.extend(failures);
        findings.sort_by_cached_key(|it| {
            (Reverse((it.severity, it.wasted_bytes)), it.path.clone(), it.message.clone())
        });
        findings.dedup();
        findings
    }
}

impl fmt::Display for Severity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(if *self == Self::Error { "error" } else { "warning" })
    }
}

impl fmt::Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "\"{}\": {}\n  {}", self.path, self.message, self.remedy)
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_kind_is_spelt_alike_in_json_and_in_rules() {
        for kind in super::FindingKind::ALL {
            assert_eq!(serde_json::json!(kind), kind.name());
        }
    }
}
