//! The batch step that puts sprites on shared pages, for the setting `atlas`.
//!
//! Its images may not fit in memory together, so each is loaded twice: to be measured, and then to
//! be drawn on its page.

mod layout;

use sutler_core::vfs::Path;
use sutler_core::{
    Batch, BatchStep, BuildContext, Error, ErrorKind, LoadResult, import_settings, wire,
};

use super::{ENCODING, blocks, uses};
use crate::cooked::AtlasRegion;
use crate::settings::{AtlasSettings, BitmapSettings, Compression};
use crate::sprite::ATLAS_FOLDER;
use crate::{Bitmap, ImageRole, ImageUse, PixelFormat, Shape, Sprite};

const DEFAULT_SIDE: u32 = 2048;

pub(super) struct Atlas;

import_settings! {
    /// The first image's settings are those of its atlas's pages.
    pub(super) struct PageSettings {
        /// The atlas that the image is a sprite of.
        atlas: Option<String> = AtlasSettings::ATLAS,
        /// The longest side of an atlas's page, in pixels.
        atlas_size: Option<u32> = AtlasSettings::ATLAS_SIZE,
        /// The block format that a build stores the image and its levels in.
        compression: Option<Compression> = BitmapSettings::COMPRESSION,
        /// How closely compressed pixels follow their source, from 0 to 100, at a cost in size.
        quality: Option<u32> = BitmapSettings::QUALITY,
    }
}

/// What is decided of all the pages before any image is loaded.
struct Pages {
    side: u32,
    /// The format that a rule names. Sprites are interface art, which `auto` leaves lossless.
    compression: Option<Compression>,
    quality: Option<u32>,
    /// No two sprites share a block of this size.
    block: [u32; 2],
}

/// What is learnt of an image that can go on a page.
struct Measured {
    size: [u32; 2],
    /// The uses that get the right values from the pages' format.
    served: &'static [ImageUse],
}

impl BatchStep for Atlas {
    type Asset = Sprite;
    type Settings = PageSettings;

    const NAME: &'static str = "atlas";
    const VERSION: u32 = 2;

    fn batch_of(&self, _: &Path, settings: &PageSettings) -> Option<String> {
        settings.atlas.clone()
    }

    fn run(&self, batch: &Batch<'_>, settings: &PageSettings) -> LoadResult<()> {
        let is_format = |it: &Compression| !matches!(it, Compression::None | Compression::Auto);
        let (files, compression) = (batch.files(), settings.compression.filter(is_format));
        let pages = Pages {
            side: settings.atlas_size.unwrap_or(DEFAULT_SIDE),
            compression,
            quality: settings.quality,
            block: compression.map_or([4, 4], blocks::block_size),
        };
        // An image that does not load is cooked alone, which reports why.
        let measured = batch.map(files, |_, context| pages.measure(context)).into_iter();
        let measured = Vec::from_iter(measured.map(|it| it.ok().flatten()));
        let sizes =
            measured.iter().enumerate().filter_map(|(at, it)| Some((at, it.as_ref()?.size)));
        let layouts = layout::arrange(sizes.collect(), pages.side, pages.block);
        let path = |number| Path::new(&format!("{ATLAS_FOLDER}/{}-{number}", batch.name()));
        let paths = (0..layouts.len()).map(path).collect::<Result<Vec<_>, _>>()?;
        let drawn = batch
            .map(&paths, |number, context| pages.draw(&layouts[number], files, &measured, context));
        Ok(drawn.into_iter().collect::<Result<(), _>>()?)
    }
}

impl Pages {
    /// None if the context's image cannot go on a page.
    fn measure(&self, context: &mut BuildContext<'_>) -> LoadResult<Option<Measured>> {
        let (cause, remedy) = match self.fit(&load(context)?, context) {
            Ok(measured) => return Ok(Some(measured)),
            Err(misfit) => misfit,
        };
        let warning = Error::unsupported(format!("it is left out of its atlas, {cause}"));
        let remedy = format!("{remedy}, or give it atlas = \"default\"");
        context.warn_as("left_out_of_atlas", warning.with_remedy(remedy));
        Ok(None)
    }

    /// The error says why an image cannot go on a page, and what would let it.
    fn fit(
        &self,
        bitmap: &Bitmap,
        context: &mut BuildContext<'_>,
    ) -> Result<Measured, (String, &'static str)> {
        let (size, side) = ([bitmap.width(), bitmap.height()], self.side);
        if layout::cell(size, self.block).iter().any(|&own| own > side)
            || (bitmap.format(), bitmap.shape(), bitmap.levels())
                != (PixelFormat::Rgba8, Shape::Single, 1)
        {
            let cause = format!("whose pages are one level of RGBA8 and {side}×{side}");
            return Err((cause, "raise atlas_size"));
        }
        let Some(compression) = self.compression else {
            return Ok(Measured { size, served: &ImageUse::ALL });
        };
        let is_for_colour =
            !matches!(compression, Compression::Bc4 | Compression::Bc5 | Compression::Bc6h);
        let usage = uses::use_with("", bitmap, &context.settings());
        match blocks::uses_served(compression, bitmap, usage) {
            Ok(served) if is_for_colour => Ok(Measured { size, served }),
            _ => {
                let cause = format!("whose pages cannot hold it as {compression}");
                Err((cause, "give the atlas another compression"))
            }
        }
    }

    /// Stores the context's page, and for each of its sprites where to cut that from.
    fn draw(
        &self,
        page: &layout::Page,
        files: &[Path],
        measured: &[Option<Measured>],
        context: &mut BuildContext<'_>,
    ) -> LoadResult<()> {
        let ([width, height], path) = (page.size, context.file().clone());
        let mut pixels = context.pool().zeroed(PixelFormat::Rgba8.image_len(width, height))?;
        for &(index, rect) in &page.sprites {
            let (file, context) = (&files[index], &mut context.for_file(&files[index]));
            let mut on_page = load(context)?;
            let expected = (rect.width, rect.height, PixelFormat::Rgba8);
            if (on_page.width(), on_page.height(), on_page.format()) != expected {
                let error = Error::new(ErrorKind::Io, "it changed during the build");
                return Err(error.in_file(file).with_remedy("build again").into());
            }
            layout::draw(&on_page, rect, self.block, pixels.as_chunks_mut().0, width);
            if let Some(Measured { served, .. }) = measured[index] {
                on_page = on_page.restricted_to(served);
            }
            uses::store_other_uses(&*context.consume(file)?, &on_page, context)?;
            // With both forms it loads as a sprite, and still as a bitmap or a texture of its own.
            let region =
                AtlasRegion { page: wire::relative(&path, file), rect, metadata: on_page.metadata };
            context.report("role", ImageRole::Interface.to_string());
            context.store_bytes::<Bitmap>(region.cook());
            context.store_bytes::<Sprite>(wire::encode(&region));
            context.refer_to(&path);
        }
        let mut page = Bitmap::new(width, height, PixelFormat::Rgba8, pixels.freeze())?;
        page.metadata.role = Some(ImageRole::Interface);
        if let Some(compression) = self.compression {
            page = blocks::compress_as(compression, self.quality, &page, ImageUse::Color)?;
        }
        context.store(&page).map(drop)
    }
}

/// The context's image, after the build steps that come before encoding.
fn load(context: &mut BuildContext<'_>) -> LoadResult<Bitmap> {
    let file = context.file().clone();
    let bitmap = Bitmap::clone(&*context.consume(file)?);
    context.run_steps(bitmap, ..ENCODING)
}
