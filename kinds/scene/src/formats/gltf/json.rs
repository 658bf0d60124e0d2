//! The parts of glTF's JSON that are read. The specification has their meanings and defaults.

use std::collections::BTreeMap;

use serde_core::de::MapAccess;
use serde_json::Value;
use serde_json::value::RawValue;

use super::lenient::{Object, Parser};
use crate::scene::Role;

/// A field's keys: those that are given, or else its name.
macro_rules! key {
    ($field:ident) => { stringify!($field) };
    ($field:ident $($key:literal)+) => { $($key)|+ };
}

/// Declares structs whose fields are all optional. The keys in brackets only repeat what the data
/// says, or label how it is stored. Any other key that is not a field is content that is not read.
macro_rules! objects {
    ($($name:ident $([$($redundant:literal)+])? { $($field:ident $($key:literal)*: $type:ty,)* })*) => {$(
        #[derive(Default)]
        pub(super) struct $name {
            $(pub(super) $field: $type,)*
        }

        impl Object for $name {
            fn read_field<'a, M: MapAccess<'a>>(&mut self, key: &str, object: &mut M, parser: &mut Parser<'a>) -> Result<(), M::Error> {
                match key {
                    $(key!($field $($key)*) => parser.field(&mut self.$field, object),)*
                    $($($redundant)|+ => parser.field(&mut (), object),)?
                    _ if key == "extensions" => parser.field(&mut Empty {}, object),
                    _ => parser.skip(object),
                }
            }
        }
    )*};
}

/// Accessors, by the name of their attribute.
pub(super) type Attributes = BTreeMap<String, usize>;

impl Material {
    /// Its maps, of which the first two depend on its model of shading.
    pub(super) fn maps(&self) -> [(Role, Option<&TextureInfo>); 5] {
        let metal = &self.pbr_metallic_roughness;
        let (color, second) = match &self.extensions.glossy {
            Some(glossy) => {
                (&glossy.diffuse_texture, (Role::Specular, &glossy.specular_glossiness_texture))
            }
            None => (
                &metal.base_color_texture,
                (Role::MetallicRoughness, &metal.metallic_roughness_texture),
            ),
        };
        let maps = [
            (Role::Color, color),
            second,
            (Role::Normal, &self.normal_texture),
            (Role::Occlusion, &self.occlusion_texture),
            (Role::Emissive, &self.emissive_texture),
        ];
        maps.map(|(role, map)| (role, map.as_ref()))
    }
}

impl TextureInfo {
    pub(super) fn uv_set(&self) -> usize {
        self.extensions.transform.tex_coord.unwrap_or(self.tex_coord)
    }
}

