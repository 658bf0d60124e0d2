//! The HTTP client of one host: its connections, proxy, TLS and time limits.

use std::collections::HashMap;
use std::sync::Mutex;
use std::time::Duration;

use sutler_vfs::parallel::lock;
use ureq::http::{Response, Uri};
use ureq::unversioned::resolver::DefaultResolver;
use ureq::unversioned::transport::{Connector, DefaultConnector};
use ureq::{Agent, Body, Proxy};

use super::watchdog::{self, Watchdog};
use super::{Fault, GetOptions, Try, proxy};
use crate::{Error, ErrorKind};

pub(super) struct HttpClient {
    proxy: Option<Proxy>,
    redirects: u32,
    /// One for each time-out. ureq keeps no TLS state for a request that has settings of its own,
    /// so each of its connections would load the system's certificates and resume no session.
    agents: Mutex<HashMap<Duration, Agent>>,
}

impl HttpClient {
    pub(super) fn new(address: &Uri, redirects: u32) -> Self {
        let proxy = proxy::for_address(address, |name| std::env::var(name).ok());
        Self { proxy, redirects, agents: Mutex::default() }
    }

    /// For this thread's next request. `timeout` bounds each wait, and a body as a whole is bounded
    /// by its length and its pace.
    pub(super) fn agent(&self, timeout: Duration) -> Agent {
        watchdog::allow(timeout);
        lock(&self.agents).entry(timeout).or_insert_with(|| self.new_agent(Some(timeout))).clone()
    }

    pub(super) fn get(&self, url: &str, options: &GetOptions) -> Try<Response<Body>> {
        let mut request = self.agent(options.timeout).get(url);
        if let Some(range) = &options.range {
            request = request.header("Range", format!("bytes={}-{}", range.start, range.end - 1));
        }
        if options.is_fresh {
            request = request.header("Cache-Control", "no-cache");
        }
        request.call().map_err(unanswered)
    }

    fn new_agent(&self, timeout: Option<Duration>) -> Agent {
        let config = Agent::config_builder()
            .proxy(self.proxy.clone())
            .http_status_as_error(false)
            .max_redirects(self.redirects)
            .max_idle_connections(32)
            .max_idle_connections_per_host(16)
            .timeout_resolve(timeout)
            .timeout_connect(timeout)
            .timeout_recv_response(timeout)
            .timeout_per_read(timeout)
            .timeout_per_write(timeout)
            .user_agent(concat!("sutler/", env!("CARGO_PKG_VERSION")))
            // A range of a compressed reply is not that range of the file.
            .accept_encoding("identity");
        #[cfg(feature = "https")]
        #[allow(
            deprecated,
            reason = "the other provider adds post-quantum secrecy, and much C to build"
        )]
        let config = config.tls_config(
            ureq::tls::TlsConfig::builder()
                .root_certs(ureq::tls::RootCerts::PlatformVerifier)
                .unversioned_rustls_crypto_provider(rustls::crypto::ring::default_provider().into())
                .build(),
        );
        Agent::with_parts(
            config.build(),
            DefaultConnector::new().chain(Watchdog),
            DefaultResolver::default(),
        )
    }
}

pub(super) fn unanswered(cause: ureq::Error) -> Fault {
    use ureq::Error::{BadUri, Http, Io, RedirectFailed, Timeout, TooManyRedirects};
    // A failed TLS handshake is invalid data.
    let lasts = matches!(&cause, BadUri(_) | Http(_) | RedirectFailed | TooManyRedirects)
        || matches!(&cause, Io(io) if io.kind() == std::io::ErrorKind::InvalidData);
    let cause = match cause {
        Timeout(_) => "the host did not answer in time".into(),
        Io(cause) => format!("cannot reach the host: {cause}"),
        cause => format!("cannot reach the host: {cause}"),
    };
    Fault {
        retry_after: (!lasts).then_some(Duration::ZERO),
        is_silence: true,
        ..Error::new(ErrorKind::Network, cause).into()
    }
}
