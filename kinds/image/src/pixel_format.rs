//! How pixels are stored.

pub(crate) mod bc;
pub(crate) mod texel;

use std::fmt;

/// How pixels are stored. Each is a GPU texture format; numbers are little-endian.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum PixelFormat {
    /// Red, green, blue and alpha, a byte each.
    Rgba8,
    /// One 16-bit channel, where 65,535 means 1.
    R16,
    /// Two 16-bit channels, where 65,535 means 1.
    Rg16,
    /// Four 16-bit channels, where 65,535 means 1.
    Rgba16,
    /// One half-precision float.
    R16Float,
    /// Two half-precision floats.
    Rg16Float,
    /// Four half-precision floats.
    Rgba16Float,
    /// One single-precision float.
    R32Float,
    /// Two single-precision floats.
    Rg32Float,
    /// Four single-precision floats.
    Rgba32Float,
    /// Unsigned floats of 11, 11 and 10 bits, red lowest.
    Rg11b10Float,
    /// Three 9-bit mantissas, red lowest, under a shared 5-bit exponent.
    Rgb9e5Float,
    /// BC1 (DXT1): colour with 1-bit alpha.
    Bc1,
    /// BC1 whose transparent pixels are meant as opaque black.
    Bc1Opaque,
    /// BC2 (DXT3): colour with 4-bit alpha.
    Bc2,
    /// BC3 (DXT5): colour with interpolated alpha.
    Bc3,
    /// BC4: one channel.
    Bc4,
    /// BC4: one channel from −1 to 1.
    Bc4Signed,
    /// BC5: two channels.
    Bc5,
    /// BC5: two channels from −1 to 1.
    Bc5Signed,
    /// BC6H: high dynamic range colour.
    Bc6h,
    /// BC6H: high dynamic range colour that may be negative.
    Bc6hSigned,
    /// BC7: colour and alpha.
    Bc7,
}

impl PixelFormat {
    /// Whether pixels are stored in compressed blocks.
    pub const fn is_compressed(self) -> bool {
        self.block_size()[0] > 1
    }

    /// The width and height of a block, in pixels. An uncompressed format's block is one pixel.
    pub const fn block_size(self) -> [u32; 2] {
        use PixelFormat::*;
        match self {
            Rgba8 | R16 | Rg16 | Rgba16 | R16Float | Rg16Float | Rgba16Float | R32Float
            | Rg32Float | Rgba32Float | Rg11b10Float | Rgb9e5Float => [1, 1],
            Bc1 | Bc1Opaque | Bc2 | Bc3 | Bc4 | Bc4Signed | Bc5 | Bc5Signed | Bc6h | Bc6hSigned
            | Bc7 => [4, 4],
        }
    }

    /// The bytes in a block.
    pub const fn block_len(self) -> usize {
        use PixelFormat::*;
        match self {
            R16 | R16Float => 2,
            Rgba8 | Rg16 | Rg16Float | R32Float | Rg11b10Float | Rgb9e5Float => 4,
            Rgba16 | Rgba16Float | Rg32Float | Bc1 | Bc1Opaque | Bc4 | Bc4Signed => 8,
            Rgba32Float | Bc2 | Bc3 | Bc5 | Bc5Signed | Bc6h | Bc6hSigned | Bc7 => 16,
        }
    }

    /// The bytes in an image of this size, or `u64::MAX` if there would be more.
    pub const fn image_len(self, width: u32, height: u32) -> u64 {
        let [across, down] = self.block_size();
        (width.div_ceil(across) as u64 * height.div_ceil(down) as u64)
            .saturating_mul(self.block_len() as u64)
    }

    /// How many of red, green, blue and alpha it stores.
    pub(crate) const fn channels(self) -> usize {
        use PixelFormat::*;
        match self {
            R16 | R16Float | R32Float | Bc4 | Bc4Signed => 1,
            Rg16 | Rg16Float | Rg32Float | Bc5 | Bc5Signed => 2,
            Rg11b10Float | Rgb9e5Float | Bc1Opaque | Bc6h | Bc6hSigned => 3,
            Rgba8 | Rgba16 | Rgba16Float | Rgba32Float | Bc1 | Bc2 | Bc3 | Bc7 => 4,
        }
    }

    /// Whether the format is used for sRGB-encoded colour. The others always hold linear values.
    pub(crate) const fn can_be_srgb(self) -> bool {
        use PixelFormat::*;
        matches!(self, Rgba8 | Rgba16 | Bc1 | Bc1Opaque | Bc2 | Bc3 | Bc7)
    }
}

impl fmt::Display for PixelFormat {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Debug::fmt(self, f)
    }
}
