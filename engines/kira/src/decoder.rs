//! Feeds kira's streaming thread from a `Music`.

use std::sync::Arc;

use kira::Frame;
use kira::sound::streaming::Decoder;
use sutler::{Error, ErrorKind, Music, MusicStream, Result};

use crate::stereo;

const FRAMES_AT_A_TIME: usize = 1024;

/// kira seeks on the frame thread as it starts, so only `decode` touches the file.
pub(crate) struct MusicDecoder {
    music: Arc<Music>,
    stream: Option<MusicStream>,
    position: u64,
    samples: Vec<i16>,
}

impl MusicDecoder {
    pub(crate) fn new(music: Arc<Music>) -> Self {
        let samples = vec![0; FRAMES_AT_A_TIME * usize::from(music.channels())];
        Self { music, stream: None, position: 0, samples }
    }
}

impl Decoder for MusicDecoder {
    type Error = Error;

    fn sample_rate(&self) -> u32 {
        self.music.sample_rate()
    }

    fn num_frames(&self) -> usize {
        self.music.frames() as usize
    }

    fn decode(&mut self) -> Result<Vec<Frame>> {
        let stream = match &mut self.stream {
            Some(stream) => stream,
            closed => closed.insert(self.music.stream()?),
        };
        stream.seek(self.position)?;
        let frames = stream.read(&mut self.samples)?;
        if frames == 0 {
            // Given nothing, kira would ask again for ever.
            return Err(Error::new(ErrorKind::Invalid, "the music was read past its end"));
        }
        self.position = stream.position();
        let (channels, mask) = (self.music.channels(), self.music.channel_mask());
        Ok(stereo::frames(&self.samples[..frames * usize::from(channels)], channels, mask))
    }

    fn seek(&mut self, frame: usize) -> Result<usize> {
        self.position = self.music.frames().min(frame as u64);
        Ok(self.position as usize)
    }
}
