//! Each game's default packs: their sizes, and how fast they are built.

use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use harness::{Figures, figures, process};

use super::sample::Sample;
use super::table::{Better, Table};
use super::{Game, Options};
use crate::data;
use crate::report::Targets;

pub struct Packs {
    /// The pack of the images alone.
    pub images: PathBuf,
    sizes: Figures,
}

impl Packs {
    /// Builds them again only if the command has changed.
    pub fn prepare(sample: &Sample, sutler: &Path) -> Self {
        let (folder, command) = (sample.path("packs"), fs::metadata(sutler).unwrap());
        let images = folder.join("images.pak");
        let record = folder.join(format!("{}-{}.json", command.size(), command.mtime()));
        let sizes = data::kept(&record, || {
            eprintln!("building {}", folder.display());
            _ = fs::remove_dir_all(&folder);
            let (whole, cache) = (folder.join("whole.pak"), folder.join("cache"));
            build(sutler, &sample.images(), &images, &cache);
            build(sutler, &sample.whole(), &whole, &cache);
            let size = |pack: &Path| fs::metadata(pack).unwrap().len() as f64;
            let sizes = figures([("images", size(&images)), ("whole", size(&whole))]);
            fs::remove_dir_all(cache).and_then(|()| fs::remove_file(whole)).unwrap();
            sizes
        });
        Self { images, sizes }
    }
}

/// Returns the processor seconds that it took. Its warnings and errors go to a file beside the pack.
fn build(sutler: &Path, project: &Path, pack: &Path, cache: &Path) -> f64 {
    let mut command = Command::new(sutler);
    command.args(["build", "--json"]).arg(project).arg("-o").arg(pack).arg("--cache").arg(cache);
    fs::create_dir_all(pack.parent().unwrap()).unwrap();
    command.stderr(fs::File::create(pack.with_extension("log")).unwrap());
    process::run(&mut command).processor_seconds
}

/// Megapixels of PNG files in a processor second, with no cache.
fn build_speed(sutler: &Path, sample: &Sample) -> f64 {
    let output = tempfile::tempdir_in(sample.path("packs")).unwrap();
    let [pack, cache] = ["game.pak", "cache"].map(|name| output.path().join(name));
    sample.counts["timed pixels"] / 1e6 / build(sutler, &sample.timed(), &pack, &cache)
}

pub(super) fn compare(games: &[Game], options: &Options, targets: &mut Targets) {
    let each = |figure: &dyn Fn(&Game) -> f64| games.iter().map(figure).collect::<Vec<_>>();
    let count = |name: &str, unit: f64| each(&|game| game.sample.counts[name] / unit);

    let mut table = Table::new("Files and packs", games);
    table.figures("The sample is one file in", &count("one in", 1.0));
    table.figures("PNG files", &count("pngs", 1.0));
    table.figures("JPEG files", &count("jpegs", 1.0));
    table.figures("Megapixels", &count("pixels", 1e6));
    table.figures("The folder, MB", &count("bytes", 1e6));
    let whole = each(&|game| game.packs.sizes["whole"] / game.sample.counts["bytes"]);
    let whole = table.ratios("The default pack ÷ the folder", &whole, Better::Lower);
    targets.at_most("The default pack ÷ its folder, for the worst game", whole.worst, 1.35);
    let images = each(&|game| game.packs.sizes["images"] / game.sample.counts["image bytes"]);
    table.ratios("The same for its images alone", &images, Better::Lower);
    let peer = each(&|game| game.sample.counts["lz4 bytes"] / game.sample.counts["png bytes"]);
    table.ratios("The peer's LZ4 files ÷ the PNG files", &peer, Better::Lower);

    let (mut ours, mut gains) = (Vec::new(), Vec::new());
    for game in games {
        let speed = build_speed(&options.sutler, &game.sample);
        ours.push(speed);
        if let Some(baseline) = &options.baseline {
            gains.push(speed / build_speed(baseline, &game.sample));
        }
    }
    table.ratios("A default build, megapixels a processor second", &ours, Better::Higher);
    if !gains.is_empty() {
        let gain = table.ratios("Its speed ÷ the baseline's", &gains, Better::Higher);
        targets.at_least("A default build's speed ÷ the baseline's", gain.mean, 3.0);
    }
    table.print();
}
