//! Loads the bitmaps that a texture's body lists, and arranges their surfaces into layers.

use sutler_core::{Buffer, ContentId, Context, Error, ErrorKind};

use super::one_format;
use super::options::Options;
use super::purpose::Purpose;
use super::source::{Access, Needs, Source, bitmap_key};
use crate::bitmap::{Metadata, WantedLevels, full_level_count, level_size};
use crate::{Bitmap, PixelFormat, Shape};

/// The mip levels of one layer, largest first.
pub(super) type Levels = Vec<Buffer>;

/// Loads the bitmaps, side by side if they are shared. There is at least one.
pub(super) fn consume<'a, 'c: 'a>(
    mut access: Access<'a>,
    context: &mut Context<'c>,
) -> Result<Vec<Source<'a>>, Error> {
    let body = context.body();
    if !body.contains(';') || context.exists(body) {
        return Ok(vec![Source::load(body, bitmap_key(body, access, context), access, context)?]);
    }
    let names: Vec<_> = body.split(';').map(str::trim).filter(|name| !name.is_empty()).collect();
    if names.is_empty() {
        return Err(Error::invalid("the texture names no bitmap"));
    }
    let keys: Vec<_> = names.iter().map(|name| bitmap_key(name, access, context)).collect();
    let is_on = |name| context.switch(name).is_ok_and(|switch| switch == Some(true));
    match access {
        Access::Shared => {
            for key in &keys[1..] {
                context.start(key);
            }
        }
        Access::Uncached(_) if is_on("Array") || is_on("Cube") => {}
        // Each file is a level, so its own levels have other numbers than the texture's.
        Access::Uncached(_) => access = Access::WHOLE,
    }
    names.iter().zip(keys).map(|(name, key)| Source::load(name, key, access, context)).collect()
}

