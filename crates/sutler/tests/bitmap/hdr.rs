//! Radiance HDR.

use sutler::{ColorSpace, ErrorKind, PixelFormat};

use crate::notes::{SILENT, notes};
use crate::{assert_refused, decode, floats};

fn file(header: &str, size: &str, data: &[u8]) -> Vec<u8> {
    [format!("#?RADIANCE\n{header}FORMAT=32-bit_rle_rgbe\n\n{size}\n").as_bytes(), data].concat()
}

/// Two rows of 8: one with runs for each channel, and one with whole pixels and their runs.
pub(crate) fn sample() -> Vec<u8> {
    let channels = [2, 2, 0, 8, 136, 128, 3, 0, 32, 64, 133, 96, 136, 0, 136, 129];
    let pixels = [128, 64, 32, 132, 1, 1, 1, 6, 9, 9, 9, 0];
    file("", "-Y 2 +X 8", &[&channels[..], &pixels].concat())
}

fn reds(file: &[u8]) -> Vec<f32> {
    floats(file).iter().map(|texel| texel[0]).collect()
}

#[test]
fn each_coding_gives_linear_floats() {
    let bitmap = decode(&sample()).unwrap();
    assert_eq!(
        (bitmap.format(), bitmap.color_space()),
        (PixelFormat::Rgba16Float, Some(ColorSpace::Linear))
    );
    let first = [0.0, 0.25, 0.5, 0.75, 0.75, 0.75, 0.75, 0.75].map(|green| [1.0, green, 0.0, 1.0]);
    let second = [&[[8.0, 4.0, 2.0, 1.0]; 7][..], &[[0.0, 0.0, 0.0, 1.0]]].concat();
    assert_eq!((floats(&sample()), notes(&sample())), ([&first[..], &second].concat(), SILENT));
    let long_run = file("", "-Y 1 +X 259", &[128, 0, 0, 129, 1, 1, 1, 2, 1, 1, 1, 1]);
    assert_eq!(reds(&long_run), [1.0; 259]);
}

#[test]
fn values_that_halves_cannot_hold_get_single_precision() {
    for (exponent, value) in [(149, 1_048_576.0), (109, 1.0 / 1_048_576.0)] {
        let file = file("", "-Y 1 +X 1", &[128, 0, 0, exponent]);
        assert_eq!(
            (decode(&file).unwrap().format(), reds(&file)),
            (PixelFormat::Rgba32Float, vec![value])
        );
    }
}

#[test]
fn every_orientation_is_turned_upright() {
    // Upright, the rows are 1 2 3 and 4 5 6. Y points up.
    for (size, stored) in [
        ("-Y 2 +X 3", [1, 2, 3, 4, 5, 6]),
        ("-Y 2 -X 3", [3, 2, 1, 6, 5, 4]),
        ("+Y 2 +X 3", [4, 5, 6, 1, 2, 3]),
        ("+Y 2 -X 3", [6, 5, 4, 3, 2, 1]),
        ("+X 3 -Y 2", [1, 4, 2, 5, 3, 6]),
        ("+X 3 +Y 2", [4, 1, 5, 2, 6, 3]),
        ("-X 3 -Y 2", [3, 6, 2, 5, 1, 4]),
        ("-X 3 +Y 2", [6, 3, 5, 2, 4, 1]),
    ] {
        let file = file("", size, stored.map(|red| [red, 0, 0, 136]).as_flattened());
        let found = (decode(&file).unwrap().width(), reds(&file));
        assert_eq!(found, (3, vec![1.0, 2.0, 3.0, 4.0, 5.0, 6.0]), "{size}");
    }
}

#[test]
fn exposures_are_undone_and_other_primaries_are_reported() {
    let with = |header| file(header, "-Y 1 +X 1", &[128, 128, 128, 129]);
    assert_eq!(
        floats(&with("EXPOSURE=2\nEXPOSURE= 4e0\nCOLORCORR=1 0.5 2\n")),
        [[0.125, 0.25, 0.0625, 1.0]]
    );
    assert_eq!(
        (reds(&with("EXPOSURE=0\n")), notes(&with("EXPOSURE=0\n")).1),
        (vec![1.0], vec![ErrorKind::Invalid])
    );
    assert_eq!(notes(&with("PRIMARIES=0 0 0 0 0 0 0 0\n")), SILENT);
    assert_eq!(
        notes(&with("PRIMARIES=.7 .3 .17 .8 .13 .05 .3 .3\n")),
        (true, vec![ErrorKind::Unsupported])
    );
}

#[test]
fn damage_and_absurd_sizes_are_refused() {
    assert_refused(
        &file("FORMAT=32-bit_rle_xyze\n", "-Y 1 +X 1", &[0; 4]),
        ErrorKind::Unsupported,
        "xyze",
    );
    assert_refused(&file("", "-Y 1 -Y 1", &[0; 4]), ErrorKind::Invalid, "a size such as");
    assert_refused(&file("", "-Y 99999 +X 99999", &[0; 4]), ErrorKind::TooLarge, "limit");
    assert_refused(&file("", "-Y 999 +X 999", &[0; 4]), ErrorKind::Invalid, "that it claims");
    for row in
        [&[2, 2, 0, 9][..], &[2, 2, 0, 8, 137, 0], &[2, 2, 0, 8, 0], &[9, 9, 9, 9, 1, 1, 1, 8]]
    {
        assert_refused(&file("", "-Y 1 +X 8", row), ErrorKind::Invalid, "run-length");
    }
}
