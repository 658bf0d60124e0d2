//! The world on its device, and one frame.

use std::time::Instant;

use example_window::event::WindowEvent;
use example_window::keyboard::{Key, NamedKey};
use example_window::{Example, Frame, Graphics, Result};
use sutler::{Assets, Device};
use sutler_wgpu::Wgpu;

use crate::camera::Camera;
use crate::overlay::Overlay;
use crate::renderer::{HAZE, Renderer};
use crate::world::World;

pub(crate) struct Flight {
    pub(crate) gpu: Device<Wgpu>,
    world: World,
    renderer: Renderer,
    overlay: Overlay,
    budget: u64,
    /// The share of the picture, from its right, that is coloured by level.
    tinted: f32,
    started: Instant,
}

impl Flight {
    /// Returns once the first view is sharp in a view of 1280 by 720 pixels.
    pub(crate) fn new(graphics: &Graphics, assets: &Assets, budget: u64) -> Result<Self> {
        let mut gpu = Device::new(assets, Wgpu::new(&graphics.device, &graphics.queue));
        gpu.set_budget(budget);
        let mut world = World::open(&gpu)?;
        let camera = Camera::at(0.0, world.map().valley_radius, [1280, 720]);
        world.settle(&mut gpu, camera.viewer())?;
        Ok(Self {
            renderer: Renderer::new(graphics, gpu.engine()),
            overlay: Overlay::new(graphics, &mut gpu)?,
            gpu,
            world,
            budget,
            tinted: 0.5,
            started: Instant::now(),
        })
    }

    /// Moves the camera to a moment of the flight, and streams what it sees from there.
    pub(crate) fn update(&mut self, seconds: f32, view_size: [u32; 2]) -> Camera {
        let camera = Camera::at(seconds, self.world.map().valley_radius, view_size);
        self.world.follow(&self.gpu, camera.viewer());
        self.gpu.assets().update();
        self.gpu.update();
        camera
    }

    pub(crate) fn render(&mut self, frame: &mut Frame, camera: &Camera) {
        let size = frame.size();
        let tinted_from = size[0] as f32 * (1.0 - self.tinted);
        let mut pass = frame.scene_pass(HAZE.map(f64::from));
        self.overlay.draw_panel(&mut pass, &self.gpu, &self.world, self.budget, size);
        self.renderer.draw(&mut pass, &self.gpu, &self.world, camera, tinted_from);
        drop(pass);
        self.overlay.draw_text(&mut frame.text_pass(), size);
    }
}

impl Example for Flight {
    fn draw(&mut self, frame: &mut Frame) {
        let camera = self.update(self.started.elapsed().as_secs_f32(), frame.size());
        self.render(frame, &camera);
    }

    fn follow(&mut self, event: &WindowEvent) {
        let WindowEvent::KeyboardInput { event, .. } = event else { return };
        if !event.state.is_pressed() {
            return;
        }
        match event.logical_key {
            Key::Named(NamedKey::Space) => self.tinted = (self.tinted + 0.5) % 1.5,
            Key::Named(NamedKey::ArrowUp) => self.budget = self.budget.saturating_mul(2),
            Key::Named(NamedKey::ArrowDown) => self.budget = self.budget.div_ceil(2),
            _ => {}
        }
        self.gpu.set_budget(self.budget);
    }
}
