//! A web server as a host, and what its answers mean.

use std::fmt;
use std::time::Duration;

use jiff::Timestamp;
use jiff::fmt::rfc2822::DateTimeParser;
use percent_encoding::{AsciiSet, CONTROLS, utf8_percent_encode};
use ureq::http::{Response, StatusCode, Uri};
use ureq::unversioned::resolver::DefaultResolver;
use ureq::unversioned::transport::{Connector, DefaultConnector};
use ureq::{Agent, Body};

use super::watchdog::{self, Watchdog};
use super::{Ask, Fault, Host, Reply, Try, proxy};
use crate::{Error, ErrorKind, Result};

/// What no address may hold as it is, besides all that is not ASCII.
const UNFIT: &AsciiSet = &CONTROLS.add(b' ');

pub(super) struct Web {
    agent: Agent,
    /// Without a final `/`.
    base: String,
    /// With its `?`. A CDN's token goes with every request.
    query: String,
}

impl Web {
    pub(super) fn new(scheme: &str, rest: &str) -> Result<Self> {
        let rest = utf8_percent_encode(rest, UNFIT).to_string();
        let rest = rest.split('#').next().unwrap_or_default();
        let (path, query) = rest.split_at(rest.find('?').unwrap_or(rest.len()));
        let base = format!("{scheme}://{}", path.replace('\\', "/").trim_end_matches('/'));
        match format!("{base}/{query}").parse::<Uri>() {
            Ok(_) => Ok(Self { agent: agent(scheme, 10), base, query: query.into() }),
            Err(cause) => Err(Error::new(ErrorKind::BadValue, format!("not an address: {cause}"))),
        }
    }
}

impl Host for Web {
    fn name_of(&self, key: &str) -> String {
        without_secrets(&format!("{}/{key}", self.base))
    }

    fn get(&self, key: &str, ask: Ask) -> Try<Option<Reply>> {
        let response = get(&self.agent, &format!("{}/{key}{}", self.base, self.query), &ask)?;
        reply(response, &ask, |refusal| match refusal.status() {
            StatusCode::FORBIDDEN => Fault {
                may_be_a_miss: true,
                ..fault(&refusal, ", which some hosts say of a file that is not there")
            },
            _ => fault(&refusal, ""),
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

pub(super) fn agent(scheme: &str, redirects: u32) -> Agent {
    let config = Agent::config_builder()
        .proxy(proxy::for_scheme(scheme, |name| std::env::var(name).ok()))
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

pub(super) fn get(agent: &Agent, url: &str, ask: &Ask) -> Try<Response<Body>> {
    let mut request = with_timeout(agent.get(url), ask.timeout);
    if let Some(range) = &ask.range {
        request = request.header("Range", format!("bytes={}-{}", range.start, range.end - 1));
    }
    if ask.is_fresh {
        request = request.header("Cache-Control", "no-cache");
    }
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
        error: Error::new(ErrorKind::Network, cause),
        retry_after: (!lasts).then_some(Duration::ZERO),
        is_silence: true,
        may_be_a_miss: false,
    }
}

pub(super) fn header<'a>(response: &'a Response<Body>, name: &str) -> Option<&'a str> {
    response.headers().get(name)?.to_str().ok()
}

pub(super) fn reply(
    response: Response<Body>,
    ask: &Ask,
    refusal: impl FnOnce(Response<Body>) -> Fault,
) -> Try<Option<Reply>> {
    let wanted = ask.range.as_ref().map(|range| range.start);
    let first_byte = |range: &str| range.split([' ', '-']).nth(1)?.parse().ok();
    let (start, has_ranges) = match response.status() {
        StatusCode::OK => {
            let offers = header(&response, "Accept-Ranges") == Some("bytes");
            (0, wanted.is_some_and(|wanted| wanted > 0 || !offers).then_some(false))
        }
        StatusCode::PARTIAL_CONTENT => {
            let start = header(&response, "Content-Range").and_then(first_byte);
            let start = start.filter(|start| Some(*start) <= wanted).ok_or_else(|| {
                let cause = "the host answered with another range than was asked for";
                Fault::passing(Error::new(ErrorKind::Network, cause))
            })?;
            (start, Some(true))
        }
        StatusCode::NOT_FOUND | StatusCode::GONE => return Ok(None),
        _ => return Err(refusal(response)),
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
    Fault {
        error: Error::new(ErrorKind::Network, format!("the host answered {status}{detail}")),
        retry_after: may_pass.then(|| retry_after(response).unwrap_or_default()),
        is_silence: false,
        may_be_a_miss: false,
    }
}

/// It is given in seconds or as a date. A date goes by the host's clock, as a player's may be wrong.
fn retry_after(response: &Response<Body>) -> Option<Duration> {
    let date = |name| DateTimeParser::new().parse_timestamp(header(response, name)?).ok();
    if let Ok(seconds) = header(response, "Retry-After")?.trim().parse() {
        return Some(Duration::from_secs(seconds));
    }
    let now = date("Date").unwrap_or_else(Timestamp::now);
    let seconds = date("Retry-After")?.as_second() - now.as_second();
    seconds.try_into().ok().map(Duration::from_secs)
}
