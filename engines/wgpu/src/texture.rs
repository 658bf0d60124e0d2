//! Textures, with their samplers and bind groups.

mod layout;
mod levels;
mod upload;

use std::collections::HashMap;
use std::sync::Mutex;

use sutler::vfs::parallel::lock;
use sutler::{Filter, LoadResult, Rect, Sampling, Wrap};
use wgpu::TextureViewDimension as Dimension;

use crate::copies::Rows;
use crate::{checked, partial_blocks, sampling};
use layout::{TextureLayout, extent};

/// A [`Texture`](sutler::Texture) on the GPU. Clones share it.
#[derive(Clone, Debug)]
pub struct GpuTexture {
    view: wgpu::TextureView,
    sampler: wgpu::Sampler,
    bind_group: wgpu::BindGroup,
    layout: TextureLayout,
    /// What the view's swizzle leaves of the storage's.
    sampling: Sampling,
    is_placeholder: bool,
    /// How many of the asset's strips are written.
    strips: usize,
}

impl GpuTexture {
    /// The texture. Unless it is streamed, it stays the same through a reload of the same size and
    /// format.
    pub fn texture(&self) -> &wgpu::Texture {
        self.view.texture()
    }

    /// A view of all of it.
    pub fn view(&self) -> &wgpu::TextureView {
        &self.view
    }

    /// The view's dimension. A placeholder's is always `D2`.
    pub fn dimension(&self) -> Dimension {
        self.layout.dimension()
    }

    /// Which of the whole asset's levels is its own level 0. It is above 0 while a
    /// [streamed](sutler::Device::stream) texture lacks its finest levels.
    pub fn first_level(&self) -> u32 {
        self.layout.first
    }

    /// What a shader must do with a sample of the view, such as rebuild a normal's z. It can differ
    /// from [`sutler::Texture::sampling`], as the view or the upload may have done some of that.
    pub fn sampling(&self) -> Sampling {
        self.sampling
    }

    /// Its [sampling](Self::sampling) as the number that [`SAMPLING_WGSL`](crate::Wgpu::SAMPLING_WGSL) takes.
    pub fn sampling_index(&self) -> u32 {
        sampling::index(self.sampling)
    }

    /// A sampler with its filter and wrap.
    pub fn sampler(&self) -> &wgpu::Sampler {
        &self.sampler
    }

    /// The view and the sampler, as [`texture_layout`](crate::Wgpu::texture_layout) lays them out.
    pub fn bind_group(&self) -> &wgpu::BindGroup {
        &self.bind_group
    }

    /// Whether it is a placeholder: one pixel, of clear grey or, after a failure, of magenta.
    pub fn is_placeholder(&self) -> bool {
        self.is_placeholder
    }

    pub(crate) fn bytes(&self) -> u64 {
        self.layout.bytes()
    }

    /// Bytes for a part of one layer of one of its own levels.
    pub(crate) fn rows<'a>(
        &'a self,
        [mip_level, layer]: [u32; 2],
        rect: Rect,
        bytes: &'a [u8],
    ) -> Rows<'a> {
        let texture = self.texture();
        let origin = wgpu::Origin3d { x: rect.x as u32, y: rect.y as u32, z: layer };
        let target = wgpu::TexelCopyTextureInfo { mip_level, origin, ..texture.as_image_copy() };
        let size = extent(rect.width, rect.height, 1).physical_size(texture.format());
        Rows { target, size, bytes }
    }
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
                address_mode_w: address_mode_v,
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
    pub(crate) fn page(&self, size: [u32; 2]) -> GpuTexture {
        let layout = TextureLayout::page(size, &self.device);
        let texture = self.device.create_texture(&layout.descriptor());
        self.view(&texture, layout, self.sampler(Filter::Smooth, [Wrap::Clamp; 2]))
    }

    pub(crate) fn placeholder(&self, queue: &wgpu::Queue, color: [u8; 4]) -> GpuTexture {
        let pixel = GpuTexture { is_placeholder: true, ..self.page([1, 1]) };
        pixel.rows([0, 0], Rect { x: 0, y: 0, width: 1, height: 1 }, &color).write(queue);
        pixel
    }

    /// The caller must write all of it before the game sees it.
    fn create(&self, layout: TextureLayout, sampler: wgpu::Sampler) -> LoadResult<GpuTexture> {
        checked(&self.device, || {
            let texture = partial_blocks::create_texture(&self.device, &layout.descriptor())?;
            Ok(self.view(&texture, layout, sampler))
        })?
    }

    fn view(
        &self,
        texture: &wgpu::Texture,
        layout: TextureLayout,
        sampler: wgpu::Sampler,
    ) -> GpuTexture {
        let (swizzle, sampling) = sampling::split(layout.storage.sampling, self.device.features());
        let view = texture.create_view(&wgpu::TextureViewDescriptor {
            dimension: Some(layout.dimension()),
            swizzle,
            ..Default::default()
        });
        let bind_group = self.bind_group(&view, layout.dimension(), &sampler);
        GpuTexture { view, sampler, bind_group, layout, sampling, is_placeholder: false, strips: 0 }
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
