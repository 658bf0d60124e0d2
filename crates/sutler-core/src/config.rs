//! What a manager is started with, besides its kinds.

use std::fmt;
use std::time::Duration;

use crate::cache::Table;
use crate::clock::{Clock, SystemClock};
use crate::error::Result;
use crate::memory::{Adaptive, Keeper, Strategy};
use crate::plugin::cooking::Cooker;
use crate::plugin::kind::{Class, Kind};
use crate::plugin::registry::Registry;
use crate::runtime::Runtime;
use crate::settings::Live;
use crate::statics::Statics;
use crate::sync::{Instant, Mutex};
use crate::vfs::{Tree, WatchMode};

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
    kind_budgets: Vec<(&'static Class, u64)>,
    /// With the name of its type.
    strategy: (Box<dyn Strategy>, &'static str),
}

impl Config {
    /// Sets a budget for the assets of one kind.
    pub fn set_kind_budget<T: Kind>(&mut self, bytes: u64) {
        self.kind_budgets.push((Class::of::<T>(), bytes));
    }

    /// Sets what decides which released assets stay.
    pub fn set_strategy<S: Strategy>(&mut self, strategy: S) {
        self.strategy = (Box::new(strategy), std::any::type_name::<S>());
    }

    pub(crate) fn into_runtime(self, registry: Registry) -> Result<Runtime> {
        Cooker::check_names(&registry.cookers)?;
        let runtime = Runtime {
            statics: Statics::of_this_copy(),
            settings: Live::new(&self.tree, registry.schema.clone(), self.profile)?,
            tree: self.tree,
            registry,
            table: Table::default(),
            scheduler: Default::default(),
            observers: Default::default(),
            keeper: Mutex::new(Keeper::new(self.strategy.0)),
            guesser: Default::default(),
            asks: Default::default(),
            journalled: false.into(),
            is_recording: false.into(),
            is_probed: false.into(),
            has_own_clock: self.clock.is_some(),
            clock: self.clock.unwrap_or_else(|| Box::new(SystemClock(Instant::now()))),
            threads: self.threads,
            // Longer is for ever, and would overflow a deadline.
            time_slice: self.time_slice.min(Duration::from_secs(1 << 24)),
            is_watching: self.watch.is_some(),
        };
        let mut locked = runtime.lock();
        locked.ledger.strategy = self.strategy.1;
        locked.ledger.set_budget(None, self.budget);
        for (class, bytes) in self.kind_budgets {
            locked.ledger.set_budget(Some(class), Some(bytes));
        }
        drop(locked);
        Ok(runtime)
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
