//! Worlds and levels made in [LDtk](https://ldtk.io), from version 0.5 on.
//!
//! ```no_run
//! # let assets = sutler::Assets::open("assets")?;
//! let project = assets.load::<sutler::Ldtk>("game.ldtk")?.snapshot();
//! let cave = assets.load(&project.level("Cave").unwrap().key)?.snapshot(); // "game.ldtk#Cave"
//! for layer in &cave.layers {
//!     println!("{}: {} tiles, {} entities", layer.name, layer.tiles.len(), layer.entities.len());
//! }
//! # Ok::<(), sutler::Error>(())
//! ```

mod field;
mod level;

use std::collections::BTreeMap;
use std::sync::Arc;

use sutler_core::{AnyKey, Asset, Context, Key, Kind, LoadResult};
use sutler_image::Texture;

pub use field::{Field, TilesetRect};
pub use level::{Background, Entity, Layer, Level, Neighbor, Tile};

/// An LDtk project: its worlds, and its tilesets with their textures held.
///
/// Each [`Level`] is an asset of its own, which loads when it is asked for. With the flag
/// `AllLevels`, the project holds them all.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Ldtk {
    /// Its worlds. Most projects have one.
    pub worlds: Vec<World>,
    /// Its tilesets.
    pub tilesets: Vec<Arc<Tileset>>,
}

/// Levels that share a map.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct World {
    /// Its identifier.
    pub name: String,
    /// `Free`, `GridVania`, `LinearHorizontal` or `LinearVertical`.
    pub layout: String,
    /// Its levels, in the file's order.
    pub levels: Vec<LevelSummary>,
}

/// What a project knows of a level that need not be loaded.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct LevelSummary {
    /// Its identifier.
    pub name: String,
    /// What references know it by.
    pub iid: String,
    /// Its corner on the map, in pixels. In a linear layout both are -1.
    pub position: [i32; 2],
    /// Its floor, where levels lie above each other.
    pub depth: i32,
    /// Its size in pixels.
    pub size: [u32; 2],
    /// What loads it.
    pub key: Key<Level>,
    /// The level itself, if the project was loaded with `AllLevels`.
    pub held: Option<Asset<Level>>,
}

/// An image that is cut into tiles.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Tileset {
    /// Its identifier.
    pub name: String,
    /// None for LDtk's own icons, and for a file that is missing or in an unsupported format.
    pub texture: Option<Asset<Texture>>,
    /// The side of a tile, in pixels.
    pub tile_size: u32,
    /// The pixels between tiles.
    pub spacing: u32,
    /// The pixels around them all.
    pub padding: u32,
    /// The text that tiles were given, by [tile id](Tile::id).
    pub custom_data: BTreeMap<u32, String>,
    /// The ids of the tiles that are tagged with each value of an enum.
    pub tags: BTreeMap<String, Vec<u32>>,
}

impl Ldtk {
    /// For a tool that draws any asset. A project's key becomes one that holds its levels, and one
    /// that names a level becomes that level's. Any other is returned as it is.
    pub fn with_levels(key: AnyKey) -> AnyKey {
        match key.kind() {
            Self::NAME if key.as_str().to_lowercase().contains(".ldtk#") => {
                Key::<Level>::from(key.as_str()).into()
            }
            Self::NAME => Key::<Self>::from(key.as_str()).with_flag("AllLevels", "").into(),
            _ => key,
        }
    }

    /// The levels of every world.
    pub fn levels(&self) -> impl Iterator<Item = &LevelSummary> {
        self.worlds.iter().flat_map(|world| &world.levels)
    }

    /// The first level with this name or iid, in any letter case.
    pub fn level(&self, name: &str) -> Option<&LevelSummary> {
        self.levels().find(|level| {
            [&level.name, &level.iid].iter().any(|own| own.eq_ignore_ascii_case(name))
        })
    }
}

impl Kind for Ldtk {
    const NAME: &'static str = "ldtk";
    const EXTENSIONS: &'static [&'static str] = &["ldtk"];

    fn load(context: &mut Context<'_>) -> LoadResult<Self> {
        Ok(crate::formats::ldtk::project(context)?)
    }

    fn memory_size(&self) -> usize {
        self.levels().count() * size_of::<LevelSummary>() + size_of_val(&*self.tilesets)
    }

    #[cfg(feature = "inspect")]
    fn describe(&self, facts: &mut sutler_core::Facts) {
        crate::preview::ldtk::describe_project(self, facts);
    }

    #[cfg(feature = "inspect")]
    fn preview(&self) -> Option<sutler_core::Picture> {
        self.levels().next()?.held.as_ref()?.snapshot().preview()
    }
}
