//! Stores a bitmap's variants, one for each use that needs its own.
//!
//! Shrinking, mip levels and some block formats give other values for colour than for data. The
//! bitmap's own variant is made for its first known use, and there is one more, under that use's
//! flag, for each use that the first does not serve. Steps learn the purpose that they are to cook
//! for from the flags of their context's descriptor.

use sutler_core::{BuildContext, CookContext, Key, LoadResult, Result};

use super::blocks::holds_only_as_data;
use super::purposes::Subject;
use super::recoding::recoded;
use super::{PixelSettings, layers};
use crate::bitmap::LEVEL_FLAGS;
use crate::settings::Compression;
use crate::texture::{PixelFlags, Purpose};
use crate::{Bitmap, ColorSpace, ImageRole, ImageUse};

/// What a texture's descriptor asks of the pixels, as a list of flags in braces or as nothing.
pub(super) fn flags_of(descriptor: &str) -> String {
    list_of(PixelFlags::of_descriptor(descriptor))
}

/// The same for a sprite's, which is interface art unless it says otherwise.
pub(super) fn flags_of_sprite(descriptor: &str) -> String {
    let flags = PixelFlags::of_descriptor(descriptor);
    list_of(PixelFlags { role: flags.role.or(Some(ImageRole::Interface)), ..flags })
}

fn list_of(flags: PixelFlags) -> String {
    flags.add_to("_".into()).as_str()[1..].to_owned()
}

/// What a texture with these [flags](flags_of) uses a bitmap as.
pub(super) fn use_with(flags: &str, bitmap: &Bitmap, settings: &PixelSettings) -> ImageUse {
    let flags = PixelFlags::of_descriptor(&format!("_{flags}"));
    flags.purpose(&settings.of_texture(), &bitmap.metadata).usage
}

/// The purpose that a step is to cook for.
pub(super) fn current_purpose(
    bitmap: &Bitmap,
    settings: &PixelSettings,
    context: &CookContext<'_>,
) -> Purpose {
    let flags = PixelFlags::of_descriptor(context.descriptor()).on_bitmap();
    flags.purpose(&settings.of_texture(), &bitmap.metadata)
}

/// The use that a step is to cook for.
pub(super) fn current_use(
    bitmap: &Bitmap,
    settings: &PixelSettings,
    context: &CookContext<'_>,
) -> ImageUse {
    current_purpose(bitmap, settings, context).usage
}

/// The role that a report gives an image.
pub(super) fn role_of(bitmap: &Bitmap, context: &mut CookContext<'_>) -> ImageRole {
    bitmap.role().or(bitmap.metadata.reported_role).unwrap_or_else(|| {
        let settings = context.settings();
        Subject::new(bitmap, &settings, context).likely_role()
    })
}

/// Stores a bitmap's variants. See [`Cook::store`](sutler_core::Cook::store).
pub(crate) fn store(bitmap: &Bitmap, context: &mut BuildContext<'_>) -> LoadResult<bool> {
    // The variants of the same descriptor without the flags cover this use.
    let descriptor = context.descriptor();
    let has_flag = |name: &&str| sutler_core::descriptor::flag(descriptor, name).is_some();
    if !flags_of(descriptor).is_empty() || LEVEL_FLAGS.iter().any(has_flag) {
        return Ok(true);
    }
    let settings = context.settings::<PixelSettings>();
    if !settings.depends_on_use() {
        let cooked = context.run_steps(bitmap.clone(), ..)?;
        return context.store(&cooked);
    }
    let image = Subject::new(bitmap, &settings, context);
    let known = image.known_purposes(&context.uses());
    if let Some(recoded) = recoded(&image, &known, context)? {
        return store(&recoded, context);
    }
    let [by_assets, by_rules] = known;
    if bitmap.format().is_compressed() {
        let mut cooked = context.run_steps(bitmap.clone(), ..)?;
        cooked.metadata.reported_role = by_assets.first().map(|&it| image.role_for(it));
        return context.store(&cooked);
    }
    let purpose = match by_assets.first() {
        Some(&first) => first,
        None => unused_purpose(&image, &by_rules, context)?,
    };
    let (mut first, all) = (cook_for(purpose, &image, context)?, [by_assets, by_rules].concat());
    // A texture with no flag then takes these blocks too, and need not decompress them.
    first.metadata.is_alpha_data |= settings.is_auto()
        && purpose.usage == ImageUse::Opaque
        && !first.is_usable_for(ImageUse::Color)
        && all.iter().all(|other| other.usage != ImageUse::Color);
    context.store(&first)?;
    store_for(&all, &image, &first, context)?;
    Ok(true)
}

