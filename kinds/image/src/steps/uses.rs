//! Chooses the uses that a bitmap is cooked for.
//!
//! Shrinking, mip levels and some block formats give other values for colour than for data. The
//! bitmap's own variant is made for its first known use, and there is one more, under that use's
//! flag, for each use that the first does not serve.

use std::collections::BTreeSet;

use sutler_core::descriptor::has_switch;
use sutler_core::{BuildContext, CookContext, Key, LoadResult, Result};

use super::PixelSettings;
use super::blocks::holds_only_as_data;
use crate::settings::Compression;
use crate::texture::Options;
use crate::{Bitmap, ColorSpace, ImageUse};

/// Those of a texture's flags that can bear on its pixels.
pub(super) fn flags_of(descriptor: &str) -> &'static str {
    match ["Linear", "Opaque", "Srgb"].map(|flag| has_switch(descriptor, flag)) {
        [true, ..] => "Linear",
        [_, true, true] => "Opaque;Srgb",
        [_, true, _] => "Opaque",
        [_, _, true] => "Srgb",
        _ => "",
    }
}

/// What a texture with these [flags](flags_of) uses a bitmap as.
pub(super) fn use_with(flags: &str, bitmap: &Bitmap, settings: &PixelSettings) -> ImageUse {
    let color_space = match flags {
        "Linear" => Some(ColorSpace::Linear),
        "Srgb" | "Opaque;Srgb" => Some(ColorSpace::Srgb),
        _ => settings.color_space,
    };
    Options::for_pixels(color_space, flags.starts_with("Opaque")).use_of(&bitmap.metadata)
}

/// The use that a step is to cook for: the one whose flag is in the descriptor, or else the default.
pub(super) fn current_use(
    bitmap: &Bitmap,
    settings: &PixelSettings,
    context: &CookContext<'_>,
) -> ImageUse {
    let mut uses = ImageUse::ALL.into_iter();
    let flagged = uses.rfind(|usage| has_switch(context.descriptor(), usage.flag()));
    flagged.unwrap_or_else(|| use_with("", bitmap, settings))
}

/// Stores a bitmap's variants. See [`Cook::store`](sutler_core::Cook::store).
pub(crate) fn store(bitmap: &Bitmap, context: &mut BuildContext<'_>) -> LoadResult<bool> {
    // The variants of the same descriptor without the flag cover this use.
    if !flags_of(context.descriptor()).is_empty() {
        return Ok(true);
    }
    let settings = context.settings::<PixelSettings>();
    if !settings.depends_on_use() || bitmap.format().is_compressed() {
        let cooked = context.run_steps(bitmap.clone(), ..)?;
        return context.store(&cooked);
    }
    let first = cook_for(first_use(bitmap, &settings, context)?, bitmap, context)?;
    context.store(&first)?;
    store_other_uses(bitmap, &first, context)?;
    Ok(true)
}

/// Stores a variant for each known use that `first` does not serve.
pub(super) fn store_other_uses(
    bitmap: &Bitmap,
    first: &Bitmap,
    context: &mut BuildContext<'_>,
) -> LoadResult<()> {
    let (uses, settings) = (context.uses(), context.settings());
    let by_rules = uses.by_rules.iter().map(|rest| flags_of(&format!("{}{rest}", context.file())));
    let all = uses.by_assets.iter().map(String::as_str).chain(by_rules);
    for usage in all.map(|flags| use_with(flags, bitmap, &settings)).collect::<BTreeSet<_>>() {
        if !first.is_usable_for(usage) {
            let cooked = cook_for(usage, bitmap, context)?;
            context.for_descriptor(key_for(usage, context).as_str()).store(&cooked)?;
        }
    }
    Ok(())
}

fn first_use(
    bitmap: &Bitmap,
    settings: &PixelSettings,
    context: &mut BuildContext<'_>,
) -> Result<ImageUse> {
    let uses = context.uses().by_assets;
    if let Some(first) = uses.iter().map(|flags| use_with(flags, bitmap, settings)).min() {
        return Ok(first);
    }
    // Where nothing else says what it is, a format that holds only data does.
    if let Some(compression @ (Compression::Bc4 | Compression::Bc5)) = settings.compression
        && settings.color_space.is_none()
        && holds_only_as_data(compression, &pixels_for(ImageUse::Data, bitmap, context)?)
    {
        return Ok(ImageUse::Data);
    }
    Ok(use_with("", bitmap, settings))
}

fn cook_for(
    usage: ImageUse,
    bitmap: &Bitmap,
    context: &mut BuildContext<'_>,
) -> LoadResult<Bitmap> {
    let pixels = pixels_for(usage, bitmap, context)?;
    context.for_descriptor(key_for(usage, context).as_str()).run_steps(pixels, ..)
}

/// A bitmap that was shrunk for another use is loaded again.
fn pixels_for(usage: ImageUse, bitmap: &Bitmap, context: &mut CookContext<'_>) -> Result<Bitmap> {
    if bitmap.is_valid_for(usage) {
        return Ok(bitmap.clone());
    }
    let key = key_for(usage, context);
    Ok(Bitmap::clone(&*context.consume(key)?))
}

fn key_for(usage: ImageUse, context: &CookContext<'_>) -> Key<Bitmap> {
    Key::from(context.descriptor()).with_flag(usage.flag(), "")
}
