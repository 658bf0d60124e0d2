//! Draws a scene's triangles with their colour maps, lit from beside the eye.

use std::collections::HashMap;

use example_window::Graphics;
use glam::{Mat3, Mat4, Vec3};
use sutler::Device;
use sutler::scene::{Alpha, Map, Role};
use sutler_wgpu::{BufferLayouts, GpuScene, Wgpu};

use crate::orbit::Orbit;

/// Four columns into clip space, three that turn normals, the colour, the options and what scales
/// texture coordinates.
type Instance = [[f32; 4]; 10];

/// The layout of the vertices that it draws, at 16 bytes each.
pub(crate) const VERTICES: &str = "quantized position+normal+uv";

pub(crate) struct Renderer {
    graphics: Graphics,
    pipeline: wgpu::RenderPipeline,
    /// A map has its own way to wrap, so it needs its own bind group.
    maps: HashMap<(wgpu::TextureView, wgpu::Sampler), wgpu::BindGroup>,
}

impl Renderer {
    pub(crate) fn new(graphics: &Graphics, engine: &Wgpu) -> Self {
        let vertices = BufferLayouts::of(&VERTICES.parse().expect("it is a layout"));
        let pipeline = graphics.pipeline::<10>(
            wgpu::include_wgsl!("model.wgsl"),
            &[Some(&engine.texture_layout(wgpu::TextureViewDimension::D2))],
            &vertices.buffers(),
        );
        Self { graphics: graphics.clone(), pipeline, maps: HashMap::new() }
    }

    /// Nodes follow the first clip. Skins stay at rest.
    pub(crate) fn draw(
        &mut self,
        pass: &mut wgpu::RenderPass<'_>,
        gpu: &Device<Wgpu>,
        model: &GpuScene,
        orbit: &Orbit,
        aspect: f32,
    ) {
        let scene = model.scene();
        let Some(bounds) = scene.bounds() else { return };
        let (view, projection) = orbit.matrices([bounds.min, bounds.max].map(Vec3::from), aspect);
        let rest = scene.world_matrices();
        let pose = scene.clips.first().map_or_else(
            || rest.clone(),
            |clip| scene.pose(clip, orbit.seconds() % clip.duration().max(0.001)),
        );
        let (mut instances, mut draws, mut used) =
            (Vec::<Instance>::new(), Vec::new(), HashMap::new());
        let shown = scene.visibility();
        for (index, node) in scene.nodes.iter().enumerate().filter(|&(index, _)| shown[index]) {
            let world = node
                .skin
                .and_then(|skin| scene.skins[skin].matrices(&rest).next())
                .unwrap_or(pose[index]);
            let to_eye = view * Mat4::from_cols_array_2d(&world);
            let winding = if scene.is_mirrored(index, &pose) { -1.0 } else { 1.0 };
            let [across, up, back, _] =
                Mat4::from_mat3(Mat3::from_mat4(to_eye).inverse().transpose()).to_cols_array_2d();
            let primitives = node.mesh.into_iter().flat_map(|mesh| model.primitives(mesh));
            for (primitive, mesh) in primitives
                .filter(|(_, mesh)| mesh.topology() == wgpu::PrimitiveTopology::TriangleList)
            {
                let material = primitive.material.map(|index| &scene.materials[index]);
                let map = material.and_then(|material| material.map(Role::Color));
                let alpha_cutoff = match material.map(|material| material.alpha) {
                    Some(Alpha::Mask(cutoff)) => cutoff,
                    Some(Alpha::Blend) => 0.1,
                    _ => 0.0,
                };
                let color = material.map_or([0.8, 0.8, 0.8, 1.0], |material| material.color);
                let to_metres = Mat4::from_cols_array_2d(&mesh.position_matrix());
                let [x, y, z, w] = (projection * to_eye * to_metres).to_cols_array_2d();
                instances.push([
                    x,
                    y,
                    z,
                    w,
                    across,
                    up,
                    back,
                    color,
                    [f32::from(map.is_some()), alpha_cutoff, winding, 0.0],
                    mesh.uv_transform(0),
                ]);
                draws.push((mesh, self.bind(gpu, map, &mut used)));
            }
        }
        self.maps = used;
        if draws.is_empty() {
            return;
        }
        pass.set_vertex_buffer(1, self.graphics.instances(&instances).slice(..));
        pass.set_pipeline(&self.pipeline);
        for ((mesh, map), instance) in draws.iter().zip(0..) {
            pass.set_bind_group(0, map, &[]);
            mesh.draw(pass, instance..instance + 1);
        }
    }

    #[expect(clippy::mutable_key_type, reason = "wgpu hashes its objects by identity")]
    fn bind(
        &self,
        gpu: &Device<Wgpu>,
        map: Option<&Map>,
        used: &mut HashMap<(wgpu::TextureView, wgpu::Sampler), wgpu::BindGroup>,
    ) -> wgpu::BindGroup {
        let flat = map
            .and_then(|map| gpu.get(&map.texture))
            .filter(|texture| texture.dimension() == wgpu::TextureViewDimension::D2);
        let (Some(map), Some(texture)) = (map, flat) else {
            return gpu.engine().blank().bind_group().clone();
        };
        let sampler = gpu
            .engine()
            .sampler(map.sampling.filter.unwrap_or(map.texture.read().filter()), map.sampling.wrap);
        let make = |key: &_| {
            self.maps.get(key).cloned().unwrap_or_else(|| gpu.engine().bind(texture, &sampler))
        };
        used.entry((texture.view().clone(), sampler.clone())).or_insert_with_key(make).clone()
    }
}
