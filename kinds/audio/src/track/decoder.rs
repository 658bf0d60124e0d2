//! Reads any range of a track's frames, exactly, from a format that decodes only whole blocks.

use std::panic::{AssertUnwindSafe, catch_unwind};

use sutler_core::{Error, Result};

use crate::track::Track;
use crate::track::input::Input;

/// A format's reader. A block is whatever it decodes at once.
pub(crate) trait BlockReader: Send {
    /// Replaces `samples` with the next block, which may be empty, and returns the position of its
    /// first frame, which is negative in an encoder's lead-in. Reading past the end is an error.
    fn next(&mut self, input: &mut Input, samples: &mut Vec<i16>) -> Result<i64>;

    /// Goes back far enough that the block holding `frame` will decode as it does from the start.
    /// It also resets the reader after an error.
    fn seek(&mut self, frame: u64);
}

pub(crate) struct Decoder {
    input: Input,
    reader: Box<dyn BlockReader>,
    channels: usize,
    block: Vec<i16>,
    block_start: i64,
    /// Whether `reader` will give what follows `block`.
    is_in_sync: bool,
}

impl Decoder {
    pub(crate) fn new(track: &Track, input: Input) -> Result<Self> {
        let reader = (track.open)()?;
        let channels = track.spec.channels.into();
        Ok(Self { input, reader, channels, block: Vec::new(), block_start: 0, is_in_sync: true })
    }

    /// The samples from `frame`, which is inside the track, to the end of its block: at least one
    /// frame, and perhaps some padding beyond the track's end.
    pub(crate) fn samples_at(&mut self, frame: u64) -> Result<&[i16]> {
        if !(self.block_start..self.block_end()).contains(&(frame as i64)) {
            // Unwind safe, because the next call seeks, which resets the format's reader.
            let result = catch_unwind(AssertUnwindSafe(|| self.decode_to(frame as i64)))
                .unwrap_or_else(|_| {
                    Err(Error::invalid(format!("the decoder panicked at frame {frame}")))
                });
            if let Err(error) = result {
                self.block.clear();
                self.is_in_sync = false;
                return Err(error);
            }
        }
        Ok(&self.block[(frame as i64 - self.block_start) as usize * self.channels..])
    }

    fn block_end(&self) -> i64 {
        self.block_start + (self.block.len() / self.channels) as i64
    }

    fn decode_to(&mut self, frame: i64) -> Result<()> {
        if !self.is_in_sync || frame != self.block_end() {
            self.reader.seek(frame as u64);
            self.is_in_sync = true;
        }
        loop {
            self.block_start = self.reader.next(&mut self.input, &mut self.block)?;
            if self.block_start > frame {
                return Err(Error::invalid("the file has changed since it was loaded"));
            }
            if self.block_end() > frame {
                return Ok(());
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Returns one frame a block, equal to its position, and panics the first time it reaches 2.
    struct Fragile {
        position: i64,
        panicked: bool,
    }

    impl BlockReader for Fragile {
        fn next(&mut self, _: &mut Input, samples: &mut Vec<i16>) -> Result<i64> {
            *samples = vec![self.position as i16];
            self.position += 1;
            assert!(self.position != 3 || std::mem::replace(&mut self.panicked, true));
            Ok(self.position - 1)
        }

        fn seek(&mut self, frame: u64) {
            self.position = frame as i64;
        }
    }

    #[test]
    fn a_panic_in_a_codec_is_an_error_and_the_read_can_be_retried() {
        let mut decoder = Decoder {
            input: Input::Whole(Vec::new().into()),
            reader: Box::new(Fragile { position: 0, panicked: false }),
            channels: 1,
            block: Vec::new(),
            block_start: 0,
            is_in_sync: true,
        };
        assert_eq!(decoder.samples_at(1).unwrap(), [1]);
        assert!(decoder.samples_at(2).unwrap_err().to_string().contains("panicked"));
        assert_eq!(decoder.samples_at(2).unwrap(), [2]);
    }
}
