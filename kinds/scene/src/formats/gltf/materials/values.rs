//! All of a glTF material but its maps.

use crate::formats::gltf::json::{self, text_of};
use crate::import::report::Report;
use crate::scene::{Alpha, Anisotropy, Clearcoat, Extension, Iridescence, Material, Sheen, Volume};

pub(super) fn material(source: &json::Material, report: &mut Report) -> Material {
    let untyped = source.extensions.untyped.iter();
    let mut material = Material {
        emissive: source.emissive_factor,
        alpha: alpha(source, report),
        is_double_sided: source.double_sided,
        extensions: untyped
            .map(|(name, json)| Extension { name: name.as_str().into(), json: json.get().into() })
            .collect(),
        extras: text_of(&source.extras),
        ..Material::named(&source.name)
    };
    set_layers(&mut material, &source.extensions.typed);
    let metal = &source.pbr_metallic_roughness;
    let Some(glossy) = &source.extensions.typed.glossy else {
        material.color = metal.base_color_factor.unwrap_or([1.0; 4]);
        material.metallic = metal.metallic_factor.unwrap_or(1.0);
        material.roughness = metal.roughness_factor.unwrap_or(1.0);
        return material;
    };
    let glossiness = glossy.glossiness_factor.unwrap_or(1.0);
    material.color = glossy.diffuse_factor.unwrap_or([1.0; 4]);
    material.specular = Some(glossy.specular_factor.unwrap_or([1.0; 3]));
    (material.glossiness, material.roughness) = (Some(glossiness), 1.0 - glossiness);
    // The values for readers that lack the extension.
    if metal.base_color_factor.is_some()
        || metal.metallic_factor.or(metal.roughness_factor).is_some()
        || metal.base_color_texture.is_some()
        || metal.metallic_roughness_texture.is_some()
    {
        report.keep_source();
    }
    material
}

fn alpha(source: &json::Material, report: &mut Report) -> Alpha {
    match &*source.alpha_mode.trim_ascii().to_ascii_uppercase() {
        "MASK" => Alpha::Mask(source.alpha_cutoff.unwrap_or(0.5)),
        "BLEND" => Alpha::Blend,
        "OPAQUE" | "" => Alpha::Opaque,
        other => {
            report.repair(format!("has the alpha mode \"{other}\", which is taken as opaque"));
            Alpha::Opaque
        }
    }
}

/// What the file leaves out keeps the default that `material` has.
fn set_layers(material: &mut Material, source: &json::TypedExtensions) {
    if source.emissive.strength.is_some() {
        material.set_emission(None, source.emissive.strength);
    }
    material.is_unlit = source.unlit.is_some();
    material.ior = source.ior.ior.unwrap_or(material.ior);
    material.transmission = source.transmission.strength;
    material.dispersion = source.dispersion.dispersion;
    material.specular_strength = source.specular.strength.unwrap_or(material.specular_strength);
    material.specular_tint = source.specular.color.unwrap_or(material.specular_tint);
    material.clearcoat = (source.clearcoat.as_ref())
        .map(|&json::Clearcoat { strength, roughness, .. }| Clearcoat { strength, roughness });
    material.sheen = source
        .sheen
        .as_ref()
        .map(|&json::Sheen { color, roughness, .. }| Sheen { color, roughness });
    material.anisotropy = (source.anisotropy.as_ref())
        .map(|&json::Anisotropy { strength, rotation, .. }| Anisotropy { strength, rotation });
    material.iridescence = source.iridescence.as_ref().map(|film| {
        let Iridescence { ior, thickness: [min, max], .. } = Iridescence::default();
        Iridescence {
            strength: film.strength,
            ior: film.ior.unwrap_or(ior),
            thickness: [film.min_thickness.unwrap_or(min), film.max_thickness.unwrap_or(max)],
        }
    });
    material.volume = source.volume.as_ref().map(|volume| Volume {
        thickness: volume.thickness,
        // Exporters write "no limit" as null, or as the largest number of their language.
        attenuation_distance: (volume.attenuation_distance.as_f64())
            .map(|metres| metres as f32)
            .filter(|&metres| metres > 0.0 && metres < f32::MAX),
        attenuation_color: volume.attenuation_color.unwrap_or(Volume::default().attenuation_color),
    });
}
