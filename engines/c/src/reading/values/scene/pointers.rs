//! A clip's pointer channels, with their keys, as no call of the C API plays them.

use serde_json::{Value, json};
use sutler::scene::{Interpolation, Parameter, PointerChannel, Target};

use super::materials::role;

pub(super) fn pointer(it: &PointerChannel) -> Value {
    let target = match it.target() {
        Target::Node(node) => json!({ "node": node }),
        Target::Morph(node, morph) => json!({ "node": node, "morph": morph }),
        Target::Material(material) => json!({ "material": material }),
        Target::Map(material, map) => json!({ "material": material, "map": role(map) }),
        Target::Light(light) => json!({ "light": light }),
        Target::Camera(camera) => json!({ "camera": camera }),
        _ => Value::Null,
    };
    let interpolation = variant_name!(it.interpolation(), Interpolation {
        Step => "step", Linear => "linear", Cubic => "cubic",
    });
    json!({
        "pointer": it.pointer(), "target": target, "parameter": it.parameter().map(parameter),
        "interpolation": interpolation, "times": it.times()[..], "values": it.values()[..],
    })
}

fn parameter(it: Parameter) -> &'static str {
    variant_name!(it, Parameter {
        Visibility => "visibility", Weight => "weight", Color => "color", Metallic => "metallic",
        Roughness => "roughness", Emissive => "emissive", EmissiveStrength => "emissive_strength",
        AlphaCutoff => "alpha_cutoff", Ior => "ior", Dispersion => "dispersion",
        Transmission => "transmission", SpecularStrength => "specular_strength",
        SpecularTint => "specular_tint", Clearcoat => "clearcoat",
        ClearcoatRoughness => "clearcoat_roughness", SheenColor => "sheen_color",
        SheenRoughness => "sheen_roughness", Anisotropy => "anisotropy",
        AnisotropyRotation => "anisotropy_rotation", Iridescence => "iridescence",
        IridescenceIor => "iridescence_ior", IridescenceMinThickness => "iridescence_min_thickness",
        IridescenceMaxThickness => "iridescence_max_thickness", Thickness => "thickness",
        AttenuationDistance => "attenuation_distance", AttenuationColor => "attenuation_color",
        MapOffset => "map_offset", MapRotation => "map_rotation", MapScale => "map_scale",
        MapStrength => "map_strength", LightColor => "light_color", Intensity => "intensity",
        Range => "range", InnerAngle => "inner_angle", OuterAngle => "outer_angle",
        FieldOfView => "field_of_view", Aspect => "aspect", HalfWidth => "half_width",
        HalfHeight => "half_height", Near => "near", Far => "far",
    })
}
