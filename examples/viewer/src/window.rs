//! The window, its device and one frame.

use std::sync::Arc;

use sutler::{Assets, Device, Font, Priority, Resident, Scene};
use sutler_wgpu::{TextRenderer, Wgpu};
use wgpu::CurrentSurfaceTexture::{Suboptimal, Success};
use winit::event_loop::ActiveEventLoop;
use winit::window::Window;

use crate::renderer::{DEPTH, Renderer};
use crate::{Orbit, Result};

pub(crate) struct Viewer {
    pub(crate) orbit: Orbit,
    gpu: Device<Wgpu>,
    scene: Resident<Scene>,
    renderer: Renderer,
    text: TextRenderer,
    /// None until the surface is configured for its size.
    depth: Option<wgpu::TextureView>,
    config: wgpu::SurfaceConfiguration,
    surface: wgpu::Surface<'static>,
    device: wgpu::Device,
    queue: wgpu::Queue,
    window: Arc<Window>,
}

impl Viewer {
    pub(crate) fn open(events: &ActiveEventLoop, assets: &Assets, scene: &str) -> Result<Self> {
        let window =
            Arc::new(events.create_window(Window::default_attributes().with_title(scene))?);
        let instance = wgpu::Instance::default();
        let surface = instance.create_surface(window.clone())?;
        let wanted = wgpu::RequestAdapterOptions {
            compatible_surface: Some(&surface),
            ..Default::default()
        };
        let adapter = pollster::block_on(instance.request_adapter(&wanted))?;
        let (required_features, required_limits) =
            (adapter.features() & Wgpu::FEATURES, adapter.limits());
        let descriptor =
            wgpu::DeviceDescriptor { required_features, required_limits, ..Default::default() };
        let (device, queue) = pollster::block_on(adapter.request_device(&descriptor))?;
        let mut config = surface
            .get_default_config(&adapter, 1, 1)
            .ok_or("the adapter cannot draw to this window")?;
        config.format = config.format.add_srgb_suffix();

        let gpu = Device::new(assets, Wgpu::new(&device, &queue));
        let scene = gpu.request(scene, Priority::HIGH);
        let (renderer, text) = (
            Renderer::new(&device, gpu.engine(), config.format),
            TextRenderer::new(gpu.engine(), config.format),
        );
        Ok(Self {
            orbit: Orbit::new(),
            gpu,
            scene,
            renderer,
            text,
            depth: None,
            config,
            surface,
            device,
            queue,
            window,
        })
    }

    pub(crate) fn draw(&mut self) {
        self.window.request_redraw();
        self.gpu.assets().update();
        self.gpu.update();
        let size = <[u32; 2]>::from(self.window.inner_size()).map(|side| side.max(1));
        let depth = self
            .depth
            .take()
            .filter(|_| size == [self.config.width, self.config.height])
            .unwrap_or_else(|| self.resize(size));
        let (Success(frame) | Suboptimal(frame)) = self.surface.get_current_texture() else {
            self.queue.submit([]);
            return;
        };
        let (view, mut encoder) = (
            frame.texture.create_view(&Default::default()),
            self.device.create_command_encoder(&Default::default()),
        );
        let target = |load| {
            let ops = wgpu::Operations { load, store: wgpu::StoreOp::Store };
            [Some(wgpu::RenderPassColorAttachment {
                view: &view,
                depth_slice: None,
                resolve_target: None,
                ops,
            })]
        };
        let depth_ops = Some(wgpu::Operations {
            load: wgpu::LoadOp::Clear(1.0),
            store: wgpu::StoreOp::Discard,
        });
        let mut pass = encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
            color_attachments: &target(wgpu::LoadOp::Clear(wgpu::Color {
                r: 0.02,
                g: 0.022,
                b: 0.03,
                a: 1.0,
            })),
            depth_stencil_attachment: Some(wgpu::RenderPassDepthStencilAttachment {
                view: &depth,
                depth_ops,
                stencil_ops: None,
            }),
            ..Default::default()
        });
        if let Some(model) = self.gpu.get(&self.scene) {
            self.renderer.draw(
                &mut pass,
                &self.gpu,
                model,
                &self.orbit,
                size[0] as f32 / size[1] as f32,
            );
        }
        drop(pass);
        let caption = self.caption();
        self.text.add(&self.gpu, Font::DEFAULT, &caption, [12.0, 8.0], [1.0; 4]);
        let over = wgpu::RenderPassDescriptor {
            color_attachments: &target(wgpu::LoadOp::Load),
            ..Default::default()
        };
        self.text.draw(&mut encoder.begin_render_pass(&over), size);
        self.queue.submit([encoder.finish()]);
        self.queue.present(frame);
        self.depth = Some(depth);
    }

    fn caption(&self) -> String {
        match (self.scene.error(), self.gpu.get(&self.scene).map(|model| model.scene())) {
            (Some(error), _) => error.to_string(),
            (_, None) => "Loading…".into(),
            (_, Some(scene)) => {
                let missing: String =
                    scene.missing.iter().map(|file| format!("\nMissing: {file}")).collect();
                let megabytes = self.gpu.stats().bytes as f32 / 1e6;
                format!(
                    "Nodes: {}    Meshes: {}    {megabytes:.1} MB on the GPU{missing}",
                    scene.nodes.len(),
                    scene.meshes.len()
                )
            }
        }
    }

    /// Returns a depth buffer of that size.
    fn resize(&mut self, [width, height]: [u32; 2]) -> wgpu::TextureView {
        (self.config.width, self.config.height) = (width, height);
        self.surface.configure(&self.device, &self.config);
        let depth = self.device.create_texture(&wgpu::TextureDescriptor {
            label: None,
            size: wgpu::Extent3d { width, height, depth_or_array_layers: 1 },
            mip_level_count: 1,
            sample_count: 1,
            dimension: wgpu::TextureDimension::D2,
            format: DEPTH,
            usage: wgpu::TextureUsages::RENDER_ATTACHMENT,
            view_formats: &[],
            texture_binding_view_dimension: None,
        });
        depth.create_view(&Default::default())
    }
}
