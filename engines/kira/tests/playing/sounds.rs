use kira::Decibels;
use kira::sound::static_sound::StaticSoundSettings;
use sutler::{Assets, Key, Sound, Status};

use crate::harness::{AT_ONCE, Game, RATE, mono, on_both_sides, wav};

const JUMP: Key<Sound> = Key::new("jump.wav");

#[test]
fn a_sound_loads_after_its_first_call_and_then_plays_at_once() {
    let (mut game, _) = Game::with(&[("jump.wav", wav(2, [100, -200, 300, -400], None))]);
    game.audio.play(JUMP);
    assert_eq!(game.assets.status(JUMP), Status::Unloaded, "the call loaded it");
    assert!(game.audible().is_empty());

    game.frame();
    assert_eq!(game.audible(), [[100, -200], [300, -400]]);
    game.audio.play(JUMP);
    assert_eq!(game.audible(), [[100, -200], [300, -400]]);
}

#[test]
fn sounds_mix_and_the_calls_made_during_a_load_count_as_one() {
    let (mut game, _) = Game::with(&[("jump.wav", mono([1, 2, 3])), ("coin.wav", mono([10, 20]))]);
    for _ in 0..5 {
        game.audio.play(JUMP);
    }
    game.audio.play("coin.wav");
    game.frame();
    assert_eq!(game.audible(), on_both_sides([11, 22, 3]));

    for _ in 0..2 {
        game.audio.play(JUMP);
    }
    assert_eq!(game.audible(), on_both_sides([2, 4, 6]));
}

#[test]
fn surround_is_mixed_down_without_its_low_channel() {
    let (mut game, _) = Game::with(&[("jump.wav", wav(6, [1, 2, 1000, 9999, 2000, 0], None))]);
    game.audio.play(JUMP);
    game.frame();
    assert_eq!(game.audible(), [[1 + 2121, 2 + 707]]);
}

#[test]
fn each_channel_is_mixed_as_the_speaker_that_the_file_names() {
    // 2.1, and 3.1.
    for (mask, samples, heard) in
        [(0xb_u32, vec![1, 2, 9999], [1, 2]), (0xf, vec![1, 2, 1000, 9999], [1 + 707, 2 + 707])]
    {
        // Makes the header extensible, with 16 bits and the start of PCM's identifier.
        let mut file = wav(samples.len() as u32, samples, None);
        let extension = [16 << 16 | 22, mask, 1, 0, 0, 0].map(u32::to_le_bytes);
        file.splice(36..36, extension.concat());
        file[4] += 24;
        file[16] += 24;
        file[20..22].copy_from_slice(&0xfffe_u16.to_le_bytes());

        let (mut game, _) = Game::with(&[("jump.wav", file)]);
        game.audio.play(JUMP);
        game.frame();
        assert_eq!(game.audible(), [heard]);
    }
}

#[test]
fn a_missing_broken_or_empty_sound_is_silent_and_spoils_no_other() {
    let files = [("jump.wav", mono([7])), ("broken.wav", b"RIFF".into()), ("empty.wav", mono([]))];
    let (mut game, library) = Game::with(&files);
    for key in ["missing.wav", "broken.wav", "", "jump.wav"] {
        game.audio.play(key);
    }
    game.audio.play_with("empty.wav", StaticSoundSettings::new().loop_region(..).reverse(true));
    game.frame();
    assert_eq!(game.audible(), [[7, 7]]);

    library.insert("missing.wav", mono([8])).unwrap();
    game.assets.reload_changed();
    game.frame();
    assert!(game.audible().is_empty(), "a call that had failed played later");
    game.audio.play("missing.wav");
    game.frame();
    assert_eq!(game.audible(), [[8, 8]]);
}

#[test]
fn a_looping_sound_repeats_its_loop_points_until_it_is_stopped() {
    let (mut game, _) = Game::with(&[("jump.wav", wav(1, 1..=5, Some(1..3)))]);
    let playback = game.audio.play_with(JUMP, StaticSoundSettings::new().loop_region(..));
    assert!(game.audio.handle(playback).is_none());
    assert_eq!(game.hear(7), on_both_sides([1, 2, 3, 2, 3, 2, 3]));
    assert!(game.audio.handle(playback).is_some());

    game.audio.stop(playback, AT_ONCE);
    assert!(game.audible().is_empty());
    game.frame();
    assert!(game.audio.handle(playback).is_none());
}

#[test]
fn a_sound_that_is_stopped_while_it_loads_never_starts() {
    let (mut game, _) = Game::with(&[("jump.wav", mono([1000]))]);
    let stopped = game.audio.play_with(JUMP, StaticSoundSettings::new());
    game.audio.play_with(JUMP, StaticSoundSettings::new().volume(Decibels(-20.0)));
    game.audio.stop(stopped, AT_ONCE);
    game.frame();
    assert_eq!(game.audible(), [[100, 100]]);
}

#[test]
fn sounds_and_music_have_a_volume_each() {
    let (mut game, _) = Game::with(&[("jump.wav", mono([1000])), ("theme.wav", mono([1000]))]);
    game.audio.sound_track().set_volume(Decibels(-20.0), AT_ONCE);
    game.audio.music_track().set_volume(Decibels(-40.0), AT_ONCE);
    game.mix(4);
    game.audio.play(JUMP);
    assert_eq!(game.hear(1), [[100, 100]]);
    game.audio.play_music("theme.wav");
    assert_eq!(game.hear(1), [[10, 10]]);
}

#[test]
fn a_sound_made_in_code_plays_on_a_track_of_the_games_own() {
    let (mut game, _) = Game::with(&[]);
    game.assets.insert("beep{High}", Sound::new(RATE, 1, [5, 6]).unwrap()).unwrap();
    assert!(game.audio.sound_data("beep{High}").is_none());
    game.frame();
    let data = game.audio.sound_data("beep{High}").unwrap();
    game.audio.manager().play(data).unwrap();
    assert_eq!(game.audible(), on_both_sides([5, 6]));
}

#[test]
fn a_sound_counts_as_held_for_as_long_as_it_plays() {
    let (mut game, _) = Game::with(&[("jump.wav", mono(1..=100))]);
    let bytes_kept = |game: &mut Game| {
        game.frame();
        game.assets.clean_up();
        game.assets.list().iter().map(|asset| asset.memory_size()).sum::<u64>()
    };
    game.audio.play(JUMP);
    assert_eq!(bytes_kept(&mut game), 800);
    assert_eq!(game.audible(), on_both_sides(1..=100));
    assert_eq!(bytes_kept(&mut game), 0);
}

#[test]
fn a_saved_sound_is_heard() {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("jump.wav");
    std::fs::write(&file, mono([1])).unwrap();
    let mut game = Game::on(Assets::builder().source(folder.path()).watch(true).build().unwrap());
    game.audio.play(JUMP);
    assert_eq!(game.hear(1), [[1, 1]]);

    std::fs::write(&file, mono([2])).unwrap();
    game.until(|game| {
        game.audio.play(JUMP);
        game.audible() == [[2, 2]]
    });
}
