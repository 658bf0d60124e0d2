//! How much a camera sees.

use crate::wire::wire_as;

/// How much a camera sees from top to bottom.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Projection {
    /// An angle, in radians.
    Perspective(f32),
    /// A height, in metres.
    Orthographic(f32),
}

wire_as! {
    Projection as (u8, f32):
        |projection| match *projection {
            Projection::Perspective(angle) => (0, angle),
            Projection::Orthographic(height) => (1, height),
        },
        |(tag, size)| [Projection::Perspective(size), Projection::Orthographic(size)].get(usize::from(tag)).copied();
}

impl Projection {
    /// The pixels that `size` metres cover at `distance` from the camera, in a view that is
    /// `view_height` pixels high. In perspective that is infinite at a distance of 0 or less.
    pub fn size_on_screen(self, size: f32, distance: f32, view_height: f32) -> f32 {
        size * view_height / self.height_seen().at(distance.max(0.0))
    }

    pub(super) fn height_seen(self) -> Extent {
        match self {
            Self::Perspective(angle) => {
                Extent { at_camera: 0.0, growth: 2.0 * (angle / 2.0).tan().abs() }
            }
            Self::Orthographic(height) => Extent { at_camera: height.abs(), growth: 0.0 },
        }
    }
}

/// A perspective of 45°.
impl Default for Projection {
    fn default() -> Self {
        Self::Perspective(45f32.to_radians())
    }
}

/// How much of the world a view spans, which grows in a line with the distance.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Extent {
    pub(super) at_camera: f32,
    pub(super) growth: f32,
}

impl Extent {
    #[inline]
    pub(super) fn at(self, distance: f32) -> f32 {
        self.at_camera + self.growth * distance
    }
}
