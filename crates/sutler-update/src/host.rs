//! Where releases are kept: a folder, a web server or an S3 bucket. Each call here is one try.

mod folder;
mod http;
mod proxy;
#[cfg(feature = "publish")]
mod s3;
pub(crate) mod watchdog;

use std::fmt;
use std::io::Read;
use std::ops::Range;
use std::time::{Duration, SystemTime};

use crate::{Error, ErrorKind, Result};

/// A key is a path of plain ASCII names.
#[cfg_attr(not(feature = "publish"), allow(dead_code))]
pub(crate) trait Host: fmt::Debug + Send + Sync {
    /// What messages call a key. It holds no secret.
    fn name_of(&self, key: &str) -> String;

    /// None if there is no such key. The reply may start before the range, and run past it.
    fn get(&self, key: &str, ask: Ask) -> Try<Option<Reply>>;

    /// Says whether the condition held.
    fn put(&self, _key: &str, _bytes: &[u8], _condition: Condition<'_>) -> Try<bool> {
        Err(read_only())
    }

    /// What is directly in a folder of keys.
    fn list(&self, _folder: &str) -> Try<Vec<Listed>> {
        Err(read_only())
    }

    fn delete(&self, _key: &str) -> Try<()> {
        Err(read_only())
    }

    /// Whether a second try could give other bytes.
    fn is_remote(&self) -> bool {
        true
    }
}

#[derive(Clone)]
pub(crate) struct Ask {
    pub(crate) range: Option<Range<u64>>,
    /// Whether caches on the way are to look at the host again.
    pub(crate) is_fresh: bool,
    pub(crate) timeout: Duration,
}

pub(crate) struct Reply {
    pub(crate) body: Box<dyn Read + Send>,
    /// The offset of the body's first byte.
    pub(crate) start: u64,
    /// If this reply shows whether the host has them.
    pub(crate) has_ranges: Option<bool>,
    /// By its own word. Some hosts say that of any file whose type they do not know.
    pub(crate) is_web_page: bool,
    pub(crate) tag: Option<String>,
}

/// A whole reply, as a conditional write needs it.
#[cfg_attr(not(feature = "publish"), allow(dead_code))]
pub(crate) struct Version {
    pub(crate) bytes: Vec<u8>,
    pub(crate) tag: Option<String>,
}

#[derive(Clone, Copy)]
#[cfg_attr(not(feature = "publish"), allow(dead_code))]
pub(crate) enum Condition<'a> {
    /// What a key holds never changes, so caches may keep it.
    Immutable,
    Always,
    /// Only if it is still this, or still absent.
    Replacing(Option<&'a Version>),
}

#[cfg_attr(not(feature = "publish"), allow(dead_code))]
pub(crate) struct Listed {
    pub(crate) name: String,
    pub(crate) size: u64,
    pub(crate) modified: Option<SystemTime>,
}

pub(crate) type Try<T> = Result<T, Fault>;

pub(crate) struct Fault {
    pub(crate) error: Error,
    /// If it may pass: the least time to wait.
    pub(crate) retry_after: Option<Duration>,
    /// Whether the host gave no answer at all.
    pub(crate) is_silence: bool,
    /// A bucket that strangers may not list refuses them a missing key as it would a secret one.
    #[cfg_attr(not(feature = "publish"), expect(dead_code))]
    pub(crate) may_be_a_miss: bool,
}

impl Fault {
    /// For what can be done without.
    #[cfg(feature = "publish")]
    pub(crate) fn or_a_miss<T>(self) -> Try<Option<T>> {
        if self.may_be_a_miss { Ok(None) } else { Err(self) }
    }

    pub(crate) fn passing(error: Error) -> Self {
        Self { retry_after: Some(Duration::ZERO), ..error.into() }
    }
}

impl From<Error> for Fault {
    fn from(error: Error) -> Self {
        Self { error, retry_after: None, is_silence: false, may_be_a_miss: false }
    }
}

impl From<std::io::Error> for Fault {
    fn from(error: std::io::Error) -> Self {
        Error::from(error).into()
    }
}

fn read_only() -> Fault {
    let cause = "a web address can only be read; name the folder or the s3:// address behind it";
    Error::new(ErrorKind::Refused, cause).into()
}

/// Whether what a user has typed is meant as an address, however mistyped, and not as a path.
pub fn is_an_address(text: &str) -> bool {
    let scheme = text.trim().split_once(':').map(|(scheme, _)| scheme.to_ascii_lowercase());
    text.contains("://")
        || scheme.is_some_and(|scheme| ["file", "http", "https", "s3"].contains(&&*scheme))
}

pub(crate) fn open(address: &str) -> Result<Box<dyn Host>> {
    let address = address.trim();
    let (scheme, rest) = address.split_once("://").unwrap_or(("", address));
    let bad = |cause: &str| Error::new(ErrorKind::BadValue, cause);
    let host: Result<Box<dyn Host>> = match &*scheme.to_ascii_lowercase() {
        _ if rest.is_empty() => Err(bad("the address is empty")),
        "" if is_an_address(address) => Err(bad("an address has two slashes after its colon")),
        "" => folder::Folder::new(address).map(|folder| Box::new(folder) as _),
        "file" => {
            let path = percent_encoding::percent_decode_str(rest).decode_utf8_lossy();
            let drive =
                path.strip_prefix('/').filter(|path| cfg!(windows) && path.get(1..2) == Some(":"));
            folder::Folder::new(drive.unwrap_or(&path)).map(|folder| Box::new(folder) as _)
        }
        "s3" if rest.contains('@')
            && rest.split('/').next().is_some_and(|name| name.contains([':', '@'])) =>
        {
            let cause = "keys do not go in it; set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY";
            Err(bad(cause).in_file("s3://…"))
        }
        "https" if !cfg!(feature = "https") => Err(bad("the `https` feature is off")),
        scheme @ ("http" | "https") => http::Web::new(scheme, rest).map(|web| Box::new(web) as _),
        #[cfg(feature = "publish")]
        "s3" => s3::Bucket::new(rest, |name| std::env::var(name).ok()).map(|s3| Box::new(s3) as _),
        #[cfg(not(feature = "publish"))]
        "s3" => Err(bad("the `publish` feature is off; players use the bucket's web address")),
        _ => Err(bad("this is not a folder's path, or an http://, https:// or s3:// address")),
    };
    host.map_err(|error| error.in_file(http::without_secrets(address)))
}
