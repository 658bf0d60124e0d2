//! Rewrites the JSON that exporters get wrong into what they meant: `null` or -1 for what is not
//! there, and vectors of the wrong length. Only a file that may need it pays for this second parse.

use std::collections::BTreeMap;

use serde_json::{Map, Value};

use super::super::remarks::Remarks;

/// -1, as an exporter with unsigned indices writes it.
const UNSIGNED_NONE: u64 = u32::MAX as u64;

/// The keys whose value is an index or a code, and can be left out.
const OPTIONAL_NUMBERS: [&str; 22] = [
    "bufferView",
    "byteOffset",
    "byteStride",
    "camera",
    "index",
    "indices",
    "input",
    "inverseBindMatrices",
    "light",
    "magFilter",
    "material",
    "mesh",
    "minFilter",
    "mode",
    "node",
    "output",
    "sampler",
    "scene",
    "skin",
    "source",
    "wrapS",
    "wrapT",
];

/// Whether JSON that has parsed can still have such a fault.
pub(super) fn may_be_needed(text: &str) -> bool {
    text.contains("null") || text.contains("4294967295")
}

/// The text with whole numbers and without its faults, and whether it had any. None if it is not JSON.
pub(super) fn repaired(text: &str, remarks: &mut Remarks) -> Option<(String, bool)> {
    let (mut root, mut repairs) = (serde_json::from_str(text).ok()?, Repairs::default());
    repairs.visit(&mut root, "");
    for (fault, keys) in &repairs.faults {
        remarks.repair(format!("has {fault} for {}", keys.join(", ")));
    }
    Some((root.to_string(), !repairs.faults.is_empty()))
}

#[derive(Default)]
struct Repairs {
    /// Each sort of fault, with the first few keys that have it.
    faults: BTreeMap<&'static str, Vec<String>>,
}

impl Repairs {
    /// `key` is that of the value, or of the list that it is in.
    fn visit(&mut self, value: &mut Value, key: &str) {
        match value {
            Value::Array(items) => {
                for item in items {
                    self.visit(item, key);
                }
            }
            Value::Object(fields) => self.visit_object(fields, key),
            // The specification lets an integer be written as `3.0` or `3e2`.
            Value::Number(number) if number.is_f64() => {
                let real = number.as_f64().unwrap_or(f64::NAN);
                if real == f64::from(real as u32) {
                    *value = (real as u32).into();
                }
            }
            _ => {}
        }
    }

    fn visit_object(&mut self, fields: &mut Map<String, Value>, holder: &str) {
        fields.retain(|key, value| {
            if key == "extras" {
                return true;
            }
            // Of another extension nothing is known, and nothing is read.
            if holder == "extensions" && !super::extensions::is_read(key) {
                return true;
            }
            self.visit(value, key);
            self.mend(value, key, holder)
        });
    }

    /// Returns whether the field is to stay.
    fn mend(&mut self, value: &mut Value, key: &str, holder: &str) -> bool {
        let is_index =
            OPTIONAL_NUMBERS.contains(&key) || matches!(holder, "attributes" | "targets");
        let (fault, stays) = match value {
            Value::Null => ("null", false),
            Value::Number(_) if (is_index || key == "texCoord") && is_no_index(value) => {
                ("-1", false)
            }
            Value::Number(_) if key == "name" => {
                *value = value.to_string().into();
                ("a value of the wrong type", true)
            }
            Value::Number(_) | Value::String(_) if matches!(key, "doubleSided" | "normalized") => {
                let is_on = *value == 1
                    || value.as_str().is_some_and(|own| own.eq_ignore_ascii_case("true"));
                *value = is_on.into();
                ("a value of the wrong type", true)
            }
            Value::Array(items)
                if matches!(key, "children" | "nodes") && items.iter().any(is_no_index) =>
            {
                items.retain(|item| !is_no_index(item));
                ("null or -1", true)
            }
            Value::Array(items)
                if items.iter().any(Value::is_null) && !items.iter().any(Value::is_object) =>
            {
                // Without its joints a skin is wrong, so that stays an error.
                ("null", key == "joints")
            }
            Value::Array(items) => match length_of(key, holder) {
                Some(len) if items.len() != len => {
                    // A colour with or without its alpha. Any other vector cannot be told.
                    let is_color = (key == "color" || key.ends_with("Factor")) && items.len() >= 3;
                    items.resize(len, 1.into());
                    ("too few or too many numbers", is_color)
                }
                _ => return true,
            },
            _ => return true,
        };
        let keys = self.faults.entry(fault).or_default();
        let quoted = format!("\"{key}\"");
        if keys.len() < 8 && !keys.contains(&quoted) {
            keys.push(quoted);
        }
        stays
    }
}

fn is_no_index(value: &Value) -> bool {
    value.is_null() || value.as_f64().is_some_and(|number| number < 0.0) || *value == UNSIGNED_NONE
}

/// How many numbers a vector has.
fn length_of(key: &str, holder: &str) -> Option<usize> {
    Some(match key {
        "offset" | "scale" if holder == "KHR_texture_transform" => 2,
        "translation" | "scale" | "color" | "emissiveFactor" | "specularFactor" => 3,
        "rotation" | "baseColorFactor" | "diffuseFactor" => 4,
        "matrix" => 16,
        _ => return None,
    })
}
