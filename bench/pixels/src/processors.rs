//! What a sample costs to decode on each processor, from tiles and then from LZ4.

use std::fs;
use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Instant;

use crate::Sample;

/// The best of seven turns each, in milliseconds.
pub fn native(sample: &Sample) -> [f64; 2] {
    let (mut best, mut sums) = ([f64::INFINITY; 2], [0; 2]);
    let mut memory = vec![1; pixels_guest::MAX_LEN];
    for form in [0, 1].repeat(7) {
        let start = Instant::now();
        sums[form] = pixels_guest::decode_all(&sample.bytes, form == 1, &mut memory);
        best[form] = best[form].min(harness::milliseconds(start));
    }
    assert_eq!(sums[0], sums[1]);
    best
}

/// The same in a page.
pub fn chromium(sample: &Sample, module: &Path) -> [f64; 2] {
    let folder = tempfile::tempdir().unwrap();
    let at = |name: &str| folder.path().join(name);
    fs::write(at("page.html"), include_str!("../page.html")).unwrap();
    fs::write(at("sample"), &sample.bytes).unwrap();
    fs::copy(module, at("guest.wasm")).unwrap();
    let is_root = std::os::unix::fs::MetadataExt::uid(&at("sample").metadata().unwrap()) == 0;
    let mut browser = Command::new("chromium")
        .args(["--headless", "--disable-gpu", "--no-first-run", "--enable-logging=stderr"])
        .args(["--disable-background-networking", "--disable-component-update", "--disable-sync"])
        .args(["--allow-file-access-from-files", "--remote-debugging-port=0"])
        .args(is_root.then_some("--no-sandbox"))
        .arg(format!("--user-data-dir={}", at("profile").display()))
        .arg(at("page.html"))
        .stderr(Stdio::piped())
        .spawn()
        .expect("Chromium should be installed");
    let lines = BufReader::new(browser.stderr.take().unwrap()).lines().map_while(Result::ok);
    let line = lines.filter_map(|line| Some(line.split_once("figures: ")?.1.to_owned())).next();
    browser.kill().unwrap();
    browser.wait().unwrap();
    let line = line.expect("the page should give figures");
    let figures = Vec::from_iter(line.split(' ').map_while(|word| word.parse::<f64>().ok()));
    assert!(figures.len() == 4 && figures[2] == figures[3], "{line}");
    [figures[0], figures[1]]
}

/// In instructions, under QEMU.
pub fn aarch64(sample: &Sample, built: &Path) -> [f64; 2] {
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, &sample.bytes).unwrap();
    let [(_, start), (own_sum, tiles), (lz4_sum, lz4)] = ["nothing", "tiles", "lz4"].map(|form| {
        let output = Command::new("qemu-aarch64")
            .args(["-L", "/usr/aarch64-linux-gnu", "-cpu", "cortex-a76", "-plugin"])
            .args([&built.join("count.so"), &built.join("aarch64"), file.path(), form.as_ref()])
            .output()
            .expect("qemu-user should be installed");
        let count = String::from_utf8_lossy(&output.stderr);
        (output.stdout, count.trim().parse::<f64>().expect(&count))
    });
    assert_eq!(own_sum, lz4_sum);
    [tiles - start, lz4 - start]
}
