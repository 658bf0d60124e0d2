//! The parts of glTF's JSON that are read. The specification has their meanings and defaults.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::Value;
use serde_json::value::RawValue;

use super::super::Role;

/// Declares structs whose fields are all optional, and in camel case unless they are renamed.
/// `Name: Empty` has extensions of which none is read, so that each is passed over by its name.
macro_rules! objects {
    ($($name:ident $(: $extensions:ty)? { $($(#[$more:meta])* $field:ident: $type:ty,)* })*) => {$(
        #[derive(Default, Deserialize)]
        #[serde(default, rename_all = "camelCase")]
        pub(super) struct $name {
            $($(#[$more])* pub(super) $field: $type,)*
            $(#[serde(rename = "extensions")] _extensions: $extensions,)?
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
    Header { asset: Asset, extensions_required: Vec<String>, }
    Asset: Empty { version: Value, min_version: Value, }
    Root {
        asset: Asset,
        extensions_used: Vec<String>,
        extensions_required: Vec<String>,
        extensions: RootExtensions,
        buffers: Vec<Buffer>,
        buffer_views: Vec<View>,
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
    RootExtensions { #[serde(rename = "KHR_lights_punctual")] punctual: Lights, }
    Lights { lights: Vec<Light>, }
    Light: Empty {
        name: String,
        #[serde(rename = "type")] shape: String,
        color: Option<[f32; 3]>,
        intensity: Option<f32>,
        range: Option<f32>,
        spot: Spot,
    }
    Spot { inner_cone_angle: f32, outer_cone_angle: Option<f32>, }

    Buffer: Empty { uri: Option<String>, byte_length: usize, }
    View: Empty { buffer: usize, byte_offset: usize, byte_length: usize, byte_stride: usize, }
    Accessor: Empty {
        buffer_view: Option<usize>,
        byte_offset: usize,
        component_type: u32,
        normalized: bool,
        count: usize,
        #[serde(rename = "type")] shape: String,
        sparse: Option<Sparse>,
    }
    Sparse { count: usize, indices: SparsePart, values: SparsePart, }
    SparsePart { buffer_view: Option<usize>, byte_offset: usize, component_type: u32, }

    Image: Empty { uri: Option<String>, buffer_view: Option<usize>, }
    Sampler: Empty { mag_filter: Option<u32>, min_filter: Option<u32>, wrap_s: u32, wrap_t: u32, }
    Texture { sampler: Option<usize>, source: Option<usize>, extensions: TextureExtensions, }
    TextureExtensions {
        #[serde(rename = "EXT_texture_webp")] webp: Source,
        #[serde(rename = "MSFT_texture_dds")] dds: Source,
        #[serde(rename = "KHR_texture_basisu")] basis: Source,
        #[serde(rename = "EXT_texture_avif")] avif: Source,
    }
    Source { source: Option<usize>, }
    TextureInfo {
        index: Option<usize>,
        tex_coord: usize,
        #[serde(alias = "scale")] strength: Option<f32>,
        extensions: TextureInfoExtensions,
    }
    TextureInfoExtensions { #[serde(rename = "KHR_texture_transform")] transform: TextureTransform, }
    TextureTransform { offset: [f32; 2], rotation: f32, scale: Option<[f32; 2]>, tex_coord: Option<usize>, }
    Material {
        name: String,
        pbr_metallic_roughness: Metallic,
        normal_texture: Option<TextureInfo>,
        occlusion_texture: Option<TextureInfo>,
        emissive_texture: Option<TextureInfo>,
        emissive_factor: [f32; 3],
        alpha_mode: String,
        alpha_cutoff: Option<f32>,
        double_sided: bool,
        extensions: MaterialExtensions,
    }
    Metallic: Empty {
        base_color_factor: Option<[f32; 4]>,
        base_color_texture: Option<TextureInfo>,
        metallic_factor: Option<f32>,
        roughness_factor: Option<f32>,
        metallic_roughness_texture: Option<TextureInfo>,
    }
    MaterialExtensions {
        #[serde(rename = "KHR_materials_unlit")] unlit: Option<Empty>,
        #[serde(rename = "KHR_materials_emissive_strength")] emissive: Emissive,
        #[serde(rename = "KHR_materials_pbrSpecularGlossiness")] glossy: Option<Glossy>,
    }
    Emissive { emissive_strength: Option<f32>, }
    Glossy {
        diffuse_factor: Option<[f32; 4]>,
        diffuse_texture: Option<TextureInfo>,
        specular_factor: Option<[f32; 3]>,
        glossiness_factor: Option<f32>,
        specular_glossiness_texture: Option<TextureInfo>,
    }

    Mesh: Empty { name: String, primitives: Vec<Primitive>, weights: Vec<f32>, extras: Value, }
    Primitive: Empty {
        attributes: Attributes,
        indices: Option<usize>,
        material: Option<usize>,
        mode: Option<u32>,
        targets: Vec<Attributes>,
    }
    Camera: Empty { name: String, perspective: Option<Lens>, orthographic: Option<Lens>, }
    Lens { aspect_ratio: Option<f32>, yfov: f32, xmag: f32, ymag: f32, znear: f32, zfar: Option<f32>, }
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
        #[serde(rename = "KHR_lights_punctual")] punctual: NodeLight,
        #[serde(rename = "EXT_mesh_gpu_instancing")] instancing: Instancing,
    }
    NodeLight { light: Option<usize>, }
    Instancing { attributes: Attributes, }
    Scene: Empty { name: String, nodes: Vec<usize>, }
    Skin: Empty { joints: Vec<usize>, inverse_bind_matrices: Option<usize>, }
    Animation: Empty { name: String, channels: Vec<Channel>, samplers: Vec<Keys>, }
    Channel: Empty { sampler: Option<usize>, target: Target, }
    Target: Empty { node: Option<usize>, path: String, }
    Keys: Empty { input: Option<usize>, output: Option<usize>, interpolation: String, }
}
