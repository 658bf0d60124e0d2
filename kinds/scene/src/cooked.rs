//! A cooked scene file: its [`Document`], less the embedded images, which are cooked as bitmaps.
//! Textures stay references, which are found as the scene loads.
//!
//! Format 1 is a list of [`PlainGeometry`] and a [`Structure`]. Format 2 has [`Additions`] after
//! those. Format 3 is its [clips], its [chunks](geometry) of geometries end to end with the coarsest
//! levels of detail last, a [`Table`], and then the length of that in four bytes. Format 4 has the
//! [`Measures`] of each geometry after the table, so that its levels can be planned before they are read.

mod clips;
mod details;
mod geometry;
mod meshes;
mod plain;
mod stored;

use sutler_core::cook::CookedParts;
use sutler_core::wire::{self, Reader, Wire, malformed, wire_as, wire_enums, wire_structs};
use sutler_core::{Buffer, Context, Cook, Cooking, LoadResult, Pool, Result};

use crate::scene::document::{Document, Image, MapSource, Subscene};
use crate::scene::geometry::Measures;
use crate::scene::{
    Alpha, Camera, Channel, Clip, Geometry, Interpolation, Light, LightShape, Material, Mesh,
    MipMode, Node, Property, Role, Sampling, Scene, Skin, Topology, Transform, Values,
};
use crate::settings::MeshPrecision;
pub(crate) use clips::StoredClips;
use details::Details;
use geometry::ChunkEntry;
use meshes::{CookedMesh, PlainMesh, PlainQuantizations};
use plain::PlainGeometry;
pub(crate) use stored::StoredGeometries;

/// The coarsest level is read with the table if it is no larger than this. Every load reads the
/// table, if only for one mesh or image.
const MAX_HEAD_LEVEL_LEN: usize = 64 << 10;

/// All of format 3 but its clips and geometries.
struct Table {
    /// The bytes before the first chunk.
    clips_len: usize,
    chunks: Vec<ChunkEntry>,
    meshes: Vec<CookedMesh>,
    structure: Structure,
    details: Details,
}

/// What every format has after its meshes.
struct Structure {
    nodes: Vec<Node>,
    materials: Vec<Material>,
    cameras: Vec<Camera>,
    lights: Vec<Light>,
    skins: Vec<Skin>,
    /// Format 3 has none here.
    clips: Vec<Clip>,
    missing: Vec<String>,
    /// A file's reference and referrer, or none for one that is embedded.
    images: Vec<Option<(String, Option<String>)>>,
    maps: Vec<MapSource>,
    subscenes: Vec<Subscene>,
    default_subscene: usize,
}

/// The indices of the maps without mip levels, and the meshes' quantizations.
type Additions = (Vec<usize>, PlainQuantizations);

wire_structs! {
    Table { clips_len, chunks, meshes, structure, details }
    Measures { vertices, indices, uv_lengths }
    Structure { nodes, materials, cameras, lights, skins, clips, missing, images, maps, subscenes, default_subscene }
    Node { name, parent, children, matrix, transform, mesh, skin, camera, light, weights, extras, ..Self::new("", Transform::IDENTITY) }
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
    const FORMAT: u32 = 4;
    const OLDEST_FORMAT: u32 = 1;
    const REPLACES_SOURCE: bool = true;
    const HAS_PARTS: bool = true;

    fn cook(&self, cooking: &mut Cooking) -> LoadResult<Option<Vec<u8>>> {
        // It was read from a cooked form, and has neither its geometries nor its clips.
        if !self.stored.is_empty() || !self.stored_clips.is_empty() {
            return Ok(None);
        }
        if cooking.settings::<MeshPrecision>().quantize && !self.scene.meshes.is_empty() {
            cooking.set_lossy();
            // Its buffers are many times its size.
            cooking.set_self_contained();
        }
        let (levels, meshes) = meshes::cook(&self.scene.meshes);
        let mut out = clips::encode(&self.scene.clips);
        let (clips_len, mut chunks, mut starts) = (out.len(), Vec::new(), vec![0]);
        for level in &levels {
            starts.push(out.len());
            for chunk in level {
                let Some(entry) = geometry::encode(chunk, &mut out) else { return Ok(None) };
                chunks.push(entry);
            }
        }
        if levels.len() <= 1 && out.len() <= MAX_HEAD_LEVEL_LEN {
            // Its clips come too, which spares a load from a host a round trip.
            starts.truncate(1);
        } else if levels.is_empty() || out.len() - starts[levels.len()] > MAX_HEAD_LEVEL_LEN {
            starts.push(out.len());
        }
        cooking.set_parts(starts.into_iter().map(|start| start as u64));
        let measures = Vec::from_iter(levels.iter().flatten().flatten().map(Geometry::measures));
        let (structure, details) = (Structure::of(self), Details::of(self));
        let table =
            wire::encode(&(Table { clips_len, chunks, meshes, structure, details }, measures));
        out.extend(&table);
        out.extend(u32::try_from(table.len())?.to_le_bytes());
        Ok(Some(out))
    }

    #[cfg(feature = "cook")]
    fn store(&self, context: &mut sutler_core::BuildContext<'_>) -> LoadResult<bool> {
        crate::steps::store(self, context)
    }

    fn from_cooked(context: &mut Context<'_>, bytes: Buffer, format: u32) -> LoadResult<Self> {
        Self::from_parts(context, bytes.into(), format)
    }

    fn from_parts(context: &mut Context<'_>, form: CookedParts, format: u32) -> LoadResult<Self> {
        if format < 3 {
            let whole = form.read(0..form.size(), context)?;
            return Ok(from_plain(context, &whole, format)?);
        }
        let end = form.size().checked_sub(4).ok_or_else(malformed)?;
        let len: u32 = wire::decode(&form.read(end..end + 4, context)?, context.pool())?;
        let start = end.checked_sub(len.into()).ok_or_else(malformed)?;
        let bytes = form.read(start..end, context)?;
        let (table, measures): (Table, _) = match format {
            3 => (wire::decode(&bytes, context.pool())?, None),
            _ => wire::decode(&bytes, context.pool()).map(|(table, own)| (table, Some(own)))?,
        };
        let clips_len = Some(table.clips_len as u64).filter(|&len| len <= start);
        let clips_len = clips_len.ok_or_else(malformed)?;
        let stored_clips = StoredClips::new(clips_len);
        let (stored, stand_ins) = StoredGeometries::new(table.chunks, measures, form, clips_len)?;
        let meshes = table.meshes.into_iter().map(|mesh| mesh.with(&stand_ins));
        let meshes = meshes.collect::<Option<_>>().ok_or_else(malformed)?;
        let document = table.details.add_to(table.structure.with(meshes, context)?);
        Ok(Self { stored, stored_clips, ..document.ok_or_else(malformed)? })
    }
}

