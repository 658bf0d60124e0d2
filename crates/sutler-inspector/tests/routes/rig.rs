//! A game with an inspector, and a client that sends whatever it is told to.

use std::fs;
use std::io::{Read, Write};
use std::net::TcpStream;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use serde_json::Value;
use sutler::{Assets, Builder};
use sutler_inspector::Inspector;

pub(crate) struct Rig {
    pub(crate) assets: Assets,
    pub(crate) inspector: Inspector,
    pub(crate) folder: tempfile::TempDir,
}

pub(crate) struct Reply {
    pub(crate) status: u16,
    pub(crate) body: Vec<u8>,
}

impl Reply {
    pub(crate) fn text(&self) -> String {
        String::from_utf8_lossy(&self.body).into()
    }

    pub(crate) fn json(&self) -> Value {
        serde_json::from_slice(&self.body).unwrap_or_else(|_| panic!("{}", self.text()))
    }

    #[track_caller]
    pub(crate) fn ok(self) -> Self {
        assert_eq!(self.status, 200, "{}", self.text());
        self
    }
}

/// A square of one colour.
pub(crate) fn image(side: u32, colour: [u8; 4]) -> Vec<u8> {
    let mut file = Vec::new();
    let mut encoder = png::Encoder::new(&mut file, side, side);
    encoder.set_color(png::ColorType::Rgba);
    let pixels = colour.repeat((side * side) as usize);
    encoder.write_header().unwrap().write_image_data(&pixels).unwrap();
    file
}

/// One field of each object in a list.
pub(crate) fn column(list: &Value, field: &str) -> Vec<String> {
    let text = |value: &Value| value.as_str().map_or_else(|| value.to_string(), String::from);
    list.as_array().unwrap().iter().map(|item| text(&item[field])).collect()
}

pub(crate) fn exchange(inspector: &Inspector, request: &[u8]) -> Reply {
    let mut stream = TcpStream::connect(inspector.address()).unwrap();
    stream.write_all(request).unwrap();
    let mut reply = Vec::new();
    // A refusal that left the request unread may end in a reset.
    _ = stream.read_to_end(&mut reply);
    let start = reply.windows(4).position(|window| window == b"\r\n\r\n").unwrap() + 4;
    let status = str::from_utf8(&reply[9..12]).unwrap().parse().unwrap();
    Reply { status, body: reply.split_off(start) }
}

impl Rig {
    pub(crate) fn new(files: &[(&str, &[u8])]) -> Self {
        Self::with(files, |builder| builder)
    }

    pub(crate) fn with(files: &[(&str, &[u8])], set_up: impl FnOnce(Builder) -> Builder) -> Self {
        let folder = tempfile::tempdir().unwrap();
        fs::create_dir(folder.path().join("game")).unwrap();
        for (name, bytes) in files {
            let path = folder.path().join("game").join(name);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, bytes).unwrap();
        }
        let builder = Assets::builder().threads(1).source(folder.path().join("game"));
        let assets = set_up(builder).build().unwrap();
        let inspector = Inspector::builder().port(0).start(&assets).unwrap();
        Self { assets, inspector, folder }
    }

    pub(crate) fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join("game").join(name)
    }

    /// `headers` are whole lines.
    pub(crate) fn send(&self, start: &str, headers: &str, body: &str) -> Reply {
        let length = body.len();
        let request =
            format!("{start} HTTP/1.1\r\n{headers}Content-Length: {length}\r\n\r\n{body}");
        exchange(&self.inspector, request.as_bytes())
    }

    pub(crate) fn fetch(&self, target: &str) -> Reply {
        self.send(&format!("GET {target}"), "Host: localhost\r\n", "")
    }

    #[track_caller]
    pub(crate) fn get(&self, route: &str) -> Value {
        self.fetch(&format!("/api/{route}")).ok().json()
    }

    pub(crate) fn token(&self) -> String {
        self.get("status")["token"].as_str().unwrap().into()
    }

    pub(crate) fn post(&self, route: &str, body: Value) -> Reply {
        let token = self.token();
        let headers =
            format!("Host: localhost\r\nOrigin: http://localhost\r\nSutler-Token: {token}\r\n");
        self.send(&format!("POST /api/{route}"), &headers, &body.to_string())
    }

    /// Runs frames until it is so.
    #[track_caller]
    pub(crate) fn until(&self, mut is_so: impl FnMut() -> bool) {
        let start = Instant::now();
        while !is_so() {
            assert!(start.elapsed() < Duration::from_secs(60), "it never came to be");
            self.assets.update();
            std::thread::sleep(Duration::from_millis(2));
        }
    }
}
