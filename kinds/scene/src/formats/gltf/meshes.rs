//! glTF's meshes.

use std::collections::hash_map::Entry;
use std::sync::Arc;

use glam::Affine2;
use sutler_core::Result;

use super::json::{self, text_of};
use super::{Reader, checked, materials};
use crate::scene::quantization::Quantization;
use crate::scene::{Geometry, Mesh, Primitive};

pub(super) fn read(reader: &mut Reader<'_>) -> Result<()> {
    let root = reader.root;
    // Exporters repeat a mesh for each material that it is drawn in.
    let mut made = foldhash::HashMap::<_, Geometry>::default();
    for mesh in &root.meshes {
        let names = mesh.target_names();
        let mut primitives = Vec::new();
        for primitive in &mesh.primitives {
            if !primitive.attributes.contains_key("POSITION") {
                reader.builder.report.keep_source();
                continue;
            }
            let material = checked(&root.materials, primitive.material, "material")?;
            let json::Primitive { attributes, indices, mode, targets, .. } = primitive;
            let draco = primitive.extensions.draco.as_ref();
            let draco = draco.map(|draco| (draco.buffer_view, &draco.attributes));
            let key = (attributes, indices, mode, targets, draco);
            let geometry = match made.entry(key) {
                Entry::Occupied(made) => made.into_mut(),
                Entry::Vacant(entry) => {
                    entry.insert(super::primitive::read(reader, primitive, &names)?)
                }
            };
            let quantization = quantization(reader, primitive).map(Arc::new);
            let variants = materials::variants(reader, primitive);
            let (geometry, extras) = (geometry.clone(), text_of(&primitive.extras));
            primitives.push(Primitive {
                variants,
                extras,
                quantization,
                ..Primitive::new(geometry, material)
            });
        }
        let morphs = primitives.iter().map(|part| part.geometry.morphs().len()).max().unwrap_or(0);
        let weights = (0..morphs).map(|morph| *mesh.weights.get(morph).unwrap_or(&0.0)).collect();
        reader.builder.add_mesh(Mesh {
            name: mesh.name.as_str().into(),
            primitives,
            weights,
            extras: text_of(&mesh.extras),
            ..Mesh::default()
        })?;
    }
    Ok(())
}

/// Whether or not the file lists `KHR_mesh_quantization`, only that allows whole-number positions.
fn quantization(reader: &Reader<'_>, primitive: &json::Primitive) -> Option<Quantization> {
    let has_integers = |name: &str| {
        primitive.attributes.get(name).is_some_and(|&number| reader.accessors.has_integers(number))
    };
    let mut own = Quantization { has_positions: has_integers("POSITION"), uvs: Vec::new() };
    let maps = primitive.material.iter().flat_map(|&index| reader.root.materials[index].maps());
    for map in maps.filter_map(|(_, map)| map) {
        // The first map that scales a set of whole-number coordinates is taken to restore it.
        let (set, transform) = (map.uv_set(), &map.extensions.transform);
        if let Some(scale) = transform.scale
            && has_integers(&format!("TEXCOORD_{set}"))
            && own.uvs.iter().all(|&(other, _)| other != set)
        {
            // glTF rotates coordinates the other way, as they run down.
            let (angle, offset) = (-transform.rotation, transform.offset.into());
            let restore = Affine2::from_scale_angle_translation(scale.into(), angle, offset);
            own.uvs.push((set, restore.to_cols_array()));
        }
    }
    (own.has_positions || !own.uvs.is_empty()).then_some(own)
}
