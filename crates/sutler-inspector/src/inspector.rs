//! Starting and stopping an inspector.

use std::fmt;
use std::net::SocketAddr;
use std::sync::Arc;

use sutler::{Assets, Result};

use crate::server::Server;
use crate::session::{Collector, Kinds, Session};

/// Serves the page of one manager, until it is dropped. It does not keep the manager alive.
#[must_use = "the inspector stops when it is dropped"]
pub struct Inspector {
    server: Server,
    _collector: Collector,
}

impl Inspector {
    /// The port, unless another is chosen.
    pub const PORT: u16 = 7885;

    /// Starts on [`PORT`](Self::PORT). It fails if that is in use, or if the manager has an
    /// inspector already.
    pub fn start(assets: &Assets) -> Result<Self> {
        Self::builder().start(assets)
    }

    /// For another port, a name or the game's own kinds.
    pub fn builder() -> Builder {
        Builder { port: Self::PORT, name: None, kinds: Arc::new(|builder| builder) }
    }

    /// Where it listens.
    pub fn address(&self) -> SocketAddr {
        self.server.address
    }

    /// What to open in a browser.
    pub fn url(&self) -> String {
        format!("http://{}/", self.address())
    }
}

impl fmt::Debug for Inspector {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Inspector").field(&self.address()).finish()
    }
}

/// Sets an [`Inspector`] up.
#[must_use]
pub struct Builder {
    port: u16,
    name: Option<String>,
    kinds: Kinds,
}

impl Builder {
    /// With 0, the system chooses a free one.
    pub fn port(self, port: u16) -> Self {
        Self { port, ..self }
    }

    /// What the page calls the game. By default it is the program's name.
    pub fn name(self, name: impl Into<String>) -> Self {
        Self { name: Some(name.into()), ..self }
    }

    /// Registers the game's own kinds and formats with the managers that the inspector makes for
    /// itself, to check the project and to preview what the game has not loaded.
    pub fn kinds(
        self,
        add: impl Fn(sutler::Builder) -> sutler::Builder + Send + Sync + 'static,
    ) -> Self {
        let earlier = self.kinds;
        Self { kinds: Arc::new(move |builder| add(earlier(builder))), ..self }
    }

    /// As [`Inspector::start`].
    pub fn start(self, assets: &Assets) -> Result<Inspector> {
        let program = || Some(std::env::current_exe().ok()?.file_stem()?.display().to_string());
        let name = self.name.or_else(program).unwrap_or_else(|| "game".into());
        let session = Arc::new(Session::attach(assets, name, self.kinds)?);
        let collector = Collector::start(session.clone())?;
        Ok(Inspector { server: Server::start(self.port, session)?, _collector: collector })
    }
}

impl fmt::Debug for Builder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        (f.debug_struct("Builder").field("port", &self.port).field("name", &self.name))
            .finish_non_exhaustive()
    }
}
