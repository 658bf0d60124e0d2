//! Measures how far a model's vertices are from its source's. Sutler reads both.

use sutler::{Assets, Geometry};

#[derive(Clone, Copy)]
struct Vertex {
    position: [f32; 3],
    normal: [f32; 3],
    uv: [f32; 2],
}

/// All that a model draws, where it draws it, in order along X.
pub struct Vertices {
    all: Vec<Vertex>,
    /// The longest side of their box.
    size: f32,
    /// The same for their texture coordinates.
    uv_size: f32,
}

/// The largest at any vertex.
#[derive(Clone, Copy, Default)]
pub struct Errors {
    /// As a share of the model's size.
    pub position: f32,
    pub degrees: f32,
    pub uv: f32,
}

impl Vertices {
    pub fn load(assets: &Assets, name: &str) -> Option<Self> {
        let descriptor = format!("{name}{{Vertices=position normal uv}}");
        let geometry = assets.load::<Geometry>(descriptor).ok()?.snapshot();
        let arrays = geometry
            .positions()
            .iter()
            .zip(geometry.normals().iter())
            .zip(geometry.uvs().first()?.iter());
        let mut all = Vec::from_iter(arrays.map(|((&position, &normal), &uv)| Vertex {
            position,
            normal,
            uv,
        }));
        all.sort_by(|a, b| a.position[0].total_cmp(&b.position[0]));
        let size = difference(geometry.bounds().min, geometry.bounds().max);
        let side = |axis: usize| {
            let numbers = || all.iter().map(|own| own.uv[axis]);
            numbers().fold(f32::MIN, f32::max) - numbers().fold(f32::MAX, f32::min)
        };
        let uv_size = side(0).max(side(1));
        size.is_normal().then_some(Self { all, size, uv_size })
    }

    pub fn len(&self) -> usize {
        self.all.len()
    }

    /// What gltfpack rounds positions to, if no node scales them.
    pub fn step_of_14_bits(&self) -> f32 {
        self.size / 16_383.0
    }

    /// What it rounds texture coordinates to, if all materials use all of their range.
    pub fn uv_step_of_12_bits(&self) -> f32 {
        self.uv_size / 4095.0
    }

    /// gltfpack leaves the scale of texture coordinates to a material's maps. Where there are none it
    /// is lost, and their error is then given as 0.
    pub fn errors_from(&self, source: &Self) -> Errors {
        let errors = self.largest_errors(source, 1.0);
        if errors.uv < source.uv_size / 500.0 { errors } else { self.largest_errors(source, 0.0) }
    }

    /// Each vertex is compared with the most alike of the source's that are near it.
    fn largest_errors(&self, source: &Self, uv_weight: f32) -> Errors {
        let (reach, mut largest) = (source.size / 2000.0, Errors::default());
        for own in &self.all {
            let before = |x: f32| source.all.partition_point(|other| other.position[0] < x);
            let slab =
                &source.all[before(own.position[0] - reach)..before(own.position[0] + reach)];
            let near =
                slab.iter().filter(|other| difference(own.position, other.position) <= reach);
            let errors = near.map(|other| Errors {
                position: difference(own.position, other.position) / source.size,
                degrees: degrees(own.normal, other.normal),
                uv: difference(own.uv, other.uv) * uv_weight,
            });
            let nearest = errors.min_by(|a, b| a.in_steps().total_cmp(&b.in_steps()));
            let nearest = nearest.unwrap_or(Errors { position: reach / source.size, ..largest });
            largest = Errors {
                position: largest.position.max(nearest.position),
                degrees: largest.degrees.max(nearest.degrees),
                uv: largest.uv.max(nearest.uv),
            };
        }
        largest
    }
}

impl Errors {
    /// About how many of gltfpack's steps they come to.
    fn in_steps(&self) -> f32 {
        self.position * 16_383.0 + self.degrees + self.uv * 4095.0
    }

    /// Errors of 0 are left out, as they are of attributes that a model lacks.
    pub fn median(all: impl Iterator<Item = Self>) -> Self {
        let all = Vec::from_iter(all);
        let median = |part: fn(&Self) -> f32| {
            let mut values = Vec::from_iter(all.iter().map(part).filter(|&error| error > 0.0));
            values.sort_by(f32::total_cmp);
            values.get(values.len() / 2).copied().unwrap_or(0.0)
        };
        Self {
            position: median(|own| own.position),
            degrees: median(|own| own.degrees),
            uv: median(|own| own.uv),
        }
    }
}

fn difference<const N: usize>(a: [f32; N], b: [f32; N]) -> f32 {
    a.iter().zip(b).map(|(a, b)| (a - b).abs()).fold(0.0, f32::max)
}

/// The angle between unit vectors.
fn degrees(a: [f32; 3], b: [f32; 3]) -> f32 {
    let chord = a.iter().zip(b).map(|(a, b)| (a - b).powi(2)).sum::<f32>().sqrt();
    (2.0 * (chord / 2.0).min(1.0).asin()).to_degrees()
}
