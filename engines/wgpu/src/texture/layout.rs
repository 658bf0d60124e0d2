//! The size, shape and format that a texture has on a device.

use sutler::{ColorSpace, PixelFormat, Sampling, Shape, Texture};
use wgpu::{TextureUsages, TextureViewDimension as Dimension};

use crate::formats::{Image, Storage};

/// Some of an asset's levels, which are numbered as in the whole asset. A reload can write into the
/// old texture only if all of this is unchanged.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct TextureLayout {
    /// The asset's level 0.
    whole: Image,
    pub(super) first: u32,
    /// One past its last level.
    pub(super) end: u32,
    pub(super) storage: Storage,
}

impl TextureLayout {
    pub(super) fn of(texture: &Texture, device: &wgpu::Device) -> Self {
        let whole = Image {
            size: texture.whole_size(),
            shape: texture.shape(),
            format: texture.format(),
            color_space: texture.color_space(),
            sampling: texture.sampling(),
        };
        let first = texture.first_level();
        Self::new(whole, first, first + texture.levels(), device)
    }

    /// One level of linear RGBA8.
    pub(super) fn page(size: [u32; 2], device: &wgpu::Device) -> Self {
        let whole = Image {
            size,
            shape: Shape::Single,
            format: PixelFormat::Rgba8,
            color_space: ColorSpace::Linear,
            sampling: Sampling::Direct,
        };
        Self::new(whole, 0, 1, device)
    }

    /// The same texture from another first level. Its storage can differ, as some devices take
    /// blocks only if that level's sides are whole blocks.
    pub(super) fn starting_at(&self, first: u32, device: &wgpu::Device) -> Self {
        Self::new(self.whole, first.min(self.end - 1), self.end, device)
    }

    pub(super) fn dimension(&self) -> Dimension {
        match self.whole.shape {
            Shape::Single => Dimension::D2,
            Shape::Cube => Dimension::Cube,
            Shape::CubeArray(_) => Dimension::CubeArray,
            Shape::Volume(_) => Dimension::D3,
            _ => Dimension::D2Array,
        }
    }

    /// The size of a level in all its layers, rounded up to whole blocks.
    pub(super) fn physical_size(&self, level: u32) -> wgpu::Extent3d {
        self.size(level).physical_size(self.storage.format)
    }

    pub(super) fn bytes(&self) -> u64 {
        let bytes = |size| self.storage.format.theoretical_memory_footprint(size);
        (self.first..self.end).map(|level| bytes(self.physical_size(level))).sum()
    }

    pub(super) fn descriptor(&self) -> wgpu::TextureDescriptor<'static> {
        let copies = TextureUsages::COPY_SRC | TextureUsages::COPY_DST;
        wgpu::TextureDescriptor {
            label: None,
            size: self.size(self.first),
            mip_level_count: self.end - self.first,
            sample_count: 1,
            dimension: self.dimension().compatible_texture_dimension(),
            format: self.storage.format,
            usage: TextureUsages::TEXTURE_BINDING | copies,
            view_formats: &[],
            texture_binding_view_dimension: Some(self.dimension()),
        }
    }

    fn new(whole: Image, first: u32, end: u32, device: &wgpu::Device) -> Self {
        let size = whole.size.map(|side| (side >> first).max(1));
        Self { whole, first, end, storage: Storage::choose(Image { size, ..whole }, device) }
    }

    fn size(&self, level: u32) -> wgpu::Extent3d {
        let [width, height] = self.whole.size;
        extent(width, height, self.whole.shape.layers())
            .mip_level_size(level, self.dimension().compatible_texture_dimension())
    }
}

pub(super) fn extent(width: u32, height: u32, depth_or_array_layers: u32) -> wgpu::Extent3d {
    wgpu::Extent3d { width, height, depth_or_array_layers }
}
