//! An S3 bucket as a host. Its keys and its place come from the environment alone, so no file is
//! read and no other server is asked for them.

mod google;
mod location;
mod refusal;
mod xml;

use std::fmt;
use std::time::Duration;

use jiff::Timestamp;
use rusty_s3::{Credentials, S3Action};
use ureq::Body;
use ureq::http::{Response, Uri};

use super::http_client::{HttpClient, unanswered};
use super::writing::{Condition, Dialect, Listed, WritableHost};
use super::{Fault, GetOptions, Host, Reply, Try, Version, http};
use crate::{Error, Result};
use refusal::{Action, Refusal};

const SIGNED_FOR: Duration = Duration::from_secs(3600);
const TIMEOUT: Duration = Duration::from_secs(30);
/// A page lists 1,000 keys of up to 1 KiB.
const MAX_PAGE_LEN: u64 = 8 << 20;
/// S3 refuses a write without reading its body, and hangs up. So one that is too long for the
/// system's buffers asks first, or the reason would be lost.
const MAX_UNASKED_LEN: usize = 64 << 10;

type Headers = Vec<(&'static str, String)>;

pub(super) struct Bucket {
    client: HttpClient,
    bucket: rusty_s3::Bucket,
    credentials: Option<Credentials>,
    /// Empty, or with a final `/`.
    prefix: String,
}

impl Bucket {
    pub(super) fn new(address: &str, variable: impl Fn(&str) -> Option<String>) -> Result<Self> {
        let variable = |name: &str| {
            variable(name).map(|value| value.trim().to_owned()).filter(|value| !value.is_empty())
        };
        let (bucket, prefix) = location::find(address, variable)?;
        let credentials = match (variable("AWS_ACCESS_KEY_ID"), variable("AWS_SECRET_ACCESS_KEY")) {
            (Some(key), Some(secret)) => Some(match variable("AWS_SESSION_TOKEN") {
                Some(token) => Credentials::new_with_token(key, secret, token),
                None => Credentials::new(key, secret),
            }),
            _ => None,
        };
        let base: Uri = bucket.base_url().as_str().parse().map_err(Error::invalid)?;
        // A signature is for one host, so a redirect could only leak it.
        Ok(Self { client: HttpClient::new(&base, 0), bucket, credentials, prefix })
    }

    fn fault(&self, refusal: Refusal, action: Action) -> Fault {
        refusal.into_fault(action, self.credentials.is_some())
    }

    /// None if the key is missing.
    fn accepted(&self, response: Response<Body>, action: Action) -> Try<Option<Response<Body>>> {
        if response.status().is_success() {
            return Ok(Some(response));
        }
        let refusal = Refusal::read(response);
        if refusal.is_a_miss() { Ok(None) } else { Err(self.fault(refusal, action)) }
    }

    /// The signed address of a write, and its headers.
    fn sign_put(&self, key: &str, condition: Condition<'_>) -> Result<(String, Headers)> {
        let caching = match condition {
            Condition::Immutable => "public, max-age=31536000, immutable",
            _ => "public, max-age=30",
        };
        let mut headers: Headers = vec![
            ("cache-control", caching.into()),
            ("content-type", "application/octet-stream".into()),
        ];
        let untagged = || Error::unsupported("it gives no ETag to replace a file by");
        let tag = |old: &Version| old.tag.clone().ok_or_else(untagged);
        match condition {
            Condition::Immutable | Condition::Always => {}
            Condition::Replacing(old, Dialect::Generation) => {
                let generation = old.map_or(Some("0"), |old| old.generation.as_deref());
                let generation = generation.ok_or_else(untagged)?;
                let (url, keys) = (self.bucket.object_url(key), self.credentials.as_ref());
                let (host, now) = (url.authority(), Timestamp::now());
                headers.extend(google::headers(host, url.path(), generation, keys, now));
                return Ok((url.into(), headers));
            }
            Condition::Replacing(None, _) => headers.push(("if-none-match", "*".into())),
            Condition::Replacing(Some(old), Dialect::Standard) => {
                headers.push(("if-match", tag(old)?))
            }
            Condition::Replacing(Some(old), Dialect::Unquoted) => {
                headers.push(("if-match", tag(old)?.trim_matches('"').into()));
            }
        }
        let mut action = self.bucket.put_object(self.credentials.as_ref(), key);
        for (name, value) in &headers {
            action.headers_mut().insert(*name, value.clone());
        }
        Ok((action.sign(SIGNED_FOR).into(), headers))
    }

    fn page(&self, prefix: &str, token: Option<&str>) -> Try<xml::Page> {
        let mut action = self.bucket.list_objects_v2(self.credentials.as_ref());
        action.with_prefix(prefix);
        if let Some(token) = token {
            action.with_continuation_token(token);
        }
        let options = GetOptions { range: None, is_fresh: true, timeout: TIMEOUT };
        let response = self.client.get(action.sign(SIGNED_FOR).as_str(), &options)?;
        if !response.status().is_success() {
            return Err(self.fault(Refusal::read(response), Action::List));
        }
        let page = response.into_body().into_with_config().limit(MAX_PAGE_LEN).read_to_string();
        xml::Page::parse(&page.map_err(unreadable)?).map_err(unreadable)
    }
}

fn unreadable(cause: impl fmt::Display) -> Fault {
    Fault::network(format!("cannot read the store's list: {cause}"))
}

impl Host for Bucket {
    fn name_of(&self, key: &str) -> String {
        format!("s3://{}/{}{key}", self.bucket.name(), self.prefix)
    }

    fn get(&self, key: &str, options: GetOptions) -> Try<Option<Reply>> {
        let key = format!("{}{key}", self.prefix);
        let url = self.bucket.get_object(self.credentials.as_ref(), &key).sign(SIGNED_FOR);
        let response = self.accepted(self.client.get(url.as_str(), &options)?, Action::Get)?;
        response.map(|response| http::reply(response, &options)).transpose()
    }

    fn writable(&self) -> Option<&dyn WritableHost> {
        Some(self)
    }
}

impl WritableHost for Bucket {
    fn put(&self, key: &str, bytes: &[u8], condition: Condition<'_>) -> Try<bool> {
        let (url, headers) = self.sign_put(&format!("{}{key}", self.prefix), condition)?;
        let mut request = self.client.agent(TIMEOUT).put(url);
        for (name, value) in headers {
            request = request.header(name, value);
        }
        if bytes.len() > MAX_UNASKED_LEN {
            request = request.header("expect", "100-continue");
        }
        let response = request.send(bytes).map_err(unanswered)?;
        if response.status().is_success() {
            return Ok(true);
        }
        let refusal = Refusal::read(response);
        match condition {
            // What was to be replaced has changed, or has been deleted.
            Condition::Replacing(..) if refusal.status() == 412 => Ok(false),
            Condition::Replacing(Some(_), _) if refusal.is_a_miss() => Ok(false),
            Condition::Replacing(..) => Err(self.fault(refusal, Action::ConditionalPut)),
            _ => Err(self.fault(refusal, Action::Put)),
        }
    }

    fn list(&self, folder: &str) -> Try<Vec<Listed>> {
        let (prefix, mut all, mut token) = (format!("{}{folder}/", self.prefix), Vec::new(), None);
        loop {
            let page = self.page(&prefix, token.as_deref())?;
            all.extend(page.objects.into_iter().filter_map(|object| {
                let name = object.name.strip_prefix(&prefix).filter(|name| !name.contains('/'))?;
                Some(Listed { name: name.into(), ..object })
            }));
            match page.next {
                None => return Ok(all),
                next if next == token => return Err(unreadable("it repeats a page")),
                next => token = next,
            }
        }
    }

    fn delete(&self, key: &str) -> Try<()> {
        let key = format!("{}{key}", self.prefix);
        let url = self.bucket.delete_object(self.credentials.as_ref(), &key).sign(SIGNED_FOR);
        let response =
            self.client.agent(TIMEOUT).delete(url.as_str()).call().map_err(unanswered)?;
        self.accepted(response, Action::Delete).map(drop)
    }
}

#[cfg(test)]
mod tests;
