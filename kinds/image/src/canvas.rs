//! Composes previews from parts of textures, for kinds such as animations, maps and fonts.

use sutler_core::Picture;

use crate::{Rect, Texture};

/// A larger picture is drawn at a whole fraction of its size.
const MAX_SIDE: u64 = 4096;

/// An RGBA8 picture that is being drawn. One over 4,096 pixels a side is drawn scaled down.
#[derive(Debug)]
pub struct Canvas {
    size: [i64; 2],
    scale: i64,
    pixels: Vec<[u8; 4]>,
}

/// A texture's top level as RGBA8.
pub fn picture_of(texture: &Texture) -> Picture {
    let top = texture.surface(0, 0).expect("a texture is never empty");
    Picture::new(texture.width(), texture.height(), top.to_rgba8())
}

/// One pixel of a picture, or transparent black outside it.
pub fn pixel(picture: &Picture, x: i64, y: i64) -> [u8; 4] {
    let (width, height) = (i64::from(picture.width()), i64::from(picture.height()));
    let is_inside = (0..width).contains(&x) && (0..height).contains(&y);
    if is_inside { picture.rgba8().as_chunks().0[(y * width + x) as usize] } else { [0; 4] }
}

impl Canvas {
    /// Makes a canvas of this width and height, filled with one colour.
    pub fn new(size: [u64; 2], background: [u8; 4]) -> Self {
        let scale = size[0].max(size[1]).div_ceil(MAX_SIDE).max(1);
        let size = size.map(|side| side.div_ceil(scale).max(1) as i64);
        Self { size, scale: scale as i64, pixels: vec![background; (size[0] * size[1]) as usize] }
    }

    /// Blends over an area. `color` is asked for each pixel, counted from the area's top left corner.
    pub fn paint(&mut self, area: Rect, opacity: f32, color: impl Fn(i64, i64) -> [u8; 4]) {
        let span = |start: i32, len: u32, side: i64| {
            let scaled = |at: i64| (at + self.scale - 1).div_euclid(self.scale).clamp(0, side);
            scaled(start.into())..scaled(i64::from(start) + i64::from(len))
        };
        for y in span(area.y, area.height, self.size[1]) {
            for x in span(area.x, area.width, self.size[0]) {
                let over =
                    color(x * self.scale - i64::from(area.x), y * self.scale - i64::from(area.y));
                let under = &mut self.pixels[(y * self.size[0] + x) as usize];
                let top = f32::from(over[3]) * opacity;
                let bottom = f32::from(under[3]) * (1.0 - top / 255.0);
                let mix = |at: usize| {
                    (f32::from(over[at]) * top + f32::from(under[at]) * bottom) / (top + bottom)
                };
                *under = [mix(0), mix(1), mix(2), top + bottom].map(|value| value.round() as u8);
            }
        }
    }

    /// The picture as it has been drawn.
    pub fn finish(self) -> Picture {
        Picture::new(self.size[0] as u32, self.size[1] as u32, self.pixels.into_flattened())
    }
}
