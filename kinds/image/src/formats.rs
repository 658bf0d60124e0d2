//! Image file formats: the table of the built-in ones, and the code that their decoders share.

#[cfg(feature = "bmp")]
mod bmp;
#[cfg(feature = "dds")]
mod dds;
#[cfg(feature = "exr")]
mod exr;
#[cfg(feature = "hdr")]
mod hdr;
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

#[cfg(any(feature = "dds", feature = "exr", feature = "ktx2", feature = "tga"))]
mod alpha;
#[cfg(any(feature = "dds", feature = "ktx2"))]
pub(crate) mod container;
#[cfg(feature = "bitmap")]
pub(crate) mod detect;
#[cfg(any(feature = "jpeg", feature = "png", feature = "webp"))]
mod exif;
#[cfg(any(feature = "ktx2", feature = "png"))]
mod inflate;
#[cfg(any(feature = "bmp", feature = "dds", feature = "ktx2", feature = "tga"))]
mod masks;
#[cfg(feature = "bitmap")]
mod notes;
#[cfg(any(feature = "exr", feature = "hdr"))]
mod primaries;
#[cfg(any(feature = "bmp", feature = "jpeg", feature = "png", feature = "webp"))]
mod profile;
#[cfg(any(feature = "bmp", feature = "dds", feature = "png", feature = "tga", feature = "webp"))]
mod rgba;
#[cfg(any(
    feature = "bmp",
    feature = "dds",
    feature = "jpeg",
    feature = "ktx2",
    feature = "png",
    feature = "tga"
))]
mod shuffle;
#[cfg(any(feature = "dds", feature = "ktx2"))]
mod storage;
#[cfg(any(feature = "dds", feature = "ktx2"))]
mod swizzle;
#[cfg(any(
    feature = "bmp",
    feature = "dds",
    feature = "exr",
    feature = "hdr",
    feature = "jpeg",
    feature = "ktx2",
    feature = "png",
    feature = "tga",
    feature = "webp"
))]
mod validation;

#[cfg(feature = "basis")]
pub(crate) use ktx2::families_for;
#[cfg(feature = "bitmap")]
pub use notes::ImageNotes;
#[cfg(feature = "bitmap")]
pub(crate) use notes::report_notes;

#[cfg(feature = "bitmap")]
const DDS_SIGNATURE: &[u8] = b"DDS ";
#[cfg(feature = "bitmap")]
const KTX2_SIGNATURE: &[u8] = b"\xabKTX 20\xbb\r\n\x1a\n";

/// A format whose feature is off keeps its row, so that its files get an error that names the feature.
macro_rules! built_in {
    ($($module:ident, $feature:literal, $name:literal, [$($extension:literal),+], $detect:expr;)*) => {
        pub(crate) const EXTENSIONS: &[&str] = &[$($($extension),+),*];

        #[cfg(feature = "bitmap")]
        pub(crate) const BUILT_IN: &[crate::ImageFormat] = &[$({
            #[cfg(feature = $feature)]
            let decode = $module::decode;
            #[cfg(not(feature = $feature))]
            let decode = |_: &_, _: &_, _: &mut _| {
                let cause = concat!("this image needs sutler's `", $feature, "` feature");
                Err(sutler_core::Error::unsupported(cause))
            };
            crate::ImageFormat::new($name, &[$($extension),+], $detect, decode)
        }),*];
    };
}

built_in! {
    png, "png", "PNG", ["png"], |file, _| file.starts_with(b"\x89PNG");
    jpeg, "jpeg", "JPEG", ["jpg", "jpeg"], |file, _| file.starts_with(b"\xff\xd8\xff");
    // Only a TGA of version 2 has a signature.
    tga, "tga", "TGA", ["tga"], |file, name| {
        file.ends_with(b"TRUEVISION-XFILE.\0") || name.to_ascii_lowercase().ends_with(".tga")
    };
    bmp, "bmp", "BMP", ["bmp"], |file, _| file.starts_with(b"BM");
    webp, "webp", "WebP", ["webp"], |file, _| file.starts_with(b"RIFF") && file.get(8..12) == Some(b"WEBP");
    dds, "dds", "DDS", ["dds"], |file, _| file.starts_with(DDS_SIGNATURE);
    ktx2, "ktx2", "KTX2", ["ktx2"], |file, _| file.starts_with(KTX2_SIGNATURE);
    hdr, "hdr", "Radiance HDR", ["hdr"], |file, _| file.starts_with(b"#?RADIANCE") || file.starts_with(b"#?RGBE");
    exr, "exr", "OpenEXR", ["exr"], |file, _| file.starts_with(b"v/1\x01");
}
