//! The parts of LDtk's JSON schema that a game needs. What older versions lack, or a file has null
//! for, has a default wherever one makes sense.

use std::sync::Arc;

use serde::Deserialize;
use serde_json::Value;

use super::lenient::{
    Integer, index, integer, integer_or_zero, list, numbers, optional_list, or_default, point,
};

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Project {
    pub(super) defs: Definitions,
    pub(super) world_layout: Option<String>,
    #[serde(default, deserialize_with = "list")]
    pub(super) levels: Vec<Level>,
    #[serde(default, deserialize_with = "list")]
    pub(super) worlds: Vec<World>,
}

#[derive(Deserialize)]
pub(super) struct Definitions {
    #[serde(default, deserialize_with = "list")]
    pub(super) tilesets: Vec<Tileset>,
    #[serde(default, deserialize_with = "list")]
    pub(super) entities: Vec<EntityDefinition>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct World {
    pub(super) identifier: String,
    pub(super) world_layout: Option<String>,
    #[serde(default, deserialize_with = "list")]
    pub(super) levels: Vec<Level>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct Tileset {
    #[serde(deserialize_with = "integer_or_zero")]
    pub(super) uid: i64,
    #[serde(deserialize_with = "or_default")]
    pub(super) identifier: String,
    pub(super) rel_path: Option<String>,
    #[serde(deserialize_with = "index")]
    pub(super) px_wid: Option<u32>,
    #[serde(deserialize_with = "integer_or_zero")]
    pub(super) tile_grid_size: u32,
    #[serde(deserialize_with = "integer_or_zero")]
    pub(super) spacing: u32,
    #[serde(deserialize_with = "integer_or_zero")]
    pub(super) padding: u32,
    #[serde(deserialize_with = "list")]
    pub(super) custom_data: Vec<TileData>,
    #[serde(deserialize_with = "list")]
    pub(super) enum_tags: Vec<TileTag>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct TileData {
    #[serde(deserialize_with = "index")]
    pub(super) tile_id: Option<u32>,
    pub(super) data: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct TileTag {
    pub(super) enum_value_id: Option<String>,
    #[serde(deserialize_with = "list")]
    pub(super) tile_ids: Vec<Integer<i64>>,
}

/// What an entity has from its definition. Since version 0.8, each one repeats it.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct EntityDefinition {
    #[serde(deserialize_with = "or_default")]
    pub(super) identifier: String,
    #[serde(deserialize_with = "index")]
    pub(super) width: Option<u32>,
    #[serde(deserialize_with = "index")]
    pub(super) height: Option<u32>,
    #[serde(deserialize_with = "or_default")]
    pub(super) pivot_x: f32,
    #[serde(deserialize_with = "or_default")]
    pub(super) pivot_y: f32,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Level {
    pub(super) identifier: String,
    pub(super) uid: Option<Integer<i64>>,
    pub(super) iid: Option<String>,
    #[serde(default, deserialize_with = "integer_or_zero")]
    pub(super) world_x: i32,
    #[serde(default, deserialize_with = "integer_or_zero")]
    pub(super) world_y: i32,
    #[serde(default, deserialize_with = "integer_or_zero")]
    pub(super) world_depth: i32,
    #[serde(deserialize_with = "integer")]
    pub(super) px_wid: u32,
    #[serde(deserialize_with = "integer")]
    pub(super) px_hei: u32,
    #[serde(rename = "__bgColor")]
    pub(super) bg_color: Option<String>,
    pub(super) bg_rel_path: Option<String>,
    #[serde(rename = "__bgPos")]
    pub(super) bg_pos: Option<BackgroundPosition>,
    pub(super) external_rel_path: Option<String>,
    #[serde(default, deserialize_with = "list")]
    pub(super) field_instances: Vec<Field>,
    #[serde(default, deserialize_with = "optional_list")]
    pub(super) layer_instances: Option<Vec<Layer>>,
    #[serde(default, deserialize_with = "list", rename = "__neighbours")]
    pub(super) neighbors: Vec<Neighbor>,
}

impl Level {
    pub(super) fn number(&self) -> Option<String> {
        self.uid.map(|uid| uid.0.to_string())
    }

    /// Before version 1 a level had only its number.
    pub(super) fn id(&self) -> String {
        self.iid.clone().or_else(|| self.number()).unwrap_or_else(|| self.identifier.clone())
    }
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct BackgroundPosition {
    #[serde(deserialize_with = "numbers")]
    pub(super) top_left_px: Option<[f32; 2]>,
    #[serde(deserialize_with = "numbers")]
    pub(super) scale: Option<[f32; 2]>,
    #[serde(deserialize_with = "numbers")]
    pub(super) crop_rect: Option<[f32; 4]>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Neighbor {
    pub(super) level_iid: Option<String>,
    pub(super) level_uid: Option<Integer<i64>>,
    #[serde(default, deserialize_with = "or_default")]
    pub(super) dir: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Layer {
    #[serde(rename = "__identifier")]
    pub(super) identifier: String,
    #[serde(deserialize_with = "integer", rename = "__cWid")]
    pub(super) columns: u32,
    #[serde(deserialize_with = "integer", rename = "__cHei")]
    pub(super) rows: u32,
    #[serde(deserialize_with = "integer", rename = "__gridSize")]
    pub(super) grid_size: u32,
    #[serde(rename = "__opacity")]
    pub(super) opacity: Option<f32>,
    #[serde(default, deserialize_with = "integer_or_zero", rename = "__pxTotalOffsetX")]
    pub(super) offset_x: i32,
    #[serde(default, deserialize_with = "integer_or_zero", rename = "__pxTotalOffsetY")]
    pub(super) offset_y: i32,
    #[serde(rename = "__tilesetDefUid")]
    pub(super) tileset: Option<Integer<i64>>,
    pub(super) visible: Option<bool>,
    pub(super) int_grid_csv: Option<Grid>,
    /// What versions before 0.8 have instead.
    #[serde(default, deserialize_with = "list")]
    pub(super) int_grid: Vec<Cell>,
    #[serde(default, deserialize_with = "list")]
    pub(super) auto_layer_tiles: Vec<Tile>,
    #[serde(default, deserialize_with = "list")]
    pub(super) grid_tiles: Vec<Tile>,
    #[serde(default, deserialize_with = "list")]
    pub(super) entity_instances: Vec<Entity>,
}

/// The number in each cell, with 0 for null.
#[derive(Deserialize)]
#[serde(from = "Vec<Option<Integer<i32>>>")]
pub(super) struct Grid {
    pub(super) values: Arc<[i32]>,
    pub(super) nulls: usize,
}

impl From<Vec<Option<Integer<i32>>>> for Grid {
    fn from(cells: Vec<Option<Integer<i32>>>) -> Self {
        let nulls = cells.iter().filter(|cell| cell.is_none()).count();
        Self { values: cells.iter().map(|cell| cell.unwrap_or_default().0).collect(), nulls }
    }
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct Cell {
    #[serde(deserialize_with = "index")]
    pub(super) coord_id: Option<u32>,
    /// One less than the number.
    pub(super) v: Option<Integer<i32>>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Tile {
    #[serde(deserialize_with = "point")]
    pub(super) px: Option<[i32; 2]>,
    #[serde(deserialize_with = "point")]
    pub(super) src: Option<[i32; 2]>,
    /// The flips: 1 across, 2 down.
    #[serde(deserialize_with = "index")]
    pub(super) f: Option<u32>,
    /// The id.
    #[serde(deserialize_with = "index")]
    pub(super) t: Option<u32>,
    /// The opacity.
    pub(super) a: Option<f32>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Entity {
    #[serde(rename = "__identifier")]
    pub(super) identifier: String,
    #[serde(default, deserialize_with = "or_default")]
    pub(super) iid: String,
    #[serde(default, deserialize_with = "numbers", rename = "__pivot")]
    pub(super) pivot: Option<[f32; 2]>,
    #[serde(default, deserialize_with = "list", rename = "__tags")]
    pub(super) tags: Vec<String>,
    #[serde(default, rename = "__tile")]
    pub(super) tile: Value,
    #[serde(deserialize_with = "point")]
    pub(super) px: Option<[i32; 2]>,
    #[serde(default, deserialize_with = "index")]
    pub(super) width: Option<u32>,
    #[serde(default, deserialize_with = "index")]
    pub(super) height: Option<u32>,
    #[serde(default, deserialize_with = "list")]
    pub(super) field_instances: Vec<Field>,
}

#[derive(Deserialize)]
pub(super) struct Field {
    #[serde(rename = "__identifier")]
    pub(super) identifier: String,
    #[serde(default, deserialize_with = "or_default", rename = "__type")]
    pub(super) kind: String,
    #[serde(default, rename = "__value")]
    pub(super) value: Value,
}
