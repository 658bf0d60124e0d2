//! A font's atlas, kept up with the glyphs that it gains.

use std::cell::RefCell;
use std::collections::VecDeque;
use std::sync::Arc;

use sutler::font::{AtlasCursor, AtlasUpdate};
use sutler::{Device, Font, LoadResult, Manager, Upload, Uploading, Written};

use crate::{GpuTexture, Wgpu};

const GLYPHS_PER_PIECE: usize = 8;

/// A [`Font`] with its atlas on the GPU. [`TextRenderer`](crate::TextRenderer) draws with it.
#[derive(Debug)]
pub struct GpuFont {
    font: Arc<Font>,
    atlas: RefCell<Atlas>,
}

#[derive(Debug, Default)]
struct Atlas {
    cursor: AtlasCursor,
    pending: VecDeque<AtlasUpdate>,
    pages: Vec<GpuTexture>,
}

impl GpuFont {
    /// The font, to lay text out with.
    pub fn font(&self) -> &Font {
        &self.font
    }

    /// The texture of a [quad's page](sutler::font::Quad::page), with every glyph that has been
    /// laid out so far. A BMFont's may not have arrived yet.
    pub fn page(&self, device: &Device<Wgpu>, page: usize) -> Option<GpuTexture> {
        if let Some(texture) = self.font.textures().get(page) {
            return device.get(texture).filter(|texture| !texture.is_placeholder()).cloned();
        }
        self.upload_glyphs(device.engine(), usize::MAX).ok()?;
        self.atlas.borrow().pages.get(page).cloned()
    }

    /// Uploads glyphs that the atlas has gained, and returns whether more are pending.
    fn upload_glyphs(&self, engine: &Wgpu, max_glyphs: usize) -> LoadResult<bool> {
        let Atlas { cursor, pending, pages } = &mut *self.atlas.borrow_mut();
        pending.extend(self.font.changes(cursor));
        if pending.is_empty() {
            return Ok(false);
        }
        engine.checked(|| {
            for update in pending.drain(..max_glyphs.min(pending.len())) {
                if update.starts_page() {
                    pages.push(engine.textures.page(update.page_size()));
                }
                let pixels = update.to_rgba8();
                pages[update.page()].rows([0, 0], update.rect(), &pixels).write(&engine.queue);
            }
            !pending.is_empty()
        })
    }
}

impl Upload<Font> for Wgpu {
    type Object = GpuFont;

    const KEEPS_ASSET: bool = true;

    fn configure(&self, manager: &Manager) -> sutler::Result<()> {
        self.report_formats(manager)
    }

    fn create(&mut self, font: &Arc<Font>, _: &Uploading<'_>) -> LoadResult<GpuFont> {
        Ok(GpuFont { font: font.clone(), atlas: RefCell::default() })
    }

    fn write(&mut self, object: &mut GpuFont, _: &Font, _: &Uploading<'_>) -> LoadResult<Written> {
        object.upload_glyphs(self, GLYPHS_PER_PIECE).map(Written::part_if)
    }

    fn size(&self, object: &GpuFont) -> u64 {
        object.atlas.borrow().pages.iter().map(GpuTexture::bytes).sum()
    }
}
