//! Reads a JPEG's application segments: how its colours are meant, and which way is up.

use super::color::ColorModel;
use super::frame::Frame;
use crate::formats::ImageNotes;
use crate::formats::profile::Profile;

const JFIF: u8 = 0xe0;
/// Also XMP.
const EXIF: u8 = 0xe1;
const ICC: u8 = 0xe2;
const DUCKY: u8 = 0xec;
const PHOTOSHOP: u8 = 0xed;
const ADOBE: u8 = 0xee;

#[derive(Default)]
pub(super) struct Metadata<'a> {
    pub(super) exif: Option<&'a [u8]>,
    is_jfif: bool,
    /// Adobe's code for the colour transform, where 0 is none.
    transform: Option<u8>,
    /// Each part of the profile, after its number from 1 and the count of all.
    icc: Vec<(u8, u8, &'a [u8])>,
}

impl<'a> Metadata<'a> {
    pub(super) fn read(&mut self, marker: u8, content: &'a [u8], notes: &mut ImageNotes) {
        match marker {
            JFIF => self.is_jfif |= content.starts_with(b"JFIF\0"),
            EXIF => self.exif = self.exif.or(content.strip_prefix(b"Exif\0\0")),
            ICC if content.starts_with(b"ICC_PROFILE\0") => {
                if let [number, count, part @ ..] = &content[12..]
                    && self.icc.len() < u8::MAX.into()
                {
                    self.icc.push((*number, *count, part));
                }
            }
            ADOBE if content.starts_with(b"Adobe") => self.transform = content.get(11).copied(),
            DUCKY | PHOTOSHOP | ADOBE => {}
            // A game may read it.
            _ => notes.keep_source(),
        }
    }

    /// The standard leaves this open, and these are the conventions that libjpeg follows.
    pub(super) fn color_model(&self, frame: &Frame) -> ColorModel {
        let is_named_rgb = frame.components.iter().map(|component| component.id).eq(*b"RGB");
        match (frame.components.len(), self.transform) {
            (1, _) => ColorModel::Grey,
            (3, _) if self.is_jfif => ColorModel::YCbCr,
            (3, Some(0)) => ColorModel::Rgb,
            (3, None) if is_named_rgb => ColorModel::Rgb,
            (3, _) => ColorModel::YCbCr,
            (_, None | Some(0)) => ColorModel::Cmyk,
            _ => ColorModel::Ycck,
        }
    }

    /// A profile that lacks a part is ignored.
    pub(super) fn profile(&self) -> Profile {
        let Some(&(_, count @ 1.., _)) = self.icc.first() else { return Profile::Srgb };
        let part = |number| self.icc.iter().find(|part| part.0 == number).map(|part| part.2);
        let parts: Option<Vec<_>> = (1..=count).map(part).collect();
        parts.map_or(Profile::Srgb, |parts| Profile::of_icc(&parts.concat()))
    }
}
