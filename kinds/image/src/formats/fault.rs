//! The errors that the decoders share, and the size check that each makes before it allocates.

use sutler_core::{Error, ErrorKind};

/// Decoding and filtering take scratch memory by the row, which the pool's limit does not cover.
const MAX_SIDE: u32 = 1 << 20;

pub(crate) fn invalid(message: impl Into<String>) -> Error {
    Error::new(ErrorKind::Invalid, message.into())
}

pub(crate) fn unsupported(message: impl Into<String>) -> Error {
    Error::new(ErrorKind::Unsupported, message.into())
}

pub(crate) fn cut_short() -> Error {
    invalid("the image file is cut short")
}

pub(crate) fn no_pixels(width: u32, height: u32) -> Error {
    invalid(format!("a {width}×{height} image has no pixels"))
}

/// Refuses an empty or absurdly long image, and one that `needs` more than the file `holds` at its
/// format's best compression. The two are in any one unit.
pub(crate) fn check_claim(width: u32, height: u32, needs: u64, holds: u64) -> Result<(), Error> {
    if width == 0 || height == 0 {
        Err(no_pixels(width, height))
    } else if needs > holds {
        Err(invalid(format!(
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
