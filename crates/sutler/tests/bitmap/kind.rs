//! The type itself: making one in code, and choosing a file's format.

use sutler::{Bitmap, Buffer, ErrorKind, PixelFormat, Pool, Shape};

use crate::{assert_refused, png, tga};

#[test]
fn a_bitmap_made_in_code_must_be_consistent() {
    let error = |width, height, shape, lens: &[usize]| {
        let surfaces = lens.iter().map(|&len| Buffer::from(vec![0; len]));
        Bitmap::from_surfaces(width, height, PixelFormat::Rgba8, shape, surfaces)
            .unwrap_err()
            .to_string()
    };
    assert!(error(0, 1, Shape::Single, &[0]).contains("no pixels"));
    assert!(error(2, 2, Shape::Single, &[16, 8]).contains("take 4 bytes, not 8"));
    assert!(error(1, 1, Shape::Single, &[4, 4]).contains("at most 1 mip levels"));
    assert!(error(2, 1, Shape::Cube, &[8; 6]).contains("square"));
    assert!(error(1, 1, Shape::Array(2), &[4; 3]).contains("evenly"));
    assert!(error(1, 1, Shape::Array(0), &[4]).contains("evenly"));
    assert!(error(u32::MAX, u32::MAX, Shape::Single, &[4]).contains("not 4"));
}

#[test]
fn content_decides_the_format_and_a_tga_needs_its_name_or_footer() {
    let loads = |file: &[u8], name| Bitmap::decode(&file.into(), name, &Pool::new()).is_ok();
    assert!(loads(&png::sample(), "misnamed.jpg"));
    assert!(loads(&tga::sample(), "LOUD.TGA"));
    assert!(!loads(&tga::sample(), "misnamed.png"));
    assert!(loads(&[&tga::sample()[..], &[0; 8], b"TRUEVISION-XFILE.\0"].concat(), "misnamed.png"));
}

#[test]
fn a_file_that_is_something_else_says_what() {
    assert_refused(b"", ErrorKind::Invalid, "empty");
    assert_refused(b"GIF89a", ErrorKind::Unsupported, "GIF");
    assert_refused(
        b"version https://git-lfs.github.com/spec/v1\n",
        ErrorKind::Invalid,
        "git lfs pull",
    );
}
