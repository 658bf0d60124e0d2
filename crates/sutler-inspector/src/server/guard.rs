//! Keeps other web pages in the same browser from reading or changing anything.

use super::Request;
use crate::reply::HttpError;

const OWN_HOSTS: [&str; 3] = ["127.0.0.1", "localhost", "[::1]"];

pub(super) fn authorize(request: &Request, token: &str) -> Result<(), HttpError> {
    let forbid = |cause| Err(HttpError::new(403, cause));
    let Some(host) = request.header("host").filter(|host| is_own(host)) else {
        return forbid("the inspector answers only to 127.0.0.1 and localhost");
    };
    // A picture's size, or whether it loads, would tell another site what the game has.
    let is_from_elsewhere = request
        .header("sec-fetch-site")
        .is_some_and(|site| !["same-origin", "none"].contains(&site));
    if is_from_elsewhere && request.path != "/" {
        return forbid("another site may not use the inspector");
    }
    if request.method != "POST" {
        return Ok(());
    }
    let origin = request.header("origin").and_then(|origin| origin.strip_prefix("http://"));
    if !origin.is_some_and(|origin| origin.eq_ignore_ascii_case(host)) {
        return forbid("an action needs the header Origin, with the inspector's own address");
    }
    if request.header("sutler-token") != Some(token) {
        return forbid("an action needs the header Sutler-Token, with the token of /api/status");
    }
    Ok(())
}

/// On any port, so that a tunnel from another works.
fn is_own(host: &str) -> bool {
    let with_port = host.rsplit_once(':').filter(|(_, port)| port.parse::<u16>().is_ok());
    let name = with_port.map_or(host, |(name, _)| name);
    OWN_HOSTS.iter().any(|own| own.eq_ignore_ascii_case(name))
}
