//! A cooked scene file: its [`Document`], less the embedded images, which are cooked as bitmaps.
//! Textures stay references, which are found as the scene loads.
//!
//! Format 1 is a [`Cooked`]. Format 2 has [`Additions`] after that.

use std::sync::Arc;

use sutler_core::wire::{self, Reader, Wire, malformed, wire_as, wire_enums, wire_structs};
use sutler_core::{Buffer, Context, Cook, Cooking, LoadResult, Result};

use crate::scene::document::{Document, Image, MapSource, Subscene};
use crate::scene::geometry::{Arrays, Bounds, Morph, Topology};
use crate::scene::quantization::Quantization;
use crate::scene::{
    Alpha, Camera, Channel, Clip, Geometry, Interpolation, Light, LightShape, Material, Mesh, Node,
    Primitive, Projection, Property, Role, Sampling, Scene, Skin, Transform, Values,
};

struct Cooked {
    geometries: Vec<Geometry>,
    meshes: Vec<CookedMesh>,
    nodes: Vec<Node>,
    materials: Vec<Material>,
    cameras: Vec<Camera>,
    lights: Vec<Light>,
    skins: Vec<Skin>,
    clips: Vec<Clip>,
    missing: Vec<String>,
    /// A file's reference and referrer, or none for one that is embedded.
    images: Vec<Option<(String, Option<String>)>>,
    maps: Vec<MapSource>,
    subscenes: Vec<Subscene>,
    default_subscene: usize,
}

/// The indices of the maps without mip levels, and each quantization with the indices of its mesh
/// and its primitive.
type Additions = (Vec<usize>, Vec<([usize; 2], Quantization)>);

struct CookedMesh {
    name: Arc<str>,
    weights: Arc<[f32]>,
    /// The indices of each one's geometry and material.
    primitives: Vec<(usize, Option<usize>)>,
}

wire_structs! {
    Cooked { geometries, meshes, nodes, materials, cameras, lights, skins, clips, missing, images, maps, subscenes, default_subscene }
    Quantization { has_positions, uvs }
    CookedMesh { name, weights, primitives }
    Node { name, parent, children, matrix, transform, mesh, skin, camera, light, weights, extras, ..Self::new("", Transform::IDENTITY) }
    Arrays { topology, bounds, indices, positions, normals, tangents, uvs, colors, joints, weights, morphs }
    Morph { name, positions, normals, tangents }
    Bounds { min, max }
    // Without its maps, which the document lists.
    Material { name, color, metallic, roughness, emissive, specular, alpha, is_double_sided, is_unlit, ..Self::default() }
    Transform { translation, rotation, scale }
    Camera { name, projection, aspect, near, far, ..Self::default() }
    Light { name, shape, color, intensity, range, ..Self::default() }
    Skin { joints, inverse_binds }
    Clip { name, channels, ..Self::default() }
    MapSource { material, role, image, sampling, ..Self::default() }
    Sampling { uv_set, scale, rotation, offset, wrap, filter, strength, ..Self::default() }
    Subscene { name, roots, ..Self::default() }
}
wire_enums! {
    Role { Color, Emissive, Specular, Ambient, Normal, MetallicRoughness, Occlusion, Metallic, Roughness, Gloss, Height, Opacity, Clearcoat, ClearcoatRoughness, ClearcoatNormal, Transmission, Thickness, SpecularStrength, SpecularTint, SheenColor, SheenRoughness, Anisotropy, Iridescence, IridescenceThickness, Other }
    Topology { Triangles, Lines, Points }
    Property { Translation, Rotation, Scale, Weights }
    Interpolation { Step, Linear, Cubic }
}
wire_as! {
    Alpha as (u8, f32):
        |alpha| match *alpha {
            Alpha::Opaque => (0, 0.0),
            Alpha::Mask(cutoff) => (1, cutoff),
            Alpha::Blend => (2, 0.0),
        },
        |(tag, cutoff)| [Alpha::Opaque, Alpha::Mask(cutoff), Alpha::Blend].get(usize::from(tag)).copied();
    Projection as (u8, f32):
        |projection| match *projection {
            Projection::Perspective(angle) => (0, angle),
            Projection::Orthographic(height) => (1, height),
        },
        |(tag, size)| [Projection::Perspective(size), Projection::Orthographic(size)].get(usize::from(tag)).copied();
    LightShape as (u8, [f32; 2]):
        |shape| match *shape {
            LightShape::Point => (0, [0.0; 2]),
            LightShape::Directional => (1, [0.0; 2]),
            LightShape::Spot { inner, outer } => (2, [inner, outer]),
            LightShape::Ambient => (3, [0.0; 2]),
        },
        |(tag, [inner, outer])| {
            let shapes = [LightShape::Point, LightShape::Directional, LightShape::Spot { inner, outer }, LightShape::Ambient];
            shapes.get(usize::from(tag)).copied()
        };
}

