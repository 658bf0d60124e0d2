//! Well-known formats of images that nothing here reads, so that a build can name their files.

/// See [`BuildHints::foreign_formats`](sutler_core::cook::BuildHints::foreign_formats).
pub(super) const FORMATS: &[(&str, &[&str], &str)] = &[
    ("AVIF", &["avif"], "png"),
    ("GIF", &["gif"], "png"),
    ("GIMP", &["xcf"], "png"),
    ("HEIF", &["heic", "heif"], "png"),
    ("JPEG 2000", &["jp2"], "png"),
    ("JPEG XL", &["jxl"], "png"),
    ("Krita", &["kra"], "png"),
    ("PCX", &["pcx"], "png"),
    ("Photoshop", &["psd", "psb"], "png"),
    ("QOI", &["qoi"], "png"),
    ("SVG", &["svg"], "png"),
    ("TIFF", &["tif", "tiff"], "png"),
    ("ASTC", &["astc"], "ktx2"),
    ("Basis", &["basis"], "ktx2"),
    ("KTX 1", &["ktx"], "ktx2"),
    ("PowerVR", &["pvr"], "ktx2"),
];
