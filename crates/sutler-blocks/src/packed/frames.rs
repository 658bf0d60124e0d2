//! Compresses a chunk's streams as zstd frames that are small and also quick to decode.

use zstd_safe::CParameter::{
    self, CompressionLevel, HashLog, LiteralCompressionMode, MinMatch, TargetLength,
};
use zstd_safe::{CCtx, ParamSwitch, ResetDirective, Strategy};

use super::effort;

/// A stream that is shorter than this shares a frame with the next, as a table would cost too much.
const MIN_FRAME_LEN: usize = 48;

/// A frame must save this many bytes for each microsecond that it takes to decode.
const BYTES_PER_MICROSECOND: usize = 330;

/// The ways to compress a stream. One of few symbols has many short matches by chance. They save
/// next to nothing and are slow to decode, so the shortest match is long.
const METHODS: [&[CParameter]; 4] = [
    // The bytes as they are.
    &[CompressionLevel(-50_000)],
    // Matches alone.
    &[CompressionLevel(-1), MinMatch(7)],
    // Huffman codes alone. At this level the target length is the step of the search for matches,
    // and setting it would turn the codes off unless they were asked for.
    &[
        CompressionLevel(1),
        MinMatch(7),
        HashLog(6),
        TargetLength(128 << 10),
        LiteralCompressionMode(ParamSwitch::Enable),
    ],
    // Huffman codes, with a thorough search for matches.
    &[CompressionLevel(7), CParameter::Strategy(Strategy::ZSTD_lazy2), MinMatch(6)],
];

/// Holds zstd's state and buffers from one chunk to the next.
#[derive(Default)]
pub(super) struct Compressor {
    context: CCtx<'static>,
    input: Vec<u8>,
    frame: Vec<u8>,
}

impl Compressor {
    /// Frames that decode to the streams, end to end.
    pub(super) fn compress(&mut self, streams: &[Vec<u8>]) -> Vec<u8> {
        let mut frames = Vec::new();
        for (index, stream) in streams.iter().enumerate() {
            self.input.extend(stream);
            let is_last = index + 1 == streams.len();
            if self.input.len() >= if is_last { 1 } else { MIN_FRAME_LEN } {
                self.append_frame(&mut frames)
                    .expect("the parameters are valid, and there is room");
                self.input.clear();
            }
        }
        frames
    }

    fn append_frame(&mut self, frames: &mut Vec<u8>) -> Result<(), usize> {
        let (start, mut least) = (frames.len(), usize::MAX);
        self.frame.clear();
        self.frame.reserve(zstd_safe::compress_bound(self.input.len()));
        for method in METHODS {
            self.context.reset(ResetDirective::SessionAndParameters)?;
            for &parameter in method {
                self.context.set_parameter(parameter)?;
            }
            let len = self.context.compress2(&mut self.frame, &self.input)?;
            let cost = len + effort::nanoseconds(&self.frame) * BYTES_PER_MICROSECOND / 1000;
            if cost < least {
                least = cost;
                frames.truncate(start);
                frames.extend(&self.frame);
            }
        }
        Ok(())
    }
}
