//! A font's atlas, kept up with the glyphs that it gains, and the drawing of its quads.

use std::cell::{OnceCell, RefCell};
use std::collections::VecDeque;
use std::sync::Arc;

use macroquad::miniquad::{BlendFactor, BlendState, BlendValue, Equation};
use macroquad::prelude::{
    Color, DrawTextureParams, Material, MaterialParams, PipelineParams, ShaderSource, Texture2D,
    UniformDesc, UniformType, draw_texture_ex, gl_use_default_material, gl_use_material,
    load_material, screen_dpi_scale,
};
use sutler::font::{AtlasCursor, AtlasUpdate, Ink, Quad};
use sutler::{Device, Font, LoadResult, Upload, Uploading, Written};

use crate::{Macroquad, texture, within};

const GLYPHS_PER_PIECE: usize = 16;

/// A [`Font`] with its atlas in macroquad's textures.
#[derive(Debug)]
pub struct GpuFont {
    font: Arc<Font>,
    pages: RefCell<Pages>,
}

#[derive(Debug, Default)]
struct Pages {
    cursor: AtlasCursor,
    pending: VecDeque<AtlasUpdate>,
    textures: Vec<Texture2D>,
}

impl GpuFont {
    /// The font, to measure text with.
    pub fn font(&self) -> &Font {
        &self.font
    }

    pub(crate) fn draw(
        &self,
        device: &Device<Macroquad>,
        text: &str,
        [x, y]: [f32; 2],
        color: Color,
    ) -> [f32; 2] {
        let layout = self.font.layout(text);
        self.upload_glyphs(usize::MAX);
        let pages = self.pages.borrow();
        for quads in layout.quads().chunk_by(|a, b| (a.page, a.ink) == (b.page, b.ink)) {
            let first = &quads[0];
            let held = self.font.textures().get(first.page).and_then(|texture| device.get(texture));
            let Some(page) = held.or(pages.textures.get(first.page)) else { continue };
            let material = (first.ink != Ink::Color)
                .then(|| device.engine().glyph_material.set_for(first, &self.font))
                .flatten();
            if let Some(material) = material {
                gl_use_material(material);
            }
            for quad in quads {
                let params =
                    DrawTextureParams { dest_size: Some(quad.size.into()), ..Default::default() };
                draw_texture_ex(
                    page,
                    x + quad.position[0],
                    y + quad.position[1],
                    color,
                    within(quad.rect, params),
                );
            }
            if material.is_some() {
                gl_use_default_material();
            }
        }
        layout.size()
    }

    /// Uploads glyphs that the atlas has gained, and returns whether more are pending.
    fn upload_glyphs(&self, max_glyphs: usize) -> bool {
        let Pages { cursor, pending, textures } = &mut *self.pages.borrow_mut();
        pending.extend(self.font.changes(cursor));
        for update in pending.drain(..max_glyphs.min(pending.len())) {
            if update.starts_page() {
                textures.push(texture::blank(update.page_size()));
            }
            texture::write(&textures[update.page()], update.rect(), &update.to_rgba8());
        }
        !pending.is_empty()
    }
}

/// The material for glyphs that are not plain pictures, made when one is first drawn.
#[derive(Debug, Default)]
pub(crate) struct GlyphMaterial(OnceCell<Option<Material>>);

/// macroquad deletes a material at once, and panics if it has yet to draw with it.
impl Drop for GlyphMaterial {
    fn drop(&mut self) {
        if self.0.get().is_some_and(Option::is_some) {
            texture::flush();
        }
    }
}

impl GlyphMaterial {
    fn set_for(&self, quad: &Quad, font: &Font) -> Option<&Material> {
        let material = self
            .0
            .get_or_init(|| {
                Self::make().inspect_err(|error| log::error!(target: "sutler", "{error}")).ok()
            })
            .as_ref()?;
        let scale = quad.size[0] / quad.rect.width as f32 * screen_dpi_scale();
        let range = font.distance_range().filter(|_| quad.ink == Ink::Distance);
        material.set_uniform("range", range.map_or(0.0, |range| (range * scale).max(1.0)));
        material.set_uniform(
            "channel",
            [0, 1, 2, 3].map(|channel| f32::from(quad.ink == Ink::Channel(channel))),
        );
        Some(material)
    }

    fn make() -> Result<Material, macroquad::Error> {
        let alpha = BlendValue::SourceAlpha;
        let over = BlendState::new(
            Equation::Add,
            BlendFactor::Value(alpha),
            BlendFactor::OneMinusValue(alpha),
        );
        let params = MaterialParams {
            pipeline_params: PipelineParams { color_blend: Some(over), ..Default::default() },
            uniforms: vec![
                UniformDesc::new("channel", UniformType::Float4),
                UniformDesc::new("range", UniformType::Float1),
            ],
            ..Default::default()
        };
        load_material(
            ShaderSource::Glsl {
                vertex: include_str!("ink.vert"),
                fragment: include_str!("ink.frag"),
            },
            params,
        )
    }
}

impl Upload<Font> for Macroquad {
    type Object = GpuFont;

    const KEEPS_ASSET: bool = true;

    fn create(&mut self, font: &Arc<Font>, _: &Uploading<'_>) -> LoadResult<GpuFont> {
        Ok(GpuFont { font: font.clone(), pages: RefCell::default() })
    }

    fn write(&mut self, atlas: &mut GpuFont, _: &Font, _: &Uploading<'_>) -> LoadResult<Written> {
        Ok(Written::part_if(atlas.upload_glyphs(GLYPHS_PER_PIECE)))
    }

    fn size(&self, atlas: &GpuFont) -> u64 {
        atlas
            .pages
            .borrow()
            .textures
            .iter()
            .map(|page| page.width() as u64 * page.height() as u64 * 4)
            .sum()
    }
}
