//! Volumes, from DDS and KTX2 to the strips of an upload.

use sutler::{Bitmap, Buffer, ErrorKind, PixelFormat, Pool, Shape, Texture};

use crate::containers::{dds, dx10, ktx2, set, with_keys};
use crate::{builder, load};

/// A slice of RGBA8 for each value, of which it has nothing else.
fn slices(side: usize, values: &[u8]) -> Vec<u8> {
    values.iter().flat_map(|&value| vec![value; side * side * 4]).collect()
}

fn volume_dds(side: u32, depth: u32, levels: u32, data: &[u8]) -> Vec<u8> {
    let mut file =
        dds(side, side, levels, &[0x41, 0, 32, 0xff, 0xff00, 0xff_0000, 0xff00_0000], data);
    set(&mut file, 24, depth);
    set(&mut file, 112, 0x20_0000);
    file
}

fn volume_ktx2(side: u32, depth: u32, scheme: u32, levels: &[&[u8]]) -> Vec<u8> {
    let mut file = ktx2(37, side, 0, 1, scheme, levels);
    set(&mut file, 28, depth);
    file
}

fn decode(file: Vec<u8>) -> sutler::Result<Bitmap> {
    Bitmap::decode(&file.into(), "", &Pool::with_limit(1 << 20))
}

#[test]
fn each_level_has_half_the_slices_of_the_last() {
    let levels = [slices(2, &[1, 2, 3, 4, 5]), slices(1, &[6, 7]), slices(1, &[8])];
    let mut modern = dx10(2, 3, 28, 1, false, &levels.concat());
    [(24, 5), (132, 4)].into_iter().for_each(|(at, value)| set(&mut modern, at, value));
    let as_ktx2 = |scheme| volume_ktx2(2, 5, scheme, &levels.each_ref().map(Vec::as_slice));
    for file in [volume_dds(2, 5, 3, &levels.concat()), modern, as_ktx2(0), as_ktx2(2)] {
        assert!(decode(file[..file.len() - 1].to_vec()).is_err());
        let bitmap = decode(file).unwrap();
        assert_eq!((bitmap.shape(), bitmap.levels()), (Shape::Volume(5), 3));
        let places = [(0, 0), (0, 1), (0, 2), (0, 3), (0, 4), (1, 0), (1, 1), (2, 0)];
        assert!(bitmap.surfaces().map(|it| (it.level(), it.layer())).eq(places));
        assert!(
            places
                .map(|(level, z)| bitmap.surface(level, z).unwrap().pixels()[0])
                .into_iter()
                .eq(1..=8)
        );
        assert!(bitmap.surface(1, 2).is_none() && bitmap.surface(3, 0).is_none());
    }
    let flipped = decode(with_keys(as_ktx2(0), &[("KTXorientation", "rdo")])).unwrap();
    assert!(flipped.surfaces().map(|it| it.pixels()[0]).eq([5, 4, 3, 2, 1, 7, 6, 8]));
}

#[test]
fn a_volume_with_the_wrong_slices_or_too_many_is_refused() {
    let new = |depth, count| {
        let surfaces = vec![Buffer::from(vec![0; 4]); count];
        Bitmap::from_surfaces(1, 1, PixelFormat::Rgba8, Shape::Volume(depth), surfaces).is_ok()
    };
    assert!((0..10).filter(|&count| new(4, count)).eq([4, 6, 7]));
    assert!(!new(0, 1));
    let kind = |file| decode(file).unwrap_err().kind();
    assert_eq!(kind(volume_dds(64, u32::MAX, 1, &[])), ErrorKind::TooLarge);
    assert_eq!(kind(volume_ktx2(64, 60_000, 2, &[&[0]])), ErrorKind::TooLarge);
    let mut array = volume_ktx2(1, 2, 0, &[&[0; 16]]);
    set(&mut array, 32, 2);
    assert_eq!(kind(array), ErrorKind::Unsupported);
}

#[test]
fn generated_levels_average_through_the_depth() {
    let files = [
        ("odd.dds", volume_dds(3, 5, 1, &slices(3, &[0, 50, 100, 150, 200]))),
        (
            "fog.dds",
            volume_dds(1, 4, 1, &[[255; 4], [0, 0, 0, 255], [9, 9, 9, 0], [255; 4]].concat()),
        ),
    ];
    let assets = builder(&files).build().unwrap();
    let generated = |descriptor| {
        let texture = load(&assets, descriptor);
        let smaller = texture.surfaces().filter(|surface| surface.level() > 0);
        Vec::from_iter(smaller.map(|surface| surface.pixels().to_vec()))
    };
    assert_eq!(generated("odd.dds{Linear}"), [[40; 4], [160; 4], [100; 4]]);
    // Colour is averaged in linear light, and weighted by alpha.
    assert_eq!(generated("fog.dds")[..2], [[188, 188, 188, 255], [255, 255, 255, 128]]);
    assert_eq!(load(&assets, "odd.dds{NoMips}").surfaces().len(), 5);
    for descriptor in ["odd.dds{Array}", "odd.dds;fog.dds"] {
        let error = assets.load::<Texture>(descriptor).unwrap_err();
        assert!(error.to_string().contains("is a volume"), "{error}");
    }
}

#[test]
fn the_strips_of_a_volume_add_up_to_its_surfaces() {
    let files = [("big.dds", volume_dds(260, 3, 1, &slices(260, &[1, 2, 3])))];
    let texture = load(&builder(&files).build().unwrap(), "big.dds{Linear}");
    let mut joined: Vec<(u32, u32, Vec<u8>)> = Vec::new();
    for strip in (0..).map_while(|index| texture.strip(index)) {
        if strip.rect().y == 0 {
            joined.push((strip.level(), strip.layer(), Vec::new()));
        }
        joined.last_mut().unwrap().2.extend(&strip.pixels()[..]);
    }
    assert_eq!((joined.len(), texture.strip(1).unwrap().layer()), (3 + 8, 0));
    assert!(texture.surfaces().map(|it| (it.level(), it.layer(), it.pixels().to_vec())).eq(joined));
}
