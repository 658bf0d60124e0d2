//! Where releases are kept: a folder, a web server or an S3 bucket. Each call here is one try.

mod folder;
mod http;
mod http_client;
mod proxy;
#[cfg(feature = "publish")]
mod s3;
pub(crate) mod watchdog;
#[cfg(feature = "publish")]
pub(crate) mod writing;

use std::fmt;
use std::io::Read;
use std::ops::Range;
use std::time::Duration;

use crate::{Error, ErrorKind, Result};

/// A key is a path of plain ASCII names.
pub(crate) trait Host: Send + Sync {
    /// What messages call a key. It holds no secret.
    fn name_of(&self, key: &str) -> String;

    /// None if there is no such key. The reply may start before the range, and run past it.
    ///
    /// The fault is `NotFound` for a 403 that may mean the same: a bucket answers that about a
    /// missing key to whoever may not list it.
    fn get(&self, key: &str, options: GetOptions) -> Try<Option<Reply>>;

    /// None if it can only be read.
    #[cfg(feature = "publish")]
    fn writable(&self) -> Option<&dyn writing::WritableHost> {
        None
    }

    /// Whether a second try could give other bytes.
    fn is_remote(&self) -> bool {
        true
    }
}

impl fmt::Debug for dyn Host {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.name_of(""))
    }
}

#[derive(Clone)]
pub(crate) struct GetOptions {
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
    /// Which version of the key this is, with no bytes yet.
    pub(crate) version: Version,
}

/// A whole reply, with what a conditional write needs to replace it.
#[derive(Default)]
#[cfg_attr(not(feature = "publish"), expect(dead_code, reason = "only a publisher writes"))]
pub(crate) struct Version {
    pub(crate) bytes: Vec<u8>,
    pub(crate) tag: Option<String>,
    /// Google's number for this version of the key.
    pub(crate) generation: Option<String>,
}

pub(crate) type Try<T> = Result<T, Fault>;

pub(crate) struct Fault {
    pub(crate) error: Error,
    /// If it may pass: the least time to wait.
    pub(crate) retry_after: Option<Duration>,
    /// Whether the host gave no answer at all.
    pub(crate) is_silence: bool,
    /// Whether a CDN may keep this answer and repeat it.
    pub(crate) may_be_cached: bool,
}

impl Fault {
    /// One that may pass, so that the request is made again.
    pub(crate) fn transient(kind: ErrorKind, cause: impl fmt::Display) -> Self {
        Self { retry_after: Some(Duration::ZERO), ..Error::new(kind, cause).into() }
    }

    /// A transient fault of the network or the host.
    pub(crate) fn network(cause: impl fmt::Display) -> Self {
        Self::transient(ErrorKind::Network, cause)
    }
}

impl From<Error> for Fault {
    fn from(error: Error) -> Self {
        Self { error, retry_after: None, is_silence: false, may_be_cached: false }
    }
}

impl From<std::io::Error> for Fault {
    fn from(error: std::io::Error) -> Self {
        Error::from(error).into()
    }
}

/// Whether what a user has typed is meant as an address, however mistyped, and not as a path.
pub fn is_an_address(text: &str) -> bool {
    let scheme = text.trim().split_once(':').map(|(scheme, _)| scheme.to_ascii_lowercase());
    text.contains("://")
        || scheme.is_some_and(|scheme| ["file", "http", "https", "s3"].contains(&&*scheme))
}

/// The folder that an address names, if it names one.
pub fn folder_at(address: &str) -> Option<std::path::PathBuf> {
    open(address).ok().filter(|host| !host.is_remote()).map(|host| host.name_of("").into())
}

pub(crate) fn open(address: &str) -> Result<Box<dyn Host>> {
    let address = address.trim();
    let (scheme, rest) = address.split_once("://").unwrap_or(("", address));
    let bad = |cause: &str| Error::invalid(cause);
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
