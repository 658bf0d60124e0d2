//! A real device, a watched folder, and a target whose pixels are read back.

use std::time::{Duration, Instant};

use sutler::{Assets, Device};
use sutler_wgpu::{GpuTexture, Wgpu};
use wgpu::{Backends, Features};

pub(crate) const SIDE: u32 = 64;
pub(crate) const FORMAT: wgpu::TextureFormat = wgpu::TextureFormat::Rgba8UnormSrgb;
pub(crate) type Pixel = [u8; 4];
pub(crate) const RED: Pixel = [255, 0, 0, 255];
pub(crate) const GREEN: Pixel = [0, 255, 0, 255];
pub(crate) const BLUE: Pixel = [0, 0, 255, 255];
pub(crate) const BLACK: Pixel = [0, 0, 0, 255];
pub(crate) const PHONE: Features =
    Features::TEXTURE_COMPRESSION_ASTC.union(Features::TEXTURE_COMPRESSION_ETC2);
pub(crate) const DESKTOP: Features =
    Wgpu::FEATURES.difference(PHONE).difference(Features::TEXTURE_COMPRESSION_ASTC_SLICED_3D);

pub(crate) struct Stage {
    pub(crate) gpu: Device<Wgpu>,
    pub(crate) device: wgpu::Device,
    pub(crate) queue: wgpu::Queue,
    folder: tempfile::TempDir,
}

pub(crate) fn open_device(features: Features) -> (wgpu::Device, wgpu::Queue) {
    // Mesa's software Vulkan lacks the formats of phones, and its OpenGL has them.
    let backends = if features.intersects(PHONE) { Backends::GL } else { Backends::PRIMARY };
    let instance = wgpu::InstanceDescriptor::new_without_display_handle();
    let instance = wgpu::Instance::new(wgpu::InstanceDescriptor { backends, ..instance });
    let adapter = pollster::block_on(instance.request_adapter(&Default::default())).unwrap();
    let descriptor = wgpu::DeviceDescriptor { required_features: features, ..Default::default() };
    pollster::block_on(adapter.request_device(&descriptor)).unwrap()
}

pub(crate) fn png(width: u32, height: u32, pixel: impl Fn(u32, u32) -> Pixel) -> Vec<u8> {
    let mut file = Vec::new();
    let mut encoder = png::Encoder::new(&mut file, width, height);
    encoder.set_color(png::ColorType::Rgba);
    encoder.set_compression(png::Compression::Fastest);
    let pixels: Vec<_> = (0..width * height).flat_map(|at| pixel(at % width, at / width)).collect();
    encoder.write_header().unwrap().write_image_data(&pixels).unwrap();
    file
}

/// A byte that seems random.
pub(crate) fn noise(at: u64) -> u8 {
    (at.wrapping_mul(0x9e37_79b9_7f4a_7c15).rotate_left(29).wrapping_mul(at | 1) >> 40) as u8
}

impl Stage {
    pub(crate) fn new(features: Features, files: &[(&str, &[u8])]) -> Self {
        let ((device, queue), folder) = (open_device(features), tempfile::tempdir().unwrap());
        for (name, bytes) in files {
            std::fs::write(folder.path().join(name), bytes).unwrap();
        }
        let assets = Assets::builder().source(folder.path()).watch(true).build().unwrap();
        Self { gpu: Device::new(&assets, Wgpu::new(&device, &queue)), device, queue, folder }
    }

    pub(crate) fn save(&self, name: &str, bytes: impl AsRef<[u8]>) {
        std::fs::write(self.folder.path().join(name), bytes).unwrap();
    }

    pub(crate) fn frames_until(&mut self, mut condition: impl FnMut(&Self) -> bool) {
        let started = Instant::now();
        while !condition(self) {
            assert!(started.elapsed() < Duration::from_secs(60), "it never came about");
            self.gpu.assets().update();
            self.gpu.update();
            self.queue.submit([]);
            std::thread::yield_now();
        }
    }

