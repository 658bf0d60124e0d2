//! What is compared with what, and the target for each.

use std::fs;
use std::path::Path;
use std::process::Stdio;
use std::time::Duration;

use harness::nginx::Nginx;
use harness::race::Results;
use harness::report::{Targets, print_figures};
use harness::{Figures, figures};

use crate::edits;
use crate::studio::Studio;

const COLUMNS: [&str; 5] = ["kB served", "requests", "kB written", "ms", "ms to publish"];

/// A studio whose folder `site` is served.
pub struct Bench {
    studio: Studio,
    nginx: Nginx,
    rounds: usize,
}

impl std::ops::Deref for Bench {
    type Target = Studio;

    fn deref(&self) -> &Studio {
        &self.studio
    }
}

impl Bench {
    /// With SuperTux before and after its edits, in `old` and `new`, and each cooked and plain.
    pub fn new(game: &Path, data: &Path, sutler: &Path, rounds: usize) -> Self {
        let studio = Studio::new(data.join("update"), sutler);
        let bench = Self { nginx: Nginx::start(&studio.folder), studio, rounds };
        for version in ["old", "new"] {
            edits::copy(game, &bench.folder.join(version));
        }
        edits::edit_for_a_week(&bench.folder.join("new"));
        for version in ["old", "new"] {
            bench.sutler(&format!("build {version} -o site/cooked-{version}.pak --cache cache"));
            bench.sutler(&format!("pack {version} -o site/plain-{version}.pak"));
        }
        bench
    }

    /// The bytes that it writes are the kernel's count of all its calls to `write`.
    fn update(&self, site: &str, has_ranges: bool) -> Figures {
        self.nginx.take_counts();
        let line = format!(
            "update install --from {} --trust studio.pub",
            self.nginx.url(site, has_ranges)
        );
        let written = || {
            let counts = fs::read_to_string("/proc/self/io").unwrap();
            counts
                .lines()
                .find_map(|line| line.strip_prefix("wchar: ")?.parse::<f64>().ok())
                .unwrap()
        };
        let (before, (_, time)) = (written(), self.sutler(&line));
        let (written, (served, requests)) = (written() - before, self.nginx.take_counts());
        figures([
            ("kB served", served / 1e3),
            ("requests", requests),
            ("kB written", written / 1e3),
            ("ms", time),
        ])
    }

    /// Installs one pack and updates to the other, which it then must equal.
    fn patch(&self, old: &str, new: &str, flags: &str, has_ranges: bool) -> Figures {
        ["install", "site/game"].iter().for_each(|name| self.remove(name));
        self.sutler(&format!("publish {old} --to site/game --sign studio.key"));
        self.update("game", has_ranges);
        let (_, publishing) =
            self.sutler(&format!("publish {new} --to site/game --sign studio.key{flags}"));
        let mut figures = self.update("game", has_ranges);
        self.sutler("verify install --trust studio.pub");
        let (difference, _) = self.sutler(&format!("pack install --base {new} -o difference.pak"));
        assert_eq!([&difference["files"], &difference["deletions"]], [0, 0]);
        figures.insert("ms to publish".into(), publishing);
        figures
    }

    fn patches(&self, name: &str, old: &str, new: &str) -> Vec<(String, Vec<Figures>)> {
        let ways = [
            ("", "", true),
            (", without ranges", "", false),
            (", by chunks alone", " --deltas 0", true),
        ];
        ways.map(|(way, flags, has_ranges)| {
            (format!("{name}{way}"), vec![self.patch(old, new, flags, has_ranges)])
        })
        .into()
    }

    /// Each at its smallest.
    fn peers(&self, of: &str, old: &str, new: &str) -> [(String, Vec<Figures>); 2] {
        let xdelta = format!("-e -f -9 -B 536870912 -W 16777216 -S lzma -s {old} {new} patch");
        let zstd = format!(
            "-q -f --ultra -22 --long=30 --single-thread --patch-from={old} {new} -o patch"
        );
        [("xdelta3", xdelta), ("zstd", zstd)].map(|(program, line)| {
            let (_, time) = self.run(program, &line);
            (
                format!("{of}: {program}"),
                vec![figures([("kB served", self.size("patch") / 1e3), ("ms to publish", time)])],
            )
        })
    }
}

