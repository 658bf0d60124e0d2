//! A panel that shows what the budget is spent on.

use example_window::Graphics;
use sutler::{Device, Font, Resident};
use sutler_wgpu::{TextRenderer, Wgpu};

use crate::world::World;

pub(crate) const MIB: f64 = (1 << 20) as f64;

/// A linear colour.
type Color = [f32; 4];

/// Red, orange, yellow, green, blue and violet. The last is for all further levels too.
const LEVELS: [Color; 6] = [
    [1.0, 0.1, 0.08, 1.0],
    [1.0, 0.42, 0.03, 1.0],
    [0.9, 0.85, 0.06, 1.0],
    [0.08, 0.75, 0.25, 1.0],
    [0.08, 0.4, 1.0, 1.0],
    [0.5, 0.22, 1.0, 1.0],
];
const MESHES: Color = [0.55, 0.55, 0.55, 1.0];
const FREE: Color = [0.05, 0.06, 0.08, 1.0];
const PANEL: Color = [0.008, 0.01, 0.016, 1.0];
const LEFT: f32 = 26.0;
const BAR_WIDTH: f32 = 470.0;

pub(crate) fn level_color(level: u32) -> Color {
    LEVELS[(level as usize).min(LEVELS.len() - 1)]
}

pub(crate) struct Overlay {
    graphics: Graphics,
    pipeline: wgpu::RenderPipeline,
    text: TextRenderer,
    font: Resident<Font>,
}

impl Overlay {
    pub(crate) fn new(graphics: &Graphics, gpu: &mut Device<Wgpu>) -> sutler::Result<Self> {
        Ok(Self {
            graphics: graphics.clone(),
            pipeline: graphics.pipeline::<2>(wgpu::include_wgsl!("overlay.wgsl"), &[], &[]),
            text: TextRenderer::new(gpu.engine(), graphics.format),
            font: gpu.load("default@16")?,
        })
    }

    /// Draws the panel with its bar, and lays out its text.
    pub(crate) fn draw_panel(
        &mut self,
        pass: &mut wgpu::RenderPass<'_>,
        gpu: &Device<Wgpu>,
        world: &World,
        budget: u64,
        size: [u32; 2],
    ) {
        let [width, height] = size.map(|side| side as f32);
        let rectangle = |[left, top, right, bottom]: [f32; 4], color: Color| {
            [[left / width, top / height, right / width, bottom / height], color]
        };
        let (mut rectangles, mut left) = (Vec::new(), LEFT);
        for (bytes, color) in bytes_by_color(gpu, world) {
            let right = (left + BAR_WIDTH * bytes as f32 / budget as f32).min(LEFT + BAR_WIDTH);
            rectangles.push(rectangle([left, 50.0, right, 66.0], color));
            left = right;
        }
        rectangles.push(rectangle([left, 50.0, LEFT + BAR_WIDTH, 66.0], FREE));
        rectangles.push(rectangle([LEFT - 12.0, 14.0, LEFT + BAR_WIDTH + 12.0, 102.0], PANEL));
        pass.set_pipeline(&self.pipeline);
        pass.set_vertex_buffer(0, self.graphics.instances(&rectangles).slice(..));
        pass.draw(0..6, 0..rectangles.len() as u32);
        self.add_text(gpu, budget);
    }

    pub(crate) fn draw_text(&mut self, pass: &mut wgpu::RenderPass<'_>, size: [u32; 2]) {
        self.text.draw(pass, size);
    }

    fn add_text(&mut self, gpu: &Device<Wgpu>, budget: u64) {
        let stats = gpu.stats();
        let [used, budget, wanted] =
            [stats.bytes, budget, stats.wanted_bytes].map(|it| it as f64 / MIB);
        let summary = format!("Video memory: {used:.1} of {budget:.1} MiB, and {wanted:.1} wanted");
        self.text.add(gpu, &self.font, &summary, [LEFT, 21.0], [1.0; 4]);
        let names = ["Finest level:  0", "1", "2", "3", "4", "5", "Meshes"];
        let mut left = LEFT;
        for (name, color) in names.into_iter().zip(LEVELS.into_iter().chain([MESHES])) {
            let size = self.text.add(gpu, &self.font, name, [left, 73.0], color);
            left += size.unwrap_or_default()[0] + 20.0;
        }
    }
}

/// The bytes of the textures that have each first level, and then of the meshes.
fn bytes_by_color(gpu: &Device<Wgpu>, world: &World) -> impl Iterator<Item = (u64, Color)> {
    let (mut textures, mut meshes) = ([0; LEVELS.len()], 0);
    for (tile, _) in world.tiles() {
        meshes += gpu.residency(tile.scene()).bytes;
        for residency in tile.textures().map(|texture| gpu.residency(texture)) {
            let level = residency.resident.unwrap_or(0) as usize;
            textures[level.min(LEVELS.len() - 1)] += residency.bytes;
        }
    }
    textures.into_iter().zip(LEVELS).chain([(meshes, MESHES)])
}
