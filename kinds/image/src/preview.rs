//! Facts and pictures of images, for tools.

use sha2::{Digest, Sha256};
use sutler_core::Facts;

use crate::Bitmap;
#[cfg(feature = "texture")]
use crate::canvas::{Canvas, picture_of, pixel};
#[cfg(feature = "texture")]
use crate::{Filter, Rect, Sprite, Texture, Wrap};

pub(crate) fn describe_bitmap(bitmap: &Bitmap, facts: &mut Facts) {
    facts.add("width", bitmap.width);
    facts.add("height", bitmap.height);
    facts.add("format", bitmap.format.to_string());
    if let Some(color_space) = bitmap.color_space() {
        facts.add("color_space", color_space.to_string());
    }
    if let Some(role) = bitmap.role() {
        facts.add("role", role.to_string());
    }
    facts.add("levels", bitmap.levels());
    facts.add("layers", bitmap.shape.layers());
    facts.add("cube", bitmap.shape.is_cube());
    facts.add("volume", bitmap.shape.is_volume());

    let rgba = bitmap.to_rgba8();
    let hash: String = Sha256::digest(&rgba[..]).iter().map(|byte| format!("{byte:02x}")).collect();
    facts.add("rgba8_sha256", hash);
    let pixels = rgba.as_chunks::<4>().0;
    let mean = |channel: usize| {
        let sum: u64 = pixels.iter().map(|pixel| u64::from(pixel[channel])).sum();
        (sum as f64 / pixels.len() as f64 * 1000.0).round() / 1000.0
    };
    facts.add("mean_rgba", [0, 1, 2, 3].map(mean));
}

#[cfg(feature = "texture")]
pub(crate) fn describe_texture(texture: &Texture, facts: &mut Facts) {
    describe_bitmap(&texture.image.clone().with_color_space(texture.color_space()), facts);
    let filter = match texture.filter() {
        Filter::Smooth => "smooth",
        Filter::Pixel => "pixel",
    };
    let wrap = match texture.wrap() {
        Wrap::Clamp => "clamp",
        Wrap::Repeat => "repeat",
        Wrap::Mirror => "mirror",
    };
    facts.add("filter", filter);
    facts.add("wrap", wrap);
}

#[cfg(feature = "texture")]
pub(crate) fn describe_sprite(sprite: &Sprite, facts: &mut Facts) {
    let Rect { x, y, width, height } = sprite.rect();
    facts.add("page", sprite.texture().key().as_str());
    facts.add("x", x);
    facts.add("y", y);
    facts.add("width", width);
    facts.add("height", height);
}

#[cfg(feature = "texture")]
pub(crate) fn sprite_picture(sprite: &Sprite) -> sutler_core::Picture {
    let (page, rect) = (picture_of(&sprite.texture().read()), sprite.rect());
    let mut canvas = Canvas::new([rect.width.into(), rect.height.into()], [0; 4]);
    canvas.paint(Rect { x: 0, y: 0, ..rect }, 1.0, |x, y| {
        pixel(&page, x + i64::from(rect.x), y + i64::from(rect.y))
    });
    canvas.finish()
}