pub fn patches(bench: &Bench, targets: &mut Targets) {
    let mut rows = Vec::new();
    for sort in ["cooked", "plain"] {
        rows.extend(bench.patches(
            &format!("Sutler, {sort}"),
            &format!("site/{sort}-old.pak"),
            &format!("site/{sort}-new.pak"),
        ));
    }
    for version in ["old", "new"] {
        bench.run(
            "tar",
            &format!(
                "-c --sort=name --mtime=@0 --owner=0 --group=0 -f {version}.tar -C {version} ."
            ),
        );
    }
    rows.extend(bench.peers("Source files", "old.tar", "new.tar"));
    rows.extend(bench.peers("Cooked packs", "site/cooked-old.pak", "site/cooked-new.pak"));
    let results = Results(rows);
    print_figures("SuperTux after its edits", &results, &COLUMNS);

    let (peer, served) =
        (results.best("Source files", "kB served"), |name| results.median(name, "kB served"));
    targets.at_least(
        "Cooked SuperTux: times smaller than the better peer",
        peer / served("Sutler, cooked"),
        5.0,
    );
    targets.at_most("Plain SuperTux: times the better peer", served("Sutler, plain") / peer, 1.2);
    for sort in ["cooked", "plain"] {
        let changed =
            bench.changed_bytes(&format!("site/{sort}-old.pak"), &format!("site/{sort}-new.pak"));
        let written = 1e3 * results.median(&format!("Sutler, {sort}"), "kB written");
        targets.at_most(
            &format!("SuperTux, {sort}: written, times the changed files"),
            written / changed,
            2.0,
        );
    }
}

pub fn insertion(bench: &Bench, targets: &mut Targets) {
    edits::write_large_game(&bench.folder.join("large"));
    bench.sutler("pack large -o large-old.pak");
    edits::insert_in_the_middle(&bench.folder.join("large"));
    bench.sutler("pack large -o large-new.pak");
    let results = Results(bench.patches("Sutler", "large-old.pak", "large-new.pak"));
    print_figures("800 bytes in a 20 MB file", &results, &COLUMNS);
    targets.at_most("The insertion: kB served", results.median("Sutler", "kB served"), 50.0);
    let written = 1e3 * results.median("Sutler", "kB written");
    targets.at_most(
        "The insertion: written, times the file",
        written / bench.size("large/world.bin"),
        2.0,
    );
}

pub fn install(bench: &Bench, targets: &mut Targets) {
    bench.run("tc", "qdisc add dev lo root tbf rate 400mbit burst 512k latency 100ms");
    for sort in ["cooked", "plain"] {
        let (_, publishing) = bench
            .sutler(&format!("publish site/{sort}-old.pak --to site/{sort} --sign studio.key"));
        let (mut ours, mut theirs) = (Vec::new(), Vec::new());
        for _ in 0..bench.rounds {
            ["install", "fetched.pak"].iter().for_each(|name| bench.remove(name));
            // Or one would wait for the other's writes.
            bench.run("sync", "-f .");
            ours.push(bench.update(sort, true));
            ours.last_mut().unwrap().insert("ms to publish".into(), publishing);
            let url = bench.nginx.url(&format!("{sort}-old.pak"), true);
            let (_, time) = bench.run("curl", &format!("-sSf -o fetched.pak {url}"));
            theirs.push(figures([("kB served", bench.nginx.take_counts().0 / 1e3), ("ms", time)]));
        }
        let results = Results(vec![("Sutler".into(), ours), ("curl".into(), theirs)]);
        print_figures(&format!("A first install at 50 MB/s, {sort}"), &results, &COLUMNS);
        let ratio = results.median("Sutler", "ms") / results.median("curl", "ms");
        targets.at_most(&format!("A first install, {sort}: times curl"), ratio, 1.3);
    }
    bench.run("tc", "qdisc del dev lo root");
}

pub fn cache(bench: &Bench, targets: &mut Targets) {
    fs::create_dir_all(bench.folder.join("weed")).unwrap();
    let line = "server -dir=weed -ip=127.0.0.1 -ip.bind=127.0.0.1 -master.telemetry=false -master.peers=none \
        -volume.port=8090 -filer -s3 -s3.port.iceberg=0 -master.volumeSizeLimitMB=256 -volume.max=32";
    let mut weed = bench
        .command("weed", line)
        .stdout(Stdio::null())
        .stderr(Stdio::null())
        .spawn()
        .expect("SeaweedFS is installed");
    let is_ready = |_| {
        std::thread::sleep(Duration::from_millis(500));
        let line = "-sf -X PUT --aws-sigv4 aws:amz:us-east-1:s3 -u bench:secret http://127.0.0.1:8333/team";
        bench.command("curl", line).output().unwrap().status.success()
    };
    let is_up = (0..120).any(is_ready);
    let build = |(machine, source): (&str, &str)| {
        let (report, time) =
            bench.sutler(&format!("build {source} -o {machine}/game.pak --cache s3://team/cooked"));
        let count = |name: &str| report[name].as_f64().unwrap();
        (
            format!("The {machine} machine"),
            vec![figures([("cooked", count("cooked")), ("reused", count("reused")), ("ms", time)])],
        )
    };
    edits::copy(&bench.folder.join("old"), &bench.folder.join("checkout"));
    let rows = is_up.then(|| [("first", "old"), ("second", "checkout")].map(build));
    _ = weed.kill();
    _ = weed.wait();
    let results = Results(rows.expect("SeaweedFS starts").into());
    print_figures("Builds of SuperTux with a shared cache", &results, &["cooked", "reused", "ms"]);
    bench.run("cmp", "first/game.pak second/game.pak");
    targets.at_most(
        "A second machine: files cooked",
        results.median("The second machine", "cooked"),
        0.0,
    );
}
