//! Changes which levels a streamed texture has, by copying those that it keeps on the GPU.

use std::ops::Range;
use std::sync::Arc;

use sutler::{LoadResult, Texture, UploadLevels, Uploading};

use super::{GpuTexture, TextureLayout};
use crate::Wgpu;

impl UploadLevels<Texture> for Wgpu {
    fn size_from(&self, coarse: &Texture, first: u32) -> u64 {
        TextureLayout::of(coarse, &self.device).starting_at(first, &self.device).bytes()
    }

    fn can_copy_levels(&self, old: &GpuTexture, first: u32) -> bool {
        self.copies.can_record()
            && old.layout.starting_at(first, &self.device).storage == old.layout.storage
    }

    fn grow(
        &mut self,
        old: &GpuTexture,
        finer: &Arc<Texture>,
        _: &Uploading<'_>,
    ) -> LoadResult<GpuTexture> {
        let first = finer.first_level();
        self.copy_of(old, first, first + finer.levels()..old.layout.end)
    }

    fn shrink(&mut self, old: &GpuTexture, first: u32) -> LoadResult<GpuTexture> {
        self.copy_of(old, first, first..old.layout.end)
    }

    fn flush(&mut self) {
        self.copies.flush();
    }
}

impl Wgpu {
    /// A texture that starts at `first`, with the `kept` levels of `old`.
    fn copy_of(
        &mut self,
        old: &GpuTexture,
        first: u32,
        kept: Range<u32>,
    ) -> LoadResult<GpuTexture> {
        let layout = old.layout.starting_at(first, &self.device);
        let new = self.textures.create(layout, old.sampler.clone())?;
        for level in kept {
            let [source, target] = [old, &new].map(|own| wgpu::TexelCopyTextureInfo {
                mip_level: level - own.first_level(),
                ..own.texture().as_image_copy()
            });
            self.copies.copy_level(source, target, layout.physical_size(level));
        }
        Ok(new)
    }
}
