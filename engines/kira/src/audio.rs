//! The mixer as a game sees it.

use std::fmt;

use kira::backend::Backend;
use kira::sound::static_sound::{StaticSoundData, StaticSoundHandle, StaticSoundSettings};
use kira::sound::streaming::{StreamingSoundHandle, StreamingSoundSettings};
use kira::track::{TrackBuilder, TrackHandle};
use kira::{AudioManager, DefaultBackend, Tween};
use sutler::{AsKey, Assets, Error, ErrorKind, Music, Priority, Request, Result, Sound};

use crate::Playback;
use crate::clip::Clip;
use crate::music::MusicPlayer;
use crate::sounds::SoundPlayer;

/// A kira mixer that plays assets by their keys: any number of sounds, and one piece of music.
///
/// No call waits or reads a file. What is not loaded yet starts in a later
/// [`update`](Self::update), and what cannot be loaded is logged and stays silent.
pub struct Audio<B: Backend = DefaultBackend> {
    assets: Assets,
    sounds: SoundPlayer,
    music: MusicPlayer,
    manager: AudioManager<B>,
}

#[cfg(feature = "cpal")]
impl Audio {
    /// Opens the system's default audio device.
    ///
    /// # Errors
    ///
    /// If there is none, or it cannot be opened.
    pub fn new(assets: &Assets) -> Result<Self> {
        let manager = AudioManager::new(Default::default()).map_err(|cause| {
            Error::new(ErrorKind::Io, format!("cannot open an audio device: {cause}"))
        })?;
        Self::with_manager(assets, manager)
    }
}

impl<B: Backend> Audio<B> {
    /// Plays through a kira manager that the game has set up, on two tracks that this adds to it.
    ///
    /// # Errors
    ///
    /// If the manager has no room for them.
    pub fn with_manager(assets: &Assets, mut manager: AudioManager<B>) -> Result<Self> {
        let mut add_track = || {
            manager.add_sub_track(TrackBuilder::new()).map_err(|_| {
                Error::new(ErrorKind::TooLarge, "the kira manager has no room for two more tracks")
            })
        };
        let (sounds, music) = (SoundPlayer::new(add_track()?), MusicPlayer::new(add_track()?));
        Ok(Self { assets: assets.clone(), sounds, music, manager })
    }

    /// Plays a sound once: now if it is [ready](Self::sound_data), or else when it is. Calls that
    /// pile up until then count as one.
    pub fn play(&mut self, key: impl AsKey<Sound>) {
        self.sounds.play(self.request_clip(key));
    }

    /// Plays a sound with a volume, panning, rate or loop, and names that playback.
    ///
    /// The loop region `..` means the file's loop points, if it has any.
    pub fn play_with(&mut self, key: impl AsKey<Sound>, settings: StaticSoundSettings) -> Playback {
        self.sounds.play_with(self.request_clip(key), settings)
    }

    /// Fades a playback out, or cancels it if it has not started.
    pub fn stop(&mut self, playback: Playback, fade: Tween) {
        self.sounds.stop(playback, fade);
    }

    /// kira's handle on a playback, from when it starts until the update after it ends.
    pub fn handle(&mut self, playback: Playback) -> Option<&mut StaticSoundHandle> {
        self.sounds.handle(playback)
    }

    /// A sound to play on any track, such as a spatial one. As with [`Assets::get`], the first call
    /// starts the load, so this also readies a sound for [`play`](Self::play).
    pub fn sound_data(&self, key: impl AsKey<Sound>) -> Option<StaticSoundData> {
        Some(self.assets.get::<Clip>(key.descriptor())?.read().data(StaticSoundSettings::new()))
    }

    /// Streams music in place of any other, and repeats its file's loop points or else all of it.
    /// Asking for the music that is on already does nothing.
    pub fn play_music(&mut self, key: impl AsKey<Music>) {
        self.play_music_with(key, StreamingSoundSettings::new().loop_region(..));
    }

    /// [Plays music](Self::play_music) with a volume, fade, start or loop. With no loop region it
    /// plays once, and `..` means the file's loop points, if it has any.
    pub fn play_music_with(&mut self, key: impl AsKey<Music>, settings: StreamingSoundSettings) {
        self.music.play(self.assets.request(key, Priority::HIGH), settings);
    }

    /// Fades the music out. Music that is played next overlaps the fade.
    pub fn stop_music(&mut self, fade: Tween) {
        self.music.stop(fade);
    }

    /// kira's handle on the music, once that has started. A reload replaces the handle, so set
    /// what should outlast one on the [track](Self::music_track).
    pub fn music_handle(&mut self) -> Option<&mut StreamingSoundHandle<Error>> {
        self.music.handle()
    }

    /// The track that sounds play on: to set their volume, or pause them all.
    pub fn sound_track(&mut self) -> &mut TrackHandle {
        &mut self.sounds.track
    }

    /// The track that music plays on.
    pub fn music_track(&mut self) -> &mut TrackHandle {
        &mut self.music.track
    }

    /// Plays sounds on another track, such as one with effects. Those that have started end.
    pub fn set_sound_track(&mut self, track: TrackHandle) {
        self.sounds.set_track(track);
    }

    /// Moves the music to another track.
    pub fn set_music_track(&mut self, track: TrackHandle) {
        self.music.set_track(track);
    }

    /// The kira manager.
    pub fn manager(&mut self) -> &mut AudioManager<B> {
        &mut self.manager
    }

    /// Starts what has loaded, follows reloaded music and releases the sounds that have ended.
    /// Call it once a frame, after [`Assets::update`].
    pub fn update(&mut self) {
        self.sounds.update();
        self.music.update();
    }

    fn request_clip(&self, key: impl AsKey<Sound>) -> Request<Clip> {
        self.assets.request(key.descriptor(), Priority::URGENT)
    }
}

impl<B: Backend> fmt::Debug for Audio<B> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Audio").field("assets", &self.assets).finish_non_exhaustive()
    }
}
