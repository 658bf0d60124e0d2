//! The one piece of music that is playing, which follows its file through reloads.

use std::time::{Duration, Instant};

use kira::sound::PlaybackState;
use kira::sound::streaming::{StreamingSoundData, StreamingSoundHandle, StreamingSoundSettings};
use kira::track::TrackHandle;
use kira::{StartTime, Tween};
use sutler::{Asset, Error, Music, Request};

use crate::decoder::MusicDecoder;
use crate::looping;

/// How long to wait before starting music again after its stream has failed.
const RETRY_DELAY: Duration = Duration::from_secs(1);

pub(crate) struct MusicPlayer {
    pub(crate) track: TrackHandle,
    current: Option<CurrentMusic>,
}

struct CurrentMusic {
    music: Request<Music>,
    settings: StreamingSoundSettings,
    /// The asset's revision when it was last started.
    revision: Option<u32>,
    handle: Option<StreamingSoundHandle<Error>>,
    /// A save in place can break the stream, and if it writes the same bytes no reload follows.
    broken_at: Option<Instant>,
    /// Whether an error has been logged for this revision.
    has_logged: bool,
}

impl MusicPlayer {
    pub(crate) fn new(track: TrackHandle) -> Self {
        Self { track, current: None }
    }

    pub(crate) fn play(&mut self, music: Request<Music>, settings: StreamingSoundSettings) {
        self.update();
        if self
            .current
            .as_ref()
            .is_none_or(|current| current.music.info().id() != music.info().id())
        {
            self.stop(Tween::default());
            self.current = Some(CurrentMusic {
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
        if let Some(mut handle) = self.current.take().and_then(|current| current.handle) {
            handle.stop(fade);
        }
    }

    pub(crate) fn handle(&mut self) -> Option<&mut StreamingSoundHandle<Error>> {
        self.current.as_mut()?.handle.as_mut()
    }

    pub(crate) fn update(&mut self) {
        if self.current.as_mut().is_some_and(CurrentMusic::has_ended) {
            self.current = None;
        }
        if let Some(current) = &mut self.current
            && let Some(music) = current.music.ready().cloned()
        {
            let is_new = current.revision.replace(music.revision()) != Some(music.revision());
            current.has_logged &= !is_new;
            if is_new || current.broken_at.is_some_and(|at| at.elapsed() >= RETRY_DELAY) {
                current.start(&music, &mut self.track);
            }
        }
    }

    /// The music goes on from where it was.
    pub(crate) fn set_track(&mut self, track: TrackHandle) {
        self.update();
        self.track = track;
        if let Some(current) = &mut self.current {
            current.revision = None;
        }
        self.update();
    }
}

impl CurrentMusic {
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
