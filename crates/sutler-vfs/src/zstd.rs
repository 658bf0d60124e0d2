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

#[cfg(all(feature = "zstd", any(test, not(feature = "c-pack"))))]
pub(crate) fn in_rust(frames: &[u8], into: &mut [u8]) -> Option<usize> {
    let mut decoder = ruzstd::decoding::FrameDecoder::new();
    // It allocates the window that a frame claims, and none needs more than it holds.
    decoder.set_max_window_size((2 * into.len() as u64).max(8 << 20));
    decoder.decode_all(frames, into).ok()
}
