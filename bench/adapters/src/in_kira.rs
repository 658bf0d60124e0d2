//! Loading a game's sounds on one thread, and streaming its longest music.

use std::path::Path;
use std::time::{Duration, Instant};

use harness::{Figures, milliseconds};
use kira::backend::mock::{MockBackend, MockBackendSettings};
use kira::sound::static_sound::StaticSoundData;
use kira::sound::streaming::StreamingSoundData;
use kira::{AudioManager, AudioManagerSettings};
use sutler::Assets;
use sutler_kira::Audio;

pub const COLUMNS: [&str; 3] =
    ["WAV sounds, ms", "Vorbis sounds, ms", "30 s of music, processor ms"];
/// A larger file is music.
const MAX_SOUND_BYTES: u64 = 500_000;
const SAMPLE_RATE: u32 = 44_100;
/// A quarter of what kira decodes ahead.
const BUFFER_FRAMES: usize = 4096;

fn mixer() -> AudioManager<MockBackend> {
    let settings = AudioManagerSettings {
        backend_settings: MockBackendSettings { sample_rate: SAMPLE_RATE },
        internal_buffer_size: BUFFER_FRAMES,
        ..Default::default()
    };
    AudioManager::new(settings).unwrap()
}

pub fn measure(game: &Path, uses_sutler: bool) -> Figures {
    let [wav, vorbis] = [".wav", ".ogg"].map(|ending| crate::files(game, ending));
    let music = &vorbis.last().unwrap().1;
    let assets = Assets::builder().source(game).threads(0).build().unwrap();
    let mut audio = Audio::with_manager(&assets, mixer()).unwrap();
    let load = |path: &str| {
        if !uses_sutler {
            return StaticSoundData::from_file(game.join(path)).unwrap();
        }
        loop {
            match audio.sound_data(path) {
                Some(sound) => return sound,
                None => assets.update(),
            }
        }
    };
    let mut held = Vec::new();
    let [wav_ms, vorbis_ms] = [&wav, &vorbis].map(|files| {
        let (started, sounds) = (Instant::now(), files.iter().filter(|it| it.0 <= MAX_SOUND_BYTES));
        held.extend(sounds.map(|(_, path)| load(path)));
        milliseconds(started)
    });

    if uses_sutler {
        audio.play_music(music.as_str());
        while audio.music_handle().is_none() {
            assets.update();
            audio.update();
        }
    } else {
        audio.manager().play(StreamingSoundData::from_file(game.join(music)).unwrap()).unwrap();
    }
    let music_ms = decoding_ms(audio.manager().backend_mut());
    COLUMNS.map(String::from).into_iter().zip([wav_ms, vorbis_ms, music_ms]).collect()
}

/// The processor time of kira's decoding thread, the only other one, while half a minute plays.
fn decoding_ms(backend: &mut MockBackend) -> f64 {
    for _ in 0..30 * SAMPLE_RATE as usize / BUFFER_FRAMES {
        std::thread::sleep(Duration::from_millis(1));
        backend.on_start_processing();
        backend.process();
    }
    let threads = std::fs::read_dir("/proc/self/task").unwrap().flatten();
    let others = threads.filter(|it| it.file_name() != *std::process::id().to_string());
    let nanoseconds = others.map(|thread| -> f64 {
        let counts = std::fs::read_to_string(thread.path().join("schedstat")).unwrap();
        counts.split(' ').next().unwrap().parse().unwrap()
    });
    nanoseconds.sum::<f64>() / 1e6
}
