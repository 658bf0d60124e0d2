//! A web server as a host, and what its answers mean.

use std::fmt;
use std::ops::Range;
use std::time::Duration;

use ureq::http::{Response, StatusCode, Uri};
use ureq::unversioned::resolver::DefaultResolver;
use ureq::unversioned::transport::{Connector, DefaultConnector};
use ureq::{Agent, Body};

use super::watchdog::{self, Watchdog};
use super::{Fault, Host, Reply, Try};
use crate::{Error, ErrorKind, Result};

pub(super) struct Web {
    agent: Agent,
    /// Without a final `/`.
    base: String,
    /// With its `?`. A CDN's token goes with every request.
    query: String,
}

impl Web {
    pub(super) fn new(scheme: &str, rest: &str) -> Result<Self> {
        let rest = rest.replace(' ', "%20");
        let rest = rest.split('#').next().unwrap_or_default();
        let (path, query) = rest.split_at(rest.find('?').unwrap_or(rest.len()));
        let base = format!("{scheme}://{}", path.replace('\\', "/").trim_end_matches('/'));
        match format!("{base}/{query}").parse::<Uri>() {
            Ok(_) => Ok(Self { agent: agent(10), base, query: query.into() }),
            Err(cause) => Err(Error::new(ErrorKind::BadValue, format!("not an address: {cause}"))),
        }
    }
}

impl Host for Web {
    fn name_of(&self, key: &str) -> String {
        without_secrets(&format!("{}/{key}", self.base))
    }

    fn get(&self, key: &str, range: Option<Range<u64>>, timeout: Duration) -> Try<Option<Reply>> {
        let response =
            get(&self.agent, &format!("{}/{key}{}", self.base, self.query), range, timeout)?;
        reply(response).map_err(|refusal| Fault {
            may_be_a_miss: refusal.status() == StatusCode::FORBIDDEN,
            ..fault(&refusal, "")
        })
    }
}

impl fmt::Debug for Web {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.name_of(""))
    }
}

/// Without a user, a password or a query.
pub(super) fn without_secrets(address: &str) -> String {
    let Some((scheme, rest)) = address.split_once("://") else { return address.into() };
    let rest = rest.split('?').next().unwrap_or_default();
    let server = rest.split('/').next().unwrap_or_default();
    format!("{scheme}://{}", &rest[server.rfind('@').map_or(0, |at| at + 1)..])
}

pub(super) fn agent(redirects: u32) -> Agent {
    let config = Agent::config_builder()
        .http_status_as_error(false)
        .max_redirects(redirects)
        .max_idle_connections(32)
        .max_idle_connections_per_host(16)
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

/// Bounds each wait. A body as a whole is bounded by its length and its pace.
pub(super) fn with_timeout<B>(
    request: ureq::RequestBuilder<B>,
    timeout: Duration,
) -> ureq::RequestBuilder<B> {
    watchdog::allow(timeout);
    let timeout = Some(timeout);
    (request.config().timeout_resolve(timeout).timeout_connect(timeout))
        .timeout_recv_response(timeout)
        .timeout_per_read(timeout)
        .timeout_per_write(timeout)
        .build()
}

pub(super) fn get(
    agent: &Agent,
    url: &str,
    range: Option<Range<u64>>,
    timeout: Duration,
) -> Try<Response<Body>> {
    let request = with_timeout(agent.get(url), timeout);
    let request = match range {
        Some(range) => request.header("Range", format!("bytes={}-{}", range.start, range.end - 1)),
        // What is fetched whole is a channel, which changes.
        None => request.header("Cache-Control", "no-cache"),
    };
    request.call().map_err(unanswered)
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
        error: Error::new(ErrorKind::Io, cause),
        retry_after: (!lasts).then_some(Duration::ZERO),
        is_silence: true,
        may_be_a_miss: false,
    }
}

fn header<'a>(response: &'a Response<Body>, name: &str) -> Option<&'a str> {
    response.headers().get(name)?.to_str().ok()
}

/// The error is a response that refuses.
pub(super) fn reply(response: Response<Body>) -> Result<Option<Reply>, Box<Response<Body>>> {
    let first_byte = |range: &str| range.split([' ', '-']).nth(1)?.parse().ok();
    let (start, has_ranges) = match response.status() {
        StatusCode::OK => (0, header(&response, "Accept-Ranges") == Some("bytes")),
        StatusCode::PARTIAL_CONTENT => {
            (header(&response, "Content-Range").and_then(first_byte).unwrap_or(0), true)
        }
        StatusCode::NOT_FOUND | StatusCode::GONE => return Ok(None),
        _ => return Err(response.into()),
    };
    let is_web_page =
        header(&response, "Content-Type").is_some_and(|sort| sort.starts_with("text/html"));
    let tag = header(&response, "ETag").map(str::to_owned);
    Ok(Some(Reply {
        body: Box::new(response.into_body().into_reader()),
        start,
        has_ranges,
        is_web_page,
        tag,
    }))
}

pub(super) fn fault(response: &Response<Body>, detail: &str) -> Fault {
    let status = response.status();
    let may_pass = matches!(status.as_u16(), 408 | 425 | 429 | 500 | 502..);
    let seconds = header(response, "Retry-After").and_then(|seconds| seconds.trim().parse().ok());
    Fault {
        error: Error::new(ErrorKind::Io, format!("the host answered {status}{detail}")),
        retry_after: may_pass.then(|| Duration::from_secs(seconds.unwrap_or(0))),
        is_silence: false,
        may_be_a_miss: false,
    }
}
