//! A game whose speaker is the test, and the files that it plays.

use std::convert::Infallible;
use std::ops::Range;
use std::time::{Duration, Instant};

use kira::backend::{Backend, Renderer};
use kira::{AudioManager, Tween};
use sutler::Assets;
use sutler::vfs::Memory;
use sutler_kira::Audio;

/// A power of two, so that kira steps by exactly one frame.
pub(crate) const RATE: u32 = 8192;
pub(crate) const AT_ONCE: Tween = Tween {
    start_time: kira::StartTime::Immediate,
    duration: Duration::ZERO,
    easing: kira::Easing::Linear,
};

/// Left and right, on the scale of a 16-bit file.
pub(crate) type Heard = [i16; 2];

pub(crate) struct Speaker(Option<Renderer>);

impl Backend for Speaker {
    type Settings = ();
    type Error = Infallible;

    fn setup((): (), _: usize) -> Result<(Self, u32), Infallible> {
        Ok((Self(None), RATE))
    }

    fn start(&mut self, renderer: Renderer) -> Result<(), Infallible> {
        self.0 = Some(renderer);
        Ok(())
    }
}

pub(crate) struct Game {
    pub(crate) assets: Assets,
    pub(crate) audio: Audio<Speaker>,
}

impl Game {
    pub(crate) fn on(assets: Assets) -> Self {
        let manager = AudioManager::new(Default::default()).unwrap();
        Self { audio: Audio::with_manager(&assets, manager).unwrap(), assets }
    }

    /// It has no workers, so nothing loads between frames, and all that can does in one.
    pub(crate) fn with(files: &[(&str, Vec<u8>)]) -> (Self, Memory) {
        let library = Memory::new("game");
        for (path, bytes) in files {
            library.insert(path, bytes.clone()).unwrap();
        }
        let builder = Assets::builder().mount(library.clone()).threads(0);
        (Self::on(builder.time_slice(Duration::from_secs(60)).build().unwrap()), library)
    }

    pub(crate) fn frame(&mut self) {
        self.assets.update();
        self.audio.update();
    }

    pub(crate) fn until(&mut self, mut is_done: impl FnMut(&mut Self) -> bool) {
        let deadline = Instant::now() + Duration::from_secs(60);
        while !is_done(self) {
            assert!(Instant::now() < deadline, "it never happened");
            self.frame();
            std::thread::yield_now();
        }
    }

    /// Mixes a frame at a time, at which kira waits for a stream and drops nothing.
    pub(crate) fn mix(&mut self, frames: usize) -> Vec<Heard> {
        let renderer = self.audio.manager().backend_mut().0.as_mut().unwrap();
        let mix_one = |_| {
            let mut frame = [0.0; 2];
            renderer.on_start_processing();
            renderer.process(&mut frame, 2);
            frame.map(|sample| (sample * 32768.0).round() as i16)
        };
        (0..frames).map(mix_one).collect()
    }

    /// What is not silence in the next second.
    pub(crate) fn audible(&mut self) -> Vec<Heard> {
        self.mix(RATE as usize).into_iter().filter(|&frame| frame != [0, 0]).collect()
    }

    /// Plays on until this many frames were not silence.
    pub(crate) fn hear(&mut self, frames: usize) -> Vec<Heard> {
        let mut heard = Vec::new();
        self.until(|game| {
            heard.extend(game.mix(1).into_iter().filter(|&frame| frame != [0, 0]));
            heard.len() == frames
        });
        heard
    }
}

pub(crate) fn on_both_sides(samples: impl IntoIterator<Item = i16>) -> Vec<Heard> {
    samples.into_iter().map(|sample| [sample; 2]).collect()
}

pub(crate) fn mono(samples: impl IntoIterator<Item = i16>) -> Vec<u8> {
    wav(1, samples, None)
}

pub(crate) fn wav(
    channels: u32,
    samples: impl IntoIterator<Item = i16>,
    loop_points: Option<Range<u32>>,
) -> Vec<u8> {
    let chunk =
        |name: &[u8], body: &[u8]| [name, &(body.len() as u32).to_le_bytes(), body].concat();
    let words =
        |words: &[u32]| words.iter().flat_map(|word| word.to_le_bytes()).collect::<Vec<_>>();
    let format = [(channels << 16) | 1, RATE, RATE * channels * 2, (16 << 16) | (channels * 2)];
    let samples: Vec<_> = samples.into_iter().flat_map(i16::to_le_bytes).collect();
    let mut body =
        [b"WAVE".into(), chunk(b"fmt ", &words(&format)), chunk(b"data", &samples)].concat();
    if let Some(Range { start, end }) = loop_points {
        body.extend(chunk(
            b"smpl",
            &words(&[0, 0, 0, 0, 0, 0, 0, 1, 0, 0, 0, start, end - 1, 0, 0]),
        ));
    }
    chunk(b"RIFF", &body)
}
