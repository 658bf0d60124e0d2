use kira::sound::streaming::StreamingSoundSettings;
use kira::sound::{PlaybackPosition, PlaybackState};
use sutler::vfs::{Packer, Transaction};
use sutler::{Assets, Key, Music};

use crate::harness::{AT_ONCE, Game, RATE, mono, on_both_sides, wav};

const THEME: Key<Music> = Key::new("theme.wav");
/// Longer than kira's default fade.
const FADE: usize = RATE as usize / 50;

fn state(game: &mut Game) -> Option<PlaybackState> {
    game.audio.music_handle().map(|handle| handle.state())
}

#[test]
fn music_streams_from_a_pack_and_loops_without_a_gap() {
    let folder = tempfile::tempdir().unwrap();
    let pack = folder.path().join("game.pak");
    // Longer than kira's buffer, and than a block of the pack.
    let track = (0..100_000).map(|frame| (frame % 30_000 + 1) as i16);
    let stereo = wav(2, track.clone().flat_map(|sample| [sample, -sample]), None);
    _ = Packer::new().write_in_order(Transaction::new().put("theme.wav", stereo), &pack).unwrap();
    let mut game = Game::on(Assets::open(pack).unwrap());

    game.audio.play_music(THEME);
    let expected: Vec<_> = track.cycle().take(105_000).map(|sample| [sample, -sample]).collect();
    assert!(game.hear(105_000) == expected);
    assert!(game.assets.list().iter().map(|asset| asset.memory_size()).sum::<u64>() < 100_000);
}

#[test]
fn an_introduction_plays_once_and_the_loop_points_repeat() {
    let (mut game, _) = Game::with(&[("theme.wav", wav(1, 1..=5000, Some(1500..4000)))]);
    game.audio.play_music(THEME);
    assert_eq!(game.hear(7000), on_both_sides((1..=4000).chain(1501..=4000).chain(1501..=2000)));
}

#[test]
fn the_same_music_goes_on_and_other_music_replaces_it() {
    let (mut game, _) = Game::with(&[("theme.wav", mono(1..=100)), ("boss.wav", mono([-5; 9]))]);
    game.audio.play_music(THEME);
    game.hear(10);
    game.audio.play_music("THEME.wav");
    assert_eq!(game.hear(3), on_both_sides(11..=13));

    game.audio.play_music("boss.wav");
    game.mix(FADE);
    assert_eq!(game.hear(20), [[-5, -5]; 20]);
    game.audio.stop_music(AT_ONCE);
    assert!(game.audible().is_empty());
}

#[test]
fn music_with_no_loop_ends_and_can_be_played_again() {
    let (mut game, _) = Game::with(&[("theme.wav", mono(1..=50))]);
    for _ in 0..2 {
        game.audio.play_music_with(THEME, StreamingSoundSettings::new());
        assert_eq!(game.hear(50), on_both_sides(1..=50));
        game.until(|game| game.audible().is_empty() && state(game).is_none());
    }
}

#[test]
fn empty_music_ends_and_missing_music_starts_when_its_file_appears() {
    let (mut game, library) = Game::with(&[("empty.wav", mono([]))]);
    game.audio.play_music("empty.wav");
    game.until(|game| state(game).is_some());
    game.until(|game| game.audible().is_empty() && state(game).is_none());

    game.audio.play_music(THEME);
    game.frame();
    assert!(game.audible().is_empty());
    library.insert("theme.wav", mono(1..=3)).unwrap();
    game.assets.reload_changed();
    assert_eq!(game.hear(4), on_both_sides([1, 2, 3, 1]));
}

#[test]
fn reloaded_music_goes_on_from_where_it_was_and_stays_paused() {
    let (mut game, library) = Game::with(&[("theme.wav", mono(1..=5000))]);
    game.audio.play_music(THEME);
    game.hear(1000);
    game.audio.music_handle().unwrap().pause(AT_ONCE);
    game.mix(1);

    library.insert("theme.wav", mono(10_001..=15_000)).unwrap();
    game.assets.reload(THEME).unwrap();
    game.frame();
    game.mix(FADE);
    assert_eq!(state(&mut game), Some(PlaybackState::Paused));
    game.audio.music_handle().unwrap().resume(AT_ONCE);
    game.mix(2);
    let heard = game.hear(100);
    let first = heard[0][0];
    assert!((10_990..11_200).contains(&first), "it went on from {first}");
    assert_eq!(heard, on_both_sides(first..first + 100));
}

#[test]
fn music_whose_file_is_cut_stops_and_the_next_good_save_is_heard() {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("theme.wav");
    std::fs::write(&file, mono(vec![1; 200_000])).unwrap();
    let mut game = Game::on(Assets::builder().source(folder.path()).watch(true).build().unwrap());
    game.audio.play_music(THEME);
    game.hear(10);

    std::fs::write(&file, "").unwrap();
    game.until(|game| game.audible().is_empty() && state(game) == Some(PlaybackState::Stopped));
    std::fs::write(&file, mono([2, 3])).unwrap();
    assert_eq!(game.hear(3), on_both_sides([2, 3, 2]));
}

#[test]
fn broken_music_comes_back_without_a_reload() {
    let folder = tempfile::tempdir().unwrap();
    let (file, bytes) = (folder.path().join("theme.wav"), mono(vec![1; 200_000]));
    std::fs::write(&file, &bytes).unwrap();
    let mut game = Game::on(Assets::open(folder.path()).unwrap());
    game.audio.play_music(THEME);
    game.hear(10);
    std::fs::write(&file, "").unwrap();
    game.until(|game| game.audible().is_empty() && state(game) == Some(PlaybackState::Stopped));
    std::fs::write(&file, bytes).unwrap();
    assert_eq!(game.hear(3), [[1, 1]; 3]);
}

#[test]
fn a_loop_is_cut_to_the_file_and_one_that_lies_past_it_is_left_out() {
    let (mut game, _) = Game::with(&[("theme.wav", mono(1..=4)), ("short.wav", mono(5..=8))]);
    let at = PlaybackPosition::Samples;
    game.audio.play_music_with("short.wav", StreamingSoundSettings::new().loop_region(at(4)..));
    assert_eq!(game.hear(4), on_both_sides(5..=8));
    game.until(|game| game.audible().is_empty() && state(game).is_none());
    game.audio.play_music_with(THEME, StreamingSoundSettings::new().loop_region(at(2)..at(99)));
    assert_eq!(game.hear(8), on_both_sides([1, 2, 3, 4, 3, 4, 3, 4]));
}

#[test]
fn music_that_is_fading_out_can_be_played_again_and_goes_on_on_a_new_track() {
    let (mut game, _) = Game::with(&[("theme.wav", mono([7; 100]))]);
    game.audio.play_music(THEME);
    game.hear(10);
    game.audio.music_handle().unwrap().stop(Default::default());
    game.mix(1);
    game.audio.play_music(THEME);
    game.mix(FADE);
    assert_eq!(game.hear(5), [[7, 7]; 5]);

    let track = game.audio.manager().add_sub_track(Default::default()).unwrap();
    game.audio.set_music_track(track);
    game.mix(FADE);
    assert_eq!(game.hear(5), [[7, 7]; 5]);
}
