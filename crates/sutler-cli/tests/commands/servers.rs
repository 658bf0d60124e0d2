//! The command against real nginx and SeaweedFS, which these tests start on loopback. They need
//! `nginx`, `weed`, `openssl` and `curl`, so they run only with `--ignored`, as `.ci/run` has them.

use std::fs;
use std::net::{TcpListener, TcpStream};
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use serde_json::{Value, json};
use tempfile::TempDir;

use crate::updates::{big, pack, studio};
use crate::{command, done};

struct Server(Child);

impl Drop for Server {
    fn drop(&mut self) {
        _ = self.0.kill();
        _ = self.0.wait();
    }
}

fn free_ports<const N: usize>() -> [u16; N] {
    [(); N]
        .map(|()| TcpListener::bind("127.0.0.1:0").unwrap())
        .map(|socket| socket.local_addr().unwrap().port())
}

fn program(game: &TempDir, line: &str) -> Command {
    let mut words = line.split_whitespace();
    let mut command = Command::new(words.next().unwrap());
    command.current_dir(game).args(words).stdout(Stdio::null()).stderr(Stdio::null());
    command
}

fn wait_until(what: &str, mut is_ready: impl FnMut() -> bool) {
    let pause = || std::thread::sleep(Duration::from_millis(100));
    assert!((0..900).any(|_| is_ready() || (pause(), false).1), "{what}");
}

/// Runs the command with these variables, and gives its summary or its message.
pub(crate) fn with(
    game: &TempDir,
    variables: &[(&str, &str)],
    line: &str,
) -> Result<(Value, String), String> {
    let mut command = command(game, &line.split(' ').chain(["--json"]).collect::<Vec<_>>());
    let output =
        command.env_remove("AWS_SESSION_TOKEN").envs(variables.iter().copied()).output().unwrap();
    let (out, err) =
        (String::from_utf8(output.stdout).unwrap(), String::from_utf8(output.stderr).unwrap());
    if output.status.success() {
        Ok((serde_json::from_str(out.lines().last().unwrap()).unwrap(), err))
    } else {
        Err(err)
    }
}

