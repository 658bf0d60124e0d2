//! Lantern Road: run with the arrows, jump with the space bar, and reach the lantern.

mod pedlar;
mod road;
mod view;

#[allow(dead_code, unreachable_pub)]
mod art {
    include!(concat!(env!("OUT_DIR"), "/assets.rs"));
}

use std::path::PathBuf;

use clap::Parser;
use macroquad::prelude::{
    Conf, KeyCode, get_frame_time, get_screen_data, is_key_down, is_key_pressed, next_frame,
};
use sutler::{Assets, Device, Selection, Trace};
use sutler_kira::Audio;
use sutler_macroquad::Macroquad;

use pedlar::{Controls, STEP};
use road::Road;

/// Too little for all four levels, so that those behind the player are evicted.
const BUDGET: u64 = 2 << 20;
/// The fonts take 5 MiB of this.
const DEVICE_BUDGET: u64 = 6 << 20;
/// A demo runs this many steps in a frame.
const DEMO_STEPS_PER_FRAME: u32 = 8;

#[derive(Parser)]
struct Options {
    /// The assets' folder, or a pack that was built from it
    #[arg(default_value = concat!(env!("CARGO_MANIFEST_DIR"), "/assets"))]
    source: PathBuf,
    /// A folder of mods
    #[arg(long)]
    mods: Option<PathBuf>,
    /// Plays by itself for at most this many steps, and prints how that went
    #[arg(long)]
    demo: Option<u32>,
    /// Keeps the window open after a demo
    #[arg(long, requires = "demo")]
    stay: bool,
    /// Where to save the last frame, as a PNG
    #[arg(long)]
    screenshot: Option<String>,
    /// The inspector's port
    #[cfg(feature = "inspector")]
    #[arg(long, default_value_t = sutler_inspector::Inspector::PORT)]
    port: u16,
}

fn main() {
    let options = Options::parse();
    let [window_width, window_height] = (view::SIZE * view::ZOOM).as_ivec2().to_array();
    let window = Conf {
        window_title: "Lantern Road".into(),
        window_width,
        window_height,
        window_resizable: false,
        ..Conf::default()
    };
    macroquad::Window::from_config(window, async move {
        if let Err(error) = play(&options).await {
            eprintln!("error: {error}");
            std::process::exit(1);
        }
    });
}

async fn play(options: &Options) -> sutler::Result<()> {
    let assets = Assets::builder().source(&options.source).budget(BUDGET).watch(true).build()?;
    #[cfg(feature = "inspector")]
    let inspector = sutler_inspector::Inspector::builder().port(options.port).start(&assets)?;
    #[cfg(feature = "inspector")]
    println!("The inspector is at {}", inspector.url());
    if let Some(folder) = &options.mods {
        for error in assets.tree().mount_mods(folder, &Default::default())?.skipped {
            eprintln!("{error}");
        }
    }
    // With an empty trace, prefetch loads only what assets refer to: each level's neighbours.
    assets.prefetch(&Trace::new())?;
    let mut device = Device::new(&assets, Macroquad::new());
    device.set_budget(DEVICE_BUDGET);
    let mut audio = Audio::new(&assets).inspect_err(|error| eprintln!("{error}")).ok();

    let start = assets.group(Selection::new().in_group("start").key(art::DATA_TUNING));
    while !start.is_done() {
        device.assets().update();
        device.update();
        view::draw_loading(&device, start.progress().fraction());
        next_frame().await;
    }
    start.wait()?;
    let mut road = Road::new(&device)?;
    if let Some(audio) = &mut audio {
        audio.play_music(art::MUSIC_ROAD);
    }

    let mut accumulator = 0.0;
    loop {
        device.assets().update();
        device.update();
        let is_demo_over = options.demo.is_some_and(|last| road.steps >= last || road.is_won);
        accumulator += if options.demo.is_some() {
            STEP * DEMO_STEPS_PER_FRAME as f32
        } else {
            get_frame_time().min(0.1)
        };
        while accumulator >= STEP {
            accumulator -= STEP;
            if options.demo.is_none_or(|last| road.steps < last) {
                let controls = if options.demo.is_some() { road.autopilot() } else { keyboard() };
                for sound in road.step(&device, controls)? {
                    if let Some(audio) = &mut audio {
                        audio.play(&sound);
                    }
                }
            }
        }
        if let Some(audio) = &mut audio {
            audio.update();
        }
        view::draw_road(&device, &road);
        let is_done = is_demo_over && !options.stay && device.stats().pending == 0;
        if is_key_pressed(KeyCode::Escape) || is_done {
            break;
        }
        if road.is_won && is_key_pressed(KeyCode::Enter) {
            road = Road::new(&device)?;
        }
        next_frame().await;
    }
    if let Some(file) = &options.screenshot {
        get_screen_data().export_png(file);
    }
    let (coins, stats) = (road.coins.len(), assets.stats());
    println!(
        "{} with {coins} coins after {} steps",
        if road.is_won { "Won" } else { "Stopped" },
        road.steps
    );
    println!(
        "{} prefetches used, {} bytes on the device",
        stats.prefetches_used,
        device.stats().bytes
    );
    Ok(())
}

fn keyboard() -> Controls {
    let any = |keys: &[KeyCode]| keys.iter().any(|&key| is_key_down(key));
    Controls {
        run: f32::from(any(&[KeyCode::Right, KeyCode::D]))
            - f32::from(any(&[KeyCode::Left, KeyCode::A])),
        jump: any(&[KeyCode::Space, KeyCode::Up, KeyCode::W]),
    }
}
