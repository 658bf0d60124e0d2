//! What a decoder has to say of a file besides its pixels.
//!
//! Notes travel in the bitmap until its load ends, so every loader that calls [`Bitmap::decode`]
//! reports them, also for an image that is embedded in another file.

use sutler_core::{Context, Error, LoadResult, Next};

use super::fault::{invalid, unsupported};
use crate::Bitmap;

#[derive(Clone, Default)]
pub(crate) struct Notes {
    warnings: Vec<Error>,
    keeps_source: bool,
}

impl Notes {
    pub(crate) fn is_empty(&self) -> bool {
        self.warnings.is_empty() && !self.keeps_source
    }

    /// The file has content that the bitmap does not hold.
    pub(crate) fn keep_source(&mut self) {
        self.keeps_source = true;
    }

    /// The file is at fault, and the decoder has made up for it.
    pub(crate) fn fault(&mut self, message: impl Into<String>) {
        self.warnings.push(invalid(message).with_remedy("save it again with a current tool"));
    }

    /// The file has something that changes how it should look, and that is not applied.
    pub(crate) fn ignore(&mut self, what: &str, remedy: &str) {
        self.keep_source();
        let warning = unsupported(format!("has {what}, which is ignored"));
        self.warnings.push(warning.with_remedy(remedy));
    }
}

/// Stands in front of every bitmap loader.
pub(crate) fn report_notes(
    context: &mut Context<'_>,
    next: Next<'_, Bitmap>,
) -> LoadResult<Bitmap> {
    let mut bitmap = next.load(context)?;
    if let Some(notes) = bitmap.notes.take() {
        if notes.keeps_source {
            context.keep_source();
        }
        for warning in notes.warnings {
            context.warn(warning);
        }
    }
    Ok(bitmap)
}
