//! The file that a bitmap's pixels are from, which a build may ship in their place.
#![cfg_attr(not(feature = "cook"), expect(dead_code, reason = "only a build keeps one"))]

use sutler_core::Buffer;

use crate::{Bitmap, ColorSpace, Sampling};

#[derive(Clone)]
pub(crate) enum SourceFile {
    /// Basis Universal, which each device transcodes for itself.
    Basis(Buffer),
    /// One of a built-in format, from which a game would get the same. Its bytes are kept only if it
    /// is embedded, since a build can ship any other by its name.
    Decoded { embedded: Option<Buffer>, color_space: Option<ColorSpace> },
}

impl Bitmap {
    /// Whether a game that decodes its file gets all of this, so no step or wrap has changed it.
    pub(crate) fn is_as_decoded(&self) -> bool {
        let Some(SourceFile::Decoded { color_space, .. }) = self.source_file.as_deref() else {
            return false;
        };
        self.levels() == 1
            && self.metadata.color_space == *color_space
            && self.metadata.sampling == Sampling::Direct
    }

    /// Its file, if that is within another, such as a model, and it is [as decoded](Self::is_as_decoded).
    pub(crate) fn embedded_file(&self) -> Option<&Buffer> {
        match self.source_file.as_deref()? {
            SourceFile::Decoded { embedded, .. } if self.is_as_decoded() => embedded.as_ref(),
            _ => None,
        }
    }

    pub(crate) fn basis_file(&self) -> Option<&Buffer> {
        match self.source_file.as_deref()? {
            SourceFile::Basis(file) => Some(file),
            SourceFile::Decoded { .. } => None,
        }
    }
}
