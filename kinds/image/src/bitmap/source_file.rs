//! The file that a bitmap's pixels are from, which a build may ship in their place.
#![cfg_attr(
    not(all(feature = "basis", feature = "cook")),
    expect(dead_code, reason = "only a build that reads every sort ships each")
)]

use sutler_core::vfs::Path;
use sutler_core::{Buffer, Context};

use crate::formats::detect;
use crate::{Bitmap, ColorSpace, Sampling};

#[derive(Clone)]
pub(crate) enum SourceFile {
    /// Basis Universal, which each device transcodes for itself.
    Basis(Buffer),
    /// One that a game can decode, to the same pixels and this colour space.
    Decoded(Origin, Option<ColorSpace>),
}

#[derive(Clone)]
pub(crate) enum Origin {
    Whole(Path),
    /// Within another, such as a model.
    Embedded(Buffer),
}

impl Bitmap {
    /// In a build, remembers the file that it has just been decoded from. That is the load's own file
    /// if `is_whole`.
    ///
    /// Only the usual formats of shipped games count, so that a game needs no decoder of any other. An
    /// embedded file must be of a lossy one, as only then can its kind tell how large cooking makes it.
    pub(super) fn with_source(
        mut self,
        file: &Buffer,
        is_whole: bool,
        context: &Context<'_>,
    ) -> Self {
        if context.is_for_build() {
            let origin = match detect::built_in_name(context.provided(), file) {
                Some("PNG" | "JPEG" | "WebP") if is_whole => {
                    context.source().cloned().map(Origin::Whole)
                }
                Some("JPEG" | "WebP") => Some(Origin::Embedded(file.clone())),
                _ => None,
            };
            if let Some(origin) = origin {
                self.source_file = Some(SourceFile::Decoded(origin, self.color_space()).into());
            }
        }
        self
    }

    /// Whether a game that decodes this file gets all of this bitmap.
    pub(crate) fn is_same_as(&self, file: &Path) -> bool {
        matches!(self.unchanged_origin(), Some(Origin::Whole(own)) if own == file)
    }

    /// The embedded file from which a game gets all of this bitmap.
    pub(crate) fn embedded_file(&self) -> Option<&Buffer> {
        match self.unchanged_origin()? {
            Origin::Embedded(file) => Some(file),
            Origin::Whole(_) => None,
        }
    }

    pub(crate) fn basis_file(&self) -> Option<&Buffer> {
        match self.source_file.as_deref()? {
            SourceFile::Basis(file) => Some(file),
            SourceFile::Decoded(..) => None,
        }
    }

    /// None if a step or a wrap has changed it.
    fn unchanged_origin(&self) -> Option<&Origin> {
        let SourceFile::Decoded(origin, color_space) = self.source_file.as_deref()? else {
            return None;
        };
        let is_unchanged = self.levels() == 1
            && self.color_space() == *color_space
            && self.sampling() == Sampling::Direct;
        is_unchanged.then_some(origin)
    }
}
