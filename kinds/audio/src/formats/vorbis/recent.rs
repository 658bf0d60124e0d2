//! The setups that were parsed last.
//!
//! An encoder writes the same setup into every file of one quality, so a game has only a few, and
//! parsing one takes about as long as decoding a short sound.

use std::sync::{Arc, Mutex};

use sutler_core::Result;
use sutler_core::vfs::parallel::lock;

use super::Setup;

const MAX_SETUPS: usize = 8;
/// The bytes of one setup and its headers. It is over twice what libvorbis's take.
const MAX_SIZE: usize = 384 << 10;

/// The identification header and the setup header.
type Headers = [Vec<u8>; 2];

/// The most recently used comes first.
pub(crate) struct RecentSetups(Mutex<Vec<(Headers, Arc<Setup>)>>);

impl RecentSetups {
    pub(crate) const fn new() -> Self {
        Self(Mutex::new(Vec::new()))
    }

    pub(crate) fn get_or_parse(&self, headers: Headers) -> Result<Arc<Setup>> {
        if let Some(setup) = self.get(&headers) {
            return Ok(setup);
        }
        let setup = Arc::new(Setup::parse(&headers[0], &headers[1])?);
        if setup.memory_size() + headers[0].len() + headers[1].len() <= MAX_SIZE {
            let mut recent = lock(&self.0);
            recent.truncate(MAX_SETUPS - 1);
            recent.insert(0, (headers, setup.clone()));
        }
        Ok(setup)
    }

    fn get(&self, headers: &Headers) -> Option<Arc<Setup>> {
        let mut recent = lock(&self.0);
        let at = recent.iter().position(|(known, _)| known == headers)?;
        recent[..=at].rotate_right(1);
        Some(recent[0].1.clone())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The least that parses: one of everything, and a codebook of one entry.
    fn headers(sample_rate: u8) -> Headers {
        let book = [(0, 8), (0x56_4342, 24), (1, 16), (1, 24), (0, 11)];
        let floor = [(0, 28), (1, 16), (0, 11)];
        let the_rest = [(0, 6 + 106), (0, 6 + 44), (0, 6 + 41), (1, 1)];
        let fields = book.into_iter().chain(floor).chain(the_rest);
        let bits = fields.flat_map(|(value, len): (u128, u32)| (0..len).map(move |at| value >> at));
        let mut setup = b"\x05vorbis".to_vec();
        setup.extend(
            Vec::from_iter(bits)
                .chunks(8)
                .map(|bits| bits.iter().rev().fold(0, |byte, &bit| byte << 1 | (bit & 1) as u8)),
        );
        [[&b"\x01vorbis\0\0\0\0\x01"[..], &[sample_rate], &[0; 15], b"\x88\x01"].concat(), setup]
    }

    #[test]
    fn equal_headers_share_a_setup_until_it_is_the_least_recently_used() {
        let recent = RecentSetups::new();
        let setup = |sample_rate| recent.get_or_parse(headers(sample_rate)).unwrap();
        let (used, unused) = (setup(1), setup(2));
        for sample_rate in 3..=MAX_SETUPS as u8 + 1 {
            assert_eq!(setup(sample_rate).sample_rate, sample_rate.into());
            assert!(Arc::ptr_eq(&setup(1), &used));
        }
        assert!(!Arc::ptr_eq(&setup(2), &unused));
    }
}
