//! The scene on its device, and one frame.

use example_window::event::WindowEvent;
use example_window::{Example, Frame, Graphics};
use sutler::{Assets, Device, Font, Priority, Resident, Scene};
use sutler_wgpu::{TextRenderer, Wgpu};

use crate::orbit::Orbit;
use crate::renderer::Renderer;

const BACKGROUND: [f64; 3] = [0.02, 0.022, 0.03];

pub(crate) struct Viewer {
    orbit: Orbit,
    gpu: Device<Wgpu>,
    scene: Resident<Scene>,
    renderer: Renderer,
    text: TextRenderer,
}

impl Viewer {
    pub(crate) fn new(graphics: &Graphics, assets: &Assets, scene: &str) -> Self {
        let gpu = Device::new(assets, Wgpu::new(&graphics.device, &graphics.queue));
        Self {
            orbit: Orbit::new(),
            scene: gpu.request(scene, Priority::HIGH),
            renderer: Renderer::new(graphics, gpu.engine()),
            text: TextRenderer::new(gpu.engine(), graphics.format),
            gpu,
        }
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
}

impl Example for Viewer {
    fn draw(&mut self, frame: &mut Frame) {
        self.gpu.assets().update();
        self.gpu.update();
        let size = frame.size();
        let mut pass = frame.scene_pass(BACKGROUND);
        if let Some(model) = self.gpu.get(&self.scene) {
            let aspect = size[0] as f32 / size[1] as f32;
            self.renderer.draw(&mut pass, &self.gpu, model, &self.orbit, aspect);
        }
        drop(pass);
        let caption = self.caption();
        self.text.add(&self.gpu, Font::DEFAULT, &caption, [12.0, 8.0], [1.0; 4]);
        self.text.draw(&mut frame.text_pass(), size);
    }

    fn follow(&mut self, event: &WindowEvent) {
        self.orbit.follow(event);
    }
}
