//! `Music`: whatever a stream is asked to do, it gives the samples of the whole `Sound`.

#![cfg(feature = "audio")]

mod audio;

use std::ops::Range;

use audio::{edit_ogg, fixtures, load, load_both, read, shift_granule};
use sutler::{Assets, Kind, Looping, Music, MusicStream, Sound};

/// Drives a stream at random, beside a model that steps through the sound one frame at a time.
fn exercise(name: &str, file: &[u8], rng: &mut fastrand::Rng) {
    let sound = load_both(file);
    let mut stream = load::<Music>(file).unwrap().stream().unwrap();
    let (frames, channels) = (sound.frames(), usize::from(sound.channels()));
    let (mut position, mut repeat) = (0u64, None::<Range<u64>>);
    for step in 0..120 {
        match rng.u8(..8) {
            0..4 => {
                let near = rng.u64(..frames.min(600));
                let positions = [
                    rng.u64(..frames),
                    rng.u64(..frames),
                    near,
                    frames - near,
                    position.saturating_sub(near),
                ];
                position = rng.choice(positions).unwrap();
                stream.seek(position).unwrap();
            }
            4 | 5 => {
                let start = rng.u64(..frames);
                let range = start..frames.min(start + rng.u64(40..5000));
                let choices = [
                    (Looping::Off, None),
                    (Looping::Whole, Some(0..frames)),
                    (Looping::Points, sound.loop_points().or(Some(0..frames))),
                    (Looping::Range(range.clone()), Some(range)),
                ];
                let looping;
                (looping, repeat) = rng.choice(choices).unwrap();
                stream.set_looping(looping).unwrap();
            }
            _ => {}
        }

        let mut samples = vec![0; rng.usize(channels..1500 * channels)];
        let mut expected = Vec::<i16>::new();
        for _ in 0..samples.len() / channels {
            position = repeat
                .as_ref()
                .filter(|range| range.end == position)
                .map_or(position, |range| range.start);
            if position < frames {
                expected.extend(&sound.samples()[position as usize * channels..][..channels]);
                position += 1;
            }
        }
        let count = stream.read(&mut samples).unwrap();
        assert!(samples[..count * channels] == expected, "{name}, step {step}, up to {position}");
        assert_eq!(stream.position(), position, "{name}, step {step}");
    }
}

#[test]
fn any_seeks_reads_and_loops_give_the_samples_of_the_sound() {
    let mut rng = fastrand::Rng::with_seed(1);
    for fixture in fixtures() {
        assert!(fixture.expected[2] > 0);
        exercise(fixture.name, &read(fixture.name), &mut rng);
    }
}

#[test]
fn seeks_are_exact_across_joins_and_wrong_granule_positions() {
    let mut rng = fastrand::Rng::with_seed(2);
    let jittered = edit_ogg(&read("mono.ogg"), |_, page| shift_granule(page, rng.i64(-200..0)));
    // Both are longer than the window through which a stream reads its file.
    exercise(
        "chain",
        &[read("short.ogg"), jittered, read("mono.ogg")].concat().repeat(5),
        &mut rng,
    );
    exercise("joined", &read("no_header.mp3").repeat(15), &mut rng);
}

#[test]
fn a_loop_of_one_frame_fills_the_slice() {
    let sound = load::<Sound>(&read("mono.ogg")).unwrap();
    let mut stream = load::<Music>(&read("mono.ogg")).unwrap().stream().unwrap();
    stream.set_looping(Looping::Range(9..10)).unwrap();
    let mut samples = [0; 50];
    assert_eq!(stream.read(&mut samples).unwrap(), 50);
    assert_eq!(
        (&samples[..9], &samples[9..]),
        (&sound.samples()[..9], &[sound.samples()[9]; 41][..])
    );
}

#[test]
fn looping_a_track_of_no_frames_ends() {
    let mut file = read("s16.wav")[..44].to_vec();
    file[40..].fill(0);
    let mut stream = load::<Music>(&file).unwrap().stream().unwrap();
    stream.set_looping(Looping::Whole).unwrap();
    assert_eq!(stream.read(&mut [0; 8]).unwrap(), 0);
}

#[test]
fn streams_are_independent_and_outlive_their_asset_on_other_threads() {
    let sound = load::<Sound>(&read("stereo.ogg")).unwrap();
    let music = load::<Music>(&read("stereo.ogg")).unwrap();
    let streams = [0, 30_000, 60_000].map(|start| (start, music.stream().unwrap()));
    drop(music);
    let play = |(start, mut stream): (usize, MusicStream)| {
        std::thread::spawn(move || {
            let mut samples = vec![0; 20_000];
            stream.seek(start as u64).unwrap();
            stream.read(&mut samples).unwrap();
            (start, samples)
        })
    };
    for thread in streams.map(play) {
        let (start, samples) = thread.join().unwrap();
        assert!(sound.samples()[start * 2..].starts_with(&samples));
    }
}

#[test]
fn a_long_track_holds_little_memory() {
    let music = load::<Music>(&read("no_header.mp3").repeat(1400)).unwrap();
    assert!(music.duration().as_secs() > 3600 && music.memory_size() <= 64 * 1024);
}

#[test]
fn misuse_is_an_error_that_names_the_file_and_changes_nothing() {
    let mut stream = load::<Music>(&read("s16.wav")).unwrap().stream().unwrap();
    let errors = [
        stream.seek(2501).unwrap_err(),
        stream.set_looping(Looping::Range(5..5)).unwrap_err(),
        stream.set_looping(Looping::Range(0..2501)).unwrap_err(),
        stream.read(&mut [0]).unwrap_err(),
    ];
    assert!(errors.iter().all(|error| error.to_string().contains("clip.wav")), "{errors:?}");
    assert_eq!(stream.read(&mut [0; 6000]).unwrap(), 2500);
}

#[test]
fn a_file_damaged_during_playback_is_an_error_and_playback_can_resume() {
    let folder = tempfile::tempdir().unwrap();
    let (path, file) = (folder.path().join("theme.ogg"), read("stereo.ogg").repeat(12));
    std::fs::write(&path, &file).unwrap();
    let sound = load::<Sound>(&file).unwrap();
    let music = Assets::open(folder.path()).unwrap().load::<Music>("theme.ogg").unwrap().snapshot();
    let mut stream = music.stream().unwrap();

    std::fs::write(&path, &file[..file.len() * 2 / 3]).unwrap();
    assert!(music.stream().unwrap_err().to_string().contains("changed"));
    let mut samples = vec![0; sound.samples().len()];
    let good = 2 * stream.read(&mut samples).unwrap();
    assert!((1..samples.len()).contains(&good));
    let error = stream.read(&mut samples[good..]).unwrap_err().to_string();
    assert!(error.contains("theme.ogg") && error.contains("cut short"), "{error}");

    std::fs::write(&path, &file).unwrap();
    stream.read(&mut samples[good..]).unwrap();
    assert!(samples == sound.samples());
}
