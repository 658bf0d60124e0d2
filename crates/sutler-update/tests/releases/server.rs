//! A static host on loopback that counts what it sends, and misbehaves as it is told.

use std::io::{self, BufRead, BufReader, Write};
use std::net::{TcpListener, TcpStream};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::time::Duration;
use std::{fs, thread};

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Act {
    Serve,
    IgnoreRanges,
    Status(u16),
    /// With the status of success, as a hotel's network does.
    WebPage,
    /// After this many bytes of the body.
    Drop(usize),
    Hangup,
    Endless,
    Drip,
    EndlessRedirect,
    EndlessTrailers,
    Silence,
    Redirect,
    /// 503, with these headers.
    Busy(&'static str),
    /// The range that was asked for, less its first byte.
    LateRange,
    /// As a cache that holds a miss or else a bad copy, until it is asked to check.
    Stale {
        is_miss: bool,
    },
}

type Script = Arc<dyn Fn(&str, usize) -> Act + Send + Sync>;

pub(crate) struct Server {
    pub(crate) url: String,
    state: Arc<Mutex<State>>,
}

struct State {
    script: Script,
    requests: usize,
    bytes: u64,
}

impl Server {
    pub(crate) fn start(root: PathBuf) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let state = Arc::new(Mutex::new(State {
            script: Arc::new(|_, _| Act::Serve),
            requests: 0,
            bytes: 0,
        }));
        let server = Self {
            url: format!("http://{}", listener.local_addr().unwrap()),
            state: state.clone(),
        };
        thread::spawn(move || {
            for stream in listener.incoming().flatten() {
                let (root, state) = (root.clone(), state.clone());
                thread::spawn(move || converse(stream, &root, &state));
            }
        });
        server
    }

    /// The script is given a request's path and its number, which starts again from 0.
    pub(crate) fn act(&self, script: impl Fn(&str, usize) -> Act + Send + Sync + 'static) {
        self.take_counts();
        self.state.lock().unwrap().script = Arc::new(script);
    }

    pub(crate) fn always(&self, act: Act) {
        self.act(move |_, _| act);
    }

    /// The requests, and the bytes of their bodies, since this was last asked.
    pub(crate) fn take_counts(&self) -> (usize, u64) {
        let mut state = self.state.lock().unwrap();
        (std::mem::take(&mut state.requests), std::mem::take(&mut state.bytes))
    }
}

fn converse(mut stream: TcpStream, root: &Path, state: &Mutex<State>) -> io::Result<()> {
    stream.set_nodelay(true)?;
    let mut lines = BufReader::new(stream.try_clone()?).lines().map_while(Result::ok);
    while let Some(first) = lines.next() {
        let path = first.split(' ').nth(1).unwrap();
        let headers: Vec<_> = lines.by_ref().take_while(|line| !line.is_empty()).collect();
        let range =
            headers.iter().find_map(|line| line.strip_prefix("range: bytes=")?.split_once('-'));
        let (script, number) = {
            let mut state = state.lock().unwrap();
            state.requests += 1;
            (state.script.clone(), state.requests - 1)
        };
        let act = script(path, number);
        let file = fs::read(root.join(path.trim_start_matches("/moved").trim_start_matches('/')));
        let is_fresh = headers.iter().any(|line| line == "cache-control: no-cache");
        let file = match act {
            Act::Stale { is_miss: true } if !is_fresh => Err(io::ErrorKind::NotFound.into()),
            Act::Stale { .. } if !is_fresh => file.map(|file| vec![0; file.len()]),
            _ => file,
        };
        let (status, extra, body) = match (act, file, range) {
            (Act::Hangup, ..) => return Ok(()),
            (Act::Silence, ..) => continue,
            (Act::Endless | Act::Drip, ..) => {
                stream.write_all(b"HTTP/1.1 200 OK\r\n\r\nsutler-release-1 ")?;
                loop {
                    stream.write_all(&[b'0'; 4096][..if act == Act::Drip { 1 } else { 4096 }])?;
                    thread::sleep(Duration::from_millis(if act == Act::Drip { 10 } else { 0 }));
                }
            }
            (Act::EndlessRedirect | Act::EndlessTrailers, ..) => {
                let (status, end) =
                    if act == Act::EndlessRedirect { (302, "") } else { (200, "0\r\n") };
                write!(
                    stream,
                    "HTTP/1.1 {status} X\r\nLocation: /\r\nTransfer-Encoding: chunked\r\n\r\n{end}"
                )?;
                loop {
                    stream.write_all(if status == 302 { b"1\r\na\r\n" } else { b"A: b\r\n" })?;
                    thread::sleep(Duration::from_millis(1));
                }
            }
            (Act::Redirect, ..) => (302, format!("Location: /moved{path}\r\n"), Vec::new()),
            (Act::Status(status), ..) => (status, String::new(), b"<h1>Sorry</h1>".to_vec()),
            (Act::Busy(headers), ..) => (503, headers.into(), Vec::new()),
            (Act::WebPage, ..) => {
                (200, "Content-Type: text/html\r\n".into(), b"<html>Log in</html>".repeat(500))
            }
            (_, Err(_), _) => (404, String::new(), Vec::new()),
            (Act::IgnoreRanges, Ok(file), _) | (_, Ok(file), None) => (200, String::new(), file),
            (_, Ok(file), Some((first, last))) => {
                let first = first.parse::<usize>().unwrap() + usize::from(act == Act::LateRange);
                let end = file.len().min(last.parse::<usize>().unwrap() + 1);
                let extra = format!("Content-Range: bytes {first}-{}/{}\r\n", end - 1, file.len());
                (206, extra, file[first..end].to_vec())
            }
        };
        let sent = if let Act::Drop(len) = act { len.min(body.len()) } else { body.len() };
        state.lock().unwrap().bytes += sent as u64;
        let head = format!("HTTP/1.1 {status} X\r\n{extra}Content-Length: {}\r\n\r\n", body.len());
        stream.write_all(&[head.as_bytes(), &body[..sent]].concat())?;
        if sent < body.len() {
            break;
        }
    }
    Ok(())
}
