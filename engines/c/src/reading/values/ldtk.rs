//! LDtk projects and levels as trees.

use std::collections::BTreeMap;

use serde_json::{Value, json};
use sutler::Ldtk;
use sutler::ldtk::{Entity, Field, Layer, Level, LevelSummary, Tileset, TilesetRect};

use super::{descriptor, list, rect};

pub(super) fn project(it: &Ldtk) -> Value {
    json!({
        "worlds": list(&it.worlds, |world| json!({
            "name": world.name, "layout": world.layout, "levels": list(&world.levels, summary),
        })),
        "tilesets": list(&it.tilesets, |it| tileset(it)),
    })
}

fn summary(it: &LevelSummary) -> Value {
    json!({
        "name": it.name, "iid": it.iid, "position": it.position, "depth": it.depth,
        "size": it.size, "key": it.key.as_str(),
    })
}

fn tileset(it: &Tileset) -> Value {
    json!({
        "name": it.name, "texture": it.texture.as_ref().map(descriptor), "tile_size": it.tile_size,
        "spacing": it.spacing, "padding": it.padding, "custom_data": it.custom_data, "tags": it.tags,
    })
}

pub(super) fn level(it: &Level) -> Value {
    json!({
        "name": it.name, "size": it.size, "color": it.color, "fields": fields(&it.fields),
        "background": it.background.as_ref().map(|it| json!({
            "texture": descriptor(&it.texture), "crop": it.crop, "position": it.position,
            "scale": it.scale,
        })),
        "layers": list(&it.layers, layer),
        "neighbors": list(&it.neighbors, |it| json!({
            "key": it.key.as_str(), "direction": it.direction,
        })),
    })
}

fn layer(it: &Layer) -> Value {
    json!({
        "name": it.name, "cells": it.cells, "cell_size": it.cell_size, "offset": it.offset,
        "opacity": it.opacity, "is_visible": it.is_visible, "values": &*it.values,
        "tileset": it.tileset.as_deref().map(tileset), "entities": list(&it.entities, entity),
        // A row of numbers each, as a level has thousands and each field would be a call.
        "tiles": list(&it.tiles, |tile| {
            let ([x, y], [source_x, source_y]) = (tile.position, tile.source);
            let [flips_x, flips_y] = [tile.flip_x, tile.flip_y].map(u8::from);
            json!([x, y, source_x, source_y, tile.id, flips_x, flips_y, tile.opacity])
        }),
    })
}

fn entity(it: &Entity) -> Value {
    json!({
        "name": it.name, "iid": it.iid, "position": it.position, "size": it.size, "pivot": it.pivot,
        "tags": it.tags, "sprite": it.sprite.as_ref().map(sprite), "fields": fields(&it.fields),
    })
}

fn sprite(it: &TilesetRect) -> Value {
    json!({ "texture": it.tileset.texture.as_ref().map(descriptor), "rect": rect(it.rect) })
}

fn fields(fields: &BTreeMap<String, Field>) -> Value {
    fields.iter().map(|(name, value)| (name, field(value))).collect()
}

fn field(it: &Field) -> Value {
    match it {
        Field::Integer(number) => json!(number),
        Field::Number(number) => json!(number),
        Field::Bool(is_true) => json!(is_true),
        Field::Text(text) | Field::Enum(text) => json!(text),
        Field::Color(color) => json!(color),
        Field::File(path) => json!(path.as_str()),
        Field::Point(point) => json!(point),
        Field::TilesetRect(it) => sprite(it),
        Field::Entity { entity, level, .. } => json!({ "entity": entity, "level": level }),
        Field::List(items) => list(items, field),
        Field::Other(value) => value.clone(),
        _ => Value::Null,
    }
}
