//! The flags `Levels` and `MaxSize`, which ask for only some of an image's mip levels.
//!
//! A loader may [read just those](super::LevelRead), or give the whole image. [`select`] stands in front of all the
//! loaders, and leaves out whatever they gave beyond what was asked for. `MaxSize` comes first: the
//! levels that it keeps are the whole image that `Levels` counts in.

use std::ops::Range;

use sutler_core::{Context, Error, ErrorKind, Levels, LoadResult, Next, Pool, Result};

use super::{Bitmap, Shape, full_level_count, level_size};
use crate::PixelFormat;

/// The longer side of the finest coarse level.
pub(crate) const COARSE_SIZE: u32 = 32;

pub(super) const MAX_SIZE: &str = "MaxSize";
/// On a bitmap that a texture is made from. It is given as it was read, as the texture may need
/// all of it, and leaves levels out itself.
const FOR_TEXTURE: &str = "ForTexture";
/// These choose no cooked form.
pub(crate) const LEVEL_FLAGS: &[&str] = &[Levels::FLAG, MAX_SIZE, FOR_TEXTURE];

/// The whole image that a bitmap has some levels of.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Whole {
    pub(crate) size: [u32; 2],
    pub(crate) levels: u32,
    /// The one that is the bitmap's largest.
    pub(crate) first_level: u32,
}

impl Whole {
    pub(crate) fn new(size: [u32; 2], levels: u32) -> Self {
        Self { size, levels, first_level: 0 }
    }

    pub(crate) fn size_of(self, level: u32) -> [u32; 2] {
        level_size(self.size[0], self.size[1], level).into()
    }

    pub(crate) fn longer_side(self, level: u32) -> u32 {
        self.size[0].max(self.size[1]).unbounded_shr(level).max(1)
    }

    /// The finest level with no side over `max_size`, or else the last.
    pub(crate) fn level_within(self, max_size: u32) -> u32 {
        let last = self.levels.saturating_sub(1);
        (0..last).find(|&level| self.longer_side(level) <= max_size).unwrap_or(last)
    }

    pub(crate) fn first_coarse_level(self) -> u32 {
        self.level_within(COARSE_SIZE)
    }

    /// Whether its levels go down to 1×1.
    pub(crate) fn is_complete(self) -> bool {
        self.levels == full_level_count(self.size[0], self.size[1])
    }

    /// Whether some of its levels can be used without the others. Where pixels lack levels, those
    /// are generated from the rest.
    pub(crate) fn is_divisible(self, format: PixelFormat, shape: Shape) -> bool {
        !shape.is_volume() && (format.is_compressed() || self.is_complete())
    }

    pub(super) fn without_largest(self, count: u32) -> Self {
        let first_level = self.first_level.saturating_sub(count);
        Self { size: self.size_of(count), levels: self.levels - count, first_level }
    }
}

/// What a load's flags ask for.
#[derive(Clone, Debug)]
pub(crate) struct WantedLevels {
    levels: Option<Levels>,
    pub(crate) max_size: Option<u32>,
}

impl WantedLevels {
    pub(crate) fn of_load(context: &Context<'_>) -> Result<Self> {
        let parse = |text: &str| {
            text.parse().ok().filter(|&pixels| pixels > 0).ok_or_else(|| {
                let cause = format!("MaxSize is a number of pixels from 1 up, and not \"{text}\"");
                Error::new(ErrorKind::BadDescriptor, cause)
            })
        };
        let max_size = context.flag(MAX_SIZE).map(parse).transpose()?;
        Ok(Self { levels: context.levels()?, max_size })
    }

