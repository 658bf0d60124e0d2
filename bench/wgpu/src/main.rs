//! Sutler's time on the frame thread while all of a game's images stream to wgpu at 60 Hz.

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use clap::Parser;
use harness::race::{Entrant, race};
use harness::report::{Targets, print_figures};
use harness::{Figures, figures, milliseconds, status_bytes};
use sutler::{Assets, Device, Priority, Texture};
use sutler_wgpu::Wgpu;

const FRAME: Duration = Duration::from_nanos(16_666_667);
/// The default.
const TIME_SLICE_MS: f64 = 2.0;

#[derive(Parser)]
enum Command {
    /// Prints the target beside its figure
    Compare {
        #[arg(long)]
        game: PathBuf,
        #[arg(long)]
        data: PathBuf,
        #[arg(long)]
        sutler: PathBuf,
        #[arg(long, default_value_t = 3)]
        rounds: usize,
    },
    /// Streams one source, and prints the figures as JSON
    Measure { source: PathBuf },
}

fn main() {
    let (game, pack, sutler, rounds) = match Command::parse() {
        Command::Measure { source } => return println!("{}", serde_json::json!(stream(&source))),
        Command::Compare { game, data, sutler, rounds } => {
            (game, data.join("wgpu/game.pak"), sutler, rounds)
        }
    };
    Entrant::new(
        "build",
        &game,
        &sutler,
        &["build", game.to_str().unwrap(), "-o", pack.to_str().unwrap(), "--json"],
        None,
    )
    .run();
    let (sources, own) = (
        [("From the folder", &game), ("From a cooked pack", &pack)],
        std::env::current_exe().unwrap(),
    );
    let results = race(
        sources
            .map(|(name, root)| {
                Entrant::new(name, root, &own, &["measure", root.to_str().unwrap()], None)
            })
            .into(),
        rounds,
    );
    print_figures(
        "Streaming to wgpu",
        &results,
        &[
            "textures",
            "device MB",
            "frames",
            "median ms",
            "p99 ms",
            "worst ms",
            "submit p99 ms",
            "peak MB",
        ],
    );
    let mut targets = Targets::default();
    for (name, _) in sources {
        targets.at_most(
            &format!("{name}: 99% of frames, ms"),
            results.median(name, "p99 ms"),
            TIME_SLICE_MS + 1.0,
        );
    }
    std::process::exit((!targets.print()).into());
}

fn stream(source: &Path) -> Figures {
    let adapter =
        pollster::block_on(wgpu::Instance::default().request_adapter(&Default::default())).unwrap();
    let (device, queue) = pollster::block_on(adapter.request_device(&Default::default())).unwrap();
    let assets = Assets::open(source).unwrap();
    let (mut keys, mut gpu) =
        (assets.keys::<Texture>().unwrap(), Device::new(&assets, Wgpu::new(&device, &queue)));
    let (mut held, mut ours, mut submits) = (Vec::new(), Vec::new(), Vec::new());
    while !keys.is_empty() || gpu.stats().pending > 0 {
        let started = Instant::now();
        held.extend(keys.drain(..).map(|key| gpu.request(key, Priority::NORMAL)));
        gpu.assets().update();
        gpu.update();
        ours.push(milliseconds(started));
        let submitted = Instant::now();
        queue.submit([]);
        submits.push(milliseconds(submitted));
        std::thread::sleep(FRAME.saturating_sub(started.elapsed()));
    }
    assert!(held.iter().all(|texture| texture.is_ready()));
    let quantile = |times: &mut Vec<f64>, share: f64| {
        times.sort_by(f64::total_cmp);
        times[(times.len() as f64 * share).ceil() as usize - 1]
    };
    figures([
        ("textures", held.len() as f64),
        ("device MB", gpu.stats().bytes as f64 / 1e6),
        ("frames", ours.len() as f64),
        ("median ms", quantile(&mut ours, 0.5)),
        ("p99 ms", quantile(&mut ours, 0.99)),
        ("worst ms", quantile(&mut ours, 1.0)),
        ("submit p99 ms", quantile(&mut submits, 0.99)),
        ("peak MB", status_bytes("VmHWM:") / 1e6),
    ])
}
