//! Reads the chunks of a PNG that do not decide its pixels: how its colours are meant, and whether
//! it holds anything that a bitmap does not.

use crate::formats::inflate::{Checksum, inflate_up_to};
use crate::formats::profile::Profile;

/// No profile of three curves and a matrix is this long.
const MAX_PROFILE_LEN: usize = 256 << 10;
/// The white point and primaries of sRGB, as `cHRM` has them.
const SRGB_CHROMATICITIES: [u32; 8] = [31270, 32900, 64000, 33000, 30000, 60000, 15000, 6000];

/// Hints for viewers and printers, and editors' own bookkeeping.
const CHUNKS_WITHOUT_CONTENT: [&[u8]; 9] =
    [b"bKGD", b"hIST", b"iDOT", b"orNT", b"pHYs", b"sBIT", b"sPLT", b"tIME", b"vpAg"];
/// Keywords of text that says who made the file, when, and with what. `Description` is not among
/// them, as some games keep a sprite sheet's frames there, nor is `Copyright`, which a licence may
/// require to stay.
const METADATA_KEYWORDS: [&str; 16] = [
    "Author",
    "Comment",
    "Creation Time",
    "Disclaimer",
    "Software",
    "Source",
    "Title",
    "Warning",
    "XML:com.adobe.xmp",
    // Blender's.
    "Camera",
    "Date",
    "File",
    "Frame",
    "RenderTime",
    "Scene",
    "Time",
];
const METADATA_PREFIXES: [&str; 10] = [
    "Raw profile type ",
    "Thumb::",
    "cycles.",
    "date:",
    "exif:",
    "icc:",
    "jpeg:",
    "png:",
    "tiff:",
    "xmp:",
];

#[derive(Default)]
pub(super) struct Ancillary<'a> {
    /// Whether there are more frames, or chunks or text that a game may read.
    pub(super) has_content: bool,
    code_points: Option<&'a [u8]>,
    icc: Option<&'a [u8]>,
    is_srgb: bool,
    gamma: Option<&'a [u8]>,
    chromaticities: Option<&'a [u8]>,
}

impl<'a> Ancillary<'a> {
    /// `verified` gives the chunk's data if its checksum is right.
    pub(super) fn read(
        &mut self,
        name: &[u8],
        data: &[u8],
        verified: impl FnOnce() -> Option<&'a [u8]>,
    ) {
        match name {
            b"cICP" => self.code_points = verified(),
            b"iCCP" => self.icc = verified(),
            b"sRGB" => self.is_srgb = true,
            b"gAMA" => self.gamma = verified(),
            b"cHRM" => self.chromaticities = verified(),
            b"tEXt" | b"zTXt" | b"iTXt" => self.has_content |= !is_metadata(data),
            _ => self.has_content |= !CHUNKS_WITHOUT_CONTENT.contains(&name),
        }
    }

    /// The chunks overrule each other in the order in which they are looked at here.
    pub(super) fn profile(&self) -> Profile {
        if let Some(code_points) = self.code_points {
            return match code_points {
                [1, 13, 0, 1] => Profile::Srgb,
                [1, 8, 0, 1] => Profile::Linear,
                _ => Profile::Other,
            };
        }
        if let Some(chunk) = self.icc {
            // After its name, and a byte for the method of compression.
            let stream = chunk.splitn(2, |&byte| byte == 0).nth(1).and_then(|rest| rest.get(1..));
            let mut icc = vec![0; MAX_PROFILE_LEN];
            let len = inflate_up_to(stream.unwrap_or_default(), &mut icc, Checksum::Verify);
            return len.map_or(Profile::Other, |len| Profile::of_icc(&icc[..len]));
        }
        if self.is_srgb {
            return Profile::Srgb;
        }
        let mut points = numbers(self.chromaticities).zip(SRGB_CHROMATICITIES);
        if points.any(|(own, wanted)| own.abs_diff(wanted) > 1000) {
            return Profile::Other;
        }
        match numbers(self.gamma).next() {
            None | Some(0) => Profile::Srgb,
            Some(gamma) => Profile::of_curve(|x| Some(x.powf(100_000.0 / gamma as f32))),
        }
    }
}

fn numbers(chunk: Option<&[u8]>) -> impl Iterator<Item = u32> {
    chunk.unwrap_or_default().as_chunks().0.iter().map(|bytes| u32::from_be_bytes(*bytes))
}

fn is_metadata(text: &[u8]) -> bool {
    let keyword = text.split(|&byte| byte == 0).next().unwrap_or_default();
    // JSON in a comment is for a program.
    if keyword == b"Comment" && matches!(text.get(keyword.len() + 1), Some(b'{' | b'[')) {
        return false;
    }
    METADATA_KEYWORDS.iter().any(|known| keyword.eq_ignore_ascii_case(known.as_bytes()))
        || METADATA_PREFIXES.iter().any(|prefix| keyword.starts_with(prefix.as_bytes()))
}
