//! A camera that flies round the valley.

use glam::camera::rh::{proj::directx, view};
use glam::{Mat4, Vec3};
use sutler::{Projection, Viewer};

use crate::world::RANGE;

/// In metres a second.
const SPEED: f32 = 70.0;
const FIELD_OF_VIEW: f32 = 0.9;

pub(crate) struct Camera {
    position: Vec3,
    velocity: Vec3,
    direction: Vec3,
    view_size: [f32; 2],
}

impl Camera {
    /// Where the flight is after so many seconds.
    pub(crate) fn at(seconds: f32, valley_radius: f32, view_size: [u32; 2]) -> Self {
        let (sin, cos) = (seconds * SPEED / valley_radius).sin_cos();
        let (outwards, forwards) = (Vec3::new(cos, 0.0, sin), Vec3::new(-sin, 0.0, cos));
        let altitude = 120.0 + 50.0 * (seconds * 0.2).cos();
        Self {
            position: outwards * valley_radius + Vec3::Y * altitude,
            velocity: forwards * SPEED,
            direction: forwards - outwards * 0.2 - Vec3::Y * 0.25,
            view_size: view_size.map(|side| side as f32),
        }
    }

    /// The camera as Sutler takes it.
    pub(crate) fn viewer(&self) -> Viewer {
        Viewer::at(self.position)
            .with_direction(self.direction)
            .with_velocity(self.velocity)
            .with_projection(Projection::Perspective(FIELD_OF_VIEW))
            .with_view_size(self.view_size[0], self.view_size[1])
    }

    /// From the world's coordinates to clip space.
    pub(crate) fn matrix(&self) -> Mat4 {
        let aspect = self.view_size[0] / self.view_size[1];
        directx::perspective(FIELD_OF_VIEW, aspect, 2.0, RANGE)
            * view::look_at_mat4(self.position, self.position + self.direction, Vec3::Y)
    }
}
