//! The warnings about a scene's file, and whether a build must ship that file.

use sutler_core::{Context, Error};

/// A file can have a defect on every line, and a few warnings say enough.
const MAX_WARNINGS: usize = 32;

#[derive(Default)]
pub(crate) struct Report {
    warnings: Vec<Error>,
    keeps_source: bool,
}

impl Report {
    /// The file holds something that the scene does not, so a build must ship it. A format calls
    /// this for anything that it does not read, unless it knows that to be redundant.
    pub(crate) fn keep_source(&mut self) {
        self.keeps_source = true;
    }

    /// The file has a defect that was repaired. The message follows the file's name.
    pub(crate) fn repair(&mut self, message: impl std::fmt::Display) {
        let remedy = "check that it looks right, or export it again";
        self.warn(Error::invalid(message).with_remedy(remedy));
    }

    /// The file uses something that changes how it should look, and is not read.
    pub(crate) fn ignore(&mut self, feature: impl std::fmt::Display) {
        let cause = format!("uses {feature}, which is ignored");
        let warning = Error::unsupported(cause);
        self.warn(warning.with_remedy("check that it looks right, or export it without that"));
    }

    fn warn(&mut self, warning: Error) {
        self.keep_source();
        let is_new = self.warnings.iter().all(|earlier| earlier.message() != warning.message());
        if is_new && self.warnings.len() < MAX_WARNINGS {
            self.warnings.push(warning);
        }
    }

    pub(crate) fn submit(self, context: &mut Context<'_>) {
        if self.keeps_source {
            context.keep_source();
        }
        for warning in self.warnings {
            context.warn(warning);
        }
    }
}