/// Stores a variant for each known use that `first` does not serve.
pub(super) fn store_other_uses(
    bitmap: &Bitmap,
    first: &Bitmap,
    context: &mut BuildContext<'_>,
) -> LoadResult<()> {
    let settings = context.settings();
    let image = Subject::new(bitmap, &settings, context);
    store_for(&image.known_purposes(&context.uses()).concat(), &image, first, context)
}

fn store_for(
    purposes: &[Purpose],
    image: &Subject<'_>,
    first: &Bitmap,
    context: &mut BuildContext<'_>,
) -> LoadResult<()> {
    for &purpose in purposes.iter().filter(|purpose| !first.is_usable_for(purpose.usage)) {
        let cooked = cook_for(purpose, image, context)?;
        let key = Key::<Bitmap>::from(context.descriptor()).with_flag(purpose.usage.flag(), "");
        context.for_descriptor(key.as_str()).store(&cooked)?;
    }
    Ok(())
}

/// The first purpose of an image that no asset uses.
fn unused_purpose(
    image: &Subject<'_>,
    by_rules: &[Purpose],
    context: &mut BuildContext<'_>,
) -> Result<Purpose> {
    // Where nothing else says what it is, a format that holds only data does.
    if let Some(compression @ (Compression::Bc4 | Compression::Bc5)) = image.settings.compression
        && image.settings.color_space.is_none()
    {
        let color_space = Some(ColorSpace::Linear);
        let data = image.purpose(PixelFlags { color_space, ..PixelFlags::default() });
        if holds_only_as_data(compression, &pixels_for(data, image.bitmap, context)?) {
            return Ok(data);
        }
    }
    let default = image.default_purpose();
    Ok(*by_rules.iter().find(|purpose| purpose.usage == default.usage).unwrap_or(&default))
}

fn cook_for(
    purpose: Purpose,
    image: &Subject<'_>,
    context: &mut BuildContext<'_>,
) -> LoadResult<Bitmap> {
    let mut pixels = pixels_for(purpose, image.bitmap, context)?;
    pixels.metadata.format_of_other_layers = layers::format_of_others(image, purpose, context)?;
    let (own_levels, valid_levels) = (pixels.levels(), pixels.metadata.valid_levels);
    let key = key_for(purpose, context);
    let mut cooked = context.for_descriptor(key.as_str()).run_steps(pixels, ..)?;
    if image.settings.generates_lossless_levels(&cooked)
        && !cooked.format().is_compressed()
        && cooked.levels() > own_levels
    {
        // The levels were made for blocks, and no block format was good enough.
        let kept = cooked.surfaces().filter(|surface| surface.level() < own_levels);
        cooked.surfaces = kept.map(|surface| surface.pixels().clone()).collect();
        cooked.metadata.valid_levels = valid_levels;
    }
    cooked.metadata.reported_role = Some(image.role_for(purpose));
    Ok(cooked)
}

/// A bitmap that was shrunk for another purpose is loaded again.
fn pixels_for(purpose: Purpose, bitmap: &Bitmap, context: &mut CookContext<'_>) -> Result<Bitmap> {
    let shrunk_for = bitmap.metadata.shrunk_for;
    if bitmap.is_valid_for(purpose.usage) && shrunk_for.is_none_or(|it| it.filters_like(purpose)) {
        return Ok(bitmap.clone());
    }
    let key = key_for(purpose, context);
    Ok(Bitmap::clone(&*context.consume(key)?))
}

fn key_for(purpose: Purpose, context: &CookContext<'_>) -> Key<Bitmap> {
    purpose.flags().add_to(context.descriptor().into())
}
