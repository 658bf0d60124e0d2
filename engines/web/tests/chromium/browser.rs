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
}

/// A path and a body.
type Post = (String, Vec<u8>);

pub(crate) fn visit(site: &Path) -> Page {
    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).unwrap();
    let url = format!("http://{}/", listener.local_addr().unwrap());
    let ((sender, posts), served) = (mpsc::channel(), site.to_owned());
    thread::spawn(move || {
        for stream in listener.incoming().flatten() {
            let (site, sender) = (served.clone(), sender.clone());
            // Chromium opens connections that it may never use.
            thread::spawn(move || respond(&stream, &site, &sender));
        }
    });

    let log = site.join("chromium.log");
    let mut chromium = chromium(&site.join("profile"))
        .arg(url)
        .stdout(Stdio::null())
        .stderr(fs::File::create(&log).unwrap())
        .spawn()
        .expect("chromium is on PATH");
    let mut canvases = BTreeMap::new();
    let text = loop {
        let Ok((path, body)) = posts.recv_timeout(TIMEOUT) else { break None };
        let Some(canvas) = path.strip_prefix("canvas/") else { break String::from_utf8(body).ok() };
        let (width, title) = canvas.split_once('/').unwrap();
        canvases.insert(title.into(), Image { width: width.parse().unwrap(), rgba: body });
    };
    chromium.kill().and_then(|()| chromium.wait()).unwrap();
    let Some(text) = text else { panic!("no answer:\n{}", fs::read_to_string(log).unwrap()) };
    Page { canvases, text }
}

fn chromium(profile: &Path) -> Command {
    fs::create_dir(profile).unwrap();
    let is_root = fs::metadata(profile).unwrap().uid() == 0;
    let mut command = Command::new("chromium");
    command
        .args(["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"])
        .args(["--disable-background-networking", "--disable-component-update"])
        .args(["--no-proxy-server", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"])
        .args(["--enable-logging=stderr", &format!("--user-data-dir={}", profile.display())])
        .args(is_root.then_some("--no-sandbox"));
    command
}

fn respond(mut stream: &TcpStream, site: &Path, posts: &Sender<Post>) -> io::Result<()> {
    let mut reader = BufReader::new(stream);
    let lines = reader.by_ref().lines().map_while(Result::ok);
    let head: Vec<_> = lines.take_while(|line| !line.is_empty()).collect();
    let Some((method, rest)) = head.first().and_then(|line| line.split_once(" /")) else {
        return Ok(());
    };
    let path = rest.trim_end_matches(" HTTP/1.1");
    let content = match (method, path) {
        ("POST", _) => {
            let length = head.iter().find_map(|line| line.strip_prefix("Content-Length: "));
            let mut body = vec![0; length.map_or(0, |length| length.parse().unwrap())];
            reader.read_exact(&mut body)?;
            posts.send((path.into(), body)).ok().map(|()| Vec::new())
        }
        (_, "") => Some(REPORT_SCRIPT.into()),
        _ if path.starts_with('/') || path.contains("..") => None,
        _ => fs::read(site.join(path)).ok(),
    };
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
