//! Textures, with their samplers and bind groups.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use sutler::vfs::parallel::lock;
use sutler::{
    Filter, LoadResult, PlaceholderReason, Rect, Shape, Texture, Upload, Uploading, Wrap, Written,
};
use wgpu::TextureViewDimension as Dimension;

use crate::{Wgpu, formats};

/// A [`Texture`] on the GPU. Clones share it.
#[derive(Clone, Debug)]
pub struct GpuTexture {
    view: wgpu::TextureView,
    sampler: wgpu::Sampler,
    bind_group: wgpu::BindGroup,
    dimension: Dimension,
    is_placeholder: bool,
}

impl GpuTexture {
    /// The texture, which stays the same through a reload of the same size and format.
    pub fn texture(&self) -> &wgpu::Texture {
        self.view.texture()
    }

    /// A view of all of it.
    pub fn view(&self) -> &wgpu::TextureView {
        &self.view
    }

    /// The view's dimension. A placeholder's is always `D2`.
    pub fn dimension(&self) -> Dimension {
        self.dimension
    }

    /// A sampler with its filter and wrap.
    pub fn sampler(&self) -> &wgpu::Sampler {
        &self.sampler
    }

    /// The view and the sampler, as [`Wgpu::texture_layout`] lays them out.
    pub fn bind_group(&self) -> &wgpu::BindGroup {
        &self.bind_group
    }

    /// Whether it is a placeholder: one pixel, of clear grey or, after a failure, of magenta.
    pub fn is_placeholder(&self) -> bool {
        self.is_placeholder
    }

    pub(crate) fn bytes(&self) -> u64 {
        let texture = self.texture();
        let level = |level| {
            texture
                .size()
                .mip_level_size(level, texture.dimension())
                .physical_size(texture.format())
        };
        (0..texture.mip_level_count())
            .map(|at| texture.format().theoretical_memory_footprint(level(at)))
            .sum()
    }

    pub(crate) fn write(
        &self,
        queue: &wgpu::Queue,
        [mip_level, layer]: [u32; 2],
        rect: Rect,
        bytes: &[u8],
    ) {
        let (texture, origin) =
            (self.texture(), wgpu::Origin3d { x: rect.x as u32, y: rect.y as u32, z: layer });
        let size = extent(rect.width, rect.height, 1).physical_size(texture.format());
        let rows = size.height / texture.format().block_dimensions().1;
        queue.write_texture(
            wgpu::TexelCopyTextureInfo { mip_level, origin, ..texture.as_image_copy() },
            bytes,
            wgpu::TexelCopyBufferLayout {
                bytes_per_row: Some(bytes.len() as u32 / rows),
                ..Default::default()
            },
            size,
        );
    }
}

/// A reload can write into the old texture only if all of this is unchanged.
#[derive(PartialEq)]
struct TextureLayout {
    size: wgpu::Extent3d,
    levels: u32,
    format: wgpu::TextureFormat,
    dimension: Dimension,
}

impl TextureLayout {
    fn of(texture: &Texture, device: &wgpu::Device) -> Self {
        Self {
            size: extent(texture.width(), texture.height(), texture.shape().layers()),
            levels: texture.levels(),
            format: formats::choose(texture, device.features()).0,
            dimension: match texture.shape() {
                Shape::Single => Dimension::D2,
                Shape::Cube => Dimension::Cube,
                Shape::CubeArray(_) => Dimension::CubeArray,
                _ => Dimension::D2Array,
            },
        }
    }
}

fn extent(width: u32, height: u32, depth_or_array_layers: u32) -> wgpu::Extent3d {
    wgpu::Extent3d { width, height, depth_or_array_layers }
}

/// Makes textures, and keeps what they share.
#[derive(Debug)]
pub(crate) struct Textures {
    device: wgpu::Device,
    layouts: Mutex<HashMap<Dimension, wgpu::BindGroupLayout>>,
    samplers: Mutex<HashMap<(Filter, [Wrap; 2]), wgpu::Sampler>>,
}

impl Textures {
    pub(crate) fn new(device: &wgpu::Device) -> Self {
        Self { device: device.clone(), layouts: Mutex::default(), samplers: Mutex::default() }
    }

    pub(crate) fn layout(&self, view_dimension: Dimension) -> wgpu::BindGroupLayout {
        let make = || {
            let sample_type = wgpu::TextureSampleType::Float { filterable: true };
            let texture =
                wgpu::BindingType::Texture { sample_type, view_dimension, multisampled: false };
            let sampler = wgpu::BindingType::Sampler(wgpu::SamplerBindingType::Filtering);
            let visibility = wgpu::ShaderStages::VERTEX_FRAGMENT;
            let entries = [(0, texture), (1, sampler)].map(|(binding, ty)| {
                wgpu::BindGroupLayoutEntry { binding, visibility, ty, count: None }
            });
            self.device.create_bind_group_layout(&wgpu::BindGroupLayoutDescriptor {
                label: None,
                entries: &entries,
            })
        };
        let mut layouts = lock(&self.layouts);
        layouts.entry(view_dimension).or_insert_with(make).clone()
    }

