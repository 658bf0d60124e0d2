//! Converts the JSON values of a level's or an entity's fields.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde_json::Value;
use sutler_core::vfs::Path;
use sutler_image::Rect;

use super::json;
use crate::ldtk::{Field, Tileset, TilesetRect};

/// What a field's value may refer to: files by a path from `folder`, and tilesets by uid.
pub(super) struct FieldContext {
    pub(super) folder: Path,
    pub(super) tilesets: BTreeMap<i64, Arc<Tileset>>,
}

/// The uids of the tilesets that a value refers to.
pub(super) fn tilesets_in(value: &Value) -> impl Iterator<Item = i64> {
    let items = value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice);
    items.iter().filter_map(|item| item["tilesetUid"].as_i64())
}

pub(super) fn color(text: &str) -> Option<[u8; 3]> {
    let [_, red, green, blue] =
        u32::from_str_radix(text.strip_prefix('#')?, 16).ok()?.to_be_bytes();
    Some([red, green, blue])
}

fn integer<N: TryFrom<i64>>(value: &Value) -> Option<N> {
    let decimal = || value.as_f64().filter(|number| number.fract() == 0.0).map(|it| it as i64);
    value.as_i64().or_else(decimal)?.try_into().ok()
}

impl FieldContext {
    pub(super) fn convert(&self, fields: &[json::Field]) -> BTreeMap<String, Field> {
        let convert = |json::Field { identifier, kind, value }: &json::Field| {
            (identifier.clone(), self.field(kind.as_deref().unwrap_or_default(), value))
        };
        fields.iter().map(convert).collect()
    }

    pub(super) fn sprite(&self, value: &Value) -> Option<TilesetRect> {
        // Before version 1 the four were a list.
        let side = |name: &str, index: usize| value.get(name).unwrap_or(&value["srcRect"][index]);
        let rect = Rect {
            x: integer(side("x", 0))?,
            y: integer(side("y", 1))?,
            width: integer(side("w", 2))?,
            height: integer(side("h", 3))?,
        };
        let tileset = self.tilesets.get(&value["tilesetUid"].as_i64()?)?.clone();
        Some(TilesetRect { tileset, rect })
    }

    fn field(&self, kind: &str, value: &Value) -> Field {
        let text = |value: &Value| value.as_str().map(String::from);
        let known = || match (kind.trim_start_matches("Array<").trim_end_matches('>'), value) {
            (_, Value::Null) => Some(Field::Null),
            (kind, Value::Array(items)) => {
                Some(Field::List(items.iter().map(|item| self.field(kind, item)).collect()))
            }
            ("Int", _) => integer(value).map(Field::Integer),
            ("Float", _) => value.as_f64().map(Field::Number),
            ("Bool", _) => value.as_bool().map(Field::Bool),
            ("String" | "Multilines", _) => text(value).map(Field::Text),
            ("Color", Value::String(text)) => color(text).map(Field::Color),
            ("FilePath", Value::String(text)) => {
                Some(self.folder.join(text).map_or_else(|_| Field::Text(text.clone()), Field::File))
            }
            ("Point", _) => Some(Field::Point([integer(&value["cx"])?, integer(&value["cy"])?])),
            ("Tile", _) => self.sprite(value).map(Field::TilesetRect),
            ("EntityRef", _) => Some(Field::Entity {
                entity: text(&value["entityIid"])?,
                level: text(&value["levelIid"])?,
            }),
            (kind, _) if kind.contains("Enum.") => text(value).map(Field::Enum),
            _ => None,
        };
        known().unwrap_or_else(|| Field::Other(value.clone()))
    }
}
