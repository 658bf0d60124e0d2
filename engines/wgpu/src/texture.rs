//! Textures, with their samplers and bind groups.

mod layout;

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use sutler::vfs::parallel::lock;
use sutler::{
    Filter, LoadResult, Manager, PlaceholderReason, Rect, Sampling, Texture, Upload, Uploading,
    Wrap, Written,
};
use wgpu::TextureViewDimension as Dimension;

use crate::formats::Storage;
use crate::{Wgpu, partial_blocks, sampling};
use layout::{TextureLayout, extent};

/// A [`Texture`] on the GPU. Clones share it.
#[derive(Clone, Debug)]
pub struct GpuTexture {
    view: wgpu::TextureView,
    sampler: wgpu::Sampler,
    bind_group: wgpu::BindGroup,
    layout: TextureLayout,
    /// What the view's swizzle leaves of the storage's.
    sampling: Sampling,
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
        self.layout.dimension
    }

    /// What a shader must do with a sample of the view, such as rebuild a normal's z. It can differ
    /// from [`Texture::sampling`], as the view or the upload may have done some of that.
    pub fn sampling(&self) -> Sampling {
        self.sampling
    }

    /// Its [sampling](Self::sampling) as the number that [`Wgpu::SAMPLING_WGSL`] takes.
    pub fn sampling_index(&self) -> u32 {
        sampling::index(self.sampling)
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
    pub(crate) fn page(&self, [width, height]: [u32; 2]) -> GpuTexture {
        let (size, storage) = (extent(width, height, 1), Storage::RGBA8);
        let layout = TextureLayout { size, levels: 1, storage, dimension: Dimension::D2 };
        let texture = self.device.create_texture(&layout.descriptor());
        self.view(&texture, layout, Filter::Smooth, Wrap::Clamp)
    }

    pub(crate) fn placeholder(&self, queue: &wgpu::Queue, color: [u8; 4]) -> GpuTexture {
        let pixel = GpuTexture { is_placeholder: true, ..self.page([1, 1]) };
        pixel.write(queue, [0, 0], Rect { x: 0, y: 0, width: 1, height: 1 }, &color);
        pixel
    }

    fn view(
        &self,
        texture: &wgpu::Texture,
        layout: TextureLayout,
        filter: Filter,
        wrap: Wrap,
    ) -> GpuTexture {
        let (swizzle, sampling) = sampling::split(layout.storage.sampling, self.device.features());
        let dimension = Some(layout.dimension);
        let view = texture.create_view(&wgpu::TextureViewDescriptor {
            dimension,
            swizzle,
            ..Default::default()
        });
        let sampler = self.sampler(filter, [wrap; 2]);
        let bind_group = self.bind_group(&view, layout.dimension, &sampler);
        GpuTexture { view, sampler, bind_group, layout, sampling, is_placeholder: false }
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

    fn configure(&self, manager: &Manager) -> sutler::Result<()> {
        self.report_formats(manager)
    }

    fn create(&mut self, texture: &Arc<Texture>, _: &Uploading<'_>) -> LoadResult<GpuTexture> {
        let layout = TextureLayout::of(texture, &self.device);
        self.checked(|| {
            let made = partial_blocks::create_texture(&self.device, &layout.descriptor())?;
            Ok(self.textures.view(&made, layout, texture.filter(), texture.wrap()))
        })?
    }

    fn write(
        &mut self,
        object: &mut GpuTexture,
        texture: &Texture,
        upload: &Uploading<'_>,
    ) -> LoadResult<Written> {
        if let Some(strip) = texture.strip(upload.piece()) {
            let pixels = object.layout.storage.pixels(&strip)?;
            self.checked(|| {
                object.write(&self.queue, [strip.level(), strip.layer()], strip.rect(), &pixels)
            })?;
        }
        Ok(Written::part_if(texture.strip(upload.piece() + 1).is_some()))
    }

    fn reuse(&mut self, object: &mut GpuTexture, texture: &Arc<Texture>) -> bool {
        let fits = object.layout == TextureLayout::of(texture, &self.device);
        if fits {
            object.sampler = self.sampler(texture.filter(), [texture.wrap(); 2]);
            object.bind_group = self.bind(object, &object.sampler);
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
