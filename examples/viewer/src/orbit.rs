//! A camera that circles a model.

use std::time::Instant;

use example_window::event::{MouseScrollDelta, WindowEvent};
use glam::camera::rh::{proj::directx, view};
use glam::{EulerRot, Mat4, Quat, Vec2, Vec3};

pub(crate) struct Orbit {
    angles: Vec2,
    /// In radii of the model.
    distance: f32,
    pointer: Vec2,
    is_dragged: bool,
    started: Instant,
}

impl Orbit {
    pub(crate) fn new() -> Self {
        Self {
            angles: Vec2::new(0.6, -0.35),
            distance: 2.8,
            pointer: Vec2::ZERO,
            is_dragged: false,
            started: Instant::now(),
        }
    }

    pub(crate) fn seconds(&self) -> f32 {
        self.started.elapsed().as_secs_f32()
    }

    pub(crate) fn follow(&mut self, event: &WindowEvent) {
        match *event {
            WindowEvent::MouseInput { state, .. } => self.is_dragged = state.is_pressed(),
            WindowEvent::CursorMoved { position, .. } => {
                let pointer = Vec2::new(position.x as f32, position.y as f32);
                self.angles -= (pointer - self.pointer) * 0.01 * f32::from(self.is_dragged);
                (self.angles.y, self.pointer) = (self.angles.y.clamp(-1.5, 1.5), pointer);
            }
            WindowEvent::MouseWheel { delta, .. } => {
                let lines = match delta {
                    MouseScrollDelta::LineDelta(_, lines) => lines,
                    MouseScrollDelta::PixelDelta(pixels) => pixels.y as f32 / 40.0,
                };
                self.distance = (self.distance * 0.9f32.powf(lines)).clamp(0.1, 50.0);
            }
            _ => {}
        }
    }

    /// The view and the projection for a box.
    pub(crate) fn matrices(&self, [min, max]: [Vec3; 2], aspect: f32) -> (Mat4, Mat4) {
        let (centre, radius) = (min.midpoint(max), (min.distance(max) / 2.0).max(1e-4));
        let eye = centre
            + Quat::from_euler(EulerRot::YXZ, self.angles.x, self.angles.y, 0.0)
                * Vec3::Z
                * radius
                * self.distance;
        (
            view::look_at_mat4(eye, centre, Vec3::Y),
            directx::perspective(0.8, aspect, radius * 0.02, radius * 60.0),
        )
    }
}
