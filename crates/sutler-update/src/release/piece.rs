//! The unit of every download: some bytes, compressed and perhaps encrypted, in a part of an object.

use std::borrow::Cow;

use serde::{Deserialize, Serialize};
use zstd::zstd_safe::DCtx;

use super::{Hash, Id, malformed};
use crate::{EncryptionKey, Result};

/// The page that lists a file of 300 GB is about this long.
const MAX_LEN: u32 = 256 << 20;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Piece {
    pub(crate) object: Hash,
    pub(crate) offset: u32,
    /// As it is stored.
    pub(crate) len: u32,
    /// Once it is decoded.
    pub(crate) size: u32,
    /// Of the stored bytes, so that nothing is decoded before it is checked.
    pub(crate) check: Id,
}

impl Piece {
    pub(crate) fn end(&self) -> u64 {
        u64::from(self.offset) + u64::from(self.len)
    }

    pub(crate) fn checked_len(&self) -> Result<usize> {
        let fits = (1..=MAX_LEN + 64).contains(&self.len) && self.size <= MAX_LEN;
        fits.then_some(self.len as usize).ok_or_else(malformed)
    }

    /// `base` is what a delta was made against, and else empty.
    pub(crate) fn decode(
        &self,
        stored: &[u8],
        base: &[u8],
        key: Option<&EncryptionKey>,
    ) -> Result<Vec<u8>> {
        self.checked_len()?;
        let mut packed = Cow::Borrowed(stored);
        if key.is_some_and(|key| !key.decrypt(packed.to_mut())) {
            return Err(malformed());
        }
        if packed.len() == self.size as usize {
            return Ok(packed.into_owned());
        }
        let (mut context, mut plain) = (DCtx::create(), Vec::with_capacity(self.size as usize));
        let len = context.ref_prefix(base).and_then(|_| context.decompress(&mut plain, &packed));
        (len == Ok(self.size as usize)).then_some(plain).ok_or_else(malformed)
    }

    /// Decodes a chunk into exactly its room. `stored` is decrypted in place.
    pub(crate) fn decode_into(
        stored: &mut Vec<u8>,
        key: Option<&EncryptionKey>,
        into: &mut [u8],
    ) -> Result<()> {
        if key.is_some_and(|key| !key.decrypt(stored)) {
            return Err(malformed());
        }
        if stored.len() == into.len() {
            into.copy_from_slice(stored);
            return Ok(());
        }
        sutler_vfs::decompress_zstd(stored, into).map_err(|_| malformed())
    }

    /// Its stored bytes, and a piece that is in no object yet.
    #[cfg(feature = "publish")]
    pub(crate) fn encode(
        plain: &[u8],
        base: &[u8],
        level: i32,
        key: Option<&EncryptionKey>,
    ) -> Result<(Self, Vec<u8>)> {
        use std::cell::RefCell;

        use zstd::zstd_safe::{CCtx, CParameter, compress_bound};

        if plain.len() > MAX_LEN as usize {
            let cause = "a file can hold at most 300 GB, to be published";
            return Err(crate::Error::new(crate::ErrorKind::TooLarge, cause));
        }
        // Setting one up costs more than compressing a small file.
        thread_local!(static CONTEXT: RefCell<CCtx<'static>> = RefCell::new(CCtx::create()));
        let compress = |level| {
            let mut packed = Vec::with_capacity(compress_bound(plain.len()));
            if base.is_empty() {
                CONTEXT.with_borrow_mut(|own| own.compress(&mut packed, plain, level)).ok()?;
                return Some(packed);
            }
            let mut context = CCtx::create();
            let reach = (base.len() + plain.len()).next_power_of_two().ilog2().max(10);
            context.set_parameter(CParameter::CompressionLevel(level)).ok()?;
            context.set_parameter(CParameter::WindowLog(reach)).ok()?;
            context.set_parameter(CParameter::EnableLongDistanceMatching(reach > 20)).ok()?;
            context.ref_prefix(base).ok()?;
            context.compress2(&mut packed, plain).ok().map(|_| packed)
        };
        // A quick try spares the slow one for content that is compressed already.
        let is_hopeful =
            !base.is_empty() || compress(1).is_some_and(|quick| quick.len() < plain.len());
        let packed = if is_hopeful { compress(level) } else { None };
        let smaller = packed.filter(|packed| packed.len() < plain.len());
        let mut stored = smaller.unwrap_or_else(|| plain.to_vec());
        if let Some(key) = key {
            key.encrypt(&mut stored);
        }
        stored.shrink_to_fit();
        let (len, size) = (stored.len() as u32, plain.len() as u32);
        Ok((Self { len, size, check: super::id(&stored), ..Self::default() }, stored))
    }
}

#[cfg(all(test, feature = "publish"))]
mod tests {
    use super::*;

    #[test]
    fn the_longest_page_is_made_and_read_and_a_longer_one_is_neither() {
        let page = vec![0; MAX_LEN as usize + 1];
        let refusal = Piece::encode(&page, &[], 1, None).unwrap_err();
        assert!(refusal.to_string().contains("at most 300 GB"), "{refusal}");

        let (piece, stored) = Piece::encode(&page[1..], &[], 1, None).unwrap();
        assert_eq!(piece.decode(&stored, &[], None).unwrap().len(), MAX_LEN as usize);
        assert!(Piece { size: MAX_LEN + 1, ..piece }.checked_len().is_err());
    }
}
