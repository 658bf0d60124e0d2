//! The time that packing, publishing and updating take on this machine's disk, each beside the
//! standard tool that does the least of that work.

use std::fs;
use std::path::Path;
use std::time::Instant;

use harness::race::Results;
use harness::report::{Targets, print_figures};
use harness::{Figures, cores, figures, milliseconds};

use crate::edits;
use crate::studio::Studio;

const TINY_FILES: usize = 100_000;
const UPDATES: usize = 300;
const PUBLISH: &str = "--to site/game --sign studio.key";
const UPDATE: &str = "update install --from site/game --trust studio.pub";

#[derive(Clone, Copy, clap::ValueEnum)]
pub enum Work {
    /// `sutler pack`, beside `tar | lz4`
    Pack,
    /// `sutler publish` and `sutler update`, at first and after one edit
    Release,
    /// The files of an install after 300 updates
    Ageing,
}

pub struct Speed {
    studio: Studio,
    /// Each one's name and folder.
    sources: [(&'static str, String); 2],
    rounds: usize,
}

/// The processor time of the programs that have ended, which Linux counts in hundredths of a second.
fn children_ms() -> f64 {
    let status = fs::read_to_string("/proc/self/stat").unwrap();
    let fields = status.rsplit(") ").next().unwrap().split(' ');
    fields.skip(13).take(2).map(|ticks| 10.0 * ticks.parse::<f64>().unwrap()).sum()
}

impl Speed {
    pub fn new(data: &Path, sutler: &Path, game: &Path, rounds: usize) -> Self {
        let tiny = data.join("tiny-files");
        if !tiny.join(edits::tiny_file(TINY_FILES - 1)).exists() {
            edits::write_tiny_files(&tiny, TINY_FILES);
        }
        let folder = |path: &Path| path.canonicalize().unwrap().display().to_string();
        let sources = [("The game", folder(game)), ("100,000 tiny files", folder(&tiny))];
        Self { studio: Studio::new(data.join("speed"), sutler), sources, rounds }
    }

    pub fn run(&self, work: Work, targets: &mut Targets) {
        match work {
            Work::Pack => self.pack(targets),
            Work::Release => self.release(),
            Work::Ageing => self.age(targets),
        }
    }

    fn time(&self, work: impl FnOnce()) -> Figures {
        // Or it would wait for an earlier one's writes.
        self.studio.run("sync", "-f .");
        let (before, started) = (children_ms(), Instant::now());
        work();
        let ms = milliseconds(started);
        figures([("ms", ms), ("cores busy", (children_ms() - before) / ms)])
    }

    fn sutler(&self, line: &str) -> Figures {
        self.time(|| _ = self.studio.sutler(line))
    }

    /// A script that writes `out`, which is then synced as Sutler's outputs are.
    fn peer(&self, script: &str) -> Figures {
        self.studio.remove("out");
        let mut shell = self.studio.command("sh", "-c");
        shell.arg(format!("{script} && sync out"));
        self.time(|| assert!(shell.status().unwrap().success(), "{script}"))
    }

    /// Prints the figures that `round` gives for these rows.
    fn table<const N: usize>(
        &self,
        title: &str,
        names: [&str; N],
        round: impl Fn() -> [Figures; N],
    ) -> Results {
        let mut results = Results(names.map(|name| (name.to_owned(), Vec::new())).into());
        for _ in 0..self.rounds {
            results.0.iter_mut().zip(round()).for_each(|((_, all), figures)| all.push(figures));
        }
        print_figures(title, &results, &["ms", "cores busy", "MB"]);
        results
    }

    fn pack(&self, targets: &mut Targets) {
        let sized = |mut figures: Figures| {
            figures.insert("MB".into(), self.studio.size("out") / 1e6);
            figures
        };
        for (name, source) in &self.sources {
            let tar = format!("tar -chC {source} . 2>/dev/null");
            let names = ["sutler pack", "tar and lz4 -6", "tar and lz4 -1", "tar"];
            let results = self.table(&format!("{name}: packing"), names, || {
                self.studio.remove("out");
                [
                    sized(self.sutler(&format!("pack {source} -o out"))),
                    sized(self.peer(&format!("{tar} | lz4 -6 >out"))),
                    sized(self.peer(&format!("{tar} | lz4 -1 >out"))),
                    sized(self.peer(&format!("{tar} | cat >out"))),
                ]
            });
            let busy = results.median(names[0], "cores busy") / cores() as f64;
            targets.at_least(
                &format!("{name}: the share of the cores that packing uses"),
                busy,
                0.8,
            );
        }
    }

    fn release(&self) {
        let studio = &self.studio;
        for (name, source) in &self.sources {
            studio.sutler(&format!("pack {source} -o old.pak"));
            fs::write(studio.folder.join("note.txt"), "an edit").unwrap();
            fs::copy(studio.folder.join("old.pak"), studio.folder.join("new.pak")).unwrap();
            studio.sutler("put new.pak note.txt note.txt");
            let names = [
                "First publish",
                "zstd -9 of the files",
                "First install",
                "cp of the pack",
                "Publish after one edit",
                "Update after one edit",
                "Update with nothing new",
                "sutler ls",
            ];
            let zstd = format!("tar -chC {source} . 2>/dev/null | zstd -9 -T0 >out");
            self.table(&format!("{name}: releases"), names, || {
                ["site/game", "install"].iter().for_each(|name| studio.remove(name));
                [
                    self.sutler(&format!("publish old.pak {PUBLISH}")),
                    self.peer(&zstd),
                    self.sutler(UPDATE),
                    self.peer("cp --reflink=never old.pak out"),
                    self.sutler(&format!("publish new.pak {PUBLISH}")),
                    self.sutler(UPDATE),
                    self.sutler(UPDATE),
                    self.sutler("ls new.pak"),
                ]
            });
        }
    }

    /// Each update replaces one of 2,000 files with 20 kB that do not compress.
    fn age(&self, targets: &mut Targets) {
        let (studio, mut random) = (&self.studio, fastrand::Rng::with_seed(5));
        ["site/game", "install"].iter().for_each(|name| studio.remove(name));
        edits::write_tiny_files(&studio.folder.join("aged"), 2000);
        studio.sutler("pack aged -o aged.pak");
        let (mut written, mut most_files) = (0.0, 0);
        for _ in 0..UPDATES {
            fs::write(studio.folder.join("edit"), edits::noise(&mut random, 20_000)).unwrap();
            studio.sutler(&format!("put aged.pak {} edit", edits::tiny_file(random.usize(..2000))));
            studio.sutler(&format!("publish aged.pak {PUBLISH} --deltas 0"));
            written += studio.sutler(UPDATE).0["written_bytes"].as_f64().unwrap();
            most_files = most_files.max(edits::files(&studio.folder.join("install")).len());
        }
        studio.sutler("verify install --trust studio.pub");
        let row = figures([
            ("files", edits::files(&studio.folder.join("install")).len() as f64),
            ("most files", most_files as f64),
            ("kB written for each", written / UPDATES as f64 / 1e3),
        ]);
        let results = Results(vec![("Sutler".into(), vec![row])]);
        print_figures(
            "300 updates of 20 kB",
            &results,
            &["files", "most files", "kB written for each"],
        );
        targets.at_most("The most files of an install in 300 updates", most_files as f64, 100.0);
    }
}
