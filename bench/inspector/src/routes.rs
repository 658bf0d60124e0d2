//! The milliseconds that each route takes through `sutler serve`, beside a floor: the library call
//! that it cannot do without, plus the time of one of the page's own files.

use std::hint::black_box;
use std::path::Path;
use std::process::Command;
use std::time::Instant;

use harness::report::Targets;
use harness::{milliseconds, percentile};
use sutler::{Assets, Bitmap, Music};

use crate::serve::Serve;

const REPEATS: usize = 5;
const THUMBNAILS: usize = 100;
/// No report should take longer than this, which is about where a click stops feeling immediate.
const REPORT_MS: f64 = 100.0;

fn once<R>(work: impl FnOnce() -> R) -> f64 {
    let started = Instant::now();
    black_box(work());
    milliseconds(started)
}

fn median(time: impl FnMut() -> f64) -> f64 {
    percentile(&mut std::iter::repeat_with(time).take(REPEATS).collect::<Vec<_>>(), 0.5)
}

fn usually<R>(mut work: impl FnMut() -> R) -> f64 {
    median(|| once(&mut work))
}

/// One folder, served and also opened by this process for the floors.
struct Project {
    serve: Serve,
    assets: Assets,
    static_file_ms: f64,
}

pub fn compare(title: &str, sutler: &Path, folder: &Path, targets: &mut Targets) {
    println!("\n### {title}\n\n| Route | ms | Floor | Times the floor |\n|---|---|---|---|");
    let serve = Serve::start(sutler, folder);
    let static_file_ms = usually(|| serve.get("/style.css"));
    let project = Project { serve, assets: Assets::open(folder).unwrap(), static_file_ms };
    project.time_listing_files();
    project.time_previews();
    let slowest = project.time_reports();
    targets.at_most(&format!("{title}: the slowest report, ms"), slowest, REPORT_MS);
}

/// The page gives a check half of the cores.
pub fn compare_checks(sutler: &Path, folder: &Path) {
    let serve = Serve::start(sutler, folder);
    let in_page = usually(|| {
        serve.post("/api/check", "{}");
        serve.wait_until("/api/problems", |problems| problems["check"]["state"] == "done");
    });
    let mut command = Command::new(sutler);
    command.arg("check").arg(folder);
    let alone = usually(|| assert!(command.output().unwrap().status.success()));
    println!(
        "| Check, beside `sutler check` | {in_page:.2} | {alone:.2} | {:.1} |",
        in_page / alone
    );
}

impl Project {
    fn print(&self, route: &str, ms: f64, library_ms: f64) {
        let floor = library_ms + self.static_file_ms;
        println!("| {route} | {ms:.2} | {floor:.2} | {:.1} |", ms / floor);
    }

    fn get_ms(&self, target: &str) -> f64 {
        usually(|| self.serve.get(target))
    }

    fn time_listing_files(&self) {
        let walk = || self.assets.tree().files().flatten().count();
        self.print("The first list", once(|| self.serve.get("/api/assets")), once(walk));
        let first = once(|| self.serve.get("/api/libraries"));
        self.print("The first report on libraries", first, once(walk));
        self.print("The list, with nothing loaded", self.get_ms("/api/assets"), 0.0);
    }

    /// The smallest first.
    fn files(&self, ending: &str) -> Vec<String> {
        let files = self.assets.tree().files().flatten();
        let files = files.filter(|file| file.path().as_str().ends_with(ending));
        let mut files = Vec::from_iter(files.map(|it| (it.size().unwrap(), it.path().to_string())));
        files.sort();
        files.into_iter().map(|(_, path)| path).collect()
    }

    fn load_ms(&self, image: &str) -> f64 {
        let ms = once(|| self.assets.load::<Bitmap>(image).unwrap());
        self.assets.clean_up();
        ms
    }

    fn time_previews(&self) {
        let images = self.files(".png");
        let Some(largest) = images.last() else { return };
        let picture_ms = |image: &str, fit| {
            once(|| self.serve.get(&format!("/api/picture?descriptor={image}&fit={fit}")))
        };
        let some = || images.iter().step_by(images.len().div_ceil(THUMBNAILS));
        let mean = |time: &dyn Fn(&str) -> f64| {
            median(|| some().map(|image| time(image)).sum::<f64>() / some().count() as f64)
        };
        let thumbnail = mean(&|image| picture_ms(image, 128));
        self.print("A thumbnail, in the mean", thumbnail, mean(&|image| self.load_ms(image)));
        let floor = median(|| self.load_ms(largest));
        for (route, fit) in [("The largest image's thumbnail", 128), ("The largest image", 4096)] {
            let ms = median(|| {
                // The inspector keeps the last asset that it showed.
                picture_ms(&images[0], fit);
                picture_ms(largest, fit)
            });
            self.print(route, ms, floor);
        }
        if let Some(music) = self.files(".ogg").last() {
            let ms = once(|| self.serve.get(&format!("/api/sound?kind=music&descriptor={music}")));
            self.print("The longest music", ms, once(|| self.decode(music)));
        }
    }

    fn decode(&self, music: &str) {
        let mut stream = self.assets.load::<Music>(music).unwrap().snapshot().stream().unwrap();
        let mut samples = vec![0; 1 << 14];
        while stream.read(&mut samples).unwrap() > 0 {}
    }

    /// With everything loaded. Returns the longest time.
    fn time_reports(&self) -> f64 {
        self.serve.post("/api/load", r#"{"search": ""}"#);
        let all = self.assets.group("**");
        _ = all.wait();
        self.serve.wait_until("/api/status", |it| it["in_memory"] != 0 && it["pending"] == 0);
        self.serve.post("/api/snapshot", "{}");
        let list = self.serve.json("/api/assets");
        let first = list["assets"][0]["descriptor"].as_str().unwrap();

        let (listing, stats) = (usually(|| self.assets.list()), usually(|| self.assets.stats()));
        let reports = [
            ("The list", "/api/assets", listing),
            ("The list, by size", "/api/assets?sort=bytes&descending=true", listing),
            ("A search for a word", "/api/assets?search=creature_77", listing),
            ("A search for a glob", "/api/assets?search=**/*7.*", listing),
            ("One asset and its dependents", &format!("/api/asset?descriptor={first}"), listing),
            ("Its contents", &format!("/api/contents?descriptor={first}"), 0.0),
            ("Its settings", &format!("/api/settings?file={first}"), 0.0),
            ("Problems", "/api/problems", listing),
            ("The treemap", "/api/treemap", listing),
            ("Changes since a snapshot", "/api/difference?from=1", listing),
            ("Status", "/api/status", stats),
            ("Memory", "/api/memory", stats),
            ("Loads", "/api/loads", stats),
            ("Metrics", "/metrics", stats),
            ("Devices, with none", "/api/devices", 0.0),
            ("The whole timeline", "/api/timeline", 0.0),
        ];
        let times = reports.map(|(route, target, floor)| {
            let ms = self.get_ms(target);
            self.print(route, ms, floor);
            ms
        });
        times.into_iter().fold(0.0, f64::max)
    }
}
