//! Decodes Zstandard, in C if a feature has that, and otherwise in Rust.

use crate::{Error, Result};

/// Decodes Zstandard frames that must hold exactly enough to fill `into`. It is for kinds whose
/// files hold some, so that a game compiles one decoder.
///
/// # Errors
///
/// If they are damaged or of another size, or no feature has a decoder: `zstd` or any for packs.
pub fn decompress_zstd(frames: &[u8], into: &mut [u8]) -> Result<()> {
    if decoder()?(frames, into) == Some(into.len()) {
        return Ok(());
    }
    Err(Error::invalid("its Zstandard data is damaged"))
}

type Decoder = fn(&[u8], &mut [u8]) -> Option<usize>;

fn decoder() -> Result<Decoder> {
    cfg_select! {
        feature = "c-pack" => { Ok(in_c) }
        feature = "zstd" => { Ok(in_rust) }
        _ => { Err(Error::unsupported("it needs the `pack` feature, to decode Zstandard")) }
    }
}

#[cfg(feature = "c-pack")]
pub(crate) fn in_c(frames: &[u8], into: &mut [u8]) -> Option<usize> {
    use std::cell::RefCell;

    thread_local!(static CONTEXT: RefCell<zstd_safe::DCtx<'static>> = RefCell::default());
    CONTEXT.with_borrow_mut(|context| context.decompress(into, frames).ok())
}

/// Not `decode_all`, which fills a whole window before it looks at the room that it has, and keeps
/// only the last frame's checksum.
#[cfg(all(feature = "zstd", any(test, not(feature = "c-pack"))))]
pub(crate) fn in_rust(mut frames: &[u8], mut room: &mut [u8]) -> Option<usize> {
    use ruzstd::decoding::errors::FrameDecoderError::ReadFrameHeaderError;
    use ruzstd::decoding::errors::ReadFrameHeaderError::SkipFrame;
    use ruzstd::decoding::{BlockDecodingStrategy, FrameDecoder};

    let len = room.len();
    while !frames.is_empty() {
        let mut decoder = FrameDecoder::new();
        // A new decoder takes memory only for what it has decoded.
        decoder.set_max_window_size(u64::MAX);
        match decoder.init(&mut frames) {
            Err(ReadFrameHeaderError(SkipFrame { length, .. })) => {
                frames = frames.get(length as usize..)?;
                continue;
            }
            started => started.ok()?,
        }
        let up_to_room = BlockDecodingStrategy::UptoBytes(room.len() + 1);
        decoder.decode_blocks(&mut frames, up_to_room).ok().filter(|&ends| ends)?;
        let part = room.split_off_mut(..decoder.can_collect())?;
        std::io::Read::read_exact(&mut decoder, part).ok()?;
        let sum = decoder.get_checksum_from_data();
        if sum.is_some() && sum != decoder.get_calculated_checksum() {
            return None;
        }
    }
    Some(len - room.len())
}
