//! Textures, which macroquad takes only as one layer of RGBA8.

use std::sync::Arc;

use macroquad::miniquad::{FilterMode, MipmapFilterMode, RenderingBackend, TextureId, TextureWrap};
use macroquad::texture::Texture2D;
use sutler::{
    Error, ErrorKind, Filter, LoadResult, Rect, StandIn, Texture, Upload, Uploading, Wrap, Written,
};

use crate::Macroquad;

/// miniquad cannot ask the driver, and few take more.
const LONGEST_SIDE: u32 = 16384;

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

impl Upload<Texture> for Macroquad {
    type Object = Texture2D;

    fn create(&mut self, texture: &Arc<Texture>, _: &Uploading<'_>) -> LoadResult<Texture2D> {
        if texture.width().max(texture.height()) > LONGEST_SIDE {
            let error =
                Error::new(ErrorKind::TooLarge, format!("a side is over {LONGEST_SIDE} pixels"));
            return Err(error.with_remedy("give it a rule with max_size").into());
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
            Some(strip) => write(object, strip.rect(), &strip.to_rgba8()),
            None => {
                // WebGL 1 has levels only for sides that are powers of two.
                let can = !cfg!(target_family = "wasm")
                    || [texture.width(), texture.height()].map(u32::is_power_of_two) == [true; 2];
                set_sampling(
                    object,
                    texture,
                    can && texture.levels() > 1 && texture.filter() == Filter::Smooth,
                );
            }
        }
        Ok(Written::unless_more(strip.is_some()))
    }

    fn refit(&mut self, object: &mut Texture2D, texture: &Arc<Texture>) -> bool {
        let fits = object.size().to_array() == [texture.width() as f32, texture.height() as f32];
        if fits {
            set_sampling(object, texture, false);
        }
        fits
    }

    /// As if it had levels.
    fn size(&self, object: &Texture2D) -> u64 {
        object.width() as u64 * object.height() as u64 * 16 / 3
    }

    fn placeholder(&self, stand_in: StandIn) -> Option<&Texture2D> {
        Some(&self.placeholders[usize::from(stand_in == StandIn::Failed)])
    }
}
