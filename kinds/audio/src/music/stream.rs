//! One playback of a `Music`: its position and its loop.

use std::fmt;
use std::ops::Range;

use sutler_core::{Error, Result};

use super::Music;
use crate::track::decoder::Decoder;
use crate::track::input::Input;

/// What a [`MusicStream`] repeats.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Looping {
    /// Nothing: the stream ends.
    #[default]
    Off,
    /// The whole track.
    Whole,
    /// The file's loop points, or the whole track if it has none.
    Points,
    /// These frames.
    Range(Range<u64>),
}

/// One playback of a [`Music`], with its own open file and decoder.
///
/// It can be sent to another thread. Every error names the file, and leaves the stream usable.
pub struct MusicStream {
    music: Music,
    decoder: Decoder,
    position: u64,
    repeat: Option<Range<u64>>,
}

impl MusicStream {
    pub(super) fn open(music: Music) -> Result<Self> {
        let input = Input::streamed(music.file.open()?);
        if input.size() != music.file_size {
            return Err(Error::invalid("the file has changed since it was loaded"));
        }
        Ok(Self { decoder: Decoder::new(&music.track, input)?, music, position: 0, repeat: None })
    }

    /// Fills `samples` with whole interleaved frames, and returns how many *frames* that was.
    ///
    /// A loop is followed without a gap, as often as it takes. The count falls short only at the
    /// end of the track, where it becomes 0, or just before an error. This reads the file, so a
    /// mixer that must never wait calls it from the thread that feeds it.
    ///
    /// # Errors
    ///
    /// If `samples` has no room for a frame, or the next frame cannot be read or decoded. The
    /// position stays, so the read can be tried again. A decoder's panic is caught and returned.
    pub fn read(&mut self, samples: &mut [i16]) -> Result<usize> {
        let channels = usize::from(self.music.channels());
        if (1..channels).contains(&samples.len()) {
            let cause = format!("a frame needs room for {channels} samples");
            return Err(self.named(Error::invalid(cause)));
        }
        let wanted = samples.len() / channels;
        let mut done = 0;
        while done < wanted {
            let run = self.next_run();
            if run.is_empty() {
                break;
            }
            let block = match self.decoder.samples_at(run.start) {
                Ok(block) => block,
                // The caller gets the good frames now, and meets the error on the next call.
                Err(_) if done > 0 => break,
                Err(error) => return Err(self.named(error)),
            };
            let room = (wanted - done).min(block.len() / channels);
            let frames = (run.end - run.start).min(room as u64) as usize;
            let len = frames * channels;
            samples[done * channels..][..len].copy_from_slice(&block[..len]);
            done += frames;
            self.position = run.start + frames as u64;
        }
        Ok(done)
    }

    /// The frames that play before the next jump, or the end.
    fn next_run(&self) -> Range<u64> {
        match &self.repeat {
            Some(repeat) if self.position == repeat.end => repeat.clone(),
            Some(repeat) if self.position < repeat.end => self.position..repeat.end,
            _ => self.position..self.music.frames(),
        }
    }

    /// Moves to exactly this frame. The work is left to the next [`read`](Self::read).
    ///
    /// # Errors
    ///
    /// If `frame` is beyond [`frames`](Self::frames).
    pub fn seek(&mut self, frame: u64) -> Result<()> {
        let frames = self.music.frames();
        if frame > frames {
            let cause = format!("cannot seek to {frame} of {frames} frames");
            return Err(self.named(Error::invalid(cause)));
        }
        self.position = frame;
        Ok(())
    }

    /// Chooses what repeats. The position stays: what comes before the loop plays once as an
    /// introduction, and a stream that is already past the loop plays out.
    ///
    /// # Errors
    ///
    /// If a [`Looping::Range`] is empty or runs past the end.
    pub fn set_looping(&mut self, looping: Looping) -> Result<()> {
        let whole = 0..self.music.frames();
        self.repeat = match looping {
            Looping::Off => None,
            Looping::Whole => Some(whole),
            Looping::Points => self.music.loop_points().or(Some(whole)),
            Looping::Range(range) => {
                self.music.track.spec.check_loop(&range).map_err(|error| self.named(error))?;
                Some(range)
            }
        };
        Ok(())
    }

    /// The frame after the last one read, or the one last sought.
    pub fn position(&self) -> u64 {
        self.position
    }

    /// Frames a second; never 0.
    pub fn sample_rate(&self) -> u32 {
        self.music.sample_rate()
    }

    /// Samples a frame; never 0.
    pub fn channels(&self) -> u16 {
        self.music.channels()
    }

    /// The track's length in frames.
    pub fn frames(&self) -> u64 {
        self.music.frames()
    }

    fn named(&self, error: Error) -> Error {
        error.in_file(self.music.file.path())
    }
}

impl fmt::Debug for MusicStream {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("MusicStream")
            .field("path", &self.music.file.path())
            .field("position", &self.position)
            .field("repeat", &self.repeat)
            .finish_non_exhaustive()
    }
}
