//! Games' sounds and music, decoded whole and streamed.

use std::ffi::c_char;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use harness::Figures;
use harness::report::Targets;
use sutler::{Music, Sound};

use crate::Suite;
use crate::files::{Files, c_string, find, manager};
use crate::setup::{SUTLER, Setup};

const COOKED: &str = "Sutler, cooked";
/// Smaller files count as effects.
const MUSIC_BYTES: u64 = 200_000;
const CLASSES: [&str; 2] = ["effects", "music"];

#[repr(C)]
struct Decoded {
    samples: *const i16,
    count: usize,
}

unsafe extern "C" {
    fn stb_vorbis_opens(path: *const c_char) -> bool;
    fn decode_stb_vorbis(path: *const c_char, keep: bool) -> Decoded;
    fn decode_libvorbis(path: *const c_char, keep: bool) -> Decoded;
    fn decode_libflac(path: *const c_char, keep: bool) -> Decoded;
    fn decode_mpg123(path: *const c_char, keep: bool) -> Decoded;
}

pub fn compare_vorbis(setup: &Setup, targets: &mut Targets) {
    let mut difference = 0;
    for class in CLASSES {
        let (mut whole, mut streamed, mut cooked) = (Vec::new(), Vec::new(), Vec::new());
        for folder in setup.games.iter().filter_map(|game| sample(setup, game, class)) {
            difference = difference.max(difference_from_libvorbis(&Files::of(folder.clone())));
            let mut build = Command::new(&setup.sutler);
            build.args(["build", "--cache"]).arg(folder.with_file_name("cache"));
            run(build.arg(&folder).arg("-o").arg(folder.with_extension("pak")));
            let race =
                setup.race(Suite::Vorbis, "whole", &[COOKED, "stb_vorbis", "libvorbis"], &folder);
            whole.push(race.lead());
            cooked.push(race.lead_over(COOKED));
            streamed.push(
                setup.race(Suite::Vorbis, "streamed", &["stb_vorbis", "libvorbis"], &folder).lead(),
            );
        }
        for (how, leads) in [("whole", whole), ("streamed", streamed)] {
            let work = format!("Vorbis {class}, {how}: times as fast as the faster peer");
            targets.at_least(&format!("{work}, as the geometric mean"), mean(&leads), 2.0);
            targets.at_least(
                "The same in the worst game",
                leads.into_iter().fold(f64::MAX, f64::min),
                1.0,
            );
        }
        targets.at_most(
            &format!("Vorbis {class}: a pack's time ÷ a folder's"),
            mean(&cooked),
            1.05,
        );
    }
    targets.at_most("The most that a sample differs from libvorbis's", difference.into(), 1.0);
}

/// The first game's Ogg files, in the other formats.
pub fn compare_others(setup: &Setup, targets: &mut Targets) {
    for class in CLASSES {
        let oggs = Files::of(sample(setup, &setup.games[0], class).unwrap());
        let folders = ["wav", "flac", "mp3"].map(|it| setup.empty_folder(&format!("{it} {class}")));
        // Encoding is slow.
        for name in oggs.names.iter().step_by(if class == "music" { 2 } else { 1 }) {
            let [wav, flac, mp3] = [(0, "wav"), (1, "flac"), (2, "mp3")]
                .map(|(at, extension)| folders[at].join(name).with_extension(extension));
            run(Command::new("oggdec").args(["-Q", "-o"]).arg(&wav).arg(oggs.folder.join(name)));
            run(Command::new("flac").args(["-s", "-o"]).args([&flac, &wav]));
            run(Command::new("lame").args(["--quiet", "-V3", "-q7"]).args([&wav, &mp3]));
        }
        for (folder, peer) in folders.iter().zip(["fs::read", "libFLAC", "mpg123"]) {
            let lead = setup.race(Suite::Audio, "whole", &[peer], folder).lead();
            let name = folder.file_name().unwrap().display();
            targets.at_least(&format!("{name}: times as fast as {peer}"), lead, 1.0);
        }
    }
}

/// Evenly spaced files of a class, if the game has a few.
fn sample(setup: &Setup, game: &Path, class: &str) -> Option<PathBuf> {
    let len = |file: &PathBuf| file.metadata().unwrap().len();
    let mut files = find(game, &["ogg"]);
    files.retain(|file| (len(file) >= MUSIC_BYTES) == (class == "music"));
    // SAFETY: the path is a C string.
    files.retain(|file| unsafe { stb_vorbis_opens(c_string(file).as_ptr()) });
    if files.len() < 5 {
        return None;
    }
    let step = files.iter().map(len).sum::<u64>().div_ceil(setup.megabytes * 1_000_000);
    let name = format!("{} {class}", game.file_name()?.display());
    Some(setup.folder_of(&name, &Vec::from_iter(files.into_iter().step_by(step as usize))))
}

fn run(command: &mut Command) {
    assert!(command.stdout(Stdio::null()).status().unwrap().success(), "{command:?}");
}

fn mean(ratios: &[f64]) -> f64 {
    ratios.iter().product::<f64>().powf(1.0 / ratios.len() as f64)
}

fn difference_from_libvorbis(files: &Files) -> u16 {
    let difference = |name: &String| {
        let sound = manager(&files.folder).load::<Sound>(name).unwrap().snapshot();
        // SAFETY: the path is a C string, and the peer leaves that many samples allocated.
        let theirs = unsafe {
            let Decoded { samples, count } = decode_libvorbis(files.c_path(name).as_ptr(), true);
            std::slice::from_raw_parts(samples, count)
        };
        sound.samples().iter().zip(theirs).map(|(ours, &theirs)| ours.abs_diff(theirs)).max()
    };
    files.names.iter().filter_map(difference).max().unwrap()
}

pub fn measure(work: &str, contestant: &str, files: &Files) -> Figures {
    let samples = |sound: &Sound| sound.samples().len();
    let decode = match contestant {
        SUTLER if work == "streamed" => return stream(files),
        SUTLER => return files.time_sutler(&files.folder, samples),
        COOKED => return files.time_sutler(&files.folder.with_extension("pak"), samples),
        "fs::read" => return files.time(|name| files.read(name), |bytes| bytes.len() / 2),
        "stb_vorbis" => decode_stb_vorbis,
        "libvorbis" => decode_libvorbis,
        "libFLAC" => decode_libflac,
        _ => decode_mpg123,
    };
    // SAFETY: the path is a C string.
    files
        .time(|name| unsafe { decode(files.c_path(name).as_ptr(), work == "whole") }, |it| it.count)
}

/// This includes the load, which scans the file.
fn stream(files: &Files) -> Figures {
    let assets = manager(&files.folder);
    let play = |name: &str| {
        let mut stream = assets.load::<Music>(name).unwrap().read().stream().unwrap();
        let (mut samples, mut count) = ([0; 4096], 0);
        while let frames @ 1.. = stream.read(&mut samples).unwrap() {
            count += frames * usize::from(stream.channels());
        }
        count
    };
    files.time(play, |&count| count)
}
