//! A BMFont's images, and what their channels mean.

use sutler_core::{Asset, Context, Key, Result};
use sutler_image::{Bitmap, Texture};

use super::description::Description;
use crate::font::Ink;

pub(super) struct Page {
    pub(super) size: [u32; 2],
    /// The ink of the glyphs that are not packed into one channel.
    pub(super) ink: Ink,
}

pub(super) fn hold(
    context: &mut Context<'_>,
    description: &Description,
) -> Result<(Vec<Asset<Texture>>, Vec<Page>)> {
    let paths = description.pages.iter().map(|(_, file)| context.resolve(file));
    let paths = paths.collect::<Result<Vec<_>>>()?;
    for path in &paths {
        context.start::<Bitmap>(path);
    }
    let is_packed = description.chars.iter().any(|char| char.channel().is_some());
    let (mut textures, mut pages) = (Vec::new(), Vec::new());
    for path in &paths {
        let bitmap = context.consume::<Bitmap>(path)?;
        let ink = ink(&bitmap, description);
        // Smaller levels would mix neighbouring glyphs. Without them the pixels are the bitmap's.
        let key = Key::<Texture>::from(path.as_str()).with_flag("NoMips", "");
        let is_data = is_packed || ink != Ink::Color;
        let texture = context.hold(if is_data { key.with_flag("Linear", "") } else { key })?;
        texture.read().require_full_size(path.as_str())?;
        textures.push(texture);
        pages.push(Page { size: [bitmap.width(), bitmap.height()], ink });
    }
    Ok((textures, pages))
}

/// Looks at the texels, as an 8-bit page is grey whatever the description says of its alpha.
fn ink(bitmap: &Bitmap, description: &Description) -> Ink {
    if description.distance_range.is_some() {
        return Ink::Distance;
    }
    let rgba = bitmap.to_rgba8();
    let texels = rgba.as_chunks::<4>().0;
    if texels.iter().any(|texel| texel[3] != texels[0][3]) {
        return Ink::Color;
    }
    let colors = &description.channels[..3];
    match colors.iter().position(|&holds| holds < 3) {
        _ if texels.iter().all(|[red, green, blue, _]| red == green && green == blue) => {
            Ink::Channel(0)
        }
        Some(channel) if colors.iter().any(|&holds| holds >= 3) => Ink::Channel(channel as u8),
        _ => Ink::Color,
    }
}
