//! Rewrites a JPEG so that a strict decoder forgives what is harmless and notices what is not.
//!
//! Metadata and stray bytes between segments are dropped, and a missing end marker is supplied.
//! Decoders fill a scan that ends early with grey, so each run of coded data is followed by a
//! guard that no Huffman table can decode: reading into it is an error.

use sutler_core::Error;

use crate::formats::fault::{cut_short, invalid, unsupported};
use crate::formats::fields::is_padding;

const BASELINE: u8 = 0xc0;
const PROGRESSIVE: u8 = 0xc2;
const HUFFMAN_TABLES: u8 = 0xc4;
const END: u8 = 0xd9;
const SCAN: u8 = 0xda;
const QUANTIZATION_TABLES: u8 = 0xdb;
const RESTART_INTERVAL: u8 = 0xdd;
const JFIF: u8 = 0xe0;
const EXIF: u8 = 0xe1;
const ICC: u8 = 0xe2;
const PICTURE_INFO: u8 = 0xec;
const PHOTOSHOP: u8 = 0xed;
const ADOBE: u8 = 0xee;

/// 32 one bits, stuffed: enough to finish any coefficient and then fail as a code.
const GUARD: [u8; 8] = [0xff, 0, 0xff, 0, 0xff, 0, 0xff, 0];

#[derive(Default)]
pub(super) struct Jpeg<'a> {
    pub(super) width: u32,
    pub(super) height: u32,
    pub(super) exif: Option<&'a [u8]>,
    pub(super) icc: Vec<u8>,
    /// Whether there are more pictures, or segments that a game may read.
    pub(super) has_other_content: bool,
    /// The bytes of coded pixels in all scans.
    pub(super) coded_len: usize,
    pub(super) stream: Vec<u8>,
}

impl<'a> Jpeg<'a> {
    pub(super) fn tidy(file: &'a [u8]) -> Result<Self, Error> {
        let mut jpeg = Self { stream: Vec::with_capacity(file.len() + 256), ..Self::default() };
        jpeg.stream.extend([0xff, 0xd8]);
        let mut rest = file;
        // Without its end marker, only a file whose one scan has every component can be known whole.
        let (mut components, mut progressive, mut whole) = (0, false, false);
        loop {
            let marker = match take_until_marker(&mut rest).1 {
                Some(END) => break,
                None if whole => break,
                None => return Err(cut_short()),
                // These have no length or content.
                Some(0x01 | 0xd0..=0xd8) => continue,
                Some(marker) => marker,
            };
            let len =
                usize::from(u16::from_be_bytes(*rest.first_chunk().ok_or_else(cut_short)?)).max(2);
            let segment = rest.split_off(..len).ok_or_else(cut_short)?;
            let content = &segment[2..];
            match marker {
                BASELINE..=PROGRESSIVE => {
                    components = jpeg.read_frame(content)?;
                    progressive = marker == PROGRESSIVE;
                }
                0xc3 | 0xc5..=0xc7 | 0xc9..=0xcf => {
                    return Err(unsupported(
                        "lossless, hierarchical and arithmetic-coded JPEGs are not supported",
                    ));
                }
                HUFFMAN_TABLES | QUANTIZATION_TABLES | RESTART_INTERVAL | SCAN => {}
                // These two say which colour space the components are in.
                JFIF if content.starts_with(b"JFIF\0") => {}
                ADOBE if content.starts_with(b"Adobe") && content.len() >= 12 => {}
                EXIF if content.starts_with(b"Exif\0") => {
                    jpeg.exif = jpeg.exif.or(content.get(6..));
                    continue;
                }
                // Each part of a profile has its number and the count before it.
                ICC if content.starts_with(b"ICC_PROFILE\0") => {
                    jpeg.icc.extend(content.get(14..).unwrap_or_default());
                    continue;
                }
                // Thumbnails, XMP and editors' records.
                JFIF | EXIF | PICTURE_INFO | PHOTOSHOP | ADOBE => continue,
                0xe0..=0xef => {
                    jpeg.has_other_content = true;
                    continue;
                }
                _ => continue,
            }
            jpeg.stream.extend([0xff, marker]);
            jpeg.stream.extend(segment);
            if marker == SCAN {
                jpeg.copy_scan(&mut rest);
                whole = !progressive && content.first() == Some(&components);
                if whole {
                    take_until_marker(&mut rest);
                    break;
                }
            }
        }
        if components == 0 || jpeg.coded_len == 0 {
            return Err(invalid("the JPEG has no pixel data"));
        }
        jpeg.has_other_content |= !is_padding(rest);
        jpeg.stream.extend([0xff, END]);
        Ok(jpeg)
    }

    /// Takes the size from a frame header, and returns the number of components.
    fn read_frame(&mut self, content: &[u8]) -> Result<u8, Error> {
        match *content {
            _ if self.width != 0 => Err(invalid("the JPEG has two frame headers")),
            [8, h0, h1, w0, w1, components @ (1 | 3 | 4), ref sampling @ ..] => {
                if sampling.iter().skip(1).step_by(3).any(|factors| factors >> 4 == 3) {
                    return Err(unsupported(
                        "JPEGs with a horizontal sampling factor of 3 are not supported",
                    ));
                }
                self.width = u16::from_be_bytes([w0, w1]).into();
                self.height = u16::from_be_bytes([h0, h1]).into();
                Ok(components)
            }
            [12, ..] => Err(unsupported("12-bit JPEGs are not supported")),
            _ => Err(invalid("the JPEG's frame header is not valid")),
        }
    }

    /// Copies coded data and its restart markers, leaving `rest` at the next other marker.
    fn copy_scan(&mut self, rest: &mut &[u8]) {
        loop {
            let from = *rest;
            let (coded, marker) = take_until_marker(rest);
            self.coded_len += coded.len();
            self.stream.extend(coded);
            self.stream.extend(GUARD);
            match marker {
                Some(restart @ 0xd0..=0xd7) => self.stream.extend([0xff, restart]),
                _ => return *rest = &from[coded.len()..],
            }
        }
    }
}

/// Takes the bytes before the next marker, and the marker, from the front of `rest`.
fn take_until_marker<'a>(rest: &mut &'a [u8]) -> (&'a [u8], Option<u8>) {
    let bytes = *rest;
    for at in memchr::memchr_iter(0xff, bytes) {
        // A zero makes the 0xff data, and a marker may be padded with more of 0xff.
        if let Some(&marker @ 1..=0xfe) = bytes.get(at + 1) {
            *rest = &bytes[at + 2..];
            let end = bytes[..at].iter().rposition(|&byte| byte != 0xff).map_or(0, |last| last + 1);
            return (&bytes[..end], Some(marker));
        }
    }
    *rest = &[];
    (bytes.strip_suffix(&[0xff]).unwrap_or(bytes), None)
}
