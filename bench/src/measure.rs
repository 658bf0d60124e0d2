//! The clocks and scales that every contestant is measured with.

use std::hint::black_box;
use std::time::{Duration, Instant};

pub use harness::{Figures, cores, figures, milliseconds, percentile, status_bytes};

use crate::data::SMALL_FILE_BYTES;

/// Runs frames until one says that it is done, leaving the cores to the workers in between.
pub fn frames_until(mut frame: impl FnMut() -> bool) {
    while !frame() {
        std::thread::sleep(Duration::from_micros(500));
    }
}

/// From the times by which the PNG files and then all images had loaded, and the images' sizes.
pub fn image_figures([png, all]: [f64; 2], sizes: impl Iterator<Item = (u32, u32)>) -> Figures {
    let pixels = sizes.map(|(width, height)| f64::from(width) * f64::from(height));
    figures([("png ms", png), ("ms", all), ("pixels", pixels.sum())])
}

/// The time of one `access` to one of `count` small files in random order, in nanoseconds.
/// It returns the file's length.
pub fn nanoseconds_each(count: usize, mut access: impl FnMut(usize) -> usize) -> f64 {
    let mut random = fastrand::Rng::with_seed(1);
    let order: Vec<u32> = (0..1_000_000).map(|_| random.u32(..count as u32)).collect();
    let mut pass = || {
        let started = Instant::now();
        let bytes: usize = order.iter().map(|&index| access(black_box(index as usize))).sum();
        assert_eq!(bytes, order.len() * SMALL_FILE_BYTES);
        started.elapsed().as_secs_f64() * 1e9 / order.len() as f64
    };
    [pass(), pass(), pass()].into_iter().fold(f64::MAX, f64::min)
}

/// Measures the loading of many small files, from its creation.
pub struct Scale {
    resident: f64,
    code: f64,
    started: Instant,
}

impl Scale {
    pub fn start() -> Self {
        let (resident, code) = (status_bytes("VmRSS:"), status_bytes("RssFile:"));
        Self { resident, code, started: Instant::now() }
    }

    /// Call this while all the assets are still held.
    pub fn stop(self, count: usize, failed: usize) -> Figures {
        let ms = milliseconds(self.started);
        // The program's own pages, of which one file brings in as many as a million do.
        let code = status_bytes("RssFile:") - self.code;
        let bookkeeping = |field| {
            (status_bytes(field) - self.resident - code) / count as f64 - SMALL_FILE_BYTES as f64
        };
        figures([
            ("ms", ms),
            ("failed", failed as f64),
            ("resident MB", (status_bytes("VmRSS:") - self.resident) / 1e6),
            ("code MB", code / 1e6),
            ("bookkeeping bytes", bookkeeping("VmRSS:")),
            ("peak bookkeeping bytes", bookkeeping("VmHWM:")),
        ])
    }
}
