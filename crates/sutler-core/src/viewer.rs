//! A camera, as streaming sees it. It tells how large things are on screen.
//!
//! Whatever numbers it is given, a size that it gives is finite and not negative.

mod bounds;
mod projection;

pub use bounds::Bounds;
use bounds::dot;
pub(crate) use bounds::length;
use projection::Extent;
pub use projection::Projection;

/// What is outside the view counts as this much of its size, which is two mip levels less.
const OUTSIDE_SCALE: f32 = 0.25;

/// Past any level that an asset has, and far from overflowing a sum of sizes.
const MAX_PIXELS: f32 = 1e9;

/// A camera, for working out what to [stream](crate::Device::want) and which [cells](crate::Cells)
/// to load. Make a new one in each frame.
///
/// ```
/// use sutler::{Bounds, Projection, Viewer};
///
/// let viewer = Viewer::at([0.0, 0.0, 10.0])
///     .with_direction([0.0, 0.0, -1.0])
///     .with_projection(Projection::Perspective(90f32.to_radians()))
///     .with_view_size(1600.0, 1000.0);
/// let poster = Bounds { min: [0.0, 0.0, 0.0], max: [3.0, 4.0, 0.0] };
/// assert_eq!(viewer.size_on_screen(poster).round(), 250.0);
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Viewer {
    position: [f32; 3],
    velocity: [f32; 3],
    /// Of length 1.
    direction: Option<[f32; 3]>,
    near: f32,
    height_seen: Extent,
    view_size: [f32; 2],
    cone: Cone,
}

impl Viewer {
    /// One that stands still and sees all around it, with a perspective of 60° on a view of 1920 by
    /// 1080 pixels.
    pub fn at(position: impl Into<[f32; 3]>) -> Self {
        let height_seen = Projection::Perspective(60f32.to_radians()).height_seen();
        let view_size = [1920.0, 1080.0];
        Self {
            position: position.into(),
            velocity: [0.0; 3],
            direction: None,
            near: 0.1,
            height_seen,
            view_size,
            cone: Cone::around(height_seen, view_size),
        }
    }

    /// Says where it looks, by a vector of any length. With a zero vector it sees all around.
    #[must_use]
    pub fn with_direction(self, direction: impl Into<[f32; 3]>) -> Self {
        let direction = direction.into();
        let length = length(direction);
        Self { direction: length.is_normal().then(|| direction.map(|it| it / length)), ..self }
    }

    /// Sets its field of view from top to bottom, or the height that it sees with no perspective.
    #[must_use]
    pub fn with_projection(self, projection: Projection) -> Self {
        let height_seen = projection.height_seen();
        Self { height_seen, cone: Cone::around(height_seen, self.view_size), ..self }
    }

    /// Sets the size of its view, in pixels.
    #[must_use]
    pub fn with_view_size(self, width: f32, height: f32) -> Self {
        let view_size = [width, height];
        Self { view_size, cone: Cone::around(self.height_seen, view_size), ..self }
    }

    /// Sets the distance that anything nearer counts as, which is 0.1 by default.
    #[must_use]
    pub fn with_near(self, near: f32) -> Self {
        Self { near: near.max(f32::MIN_POSITIVE), ..self }
    }

    /// Says how far it moves in a second, so that [cells](crate::Cells::set_lead) load ahead of it.
    /// A velocity that is not finite counts as none.
    #[must_use]
    pub fn with_velocity(self, velocity: impl Into<[f32; 3]>) -> Self {
        let velocity = velocity.into();
        Self { velocity: if length(velocity).is_finite() { velocity } else { [0.0; 3] }, ..self }
    }

    /// Where it is.
    pub fn position(&self) -> [f32; 3] {
        self.position
    }

    /// How far it moves in a second.
    pub fn velocity(&self) -> [f32; 3] {
        self.velocity
    }

    /// The distance to the nearest point of some bounds, which is 0 inside them.
    #[inline]
    pub fn distance_to(&self, bounds: Bounds) -> f32 {
        bounds.distance_to(self.position)
    }

    /// Whether any of the bounds may be in view. It compares a sphere around them with a cone around
    /// the view, so it is also true of some that are just outside.
    #[inline]
    pub fn can_see(&self, bounds: Bounds) -> bool {
        let Some(direction) = self.direction else { return true };
        let to_centre =
            |axis: usize| (bounds.min[axis] + bounds.max[axis]) * 0.5 - self.position[axis];
        let offset = [to_centre(0), to_centre(1), to_centre(2)];
        let along = dot(offset, direction);
        !self.cone.excludes(along, dot(offset, offset) - along * along, bounds.diagonal() * 0.5)
    }

    /// The pixels that the [diagonal](Bounds::diagonal) of some bounds would cover at their nearest
    /// point. This is what [`Device::want`](crate::Device::want) takes for a mesh, or for a texture
    /// that covers an object once.
    ///
    /// [Outside the view](Self::can_see) it is a quarter of that, so that what the viewer turns to
    /// is nearly sharp already. It is 0 if any number is NaN.
    #[inline]
    pub fn size_on_screen(&self, bounds: Bounds) -> f32 {
        self.length_on_screen(bounds.diagonal(), bounds)
    }

    /// As [`size_on_screen`](Self::size_on_screen), for any length that lies within the bounds.
    /// For a texture that tiles, give the length after which it repeats.
    #[inline]
    pub fn length_on_screen(&self, length: f32, bounds: Bounds) -> f32 {
        let distance = self.distance_to(bounds);
        let distance = if distance < self.near { self.near } else { distance };
        // A branch here would often be mispredicted.
        let scale = [OUTSIDE_SCALE, 1.0][usize::from(self.can_see(bounds))];
        let pixels = length * scale * self.view_size[1] / self.height_seen.at(distance);
        let pixels = if pixels > 0.0 { pixels } else { 0.0 };
        if pixels < MAX_PIXELS { pixels } else { MAX_PIXELS }
    }
}

/// The cone through a view's corners, which is a cylinder if there is no perspective. Unlike a
/// frustum, it needs no up direction.
#[derive(Clone, Copy, Debug, PartialEq)]
struct Cone {
    radius_at_camera: f32,
    /// Of the angle between its axis and its side.
    sin: f32,
    cos: f32,
}

impl Cone {
    fn around(height_seen: Extent, [width, height]: [f32; 2]) -> Self {
        let to_corner = (width / height).hypot(1.0) / 2.0;
        let (sin, cos) = (height_seen.growth * to_corner).atan().sin_cos();
        Self { radius_at_camera: height_seen.at_camera * to_corner, sin, cos }
    }

    /// Whether a sphere is wholly outside it, given where its centre is along the axis, and the square
    /// of its distance from that. Nothing is outside if any number is NaN.
    #[inline]
    fn excludes(self, along: f32, across_squared: f32, radius: f32) -> bool {
        // The square keeps its sign, as the limit is negative behind the camera.
        let limit = radius + along * self.sin + self.radius_at_camera * self.cos;
        across_squared * (self.cos * self.cos) > limit * limit.abs()
    }
}
