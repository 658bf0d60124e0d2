//! The parts of glTF's JSON that are read. The specification has their meanings and defaults.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::Value;
use serde_json::value::RawValue;

/// Declares structs whose fields are all optional, and in camel case unless they are renamed.
macro_rules! objects {
    ($($name:ident { $($(#[$more:meta])* $field:ident: $type:ty,)* })*) => {$(
        #[derive(Default, Deserialize)]
        #[serde(default, rename_all = "camelCase")]
        pub(super) struct $name { $($(#[$more])* pub(super) $field: $type,)* }
    )*};
}

/// The specification lets an integer be written as `3.0` or `3e2`, which few files do.
pub(super) fn with_whole_numbers(text: &str) -> Option<Root> {
    fn mend(value: &mut Value) {
        match value {
            Value::Array(items) => items.iter_mut().for_each(mend),
            Value::Object(fields) => fields.values_mut().for_each(mend),
            _ => {
                let is_whole = |number: &f64| *number == f64::from(*number as u32);
                value.as_f64().filter(is_whole).inspect(|&number| *value = (number as u32).into());
            }
        }
    }
    let mut root = serde_json::from_str(text).ok()?;
    mend(&mut root);
    serde_json::from_str(&root.to_string()).ok()
}

/// Accessors, by the name of their attribute.
pub(super) type Attributes = BTreeMap<String, usize>;

#[derive(Deserialize)]
pub(super) struct TextureInfo {
    pub(super) index: usize,
    #[serde(default, rename = "texCoord")]
    pub(super) tex_coord: usize,
    #[serde(alias = "scale")]
    pub(super) strength: Option<f32>,
    #[serde(default)]
    pub(super) extensions: TextureInfoExtensions,
}

objects! {
    Header { asset: Value, extensions_required: Vec<String>, }
    Root {
        asset: Value,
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
    Light {
        name: String,
        #[serde(rename = "type")] shape: String,
        color: Option<[f32; 3]>,
        intensity: Option<f32>,
        range: Option<f32>,
        spot: Spot,
    }
    Spot { inner_cone_angle: f32, outer_cone_angle: Option<f32>, }

    Buffer { uri: Option<String>, byte_length: usize, }
    View { buffer: usize, byte_offset: usize, byte_length: usize, byte_stride: usize, }
    Accessor {
        buffer_view: Option<usize>,
        byte_offset: usize,
        component_type: u32,
        normalized: bool,
        count: usize,
        #[serde(rename = "type")] shape: String,
        sparse: Option<Sparse>,
    }
    Sparse { count: usize, indices: SparsePart, values: SparsePart, }
    SparsePart { buffer_view: usize, byte_offset: usize, component_type: u32, }

    Image { uri: Option<String>, buffer_view: Option<usize>, }
    Sampler { mag_filter: Option<u32>, wrap_s: u32, wrap_t: u32, }
    Texture { sampler: Option<usize>, source: Option<usize>, extensions: TextureExtensions, }
    TextureExtensions {
        #[serde(rename = "EXT_texture_webp")] webp: Source,
        #[serde(rename = "MSFT_texture_dds")] dds: Source,
    }
    Source { source: Option<usize>, }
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
    Metallic {
        base_color_factor: Option<[f32; 4]>,
        base_color_texture: Option<TextureInfo>,
        metallic_factor: Option<f32>,
        roughness_factor: Option<f32>,
        metallic_roughness_texture: Option<TextureInfo>,
    }
    MaterialExtensions {
        #[serde(rename = "KHR_materials_unlit")] unlit: Option<Value>,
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

    Mesh { name: String, primitives: Vec<Primitive>, weights: Vec<f32>, extras: Value, }
    Primitive {
        attributes: Attributes,
        indices: Option<usize>,
        material: Option<usize>,
        mode: Option<u32>,
        targets: Vec<Attributes>,
    }
    Camera { name: String, perspective: Option<Lens>, orthographic: Option<Lens>, }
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
    Scene { name: String, nodes: Vec<usize>, }
    Skin { joints: Vec<usize>, inverse_bind_matrices: Option<usize>, }
    Animation { name: String, channels: Vec<Channel>, samplers: Vec<Keys>, }
    Channel { sampler: usize, target: Target, }
    Target { node: Option<usize>, path: String, }
    Keys { input: usize, output: usize, interpolation: String, }
}
