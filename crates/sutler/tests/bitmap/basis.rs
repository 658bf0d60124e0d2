//! Basis Universal in KTX2.

use sutler::settings::GpuFamily;
use sutler::vfs::Memory;
use sutler::{Assets, Bitmap, ColorSpace, ErrorKind, PixelFormat, Shape};

use crate::containers::{ktx2, set, with_section};
use crate::{assert_refused, decode, pixels};

const ETC1S: u8 = 163;
const UASTC: u8 = 166;
/// The colour of every block in [`uastc`], and of every other block in [`etc1s`].
const COLOR: [u8; 4] = [134, 68, 200, 134];

/// Writes from the lowest bit of each byte.
#[derive(Default)]
struct Bits(Vec<bool>);

impl Bits {
    fn put(&mut self, value: u32, len: u32) -> &mut Self {
        self.0.extend((0..len).map(|at| value >> at & 1 == 1));
        self
    }

    /// A Huffman table in which every code has `len` bits.
    fn table(&mut self, len: u32) -> &mut Self {
        self.put(1 << len, 14).put(21, 5);
        for own in [17, 18, 19, 20, 0, 8, 7, 9, 6, 10, 5, 11, 4, 12, 3, 13, 2, 14, 1, 15, 16] {
            self.put((own == len).into(), 3);
        }
        self.0.extend(vec![false; 1 << len]);
        self
    }

    fn symbol(&mut self, symbol: u32, len: u32) -> &mut Self {
        self.put(symbol.reverse_bits() >> (32 - len), len)
    }

    fn bytes(&self) -> Vec<u8> {
        let byte = |bits: &[bool]| bits.iter().rfold(0, |byte, &bit| byte << 1 | u8::from(bit));
        self.0.chunks(8).map(byte).collect()
    }
}

fn described(file: Vec<u8>, model: u8, transfer: u8, channels: &[u8]) -> Vec<u8> {
    let mut descriptor = [&[0; 12][..], &[model, 1, transfer], &[0; 13]].concat();
    for &channel in channels {
        descriptor.extend([&[0, 0, 0, channel][..], &[0; 12]].concat());
    }
    with_section(file, 48, &descriptor)
}

/// Two layers of 6×6 and 3×3, in blocks of one colour.
fn uastc(scheme: u32, transfer: u8, channel: u8) -> Vec<u8> {
    let mut block = Bits::default();
    block.put(0x17, 5).put(u32::from_le_bytes(COLOR), 32);
    // The nearest block of ETC1.
    block.put(1, 1).put(0, 3).put(2, 2).put(16, 5).put(8, 5).put(24, 5);
    let block = [block.bytes(), vec![0; 8]].concat();
    let file = ktx2(0, 6, 2, 1, scheme, &[&block.repeat(8), &block.repeat(2)]);
    described(file, UASTC, transfer, &[channel])
}

/// 8×8, in blocks that are grey and coloured in turn. Its second slice is all grey.
fn etc1s(transfer: u8, channels: &[u8]) -> Vec<u8> {
    let mut endpoints = Bits::default();
    endpoints.table(5).table(5).table(5).table(3).put(0, 1);
    // Each is a step from the last, which starts at 16 of 32.
    for steps in [[0, 0, 0], [0, 24, 8]] {
        endpoints.symbol(0, 3).symbol(steps[0], 5).symbol(steps[1], 5).symbol(steps[2], 5);
    }
    let selectors = Bits::default().put(0b100, 3).put(0xaaaa_aaaa, 32).bytes();
    let tables = Bits::default().table(8).table(1).table(1).table(1).put(8, 13).bytes();
    let [color, alpha] = [[0, 1, 1, 1], [0; 4]].map(|steps| {
        let mut slice = Bits::default();
        slice.symbol(0xff, 8);
        for step in steps {
            slice.symbol(step, 1).symbol(0, 1);
        }
        slice.bytes()
    });
    let endpoints = endpoints.bytes();
    let numbers = [2 | 1 << 16, endpoints.len(), selectors.len(), tables.len(), 0];
    let image = [0, 0, color.len(), color.len(), alpha.len()];
    let numbers = numbers.into_iter().chain(image).flat_map(|it| (it as u32).to_le_bytes());
    let global = [numbers.collect(), endpoints, selectors, tables].concat();

    let mut file = ktx2(0, 8, 0, 1, 1, &[&[color, alpha].concat()]);
    for (at, value) in [(64, file.len()), (72, global.len()), (96, 0)] {
        set(&mut file, at, value as u32);
    }
    described([file, global].concat(), ETC1S, transfer, channels)
}

pub(crate) fn samples() -> [Vec<u8>; 2] {
    [uastc(0, 2, 3), etc1s(2, &[0, 15])]
}

