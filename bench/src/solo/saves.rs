//! From an artist's save to the new texture, in a game that runs at 60 Hz.

use std::fs;
use std::path::Path;
use std::time::{Duration, Instant};

use sutler::{Assets, Texture};

use crate::data;
use crate::measure::{Figures, figures, milliseconds, percentile};

const FRAME: Duration = Duration::from_micros(16_667);

/// One file takes the content of each of the game's `saves` most middling PNGs in turn, written
/// in place and by a rename alternately.
pub fn latency(game: &Path, saves: usize) -> Figures {
    let pngs = data::images(game).into_iter().filter(|path| path.ends_with(".png"));
    let mut images: Vec<_> = pngs.map(|path| fs::read(game.join(path)).unwrap()).collect();
    images.sort_by(|a, b| (a.len(), a).cmp(&(b.len(), b)));
    images.dedup();
    let middling = &images[(images.len() - saves) / 2..][..=saves];

    let folder = tempfile::tempdir().unwrap();
    let (file, draft) = (folder.path().join("hero.png"), folder.path().join("hero.tmp"));
    fs::write(&file, &middling[0]).unwrap();
    let assets = Assets::builder().source(game).source(folder.path()).watch(true).build().unwrap();
    let texture = assets.load::<Texture>("hero.png").unwrap();
    let mut times = Vec::new();
    for (turn, image) in middling[1..].iter().enumerate() {
        std::thread::sleep(Duration::from_millis(300));
        let (revision, started) = (texture.revision(), Instant::now());
        if turn.is_multiple_of(2) {
            fs::write(&file, image).unwrap();
        } else {
            fs::write(&draft, image).and_then(|()| fs::rename(&draft, &file)).unwrap();
        }
        // The save falls anywhere in a frame.
        let mut pause = FRAME.mul_f64(fastrand::f64());
        while texture.revision() == revision {
            std::thread::sleep(std::mem::replace(&mut pause, FRAME));
            assets.update();
        }
        times.push(milliseconds(started));
    }
    figures([("median ms", percentile(&mut times, 0.5)), ("worst ms", percentile(&mut times, 1.0))])
}
