//! The setting `max_size`, which applies to a bitmap however it was loaded.

use sutler_core::{Context, LoadResult, Next, Result};

use super::purpose::settings_of_load;
use super::{MipGenerator, PixelFlags, is_aseprite};
use crate::bitmap::{full_level_count, level_size};
use crate::settings::BitmapSettings;
use crate::sprite::ATLAS_FOLDER;
use crate::{Bitmap, ImageUse};

/// Wraps every bitmap loader, to obey the setting.
pub(crate) fn shrink(context: &mut Context<'_>, next: Next<'_, Bitmap>) -> LoadResult<Bitmap> {
    let mut flagged = None;
    for usage in ImageUse::ALL {
        if context.switch(usage.flag())? == Some(true) {
            flagged = Some(usage);
        }
    }
    // A flag that no loader has looked at is logged as misspelt.
    _ = ["Cutoff", "Role"].map(|name| context.flag(name));
    let bitmap = next.load(context)?;
    if let Some(usage) = flagged.filter(|&usage| bitmap.metadata.valid_levels(usage) == 0) {
        // Fails, as its pixels were cooked for another use alone.
        bitmap.levels_for(usage, context.body())?;
    }
    // Whatever read only some levels has gone by the setting.
    let max_size = if bitmap.whole.is_some() { None } else { max_size_of_load(context) };
    match max_size {
        Some(max_size) => Ok(shrink_to(max_size, bitmap, context)?),
        None => Ok(bitmap),
    }
}

/// The setting, for the file that a load has read.
pub(crate) fn max_size_of_load(context: &mut Context<'_>) -> Option<u32> {
    // Aseprite frames and atlas sprites are located in pixels, so their sheets keep their size.
    let is_sheet = context
        .source()
        .is_none_or(|path| is_aseprite(path) || path.as_str().contains(ATLAS_FOLDER));
    if is_sheet { None } else { context.setting_value(BitmapSettings::MAX_SIZE) }
}

/// Halves a whole bitmap until it fits. One that is block-compressed can only drop levels that it has.
///
/// It is averaged as a texture's levels are, for the purpose that its flags and settings give it.
pub(crate) fn shrink_to(
    max_size: u32,
    mut bitmap: Bitmap,
    context: &mut Context<'_>,
) -> Result<Bitmap> {
    if bitmap.shape().is_volume() {
        return Ok(bitmap);
    }
    let (width, height, format) = (bitmap.width(), bitmap.height(), bitmap.format());
    let available =
        if format.is_compressed() { bitmap.levels() } else { full_level_count(width, height) };
    let halvings = (0..available)
        .find(|&level| width.max(height) >> level <= max_size)
        .unwrap_or(available - 1);
    if halvings == 0 {
        return Ok(bitmap);
    }
    let flags = PixelFlags::of_load(context)?.on_bitmap();
    let purpose = flags.purpose(&settings_of_load(context), &bitmap.metadata);
    let usage = purpose.usage;
    if bitmap.is_usable_for(usage) {
        bitmap = bitmap.levels_for(usage, context.body())?;
    }
    let (generator, is_averaged) = (MipGenerator { format, purpose }, halvings >= bitmap.levels());
    let mut surfaces = Vec::new();
    for layer in 0..bitmap.shape().layers() {
        let mut levels: Vec<_> =
            (0..).map_while(|level| Some(bitmap.surface(level, layer)?.pixels().clone())).collect();
        if is_averaged {
            generator.complete(&mut levels, (width, height), context.pool())?;
        }
        surfaces
            .extend(levels.drain(halvings as usize..bitmap.levels().max(halvings + 1) as usize));
    }
    let (width, height) = level_size(width, height, halvings);
    let mut shrunk = Bitmap::from_surfaces(width, height, format, bitmap.shape(), surfaces)?
        .with_metadata_of(&bitmap);
    shrunk.metadata.skip_levels(halvings);
    if !is_averaged {
        return Ok(shrunk);
    }
    shrunk.metadata.shrunk_for = Some(purpose);
    #[cfg(feature = "cook")]
    {
        shrunk.metadata.content = Some(crate::role::Content::of(&bitmap));
    }
    Ok(shrunk.averaged_for(usage, &bitmap, 0))
}
