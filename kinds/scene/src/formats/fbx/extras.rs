//! Custom properties, as JSON.

use std::sync::Arc;

use serde_json::{Map, Value};
use sutler_core::Result;
use ufbx::{Prop, PropFlags, PropType};

use crate::import::SceneBuilder;

/// Exporters mark these as the user's, but they are only the state of an editor.
const EDITOR_STATE: [&str; 3] = ["currentUVSet", "lockInfluenceWeights", "MaxHandle"];
/// The parameters of these programs' shaders have their names as a prefix.
const SHADER_PREFIXES: [&str; 2] = ["Maya|", "3dsMax|"];

/// An object of an element's custom properties, if it has any.
pub(super) fn of(element: &ufbx::Element, builder: &mut SceneBuilder) -> Result<Option<Arc<str>>> {
    let is_custom = |property: &&Prop| {
        property.flags.has_any(PropFlags::USER_DEFINED)
            && !EDITOR_STATE.contains(&&*property.name)
            && !SHADER_PREFIXES.iter().any(|prefix| property.name.starts_with(prefix))
    };
    builder.spend(element.props.props.len(), 1)?;
    let mut object = Map::new();
    for property in element.props.props.iter().filter(is_custom) {
        builder.spend(property.name.len() + property.value_str.len() + size_of::<Value>(), 2)?;
        if let Some(value) = value_of(property) {
            object.insert(property.name.to_string(), value);
        } else if property.type_ == PropType::Blob {
            builder.report.keep_source();
        }
    }
    Ok((!object.is_empty()).then(|| Value::Object(object).to_string().into()))
}

fn value_of(property: &Prop) -> Option<Value> {
    let ufbx::Vec4 { x, y, z, w } = property.value_vec4;
    Some(match property.type_ {
        PropType::Boolean => (property.value_int != 0).into(),
        // An enumeration has the names of its values as text.
        PropType::Integer => {
            let mut names = property.value_str.split('~');
            let name = usize::try_from(property.value_int).ok().and_then(|index| names.nth(index));
            name.filter(|name| !name.is_empty()).map_or(property.value_int.into(), Value::from)
        }
        PropType::String | PropType::DateTime => (*property.value_str).into(),
        PropType::Vector
        | PropType::Color
        | PropType::Translation
        | PropType::Rotation
        | PropType::Scaling => [x, y, z][..].into(),
        PropType::ColorWithAlpha => [x, y, z, w][..].into(),
        PropType::Number | PropType::Distance => x.into(),
        PropType::Unknown if property.value_str.is_empty() => x.into(),
        PropType::Unknown => (*property.value_str).into(),
        PropType::Compound | PropType::Blob | PropType::Reference => return None,
    })
}
