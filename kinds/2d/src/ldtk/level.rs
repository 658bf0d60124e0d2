//! One level, from the project's file or from its own.

use std::collections::{BTreeMap, HashSet};
use std::sync::Arc;

use super::field::{Surroundings, colour, tilesets_in};
use super::source::{Source, read};
use super::{Field, Tileset, TilesetRect, json, layers};
use sutler_core::{Asset, Context, Error, ErrorKind, Key, Kind, LoadResult, Result};
use sutler_image::Texture;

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
        let (file, name) = context.split('#');
        let path = context.locate(file)?;
        let source = context.consume::<Source>(&path)?;
        let &[place] = source.named(name.unwrap_or_default()) else {
            let names: Vec<_> =
                source.levels.iter().take(20).map(|(_, level)| &*level.identifier).collect();
            let cause = "after a # must come the iid of a level, or a name that only one has";
            let remedy = format!("its levels include {}", names.join(", "));
            return Err(Error::new(ErrorKind::BadDescriptor, cause).with_remedy(remedy).into());
        };
        let outline = &source.levels[place].1;
        let mut neighbors = Vec::new();
        for json::Neighbor { level_iid, level_uid, dir } in &outline.neighbors {
            let id =
                level_iid.clone().or(level_uid.map(|uid| uid.0.to_string())).unwrap_or_default();
            if let Some(&other) = source.named(&id).first() {
                let key = source.key(other, context);
                context.refer_to(&key);
                neighbors.push(Neighbor { key, direction: dir.clone() });
            }
        }

        let own_path =
            outline.external_rel_path.as_ref().filter(|_| outline.layer_instances.is_none());
        let own_path = own_path.map(|reference| context.resolve(reference)).transpose()?;
        let own_file =
            own_path.as_ref().map(|path| context.consume::<OwnFile>(path)).transpose()?;
        let level = own_file.as_ref().map_or(outline, |file| &file.0);
        let layers = level.layer_instances.as_deref().unwrap_or_default();
        let entities = || layers.iter().flat_map(|layer| &layer.entity_instances);
        let fields =
            entities().flat_map(|entity| &entity.field_instances).chain(&level.field_instances);
        let values = fields.map(|field| &field.value).chain(entities().map(|entity| &entity.tile));
        let used: HashSet<_> = values
            .flat_map(tilesets_in)
            .chain(layers.iter().filter_map(|layer| Some(layer.tileset?.0)))
            .collect();
        let tilesets = source.tilesets(|uid| used.contains(&uid), context)?;
        let around = Surroundings { folder: path.parent().unwrap_or_default(), tilesets };
        let image = source.image(level.bg_rel_path.as_deref(), context)?;
        let background = image.zip(level.bg_pos.as_ref()).map(|(texture, at)| {
            let whole = [0, 0, texture.read().width(), texture.read().height()];
            Background {
                texture,
                crop: at.crop_rect.unwrap_or(whole.map(|pixels| pixels as f32)),
                position: at.top_left_px.unwrap_or_default(),
                scale: at.scale.unwrap_or([1.0; 2]),
            }
        });
        let layer = |layer| layers::layer(layer, &level.identifier, &source, &around, context);
        let layers = layers.iter().rev().map(layer).collect::<Result<_>>();
        Ok(Self {
            name: level.identifier.clone(),
            size: [level.px_wid, level.px_hei],
            color: level.bg_color.as_deref().and_then(colour).unwrap_or_default(),
            background,
            layers: layers.map_err(|error| error.in_file(own_path.unwrap_or(path)))?,
            fields: around.fields(&level.field_instances),
            neighbors,
        })
    }

    fn memory_size(&self) -> usize {
        let size = |layer: &Layer| {
            size_of_val(&*layer.tiles) + size_of_val(&*layer.values) + size_of_val(&*layer.entities)
        };
        size_of::<Self>() + self.layers.iter().map(size).sum::<usize>()
    }

    #[cfg(feature = "inspect")]
    fn describe(&self, facts: &mut sutler_core::Facts) {
        super::inspection::describe_level(&self.name, self.size, Some(self), facts);
    }

    #[cfg(feature = "inspect")]
    fn preview(&self) -> Option<sutler_core::Picture> {
        Some(super::inspection::draw(self))
    }
}

/// An `.ldtkl` file. Were the level to read it itself, references would start at its folder.
struct OwnFile(json::Level, usize);

impl Kind for OwnFile {
    const NAME: &'static str = "ldtk_level_source";
    const IS_INTERNAL: bool = true;

    fn load(context: &mut Context<'_>) -> LoadResult<Self> {
        let (level, bytes) = read(&context.locate(context.body())?, context)?;
        Ok(Self(level, bytes))
    }

    fn memory_size(&self) -> usize {
        self.1
    }
}
