//! All that one inspector knows, and the thread that keeps it current.
//!
//! None of these locks is taken while another is held, and the game takes none of them.

use std::ops::Deref;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::thread::{self, JoinHandle};
use std::time::Duration;

use parking_lot::{Mutex, MutexGuard};
use sutler::diagnostics::Monitor;
use sutler::{Assets, Error, ErrorKind, Manager, Result};

use crate::actions::Recording;
use crate::catalogue::Catalogues;
use crate::checking::Checking;
use crate::history::History;
use crate::preview::Workbench;
use crate::snapshots::Snapshots;

const THREAD_NAME: &str = "sutler-inspector";
const COLLECTION_PAUSE: Duration = Duration::from_millis(250);

pub(crate) type Kinds = Arc<dyn Fn(sutler::Builder) -> sutler::Builder + Send + Sync>;

pub(crate) struct Session {
    monitor: Arc<Monitor>,
    is_over: AtomicBool,
    history: Mutex<History>,
    pub(crate) name: String,
    /// Tells this run of the game from the next on the same port.
    pub(crate) run: String,
    /// What an action has to bring.
    pub(crate) token: String,
    pub(crate) kinds: Kinds,
    pub(crate) catalogues: Catalogues,
    pub(crate) workbench: Workbench,
    pub(crate) checking: Checking,
    pub(crate) snapshots: Mutex<Snapshots>,
    pub(crate) recording: Mutex<Recording>,
    /// Held from reading `sutler.toml` to replacing it.
    pub(crate) saving: Mutex<()>,
}

/// The game's manager, kept alive for one request.
pub(crate) struct Game {
    manager: Manager,
    pub(crate) monitor: Arc<Monitor>,
}

impl Deref for Game {
    type Target = Manager;

    fn deref(&self) -> &Manager {
        &self.manager
    }
}

impl Session {
    pub(crate) fn attach(assets: &Assets, name: String, kinds: Kinds) -> Result<Self> {
        let mut random = [0; 24];
        getrandom::fill(&mut random).map_err(|cause| Error::new(ErrorKind::Io, cause))?;
        // The inspector's own managers read the same `sutler.toml`, so they need the game's keys.
        let schema = assets.settings().schema().clone();
        let kinds = Arc::new(move |builder| {
            kinds(builder).plugin(|registry| *registry.settings_schema() = schema.clone())
        });
        Ok(Self {
            monitor: Monitor::attach(assets, THREAD_NAME)?.into(),
            is_over: AtomicBool::new(false),
            history: Mutex::default(),
            name,
            run: hex::encode(&random[..8]),
            token: hex::encode(&random[8..]),
            kinds,
            catalogues: Catalogues::default(),
            workbench: Workbench::default(),
            checking: Checking::default(),
            snapshots: Mutex::default(),
            recording: Mutex::default(),
            saving: Mutex::default(),
        })
    }

    /// The manager, unless it or the inspector has been dropped.
    pub(crate) fn game(&self) -> Option<Game> {
        Some(Game { manager: self.monitor.manager()?, monitor: self.monitor.clone() })
    }

    /// As of now.
    pub(crate) fn history(&self, game: &Game) -> MutexGuard<'_, History> {
        let mut history = self.history.lock();
        history.collect(game);
        history
    }
}

/// Collects the manager's timeline, and lets go of what no page has asked for lately.
pub(crate) struct Collector {
    session: Arc<Session>,
    thread: Option<JoinHandle<()>>,
}

impl Collector {
    pub(crate) fn start(session: Arc<Session>) -> Result<Self> {
        let mut collector = Self { session: session.clone(), thread: None };
        collector.thread = Some(spawn(move || {
            while !session.is_over.load(Relaxed) {
                if let Some(game) = session.game() {
                    session.history.lock().collect(&game);
                }
                session.catalogues.forget_if_idle();
                session.workbench.clear_if_old();
                thread::park_timeout(COLLECTION_PAUSE);
            }
        })?);
        Ok(collector)
    }
}

impl Drop for Collector {
    fn drop(&mut self) {
        self.session.is_over.store(true, Relaxed);
        if let Some(thread) = self.thread.take() {
            thread.thread().unpark();
            _ = thread.join();
        }
        self.session.monitor.detach();
    }
}

pub(crate) fn spawn(work: impl FnOnce() + Send + 'static) -> Result<JoinHandle<()>> {
    (thread::Builder::new().name(THREAD_NAME.into()).spawn(work))
        .map_err(|cause| Error::new(ErrorKind::Io, format!("cannot start a thread: {cause}")))
}
