//! Draws the previews that are made of parts of textures.

use sutler_core::Picture;

use crate::{Rect, Texture};

/// A larger picture is drawn at a whole fraction of its size.
const LONGEST_SIDE: u64 = 4096;

pub struct Canvas {
    size: [i64; 2],
    shrink: i64,
    pixels: Vec<[u8; 4]>,
}

/// A texture's top level as RGBA8.
pub fn picture_of(texture: &Texture) -> Picture {
    let top = texture.surface(0, 0).expect("a texture is never empty");
    Picture::new(texture.width(), texture.height(), top.to_rgba8())
}

/// Nothing where `x` and `y` lie outside.
pub fn pixel(picture: &Picture, x: i64, y: i64) -> [u8; 4] {
    let (width, height) = (i64::from(picture.width()), i64::from(picture.height()));
    let is_inside = (0..width).contains(&x) && (0..height).contains(&y);
    if is_inside { picture.rgba8().as_chunks().0[(y * width + x) as usize] } else { [0; 4] }
}

impl Canvas {
    pub fn new(size: [u64; 2], background: [u8; 4]) -> Self {
        let shrink = size[0].max(size[1]).div_ceil(LONGEST_SIDE).max(1);
        let size = size.map(|side| side.div_ceil(shrink).max(1) as i64);
        Self { size, shrink: shrink as i64, pixels: vec![background; (size[0] * size[1]) as usize] }
    }

    /// Lays `colour` over an area. It is asked for each place in that, from its corner.
    pub fn paint(&mut self, area: Rect, opacity: f32, colour: impl Fn(i64, i64) -> [u8; 4]) {
        let span = |start: i32, len: u32, side: i64| {
            let shrunk = |at: i64| (at + self.shrink - 1).div_euclid(self.shrink).clamp(0, side);
            shrunk(start.into())..shrunk(i64::from(start) + i64::from(len))
        };
        for y in span(area.y, area.height, self.size[1]) {
            for x in span(area.x, area.width, self.size[0]) {
                let over = colour(
                    x * self.shrink - i64::from(area.x),
                    y * self.shrink - i64::from(area.y),
                );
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

    pub fn finish(self) -> Picture {
        Picture::new(self.size[0] as u32, self.size[1] as u32, self.pixels.into_flattened())
    }
}
