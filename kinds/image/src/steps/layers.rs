//! Has automatic compression give one format to the files of a cube or an array.
//!
//! A build knows of such a texture if an asset lists its files, or if six files are named as a
//! cube's faces. It matches only what is costly for a load to convert: the size of ASTC's blocks,
//! and whether floats are light.

use std::collections::BTreeSet;

use sutler_core::descriptor::has_switch;
use sutler_core::{BuildContext, Key, Kind, Result};

use super::blocks::Target;
use super::purposes::Subject;
use super::{families, uses};
use crate::role::Content;
use crate::settings::GpuFamily;
use crate::texture::Purpose;
use crate::{Bitmap, ImageRole, PixelFormat, Shape};

/// Each layer looks at all the others, so the work grows with the square of their number.
const MAX_LAYERS: usize = 16;
/// Larger layers may not fit in a build's memory side by side.
const MAX_BYTES: usize = 64 << 20;
/// The words that end the names of a cube's faces.
const FACES: [[&str; 6]; 5] = [
    ["px", "nx", "py", "ny", "pz", "nz"],
    ["posx", "negx", "posy", "negy", "posz", "negz"],
    ["rt", "lf", "up", "dn", "ft", "bk"],
    ["right", "left", "top", "bottom", "front", "back"],
    ["right", "left", "up", "down", "front", "back"],
];

/// A texture's [flags](uses::flags_of), after its list of layers if it has one.
pub(super) fn usage_of(descriptor: &str) -> String {
    let count = names_in(descriptor).count();
    let has_layers = has_switch(descriptor, "Array") || has_switch(descriptor, "Cube");
    let is_listed = has_layers && (2..=MAX_LAYERS).contains(&count);
    let list = Vec::from_iter(names_in(descriptor).filter(|_| is_listed));
    list.join(";") + &uses::flags_of(descriptor)
}

/// Floats that are too dim to be taken for light, marked as light if another layer is.
pub(super) fn as_light(image: &Subject<'_>, context: &mut BuildContext<'_>) -> Option<Bitmap> {
    let mut bitmap = image.bitmap.clone();
    if !bitmap.format().is_float() || image.content().is_light() {
        return None;
    }
    let contents = map_others(&bitmap, context, |key| key, Content::for_role_of);
    bitmap.metadata.content = Some(contents.into_iter().find(|content| content.is_light())?);
    Some(bitmap)
}

/// The smallest blocks of ASTC that another layer needs, if that is what is being cooked.
pub(super) fn format_of_others(
    image: &Subject<'_>,
    purpose: Purpose,
    context: &mut BuildContext<'_>,
) -> Result<Option<PixelFormat>> {
    if !image.settings.is_auto()
        || image.bitmap.format() != PixelFormat::Rgba8
        || purpose.role == Some(ImageRole::Interface)
        || families::current(context) != GpuFamily::Astc
    {
        return Ok(None);
    }
    let (target, with_flags) = (Target::of(context), |key| purpose.flags().add_to(key));
    let formats =
        map_others(image.bitmap, context, with_flags, |it| target.format_for(it, purpose));
    let formats = formats.into_iter().collect::<Result<Vec<_>>>()?;
    Ok(formats.into_iter().flatten().min_by_key(|format| format.block_size()))
}

/// The result for each other layer of the textures that the context's bitmap is a layer of. A list
/// counts only if all of its files load, and have this one's size and format.
fn map_others<T>(
    own: &Bitmap,
    context: &mut BuildContext<'_>,
    with_flags: impl Fn(Key<Bitmap>) -> Key<Bitmap>,
    measure: impl Fn(&Bitmap) -> T,
) -> Vec<T> {
    let outline = |it: &Bitmap| (it.width(), it.height(), it.format());
    let mut results = Vec::new();
    for list in lists(own, context) {
        let measure = |name: &String| {
            let other = context.consult(with_flags(name.as_str().into())).ok()?;
            (outline(&other) == outline(own)).then(|| measure(&other))
        };
        results.extend(list.iter().map(measure).collect::<Option<Vec<_>>>().unwrap_or_default());
    }
    results
}

/// The other names in each list that the context's bitmap may be in.
fn lists(own: &Bitmap, context: &BuildContext<'_>) -> BTreeSet<BTreeSet<String>> {
    let (name, uses) = (context.descriptor(), context.uses());
    let mut lists = Vec::new();
    if own.memory_size() <= MAX_BYTES {
        let listed = |usage: &String| Vec::from_iter(names_in(usage).map(str::to_owned));
        lists.extend(uses.by_assets.iter().map(listed));
        if own.width() == own.height() && own.shape() == Shape::Single {
            lists.extend(FACES.iter().filter_map(|words| faces(name, words)));
        }
    }
    let is_own = |other: &String| other.eq_ignore_ascii_case(name);
    let others = |list: Vec<String>| list.into_iter().filter(|other| !is_own(other)).collect();
    lists.into_iter().filter(|list| list.iter().any(is_own)).map(others).collect()
}

fn names_in(descriptor: &str) -> impl Iterator<Item = &str> {
    let split = descriptor.strip_suffix('}').and_then(|rest| rest.rsplit_once('{'));
    let body = split.map_or(descriptor, |(body, _)| body);
    body.split(';').map(str::trim).filter(|name| !name.is_empty())
}

/// The names of all six faces, if this name ends with one of their words, as in `sky_up.png` or
/// `SkyUp.png`.
fn faces(name: &str, words: &[&str; 6]) -> Option<Vec<String>> {
    let (stem, extension) = name.rsplit_once('.')?;
    let start = words.iter().find_map(|word| {
        let (start, end) = stem.split_at_checked(stem.len().checked_sub(word.len())?)?;
        let is_word = !start.ends_with(char::is_alphabetic) || end.starts_with(char::is_uppercase);
        (is_word && end.eq_ignore_ascii_case(word)).then_some(start)
    })?;
    Some(words.iter().map(|word| format!("{start}{word}.{extension}")).collect())
}
