//! All that one inspector knows, and the thread that keeps it current.
//!
//! None of these locks is taken while another is held, and the game takes none of them.

use std::sync::Arc;
use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use parking_lot::Mutex;
use sutler::monitor::Monitor;
use sutler::{Assets, Error, ErrorKind, Result};

use crate::actions::Recording;
use crate::checking::CheckState;
use crate::file_index::FileIndexCache;
use crate::game::Game;
use crate::history::History;
use crate::preview::PreviewCache;
use crate::snapshots::Snapshots;

const THREAD_NAME: &str = "sutler-inspector";
const COLLECTION_INTERVAL: Duration = Duration::from_millis(250);

pub(crate) type Kinds = Arc<dyn Fn(sutler::Builder) -> sutler::Builder + Send + Sync>;

pub(crate) struct Session {
    pub(crate) monitor: Arc<Monitor>,
    pub(crate) history: Mutex<History>,
    pub(crate) name: String,
    /// Tells this run of the game from the next on the same port.
    pub(crate) run: String,
    /// What an action has to bring.
    pub(crate) token: String,
    pub(crate) kinds: Kinds,
    pub(crate) file_index: FileIndexCache,
    pub(crate) previews: PreviewCache,
    pub(crate) checking: Arc<Mutex<CheckState>>,
    pub(crate) snapshots: Mutex<Snapshots>,
    pub(crate) recording: Mutex<Recording>,
    /// Held from reading `sutler.toml` to replacing it.
    pub(crate) saving: Mutex<()>,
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
            history: Mutex::default(),
            name,
            run: hex::encode(&random[..8]),
            token: hex::encode(&random[8..]),
            kinds,
            file_index: FileIndexCache::default(),
            previews: PreviewCache::default(),
            checking: Arc::default(),
            snapshots: Mutex::default(),
            recording: Mutex::default(),
            saving: Mutex::default(),
        })
    }
}

/// Collects the manager's timeline, and drops what no page has asked for lately.
pub(crate) struct Collector {
    session: Arc<Session>,
    /// The thread ends when the sender is dropped.
    thread: Option<(Sender<()>, JoinHandle<()>)>,
}

impl Collector {
    pub(crate) fn start(session: Arc<Session>) -> Result<Self> {
        let ((stop, stopped), own) = (mpsc::channel(), session.clone());
        let thread = spawn(move || {
            while stopped.recv_timeout(COLLECTION_INTERVAL) == Err(RecvTimeoutError::Timeout) {
                if let Some(game) = Game::of(&own.monitor) {
                    own.history.lock().collect(&game);
                }
                own.file_index.forget_if_idle();
                own.previews.clear_if_old();
            }
        })?;
        Ok(Self { session, thread: Some((stop, thread)) })
    }
}

impl Drop for Collector {
    fn drop(&mut self) {
        self.session.monitor.detach();
        if let Some((stop, thread)) = self.thread.take() {
            drop(stop);
            _ = thread.join();
        }
    }
}

pub(crate) fn spawn(work: impl FnOnce() + Send + 'static) -> Result<JoinHandle<()>> {
    (thread::Builder::new().name(THREAD_NAME.into()).spawn(work))
        .map_err(|cause| Error::new(ErrorKind::Io, format!("cannot start a thread: {cause}")))
}
