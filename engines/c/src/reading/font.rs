//! Text. A BMFont's pages come as patches too, so that a renderer has one way to draw every font.

use sutler::font::{AtlasCursor, Ink, Quad};
use sutler::vfs::parallel::lock;
use sutler::{AssetId, Buffer, Font};

use crate::abi::numbers::{INK_CHANNEL, INK_COLOR, INK_DISTANCE};
use crate::abi::{self, Patch, Rect, TextSize};
use crate::arguments::{Opaque, SizeOf, Text, Versioned};
use crate::entry::AssetEntry;
use crate::error::{CallError, call};
use crate::handle::Handle;

/// How much of its font's pages a handle has given.
#[derive(Default)]
pub(crate) struct Uploads {
    atlas: AtlasCursor,
    /// Each page's texture and its revision.
    textures: Vec<Option<(AssetId, u32)>>,
}

impl Uploads {
    /// Each patch, with the texels that it is yet to point to.
    fn refresh(&mut self, font: &Font) -> Vec<(Patch, Buffer)> {
        let patch =
            |page: usize, [page_width, page_height]: [u32; 2], rect, starts_page: bool| Patch {
                pixels: std::ptr::null(),
                rect,
                page: page as u32,
                page_width,
                page_height,
                starts_page: starts_page.into(),
            };
        let glyphs = font.changes(&mut self.atlas).into_iter().map(|it| {
            (patch(it.page(), it.page_size(), it.rect().into(), it.starts_page()), it.to_rgba8())
        });
        let mut patches: Vec<_> = glyphs.collect();

        self.textures.resize(font.textures().len(), None);
        for (page, (texture, given)) in font.textures().iter().zip(&mut self.textures).enumerate() {
            let latest = (texture.id(), texture.revision());
            if given.replace(latest) != Some(latest)
                && let Some(surface) = texture.read().surface(0, 0)
            {
                let (width, height) = (surface.width(), surface.height());
                let whole = Rect { x: 0, y: 0, width, height };
                patches.push((patch(page, [width, height], whole, true), surface.to_rgba8()));
            }
        }
        patches
    }
}

impl From<&Quad> for abi::Quad {
    fn from(quad: &Quad) -> Self {
        let (ink, channel) = match quad.ink {
            Ink::Channel(channel) => (INK_CHANNEL, channel.into()),
            Ink::Distance => (INK_DISTANCE, 0),
            _ => (INK_COLOR, 0),
        };
        let ([x, y], [width, height]) = (quad.position, quad.size);
        Self { x, y, width, height, rect: quad.rect.into(), page: quad.page as u32, ink, channel }
    }
}

#[unsafe(no_mangle)]
extern "C" fn sutler_measure_text(
    font: Handle<AssetEntry>,
    text: Text,
    measures: Versioned<TextSize>,
    size: SizeOf<TextSize>,
) -> i32 {
    call(|| {
        measures.fill(size, || {
            let font = font.share::<Font>()?;
            let ([width, height], metrics) = (font.measure(text.required("text")?), font.metrics());
            Ok(TextSize {
                width,
                height,
                ascent: metrics.ascent,
                descent: metrics.descent,
                line_height: metrics.line_height,
                distance_range: font.distance_range().unwrap_or(0.0),
            })
        })
    })
}

#[unsafe(no_mangle)]
extern "C" fn sutler_draw_text(
    handle: Handle<AssetEntry>,
    text: Text,
    upload: Option<extern "C" fn(Opaque, &Patch)>,
    draw: Option<extern "C" fn(Opaque, &abi::Quad)>,
    user: Opaque,
) -> i32 {
    call(|| {
        let font = handle.share::<Font>()?;
        let upload = upload.ok_or_else(|| CallError::null("upload"))?;
        let draw = draw.ok_or_else(|| CallError::null("draw"))?;
        let layout = font.layout(text.required("text")?);
        let uploads = handle.with(|entry| entry.uploads.get_or_insert_default().clone())?;
        let patches = lock(&uploads).refresh(&font);
        for (patch, texels) in patches {
            upload(user, &Patch { pixels: texels.as_ptr().cast(), ..patch });
        }
        for quad in layout.quads() {
            draw(user, &quad.into());
        }
        Ok(())
    })
}