#[test]
#[ignore = "needs nginx and openssl"]
fn nginx_serves_updates_and_streams_with_ranges_without_them_and_over_tls() {
    let (game, [plain, rangeless, tls, closing]) = (studio(), free_ports());
    let request = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2 -subj /CN=test -keyout tls.key \
        -out tls.pem -addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=CA:FALSE";
    assert!(program(&game, request).status().unwrap().success());
    let temporary = ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"]
        .map(|sort| format!("{sort}_temp_path tmp;"))
        .concat();
    let configuration = format!(
        "daemon off; master_process off; pid nginx.pid; events {{}}
        http {{ {temporary} log_format sent $bytes_sent; log_format resumed $ssl_session_reused; access_log access.log sent; root site; gzip on; gzip_types *;
            server {{ listen 127.0.0.1:{plain}; rewrite ^/moved(.*) https://127.0.0.1:{tls}$1 redirect; }}
            server {{ listen 127.0.0.1:{rangeless}; max_ranges 0; }}
            server {{ listen 127.0.0.1:{tls} ssl; ssl_certificate tls.pem; ssl_certificate_key tls.key; ssl_protocols TLSv1.2; }}
            server {{ listen 127.0.0.1:{closing} ssl; ssl_certificate tls.pem; ssl_certificate_key tls.key; ssl_protocols TLSv1.2;
                keepalive_timeout 0; access_log resumed.log resumed; }} }}"
    );
    fs::write(game.path().join("nginx.conf"), configuration).unwrap();
    let nginx = Server(
        program(&game, "nginx -e error.log -c nginx.conf -p").arg(game.path()).spawn().unwrap(),
    );
    wait_until("nginx starts", || TcpStream::connect(("127.0.0.1", tls)).is_ok());
    let trusting = [("SSL_CERT_FILE", "tls.pem")];
    let update = |url: &str, least_requests: usize| {
        let log = game.path().join("access.log");
        fs::write(&log, "").unwrap();
        with(&game, &trusting, &format!("update install --from {url} --trust studio.pub")).unwrap();
        let sent = || {
            fs::read_to_string(&log)
                .unwrap()
                .lines()
                .map(|line| line.parse().unwrap())
                .collect::<Vec<u64>>()
        };
        wait_until("nginx logs", || sent().len() >= least_requests);
        (sent().len(), sent().iter().sum::<u64>())
    };

    let urls = [
        format!("http://127.0.0.1:{plain}"),
        format!("http://127.0.0.1:{rangeless}/"),
        format!("http://127.0.0.1:{plain}/moved"),
    ];
    for (url, seed) in urls.iter().zip(0..) {
        _ = fs::remove_dir_all(game.path().join("install"));
        let mut bytes = pack(&game, seed);
        done(&game, "publish game.pak --to site --sign studio.key");
        let (requests, sent) = update(url, 6);
        assert!(
            requests <= 20 && sent < 6_400_000 && big(&game) == bytes,
            "{url}: {requests} {sent}"
        );
        bytes.splice(3_000_000..3_000_000, [7; 800]);
        fs::write(game.path().join("data/big"), &bytes).unwrap();
        done(&game, "pack data -o game.pak");
        done(&game, "publish game.pak --to site --sign studio.key");
        let (_, sent) = update(url, 4);
        assert!(sent < 6000 && big(&game) == bytes, "{url}: {sent}");
    }
    let unknown = with(
        &game,
        &[],
        &format!("update install --from https://127.0.0.1:{tls} --trust studio.pub"),
    );
    assert!(unknown.unwrap_err().contains("certificate"));

    let line = format!("update other --from https://127.0.0.1:{closing} --trust studio.pub");
    with(&game, &trusting, &line).unwrap();
    wait_until("a TLS session is resumed", || {
        fs::read_to_string(game.path().join("resumed.log")).unwrap().contains('r')
    });

    let load = format!("load https://127.0.0.1:{tls} --trust studio.pub --stream-cache stream");
    assert_eq!(with(&game, &trusting, &load).unwrap().0["loaded"], 2);
    drop(nginx);
    let (summary, warning) = with(&game, &trusting, &load).unwrap();
    assert!(summary["loaded"] == 2 && warning.contains("from the cache"));
}

/// With a bucket named `games`, and its address.
fn seaweed(game: &TempDir) -> (Server, String) {
    let identity = json!({ "name": "t", "credentials": [{ "accessKey": "key", "secretKey": "secret" }], "actions": ["Admin", "Read", "Write", "List"] });
    fs::write(game.path().join("s3.json"), json!({ "identities": [identity] }).to_string())
        .unwrap();
    fs::create_dir(game.path().join("weed")).unwrap();
    let ports: [u16; 8] = free_ports();
    let listen = |(part, ports): (&&str, &[u16])| {
        format!("-{part}.port={} -{part}.port.grpc={} ", ports[0], ports[1])
    };
    let listening: String =
        ["s3", "master", "volume", "filer"].iter().zip(ports.chunks(2)).map(listen).collect();
    let line = format!(
        "weed server -dir=weed -ip=127.0.0.1 -ip.bind=127.0.0.1 -master.telemetry=false -master.peers=none -filer -s3 \
        -s3.port.iceberg=0 -s3.config=s3.json -master.volumeSizeLimitMB=64 -volume.max=32 {listening}"
    );
    let (server, url) =
        (Server(program(game, &line).spawn().unwrap()), format!("http://127.0.0.1:{}", ports[0]));
    for key in ["games", "games/ready -d yes"] {
        let make = format!(
            "curl -sf -m 5 -X PUT --aws-sigv4 aws:amz:us-east-1:s3 -u key:secret -H x-amz-content-sha256:UNSIGNED-PAYLOAD {url}/{key}"
        );
        wait_until("SeaweedFS starts", || program(game, &make).status().unwrap().success());
    }
    (server, url)
}

pub(crate) fn keys(url: &str) -> [(&str, &str); 3] {
    [
        ("AWS_ENDPOINT_URL_S3", url),
        ("AWS_ACCESS_KEY_ID", "key"),
        ("AWS_SECRET_ACCESS_KEY", "secret"),
    ]
}

#[test]
#[ignore = "needs SeaweedFS and curl"]
fn seaweedfs_holds_releases_and_publishers_at_once_lose_none() {
    let game = studio();
    let ((_server, url), bytes) = (seaweed(&game), pack(&game, 1));
    let (keys, publish) = (keys(&url), "publish game.pak --to s3://games/ä+b --sign studio.key");
    let run = |line: &str| with(&game, &keys, line).unwrap().0;
    let wrong =
        with(&game, &[keys[0], keys[1], ("AWS_SECRET_ACCESS_KEY", "wrong")], publish).unwrap_err();
    assert!(wrong.contains("403") && !wrong.contains("X-Amz"), "{wrong}");
    assert!(
        with(&game, &[keys[0], ("AWS_ACCESS_KEY_ID", "")], publish)
            .unwrap_err()
            .contains("set AWS_ACCESS_KEY_ID")
    );

    let mut numbers = std::thread::scope(|scope| {
        [(); 5]
            .map(|()| scope.spawn(|| run(publish)["release"].as_u64().unwrap()))
            .map(|publisher| publisher.join().unwrap())
    });
    numbers.sort_unstable();
    assert_eq!(numbers, [1, 2, 3, 4, 5]);
    assert_eq!(run("releases s3://games/ä+b")["release"], 1);
    assert!(run(publish)["uploaded_bytes"].as_u64() < Some(3000));
    let update = "update install --from s3://games/ä+b --trust studio.pub";
    assert!(run(update)["release"] == 6 && big(&game) == bytes);

    // More than one page of a listing.
    let litter = format!(
        "curl -sf -X PUT -d x --aws-sigv4 aws:amz:us-east-1:s3 -u key:secret -H x-amz-content-sha256:UNSIGNED-PAYLOAD {url}/games/%C3%A4%2Bb/objects/{}[1000-2099].bin",
        "0".repeat(60)
    );
    assert!(program(&game, &litter).status().unwrap().success());
    let bytes = pack(&game, 2);
    run(&format!("{publish} --deltas 0"));
    let collected = run("collect s3://games/ä+b --keep 1 --grace 0s");
    assert!(
        collected["deleted"].as_u64() > Some(1100) && collected["bytes"].as_u64() > Some(6 << 20),
        "{collected}"
    );
    assert!(run(update)["release"] == 7 && big(&game) == bytes);
}

#[test]
#[ignore = "needs SeaweedFS and curl"]
fn a_second_machine_cooks_nothing_and_builds_on_when_the_cache_is_gone() {
    let game = studio();
    let (server, url) = seaweed(&game);
    let keys = keys(&url);
    let build = |machine: &str, flags: &str| {
        let line = format!("build images -o {machine}/game.pak --cache s3://games/cooked{flags}");
        let home = game.path().join(machine);
        let variables = [&keys[..], &[("XDG_CACHE_HOME", home.to_str().unwrap())]].concat();
        let (summary, warnings) = with(&game, &variables, &line).unwrap();
        (summary["cooked"].as_u64().unwrap(), warnings)
    };
    assert_eq!(build("one", " --shard 1/2").0 + build("two", " --shard 2/2").0, 3);
    assert_eq!(build("three", ""), (0, String::new()));
    drop(server);
    let (cooked, warning) = build("four", "");
    assert!(cooked == 3 && warning.contains("the shared cache could not be read"), "{warning}");
    assert!(
        fs::read(game.path().join("three/game.pak")).unwrap()
            == fs::read(game.path().join("four/game.pak")).unwrap()
    );
}
