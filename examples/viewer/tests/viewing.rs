//! Opens the viewer on an X server, and looks at the screen with `xwd`.
#![cfg(target_os = "linux")]

use std::process::{Child, Command};
use std::time::{Duration, Instant};

struct Running(Child);

impl Drop for Running {
    fn drop(&mut self) {
        _ = self.0.kill().and_then(|()| self.0.wait());
    }
}

fn one_pixel(color: [u8; 3]) -> Vec<u8> {
    let mut file = Vec::new();
    let mut encoder = png::Encoder::new(&mut file, 1, 1);
    encoder.set_color(png::ColorType::Rgb);
    encoder.write_header().unwrap().write_image_data(&color).unwrap();
    file
}

/// How many pixels are bright in this channel alone. The dump ends with them, as blue, green, red.
fn count(channel: usize) -> usize {
    let dump = Command::new("xwd").args(["-root", "-silent"]).output().unwrap().stdout;
    let is_pure = |pixel: &&[u8]| {
        (0..3).all(|own| if own == channel { pixel[2 - own] > 100 } else { pixel[2 - own] == 0 })
    };
    dump.rchunks_exact(4).filter(is_pure).count()
}

#[test]
fn it_shows_a_textured_model_and_follows_a_save_of_the_texture() {
    let folder = tempfile::tempdir().unwrap();
    let save = |name: &str, bytes: &[u8]| std::fs::write(folder.path().join(name), bytes).unwrap();
    save("wall.obj", b"mtllib wall.mtl\nusemtl paint\nv 0 0 0\nv 1 0 0\nv 1 1 0\nv 0 1 0\nvt 0 0\nf 1/1 2/1 3/1 4/1");
    save("wall.mtl", b"newmtl paint\nKd 1 1 1\nmap_Kd paint.png");
    save("paint.png", &one_pixel([255, 0, 0]));
    let mut viewer = Running(
        Command::new(env!("CARGO_BIN_EXE_model-viewer"))
            .arg(folder.path())
            .arg("wall.obj")
            .spawn()
            .unwrap(),
    );
    for channel in [0, 1] {
        let started = Instant::now();
        while count(channel) < 50_000 {
            assert!(
                started.elapsed() < Duration::from_secs(60)
                    && viewer.0.try_wait().unwrap().is_none()
            );
        }
        save("paint.png", &one_pixel([0, 255, 0]));
    }
}