/// Gives the sources the pixels that the texture needs. Afterwards, all have the same levels of
/// like images, or all are whole.
pub(super) fn adapt(
    sources: &mut [Source<'_>],
    purpose: Purpose,
    options: &Options,
    wanted: &WantedLevels,
    context: &mut Context<'_>,
) -> Result<(), Error> {
    let only_largest = options.no_mips == Some(true) && wanted.max_size.is_none();
    let needs = Needs { purpose, only_largest, no_exif: options.no_exif };
    for source in &mut *sources {
        source.adapt(needs, context)?;
    }
    if !are_enough(sources, options, wanted) {
        for source in sources.iter_mut().filter(|source| source.bitmap.whole.is_some()) {
            source.load_whole(context)?;
            source.adapt(needs, context)?;
        }
    }
    Ok(())
}

/// Whether bitmaps that have only some levels give the same ones as whole bitmaps would.
fn are_enough(sources: &[Source<'_>], options: &Options, wanted: &WantedLevels) -> bool {
    let first = &sources[0].bitmap;
    let Some(whole) = first.whole else { return false };
    let is_compressed = sources.iter().all(|source| source.bitmap.format().is_compressed());
    let is_enough_to_convert = match sources.iter().all(|it| it.storage() == sources[0].storage()) {
        true => is_compressed || whole.is_complete(),
        // Whether lossless pixels can join blocks goes by their largest levels.
        false => is_compressed && whole.is_complete(),
    };
    is_enough_to_convert
        && sources.iter().all(|source| source.bitmap.whole == Some(whole))
        && (options.no_mips != Some(true) || whole.first_level == wanted.too_large(whole))
        // A cube's faces must be square in their largest level.
        && (!options.cube || whole.size[0] == whole.size[1])
}

/// What stands for the bitmaps together, if each is known by its content.
pub(super) fn content(sources: &[Source<'_>], context: &Context<'_>) -> Option<ContentId> {
    let ids = sources.iter().map(|source| context.content_id(&source.bitmap));
    ids.collect::<Option<Vec<_>>>().map(ContentId::of_parts)
}

/// The first source's metadata, less a role that the others were not cooked for.
pub(super) fn shared_metadata(sources: &[Source<'_>]) -> Metadata {
    let first = sources[0].bitmap.metadata;
    let is_shared = sources.iter().all(|source| source.bitmap.role() == first.role);
    Metadata { role: first.role.filter(|_| is_shared), ..first }
}

/// Converts the sources if automatic compression has given them different formats. They are
/// decompressed if no block format holds them all.
pub(super) fn give_one_format(
    sources: &mut [Source<'_>],
    purpose: Purpose,
    context: &mut Context<'_>,
) -> Result<(), Error> {
    let Some(odd) = sources.iter().find(|source| source.storage() != sources[0].storage()) else {
        return Ok(());
    };
    if sources.iter().all(|source| source.bitmap.role().is_none()) {
        return Ok(());
    }
    let bitmaps = Vec::from_iter(sources.iter().map(|source| &*source.bitmap));
    if let Some(converted) = one_format::convert(&bitmaps, purpose, context.pool())? {
        for (source, bitmap) in sources.iter_mut().zip(converted) {
            source.bitmap = bitmap.into();
        }
        return Ok(());
    }
    let cause = format!(
        "is decompressed, as \"{}\" was cooked to {} and \"{}\" to {}; give its files a rule \
         with one compression, such as \"bc7\" or \"astc6x6\"",
        sources[0].name,
        sources[0].bitmap.format(),
        odd.name,
        odd.bitmap.format(),
    );
    context.warn(Error::new(ErrorKind::CookedOnly, cause));
    // Light that stayed lossless can have more precision than the blocks beside it.
    let is_wide = sources.iter().any(|source| source.bitmap.format() == PixelFormat::Rgba32Float);
    for Source { bitmap, .. } in sources {
        let format = match bitmap.format() {
            format if is_wide && format.is_float() => PixelFormat::Rgba32Float,
            format => format.info().expanded,
        };
        if format != bitmap.format() {
            *bitmap = bitmap.convert(format, context.pool())?.into();
        }
    }
    Ok(())
}

/// The source, if it is a volume. One cannot be a level or a layer of a texture.
pub(super) fn volume<'a>(
    sources: &'a [Source<'_>],
    options: &Options,
) -> Result<Option<&'a Bitmap>, Error> {
    match sources.iter().find(|source| source.bitmap.shape().is_volume()) {
        Some(Source { name, .. }) if sources.len() > 1 || options.array || options.cube => {
            Err(Error::invalid(format!("\"{name}\" is a volume, and so must be a whole texture")))
        }
        found => Ok(found.map(|source| &*source.bitmap)),
    }
}

/// Takes the sources as layers if the flags ask for an array or a cube, and otherwise as levels.
pub(super) fn arrange(
    sources: &[Source<'_>],
    options: &Options,
) -> Result<(Shape, Vec<Levels>), Error> {
    let first = &sources[0];
    if let Some(odd) = sources.iter().find(|source| source.bitmap.format() != first.bitmap.format())
    {
        let (found, wanted) = (odd.bitmap.format(), first.bitmap.format());
        return Err(Error::invalid(format!(
            "\"{}\" is {found}, but \"{}\" is {wanted}",
            odd.name, first.name
        )));
    }
    if options.array || options.cube { as_layers(sources, options) } else { as_levels(sources) }
}

fn as_layers(sources: &[Source<'_>], options: &Options) -> Result<(Shape, Vec<Levels>), Error> {
    let first = &sources[0];
    let (width, height) = first.size();
    let mut layers = Vec::new();
    for source in sources {
        source.expect_size((width, height), format_args!("a layer beside \"{}\"", first.name))?;
        layers.extend(
            (0..source.bitmap.shape().layers()).map(|layer| source.levels(layer).collect()),
        );
    }
    let count = layers.len() as u32;
    let is_cube = options.cube || sources.iter().all(|source| source.bitmap.shape().is_cube());
    let shape = match (is_cube, options.array) {
        (false, _) => Shape::Array(count),
        (true, false) if count == 6 => Shape::Cube,
        (true, true) if count.is_multiple_of(6) => Shape::CubeArray(count / 6),
        (true, _) => {
            return Err(Error::invalid(format!(
                "a cube needs six faces (+X, -X, +Y, -Y, +Z, -Z), not {count}"
            )));
        }
    };
    if is_cube {
        first.expect_size((width, width), format_args!("a cube's face"))?;
    }
    Ok((shape, layers))
}

/// Each source gives one level, and the last also gives any smaller ones that it has.
fn as_levels(sources: &[Source<'_>]) -> Result<(Shape, Vec<Levels>), Error> {
    let first = &sources[0];
    let ((width, height), shape) = (first.size(), first.bitmap.shape());
    let mut layers = vec![Levels::new(); shape.layers() as usize];
    for (level, source) in (0..).zip(sources) {
        if level == full_level_count(width, height) {
            return Err(Error::invalid(format!(
                "\"{}\" is a mip level too many: the one before it is 1×1",
                source.name
            )));
        }
        source.expect_size(
            level_size(width, height, level),
            format_args!("mip level {level} of \"{}\"", first.name),
        )?;
        if source.bitmap.shape() != shape {
            return Err(Error::invalid(format!(
                "\"{}\" does not have the same layers as \"{}\"",
                source.name, first.name
            )));
        }
        for (layer, levels) in (0..).zip(&mut layers) {
            levels.truncate(level as usize);
            levels.extend(source.levels(layer));
        }
    }
    Ok((shape, layers))
}
