//! A flat valley with an object for each texture, and a camera's course along it.

use std::f32::consts::PI;

use crate::catalog::Entry;

pub const FRAMES_A_SECOND: u32 = 60;
/// Of a screen 1,920 pixels wide that shows 90°.
const FOCAL_PIXELS: f32 = 960.0;
/// This gives each object its size, so every finest level is wanted within the same distance.
const TEXELS_A_METRE: f32 = 52.0;
const SQUARE_METRES_EACH: f32 = 6.5;
const LENGTH_TO_WIDTH: f32 = 2.5;
const METRES_A_SECOND: f32 = 10.0;
const EYE_METRES: f32 = 2.0;

pub struct World {
    objects: Vec<Object>,
    length: f32,
    width: f32,
}

struct Object {
    position: [f32; 2],
    metres: f32,
}

pub struct Camera {
    position: [f32; 2],
    /// Its sine and cosine. An angle of 0 looks along the valley.
    heading: (f32, f32),
}

/// A texture, by its index, and its size on screen.
pub type Report = (usize, f32);

impl World {
    /// Scatters the textures by a fixed seed.
    pub fn new<'a>(textures: impl ExactSizeIterator<Item = &'a Entry>) -> Self {
        let width = (textures.len() as f32 * SQUARE_METRES_EACH / LENGTH_TO_WIDTH).sqrt();
        let (length, mut random) = (width * LENGTH_TO_WIDTH, fastrand::Rng::with_seed(1));
        let place = |texture: &Entry| Object {
            position: [random.f32() * length, (random.f32() - 0.5) * width],
            metres: texture.side as f32 / TEXELS_A_METRE,
        };
        Self { objects: textures.map(place).collect(), length, width }
    }

    /// The frames that the course takes from end to end.
    pub fn frames(&self) -> u32 {
        (self.length / METRES_A_SECOND * FRAMES_A_SECOND as f32) as u32
    }

    /// It weaves along the valley. In the last of every five seconds it looks behind, and each of
    /// those two half turns takes a quarter of a second.
    pub fn camera_at(&self, frame: u32) -> Camera {
        let seconds = frame as f32 / FRAMES_A_SECOND as f32;
        let half_turn = |start: f32| ((seconds % 5.0 - start) * 4.0).clamp(0.0, 1.0) * PI;
        Camera {
            position: [seconds * METRES_A_SECOND, seconds.sin() * self.width / 16.0],
            heading: (seconds.cos() * 0.3 + half_turn(4.0) + half_turn(4.75)).sin_cos(),
        }
    }

    /// The objects of which some part is in the camera's view. Nothing hides another.
    pub fn in_view<'a>(&'a self, camera: &'a Camera) -> impl Iterator<Item = Report> {
        self.all_around(camera).filter(|&(index, _)| camera.sees(&self.objects[index]))
    }

    /// Every object, as large as it would be if the camera turned to it.
    pub fn all_around<'a>(&'a self, camera: &'a Camera) -> impl Iterator<Item = Report> {
        let pixels = |object: &Object| {
            let [x, y] = camera.offset_of(object);
            object.metres * FOCAL_PIXELS / (x * x + y * y + EYE_METRES * EYE_METRES).sqrt()
        };
        self.objects.iter().map(pixels).enumerate()
    }
}

impl Camera {
    fn offset_of(&self, object: &Object) -> [f32; 2] {
        [0, 1].map(|axis| object.position[axis] - self.position[axis])
    }

    fn sees(&self, object: &Object) -> bool {
        let ([x, y], (sin, cos)) = (self.offset_of(object), self.heading);
        let (ahead, aside) = (x * cos + y * sin, y * cos - x * sin);
        aside.abs() <= ahead + object.metres / 2.0
    }
}
