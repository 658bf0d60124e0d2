//! Kinds whose levels of detail can be loaded apart, so that a device can stream them.

use std::fmt;
use std::ops::Range;

use super::{Context, Key, Kind};
use crate::error::{Error, ErrorKind, Result};

/// A kind with levels of detail, such as a texture's mip levels, that a
/// [`Device`](crate::Device::stream) can stream.
///
/// Its loader obeys [`Context::levels`]. What it gives for some levels is an ordinary, smaller
/// asset: levels 2 and 3 of a texture of 1024 pixels are a texture of 256 pixels with two levels.
pub trait Streamable: Kind {
    /// The levels of the whole asset, and which of them this value has.
    fn level_table(&self) -> LevelTable;
}

/// The levels of detail of a [`Streamable`] asset. Level 0 is the finest.
#[derive(Clone, Debug, PartialEq)]
pub struct LevelTable {
    levels: Vec<Level>,
    loaded: Range<u32>,
}

/// One row of a [`LevelTable`].
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Level {
    /// What this level alone takes on a device, in all its layers or meshes.
    pub bytes: u64,
    /// The largest size on screen that it is fine enough for.
    pub pixels: f32,
}

impl Level {
    /// A level of so many bytes, which is fine enough for up to so many pixels on screen.
    pub fn new(bytes: u64, pixels: f32) -> Self {
        Self { bytes, pixels }
    }
}

impl LevelTable {
    /// All of an asset's levels from the finest, and those of them that a value has.
    ///
    /// # Panics
    ///
    /// If `loaded` is empty, or goes past the last level.
    pub fn new(levels: Vec<Level>, loaded: Range<u32>) -> Self {
        assert!(!loaded.is_empty() && loaded.end as usize <= levels.len(), "no levels {loaded:?}");
        Self { levels, loaded }
    }

    /// All the levels, from the finest.
    pub fn levels(&self) -> &[Level] {
        &self.levels
    }

    /// Those that the value has.
    pub fn loaded(&self) -> Range<u32> {
        self.loaded.clone()
    }

    /// The bytes of this level and all coarser ones.
    pub fn bytes_from(&self, level: u32) -> u64 {
        self.levels.iter().skip(level as usize).fold(0, |sum, it| sum.saturating_add(it.bytes))
    }
}

/// Some of an asset's levels, as its flag `Levels` names them.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Levels {
    /// `{Levels=coarse}`: the last few, which are small enough to keep for every asset of a world.
    /// The kind decides where they start. An asset that cannot be divided is all coarse.
    Coarse,
    /// `{Levels=2..5}`: from the first number up to the second, without that one. The range is
    /// never empty, and can go past the last level.
    Range(Range<u32>),
}

impl Levels {
    /// The flag's name.
    pub const FLAG: &str = "Levels";

    /// Those that it names of an asset with `count` levels, whose coarse ones start at `coarse`.
    /// A range that starts past the last level gives the last.
    pub fn among(&self, count: u32, coarse: u32) -> Range<u32> {
        match self {
            Self::Coarse => coarse.min(count.saturating_sub(1))..count,
            Self::Range(range) => range.start.min(count.saturating_sub(1))..range.end.min(count),
        }
    }

    /// The key of these levels of an asset, in place of any that it names.
    pub fn of<T>(&self, key: &Key<T>) -> Key<T> {
        key.with_flag(Self::FLAG, &self.to_string())
    }

    fn range(text: &str) -> Option<Range<u32>> {
        let (start, end) = text.split_once("..")?;
        let range = start.trim_ascii().parse().ok()?..end.trim_ascii().parse().ok()?;
        (!range.is_empty()).then_some(range)
    }
}

impl fmt::Display for Levels {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Coarse => f.write_str("coarse"),
            Self::Range(range) => write!(f, "{}..{}", range.start, range.end),
        }
    }
}

impl Context<'_> {
    /// The levels that the flag `Levels` asks for, if it is there. The loader of a [`Streamable`]
    /// kind gives only those, and should read only those.
    pub fn levels(&self) -> Result<Option<Levels>> {
        let Some(value) = self.flag(Levels::FLAG) else { return Ok(None) };
        if value.eq_ignore_ascii_case("coarse") {
            return Ok(Some(Levels::Coarse));
        }
        let range = Levels::range(value).ok_or_else(|| {
            let cause =
                format!("the flag Levels is coarse or a range such as 2..5, and not \"{value}\"");
            Error::new(ErrorKind::BadDescriptor, cause)
        })?;
        Ok(Some(Levels::Range(range)))
    }
}
