//! The values that a designer gives to levels and entities.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde_json::Value;

use super::{Tileset, json};
use sutler_core::vfs::Path;
use sutler_image::Rect;

/// The value of one of a level's or an entity's fields.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Field {
    /// It has no value.
    Null,
    /// A whole number.
    Integer(i64),
    /// Any number.
    Number(f64),
    /// Yes or no.
    Bool(bool),
    /// Text, of one line or several.
    Text(String),
    /// The name of one of an enum's values.
    Enum(String),
    /// Red, green and blue.
    Color([u8; 3]),
    /// A file, by its path in the tree. One that lies outside is [`Text`](Self::Text).
    File(Path),
    /// A cell of the layer's grid.
    Point([i32; 2]),
    /// A part of a tileset.
    TilesetRect(TilesetRect),
    /// Another entity.
    #[non_exhaustive]
    Entity {
        /// Its [iid](super::Entity::iid).
        entity: String,
        /// The iid of its level, for [`Ldtk::level`](super::Ldtk::level).
        level: String,
    },
    /// Several values.
    List(Vec<Field>),
    /// A value of a type that Sutler does not know, as JSON.
    Other(Value),
}

/// A part of a tileset, which may span several tiles.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct TilesetRect {
    /// The tileset.
    pub tileset: Arc<Tileset>,
    /// The part.
    pub rect: Rect,
}

/// What a value may refer to.
pub(super) struct Surroundings {
    pub(super) folder: Path,
    pub(super) tilesets: BTreeMap<i64, Arc<Tileset>>,
}

/// The uids of the tilesets that a value refers to.
pub(super) fn tilesets_in(value: &Value) -> impl Iterator<Item = i64> {
    let items = value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice);
    items.iter().filter_map(|item| item["tilesetUid"].as_i64())
}

pub(super) fn colour(text: &str) -> Option<[u8; 3]> {
    let [_, red, green, blue] =
        u32::from_str_radix(text.strip_prefix('#')?, 16).ok()?.to_be_bytes();
    Some([red, green, blue])
}

fn whole<N: TryFrom<i64>>(value: &Value) -> Option<N> {
    let decimal = || value.as_f64().filter(|number| number.fract() == 0.0).map(|it| it as i64);
    value.as_i64().or_else(decimal)?.try_into().ok()
}

impl Surroundings {
    pub(super) fn fields(&self, fields: &[json::Field]) -> BTreeMap<String, Field> {
        fields
            .iter()
            .map(|field| (field.identifier.clone(), self.field(&field.kind, &field.value)))
            .collect()
    }

    pub(super) fn sprite(&self, value: &Value) -> Option<TilesetRect> {
        // Before version 1 the four were a list.
        let side = |name: &str, place: usize| value.get(name).unwrap_or(&value["srcRect"][place]);
        let rect = Rect {
            x: whole(side("x", 0))?,
            y: whole(side("y", 1))?,
            width: whole(side("w", 2))?,
            height: whole(side("h", 3))?,
        };
        Some(TilesetRect {
            tileset: self.tilesets.get(&value["tilesetUid"].as_i64()?)?.clone(),
            rect,
        })
    }

    fn field(&self, kind: &str, value: &Value) -> Field {
        let text = |value: &Value| value.as_str().map(String::from);
        let known = || match (kind.trim_start_matches("Array<").trim_end_matches('>'), value) {
            (_, Value::Null) => Some(Field::Null),
            (kind, Value::Array(items)) => {
                Some(Field::List(items.iter().map(|item| self.field(kind, item)).collect()))
            }
            ("Int", _) => whole(value).map(Field::Integer),
            ("Float", _) => value.as_f64().map(Field::Number),
            ("Bool", _) => value.as_bool().map(Field::Bool),
            ("String" | "Multilines", _) => text(value).map(Field::Text),
            ("Color", Value::String(text)) => colour(text).map(Field::Color),
            ("FilePath", Value::String(text)) => {
                Some(self.folder.join(text).map_or_else(|_| Field::Text(text.clone()), Field::File))
            }
            ("Point", _) => Some(Field::Point([whole(&value["cx"])?, whole(&value["cy"])?])),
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
