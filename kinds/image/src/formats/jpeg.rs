//! Decodes JPEG (ITU-T T.81): sequential or progressive, with Huffman coding and 8-bit samples.
//!
//! Scans fill in coefficients, which become pixels a row of MCUs at a time. An *MCU* is the least
//! area that has whole 8×8 blocks of every component. The usual file has one scan, and keeps only
//! one such row, in cache. The arithmetic is libjpeg's default, so the pixels are the same as its.

mod bits;
mod blocks;
mod coefficients;
mod color;
mod frame;
mod huffman;
mod idct;
mod metadata;
mod output;
mod plane;
mod scan;

use sutler_core::vfs::Malformed;
use sutler_core::{Buffer, Error, Pool, Result};

use super::validation::{check_claim, is_padding};
use super::{ImageNotes, exif};
use crate::{Bitmap, PixelFormat};
use bits::CodedData;
use coefficients::Coefficients;
use frame::Frame;
use huffman::Tables;
use idct::Quantization;
use metadata::Metadata;
use output::Output;
use scan::{Scan, ScanHeader};

/// An 8×8 block takes at least one bit.
const MAX_PIXELS_PER_BYTE: u64 = 8 * 64;
/// A scan of a few bytes can visit every block. Encoders write about ten.
const MAX_SCANS: usize = 100;

const BASELINE: u8 = 0xc0;
const PROGRESSIVE: u8 = 0xc2;
const HUFFMAN_TABLES: u8 = 0xc4;
const END_OF_IMAGE: u8 = 0xd9;
const START_OF_SCAN: u8 = 0xda;
const QUANTIZATION_TABLES: u8 = 0xdb;
const RESTART_INTERVAL: u8 = 0xdd;

pub(super) fn decode(file: &Buffer, pool: &Pool, notes: &mut ImageNotes) -> Result<Bitmap> {
    let mut decoder = Decoder::new(file, pool);
    let has_end_marker = loop {
        match next_marker(&mut decoder.rest) {
            Some(END_OF_IMAGE) => break true,
            Some(marker) => decoder.read_segment(marker, notes)?,
            None => break false,
        }
    };
    if has_end_marker && !is_padding(decoder.rest) {
        notes.keep_source();
    }
    let Decoder { frame: Some(frame), output, coefficients, metadata, .. } = decoder else {
        return Err(Malformed.into());
    };
    if !frame.is_complete() || frame.is_progressive && !has_end_marker {
        return Err(Malformed.into());
    }
    let pixels = match output {
        Some(output) => output.into_pixels(),
        None => {
            let mut output = Output::new(&frame, metadata.color_model(&frame), pool)?;
            for row in 0..frame.mcu_rows() {
                output.write_row(row, &coefficients);
            }
            output.into_pixels()
        }
    };
    let bitmap = Bitmap::new(frame.width as u32, frame.height as u32, PixelFormat::Rgba8, pixels)?;
    exif::upright(metadata.profile().apply(bitmap, notes), metadata.exif, pool)
}

/// What the segments have said so far.
struct Decoder<'a> {
    rest: &'a [u8],
    pool: &'a Pool,
    metadata: Metadata<'a>,
    huffman: Tables,
    quantization: [Option<Quantization>; 4],
    /// The MCUs between restart markers, or 0 if there are none.
    restart_interval: usize,
    frame: Option<Frame>,
    scans: usize,
    /// Those of each component, from the first scan on.
    coefficients: Vec<Coefficients>,
    /// The pixels, if one scan has given them all.
    output: Option<Output>,
}

impl<'a> Decoder<'a> {
    fn new(file: &'a [u8], pool: &'a Pool) -> Self {
        Self {
            rest: file,
            pool,
            metadata: Metadata::default(),
            huffman: Tables::default(),
            quantization: [None; 4],
            restart_interval: 0,
            frame: None,
            scans: 0,
            coefficients: Vec::new(),
            output: None,
        }
    }

