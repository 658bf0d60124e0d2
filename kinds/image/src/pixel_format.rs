//! The one table of pixel formats. Sizes, file headers, the cooked form and decoding all go by it.

mod bc;
#[cfg(test)]
mod tests;
pub(crate) mod texel;

use std::fmt;

use sutler_blocks::decode;
use sutler_core::{Error, Result};

#[cfg(feature = "texture")]
use crate::settings::GpuFamily::{self, Astc, Bc, Etc2};
use Codec::{Float, Snorm, Unorm8};
use texel::{PixelCodec, Texel};

/// How the processor decodes a format. A block's decoder fills a tile of its pixels, row by row.
#[derive(Clone, Copy)]
pub(crate) enum Codec {
    /// Uncompressed pixels, which can be written too.
    Pixels(PixelCodec),
    /// Blocks that decode to bytes.
    Unorm8(fn(block: &[u8], tile: &mut [[u8; 4]])),
    /// Blocks that decode to floats.
    Float(fn(block: &[u8], tile: &mut [Texel])),
    /// Blocks that decode to floats from −1 to 1, which RGBA8 spreads over its whole range.
    Snorm(fn(block: &[u8], tile: &mut [Texel])),
}

/// One row of the table. An id of 0 means that the API has no such format.
pub(crate) struct FormatInfo {
    pub(crate) name: &'static str,
    /// The byte that stands for it in a cooked bitmap. It must never change.
    pub(crate) cooked_id: u8,
    block_size: [u32; 2],
    block_len: usize,
    /// How many of red, green, blue and alpha it stores.
    pub(crate) channels: usize,
    /// Its linear, sRGB and typeless `DXGI_FORMAT`.
    #[cfg(feature = "dds")]
    pub(crate) dxgi: [u32; 3],
    /// Its linear and sRGB `VkFormat`.
    #[cfg(feature = "ktx2")]
    pub(crate) vulkan: [u32; 2],
    /// The narrowest uncompressed format of four channels that holds its values.
    pub(crate) expanded: PixelFormat,
    /// The GPUs that take it, unless all do.
    #[cfg(feature = "texture")]
    pub(crate) family: Option<GpuFamily>,
    codec: Option<Codec>,
}

