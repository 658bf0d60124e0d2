//! Serves a folder on loopback, and has Chromium say what its page shows.

use std::collections::BTreeMap;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{Ipv4Addr, TcpListener, TcpStream};
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::process::{Command, Stdio};
use std::sync::mpsc::{self, Sender};
use std::time::Duration;
use std::{fs, thread};

const TIMEOUT: Duration = Duration::from_secs(60);
const REPORT_SCRIPT: &str =
    concat!("<body><script type=module>", include_str!("report.js"), "</script>");

#[derive(Clone, PartialEq)]
pub(crate) struct Image {
    pub(crate) width: u32,
    pub(crate) rgba: Vec<u8>,
}

pub(crate) struct Page {
    /// By title.
    pub(crate) canvases: BTreeMap<String, Image>,
    pub(crate) text: String,
    /// The name and the size of each pack that the server sent.
    pub(crate) packs: Vec<(String, u64)>,
}

/// What the server has seen, each with its path.
enum Event {
    Posted(String, Vec<u8>),
    SentPack(String, u64),
}

/// `query` is empty, or starts with `?`.
pub(crate) fn visit(site: &Path, query: &str) -> Page {
    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).unwrap();
    let url = format!("http://{}/{query}", listener.local_addr().unwrap());
    let ((sender, events), served) = (mpsc::channel(), site.to_owned());
    thread::spawn(move || {
        for stream in listener.incoming().flatten() {
            let (site, sender) = (served.clone(), sender.clone());
            // Chromium opens connections that it may never use.
            thread::spawn(move || respond(&stream, &site, &sender));
        }
    });

    let log = site.join("chromium.log");
    let profile = tempfile::tempdir_in(site).unwrap();
    let mut chromium = chromium(profile.path())
        .arg(url)
        .stdout(Stdio::null())
        .stderr(fs::File::create(&log).unwrap())
        .spawn()
        .expect("chromium is on PATH");
    let (mut canvases, mut packs) = (BTreeMap::new(), Vec::new());
    let text = loop {
        let (path, body) = match events.recv_timeout(TIMEOUT) {
            Ok(Event::Posted(path, body)) => (path, body),
            Ok(Event::SentPack(path, len)) => {
                packs.push((path, len));
                continue;
            }
            Err(_) => break None,
        };
        let Some(canvas) = path.strip_prefix("canvas/") else { break String::from_utf8(body).ok() };
        let (width, title) = canvas.split_once('/').unwrap();
        canvases.insert(title.into(), Image { width: width.parse().unwrap(), rgba: body });
    };
    chromium.kill().and_then(|()| chromium.wait()).unwrap();
    let Some(text) = text else { panic!("no answer:\n{}", fs::read_to_string(log).unwrap()) };
    Page { canvases, text, packs }
}

fn chromium(profile: &Path) -> Command {
    let is_root = fs::metadata(profile).unwrap().uid() == 0;
    let mut command = Command::new("chromium");
    command
        .args(["--headless", "--disable-quic", "--no-first-run", "--disable-sync"])
        .args(["--use-angle=swiftshader", "--enable-unsafe-swiftshader"])
        .args(["--disable-background-networking", "--disable-component-update"])
        .args(["--no-proxy-server", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"])
        .args(["--enable-logging=stderr", &format!("--user-data-dir={}", profile.display())])
        .args(is_root.then_some("--no-sandbox"));
    command
}

fn respond(mut stream: &TcpStream, site: &Path, events: &Sender<Event>) -> io::Result<()> {
    let mut reader = BufReader::new(stream);
    let lines = reader.by_ref().lines().map_while(Result::ok);
    let head: Vec<_> = lines.take_while(|line| !line.is_empty()).collect();
    let Some((method, rest)) = head.first().and_then(|line| line.split_once(" /")) else {
        return Ok(());
    };
    let path = rest.split([' ', '?']).next().unwrap_or_default();
    let content = match (method, path) {
        ("POST", _) => {
            let length = head.iter().find_map(|line| line.strip_prefix("Content-Length: "));
            let mut body = vec![0; length.map_or(0, |length| length.parse().unwrap())];
            reader.read_exact(&mut body)?;
            events.send(Event::Posted(path.into(), body)).ok().map(|()| Vec::new())
        }
        (_, "") => Some(REPORT_SCRIPT.into()),
        _ if path.starts_with('/') || path.contains("..") => None,
        _ => fs::read(site.join(path)).ok(),
    };
    if let Some(pack) = content.as_ref().filter(|_| path.ends_with(".pak")) {
        _ = events.send(Event::SentPack(path.into(), pack.len() as u64));
    }
    let status = if content.is_some() { "200 OK" } else { "404 Not Found" };
    let kind = match path.rsplit('.').next() {
        Some("js") => "text/javascript",
        Some("wasm") => "application/wasm",
        Some("pak") => "application/octet-stream",
        _ => "text/html",
    };
    write!(stream, "HTTP/1.1 {status}\r\nContent-Type: {kind}\r\nConnection: close\r\n\r\n")?;
    stream.write_all(&content.unwrap_or_default())
}
