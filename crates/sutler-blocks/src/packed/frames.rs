//! Compresses a chunk's streams as zstd frames that are small and also quick to decode.

use zstd_safe::{CCtx, CParameter, ResetDirective, Strategy};

/// A stream that is shorter than this shares a frame with the next, as a table would cost too much.
const MIN_FRAME_LEN: usize = 48;

/// One way to compress a stream.
struct Method {
    parameters: &'static [CParameter],
    /// How many bytes in each 256 of a stream it must save, to be worth its time in decoding.
    handicap: usize,
}

/// A stream of few symbols has many short matches by chance. They save next to nothing and are
/// slow to decode, so the shortest match is as long as zstd allows.
const METHODS: [Method; 3] = [
    // The bytes as they are.
    Method { parameters: &[CParameter::CompressionLevel(-50_000)], handicap: 0 },
    // Huffman codes, with few matches.
    Method {
        parameters: &[CParameter::CompressionLevel(1), CParameter::MinMatch(7)],
        handicap: 10,
    },
    // Huffman codes, with a thorough search for matches.
    Method {
        parameters: &[
            CParameter::CompressionLevel(7),
            CParameter::Strategy(Strategy::ZSTD_lazy2),
            CParameter::MinMatch(6),
        ],
        handicap: 12,
    },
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
        for method in &METHODS {
            self.context.reset(ResetDirective::SessionAndParameters)?;
            for &parameter in method.parameters {
                self.context.set_parameter(parameter)?;
            }
            let len = self.context.compress2(&mut self.frame, &self.input)?;
            let cost = len + self.input.len() * method.handicap / 256;
            if cost < least {
                least = cost;
                frames.truncate(start);
                frames.extend(&self.frame);
            }
        }
        Ok(())
    }
}
