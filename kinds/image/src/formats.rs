//! Chooses the decoder for a file, by its content wherever the format has a signature.

#[cfg(feature = "bmp")]
mod bmp;
#[cfg(feature = "dds")]
mod dds;
#[cfg(feature = "jpeg")]
mod jpeg;
#[cfg(feature = "ktx2")]
mod ktx2;
#[cfg(feature = "png")]
mod png;
#[cfg(feature = "tga")]
mod tga;
#[cfg(feature = "webp")]
mod webp;

pub(crate) mod fault;
mod fields;
#[cfg(any(feature = "png", feature = "ktx2"))]
mod inflate;
mod masks;
pub(crate) mod notes;
mod profile;
mod storage;

use sutler_core::{Buffer, Error, Pool};

use crate::Bitmap;
use crate::formats::fault::{invalid, unsupported};
use crate::formats::notes::Notes;

type Decoder = fn(&Buffer, &Pool, &mut Notes) -> Result<Bitmap, Error>;

/// The decoder in `$module`, or an error that names the cargo feature it needs.
macro_rules! decoder {
    ($module:ident, $feature:literal) => {{
        #[cfg(feature = $feature)]
        let decoder = Ok($module::decode as Decoder);
        #[cfg(not(feature = $feature))]
        let decoder =
            Err(unsupported(concat!("this image needs sutler's `", $feature, "` feature")));
        decoder
    }};
}

/// Files that are often found where an image was expected.
const OTHERS: [(&[u8], &str); 8] = [
    (b"GIF8", "a GIF image"),
    (b"\xabKTX 11", "a KTX 1 texture"),
    (b"8BPS", "a Photoshop document"),
    (b"II*\0", "a TIFF image"),
    (b"MM\0*", "a TIFF image"),
    (b"qoif", "a QOI image"),
    (b"#?RADIANCE", "a Radiance HDR image"),
    (b"v/1\x01", "an OpenEXR image"),
];

pub(crate) fn decoder(file: &[u8], name: &str) -> Result<Decoder, Error> {
    sutler_core::refuse_lfs_pointer(file)?;
    let named_tga =
        name.rsplit_once('.').is_some_and(|(_, extension)| extension.eq_ignore_ascii_case("tga"));
    match file {
        [] => Err(invalid("the image file is empty")),
        [0x89, b'P', b'N', b'G', ..] => decoder!(png, "png"),
        [0xff, 0xd8, 0xff, ..] => decoder!(jpeg, "jpeg"),
        [b'B', b'M', ..] => decoder!(bmp, "bmp"),
        [b'D', b'D', b'S', b' ', ..] => decoder!(dds, "dds"),
        [b'R', b'I', b'F', b'F', _, _, _, _, b'W', b'E', b'B', b'P', ..] => decoder!(webp, "webp"),
        _ if file.starts_with(b"\xabKTX 20\xbb\r\n\x1a\n") => decoder!(ktx2, "ktx2"),
        _ => match OTHERS.iter().find(|(signature, _)| file.starts_with(signature)) {
            Some((_, what)) => {
                Err(unsupported(format!("the file is {what}, which cannot be loaded as a bitmap")))
            }
            None if named_tga || file.ends_with(b"TRUEVISION-XFILE.\0") => decoder!(tga, "tga"),
            None => Err(invalid("not a PNG, JPEG, TGA, BMP, WebP, DDS or KTX2 image")),
        },
    }
}
