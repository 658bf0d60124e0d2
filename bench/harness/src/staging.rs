//! What a null device does with the bytes that it is given.

use std::hint::black_box;

/// A ring of recycled memory, such as a driver copies uploads into.
pub struct StagingRing {
    bytes: Vec<u8>,
    position: usize,
    written: u64,
}

impl StagingRing {
    pub const SIZE: usize = 16 << 20;

    /// Touches all its pages, so make it before the clock starts.
    pub fn touched() -> Self {
        Self { bytes: vec![1; Self::SIZE], position: 0, written: 0 }
    }

    pub fn write(&mut self, mut bytes: &[u8]) {
        self.written += bytes.len() as u64;
        while !bytes.is_empty() {
            let (piece, rest) = bytes.split_at(bytes.len().min(Self::SIZE - self.position));
            let room = &mut self.bytes[self.position..][..piece.len()];
            room.copy_from_slice(piece);
            black_box(room);
            (self.position, bytes) = ((self.position + piece.len()) % Self::SIZE, rest);
        }
    }

    /// The bytes that have gone through it.
    pub fn written(&self) -> u64 {
        self.written
    }
}
