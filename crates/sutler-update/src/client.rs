//! A host as one transfer uses it: with retries, a minimum speed, a rate limit and a key.

use std::fmt::Display;
use std::io::{self, Read};
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::{Duration, Instant};

use crate::backoff::{Backoff, RetryPolicy};
use crate::control::Control;
#[cfg(feature = "publish")]
use crate::host::writing::{Condition, Listed, WritableHost};
use crate::host::{self, Fault, GetOptions, Host, Reply, Try, Version};
use crate::release::Format;
use crate::{EncryptionKey, Error, ErrorKind, Result};

/// As many as browsers keep to one host.
pub(crate) const CONNECTIONS: usize = 6;
/// In bytes a second. A reply that is slower for a whole time-out would never end.
const MIN_SPEED: f64 = 512.0;

#[derive(Clone, Debug)]
pub(crate) struct Client {
    pub(crate) host: Arc<dyn Host>,
    pub(crate) control: Arc<Control>,
    /// Of the release's pieces, if they are encrypted.
    pub(crate) key: Option<EncryptionKey>,
    /// Of the release, which says what its objects are called.
    pub(crate) format: Format,
    pub(crate) policy: RetryPolicy,
    lacks_ranges: Arc<AtomicBool>,
    is_down: Arc<AtomicBool>,
}

/// A reply that is being read.
pub(crate) struct Download {
    reply: Reply,
    /// The offset of the next byte.
    pub(crate) position: u64,
    /// The time in reads, and their bytes, since the pace was last checked.
    waited: Duration,
    got: usize,
}

impl Client {
    pub(crate) fn new(address: &str) -> Result<Self> {
        Ok(Self {
            host: host::open(address)?.into(),
            control: Arc::default(),
            key: None,
            format: Format::default(),
            policy: RetryPolicy::default(),
            lacks_ranges: Arc::default(),
            is_down: Arc::default(),
        })
    }

    /// As far as its replies have shown.
    pub(crate) fn has_ranges(&self) -> bool {
        !self.lacks_ranges.load(Relaxed)
    }

    /// Whether the last request got no answer at all.
    pub(crate) fn is_down(&self) -> bool {
        self.is_down.load(Relaxed)
    }

    pub(crate) fn with_format(&self, format: Format) -> Self {
        Self { format, ..self.clone() }
    }

    /// With the key only if a release needs it, and then the right one. `check` is the fingerprint
    /// of the key that encrypted the release.
    pub(crate) fn with_key_for(self, check: Option<[u8; 16]>) -> Result<Self> {
        let cause = match (check, &self.key) {
            (Some(_), None) => "it is encrypted, and no key to decrypt it was given",
            (Some(check), Some(key)) if key.fingerprint() != check => {
                "it is encrypted with another key"
            }
            (Some(_), Some(_)) => return Ok(self),
            (None, _) => return Ok(Self { key: None, ..self }),
        };
        Err(Error::new(ErrorKind::Encrypted, cause))
    }

    /// Tries again after a transient fault.
    pub(crate) fn retry<T>(&self, key: &str, mut attempt: impl FnMut() -> Try<T>) -> Result<T> {
        let mut backoff = Backoff::new(self.policy);
        loop {
            self.control.check()?;
            let started = Instant::now();
            let fault = match attempt() {
                Ok(done) => return Ok(done),
                Err(fault) => fault,
            };
            match backoff.after(&fault, started.elapsed()).filter(|_| self.host.is_remote()) {
                Some(pause) => self.control.sleep(pause)?,
                None => return Err(fault.error.in_file(self.host.name_of(key))),
            }
        }
    }

    /// If it `is_fresh`, caches on the way are asked not to answer from their copy.
    pub(crate) fn open(
        &self,
        key: &str,
        range: Option<Range<u64>>,
        is_fresh: bool,
    ) -> Try<Option<Download>> {
        let reply =
            self.host.get(key, GetOptions { range, is_fresh, timeout: self.policy.timeout });
        self.is_down.store(reply.as_ref().is_err_and(|fault| fault.is_silence), Relaxed);
        let Some(reply) = reply? else { return Ok(None) };
        // The latest word counts: an error page or a cache's miss may ignore one range.
        if let Some(has_ranges) = reply.has_ranges {
            self.lacks_ranges.store(!has_ranges, Relaxed);
        }
        Ok(Some(Download { position: reply.start, reply, waited: Duration::ZERO, got: 0 }))
    }

