use std::io::Write;
use std::net::TcpStream;

use serde_json::json;
use sutler::{Bytes, Text};
use sutler_inspector::Inspector;

use crate::rig::{Rig, column, exchange};

#[test]
fn only_its_own_names_are_answered() {
    let rig = Rig::new(&[]);
    assert!(rig.inspector.address().ip().is_loopback());
    let status = |target: &str, headers: &str| rig.send(target, headers, "").status;
    for target in ["GET /", "GET /main.js", "GET /api/status", "GET /metrics"] {
        for host in ["127.0.0.1:7885", "LOCALHOST", "[::1]:80"] {
            assert_eq!(status(target, &format!("Host: {host}\r\n")), 200);
        }
        for host in ["example.com", "localhost.example.com", "127.0.0.1:80@example.com", ""] {
            assert_eq!(status(target, &format!("Host: {host}\r\n")), 403, "{host}");
        }
        assert_eq!(status(target, ""), 403);
        assert_eq!(status(target, "Host: localhost\r\nHost: example.com\r\n"), 403);
        let from_a_link = status(target, "Host: localhost\r\nSec-Fetch-Site: cross-site\r\n");
        assert_eq!(from_a_link, if target == "GET /" { 200 } else { 403 });
    }
}

#[test]
fn an_action_needs_the_origin_and_the_token() {
    let rig = Rig::new(&[]);
    let attempt = |origin: &str, token: &str| {
        let headers = format!("Host: localhost:1\r\nOrigin: {origin}\r\nSutler-Token: {token}\r\n");
        rig.send("POST /api/budget", &headers, r#"{"budget": 5}"#).status
    };
    let token = rig.token();
    for origin in ["", "null", "http://localhost:2", "http://example.com"] {
        assert_eq!(attempt(origin, &token), 403, "{origin}");
    }
    for wrong in ["", &token[1..], &Rig::new(&[]).token()] {
        assert_eq!(attempt("http://localhost:1", wrong), 403);
    }
    assert_eq!(rig.fetch("/api/budget?budget=5").status, 405);
    assert_eq!(rig.assets.stats().budget, None);
    assert_eq!(attempt("http://localhost:1", &token), 200);
    assert_eq!(rig.assets.stats().budget, Some(5));
}

#[test]
fn nothing_outside_the_tree_is_read() {
    let rig = Rig::new(&[("inside.txt", b"plain sight"), ("../outside.txt", b"a secret")]);
    assert!(rig.fetch("/api/contents?descriptor=inside.txt").text().contains("plain sight"));
    let outside = rig.folder.path().join("outside.txt").display().to_string();
    for name in ["../outside.txt", "..%5Coutside.txt", "a/%2E%2E/../outside.txt", &outside] {
        for route in ["contents?descriptor", "asset?descriptor", "settings?file"] {
            let reply = rig.fetch(&format!("/api/{route}={name}"));
            assert!(reply.json()["error"] != json!(null) && !reply.text().contains("secret"));
        }
        assert_eq!(rig.fetch(&format!("/{name}")).status, 404);
    }
}

#[test]
fn bad_requests_are_refused_with_their_cause() {
    let rig = Rig::new(&[]);
    assert_eq!(exchange(&rig.inspector, b"\x16\x03\x01 hello").status, 400);
    assert_eq!(rig.send("GET /", "Host: localhost\r\n", &" ".repeat(70_000)).status, 413);
    for (reply, status, cause) in [
        (rig.fetch("/api/assets?sort=colour"), 400, "colour"),
        (rig.fetch("/api/asset?descriptor=a&kind=smell"), 404, "smell"),
        (rig.fetch("/api/difference?from=4"), 404, "snapshot 4"),
        (rig.post("budget", json!({ "budget": "lots" })), 422, "64MiB"),
        (rig.post("budget", json!({})), 400, "budget"),
        (rig.post("strategy", json!({ "strategy": "random" })), 400, "random"),
    ] {
        assert!(reply.status == status && reply.text().contains(cause), "{}", reply.text());
    }
}

#[test]
fn scrambled_arguments_never_panic() {
    let rig = Rig::new(&[("a.png", &crate::rig::image(4, [9; 4]))]);
    let mut random = fastrand::Rng::with_seed(5);
    let routes = ["assets", "asset", "contents", "picture", "sound", "treemap", "timeline"];
    let names = ["search", "level", "layer", "frame", "fit", "offset", "limit", "after", "folder"];
    let values = ["0", "1", "40", "4294967295", "18446744073709551615", "%FF", "{", "*", "/", ""];
    for _ in 0..300 {
        let mut pick = |list: &[&'static str]| *random.choice(list).unwrap();
        let (route, tail) = (pick(&routes), pick(&["", "", "%23", "@x", "{", ";a"]));
        let mut target = format!("/api/{route}?descriptor=a.png{tail}");
        for _ in 0..2 {
            target += &format!("&{}={}", pick(&names), pick(&values));
        }
        assert!(rig.fetch(&target).status < 500, "{target}");
    }
}

#[test]
fn clients_that_stall_or_leave_hold_up_neither_the_game_nor_other_clients() {
    let names: Vec<_> = (0..3000).map(|number| format!("{number:0>200}.txt")).collect();
    let rig = Rig::new(&names.iter().map(|name| (&**name, &b"x"[..])).collect::<Vec<_>>());
    let asking = |request: &str| {
        let mut stream = TcpStream::connect(rig.inspector.address()).unwrap();
        stream.write_all(request.as_bytes()).map(|()| stream).unwrap()
    };
    let whole = "GET /api/assets?limit=3000 HTTP/1.1\r\nHost: localhost\r\n\r\n";
    let mut stalled = vec![asking(""), asking("GET /api/sta"), asking(whole)];
    drop(asking(whole));
    rig.assets.group("*.txt").wait().unwrap();
    assert_eq!(rig.get("status")["in_memory"], 3000);

    stalled.extend((0..64).map(|_| asking("GET")));
    assert_eq!(exchange(&rig.inspector, b"").status, 503);
    assert_eq!(rig.assets.load::<Bytes>(&*names[0]).unwrap().read()[..], *b"x");
    let Rig { inspector, assets, .. } = rig;
    drop((inspector, assets, stalled));
}

#[test]
fn a_port_in_use_is_named_and_a_dropped_inspector_frees_its_port() {
    let (rig, other) = (Rig::new(&[]), sutler::Assets::builder().build().unwrap());
    let port = rig.inspector.address().port();
    let error = Inspector::builder().port(port).start(&other).unwrap_err();
    assert!(error.to_string().contains(&format!("port {port} is in use")), "{error}");
    let error = Inspector::builder().port(0).start(&rig.assets).unwrap_err();
    assert!(error.to_string().contains("has an inspector already"), "{error}");

    drop(rig.inspector);
    let again = Inspector::builder().port(port).start(&other).unwrap();
    let status = || exchange(&again, b"GET /api/status HTTP/1.1\r\nHost: localhost\r\n\r\n").status;
    assert_eq!(status(), 200);
    drop(other);
    // The collector may have it for a moment longer.
    assert!((0..1000).any(|_| status() == 503));
}

#[test]
fn names_stay_text_in_metrics_and_traces() {
    let file = "<b>\"} 1 & '.txt";
    let mut rig = Rig::new(&[]);
    let library = sutler::vfs::Memory::new("a\"b\\c\nd");
    library.insert(file, b"text".to_vec()).unwrap();
    rig.assets.tree().mount(library);
    let spare = Inspector::builder().port(0).start(&sutler::Assets::builder().build().unwrap());
    drop(std::mem::replace(&mut rig.inspector, spare.unwrap()));
    rig.inspector = Inspector::builder().port(0).name("x\"} 2\nup 0").start(&rig.assets).unwrap();
    let _held = rig.assets.load::<Text>(file).unwrap();

    let metrics = rig.fetch("/metrics").ok().text();
    assert!(metrics.contains(r#"sutler_game_info{name="x\"} 2\nup 0"} 1"#), "{metrics}");
    assert!(metrics.contains(r#"name="a\"b\\c\nd"} 1"#), "{metrics}");
    assert!(metrics.contains(r#"sutler_assets{kind="text",status="loaded"} 1"#), "{metrics}");
    assert!(column(&rig.get("perfetto")["traceEvents"], "name").contains(&file.to_owned()));
}
