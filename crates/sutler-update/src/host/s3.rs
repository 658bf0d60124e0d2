//! An S3 bucket as a host. Its keys and its place come from the environment alone, so no file is
//! read and no other server is asked for them.

use std::fmt;
use std::io::Read;
use std::time::Duration;

use rusty_s3::actions::ListObjectsV2;
use rusty_s3::{Credentials, S3Action, UrlStyle};
use ureq::http::Response;
use ureq::{Agent, Body};

use super::http::{self, unanswered, with_timeout};
use super::{Ask, Condition, Fault, Host, Listed, Reply, Try};
use crate::{Error, ErrorKind, Result};

const SIGNED_FOR: Duration = Duration::from_secs(3600);
const TIMEOUT: Duration = Duration::from_secs(30);
/// A page lists 1,000 keys of up to 1 KiB.
const LONGEST_PAGE: u64 = 8 << 20;
/// S3 refuses a write without reading its body, and hangs up. So one that is too long for the
/// system's buffers asks first, or the reason would be lost.
const LONGEST_UNASKED: usize = 64 << 10;

pub(super) struct Bucket {
    agent: Agent,
    bucket: rusty_s3::Bucket,
    credentials: Option<Credentials>,
    /// Empty, or with a final `/`.
    prefix: String,
}

impl Bucket {
    pub(super) fn new(address: &str, variable: impl Fn(&str) -> Option<String>) -> Result<Self> {
        let bad = |cause: String| Error::new(ErrorKind::BadValue, cause);
        let variable = |name| {
            variable(name).map(|value| value.trim().to_owned()).filter(|value| !value.is_empty())
        };
        let mut names = address.split(['/', '\\']).filter(|name| !name.is_empty());
        let name = names.next().unwrap_or_default().to_owned();
        let is_plain = |text: &str| {
            text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b".-_".contains(&byte))
        };
        if !is_plain(&name) || !name.starts_with(char::is_alphanumeric) {
            return Err(bad(format!("{name:?} cannot be the name of a bucket")));
        }
        if names.clone().any(|name| matches!(name, "." | "..")) {
            return Err(bad("a bucket's address cannot have . or .. in it".into()));
        }
        let prefix = names.flat_map(|name| [name, "/"]).collect();

        let region = variable("AWS_REGION").or_else(|| variable("AWS_DEFAULT_REGION"));
        let region = region.unwrap_or_else(|| "us-east-1".into());
        if !is_plain(&region) {
            return Err(bad(format!("{region:?} cannot be a region; mend AWS_REGION")));
        }
        let endpoint = variable("AWS_ENDPOINT_URL_S3").or_else(|| variable("AWS_ENDPOINT_URL"));
        // Amazon's certificate does not cover a bucket's own host name if that has more dots,
        // and an old bucket's name may not be fit for one.
        let is_unfit = |letter: char| matches!(letter, '.' | '_' | 'A'..='Z');
        let style = if endpoint.is_some() || name.contains(is_unfit) {
            UrlStyle::Path
        } else {
            UrlStyle::VirtualHost
        };
        let domain = if region.starts_with("cn-") { "amazonaws.com.cn" } else { "amazonaws.com" };
        let endpoint = endpoint.unwrap_or_else(|| format!("https://s3.{region}.{domain}"));
        let url = format!("{}/", endpoint.trim_end_matches('/')).parse().ok();
        let bucket = url.and_then(|url| rusty_s3::Bucket::new(url, style, name, region).ok());
        let bucket = bucket
            .ok_or_else(|| bad("AWS_ENDPOINT_URL is not an http:// or https:// address".into()))?;

        let credentials = match (variable("AWS_ACCESS_KEY_ID"), variable("AWS_SECRET_ACCESS_KEY")) {
            (Some(key), Some(secret)) => Some(match variable("AWS_SESSION_TOKEN") {
                Some(token) => Credentials::new_with_token(key, secret, token),
                None => Credentials::new(key, secret),
            }),
            _ => None,
        };
        // A signature is for one host, so a redirect could only leak it.
        Ok(Self { agent: http::agent(bucket.base_url().scheme(), 0), bucket, credentials, prefix })
    }

    fn refusal(&self, mut response: Response<Body>) -> Fault {
        let mut text = Vec::new();
        _ = response.body_mut().as_reader().take(4096).read_to_end(&mut text);
        let text = String::from_utf8_lossy(&text);
        let code = text.split_once("<Code>").and_then(|(_, rest)| rest.split_once("</Code>"));
        let code =
            code.map(|(code, _)| code).filter(|code| code.chars().all(char::is_alphanumeric));
        let remedy = match (response.status().as_u16(), code) {
            (401 | 403, _) if self.credentials.is_none() => {
                "; set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY".into()
            }
            (301 | 307, _)
            | (
                _,
                Some("AuthorizationQueryParametersError" | "IllegalLocationConstraintException"),
            ) => {
                let region = http::header(&response, "x-amz-bucket-region");
                format!("; set AWS_REGION to {}", region.unwrap_or("the bucket's"))
            }
            _ => String::new(),
        };
        let mut fault = http::fault(
            &response,
            &(code.map_or(String::new(), |code| format!(" ({code})")) + &remedy),
        );
        // A conflict says that another write was under way, and not that it has won.
        if code == Some("RequestTimeout") || response.status() == 409 {
            fault.retry_after = Some(Duration::ZERO);
        }
        fault
    }

    fn accepted(&self, response: Response<Body>) -> Try<Response<Body>> {
        if response.status().is_success() { Ok(response) } else { Err(self.refusal(response)) }
    }
}

