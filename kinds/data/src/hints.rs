//! [Build hints](sutler_core::cook::BuildHints) for the kinds that are parsed from JSON or XML.

use std::io::{BufRead, BufReader};

use serde_core::de::IgnoredAny;
use sutler_core::vfs::File;
use sutler_core::{AnyKey, Context, Key, Kind, LoadResult, Registry};

use crate::{Data, Text, Xml};

/// What each byte of JSON or XML can come to in memory, at worst.
const MAX_GROWTH: u64 = 128;
/// A larger file is read, for a closer figure.
const MAX_UNREAD: u64 = 64 << 10;

pub(crate) fn register(registry: &mut Registry) {
    registry.hints("text").syntax = Some(|file, _| Some(key::<Text>(file)));
    let xml = registry.hints("xml");
    xml.syntax = Some(|file, _| Some(xml_syntax(file)));
    xml.load_memory = Some(tree_memory);
    let data = registry.hints("data");
    data.syntax = Some(|file, _| Some(key::<Data>(file)));
    // Free-form data keeps every object as a map, and every value as a node.
    data.load_memory = Some(|file, size| {
        memory(file, size, |byte| match byte {
            b'{' => 700,
            b'[' => 140,
            b',' | b'=' => 80,
            _ => 0,
        })
    });
}

/// A key whose load checks that a file is well-formed XML.
pub fn xml_syntax(file: &File) -> AnyKey {
    key::<Xml>(file)
}

/// A key whose load checks that a file is well-formed JSON, whatever its extension.
pub fn json_syntax(file: &File) -> AnyKey {
    key::<JsonSyntax>(file)
}

/// The memory that parsing XML into a tree, or JSON into structs, takes for a file of this size.
pub fn tree_memory(file: &File, size: u64) -> Option<u64> {
    memory(file, size, |byte| match byte {
        b'{' => 200,
        b'<' => 300,
        b'=' => 180,
        _ => 0,
    })
}

/// `node_bytes` is the size of the node that a punctuation mark starts.
fn memory(file: &File, size: u64, node_bytes: impl Fn(u8) -> u64) -> Option<u64> {
    if size <= MAX_UNREAD {
        return Some(size * MAX_GROWTH);
    }
    let (mut text, mut total) = (BufReader::new(file.open().ok()?), size * 3);
    while let piece @ [_, ..] = text.fill_buf().ok()? {
        total += piece.iter().map(|&byte| node_bytes(byte)).sum::<u64>();
        let len = piece.len();
        text.consume(len);
    }
    Some(total)
}

fn key<T: Kind>(file: &File) -> AnyKey {
    Key::<T>::from(file.path().as_str()).into()
}

struct JsonSyntax;

impl Kind for JsonSyntax {
    const NAME: &'static str = "json_syntax";
    const IS_INTERNAL: bool = true;

    fn load(context: &mut Context<'_>) -> LoadResult<Self> {
        serde_json::from_str::<IgnoredAny>(&context.consume::<Text>(context.body())?)?;
        Ok(Self)
    }

    fn memory_size(&self) -> usize {
        0
    }
}
