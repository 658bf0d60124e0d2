//! Finds the textures that an extension of a material refers to, without knowing the extension.
//!
//! Those in Khronos's registry write one as an object with an `index`, under a key that has
//! "texture" in it.

use serde_json::Value;
use serde_json::value::RawValue;
use sutler_core::Result;

use crate::formats::gltf::json::TextureInfo;
use crate::formats::gltf::lenient;
use crate::import::SceneBuilder;

/// Each texture, with the extension's name and the keys that lead to it. Warns of an extension that
/// seems to refer to anything in another way, as its JSON alone is then of no use.
pub(super) fn textures(
    extension: &str,
    json: &RawValue,
    builder: &mut SceneBuilder,
) -> Result<Vec<(String, TextureInfo)>> {
    let root = serde_json::from_str::<Value>(json.get()).ok();
    let mut is_understood = root.is_some();
    let mut stack = Vec::from_iter(root.as_ref().map(|root| (extension.to_owned(), false, root)));
    let mut textures = Vec::new();
    while let Some((name, is_texture, value)) = stack.pop() {
        let mut visit = |key: &str, is_texture, value| {
            builder.spend(name.len() + key.len(), 1)?;
            stack.push((format!("{name}/{key}"), is_texture, value));
            Ok::<_, sutler_core::Error>(())
        };
        match value {
            Value::Object(fields) if fields.contains_key("index") => {
                let parsed = lenient::parse::<TextureInfo>(&value.to_string()).ok();
                match parsed.filter(|(_, findings)| is_texture && findings.first_error.is_none()) {
                    Some((info, _)) => textures.push((name, info)),
                    None => is_understood = false,
                }
            }
            Value::Object(fields) => {
                for (key, field) in fields.iter().rev() {
                    visit(key, key.to_ascii_lowercase().contains("texture"), field)?;
                }
            }
            Value::Array(items) => {
                for (index, item) in items.iter().enumerate().rev() {
                    visit(&index.to_string(), is_texture, item)?;
                }
            }
            Value::Number(number) if is_texture && number.is_u64() => is_understood = false,
            _ => {}
        }
    }
    if !is_understood {
        builder.report.ignore(format_args!("a reference in the glTF extension {extension}"));
    }
    Ok(textures)
}
