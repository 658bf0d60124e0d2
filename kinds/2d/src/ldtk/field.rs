//! The values that a designer gives to levels and entities.

use std::sync::Arc;

use serde_json::Value;
use sutler_core::vfs::Path;
use sutler_image::Rect;

use super::Tileset;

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
