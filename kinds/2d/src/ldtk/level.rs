//! One level, from the project's file or from its own.

use std::collections::BTreeMap;
use std::sync::Arc;

use sutler_core::{Asset, Context, Key, Kind, LoadResult};
use sutler_image::Texture;

use super::{Field, Tileset, TilesetRect};

/// One level of an LDtk project: `game.ldtk#Cave`, by its name or its iid.
///
/// It holds the textures that it draws, and names its neighbours so that they can be prefetched.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Level {
    /// Its identifier.
    pub name: String,
    /// Its size in pixels.
    pub size: [u32; 2],
    /// The red, green and blue behind everything.
    pub color: [u8; 3],
    /// The image behind its layers.
    pub background: Option<Background>,
    /// In the order to draw them, which is the reverse of the editor's list.
    pub layers: Vec<Layer>,
    /// Its own fields.
    pub fields: BTreeMap<String, Field>,
    /// The levels that touch it.
    pub neighbors: Vec<Neighbor>,
}

/// A level's background image.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Background {
    /// The image.
    pub texture: Asset<Texture>,
    /// The part of it that shows: x, y, width and height.
    pub crop: [f32; 4],
    /// Where that part's corner is in the level.
    pub position: [f32; 2],
    /// How much it is enlarged.
    pub scale: [f32; 2],
}

/// A level that touches another.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Neighbor {
    /// What loads it.
    pub key: Key<Level>,
    /// Where it is: `n`, `ne`, `e` and so on; `<` below, `>` above, or `o` overlapping.
    pub direction: String,
}

/// One layer of a level. It has tiles, a grid of numbers, both, or entities.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Layer {
    /// Its identifier.
    pub name: String,
    /// Its columns and rows.
    pub cells: [u32; 2],
    /// The side of a cell, in pixels.
    pub cell_size: u32,
    /// What to add to every position in it.
    pub offset: [i32; 2],
    /// From 0 to 1.
    pub opacity: f32,
    /// Whether the editor shows it.
    pub is_visible: bool,
    /// What its tiles are cut from.
    pub tileset: Option<Arc<Tileset>>,
    /// Its tiles, automatic or not, in the order to draw them.
    pub tiles: Vec<Tile>,
    /// The number in each cell, row by row, if it is an IntGrid. 0 is empty.
    pub values: Arc<[i32]>,
    /// Its entities.
    pub entities: Vec<Entity>,
}

/// One tile of a layer.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Tile {
    /// Its corner in the layer, in pixels.
    pub position: [i32; 2],
    /// Its corner in the tileset.
    pub source: [i32; 2],
    /// Its number in the tileset.
    pub id: u32,
    /// Whether it is mirrored left to right.
    pub flip_x: bool,
    /// Whether it is mirrored top to bottom.
    pub flip_y: bool,
    /// From 0 to 1.
    pub opacity: f32,
}

/// Something that a designer placed.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Entity {
    /// The identifier of its definition, such as `Player`.
    pub name: String,
    /// What references know it by.
    pub iid: String,
    /// Where its pivot is in the layer, in pixels.
    pub position: [i32; 2],
    /// Its size in pixels.
    pub size: [u32; 2],
    /// Its pivot, from 0 at its left and top to 1 at its right and bottom.
    pub pivot: [f32; 2],
    /// Its definition's tags.
    pub tags: Vec<String>,
    /// What the editor draws it as.
    pub sprite: Option<TilesetRect>,
    /// Its fields.
    pub fields: BTreeMap<String, Field>,
}

impl Layer {
    /// The number in a cell of an IntGrid, if there is such a cell.
    pub fn value(&self, column: u32, row: u32) -> Option<i32> {
        let at = u64::from(row) * u64::from(self.cells[0]) + u64::from(column);
        self.values.get(usize::try_from(at).ok()?).copied().filter(|_| column < self.cells[0])
    }
}

impl Kind for Level {
    const NAME: &'static str = "ldtk_level";

    fn load(context: &mut Context<'_>) -> LoadResult<Self> {
        Ok(crate::formats::ldtk::level(context)?)
    }

    fn memory_size(&self) -> usize {
        let size = |layer: &Layer| {
            size_of_val(&*layer.tiles) + size_of_val(&*layer.values) + size_of_val(&*layer.entities)
        };
        size_of::<Self>() + self.layers.iter().map(size).sum::<usize>()
    }

    #[cfg(feature = "inspect")]
    fn describe(&self, facts: &mut sutler_core::Facts) {
        crate::preview::ldtk::describe_level(&self.name, self.size, Some(self), facts);
    }

    #[cfg(feature = "inspect")]
    fn preview(&self) -> Option<sutler_core::Picture> {
        Some(crate::preview::ldtk::draw(self))
    }
}
