//! Makes a level's layers from their JSON, and repairs what that leaves out.

use std::sync::Arc;

use sutler_core::{Context, Error, Result};

use super::fields::FieldContext;
use super::json;
use super::lenient::{Integer, complete};
use super::source::Source;
use crate::ldtk::{Entity, Layer, Tile};

pub(super) fn layer(
    layer: &json::Layer,
    level: &str,
    source: &Source,
    fields: &FieldContext,
    context: &mut Context<'_>,
) -> Result<Layer> {
    let uid = layer.tileset.map(|uid| uid.0);
    let grid = uid.and_then(|uid| TileGrid::of(source.tileset(uid)?));
    let listed = || layer.auto_layer_tiles.iter().chain(layer.grid_tiles.iter());
    let mut tiles = Vec::with_capacity(listed().size_hint().0);
    tiles.extend(listed().filter_map(|listed| tile(listed, grid)));
    let complete_tiles = listed().filter(|it| it.px.0.and(it.src.0).and(it.t.0).is_some()).count();
    let entities = layer.entity_instances.iter().filter_map(|it| entity(it, source, fields));
    let entities: Vec<_> = entities.collect();

    let null_cells = layer.int_grid_csv.as_ref().map_or(0, |grid| grid.nulls);
    for (count, what) in [
        (tiles.len() - complete_tiles, "tiles that lack their id or their position in the tileset"),
        (listed().count() - tiles.len(), "tiles that cannot be drawn, and are left out"),
        (layer.entity_instances.len() - entities.len(), "entities with no position, left out"),
        (null_cells, "cells that are null, and count as empty"),
    ] {
        if count > 0 {
            let cause = format!("has {what}: {count} in {level}'s layer {}", layer.identifier);
            let remedy = "look for a rule or a tile whose tileset has changed, and save it in LDtk";
            context.warn(Error::invalid(cause).with_remedy(remedy));
        }
    }
    Ok(Layer {
        name: layer.identifier.clone(),
        cells: [layer.columns.0, layer.rows.0],
        cell_size: layer.grid_size.0,
        offset: [layer.offset_x.0, layer.offset_y.0],
        opacity: layer.opacity.unwrap_or(1.0),
        is_visible: layer.visible.unwrap_or(true),
        tileset: uid.and_then(|uid| fields.tilesets.get(&uid).cloned()),
        tiles,
        values: values(layer, context)?,
        entities,
    })
}

fn values(layer: &json::Layer, context: &Context<'_>) -> Result<Arc<[i32]>> {
    let json::Layer { identifier, columns: Integer(columns), rows: Integer(rows), .. } = layer;
    let cells = u64::from(*columns) * u64::from(*rows);
    if let Some(json::Grid { values, .. }) = &layer.int_grid_csv {
        let count = values.len();
        if count > 0 && count as u64 != cells {
            let cause =
                format!("the layer {identifier} has {count} values for {columns}×{rows} cells");
            return Err(Error::invalid(cause));
        }
        return Ok(values.clone());
    }
    if layer.int_grid.is_empty() {
        return Ok(Arc::default());
    }
    context.pool().check(cells.saturating_mul(size_of::<i32>() as u64))?;
    let mut values = vec![0; cells as usize];
    for cell in layer.int_grid.iter() {
        if let Some((index, value)) = cell.coord_id.0.zip(cell.v)
            && let Some(slot) = values.get_mut(index as usize)
        {
            *slot = value.0.saturating_add(1);
        }
    }
    Ok(values.into())
}

/// A tile's id and its corner in the tileset each follow from the other.
fn tile(tile: &json::Tile, grid: Option<TileGrid>) -> Option<Tile> {
    let flips = tile.f.0.unwrap_or(0);
    Some(Tile {
        position: tile.px.0?,
        source: tile.src.0.or_else(|| grid?.corner(tile.t.0?))?,
        id: tile.t.0.or_else(|| grid?.id(tile.src.0?)).unwrap_or(0),
        flip_x: flips & 1 != 0,
        flip_y: flips & 2 != 0,
        opacity: tile.a.unwrap_or(1.0),
    })
}

fn entity(entity: &json::Entity, source: &Source, fields: &FieldContext) -> Option<Entity> {
    let definition = || source.entities.get(&entity.identifier);
    let width = entity.width.0.or_else(|| definition()?.width.0);
    let height = entity.height.0.or_else(|| definition()?.height.0);
    let pivot = complete(entity.pivot)
        .or_else(|| definition().map(|it| [it.pivot_x, it.pivot_y].map(Option::unwrap_or_default)));
    Some(Entity {
        name: entity.identifier.clone(),
        iid: entity.iid.clone().unwrap_or_default(),
        position: entity.px.0?,
        size: [width, height].map(Option::unwrap_or_default),
        pivot: pivot.unwrap_or_default(),
        tags: entity.tags.to_vec(),
        sprite: fields.sprite(&entity.tile),
        fields: fields.convert(&entity.field_instances),
    })
}

/// Where a tileset's tiles lie. They are numbered along the rows.
#[derive(Clone, Copy)]
struct TileGrid {
    padding: u32,
    /// Never 0, and nor is `columns`.
    step: u32,
    columns: u32,
}

impl TileGrid {
    fn of(tileset: &json::Tileset) -> Option<Self> {
        let step =
            tileset.tile_grid_size.0.checked_add(tileset.spacing.0).filter(|&step| step > 0)?;
        let room = tileset.px_wid.0?.saturating_sub(tileset.padding.0.saturating_mul(2));
        // LDtk counts a column that is only partly there.
        Some(Self { padding: tileset.padding.0, step, columns: room.div_ceil(step).max(1) })
    }

    fn id(self, corner: [i32; 2]) -> Option<u32> {
        let [column, row] =
            corner.map(|at| Some(u32::try_from(at).ok()?.checked_sub(self.padding)? / self.step));
        row?.checked_mul(self.columns)?.checked_add(column?)
    }

    fn corner(self, id: u32) -> Option<[i32; 2]> {
        let start = |index: u32| {
            i32::try_from(index.checked_mul(self.step)?.checked_add(self.padding)?).ok()
        };
        Some([start(id % self.columns)?, start(id / self.columns)?])
    }
}
