//! A DDS or KTX2 file, whose mip levels can be read apart. Their decoders take one whether it is
//! in memory or is read as they go, so a whole load and a partial one parse alike.

#[cfg(feature = "cook")]
pub(crate) mod parts;

use std::ops::Range;

use sutler_core::vfs::Malformed;
use sutler_core::{Buffer, Context, Levels, Pool, Result};

use super::ImageNotes;
use crate::bitmap::LevelRead;
use crate::{Bitmap, ImageFormat, PixelFormat, Shape};

/// Ranges are read as one across a gap that is no longer than a KTX2's padding.
const MAX_PADDING: u64 = 64;
/// More reads than this cost more than the gaps between them.
const MAX_READS: usize = 4096;

/// Reads ranges of a file, and gives them in the same order.
pub(crate) type ReadRanges<'a> = &'a dyn Fn(&[Range<u64>], &mut Context<'_>) -> Result<Vec<Buffer>>;

pub(crate) struct ContainerFormat {
    extension: &'static str,
    signature: &'static [u8],
    /// What is read first, which holds all that says where the levels are.
    head_len: u64,
    decode: fn(&mut Container<'_, '_>, &Pool, &mut ImageNotes) -> Result<Bitmap>,
    /// It is given what is read first, and the file's size.
    #[cfg(feature = "cook")]
    locate: fn(Buffer, u64) -> Result<parts::Places>,
}

#[cfg(feature = "dds")]
const DDS: ContainerFormat = ContainerFormat {
    extension: "dds",
    signature: super::DDS_SIGNATURE,
    head_len: 148,
    decode: super::dds::decode_levels,
    #[cfg(feature = "cook")]
    locate: super::dds::locate,
};

#[cfg(feature = "ktx2")]
pub(crate) const KTX2: ContainerFormat = ContainerFormat {
    extension: "ktx2",
    signature: super::KTX2_SIGNATURE,
    // An index of 32 levels ends at 848, and most files have their metadata within this too.
    head_len: 1024,
    decode: super::ktx2::decode_levels,
    #[cfg(feature = "cook")]
    locate: super::ktx2::locate,
};

const FORMATS: &[ContainerFormat] = &[
    #[cfg(feature = "dds")]
    DDS,
    #[cfg(feature = "ktx2")]
    KTX2,
];

pub(super) struct Container<'a, 'b> {
    size: u64,
    /// The start of the file, or all of it.
    head: Buffer,
    /// For a load that may want only some levels.
    load: Option<(&'a mut Context<'b>, ReadRanges<'a>)>,
}

/// What a header says of an image.
#[derive(Clone, Copy)]
pub(super) struct Outline {
    pub(super) width: u32,
    pub(super) height: u32,
    pub(super) shape: Shape,
    pub(super) levels: u32,
}

/// Loads the levels that the flags ask for, or gives none if the file is simply to be read whole.
pub(crate) fn load_levels(context: &mut Context<'_>) -> Result<Option<Bitmap>> {
    // It goes by the name, as a file of any other format would only take a second read.
    let format = ContainerFormat::of_name(context.body());
    let Some(format) = format.filter(|_| LevelRead::is_asked_for(context)) else { return Ok(None) };
    let file = context.ranges()?;
    format.load(context, file.size(), &|ranges, context| file.read_all(ranges, context)).map(Some)
}

impl ContainerFormat {
    fn of_name(name: &str) -> Option<&'static Self> {
        let (_, extension) = name.rsplit_once('.')?;
        FORMATS.iter().find(|format| format.extension.eq_ignore_ascii_case(extension))
    }

    /// As [`Bitmap::decode_in`], for a file of `size` bytes that is read as it is needed. It is read
    /// whole if it is not of this format.
    pub(crate) fn load(
        &self,
        context: &mut Context<'_>,
        size: u64,
        read: ReadRanges<'_>,
    ) -> Result<Bitmap> {
        let head = read(std::slice::from_ref(&(0..size.min(self.head_len))), context)?.remove(0);
        // A game can have put a format of its own in front.
        let claims =
            context.provided::<ImageFormat>().iter().filter(|it| it.detects(&head)).count();
        let is_ours = claims == 1 && head.starts_with(self.signature);
        let (pool, mut notes) = (context.pool(), ImageNotes::for_load(&head, context));
        let mut file = Container { size, head, load: Some((context, read)) };
        if !is_ours {
            let whole = file.read(&(0..size))?;
            return Bitmap::decode_in(context, &whole, context.body());
        }
        let bitmap = (self.decode)(&mut file, pool, &mut notes)?;
        // A device loads many ranges of one file, and has had the notes with its coarse levels.
        if !matches!(context.levels()?, Some(Levels::Range(_))) {
            notes.report(context);
        }
        Ok(bitmap)
    }
}

impl Container<'_, '_> {
    pub(super) fn in_memory(file: &Buffer) -> Self {
        Self { size: file.len() as u64, head: file.clone(), load: None }
    }

    pub(super) fn size(&self) -> u64 {
        self.size
    }

    /// Its start, as far as its format reads first or further.
    pub(super) fn head(&self) -> Buffer {
        self.head.clone()
    }

    /// All of it, unless the load may want only some levels.
    #[cfg(feature = "basis")]
    pub(super) fn whole(&self) -> Option<Buffer> {
        self.load.is_none().then(|| self.head())
    }

    /// The levels to read, for surfaces of this `format`. `result` is what they are converted to
    /// afterwards, or none if that conversion goes by the pixels of all the levels.
    pub(super) fn choose(
        &mut self,
        Outline { width, height, shape, levels }: Outline,
        format: PixelFormat,
        result: Option<PixelFormat>,
    ) -> Result<LevelRead> {
        let (Some((context, _)), Some(result)) = (&mut self.load, result) else {
            return Ok(LevelRead::whole([width, height], format, shape, levels));
        };
        Ok(LevelRead::of_source(context, [width, height], result, shape, levels)?.in_format(format))
    }

    pub(super) fn read(&mut self, range: &Range<u64>) -> Result<Buffer> {
        Ok(self.read_all(std::slice::from_ref(range))?.remove(0))
    }

    /// Reads these ranges, in as few reads as will do.
    pub(super) fn read_all(&mut self, ranges: &[Range<u64>]) -> Result<Vec<Buffer>> {
        if ranges.iter().any(|range| range.end > self.size) {
            return Err(Malformed.into());
        }
        let is_in_head = |range: &Range<u64>| range.end <= self.head.len() as u64;
        let spans = join(ranges.iter().filter(|range| !is_in_head(range)).cloned().collect());
        let contents = match &mut self.load {
            Some((context, read)) if !spans.is_empty() => read(&spans, context)?,
            _ => Vec::new(),
        };
        let cut = |range: &Range<u64>| {
            let (content, start) = if is_in_head(range) {
                (&self.head, 0)
            } else {
                let index = spans.partition_point(|span| span.end < range.end);
                (&contents[index], spans[index].start)
            };
            content.slice((range.start - start) as usize..(range.end - start) as usize)
        };
        Ok(ranges.iter().map(cut).collect())
    }
}

/// Spans in rising order that do not touch, such that each range is within one.
fn join(mut ranges: Vec<Range<u64>>) -> Vec<Range<u64>> {
    ranges.sort_unstable_by_key(|range| range.start);
    for max_gap in [MAX_PADDING, u64::MAX] {
        ranges.dedup_by(|next, span| {
            let is_near = next.start.saturating_sub(span.end) <= max_gap;
            if is_near {
                span.end = span.end.max(next.end);
            }
            is_near
        });
        if ranges.len() <= MAX_READS {
            break;
        }
    }
    ranges
}