    /// One try at all of something that may have up to `max_len` bytes, and take up to `timeout`.
    pub(crate) fn whole(
        &self,
        key: &str,
        max_len: usize,
        timeout: Duration,
    ) -> Try<Option<Version>> {
        let started = Instant::now();
        let Some(mut download) = self.open(key, None, true)? else { return Ok(None) };
        let (mut bytes, mut buffer) = (Vec::new(), vec![0; 32 << 10]);
        while let len @ 1.. = download.read(&mut buffer, self)? {
            bytes.extend(&buffer[..len]);
            if bytes.len() > max_len {
                let cause = format!("the reply goes on past {max_len} bytes, which is its limit");
                return Err(Error::new(ErrorKind::TooLarge, cause).into());
            }
            if started.elapsed() > timeout {
                return Err(Error::new(ErrorKind::Network, "the reply did not end in time").into());
            }
        }
        Ok(Some(Version { bytes, ..download.reply.version }))
    }
}

#[cfg(feature = "publish")]
impl Client {
    /// An error that names one of the host's keys.
    pub(crate) fn error(&self, kind: ErrorKind, key: &str, cause: impl Display) -> Error {
        Error::new(kind, cause).in_file(self.host.name_of(key))
    }

    /// [`whole`](Self::whole), with retries.
    pub(crate) fn get(
        &self,
        key: &str,
        max_len: usize,
        timeout: Duration,
    ) -> Result<Option<Version>> {
        self.retry(key, || self.whole(key, max_len, timeout))
    }

    /// Says whether the condition held.
    pub(crate) fn put(&self, key: &str, bytes: &[u8], condition: Condition<'_>) -> Result<bool> {
        self.retry(key, || self.writable()?.put(key, bytes, condition))
    }

    pub(crate) fn list(&self, folder: &str) -> Result<Vec<Listed>> {
        self.retry(folder, || self.writable()?.list(folder))
    }

    /// For single tries.
    pub(crate) fn writable(&self) -> Result<&dyn WritableHost> {
        let cause =
            "a web address can only be read; name the folder or the s3:// address behind it";
        self.host.writable().ok_or_else(|| Error::new(ErrorKind::Refused, cause))
    }
}

impl Download {
    pub(crate) fn is_web_page(&self) -> bool {
        self.reply.is_web_page
    }

    pub(crate) fn read(&mut self, into: &mut [u8], client: &Client) -> Try<usize> {
        let broken = |cause: &dyn Display| Fault::network(format!("the reply broke off: {cause}"));
        let (started, max_len) = (Instant::now(), client.control.read_size().min(into.len()));
        host::watchdog::allow(client.policy.timeout);
        let len = loop {
            match self.reply.body.read(&mut into[..max_len]) {
                Err(cause) if cause.kind() == io::ErrorKind::Interrupted => {}
                outcome => break outcome.map_err(|cause| broken(&cause))?,
            }
        };
        (self.waited, self.got) = (self.waited + started.elapsed(), self.got + len);
        if self.waited > client.policy.timeout {
            if (self.got as f64) < MIN_SPEED * self.waited.as_secs_f64() {
                return Err(broken(&"it came too slowly"));
            }
            (self.waited, self.got) = (Duration::ZERO, 0);
        }
        self.position += len as u64;
        client.control.throttle(len)?;
        Ok(len)
    }

    pub(crate) fn skip_to(&mut self, position: u64, client: &Client) -> Try<()> {
        let mut unwanted = Vec::new();
        while let gap @ 1.. = position.saturating_sub(self.position) {
            unwanted.resize(gap.min(128 << 10) as usize, 0);
            self.fill(&mut unwanted, client)?;
        }
        Ok(())
    }

    pub(crate) fn fill(&mut self, mut into: &mut [u8], client: &Client) -> Try<()> {
        while !into.is_empty() {
            match self.read(into, client)? {
                0 => return Err(Fault::network("the reply is cut short")),
                len => into = &mut into[len..],
            }
        }
        Ok(())
    }
}
