//! A sound's facts, and its waveform: a lane for each channel, with its peaks around its loudness.

use sutler_core::{Facts, Picture};

use crate::track::Spec;

const WIDTH: usize = 640;
const HEIGHT: usize = 192;
const MAX_LANES: usize = 8;

type Color = [f32; 3];
const BACKGROUND: Color = [17.0, 21.0, 30.0];
const LOOP_BACKGROUND: Color = [38.0, 39.0, 44.0];
const LOOP_EDGE: Color = [240.0, 184.0, 84.0];
const PEAK: Color = [48.0, 134.0, 196.0];
const LOUDNESS: Color = [142.0, 220.0, 250.0];

pub(crate) struct Waveform<'a> {
    spec: &'a Spec,
    lanes: usize,
    /// For each column, its lanes. A sound of few frames has a column for each.
    cells: Vec<Cell>,
    frames_added: u64,
}

#[derive(Clone, Copy, Default)]
struct Cell {
    low: i16,
    high: i16,
    energy: f64,
    count: u64,
}

impl<'a> Waveform<'a> {
    pub(crate) fn new(spec: &'a Spec) -> Self {
        let lanes = usize::from(spec.channels).min(MAX_LANES);
        let columns = spec.frames.clamp(1, WIDTH as u64) as usize;
        Self { spec, lanes, cells: vec![Cell::default(); columns * lanes], frames_added: 0 }
    }

    /// Takes the next frames of the sound.
    pub(crate) fn add(&mut self, samples: &[i16]) {
        let columns = (self.cells.len() / self.lanes) as u64;
        for frame in samples.chunks_exact(self.spec.channels.into()) {
            let column = (self.frames_added * columns / self.spec.frames) as usize;
            for (cell, &sample) in
                self.cells[column * self.lanes..][..self.lanes].iter_mut().zip(frame)
            {
                cell.low = cell.low.min(sample);
                cell.high = cell.high.max(sample);
                cell.energy += f64::from(sample).powi(2);
                cell.count += 1;
            }
            self.frames_added += 1;
        }
    }

    pub(crate) fn draw(&self) -> Picture {
        let columns = self.cells.len() / self.lanes;
        let lane_height = HEIGHT / self.lanes;
        let height = lane_height * self.lanes;
        // Quiet sounds are magnified, but not so far that hiss looks like a signal.
        let peaks = self.cells.iter().map(|cell| f32::from(cell.high).max(-f32::from(cell.low)));
        let scale = lane_height as f32 * 0.46 / peaks.fold(2048.0, f32::max);

        let mut pixels = Vec::with_capacity(WIDTH * height * 4);
        for y in 0..height {
            let level = (lane_height as f32 - 1.0) / 2.0 - (y % lane_height) as f32;
            // How much of this pixel lies between two levels, which are at least a pixel apart.
            let cover = |low: f32, high: f32| {
                ((high * scale - level).min(level - low * scale) + 1.0).clamp(0.0, 1.0)
            };
            for x in 0..WIDTH {
                let cell = self.cells[x * columns / WIDTH * self.lanes + y / lane_height];
                let (low, high) = (f32::from(cell.low), f32::from(cell.high));
                let rms = (cell.energy / cell.count.max(1) as f64).sqrt() as f32;
                let color = mix(self.background(x), PEAK, cover(low, high));
                let color = mix(color, LOUDNESS, cover(low.max(-rms), high.min(rms)));
                pixels.extend(color.map(|channel| channel as u8));
                pixels.push(255);
            }
        }
        Picture::new(WIDTH as u32, height as u32, pixels)
    }

    fn background(&self, x: usize) -> Color {
        let Some(points) = &self.spec.loop_points else { return BACKGROUND };
        let x_of = |frame: u64| (frame * WIDTH as u64 / self.spec.frames) as usize;
        let (first, last) = (x_of(points.start), x_of(points.end - 1));
        match x {
            _ if x == first || x == last => LOOP_EDGE,
            _ if (first..last).contains(&x) => LOOP_BACKGROUND,
            _ => BACKGROUND,
        }
    }
}

fn mix(under: Color, over: Color, share: f32) -> Color {
    std::array::from_fn(|i| under[i] + (over[i] - under[i]) * share)
}

pub(crate) fn describe(spec: &Spec, facts: &mut Facts) {
    facts.add("sample_rate", u64::from(spec.sample_rate));
    facts.add("channels", u64::from(spec.channels));
    if spec.channels > 2 {
        facts.add("channel_mask", format!("{:#x}", spec.channel_mask()));
    }
    facts.add("frames", spec.frames);
    facts.add("seconds", spec.duration().as_secs_f64());
    if let Some(points) = &spec.loop_points {
        facts.add("loop_start", points.start);
        facts.add("loop_end", points.end);
    }
}

pub(crate) fn describe_samples(samples: &[i16], facts: &mut Facts) {
    let energy: u128 = samples.iter().map(|&s| i32::from(s).pow(2) as u128).sum();
    let peak = samples.iter().map(|s| s.unsigned_abs()).max().unwrap_or(0);
    facts.add("rms", (energy as f64 / samples.len().max(1) as f64).sqrt() / 32768.0);
    facts.add("peak", f64::from(peak) / 32768.0);
}
