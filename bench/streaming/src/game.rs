//! Sutler as a game would use it.

use std::time::{Duration, Instant};

use harness::nginx::Nginx;
use harness::usage::Usage;
use harness::{Figures, figures, milliseconds, percentile};
use sutler::{Assets, Builder, Device, Streamed, Texture};
use sutler_update::{Channel, PublicKey, Remote};

use crate::backend::Backend;
use crate::catalog::{self, Entry};
use crate::data::Data;
use crate::world::{FRAMES_A_SECOND, Report};

/// Of video memory.
pub const BUDGET: u64 = 128 << 20;
/// The device's default.
pub const TIME_SLICE_MS: f64 = 2.0;

pub fn mebibytes(bytes: u64) -> f64 {
    bytes as f64 / f64::from(1 << 20)
}

/// All that is there before the clock starts.
pub struct Setup<B> {
    pub data: Data,
    pub catalog: Vec<Entry>,
    pub backend: B,
    server: Option<Nginx>,
    threads: Option<usize>,
}

impl<B: Backend> Setup<B> {
    pub fn new(data: Data, backend: B, has_server: bool, threads: Option<usize>) -> Self {
        _ = std::fs::remove_dir_all(data.root.join("downloads"));
        let server = has_server.then(|| Nginx::start(&data.root));
        Self { catalog: catalog::read(&data.catalog), data, backend, server, threads }
    }

    /// A manager with no sources.
    pub fn builder(&self) -> Builder {
        self.threads.into_iter().fold(Assets::builder(), Builder::threads)
    }

    /// Opens the pack, or the release at the server.
    pub fn open(&self) -> Assets {
        let Some(server) = &self.server else {
            return self.builder().source(&self.data.pack).build().unwrap();
        };
        let key = PublicKey::read(&self.data.public_key).unwrap();
        let channel = Channel::new(&server.url("game", true), key).unwrap();
        let remote = Remote::open(channel, self.data.root.join("downloads"), 2 << 30);
        self.builder().mount(remote.wait().unwrap()).build().unwrap()
    }

    /// Opens the game and streams all its textures.
    pub fn start(&self, budget: Option<u64>) -> Game<'_, B> {
        let names = self.catalog.iter().map(|entry| entry.name.as_str());
        Game::new(&self.backend, &self.open(), names, budget)
    }

    /// Stops the clock, and adds what the server says that it has sent.
    pub fn finish(&self, usage: Usage) -> Figures {
        let mut used = self.backend.finish(usage);
        if let Some((bytes, requests)) = self.server.as_ref().map(Nginx::take_counts) {
            used.extend(figures([("MB served", bytes / 1e6), ("requests", requests)]));
        }
        used
    }
}

pub struct Game<'a, B: Backend> {
    backend: &'a B,
    device: Device<B::Engine>,
    textures: Vec<Streamed<Texture>>,
    /// Sutler's time in each frame.
    frame_ms: Vec<f64>,
}

impl<'a, B: Backend> Game<'a, B> {
    pub fn new<'n>(
        backend: &'a B,
        assets: &Assets,
        names: impl Iterator<Item = &'n str>,
        budget: Option<u64>,
    ) -> Self {
        let mut device = Device::new(assets, backend.engine());
        device.set_budget(budget);
        let textures = names.map(|name| device.stream(name)).collect();
        Self { backend, device, textures, frame_ms: Vec::new() }
    }

    pub fn pin_all(&self) {
        for texture in &self.textures {
            self.device.pin(texture, 0);
        }
    }

    /// Waits for a view, as behind a loading screen.
    pub fn settle(&mut self, view: &[Report]) {
        self.report(view);
        self.device.settle();
    }

    /// Reports a view, and updates.
    pub fn frame(&mut self, view: &[Report]) {
        let started = Instant::now();
        self.report(view);
        self.device.assets().update();
        self.device.update();
        self.frame_ms.push(milliseconds(started));
        self.backend.submit();
    }

    /// How many levels a texture has on the device, as its object tells.
    pub fn resident_levels(&self, index: usize) -> u32 {
        self.device.object(&self.textures[index]).map_or(0, B::levels)
    }

    pub fn frame_figures(&mut self) -> Figures {
        figures([
            ("frames", self.frame_ms.len() as f64),
            ("median frame ms", percentile(&mut self.frame_ms, 0.5)),
            ("p99 frame ms", percentile(&mut self.frame_ms, 0.99)),
            ("worst frame ms", percentile(&mut self.frame_ms, 1.0)),
        ])
    }

    fn report(&self, view: &[Report]) {
        for &(index, pixels) in view {
            self.device.want(&self.textures[index], pixels);
        }
    }
}

/// Counts frames, and sleeps until each one is due.
pub fn paced(frames: u32) -> impl Iterator<Item = u32> {
    let (period, mut due) = (Duration::from_secs(1) / FRAMES_A_SECOND, Instant::now());
    (0..frames).inspect(move |_| {
        std::thread::sleep(due.saturating_duration_since(Instant::now()));
        due = Instant::now().max(due + period);
    })
}
