//! Cooks a bitmap: as it is or, as its settings say, with its mip levels and in blocks.

use sutler::__build::Variant;
use sutler::vfs::Path;
use sutler::{AnyKey, Bitmap, Key, Result, Settings, Surface, Texture};

use super::blocks::Blocks;
use super::cooking::Kitchen;
use crate::Finding;
use crate::inventory::Item;

pub(super) fn is_image(item: &Item) -> bool {
    matches!(item.key.kind(), "bitmap" | "texture" | "sprite")
}

/// Whether cooking does more to an image than decode it.
pub(super) fn is_reworked(path: &Path, settings: &Settings) -> bool {
    settings.get(path, "mips") == Some("ready") || Blocks::of(path, settings).is_some()
}

/// `key` is of a bitmap that is made from `file`, and `is_linear` says that it is used as data.
pub(super) fn cook(
    key: &AnyKey,
    file: &Path,
    is_linear: bool,
    kitchen: &Kitchen<'_>,
    findings: &mut Vec<Finding>,
) -> Result<Option<Variant>> {
    let Kitchen { assets, settings, .. } = kitchen;
    let bitmap = assets.load::<Bitmap>(key.as_str())?.snapshot();
    if !is_reworked(file, settings) || bitmap.format().is_compressed() {
        return assets.cook(key, file);
    }
    // A scene says by its own textures how it uses an image that it embeds.
    let as_data = Key::<Texture>::from(key.as_str()).with_flag("Linear", "");
    let is_part = Path::new(key.as_str()).ok().as_ref() != Some(file);
    let is_linear = (is_linear || (is_part && assets.info(&as_data).is_some()))
        && settings.get(file, "color_space").is_none();
    let texture = assets.load(if is_linear { as_data } else { key.as_str().into() })?.snapshot();
    let mut blocks = Blocks::of(file, settings);
    if blocks.is_some()
        && !(texture.width().is_multiple_of(4) && texture.height().is_multiple_of(4))
    {
        let message = format!(
            "it is {}×{}, which GPUs do not take in blocks, so it is stored losslessly",
            texture.width(),
            texture.height()
        );
        findings.push(Finding::warning(
            file,
            message,
            "make its sides multiples of 4, or give it a rule with compression = \"none\"",
        ));
        blocks = None;
    }
    let store = |surface: Surface<'_>| {
        blocks.map_or_else(
            || Ok(surface.pixels().clone()),
            |blocks| blocks.compress(&surface, texture.color_space()),
        )
    };
    let surfaces = texture.surfaces().map(store).collect::<Result<Vec<_>>>()?;
    let format = blocks.map_or(texture.format(), |blocks| blocks.format);
    let cooked = Bitmap::from_surfaces(
        texture.width(),
        texture.height(),
        format,
        texture.shape(),
        surfaces,
    )?
    .standing_for(&bitmap);
    Variant::of(&cooked, key.as_str().get(file.as_str().len()..).unwrap_or_default())
}
