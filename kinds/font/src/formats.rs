//! Parses a font's descriptor, and has the file's format load it.

#[cfg(feature = "bmfont")]
mod bmfont;
#[cfg(feature = "truetype")]
pub(crate) mod truetype;

use sutler_core::{Context, Error, ErrorKind, Result};

use crate::Font;

/// The name of the embedded font.
pub(crate) const DEFAULT_FONT: &str = "default";

pub(crate) fn load(context: &mut Context<'_>) -> Result<Font> {
    let (name, size) = match context.split('@') {
        // A missing `icon@2x.ttf` is a missing file, and not a bad size.
        (name, Some(size)) if number(size).is_none() && !names_a_font(context, name) => {
            (context.body(), None)
        }
        split => split,
    };
    let (file, index) = without_index(context, name);
    let Some(file) = locate_truetype(context, file)? else {
        if size.is_some() || index.is_some() || asks_for_msdf(context) == Some(true) {
            return Err(bad_descriptor(
                "only a TrueType or OpenType font takes a size, a face or Msdf",
            ));
        }
        #[cfg(feature = "bmfont")]
        return bmfont::load(context);
        #[cfg(not(feature = "bmfont"))]
        return Err(Error::unsupported("a BMFont needs sutler's `bmfont` feature"));
    };
    #[cfg(feature = "truetype")]
    return truetype::load(context, file, index.unwrap_or(0), size);
    #[cfg(not(feature = "truetype"))]
    Err(Error::unsupported(format!("{file} needs sutler's `truetype` feature")))
}

/// The path of a TrueType or OpenType file, or `None` if the file is anything else.
fn locate_truetype(context: &mut Context<'_>, file: &str) -> Result<Option<String>> {
    if is_default(context, file) {
        return Ok(Some(DEFAULT_FONT.into()));
    }
    let path = context.locate(file)?;
    let extension = path.extension().unwrap_or_default().to_ascii_lowercase();
    // Trusting the usual extensions saves reading the file again for each size.
    let is_truetype = crate::TRUETYPE_EXTENSIONS.contains(&&*extension)
        || is_truetype(&context.read_file(&path)?);
    Ok(is_truetype.then(|| path.to_string()))
}

/// Splits `family.ttc#1`, unless a file has that name.
pub(crate) fn without_index<'a>(
    context: &mut Context<'_>,
    name: &'a str,
) -> (&'a str, Option<u32>) {
    let split = name.rsplit_once('#').and_then(|(file, index)| {
        Some((file.trim_ascii(), Some(index.trim_ascii().parse().ok()?)))
    });
    split.filter(|_| !context.exists(name)).unwrap_or((name, None))
}

fn names_a_font(context: &mut Context<'_>, name: &str) -> bool {
    let (file, _) = without_index(context, name);
    is_default(context, file) || context.exists(file)
}

/// A finite number, which may have a decimal comma.
pub(crate) fn number(text: &str) -> Option<f32> {
    let parsed = text.parse().or_else(|_| text.trim().replace(',', ".").parse());
    parsed.ok().filter(|number: &f32| number.is_finite())
}

pub(crate) fn bad_descriptor(cause: impl std::fmt::Display) -> Error {
    Error::new(ErrorKind::BadDescriptor, cause)
}

/// Whether this names the embedded font. A file of the same name wins.
pub(crate) fn is_default(context: &mut Context<'_>, name: &str) -> bool {
    name.eq_ignore_ascii_case(DEFAULT_FONT) && !context.exists(name)
}

pub(crate) fn is_truetype(file: &[u8]) -> bool {
    matches!(
        file.first_chunk(),
        Some(b"\0\x01\0\0" | b"OTTO" | b"true" | b"ttcf" | b"wOFF" | b"wOF2")
    )
}

/// What the flag `Msdf` says, if it is given. A number of texels counts as yes.
pub(crate) fn asks_for_msdf(context: &Context<'_>) -> Option<bool> {
    context.switch("Msdf").unwrap_or(Some(true))
}
