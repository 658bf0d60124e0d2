//! The header's numbers for what describes an image's pixels.

use sutler::settings::GpuFamily;
use sutler::{Fallback, ImageRole, PixelFormat, Sampling};

use super::numbers::*;
use crate::error::{CallError, Result};

/// The header's number for each value of one of Sutler's enums.
pub(crate) struct Numbering<T: 'static> {
    /// The field or argument that holds such a number.
    name: &'static str,
    pairs: &'static [(u32, T)],
}

impl<T: Copy + PartialEq> Numbering<T> {
    pub(crate) fn value(&self, number: u32) -> Result<T> {
        let found = self.pairs.iter().find(|(own, _)| *own == number);
        found.map(|&(_, value)| value).ok_or_else(|| CallError::unknown(self.name, number))
    }

    /// Zero for a value that the header lacks.
    pub(crate) fn number(&self, value: T) -> u32 {
        self.pairs.iter().find(|(_, own)| *own == value).map_or(0, |&(number, _)| number)
    }

    /// The values whose numbers are the bits of `set`.
    pub(crate) fn values_in(&self, set: u32) -> Result<Vec<T>> {
        let bits = (0..u32::BITS).map(|place| 1 << place).filter(|bit| set & bit != 0);
        bits.map(|bit| self.value(bit)).collect()
    }
}

pub(crate) const FORMATS: Numbering<PixelFormat> = Numbering {
    name: "format",
    pairs: &[
        (RGBA8, PixelFormat::Rgba8),
        (R16, PixelFormat::R16),
        (RG16, PixelFormat::Rg16),
        (RGBA16, PixelFormat::Rgba16),
        (R16_FLOAT, PixelFormat::R16Float),
        (RG16_FLOAT, PixelFormat::Rg16Float),
        (RGBA16_FLOAT, PixelFormat::Rgba16Float),
        (R32_FLOAT, PixelFormat::R32Float),
        (RG32_FLOAT, PixelFormat::Rg32Float),
        (RGBA32_FLOAT, PixelFormat::Rgba32Float),
        (RG11B10_FLOAT, PixelFormat::Rg11b10Float),
        (RGB9E5_FLOAT, PixelFormat::Rgb9e5Float),
        (BC1, PixelFormat::Bc1),
        (BC1_OPAQUE, PixelFormat::Bc1Opaque),
        (BC2, PixelFormat::Bc2),
        (BC3, PixelFormat::Bc3),
        (BC4, PixelFormat::Bc4),
        (BC4_SIGNED, PixelFormat::Bc4Signed),
        (BC5, PixelFormat::Bc5),
        (BC5_SIGNED, PixelFormat::Bc5Signed),
        (BC6H, PixelFormat::Bc6h),
        (BC6H_SIGNED, PixelFormat::Bc6hSigned),
        (BC7, PixelFormat::Bc7),
        (ETC2_RGB, PixelFormat::Etc2Rgb),
        (ETC2_RGB_A1, PixelFormat::Etc2RgbA1),
        (ETC2_RGBA, PixelFormat::Etc2Rgba),
        (EAC_R11, PixelFormat::EacR11),
        (EAC_R11_SIGNED, PixelFormat::EacR11Signed),
        (EAC_RG11, PixelFormat::EacRg11),
        (EAC_RG11_SIGNED, PixelFormat::EacRg11Signed),
        (ASTC_4X4, PixelFormat::Astc4x4),
        (ASTC_5X4, PixelFormat::Astc5x4),
        (ASTC_5X5, PixelFormat::Astc5x5),
        (ASTC_6X5, PixelFormat::Astc6x5),
        (ASTC_6X6, PixelFormat::Astc6x6),
        (ASTC_8X5, PixelFormat::Astc8x5),
        (ASTC_8X6, PixelFormat::Astc8x6),
        (ASTC_8X8, PixelFormat::Astc8x8),
        (ASTC_10X5, PixelFormat::Astc10x5),
        (ASTC_10X6, PixelFormat::Astc10x6),
        (ASTC_10X8, PixelFormat::Astc10x8),
        (ASTC_10X10, PixelFormat::Astc10x10),
        (ASTC_12X10, PixelFormat::Astc12x10),
        (ASTC_12X12, PixelFormat::Astc12x12),
    ],
};

pub(crate) const SAMPLINGS: Numbering<Sampling> = Numbering {
    name: "sampling",
    pairs: &[
        (SAMPLING_DIRECT, Sampling::Direct),
        (SAMPLING_GREY, Sampling::Grey),
        (SAMPLING_NORMAL_RG, Sampling::NormalRg),
        (SAMPLING_NORMAL_GA, Sampling::NormalGa),
    ],
};

pub(crate) const ROLES: Numbering<ImageRole> = Numbering {
    name: "role",
    pairs: &[
        (ROLE_COLOR, ImageRole::Color),
        (ROLE_CUTOUT, ImageRole::Cutout),
        (ROLE_NORMAL, ImageRole::Normal),
        (ROLE_ONE_CHANNEL, ImageRole::OneChannel),
        (ROLE_PACKED, ImageRole::Packed),
        (ROLE_HDR, ImageRole::Hdr),
        (ROLE_INTERFACE, ImageRole::Interface),
    ],
};

pub(crate) const FAMILIES: Numbering<GpuFamily> = Numbering {
    name: "families",
    pairs: &[(GPU_BC, GpuFamily::Bc), (GPU_ASTC, GpuFamily::Astc), (GPU_ETC2, GpuFamily::Etc2)],
};

pub(crate) const FALLBACKS: Numbering<Fallback> = Numbering {
    name: "format",
    pairs: &[
        (R8, Fallback::R8),
        (RG8, Fallback::Rg8),
        (R8_SIGNED, Fallback::R8Signed),
        (RG8_SIGNED, Fallback::Rg8Signed),
        (RGBA8, Fallback::Rgba8),
        (R16_FLOAT, Fallback::R16Float),
        (RG16_FLOAT, Fallback::Rg16Float),
        (RGBA16_FLOAT, Fallback::Rgba16Float),
    ],
};
