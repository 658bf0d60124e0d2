//! The device, and the objects that every example makes on it.

use sutler_wgpu::Wgpu;
use wgpu::util::DeviceExt;

use crate::Result;

const DEPTH: wgpu::TextureFormat = wgpu::TextureFormat::Depth32Float;

/// A device, with the format that its frames have. Clones share it.
#[derive(Clone)]
pub struct Graphics {
    /// It has all of [`Wgpu::FEATURES`] that the adapter has.
    pub device: wgpu::Device,
    /// The device's queue.
    pub queue: wgpu::Queue,
    /// The format of a frame's colour.
    pub format: wgpu::TextureFormat,
}

impl Graphics {
    pub(crate) fn open(adapter: &wgpu::Adapter, format: wgpu::TextureFormat) -> Result<Self> {
        let descriptor = wgpu::DeviceDescriptor {
            required_features: adapter.features() & Wgpu::FEATURES,
            required_limits: adapter.limits(),
            ..Default::default()
        };
        let (device, queue) = pollster::block_on(adapter.request_device(&descriptor))?;
        Ok(Self { device, queue, format })
    }

    /// A pipeline for a frame's [scene pass](crate::Frame::scene_pass). It reads a mesh's `vertices`
    /// and then an instance of `N` vectors, at the locations from 3 on.
    pub fn pipeline<const N: usize>(
        &self,
        shader: wgpu::ShaderModuleDescriptor<'_>,
        bind_group_layouts: &[Option<&wgpu::BindGroupLayout>],
        vertices: &[Option<wgpu::VertexBufferLayout<'_>>],
    ) -> wgpu::RenderPipeline {
        let module = &self.device.create_shader_module(shader);
        let attributes: [_; N] = std::array::from_fn(|index| wgpu::VertexAttribute {
            format: wgpu::VertexFormat::Float32x4,
            offset: index as u64 * 16,
            shader_location: index as u32 + 3,
        });
        let instances = wgpu::VertexBufferLayout {
            array_stride: N as u64 * 16,
            step_mode: wgpu::VertexStepMode::Instance,
            attributes: &attributes,
        };
        let layout = wgpu::PipelineLayoutDescriptor { bind_group_layouts, ..Default::default() };
        self.device.create_render_pipeline(&wgpu::RenderPipelineDescriptor {
            label: None,
            layout: Some(&self.device.create_pipeline_layout(&layout)),
            vertex: wgpu::VertexState {
                module,
                entry_point: None,
                compilation_options: Default::default(),
                buffers: &[vertices, &[Some(instances)]].concat(),
            },
            fragment: Some(wgpu::FragmentState {
                module,
                entry_point: None,
                compilation_options: Default::default(),
                targets: &[Some(self.format.into())],
            }),
            primitive: Default::default(),
            depth_stencil: Some(wgpu::DepthStencilState {
                format: DEPTH,
                depth_write_enabled: Some(true),
                depth_compare: Some(wgpu::CompareFunction::Less),
                stencil: Default::default(),
                bias: Default::default(),
            }),
            multisample: Default::default(),
            multiview_mask: None,
            cache: None,
        })
    }

    /// A buffer of instances for a [pipeline](Self::pipeline).
    pub fn instances<const N: usize>(&self, instances: &[[[f32; 4]; N]]) -> wgpu::Buffer {
        self.device.create_buffer_init(&wgpu::util::BufferInitDescriptor {
            label: None,
            contents: bytemuck::cast_slice(instances.as_flattened()),
            usage: wgpu::BufferUsages::VERTEX,
        })
    }

    pub(crate) fn depth_buffer(&self, size: [u32; 2]) -> wgpu::Texture {
        self.target(size, DEPTH, wgpu::TextureUsages::empty())
    }

    pub(crate) fn target(
        &self,
        [width, height]: [u32; 2],
        format: wgpu::TextureFormat,
        usage: wgpu::TextureUsages,
    ) -> wgpu::Texture {
        self.device.create_texture(&wgpu::TextureDescriptor {
            label: None,
            size: wgpu::Extent3d { width, height, depth_or_array_layers: 1 },
            mip_level_count: 1,
            sample_count: 1,
            dimension: wgpu::TextureDimension::D2,
            format,
            usage: usage | wgpu::TextureUsages::RENDER_ATTACHMENT,
            view_formats: &[],
            texture_binding_view_dimension: None,
        })
    }
}

/// The most powerful adapter that can draw to the surface, if there is one.
pub(crate) fn choose_adapter(
    instance: &wgpu::Instance,
    compatible_surface: Option<&wgpu::Surface<'_>>,
) -> Result<wgpu::Adapter> {
    let power_preference = wgpu::PowerPreference::HighPerformance;
    let wanted =
        wgpu::RequestAdapterOptions { compatible_surface, power_preference, ..Default::default() };
    Ok(pollster::block_on(instance.request_adapter(&wanted))?)
}
