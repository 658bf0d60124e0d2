//! A running `sutler serve`, and a client for its routes.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use serde_json::Value;

pub struct Serve {
    process: Child,
    port: u16,
    token: String,
}

impl Serve {
    pub fn start(sutler: &Path, folder: &Path) -> Self {
        let mut command = Command::new(sutler);
        command.arg("serve").arg(folder).args(["--port", "0", "--budget", "8GiB", "--json"]);
        let mut process = command.stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
        let line = BufReader::new(process.stdout.as_mut().unwrap()).lines().next().unwrap();
        let printed: Value = serde_json::from_str(&line.unwrap()).unwrap();
        let port = printed["port"].as_u64().unwrap() as u16;
        let mut serve = Self { process, port, token: String::new() };
        serve.token = serve.json("/api/status")["token"].as_str().unwrap().into();
        serve
    }

    pub fn get(&self, target: &str) -> Vec<u8> {
        self.exchange("GET", &target.replace(' ', "%20"), "")
    }

    pub fn post(&self, target: &str, body: &str) {
        self.exchange("POST", target, body);
    }

    pub fn json(&self, target: &str) -> Value {
        serde_json::from_slice(&self.get(target)).unwrap()
    }

    pub fn wait_until(&self, target: &str, is_so: impl Fn(&Value) -> bool) {
        while !is_so(&self.json(target)) {
            std::thread::sleep(Duration::from_millis(5));
        }
    }

    fn exchange(&self, method: &str, target: &str, body: &str) -> Vec<u8> {
        let (token, length) = (&self.token, body.len());
        let request = format!(
            "{method} {target} HTTP/1.1\r\nHost: localhost\r\nOrigin: http://localhost\r\n\
             Sutler-Token: {token}\r\nContent-Length: {length}\r\n\r\n{body}"
        );
        let mut stream = TcpStream::connect(("127.0.0.1", self.port)).unwrap();
        stream.write_all(request.as_bytes()).unwrap();
        let mut reply = BufReader::new(stream);
        let head: Vec<_> =
            reply.by_ref().lines().map(Result::unwrap).take_while(|it| !it.is_empty()).collect();
        let mut body = Vec::new();
        reply.read_to_end(&mut body).unwrap();
        assert!(head[0].contains(" 200"), "{target}: {}", String::from_utf8_lossy(&body));
        body
    }
}

impl Drop for Serve {
    fn drop(&mut self) {
        _ = self.process.kill();
        _ = self.process.wait();
    }
}
