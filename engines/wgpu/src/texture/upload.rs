//! Makes a texture's object, and writes it piece by piece.

use std::sync::Arc;

use sutler::{
    Buffer, LoadResult, Manager, PlaceholderReason, Rect, Strip, Texture, Upload, Uploading,
    Written,
};

use super::{GpuTexture, TextureLayout};
use crate::Wgpu;

/// A piece ends once it has this many bytes, so all of a texture's small levels are one piece.
const PIECE_BYTES: usize = 256 << 10;
/// A copy takes about as long as this many bytes, however small it is.
const MIN_COPY_BYTES: usize = 4 << 10;

impl Upload<Texture> for Wgpu {
    type Object = GpuTexture;

    fn configure(&self, manager: &Manager) -> sutler::Result<()> {
        self.report_formats(manager)
    }

    fn create(&mut self, texture: &Arc<Texture>, _: &Uploading<'_>) -> LoadResult<GpuTexture> {
        let sampler = self.sampler(texture.filter(), [texture.wrap(); 2]);
        self.textures.create(TextureLayout::of(texture, &self.device), sampler)
    }

    fn write(
        &mut self,
        object: &mut GpuTexture,
        texture: &Texture,
        upload: &Uploading<'_>,
    ) -> LoadResult<Written> {
        // Only for a streamed object does the device call `flush`, which submits what is staged.
        let is_staged = upload.is_streamed() && self.copies.can_record();
        if is_staged && !self.copies.wait_for_staging() {
            return Ok(Written::Part);
        }
        let mut written = 0;
        while let Some(strip) = texture.strip(object.strips) {
            if written >= PIECE_BYTES {
                return Ok(Written::Part);
            }
            object.strips += 1;
            let (rect, bytes) = match object.layout.storage.fallback {
                Some(fallback) => (strip.rect(), fallback.decode(&strip.surface())?),
                None => join(texture, &strip, &mut object.strips),
            };
            let rows = object.rows([strip.level(), strip.layer()], rect, &bytes);
            if is_staged {
                self.copies.stage(&rows)?;
            } else {
                self.copies.write(&rows)?;
            }
            written += bytes.len().max(MIN_COPY_BYTES);
        }
        Ok(Written::All)
    }

    fn reuse(&mut self, object: &mut GpuTexture, texture: &Arc<Texture>) -> bool {
        let fits = object.layout == TextureLayout::of(texture, &self.device);
        if fits {
            object.sampler = self.sampler(texture.filter(), [texture.wrap(); 2]);
            object.bind_group = self.bind(object, &object.sampler);
            object.strips = 0;
        }
        fits
    }

    fn size(&self, object: &GpuTexture) -> u64 {
        object.bytes()
    }

    fn placeholder(&self, reason: PlaceholderReason) -> Option<&GpuTexture> {
        Some(&self.placeholders[usize::from(reason == PlaceholderReason::Failed)])
    }
}

/// A strip with as many of those below it as make a piece. `next` is the index of the one after it.
///
/// That saves calls, and wgpu first clears any level that is not written in one.
fn join(texture: &Texture, strip: &Strip<'_>, next: &mut usize) -> (Rect, Buffer) {
    let surface = texture.surface(strip.level(), strip.layer()).expect("a strip is of a surface");
    let mut rect = strip.rect();
    let start = texture.format().image_len(rect.width, rect.y as u32) as usize;
    let mut end = start + strip.pixels().len();
    while end < surface.pixels().len().min(start + PIECE_BYTES)
        && let Some(below) = texture.strip(*next)
    {
        rect.height += below.rect().height;
        end += below.pixels().len();
        *next += 1;
    }
    (rect, surface.pixels().slice(start..end))
}
