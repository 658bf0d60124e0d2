//! What an image format is, and how a file finds its decoder among those that are registered.

use sutler_core::{Buffer, Error, Pool, Registry, Result};

use super::ImageNotes;
use crate::Bitmap;

/// Files that are often found where an image was expected.
const UNSUPPORTED: [(&[u8], &str); 6] = [
    (b"GIF8", "a GIF image"),
    (b"\xabKTX 11", "a KTX 1 texture"),
    (b"8BPS", "a Photoshop document"),
    (b"II*\0", "a TIFF image"),
    (b"MM\0*", "a TIFF image"),
    (b"qoif", "a QOI image"),
];

/// An image file format. Once registered, it serves bitmaps, textures and sprites, whether they are
/// files or are embedded in one, as in a GLB.
#[derive(Clone, Copy, Debug)]
pub struct ImageFormat {
    name: &'static str,
    extensions: &'static [&'static str],
    detect: fn(&[u8], &str) -> bool,
    decode: fn(&Buffer, &Pool, &mut ImageNotes) -> Result<Bitmap>,
}

impl ImageFormat {
    /// Describes a format.
    ///
    /// - `name` is for messages, and `extensions` tell globs and builds which files are images.
    /// - `detect` is given a file's content, first with an empty name and then, if no format has
    ///   claimed it, with its own. An embedded image has no name, so only a signature finds it.
    /// - `decode` makes the bitmap. Allocate from the pool, which enforces the size limit.
    pub const fn new(
        name: &'static str,
        extensions: &'static [&'static str],
        detect: fn(&[u8], &str) -> bool,
        decode: fn(&Buffer, &Pool, &mut ImageNotes) -> Result<Bitmap>,
    ) -> Self {
        Self { name, extensions, detect, decode }
    }

    /// Whether it claims a file by its content.
    #[cfg(any(feature = "dds", feature = "ktx2"))]
    pub(super) fn detects(&self, file: &[u8]) -> bool {
        (self.detect)(file, "")
    }

    /// Adds it to a registry, as `Builder::image_format` does. It is asked before earlier formats.
    pub fn register(self, registry: &mut Registry) {
        #[cfg(feature = "texture")]
        registry
            .file_extensions::<crate::Sprite>(self.extensions)
            .file_extensions::<crate::Texture>(self.extensions);
        registry.file_extensions::<Bitmap>(self.extensions).provide(self);
    }
}

/// The name of a file's format, if its content shows that and a game's own format does not claim it.
pub(crate) fn built_in_name(formats: &[ImageFormat], file: &[u8]) -> Option<&'static str> {
    let index = formats.iter().rposition(|format| (format.detect)(file, ""))?;
    super::BUILT_IN.get(index).map(|format| format.name)
}

/// Decodes a file with the last of `formats` that detects it. Its content counts before its name.
pub(crate) fn decode(
    formats: &[ImageFormat],
    file: &Buffer,
    name: &str,
    pool: &Pool,
    mut notes: ImageNotes,
) -> Result<(Bitmap, ImageNotes)> {
    sutler_core::lfs::refuse_pointer(file)?;
    if file.is_empty() {
        return Err(Error::invalid("the image file is empty"));
    }
    let find = |name| formats.iter().rfind(|format| (format.detect)(file, name));
    let format = match (find(""), UNSUPPORTED.iter().find(|(magic, _)| file.starts_with(magic))) {
        (Some(format), _) => format,
        (None, Some((_, what))) => {
            let cause = format!("the file is {what}, which cannot be loaded as a bitmap");
            return Err(Error::unsupported(cause));
        }
        (None, None) => find(name).ok_or_else(|| {
            let names: Vec<_> = formats.iter().map(|format| format.name).collect();
            Error::invalid(format!("not an image in a known format ({})", names.join(", ")))
        })?,
    };
    Ok(((format.decode)(file, pool, &mut notes)?, notes))
}
