//! One HTTP/1.1 request and its reply, within limits of size and time.

use std::io::{self, Read, Write};
use std::net::{Shutdown, TcpStream};
use std::time::{Duration, Instant};

use crate::reply::{HttpError, Reply};

/// With its headers. Every server on `localhost` shares its cookies, so those can be long.
const MAX_REQUEST_BYTES: usize = 64 << 10;
const MAX_HEADERS: usize = 100;
const READ_TIMEOUT: Duration = Duration::from_secs(10);
const WRITE_TIMEOUT: Duration = Duration::from_secs(30);

const SECURITY_HEADERS: &str = "\
    Content-Security-Policy: default-src 'self'; media-src blob:; base-uri 'none'; \
    form-action 'none'; frame-ancestors 'none'\r\n\
    Cross-Origin-Resource-Policy: same-origin\r\n\
    X-Content-Type-Options: nosniff\r\n";

pub(crate) struct Request {
    pub(crate) method: String,
    pub(crate) path: String,
    pub(crate) query: String,
    pub(crate) body: Vec<u8>,
    headers: Vec<(String, String)>,
}

impl Request {
    fn new(head: &httparse::Request<'_, '_>) -> Self {
        let target = head.path.unwrap_or_default();
        let (path, query) = target.split_once('?').unwrap_or((target, ""));
        let headers = head.headers.iter().map(|header| {
            (header.name.to_ascii_lowercase(), String::from_utf8_lossy(header.value).into_owned())
        });
        Self {
            method: head.method.unwrap_or_default().into(),
            path: path.into(),
            query: query.into(),
            body: Vec::new(),
            headers: headers.collect(),
        }
    }

    /// By its name in lower case. One that is given twice is ambiguous, and counts as absent.
    pub(super) fn header(&self, name: &str) -> Option<&str> {
        let mut named = self.headers.iter().filter(|(other, _)| other == name);
        named.next().filter(|_| named.next().is_none()).map(|(_, value)| value.as_str())
    }

    fn body_length(&self) -> Result<usize, HttpError> {
        if self.header("transfer-encoding").is_some() {
            return Err(HttpError::new(411, "a body needs a Content-Length"));
        }
        (self.header("content-length").map_or(Ok(0), str::parse))
            .map_err(|_| HttpError::new(400, "the Content-Length is not a number"))
    }
}

/// A socket's own time-out starts anew with each byte, and this does not.
struct DeadlineStream<'a> {
    stream: &'a TcpStream,
    deadline: Instant,
}

impl<'a> DeadlineStream<'a> {
    fn new(stream: &'a TcpStream, time: Duration) -> Self {
        Self { stream, deadline: Instant::now() + time }
    }

    fn time_left(&self) -> io::Result<Option<Duration>> {
        let left = self.deadline.saturating_duration_since(Instant::now());
        if left.is_zero() { Err(io::ErrorKind::TimedOut.into()) } else { Ok(Some(left)) }
    }
}

impl Read for DeadlineStream<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.stream.set_read_timeout(self.time_left()?)?;
        self.stream.read(buffer)
    }
}

impl Write for DeadlineStream<'_> {
    fn write(&mut self, buffer: &[u8]) -> io::Result<usize> {
        self.stream.set_write_timeout(self.time_left()?)?;
        self.stream.write(buffer)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.stream.flush()
    }
}

/// None if the client leaves or falls silent first, as browsers' spare connections do.
pub(super) fn receive(stream: &TcpStream) -> Result<Option<Request>, HttpError> {
    let too_long = || HttpError::new(413, "a request has at most 64 KiB");
    let (mut client, mut received) = (DeadlineStream::new(stream, READ_TIMEOUT), Vec::new());
    let mut piece = [0; 8 << 10];
    loop {
        let Ok(length @ 1..) = client.read(&mut piece) else { return Ok(None) };
        received.extend_from_slice(&piece[..length]);
        let mut headers = [httparse::EMPTY_HEADER; MAX_HEADERS];
        let mut head = httparse::Request::new(&mut headers);
        let parsed = (head.parse(&received))
            .map_err(|cause| HttpError::new(400, format!("this is not HTTP: {cause}")))?;
        if let httparse::Status::Complete(start) = parsed {
            let request = Request::new(&head);
            let end = start.saturating_add(request.body_length()?);
            if end > MAX_REQUEST_BYTES {
                return Err(too_long());
            }
            if let Some(body) = received.get(start..end) {
                return Ok(Some(Request { body: body.into(), ..request }));
            }
        } else if received.len() > MAX_REQUEST_BYTES {
            return Err(too_long());
        }
    }
}

pub(super) fn send(stream: &TcpStream, reply: &Reply, with_body: bool) -> io::Result<()> {
    let Reply { status, media_type, body, is_cacheable } = reply;
    let caching = if *is_cacheable { "private, max-age=600" } else { "no-store" };
    let head = format!(
        "HTTP/1.1 {status} \r\nContent-Type: {media_type}\r\nContent-Length: {}\r\n\
         Cache-Control: {caching}\r\nConnection: close\r\n{SECURITY_HEADERS}\r\n",
        body.len()
    );
    stream.set_nodelay(true)?;
    let mut client = DeadlineStream::new(stream, WRITE_TIMEOUT);
    client.write_all(head.as_bytes())?;
    client.write_all(if with_body { body } else { &[] })
}

/// Closing a socket with bytes unread resets it, and the client might not see why.
pub(super) fn send_error_and_drain(stream: &TcpStream, error: HttpError) -> io::Result<()> {
    send(stream, &error.into(), true)?;
    stream.shutdown(Shutdown::Write)?;
    let mut rest = DeadlineStream::new(stream, Duration::from_secs(1)).take(1 << 20);
    io::copy(&mut rest, &mut io::sink()).map(drop)
}
