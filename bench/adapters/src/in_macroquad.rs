//! Loading a game's images as textures, and then drawing them.

use std::path::Path;
use std::time::{Duration, Instant};

use harness::{Figures, milliseconds, percentile};
use macroquad::prelude::{
    DrawTextureParams, WHITE, draw_texture_ex, load_texture, next_frame, vec2,
};
use sutler::{Assets, Device, Priority, Texture};
use sutler_macroquad::{Draw, Macroquad};

pub const COLUMNS: [&str; 2] = ["All textures, ms", "A draw, ns"];
const FRAMES: usize = 9;
/// A frame draws each of these once.
const DRAWN: usize = 500;

pub async fn measure(game: &Path, uses_sutler: bool) -> Figures {
    let paths = Vec::from_iter(crate::files(game, ".png").into_iter().map(|(_, path)| path));
    let started = Instant::now();
    let times = if uses_sutler {
        let mut device = Device::new(&Assets::open(game).unwrap(), Macroquad::new());
        // macroquad makes no mip levels by itself.
        let keys = Vec::from_iter(paths.iter().map(|path| format!("{path}{{NoMips}}")));
        let request = |key: &String| device.request::<Texture>(key.as_str(), Priority::NORMAL);
        let held = Vec::from_iter(keys.iter().map(request));
        while device.stats().pending > 0 {
            device.assets().update();
            device.update();
            std::thread::sleep(Duration::from_micros(100));
        }
        let loading_ms = milliseconds(started);
        assert!(held.iter().all(|texture| texture.is_ready()));
        let draw =
            |number: usize, params| device.draw_texture(&*keys[number], 0.0, 0.0, WHITE, params);
        [loading_ms, drawing_ns(draw).await]
    } else {
        let mut held = Vec::new();
        for path in &paths {
            held.push(load_texture(game.join(path).to_str().unwrap()).await.unwrap());
        }
        let loading_ms = milliseconds(started);
        let draw = |number: usize, params| draw_texture_ex(&held[number], 0.0, 0.0, WHITE, params);
        [loading_ms, drawing_ns(draw).await]
    };
    COLUMNS.map(String::from).into_iter().zip(times).collect()
}

/// The time of one call in the median frame, without the driver's work at its end.
async fn drawing_ns(draw: impl Fn(usize, DrawTextureParams)) -> f64 {
    let mut times = Vec::new();
    for _ in 0..FRAMES {
        let started = Instant::now();
        for number in 0..DRAWN {
            draw(
                number,
                DrawTextureParams { dest_size: Some(vec2(2.0, 2.0)), ..Default::default() },
            );
        }
        times.push(milliseconds(started) * 1e6 / DRAWN as f64);
        next_frame().await;
    }
    percentile(&mut times, 0.5)
}
