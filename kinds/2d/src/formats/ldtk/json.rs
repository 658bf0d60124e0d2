//! The parts of LDtk's JSON schema that a game needs. What older versions lack, or a file has null
//! for, has a default wherever one makes sense.

use std::sync::Arc;

use serde::Deserialize;
use serde_json::Value;

use super::lenient::{Integer, List, Numbers, OrZero, Point, Unsigned};

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Project {
    pub(super) defs: Definitions,
    pub(super) world_layout: Option<String>,
    pub(super) levels: List<Level>,
    pub(super) worlds: List<World>,
}

#[derive(Deserialize)]
pub(super) struct Definitions {
    pub(super) tilesets: List<Tileset>,
    pub(super) entities: List<EntityDefinition>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct World {
    pub(super) identifier: String,
    pub(super) world_layout: Option<String>,
    pub(super) levels: List<Level>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Tileset {
    pub(super) uid: OrZero<i64>,
    pub(super) identifier: Option<String>,
    pub(super) rel_path: Option<String>,
    pub(super) px_wid: Unsigned,
    pub(super) tile_grid_size: OrZero<u32>,
    pub(super) spacing: OrZero<u32>,
    pub(super) padding: OrZero<u32>,
    pub(super) custom_data: List<TileData>,
    pub(super) enum_tags: List<TileTag>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct TileData {
    pub(super) tile_id: Unsigned,
    pub(super) data: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct TileTag {
    pub(super) enum_value_id: Option<String>,
    pub(super) tile_ids: List<Integer<i64>>,
}

/// What an entity has from its definition. Since version 0.8, each one repeats it.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct EntityDefinition {
    pub(super) identifier: Option<String>,
    pub(super) width: Unsigned,
    pub(super) height: Unsigned,
    pub(super) pivot_x: Option<f32>,
    pub(super) pivot_y: Option<f32>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Level {
    pub(super) identifier: String,
    pub(super) uid: Option<Integer<i64>>,
    pub(super) iid: Option<String>,
    pub(super) world_x: OrZero<i32>,
    pub(super) world_y: OrZero<i32>,
    pub(super) world_depth: OrZero<i32>,
    pub(super) px_wid: Integer<u32>,
    pub(super) px_hei: Integer<u32>,
    #[serde(rename = "__bgColor")]
    pub(super) bg_color: Option<String>,
    pub(super) bg_rel_path: Option<String>,
    #[serde(rename = "__bgPos")]
    pub(super) bg_pos: Option<BackgroundPosition>,
    pub(super) external_rel_path: Option<String>,
    pub(super) field_instances: List<Field>,
    pub(super) layer_instances: Option<List<Layer>>,
    #[serde(rename = "__neighbours")]
    pub(super) neighbors: List<Neighbor>,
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

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct BackgroundPosition {
    pub(super) top_left_px: Numbers<f32, 2>,
    pub(super) scale: Numbers<f32, 2>,
    pub(super) crop_rect: Numbers<f32, 4>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Neighbor {
    pub(super) level_iid: Option<String>,
    pub(super) level_uid: Option<Integer<i64>>,
    pub(super) dir: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Layer {
    #[serde(rename = "__identifier")]
    pub(super) identifier: String,
    #[serde(rename = "__cWid")]
    pub(super) columns: Integer<u32>,
    #[serde(rename = "__cHei")]
    pub(super) rows: Integer<u32>,
    #[serde(rename = "__gridSize")]
    pub(super) grid_size: Integer<u32>,
    #[serde(rename = "__opacity")]
    pub(super) opacity: Option<f32>,
    #[serde(rename = "__pxTotalOffsetX")]
    pub(super) offset_x: OrZero<i32>,
    #[serde(rename = "__pxTotalOffsetY")]
    pub(super) offset_y: OrZero<i32>,
    #[serde(rename = "__tilesetDefUid")]
    pub(super) tileset: Option<Integer<i64>>,
    pub(super) visible: Option<bool>,
    pub(super) int_grid_csv: Option<Grid>,
    /// What versions before 0.8 have instead.
    pub(super) int_grid: List<Cell>,
    pub(super) auto_layer_tiles: List<Tile>,
    pub(super) grid_tiles: List<Tile>,
    pub(super) entity_instances: List<Entity>,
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

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Cell {
    pub(super) coord_id: Unsigned,
    /// One less than the number.
    pub(super) v: Option<Integer<i32>>,
}

#[derive(Deserialize)]
pub(super) struct Tile {
    pub(super) px: Point,
    pub(super) src: Point,
    /// The flips: 1 across, 2 down.
    pub(super) f: Unsigned,
    /// The id.
    pub(super) t: Unsigned,
    /// The opacity.
    pub(super) a: Option<f32>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Entity {
    #[serde(rename = "__identifier")]
    pub(super) identifier: String,
    pub(super) iid: Option<String>,
    #[serde(rename = "__pivot")]
    pub(super) pivot: Numbers<f32, 2>,
    #[serde(rename = "__tags")]
    pub(super) tags: List<String>,
    #[serde(default, rename = "__tile")]
    pub(super) tile: Value,
    /// It may be null, but not missing.
    #[serde(deserialize_with = "Point::deserialize")]
    pub(super) px: Point,
    pub(super) width: Unsigned,
    pub(super) height: Unsigned,
    pub(super) field_instances: List<Field>,
}

#[derive(Deserialize)]
pub(super) struct Field {
    #[serde(rename = "__identifier")]
    pub(super) identifier: String,
    #[serde(rename = "__type")]
    pub(super) kind: Option<String>,
    #[serde(default, rename = "__value")]
    pub(super) value: Value,
}
