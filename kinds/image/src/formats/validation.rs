//! Checks of a file's length against what its header says.

use sutler_core::{Error, ErrorKind};

use crate::bitmap::MAX_SIDE;

/// Refuses an empty or absurdly long image, and one that `needs` more than the file `holds` at its
/// format's best compression. The two are in any one unit.
pub(super) fn check_claim(width: u32, height: u32, needs: u64, holds: u64) -> Result<(), Error> {
    if width == 0 || height == 0 {
        Err(Error::invalid(format!("a {width}×{height} image has no pixels")))
    } else if needs > holds {
        Err(Error::invalid(format!(
            "the image file is cut short: too small for the {width}×{height} pixels that it claims"
        )))
    } else if width.max(height) > MAX_SIDE {
        let cause =
            format!("the image is {width}×{height}, and the limit for a side is {MAX_SIDE}");
        Err(Error::new(ErrorKind::TooLarge, cause))
    } else {
        Ok(())
    }
}

/// Whether the bytes after the end of an image are only what writers and transfers leave there.
#[cfg(any(feature = "jpeg", feature = "png", feature = "webp"))]
pub(super) fn is_padding(bytes: &[u8]) -> bool {
    bytes.iter().all(|byte| matches!(byte, 0 | 0xff) || byte.is_ascii_whitespace())
}

/// Runs an outside decoder that can panic on a damaged file, and gives none if it does.
#[cfg(any(feature = "basis", feature = "exr"))]
pub(super) fn catch_panic<T>(decode: impl FnOnce() -> T) -> Option<T> {
    std::panic::catch_unwind(std::panic::AssertUnwindSafe(decode)).ok()
}