/// Reads format 1 or 2.
fn from_plain(context: &mut Context<'_>, bytes: &Buffer, format: u32) -> Result<Document> {
    type Cooked = (Vec<PlainGeometry>, (Vec<PlainMesh>, Structure));
    let pool: &Pool = context.pool();
    let ((geometries, (meshes, structure)), (maps_without_mips, quantizations)): (
        Cooked,
        Additions,
    ) = match format {
        1 => (wire::decode(bytes, pool)?, Additions::default()),
        _ => wire::decode(bytes, pool)?,
    };
    let geometries =
        geometries.into_iter().map(|own| own.into_geometry(pool)?.ok_or_else(malformed));
    let geometries: Vec<Geometry> = geometries.collect::<Result<_>>()?;
    let meshes = meshes::from_plain(meshes, quantizations, &geometries).ok_or_else(malformed)?;
    let mut document = structure.with(meshes, context)?;
    if !document.scene.is_in_range() {
        return Err(malformed());
    }
    document.scene.check_skins()?;
    for map in maps_without_mips {
        document.maps.get_mut(map).ok_or_else(malformed)?.sampling.mip_mode = Some(MipMode::Off);
    }
    Ok(document)
}

impl Structure {
    fn of(document: &Document) -> Self {
        let image = |image: &Image| match image {
            Image::File { reference, referrer } => Some((
                reference.clone(),
                referrer.as_ref().map(|file| wire::relative(file, &document.path)),
            )),
            Image::Embedded(_) => None,
        };
        let scene = &document.scene;
        Self {
            nodes: scene.nodes.clone(),
            materials: scene.materials.clone(),
            cameras: scene.cameras.clone(),
            lights: scene.lights.clone(),
            skins: scene.skins.clone(),
            clips: Vec::new(),
            missing: scene.missing.clone(),
            images: document.images.iter().map(image).collect(),
            maps: document.maps.clone(),
            subscenes: document.subscenes.clone(),
            default_subscene: document.default_subscene,
        }
    }

    /// The document that has this structure and these meshes. The caller checks its scene's indices.
    fn with(self, meshes: Vec<Mesh>, context: &mut Context<'_>) -> Result<Document> {
        if !self.is_in_range() {
            return Err(malformed());
        }
        let Self { materials, cameras, lights, skins, clips, missing, .. } = self;
        let mut scene =
            Scene { meshes, materials, cameras, lights, skins, clips, missing, ..Scene::default() };
        for node in self.nodes {
            let parent = node.parent;
            scene.add_node(node, parent);
        }
        let image = |image: Option<(String, Option<String>)>| {
            let Some((reference, referrer)) = image else {
                return Ok(Image::Embedded(Buffer::default()));
            };
            let referrer = referrer.map(|file| wire::absolute(&file, context)).transpose()?;
            Ok(Image::File { reference, referrer })
        };
        Ok(Document {
            scene,
            images: self.images.into_iter().map(image).collect::<Result<_>>()?,
            maps: self.maps,
            subscenes: self.subscenes,
            default_subscene: self.default_subscene,
            path: context.source().cloned().unwrap_or_default(),
            ..Document::default()
        })
    }

    /// Checks the indices that the scene cannot, or that it is put together by.
    fn is_in_range(&self) -> bool {
        let mut parents = self.nodes.iter().map(|node| node.parent).enumerate();
        let mut roots = self.subscenes.iter().flat_map(|subscene| &subscene.roots);
        parents.all(|(index, parent)| parent.is_none_or(|parent| parent < index))
            && roots.all(|&node| node < self.nodes.len())
            && self.maps.iter().all(|map| map.material < self.materials.len())
            && self.maps.iter().all(|map| map.image < self.images.len())
    }
}
