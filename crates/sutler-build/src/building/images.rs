//! Cooks a bitmap: as it is or, as its settings say, shrunk, with its mip levels and in blocks.
//!
//! Those give other values for colour than for data. The bitmap's own variant is made for its first
//! known use, and there is one more, under that use's flag, for each that this does not serve.

mod uses;

use std::collections::BTreeSet;
use std::sync::Arc;

use sutler::Variant;
use sutler::vfs::Path;
use sutler::{AnyKey, Asset, Bitmap, ImageUse, Key, Result, Settings, Surface, Texture};

pub(crate) use uses::{PartUses, Uses, opaque_maps};

use super::blocks::Blocks;
use super::cooking::Kitchen;
use crate::Finding;
use crate::inventory::Item;

pub(super) fn is_image(item: &Item) -> bool {
    matches!(item.key.kind(), "bitmap" | "texture" | "sprite")
}

/// Whether cooking may do more to an image than decode it, so that its uses matter.
pub(super) fn is_reworked(path: &Path, settings: &Settings) -> bool {
    has_ready_mips(path, settings)
        || settings.get(path, "max_size").is_some()
        || Blocks::of(path, settings).is_some()
}

fn has_ready_mips(path: &Path, settings: &Settings) -> bool {
    settings.get(path, "mips") == Some("ready")
}

/// The variants of a bitmap that is made from `file`. A key with the flag of a use has none, as
/// those of the key without it cover that use. So the source is not needed in either case.
pub(super) fn cook(
    key: &AnyKey,
    file: &Path,
    uses: Uses,
    kitchen: &Kitchen<'_>,
    findings: &mut Vec<Finding>,
) -> Result<Vec<Variant>> {
    if Uses::of_descriptor(key.as_str()) != Uses::WITHOUT_FLAGS {
        return Ok(Vec::new());
    }
    let image = Image::load(key.as_str(), file, kitchen)?;
    if !is_reworked(file, kitchen.settings) || image.bitmap.format().is_compressed() {
        return Ok(Vec::from_iter(kitchen.assets.cook(key, file)?));
    }
    let first = image.bake(image.first_use(uses)?, findings)?;
    let mut variants = Vec::from_iter(image.variant(&first, &image.key)?);
    variants.extend(image.other_variants(&first, uses, findings)?);
    Ok(variants)
}

/// A bitmap of a file, to cook for any use.
pub(super) struct Image<'a> {
    key: Key<Bitmap>,
    file: &'a Path,
    /// As its key alone gives it.
    pub(super) bitmap: Arc<Bitmap>,
    /// Its textures are made from it, so it stays loaded.
    _asset: Asset<Bitmap>,
    kitchen: &'a Kitchen<'a>,
}

impl<'a> Image<'a> {
    pub(super) fn load(key: &str, file: &'a Path, kitchen: &'a Kitchen<'a>) -> Result<Self> {
        let key = Key::<Bitmap>::from(key);
        let asset = kitchen.assets.load(&key)?;
        Ok(Self { bitmap: asset.snapshot(), _asset: asset, key, file, kitchen })
    }

    /// What a key with no flags uses it as.
    pub(super) fn default_use(&self) -> Result<ImageUse> {
        self.use_with(&[])
    }

    /// A variant for each use that `first` does not serve, of these and of those in `also_cook`.
    pub(super) fn other_variants(
        &self,
        first: &Bitmap,
        mut uses: Uses,
        findings: &mut Vec<Finding>,
    ) -> Result<Vec<Variant>> {
        let also_cooked = self.kitchen.settings.get(self.file, "also_cook").unwrap_or_default();
        for suffix in also_cooked.lines() {
            uses |= Uses::of_descriptor(&format!("{}{suffix}", self.file));
        }
        let mut variants = Vec::new();
        for usage in self.usages(uses)?.into_iter().filter(|&usage| !first.serves(usage)) {
            let key = self.key.with_flag(usage.flag(), "");
            variants.extend(self.variant(&self.bake(usage, findings)?, &key)?);
        }
        Ok(variants)
    }

    fn first_use(&self, uses: Uses) -> Result<ImageUse> {
        if let Some(&first) = self.usages(uses)?.first() {
            return Ok(first);
        }
        // Where nothing else says what it is, a format that holds only data does.
        let settings = self.kitchen.settings;
        if let Some(blocks) = Blocks::of(self.file, settings)
            && blocks.is_for_data()
            && settings.get(self.file, "color_space").is_none()
            && blocks.loss(&*self.bitmap_for(ImageUse::Data)?, ImageUse::Data).is_none()
        {
            return Ok(ImageUse::Data);
        }
        self.default_use()
    }

    fn usages(&self, uses: Uses) -> Result<BTreeSet<ImageUse>> {
        uses.flag_sets().map(|flags| self.use_with(flags)).collect()
    }

    fn use_with(&self, flags: &[&str]) -> Result<ImageUse> {
        Ok(self.texture(&[flags, &["NoMips"]].concat())?.usage())
    }

    fn texture(&self, flags: &[&str]) -> Result<Arc<Texture>> {
        let key = Key::<Texture>::from(self.key.as_str());
        let key = flags.iter().fold(key, |key, flag| key.with_flag(flag, ""));
        Ok(self.kitchen.assets.load(key)?.snapshot())
    }

    fn bitmap_for(&self, usage: ImageUse) -> Result<Arc<Bitmap>> {
        if self.bitmap.suits(usage) {
            return Ok(self.bitmap.clone());
        }
        Ok(self.kitchen.assets.load(self.key.with_flag(usage.flag(), ""))?.snapshot())
    }

    /// What to store for one use.
    fn bake(&self, usage: ImageUse, findings: &mut Vec<Finding>) -> Result<Bitmap> {
        let (source, settings) = (self.bitmap_for(usage)?, self.kitchen.settings);
        let mut blocks = Blocks::of(self.file, settings);
        if let Some(asked) = blocks
            && let Some(loss) = Blocks::misfit(&source).or_else(|| asked.loss(&source, usage))
        {
            findings.push(loss.finding(self.file, asked));
            blocks = loss.fallback;
        }
        if blocks.is_none() && !has_ready_mips(self.file, settings) {
            return Ok(Bitmap::clone(&source));
        }
        let texture = match usage {
            ImageUse::Opaque => self.texture(&["Opaque", "Srgb"])?,
            _ => self.texture(&[usage.flag()])?,
        };
        let store = |surface: Surface<'_>| match blocks {
            Some(blocks) => blocks.compress(&surface, texture.color_space()),
            None => Ok(surface.pixels().clone()),
        };
        let surfaces = texture.surfaces().map(store).collect::<Result<Vec<_>>>()?;
        let (width, height) = (texture.width(), texture.height());
        let format = blocks.map_or(texture.format(), |blocks| blocks.format);
        let baked = Bitmap::from_surfaces(width, height, format, texture.shape(), surfaces)?
            .standing_for(&source)
            .averaged_for(usage, &source, source.levels());
        Ok(match blocks {
            Some(blocks) => baked.only_for(blocks.uses_kept(&source, usage)),
            None => baked,
        })
    }

    fn variant(&self, bitmap: &Bitmap, key: &Key<Bitmap>) -> Result<Option<Variant>> {
        Variant::of(bitmap, key.as_str().get(self.file.as_str().len()..).unwrap_or_default())
    }
}