impl Wire for Geometry {
    fn put(&self, out: &mut Vec<u8>) {
        self.0.put(out);
    }

    fn take(from: &mut Reader<'_>) -> Option<Self> {
        let own = Arrays::take(from)?;
        let count = own.positions.len();
        let highest = own.indices.iter().fold(0, |highest, &index| index.max(highest));
        let is_valid = own.attributes().all(|(len, _)| len == 0 || len == count)
            && (highest as usize) < count
            && own.joints.len() == own.weights.len()
            && own.indices.len().is_multiple_of(own.topology.corners());
        is_valid.then(|| Self(Arc::new(own)))
    }
}

impl Wire for Channel {
    fn put(&self, out: &mut Vec<u8>) {
        (self.node(), (self.property(), self.interpolation())).put(out);
        (self.times().clone(), self.values().clone()).put(out);
    }

    fn take(from: &mut Reader<'_>) -> Option<Self> {
        let (node, (property, interpolation)) = Wire::take(from)?;
        let (times, values): (Values<f32>, Values<f32>) = Wire::take(from)?;
        Self::new(node, property, interpolation, &times, &values, from.pool).ok()
    }
}

impl Cook for Document {
    const FORMAT: u32 = 2;
    const OLDEST_FORMAT: u32 = 1;
    const REPLACES_SOURCE: bool = true;

    fn cook(&self, _: &mut Cooking) -> LoadResult<Option<Vec<u8>>> {
        let scene = self.scene.clone();
        let (mut geometries, mut indices) = (Vec::new(), foldhash::HashMap::default());
        let (mut meshes, mut quantizations) = (Vec::new(), Vec::new());
        for mesh in scene.meshes {
            let mut primitives = Vec::new();
            for Primitive { geometry, material, quantization, .. } in mesh.primitives {
                let index = *indices.entry(geometry.address()).or_insert(geometries.len());
                if index == geometries.len() {
                    geometries.push(geometry);
                }
                if let Some(quantization) = quantization.as_deref() {
                    quantizations.push(([meshes.len(), primitives.len()], quantization.clone()));
                }
                primitives.push((index, material));
            }
            meshes.push(CookedMesh { name: mesh.name, weights: mesh.weights, primitives });
        }
        let image = |image: &Image| match image {
            Image::File { reference, referrer } => Some((
                reference.clone(),
                referrer.as_ref().map(|file| wire::relative(file, &self.path)),
            )),
            Image::Embedded(_) => None,
        };
        let cooked = Cooked {
            geometries,
            meshes,
            nodes: scene.nodes,
            materials: scene.materials,
            cameras: scene.cameras,
            lights: scene.lights,
            skins: scene.skins,
            clips: scene.clips,
            missing: scene.missing,
            images: self.images.iter().map(image).collect(),
            maps: self.maps.clone(),
            subscenes: self.subscenes.clone(),
            default_subscene: self.default_subscene,
        };
        let additions: Additions =
            (self.maps_without_mips.iter().copied().collect(), quantizations);
        Ok(Some(wire::encode(&(cooked, additions))))
    }

