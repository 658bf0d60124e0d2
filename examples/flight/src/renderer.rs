//! Draws the tiles that are in view, with whichever levels are resident.

use std::collections::HashMap;

use example_window::Graphics;
use glam::Mat4;
use sutler::Device;
use sutler::scene::Role;
use sutler_wgpu::{BufferLayouts, Wgpu};

use crate::camera::Camera;
use crate::overlay::level_color;
use crate::world::{RANGE, World};

/// The layout of the vertices that it draws, at 16 bytes each.
pub(crate) const VERTICES: &str = "quantized position+normal+uv";
/// The linear colour of the sky and of far land.
pub(crate) const HAZE: [f32; 3] = [0.5, 0.66, 0.86];

pub(crate) struct Renderer {
    graphics: Graphics,
    pipeline: wgpu::RenderPipeline,
    /// Anisotropic, as the ground is seen at a low angle.
    sampler: wgpu::Sampler,
    /// Those of the last frame. A streamed texture has a new view whenever its levels change, and
    /// a bind group that was kept for longer would keep the old texture in video memory.
    bind_groups: HashMap<wgpu::TextureView, wgpu::BindGroup>,
}

impl Renderer {
    pub(crate) fn new(graphics: &Graphics, engine: &Wgpu) -> Self {
        let pipeline = graphics.pipeline::<8>(
            wgpu::include_wgsl!("land.wgsl"),
            &[Some(&engine.texture_layout(wgpu::TextureViewDimension::D2))],
            &BufferLayouts::of(&VERTICES.parse().expect("it is a layout")).buffers(),
        );
        let sampler = graphics.device.create_sampler(&wgpu::SamplerDescriptor {
            mag_filter: wgpu::FilterMode::Linear,
            min_filter: wgpu::FilterMode::Linear,
            mipmap_filter: wgpu::MipmapFilterMode::Linear,
            anisotropy_clamp: 8,
            ..Default::default()
        });
        Self { graphics: graphics.clone(), pipeline, sampler, bind_groups: HashMap::new() }
    }

    /// Pixels to the right of `tinted_from` are coloured by their texture's first level.
    #[expect(clippy::mutable_key_type, reason = "wgpu hashes its objects by identity")]
    pub(crate) fn draw(
        &mut self,
        pass: &mut wgpu::RenderPass<'_>,
        gpu: &Device<Wgpu>,
        world: &World,
        camera: &Camera,
        tinted_from: f32,
    ) {
        let (viewer, to_clip) = (camera.viewer(), camera.matrix());
        let (mut instances, mut draws) = (Vec::new(), Vec::new());
        let mut last_frame = std::mem::take(&mut self.bind_groups);
        for (tile, bounds) in world.tiles().filter(|&(_, bounds)| viewer.can_see(bounds)) {
            let Some(model) = gpu.object(tile.scene()) else { continue };
            let scene = model.scene();
            let Some(mesh) = scene.meshes.first() else { continue };
            let level = mesh.level_for_size(viewer.size_on_screen(bounds), 1.0);
            for (primitive, geometry) in model.level(0, level) {
                let map = primitive.material.and_then(|own| scene.materials[own].map(Role::Color));
                let texture = map.and_then(|map| tile.texture(gpu, map));
                let texture = texture.unwrap_or(gpu.engine().blank());
                let bind_group = last_frame
                    .remove(texture.view())
                    .unwrap_or_else(|| gpu.engine().bind(texture, &self.sampler));
                self.bind_groups.insert(texture.view().clone(), bind_group.clone());
                draws.push((geometry, bind_group));

                let to_metres = Mat4::from_cols_array_2d(&geometry.position_matrix());
                let [x, y, z, w] = (to_clip * to_metres).to_cols_array_2d();
                let haze = [HAZE[0], HAZE[1], HAZE[2], RANGE];
                let tint = level_color(texture.first_level());
                instances.push([
                    x,
                    y,
                    z,
                    w,
                    geometry.uv_transform(0),
                    haze,
                    tint,
                    [tinted_from; 4],
                ]);
            }
        }
        if draws.is_empty() {
            return;
        }
        pass.set_pipeline(&self.pipeline);
        pass.set_vertex_buffer(1, self.graphics.instances(&instances).slice(..));
        for ((geometry, bind_group), instance) in draws.iter().zip(0..) {
            pass.set_bind_group(0, bind_group, &[]);
            geometry.draw(pass, instance..instance + 1);
        }
    }
}
