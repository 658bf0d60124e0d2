//! Flies with no window, and prints what it measures.

use std::path::PathBuf;
use std::time::{Duration, Instant};

use example_window::{Offscreen, Result};
use sutler::Assets;

use crate::flight::Flight;
use crate::overlay::MIB;
use crate::picture;

/// Frames are no shorter than this, so that loads get the time that they would in a game.
const FRAME: Duration = Duration::from_nanos(1_000_000_000 / 60);
const SIZE: [u32; 2] = [1280, 720];

#[derive(clap::Args)]
#[group(id = "headless")]
pub(crate) struct Options {
    /// Draw this many frames with no window, and print their times and the peak of video memory
    #[arg(long, value_parser = clap::value_parser!(u32).range(1..))]
    pub(crate) frames: Option<u32>,
    /// Save the last of those frames as a PNG
    #[arg(long, requires = "frames")]
    picture: Option<PathBuf>,
}

pub(crate) fn run(assets: &Assets, budget: u64, frames: u32, options: &Options) -> Result<()> {
    let screen = Offscreen::open(SIZE)?;
    println!("Adapter: {}", screen.graphics().device.adapter_info().name);
    let started = Instant::now();
    let mut flight = Flight::new(screen.graphics(), assets, budget)?;
    println!("Until the first view is sharp: {:.0?}", started.elapsed());

    let (mut updates, mut wholes) = (Vec::new(), Vec::new());
    let (mut peak, mut peak_wanted) = (0, 0);
    for index in 0..frames {
        let started = Instant::now();
        let camera = flight.update((FRAME * index).as_secs_f32(), SIZE);
        updates.push(started.elapsed());
        screen.draw(|frame| flight.render(frame, &camera))?;
        wholes.push(started.elapsed());
        let stats = flight.gpu.stats();
        (peak, peak_wanted) = (stats.bytes.max(peak), stats.wanted_bytes.max(peak_wanted));
        std::thread::sleep(FRAME.saturating_sub(started.elapsed()));
    }
    print_times("Streaming in a frame", updates);
    print_times("A whole frame", wholes);
    let [peak, budget, wanted] = [peak, budget, peak_wanted].map(|bytes| bytes as f64 / MIB);
    println!("Peak of video memory: {peak:.2} of {budget:.2} MiB, and {wanted:.2} wanted");
    if let Some(path) = &options.picture {
        picture::save(path, SIZE, &screen.pixels()?)
            .map_err(|error| format!("cannot write {}: {error}", path.display()))?;
    }
    Ok(())
}

fn print_times(name: &str, mut times: Vec<Duration>) {
    times.sort();
    let [median, most, longest] =
        [50, 99, 100].map(|percent| times[(times.len() - 1) * percent / 100]);
    println!("{name}: {median:.2?} at the median, {most:.2?} at 99%, {longest:.2?} at most");
}
