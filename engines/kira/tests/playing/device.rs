//! `Audio::new` on ALSA, whose devices are set by a file that the environment names.

use std::process::Command;

use sutler::{Assets, ErrorKind, Sound};
use sutler_kira::Audio;

use crate::harness::RATE;

/// Runs `test` in a process of its own, in which this is ALSA's whole configuration.
fn with_alsa(configuration: &str, test: impl FnOnce(&Assets)) {
    const IS_CHILD: &str = "SUTLER_KIRA_TEST_CHILD";
    if std::env::var_os(IS_CHILD).is_some() {
        return test(&Assets::builder().build().unwrap());
    }
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, configuration).unwrap();
    let child = Command::new(std::env::current_exe().unwrap())
        .args(["--exact", std::thread::current().name().unwrap()])
        .env(IS_CHILD, "1")
        .env("ALSA_CONFIG_PATH", file.path())
        .output()
        .unwrap();
    let report = String::from_utf8_lossy(&child.stdout);
    assert!(report.contains("ok. 1 passed"), "{report}");
}

#[test]
fn no_device_is_an_error() {
    with_alsa("", |assets| {
        let error = Audio::new(assets).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Io);
        assert!(error.to_string().contains("cannot open an audio device"), "{error}");
    });
}

#[test]
fn a_device_plays_a_sound_to_its_end() {
    with_alsa("pcm.!default { type null }", |assets| {
        assets.insert("beep", Sound::new(RATE, 1, [1000; 80]).unwrap()).unwrap();
        let mut audio = Audio::new(assets).unwrap();
        let playback = audio.play_with("beep", Default::default());
        let started = std::time::Instant::now();
        for is_playing in [true, false] {
            while audio.handle(playback).is_some() != is_playing {
                assert!(started.elapsed().as_secs() < 60, "it never played");
                audio.update();
            }
        }
    });
}