fn assets_with(file: &[u8]) -> Assets {
    let memory = Memory::new("test");
    memory.insert("a.ktx2", file.to_vec()).unwrap();
    Assets::builder().mount(memory).threads(0).build().unwrap()
}

fn load_for(file: &[u8], families: &[GpuFamily]) -> Bitmap {
    let assets = assets_with(file);
    GpuFamily::set_for(&assets, families).unwrap();
    Bitmap::clone(&assets.load::<Bitmap>("a.ktx2").unwrap().read())
}

#[test]
fn with_no_device_it_is_rgba8() {
    for scheme in [0, 2, 3] {
        let bitmap = decode(&uastc(scheme, 2, 3)).unwrap();
        assert_eq!((bitmap.shape(), bitmap.levels()), (Shape::Array(2), 2));
        assert_eq!(bitmap.color_space(), Some(ColorSpace::Srgb));
        assert_eq!(bitmap.surface(1, 1).unwrap().pixels()[..], COLOR.repeat(9));
    }
    assert_eq!(pixels(&etc1s(1, &[0, 15])), [[[134; 4]; 4], [COLOR; 4]].concat().repeat(8));
    assert_eq!(pixels(&etc1s(1, &[0]))[4], [134, 68, 200, 255]);
    let bitmap = assets_with(&etc1s(1, &[0])).load::<Bitmap>("a.ktx2").unwrap().snapshot();
    assert_eq!(
        (bitmap.format(), bitmap.color_space()),
        (PixelFormat::Rgba8, Some(ColorSpace::Linear))
    );
}

#[test]
fn it_is_transcoded_to_the_best_format_that_the_device_takes() {
    use GpuFamily::{Astc, Bc, Etc2};
    use PixelFormat::*;
    let devices: [&[GpuFamily]; 5] = [&[Bc, Astc, Etc2], &[Bc], &[Astc], &[Etc2], &[]];
    for (file, formats) in [
        (uastc(2, 2, 3), [Astc4x4, Bc7, Astc4x4, Etc2Rgba, Rgba8]),
        (uastc(0, 1, 5), [Bc5, Bc5, Rgba8, EacRg11, Rgba8]),
        (etc1s(2, &[0]), [Etc2Rgb, Bc7, Astc4x4, Etc2Rgb, Rgba8]),
        (etc1s(2, &[0, 15]), [Etc2Rgba, Bc7, Astc4x4, Etc2Rgba, Rgba8]),
        (etc1s(1, &[3, 4]), [EacRg11, Bc5, Rgba8, EacRg11, Rgba8]),
    ] {
        let expected = decode(&file).unwrap();
        for (families, format) in devices.into_iter().zip(formats) {
            let bitmap = load_for(&file, families);
            assert_eq!(
                (bitmap.format(), bitmap.surfaces().len()),
                (format, expected.surfaces().len())
            );
            let (own, expected) = (bitmap.to_rgba8(), expected.pixels());
            let error = own.iter().zip(expected.iter()).map(|(a, b)| a.abs_diff(*b)).max();
            assert!(error <= Some(3), "{format} is off by {error:?}");
        }
    }
    assert_eq!(pixels(&uastc(0, 1, 5))[0], [134, 134, 0, 255]);
}

#[test]
fn any_block_of_uastc_is_an_error_or_the_same_pixels_in_astc() {
    let (mut rng, mut legal) = (fastrand::Rng::with_seed(1), 0);
    let blocks = std::iter::repeat_with(|| rng.u128(..).to_le_bytes()).take(1400);
    let file = |side, blocks: &[u8]| described(ktx2(0, side, 0, 1, 0, &[blocks]), UASTC, 1, &[3]);
    let blocks = Vec::from_iter(
        blocks.filter(|block| decode(&file(4, block)).is_ok()).inspect(|_| legal += 1),
    );
    assert!((1024..1400).contains(&legal));
    let file = file(128, blocks[..1024].as_flattened());
    assert_eq!(load_for(&file, &[GpuFamily::Astc]).to_rgba8()[..], *pixels(&file).as_flattened());
    for family in [GpuFamily::Bc, GpuFamily::Etc2] {
        assert!(load_for(&file, &[family]).format().is_compressed());
    }
}

#[test]
fn what_cannot_be_transcoded_is_refused_by_name() {
    let block = [0x45; 16];
    let with = |model| described(ktx2(0, 4, 0, 1, 0, &[&block]), model, 1, &[0]);
    assert_refused(&with(UASTC), ErrorKind::Invalid, "Basis Universal data is damaged");
    assert_refused(&with(169), ErrorKind::Unsupported, "colour model (169)");
    assert_refused(
        &ktx2(1_000_066_000, 4, 0, 1, 0, &[&block]),
        ErrorKind::Unsupported,
        "dynamic range",
    );
    for mut file in samples() {
        set(&mut file, 20, 1 << 30);
        assert_refused(&file, ErrorKind::TooLarge, "limit");
    }
}
