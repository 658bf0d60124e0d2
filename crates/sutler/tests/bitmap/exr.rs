//! OpenEXR.

use std::io::Cursor;

use exr::prelude::{
    AnyChannel, AnyChannels, Blocks, Compression, Encoding, FlatSamples, Image, IntegerBounds,
    Layer, LayerAttributes, LineOrder, Vec2, WritableImage, f16,
};
use sutler::{ColorSpace, ErrorKind, PixelFormat};

use crate::containers::set;
use crate::notes::{SILENT, notes};
use crate::{assert_refused, decode, floats};

type Flat = Image<Layer<AnyChannels<FlatSamples>>>;

fn halves(values: &[f32]) -> FlatSamples {
    FlatSamples::F16(values.iter().copied().map(f16::from_f32).collect())
}

fn image(size: (usize, usize), channels: Vec<(&str, FlatSamples)>) -> Flat {
    let channels = channels.into_iter().map(|(name, samples)| AnyChannel::new(name, samples));
    let channels = AnyChannels::sort(channels.collect());
    Image::from_layer(Layer::new(
        size,
        LayerAttributes::default(),
        Encoding::UNCOMPRESSED,
        channels,
    ))
}

fn write(image: &Flat) -> Vec<u8> {
    let mut file = Cursor::new(Vec::new());
    image.write().to_buffered(&mut file).unwrap();
    file.into_inner()
}

/// Red rises to the right and green downwards, over 20×18.
fn ramps(compression: Compression, blocks: Blocks) -> Vec<u8> {
    let channel = |value: fn(usize) -> usize| {
        halves(&Vec::from_iter((0..360).map(|at| value(at) as f32 / 8.0 + 1.0)))
    };
    let channels =
        vec![("R", channel(|at| at % 20)), ("G", channel(|at| at / 20)), ("B", channel(|_| 0))];
    let mut image = image((20, 18), channels);
    image.layer_data.encoding = Encoding { compression, blocks, line_order: LineOrder::Increasing };
    write(&image)
}

pub(crate) fn samples() -> [Vec<u8>; 2] {
    [
        ramps(Compression::ZIP16, Blocks::ScanLines),
        ramps(Compression::RLE, Blocks::Tiles(Vec2(16, 16))),
    ]
}

#[test]
fn rows_and_tiles_load_under_every_compression() {
    use Compression::*;
    let lossless = [Uncompressed, RLE, ZIP1, ZIP16, PIZ, PXR24].map(|it| (it, 0.0));
    for (compression, error) in lossless.into_iter().chain([(B44, 0.05), (DWAA(None), 0.1)]) {
        for blocks in [Blocks::ScanLines, Blocks::Tiles(Vec2(16, 8))] {
            let file = ramps(compression, blocks);
            let bitmap = decode(&file).unwrap();
            assert_eq!(
                (bitmap.format(), bitmap.color_space()),
                (PixelFormat::Rgba16Float, Some(ColorSpace::Linear))
            );
            assert_eq!((bitmap.width(), bitmap.height(), notes(&file)), (20, 18, SILENT));
            for (at, texel) in floats(&file).into_iter().enumerate() {
                let expected = [at % 20, at / 20, 0, 0].map(|steps| steps as f32 / 8.0 + 1.0);
                let is_near = texel.iter().zip(expected).all(|(own, it)| (own - it).abs() <= error);
                assert!(is_near, "{compression} has {texel:?} for {expected:?}");
            }
        }
    }
}

#[test]
fn channels_are_found_by_name_and_alpha_becomes_straight() {
    let dot = |channels: &[(&'static str, f32)]| {
        let file = write(&image(
            (1, 1),
            channels.iter().map(|&(name, it)| (name, halves(&[it]))).collect(),
        ));
        (floats(&file)[0], notes(&file).0)
    };
    assert_eq!(dot(&[("Y", 3.0)]), ([3.0, 3.0, 3.0, 1.0], false));
    assert_eq!(dot(&[("Z", -2.0)]), ([-2.0, -2.0, -2.0, 1.0], false));
    assert_eq!(dot(&[("Y", 3.0), ("A", 0.5)]), ([6.0, 6.0, 6.0, 0.5], false));
    assert_eq!(dot(&[("R", 1.0), ("G", 2.0), ("Z", 9.0)]), ([1.0, 2.0, 0.0, 1.0], true));
    assert_eq!(
        dot(&[("view.R", 1.0), ("view.G", 2.0), ("view.B", 3.0)]),
        ([1.0, 2.0, 3.0, 1.0], false)
    );
    let unnamed = image((1, 1), vec![("u", halves(&[0.0])), ("v", halves(&[0.0]))]);
    assert_refused(&write(&unnamed), ErrorKind::Unsupported, "neither RGB");
}

#[test]
fn one_channel_that_is_deeper_than_a_half_gives_single_precision() {
    let channels = vec![
        ("R", FlatSamples::F32(vec![1e9])),
        ("G", FlatSamples::U32(vec![7])),
        ("B", halves(&[0.5])),
    ];
    let file = write(&image((1, 1), channels));
    assert_eq!(
        (decode(&file).unwrap().format(), floats(&file)),
        (PixelFormat::Rgba32Float, vec![[1e9, 7.0, 0.5, 1.0]])
    );
}

#[test]
fn the_bitmap_is_the_display_window() {
    let shown = |position: (i32, i32)| {
        let mut image = image((2, 2), vec![("Y", halves(&[1.0, 2.0, 3.0, 4.0]))]);
        image.attributes.display_window = IntegerBounds::new((10, -10), (3, 2));
        image.layer_data.attributes.layer_position = position.into();
        let file = write(&image);
        (Vec::from_iter(floats(&file).iter().map(|texel| texel[0] as u8)), notes(&file).0)
    };
    assert_eq!(shown((11, -10)), (vec![0, 1, 2, 0, 3, 4], false));
    assert_eq!(shown((9, -11)), (vec![4, 0, 0, 0, 0, 0], true));
    assert_eq!(shown((12, -9)), (vec![0, 0, 0, 0, 0, 1], true));
    assert_eq!(shown((500, -10)), (vec![0; 6], true));
}

#[test]
fn sizes_that_a_file_only_claims_are_refused() {
    let after = |file: &[u8], text: &[u8]| {
        file.windows(text.len()).position(|it| it == text).unwrap() + text.len()
    };
    for window in [&b"dataWindow\0box2i\0"[..], b"displayWindow\0box2i\0"] {
        let mut file = ramps(Compression::ZIP16, Blocks::ScanLines);
        let at = after(&file, window);
        set(&mut file, at + 12, 900_000);
        assert_refused(&file, ErrorKind::TooLarge, "limit");
    }
    let mut file = ramps(Compression::DWAA(None), Blocks::ScanLines);
    // The block starts with its version, 2, and then has the sizes.
    let at = after(&file, &[2, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0]);
    set(&mut file, at - 4, 1 << 20);
    assert_refused(&file, ErrorKind::Invalid, "DWA");
}
