//! What a manager is started with, besides its kinds.

use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use sutler_vfs::{Tree, WatchMode};

use crate::cache::KindVtable;
use crate::clock::Clock;
use crate::eviction::{Adaptive, Strategy};
use crate::plugin::cooking::CookOnDemand;
use crate::plugin::{Kind, vtable};

/// The most workers that a manager starts unless told. Each has at most one file open.
const MAX_DEFAULT_THREADS: usize = 32;

/// The options of a [`Manager`](crate::Manager). `sutler::Builder` fills one in, and its methods
/// give the defaults.
pub struct Config {
    /// The files to load from.
    pub tree: Tree,
    /// The number of workers.
    pub threads: usize,
    /// How long one update goes on starting work.
    pub time_slice: Duration,
    /// The bytes that all assets may take.
    pub budget: Option<u64>,
    /// The time that expiry and traces go by, in place of the system's.
    pub clock: Option<Box<dyn Clock>>,
    /// How to notice changes that other programs make to the files.
    pub watch: Option<WatchMode>,
    /// The profile of the import settings, in place of the one that `sutler.toml` names.
    pub profile: Option<String>,
    /// What cooks the files of folders while a profile is chosen.
    pub cooker: Option<Arc<dyn CookOnDemand>>,
    /// Whether a profile with no cooker is meant, so that it gets no warning.
    pub expects_sources: bool,
    /// Whether what loaders [warn of](crate::Context::warn) is left out of the log.
    pub is_quiet: bool,
    pub(crate) kind_budgets: Vec<(&'static KindVtable, u64)>,
    /// With the name of its type.
    pub(crate) strategy: (Box<dyn Strategy>, &'static str),
}

impl Config {
    /// Sets a budget for the assets of one kind.
    pub fn set_kind_budget<T: Kind>(&mut self, bytes: u64) {
        self.kind_budgets.push((vtable::<T>(), bytes));
    }

    /// Sets what decides which released assets stay.
    pub fn set_strategy<S: Strategy>(&mut self, strategy: S) {
        self.strategy = (Box::new(strategy), std::any::type_name::<S>());
    }
}

impl Default for Config {
    fn default() -> Self {
        let threads = match std::thread::available_parallelism() {
            _ if cfg!(target_family = "wasm") => 0,
            cores => cores.map_or(1, |cores| cores.get() - 1).clamp(1, MAX_DEFAULT_THREADS),
        };
        Self {
            tree: Tree::new(),
            threads,
            time_slice: Duration::from_millis(2),
            budget: None,
            clock: None,
            watch: None,
            profile: None,
            cooker: None,
            expects_sources: false,
            is_quiet: false,
            kind_budgets: Vec::new(),
            strategy: (Box::new(Adaptive::new()), std::any::type_name::<Adaptive>()),
        }
    }
}

impl fmt::Debug for Config {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Config").field("threads", &self.threads).finish_non_exhaustive()
    }
}
