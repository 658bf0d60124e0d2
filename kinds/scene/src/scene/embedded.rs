//! The images that a scene's file embeds, such as `model.glb#image0`. Equal ones are one value,
//! whichever files they are in.

use sutler_core::{ContentId, Context, Error, ErrorKind, LoadResult, Result};
use sutler_image::Bitmap;

use super::document::{Document, Image};
use super::roughness;

/// Carries a scene's `Path` flag to its embedded images, whose document needs it to find buffers. A
/// texture does not pass `Path` itself on to its bitmap.
pub(super) const FOLDERS_FLAG: &str = "ScenePath";

/// Hashes a document's embedded images, and has it keep no bytes that another has already.
#[cfg(feature = "import")]
pub(super) fn deduplicate(mut document: Document, context: &mut Context<'_>) -> Document {
    for (index, image) in document.images.iter_mut().enumerate() {
        if let Image::Embedded(bytes) = image {
            let content = ContentId::new(blake3::hash(bytes).as_bytes());
            *bytes = context.deduplicate_bytes(&content, std::mem::take(bytes));
            document.image_contents.insert(index, content);
        }
    }
    document
}

/// See [`Registry::embedded`](sutler_core::Registry::embedded).
pub(super) fn identify(context: &mut Context<'_>) -> Result<Option<ContentId>> {
    let (file, part) = context.split('#');
    // The loader reports any failure.
    let path = context.locate(file).ok().filter(|path| crate::formats::feature_of(path).is_some());
    let Some((path, part)) = path.zip(part) else { return Ok(None) };
    let Ok(document) = context.consume(Document::key(&path, context.flag(FOLDERS_FLAG))) else {
        return Ok(None);
    };
    Ok(match part.to_ascii_lowercase().strip_prefix(roughness::PART) {
        Some(number) => roughness::content(&document, number),
        None => index_of(part).and_then(|index| document.image_contents.get(&index).cloned()),
    })
}

pub(super) fn load(context: &mut Context<'_>) -> LoadResult<Bitmap> {
    let (file, part) = context.split('#');
    let path = context.locate(file)?;
    let Some(part) = part else {
        let error = Error::new(ErrorKind::WrongKind, "it is a scene").in_file(path);
        return Err(error.with_remedy("an image in it is a part, such as #image0").into());
    };
    let document = context.consume(Document::key(&path, context.flag(FOLDERS_FLAG)))?;
    if let Some(number) = part.to_ascii_lowercase().strip_prefix(roughness::PART) {
        return Ok(roughness::load(context, &document, number)?);
    }
    let bitmap = match index_of(part).and_then(|index| document.images.get(index)) {
        // Only its name could say that an image is a TGA, so one of no other format is tried as that.
        Some(Image::Embedded(bytes)) => Bitmap::decode_in(context, bytes, "embedded.tga"),
        _ => Err(Error::new(ErrorKind::BadDescriptor, format!("it embeds no image \"{part}\""))),
    };
    Ok(bitmap.map_err(|error| error.in_file(path))?)
}

fn index_of(part: &str) -> Option<usize> {
    part.to_ascii_lowercase().strip_prefix("image")?.parse().ok()
}
