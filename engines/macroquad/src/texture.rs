//! Textures, which macroquad takes only as one layer of RGBA8.

use std::sync::Arc;

use macroquad::miniquad::{FilterMode, MipmapFilterMode, RenderingBackend, TextureId, TextureWrap};
use macroquad::texture::Texture2D;
use sutler::{
    Error, ErrorKind, Filter, LoadResult, PlaceholderReason, Rect, Texture, Upload, UploadLevels,
    Uploading, Wrap, Written,
};

use crate::Macroquad;

/// miniquad cannot ask the driver for its limit, and few drivers take a larger texture.
const MAX_SIDE: u32 = 16384;

/// `act` must not call macroquad.
#[allow(unsafe_code)]
fn with_backend(texture: &Texture2D, act: impl FnOnce(&mut dyn RenderingBackend, TextureId)) {
    let id = texture.raw_miniquad_id();
    // SAFETY: macroquad checks the thread, and nothing else borrows its context until `act` returns.
    act(unsafe { macroquad::window::get_internal_gl() }.quad_context, id);
}

/// Draws what macroquad has batched.
#[allow(unsafe_code)]
pub(crate) fn flush() {
    // SAFETY: macroquad checks the thread, and nothing else borrows its context during the call.
    unsafe { macroquad::window::get_internal_gl() }.flush();
}

/// WebGL 1 has mip levels and wrapping only for sides that are powers of two.
#[allow(unsafe_code)]
fn is_restricted(texture: &Texture) -> bool {
    if !cfg!(target_family = "wasm")
        || texture.width().is_power_of_two() && texture.height().is_power_of_two()
    {
        return false;
    }
    // SAFETY: macroquad checks the thread, and nothing else borrows its context during the call.
    let info = unsafe { macroquad::window::get_internal_gl() }.quad_context.info();
    !info.glsl_support.v300es
}

/// Whether it asks for wrapping that the driver lacks, which would draw it black.
fn cannot_wrap(texture: &Texture) -> bool {
    texture.wrap() != Wrap::Clamp && is_restricted(texture)
}

/// macroquad frees only the textures that it made, and makes none without all of its pixels.
pub(crate) fn blank([width, height]: [u32; 2]) -> Texture2D {
    let texture = Texture2D::from_rgba8(1, 1, &[0; 4]);
    with_backend(&texture, |backend, id| {
        backend.texture_resize(id, width, height, None);
        backend.texture_set_filter(id, FilterMode::Linear, MipmapFilterMode::None);
    });
    texture
}

pub(crate) fn write(texture: &Texture2D, Rect { x, y, width, height }: Rect, rgba: &[u8]) {
    with_backend(texture, |backend, id| {
        backend.texture_update_part(id, x, y, width as i32, height as i32, rgba)
    });
}

fn set_sampling(object: &Texture2D, texture: &Texture, has_mips: bool) {
    let filter =
        if texture.filter() == Filter::Pixel { FilterMode::Nearest } else { FilterMode::Linear };
    let wrap = match texture.wrap() {
        Wrap::Repeat => TextureWrap::Repeat,
        Wrap::Mirror => TextureWrap::Mirror,
        _ => TextureWrap::Clamp,
    };
    with_backend(object, |backend, id| {
        if has_mips {
            backend.texture_generate_mipmaps(id);
        }
        backend.texture_set_filter(
            id,
            filter,
            if has_mips { MipmapFilterMode::Linear } else { MipmapFilterMode::None },
        );
        backend.texture_set_wrap(id, wrap, wrap);
    });
}

/// Counts a full chain of mip levels, as macroquad does not say whether a texture has one.
fn bytes([width, height]: [u32; 2]) -> u64 {
    u64::from(width) * u64::from(height) * 16 / 3
}

impl Upload<Texture> for Macroquad {
    type Object = Texture2D;

    fn create(&mut self, texture: &Arc<Texture>, _: &Uploading<'_>) -> LoadResult<Texture2D> {
        if texture.width().max(texture.height()) > MAX_SIDE {
            let error =
                Error::new(ErrorKind::TooLarge, format!("a side is over {MAX_SIDE} pixels"));
            return Err(error.with_remedy("give it a rule with max_size").into());
        }
        if cannot_wrap(texture) {
            let cause = "WebGL 1 wraps only textures whose sides are powers of two";
            let remedy =
                "resize it, give it wrap = \"clamp\", or choose WebGL 2 in macroquad's Conf";
            return Err(Error::new(ErrorKind::Unsupported, cause).with_remedy(remedy).into());
        }
        Ok(blank([texture.width(), texture.height()]))
    }

    /// miniquad can write only the first level in parts, so the driver makes the others.
    fn write(
        &mut self,
        object: &mut Texture2D,
        texture: &Texture,
        upload: &Uploading<'_>,
    ) -> LoadResult<Written> {
        let strip =
            texture.strip(upload.piece()).filter(|strip| (strip.level(), strip.layer()) == (0, 0));
        match &strip {
            Some(strip) => write(object, strip.rect(), &strip.try_to_rgba8()?),
            None => {
                let has_mips = texture.levels() > 1 && texture.filter() == Filter::Smooth;
                set_sampling(object, texture, has_mips && !is_restricted(texture));
            }
        }
        Ok(Written::part_if(strip.is_some()))
    }

    fn reuse(&mut self, object: &mut Texture2D, texture: &Arc<Texture>) -> bool {
        let fits = object.size().to_array() == [texture.width() as f32, texture.height() as f32]
            && !cannot_wrap(texture);
        if fits {
            set_sampling(object, texture, false);
        }
        fits
    }

    fn size(&self, object: &Texture2D) -> u64 {
        bytes([object.width() as u32, object.height() as u32])
    }

    fn placeholder(&self, reason: PlaceholderReason) -> Option<&Texture2D> {
        Some(&self.placeholders[usize::from(reason == PlaceholderReason::Failed)])
    }
}

/// miniquad cannot copy between textures, so each change of level loads a whole new one.
impl UploadLevels<Texture> for Macroquad {
    fn size_from(&self, coarse: &Texture, first: u32) -> u64 {
        bytes(coarse.whole_size().map(|side| (side >> first).max(1)))
    }
}
