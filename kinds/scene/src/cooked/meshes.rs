//! The meshes of a cooked scene, which name their geometries by index.

use std::sync::Arc;

use sutler_core::wire::wire_structs;

use super::geometry::into_chunks;
use crate::scene::quantization::Quantization;
use crate::scene::{Geometry, Lod, Mesh, Primitive};

pub(super) struct CookedMesh {
    name: Arc<str>,
    weights: Arc<[f32]>,
    primitives: Vec<CookedPrimitive>,
    lods: Vec<CookedLod>,
    extras: Option<Arc<str>>,
}

struct CookedLod {
    error: f32,
    primitives: Vec<CookedPrimitive>,
    sources: Vec<(Arc<str>, [usize; 2])>,
}

struct CookedPrimitive {
    geometry: usize,
    material: Option<usize>,
    quantization: Option<Quantization>,
    variants: Vec<(usize, usize)>,
    extras: Option<Arc<str>>,
    base: Option<usize>,
}

/// A mesh of format 1 or 2.
pub(super) struct PlainMesh {
    name: Arc<str>,
    weights: Arc<[f32]>,
    /// The indices of each one's geometry and material.
    primitives: Vec<(usize, Option<usize>)>,
}

/// Each quantization of format 2, with the indices of its mesh and its primitive.
pub(super) type PlainQuantizations = Vec<([usize; 2], Quantization)>;

wire_structs! {
    CookedMesh { name, weights, primitives, lods, extras }
    CookedLod { error, primitives, sources }
    CookedPrimitive { geometry, material, quantization, variants, extras, base }
    PlainMesh { name, weights, primitives }
    Quantization { has_positions, uvs }
}

/// The chunks of one level of a scene.
pub(super) type LevelChunks = Vec<Vec<Geometry>>;

/// The geometries of each level of the scene that has any, from the finest, and the meshes that name
/// them. A geometry is in the coarsest level that draws it.
pub(super) fn cook(meshes: &[Mesh]) -> (Vec<LevelChunks>, Vec<CookedMesh>) {
    // A mesh's last level stands for all later ones too. In this order, what one level needs lies in
    // few runs, and the coarsest are read with the table.
    let (mut by_level, mut coarsest) = (Vec::new(), foldhash::HashMap::default());
    for mesh in meshes {
        for (level, Primitive { geometry, .. }) in mesh.primitives_by_level() {
            let order = (level == mesh.lods.len(), level);
            by_level.push((order, geometry));
            let own = coarsest.entry(geometry.address()).or_insert(order);
            *own = order.max(*own);
        }
    }
    let mut seen = foldhash::HashSet::default();
    by_level
        .retain(|(order, own)| *order == coarsest[&own.address()] && seen.insert(own.address()));
    by_level.sort_by_key(|&(order, _)| order);
    let mut levels = Vec::new();
    for level in
        by_level.chunk_by(|&((is_last, one), _), &(other, _)| is_last || other == (false, one))
    {
        let runs = level.chunk_by(|one, other| one.0 == other.0);
        levels.push(Vec::from_iter(
            runs.flat_map(|run| into_chunks(run.iter().map(|own| own.1.clone()))),
        ));
    }
    let indices: foldhash::HashMap<_, _> =
        levels.iter().flatten().flatten().map(Geometry::address).zip(0..).collect();
    let primitive = |own: &Primitive| CookedPrimitive {
        geometry: indices[&own.geometry.address()],
        material: own.material,
        quantization: own.quantization.as_deref().cloned(),
        variants: own.variants.clone(),
        extras: own.extras.clone(),
        base: own.base,
    };
    let list = |primitives: &[Primitive]| primitives.iter().map(primitive).collect();
    let lod = |own: &Lod| CookedLod {
        error: own.error,
        primitives: list(&own.primitives),
        sources: own.sources.clone(),
    };
    let mesh = |own: &Mesh| CookedMesh {
        name: own.name.clone(),
        weights: own.weights.clone(),
        primitives: list(&own.primitives),
        lods: own.lods.iter().map(lod).collect(),
        extras: own.extras.clone(),
    };
    (levels, meshes.iter().map(mesh).collect())
}

impl CookedMesh {
    /// None if it names a geometry that is not among these.
    pub(super) fn with(self, geometries: &[Geometry]) -> Option<Mesh> {
        let count = self.primitives.len();
        let primitive = |own: CookedPrimitive| {
            let CookedPrimitive { geometry, material, quantization, variants, extras, base } = own;
            // A build step may have removed it.
            let base = base.filter(|&base| base < count);
            let (geometry, quantization) =
                (geometries.get(geometry)?.clone(), quantization.map(Arc::new));
            Some(Primitive {
                variants,
                extras,
                base,
                quantization,
                ..Primitive::new(geometry, material)
            })
        };
        let list =
            |own: Vec<CookedPrimitive>| own.into_iter().map(primitive).collect::<Option<_>>();
        let lod = |CookedLod { error, primitives, sources }| {
            Some(Lod { error, primitives: list(primitives)?, sources })
        };
        Some(Mesh {
            name: self.name,
            weights: self.weights,
            primitives: list(self.primitives)?,
            lods: self.lods.into_iter().map(lod).collect::<Option<_>>()?,
            extras: self.extras,
            ..Mesh::default()
        })
    }
}

/// None if an index is out of range.
pub(super) fn from_plain(
    plain: Vec<PlainMesh>,
    quantizations: PlainQuantizations,
    geometries: &[Geometry],
) -> Option<Vec<Mesh>> {
    let primitive = |(index, material): (usize, _)| {
        Some(Primitive::new(geometries.get(index)?.clone(), material))
    };
    let mut meshes = Vec::new();
    for PlainMesh { name, weights, primitives } in plain {
        let primitives = primitives.into_iter().map(primitive).collect::<Option<_>>()?;
        meshes.push(Mesh { name, weights, primitives, ..Mesh::default() });
    }
    for ([mesh, index], quantization) in quantizations {
        meshes.get_mut(mesh)?.primitives.get_mut(index)?.quantization = Some(quantization.into());
    }
    Some(meshes)
}
