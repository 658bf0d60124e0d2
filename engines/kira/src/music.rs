//! The one piece of music that is on, which follows its file through reloads.

use kira::Tween;
use kira::sound::PlaybackState;
use kira::sound::streaming::{StreamingSoundData, StreamingSoundHandle, StreamingSoundSettings};
use kira::track::TrackHandle;
use sutler::{Asset, Error, Music, Request};

use crate::decoder::MusicDecoder;
use crate::looping;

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
    /// A save in place can break the stream before its reload arrives, which then mends it.
    is_broken: bool,
}

impl MusicPlayer {
    pub(crate) fn new(track: TrackHandle) -> Self {
        Self { track, piece: None }
    }

    pub(crate) fn play(&mut self, music: Request<Music>, settings: StreamingSoundSettings) {
        self.update();
        if self.piece.as_ref().is_none_or(|piece| piece.music.info().id() != music.info().id()) {
            self.stop(Tween::default());
            self.piece =
                Some(Piece { music, settings, revision: None, handle: None, is_broken: false });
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
            && let revision = music.revision()
            && piece.revision.replace(revision) != Some(revision)
        {
            piece.start(&music, &mut self.track);
        }
    }
}

impl Piece {
    /// Also logs the error that broke its stream, once.
    fn has_ended(&mut self) -> bool {
        let Some(handle) = &mut self.handle else { return false };
        // An error is posted before the stop that it causes, so it is looked for second.
        let is_stopped = handle.state() == PlaybackState::Stopped;
        if !self.is_broken
            && let Some(error) = handle.pop_error()
        {
            log::error!(target: "sutler", "the music has stopped: {error}");
            self.is_broken = true;
        }
        is_stopped && !self.is_broken
    }

    /// After a reload, it goes on from where it was if the new file is long enough.
    fn start(&mut self, asset: &Asset<Music>, track: &mut TrackHandle) {
        let (music, mut settings) = (asset.snapshot(), self.settings);
        settings.loop_region =
            looping::region(settings.loop_region, music.loop_points(), music.frames());
        let mut is_paused = false;
        if let Some(mut old) = self.handle.take() {
            let seconds = Some(old.position()).filter(|&at| at < music.duration().as_secs_f64());
            settings = settings.start_position(seconds.unwrap_or(0.0));
            is_paused = matches!(old.state(), PlaybackState::Pausing | PlaybackState::Paused);
            old.stop(Tween::default());
        }
        self.is_broken = false;
        let data = StreamingSoundData::from_decoder(MusicDecoder::new(music));
        match track.play(data.with_settings(settings)) {
            Ok(handle) if is_paused => self.handle.insert(handle).pause(Tween::default()),
            Ok(handle) => self.handle = Some(handle),
            Err(cause) => log::warn!(target: "sutler", "cannot play \"{}\": {cause}", asset.key()),
        }
    }
}
