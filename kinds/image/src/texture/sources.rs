//! Loads the bitmaps that a texture's body lists, and arranges their surfaces into layers.

use std::sync::Arc;

use sutler_core::{Buffer, ContentId, Context, Error, ErrorKind, Key};

use super::one_format;
use super::options::Options;
use super::purpose::Purpose;
use crate::bitmap::{Metadata, full_level_count, level_size};
use crate::{Bitmap, ImageUse, PixelFormat, Shape};

pub(super) struct Source {
    name: String,
    key: Key<Bitmap>,
    pub(super) bitmap: Arc<Bitmap>,
}

/// The mip levels of one layer, largest first.
pub(super) type Levels = Vec<Buffer>;

/// Loads the bitmaps side by side. There is at least one.
pub(super) fn consume(context: &mut Context<'_>) -> Result<Vec<Source>, Error> {
    let body = context.body();
    let names: Vec<&str> = if !body.contains(';') || context.exists(body) {
        vec![body]
    } else {
        body.split(';').map(str::trim).filter(|name| !name.is_empty()).collect()
    };
    if names.is_empty() {
        return Err(Error::invalid("the texture names no bitmap"));
    }
    let keys: Vec<_> = names.iter().map(|name| bitmap_key(context, name)).collect();
    for key in &keys[1..] {
        context.start(key);
    }
    names
        .iter()
        .zip(keys)
        .map(|(&name, key)| Ok(Source { name: name.into(), bitmap: context.share(&key)?, key }))
        .collect()
}

/// What stands for the bitmaps together, if each is known by its content.
pub(super) fn content(sources: &[Source], context: &Context<'_>) -> Option<ContentId> {
    let ids = sources.iter().map(|source| context.content_id(&source.bitmap));
    ids.collect::<Option<Vec<_>>>().map(ContentId::of_parts)
}

fn bitmap_key(context: &mut Context<'_>, name: &str) -> Key<Bitmap> {
    let located = locate(context, name);
    // Without a file the name may be procedural, and its loader may look for files of its own.
    let path = context.flag("Path").filter(|_| located.is_none()).map(|folders| ("Path", folders));
    let flags = context.flags().filter(|(name, _)| !Options::owns_flag(name)).chain(path);
    let key = Key::from(located.unwrap_or_else(|| name.to_owned()));
    flags.fold(key, |key, (name, value)| key.with_flag(name, value))
}

/// `name` with its file's path from the root, so that textures share a bitmap however they found
/// it. The file is the whole name, or else what comes before a part or a size.
fn locate(context: &mut Context<'_>, name: &str) -> Option<String> {
    let (file, rest) = sutler_core::descriptor::file_ends(name)
        .map(|end| name.split_at(end))
        .find(|(file, _)| context.exists(file))?;
    Some(format!("{}{rest}", context.locate(file).ok()?))
}

/// The first source's metadata, less a role that the others were not cooked for.
pub(super) fn shared_metadata(sources: &[Source]) -> Metadata {
    let first = sources[0].bitmap.metadata;
    let is_shared = sources.iter().all(|source| source.bitmap.role() == first.role);
    Metadata { role: first.role.filter(|_| is_shared), ..first }
}

/// Converts the sources if automatic compression has given them different formats. They are
/// decompressed if no block format holds them all.
pub(super) fn give_one_format(
    sources: &mut [Source],
    purpose: Purpose,
    context: &mut Context<'_>,
) -> Result<(), Error> {
    let storage = |source: &Source| (source.bitmap.format(), source.bitmap.sampling());
    let Some(odd) = sources.iter().find(|source| storage(source) != storage(&sources[0])) else {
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
    sources: &'a [Source],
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
    sources: &[Source],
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

fn as_layers(sources: &[Source], options: &Options) -> Result<(Shape, Vec<Levels>), Error> {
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
fn as_levels(sources: &[Source]) -> Result<(Shape, Vec<Levels>), Error> {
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

impl Source {
    /// Gives it the pixels that this texture needs, if the bitmap has others.
    pub(super) fn adapt(
        &mut self,
        purpose: Purpose,
        options: &Options,
        context: &mut Context<'_>,
    ) -> Result<(), Error> {
        if self.bitmap.metadata.shrunk_for.is_some_and(|other| !other.filters_like(purpose)) {
            match context.share(purpose.flags().add_to(self.key.clone())) {
                // A pack that a smaller `max_size` shrinks again has no form under these flags.
                Err(error) if error.kind() == ErrorKind::CookedOnly => {}
                shrunk => self.bitmap = shrunk?,
            }
        }
        let usage = purpose.usage;
        let has_largest =
            self.bitmap.metadata.valid_levels(usage) > 0 && !self.bitmap.must_decompress_for(usage);
        if !(self.bitmap.is_valid_for(usage) || has_largest && options.no_mips == Some(true)) {
            self.bitmap = self.made_for(usage, context)?;
        }
        if options.no_exif {
            self.bitmap = self.bitmap.without_exif_orientation(context.pool())?.into();
        }
        Ok(())
    }

    /// A bitmap with no level that was made for another use. The texture generates what it lacks.
    fn made_for(&self, usage: ImageUse, context: &mut Context<'_>) -> Result<Arc<Bitmap>, Error> {
        if !self.bitmap.is_usable_for(usage) {
            // This is another cooked form or, if the source is there, is made from that.
            let key = self.key.with_flag(usage.flag(), "");
            match context.consume(&key) {
                Ok(other) if other.is_valid_for(usage) => return context.share(&key),
                Ok(_) => {}
                // A pack can have a source that this program has no decoder for.
                Err(error)
                    if matches!(error.kind(), ErrorKind::Invalid | ErrorKind::Unsupported) => {}
                Err(error) => return Err(error),
            }
        }
        let bitmap = self.bitmap.levels_for(usage, &self.name)?;
        if bitmap.format().is_compressed() {
            let cause = format!(
                "is decompressed, as it is loaded as {usage} and its mip levels were cooked for \
                 another use; {}",
                usage.remedy(&self.name)
            );
            context.warn(Error::new(ErrorKind::CookedOnly, cause));
        }
        Ok(bitmap.decompress(context.pool())?.into())
    }

    fn size(&self) -> (u32, u32) {
        (self.bitmap.width(), self.bitmap.height())
    }

    fn levels(&self, layer: u32) -> impl Iterator<Item = Buffer> {
        (0..).map_while(move |level| Some(self.bitmap.surface(level, layer)?.pixels().clone()))
    }

    fn expect_size(&self, wanted: (u32, u32), role: std::fmt::Arguments<'_>) -> Result<(), Error> {
        let (name, (width, height)) = (&self.name, self.size());
        if (width, height) != wanted {
            return Err(Error::invalid(format!(
                "\"{name}\" is {width}×{height}, but {role} must be {}×{}",
                wanted.0, wanted.1
            )));
        }
        Ok(())
    }
}
