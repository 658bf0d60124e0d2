//! What a check or a build has to say about a file.

use std::fmt;

use serde::{Deserialize, Serialize};
use sutler::Error;

/// How much a [`Finding`] matters.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Severity {
    /// It fails the check or the build.
    Error,
    /// It does not.
    Warning,
}

/// Something amiss with one file.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Finding {
    /// How much it matters.
    pub severity: Severity,
    /// The file, from the project's folder.
    pub path: String,
    /// What is amiss.
    pub message: String,
    /// What to do about it.
    pub remedy: String,
    /// Whether it is a reference that cannot be found.
    pub is_broken_reference: bool,
}

impl Finding {
    pub(crate) fn warning(
        path: impl fmt::Display,
        message: impl fmt::Display,
        remedy: &str,
    ) -> Self {
        let (path, message, remedy) = (path.to_string(), message.to_string(), remedy.to_owned());
        Self { severity: Severity::Warning, path, message, remedy, is_broken_reference: false }
    }

    pub(crate) fn error(path: impl fmt::Display, message: impl fmt::Display, remedy: &str) -> Self {
        Self { severity: Severity::Error, ..Self::warning(path, message, remedy) }
    }

    pub(crate) fn broken(
        path: impl fmt::Display,
        message: impl fmt::Display,
        hint: Option<&str>,
    ) -> Self {
        Self {
            is_broken_reference: true,
            ..Self::warning(path, message, hint.unwrap_or("add that file, or mend the reference"))
        }
    }

    /// A file that cannot be listed or read.
    pub(crate) fn unreadable(error: &Error) -> Self {
        let remedy = error.hint().unwrap_or("mend it, or give it a rule with ship = false");
        Self::error(error.file().unwrap_or("."), error.cause(), remedy)
    }

    /// Sorts findings, errors first, and makes errors of the broken references if asked.
    pub(crate) fn settle(findings: &mut Vec<Self>, fails_on_broken_references: bool) {
        let raised = findings
            .iter_mut()
            .filter(|finding| finding.is_broken_reference && fails_on_broken_references);
        raised.for_each(|finding| finding.severity = Severity::Error);
        findings.sort();
        findings.dedup();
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
