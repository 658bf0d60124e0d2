//! The trait that decides which released assets stay in memory.

use std::time::Duration;

use crate::plugin::Info;

/// Decides which released assets stay in memory, by rating each one as it is released.
///
/// When a budget needs room, the manager evicts the asset of least worth, and among equals the one
/// released first. It never evicts a held asset, whatever a strategy answers. A strategy runs on
/// any thread, also in [`update`](crate::Manager::update): it must be quick, and must not call the
/// manager.
///
/// ```
/// use sutler::{Assets, Keep, Released, Strategy};
///
/// /// Keeps the interface for as long as there is room, and the rest for a minute at most.
/// struct InterfaceFirst;
///
/// impl Strategy for InterfaceFirst {
///     fn rate(&mut self, released: &Released) -> Keep {
///         if released.asset().descriptor().starts_with("ui/") {
///             Keep::worth(1.0)
///         } else {
///             Keep::worth(0.0).at_most(std::time::Duration::from_secs(60))
///         }
///     }
/// }
///
/// let assets = Assets::builder().budget(256 << 20).strategy(InterfaceFirst).build()?;
/// # Ok::<(), sutler::Error>(())
/// ```
pub trait Strategy: Send + 'static {
    /// Rates an asset that has lost its last holder, or has been prefetched. The rating stands
    /// until the asset is used again, or [all are rated again](crate::Manager::rate_again).
    /// Several uses within one frame may be rated as one.
    fn rate(&mut self, released: &Released) -> Keep;

    /// Whether so many cached assets are too many, although the budget has room for them.
    fn exceeds_limit(&self, cached: MemoryUsage) -> bool {
        let _ = cached;
        false
    }
}

impl Strategy for Box<dyn Strategy> {
    fn rate(&mut self, released: &Released) -> Keep {
        (**self).rate(released)
    }

    fn exceeds_limit(&self, cached: MemoryUsage) -> bool {
        (**self).exceeds_limit(cached)
    }
}

/// A number of assets, and their bytes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct MemoryUsage {
    /// How many.
    pub count: usize,
    /// The sum of their [sizes](crate::Kind::memory_size).
    pub bytes: u64,
}

impl MemoryUsage {
    pub(crate) fn add(&mut self, bytes: u64) {
        self.count += 1;
        self.bytes += bytes;
    }

    pub(crate) fn remove(&mut self, bytes: u64) {
        self.count -= 1;
        self.bytes -= bytes;
    }
}

/// A [`Strategy`]'s rating of one asset.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Keep {
    /// `None` for what no budget evicts.
    pub(super) worth: Option<f64>,
    pub(super) time: Option<Duration>,
}

impl Keep {
    /// Keep it even past the budget.
    pub const ALWAYS: Self = Self { worth: None, time: None };
    /// Free it.
    pub const NEVER: Self = Self::worth(f64::NEG_INFINITY).at_most(Duration::ZERO);

    /// Keep it until a budget needs its room and nothing of less worth is left. Any scale will do.
    pub const fn worth(worth: f64) -> Self {
        Self { worth: Some(if worth.is_nan() { f64::NEG_INFINITY } else { worth }), time: None }
    }

    /// Also free it after this long on the manager's [clock](crate::Clock).
    #[must_use]
    pub const fn at_most(self, time: Duration) -> Self {
        Self { time: Some(time), ..self }
    }
}

/// What a [`Strategy`] knows of the asset that it rates.
#[derive(Debug)]
pub struct Released {
    pub(super) asset: Info,
    pub(super) identity: u64,
    pub(super) size: u64,
    pub(super) cost: Duration,
    pub(super) is_prefetched: bool,
    pub(super) now: Duration,
    pub(super) budget: Option<u64>,
}

impl Released {
    /// The asset.
    pub fn asset(&self) -> &Info {
        &self.asset
    }

    /// A hash of its kind and descriptor, to know it by after an eviction.
    pub fn identity(&self) -> u64 {
        self.identity
    }

    /// The bytes that keeping it takes: its own, its bookkeeping and those of all that it holds.
    pub fn size(&self) -> u64 {
        self.size
    }

    /// How long it took to load, with all that it depends on.
    pub fn cost(&self) -> Duration {
        self.cost
    }

    /// Whether it was prefetched, and has not been used.
    pub fn is_prefetched(&self) -> bool {
        self.is_prefetched
    }

    /// The time on the manager's [clock](crate::Clock).
    pub fn now(&self) -> Duration {
        self.now
    }

    /// The manager's budget, if it has one.
    pub fn budget(&self) -> Option<u64> {
        self.budget
    }
}
