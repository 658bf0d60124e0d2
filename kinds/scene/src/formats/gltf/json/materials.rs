//! The JSON of materials and their extensions.

use serde_core::de::MapAccess;
use serde_json::Value;
use serde_json::value::RawValue;

use super::{Empty, TextureInfo};
use crate::formats::gltf::extensions;
use crate::formats::gltf::lenient::{Object, Parser};
use crate::scene::Role;

/// A material's `extensions`.
#[derive(Default)]
pub(in crate::formats::gltf) struct MaterialExtensions {
    pub(in crate::formats::gltf) typed: TypedExtensions,
    /// The others' names and values.
    pub(in crate::formats::gltf) untyped: Vec<(String, Box<RawValue>)>,
}

impl Object for MaterialExtensions {
    fn read_field<'a, M: MapAccess<'a>>(
        &mut self,
        key: &str,
        object: &mut M,
        parser: &mut Parser<'a>,
    ) -> Result<(), M::Error> {
        if extensions::is_read(key) {
            return self.typed.read_field(key, object, parser);
        }
        let mut value = None;
        parser.field(&mut value, object)?;
        self.untyped.extend(value.map(|value| (key.to_owned(), value)));
        Ok(())
    }
}

impl Material {
    /// Its maps that have a role. The first three depend on its model of shading.
    pub(in crate::formats::gltf) fn maps(&self) -> [(Role, Option<&TextureInfo>); 18] {
        let TypedExtensions { glossy, clearcoat, sheen, specular, iridescence, .. } =
            &self.extensions.typed;
        let TypedExtensions { transmission, volume, anisotropy, .. } = &self.extensions.typed;
        let metal = &self.pbr_metallic_roughness;
        let (color, roughness, highlights) = match glossy {
            // A roughness map is made from the alpha of this one.
            Some(Glossy { diffuse_texture, specular_glossiness_texture: both, .. }) => {
                (diffuse_texture, both, both.as_ref())
            }
            None => (&metal.base_color_texture, &metal.metallic_roughness_texture, None),
        };
        macro_rules! of {
            ($layer:ident.$map:ident) => {
                $layer.as_ref().and_then(|layer| layer.$map.as_ref())
            };
        }
        [
            (Role::Color, color.as_ref()),
            (Role::Specular, highlights),
            (Role::MetallicRoughness, roughness.as_ref()),
            (Role::Normal, self.normal_texture.as_ref()),
            (Role::Occlusion, self.occlusion_texture.as_ref()),
            (Role::Emissive, self.emissive_texture.as_ref()),
            (Role::Clearcoat, of!(clearcoat.map)),
            (Role::ClearcoatRoughness, of!(clearcoat.roughness_map)),
            (Role::ClearcoatNormal, of!(clearcoat.normal_map)),
            (Role::Transmission, transmission.map.as_ref()),
            (Role::Thickness, of!(volume.map)),
            (Role::SpecularStrength, specular.map.as_ref()),
            (Role::SpecularTint, specular.color_map.as_ref()),
            (Role::SheenColor, of!(sheen.color_map)),
            (Role::SheenRoughness, of!(sheen.roughness_map)),
            (Role::Anisotropy, of!(anisotropy.map)),
            (Role::Iridescence, of!(iridescence.map)),
            (Role::IridescenceThickness, of!(iridescence.thickness_map)),
        ]
    }
}

objects! {
    Material {
        name: String,
        pbr_metallic_roughness "pbrMetallicRoughness": Metallic,
        normal_texture "normalTexture": Option<TextureInfo>,
        occlusion_texture "occlusionTexture": Option<TextureInfo>,
        emissive_texture "emissiveTexture": Option<TextureInfo>,
        emissive_factor "emissiveFactor": [f32; 3],
        alpha_mode "alphaMode": String,
        alpha_cutoff "alphaCutoff": Option<f32>,
        double_sided "doubleSided": bool,
        extensions: MaterialExtensions,
        extras: super::Extras,
    }
    Metallic {
        base_color_factor "baseColorFactor": Option<[f32; 4]>,
        base_color_texture "baseColorTexture": Option<TextureInfo>,
        metallic_factor "metallicFactor": Option<f32>,
        roughness_factor "roughnessFactor": Option<f32>,
        metallic_roughness_texture "metallicRoughnessTexture": Option<TextureInfo>,
    }
    TypedExtensions {
        anisotropy "KHR_materials_anisotropy": Option<Anisotropy>,
        clearcoat "KHR_materials_clearcoat": Option<Clearcoat>,
        dispersion "KHR_materials_dispersion": Dispersion,
        emissive "KHR_materials_emissive_strength": Emissive,
        glossy "KHR_materials_pbrSpecularGlossiness": Option<Glossy>,
        ior "KHR_materials_ior": Ior,
        iridescence "KHR_materials_iridescence": Option<Iridescence>,
        sheen "KHR_materials_sheen": Option<Sheen>,
        specular "KHR_materials_specular": Specular,
        transmission "KHR_materials_transmission": Transmission,
        unlit "KHR_materials_unlit": Option<Empty>,
        volume "KHR_materials_volume": Option<Volume>,
    }
    Anisotropy {
        strength "anisotropyStrength": f32,
        rotation "anisotropyRotation": f32,
        map "anisotropyTexture": Option<TextureInfo>,
    }
    Clearcoat {
        strength "clearcoatFactor": f32,
        roughness "clearcoatRoughnessFactor": f32,
        map "clearcoatTexture": Option<TextureInfo>,
        roughness_map "clearcoatRoughnessTexture": Option<TextureInfo>,
        normal_map "clearcoatNormalTexture": Option<TextureInfo>,
    }
    Dispersion { dispersion: f32, }
    Emissive { strength "emissiveStrength": Option<f32>, }
    Glossy {
        diffuse_factor "diffuseFactor": Option<[f32; 4]>,
        diffuse_texture "diffuseTexture": Option<TextureInfo>,
        specular_factor "specularFactor": Option<[f32; 3]>,
        glossiness_factor "glossinessFactor": Option<f32>,
        specular_glossiness_texture "specularGlossinessTexture": Option<TextureInfo>,
    }
    Ior { ior: Option<f32>, }
    Iridescence {
        strength "iridescenceFactor": f32,
        ior "iridescenceIor": Option<f32>,
        min_thickness "iridescenceThicknessMinimum": Option<f32>,
        max_thickness "iridescenceThicknessMaximum": Option<f32>,
        map "iridescenceTexture": Option<TextureInfo>,
        thickness_map "iridescenceThicknessTexture": Option<TextureInfo>,
    }
    Sheen {
        color "sheenColorFactor": [f32; 3],
        roughness "sheenRoughnessFactor": f32,
        color_map "sheenColorTexture": Option<TextureInfo>,
        roughness_map "sheenRoughnessTexture": Option<TextureInfo>,
    }
    Specular {
        strength "specularFactor": Option<f32>,
        color "specularColorFactor": Option<[f32; 3]>,
        map "specularTexture": Option<TextureInfo>,
        color_map "specularColorTexture": Option<TextureInfo>,
    }
    Transmission { strength "transmissionFactor": f32, map "transmissionTexture": Option<TextureInfo>, }
    Volume {
        thickness "thicknessFactor": f32,
        attenuation_distance "attenuationDistance": Value,
        attenuation_color "attenuationColor": Option<[f32; 3]>,
        map "thicknessTexture": Option<TextureInfo>,
    }

    Variants { variants: Vec<Variant>, }
    Variant { name: String, }
    Mappings { mappings: Vec<Mapping>, }
    Mapping ["name"] { material: Option<usize>, variants: Vec<usize>, }
}
