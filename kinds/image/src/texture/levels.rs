//! Textures with only some of their mip levels, which are what a device streams.

use sutler_core::{Context, Level, LevelTable, LoadResult, Next, Pool, Result, Streamable};

use super::Texture;
use crate::bitmap::WantedLevels;

impl Texture {
    /// Which level of the whole texture its largest is: 0, unless the flag `Levels` left some out.
    pub fn first_level(&self) -> u32 {
        self.image.first_level()
    }

    /// The width and height of the whole texture, whichever levels the flag `Levels` asked for.
    pub fn whole_size(&self) -> [u32; 2] {
        self.image.whole_size()
    }

    /// The number of levels in the whole texture, whichever the flag `Levels` asked for.
    pub fn whole_levels(&self) -> u32 {
        self.image.whole_levels()
    }

    pub(super) fn select(self, wanted: &WantedLevels, pool: &Pool) -> Result<Self> {
        if wanted.are_those_of(&self.image) {
            return Ok(self);
        }
        // A few transparent pixels do not show in the small levels.
        let depends_on_alpha = self.depends_on_alpha().into();
        Ok(Self { image: wanted.select(self.image, pool)?, depends_on_alpha, ..self })
    }
}

impl Streamable for Texture {
    fn level_table(&self) -> LevelTable {
        let whole = self.image.whole();
        let row = |level| {
            let [width, height] = whole.size_of(level);
            let layers = self.shape().layers_at(level).into();
            let bytes = self.format().image_len(width, height).saturating_mul(layers);
            Level::new(bytes, whole.longer_side(level) as f32)
        };
        LevelTable::new((0..whole.levels).map(row).collect(), self.image.level_range())
    }
}

/// Gives a texture only the levels that its flags ask for, whichever loader has made it.
pub(crate) fn select(context: &mut Context<'_>, next: Next<'_, Texture>) -> LoadResult<Texture> {
    let wanted = WantedLevels::of_load(context)?;
    Ok(next.load(context)?.select(&wanted, context.pool())?)
}
