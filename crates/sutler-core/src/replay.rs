//! Scores a strategy on a trace, in a real manager whose assets take no memory and no time.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use sutler_vfs::hash::HashMap;

use crate::clock::ManualClock;
use crate::config::Config;
use crate::error::LoadResult;
use crate::eviction::Strategy;
use crate::manager::Manager;
use crate::plugin::{Asset, Context, Kind, Registry};
use crate::prefetch::Trace;
use crate::prefetch::steps::Splitter;
use crate::prefetch::trace::{Edge, TraceEvent, TracedAsset};
use crate::priority::Priority;
use crate::request::Request;

/// How a strategy did on a trace. See [`Trace::replay`].
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Score {
    /// The requests for an asset that was in memory.
    pub hits: u64,
    /// The requests for one that was not.
    pub misses: u64,
    /// The recorded cost of every load: what the game would wait on one thread.
    pub stall: Duration,
    /// The part of that which went on loading assets again. No strategy can save the rest.
    pub repeat_stall: Duration,
    /// The most bytes of assets in memory.
    pub peak_bytes: u64,
}

impl Trace {
    /// Plays each playthrough from an empty cache, with no prefetch, and adds up their scores.
    /// It reads no file. To `strategy`, every asset is of the kind `traced`, and its descriptor
    /// ends in one more flag.
    ///
    /// ```
    /// # let trace = sutler::Trace::new();
    /// let score = trace.replay(256 << 20, sutler::Lru::new);
    /// println!("{} misses, {:?} of waiting", score.misses, score.stall);
    /// ```
    pub fn replay<S: Strategy>(&self, budget: u64, mut strategy: impl FnMut() -> S) -> Score {
        let replay = Arc::new(Replay::new(&self.assets));
        let mut score = Score::default();
        for play in &self.plays {
            let (clock, loader) = (ManualClock::new(), replay.clone());
            let (mut config, mut registry) = (Config::default(), Registry::default());
            (config.threads, config.time_slice) = (0, Duration::MAX);
            config.budget = Some(budget);
            config.clock = Some(Box::new(clock.clone()));
            config.set_strategy(strategy());
            registry.wrap(move |context, _| loader.load(context));
            let assets = Manager::start(config, registry).expect("it has no files or threads");
            assets.runtime().lock().diagnostics.silence_budget_warning();
            replay.play(play, &assets, &clock, &mut score);
        }
        score
    }
}

struct Dummy {
    bytes: u64,
    _held: Vec<Asset<Dummy>>,
}

impl Kind for Dummy {
    const NAME: &'static str = "traced";

    fn memory_size(&self) -> usize {
        self.bytes.try_into().unwrap_or(usize::MAX)
    }
}

/// The recorded assets, each under its own descriptor with its index as a flag.
struct Replay {
    assets: Vec<TracedAsset>,
    keys: Vec<String>,
    /// Whether each has been loaded in this playthrough.
    loaded: Vec<AtomicBool>,
}

impl Replay {
    fn new(assets: &[TracedAsset]) -> Self {
        let key = |(index, asset): (usize, &TracedAsset)| {
            let name = &asset.descriptor[..asset.descriptor.floor_char_boundary(1024)];
            let name = if name.trim_ascii().is_empty() { "_" } else { name };
            format!("{}{{At={index}}}", name.replace('{', "(").replace('}', ")"))
        };
        Self {
            assets: assets.to_vec(),
            keys: assets.iter().enumerate().map(key).collect(),
            loaded: assets.iter().map(|_| false.into()).collect(),
        }
    }

    fn load(&self, context: &mut Context<'_>) -> LoadResult<Dummy> {
        let index: usize = context.flag("At").unwrap_or_default().parse()?;
        let asset = &self.assets[index];
        let mut held = Vec::new();
        for &(edge, other) in
            asset.edges.iter().filter(|&&(_, other)| self.assets[other as usize].has_loaded)
        {
            let key = &self.keys[other as usize];
            // An edge fails only where merged versions of a game make a cycle.
            match edge {
                Edge::Consumes => _ = context.consume::<Dummy>(key),
                Edge::Shares => _ = context.share::<Dummy>(key),
                Edge::Holds => held.extend(context.hold::<Dummy>(key)),
            }
        }
        context.set_cost(Duration::from_micros(asset.micros.into()));
        self.loaded[index].store(true, Relaxed);
        Ok(Dummy { bytes: asset.bytes, _held: held })
    }

    fn play(&self, play: &[TraceEvent], assets: &Manager, clock: &ManualClock, score: &mut Score) {
        let mut held = HashMap::<u32, Request<Dummy>>::default();
        let (mut splitter, mut millis) = (Splitter::default(), 0);
        for event in play.iter().filter(|event| self.assets[event.asset as usize].has_loaded) {
            // A step's assets are all requested before any of them loads, as a group's are.
            let is_unloaded = || held.get(&event.asset).is_some_and(|request| !request.is_done());
            let waits = if event.is_request {
                splitter.request(event.millis.into())
            } else {
                is_unloaded() || event.millis > millis
            };
            if waits {
                assets.update();
                clock.advance(Duration::from_millis((event.millis - millis).into()));
                millis = event.millis;
                assets.update();
            }
            if event.is_request {
                held.insert(
                    event.asset,
                    assets.request(&self.keys[event.asset as usize], Priority::NORMAL),
                );
            } else {
                splitter.release();
                held.remove(&event.asset);
            }
        }
        assets.update();

        let stats = assets.stats();
        let stall: Duration = stats.kinds.iter().map(|kind| kind.load_time).sum();
        let first_loads =
            self.assets.iter().zip(&self.loaded).filter(|(_, loaded)| loaded.swap(false, Relaxed));
        let first_loads =
            Duration::from_micros(first_loads.map(|(asset, _)| u64::from(asset.micros)).sum());
        score.hits += stats.hits;
        score.misses += stats.misses;
        score.stall += stall;
        score.repeat_stall += stall.saturating_sub(first_loads);
        score.peak_bytes = score.peak_bytes.max(stats.peak_asset_bytes);
    }
}
