//! The size, shape and format that a texture has on a device.

use sutler::{Shape, Texture};
use wgpu::TextureViewDimension as Dimension;

use crate::formats::Storage;

/// A reload can write into the old texture only if all of this is unchanged.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct TextureLayout {
    pub(super) size: wgpu::Extent3d,
    pub(super) levels: u32,
    pub(super) storage: Storage,
    pub(super) dimension: Dimension,
}

impl TextureLayout {
    pub(super) fn of(texture: &Texture, device: &wgpu::Device) -> Self {
        Self {
            size: extent(texture.width(), texture.height(), texture.shape().layers()),
            levels: texture.levels(),
            storage: Storage::choose(texture, device),
            dimension: match texture.shape() {
                Shape::Single => Dimension::D2,
                Shape::Cube => Dimension::Cube,
                Shape::CubeArray(_) => Dimension::CubeArray,
                Shape::Volume(_) => Dimension::D3,
                _ => Dimension::D2Array,
            },
        }
    }

    pub(super) fn descriptor(&self) -> wgpu::TextureDescriptor<'static> {
        wgpu::TextureDescriptor {
            label: None,
            size: self.size,
            mip_level_count: self.levels,
            sample_count: 1,
            dimension: self.dimension.compatible_texture_dimension(),
            format: self.storage.format,
            usage: wgpu::TextureUsages::TEXTURE_BINDING | wgpu::TextureUsages::COPY_DST,
            view_formats: &[],
            texture_binding_view_dimension: Some(self.dimension),
        }
    }
}

pub(super) fn extent(width: u32, height: u32, depth_or_array_layers: u32) -> wgpu::Extent3d {
    wgpu::Extent3d { width, height, depth_or_array_layers }
}
