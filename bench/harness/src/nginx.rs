//! nginx on loopback, and what its log says that it has sent.

use std::fs;
use std::net::{TcpListener, TcpStream};
use std::path::{Path, PathBuf};
use std::process::{Child, Command};
use std::time::Duration;

pub struct Nginx {
    process: Child,
    log: PathBuf,
    /// One that serves ranges, and one that does not.
    ports: [u16; 2],
}

impl Nginx {
    /// Serves `site` in `folder`.
    pub fn start(folder: &Path) -> Self {
        let free = [(); 2].map(|()| TcpListener::bind("127.0.0.1:0").unwrap());
        let ports @ [with, without] = free.map(|socket| socket.local_addr().unwrap().port());
        let temporary = ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"]
            .map(|sort| format!("{sort}_temp_path tmp;"))
            .concat();
        let configuration = format!(
            "daemon off; user root; master_process off; pid nginx.pid; events {{}}
            http {{ {temporary} sendfile on; log_format sent $bytes_sent; access_log access.log sent; root site;
                server {{ listen 127.0.0.1:{with}; }}
                server {{ listen 127.0.0.1:{without}; max_ranges 0; }} }}"
        );
        fs::write(folder.join("nginx.conf"), configuration).unwrap();
        let log = folder.join("access.log");
        fs::write(&log, "").unwrap();
        let process = Command::new("nginx")
            .arg("-p")
            .arg(folder)
            .args(["-e", "error.log", "-c", "nginx.conf"])
            .spawn();
        let nginx = Self { process: process.expect("nginx is installed"), log, ports };
        let is_up = |_| {
            std::thread::sleep(Duration::from_millis(20));
            TcpStream::connect(("127.0.0.1", without)).is_ok()
        };
        assert!((0..250).any(is_up), "nginx did not start");
        nginx
    }

    pub fn url(&self, path: &str, has_ranges: bool) -> String {
        format!("http://127.0.0.1:{}/{path}", self.ports[usize::from(!has_ranges)])
    }

    /// The bytes, with headers, and the requests since this was last asked.
    pub fn take_counts(&self) -> (f64, f64) {
        // It logs a request once it has seen the connection close.
        std::thread::sleep(Duration::from_millis(200));
        let log = fs::read_to_string(&self.log).unwrap();
        fs::write(&self.log, "").unwrap();
        (log.lines().map(|line| line.parse::<f64>().unwrap()).sum(), log.lines().count() as f64)
    }
}

impl Drop for Nginx {
    fn drop(&mut self) {
        _ = self.process.kill();
        _ = self.process.wait();
    }
}