impl Host for Bucket {
    fn name_of(&self, key: &str) -> String {
        format!("s3://{}/{}{key}", self.bucket.name(), self.prefix)
    }

    fn get(&self, key: &str, ask: Ask) -> Try<Option<Reply>> {
        let key = format!("{}{key}", self.prefix);
        let url = self.bucket.get_object(self.credentials.as_ref(), &key).sign(SIGNED_FOR);
        let response = http::get(&self.agent, url.as_str(), &ask)?;
        http::reply(response, &ask, |response| self.refusal(response))
    }

    fn put(&self, key: &str, bytes: &[u8], condition: Condition<'_>) -> Try<bool> {
        let caching = match condition {
            Condition::Immutable => "public, max-age=31536000, immutable",
            _ => "public, max-age=30",
        };
        let mut headers =
            vec![("cache-control", caching), ("content-type", "application/octet-stream")];
        if let Condition::Replacing(old) = condition {
            let untagged =
                || Error::new(ErrorKind::Unsupported, "the store gave no ETag to replace it by");
            headers.push(match old {
                Some(old) => ("if-match", old.tag.as_deref().ok_or_else(untagged)?),
                None => ("if-none-match", "*"),
            });
        }
        let key = format!("{}{key}", self.prefix);
        let mut action = self.bucket.put_object(self.credentials.as_ref(), &key);
        headers.iter().for_each(|&(name, value)| action.headers_mut().insert(name, value));
        let request = with_timeout(self.agent.put(action.sign(SIGNED_FOR).as_str()), TIMEOUT);
        headers.extend((bytes.len() > LONGEST_UNASKED).then_some(("expect", "100-continue")));
        let request =
            headers.iter().fold(request, |request, &(name, value)| request.header(name, value));
        let response = request.send(bytes).map_err(unanswered)?;
        match (condition, response.status().as_u16()) {
            // What was to be replaced has changed, or has been deleted.
            (Condition::Replacing(_), 412) | (Condition::Replacing(Some(_)), 404) => Ok(false),
            _ => self.accepted(response).map(|_| true),
        }
    }

    fn list(&self, folder: &str) -> Try<Vec<Listed>> {
        let (prefix, mut all, mut token) = (format!("{}{folder}/", self.prefix), Vec::new(), None);
        let unreadable = |cause: &dyn fmt::Display| {
            Fault::passing(Error::new(
                ErrorKind::Network,
                format!("cannot read the store's list: {cause}"),
            ))
        };
        loop {
            let mut action = self.bucket.list_objects_v2(self.credentials.as_ref());
            action.with_prefix(prefix.as_str());
            token
                .clone()
                .into_iter()
                .for_each(|token: String| action.with_continuation_token(token));
            let ask = Ask { range: None, is_fresh: true, timeout: TIMEOUT };
            let response = http::get(&self.agent, action.sign(SIGNED_FOR).as_str(), &ask)?;
            let page = self
                .accepted(response)?
                .into_body()
                .into_with_config()
                .limit(LONGEST_PAGE)
                .read_to_string();
            let page = page.map_err(|cause| unreadable(&cause))?;
            let page = ListObjectsV2::parse_response(&page).map_err(|cause| unreadable(&cause))?;
            all.extend(page.contents.into_iter().filter_map(|object| {
                let name = object.key.strip_prefix(&prefix).filter(|name| !name.contains('/'))?;
                let modified =
                    object.last_modified.and_then(|time| time.parse::<jiff::Timestamp>().ok());
                Some(Listed {
                    name: name.into(),
                    size: object.size.unwrap_or(0),
                    modified: modified.and_then(|time| time.try_into().ok()),
                })
            }));
            match page.next_continuation_token {
                None => return Ok(all),
                next if next == token => return Err(unreadable(&"it repeats a page")),
                next => token = next,
            }
        }
    }

    fn delete(&self, key: &str) -> Try<()> {
        let key = format!("{}{key}", self.prefix);
        let url = self.bucket.delete_object(self.credentials.as_ref(), &key).sign(SIGNED_FOR);
        let response =
            with_timeout(self.agent.delete(url.as_str()), TIMEOUT).call().map_err(unanswered)?;
        if response.status() == 404 { Ok(()) } else { self.accepted(response).map(drop) }
    }
}

impl fmt::Debug for Bucket {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.name_of(""))
    }
}

#[cfg(test)]
mod tests;