macro_rules! pixel_formats {
    ($(
        $(#[doc = $doc:literal])+ $(#[cfg($only:meta)])?
        $name:ident: $id:expr, $size:expr, $len:expr, $channels:expr, $dxgi:expr, $vulkan:expr,
        $expanded:ident, $family:expr, $codec:expr;
    )*) => {
        /// How pixels are stored. Each is a GPU texture format; numbers are little-endian.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        pub enum PixelFormat {
            $($(#[doc = $doc])+ $(#[cfg($only)])? $name,)*
        }

        /// In the order of the enum's variants.
        const TABLE: &[(PixelFormat, FormatInfo)] = &[$($(#[cfg($only)])? (PixelFormat::$name, FormatInfo {
            name: stringify!($name), cooked_id: $id, block_size: $size, block_len: $len, channels: $channels,
            #[cfg(feature = "dds")] dxgi: $dxgi,
            #[cfg(feature = "ktx2")] vulkan: $vulkan,
            expanded: PixelFormat::$expanded,
            #[cfg(feature = "texture")] family: $family,
            codec: $codec,
        }),)*];
    };
}

// The columns are the fields of `FormatInfo`.
pixel_formats! {
    /// Red, green, blue and alpha, a byte each.
    Rgba8:          0, [1, 1],  4, 4, [28, 29, 27], [ 37,  43], Rgba8,       None,       Some(texel::UNORM8);
    /// One 16-bit channel, where 65,535 means 1.
    R16:            1, [1, 1],  2, 1, [56,  0,  0], [ 70,   0], Rgba16,      None,       Some(texel::UNORM16);
    /// Two 16-bit channels, where 65,535 means 1.
    Rg16:           2, [1, 1],  4, 2, [35,  0,  0], [ 77,   0], Rgba16,      None,       Some(texel::UNORM16);
    /// Four 16-bit channels, where 65,535 means 1.
    Rgba16:         3, [1, 1],  8, 4, [11,  0,  0], [ 91,   0], Rgba16,      None,       Some(texel::UNORM16);
    /// One half-precision float.
    R16Float:       4, [1, 1],  2, 1, [54,  0,  0], [ 76,   0], Rgba16Float, None,       Some(texel::FLOAT16);
    /// Two half-precision floats.
    Rg16Float:      5, [1, 1],  4, 2, [34,  0,  0], [ 83,   0], Rgba16Float, None,       Some(texel::FLOAT16);
    /// Four half-precision floats.
    Rgba16Float:    6, [1, 1],  8, 4, [10,  0,  0], [ 97,   0], Rgba16Float, None,       Some(texel::FLOAT16);
    /// One single-precision float.
    R32Float:       7, [1, 1],  4, 1, [41,  0, 39], [100,   0], Rgba32Float, None,       Some(texel::FLOAT32);
    /// Two single-precision floats.
    Rg32Float:      8, [1, 1],  8, 2, [16,  0, 15], [103,   0], Rgba32Float, None,       Some(texel::FLOAT32);
    /// Four single-precision floats.
    Rgba32Float:    9, [1, 1], 16, 4, [ 2,  0,  1], [109,   0], Rgba32Float, None,       Some(texel::FLOAT32);
    /// Unsigned floats of 11, 11 and 10 bits, red lowest.
    Rg11b10Float:  10, [1, 1],  4, 3, [26,  0,  0], [122,   0], Rgba16Float, None,       Some(texel::RG11B10);
    /// Three 9-bit mantissas, red lowest, under a shared 5-bit exponent.
    Rgb9e5Float:   11, [1, 1],  4, 3, [67,  0,  0], [123,   0], Rgba16Float, None,       Some(texel::RGB9E5);
    /// BC1 (DXT1): colour with 1-bit alpha.
    Bc1:           12, [4, 4],  8, 4, [71, 72, 70], [133, 134], Rgba8,       Some(Bc),   Some(Unorm8(bc::bc1));
    /// BC1 whose transparent pixels are meant as opaque black.
    Bc1Opaque:     13, [4, 4],  8, 3, [ 0,  0,  0], [131, 132], Rgba8,       Some(Bc),   Some(Unorm8(bc::bc1_opaque));
    /// BC2 (DXT3): colour with 4-bit alpha.
    Bc2:           14, [4, 4], 16, 4, [74, 75, 73], [135, 136], Rgba8,       Some(Bc),   Some(Unorm8(bc::bc2));
    /// BC3 (DXT5): colour with interpolated alpha.
    Bc3:           15, [4, 4], 16, 4, [77, 78, 76], [137, 138], Rgba8,       Some(Bc),   Some(Unorm8(bc::bc3));
    /// BC4: one channel.
    Bc4:           16, [4, 4],  8, 1, [80,  0, 79], [139,   0], Rgba8,       Some(Bc),   Some(Float(bc::bc4_5::<false>));
    /// BC4: one channel from −1 to 1.
    Bc4Signed:     17, [4, 4],  8, 1, [81,  0,  0], [140,   0], Rgba16Float, Some(Bc),   Some(Snorm(bc::bc4_5::<true>));
    /// BC5: two channels.
    Bc5:           18, [4, 4], 16, 2, [83,  0, 82], [141,   0], Rgba8,       Some(Bc),   Some(Float(bc::bc4_5::<false>));
    /// BC5: two channels from −1 to 1.
    Bc5Signed:     19, [4, 4], 16, 2, [84,  0,  0], [142,   0], Rgba16Float, Some(Bc),   Some(Snorm(bc::bc4_5::<true>));
    /// BC6H: high dynamic range colour.
    Bc6h:          20, [4, 4], 16, 3, [95,  0, 94], [143,   0], Rgba16Float, Some(Bc),   Some(Float(bc::bc6h::<false>));
    /// BC6H: high dynamic range colour that may be negative.
    Bc6hSigned:    21, [4, 4], 16, 3, [96,  0,  0], [144,   0], Rgba16Float, Some(Bc),   Some(Float(bc::bc6h::<true>));
    /// BC7: colour and alpha.
    Bc7:           22, [4, 4], 16, 4, [98, 99, 97], [145, 146], Rgba8,       Some(Bc),   Some(Unorm8(bc::bc7));
    /// ETC2: colour.
    Etc2Rgb:       23, [4, 4],  8, 3, [ 0,  0,  0], [147, 148], Rgba8,       Some(Etc2), Some(Unorm8(decode::etc2_rgb));
    /// ETC2: colour with 1-bit alpha.
    Etc2RgbA1:     24, [4, 4],  8, 4, [ 0,  0,  0], [149, 150], Rgba8,       Some(Etc2), Some(Unorm8(decode::etc2_rgb_a1));
    /// ETC2: colour and alpha.
    Etc2Rgba:      25, [4, 4], 16, 4, [ 0,  0,  0], [151, 152], Rgba8,       Some(Etc2), Some(Unorm8(decode::etc2_rgba));
    /// EAC: one channel.
    EacR11:        26, [4, 4],  8, 1, [ 0,  0,  0], [153,   0], Rgba8,       Some(Etc2), Some(Float(decode::eac));
    /// EAC: one channel from −1 to 1.
    EacR11Signed:  27, [4, 4],  8, 1, [ 0,  0,  0], [154,   0], Rgba16Float, Some(Etc2), Some(Snorm(decode::eac_signed));
    /// EAC: two channels.
    EacRg11:       28, [4, 4], 16, 2, [ 0,  0,  0], [155,   0], Rgba8,       Some(Etc2), Some(Float(decode::eac));
    /// EAC: two channels from −1 to 1.
    EacRg11Signed: 29, [4, 4], 16, 2, [ 0,  0,  0], [156,   0], Rgba16Float, Some(Etc2), Some(Snorm(decode::eac_signed));
    /// ASTC in blocks of 4×4.
    Astc4x4:       30, [4, 4], 16, 4, [ 0,  0,  0], [157, 158], Rgba8,       Some(Astc), Some(Unorm8(astc::<4, 4>));
    /// ASTC in blocks of 5×4.
    Astc5x4:       31, [5, 4], 16, 4, [ 0,  0,  0], [159, 160], Rgba8,       Some(Astc), Some(Unorm8(astc::<5, 4>));
    /// ASTC in blocks of 5×5.
    Astc5x5:       32, [5, 5], 16, 4, [ 0,  0,  0], [161, 162], Rgba8,       Some(Astc), Some(Unorm8(astc::<5, 5>));
    /// ASTC in blocks of 6×5.
    Astc6x5:       33, [6, 5], 16, 4, [ 0,  0,  0], [163, 164], Rgba8,       Some(Astc), Some(Unorm8(astc::<6, 5>));
    /// ASTC in blocks of 6×6.
    Astc6x6:       34, [6, 6], 16, 4, [ 0,  0,  0], [165, 166], Rgba8,       Some(Astc), Some(Unorm8(astc::<6, 6>));
    /// ASTC in blocks of 8×5.
    Astc8x5:       35, [8, 5], 16, 4, [ 0,  0,  0], [167, 168], Rgba8,       Some(Astc), Some(Unorm8(astc::<8, 5>));
    /// ASTC in blocks of 8×6.
    Astc8x6:       36, [8, 6], 16, 4, [ 0,  0,  0], [169, 170], Rgba8,       Some(Astc), Some(Unorm8(astc::<8, 6>));
    /// ASTC in blocks of 8×8.
    Astc8x8:       37, [8, 8], 16, 4, [ 0,  0,  0], [171, 172], Rgba8,       Some(Astc), Some(Unorm8(astc::<8, 8>));
    /// ASTC in blocks of 10×5.
    Astc10x5:      38, [10, 5], 16, 4, [ 0,  0,  0], [173, 174], Rgba8,       Some(Astc), Some(Unorm8(astc::<10, 5>));
    /// ASTC in blocks of 10×6.
    Astc10x6:      39, [10, 6], 16, 4, [ 0,  0,  0], [175, 176], Rgba8,       Some(Astc), Some(Unorm8(astc::<10, 6>));
    /// ASTC in blocks of 10×8.
    Astc10x8:      40, [10, 8], 16, 4, [ 0,  0,  0], [177, 178], Rgba8,       Some(Astc), Some(Unorm8(astc::<10, 8>));
    /// ASTC in blocks of 10×10.
    Astc10x10:     41, [10, 10], 16, 4, [ 0,  0,  0], [179, 180], Rgba8,       Some(Astc), Some(Unorm8(astc::<10, 10>));
    /// ASTC in blocks of 12×10.
    Astc12x10:     42, [12, 10], 16, 4, [ 0,  0,  0], [181, 182], Rgba8,       Some(Astc), Some(Unorm8(astc::<12, 10>));
    /// ASTC in blocks of 12×12.
    Astc12x12:     43, [12, 12], 16, 4, [ 0,  0,  0], [183, 184], Rgba8,       Some(Astc), Some(Unorm8(astc::<12, 12>));
    /// For tests: blocks that are neither square nor 4 wide, with one grey byte for each pixel.
    #[cfg(test)]
    Grey5x3:      254, [5, 3], 15, 3, [ 0,  0,  0], [900, 901], Rgba8,       None,       Some(Unorm8(tests::grey));
    /// For tests: a format that only a GPU can decode.
    #[cfg(test)]
    Gpu6x5:       255, [6, 5], 16, 4, [200,  0,  0], [902,   0], Rgba8,       None,       None;
}

fn astc<const WIDTH: usize, const HEIGHT: usize>(block: &[u8], tile: &mut [[u8; 4]]) {
    decode::astc(block, [WIDTH, HEIGHT], tile);
}

impl PixelFormat {
    /// Whether pixels are stored in compressed blocks.
    pub const fn is_compressed(self) -> bool {
        !matches!(self.block_size(), [1, 1])
    }

    /// The width and height of a block, in pixels. An uncompressed format's block is one pixel.
    pub const fn block_size(self) -> [u32; 2] {
        self.info().block_size
    }

    /// The bytes in a block.
    pub const fn block_len(self) -> usize {
        self.info().block_len
    }

    /// The bytes in an image of this size, or `u64::MAX` if there would be more.
    pub const fn image_len(self, width: u32, height: u32) -> u64 {
        let [across, down] = self.block_size();
        (width.div_ceil(across) as u64 * height.div_ceil(down) as u64)
            .saturating_mul(self.block_len() as u64)
    }

    /// Whether an image of this size is whole blocks, as GPUs require of a texture's largest level.
    pub const fn is_block_aligned(self, width: u32, height: u32) -> bool {
        let [across, down] = self.block_size();
        width.is_multiple_of(across) && height.is_multiple_of(down)
    }

    pub(crate) const fn info(self) -> &'static FormatInfo {
        &TABLE[self as usize].1
    }

    /// The first format whose row passes a test.
    pub(crate) fn find(test: impl Fn(&FormatInfo) -> bool) -> Option<Self> {
        TABLE.iter().find(|(_, info)| test(info)).map(|(format, _)| *format)
    }

    /// Whether the format is used for sRGB-encoded colour. The others always hold linear values.
    pub const fn can_be_srgb(self) -> bool {
        self.info().channels >= 3 && matches!(self.info().expanded, Self::Rgba8 | Self::Rgba16)
    }

    /// Whether its values can lie outside 0..1.
    #[cfg(feature = "texture")]
    pub(crate) const fn is_float(self) -> bool {
        matches!(self.info().expanded, Self::Rgba16Float | Self::Rgba32Float)
    }

    pub(crate) fn codec(self) -> Result<Codec> {
        self.info().codec.ok_or_else(|| {
            Error::unsupported(format!("{self} pixels can be decoded only by a GPU"))
                .with_remedy("store the image in another format for this platform")
        })
    }

    pub(crate) fn pixel_codec(self) -> Result<PixelCodec> {
        match self.codec()? {
            Codec::Pixels(codec) => Ok(codec),
            _ => Err(Error::unsupported(format!("{self} pixels cannot be changed one by one"))),
        }
    }
}

impl fmt::Display for PixelFormat {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.info().name)
    }
}