    fn read_segment(&mut self, marker: u8, notes: &mut ImageNotes) -> Result<()> {
        let len = u16::from_be_bytes(*self.rest.first_chunk().ok_or(Malformed)?).max(2);
        let content = &self.rest.split_off(..len.into()).ok_or(Malformed)?[2..];
        match marker {
            0xe0..=0xef => self.metadata.read(marker, content, notes),
            // Nothing after the last scan can change a pixel.
            _ if self.frame.as_ref().is_some_and(Frame::is_complete) => {}
            BASELINE..=PROGRESSIVE => self.read_frame(content, marker == PROGRESSIVE)?,
            0xc3 | 0xc5..=0xc7 | 0xc9..=0xcf => {
                return Err(Error::unsupported(
                    "lossless, hierarchical and arithmetic-coded JPEGs are not supported",
                ));
            }
            HUFFMAN_TABLES => {
                self.huffman.read(content).ok_or_else(|| damaged("a Huffman table"))?
            }
            QUANTIZATION_TABLES => Quantization::read(content, &mut self.quantization)
                .ok_or_else(|| damaged("a quantization table"))?,
            RESTART_INTERVAL => {
                let interval = content.first_chunk().ok_or(Malformed)?;
                self.restart_interval = u16::from_be_bytes(*interval).into();
            }
            START_OF_SCAN => self.read_scan(content)?,
            _ => {}
        }
        Ok(())
    }

    fn read_frame(&mut self, header: &[u8], is_progressive: bool) -> Result<()> {
        if self.frame.is_some() {
            return Err(damaged("the order of its segments"));
        }
        let frame = Frame::parse(header, is_progressive)?;
        let (width, height) = (frame.width as u32, frame.height as u32);
        let len = PixelFormat::Rgba8.image_len(width, height);
        self.pool.check(len)?;
        check_claim(width, height, len / 4, self.rest.len() as u64 * MAX_PIXELS_PER_BYTE)?;
        self.frame = Some(frame);
        Ok(())
    }

    fn read_scan(&mut self, header: &[u8]) -> Result<()> {
        let frame = self.frame.as_mut().ok_or_else(|| damaged("the order of its segments"))?;
        let header = ScanHeader::parse(header, frame).ok_or_else(|| damaged("a scan's header"))?;
        for member in &header.members {
            frame.components[member.component]
                .begin_scan(header.finishes(), &self.quantization)
                .ok_or_else(|| damaged("a quantization table"))?;
        }
        self.scans += 1;
        if self.scans > MAX_SCANS {
            return Err(Error::unsupported(format!("the JPEG has more than {MAX_SCANS} scans")));
        }
        if self.scans == 1 {
            let mut mcu_rows = frame.mcu_rows();
            if frame.is_complete() {
                self.output =
                    Some(Output::new(frame, self.metadata.color_model(frame), self.pool)?);
                mcu_rows = 1;
            }
            self.coefficients = Coefficients::of_frame(frame, mcu_rows, self.pool)?;
            self.huffman.fall_back_on_standard();
        }

        let bad_data = || damaged("its coded data");
        let data = CodedData::take(&mut self.rest).ok_or_else(bad_data)?;
        let mut scan = Scan::new(&header, frame, &self.huffman, &data, self.restart_interval);
        for row in 0..scan.rows() {
            scan.read_row(row, &mut self.coefficients).ok_or_else(bad_data)?;
            if let Some(output) = &mut self.output {
                output.write_row(row, &self.coefficients);
            }
        }
        Ok(())
    }
}

fn damaged(part: &str) -> Error {
    Error::invalid(format!("the JPEG is damaged or cut short: {part} is not valid"))
}

/// Advances past the next marker that starts a segment or ends the image, and returns it. Stray
/// bytes before it lose no pixels.
fn next_marker(rest: &mut &[u8]) -> Option<u8> {
    let at = memchr::memchr_iter(0xff, rest)
        .find(|at| matches!(rest.get(at + 1), Some(0xc0..=0xcf | END_OF_IMAGE..=0xfe)))?;
    rest.split_off(..at + 2)?.last().copied()
}
