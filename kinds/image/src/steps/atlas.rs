//! The batch step that puts sprites on shared pages, for the setting `atlas`.
//!
//! Its images may not fit in memory together, so each is loaded twice: to be measured, and then to
//! be drawn on its page.

mod layout;

use sutler_core::vfs::Path;
use sutler_core::{
    Batch, BatchStep, BuildContext, Error, ErrorKind, LoadResult, import_settings, wire,
};

use super::blocks::{Blocks, Loss};
use super::{ENCODING, uses};
use crate::cooked::AtlasRegion;
use crate::settings::{AtlasSettings, BitmapSettings, Compression};
use crate::sprite::ATLAS_FOLDER;
use crate::{Bitmap, ColorSpace, PixelFormat, Shape, Sprite};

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
    }
}

/// What is decided of all the pages before any image is loaded.
struct Pages {
    side: u32,
    asked: Option<Blocks>,
    /// The size of a block of the format that is asked for, and of those that it falls back to.
    block: [u32; 2],
}

/// An image that fits on a page.
struct Member {
    size: [u32; 2],
    /// What the compression that is asked for would destroy of it.
    loss: Option<Loss>,
}

impl BatchStep for Atlas {
    type Asset = Sprite;
    type Settings = PageSettings;

    const NAME: &'static str = "atlas";
    const VERSION: u32 = 1;

    fn batch_of(&self, _: &Path, settings: &PageSettings) -> Option<String> {
        settings.atlas.clone()
    }

    fn run(&self, batch: &Batch<'_>, settings: &PageSettings) -> LoadResult<()> {
        let (files, asked) = (batch.files(), settings.compression.and_then(Blocks::of));
        let block = asked.unwrap_or(Blocks::BC7).format.block_size();
        let pages = Pages { side: settings.atlas_size.unwrap_or(DEFAULT_SIDE), asked, block };
        // An image that does not load is cooked alone, which reports why.
        let measured = batch.map(files, |_, context| pages.measure(context));
        let members: Vec<_> = measured.into_iter().map(|member| member.ok().flatten()).collect();
        let members =
            || members.iter().enumerate().filter_map(|(index, it)| Some((index, it.as_ref()?)));

        // Either fallback holds any RGBA8 image, so the first loss decides.
        let loss = members().find_map(|(index, member)| Some((index, member.loss.as_ref()?)));
        let blocks = loss.map_or(asked, |(_, loss)| loss.fallback);
        let sizes = members().map(|(index, member)| (index, member.size)).collect();
        let layouts = layout::arrange(sizes, pages.side, block);
        let path = |number| Path::new(&format!("{ATLAS_FOLDER}/{}-{number}", batch.name()));
        let paths = (0..layouts.len()).map(path).collect::<Result<Vec<_>, _>>()?;
        let drawn = batch.map(&paths, |number, context| {
            let has_loss = |(index, _): &(usize, _)| {
                layouts[number].sprites.iter().any(|(own, _)| own == index)
            };
            if let Some(((index, loss), asked)) = loss.filter(has_loss).zip(asked) {
                loss.report(
                    asked,
                    ", with the rest of its atlas",
                    &mut context.for_file(&files[index]),
                );
            }
            pages.draw(&layouts[number], files, blocks, context)
        });
        Ok(drawn.into_iter().collect::<Result<(), _>>()?)
    }
}

impl Pages {
    /// None if it cannot go on a page.
    fn measure(&self, context: &mut BuildContext<'_>) -> LoadResult<Option<Member>> {
        let bitmap = load(context)?;
        let (size, side) = ([bitmap.width(), bitmap.height()], self.side);
        if layout::cell(size, self.block).iter().any(|&own| own > side)
            || (bitmap.format(), bitmap.shape(), bitmap.levels())
                != (PixelFormat::Rgba8, Shape::Single, 1)
        {
            let cause = format!(
                "it is left out of its atlas, whose pages are one level of RGBA8 and {side}×{side}"
            );
            let remedy = "raise atlas_size, or give it atlas = \"default\"";
            let warning = Error::new(ErrorKind::Unsupported, cause).with_remedy(remedy);
            context.warn_as("left_out_of_atlas", warning);
            return Ok(None);
        }
        let loss = match self.asked {
            Some(asked) if asked.format == PixelFormat::Bc6h => {
                Some(Loss::new("an atlas's pages hold 8-bit colour", Some(Blocks::BC7)))
            }
            Some(asked) => asked.loss(&bitmap, uses::use_with("", &bitmap, &context.settings())),
            None => None,
        };
        Ok(Some(Member { size, loss }))
    }

    /// Stores the context's page, and for each of its sprites where to cut that from.
    fn draw(
        &self,
        page: &layout::Page,
        files: &[Path],
        blocks: Option<Blocks>,
        context: &mut BuildContext<'_>,
    ) -> LoadResult<()> {
        let ([width, height], path) = (page.size, context.file().clone());
        let mut pixels = context.pool().zeroed(PixelFormat::Rgba8.image_len(width, height))?;
        for &(index, rect) in &page.sprites {
            let (file, context) = (&files[index], &mut context.for_file(&files[index]));
            let mut on_page = load(context)?;
            let measured = (rect.width, rect.height, PixelFormat::Rgba8);
            if (on_page.width(), on_page.height(), on_page.format()) != measured {
                let error = Error::new(ErrorKind::Io, "it changed during the build");
                return Err(error.in_file(file).with_remedy("build again").into());
            }
            layout::draw(&on_page, rect, self.block, pixels.as_chunks_mut().0, width);
            if let Some(blocks) = blocks {
                let usage = uses::use_with("", &on_page, &context.settings());
                let kept = blocks.uses_kept(&on_page, usage);
                on_page = on_page.restricted_to(kept);
            }
            uses::store_other_uses(&*context.consume(file)?, &on_page, context)?;
            // With both forms it loads as a sprite, and still as a bitmap or a texture of its own.
            let region =
                AtlasRegion { page: wire::relative(&path, file), rect, metadata: on_page.metadata };
            context.store_bytes::<Bitmap>(region.cook());
            context.store_bytes::<Sprite>(wire::encode(&region));
            context.refer_to(&path);
        }
        let mut page = Bitmap::new(width, height, PixelFormat::Rgba8, pixels.freeze())?;
        if let Some(blocks) = blocks {
            page = blocks.compress(&page, ColorSpace::Srgb)?;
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
