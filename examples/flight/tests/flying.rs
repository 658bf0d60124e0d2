//! Flies through a small world with no window, from each sort of source.

use std::io::{BufRead, BufReader, Cursor, Write};
use std::net::{TcpListener, TcpStream};
use std::path::{Path, PathBuf};
use std::process::Command;

use sutler_update::{Publisher, SigningKey};

/// Returns what it prints.
fn run(folder: &Path, arguments: &str) -> String {
    let mut flight = Command::new(env!("CARGO_BIN_EXE_flight"));
    flight.args(arguments.split(' ')).current_dir(folder).env("NO_PROXY", "127.0.0.1");
    let output = flight.output().unwrap();
    let errors = String::from_utf8_lossy(&output.stderr);
    assert!(output.status.success() && !errors.contains("cannot"), "{errors}");
    String::from_utf8(output.stdout).unwrap()
}

/// The lower half of the last frame, and the peak of video memory that was used and wanted.
fn fly(folder: &Path, source: &str, budget: f64) -> (Vec<u8>, [f64; 2]) {
    let printed = run(folder, &format!("{source} --budget {budget} --frames 3 --picture last.png"));
    let peak = printed.lines().find(|line| line.starts_with("Peak")).unwrap();
    let numbers = Vec::from_iter(peak.split(' ').filter_map(|word| word.parse().ok()));
    let file = std::fs::read(folder.join("last.png")).unwrap();
    let mut reader = png::Decoder::new(Cursor::new(file)).read_info().unwrap();
    let mut pixels = vec![0; reader.output_buffer_size().unwrap()];
    reader.next_frame(&mut pixels).unwrap();
    (pixels.split_off(pixels.len() / 2), [numbers[0], numbers[2]])
}

fn mean_difference(first: &[u8], second: &[u8]) -> f64 {
    let sum: u64 = first.iter().zip(second).map(|(a, b)| u64::from(a.abs_diff(*b))).sum();
    sum as f64 / first.len() as f64
}

/// Serves a folder on loopback until the test ends, and returns its address.
fn serve(site: PathBuf) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = format!("http://{}", listener.local_addr().unwrap());
    std::thread::spawn(move || {
        for stream in listener.incoming().flatten() {
            // A client can hang up once it has the part that it wants.
            _ = answer(&stream, &site);
        }
    });
    address
}

fn answer(mut stream: &TcpStream, site: &Path) -> std::io::Result<()> {
    let lines = BufReader::new(stream).lines().map_while(Result::ok);
    let request: String = lines.take_while(|line| !line.is_empty()).collect();
    let path = request.split([' ', '?']).nth(1).unwrap_or_default();
    let (status, body) = match std::fs::read(site.join(path.trim_start_matches('/'))) {
        Ok(body) => ("200 OK", body),
        Err(_) => ("404 Not Found", Vec::new()),
    };
    let length = body.len();
    write!(stream, "HTTP/1.1 {status}\r\nContent-Length: {length}\r\nConnection: close\r\n\r\n")?;
    stream.write_all(&body)
}

#[test]
fn a_folder_a_pack_and_a_url_show_one_world_and_a_small_budget_is_kept() {
    let temporary = tempfile::tempdir().unwrap();
    let folder = temporary.path();
    run(folder, "generate world --tiles 2 --pixels 256 --pack world.pak");
    let (key, site) = (SigningKey::generate().unwrap(), folder.join("site"));
    key.write(folder.join("studio.key"), folder.join("studio.pub")).unwrap();
    let publisher = Publisher::new(site.to_str().unwrap()).unwrap();
    publisher.publish(&[folder.join("world.pak")], &key).unwrap();

    let (sharp, [needed, _]) = fly(folder, "world", 100.0);
    let (cooked, [compressed, _]) = fly(folder, "world.pak", 100.0);
    assert!(mean_difference(&sharp, &cooked) < 3.0 && compressed < needed);
    let (streamed, _) = fly(folder, &format!("{} --trust studio.pub", serve(site)), 100.0);
    assert!(streamed == cooked);

    let budget = needed / 2.0;
    let (blurred, [peak, wanted]) = fly(folder, "world", budget);
    assert!(peak <= budget + 0.005 && wanted > peak, "{peak} of {budget}, and {wanted} wanted");
    assert!(blurred != sharp && mean_difference(&sharp, &blurred) < 20.0);
}
