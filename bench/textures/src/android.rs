//! The `android` profile beside `astcenc -medium` at 6×6, on a part of a game and with no mips.

use std::fs;
use std::path::Path;
use std::process::Command;

use harness::report::Targets;
use sutler::{Bitmap, PixelFormat};

use crate::curve::{self, Figure, Point};
use crate::error::SquaredError;
use crate::project::{self, Project};
use crate::{Options, process};

/// About this many images are taken, evenly through the game.
const IMAGES: usize = 60;
const PROFILE: &str = "profile = 'android'\n[profiles.android]\nmips = 'none'\n";
const HEADER_LEN: usize = 16;

pub fn run(name: &str, game: &Path, options: &Options, targets: &mut Targets) {
    let (root, all) = (options.data.join(format!("{name}-part")), project::images_in(game));
    let taken = all.iter().step_by(all.len().div_ceil(IMAGES)).cloned().collect();
    // The peer cannot choose to leave an image lossless, so neither gets those.
    let project = Project::new(root.clone(), game, taken);
    let pack = project::open(&project.build(&options.sutler, PROFILE).pack);
    let is_compressed = |image: &String| project::bitmap(&pack, image).format().is_compressed();
    let project =
        Project::new(root, game, project.images.into_iter().filter(is_compressed).collect());

    let peer = peer(&options.astcenc, &project);
    let ours = [25, 50, 65, 80].map(|quality| {
        let built = project.build(&options.sutler, &format!("{PROFILE}quality = {quality}"));
        Point::of_build(format!("android, quality {quality}"), &project, &built)
    });
    let title = format!("{name} for phones: {} images", project.images.len());
    curve::print(&title, ours.iter().chain([&peer]));
    let measures: [(_, Figure); 2] =
        [("pooled", |point| point.psnr), ("mean", |point| point.mean_psnr)];
    for (measure, of) in measures {
        let ours = |figure| curve::at(&ours, of(&peer), of, figure);
        let work = |what| format!("{name}: {what} at astcenc's {measure} PSNR");
        targets.at_most(
            &work("download"),
            ours(|point| point.bits_a_pixel) / peer.bits_a_pixel,
            1.0,
        );
        targets.at_least(&work("speed"), ours(|point| point.speed) / peer.speed, 1.0);
    }
}

/// Its time is that of its processes, which leaves out zstd.
fn peer(astcenc: &Path, project: &Project) -> Point {
    let (mut bytes, mut seconds, mut errors) = (0, 0.0, Vec::new());
    let output = project.root.join("peer.astc");
    for image in &project.images {
        let mut command = Command::new(astcenc);
        command.arg("-cl").arg(project.file(image)).arg(&output);
        command.args(["6x6", "-medium", "-j", "1", "-silent"]);
        seconds += process::run(&mut command).processor_seconds;
        let (source, blocks) =
            (project.source(image), fs::read(&output).unwrap().split_off(HEADER_LEN));
        bytes += zstd::bulk::compress(&blocks, 19).unwrap().len();
        let decoded = Bitmap::new(source.width(), source.height(), PixelFormat::Astc6x6, blocks);
        errors.push(SquaredError::between(&source.to_rgba8(), &decoded.unwrap().to_rgba8()));
    }
    Point::new("astcenc -medium, 6×6".into(), project.pixels(), bytes as f64, seconds, &errors)
}
