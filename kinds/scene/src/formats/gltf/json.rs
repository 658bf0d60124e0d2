//! The parts of glTF's JSON that are read. The specification has their meanings and defaults.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde_core::de::MapAccess;
use serde_json::Value;
use serde_json::value::RawValue;

use super::lenient::{Object, Parser};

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
        pub(in crate::formats::gltf) struct $name {
            $(pub(in crate::formats::gltf) $field: $type,)*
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

// After the macros, which it uses.
mod materials;
pub(super) use materials::*;

/// Accessors, by the name of their attribute.
pub(super) type Attributes = BTreeMap<String, usize>;

/// Custom properties, as the file writes them.
pub(super) type Extras = Option<Box<RawValue>>;

pub(super) fn text_of(extras: &Extras) -> Option<Arc<str>> {
    extras.as_ref().map(|extras| extras.get().into())
}

impl Mesh {
    /// The names of its morphs, which exporters put in its `extras`.
    pub(super) fn target_names(&self) -> Vec<Arc<str>> {
        let extras = self.extras.as_ref().and_then(|own| serde_json::from_str(own.get()).ok());
        let extras: Value = extras.unwrap_or_default();
        let names = extras["targetNames"].as_array().into_iter().flatten();
        names.map(|name| name.as_str().unwrap_or_default().into()).collect()
    }
}

impl TextureInfo {
    pub(super) fn uv_set(&self) -> usize {
        self.extensions.transform.tex_coord.unwrap_or(self.tex_coord)
    }
}

objects! {
    Empty {}
    Asset ["generator"] { version: Value, min_version "minVersion": Value, copyright: Option<String>, extras: Extras, }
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
        extras: Extras,
    }
    RootExtensions { punctual "KHR_lights_punctual": Lights, variants "KHR_materials_variants": Variants, }
    Lights { lights: Vec<Light>, }
    Light {
        name: String,
        shape "type": String,
        color: Option<[f32; 3]>,
        intensity: Option<f32>,
        range: Option<f32>,
        spot: Spot,
        extras: Extras,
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

    Mesh { name: String, primitives: Vec<Primitive>, weights: Vec<f32>, extras: Extras, }
    Primitive {
        attributes: Attributes,
        indices: Option<usize>,
        material: Option<usize>,
        mode: Option<u32>,
        targets: Vec<Attributes>,
        extensions: PrimitiveExtensions,
        extras: Extras,
    }
    PrimitiveExtensions {
        draco "KHR_draco_mesh_compression": Option<Draco>,
        variants "KHR_materials_variants": Mappings,
    }
    Draco { buffer_view "bufferView": Option<usize>, attributes: Attributes, }
    Camera ["type"] { name: String, perspective: Option<Lens>, orthographic: Option<Lens>, extras: Extras, }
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
        extras: Extras,
        extensions: NodeExtensions,
    }
    NodeExtensions {
        punctual "KHR_lights_punctual": NodeLight,
        instancing "EXT_mesh_gpu_instancing": Instancing,
        visibility "KHR_node_visibility": Visibility,
        lod "MSFT_lod": Lods,
    }
    Visibility { visible: Option<bool>, }
    Lods { ids: Vec<usize>, }
    NodeLight { light: Option<usize>, }
    Instancing { attributes: Attributes, }
    Scene { name: String, nodes: Vec<usize>, extras: Extras, }
    Skin ["skeleton" "name"] {
        joints: Vec<usize>,
        inverse_bind_matrices "inverseBindMatrices": Option<usize>,
    }
    Animation { name: String, channels: Vec<Channel>, samplers: Vec<Keys>, extras: Extras, }
    Channel { sampler: Option<usize>, target: Target, }
    Target { node: Option<usize>, path: String, extensions: TargetExtensions, }
    TargetExtensions { pointer "KHR_animation_pointer": Pointer, }
    Pointer { pointer: Option<String>, }
    Keys { input: Option<usize>, output: Option<usize>, interpolation: String, }
}