    pub(crate) fn pipeline(
        &self,
        module: &wgpu::ShaderModule,
        groups: &[Option<&wgpu::BindGroupLayout>],
        buffers: &[Option<wgpu::VertexBufferLayout<'_>>],
    ) -> wgpu::RenderPipeline {
        let layout =
            wgpu::PipelineLayoutDescriptor { bind_group_layouts: groups, ..Default::default() };
        self.device.create_render_pipeline(&wgpu::RenderPipelineDescriptor {
            label: None,
            layout: Some(&self.device.create_pipeline_layout(&layout)),
            vertex: wgpu::VertexState {
                module,
                entry_point: None,
                compilation_options: Default::default(),
                buffers,
            },
            fragment: Some(wgpu::FragmentState {
                module,
                entry_point: None,
                compilation_options: Default::default(),
                targets: &[Some(FORMAT.into())],
            }),
            primitive: Default::default(),
            depth_stencil: None,
            multisample: Default::default(),
            multiview_mask: None,
            cache: None,
        })
    }

    /// Fills the target with `textureSampleLevel(image, own_sampler, ARGUMENTS)`, which can use `uv`.
    pub(crate) fn sample(&self, texture: &GpuTexture, arguments: &str) -> Vec<Pixel> {
        self.shade(texture, &format!("return textureSampleLevel(image, own_sampler, {arguments});"))
    }

    /// Fills the target with what a fragment shader of this body returns.
    pub(crate) fn shade(&self, texture: &GpuTexture, body: &str) -> Vec<Pixel> {
        let sort = match texture.dimension() {
            wgpu::TextureViewDimension::Cube => "cube",
            wgpu::TextureViewDimension::D2Array => "2d_array",
            wgpu::TextureViewDimension::D3 => "3d",
            _ => "2d",
        };
        let source = format!(
            "@group(0) @binding(0) var image: texture_{sort}<f32>;
            @group(0) @binding(1) var own_sampler: sampler;
            @vertex fn vertex(@builtin(vertex_index) at: u32) -> @builtin(position) vec4f {{
                return vec4(f32(at & 1) * 4 - 1, f32(at >> 1) * 4 - 1, 0, 1);
            }}
            @fragment fn fragment(@builtin(position) at: vec4f) -> @location(0) vec4f {{
                let uv = at.xy / {SIDE};
                {body}
            }}
            {}",
            Wgpu::SAMPLING_WGSL
        );
        let module = self.device.create_shader_module(wgpu::ShaderModuleDescriptor {
            label: None,
            source: wgpu::ShaderSource::Wgsl(source.into()),
        });
        let pipeline = self.pipeline(
            &module,
            &[Some(&self.gpu.engine().texture_layout(texture.dimension()))],
            &[],
        );
        self.draw(|pass| {
            pass.set_pipeline(&pipeline);
            pass.set_bind_group(0, texture.bind_group(), &[]);
            pass.draw(0..3, 0..1);
        })
    }

    /// Over black.
    pub(crate) fn draw(&self, draw: impl FnOnce(&mut wgpu::RenderPass<'_>)) -> Vec<Pixel> {
        let size = wgpu::Extent3d { width: SIDE, height: SIDE, depth_or_array_layers: 1 };
        let target = self.device.create_texture(&wgpu::TextureDescriptor {
            label: None,
            size,
            mip_level_count: 1,
            sample_count: 1,
            dimension: wgpu::TextureDimension::D2,
            format: FORMAT,
            usage: wgpu::TextureUsages::RENDER_ATTACHMENT | wgpu::TextureUsages::COPY_SRC,
            view_formats: &[],
            texture_binding_view_dimension: None,
        });
        let usage = wgpu::BufferUsages::COPY_DST | wgpu::BufferUsages::MAP_READ;
        let buffer = self.device.create_buffer(&wgpu::BufferDescriptor {
            label: None,
            size: (SIDE * SIDE * 4).into(),
            usage,
            mapped_at_creation: false,
        });
        let mut encoder = self.device.create_command_encoder(&Default::default());
        draw(&mut encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
            color_attachments: &[Some(wgpu::RenderPassColorAttachment {
                view: &target.create_view(&Default::default()),
                depth_slice: None,
                resolve_target: None,
                ops: wgpu::Operations {
                    load: wgpu::LoadOp::Clear(wgpu::Color::BLACK),
                    store: wgpu::StoreOp::Store,
                },
            })],
            ..Default::default()
        }));
        let layout =
            wgpu::TexelCopyBufferLayout { bytes_per_row: Some(SIDE * 4), ..Default::default() };
        encoder.copy_texture_to_buffer(
            target.as_image_copy(),
            wgpu::TexelCopyBufferInfo { buffer: &buffer, layout },
            size,
        );
        self.queue.submit([encoder.finish()]);
        buffer.map_async(wgpu::MapMode::Read, .., Result::unwrap);
        self.device.poll(wgpu::PollType::wait_indefinitely()).unwrap();
        buffer.get_mapped_range(..).unwrap().as_chunks().0.to_vec()
    }
}

#[track_caller]
pub(crate) fn assert_near(drawn: &[Pixel], tolerance: u8, expected: impl Fn(u32, u32) -> Pixel) {
    for (pixel, at) in drawn.iter().zip(0..) {
        let (x, y) = (at % SIDE, at / SIDE);
        let is_near = pixel.iter().zip(expected(x, y)).all(|(a, b)| a.abs_diff(b) <= tolerance);
        assert!(is_near, "at {x}, {y} it is {pixel:?} and not {:?}", expected(x, y));
    }
}
