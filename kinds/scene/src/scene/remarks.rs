//! What a reader has to say about a scene's file, besides the scene.

use sutler_core::{Context, Error, ErrorKind};

/// A file can have a fault on every line, and a few say enough.
const MAX_WARNINGS: usize = 32;

#[derive(Default)]
pub(super) struct Remarks {
    warnings: Vec<Error>,
    has_left_out: bool,
}

impl Remarks {
    /// The file holds something that the scene does not, so a build must ship it. A reader calls
    /// this for all that it does not know to be read, or to say nothing.
    pub(super) fn leave_out(&mut self) {
        self.has_left_out = true;
    }

    /// The file is at fault, and the reader has made up for it. The message follows its name.
    pub(super) fn repair(&mut self, message: impl std::fmt::Display) {
        let remedy = "check that it looks right, or export it again";
        self.warn(Error::new(ErrorKind::Invalid, message).with_remedy(remedy));
    }

    /// The file uses something that changes how it should look, and is not read.
    pub(super) fn ignore(&mut self, feature: impl std::fmt::Display) {
        let warning =
            Error::new(ErrorKind::Unsupported, format!("uses {feature}, which is ignored"));
        self.warn(warning.with_remedy("check that it looks right, or export it without that"));
    }

    fn warn(&mut self, warning: Error) {
        self.leave_out();
        let is_new = self.warnings.iter().all(|earlier| earlier.message() != warning.message());
        if is_new && self.warnings.len() < MAX_WARNINGS {
            self.warnings.push(warning);
        }
    }

    pub(super) fn report(self, context: &mut Context<'_>) {
        if self.has_left_out {
            context.keep_source();
        }
        for warning in self.warnings {
            context.warn(warning);
        }
    }
}
