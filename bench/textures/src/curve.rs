//! An encoder's size, error and speed at several settings, to compare with another at equal error.

use crate::error::SquaredError;
use crate::project::{Built, Project};

pub type Figure = fn(&Point) -> f64;

pub struct Point {
    pub name: String,
    pub bits_a_pixel: f64,
    /// Over all the pixels together.
    pub psnr: f64,
    pub mean_psnr: f64,
    /// Megapixels a processor second.
    pub speed: f64,
}

impl Point {
    pub fn new(
        name: String,
        pixels: f64,
        bytes: f64,
        seconds: f64,
        errors: &[SquaredError],
    ) -> Self {
        Self {
            name,
            bits_a_pixel: bytes * 8.0 / pixels,
            psnr: errors.iter().copied().sum::<SquaredError>().psnr(),
            mean_psnr: errors.iter().map(|error| error.psnr()).sum::<f64>() / errors.len() as f64,
            speed: pixels / 1e6 / seconds,
        }
    }

    pub fn of_build(name: String, project: &Project, built: &Built) -> Self {
        let errors = project.errors(built);
        Self::new(name, project.pixels(), built.bytes, built.processor_seconds, &errors)
    }
}

pub fn print<'a>(title: &str, points: impl IntoIterator<Item = &'a Point>) {
    println!("\n### {title}\n");
    println!("| | Bits a pixel | dB, pooled | dB, mean | Megapixels a processor second |");
    println!("|---|---|---|---|---|");
    for Point { name, bits_a_pixel, psnr, mean_psnr, speed } in points {
        println!("| {name} | {bits_a_pixel:.2} | {psnr:.2} | {mean_psnr:.2} | {speed:.2} |");
    }
}

/// A figure where the points, which rise in quality, reach a PSNR. It is that of the first if all
/// are better, and NaN, which misses every target, if none is as good.
pub fn at(points: &[Point], psnr: f64, of: Figure, figure: Figure) -> f64 {
    match points.iter().position(|point| of(point) >= psnr) {
        None => f64::NAN,
        Some(0) => figure(&points[0]),
        Some(index) => {
            let (below, above) = (&points[index - 1], &points[index]);
            let share = (psnr - of(below)) / (of(above) - of(below));
            figure(below) + share * (figure(above) - figure(below))
        }
    }
}