    pub(crate) fn sampler(&self, filter: Filter, wrap: [Wrap; 2]) -> wgpu::Sampler {
        let make = || {
            let [address_mode_u, address_mode_v] = wrap.map(|wrap| match wrap {
                Wrap::Repeat => wgpu::AddressMode::Repeat,
                Wrap::Mirror => wgpu::AddressMode::MirrorRepeat,
                _ => wgpu::AddressMode::ClampToEdge,
            });
            let (within, between) = match filter {
                Filter::Pixel => (wgpu::FilterMode::Nearest, wgpu::MipmapFilterMode::Nearest),
                _ => (wgpu::FilterMode::Linear, wgpu::MipmapFilterMode::Linear),
            };
            self.device.create_sampler(&wgpu::SamplerDescriptor {
                address_mode_u,
                address_mode_v,
                mag_filter: within,
                min_filter: within,
                mipmap_filter: between,
                ..Default::default()
            })
        };
        let mut samplers = lock(&self.samplers);
        samplers.entry((filter, wrap)).or_insert_with(make).clone()
    }

    /// A page for a font's atlas: one level of linear RGBA8.
    pub(crate) fn page(&self, [width, height]: [u32; 2]) -> GpuTexture {
        let (size, format) = (extent(width, height, 1), wgpu::TextureFormat::Rgba8Unorm);
        self.create(
            &TextureLayout { size, levels: 1, format, dimension: Dimension::D2 },
            Filter::Smooth,
            Wrap::Clamp,
        )
    }

    pub(crate) fn placeholder(&self, queue: &wgpu::Queue, color: [u8; 4]) -> GpuTexture {
        let pixel = GpuTexture { is_placeholder: true, ..self.page([1, 1]) };
        pixel.write(queue, [0, 0], Rect { x: 0, y: 0, width: 1, height: 1 }, &color);
        pixel
    }

    fn create(&self, layout: &TextureLayout, filter: Filter, wrap: Wrap) -> GpuTexture {
        let texture = self.device.create_texture(&wgpu::TextureDescriptor {
            label: None,
            size: layout.size,
            mip_level_count: layout.levels,
            sample_count: 1,
            dimension: wgpu::TextureDimension::D2,
            format: layout.format,
            usage: wgpu::TextureUsages::TEXTURE_BINDING | wgpu::TextureUsages::COPY_DST,
            view_formats: &[],
            texture_binding_view_dimension: Some(layout.dimension),
        });
        let view =
            wgpu::TextureViewDescriptor { dimension: Some(layout.dimension), ..Default::default() };
        self.bind(texture.create_view(&view), layout.dimension, filter, wrap)
    }

    fn bind(
        &self,
        view: wgpu::TextureView,
        dimension: Dimension,
        filter: Filter,
        wrap: Wrap,
    ) -> GpuTexture {
        let sampler = self.sampler(filter, [wrap; 2]);
        let bind_group = self.bind_group(&view, dimension, &sampler);
        GpuTexture { view, sampler, bind_group, dimension, is_placeholder: false }
    }

    pub(crate) fn bind_group(
        &self,
        view: &wgpu::TextureView,
        dimension: Dimension,
        sampler: &wgpu::Sampler,
    ) -> wgpu::BindGroup {
        self.device.create_bind_group(&wgpu::BindGroupDescriptor {
            label: None,
            layout: &self.layout(dimension),
            entries: &[
                wgpu::BindGroupEntry {
                    binding: 0,
                    resource: wgpu::BindingResource::TextureView(view),
                },
                wgpu::BindGroupEntry {
                    binding: 1,
                    resource: wgpu::BindingResource::Sampler(sampler),
                },
            ],
        })
    }
}

impl Upload<Texture> for Wgpu {
    type Object = GpuTexture;

    fn create(&mut self, texture: &Arc<Texture>, _: &Uploading<'_>) -> LoadResult<GpuTexture> {
        let layout = TextureLayout::of(texture, &self.device);
        self.checked(|| self.textures.create(&layout, texture.filter(), texture.wrap()))
    }

    fn write(
        &mut self,
        object: &mut GpuTexture,
        texture: &Texture,
        upload: &Uploading<'_>,
    ) -> LoadResult<Written> {
        if let Some(strip) = texture.strip(upload.piece()) {
            let pixels = formats::choose(texture, self.device.features()).1.apply(&strip)?;
            self.checked(|| {
                object.write(&self.queue, [strip.level(), strip.layer()], strip.rect(), &pixels)
            })?;
        }
        Ok(Written::part_if(texture.strip(upload.piece() + 1).is_some()))
    }

    fn reuse(&mut self, object: &mut GpuTexture, texture: &Arc<Texture>) -> bool {
        let (old, dimension) = (object.texture(), object.dimension);
        let layout = TextureLayout {
            size: old.size(),
            levels: old.mip_level_count(),
            format: old.format(),
            dimension,
        };
        let fits = layout == TextureLayout::of(texture, &self.device);
        if fits {
            *object = self.textures.bind(
                object.view.clone(),
                dimension,
                texture.filter(),
                texture.wrap(),
            );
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