    /// The flags that ask a bitmap for the levels of the texture that is loading.
    #[cfg(feature = "texture")]
    pub(crate) fn flags_for_bitmaps<'a>(context: &Context<'a>) -> Vec<(&'a str, &'a str)> {
        let own = [Levels::FLAG, MAX_SIZE].map(|name| Some((name, context.flag(name)?)));
        let mark = own.iter().any(Option::is_some).then_some((FOR_TEXTURE, ""));
        mark.into_iter().chain(own.into_iter().flatten()).collect()
    }

    pub(crate) fn is_all(&self) -> bool {
        self.levels.is_none() && self.max_size.is_none()
    }

    /// The number of levels that `MaxSize` leaves out.
    pub(crate) fn too_large(&self, whole: Whole) -> u32 {
        self.max_size.map_or(0, |max_size| whole.level_within(max_size))
    }

    pub(super) fn among(&self, whole: Whole) -> Range<u32> {
        let skipped = self.too_large(whole);
        let rest = whole.without_largest(skipped);
        let levels = match &self.levels {
            Some(levels) => levels.among(rest.levels, rest.first_coarse_level()),
            None => 0..rest.levels,
        };
        levels.start + skipped..levels.end + skipped
    }

    /// Whether a bitmap has these levels and no others, as a volume always does.
    pub(crate) fn are_those_of(&self, bitmap: &Bitmap) -> bool {
        let whole = bitmap.whole();
        self.is_all()
            || bitmap.shape.is_volume()
            || self.too_large(whole) == 0 && self.among(whole) == bitmap.level_range()
    }

    /// Shrinks pixels whose every level is over `MaxSize`.
    #[cfg(feature = "texture")]
    fn with_level_that_fits(&self, bitmap: Bitmap, context: &mut Context<'_>) -> Result<Bitmap> {
        let smallest = bitmap.whole().longer_side(bitmap.whole_levels() - 1);
        match self.max_size {
            Some(max_size) if smallest > max_size && !bitmap.format.is_compressed() => {
                crate::texture::shrink_to(max_size, bitmap, context)
            }
            _ => Ok(bitmap),
        }
    }

    /// Leaves out the bitmap's other levels.
    pub(crate) fn select(&self, bitmap: Bitmap, pool: &Pool) -> Result<Bitmap> {
        if self.are_those_of(&bitmap) {
            return Ok(bitmap);
        }
        let (whole, own) = (bitmap.whole(), bitmap.level_range());
        let wanted = self.among(whole);
        let kept = wanted.start.max(own.start)..wanted.end.min(own.end);
        if kept.is_empty() {
            return Err(Error::invalid("its loader gave other mip levels than were asked for"));
        }
        let whole = Whole { first_level: kept.start, ..whole };
        let mut part = bitmap.only_levels(kept, pool)?;
        let skipped = self.too_large(whole);
        part.metadata.skip_levels(skipped);
        Ok(part.into_part_of(whole.without_largest(skipped)))
    }
}

impl Bitmap {
    /// Which level of the whole image its largest is: 0, unless the flag `Levels` left some out.
    pub fn first_level(&self) -> u32 {
        self.whole().first_level
    }

    /// The width and height of the whole image, whichever levels the flag `Levels` asked for.
    pub fn whole_size(&self) -> [u32; 2] {
        self.whole().size
    }

    /// The number of levels in the whole image, whichever the flag `Levels` asked for.
    pub fn whole_levels(&self) -> u32 {
        self.whole().levels
    }

    pub(crate) fn whole(&self) -> Whole {
        self.whole.unwrap_or_else(|| Whole::new([self.width, self.height], self.levels()))
    }

    /// The levels of the whole that it has.
    pub(crate) fn level_range(&self) -> Range<u32> {
        self.first_level()..self.first_level() + self.levels()
    }

    pub(crate) fn into_part_of(self, whole: Whole) -> Self {
        Self { whole: (whole.levels > self.levels()).then_some(whole), ..self }
    }

    /// Some of its levels as an image of their own. They are copied, as their buffers can be parts
    /// of one that has the others too.
    pub(crate) fn only_levels(self, levels: Range<u32>, pool: &Pool) -> Result<Self> {
        if levels == self.level_range() {
            return Ok(Self { whole: None, ..self });
        }
        let ([width, height], first) = (self.whole().size_of(levels.start), self.first_level());
        let mut surfaces = Vec::new();
        for surface in self.surfaces().filter(|it| levels.contains(&(first + it.level()))) {
            surfaces.push(pool.copy(surface.pixels())?);
        }
        let surfaces = surfaces.into();
        Ok(Self { width, height, surfaces, whole: None, source_file: None, ..self })
    }
}

/// Gives a bitmap only the levels that its flags ask for.
pub(crate) fn select(context: &mut Context<'_>, next: Next<'_, Bitmap>) -> LoadResult<Bitmap> {
    let wanted = WantedLevels::of_load(context)?;
    let is_for_texture = context.flag(FOR_TEXTURE).is_some();
    let bitmap = next.load(context)?;
    if is_for_texture {
        return Ok(bitmap);
    }
    #[cfg(feature = "texture")]
    let bitmap = wanted.with_level_that_fits(bitmap, context)?;
    Ok(wanted.select(bitmap, context.pool())?)
}