objects! {
    Empty {}
    Asset ["generator"] { version: Value, min_version "minVersion": Value, }
    Root {
        asset: Asset,
        extensions_used "extensionsUsed": Vec<String>,
        extensions_required "extensionsRequired": Vec<String>,
        extensions: RootExtensions,
        buffers: Vec<Buffer>,
        buffer_views "bufferViews": Vec<View>,
        accessors: Vec<Accessor>,
        images: Vec<Image>,
        samplers: Vec<Sampler>,
        textures: Vec<Texture>,
        materials: Vec<Material>,
        meshes: Vec<Mesh>,
        cameras: Vec<Camera>,
        nodes: Vec<Node>,
        scene: Option<usize>,
        scenes: Vec<Scene>,
        skins: Vec<Skin>,
        animations: Vec<Animation>,
    }
    RootExtensions { punctual "KHR_lights_punctual": Lights, }
    Lights { lights: Vec<Light>, }
    Light {
        name: String,
        shape "type": String,
        color: Option<[f32; 3]>,
        intensity: Option<f32>,
        range: Option<f32>,
        spot: Spot,
    }
    Spot { inner_cone_angle "innerConeAngle": f32, outer_cone_angle "outerConeAngle": Option<f32>, }

    Buffer ["name"] { uri: Option<String>, byte_length "byteLength": usize, extensions: BufferExtensions, }
    BufferExtensions { meshopt "KHR_meshopt_compression" "EXT_meshopt_compression": Fallback, }
    Fallback { fallback: bool, }
    View ["target" "name"] {
        buffer: usize,
        byte_offset "byteOffset": usize,
        byte_length "byteLength": usize,
        byte_stride "byteStride": usize,
        extensions: ViewExtensions,
    }
    ViewExtensions { meshopt "KHR_meshopt_compression" "EXT_meshopt_compression": Option<Meshopt>, }
    Meshopt {
        buffer: usize,
        byte_offset "byteOffset": usize,
        byte_length "byteLength": usize,
        byte_stride "byteStride": usize,
        count: usize,
        mode: String,
        filter: String,
    }
    Accessor ["min" "max" "name"] {
        buffer_view "bufferView": Option<usize>,
        byte_offset "byteOffset": usize,
        component_type "componentType": u32,
        normalized: bool,
        count: usize,
        shape "type": String,
        sparse: Option<Sparse>,
    }
    Sparse { count: usize, indices: SparsePart, values: SparsePart, }
    SparsePart {
        buffer_view "bufferView": Option<usize>,
        byte_offset "byteOffset": usize,
        component_type "componentType": u32,
    }

    Image ["mimeType" "name"] { uri: Option<String>, buffer_view "bufferView": Option<usize>, }
    Sampler ["name"] {
        mag_filter "magFilter": Option<u32>,
        min_filter "minFilter": Option<u32>,
        wrap_s "wrapS": u32,
        wrap_t "wrapT": u32,
    }
    Texture ["name"] { sampler: Option<usize>, source: Option<usize>, extensions: TextureExtensions, }
    TextureExtensions {
        webp "EXT_texture_webp": Source,
        dds "MSFT_texture_dds": Source,
        basis "KHR_texture_basisu": Source,
        avif "EXT_texture_avif": Source,
    }
    Source { source: Option<usize>, }
    TextureInfo {
        index: Option<usize>,
        tex_coord "texCoord": usize,
        strength "strength" "scale": Option<f32>,
        extensions: TextureInfoExtensions,
    }
    TextureInfoExtensions { transform "KHR_texture_transform": TextureTransform, }
    TextureTransform {
        offset: [f32; 2],
        rotation: f32,
        scale: Option<[f32; 2]>,
        tex_coord "texCoord": Option<usize>,
    }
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
    }
    Metallic {
        base_color_factor "baseColorFactor": Option<[f32; 4]>,
        base_color_texture "baseColorTexture": Option<TextureInfo>,
        metallic_factor "metallicFactor": Option<f32>,
        roughness_factor "roughnessFactor": Option<f32>,
        metallic_roughness_texture "metallicRoughnessTexture": Option<TextureInfo>,
    }
    MaterialExtensions {
        unlit "KHR_materials_unlit": Option<Empty>,
        emissive "KHR_materials_emissive_strength": Emissive,
        glossy "KHR_materials_pbrSpecularGlossiness": Option<Glossy>,
    }
    Emissive { emissive_strength "emissiveStrength": Option<f32>, }
    Glossy {
        diffuse_factor "diffuseFactor": Option<[f32; 4]>,
        diffuse_texture "diffuseTexture": Option<TextureInfo>,
        specular_factor "specularFactor": Option<[f32; 3]>,
        glossiness_factor "glossinessFactor": Option<f32>,
        specular_glossiness_texture "specularGlossinessTexture": Option<TextureInfo>,
    }

    Mesh { name: String, primitives: Vec<Primitive>, weights: Vec<f32>, extras: Value, }
    Primitive {
        attributes: Attributes,
        indices: Option<usize>,
        material: Option<usize>,
        mode: Option<u32>,
        targets: Vec<Attributes>,
        extensions: PrimitiveExtensions,
    }
    PrimitiveExtensions { draco "KHR_draco_mesh_compression": Option<Draco>, }
    Draco { buffer_view "bufferView": Option<usize>, attributes: Attributes, }
    Camera ["type"] { name: String, perspective: Option<Lens>, orthographic: Option<Lens>, }
    Lens {
        aspect_ratio "aspectRatio": Option<f32>,
        yfov: f32,
        xmag: f32,
        ymag: f32,
        znear: f32,
        zfar: Option<f32>,
    }
    Node {
        name: String,
        children: Vec<usize>,
        matrix: Option<[f32; 16]>,
        translation: [f32; 3],
        rotation: Option<[f32; 4]>,
        scale: Option<[f32; 3]>,
        mesh: Option<usize>,
        skin: Option<usize>,
        camera: Option<usize>,
        weights: Option<Vec<f32>>,
        extras: Option<Box<RawValue>>,
        extensions: NodeExtensions,
    }
    NodeExtensions {
        punctual "KHR_lights_punctual": NodeLight,
        instancing "EXT_mesh_gpu_instancing": Instancing,
    }
    NodeLight { light: Option<usize>, }
    Instancing { attributes: Attributes, }
    Scene { name: String, nodes: Vec<usize>, }
    Skin ["skeleton" "name"] {
        joints: Vec<usize>,
        inverse_bind_matrices "inverseBindMatrices": Option<usize>,
    }
    Animation { name: String, channels: Vec<Channel>, samplers: Vec<Keys>, }
    Channel { sampler: Option<usize>, target: Target, }
    Target { node: Option<usize>, path: String, }
    Keys { input: Option<usize>, output: Option<usize>, interpolation: String, }
}
