//! Every frame of Aseprite files, and every level of LDtk projects.

use asefile::AsepriteFile;
use harness::Figures;
use harness::report::Targets;
use sutler::{Assets, Bitmap, Ldtk, PixelFormat, Texture};

use crate::Suite;
use crate::files::{Files, find, manager};
use crate::setup::{SUTLER, Setup};

pub fn compare(setup: &Setup, targets: &mut Targets) {
    let Some(samples) = &setup.samples else { return };
    let mut sprites = find(samples, &["ase", "aseprite"]);
    let assets = manager(samples);
    sprites.retain(|file| {
        let name = file.strip_prefix(samples).unwrap().display();
        assets.load::<Bitmap>(format!("{name}#sheet")).is_ok()
            && AsepriteFile::read_file(file).is_ok()
    });
    let (small, large): (Vec<_>, Vec<_>) =
        sprites.into_iter().partition(|it| it.metadata().unwrap().len() < 100_000);
    for (name, format, mut files, peer) in [
        ("aseprite small", "aseprite", small, "asefile"),
        ("aseprite large", "aseprite", large, "asefile"),
        ("ldtk", "ldtk", find(samples, &["ldtk"]), "serde_json::Value"),
    ] {
        // The files of their levels are not copied.
        let has_level_files = |text: String| text.contains("\"externalLevels\": true");
        files.retain(|file| !std::fs::read_to_string(file).is_ok_and(has_level_files));
        let lead = setup.race(Suite::TwoD, format, &[peer], &setup.folder_of(name, &files)).lead();
        targets.at_least(&format!("{name}: times as fast as {peer}"), lead, 1.0);
    }
}

pub fn measure(format: &str, contestant: &str, files: &Files) -> Figures {
    match (format, contestant) {
        ("aseprite", SUTLER) => {
            let assets = manager(&files.folder);
            files.time(|name| assets.load::<Bitmap>(format!("{name}#sheet")).unwrap(), |_| 1)
        }
        ("aseprite", _) => {
            let frames = |name: &str| {
                let file = AsepriteFile::read(&files.read(name)[..]).unwrap();
                Vec::from_iter((0..file.num_frames()).map(|frame| file.frame(frame).image()))
            };
            files.time(frames, |_| 1)
        }
        (_, SUTLER) => {
            // Neither contestant decodes an image.
            let assets = (Assets::builder().source(&files.folder).threads(0))
                .wrap::<Texture>(|_, _| {
                    Ok(Bitmap::new(1, 1, PixelFormat::Rgba8, vec![0; 4])?.into())
                })
                .build()
                .unwrap();
            files.time(|name| assets.load::<Ldtk>(format!("{name}{{AllLevels}}")).unwrap(), |_| 1)
        }
        _ => files.time(
            |name| serde_json::from_slice::<serde_json::Value>(&files.read(name)).unwrap(),
            |_| 1,
        ),
    }
}
