//! The sounds that are waiting or playing. Each holds its asset until it ends.

use kira::Tween;
use kira::sound::PlaybackState;
use kira::sound::static_sound::{StaticSoundHandle, StaticSoundSettings};
use kira::track::TrackHandle;
use sutler::Request;

use crate::clip::Clip;

/// Identifies one playing of a sound to the [`Audio`](crate::Audio) that gave it. Dropping it stops
/// nothing.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Playback(u64);

pub(crate) struct SoundPlayer {
    pub(crate) track: TrackHandle,
    voices: Vec<Voice>,
    last_id: u64,
}

struct Voice {
    playback: Option<Playback>,
    clip: Request<Clip>,
    settings: StaticSoundSettings,
    handle: Option<StaticSoundHandle>,
}

impl SoundPlayer {
    pub(crate) fn new(track: TrackHandle) -> Self {
        Self { track, voices: Vec::new(), last_id: 0 }
    }

    pub(crate) fn play(&mut self, clip: Request<Clip>) {
        // Plays that pile up during a load count as one. Otherwise they would all start on the
        // same sample, and be that many times as loud.
        let id = clip.info().id();
        let is_duplicate = |voice: &Voice| {
            voice.playback.is_none() && voice.handle.is_none() && voice.clip.info().id() == id
        };
        if !self.voices.iter().any(is_duplicate) {
            self.add(Voice { playback: None, clip, settings: Default::default(), handle: None });
        }
    }

    pub(crate) fn play_with(
        &mut self,
        clip: Request<Clip>,
        settings: StaticSoundSettings,
    ) -> Playback {
        self.last_id += 1;
        let playback = Playback(self.last_id);
        self.add(Voice { playback: Some(playback), clip, settings, handle: None });
        playback
    }

    pub(crate) fn stop(&mut self, playback: Playback, fade: Tween) {
        match self.handle(playback) {
            Some(handle) => handle.stop(fade),
            None => self.voices.retain(|voice| voice.playback != Some(playback)),
        }
    }

    pub(crate) fn handle(&mut self, playback: Playback) -> Option<&mut StaticSoundHandle> {
        self.voices.iter_mut().find(|voice| voice.playback == Some(playback))?.handle.as_mut()
    }

    pub(crate) fn update(&mut self) {
        self.voices.retain_mut(|voice| voice.advance(&mut self.track));
    }

    /// kira drops the old track's sounds, and never reports them stopped.
    pub(crate) fn set_track(&mut self, track: TrackHandle) {
        self.track = track;
        self.voices.retain(|voice| voice.handle.is_none());
    }

    fn add(&mut self, mut voice: Voice) {
        if voice.advance(&mut self.track) {
            self.voices.push(voice);
        }
    }
}

impl Voice {
    /// Starts it if it has loaded, and says whether it is still waiting or playing.
    fn advance(&mut self, track: &mut TrackHandle) -> bool {
        if let Some(handle) = &self.handle {
            return handle.state() != PlaybackState::Stopped;
        }
        let Some(clip) = self.clip.ready() else { return self.clip.error().is_none() };
        match track.play(clip.read().data(self.settings)) {
            Ok(handle) => self.handle = Some(handle),
            Err(cause) => log::warn!(target: "sutler", "cannot play \"{}\": {cause}", clip.key()),
        }
        self.handle.is_some()
    }
}
