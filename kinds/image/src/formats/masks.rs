//! Unpacks pixels whose channels are bit fields of a little-endian word, as in BMP, TGA and DDS.

use super::shuffle::{OPAQUE, shuffle};
use crate::PixelFormat;

/// The size of a packed pixel, and the bits of its red, green, blue and alpha.
///
/// A zero mask means 0 for a colour and opaque for alpha. Grey uses one mask for three colours.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Masks {
    /// From 1 to 4.
    pub(super) bytes: usize,
    pub(super) rgba: [u32; 4],
    /// The sign bits of the channels that are signed. Inverting one maps −1..1 to 0..1.
    pub(super) signs: u32,
}

#[cfg_attr(not(feature = "dds"), allow(dead_code, reason = "only DDS has every layout"))]
impl Masks {
    pub(super) const GREY: Self = Self::new(1, [0xff, 0xff, 0xff, 0]);
    pub(super) const GREY_ALPHA: Self = Self::new(2, [0xff, 0xff, 0xff, 0xff00]);
    pub(super) const R: Self = Self::new(1, [0xff, 0, 0, 0]);
    pub(super) const A: Self = Self::new(1, [0, 0, 0, 0xff]);
    pub(super) const R16: Self = Self::new(2, [0xffff, 0, 0, 0]);
    pub(super) const RG16: Self = Self::new(4, [0xffff, 0xffff_0000, 0, 0]);
    pub(super) const RG: Self = Self::new(2, [0xff, 0xff00, 0, 0]);
    pub(super) const RGB: Self = Self::new(3, [0xff, 0xff00, 0xff_0000, 0]);
    pub(super) const BGR: Self = Self::new(3, [0xff_0000, 0xff00, 0xff, 0]);
    pub(super) const RGBA: Self = Self::new(4, [0xff, 0xff00, 0xff_0000, 0xff00_0000]);
    pub(super) const BGRA: Self = Self::new(4, [0xff_0000, 0xff00, 0xff, 0xff00_0000]);
    pub(super) const BGRX: Self = Self::BGRA.opaque();
    pub(super) const BGR565: Self = Self::new(2, [0xf800, 0x7e0, 0x1f, 0]);
    pub(super) const BGRA5551: Self = Self::new(2, [0x7c00, 0x3e0, 0x1f, 0x8000]);
    pub(super) const BGRA4444: Self = Self::new(2, [0xf00, 0xf0, 0xf, 0xf000]);
    pub(super) const ABGR4444: Self = Self::new(2, [0xf000, 0xf00, 0xf0, 0xf]);
    pub(super) const BGR10A2: Self = Self::new(4, [0x3ff0_0000, 0xf_fc00, 0x3ff, 0xc000_0000]);
    pub(super) const RGB10A2: Self = Self::new(4, [0x3ff, 0xf_fc00, 0x3ff0_0000, 0xc000_0000]);

    pub(super) const fn new(bytes: usize, rgba: [u32; 4]) -> Self {
        Self { bytes, rgba, signs: 0 }
    }

    /// With the first `count` channels signed.
    pub(super) fn signed(self, count: usize) -> Self {
        let highest_bits = self.rgba[..count].iter().filter_map(|mask| mask.checked_ilog2());
        Self { signs: highest_bits.fold(0, |signs, bit| signs | 1 << bit), ..self }
    }

    pub(super) const fn opaque(mut self) -> Self {
        self.rgba[3] = 0;
        self
    }

    /// The narrowest format that loses nothing.
    pub(super) fn format(self) -> PixelFormat {
        if self.rgba.iter().any(|mask| mask.count_ones() > 8) {
            PixelFormat::Rgba16
        } else {
            PixelFormat::Rgba8
        }
    }

    /// Unpacks as many pixels as both slices have to RGBA8.
    pub(super) fn to_rgba8(self, packed: &[u8], rgba: &mut [u8]) {
        match self {
            Self::GREY => shuffle(packed, 1, [0, 0, 0, OPAQUE], rgba),
            Self::GREY_ALPHA => shuffle(packed, 2, [0, 0, 0, 1], rgba),
            Self::RGB => shuffle(packed, 3, [0, 1, 2, OPAQUE], rgba),
            Self::BGR => shuffle(packed, 3, [2, 1, 0, OPAQUE], rgba),
            Self::BGRA => shuffle(packed, 4, [2, 1, 0, 3], rgba),
            Self::BGRX => shuffle(packed, 4, [2, 1, 0, OPAQUE], rgba),
            _ => self.scale(packed, rgba, 255.0, |value| [value as u8]),
        }
    }

    /// Unpacks as many pixels as both slices have to RGBA16.
    pub(super) fn to_rgba16(self, packed: &[u8], rgba: &mut [u8]) {
        self.scale(packed, rgba, 65535.0, |value| (value as u16).to_le_bytes());
    }

    fn scale<const N: usize>(
        self,
        packed: &[u8],
        rgba: &mut [u8],
        full: f64,
        store: impl Fn(f64) -> [u8; N],
    ) {
        let factors = self.rgba.map(|mask| if mask == 0 { 0.0 } else { full / f64::from(mask) });
        let offsets = [0.5, 0.5, 0.5, if self.rgba[3] == 0 { full } else { 0.5 }];
        for (bytes, pixel) in
            packed.chunks_exact(self.bytes).zip(rgba.as_chunks_mut::<N>().0.chunks_exact_mut(4))
        {
            let word =
                bytes.iter().rfold(0, |word, &byte| word << 8 | u32::from(byte)) ^ self.signs;
            for (channel, value) in pixel.iter_mut().enumerate() {
                *value = store(
                    f64::from(word & self.rgba[channel]) * factors[channel] + offsets[channel],
                );
            }
        }
    }
}