    #[cfg(feature = "cook")]
    fn store(&self, context: &mut sutler_core::BuildContext<'_>) -> LoadResult<bool> {
        crate::steps::store(self, context)
    }

    fn from_cooked(context: &mut Context<'_>, bytes: Buffer, format: u32) -> LoadResult<Self> {
        let (cooked, (maps_without_mips, quantizations)): (Cooked, Additions) = match format {
            1 => (wire::decode(&bytes, context.pool())?, Additions::default()),
            _ => wire::decode(&bytes, context.pool())?,
        };
        if !cooked.is_in_range() {
            return Err(malformed().into());
        }
        let Cooked { geometries, materials, cameras, lights, skins, clips, missing, .. } = cooked;
        let mut scene =
            Scene { materials, cameras, lights, skins, clips, missing, ..Scene::default() };
        for node in cooked.nodes {
            let parent = node.parent;
            scene.add_node(node, parent);
        }
        for CookedMesh { name, weights, primitives } in cooked.meshes {
            let primitive =
                |(index, material): (usize, _)| Primitive::new(geometries[index].clone(), material);
            let primitives = primitives.into_iter().map(primitive).collect();
            scene.meshes.push(Mesh { name, weights, primitives, ..Mesh::default() });
        }
        for ([mesh, index], quantization) in quantizations {
            let primitive =
                scene.meshes.get_mut(mesh).and_then(|own| own.primitives.get_mut(index));
            primitive.ok_or_else(malformed)?.quantization = Some(quantization.into());
        }
        scene.check_skins()?;
        let image = |image: Option<(String, Option<String>)>| {
            let Some((reference, referrer)) = image else {
                return Ok(Image::Embedded(Buffer::default()));
            };
            let referrer = referrer.map(|file| wire::absolute(&file, context)).transpose()?;
            Ok(Image::File { reference, referrer })
        };
        Ok(Self {
            scene,
            images: cooked.images.into_iter().map(image).collect::<Result<_>>()?,
            maps: cooked.maps,
            maps_without_mips: maps_without_mips.into_iter().collect(),
            subscenes: cooked.subscenes,
            default_subscene: cooked.default_subscene,
            path: context.source().cloned().unwrap_or_default(),
            buffer_size: bytes.len(),
            ..Self::default()
        })
    }
}

impl Cooked {
    fn is_in_range(&self) -> bool {
        let within = |index: Option<usize>, len: usize| index.is_none_or(|index| index < len);
        let is_valid = |(index, node): (usize, &Node)| {
            within(node.parent, index)
                && node.matrix.as_flattened().iter().all(|number| number.is_finite())
                && within(node.mesh, self.meshes.len())
                && within(node.skin, self.skins.len())
                && within(node.camera, self.cameras.len())
                && within(node.light, self.lights.len())
        };
        let mut nodes = (self.skins.iter().flat_map(|skin| &skin.joints))
            .chain(self.subscenes.iter().flat_map(|subscene| &subscene.roots))
            .chain(self.clips.iter().flat_map(|clip| &clip.channels).map(|channel| &channel.node));
        let mut primitives = self.meshes.iter().flat_map(|mesh| &mesh.primitives);
        self.nodes.iter().enumerate().all(is_valid)
            && nodes.all(|&node| node < self.nodes.len())
            && primitives.all(|&(geometry, material)| {
                geometry < self.geometries.len() && within(material, self.materials.len())
            })
            && self.maps.iter().all(|map| map.material < self.materials.len())
            && self.maps.iter().all(|map| map.image < self.images.len())
            && self.skins.iter().all(|skin| skin.joints.len() == skin.inverse_binds.len())
    }
}
