//! The one piece of music that is on, which follows its file through reloads.

use std::time::{Duration, Instant};

use kira::sound::PlaybackState;
use kira::sound::streaming::{StreamingSoundData, StreamingSoundHandle, StreamingSoundSettings};
use kira::track::TrackHandle;
use kira::{StartTime, Tween};
use sutler::{Asset, Error, Music, Request};

use crate::decoder::MusicDecoder;
use crate::looping;

/// How long broken music rests before it is tried again.
const REST: Duration = Duration::from_secs(1);

pub(crate) struct MusicPlayer {
    pub(crate) track: TrackHandle,
    piece: Option<Piece>,
}

struct Piece {
    music: Request<Music>,
    settings: StreamingSoundSettings,
    /// The asset's revision when it was last started.
    revision: Option<u32>,
    handle: Option<StreamingSoundHandle<Error>>,
    /// A save in place can break the stream, and if it writes the same bytes no reload follows.
    broken_at: Option<Instant>,
    /// For this revision.
    has_logged: bool,
}

impl MusicPlayer {
    pub(crate) fn new(track: TrackHandle) -> Self {
        Self { track, piece: None }
    }

    pub(crate) fn play(&mut self, music: Request<Music>, settings: StreamingSoundSettings) {
        self.update();
        if self.piece.as_ref().is_none_or(|piece| piece.music.info().id() != music.info().id()) {
            self.stop(Tween::default());
            self.piece = Some(Piece {
                music,
                settings,
                revision: None,
                handle: None,
                broken_at: None,
                has_logged: false,
            });
            self.update();
        }
    }

    pub(crate) fn stop(&mut self, fade: Tween) {
        if let Some(mut handle) = self.piece.take().and_then(|piece| piece.handle) {
            handle.stop(fade);
        }
    }

    pub(crate) fn handle(&mut self) -> Option<&mut StreamingSoundHandle<Error>> {
        self.piece.as_mut()?.handle.as_mut()
    }

    pub(crate) fn update(&mut self) {
        self.piece.take_if(|piece| piece.has_ended());
        if let Some(piece) = &mut self.piece
            && let Some(music) = piece.music.ready().cloned()
        {
            let is_new = piece.revision.replace(music.revision()) != Some(music.revision());
            piece.has_logged &= !is_new;
            if is_new || piece.broken_at.is_some_and(|at| at.elapsed() >= REST) {
                piece.start(&music, &mut self.track);
            }
        }
    }

    /// The music goes on from where it was.
    pub(crate) fn set_track(&mut self, track: TrackHandle) {
        self.update();
        self.track = track;
        self.piece.iter_mut().for_each(|piece| piece.revision = None);
        self.update();
    }
}

impl Piece {
    /// Also logs the error that broke its stream, once.
    fn has_ended(&mut self) -> bool {
        let Some(handle) = &mut self.handle else { return false };
        // An error is posted before the stop that it causes, so it is looked for second.
        let is_stopped = matches!(handle.state(), PlaybackState::Stopping | PlaybackState::Stopped);
        if self.broken_at.is_none()
            && let Some(error) = handle.pop_error()
        {
            if !std::mem::replace(&mut self.has_logged, true) {
                log::error!(target: "sutler", "the music has stopped: {error}");
            }
            self.broken_at = Some(Instant::now());
        }
        is_stopped && self.broken_at.is_none()
    }

    /// After a reload, it goes on from where it was if the new file is long enough.
    fn start(&mut self, asset: &Asset<Music>, track: &mut TrackHandle) {
        let (music, mut settings) = (asset.snapshot(), self.settings);
        settings.loop_region = looping::region(
            settings.loop_region,
            music.loop_points(),
            music.frames(),
            music.sample_rate(),
        );
        let mut is_paused = false;
        if let Some(mut old) = self.handle.take() {
            let seconds = Some(old.position()).filter(|&at| at < music.duration().as_secs_f64());
            settings = settings.start_position(seconds.unwrap_or(0.0));
            (settings.start_time, settings.fade_in_tween) = (StartTime::Immediate, None);
            is_paused = matches!(old.state(), PlaybackState::Pausing | PlaybackState::Paused);
            old.stop(Tween::default());
        }
        self.broken_at = None;
        let at_once = Tween { duration: Duration::ZERO, ..Tween::default() };
        let data = StreamingSoundData::from_decoder(MusicDecoder::new(music));
        match track.play(data.with_settings(settings)) {
            Ok(handle) if is_paused => self.handle.insert(handle).pause(at_once),
            Ok(handle) => self.handle = Some(handle),
            Err(cause) => log::warn!(target: "sutler", "cannot play \"{}\": {cause}", asset.key()),
        }
    }
}
