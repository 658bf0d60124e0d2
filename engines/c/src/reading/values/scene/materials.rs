//! A scene's materials and their maps.

use serde_json::{Value, json};
use sutler::scene::{Alpha, Map, Material, MipMode, Role};
use sutler::{Filter, Wrap};

use crate::reading::values::descriptor;

pub(super) fn material(it: &Material) -> Value {
    let cutoff = if let Alpha::Mask(cutoff) = it.alpha { Some(cutoff) } else { None };
    let alpha =
        variant_name!(it.alpha, Alpha { Opaque => "opaque", Mask => "mask", Blend => "blend" });
    let maps: Value =
        it.maps.iter().map(|it| (it.name.as_deref().unwrap_or(role(it.role)), map(it))).collect();
    let extensions: Value = it.extensions.iter().map(|it| (&*it.name, &*it.json)).collect();
    let emission = it.emission.map(|it| json!({ "color": it.color, "strength": it.strength }));
    let clearcoat =
        it.clearcoat.map(|it| json!({ "strength": it.strength, "roughness": it.roughness }));
    let sheen = it.sheen.map(|it| json!({ "color": it.color, "roughness": it.roughness }));
    let anisotropy =
        it.anisotropy.map(|it| json!({ "strength": it.strength, "rotation": it.rotation }));
    let iridescence = (it.iridescence)
        .map(|it| json!({ "strength": it.strength, "ior": it.ior, "thickness": it.thickness }));
    let volume = it.volume.map(|it| {
        json!({
            "thickness": it.thickness, "attenuation_distance": it.attenuation_distance,
            "attenuation_color": it.attenuation_color,
        })
    });
    json!({
        "name": &*it.name, "color": it.color, "metallic": it.metallic, "roughness": it.roughness,
        "emissive": it.emissive, "specular": it.specular, "alpha": alpha,
        "cutoff": cutoff, "is_double_sided": it.is_double_sided, "is_unlit": it.is_unlit,
        "maps": maps, "emission": emission, "glossiness": it.glossiness, "ior": it.ior,
        "transmission": it.transmission, "dispersion": it.dispersion,
        "specular_strength": it.specular_strength, "specular_tint": it.specular_tint,
        "clearcoat": clearcoat, "sheen": sheen, "anisotropy": anisotropy,
        "iridescence": iridescence, "volume": volume, "extensions": extensions,
        "extras": it.extras.as_deref(),
    })
}

pub(super) fn role(it: Role) -> &'static str {
    variant_name!(it, Role {
        Color => "color", Emissive => "emissive", Specular => "specular", Ambient => "ambient",
        Normal => "normal", MetallicRoughness => "metallic_roughness", Occlusion => "occlusion",
        Metallic => "metallic", Roughness => "roughness", Gloss => "gloss", Height => "height",
        Opacity => "opacity", Clearcoat => "clearcoat", ClearcoatRoughness => "clearcoat_roughness",
        ClearcoatNormal => "clearcoat_normal", Transmission => "transmission",
        Thickness => "thickness", SpecularStrength => "specular_strength",
        SpecularTint => "specular_tint", SheenColor => "sheen_color",
        SheenRoughness => "sheen_roughness", Anisotropy => "anisotropy",
        Iridescence => "iridescence", IridescenceThickness => "iridescence_thickness",
    })
}

fn map(Map { texture, sampling: it, .. }: &Map) -> Value {
    let wrap =
        |it| variant_name!(it, Wrap { Clamp => "clamp", Repeat => "repeat", Mirror => "mirror" });
    let filter = |it| variant_name!(it, Filter { Smooth => "smooth", Pixel => "pixel" });
    let mip_mode =
        |it| variant_name!(it, MipMode { Off => "off", Nearest => "nearest", Linear => "linear" });
    json!({
        "texture": descriptor(texture), "uv_set": it.uv_set, "scale": it.scale,
        "rotation": it.rotation, "offset": it.offset, "wrap": it.wrap.map(wrap),
        "filter": it.filter.map(filter), "min_filter": it.min_filter.map(filter),
        "mip_mode": it.mip_mode.map(mip_mode), "strength": it.strength,
    })
}
