//! A web server as a host, and what its answers mean.

use std::time::Duration;

use jiff::Timestamp;
use jiff::fmt::rfc2822::DateTimeParser;
use percent_encoding::{AsciiSet, CONTROLS, utf8_percent_encode};
use ureq::Body;
use ureq::http::{Response, StatusCode, Uri};

use super::http_client::HttpClient;
use super::{Fault, GetOptions, Host, Reply, Try, Version};
use crate::{Error, ErrorKind, Result};

/// What no address may hold as it is, besides all that is not ASCII.
const UNFIT: &AsciiSet = &CONTROLS.add(b' ');

pub(super) struct Web {
    client: HttpClient,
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
            Ok(uri) => Ok(Self { client: HttpClient::new(&uri, 10), base, query: query.into() }),
            Err(cause) => Err(Error::invalid(format!("not an address: {cause}"))),
        }
    }
}

impl Host for Web {
    fn name_of(&self, key: &str) -> String {
        without_secrets(&format!("{}/{key}", self.base))
    }

    fn get(&self, key: &str, options: GetOptions) -> Try<Option<Reply>> {
        let response = self.client.get(&format!("{}/{key}{}", self.base, self.query), &options)?;
        match response.status() {
            StatusCode::NOT_FOUND | StatusCode::GONE => Ok(None),
            StatusCode::FORBIDDEN => {
                let detail = ", which some hosts say of a file that is not there";
                Err(fault(&response, ErrorKind::NotFound, detail))
            }
            _ => reply(response, &options).map(Some),
        }
    }
}

/// Without a user, a password or a query.
pub(super) fn without_secrets(address: &str) -> String {
    let Some((scheme, rest)) = address.split_once("://") else { return address.into() };
    let rest = rest.split('?').next().unwrap_or_default();
    let server = rest.split('/').next().unwrap_or_default();
    format!("{scheme}://{}", &rest[server.rfind('@').map_or(0, |at| at + 1)..])
}

pub(super) fn header<'a>(response: &'a Response<Body>, name: &str) -> Option<&'a str> {
    response.headers().get(name)?.to_str().ok()
}

pub(super) fn date(response: &Response<Body>, name: &str) -> Option<Timestamp> {
    DateTimeParser::new().parse_timestamp(header(response, name)?).ok()
}

pub(super) fn reply(response: Response<Body>, options: &GetOptions) -> Try<Reply> {
    let wanted = options.range.as_ref().map(|range| range.start);
    let first_byte = |range: &str| range.split([' ', '-']).nth(1)?.parse().ok();
    let (start, has_ranges) = match response.status() {
        StatusCode::OK => {
            let offers = header(&response, "Accept-Ranges") == Some("bytes");
            (0, wanted.is_some_and(|wanted| wanted > 0 || !offers).then_some(false))
        }
        StatusCode::PARTIAL_CONTENT => {
            let start = header(&response, "Content-Range").and_then(first_byte);
            let cause = "the host answered with another range than was asked for";
            let start = start
                .filter(|start| Some(*start) <= wanted)
                .ok_or_else(|| Fault::network(cause))?;
            (start, Some(true))
        }
        _ => return Err(fault(&response, ErrorKind::Network, "")),
    };
    let is_web_page =
        header(&response, "Content-Type").is_some_and(|sort| sort.starts_with("text/html"));
    let tag = header(&response, "ETag").map(str::to_owned);
    let generation = header(&response, "x-goog-generation").map(str::to_owned);
    let version = Version { bytes: Vec::new(), tag, generation };
    let body = Box::new(response.into_body().into_reader());
    Ok(Reply { body, start, has_ranges, is_web_page, version })
}

pub(super) fn fault(response: &Response<Body>, kind: ErrorKind, detail: &str) -> Fault {
    let status = response.status();
    let may_pass = matches!(status.as_u16(), 408 | 425 | 429 | 500 | 502..);
    Fault {
        error: Error::new(kind, format!("the host answered {status}{detail}")),
        retry_after: may_pass.then(|| retry_after(response).unwrap_or_default()),
        is_silence: false,
        may_be_cached: true,
    }
}

/// It is given in seconds or as a date. A date goes by the host's clock, as a player's may be wrong.
fn retry_after(response: &Response<Body>) -> Option<Duration> {
    if let Ok(seconds) = header(response, "Retry-After")?.trim().parse() {
        return Some(Duration::from_secs(seconds));
    }
    let now = date(response, "Date").unwrap_or_else(Timestamp::now);
    let seconds = date(response, "Retry-After")?.as_second() - now.as_second();
    seconds.try_into().ok().map(Duration::from_secs)
}
