//! Draws Sutler's textures, sprites, animations and text with macroquad.
//!
//! Make a [`Device`] of a [`Macroquad`], and [`Draw`] with it. Each frame, update the
//! manager and then the device.

mod font;
mod texture;

use macroquad::color::Color;
use macroquad::math::Rect;
use macroquad::texture::{DrawTextureParams, Texture2D, draw_texture_ex};
use sutler::animation::Frame;
use sutler::{AsKey, Device, Font, Sprite, Status, Texture};

pub use font::GpuFont;

/// The engine of a [`Device`] that makes macroquad's objects.
#[derive(Debug)]
pub struct Macroquad {
    /// For a texture that is on its way, and for one that failed.
    placeholders: [Texture2D; 2],
    glyph_material: font::GlyphMaterial,
}

impl Macroquad {
    /// Call this on macroquad's thread, once its window is open.
    pub fn new() -> Self {
        let placeholders = [[0; 4], [255, 0, 255, 255]]
            .map(|pixel| Texture2D::from_rgba8(16, 16, &pixel.repeat(16 * 16)));
        Self { placeholders, glyph_material: font::GlyphMaterial::default() }
    }
}

impl Default for Macroquad {
    fn default() -> Self {
        Self::new()
    }
}

/// Draws assets by their keys. One that is not there yet starts to load, and is left out.
pub trait Draw: sealed::Sealed {
    /// As macroquad's `draw_texture_ex`.
    fn draw_texture(
        &self,
        key: impl AsKey<Texture>,
        x: f32,
        y: f32,
        color: Color,
        params: DrawTextureParams,
    );

    /// Draws an image, whether or not a build has put it in an atlas. A `source` is within it.
    fn draw_sprite(
        &self,
        key: impl AsKey<Sprite>,
        x: f32,
        y: f32,
        color: Color,
        params: DrawTextureParams,
    );

    /// Draws one frame of an [`Animation`](sutler::Animation). A `source` is within it.
    fn draw_frame(&self, frame: &Frame, x: f32, y: f32, color: Color, params: DrawTextureParams);

    /// Draws text from its top left corner, and returns its size.
    fn draw_text(
        &self,
        font: impl AsKey<Font>,
        text: &str,
        x: f32,
        y: f32,
        color: Color,
    ) -> Option<[f32; 2]>;
}

mod sealed {
    pub trait Sealed {}

    impl Sealed for sutler::Device<crate::Macroquad> {}
}

impl Draw for Device<Macroquad> {
    fn draw_texture(
        &self,
        key: impl AsKey<Texture>,
        x: f32,
        y: f32,
        color: Color,
        params: DrawTextureParams,
    ) {
        if let Some(texture) = self.get(key) {
            draw_texture_ex(texture, x, y, color, params);
        }
    }

    fn draw_sprite(
        &self,
        key: impl AsKey<Sprite>,
        x: f32,
        y: f32,
        color: Color,
        params: DrawTextureParams,
    ) {
        if let Some(sprite) = self.assets().get::<Sprite>(key.descriptor()) {
            let sprite = sprite.read();
            self.draw_texture(sprite.texture(), x, y, color, within(sprite.rect(), params));
        } else if self.assets().status(key) == Status::Failed {
            draw_texture_ex(&self.engine().placeholders[1], x, y, color, params);
        }
    }

    fn draw_frame(&self, frame: &Frame, x: f32, y: f32, color: Color, params: DrawTextureParams) {
        self.draw_texture(&frame.texture, x, y, color, within(frame.rect, params));
    }

    fn draw_text(
        &self,
        font: impl AsKey<Font>,
        text: &str,
        x: f32,
        y: f32,
        color: Color,
    ) -> Option<[f32; 2]> {
        Some(self.get(font)?.draw(self, text, [x, y], color))
    }
}

fn within(area: sutler::Rect, params: DrawTextureParams) -> DrawTextureParams {
    let area = Rect::new(area.x as f32, area.y as f32, area.width as f32, area.height as f32);
    DrawTextureParams {
        source: Some(params.source.map_or(area, |part| part.offset(area.point()))),
        ..params
    }
}

#[cfg(doctest)]
#[doc = include_str!("../../../docs/macroquad.md")]
struct Manual;
