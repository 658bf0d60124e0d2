//! What a decoder has to say of a file besides its pixels.

use sutler_core::{Context, Error, LoadResult, Next};

use crate::Bitmap;

/// What an [image format](crate::ImageFormat)'s decoder reports to the load, beside the bitmap.
#[derive(Clone, Debug, Default)]
pub struct ImageNotes {
    warnings: Vec<Error>,
    keeps_source: bool,
    /// Given to the decoder: the families that it may transcode to.
    #[cfg(feature = "basis")]
    pub(super) families: Option<Vec<crate::settings::GpuFamily>>,
}

impl ImageNotes {
    /// Those that a decoder starts with in a load.
    #[cfg_attr(not(feature = "basis"), expect(unused_variables))]
    pub(crate) fn for_load(file: &[u8], context: &mut Context<'_>) -> Self {
        Self {
            warnings: Vec::new(),
            keeps_source: false,
            #[cfg(feature = "basis")]
            families: super::families_for(file, context),
        }
    }

    /// The file has content that the bitmap does not hold, so a build must ship it too.
    pub fn keep_source(&mut self) {
        self.keeps_source = true;
    }

    /// Warns that the file is at fault, and that the decoder has made up for it.
    pub fn warn_of_fault(&mut self, message: impl Into<String>) {
        let warning = Error::invalid(message.into());
        self.warnings.push(warning.with_remedy("save it again with a current tool"));
    }

    /// Warns that the file has something that changes how it should look, and that is not applied.
    pub fn warn_of_ignored(&mut self, what: &str, remedy: &str) {
        self.keep_source();
        let warning = Error::unsupported(format!("has {what}, which is ignored"));
        self.warnings.push(warning.with_remedy(remedy));
    }

    /// Warns that the file's colours are in a space that is not converted to sRGB.
    pub fn warn_of_color_profile(&mut self) {
        self.warn_of_ignored(
            "a colour profile or gamma other than sRGB",
            "convert it to sRGB or, if it is data, save it with no profile",
        );
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.warnings.is_empty() && !self.keeps_source
    }

    pub(crate) fn report(self, context: &mut Context<'_>) {
        if self.keeps_source {
            context.keep_source();
        }
        for warning in self.warnings {
            context.warn(warning);
        }
    }
}

/// Wraps every bitmap loader, to report the notes that [`Bitmap::decode`] left in its result.
pub(crate) fn report_notes(
    context: &mut Context<'_>,
    next: Next<'_, Bitmap>,
) -> LoadResult<Bitmap> {
    let mut bitmap = next.load(context)?;
    if let Some(notes) = bitmap.notes.take() {
        notes.report(context);
    }
    Ok(bitmap)
}
