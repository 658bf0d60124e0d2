//! BC7 on eight of Red Eclipse's images: plain beside the release, and optimised beside bc7enc_rdo.

use std::fs;
use std::path::Path;
use std::process::Command;

use harness::report::Targets;
use sutler::{Bitmap, vfs::Pool};

use crate::curve::{self, Point};
use crate::error::SquaredError;
use crate::project::Project;
use crate::{Options, process};

const IMAGES: [&str; 8] = [
    "elyvisions/sp3_rt.png",
    "jojo/grass02.png",
    "jojo/grass06.png",
    "philipk/pk02/plates01b_c.png",
    "unnamed/panels-a.png",
    "unnamed/panels02b.png",
    "unnamed/unnamedtile01_s.png",
    "unnamed/unnamedtile04.png",
];
const PLAIN: &str = "compression = 'bc7'\nmips = 'none'\npack_compression = 'zstd'\n";

pub fn run(options: &Options, targets: &mut Targets) {
    let images = IMAGES.map(String::from).to_vec();
    let project = Project::new(options.data.join("eight"), &options.red_eclipse, images);
    let point = |name: &str, sutler, settings: &str| {
        Point::of_build(name.into(), &project, &project.build(sutler, settings))
    };
    let released = point("Sutler 0.1.0", &options.released, PLAIN);
    let ours = [0, 15, 25, 35, 50, 75].map(|quality| {
        let settings = format!("{PLAIN}quality = {quality}");
        point(&format!("Sutler, quality {quality}"), &options.sutler, &settings)
    });
    let plain = point("Sutler, plain", &options.sutler, PLAIN);
    targets.at_least("Plain BC7's speed against 0.1.0's", plain.speed / released.speed, 10.0);
    targets.at_most("Plain BC7's loss against 0.1.0's, dB", released.psnr - plain.psnr, 1.5);

    let mut peers = Vec::new();
    if let Some(bc7enc) = &options.bc7enc {
        peers.extend(["-z.25", "-z.5", "-z1"].map(|lambda| peer(bc7enc, lambda, &project)));
    }
    for Point { name, bits_a_pixel, psnr, speed, .. } in &peers {
        let ours = |figure| curve::at(&ours, *psnr, |point| point.psnr, figure);
        let size = ours(|point| point.bits_a_pixel) / bits_a_pixel;
        targets.at_most(&format!("Size at the PSNR of {name}"), size, 1.0);
        targets.at_least(&format!("Speed against {name}"), ours(|point| point.speed) / speed, 10.0);
    }
    curve::print("BC7 on eight images", [&released, &plain].into_iter().chain(&ours).chain(&peers));
}

fn peer(bc7enc: &Path, lambda: &str, project: &Project) -> Point {
    let (mut bytes, mut seconds, mut errors) = (0, 0.0, Vec::new());
    let output = project.root.join("peer.dds");
    for image in &project.images {
        let mut command = Command::new(bc7enc);
        // It gets one thread, as more would spin, and writes no decoded copy.
        command.args([lambda, "-zc256", "-g", "-q"]).arg(project.file(image)).arg(&output);
        seconds += process::run(command.env("OMP_NUM_THREADS", "1")).processor_seconds;
        let file = fs::read(&output).unwrap();
        bytes += zstd::bulk::compress(&file, 19).unwrap().len();
        let decoded = Bitmap::decode(&file.into(), "", &Pool::default()).unwrap().to_rgba8();
        errors.push(SquaredError::between(&project.source(image).to_rgba8(), &decoded));
    }
    Point::new(format!("bc7enc_rdo {lambda}"), project.pixels(), bytes as f64, seconds, &errors)
}
