//! What format 3 adds to the items of a [`Structure`](super::Structure), in lists that run beside
//! those of the items.

use std::sync::Arc;

use sutler_core::wire::{wire_as, wire_enums, wire_structs};
use sutler_image::Filter;

use crate::scene::document::Document;
use crate::scene::{
    Anisotropy, Clearcoat, Emission, Extension, FileInfo, Iridescence, Material, MipMode,
    Parameter, Role, Sheen, Target, Volume,
};

type Extras = Option<Arc<str>>;

pub(super) struct Details {
    file: FileInfo,
    extras: Extras,
    variants: Vec<Arc<str>>,
    hidden_nodes: Vec<usize>,
    /// None for a material that has only defaults.
    materials: Vec<Option<MaterialDetails>>,
    maps: Vec<MapDetails>,
    cameras: Vec<Extras>,
    lights: Vec<Extras>,
    subscenes: Vec<Extras>,
}

struct MapDetails {
    name: Option<Arc<str>>,
    min_filter: Option<Filter>,
    mip_mode: Option<MipMode>,
}

/// Declares [`MaterialDetails`] with these fields of a [`Material`], which are stored in this order.
macro_rules! material_details {
    ($($field:ident: $type:ty,)*) => {
        #[derive(PartialEq)]
        struct MaterialDetails { $($field: $type,)* }

        wire_structs! { MaterialDetails { $($field),* } }

        impl MaterialDetails {
            fn of(material: &Material) -> Self {
                Self { $($field: material.$field.clone(),)* }
            }

            fn add_to(self, material: &mut Material) {
                $(material.$field = self.$field;)*
            }
        }
    };
}

material_details! {
    emission: Option<Emission>,
    glossiness: Option<f32>,
    ior: f32,
    transmission: f32,
    dispersion: f32,
    specular_strength: f32,
    specular_tint: [f32; 3],
    clearcoat: Option<Clearcoat>,
    sheen: Option<Sheen>,
    anisotropy: Option<Anisotropy>,
    iridescence: Option<Iridescence>,
    volume: Option<Volume>,
    extensions: Vec<Extension>,
    extras: Extras,
}
wire_structs! {
    Details { file, extras, variants, hidden_nodes, materials, maps, cameras, lights, subscenes }
    MapDetails { name, min_filter, mip_mode }
    FileInfo { copyright, extras, asset_extras }
    Emission { color, strength }
    Clearcoat { strength, roughness }
    Sheen { color, roughness }
    Anisotropy { strength, rotation }
    Iridescence { strength, ior, thickness }
    Volume { thickness, attenuation_distance, attenuation_color }
    Extension { name, json }
}
wire_enums! {
    MipMode { Off, Nearest, Linear }
    Parameter {
        Visibility, Weight, Color, Metallic, Roughness, Emissive, EmissiveStrength, AlphaCutoff, Ior,
        Dispersion, Transmission, SpecularStrength, SpecularTint, Clearcoat, ClearcoatRoughness,
        SheenColor, SheenRoughness, Anisotropy, AnisotropyRotation, Iridescence, IridescenceIor,
        IridescenceMinThickness, IridescenceMaxThickness, Thickness, AttenuationDistance,
        AttenuationColor, MapOffset, MapRotation, MapScale, MapStrength, LightColor, Intensity, Range,
        InnerAngle, OuterAngle, FieldOfView, Aspect, HalfWidth, HalfHeight, Near, Far
    }
}
wire_as! {
    Target as ((u8, Role), [usize; 2]):
        |target| match *target {
            Target::Node(node) => ((0, Role::default()), [node, 0]),
            Target::Morph(node, morph) => ((1, Role::default()), [node, morph]),
            Target::Material(material) => ((2, Role::default()), [material, 0]),
            Target::Map(material, role) => ((3, role), [material, 0]),
            Target::Light(light) => ((4, Role::default()), [light, 0]),
            Target::Camera(camera) => ((5, Role::default()), [camera, 0]),
            Target::Other => ((6, Role::default()), [0, 0]),
        },
        |((tag, role), [index, morph])| {
            use Target::{Camera, Light, Map, Material, Morph, Node, Other};
            let targets = [Node(index), Morph(index, morph), Material(index), Map(index, role), Light(index), Camera(index), Other];
            targets.get(usize::from(tag)).copied()
        };
}

impl Details {
    pub(super) fn of(Document { scene, maps, subscenes, .. }: &Document) -> Self {
        let plain = MaterialDetails::of(&Material::default());
        let material = |own| Some(MaterialDetails::of(own)).filter(|own| *own != plain);
        let maps = maps.iter().map(|map| MapDetails {
            name: map.name.clone(),
            min_filter: map.sampling.min_filter,
            mip_mode: map.sampling.mip_mode,
        });
        Self {
            file: scene.file.clone(),
            extras: scene.extras.clone(),
            variants: scene.variants.clone(),
            hidden_nodes: (0..scene.nodes.len())
                .filter(|&at| !scene.nodes[at].is_visible)
                .collect(),
            materials: scene.materials.iter().map(material).collect(),
            maps: maps.collect(),
            cameras: scene.cameras.iter().map(|own| own.extras.clone()).collect(),
            lights: scene.lights.iter().map(|own| own.extras.clone()).collect(),
            subscenes: subscenes.iter().map(|own| own.extras.clone()).collect(),
        }
    }

    /// None if an index is out of range.
    pub(super) fn add_to(self, mut document: Document) -> Option<Document> {
        let Document { scene, maps, subscenes, .. } = &mut document;
        (scene.file, scene.extras, scene.variants) = (self.file, self.extras, self.variants);
        for node in self.hidden_nodes {
            scene.nodes.get_mut(node)?.is_visible = false;
        }
        for (material, details) in scene.materials.iter_mut().zip(self.materials) {
            if let Some(details) = details {
                details.add_to(material);
            }
        }
        for (map, MapDetails { name, min_filter, mip_mode }) in maps.iter_mut().zip(self.maps) {
            (map.name, map.sampling.min_filter, map.sampling.mip_mode) =
                (name, min_filter, mip_mode);
        }
        for (camera, extras) in scene.cameras.iter_mut().zip(self.cameras) {
            camera.extras = extras;
        }
        for (light, extras) in scene.lights.iter_mut().zip(self.lights) {
            light.extras = extras;
        }
        for (subscene, extras) in subscenes.iter_mut().zip(self.subscenes) {
            subscene.extras = extras;
        }
        scene.is_in_range().then_some(document)
    }
}
